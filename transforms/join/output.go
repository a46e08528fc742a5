package join

import (
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
)

// product is what a task of the join passes on: one of these three.
type product struct {
	batch    flow.Batch
	ranked   shuffle.Parcel
	leftover shuffle.Parcel
}

func products(batches func(flow.Batch), ranked, leftovers func(int, shuffle.Parcel)) func(product) {
	return func(p product) {
		switch {
		case p.batch.Block != nil:
			batches(p.batch)
		case p.ranked.Pieces != nil:
			shuffle.To(ranked)(p.ranked)
		default:
			shuffle.To(leftovers)(p.leftover)
		}
	}
}

// output gathers a task's rows into batches, or sends them to be put in order.
type output struct {
	task   *flow.Task[product]
	plan   *plan
	place  flow.Place
	ranker *shuffle.Ranker // nil if the rows go straight out

	block   *block.Block
	ranks   []int64
	bytes   int // that the block's rows took on their sides
	reserve int // rows that the next block is likely to get

	// The right rows are taken from all over a tile, so they are put off until a column can be done in one go.
	right     *block.Block
	rightRows []int32
}

func newOutput(t *flow.Task[product], p *plan, major int64, ranked bool, likelyRows int) *output {
	o := &output{task: t, plan: p, place: flow.Place{Major: major}, block: block.New(p.Output), reserve: likelyRows}
	if ranked {
		o.ranker = p.Ordering.NewRanker(func(parcel shuffle.Parcel) error { return t.Emit(product{ranked: parcel}) })
	}
	return o
}

// columns returns the output's columns that come from a side.
func (o *output) columns(side int) []block.Column {
	return o.block.Columns[side*o.plan.Leaves[left]:][:o.plan.Leaves[side]]
}

// added returns the column of distances or reductions.
func (o *output) added() *block.Column {
	return &o.block.Columns[o.plan.Leaves[left]+o.plan.Leaves[right]]
}

// flag returns the column of a side's numbers of candidates.
func (o *output) flag(side int) *block.Column {
	if o.plan.Query.Kind == Anti {
		return o.added()
	}
	return &o.block.Columns[len(o.block.Columns)-2+side]
}

// room returns how many rows of that mean size the block can still take. It passes the block on if it is full.
func (o *output) room(rowBytes int) (int, error) {
	most := max(1, flow.BatchBytes()/(rowBytes+8))
	if o.block.Rows >= most || o.bytes >= flow.BatchBytes() {
		if err := o.flush(); err != nil {
			return 0, err
		}
	}
	if o.block.Rows == 0 {
		o.block.Reserve(min(o.reserve, most))
	}
	return most - o.block.Rows, nil
}

// fit returns how many of some rows the block can take. That is fewer than room gave if they are far above the mean.
func (o *output) fit(from *block.Block, rows []int32) int {
	return from.FitTaken(rows, flow.BatchBytes()*5/4-o.bytes)
}

// take starts new rows from some of a side's. The caller fills in their other columns.
func (o *output) take(side int, from *block.Block, rows []int32) {
	columns := o.columns(side)
	for i := range columns {
		columns[i].AppendTake(&from.Columns[i], rows)
	}
	o.block.Rows, o.bytes = o.block.Rows+len(rows), o.bytes+from.TakenSize(rows)
	if o.ranker == nil {
		return
	}
	numbers, first := from.LastInt64s(), int64(side)*o.plan.rows(left)
	for _, row := range rows {
		o.ranks = append(o.ranks, first+numbers[row])
	}
}

// putOff gives the newest rows their right ones.
func (o *output) putOff(rows []int32) {
	o.rightRows, o.bytes = append(o.rightRows, rows...), o.bytes+o.right.TakenSize(rows)
}

// settle takes the right rows that were put off.
func (o *output) settle() {
	if len(o.rightRows) > 0 {
		columns := o.columns(right)
		for i := range columns {
			columns[i].AppendTake(&o.right.Columns[i], o.rightRows)
		}
		o.rightRows = o.rightRows[:0]
	}
}

func (o *output) flush() error {
	if o.block.Rows == 0 {
		return nil
	}
	o.settle()
	o.reserve, o.bytes = o.block.Rows, 0
	if o.ranker != nil {
		err := o.ranker.Send(o.block, o.ranks)
		o.block.Reset()
		o.ranks = o.ranks[:0]
		return err
	}
	full := flow.Batch{Place: o.place, Block: o.block}
	o.block = block.New(o.plan.Output)
	o.place.Minor++
	return o.task.Emit(product{batch: full})
}

func (o *output) close() error {
	err := o.flush()
	if err == nil && o.ranker != nil {
		err = o.ranker.Close()
	}
	o.block.Release()
	return err
}

// rowBytes returns the mean size of a block's rows.
func rowBytes(b *block.Block) int { return b.Size()/max(1, b.Rows) + 1 }
