package sql

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/internal/must"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/io/table"
	"github.com/skybeam/skybeam/pipelines/runner"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// row is a row of integers, in which null stands for itself.
type row [3]int64

const (
	null  = 1 << 62 // which also sorts last
	first = 1 << 55
)

// randomRows returns keys k, half of which may be one value, and values v.
func randomRows(r *rand.Rand, n int, heavy, sorted bool) (rows []row) {
	for range n {
		k := first + r.Int64N(int64(n))
		if r.IntN(20) == 0 {
			k = null
		} else if heavy && r.IntN(2) == 0 {
			k = first + 9
		}
		rows = append(rows, row{k, r.Int64N(10)})
	}
	if sorted {
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a[0], b[0]) })
	}
	return rows
}

// keyTypes are those in which a key can be stored.
var keyTypes = []block.Type{block.Int64Type, block.StringType, block.Float64Type}

func store(t *testing.T, key block.Type, rows []row) *tableio.Table {
	b := block.New(&block.Schema{Fields: []block.Field{{Name: "k", Type: key, Repetition: block.Optional}, {Name: "v", Type: block.Int32Type}}})
	for _, r := range rows {
		switch b.Columns[1].AppendWord(uint64(r[1])); {
		case r[0] == null:
			b.Columns[0].AppendNulls(1)
		case key == block.StringType:
			b.Columns[0].AppendBytes(fmt.Append(nil, r[0]))
		case key == block.Float64Type:
			block.Append(&b.Columns[0], float64(r[0]-first-100)/4)
		default:
			b.Columns[0].AppendWord(uint64(r[0]))
		}
		b.Rows++
	}
	data, err := parquet.AppendGroups(nil, b, 16)
	path := filepath.Join(t.TempDir(), "rows.parquet")
	must.Pass(t, cmp.Or(err, os.WriteFile(path, data, 0o666)))
	opened, err := tableio.Open(t.Context(), path, source.Options{})
	must.Pass(t, err)
	return opened
}

// answer runs a query with either backing. The direct runner is the quicker, so most runs use it.
func answer(t *testing.T, r *rand.Rand, text string, tileRows int, from ...*tableio.Table) ([]row, map[string]int64) {
	t.Helper()
	p, s := beam.NewPipelineWithRoot()
	rows, err := Select(s, text, from, Options{TileRows: tileRows})
	must.Pass(t, err)
	path := filepath.Join(t.TempDir(), "out.parquet")
	staging, err := result.Prepare(t.Context(), path, false, nil)
	must.Pass(t, err)
	defer staging.Close()
	if r.IntN(2) == 0 {
		spill, err := scratch.StartSpill(t.TempDir())
		must.Pass(t, err)
		defer spill.Close()
	}
	tableio.Write(s, tableio.Output{Target: staging.Target, Sole: true}, rows)
	name := []runner.Name{runner.Prism, runner.Direct}[min(1, r.IntN(6))]
	must.Pass(t, flow.Cause(runner.Execute(t.Context(), p, runner.Options{Name: name, Threads: 1 + r.IntN(3)})))
	m, err := staging.Receipt(t.Context())
	must.Pass(t, err)
	b, err := table.Input{Path: path}.Load(t.Context())
	must.Pass(t, err)
	got := make([]row, b.Rows)
	for i, c := range b.Columns {
		for j := range got {
			switch {
			case c.IsNull(j):
				got[j][i] = null
			case c.Width == 0:
				got[j][i], _ = strconv.ParseInt(string(c.Bytes(j)), 10, 64)
			case b.Schema.Fields[i].Type == block.Float64Type:
				got[j][i] = int64(4*block.Values[float64](&c)[j]) + 100 + first
			case c.Width == 4:
				got[j][i] = int64(block.Values[int32](&c)[j])
			default:
				got[j][i] = block.Values[int64](&c)[j]
			}
		}
	}
	return got, m.Counts
}

func sorted(rows []row) []row {
	return slices.SortedFunc(slices.Values(rows), func(a, b row) int { return slices.Compare(a[:], b[:]) })
}

// joined returns a's key and both values.
func joined(a, b []row, left bool, on func(x, y row) bool) (rows []row) {
	for _, x := range a {
		before := len(rows)
		for _, y := range b {
			if x[0] == y[0] && x[0] != null && on(x, y) {
				rows = append(rows, row{x[0], x[1], y[1]})
			}
		}
		if left && len(rows) == before {
			rows = append(rows, row{x[0], x[1], null})
		}
	}
	return rows
}

// grouped returns each key with its number of rows, and the sum of its values or of its distinct ones.
func grouped(rows []row, distinct bool) (groups []row) {
	rows = sorted(rows)
	for i, r := range rows {
		if i == 0 || r[0] != rows[i-1][0] {
			groups = append(groups, row{r[0]})
		}
		g := &groups[len(groups)-1]
		if g[1]++; !distinct || g[1] == 1 || r[1] != rows[i-1][1] {
			g[2] += r[1]
		}
	}
	return groups
}

func TestQueriesMatchBruteForce(t *testing.T) {
	always := func(_, _ row) bool { return true }
	cases := []struct {
		text    string
		tables  int
		ordered bool
		want    func(a, b []row) []row
	}{
		{"SELECT k, a.v, b.v FROM a JOIN b USING (k)", 2, false, func(a, b []row) []row { return joined(a, b, false, always) }},
		{"SELECT k, a.v, b.v FROM a LEFT JOIN b USING (k) WHERE a.v <> 3", 2, false, func(a, b []row) []row {
			return slices.DeleteFunc(joined(a, b, true, always), func(r row) bool { return r[1] == 3 })
		}},
		{"SELECT a.k, count(*), sum(a.v) FROM a LEFT JOIN b ON a.k = b.k AND a.v < b.v GROUP BY 1", 2, false, func(a, b []row) []row {
			return grouped(joined(a, b, true, func(x, y row) bool { return x[1] < y[1] }), false)
		}},
		{"SELECT k, count(*), sum(v) FROM a GROUP BY k", 1, false, func(a, _ []row) []row { return grouped(a, false) }},
		{"SELECT k, count(v), sum(DISTINCT v) FROM a GROUP BY k ORDER BY k", 1, true, func(a, _ []row) []row { return grouped(a, true) }},
		{"SELECT DISTINCT k, v FROM a LIMIT 9 OFFSET 2", 1, true, func(a, _ []row) []row { return slices.Compact(sorted(a))[2:11] }},
		{"SELECT k, v FROM a ORDER BY v DESC OFFSET 5", 1, true, func(a, _ []row) []row {
			return slices.SortedStableFunc(slices.Values(a), func(x, y row) int { return cmp.Compare(y[1], x[1]) })[5:]
		}},
		{"SELECT k, v FROM a ORDER BY v DESC LIMIT 90 OFFSET 5", 1, true, func(a, _ []row) []row {
			return slices.SortedStableFunc(slices.Values(a), func(x, y row) int { return cmp.Compare(y[1], x[1]) })[5:95]
		}},
		{"SELECT k, v FROM a WHERE v > 4 LIMIT 30", 1, true, func(a, _ []row) []row {
			return slices.DeleteFunc(slices.Clone(a), func(r row) bool { return r[1] <= 4 })[:30]
		}},
	}
	for seed := range 8 * len(cases) {
		r, c, variant := rand.New(rand.NewPCG(uint64(seed), 1)), cases[seed%len(cases)], seed/len(cases)
		a, b := randomRows(r, 400, r.IntN(2) == 0, variant&1 != 0), randomRows(r, 200, r.IntN(2) == 0, variant&2 != 0)
		tileRows := []int{1, 0, 3, 25}[min(variant/4*(1+r.IntN(3)), 3)]
		key := keyTypes[(seed%len(cases)+variant)%len(keyTypes)]
		got, _ := answer(t, r, c.text, tileRows, []*tableio.Table{store(t, key, a), store(t, key, b)}[:c.tables]...)
		want := c.want(a, b)
		if !c.ordered {
			got, want = sorted(got), sorted(want)
		}
		if !slices.Equal(got, want) {
			t.Errorf("seed %d: %s with tiles of %d rows:\n got %.300s\nwant %.300s", seed, c.text, tileRows, fmt.Sprint(len(got), got), fmt.Sprint(len(want), want))
		}
	}
}

func TestOrderSparesReadingAndShuffling(t *testing.T) {
	for i, literal := range []string{fmt.Sprint(first + 700), fmt.Sprintf("'%d'", first+700), "150"} {
		t.Run(keyTypes[i].String(), func(t *testing.T) { testOrderSpares(t, keyTypes[i], literal) })
	}
}

func testOrderSpares(t *testing.T, key block.Type, literal string) {
	r := rand.New(rand.NewPCG(1, 2))
	inOrder, mixed, few := store(t, key, randomRows(r, 2000, false, true)), store(t, key, randomRows(r, 1000, false, false)), store(t, key, randomRows(r, 5, false, false))
	const join = "SELECT count(*) FROM a JOIN b USING (k)"
	for _, c := range []struct {
		text           string
		from           []*tableio.Table
		read, shuffled int64 // at most
	}{
		{"SELECT v FROM a WHERE k = " + literal, []*tableio.Table{inOrder}, 200, 0},
		{"SELECT k, count(*) FROM a GROUP BY k", []*tableio.Table{inOrder}, 2000, 40},
		{join, []*tableio.Table{inOrder, inOrder}, 5000, 0},
		{join, []*tableio.Table{inOrder, mixed}, 3000, 1020},
		{join, []*tableio.Table{few, inOrder}, 200, 0},
	} {
		if _, counts := answer(t, r, c.text, 40, c.from...); counts[readCount] > c.read || counts[readCount] == 0 || counts[shuffledCount] > c.shuffled {
			t.Errorf("%s: %v, want at most %d rows scanned and %d shuffled", c.text, counts, c.read, c.shuffled)
		}
	}
}

func TestATableKeepsItsOwnCondition(t *testing.T) {
	rows := []row{{1, 1}, {2, 7}, {3, 8}, {4, 2}, {5, 9}}
	some, err := store(t, block.Int64Type, rows).Where("v > 5")
	must.Pass(t, err)
	if got, _ := answer(t, rand.New(rand.NewPCG(1, 3)), "SELECT k, v FROM a WHERE k <> 3", 0, some); !slices.Equal(got, []row{rows[1], rows[4]}) {
		t.Errorf("got %v", got)
	}
}

func TestAnInboxHoldsOnlyItsBudget(t *testing.T) {
	schema := &block.Schema{Fields: []block.Field{{Type: block.Int64Type}}}
	var parcels []shuffle.Parcel
	for i := range int64(50) {
		d := shuffle.Dealer{Bins: shuffle.Bins{Count: 1, PerKey: 1}, Emit: func(p shuffle.Parcel) error { parcels = append(parcels, p); return nil }}
		b := &block.Block{Schema: schema, Rows: 100, Columns: []block.Column{block.ColumnOf(slices.Repeat([]int64{i}, 100))}}
		must.Pass(t, cmp.Or(d.Send(b, outerRows, 0, func(int) flow.Place { return flow.Place{Major: i} }), d.Close()))
	}
	var in inbox
	defer in.close()
	bins, err := in.receive(func(p *shuffle.Parcel) bool {
		if len(parcels) == 0 {
			return false
		}
		*p, parcels = parcels[len(parcels)-1], parcels[:len(parcels)-1]
		return true
	}, 2000)
	must.Pass(t, err)
	var values []int64
	must.Pass(t, bins[0].source(t.Context(), schema)(nil, func(b *block.Block) error {
		values = append(values, block.Values[int64](&b.Columns[0])...)
		return nil
	}))
	if in.held > 3000 || len(values) != 5000 || !slices.IsSorted(values) || values[4999] != 49 {
		t.Errorf("it held %d bytes, and gave %d values", in.held, len(values))
	}
}
