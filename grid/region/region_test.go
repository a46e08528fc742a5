package region

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/skybeam/skybeam/grid"
)

func parsed(t *testing.T, text string) *Region {
	t.Helper()
	r, err := Parse(text)
	if err != nil {
		t.Fatalf("Parse(%.80q): %v", text, err)
	}
	return &r
}

func has(r *Region, ra, dec float64) bool {
	centre, limit := r.Bound(&sky)
	p := unitVector(ra, dec)
	return sky.Squared(&centre, &p) <= limit && r.Contains(&sky, &centre, &p, [][]float64{{ra}, {dec}}, 0)
}

func TestBoundariesAreInside(t *testing.T) {
	for text, c := range map[string]struct{ in, out [][2]float64 }{
		"CIRCLE 0 0 1":             {[][2]float64{{1, 0}, {359, 0}, {0, -1}, {-720, 0}}, [][2]float64{{1.00000000001, 0}}},
		"circle(10, 90, 3600mas)":  {[][2]float64{{200, 89.999}}, [][2]float64{{200, 89.9989999}}},
		"CIRCLE 10 20 0":           {[][2]float64{{10, 20}}, [][2]float64{{10, 20.0000000001}}},
		"CIRCLE 0 0 179.999999":    {[][2]float64{{180, 0.000002}}, [][2]float64{{180, 0.0000005}}},
		"CIRCLE 0 0 400":           {[][2]float64{{180, 0}}, nil},
		"RECT 350 10 -1 1":         {[][2]float64{{350, -1}, {10, 1}, {-10, 0}, {0, 0}, {360, 0}}, [][2]float64{{180, 0}, {10.001, 0}}},
		"RECT -0.1 0.3 0 0":        {[][2]float64{{359.9, 0}, {360.3, 0}}, [][2]float64{{0, 1e-9}}},
		"RECT 10 350 -90 90":       {[][2]float64{{180, 90}, {10, -90}}, [][2]float64{{0, 0}}},
		"RECT 0 360 80 90":         {[][2]float64{{0, 80}, {123, 90}}, [][2]float64{{0, 79.9}}},
		"RECT 5 5 0 10":            {[][2]float64{{5, 5}}, [][2]float64{{6, 5}}},
		"POLY 0 0 10 0 10 10 0 10": {[][2]float64{{0, 0}, {5, 0}, {10, 5}, {0, 5}, {10, 10}, {5, 10.03}}, [][2]float64{{5, -1e-9}, {185, -5}}},
		"POLY 0 1 120 1 240 1 0 1": {[][2]float64{{0, 90}, {60, 2.1}}, [][2]float64{{0, -90}, {60, 1.9}}},
		"POLY 0 -1 120 -1 240 -1":  {[][2]float64{{0, -90}}, [][2]float64{{0, 90}}},
		// A band round most of the equator is the smaller side, though no hemisphere holds it.
		"POLY 0 5 100 5 200 5 300 5 300 -5 200 -5 100 -5 0 -5": {[][2]float64{{150, 0}, {299, 0}}, [][2]float64{{330, 0}, {0, 90}}},
	} {
		r := parsed(t, text)
		for i, p := range slices.Concat(c.in, c.out) {
			if got := has(r, p[0], p[1]); got != (i < len(c.in)) {
				t.Errorf("%s has %v: %v", text, p, got)
			}
		}
	}
}

func TestErrorsPointAtThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "1: there is no region",
		" BOX 1 2":                       `2: "BOX" is not a shape`,
		"CIRCLE 1 2":                     "11: a number is missing",
		"CIRCLE 1 2 3 4":                 `14: "4" is a number too many`,
		"CIRCLE ICRS 1 2 3":              `8: "ICRS" is not a finite number`,
		"CIRCLE nan 2 3":                 `8: "nan" is not a finite number`,
		"CIRCLE 1 91 3":                  "10: 91 is not a declination",
		"CIRCLE −1 2 -3":                 "13: -3 is not a radius",
		"RECT 0 1 5 4":                   "12: 4 is south of 5",
		"SPHERE 1 2 3 1e999":             `14: "1e999" is not a finite number`,
		"POLY 0 0 1 1 0":                 "15: a number is missing",
		"POLY 0 0 1 1 1 1 0 0":           "21: a polygon needs at least 3",
		"POLY 0 0 180 0 90 50":           "10: vertex 2 is opposite vertex 1",
		"POLY 0 0 120 0 240 0":           "6: the polygon halves the sky",
		"POLY 0 0 1 0 2 0":               "14: the polygon crosses itself",
		"POLY 0 0 2 0 2 2 1 0 0 2":       "14: the polygon crosses itself",
		"POLY 0 0 1 1 2 0 2 2 1 1 0 2":   "18: the polygon crosses itself",
		"POLY" + spiky(maxVertices+1, 1): "a polygon has at most 10000 vertices",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, want %s", text, err, want)
		}
	}
}

func spiky(n int, size float64) string {
	var text strings.Builder
	for i := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		fmt.Fprint(&text, " ", size*cos*float64(1+i%2), " ", size*sin*float64(1+i%2))
	}
	return text.String()
}

// In the plane that touches the sphere, great circles are straight, and a ray counts its crossings.
func TestPolygonsEqualRayCasting(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for trial := range 40 {
		ra, dec := []float64{0, 360 * random.Float64()}[trial%2], []float64{90, -90, 0, 50, -89}[trial%5]
		centre, east, north := unitVector(ra, dec), unitVector(ra+90, 0), unitVector(ra+180, 90-math.Abs(dec))
		if dec < 0 {
			north = unitVector(ra, 90+dec)
		}
		onSphere := func(x, y float64) (float64, float64) {
			return grid.RADec(&grid.Point{centre[0] + x*east[0] + y*north[0], centre[1] + x*east[1] + y*north[1], centre[2] + x*east[2] + y*north[2]})
		}
		size, n, turn := math.Pow(10, 1-7*random.Float64()), 4+random.IntN(60), float64(1-2*random.IntN(2))
		if trial == 0 {
			size, n = 0.1, maxVertices
		}
		var xs, ys []float64
		text := []byte("POLY")
		for i := range n {
			sin, cos := math.Sincos(turn * 2 * math.Pi * (float64(i) + random.Float64()/2) / float64(n))
			length := size * (0.2 + random.Float64())
			xs, ys = append(xs, length*cos), append(ys, length*sin)
			ra, dec := onSphere(xs[i], ys[i])
			text = fmt.Append(text, " ", ra, " ", dec)
		}
		r := parsed(t, string(text))
		for range 200 {
			x, y, want := size*random.NormFloat64()*0.6, size*random.NormFloat64()*0.6, false
			for i, j := 0, n-1; i < n; i, j = i+1, i {
				want = want != (ys[i] > y != (ys[j] > y) && x < xs[i]+(y-ys[i])/(ys[j]-ys[i])*(xs[j]-xs[i]))
			}
			ra, dec := onSphere(x, y)
			if got := has(r, ra, dec); got != want {
				t.Fatalf("trial %d: the polygon has (%v, %v): %v", trial, ra, dec, got)
			}
			box := grid.Box{Lo: unitVector(ra, dec), Hi: unitVector(ra, dec)}
			for axis := range box.Lo {
				box.Lo[axis], box.Hi[axis] = box.Lo[axis]-size*random.Float64()/9, box.Hi[axis]+size*random.Float64()/9
			}
			if relation := r.Relate(box); relation != grid.Across && want != (relation == grid.Inside) {
				t.Fatalf("trial %d: a box round (%v, %v) is wrongly %v", trial, ra, dec, relation)
			}
		}
	}
}

func TestRectanglesAreWithinTheirBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 5000 {
		size := math.Pow(10, -4*random.Float64()*random.Float64())
		west, width, south := 1000*random.Float64()-500, 360*size*random.Float64(), max(-90, 200*random.Float64()-110)
		north := min(90, south+180*size*random.Float64())
		r := parsed(t, fmt.Sprint("RECT ", west, " ", west+width, " ", south, " ", north))
		edgy := func() float64 { return min(1, max(0, 2*random.Float64()-0.5)) }
		ra, dec := west+width*edgy(), min(north, south+(north-south)*edgy())
		p, box := unitVector(ra, dec), BoxOf(west, west+width, south, north)
		if !has(r, ra, dec) || sky.SquaredToBox(&p, &box) > 0 || r.Relate(grid.Box{Lo: p, Hi: p}) == grid.Outside {
			t.Fatalf("RECT %v %v %v %v leaves out (%v, %v)", west, west+width, south, north, ra, dec)
		}
	}
}

func TestListsAreReadAsPeopleSaveThem(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split("POINT 1 2\r\nM 31: CIRCLE 1 2 3", ""), "\x00") + "\x00"
	for _, file := range []string{"POINT 1 2\nM 31: CIRCLE 1 2 3", "\ufeff# fields\r\"POINT 1 2\"\r,,\r M 31 :circle,1,2,3 # near\r\r", utf16} {
		for _, most := range []int{1, 1 << 20} {
			var all List
			err := ReadList(iotest.OneByteReader(strings.NewReader(file)), most, func(l List) error {
				if len(l.Regions) != min(2, most) {
					t.Errorf("a list of %d bytes has %d regions", most, len(l.Regions))
				}
				all = List{append(all.Regions, l.Regions...), append(all.Names, l.Names...)}
				return nil
			})
			if err != nil || len(all.Regions) != 2 || all.Regions[1] != *parsed(t, "CIRCLE 1 2 180 arcmin") || !slices.Equal(all.Names, []string{"", "M 31"}) {
				t.Errorf("ReadList(%q) = %d regions, %q, %v", file, len(all.Regions), all.Names, err)
			}
		}
	}
	for file, want := range map[string]string{"\r\na: POINT 1 99": "line 2, at character 12:", "\r" + strings.Repeat("1 ", longestLine): "line 2 is longer"} {
		if err := ReadList(strings.NewReader(file), 1, nil); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
