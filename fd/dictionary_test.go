package fd

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/skybeam/skybeam/io/block"
)

func TestCodesAreFirstRowsForAnyNumberOfValues(t *testing.T) {
	const rows = 5 * cachedValues
	var d dictionary
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 7))
		values, format, distinctNulls := []int{3, cachedValues, 3 * cachedValues, 1 << 40}[seed%4], []string{"", "%x", "SKY J%d"}[seed%3], seed >= 12
		field := block.Field{Type: block.StringType, Repetition: block.Optional}
		if format == "" {
			field.Type = block.Int64Type
		}
		b := block.New(&block.Schema{Fields: []block.Field{field}})
		want, firsts := make([]uint32, rows), map[int]uint32{}
		for row := range rows {
			v := r.IntN(values) * min(1, r.IntN(4)) // 0 is common
			switch {
			case r.IntN(10) == 0:
				if v = -1; distinctNulls {
					v -= row
				}
				b.Columns[0].AppendNulls(1)
			case format == "":
				block.Append(&b.Columns[0], int64(v))
			default:
				b.Columns[0].AppendBytes(fmt.Appendf(nil, format, v))
			}
			if _, known := firsts[v]; !known {
				firsts[v] = uint32(row + 1)
			}
			if v != -1 || distinctNulls {
				want[row] = firsts[v]
			}
		}
		got, distinct := d.encode(cellsOf(b, 0), rows, distinctNulls)
		if distinct != len(firsts) {
			t.Errorf("seed %d: encode counts %d values, want %d", seed, distinct, len(firsts))
		}
		for row := range rows {
			if got[row] != want[row] {
				t.Fatalf("seed %d: row %d has the code %d, want %d", seed, row, got[row], want[row])
			}
		}
	}
}
