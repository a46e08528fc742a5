package halos

import (
	"cmp"
	"context"

	"github.com/skybeam/skybeam/fof"
	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
)

// membersFn gives the members of some tiles their halos' numbers, and passes the halos on to the catalogue.
type membersFn struct{ bundle flow.Bundle[labelled] }

// labelled is a batch of members, or else a parcel of halos.
type labelled struct {
	batch  flow.Batch
	parcel shuffle.Parcel
}

func emitLabelled(batches func(flow.Batch), parcels func(int, shuffle.Parcel)) func(labelled) {
	return func(l labelled) {
		if l.batch.Block != nil {
			batches(l.batch)
		} else {
			parcels(l.parcel.Key, l.parcel)
		}
	}
}

func (fn *membersFn) StartBundle(plan, func(flow.Batch), func(int, shuffle.Parcel), func(flow.Tally)) {
	fn.bundle.Start("label")
}

func (fn *membersFn) ProcessElement(ctx context.Context, _ int, next func(*shuffle.Parcel) bool, p plan, batches func(flow.Batch), parcels func(int, shuffle.Parcel), _ func(flow.Tally)) error {
	held, tasks := shuffle.Unpack(next, func(t *flow.Task[labelled], bin int32, pieces shuffle.Pieces) error {
		defer pieces.Discard()
		l := labeller{task: t, plan: &p, place: flow.Place{Major: int64(bin)}}
		return l.run(pieces)
	})
	return fn.bundle.Add(ctx, emitLabelled(batches, parcels), held, tasks...)
}

func (fn *membersFn) FinishBundle(ctx context.Context, _ plan, batches func(flow.Batch), parcels func(int, shuffle.Parcel), tallies func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, emitLabelled(batches, parcels), tallies)
}

type labeller struct {
	task  *flow.Task[labelled]
	plan  *plan
	halos map[fof.Label]*numbered
	out   *block.Block
	place flow.Place
	left  int // rows that may still be members
}

func (l *labeller) run(pieces shuffle.Pieces) error {
	var found fof.Halos
	var answers []number
	if err := cmp.Or(load(pieces.Of(haloRecords), &found.List), load(pieces.Of(shares), &found.Shares), load(pieces.Of(numbers), &answers)); err != nil {
		return err
	}
	n := len(found.List)
	halos := make([]numbered, n)
	l.halos = make(map[fof.Label]*numbered, n)
	for i, h := range found.List {
		halos[i].Halo, l.halos[h.Label] = h, &halos[i]
	}
	for _, a := range answers {
		l.halos[a.label].number = a.halo
	}

	settled := &block.Schema{Fields: []block.Field{l.plan.idField(), recordField[int32](1)}}
	l.left = pieces.Of(settledMembers).Rows() + pieces.Of(pendingMembers).Rows()
	if err := cmp.Or(eachPiece(pieces.Of(settledMembers), settled, l.label),
		eachPiece(pieces.Of(pendingMembers), settled.With(recordField[grid.Point](1)), l.label), l.flush()); err != nil {
		return err
	}

	bins := make([]int32, n)
	for i := range halos {
		bins[i] = int32(halos[i].number / halosPerBin)
	}
	out := newSender(l.plan.CatalogBins, l.place.Major, func(p shuffle.Parcel) error { return l.task.Emit(labelled{parcel: p}) })
	out.deal(recordBlock(halos, n), haloRecords, bins)
	out.deal(recordBlock(found.Shares, n), shares, bins)
	return out.close()
}

// label writes those of a tile's particles whose group turned out to be a halo. They come by group.
func (l *labeller) label(piece shuffle.Piece, b *block.Block) error {
	if l.out == nil {
		l.out = block.New(l.plan.Members)
		l.out.Reserve(min(l.left, flow.BatchBytes()/16))
	}
	groups := block.Values[int32](&b.Columns[1])
	for start, end := 0, 0; start < b.Rows; start = end {
		for end < b.Rows && groups[end] == groups[start] {
			end++
		}
		h := l.halos[fof.Label{Tile: int32(piece.Place.Major), Group: groups[start]}]
		if h == nil {
			continue
		}
		if piece.Kind == pendingMembers {
			h.Extend(&l.plan.Query.Space, recordsIn[grid.Point](&b.Columns[2])[start:end])
		}
		l.out.Columns[0].AppendRange(&b.Columns[0], start, end)
		numbers := block.Extend[int64](&l.out.Columns[1], end-start)
		for i := range numbers {
			numbers[i] = h.number
		}
		l.out.Rows += end - start
	}
	if l.left -= b.Rows; l.out.Size() < flow.BatchBytes()*3/4 {
		return nil
	}
	return l.flush()
}

func (l *labeller) flush() error {
	full := flow.Batch{Place: l.place, Block: l.out}
	if l.out = nil; full.Block == nil || full.Block.Rows == 0 {
		return nil
	}
	l.place.Minor++
	l.task.Advance(full.Block.Rows)
	return l.task.Emit(labelled{batch: full})
}
