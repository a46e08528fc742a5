package fd

import (
	"context"
	"math"
	"slices"
)

// Approximation is a search for the dependencies that hold once a few rows are removed. Pairs of rows cannot
// settle those, so it counts rows, for left sides of one size after another.
//
// It works on a sample, which rules out what is far from holding. The rest is pending until it has been
// counted in the whole table. A sample of every row leaves nothing pending.
type Approximation struct {
	Options Options
	Rows    int64        // in the whole table
	Counted []Dependency // in the whole table
}

// allowance returns the most rows that may be removed from the whole table.
func (a *Approximation) allowance() int64 {
	n := min(int64(a.Options.MaxError*float64(a.Rows))+1, a.Rows)
	for n > 0 && float64(n)/float64(a.Rows) > a.Options.MaxError {
		n--
	}
	return n
}

// sampleAllowance bounds how many of the rows that may be removed are in a random sample. By Bernstein's
// inequality, it fails with a probability below 1e-20.
func (a *Approximation) sampleAllowance(sampleRows int) int64 {
	const logOdds = 46.1
	mean := a.Options.MaxError * float64(sampleRows)
	return min(a.allowance(), int64(mean+math.Sqrt(2*logOdds*mean)+2*logOdds/3))
}

// Search returns the answers that are known, smallest first, and the candidates that are pending. With ahead,
// those include all that could come to be pending, so that one more count ends the search.
func (a *Approximation) Search(ctx context.Context, sample *Table, ahead bool, progress func(candidates int)) (found []Dependency, pending []Candidate, _ error) {
	whole, bound, allowance := int64(sample.rows) == a.Rows, a.sampleAllowance(sample.rows), a.allowance()
	if whole {
		bound = allowance
	}
	var countedSets family
	counted := map[[2]int]int64{}
	for _, d := range a.Counted {
		i, _ := countedSets.add(d.LHS)
		counted[[2]int{i, d.RHS}] = d.Removed
	}
	targets, err := sample.attainable(ctx, a.Options.targets(sample.width), bound)
	if err != nil || targets.isEmpty() {
		return nil, nil, err
	}
	// A constant column is in no minimal left side. One that only looks so waits until it has been counted.
	var unknown []Dependency
	var useful []int
	for c, values := range sample.distinct {
		removed, known := counted[[2]int{countedSets.find(NewSet(sample.width)), c}]
		if values > 1 || removed > 0 {
			useful = append(useful, c)
		} else if !whole && !known {
			unknown = append(unknown, Dependency{LHS: NewSet(sample.width), RHS: c})
		}
	}
	level, limit := []Candidate{{NewSet(sample.width), targets}}, answerLimit(sample.width)
	for size, rowsEach := 0, int64(0); len(level) > 0; size++ {
		if err := a.Options.checkLevel(level, size, rowsEach, bound); err != nil {
			return nil, nil, err
		}
		before := sample.walked.Load()
		// A batch has a counter for each right side of its candidates.
		for batch := range slices.Chunk(level, max(1, 2*limit/targets.Len())) {
			err := sample.eachNear(ctx, batch, bound, func(c Candidate, d Dependency) {
				known := whole
				if !whole {
					d.Removed, known = counted[[2]int{countedSets.find(c.LHS), d.RHS}]
				}
				if !known {
					unknown = append(unknown, d)
				} else if d.Removed <= allowance {
					found = append(found, d)
				}
				if known && d.Removed <= allowance || !known && !ahead {
					c.RHS.remove(d.RHS)
				}
			})
			if err != nil {
				return nil, nil, err
			}
			if len(found)+len(unknown) > limit {
				return nil, nil, tooManyAnswers(limit)
			}
			if progress != nil {
				progress(len(batch))
			}
		}
		if rowsEach = (sample.walked.Load() - before) / int64(len(level)); size > 0 && size == a.Options.MaxLHS {
			break
		}
		if level = nextLevel(level, useful, limit); len(level) > limit {
			return nil, nil, tooManyAnswers(limit)
		}
	}
	sortDependencies(found)
	return found, group(unknown), nil
}

// attainable drops the right sides that not even all other columns give.
func (t *Table) attainable(ctx context.Context, targets Set, bound int64) (Set, error) {
	const mostColumns = 256 // since the trie has their square in nodes
	if t.width > mostColumns {
		return targets, nil
	}
	var widest []Candidate
	for _, rhs := range targets.Columns() {
		lhs := Options{}.targets(t.width)
		lhs.remove(rhs)
		widest = append(widest, Candidate{lhs, NewSet(t.width, rhs)})
	}
	removed, err := t.removals(ctx, widest, nil, bound)
	for i, c := range widest {
		if removed[i][0] > bound {
			targets.subtract(targets, c.RHS)
		}
	}
	return targets, err
}

// nextLevel returns the candidates with one more of the useful columns whose every subset is among those that
// failed. It stops once it has more than limit.
func nextLevel(failed []Candidate, useful []int, limit int) (next []Candidate) {
	var sides family
	for _, c := range failed {
		sides.add(c.LHS)
	}
	lhs, rhs := make(Set, len(failed[0].LHS)), make(Set, len(failed[0].LHS))
	for _, c := range failed {
		members, start := c.LHS.Columns(), 0
		if len(members) > 0 {
			start = slices.Index(useful, members[len(members)-1]) + 1
		}
		if len(next) > limit {
			break
		}
		for _, added := range useful[start:] {
			copy(lhs, c.LHS)
			lhs.Add(added)
			open := rhs.subtract(c.RHS, lhs)
			for i := 0; i < len(members) && open; i++ {
				lhs.remove(members[i])
				subset := sides.find(lhs)
				open = subset >= 0 && rhs.intersect(rhs, failed[subset].RHS)
				lhs.Add(members[i])
			}
			if open {
				next = append(next, Candidate{slices.Clone(lhs), slices.Clone(rhs)})
			}
		}
	}
	return next
}
