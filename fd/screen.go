package fd

import (
	"context"
	"sync"
)

// eachNear visits the dependencies of some candidates that hold once at most bound rows are removed.
func (t *Table) eachNear(ctx context.Context, candidates []Candidate, bound int64, visit func(Candidate, Dependency)) error {
	screens, err := t.screen(ctx, candidates, bound)
	if err != nil {
		return err
	}
	var near, origins []Candidate
	for i, c := range candidates {
		if s := &screens[i]; s.strike(bound) {
			near, origins = append(near, Candidate{c.LHS, NewSet(t.width, s.sides...)}), append(origins, c)
		}
	}
	removed, err := t.removals(ctx, near, nil, bound)
	for i, c := range near {
		for k, rhs := range c.RHS.Columns() {
			if err == nil && removed[i][k] <= bound {
				visit(origins[i], Dependency{c.LHS, rhs, removed[i][k]})
			}
		}
	}
	return err
}

// screening counts, for each right side of a candidate, disjoint pairs of rows that refute it. A row of each must go.
type screening struct {
	sync.Mutex
	sides    []int
	refuting []int64
	pairs    int64
}

// strike forgets the right sides whose pairs pass a bound, and reports whether any are left.
func (s *screening) strike(bound int64) bool {
	n := 0
	for i, pairs := range s.refuting {
		if pairs <= bound {
			s.sides[n], s.refuting[n] = s.sides[i], pairs
			n++
		}
	}
	s.sides, s.refuting = s.sides[:n], s.refuting[:n]
	return n > 0
}

// screen spares most candidates an exact count. Those are far from holding, and one look at a pair serves all their
// right sides, where a count splits each cluster once for each.
func (t *Table) screen(ctx context.Context, candidates []Candidate, bound int64) ([]screening, error) {
	const pairsPerStrike = 16
	screens := make([]screening, len(candidates))
	for i, c := range candidates {
		screens[i].sides, screens[i].refuting = c.RHS.Columns(), make([]int64, c.RHS.Len())
	}
	if candidates[0].RHS.has(t.width) { // keys, whose count splits nothing
		return screens, nil
	}
	root, _ := newTrie(candidates, t.order)
	visit := func(n *node, cluster []int32) bool {
		if !n.isActive() {
			return true
		}
		s, half := &screens[n.candidate], len(cluster)/2
		s.Lock()
		defer s.Unlock()
		for i, a := range cluster[:half] {
			x, y, refuting := t.row(a), t.row(cluster[half+i]), s.refuting[:len(s.sides)]
			for k, rhs := range s.sides {
				refuting[k] += int64(differ(x[rhs], y[rhs]))
			}
			if s.pairs++; s.pairs > bound && s.pairs%pairsPerStrike == 0 && !s.strike(bound) {
				n.drop()
				break
			}
		}
		return true
	}
	return screens, t.walk(ctx, root, func() visitor { return visit })
}
