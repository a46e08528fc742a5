package fd

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
)

// removals returns, for each candidate and each of its right sides in order, the least weight of rows to
// remove for it to hold. A count that passes bound is given as some number above it. Rows weigh 1 if weights
// is nil.
func (t *Table) removals(ctx context.Context, candidates []Candidate, weights []int64, bound int64) ([][]int64, error) {
	root, _ := newTrie(candidates, t.order)
	removed, sides := make([][]int64, len(candidates)), make([][]int, len(candidates))
	for i, c := range candidates {
		sides[i] = c.RHS.Columns()
		removed[i] = make([]int64, len(sides[i]))
	}
	return removed, t.walk(ctx, root, func() visitor {
		var s splitter
		return func(n *node, cluster []int32) bool {
			if !n.isActive() {
				return true
			}
			open := false
			for i, rhs := range sides[n.candidate] {
				count := &removed[n.candidate][i]
				if atomic.LoadInt64(count) > bound {
					continue
				}
				if open = true; t.firstUnlike(cluster, rhs) > 0 {
					atomic.AddInt64(count, weigh(cluster, weights)-t.heaviest(&s, cluster, rhs, weights))
				}
			}
			if !open {
				n.drop()
			}
			return true
		}
	})
}

func weigh(rows []int32, weights []int64) (sum int64) {
	if weights == nil {
		return int64(len(rows))
	}
	for _, row := range rows {
		sum += weights[row]
	}
	return sum
}

// heaviest returns the most weight that one value of rhs has in a cluster that has several.
func (t *Table) heaviest(s *splitter, cluster []int32, rhs int, weights []int64) int64 {
	most := int64(1)
	for i := 0; weights != nil && i < len(cluster); i++ {
		most = max(most, weights[cluster[i]])
	}
	if rhs < t.width && len(cluster) > 2 && t.distinct[rhs] < t.rows {
		s.split(t, cluster, rhs, func(part []int32) { most = max(most, weigh(part, weights)) })
	}
	return most
}

// Kept returns, for each candidate and each of its right sides in order, the most weight of rows that can stay
// if it is to hold. The parts of a table add up if no left side's value is in two of them.
func (t *Table) Kept(ctx context.Context, candidates []Candidate, weights []int64) ([]int64, error) {
	removed, err := t.removals(ctx, candidates, weights, math.MaxInt64)
	kept, total := slices.Concat(removed...), weigh(t.allRows(), weights)
	for i := range kept {
		kept[i] = total - kept[i]
	}
	return kept, err
}

// clusters visits each group of two or more rows that agree on some columns.
func (t *Table) clusters(columns Set, visit func([]int32)) {
	order := slices.DeleteFunc(slices.Clone(t.order), func(c int) bool { return !columns.has(c) })
	splitters := make([]splitter, len(order))
	var descend func(rows []int32, depth int)
	descend = func(rows []int32, depth int) {
		if depth == len(order) {
			visit(rows)
			return
		}
		splitters[depth].split(t, rows, order[depth], func(part []int32) { descend(part, depth+1) })
	}
	if t.rows > 1 {
		descend(t.allRows(), 0)
	}
}

// Condense moves the weight of rows that agree on both sides of a dependency to the first of them, and
// returns the rows that are left. If complete says that no rows elsewhere agree with these on both sides, it
// leaves only the first two and the heaviest for each value of the left side: Kept and Breaches need no more.
func (t *Table) Condense(d Dependency, weights []int64, complete bool) []int32 {
	var s splitter
	t.clusters(d.LHS, func(cluster []int32) {
		if d.RHS < t.width {
			s.split(t, cluster, d.RHS, func(part []int32) {
				sum := weigh(part, weights)
				for _, row := range part {
					weights[row] = 0
				}
				weights[part[0]] = sum
			})
		}
		if !complete && d.RHS < t.width {
			return
		}
		heaviest, seen := slices.MaxFunc(cluster, func(a, b int32) int { return int(weights[a] - weights[b]) }), 0
		for _, row := range cluster {
			if seen += int(min(weights[row], 1)); seen > 2 && row != heaviest {
				weights[row] = 0
			}
		}
	})
	return slices.DeleteFunc(t.allRows(), func(row int32) bool { return weights[row] == 0 })
}

// Breach is the numbers of two rows that refute a dependency: the first with their value of the left side,
// and the first that differs from it on the right.
type Breach [2]int64

// Breaches returns the first few breaches of a dependency, given the rows' numbers.
func (t *Table) Breaches(d Dependency, numbers []int64) (found []Breach) {
	t.clusters(d.LHS, func(cluster []int32) {
		if t.firstUnlike(cluster, d.RHS) == 0 {
			return
		}
		first := slices.MinFunc(cluster, func(a, b int32) int { return int(numbers[a] - numbers[b]) })
		b := Breach{numbers[first], math.MaxInt64}
		for _, row := range cluster {
			if row != first && (d.RHS == t.width || t.columns[d.RHS][row] != t.columns[d.RHS][first]) {
				b[1] = min(b[1], numbers[row])
			}
		}
		if found = append(found, b); len(found) == 1024 {
			found = FirstBreaches(found)
		}
	})
	return FirstBreaches(found)
}

// FirstBreaches returns the ten that come earliest.
func FirstBreaches(all []Breach) []Breach {
	slices.SortFunc(all, func(a, b Breach) int { return int(a[0] - b[0]) })
	return all[:min(len(all), 10)]
}
