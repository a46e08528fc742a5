package dependencies

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/fd"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// Options say what to look for, and among which columns.
type Options struct {
	fd.Options
	// Columns are those to search, in the order that the answer is to follow. Nil means all.
	Columns []string
	// Estimate answers from sketches, and shuffles no rows. The answer may be wrong either way.
	Estimate bool
	// TileRows is the most rows to aim for in a bucket. It is chosen from the memory if 0, and never changes
	// an answer.
	TileRows int

	bucketBytes int // stands in for the memory in tests
}

// Validate reports options that make no sense.
func (o Options) Validate() error {
	switch {
	case o.Estimate && o.MaxError > 0:
		return errors.New("sketches cannot count the rows to remove, so --estimate cannot go with --max-error")
	case o.Columns != nil && len(o.Columns) == 0:
		return errors.New("the list of columns is empty")
	case o.TileRows < 0:
		return errors.New("the rows in a tile cannot be negative")
	}
	return o.Options.Validate()
}

// Found is what Discover adds to a pipeline.
type Found struct {
	Answer  beam.PCollection   // of one Answer
	Tallies []beam.PCollection // of flow.Tally

	options Options
}

// Discover finds a table's minimal dependencies, or keys. The pipeline fails if they pass the limit of
// fd.TooManyError.
//
//	found, err := dependencies.Discover(s, stars, dependencies.Options{Columns: []string{"run", "field", "mjd"}})
//	beam.ParDo(s, fn, input, beam.SideInput{Input: found.Answer})
func Discover(s beam.Scope, table *tableio.Table, o Options) (Found, error) {
	if err := o.Validate(); err != nil {
		return Found{}, err
	}
	q := query{Options: o.Options, Estimate: o.Estimate, TileRows: o.TileRows, BucketBytes: o.bucketBytes}
	if o.Columns == nil {
		q.Columns = table.Head.Names()
	} else if _, err := q.choose(table, o.Columns); err != nil {
		return Found{}, err
	}
	if err := o.CheckWidth(len(q.Columns)); err != nil {
		return Found{}, fmt.Errorf("%s: %w", table.Path(), err)
	}
	g := newGraph(s.Scope("dependencies.Discover"), table, q)
	switch {
	case o.Estimate:
		g.estimate()
	case o.MaxError > 0:
		g.approximate(q)
	default:
		g.exact()
	}
	return Found{Answer: beam.ParDo(g.scope, answerOf, g.plan), Tallies: g.tallies, options: o}, nil
}

// Check tests whether the columns lhs give rhs, or are a key if rhs is empty. Of the options it uses
// DistinctNulls and TileRows.
//
// It returns pairs of rows that break the dependency, each led by its number in the table, from 1. They are for
// the first ten values of lhs that have any: a value's first row, and the first that differs from it on rhs.
// The tallies count RowsCount and RemoveCount.
//
//	rows, err := dependencies.Check(s, stars, []string{"run", "field"}, "mjd", dependencies.Options{})
func Check(s beam.Scope, table *tableio.Table, lhs []string, rhs string, o Options) (flow.Rows, error) {
	if err := o.Validate(); err != nil {
		return flow.Rows{}, err
	}
	q := query{Options: o.Options, TileRows: o.TileRows, BucketBytes: o.bucketBytes, KeepSpelling: table.KeepSpelling}
	left, err := q.choose(table, lhs)
	right := []int{len(q.Columns)}
	if err == nil && rhs != "" {
		right, err = q.choose(table, []string{rhs})
	}
	if err != nil {
		return flow.Rows{}, err
	}
	q.Check = &fd.Candidate{LHS: fd.NewSet(len(q.Columns), left...), RHS: fd.NewSet(len(q.Columns), right...)}
	g := newGraph(s.Scope("dependencies.Check"), table, q)
	g.check()
	header, batches := beam.ParDo2(g.scope, breachesOf, g.plan)
	return flow.Rows{Header: header, Batches: []beam.PCollection{batches}, Tallies: g.tallies}, nil
}

// The names of counts in the tallies.
const (
	RowsCount   = "input_rows"
	RemoveCount = "rows_to_remove"
	sentCount   = "bytes_sent"
)

// query is a search with its columns settled.
type query struct {
	Options      fd.Options
	Columns      []string
	Estimate     bool
	Check        *fd.Candidate
	KeepSpelling bool
	TileRows     int
	BucketBytes  int
}

// choose adds those of the named columns that the query lacks, and returns the positions of all of them.
func (q *query) choose(table *tableio.Table, names []string) (positions []int, _ error) {
	chosen, err := table.Head.Select(names)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", table.Path(), err)
	}
	for _, name := range chosen.Names() {
		if !slices.Contains(q.Columns, name) {
			q.Columns = append(q.Columns, name)
		}
		positions = append(positions, slices.Index(q.Columns, name))
	}
	return positions, nil
}
