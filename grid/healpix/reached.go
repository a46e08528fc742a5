package healpix

import (
	"sort"
	"sync/atomic"

	"github.com/skybeam/skybeam/grid"
)

// Reached finds which of some pixels are within reach of any of many points, or of other pixels. A branch of
// the sky costs nothing once all its pixels are reached. Its methods may be called from several goroutines at once.
type Reached struct {
	root  branch
	reach grid.Angle
}

// branch is one of the pixels, or else the parent of some.
type branch struct {
	Pixel
	centre   grid.Point
	children []*branch
	done     atomic.Bool
}

// NewReached starts with none reached. The pixels are in the order of their cells, and do not overlap.
func NewReached(pixels []Pixel, reach grid.Angle) *Reached {
	r := &Reached{reach: reach}
	faces := make([]Pixel, Faces)
	for i := range faces {
		faces[i].Index = int64(i)
	}
	r.root.grow(faces, pixels)
	return r
}

func (b *branch) grow(parts, pixels []Pixel) {
	for _, part := range parts {
		_, end := part.Cells()
		n := sort.Search(len(pixels), func(i int) bool { lo, _ := pixels[i].Cells(); return lo >= end })
		if n == 0 {
			continue
		}
		child := &branch{Pixel: part, centre: part.Centre()}
		if quarters := part.Children(); pixels[0] != part {
			child.grow(quarters[:], pixels[:n])
		}
		b.children, pixels = append(b.children, child), pixels[n:]
	}
}

// mark asks near about each pixel that is not yet reached, and whose cap comes within a chord of a point.
func (b *branch) mark(point *grid.Point, chord float64, near func(Pixel) bool) {
	done := true
	for _, child := range b.children {
		if child.done.Load() {
			continue
		}
		switch limit := chord + child.radius(); {
		case new(grid.Space).Squared(point, &child.centre) > limit*limit:
		case child.children != nil:
			child.mark(point, chord, near)
		case near(child.Pixel):
			child.done.Store(true)
		}
		done = done && child.done.Load()
	}
	if done {
		b.done.Store(true)
	}
}

// FromPoints marks the pixels in reach of any of some unit vectors. It passes over those that are nowhere.
func (r *Reached) FromPoints(points []grid.Point) {
	chord := r.reach.Chord()
	for i := 0; i < len(points) && !r.All(); i++ {
		if point := &points[i]; !point.IsNowhere() {
			r.root.mark(point, chord, func(p Pixel) bool { return p.nearPoint(*point, chord) })
		}
	}
}

// FromPixel marks the pixels in reach of any point of another.
func (r *Reached) FromPixel(from Pixel) {
	centre := from.Centre()
	r.root.mark(&centre, r.reach.Chord()+from.radius(), func(p Pixel) bool { return p.nearPixel(from, r.reach) })
}

// All reports whether every pixel is known to be reached.
func (r *Reached) All() bool { return r.root.done.Load() }

// Pixels returns those that are reached, in order.
func (r *Reached) Pixels() []Pixel { return r.root.appendDone(nil) }

func (b *branch) appendDone(pixels []Pixel) []Pixel {
	for _, child := range b.children {
		if pixels = child.appendDone(pixels); child.children == nil && child.done.Load() {
			pixels = append(pixels, child.Pixel)
		}
	}
	return pixels
}
