package healpix

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/skybeam/skybeam/grid"
)

func TestCellsAreThoseOfHATS(t *testing.T) {
	for _, c := range []struct {
		ra, dec float64
		cell    int64
	}{
		{325.7612847064375, -53.47216729436138, 3231094964189059133},
		{11.25802281, 78.28414956, 281944101599211816},
		{0, 0, 1369094286720630784},
		{45, 0, 0},
		{90, 0, 1657324662872342528},
		{180, 30, 2013109033434611712},
		{0, 90, 288230376151711743},
		{123, -90, 2594073385365405696},
		{270, 60, 1076342438507773674},
		{360, -60, 2459001141411840554},
		{-35, -55, 3230801245855158833},
		{315, -30, 3400217718664724480},
		{22.5, 0, 1279022294173220864},
	} {
		if got := Cell(c.ra, c.dec); got != c.cell {
			t.Errorf("Cell(%v, %v) = %d, want %d", c.ra, c.dec, got, c.cell)
		}
	}
}

// awkward returns a point that is often near a pole, a face's corner or the rim of a polar cap.
func awkward(r *rand.Rand, spread float64) grid.Point {
	ra, dec := 360*r.Float64(), math.Asin(2*r.Float64()-1)*180/math.Pi
	if r.IntN(2) == 0 {
		ra = 45 * float64(r.IntN(8))
	}
	if r.IntN(2) == 0 {
		dec = []float64{-90, -capStart * 180 / math.Pi, 0, capStart * 180 / math.Pi, 90}[r.IntN(5)]
	}
	var p [1]grid.Point
	grid.UnitVectors([]float64{ra}, []float64{dec}, p[:])
	return nudge(r, p[0], spread)
}

func nudge(r *rand.Rand, p grid.Point, spread float64) grid.Point {
	for axis := range p {
		p[axis] += spread * r.NormFloat64()
	}
	length := chord(p, grid.Point{})
	return grid.Point{p[0] / length, p[1] / length, p[2] / length}
}

func cellOf(p grid.Point) int64 { return Cell(grid.RADec(&p)) }

func TestBoundsHoldEveryPoint(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var sky grid.Space
	for range 30000 {
		order := r.IntN(MaxOrder + 1)
		width := Pixel{Order: order}.radius()
		a := awkward(r, width)
		b := nudge(r, a, width*r.Float64()*r.Float64())
		own, other := Holding(cellOf(a), order), Holding(cellOf(b), min(MaxOrder, max(0, order+r.IntN(5)-2)))
		apart := grid.Angle(sky.Distance(&a, &b))
		centre, radius := own.Cap()
		switch {
		case own.Index >= Faces<<(2*order) || Holding(cellOf(centre), order) != own:
			t.Fatalf("%v does not hold its centre", own)
		case grid.Angle(sky.Distance(&a, &centre)) > radius:
			t.Fatalf("the cap of %v leaves out %v", own, a)
		case !own.NearPoint(b, apart) || !own.nearPixel(other, apart):
			t.Fatalf("%v holds %v, and is not within %v of %v in %v", own, a, apart, b, other)
		case apart < Clearance(cellOf(a), order) && Holding(cellOf(b), order) != own:
			t.Fatalf("%v is within the clearance of %v, and not in %v", b, a, own)
		}
	}
}

func TestFarPixelsAreNotNear(t *testing.T) {
	const order = 3
	for i := int64(0); i < Faces<<(2*order); i += 7 {
		p, touching := Pixel{order, i}, 0
		for j := range int64(Faces << (2 * order)) {
			q := Pixel{order, j}
			if p.nearPixel(q, grid.Arcsecond) {
				touching++
			}
			if i != j && p.NearPoint(q.Centre(), grid.Arcminute) {
				t.Fatalf("%v is near the centre of %v", p, q)
			}
		}
		if touching < 8 || touching > 9 {
			t.Fatalf("%v is near %d pixels, want itself and its 7 or 8 neighbours", p, touching)
		}
	}
}
