package fd

import (
	"math/bits"
	"slices"
	"sync/atomic"
)

// finder looks for the pairs that refute candidates. It drops a candidate that has too many to list, since
// that one will give way to larger ones anyway.
type finder struct {
	table       *Table
	found       family
	differences Set
	columns     []int
	splitter    splitter
}

const (
	tinyCluster  = 4  // its pairs cost less to compare than it does to split
	smallCluster = 24 // its pairs are worth comparing if one of them refutes

	setsPerCandidate = 48
	setsPerRound     = 1 << 14
)

func (f *finder) visit(n *node, cluster []int32) bool {
	if n.differences != nil {
		f.exhaust(n, cluster)
		return false
	}
	compare := len(cluster) <= tinyCluster
	if !compare && n.isActive() {
		f.columns = n.rhs.appendColumns(f.columns[:0])
		for _, rhs := range f.columns {
			unlike := f.table.firstUnlike(cluster, rhs)
			if compare = unlike > 0 && len(cluster) <= smallCluster; compare {
				break
			}
			if unlike > 0 {
				f.addClosestPair(cluster, unlike, rhs)
				n.drop()
			}
		}
	}
	if !compare {
		return true
	}
	for i, a := range cluster {
		for _, b := range cluster[:i] {
			f.table.differences(f.differences, a, b)
			f.judge(n)
		}
	}
	return false
}

// exhaust adds to a node's differences those of a cluster.
func (f *finder) exhaust(n *node, cluster []int32) {
	for i, open := range n.rhs {
		for open &^= atomic.LoadUint64(&n.differences[i]); open != 0; open &= (open - 1) &^ atomic.LoadUint64(&n.differences[i]) {
			if unlike := f.table.firstUnlike(cluster, i<<6+bits.TrailingZeros64(open)); unlike > 0 {
				f.table.differences(f.differences, cluster[0], cluster[unlike])
				n.gather(f.differences)
			}
		}
	}
}

// judge keeps the current pair if it refutes a candidate at or below a node on whose columns it agrees, and
// reports whether it has.
func (f *finder) judge(n *node) bool {
	if n.isActive() && f.keep(n) {
		return true
	}
	for _, child := range n.children {
		if !f.differences.has(int(child.column)) && child.live.Load() > 0 && f.judge(child) {
			return true
		}
	}
	return false
}

// keep is judge for the candidate of one node.
func (f *finder) keep(n *node) bool {
	differences := f.differences
	switch {
	case n.differences != nil:
		n.gather(differences)
	case !n.rhs.meets(differences):
	case f.found.count >= setsPerRound && f.found.find(differences) < 0:
		n.drop()
	default:
		if _, isNew := f.found.add(differences); isNew && n.hits.Add(1) > setsPerCandidate {
			n.drop()
		}
		return true
	}
	return false
}

// addClosestPair keeps a pair of a large cluster that differs on rhs, as its rows 0 and unlike do, and that
// agrees on as many more columns as a greedy search can make it.
func (f *finder) addClosestPair(cluster []int32, unlike, rhs int) {
	const mostRows = 256
	if f.found.count >= setsPerRound {
		return
	}
	t, rows := f.table, slices.Clone(cluster[:min(len(cluster), mostRows)])
	if unlike >= len(rows) {
		rows[1] = cluster[unlike]
	}
	for _, column := range slices.Backward(t.order) {
		var best []int32
		f.splitter.split(t, rows, column, func(part []int32) {
			if len(part) > len(best) && t.firstUnlike(part, rhs) > 0 {
				best = part
			}
		})
		if best != nil {
			rows = append(rows[:0], best...)
		}
	}
	t.differences(f.differences, rows[0], rows[t.firstUnlike(rows, rhs)])
	f.found.add(f.differences)
}
