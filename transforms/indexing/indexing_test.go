package indexing_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/healpix"
	"github.com/skybeam/skybeam/grid/region"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/hats"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/io/snapshot"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/io/table"
	"github.com/skybeam/skybeam/pipelines"
	"github.com/skybeam/skybeam/pipelines/runner"
	"github.com/skybeam/skybeam/search"
	"github.com/skybeam/skybeam/transforms/indexing"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// sample is a table whose id is the number of the row.
type sample struct {
	path        string
	space       grid.Space
	coordinates [][]float64
	points      []grid.Point
	kinds       []int64
}

var knots = [][2]float64{{0, 90}, {0, -90}, {0, 0}, {90, 41.8103149}, {45, 0}, {200, -30}}

// newSample has knots at poles and corners, a pile at one position, and rows without one. A third of space is empty.
func newSample(t *testing.T, rows int, space grid.Space, payload int) *sample {
	r := rand.New(rand.NewPCG(uint64(rows), 9))
	s := &sample{path: filepath.Join(t.TempDir(), "in.parquet"), space: space, coordinates: make([][]float64, space.Coordinates()), points: make([]grid.Point, rows)}
	ids, notes := make([]int64, rows), block.NewColumn(block.Leaf{Type: block.StringType})
	for i := range rows {
		p := []float64{240*r.Float64() - 30, 180*r.Float64() - 90}
		switch knot := knots[r.IntN(len(knots))]; {
		case !space.IsSky():
			p = []float64{10*r.Float64() - 5, 10 * r.Float64(), 7 * r.Float64()}
		case i%3 == 0 && math.Abs(knot[1]) == 90:
			p[1] = knot[1] * (1 - r.Float64()/1000)
		case i%3 == 0:
			p = []float64{knot[0] + r.NormFloat64()/20, knot[1] + r.NormFloat64()/20}
		}
		if i%10 == 1 {
			p = []float64{3, 3, 3}
		} else if i%97 == 5 {
			p[i%2] = math.NaN()
		}
		for axis := range s.coordinates {
			s.coordinates[axis] = append(s.coordinates[axis], p[axis])
		}
		ids[i], s.kinds = int64(i), append(s.kinds, min(r.Int64N(20), r.Int64N(900)))
		notes.AppendBytes(bytes.Repeat([]byte{'a' + byte(i%26)}, payload))
	}
	s.place(t, space)
	b := &block.Block{Rows: rows, Columns: []block.Column{block.ColumnOf(ids), block.ColumnOf(s.kinds), notes}}
	b.Schema = &block.Schema{Fields: []block.Field{{Name: "id", Type: block.Int64Type}, {Name: "kind", Type: block.Int64Type}, {Name: "note", Type: block.StringType}}}
	for axis, name := range map[bool][]string{true: {"ra", "dec"}, false: {"x", "y", "z"}}[space.IsSky()] {
		b.Schema, b.Columns = b.Schema.With(block.Field{Name: name, Type: block.Float64Type}), append(b.Columns, block.ColumnOf(s.coordinates[axis]))
	}
	if err := os.WriteFile(s.path, must(parquet.AppendGroups(nil, b, max(1, min(500, rows/60)))), 0o666); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *sample) place(t *testing.T, space grid.Space) {
	s.space = space
	if bad := space.Points(s.coordinates, s.points); bad != nil {
		t.Fatal(bad)
	}
}

// index checks that the catalogue holds each row once. With held, handles hold their bytes as on a cluster.
func (s *sample) index(t *testing.T, o indexing.Options, held bool) *catalog.Catalog {
	t.Helper()
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), "out")
	if held {
		staging := must(result.Prepare(ctx, dir, false, nil))
		defer staging.Close()
		p, scope := beam.NewPipelineWithRoot()
		if err := cmp.Or(indexing.Write(scope, tableio.Output{Target: staging.Target}, must(tableio.Open(ctx, s.path, source.Options{})), o),
			runner.Execute(ctx, p, runner.Options{})); err != nil {
			t.Fatal(err)
		}
	} else {
		must(pipelines.Index{Common: pipelines.Common{Output: dir, Runner: runner.Options{Memory: pool.MinMemory}}, Input: s.path, Options: o}.Run(ctx))
	}
	ids := idsIn(t, dir)
	if slices.Sort(ids); len(ids) != len(s.points) || len(ids) > 0 && (len(slices.Compact(ids)) != len(s.points) || ids[0] != 0) {
		t.Fatalf("the catalogue has %d rows, which are not the input's %d", len(ids), len(s.points))
	}
	return must(catalog.Open(ctx, dir))
}

func idsIn(t *testing.T, path ...string) (ids []int64) {
	id := &block.Schema{Fields: []block.Field{{Name: "id", Type: block.Int64Type}}}
	if err := (table.Input{Path: filepath.Join(path...)}).Each(t.Context(), id, func(b *block.Block) error {
		ids = append(ids, b.LastInt64s()...)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return ids
}

func (s *sample) regions(r *rand.Rand) (regions []region.Region) {
	add := func(words ...any) { regions = append(regions, must(region.Parse(fmt.Sprintln(words...)))) }
	for i := range 24 {
		if !s.space.IsSky() {
			x, y, z := 30*r.Float64()-10, 10*float64(r.IntN(2)), 10*r.Float64()
			add("SPHERE", x, y, z, 9*r.Float64()*r.Float64())
			add("POINT", x, y, z)
			continue
		}
		ra, dec, size := 360*r.Float64(), 180*r.Float64()-90, math.Pow(10, 2.3-4*r.Float64())
		if i%2 == 0 {
			ra, dec = knots[i/2%len(knots)][0], knots[i/2%len(knots)][1]
		}
		add("CIRCLE", ra, dec, size)
		add("POINT", ra, dec)
		add("RECT", ra-size, ra+size/2, max(-90, dec-size), min(90, dec+size/3))
		if size = min(size, 30); math.Abs(dec)+size < 80 {
			add("POLY", ra-size, dec-size, ra, dec+size, ra+size, dec-size, ra, dec)
		} else {
			ring := math.Copysign(90-size, dec)
			add("POLY", ra, ring, ra+100, ring, ra+170, (ring+math.Copysign(90, dec))/2, ra+240, ring)
		}
	}
	return append(regions, must(region.Parse(map[bool]string{true: "POINT 3 3", false: "POINT 3 3 3"}[s.space.IsSky()])))
}

// scan returns the ids in a region, by looking at every row.
func (s *sample) scan(r *region.Region, keep func(row int) bool) (ids []int64) {
	centre, _ := r.Bound(&s.space)
	least := math.Inf(1)
	for i := range s.points {
		switch p := &s.points[i]; {
		case p.IsNowhere() || !keep(i):
		case r.Shape() != region.Point && r.Contains(&s.space, &centre, p, s.coordinates, int32(i)):
			ids = append(ids, int64(i))
		case r.Shape() == region.Point && s.space.Distance(&centre, p) < least:
			ids, least = []int64{int64(i)}, s.space.Distance(&centre, p)
		}
	}
	return ids
}

func find(t *testing.T, in *search.Table, q search.Query) (ids [][]int64, report search.Report) {
	t.Helper()
	q.Columns, ids = []string{"id"}, make([][]int64, max(1, len(q.Regions)))
	last := int64(0)
	report, err := must(in.Prepare(q)).Run(t.Context(), func(b *block.Block) error {
		for i, id := range block.Values[int64](&b.Columns[0]) {
			if q.Tagged && b.LastInt64s()[i] < last {
				t.Fatal("the regions are out of order")
			} else if q.Tagged {
				last = b.LastInt64s()[i]
			}
			ids[last] = append(ids[last], id)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, some := range ids {
		slices.Sort(some)
	}
	return ids, report
}

// searchesEqualScans searches for regions together and alone, from the files and from a memory that holds some of them.
func (s *sample) searchesEqualScans(t *testing.T, path string, o search.Options) {
	t.Helper()
	regions := s.regions(rand.New(rand.NewPCG(1, 1)))
	for where, keep := range map[string]func(int) bool{
		"":                          func(int) bool { return true },
		"kind IN (3, 7) AND id > 9": func(row int) bool { return (s.kinds[row] == 3 || s.kinds[row] == 7) && row > 9 },
	} {
		for _, o.Memory = range []int64{0, 300 << 10} {
			in := must(search.Open(t.Context(), path, o))
			together, _ := find(t, in, search.Query{Regions: regions, Where: where, Tagged: true})
			for i := range regions {
				want, alone := s.scan(&regions[i], keep), together[i:]
				if (where == "") == (o.Memory == 0) && i%3 == 1 {
					alone, _ = find(t, in, search.Query{Regions: regions[i : i+1], Where: where})
				}
				// Of rows at one position the first in the catalogue is the nearest, which in a sorted one need not be the input's.
				same := func(a, b int64) bool {
					return a == b || regions[i].Shape() == region.Point && s.points[a] == s.points[b]
				}
				if !slices.EqualFunc(together[i], want, same) || !slices.Equal(alone[0], together[i]) {
					t.Fatalf("%s %d where %q has %d rows among others and %d alone, want %d", regions[i].Shape(), i, where, len(together[i]), len(alone[0]), len(want))
				}
			}
		}
	}
}

func TestPixelsAreBoundedAndTheirMarginsComplete(t *testing.T) {
	const most, margin = 100, 2 * grid.Arcminute
	s := newSample(t, 1500, grid.Space{}, 1)
	c := s.index(t, indexing.Options{Rows: most, Margin: margin, Lookups: []string{"kind"}}, true)
	cells, margins := make([]int64, len(s.points)), map[hats.Pixel][]int64{}
	for _, p := range c.Partitions {
		ids := idsIn(t, c.Dir, p.File)
		lo, hi := p.Pixel.Span()
		for _, id := range ids {
			if cells[id] = healpix.Cell(s.coordinates[0][id], s.coordinates[1][id]); cells[id] < lo || cells[id] >= hi {
				t.Fatalf("row %d is not in its pixel %v", id, p.Pixel)
			}
		}
		if !slices.IsSortedFunc(ids, func(a, b int64) int { return cmp.Or(cmp.Compare(cells[a], cells[b]), cmp.Compare(a, b)) }) || len(ids) > most && !slices.Contains(ids, 1) {
			t.Fatalf("the %d rows of %v are too many, or out of order", len(ids), p.Pixel)
		}
	}
	for _, leaf := range must(must(hats.Open(t.Context(), filepath.Join(c.Dir, "margin"))).Leaves(t.Context())) {
		margins[leaf.Pixel] = idsIn(t, leaf.Files[0].Path)
	}
	// A place within the margin of a row is in the row's own pixel, or in one whose margin has the row.
	r := rand.New(rand.NewPCG(2, 2))
	for id, p := range s.points {
		for try := 0; try < 20 && !p.IsNowhere(); try++ {
			q := grid.Point{p[0] + r.NormFloat64()*margin.Chord(), p[1] + r.NormFloat64()*margin.Chord(), p[2] + r.NormFloat64()*margin.Chord()}
			ra, dec := grid.RADec(&q)
			near := []grid.Point{{}}
			grid.UnitVectors([]float64{ra}, []float64{dec}, near)
			found, cell := s.space.Distance(&p, &near[0]) > margin.Arcseconds(), healpix.Cell(ra, dec)
			for order := 0; order <= healpix.MaxOrder && !found; order++ {
				holder := healpix.Holding(cell, order)
				pixel := hats.Pixel{Order: order, Number: holder.Index}
				found = slices.Contains(margins[pixel], int64(id)) || holder == healpix.Holding(cells[id], order) &&
					slices.ContainsFunc(c.Partitions, func(own catalog.Partition) bool { return own.Pixel == pixel })
			}
			if !found {
				t.Fatalf("row %d cannot be found from (%v, %v)", id, ra, dec)
			}
		}
	}
	s.searchesEqualScans(t, c.Dir, search.Options{})
	s.searchesEqualScans(t, filepath.Join(c.Dir, "catalog"), search.Options{}) // as another's HATS catalogue
}

func TestZonesAreEvenAndBuffered(t *testing.T) {
	const margin = 1.5
	s := newSample(t, 1500, grid.Space{}, 1)
	c := s.index(t, indexing.Options{By: []string{"zones"}, Rows: 400, Margin: margin * grid.Degree, Zone: grid.Arcminute}, false)
	from := -90.0
	for _, p := range c.Partitions {
		var own, buffer []int64
		for id, dec := range s.coordinates[1] {
			switch {
			case s.points[id].IsNowhere():
			case dec >= p.DecFrom && dec < p.DecTo:
				own = append(own, int64(id))
			case dec >= p.DecFrom-margin && dec <= p.DecTo+margin:
				buffer = append(buffer, int64(id))
			}
		}
		byZone := func(a, b int64) int {
			return cmp.Or(cmp.Compare(math.Floor(60*s.coordinates[1][a]), math.Floor(60*s.coordinates[1][b])),
				cmp.Compare(math.Mod(s.coordinates[0][a]+360, 360), math.Mod(s.coordinates[0][b]+360, 360)))
		}
		slices.SortStableFunc(own, byZone)
		slices.SortStableFunc(buffer, byZone)
		if p.DecFrom != from || p.Rows > 400 || p.Rows < 200 || !slices.Equal(idsIn(t, c.Dir, p.File), own) || !slices.Equal(idsIn(t, c.Dir, p.Buffer), buffer) {
			t.Fatalf("%+v should have %d rows and a buffer of %d", p, len(own), len(buffer))
		}
		from = p.DecTo
	}
	s.searchesEqualScans(t, c.Dir, search.Options{})
	s.searchesEqualScans(t, s.path, search.Options{})
}

func TestColumnsAreSortedAndLookedUp(t *testing.T) {
	s := newSample(t, 1500, grid.Space{}, 1)
	c := s.index(t, indexing.Options{By: []string{"KIND"}, Rows: 70, Lookups: []string{"id", "note"}}, true)
	if !slices.IsSortedFunc(idsIn(t, c.Dir), func(a, b int64) int { return cmp.Or(cmp.Compare(s.kinds[a], s.kinds[b]), cmp.Compare(a, b)) }) ||
		slices.ContainsFunc(c.Partitions, func(p catalog.Partition) bool { return p.Rows > 70 }) {
		t.Fatal("the rows are out of order, or a partition has too many")
	}
	in := must(search.Open(t.Context(), c.Dir, search.Options{}))
	for where, want := range map[string][]int64{
		"id = 5": {5}, "id IN (1499, 0)": {0, 1499}, "id = -1": nil, "note = 'b' AND id IN (27, 53)": {27, 53}, "kind = 20": nil,
	} {
		if got, report := find(t, in, search.Query{Where: where}); !slices.Equal(got[0], want) || len(report.Files) != len(want) {
			t.Errorf("%s finds %v in %d partitions, want %v", where, got[0], len(report.Files), want)
		}
	}
	s.searchesEqualScans(t, c.Dir, search.Options{})
}

func TestTilesAreSearchedAcrossPeriodicFaces(t *testing.T) {
	s := newSample(t, 1500, must(grid.Cartesian(3, 10)), 1)
	c := s.index(t, indexing.Options{By: []string{"x", "y", "z"}, Rows: 100, Box: []float64{10}}, false)
	if slices.ContainsFunc(c.Partitions, func(p catalog.Partition) bool { return p.Rows > 100 }) {
		t.Error("a tile has too many rows")
	}
	if d := must(table.Input{Path: c.Dir}.Describe(t.Context())); must(snapshot.HeaderOf(d.Schema.Meta)).Box != [3]float64{10, 10, 10} {
		t.Errorf("other jobs find no box in %v", d.Schema.Meta)
	}
	s.searchesEqualScans(t, c.Dir, search.Options{})
	s.place(t, grid.Space{Dims: 3})
	s.searchesEqualScans(t, c.Dir, search.Options{Open: true})
}

func TestASmallRegionReadsLittle(t *testing.T) {
	s := newSample(t, 150_000, grid.Space{}, 0)
	cone := []region.Region{region.NewCircle(100, 20, grid.Degree)}
	for _, by := range []string{"healpix", "zones"} {
		c := s.index(t, indexing.Options{By: []string{by}}, true)
		got, report := find(t, must(search.Open(t.Context(), c.Dir, search.Options{})), search.Query{Regions: cone})
		if len(report.Files) != 1 || len(report.Files[0].Read) != 1 || !slices.Equal(got[0], s.scan(&cone[0], func(int) bool { return true })) {
			t.Errorf("by %s, a cone finds %d rows in %+v", by, len(got[0]), report.Files)
		}
	}
}

// The rows compress so well that the plan takes them for small, and each bin outgrows its memory.
func TestPartitionsAreBoundedInBytes(t *testing.T) {
	const payload = 256 << 10
	defer pool.Set(pool.Current())
	s := newSample(t, 100, grid.Space{}, payload)
	for _, by := range []string{"zones", "id"} {
		c := s.index(t, indexing.Options{By: []string{by}}, false)
		for _, p := range c.Partitions {
			data := must(os.ReadFile(must(c.Stat(t.Context(), p.File)).Path))
			first := must(parquet.ReadGroups(source.File{ReaderAt: bytes.NewReader(data), Size: int64(len(data))})).Starts()[1]
			if first*payload > int64(pool.Limits{Memory: pool.MinMemory}.Share()/16) {
				t.Errorf("by %s, a row group has %d rows of %d bytes", by, first, payload)
			}
			if p.Rows*payload > int64(pool.Limits{Memory: pool.MinMemory}.Share()/4) {
				t.Errorf("by %s, a partition has %d rows of %d bytes", by, p.Rows, payload)
			}
		}
	}
}

func TestAnEmptyTableIsACatalogue(t *testing.T) {
	s := newSample(t, 0, grid.Space{}, 0)
	for _, by := range []string{"healpix", "zones", "id", "ra,dec"} {
		c := s.index(t, indexing.Options{By: strings.Split(by, ","), Lookups: []string{"id"}}, true)
		in := must(search.Open(t.Context(), c.Dir, search.Options{Geometry: search.Sky}))
		if got, _ := find(t, in, search.Query{Regions: []region.Region{must(region.Parse("POINT 1 2"))}, Where: "id = 1"}); len(got[0]) > 0 {
			t.Errorf("by %s, it has the rows %v", by, got)
		}
	}
}
