package fd

import (
	"context"
	"slices"
	"sync"
)

// pivotGroup is candidates whose left sides all contain a pivot. Rows that agree on one of them agree on the
// pivot, so a single shuffle by the pivot serves them all.
type pivotGroup struct {
	pivot      Set
	candidates []Candidate
	repeats    []bool // for each candidate, whether two rows of the sample agree on its left side
	// crowds has a row of each cluster of the pivot that is too large for a bucket. A group with any has one
	// candidate, and its left side is the pivot.
	crowds []int32
}

// choosePivots gives each candidate the shortest start of its left side, in the given order of the columns,
// on which no more than crowd rows of the sample agree.
func (t *Table) choosePivots(ctx context.Context, candidates []Candidate, order []int, crowd int) ([]pivotGroup, error) {
	root, _ := newTrie(candidates, order)
	var mu sync.Mutex
	crowds := map[*node][]int32{}
	err := t.walk(ctx, root, func() visitor {
		return func(n *node, cluster []int32) bool {
			if n.hits.Load() == 0 {
				n.hits.Store(1)
			}
			if len(cluster) > crowd {
				mu.Lock()
				defer mu.Unlock()
				crowds[n] = append(crowds[n], cluster[0])
			}
			return true
		}
	})
	var groups []pivotGroup
	var descend func(n *node, path Set, taken bool)
	descend = func(n *node, path Set, taken bool) {
		crowded := len(crowds[n]) > 0
		if !taken && (!crowded || n.rhs != nil) {
			groups = append(groups, pivotGroup{pivot: path, crowds: crowds[n]})
		}
		if n.rhs != nil {
			g := &groups[len(groups)-1]
			g.candidates, g.repeats = append(g.candidates, candidates[n.candidate]), append(g.repeats, n.hits.Load() > 0)
		}
		for _, child := range n.children {
			longer := slices.Clone(path)
			longer.Add(int(child.column))
			descend(child, longer, !crowded)
		}
	}
	if len(candidates) > 0 {
		descend(root, NewSet(t.width), false)
	}
	return groups, err
}

// renumber returns a set as positions in a list of columns, for a table of the given width. Members that the
// list lacks are left out.
func renumber(s Set, columns []int, width int) Set {
	out := NewSet(width)
	for i, c := range columns {
		if s.has(c) {
			out.Add(i)
		}
	}
	return out
}
