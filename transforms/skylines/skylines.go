package skylines

import (
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/skyline"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

func init() {
	flow.RegisterElement[plan]()
	flow.RegisterElement[load]()
	flow.RegisterDoFns(&planFn{}, &siftFn{}, loadsOf, &routeFn{}, &mergeFn{}, &cubeFn{}, noCopies)
}

// Options say in what a table's rows compete.
type Options struct {
	Criteria skyline.Criteria
	// TileRows is the number of rows to aim for in a bin. By default it is what memory allows. It changes no answer.
	TileRows int
}

// Of returns the rows of a table that no other beats, whole and in the table's order. Rows with a null or a NaN in
// any of the criteria are left out, and counted as rows_without_criteria.
//
//	rows, err := skylines.Of(s, galaxies, skylines.Options{Criteria: skyline.By([]string{"mag"}, []string{"z"})})
//	tableio.Write(s, output, rows)
func Of(s beam.Scope, t *tableio.Table, o Options) (flow.Rows, error) {
	o, err := o.resolve(t)
	if err != nil {
		return flow.Rows{}, err
	}
	return query{Options: o, Rule: skyline.Pareto}.build(s.Scope("skylines.Of"), t).rows, nil
}

func (o Options) resolve(t *tableio.Table) (_ Options, err error) {
	if o.Criteria, err = o.Criteria.Resolve(t.Head); err != nil {
		return o, fmt.Errorf("%s: %w", t.Path(), err)
	}
	return o, nil
}

type query struct {
	Options
	Rule skyline.Rule
	// CopyCriteria has the criteria of the answer's rows sent on by themselves too.
	CopyCriteria bool
}

// graph is what a query adds to a pipeline.
type graph struct {
	rows   flow.Rows
	plan   beam.PCollection   // of one plan
	copies []beam.PCollection // of KV<int, shuffle.Parcel>, all with the key 0
}

func (q query) build(s beam.Scope, t *tableio.Table) (g graph) {
	scanned := tableio.Scan(s, tableio.Request{Table: t, SplitBytes: splitBytes})
	g.plan, g.rows.Header = beam.ParDo2(s, &planFn{q}, scanned.Census)
	planned := beam.SideInput{Input: g.plan}
	candidates, tallies := beam.ParDo2(s, &siftFn{}, scanned.Splits, planned)
	g.rows.Tallies = []beam.PCollection{scanned.Tallies, tallies}
	for _, cross := range []bool{false, true} {
		routed := beam.ParDo(s, &routeFn{Cross: cross}, candidates, planned, beam.SideInput{Input: beam.ParDo(s, loadsOf, candidates)})
		var batches, copies beam.PCollection
		batches, candidates, copies, tallies = beam.ParDo4(s, &mergeFn{Cross: cross}, beam.GroupByKey(s, routed), planned)
		g.rows.Batches, g.rows.Tallies, g.copies = append(g.rows.Batches, batches), append(g.rows.Tallies, tallies), append(g.copies, copies)
	}
	return g
}

// plan is the element that tells a worker all it needs. Its budget is one worker's, so that all fill bins alike.
type plan struct {
	Query    query
	Table    tableio.Facts
	Criteria *block.Schema // the criteria's fields
	Budget   int           // bytes for a bin
	Pieces   shuffle.Bins
}

// cost returns the memory that it takes to merge some rows.
func (p *plan) cost(rows, bytes int) int { return 2*bytes + rows*p.Query.Criteria.WorkBytes() }

type planFn struct{ Query query }

func (fn *planFn) ProcessElement(c tableio.Census, emit func(plan), header func(flow.Header)) (err error) {
	p := plan{Query: fn.Query, Table: c.Tables[0], Budget: pool.Current().Share(), Pieces: shuffle.Bins{Count: 1, PerKey: 1}}
	if scratch.Spilling() { // then no runner has to hold a bin
		p.Budget = pool.Current().Most()
	}
	if rows := fn.Query.TileRows; rows > 0 {
		const mostPieces = 1024
		p.Pieces.PieceBytes = min(1<<20, max(min(rows, 1<<20), int(p.Table.Rows/mostPieces))*p.Table.RowBytes(p.Table.Schema))
	}
	if p.Criteria, err = p.Table.Schema.Select(fn.Query.Criteria.Columns()); err != nil {
		return flow.Fail(err)
	}
	emit(p)
	header(flow.Header{Schema: p.Table.Schema})
	return nil
}
