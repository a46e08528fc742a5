package fd

import (
	"context"
	"slices"

	"github.com/skybeam/skybeam/io/block"
)

// Sieve finds the rows that may refute some candidates, from hashes alone. Rows are dealt to buckets by the
// pivot, each as 32 bits of every column on a left side. A collision there only adds suspects.
//
// Where rows are expected to agree on a left side, they carry all 64 bits of its right sides too, so that
// those which agree on both can be cleared.
type Sieve struct {
	Pivot      Set
	High, Low  []int       // the columns whose hashes' upper and lower halves are sent; High starts with the pivot
	Candidates []Candidate // in the table's columns
	Projected  []Candidate // as positions among the halves

	// Rows with a value of the pivot that would swamp a bucket are not dealt. Usual has their hash on RHS in
	// the sample. One row of any refuting pair among them is a stray that has another, and strays are rare,
	// since the sample had none.
	RHS   Set
	Usual map[uint64]uint64
}

// Sieves returns sieves that between them catch every pair of a table that refutes one of the evidence's
// dependencies. The evidence has examined a sample of the table, and t encodes it. Distinct has the numbers
// of values in the whole table's columns, roughly. More than crowd rows of the sample stand for too many to
// share a bucket.
func (e *Evidence) Sieves(ctx context.Context, sample *block.Block, t *Table, distinct []int, crowd int) ([]Sieve, error) {
	all, err := e.Dependencies(ctx)
	if err != nil {
		return nil, err
	}
	order := finestFirst(distinct)
	groups, err := t.choosePivots(ctx, group(all), order, crowd)
	sieves := make([]Sieve, len(groups))
	for i, g := range groups {
		s := newSieve(g, order)
		if len(g.crowds) > 0 {
			var h Hashes
			h.Load(sample.Take(g.crowds), 0, false)
			s.RHS, s.Usual = g.candidates[0].RHS, map[uint64]uint64{}
			usual := h.Of(s.RHS, new([]uint64))
			for row, pivot := range h.Of(s.Pivot, new([]uint64)) {
				s.Usual[pivot] = usual[row]
			}
		}
		sieves[i] = s
	}
	return sieves, err
}

func newSieve(g pivotGroup, order []int) Sieve {
	left, right := NewSet(len(order)), NewSet(len(order))
	for i, c := range g.candidates {
		if left.unite(c.LHS); g.repeats[i] {
			right.unite(c.RHS)
		}
	}
	s := Sieve{Pivot: g.pivot, Candidates: g.candidates, High: g.pivot.Columns(), Low: right.Columns()}
	for _, c := range order {
		if (left.has(c) || right.has(c)) && !g.pivot.has(c) {
			s.High = append(s.High, c)
		}
	}
	width := len(s.High) + len(s.Low)
	for i, c := range g.candidates {
		rhs := NewSet(width, width)
		if g.repeats[i] {
			rhs = renumber(c.RHS, slices.Concat(s.High, s.Low), width)
		}
		s.Projected = append(s.Projected, Candidate{renumber(c.LHS, s.High, width), rhs})
	}
	return s
}

// Schema returns the fields of the rows that the sieve deals: the halves of hashes, and last a row's number.
func (s *Sieve) Schema() *block.Schema {
	return numberedFields(len(s.High)+len(s.Low), block.Int32Type).With(block.Field{Name: "row", Type: block.Int64Type})
}

// Project returns hashed rows under the sieve's schema.
func (s *Sieve) Project(h *Hashes) *block.Block {
	out := block.New(s.Schema())
	out.Rows = h.rows
	for i, c := range slices.Concat(s.High, s.Low) {
		halves, shift := block.Extend[uint32](&out.Columns[i], h.rows), 32
		if i >= len(s.High) {
			shift = 0
		}
		for row, v := range h.columns[c][:len(halves)] {
			halves[row] = uint32(v >> (shift & 63))
		}
	}
	numbers := block.Extend[int64](&out.Columns[len(out.Columns)-1], h.rows)
	for row := range numbers {
		numbers[row] = h.first + int64(row)
	}
	return out
}

// PivotHash returns a hash of a dealt row's pivot that is independent of the one that chose its bucket.
func (s *Sieve) PivotHash(dealt *block.Block, row int32) (h uint64) {
	for c := range s.Pivot.Len() {
		h = mix(h + uint64(block.Values[uint32](&dealt.Columns[c])[row]))
	}
	return h
}

// Suspects returns the rows of a bucket that may be in a refuting pair, in order.
func (s *Sieve) Suspects(ctx context.Context, dealt *block.Block) ([]int32, error) {
	columns, rank := make([][]uint32, len(dealt.Columns)-1), make([]int, len(dealt.Columns)-1)
	for c := range columns {
		columns[c], rank[c] = block.Values[uint32](&dealt.Columns[c]), -c
	}
	t, err := newTable(ctx, dealt.Rows, columns, rank)
	if err != nil {
		return nil, err
	}
	root, _ := newTrie(s.Projected, t.order)
	var marks []Set
	err = t.walk(ctx, root, func() visitor {
		marked := NewSet(t.rows)
		marks = append(marks, marked)
		var rhs []int
		return func(n *node, cluster []int32) bool {
			rhs = n.rhs.appendColumns(rhs[:0])
			if !slices.ContainsFunc(rhs, func(c int) bool { return t.firstUnlike(cluster, c) > 0 }) {
				return true
			}
			for _, row := range cluster {
				marked.Add(int(row))
			}
			return false
		}
	})
	for _, marked := range marks[1:] {
		marks[0].unite(marked)
	}
	var suspects []int32
	for _, row := range marks[0].Columns() {
		suspects = append(suspects, int32(row))
	}
	return suspects, err
}
