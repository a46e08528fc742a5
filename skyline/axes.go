package skyline

import (
	"math/bits"
	"slices"
)

// order has, for each point of a sample, the marks of the others that are no worse than it on some axes.
type order [leafSize]uint64

func (o *order) and(other *order) (both order, pairs int) {
	for i := range both {
		both[i] = o[i] & other[i]
		pairs += bits.OnesCount64(both[i])
	}
	return both, pairs
}

// opposedAxes returns a few axes on which hardly any of some points is as good as another, or nil if a sample shows
// none. Cutting only those gives each window a few neighbours that can reach it, however many the points. A cut on
// any other axis would multiply them.
func (p points) opposedAxes(nodes []node) []int {
	// Of a sample's pairs, chance leaves 63 in order on six independent axes. More axes could not be told from it.
	const mostAxes, fewPairs, mostFirstAxes = 6, 8, 64
	orders := make([]order, len(p.keys))
	for dim, keys := range p.keys {
		var sample [leafSize]uint64
		for i := range sample {
			sample[i] = keys[nodes[stratum(i, leafSize, len(nodes))].at]
		}
		for i, key := range sample {
			orders[dim][i] = ^above(&sample, key) &^ (1 << i)
		}
	}
	var axes []int
	var best order
	fewest := leafSize * leafSize
	extend := func(from []int, o order) {
		for dim := range orders {
			if both, pairs := o.and(&orders[dim]); pairs < fewest {
				axes, best, fewest = append(slices.Clip(from), dim), both, pairs
			}
		}
	}
	for dim := range min(len(orders), mostFirstAxes) {
		extend([]int{dim}, orders[dim])
	}
	for range mostAxes - 2 {
		if fewest > fewPairs {
			extend(axes, best)
		}
	}
	if fewest > fewPairs {
		return nil
	}
	slices.Sort(axes)
	return axes
}
