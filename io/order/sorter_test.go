package order_test

import (
	"math"
	"testing"

	"github.com/skybeam/skybeam/internal/must"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/order"
)

func TestNextGivesTheBytesAskedForThoughLargeRowsSortTogether(t *testing.T) {
	const rows, large = 1000, 10_000
	b := block.New(&block.Schema{Fields: []block.Field{{Name: "key", Type: block.Int64Type}, {Name: "note", Type: block.StringType}}})
	for b.Rows = 0; b.Rows < rows; b.Rows++ {
		key := b.Rows % 50
		block.Append(b.Column(0), int64(key))
		b.Column(1).AppendBytes(make([]byte, large*(1-min(key, 1))))
	}
	next := func(bytes int) *block.Block {
		sorter := order.NewSorter(b.Schema, order.By("key"), 1<<30, rows)
		must.Pass(t, sorter.Add(b))
		return must.Get(sorter.Next(bytes))
	}
	if got := next(4 * large).Size(); got < 2*large || got > 5*large {
		t.Errorf("Next(%d) gave %d bytes", 4*large, got)
	}
	if got := next(math.MaxInt).Rows; got != rows {
		t.Errorf("Next with no bound gave %d rows of %d", got, rows)
	}
}
