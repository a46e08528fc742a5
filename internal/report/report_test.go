package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"

	"github.com/skybeam/skybeam/io/result"
)

func gathered(c *cloud, points plotter.XYs) *cloud {
	for range 2 {
		for _, p := range points {
			c.add(p.X, p.Y, 1)
		}
		c.endPass()
	}
	return c
}

func TestAFieldAcrossRAZeroStaysWhole(t *testing.T) {
	c := gathered(&cloud{sky: true}, plotter.XYs{{X: 359, Y: 1}, {X: 2, Y: 2}, {X: -0.5, Y: 3}, {X: math.NaN()}})
	if want := (plotter.XYs{{X: -1, Y: 1}, {X: 2, Y: 2}, {X: -0.5, Y: 3}}); !slices.Equal(c.dots, want) {
		t.Errorf("got the dots %v, want %v", c.dots, want)
	}
}

func TestAnEvenSkyHasOneDensity(t *testing.T) {
	r, points := rand.New(rand.NewPCG(1, 1)), make(plotter.XYs, 200_000)
	for i := range points {
		points[i] = plotter.XY{X: 360 * r.Float64(), Y: math.Asin(2*r.Float64()-1) * 180 / math.Pi}
	}
	c := gathered(&cloud{sky: true}, points)
	if len(c.dots) > 0 {
		t.Errorf("%d rows were kept", len(c.dots))
	}
	for _, row := range []int{c.side / 8, c.side / 2} {
		sum := 0.0
		for _, n := range c.bins[row*c.side:][:c.side] {
			sum += n
		}
		if got, want := sum/float64(c.side)/c.binArea(row), 200_000/41253.0; math.Abs(got/want-1) > 0.1 {
			t.Errorf("row %d has %.2f a square degree, want %.2f", row, got, want)
		}
	}
}

func TestOnlyAChanceRateWithAScaleIsDrawn(t *testing.T) {
	for scale, want := range map[float64]string{0: "does not settle", 600: "about 31 pairs", 0.5: "about 7.9 pairs"} {
		m := match{Match: result.Match{Chance: 10, ChanceScale: scale}}
		for range 2 {
			for i := range 101 {
				m.separations.add(float64(i) / 100)
			}
			m.separations.endPass()
		}
		if got := m.separationFigure().Caption; !strings.Contains(got, want) {
			t.Errorf("at a scale of %v the caption is %q, want %q", scale, got, want)
		}
	}
}

func TestTicksAreRoundAndDiffer(t *testing.T) {
	for _, c := range []struct {
		ticks  roundTicks
		lo, hi float64
		want   []string
	}{
		{roundTicks{}, -0.25, 0.35, []string{"-0.2", "-0.1", "0", "0.1", "0.2", "0.3"}},
		{roundTicks{}, 1e12, 3.1e12, []string{"1e12", "1.5e12", "2e12", "2.5e12", "3e12"}},
		{roundTicks{}, 150.00001, 150.00062, []string{"150.0002", "150.0004", "150.0006"}},
		{roundTicks{ra: true}, -1.5, 2, []string{"359", "0", "1", "2"}},
		{roundTicks{ra: true}, 0.1, 359.9, []string{"60", "120", "180", "240", "300"}},
		{roundTicks{whole: true}, 0, 2, []string{"0", "1", "2"}},
	} {
		var got []string
		for _, tick := range c.ticks.Ticks(c.lo, c.hi) {
			got = append(got, tick.Label)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v.Ticks(%v, %v) = %q, want %q", c.ticks, c.lo, c.hi, got, c.want)
		}
	}
}

func TestTheFrontFollowsEachCriterionsDirection(t *testing.T) {
	points := plotter.XYs{{X: 1, Y: 1}, {X: 2, Y: 3}, {X: 3, Y: 2}, {X: 4, Y: 4}}
	if got, want := front(points, 1, -1), (plotter.XYs{points[0], points[1], points[3]}); !slices.Equal(got, want) {
		t.Errorf("got the front %v, want %v", got, want)
	}
}
