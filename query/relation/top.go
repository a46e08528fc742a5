package relation

import (
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/order"
)

// Top keeps the rows that come first in an order. Rows that tie, as all do without keys, stay as they came.
type Top struct {
	keys   order.Keys
	n      int
	wanted int // without keys: rows, less those that Drain gave
	rows   *block.Block
	last   order.Ranges // parts the rows that can still come among the first from the rest
	better []int32
}

// NewTop returns a Top for the first n rows.
func NewTop(schema *block.Schema, keys order.Keys, n int) *Top {
	return &Top{keys: keys, n: n, wanted: n, rows: block.New(schema)}
}

// Add copies any rows that may be among the first. It reports whether a later row still could be.
func (t *Top) Add(b *block.Block) (open bool) {
	if len(t.keys) == 0 || t.n == 0 {
		t.rows.AppendRange(b, 0, min(b.Rows, t.wanted-t.rows.Rows))
		return t.rows.Rows < t.wanted
	}
	t.better = t.last.Append(t.better[:0], b, 0)
	n := 0
	for row, after := range t.better {
		t.better[n] = int32(row)
		n += int(1 - after)
	}
	if t.rows.AppendTake(b, t.better[:n]); t.rows.Rows > t.n+t.n/2 {
		t.last = order.Ranges{Keys: t.keys, Starts: t.first().Take([]int32{int32(t.n - 1)}), Rows: []int64{0}}
	}
	return true
}

// Size returns the bytes of the rows that are kept.
func (t *Top) Size() int { return t.rows.Size() }

// Drain returns the first of the rows that are kept, in order, as a block of the caller's own. If more are added, the
// first of all are among those that the calls return between them.
func (t *Top) Drain() *block.Block {
	b := t.first()
	t.rows, t.wanted = block.New(b.Schema), t.wanted-b.Rows
	return b
}

func (t *Top) first() *block.Block {
	if all := t.rows; len(t.keys) > 0 {
		t.rows = all.Take(t.keys.Of(all).Sorted()[:min(t.n, all.Rows)])
		all.Release()
	}
	return t.rows
}
