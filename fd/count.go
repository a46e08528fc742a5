package fd

import (
	"context"
	"slices"
)

// Count is a shuffle that counts some candidates in the whole table: the rows' Columns are dealt by the pivot.
// Where it has a single dependency, rows can be condensed before they are sent.
type Count struct {
	Columns    []int
	Pivot      Set         // as positions in Columns, like the candidates
	Candidates []Candidate // a key's right side is the length of Columns
}

// NewCount returns the count of candidates that contain a pivot, in a table of this many columns.
func NewCount(tableColumns int, pivot Set, candidates ...Candidate) Count {
	used := NewSet(tableColumns)
	for _, c := range candidates {
		used.unite(c.LHS)
		used.unite(c.RHS)
	}
	used.remove(tableColumns)
	columns := used.Columns()
	local := func(s Set) Set { return renumber(s, append(slices.Clip(columns), tableColumns), len(columns)) }
	count := Count{Columns: columns, Pivot: local(pivot)}
	for _, c := range candidates {
		count.Candidates = append(count.Candidates, Candidate{local(c.LHS), local(c.RHS)})
	}
	return count
}

// Dependencies returns the candidates one right side at a time, in the order in which Table.Kept gives them.
func (c *Count) Dependencies() (all []Dependency) {
	for _, candidate := range c.Candidates {
		for _, rhs := range candidate.RHS.Columns() {
			all = append(all, Dependency{LHS: candidate.LHS, RHS: rhs})
		}
	}
	return all
}

// Counts plans how to count pending candidates, given a sample in which more than crowd rows stand for too
// many to share a bucket.
func (t *Table) Counts(ctx context.Context, pending []Candidate, crowd int) (counts []Count, _ error) {
	groups, err := t.choosePivots(ctx, pending, t.order, crowd)
	for _, g := range groups {
		if len(g.crowds) == 0 {
			counts = append(counts, NewCount(t.width, g.pivot, g.candidates...))
			continue
		}
		for _, rhs := range g.candidates[0].RHS.Columns() {
			counts = append(counts, NewCount(t.width, g.pivot, Candidate{g.pivot, NewSet(t.width, rhs)}))
		}
	}
	return counts, err
}

// Record takes in how many rows each dependency of a count keeps, in a table of this many columns.
func (a *Approximation) Record(c Count, tableColumns int, kept []int64) {
	columns := append(slices.Clip(c.Columns), tableColumns)
	for i, d := range c.Dependencies() {
		lhs := NewSet(tableColumns)
		for _, local := range d.LHS.Columns() {
			lhs.Add(columns[local])
		}
		a.Counted = append(a.Counted, Dependency{lhs, columns[d.RHS], a.Rows - kept[i]})
	}
}
