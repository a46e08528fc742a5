package grid

import (
	"math"
	"slices"
)

// Ball returns the measure of all that is within a distance of a point: on the sky an area in square
// arcseconds, and otherwise an area or a volume. It takes no account of a box.
func (s *Space) Ball(radius float64) float64 {
	volume := s.EpanechnikovVolume(radius) * float64(s.Coordinates()+2) / 2
	if s.IsSky() {
		return volume * 3600 * 3600
	}
	return volume
}

// Chance is how many pairs unrelated rows make, for each unit of Ball. The zero value says that it is not known.
type Chance struct {
	Rate float64
	// Scale says where the rate was measured: among pairs from half as far apart to this far. It holds for nearer
	// ones unless the rows are clustered more finely than the samples can show.
	Scale float64
}

const enough = 512 // pairs for a rate

// MeasureChance counts the pairs between a sample of each side that are too far apart to be counterparts within a radius,
// as a match with a shifted copy would. Pairs grow as the square of a sample, and crowd where the rows do, so that
// resolves clusters in which only a few rows are sampled.
//
// The rate is not known if the samples are too small, or if it is still changing at the finest scale that they show.
func MeasureChance(space Space, radius float64, left, right []Sample) Chance {
	const (
		swamping   = 1 << 13 // so many that any counterparts among them do not matter
		tooMany    = 1 << 22
		mostPoints = 1 << 16
	)
	from, fromWeights := thinned(left, mostPoints)
	to, toWeights := thinned(right, mostPoints)
	if len(from) == 0 || len(to) == 0 || space.MoreDims() > 0 {
		return Chance{}
	}
	larger := to
	if len(from) > len(to) {
		larger = from
	}
	own, across := pairCounts{space: space, left: larger, right: larger}, pairCounts{space: space, left: from, right: to}
	extent := space.extent(larger)
	finest, smooth := own.finestScale(extent, radius)
	if !smooth {
		return Chance{}
	}
	scale := finest
	for ; across.shell(scale) < enough || across.shell(scale) < swamping && scale < 4*radius; scale *= 2 {
		if scale == 0 || scale > extent/8 {
			return Chance{}
		}
	}
	if scale > extent/4 || !across.isSteady(finest/2, scale) || across.within(scale) > tooMany {
		return Chance{}
	}
	weight, inStep := 0.0, 0
	across.finder.Reset(space, Shell{Min: scale / 2, Max: scale}, Sites{Points: to})
	_ = across.finder.Search(Sites{Points: from}, All, func(pairs []Pair) error { // it returns only this function's errors
		for _, p := range pairs {
			weight += fromWeights[p.Left] * toWeights[p.Right]
			inStep += one(p.Left-p.Right <= 1 && p.Right-p.Left <= 1)
		}
		return nil
	})
	// Samples of tables that are sorted alike by position lack the nearest pairs, which lie between one pick and the next.
	if rate := weight / space.shellMeasure(scale); rate < math.MaxFloat64 && float64(16*inStep) < across.shell(scale) {
		return Chance{rate, scale}
	}
	return Chance{}
}

// shellMeasure is Ball, less the part within half of the radius.
func (s *Space) shellMeasure(radius float64) float64 { return s.Ball(radius) - s.Ball(radius/2) }

// pairCounts remembers how many pairs of points lie within some distances.
type pairCounts struct {
	space       Space
	left, right []Point
	finder      Finder
	known       map[float64]float64
}

func (c *pairCounts) within(distance float64) float64 {
	pairs, known := c.known[distance]
	if known {
		return pairs
	}
	sums := make([]Sum, len(c.left))
	c.finder.Reset(c.space, Shell{Max: distance}, Sites{Points: c.right})
	c.finder.AddSums(Sites{Points: c.left}, TopHat, sums)
	for _, sum := range sums {
		pairs += sum.Float64()
	}
	if c.known == nil {
		c.known = map[float64]float64{}
	}
	c.known[distance] = pairs
	return pairs
}

// shell returns the number of pairs that are within a distance, and not within half of it.
func (c *pairCounts) shell(distance float64) float64 {
	return c.within(distance) - c.within(distance/2)
}

// finestScale returns the least distance at which one table has enough pairs with itself, and reports whether it has no
// excess of nearer ones. Between two tables, counterparts would pass for a cluster.
func (c *pairCounts) finestScale(extent, radius float64) (scale float64, smooth bool) {
	scale = extent * math.Pow(enough/math.Pow(float64(len(c.left)), 2), 1/float64(c.space.Coordinates())) // if rows are even
	repeats := c.within(min(radius, scale/1024))
	for c.within(scale/2)-repeats >= enough*4/3 {
		scale /= 2
	}
	expected := c.shell(scale) * c.space.Ball(scale/4) / c.space.shellMeasure(scale)
	return scale, c.within(scale/4)-repeats-expected <= 2*leeway(expected)
}

// leeway is how far a count of pairs may be from what is expected. A table that meets itself has each pair twice, which
// doubles the variance.
func leeway(expected float64) float64 { return expected/8 + 2*math.Sqrt(2*expected) + 2 }

// isSteady reports whether each shell down to the finest has about the rate of the widest.
func (c *pairCounts) isSteady(finest, widest float64) bool {
	rate := c.shell(widest) / c.space.shellMeasure(widest)
	for distance := widest / 2; distance >= finest; distance /= 2 {
		if expected := rate * c.space.shellMeasure(distance); math.Abs(c.shell(distance)-expected) > leeway(expected) {
			return false
		}
	}
	return true
}

// extent returns about the greatest distance between some points, or a box's least side.
func (s *Space) extent(points []Point) float64 {
	box := EmptyBox()
	for i := range points {
		box.Add(&points[i])
	}
	extent := max(box.width(0), box.width(1), box.width(2)) / s.unit()
	for _, side := range s.Box {
		if side > 0 {
			extent = min(extent, side)
		}
	}
	return extent
}

// thinned keeps at most some samples, which then stand for the others too.
func thinned(samples []Sample, most int) (points []Point, weights []float64) {
	for run := range slices.Chunk(samples, len(samples)/most+1) {
		weight := 0.0
		for _, s := range run {
			weight += s.Left + s.Right
		}
		points, weights = append(points, run[0].Point), append(weights, weight)
	}
	return points, weights
}
