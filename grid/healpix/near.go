package healpix

import (
	"math"

	"github.com/skybeam/skybeam/grid"
)

// In radians times 2^order, a pixel's corners are never farther from its centre than 1.07, and its opposite
// edges never closer than 0.68. Both bounds are eased here.
const (
	greatestRadius = 1.08
	leastWidth     = 0.66
)

// radius bounds the angle in radians, and so the chord too, from the pixel's centre to any point of it.
func (p Pixel) radius() float64 { return greatestRadius / float64(int64(1)<<p.Order) }

// Cap returns a circle that holds the whole pixel.
func (p Pixel) Cap() (centre grid.Point, radius grid.Angle) {
	return p.Centre(), grid.Angle(p.radius()) * grid.Radian
}

func chord(a, b grid.Point) float64 { return math.Sqrt(new(grid.Space).Squared(&a, &b)) }

// NearPoint reports whether any of the pixel is within reach of a unit vector. It may also say so of a pixel
// whose chord from the point is longer by up to a quarter.
func (p Pixel) NearPoint(point grid.Point, reach grid.Angle) bool {
	return p.nearPoint(point, reach.Chord())
}

func (p Pixel) nearPoint(point grid.Point, reach float64) bool {
	switch d, r := chord(p.Centre(), point), p.radius(); {
	case d > reach+r:
		return false
	case d <= reach || 8*r < reach || p.Order == MaxOrder:
		return true
	}
	for _, child := range p.Children() {
		if child.nearPoint(point, reach) {
			return true
		}
	}
	return false
}

// nearPixel reports whether any point of the pixel is within reach of any point of another. It may also say so of
// pixels that are farther apart by a quarter of the reach, or of the smaller one's width.
func (p Pixel) nearPixel(q Pixel, reach grid.Angle) bool {
	return p.near(q, reach.Chord(), max(reach.Chord(), min(p.radius(), q.radius()))/16)
}

func (p Pixel) near(q Pixel, reach, fine float64) bool {
	if p.Order > q.Order {
		p, q = q, p
	}
	switch d := chord(p.Centre(), q.Centre()); {
	case d > reach+p.radius()+q.radius():
		return false
	case d <= reach || p.radius() <= fine || p.Order == MaxOrder:
		return true
	}
	for _, child := range p.Children() {
		if child.near(q, reach, fine) {
			return true
		}
	}
	return false
}

// Clearance returns an angle within which all the sky round a cell is in the same pixel of an order. It takes
// no trigonometry, so it is a quick way to pass over the points that are far from any edge.
func Clearance(cell int64, order int) grid.Angle {
	last := int64(1)<<(MaxOrder-order) - 1
	x, y := squeeze(cell)&last, squeeze(cell>>1)&last
	return grid.Angle(min(x, y, last-x, last-y)) * (leastWidth / side * grid.Radian)
}

// Run is the cells from First to Last.
type Run struct{ First, Last int64 }

// Sky is the run of all cells.
var Sky = Run{0, Faces<<(2*MaxOrder) - 1}

// Meets reports whether two runs share a cell.
func (r Run) Meets(other Run) bool { return r.First <= other.Last && other.First <= r.Last }

// Around returns a run that has every cell within a chord of a unit vector, and those of rows that have gone Astray.
func Around(p *grid.Point, chord float64) Run {
	const longest = 0.1 // chord, which is then within a thousandth of its arc
	if !(chord < longest) {
		return Sky
	}
	lon, polar, fromPole := math.Atan2(p[1], p[0])*(4/math.Pi), math.Abs(p[2]) > 2.0/3, 0.0
	if lon < 0 {
		lon += 8
	}
	if polar {
		fromPole = math.Sqrt(3 * (p[0]*p[0] + p[1]*p[1]) / (1 + math.Abs(p[2])))
	}
	face, x, y := inFace(lon, p[2], fromPole, polar)
	reach := int64((chord*1.001+float64(Astray/grid.Radian))*(side/leastWidth)) + 2
	if min(x, y) < reach || max(x, y)+reach >= side {
		return Sky
	}
	return Run{cellAt(face, x-reach, y-reach), cellAt(face, x+reach, y+reach)}
}
