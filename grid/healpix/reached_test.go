package healpix

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/grid"
)

func TestReachedEqualsAskingEveryPixel(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		var pixels []Pixel
		var split func(Pixel)
		split = func(p Pixel) {
			if choice := r.IntN(3 + p.Order); choice < 2 {
				for _, child := range p.Children() {
					split(child)
				}
			} else if choice%2 == 0 {
				pixels = append(pixels, p)
			}
		}
		for face := range int64(Faces) {
			split(Pixel{0, face})
		}
		reach, from := grid.Angle(math.Pow(10, 6*r.Float64())), Holding(r.Int64N(Faces<<58), r.IntN(6))
		points := []grid.Point{{math.NaN()}}
		for range r.IntN(20) {
			points = append(points, Holding(r.Int64N(Faces<<58), MaxOrder).Centre())
		}
		reached := NewReached(pixels, reach)
		reached.FromPoints(points)
		reached.FromPixel(from)
		want := slices.DeleteFunc(slices.Clone(pixels), func(p Pixel) bool {
			return !p.nearPixel(from, reach) && !slices.ContainsFunc(points[1:], func(at grid.Point) bool { return p.NearPoint(at, reach) })
		})
		if got := reached.Pixels(); !slices.Equal(got, want) || reached.All() != (len(want) == len(pixels)) {
			t.Fatalf("seed %d: reached %v (all: %v), want %v", seed, got, reached.All(), want)
		}
	}
}
