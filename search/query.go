package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skybeam/skybeam/grid/region"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/query"
)

// Query says which rows and columns to find.
type Query struct {
	// Regions must have a row for it to be found. Without any, and unless Tagged, only Where applies.
	Regions []region.Region
	// Where is a condition in SQL. A POINT finds the nearest of the rows that meet it.
	Where   string
	Columns []string // Table.Columns if nil
	// Distance adds a column, sep_arcsec or distance, of how far a row is from the centre of its round region.
	Distance bool
	// Tagged adds a column, region, with the place of a row's region among them, from 0. Several regions need it.
	Tagged bool
	First  int64    // the tag of the first region, where they continue an earlier query's
	Names  []string // of the regions, for a last column region_name
	Shard  Shard    // the partitions to search; the zero value is all
}

// Search is a query that has been checked against a table.
type Search struct {
	Query
	// Schema is that of the answer.
	Schema *block.Schema

	table                    *Table
	position, output, tested fields
	needs                    []source.Need
}

// fields are some of a table's, with the numbers under which a cache keeps them.
type fields struct {
	*block.Schema
	numbers []int
}

// number numbers fields as the table does, and one that has another type there from the table's last on.
func (t *Table) number(s *block.Schema) fields {
	f := fields{s, make([]int, len(s.Fields))}
	for i, field := range s.Fields {
		if f.numbers[i] = t.schema.Index(field.Name); t.schema.Fields[f.numbers[i]].Type != field.Type {
			f.numbers[i] += len(t.schema.Fields)
		}
	}
	return f
}

// Prepare checks a query. An error is the query's fault.
func (t *Table) Prepare(q Query) (*Search, error) {
	if err := t.check(q); err != nil {
		return nil, err
	}
	s := &Search{Query: q, table: t}
	if s.Columns == nil {
		s.Columns = t.Columns()
	}
	output, err := t.schema.Select(s.Columns)
	if err != nil {
		return nil, err
	}
	for i, f := range output.Fields {
		if output.Index(f.Name) != i {
			return nil, fmt.Errorf("column %q is asked for twice", f.Name)
		}
	}
	s.output, s.position, s.Schema = t.number(output), t.located, output.With(q.added(t.space.IsSky())...)
	if len(s.Schema.Fields) > len(output.Fields) {
		s.Schema.NameAll()
	}
	if len(s.Schema.Fields) == 0 {
		return nil, errors.New("no column is asked for")
	}
	s.Schema.Meta = t.snapshot
	if q.Where != "" {
		filter, err := query.Where(q.Where, t.typed)
		if err != nil {
			return nil, fmt.Errorf("the condition: %w", err)
		}
		s.tested, s.needs = t.number(filter.Tested()), filter.Needs()
	}
	return s, nil
}

func (q *Query) added(onSky bool) (fields []block.Field) {
	if q.Distance && onSky {
		fields = append(fields, block.Field{Name: "sep_arcsec", Type: block.Float64Type, Unit: "arcsec"})
	} else if q.Distance {
		fields = append(fields, block.Field{Name: "distance", Type: block.Float64Type})
	}
	if q.Tagged {
		fields = append(fields, block.Field{Name: "region", Type: block.Int64Type})
	}
	if q.Names != nil {
		fields = append(fields, block.Field{Name: "region_name", Type: block.StringType})
	}
	return fields
}

func (t *Table) check(q Query) error {
	switch {
	case len(q.Regions) > 1 && !q.Tagged:
		return errors.New("the rows of several regions must be tagged")
	case q.Names != nil && (len(q.Names) != len(q.Regions) || !q.Tagged):
		return errors.New("there must be a name for each tagged region")
	case len(q.Regions) > 0 && len(t.position) == 0:
		return fmt.Errorf("no position columns such as ra and dec among %s; name them with --coords", t.schema.ListNames())
	case q.Distance && (len(q.Regions) == 0 && !q.Tagged || slices.ContainsFunc(q.Regions, func(r region.Region) bool { return !r.IsRound() })):
		return errors.New("a distance is from the centre of a CIRCLE, a POINT or a SPHERE")
	}
	for i := range q.Regions {
		switch r := &q.Regions[i]; {
		case r.Dims() == t.space.Dims:
		case t.space.IsSky():
			return fmt.Errorf("the positions (%s) are on the sky, and this %s is not; write CIRCLE ra dec r or POINT ra dec", strings.Join(t.position, ", "), r.Shape())
		default:
			axes := strings.Join([]string{"x", "y", "z"}[:t.space.Dims], " ")
			return fmt.Errorf("this %s does not fit the %d coordinates %s; write SPHERE %s r", r.Shape(), t.space.Dims, strings.Join(t.position, ", "), axes)
		}
	}
	return nil
}
