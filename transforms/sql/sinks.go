package sql

import (
	"cmp"
	"errors"
	"slices"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/query/relation"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
)

// sink takes a task's rows through the rest of the plan, as far as one task can. It keeps no block that it is given.
type sink struct {
	add   func(*block.Block) error
	close func() error
}

// errEnough means that no later row of the split is wanted.
var errEnough = errors.New("enough rows")

// into returns the sink for the rows that come to a step, or to the end.
func (t *task) into(i int) (sink, error) {
	switch {
	case i == len(t.Steps) && hasTop(t.plan):
		return t.topSink(), nil
	case i == len(t.Steps):
		return t.batchSink(), nil
	case t.plan.Steps[i].Group != nil:
		return t.groupSink(i)
	case t.indexes[i] != nil:
		return t.probeSink(i)
	}
	return t.hashSink(ownExchange(i), outerRows, t.plan.Steps[i].Join.Keys), nil
}

// after returns the sink for the rows that a step makes.
func (t *task) after(i int) (sink, error) {
	next, err := t.into(i + 1)
	mapper := t.plan.Steps[i].Then.New()
	return sink{close: next.close, add: func(b *block.Block) error {
		b, err := mapper.Apply(b)
		if err = cmp.Or(err, t.Err()); err != nil || b.Rows == 0 {
			return err
		}
		return next.add(b)
	}}, err
}

// gathering returns a sink that passes rows on in blocks of at least some size, but for the last. Where full keeps
// the block, it returns true.
func gathering(bytes int, full func(*block.Block) (kept bool, err error), end func() error) sink {
	var rows *block.Block
	flush := func() error {
		if rows == nil || rows.Rows == 0 {
			return nil
		}
		kept, err := full(rows)
		if kept {
			rows = nil
		} else {
			rows.Reset()
		}
		return err
	}
	return sink{
		add: func(b *block.Block) error {
			if rows == nil {
				rows = block.New(b.Schema)
			}
			if rows.Append(b); rows.Size()+rows.Rows < bytes {
				return nil
			}
			return flush()
		},
		close: func() error {
			err := flush()
			if rows != nil {
				rows.Release()
			}
			return cmp.Or(err, end())
		},
	}
}

func (t *task) nextPlace() flow.Place {
	t.place.Minor++
	return t.place
}

func (t *task) batchSink() sink {
	schema := t.plan.Result
	if isArranged(t.plan) {
		// A scan would take the types of text for guesses, and settle them again.
		schema = &block.Schema{Fields: slices.Clone(t.plan.Rows.Fields)}
		for i := range schema.Fields {
			schema.Fields[i].Fits = 0
		}
	}
	return gathering(flow.BatchBytes()*2/3, func(b *block.Block) (bool, error) {
		b.Schema = schema
		return true, t.Emit(output{batch: &flow.Batch{Place: t.nextPlace(), Block: b}})
	}, func() error { return nil })
}

func (t *task) dealer(x exchange) *shuffle.Dealer {
	bins := shuffle.Bins{Count: 1, PerKey: 1}
	if x.step() < len(t.Steps) {
		bins = t.Steps[x.step()].Bins
		bins.ID += uint32(x)
	}
	return &shuffle.Dealer{Bins: bins, Emit: func(p shuffle.Parcel) error { return t.Emit(output{key: x.key(p), parcel: p}) }}
}

// router says which rows of a block go to which bins.
type router func(b *block.Block) (rows, bins []int32)

// byKeys routes every row by the high bits of its hash. The low ones are for the table at its end.
func byKeys(keys, count int) router {
	var hashes []uint64
	var rows, bins []int32
	return func(b *block.Block) (_, _ []int32) {
		bins = slices.Grow(bins[:0], b.Rows)[:b.Rows]
		for i, h := range relation.Hash(b, keys, &hashes) {
			bins[i] = int32(h >> 32 * uint64(count) >> 32)
		}
		for rows = slices.Grow(rows, max(0, b.Rows-len(rows))); len(rows) < b.Rows; {
			rows = append(rows, int32(len(rows)))
		}
		return rows[:b.Rows], bins
	}
}

func (t *task) hashSink(x exchange, kind shuffle.Kind, keys int) sink {
	d := t.dealer(x)
	s := t.dealSink(d, kind, byKeys(keys, d.Bins.Count))
	if keys == 0 {
		return s
	}
	add := s.add
	s.add = func(b *block.Block) error {
		t.Count(shuffledCount, b.Rows)
		return add(b)
	}
	return s
}

// dealSink gathers enough rows that each bin's piece is worth its handle.
func (t *task) dealSink(d *shuffle.Dealer, kind shuffle.Kind, route router) sink {
	return gathering(min(max(1<<20, d.Bins.Count*24<<10), pool.Current().Share()/24), func(b *block.Block) (bool, error) {
		if d.Bins.Count == 1 {
			return false, d.Send(b, kind, 0, func(int) flow.Place { return t.nextPlace() })
		}
		rows, bins := route(b)
		return false, d.Deal(b, kind, rows, bins, func(int32) flow.Place { return t.nextPlace() })
	}, d.Close)
}
