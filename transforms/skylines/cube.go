package skylines

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/skyline"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// The counts that a cube's manifest has, beside those of a skyline.
const (
	Subspaces       = "subspaces"
	StoredSubspaces = "stored_subspaces"
	// OverBudget is 1 if the budget left some subspaces out, and OverMemory if a worker's memory did.
	OverBudget = "over_budget"
	OverMemory = "over_memory"
)

// Cube returns the tables of a skycube, by name. Once they are written to a directory, skyline.OpenCube reads it.
//
// The rows are found as a skyline is. One worker then holds their criteria and finds the skylines to store. If they
// exceed its memory it stores none, and the cube answers from its rows.
//
//	tables, err := skylines.Cube(s, galaxies, options, skyline.Storage{})
//	tableio.WriteTables(s, output, tables)
func Cube(s beam.Scope, t *tableio.Table, o Options, storage skyline.Storage) (map[string]flow.Rows, error) {
	o, err := o.resolve(t)
	if err == nil {
		err = storage.Validate(o.Criteria)
	}
	if err != nil {
		return nil, err
	}
	s = s.Scope("skylines.Cube")
	g := query{Options: o, Rule: skyline.Strict, CopyCriteria: true}.build(s, t)
	copies := beam.GroupByKey(s, beam.Flatten(s, append(g.copies, beam.ParDo(s, noCopies, beam.Impulse(s)))...))
	header, batches, tallies := beam.ParDo3(s, &cubeFn{Storage: storage}, copies, beam.SideInput{Input: g.plan})
	return map[string]flow.Rows{
		skyline.RowsTable:     g.rows,
		skyline.SkylinesTable: {Header: header, Batches: []beam.PCollection{batches}, Tallies: []beam.PCollection{tallies}},
	}, nil
}

// noCopies has the cube made even of no rows.
func noCopies([]byte) (int, shuffle.Parcel) { return 0, shuffle.Parcel{} }

type cubeFn struct{ Storage skyline.Storage }

func (fn *cubeFn) ProcessElement(ctx context.Context, _ int, next func(*shuffle.Parcel) bool, p plan,
	header func(flow.Header), emit func(flow.Batch), emitTally func(flow.Tally)) error {
	criteria := p.Query.Criteria
	header(flow.Header{Schema: skyline.SkylinesSchema(criteria)})
	room := max(pool.Current().Workers()*pool.Current().Share(), p.Budget)
	whileRoom := func(parcel *shuffle.Parcel) bool {
		more := room >= 0 && next(parcel)
		pieces := shuffle.Pieces(parcel.Pieces)
		room -= pieces.Bytes() + pieces.Rows()*criteria.WorkBytes()
		return more
	}
	_, tasks := shuffle.Unpack(whileRoom, func(t *flow.Task[flow.Batch], _ int32, pieces shuffle.Pieces) error {
		if room < 0 {
			t.Count(OverMemory, 1)
			return nil
		}
		return fn.store(t, &p, pieces)
	})
	tasks = append(tasks, func(t *flow.Task[flow.Batch]) error {
		t.Count(Subspaces, 1<<len(criteria)-1)
		t.Count(StoredSubspaces, 0)
		return nil
	})
	var bundle flow.Bundle[flow.Batch]
	bundle.Start("store")
	if err := bundle.Add(ctx, emit, 0, tasks...); err != nil {
		return err
	}
	return bundle.Finish(ctx, emit, emitTally)
}

func (fn *cubeFn) store(t *flow.Task[flow.Batch], p *plan, pieces shuffle.Pieces) error {
	loader := shuffle.NewLoader(p.Criteria)
	defer loader.Close()
	rows, err := loader.Load(pieces)
	if err != nil {
		return err
	}
	var place flow.Place
	stored, err := fn.Storage.Store(t, rows, p.Query.Criteria, flow.BatchBytes(), func(b *block.Block) error {
		t.Advance(b.Rows)
		place.Major++
		return t.Emit(flow.Batch{Place: place, Block: b})
	})
	if !fn.Storage.Full {
		t.Count("dependencies", stored.Dependencies)
	}
	if t.Count(StoredSubspaces, stored.Subspaces); stored.OverBudget {
		t.Count(OverBudget, 1)
	} else if stored.OverMemory {
		t.Count(OverMemory, 1)
	}
	return err
}
