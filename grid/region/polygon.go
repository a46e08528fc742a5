package region

import (
	"math"
	"slices"

	"github.com/golang/geo/r3"
	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"

	"github.com/skybeam/skybeam/grid"
)

// polygon leaves the inside to S2's exact predicates. Those give each point of a boundary to one side only, so the
// edges have a tree of their own, which also finds what comes near them and whether they cross.
type polygon struct {
	loop     *s2.Loop
	vertices []s2.Point // the first is also the last
	nodes    []run      // the halves of node i are 2i+1 and 2i+2
}

// run bounds the edges from lo to hi along the three axes, and along the normal of the longest of them. That keeps
// the bounds tight for long edges that lie side by side.
type run struct {
	lo, hi          int
	normal          r3.Vector
	least, greatest [4]float64
}

func (n *run) project(v r3.Vector) [4]float64 { return [4]float64{v.X, v.Y, v.Z, v.Dot(n.normal)} }

func toS2(p *grid.Point) s2.Point { return s2.Point{Vector: r3.Vector{X: p[0], Y: p[1], Z: p[2]}} }

// newPolygon takes at least three vertices, of which no neighbours are equal or opposite.
func newPolygon(points []grid.Point) *polygon {
	p := &polygon{nodes: make([]run, 4*len(points))}
	for i := range len(points) + 1 {
		p.vertices = append(p.vertices, toS2(&points[i%len(points)]))
	}
	p.bound(0, 0, len(points))
	return p
}

func (p *polygon) bound(node, lo, hi int) {
	n, longest := run{lo: lo, hi: hi}, 0.0
	for i := lo; i < hi; i++ {
		if chord2 := p.vertices[i].Sub(p.vertices[i+1].Vector).Norm2(); chord2 >= longest {
			n.normal, longest = p.vertices[i].PointCross(p.vertices[i+1]).Normalize(), chord2
		}
	}
	n.least, n.greatest = n.project(p.vertices[lo].Vector), n.project(p.vertices[lo].Vector)
	for _, v := range p.vertices[lo : hi+1] {
		for axis, at := range n.project(v.Vector) {
			n.least[axis], n.greatest[axis] = min(n.least[axis], at), max(n.greatest[axis], at)
		}
	}
	stretch := stretchOf(longest)
	for axis := range n.least {
		n.least[axis], n.greatest[axis] = min(n.least[axis], n.least[axis]*stretch), max(n.greatest[axis], n.greatest[axis]*stretch)
	}
	if p.nodes[node] = n; hi-lo > 1 {
		p.bound(2*node+1, lo, (lo+hi)/2)
		p.bound(2*node+2, (lo+hi)/2, hi)
	}
}

// stretchOf returns the most by which the points of a chord are stretched from the origin to make its arc.
func stretchOf(chord2 float64) float64 { return 1 / math.Sqrt(max(1-chord2/4-1e-15, 1e-300)) }

// region makes the smaller side the inside. The polygon does not cross itself.
func (p *polygon) region() Region {
	ring := slices.Clone(p.vertices[1:])
	if p.loop = s2.LoopFromPoints(ring); !p.loop.IsNormalized() {
		ring = slices.Clone(ring)
		slices.Reverse(ring)
		p.loop = s2.LoopFromPoints(ring)
	}
	var sum r3.Vector
	for _, v := range ring {
		sum = sum.Add(v.Vector)
	}
	// Less than a hemisphere that holds the vertices holds the smaller side too.
	centre, radius := s2.Point{Vector: sum.Normalize()}, s1.Angle(0)
	for _, v := range ring {
		radius = max(radius, centre.Distance(v))
	}
	if radius > 89*s1.Degree || sum.Norm() < 1e-3 {
		centre, radius = ring[0], math.Pi
	}
	r := onSky(Polygon, grid.Point{centre.X, centre.Y, centre.Z}, grid.Angle(radius)*grid.Radian*(1+1e-9)+4*tolerance)
	r.polygon = p
	return r
}

// isHalf reports whether the sides of a polygon that has its region are equal, as far as rounding can tell.
func (p *polygon) isHalf() bool { return math.Abs(p.loop.TurningAngle()) < 1e-9 }

// isNear reports whether an edge below a node is within an angle, in radians, of a point.
func (p *polygon) isNear(node int, x s2.Point, angle float64) bool {
	n := &p.nodes[node]
	for axis, at := range n.project(x.Vector) {
		if at+angle < n.least[axis] || at-angle > n.greatest[axis] {
			return false
		}
	}
	if n.hi-n.lo == 1 {
		return s2.DistanceFromSegment(x, p.vertices[n.lo], p.vertices[n.hi]).Radians() <= angle
	}
	return p.isNear(2*node+1, x, angle) || p.isNear(2*node+2, x, angle)
}

func (p *polygon) contains(point *grid.Point) bool {
	x := toS2(point)
	return p.loop.ContainsPoint(x) || p.isNear(0, x, float64(tolerance/grid.Radian))
}

func (p *polygon) relate(centre grid.Point, radius grid.Angle) grid.Relation {
	switch x := toS2(&centre); {
	case p.isNear(0, x, float64(radius/grid.Radian)*(1+1e-6)):
		return grid.Across
	case p.loop.ContainsPoint(x):
		return grid.Inside
	}
	return grid.Outside
}

// crossing returns the first two edges that cross or touch, other than neighbours at their common vertex.
func (p *polygon) crossing() (first, second int, found bool) {
	for first = range len(p.vertices) - 1 {
		if second, found = p.meets(0, first); found {
			break
		}
	}
	return first, second, found
}

// meets returns a later edge below a node that meets an edge.
func (p *polygon) meets(node, edge int) (other int, found bool) {
	n, a, b := &p.nodes[node], p.vertices[edge], p.vertices[edge+1]
	if n.hi <= edge+1 {
		return 0, false
	}
	touch := s1.Angle(tolerance / grid.Radian)
	from, to, stretch := n.project(a.Vector), n.project(b.Vector), stretchOf(a.Sub(b.Vector).Norm2())
	for axis := range from {
		lo, hi := min(from[axis], to[axis]), max(from[axis], to[axis])
		if min(lo, lo*stretch)-float64(touch) > n.greatest[axis] || max(hi, hi*stretch)+float64(touch) < n.least[axis] {
			return 0, false
		}
	}
	if n.hi-n.lo > 1 {
		if other, found = p.meets(2*node+1, edge); found {
			return other, true
		}
		return p.meets(2*node+2, edge)
	}
	c, d := p.vertices[n.lo], p.vertices[n.hi]
	on := func(x, from, to s2.Point) bool { return s2.DistanceFromSegment(x, from, to) <= touch }
	switch {
	case n.lo == edge+1: // neighbours meet again only by turning right back
		return n.lo, on(a, c, d) || on(d, a, b)
	case edge == 0 && n.hi == len(p.vertices)-1:
		return n.lo, on(b, c, d) || on(c, a, b)
	}
	return n.lo, s2.CrossingSign(a, b, c, d) == s2.Cross || on(a, c, d) || on(b, c, d) || on(c, a, b) || on(d, a, b)
}
