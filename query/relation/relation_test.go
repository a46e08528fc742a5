package relation

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/order"
)

// randomKeys returns rows whose fields have these types, few values and some nulls.
func randomKeys(r *rand.Rand, types []block.Type, spread uint64) *block.Block {
	schema := &block.Schema{}
	for i, t := range types {
		schema.Fields = append(schema.Fields, block.Field{Name: fmt.Sprint(i), Type: t, Repetition: block.Optional})
	}
	b, nulls := block.New(schema), r.IntN(2) == 0
	b.Rows = r.IntN(80)
	for i := range b.Columns {
		for c := &b.Columns[i]; c.Entries() < b.Rows; {
			switch v := r.Uint64N(40>>len(types)) * spread; {
			case nulls && r.IntN(8) == 0:
				c.AppendNulls(1)
			case c.Width == 0:
				c.AppendBytes(make([]byte, v%7))
			default:
				c.AppendWord(v)
			}
		}
	}
	return b
}

func keyOf(b *block.Block, row int) (key string, null bool) {
	for _, c := range b.Columns {
		key, null = key+fmt.Sprintf("%v %x ", c.IsNull(row), c.Bytes(row)), null || c.IsNull(row)
	}
	return key, null
}

var keyTypes = [][]block.Type{{block.Int64Type}, {block.Int32Type}, {block.StringType}, {block.Int64Type, block.Int32Type, block.StringType}}

func TestPairsAreThoseOfNestedLoops(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		types, spread := keyTypes[seed%4], []uint64{1, nullWord}[r.IntN(2)] // the latter is a value that hashes as null does
		outer, table := randomKeys(r, types, spread), randomKeys(r, types, spread)
		if seed%3 == 0 {
			table = table.Slice(0, min(3, table.Rows)) // often with no key twice
		}
		bare := seed%5 == 0
		indexed := table
		if !bare {
			indexed = table.WithInt64s(table.Schema.With(block.Field{Type: block.Int64Type}), make([]int64, table.Rows))
		}
		var got, want [][2]int32
		for i := range outer.Rows {
			for j := range table.Rows {
				a, null := keyOf(outer, i)
				if b, _ := keyOf(table, j); a == b && !null {
					want = append(want, [2]int32{int32(i), int32(j)})
				}
			}
		}
		err := new(Prober).Pairs(NewIndex(indexed, len(types)), outer, r.IntN(500), func(left, right []int32) error {
			for i := range left {
				got = append(got, [2]int32{left[i], right[i]})
			}
			return nil
		})
		if err != nil || !slices.EqualFunc(got, want, func(a, b [2]int32) bool { return a == b || bare && a[0] == b[0] }) {
			t.Fatalf("seed %d: the pairs are %v, %v; want %v", seed, got, err, want)
		}
	}
}

func TestKeysWithOneHashKeepApart(t *testing.T) {
	b := randomKeys(rand.New(rand.NewPCG(4, 2)), keyTypes[3], 1)
	n, added, found := newNumbering(b.Schema.Fields, 0), make([]int32, b.Rows), make([]int32, b.Rows)
	n.number(b, make([]uint64, b.Rows), added, true)
	n.number(b, make([]uint64, b.Rows), found, false)
	for row, id := range added {
		got, _ := keyOf(n.keys, int(id))
		if want, _ := keyOf(b, row); got != want || found[row] != id {
			t.Fatalf("row %d has the key %s, and got the numbers %d and %d, of %s", row, want, id, found[row], got)
		}
	}
	if n.keys.Rows < 10 {
		t.Errorf("only %d keys were tried", n.keys.Rows)
	}
}

// aggregate works out one group of values in pieces, which it then merges.
func aggregate[T block.Number](r *rand.Rand, f Function, t block.Type, values []T) (*block.Column, error) {
	g := Grouping{Input: &block.Schema{Fields: []block.Field{{Type: t}}}, Aggregates: []Aggregate{{Function: f}}}
	all := g.New()
	r.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	for some := range slices.Chunk(values, 1+r.IntN(9)) {
		piece := g.New()
		piece.Add(&block.Block{Schema: g.Input, Rows: len(some), Columns: []block.Column{block.ColumnOf(some)}})
		all.Merge(piece.Unfinished().Clone())
	}
	out := block.New(all.Result)
	return &out.Columns[0], all.Finish([]int32{0}, out)
}

func TestSumsOfFloatsAreRoundedOnce(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 3))
		values, span, offset := make([]float64, 2+r.IntN(30)), []int{1, 40, 300, 2040}[seed%4], []float64{0, 1e9}[r.IntN(2)]
		sum, squares := new(big.Rat), new(big.Rat)
		for i := range values {
			if values[i] = offset + math.Ldexp(r.NormFloat64(), r.IntN(span)-span/2); i > 0 && r.IntN(4) == 0 {
				values[i] = -values[i-1]
			}
			v := new(big.Rat).SetFloat64(values[i])
			sum.Add(sum, v)
			squares.Add(squares, v.Mul(v, v))
		}
		want, _ := sum.Float64()
		if got, _ := aggregate(r, Sum, block.Float64Type, values); block.Values[float64](got)[0] != want {
			t.Fatalf("the sum of %v is %v, want %v", values, block.Values[float64](got), want)
		}
		n := big.NewRat(int64(len(values)), 1)
		variance := new(big.Float).SetRat(squares.Sub(squares, sum.Quo(sum.Mul(sum, sum), n)).Quo(squares, n))
		want, _ = variance.Sqrt(variance).Float64()
		if got, _ := aggregate(r, PopulationDeviation, block.Float64Type, values); !(math.Abs(block.Values[float64](got)[0]-want) <= 1e-15*want) {
			t.Fatalf("the deviation of %v is %v, want %v", values, block.Values[float64](got), want)
		}
	}
}

func TestAggregatesAtTheEndsOfTheirTypes(t *testing.T) {
	r, inf, nan := rand.New(rand.NewPCG(1, 4)), math.Inf(1), math.NaN()
	for _, c := range []struct {
		f      Function
		values []float64
		want   float64
	}{
		{Sum, []float64{1e308, 1e308, -1e308}, 1e308}, {Sum, []float64{1e308, 1e308}, inf}, {Sum, []float64{inf, 1e-9, 1e30, 3}, inf},
		{Sum, []float64{inf, -inf, 1}, nan}, {Max, []float64{1, nan, inf}, nan}, {Min, []float64{nan, 1, nan}, 1}, {SampleVariance, []float64{1, inf}, nan},
	} {
		for range 10 {
			if got, _ := aggregate(r, c.f, block.Float64Type, c.values); fmt.Sprint(block.Values[float64](got)[0]) != fmt.Sprint(c.want) {
				t.Fatalf("function %d of %v is %v, want %v", c.f, c.values, block.Values[float64](got), c.want)
			}
		}
	}
	if got, err := aggregate(r, Sum, block.Int64Type, []int64{math.MaxInt64, math.MaxInt64, math.MinInt64}); err != nil || block.Values[int64](got)[0] != math.MaxInt64-1 {
		t.Errorf("a sum that overflows only on the way is %v, %v", got.Data, err)
	}
	if _, err := aggregate(r, Sum, block.Uint64Type, []uint64{math.MaxUint64, 1}); err == nil {
		t.Error("a sum of 2^64 is no error")
	}
	if got, _ := aggregate(r, Mean, block.Int64Type, []int64{math.MinInt64, math.MinInt64}); block.Values[float64](got)[0] != math.MinInt64 {
		t.Errorf("the mean of the least integers is %v", block.Values[float64](got))
	}
}

func TestTopIsTheStartOfAStableSort(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 5))
		b, n := randomKeys(r, keyTypes[3], 1), r.IntN(20)
		keys := order.Keys{{Column: "0", Descending: r.IntN(2) == 0}, {Column: "2", NullsFirst: r.IntN(2) == 0}}[:r.IntN(3)]
		top := NewTop(b.Schema, keys, n)
		for lo := 0; lo < b.Rows && top.Add(b.Slice(lo, min(lo+7, b.Rows))); lo += 7 {
			continue
		}
		got, sorted := top.Drain(), keys.Of(b).Sorted()[:min(n, b.Rows)]
		for i, row := range sorted {
			have, _ := keyOf(got, i)
			if want, _ := keyOf(b, int(row)); have != want || got.Rows != len(sorted) {
				t.Fatalf("seed %d: row %d of %d is %s, want %s of %d", seed, i, got.Rows, have, want, len(sorted))
			}
		}
	}
}

func ExampleGrouping() {
	schema := &block.Schema{Fields: []block.Field{{Name: "band", Type: block.Int64Type}, {Name: "flux", Type: block.Float64Type}}}
	groups := Grouping{Input: schema, Keys: 1, Aggregates: []Aggregate{{Function: Sum, Field: 1, Name: "total"}}}.New()
	groups.Add(&block.Block{Schema: schema, Rows: 4, Columns: []block.Column{
		block.ColumnOf([]int64{7, 7, 9, 7}), block.ColumnOf([]float64{1e100, 0.5, 2, -1e100}),
	}})
	totals := block.New(groups.Result)
	err := groups.Finish([]int32{0, 1}, totals)
	fmt.Println(block.Values[int64](totals.Column(0)), block.Values[float64](totals.Column(1)), err)
	// Output: [7 9] [0.5 2] <nil>
}
