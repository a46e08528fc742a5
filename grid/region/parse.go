package region

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/io/number"
)

// maxVertices is the most that a polygon may have.
const maxVertices = 10_000

const shapes = "CIRCLE ra dec r, RECT ra1 ra2 dec1 dec2, POLY ra dec ra dec ..., POINT ra dec or SPHERE x y z r"

// Error says what is wrong with a region's text, and where.
type Error struct {
	Character int // from 1
	Problem   string
}

func (e *Error) Error() string { return fmt.Sprintf("at character %d: %s", e.Character, e.Problem) }

// word is a keyword or a number, and its place in bytes.
type word struct {
	text string
	at   int
}

type parser struct {
	text  string
	words []word // after the keyword
	err   error  // the first
}

func (p *parser) fail(at int, format string, args ...any) {
	if p.err == nil {
		p.err = &Error{utf8.RuneCountInString(p.text[:at]) + 1, fmt.Sprintf(format, args...)}
	}
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;()", r) }

// ShapeOf returns the shape that a keyword names, in any letter case.
func ShapeOf(keyword string) (Shape, bool) {
	shape := Shape(strings.ToUpper(keyword))
	if shape == "POLYGON" {
		shape = Polygon
	}
	return shape, slices.Contains([]Shape{Circle, Rect, Polygon, Point, Sphere}, shape)
}

// Parse reads a region. Commas and brackets may stand for spaces, and a circle's radius may carry a unit. An error is
// an *Error.
func Parse(text string) (Region, error) {
	p := parser{text: text}
	for at := 0; len(p.words) <= 2*maxVertices+4; {
		skipped := strings.IndexFunc(text[at:], func(r rune) bool { return !isSeparator(r) })
		if skipped < 0 {
			break
		}
		at += skipped
		length := strings.IndexFunc(text[at:], isSeparator)
		if length < 0 {
			length = len(text) - at
		}
		p.words, at = append(p.words, word{text[at : at+length], at}), at+length
	}
	if len(p.words) == 0 {
		p.fail(0, "there is no region; write %s", shapes)
		return Region{}, p.err
	}
	keyword := p.words[0]
	p.words = p.words[1:]
	var r Region
	switch shape, _ := ShapeOf(keyword.text); shape {
	case Circle:
		r = p.circle()
	case Rect:
		r = p.rect()
	case Polygon:
		r = p.polygon()
	case Point:
		r = p.point()
	case Sphere:
		r = p.sphere()
	default:
		p.fail(keyword.at, "%.40q is not a shape; write %s", keyword.text, shapes)
	}
	return r, p.err
}

// takes reports whether there are that many numbers. If there are not, it first blames any word that is none.
func (p *parser) takes(n int, form string) bool {
	for i := 0; i < len(p.words) && len(p.words) != n; i++ {
		p.number(i)
	}
	if len(p.words) < n {
		p.fail(len(p.text), "a number is missing; write %s", form)
	} else if len(p.words) > n {
		p.fail(p.words[n].at, "%.40q is a number too many; write %s", p.words[n].text, form)
	}
	return p.err == nil
}

func (p *parser) number(i int) float64 {
	w := p.words[i]
	v, form := number.Parse([]byte(strings.Replace(w.text, "−", "-", 1)))
	if form != number.Whole && form != number.Real || !(math.Abs(v) < 1e150) {
		p.fail(w.at, "%.40q is not a finite number", w.text)
		return 0
	}
	return v
}

func (p *parser) dec(i int) float64 {
	v := p.number(i)
	if math.Abs(v) > 90 {
		p.fail(p.words[i].at, "%.40s is not a declination, which must be from -90 to 90 degrees", p.words[i].text)
		return 0
	}
	return v
}

func (p *parser) radius(i int, v float64) float64 {
	if v < 0 {
		p.fail(p.words[i].at, "%.40s is not a radius, which must be 0 or more", p.words[i].text)
	}
	return v
}

func (p *parser) circle() Region {
	if len(p.words) == 4 {
		if _, isUnit := grid.ParseUnit(p.words[3].text); isUnit { // after a space
			p.words[2].text += " " + p.words[3].text
			p.words = p.words[:3]
		}
	}
	if !p.takes(3, "CIRCLE ra dec r") {
		return Region{}
	}
	ra, dec := p.number(0), p.dec(1)
	radius, err := grid.ParseAngle(p.words[2].text)
	if err != nil {
		radius = grid.Angle(p.number(2)) * grid.Degree
	}
	return NewCircle(ra, dec, grid.Angle(p.radius(2, radius.Arcseconds())))
}

func (p *parser) rect() Region {
	if !p.takes(4, "RECT ra1 ra2 dec1 dec2") {
		return Region{}
	}
	west, east, south, north := p.number(0), p.number(1), p.dec(2), p.dec(3)
	if south > north {
		p.fail(p.words[3].at, "%.40s is south of %.40s; write RECT ra1 ra2 dec1 dec2, with dec1 the lower", p.words[3].text, p.words[2].text)
	}
	return newRect(west, east, south, north)
}

func (p *parser) point() Region {
	if len(p.words) == 3 {
		return Region{shape: Point, dims: 3, centre: grid.Point{p.number(0), p.number(1), p.number(2)}, radius: math.Inf(1)}
	}
	if !p.takes(2, "POINT ra dec") {
		return Region{}
	}
	return onSky(Point, unitVector(p.number(0), p.dec(1)), grid.Angle(math.Inf(1)))
}

func (p *parser) sphere() Region {
	r := Region{shape: Sphere, dims: 3}
	if len(p.words) == 3 {
		r.dims = 2
	}
	if p.takes(r.dims+1, "SPHERE x y z r") {
		for axis := range r.dims {
			r.centre[axis] = p.number(axis)
		}
		r.radius = p.radius(r.dims, p.number(r.dims))
	}
	return r
}

func (p *parser) polygon() Region {
	var points []grid.Point
	var places []int // of each point's first word
	same := func(a, b *grid.Point) bool { return sky.Distance(a, b) <= tolerance.Arcseconds() }
	for i := 0; i+1 < len(p.words) && p.err == nil; i += 2 {
		if point := unitVector(p.number(i), p.dec(i+1)); i == 0 || !same(&point, &points[len(points)-1]) {
			points, places = append(points, point), append(places, i)
		}
	}
	if n := len(points) - 1; n > 0 && same(&points[0], &points[n]) { // many write the first vertex again
		points = points[:n]
	}
	if len(points) > maxVertices || len(p.words) > 2*maxVertices+2 {
		p.fail(p.words[2*maxVertices].at, "a polygon has at most %d vertices", maxVertices)
	}
	if p.takes(len(p.words)+len(p.words)%2, "POLY ra dec ra dec ...") && len(points) < 3 {
		p.fail(len(p.text), "a polygon needs at least 3 different vertices")
	}
	for i := 0; i < len(points) && p.err == nil; i++ {
		if next := (i + 1) % len(points); sky.Distance(&points[i], &points[next]) > (180*grid.Degree - grid.Milliarcsecond).Arcseconds() {
			p.fail(p.words[places[next]].at, "vertex %d is opposite vertex %d, so no one edge joins them; add a vertex between them", places[next]/2+1, places[i]/2+1)
		}
	}
	if p.err != nil {
		return Region{}
	}
	outline := newPolygon(points)
	if first, second, found := outline.crossing(); found {
		p.fail(p.words[places[second]].at, "the polygon crosses itself: the edge from vertex %d meets the edge from vertex %d", places[second]/2+1, places[first]/2+1)
		return Region{}
	}
	r := outline.region()
	if outline.isHalf() {
		p.fail(p.words[0].at, "the polygon halves the sky, so neither side is the smaller; use a CIRCLE of 90 degrees, or two polygons")
	}
	return r
}
