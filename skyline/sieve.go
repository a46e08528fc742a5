package skyline

import (
	"cmp"
	"context"
	"slices"
)

// sieve holds strong points, in three ranks that each cost more to ask than the last and leave fewer rows: the
// strongest, a leaf of them, and a window of more.
type sieve struct {
	champion []uint64
	windows  []*window
}

// A sieve is chosen from at most this many points.
const mostSampled = 16 * windowSize

// sparesNearlyAll reports whether so few of some points were beaten that sifting more like them would not pay.
func sparesNearlyAll(unbeaten, points int) bool { return points > 0 && unbeaten >= points-points/16 }

// newSieve takes its points from the skyline of a sample. It is empty if that is nearly all of the sample.
func newSieve(ctx context.Context, sample points, rule Rule) (sieve, error) {
	positions, err := points{sample.keys, ascending(sample.len())}.skyline(ctx, Pareto)
	if err != nil || sparesNearlyAll(len(positions), sample.len()) {
		return sieve{}, err
	}
	return sieveOf(sample.take(positions), rule), nil
}

// sortByStrength takes a point to be the stronger, the less the sum of its levels' squares.
func (p points) sortByStrength(positions []int32) {
	sums := make([]int, p.len())
	for _, keys := range p.keys {
		for i, level := range levelsOf(keys) {
			sums[i] += int(level) * int(level)
		}
	}
	slices.SortFunc(positions, func(a, b int32) int { return cmp.Compare(sums[a], sums[b]) })
}

func sieveOf(p points, rule Rule) (s sieve) {
	if p.len() == 0 {
		return s
	}
	if p.len() > mostSampled {
		p = p.sample(mostSampled)
	}
	order, _ := p.distinct()
	p.sortByStrength(order)
	for _, keys := range p.keys {
		s.champion = append(s.champion, keys[order[0]])
	}
	for _, size := range [...]int{leafSize, windowSize} {
		if size = min(size, len(order)); size > 0 {
			s.windows, order = append(s.windows, newWindow(p.arrange(order[:size]), markAll(size), rule)), order[size:]
		}
	}
	return s
}

// pass returns the ascending positions of the points that none in the sieve beats.
func (s sieve) pass(ctx context.Context, p points) ([]int32, error) {
	const leavesPerTask = 1024
	live := markAll(p.len())
	if s.champion == nil {
		return live.positions(), nil
	}
	err := each(ctx, (len(live)+leavesPerTask-1)/leavesPerTask, func(i int) {
		pr := new(probe)
		for leaf := i * leavesPerTask; leaf < min(len(live), (i+1)*leavesPerTask); leaf++ {
			if (leaf+1)*leafSize <= p.len() {
				worse := live[leaf]
				for dim, key := range s.champion {
					worse &= above((*[leafSize]uint64)(p.keys[dim][leaf*leafSize:]), key)
				}
				live[leaf] &^= worse
			}
			for _, w := range s.windows {
				if live[leaf] != 0 {
					live[leaf] = w.strike(p, leaf, live[leaf], nil, pr)
				}
			}
		}
	})
	return live.positions(), err
}

// above marks the keys that exceed a bound.
func above(keys *[leafSize]uint64, bound uint64) (word uint64) {
	for i := leafSize - 4; i >= 0; i -= 4 {
		word = word<<4 | uint64(one(keys[i] > bound)+2*one(keys[i+1] > bound)+4*(one(keys[i+2] > bound)+2*one(keys[i+3] > bound)))
	}
	return word
}

func (s *sieve) release() {
	for _, w := range s.windows {
		w.release()
	}
	*s = sieve{}
}
