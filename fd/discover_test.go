package fd

import (
	"cmp"
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/internal/fdtest"
	"github.com/skybeam/skybeam/io/pool"
)

func lines(all []Dependency) (out []string) {
	for _, d := range all {
		out = append(out, fdtest.Line(d.LHS.Columns(), d.RHS, d.Removed))
	}
	return out
}

func TestDiscoverMatchesBruteForce(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		table, q := fdtest.Random(r, []int{0, 1, 2, 9, 40, 450, 450, 1200}[r.IntN(8)], 1+r.IntN(7)), fdtest.RandomQuery(r)
		q.MaxError = []float64{0, 0, 0, 0.01, 0.25}[r.IntN(5)]
		got, err := Discover(t.Context(), table.Block(0, len(table.Rows)), Options(q))
		if want := table.Answer(q); err != nil || !slices.Equal(lines(got), want) {
			t.Fatalf("seed %d: Discover(%+v) = %q, %v; want %q", seed, q, lines(got), err, want)
		}
	}
}

// Constant columns are in no left side, so spreading a table's columns among them only renumbers its answers.
func TestWideTablesMatchBruteForce(t *testing.T) {
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 4))
		narrow, q := fdtest.Random(r, 60, 6), fdtest.RandomQuery(r)
		q.MaxError = []float64{0, 0, 0.05}[r.IntN(3)]
		wide := fdtest.Table{Columns: []int{63, 64, 65, 128, 200, 300}[seed%6]}
		places := append(slices.Sorted(slices.Values(r.Perm(wide.Columns - 1)[:5])), wide.Columns-1, wide.Columns)
		for _, row := range narrow.Rows {
			wide.Rows = append(wide.Rows, make([]int, wide.Columns))
			for c, v := range row {
				wide.Rows[len(wide.Rows)-1][places[c]] = v
			}
		}
		found, err := Discover(t.Context(), wide.Block(0, len(wide.Rows)), Options(q))
		var got []Dependency
		for _, d := range found {
			if rhs := slices.Index(places, d.RHS); rhs >= 0 && renumber(d.LHS, places, 6).Len() == d.LHS.Len() {
				got = append(got, Dependency{renumber(d.LHS, places, 6), rhs, d.Removed})
			} else if d.LHS.Len() > 0 {
				t.Fatalf("seed %d: %v -> %d involves a constant column", seed, d.LHS.Columns(), d.RHS)
			}
		}
		if want := narrow.Answer(q); err != nil || !slices.Equal(lines(got), want) {
			t.Fatalf("seed %d: Discover(%+v) on %d columns = %q, %v; want %q", seed, q, wide.Columns, lines(got), err, want)
		}
	}
}

// Answers by the ten thousand take the paths that are for long searches. The reference fills in the whole lattice.
func TestLongAnswersMatchTheLattice(t *testing.T) {
	const columns, rows = 21, 500
	r, table := rand.New(rand.NewPCG(2, 6)), fdtest.Table{Columns: columns, Rows: make([][]int, rows)}
	refuted := make([]uint32, 1<<columns) // the right sides of each left side
	for i := range table.Rows {
		for c := range columns {
			table.Rows[i] = append(table.Rows[i], r.IntN([]int{150, 2, 2, 3}[min(c, 1+c%3)]))
		}
		for _, other := range table.Rows[:i] {
			agree := 0
			for c, v := range other {
				if v == table.Rows[i][c] {
					agree |= 1 << c
				}
			}
			refuted[agree] = ^uint32(agree)
		}
	}
	for c := range columns {
		for lhs := range refuted {
			refuted[lhs] |= refuted[lhs|1<<c]
		}
	}
	for _, o := range []Options{{}, {Keys: true}, {MaxLHS: 2}, {MaxLHS: 7}} {
		var want []Dependency
		targets := uint32(o.targets(columns)[0])
		for lhs := range refuted {
			minimal := targets &^ refuted[lhs] &^ uint32(lhs)
			for rest := lhs; rest != 0 && minimal != 0; rest &= rest - 1 {
				minimal &= refuted[lhs^rest&-rest]
			}
			for ; minimal != 0 && bits.OnesCount(uint(lhs)) <= cmp.Or(o.MaxLHS, columns); minimal &= minimal - 1 {
				want = append(want, Dependency{LHS: Set{uint64(lhs)}, RHS: bits.TrailingZeros32(minimal)})
			}
		}
		sortDependencies(want)
		got, err := Discover(t.Context(), table.Block(0, rows), o)
		if err != nil || !slices.EqualFunc(got, want, func(a, b Dependency) bool { return a.LHS[0] == b.LHS[0] && a.RHS == b.RHS }) {
			t.Errorf("Discover(%+v) gives %d answers, %v; want %d", o, len(got), err, len(want))
		}
	}
}

func TestOnlyAnUnboundedApproximationStopsAtALongLevel(t *testing.T) {
	level := slices.Repeat([]Candidate{{NewSet(9, 0, 1, 2), NewSet(9, 3)}}, 2000)
	for _, c := range []struct {
		maxLHS          int
		rowsEach, bound int64
		stops           bool
	}{{0, 1e5, 1e5, false}, {0, 1e6, 0, true}, {0, 0, 1e7, true}, {3, 1e6, 1e7, false}} {
		if err := (Options{MaxLHS: c.maxLHS}).checkLevel(level, 3, c.rowsEach, c.bound); errors.As(err, new(*TooManyError)) != c.stops {
			t.Errorf("checkLevel with %+v = %v", c, err)
		}
	}
}

// Many keys give a node many children, and the answers fill several batches.
func TestManyKeysEachGiveEveryColumn(t *testing.T) {
	const columns = 200
	table := fdtest.Table{Columns: columns}
	for row := range 3 {
		table.Rows = append(table.Rows, slices.Repeat([]int{row}, columns))
	}
	for _, o := range []Options{{}, {MaxLHS: 1}, {MaxError: 0.1}} {
		got, err := Discover(t.Context(), table.Block(0, 3), o)
		if err != nil || len(got) != columns*(columns-1) || slices.ContainsFunc(got, func(d Dependency) bool { return d.LHS.Len() != 1 }) {
			t.Errorf("Discover(%+v) gives %d answers, %v; want each column to give each other", o, len(got), err)
		}
	}
}

func TestThousandsOfColumnsTakeOnlyShortSearches(t *testing.T) {
	b := (&fdtest.Table{Columns: 2001}).Block(0, 0)
	for o, refused := range map[Options]bool{{}: true, {MaxLHS: 2}: true, {MaxLHS: 1}: false, {Keys: true}: false} {
		if _, err := Discover(t.Context(), b, o); (err != nil) != refused {
			t.Errorf("Discover(%+v) returned %v; want it refused: %v", o, err, refused)
		}
	}
}

func TestTooManyAnswersStopTheSearch(t *testing.T) {
	defer pool.Set(pool.Current())
	pool.Set(pool.Limits{Threads: 1, Memory: pool.MinMemory})
	r, table := rand.New(rand.NewPCG(1, 5)), fdtest.Table{Columns: 60, Rows: make([][]int, 20)}
	for i := range table.Rows {
		for range table.Columns {
			table.Rows[i] = append(table.Rows[i], r.IntN(2))
		}
	}
	for _, o := range []Options{{}, {Keys: true}, {MaxError: 0.05}} {
		if _, err := Discover(t.Context(), table.Block(0, len(table.Rows)), o); !errors.As(err, new(*TooManyError)) {
			t.Errorf("Discover(%+v) returned %v, want a TooManyError", o, err)
		}
	}
}
