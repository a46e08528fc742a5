package indexing

import (
	"context"
	"math"
	"slices"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/healpix"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

type dealFn struct{ bundle flow.Bundle[shuffle.Parcel] }

func (fn *dealFn) StartBundle(plan, func(int, shuffle.Parcel), func(flow.Tally)) {
	fn.bundle.Start("scatter")
}

func (fn *dealFn) ProcessElement(ctx context.Context, split tableio.Split, p plan, emit func(int, shuffle.Parcel), _ func(flow.Tally)) error {
	fn.bundle.Total = p.Table.Rows
	return fn.bundle.Add(ctx, shuffle.To(emit), split.Held(), func(t *flow.Task[shuffle.Parcel]) error {
		k := &keyer{plan: &p, frame: p.Frame}
		return p.Deal(t, split, func(b *block.Block) (*block.Block, error) { return p.prepare(k, b) })
	})
}

func (fn *dealFn) FinishBundle(ctx context.Context, _ plan, emit func(int, shuffle.Parcel), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, shuffle.To(emit), emitTally)
}

// aside is the element that has rows of one partition for a later step: those near its edges, or the values of its
// look-ups and their row groups.
type aside struct {
	Partition flow.Place
	Batch     flow.Batch // its place is among those of the partition
}

// output is one of the things that a writer makes.
type output struct {
	file           *file
	edges, entries *aside
}

func outputs(files func(file), edges, entries func(aside)) func(output) {
	return func(o output) {
		switch {
		case o.file != nil:
			files(*o.file)
		case o.edges != nil:
			edges(*o.edges)
		default:
			entries(*o.entries)
		}
	}
}

type writeFn struct {
	Target result.Target
	bundle flow.Bundle[output]
}

func (fn *writeFn) StartBundle(plan, func(file), func(aside), func(aside), func(flow.Tally)) {
	fn.bundle.Start("write")
}

func (fn *writeFn) ProcessElement(ctx context.Context, _ int, next func(*shuffle.Parcel) bool, p plan,
	files func(file), edges, entries func(aside), _ func(flow.Tally),
) error {
	fn.bundle.Total = p.Table.Rows
	held, tasks := shuffle.Unpack(next, func(t *flow.Task[output], bin int32, pieces shuffle.Pieces) error {
		sorter, err := p.Sort(t, pieces)
		if err != nil {
			return err
		}
		whole := func() (*block.Block, error) { return sorter.Next(math.MaxInt) } // since a cutter looks far ahead
		w := writer{task: t, target: fn.Target, stream: order.NewStream(p.Schema, whole), place: flow.Place{Major: int64(bin)}}
		defer w.stream.Close()
		w.cutter = cutter{plan: &p, bin: int(bin), left: pieces.Rows(), rowBytes: max(1, pieces.Bytes()/pieces.Rows()), previous: -1}
		for ; w.left > 0 && err == nil; w.place.Minor++ {
			err = w.partition()
		}
		return err
	})
	return fn.bundle.Add(ctx, outputs(files, edges, entries), held, tasks...)
}

func (fn *writeFn) FinishBundle(ctx context.Context, _ plan, files func(file), edges, entries func(aside), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, outputs(files, edges, entries), emitTally)
}

// writer writes the partitions of one bin.
type writer struct {
	cutter
	task   *flow.Task[output]
	target result.Target
	stream *order.Stream

	place          flow.Place
	file           *file
	edges, entries *block.Block
	sent           int64
	near           []int32
	buffer         []float64
}

func (w *writer) partition() error {
	e, err := w.next(w.stream)
	if err != nil {
		return err
	}
	unknown := [3]float64{math.NaN(), math.NaN(), math.NaN()}
	w.file = &file{Partition: catalog.Partition{Pixel: e.pixel, Least: unknown, Greatest: unknown}}
	if w.bin >= w.Located {
		w.file.Role = withoutPosition
	}
	err = w.file.write(w.task, w.target, w.place, w.Stored, w.stream, func(b, after *block.Block) (*block.Block, error) {
		if b = b.Slice(0, w.group(&e, b, after)); b.Rows == 0 {
			return b, nil
		}
		w.left -= b.Rows
		w.task.Advance(b.Rows)
		if w.file.Role == withoutPosition {
			return w.stored(b), nil
		}
		w.describe(b)
		w.keepEdges(b, e)
		w.keepEntries(b)
		return w.stored(b), w.send(flow.BatchBytes() / 2)
	})
	if err == nil {
		err = w.send(0)
	}
	if err != nil {
		return err
	}
	if !w.hasSummary() || w.file.Role != partition {
		w.file.Groups = nil
	}
	return w.task.Emit(output{file: w.file})
}

// hasSummary reports whether a HATS catalogue is small enough for one worker to gather the footers of all its files.
func (p *plan) hasSummary() bool {
	groups := max(p.Table.Rows/groupRows, p.Table.Rows*int64(p.Table.RowBytes(p.Stored))/int64(groupBytes()), p.Table.Rows/int64(p.Rows))
	return p.Kind == catalog.HEALPix && groups*int64(len(p.Stored.Leaves())) < int64(p.Bytes)/1024
}

// describe adds a row group to what the table of partitions will say.
func (w *writer) describe(b *block.Block) {
	p := &w.file.Partition
	if w.Kind == catalog.Sorted {
		w.file.addEnds(b, w.Column)
	} else {
		w.previous = keysOf(b)[b.Rows-1]
	}
	if w.Kind == catalog.Zones && len(w.file.Groups) == 0 {
		p.DecFrom = zoneStart(keysOf(b)[0]>>raBits, grid.Angle(w.ZoneArcsec))
	}
	if w.Kind == catalog.HEALPix || !w.hasPlainPosition(b.Schema) {
		return
	}
	for axis, name := range w.Position {
		values, _ := b.Float64s(b.Schema.Index(name), &w.buffer) // plain numbers always convert
		lo, hi := p.Least[axis], p.Greatest[axis]
		for _, v := range values {
			if v < lo || lo != lo {
				lo = v
			}
			if v > hi || hi != hi {
				hi = v
			}
		}
		p.Least[axis], p.Greatest[axis] = lo, hi
	}
}

// keepEdges sets aside the rows that may be in another partition's margin.
func (w *writer) keepEdges(b *block.Block, e extent) {
	reach := w.reach()
	if w.near = w.near[:0]; w.MarginArcsec == 0 {
		return
	}
	if w.Kind == catalog.HEALPix {
		for i, cell := range keysOf(b) {
			if healpix.Clearance(cell, e.pixel.Order) <= reach {
				w.near = append(w.near, int32(i))
			}
		}
	} else {
		south, north := w.file.Partition.DecFrom+reach.Degrees(), zoneStart(e.through>>raBits+1, grid.Angle(w.ZoneArcsec))-reach.Degrees()
		decs, _ := b.Float64s(b.Schema.Index(w.Position[1]), &w.buffer) // plain numbers always convert
		for i, dec := range decs {
			if dec <= south || dec >= north {
				w.near = append(w.near, int32(i))
			}
		}
	}
	if w.edges == nil {
		w.edges = block.New(b.Schema)
	}
	w.edges.AppendTake(b, w.near)
}

func (w *writer) keepEntries(b *block.Block) {
	if len(w.Lookups) == 0 {
		return
	}
	entries := &block.Block{Schema: new(block.Schema), Rows: b.Rows}
	for _, l := range w.Lookups {
		field := b.Schema.Index(l.Column)
		entries.Schema.Fields, entries.Columns = append(entries.Schema.Fields, b.Schema.Fields[field]), append(entries.Columns, *b.Column(field))
	}
	entries.Schema = entries.Schema.With(block.Field{Name: catalog.GroupColumn, Type: block.Int32Type})
	entries.Columns = append(entries.Columns, block.ColumnOf(slices.Repeat([]int32{int32(len(w.file.Groups))}, b.Rows)))
	if w.entries == nil {
		w.entries = block.New(entries.Schema)
	}
	w.entries.Append(entries)
}

// send emits what has been set aside, if that is more than some bytes.
func (w *writer) send(bytes int) (err error) {
	take := func(b **block.Block) *aside {
		if *b == nil || (*b).Rows == 0 || (*b).Size() < bytes {
			return nil
		}
		a := &aside{w.place, flow.Batch{Place: flow.Place{Minor: w.sent}, Block: *b}}
		*b, w.sent = nil, w.sent+int64((*b).Rows)
		return a
	}
	if a := take(&w.edges); a != nil {
		err = w.task.Emit(output{edges: a})
	}
	if a := take(&w.entries); a != nil && err == nil {
		err = w.task.Emit(output{entries: a})
	}
	return err
}
