package grid

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestChanceIsTheRateOfEvenRows(t *testing.T) {
	box, _ := Cartesian(3, 10)
	for space, measure := range map[Space]float64{{}: 4 * math.Pi * math.Pow(Radian.Arcseconds(), 2), box: 1000} {
		r := rand.New(rand.NewPCG(2, 2))
		left := evenSamples(r, space, 3000, 10)
		for name, right := range map[string][]Sample{"unrelated": evenSamples(r, space, 20000, 1.5), "the same": left} {
			for _, radius := range []float64{0, 2, 36000}[:2+one(space.IsSky())] {
				if got, want := MeasureChance(space, radius, left, right), 30000*30000/measure; math.Abs(got.Rate/want-1) > 0.15 {
					t.Errorf("MeasureChance in %v within %g, of %s rows = %+v, want about %g", space, radius, name, got, want)
				}
			}
		}
		sorted := slices.SortedFunc(slices.Values(left), func(a, b Sample) int {
			cell := func(s Sample) []int { return []int{int(16 * s.Point[0]), int(16 * s.Point[1]), int(16 * s.Point[2])} }
			return slices.Compare(cell(a), cell(b))
		})
		if got := MeasureChance(space, 0, sorted, sorted); space.IsSky() && got != (Chance{}) {
			t.Errorf("MeasureChance of one sample in order = %+v, want none", got)
		}
		pile := make([]Sample, 3000)
		for name, sides := range map[string][2][]Sample{"few": {left[:30], left[:30]}, "none": {left, nil}, "piled": {pile, pile}} {
			if got := MeasureChance(space, 0, sides[0], sides[1]); got != (Chance{}) {
				t.Errorf("MeasureChance in %v of %s rows = %+v, want none", space, name, got)
			}
		}
	}
}

// A cluster has a few rows of each sample, and half of the right rows are counterparts of left ones.
func TestChanceResolvesClustersOrIsUnknown(t *testing.T) {
	const n, scatter = 8000, 1e-9
	space, _ := Cartesian(2)
	r := rand.New(rand.NewPCG(3, 3))
	near := func(s Sample, by float64) Sample {
		s.Point[0], s.Point[1] = s.Point[0]+by*r.NormFloat64(), s.Point[1]+by*r.NormFloat64()
		return s
	}
	for _, c := range []struct {
		size, share float64 // of 1,000 clusters
		known       bool
	}{{1e-3, 0.5, true}, {1e-6, 0.5, true}, {1e-6, 0.05, false}} {
		var sides [2][]Sample
		for i := range 2 * n {
			s := Sample{Point: Point{r.Float64(), r.Float64()}, Left: 1}
			if cluster := r.IntN(1000); r.Float64() < c.share {
				s.Point = Point{float64(cluster%40) / 40, float64(cluster/40) / 25}
				s = near(s, c.size)
			}
			if i >= n+n/2 {
				s = near(sides[0][i-n], scatter)
			}
			sides[i/n] = append(sides[i/n], s)
		}
		got, want := MeasureChance(space, 5*scatter, sides[0], sides[1]), n*n*(1+c.share*c.share*(1/(4000*math.Pi*c.size*c.size)-1))
		if c.known && math.Abs(got.Rate/want-1) > 0.15 || !c.known && got != (Chance{}) {
			t.Errorf("MeasureChance of %+v = %+v, where the rate is %g", c, got, want)
		}
	}
}

func TestChanceIsUnknownWhileItStillRises(t *testing.T) {
	space, _ := Cartesian(3)
	r := rand.New(rand.NewPCG(3, 3))
	samples := evenSamples(r, Space{}, 3000, 1)
	for i := range samples { // an isothermal sphere
		p, depth := &samples[i].Point, r.Float64()
		*p = Point{depth * p[0], depth * p[1], depth * p[2]}
	}
	if got := MeasureChance(space, 1e-6, samples, samples); got != (Chance{}) {
		t.Errorf("MeasureChance = %+v, want none", got)
	}
}
