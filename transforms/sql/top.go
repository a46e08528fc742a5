package sql

import (
	"cmp"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/query/relation"
	"github.com/skybeam/skybeam/transforms/flow"
)

// topBytes returns the memory for the first rows. They are few, but may be of any size.
func (t *task) topBytes() int {
	if t.Request.TileRows > 0 {
		return min(t.Request.TileRows, 1<<16) * 64
	}
	return pool.Current().Share() / 8
}

// candidates returns a sink that passes on only rows that may be among the first. Unless they outgrow memory, that is
// one block, in order. Once no later row could be, it gives the error enough.
func (t *task) candidates(next sink, enough error) sink {
	top := relation.NewTop(t.plan.Rows, t.plan.Order, int(end(t.plan)))
	drain := func() error {
		b := top.Drain()
		defer b.Release()
		return next.add(b)
	}
	return sink{
		add: func(b *block.Block) error {
			if !top.Add(b) {
				return enough
			}
			if top.Size() > t.topBytes() {
				return drain()
			}
			return nil
		},
		close: func() error { return cmp.Or(drain(), next.close()) },
	}
}

func (t *task) topSink() sink {
	next := t.hashSink(ownExchange(len(t.Steps)), outerRows, 0)
	if len(t.Steps) > 0 {
		return t.candidates(next, nil)
	}
	return t.candidates(next, errEnough)
}

func (t *task) pickTop(sent bin) error {
	out := t.sliceSink()
	if len(t.plan.Order) > 0 {
		out = t.sortSink(out)
	}
	out = t.candidates(out, nil)
	err := sent.source(t, t.plan.Rows)(nil, func(b *block.Block) error {
		t.Advance(b.Rows)
		return out.add(b)
	})
	if err != nil {
		return err
	}
	return out.close()
}

func (t *task) sortSink(next sink) sink {
	sorter := order.NewSorter(t.plan.Rows, t.plan.Order, 2*t.topBytes(), 0)
	return sink{add: sorter.Add, close: func() error {
		for {
			b, err := sorter.Next(flow.BatchBytes())
			if b == nil || err != nil {
				return cmp.Or(err, next.close())
			}
			if err := next.add(b); err != nil {
				return err
			}
			b.Release()
		}
	}}
}

// sliceSink emits the rows from the offset up to the limit.
func (t *task) sliceSink() sink {
	seen := int64(0)
	return sink{close: func() error { return nil }, add: func(b *block.Block) error {
		rows := between(trimmed(b, t.plan.Result), t.plan.Offset-seen, end(t.plan)-seen)
		if seen += int64(b.Rows); rows == nil {
			return nil
		}
		return t.Emit(output{batch: &flow.Batch{Place: t.nextPlace(), Block: rows}})
	}}
}
