package fd

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/skybeam/skybeam/io/pool"
)

// node is a set of columns in a trie of left sides: those on the path to it. Paths start with the columns
// that split rows the finest, so that left sides share the costly steps and soon have few rows left.
type node struct {
	column    int32
	candidate int32 // the position of the candidate that ends here, if rhs is set
	rhs       Set
	parent    *node
	children  []*node // by column

	live    atomic.Int32 // the candidates here and below that have not been dropped
	dropped atomic.Bool
	hits    atomic.Int32 // for the walk's own use

	// differences is set where a left side may grow no further. Pairs that agree on it then matter only for the union of
	// their difference sets, which walks share. That is evidence like any pair's, since it refutes just what all of them do.
	differences Set
}

// newTrie returns the root, and the node of each candidate. No two may have the same left side.
func newTrie(candidates []Candidate, order []int) (*node, []*node) {
	root, ends, ranks := new(node), make([]*node, len(candidates)), ranksOf(order)
	for i, c := range candidates {
		ends[i], _ = root.insert(c, ranks)
		ends[i].candidate = int32(i)
	}
	return root, ends
}

// ranksOf returns each column's position in an order.
func ranksOf(order []int) []int {
	ranks := make([]int, len(order))
	for rank, column := range order {
		ranks[column] = rank
	}
	return ranks
}

// child returns the position at which a column's node is, or would go.
func (n *node) child(column int) (int, bool) {
	return slices.BinarySearchFunc(n.children, column, func(child *node, column int) int { return int(child.column) - column })
}

// insert returns the candidate's node, and the number of nodes that it has added.
func (n *node) insert(c Candidate, ranks []int) (_ *node, added int) {
	n.live.Add(1)
	path := c.LHS.appendColumns(make([]int, 0, 32))
	slices.SortFunc(path, func(a, b int) int { return ranks[a] - ranks[b] })
	for _, column := range path {
		i, found := n.child(column)
		if !found {
			n.children = slices.Insert(n.children, i, &node{column: int32(column), parent: n})
			added++
		}
		n = n.children[i]
		n.live.Add(1)
	}
	if n.rhs == nil {
		n.rhs = make(Set, len(c.RHS))
	}
	n.rhs.unite(c.RHS)
	return n, added
}

// implies reports whether the trie has the right side under some subset of lhs.
func (n *node) implies(lhs Set, rhs int) bool {
	if n.rhs != nil && n.rhs.has(rhs) {
		return true
	}
	if len(n.children) > 64 { // far more than a left side has columns
		return slices.ContainsFunc(lhs.appendColumns(make([]int, 0, 32)), func(column int) bool {
			i, found := n.child(column)
			return found && n.children[i].implies(lhs, rhs)
		})
	}
	for _, child := range n.children {
		if lhs.has(int(child.column)) && child.implies(lhs, rhs) {
			return true
		}
	}
	return false
}

func (n *node) isActive() bool { return n.rhs != nil && !n.dropped.Load() }

// gather adds a pair to the node's differences, and drops it once those have all its right sides.
func (n *node) gather(differences Set) {
	var lacking uint64
	for i, word := range differences {
		known := atomic.LoadUint64(&n.differences[i])
		if word&^known != 0 {
			atomic.OrUint64(&n.differences[i], word)
		}
		lacking |= n.rhs[i] &^ (known | word)
	}
	if lacking == 0 {
		n.drop()
	}
}

// drop tells walks that they need not reach the node's candidate any more.
func (n *node) drop() {
	if !n.dropped.Swap(true) {
		for ; n != nil; n = n.parent {
			n.live.Add(-1)
		}
	}
}

// visitor takes a cluster of two or more rows that agree on a node's columns, and says whether to split it
// for the node's children.
type visitor func(n *node, cluster []int32) bool

// walk shows every cluster of every live node to one of the visitors, each of which serves one goroutine. A
// cluster goes through its whole subtree while its rows are in the cache.
func (t *Table) walk(ctx context.Context, root *node, newVisitor func() visitor) error {
	workers, all := pool.Current().Workers(), t.allRows()
	walkers := make(chan *walker, workers)
	for range workers {
		walkers <- &walker{ctx: ctx, table: t, visit: newVisitor()}
	}
	first := <-walkers
	if t.rows < 2 || !first.visit(root, all) {
		return nil
	}
	walkers <- first
	shares := min(max(1, workers/2), 1+t.rows/cachedRows, 64)
	children := slices.DeleteFunc(slices.Clone(root.children), func(n *node) bool { return t.distinct[n.column] == t.rows })
	slices.SortFunc(children, func(a, b *node) int { return int(b.live.Load() - a.live.Load()) })
	return pool.Each(ctx, shares*len(children), func(i int) error {
		w, n := <-walkers, children[i/shares]
		if n.live.Load() > 0 {
			w.splitter(0).splitShare(t, t.columns[n.column], all, i%shares, shares, func(cluster []int32) { w.descend(n, cluster, 1) })
			t.walked.Add(w.rows)
			w.rows = 0
		}
		walkers <- w
		return nil
	})
}

type walker struct {
	ctx       context.Context
	table     *Table
	visit     visitor
	splitters []*splitter // one for each depth
	rows      int64       // that they have split below the root
}

func (w *walker) splitter(depth int) *splitter {
	if depth == len(w.splitters) {
		w.splitters = append(w.splitters, new(splitter))
	}
	return w.splitters[depth]
}

func (w *walker) descend(n *node, cluster []int32, depth int) {
	if n.live.Load() == 0 || len(cluster) > 64 && w.ctx.Err() != nil || !w.visit(n, cluster) {
		return
	}
	for _, child := range n.children {
		if child.live.Load() > 0 {
			w.rows += int64(len(cluster))
			w.splitter(depth).split(w.table, cluster, int(child.column), func(part []int32) { w.descend(child, part, depth+1) })
		}
	}
}
