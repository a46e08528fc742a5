package indexing

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/sorting"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// writeLookup sorts the values of the nth look-up, given the partitions' entries. It returns a PCollection<file> and
// a PCollection<flow.Tally>.
func writeLookup(s beam.Scope, to result.Target, n int, value block.Field, entries, plan, atlas beam.PCollection) (files, tallies beam.PCollection, err error) {
	s = s.Scope("indexing.Lookup")
	batches := beam.ParDo(s, &entriesFn{n}, entries, beam.SideInput{Input: atlas})
	sorted, err := sorting.Rows(s, tableio.FromBatches(entrySchema(value), batches), order.By(value.Name), 0)
	if err != nil {
		return files, tallies, err
	}
	files, tallies = beam.ParDo2(s, &lookupFn{Target: to, Lookup: n}, sorted.Batches[0], beam.SideInput{Input: plan}, beam.SideInput{Input: atlas})
	return files, tallies, nil
}

func entrySchema(value block.Field) *block.Schema {
	return &block.Schema{Fields: []block.Field{
		value, {Name: catalog.PartitionColumn, Type: block.Int32Type}, {Name: catalog.GroupColumn, Type: block.Int32Type},
	}}
}

// lookupSchema adds to an entry of a HATS catalogue the columns by which LSDB finds its partition.
func (p *plan) lookupSchema(entries *block.Schema) *block.Schema {
	if p.Kind != catalog.HEALPix {
		return entries
	}
	return entries.With(block.Field{Name: "Norder", Type: block.IntegerType(8, true)}, block.Field{Name: "Npix", Type: block.Int64Type})
}

// entriesFn takes one look-up's values, but for nulls, and numbers their partition.
type entriesFn struct{ Lookup int }

func (fn *entriesFn) ProcessElement(entries aside, a atlas, emit func(flow.Batch)) {
	all, number := entries.Batch.Block, a.number(entries.Partition)
	b := &block.Block{Schema: entrySchema(all.Schema.Fields[fn.Lookup]), Rows: all.Rows, Columns: []block.Column{
		all.Columns[fn.Lookup], block.ColumnOf(slices.Repeat([]int32{int32(number)}, all.Rows)), all.Columns[len(all.Columns)-1],
	}}
	if values := &b.Columns[0]; len(values.Def) > 0 {
		b = b.Take(rowsWhere(b.Rows, func(row int) bool { return !values.IsNull(row) }))
	}
	if b.Rows > 0 {
		emit(flow.Batch{Place: flow.Place{Major: int64(number), Minor: entries.Batch.Place.Minor}, Block: b})
	}
}

func rowsWhere(rows int, keep func(row int) bool) []int32 {
	kept := make([]int32, 0, rows)
	for row := range rows {
		if keep(row) {
			kept = append(kept, int32(row))
		}
	}
	return kept
}

// lookupFn writes each sorted batch of entries as a file.
type lookupFn struct {
	Target result.Target
	Lookup int
	bundle flow.Bundle[file]
}

func (fn *lookupFn) StartBundle(plan, atlas, func(file), func(flow.Tally)) {
	fn.bundle.Start("look-ups")
}

func (fn *lookupFn) ProcessElement(ctx context.Context, batch flow.Batch, p plan, a atlas, emit func(file), _ func(flow.Tally)) error {
	return fn.bundle.Add(ctx, emit, batch.Block.Size(), func(t *flow.Task[file]) error {
		b := batch.Block
		t.Advance(b.Rows)
		view := order.By(b.Schema.Names()...).Of(b)
		b = b.Take(rowsWhere(b.Rows, func(row int) bool { return row == 0 || view.Compare(row-1, view, row) != 0 }))
		schema := p.lookupSchema(b.Schema)
		if b.Schema = schema; p.Kind == catalog.HEALPix {
			orders, numbers := make([]int32, b.Rows), make([]int64, b.Rows)
			for i, at := range block.Values[int32](&b.Columns[1]) {
				orders[i], numbers[i] = int32(a.Partitions[at].Pixel.Order), a.Partitions[at].Pixel.Number
			}
			b.Columns = append(b.Columns, block.ColumnOf(orders), block.ColumnOf(numbers))
		}
		f := file{Role: firstLookup + role(fn.Lookup)}
		f.addEnds(b, schema.Fields[0].Name)
		stream := order.NewStream(schema, func() (next *block.Block, _ error) {
			next, b = b, nil
			return next, nil
		})
		defer stream.Close()
		err := f.write(t, fn.Target, batch.Place, schema, stream, func(b, _ *block.Block) (*block.Block, error) { return b, nil })
		if err != nil {
			return err
		}
		if p.Kind != catalog.HEALPix {
			f.Groups = nil
		}
		return t.Emit(f)
	})
}

func (fn *lookupFn) FinishBundle(ctx context.Context, _ plan, _ atlas, emit func(file), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, emit, emitTally)
}
