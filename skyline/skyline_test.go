package skyline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skybeam/skybeam/internal/must"
	"github.com/skybeam/skybeam/internal/skylinetest"
	"github.com/skybeam/skybeam/io/block"
)

const everything = math.MaxUint64

func sameRows(t *testing.T, call string, got, want []int32) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s = %d rows %.200s, want %d rows %.200s", call, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}

func eachTable(t *testing.T, f func(t *testing.T, r *rand.Rand, table *skylinetest.Table, rule Rule)) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			f(t, r, skylinetest.Random(r, 1500, 10), Rule(seed%2))
		})
	}
}

func TestOfMatchesBruteForce(t *testing.T) {
	eachTable(t, func(t *testing.T, _ *rand.Rand, table *skylinetest.Table, rule Rule) {
		got, err := Of(t.Context(), table.Block, By(table.Min, table.Max), rule)
		must.Pass(t, err)
		sameRows(t, "Of", got, table.Skyline(everything, rule == Strict))
	})
}

func TestUnbeatenMatchesBruteForce(t *testing.T) {
	eachTable(t, func(t *testing.T, r *rand.Rand, table *skylinetest.Table, rule Rule) {
		n, complete := int32(r.IntN(table.Rows+1)), table.Complete()
		want := slices.DeleteFunc(table.Complete(), func(row int32) bool {
			return row >= n || slices.ContainsFunc(complete, func(rival int32) bool {
				return rival >= n && table.Beats(rival, row, everything, rule == Strict)
			})
		})
		got, err := Unbeaten(t.Context(), table.Block, int(n), By(table.Min, table.Max), rule)
		must.Pass(t, err)
		sameRows(t, "Unbeaten", got, want)
	})
}

func TestSifterKeepsTheSkylineForAnyBlocks(t *testing.T) {
	eachTable(t, func(t *testing.T, r *rand.Rand, table *skylinetest.Table, rule Rule) {
		s, err := NewSifter(table.Schema, By(table.Min, table.Max), rule)
		must.Pass(t, err)
		for lo, hi := 0, 0; lo < table.Rows; lo = hi {
			hi = min(table.Rows, lo+r.IntN(400))
			must.Pass(t, s.Add(t.Context(), table.Slice(lo, hi)))
		}
		must.Pass(t, s.Settle(t.Context()))
		sameRows(t, "Kept", skylinetest.IDs(s.Kept), table.Skyline(everything, rule == Strict))
		if want := table.Rows - len(table.Complete()); s.Incomplete != want {
			t.Errorf("Incomplete = %d, want %d", s.Incomplete, want)
		}
	})
}

// cloud returns a table of floats, in steps of 1/grain, and the criteria that minimise them all.
func cloud(rows, dims, shape int, grain float64) (*block.Block, Criteria) {
	r, schema := rand.New(rand.NewPCG(uint64(dims), uint64(shape))), new(block.Schema)
	for dim := range dims {
		schema.Fields = append(schema.Fields, block.Field{Name: fmt.Sprint("c", dim), Type: block.Float64Type})
	}
	b := block.New(schema)
	for ; b.Rows < rows; b.Rows++ {
		for dim, v := range skylinetest.Point(r, dims, shape) {
			block.Append(&b.Columns[dim], math.Floor(v*grain)/grain)
		}
	}
	return b, By(schema.Names(), nil)
}

// withNoise puts some independent criteria before those of a cloud.
func withNoise(b *block.Block, dims int) (*block.Block, Criteria) {
	noise, _ := cloud(b.Rows, dims, skylinetest.Independent, 1e9)
	for dim, f := range b.Schema.Fields {
		f.Name += "'"
		noise.Schema.Fields, noise.Columns = append(noise.Schema.Fields, f), append(noise.Columns, b.Columns[dim])
	}
	return noise, By(noise.Schema.Names(), nil)
}

// This is what keeps the time near to linear where two criteria put every row in the skyline.
func TestWindowsOfOpposedPointsDoNotReachEachOther(t *testing.T) {
	line, _ := cloud(16*windowSize, 2, skylinetest.Flat, 1<<52)
	p, err := pointsOf(withNoise(line, 3))
	must.Pass(t, err)
	f := newField(p.arrange(ascending(p.len())))
	for i := range f.windows() {
		w := newWindow(f.slice(i*windowSize, (i+1)*windowSize), markAll(windowSize), Pareto)
		for j := range f.windows() {
			if got := w.reaches(f.roofs[j*len(p.keys):]); got != (i == j) {
				t.Fatalf("window %d reaches window %d: %v, want %v", i, j, got, i == j)
			}
		}
	}
}

// Brute force on all rows would be slow here, so it judges a spread of them.
func TestSkylinesOfManyWindowsMatchBruteForce(t *testing.T) {
	for i, dims := range []int{2, 3, 4, 5, 7, 8, 12, 70, 2, 3, 2} {
		b, criteria := cloud(30_000, dims, []int{skylinetest.Flat, skylinetest.Anticorrelated}[i/2%2], []float64{1e9, 200, 30}[i%3])
		if i >= 8 {
			b, criteria = withNoise(b, 2)
			dims += 2
		}
		rule := Rule(i % 2)
		got, err := Of(t.Context(), b, criteria, rule)
		must.Pass(t, err)
		beats := func(rival, row int) bool {
			better := 0
			for dim := range b.Columns {
				values := block.Values[float64](&b.Columns[dim])
				if values[rival] > values[row] {
					return false
				}
				better += one(values[rival] < values[row])
			}
			return better == dims || better > 0 && rule == Pareto
		}
		for row := 0; row < b.Rows; row += 151 {
			want := true
			for rival := 0; rival < b.Rows && want; rival++ {
				want = !beats(rival, row)
			}
			if _, found := slices.BinarySearch(got, int32(row)); found != want {
				t.Fatalf("in %d dimensions, row %d is in the skyline: %v, want %v", dims, row, found, want)
			}
		}
	}
}

func TestBadCriteriaAreNamed(t *testing.T) {
	b := block.New(&block.Schema{Fields: []block.Field{
		{Name: "mag", Type: block.Float64Type}, {Name: "name", Type: block.StringType}, {Name: "flag", Type: block.BoolType},
		{Name: "curve", Type: block.Float64Type, Repetition: block.Repeated},
	}})
	b.Columns[0].AppendBytes(make([]byte, 8))
	b.Columns[1].AppendBytes([]byte("Vega"))
	b.Rows = 1
	for want, criteria := range map[string]Criteria{
		`no column "size"`:                 By([]string{"mag"}, []string{"size"}),
		`column "mag" is in both`:          By([]string{"mag"}, []string{"MAG"}),
		`column "flag" is bool`:            By([]string{"flag"}, nil),
		`column "curve" is repeated`:       By(nil, []string{"curve"}),
		`"name": "Vega" is not a number`:   By(nil, []string{"name"}),
		`needs at least one column to min`: nil,
	} {
		if _, err := Of(t.Context(), b, criteria, Pareto); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Of(%v) fails with %v, want %s", criteria, err, want)
		}
	}
}

func TestCancellingGivesNoAnswer(t *testing.T) {
	b, criteria := cloud(10_000, 4, skylinetest.Flat, 1e9)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Of(ctx, b, criteria, Pareto); !errors.Is(err, context.Canceled) {
		t.Errorf("Of fails with %v, want %v", err, context.Canceled)
	}
}

func BenchmarkSiftAndMerge(b *testing.B) {
	for shape, name := range []string{"independent", "anticorrelated"} {
		for _, dims := range []int{4, 6, 8} {
			b.Run(fmt.Sprint(name, dims), func(b *testing.B) {
				table, criteria := cloud(1<<20, dims, shape, 1<<52)
				for b.Loop() {
					s, err := NewSifter(table.Schema, criteria, Pareto)
					must.Pass(b, err)
					for lo := 0; lo < table.Rows; lo += 1 << 14 {
						must.Pass(b, s.Add(b.Context(), table.Slice(lo, lo+1<<14)))
					}
					b.ReportMetric(float64(s.Kept.Rows), "sifted")
					must.Pass(b, s.Settle(b.Context()))
					b.ReportMetric(float64(s.Kept.Rows), "rows")
				}
			})
		}
	}
}
