package sql

import (
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/query"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/sorting"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// arrange sorts and cuts the rows, where they are too many for the top exchange.
func arrange(s beam.Scope, plan *query.Plan, rows flow.Rows, o Options) (flow.Rows, error) {
	if !isArranged(plan) {
		return rows, nil
	}
	if len(plan.Order) > 0 {
		sorted, err := sorting.Rows(s, tableio.FromBatches(plan.Rows, rows.All(s)), plan.Order, o.TileRows)
		if err != nil {
			return rows, err
		}
		rows.Batches, rows.Tallies = sorted.Batches, append(rows.Tallies, sorted.Tallies...)
	}
	batches := rows.All(s)
	if plan.Limit >= 0 || plan.Offset > 0 {
		counted := tableio.Scan(s, tableio.Request{Table: tableio.FromBatches(plan.Rows, batches)})
		batches = beam.ParDo(s, &sliceFn{plan.Offset, end(plan)}, counted.Splits, beam.SideInput{Input: counted.Census})
	}
	rows.Batches = []beam.PCollection{beam.ParDo(s, trim, batches, beam.SideInput{Input: rows.Header})}
	return rows, nil
}

// end returns the number of the row after the last that is wanted.
func end(plan *query.Plan) int64 {
	if plan.Limit < 0 {
		return math.MaxInt64
	}
	return plan.Offset + plan.Limit
}

// hasTop reports whether the rows that are wanted are few enough for one task to pick them.
func hasTop(plan *query.Plan) bool {
	if slices.ContainsFunc(plan.Rows.Fields, func(f block.Field) bool { return !f.IsFlat() }) {
		return end(plan) <= 100
	}
	return end(plan) <= 20_000
}

func isArranged(plan *query.Plan) bool {
	return !hasTop(plan) && (len(plan.Order) > 0 || plan.Limit >= 0 || plan.Offset > 0)
}

// trimmed drops the fields that only ordered the rows.
func trimmed(b *block.Block, result *block.Schema) *block.Block {
	_, leaves := result.Span(len(result.Fields) - 1)
	return &block.Block{Schema: result, Rows: b.Rows, Columns: b.Columns[:leaves]}
}

func trim(b flow.Batch, h flow.Header) flow.Batch {
	return flow.Batch{Place: b.Place, Block: trimmed(b.Block, h.Schema)}
}

type sliceFn struct{ From, To int64 }

func (fn *sliceFn) ProcessElement(split tableio.Split, c tableio.Census, emit func(flow.Batch)) {
	first := c.Tables[0].FirstRow(split)
	if rows := between(split.Batch.Block, fn.From-first, fn.To-first); rows != nil {
		emit(flow.Batch{Place: split.Place, Block: rows})
	}
}

// between returns a copy of those of a block's rows that lie from lo to hi, or nil if none does.
func between(b *block.Block, lo, hi int64) *block.Block {
	if lo, hi = max(lo, 0), min(hi, int64(b.Rows)); lo >= hi {
		return nil
	}
	return b.Slice(int(lo), int(hi)).Clone()
}
