package skyline

import (
	"slices"
	"sync"
)

// arrange returns some of the points in the order of a kd-tree, better halves first, so that each leaf and
// each window of them lies in a small box.
func (p points) arrange(positions []int32) points {
	if len(positions) <= leafSize {
		return p.take(positions)
	}
	nodes := make([]node, len(positions))
	for i, at := range positions {
		nodes[i].at = at
	}
	p.divide(nodes, nil, 0)
	order := make([]int32, len(nodes))
	for i, n := range nodes {
		order[i] = n.at
	}
	return p.take(order)
}

// node is a point's position, and its key on the axis that is being cut.
type node struct {
	key uint64
	at  int32
}

// divide cuts the opposed axes in turn, or all if there are none.
func (p points) divide(nodes []node, opposed []int, turn int) {
	if len(nodes) <= leafSize {
		return
	}
	if len(nodes) >= windowSize {
		opposed = p.opposedAxes(nodes)
	}
	for range p.keys { // pass over the axes on which all agree
		keys := p.keys[turn%len(p.keys)]
		if opposed != nil {
			keys = p.keys[opposed[turn%len(opposed)]]
		}
		for i := range nodes {
			nodes[i].key = keys[nodes[i].at]
		}
		turn++
		if slices.ContainsFunc(nodes, func(n node) bool { return n.key != nodes[0].key }) {
			break
		}
	}
	unit := leafSize
	if len(nodes) > windowSize {
		unit = windowSize
	}
	half := (len(nodes) + unit - 1) / unit / 2 * unit
	selectSmallest(nodes, half)
	if len(nodes) < 4*windowSize {
		p.divide(nodes[:half], opposed, turn)
		p.divide(nodes[half:], opposed, turn)
		return
	}
	var other sync.WaitGroup
	axes, next := opposed, turn
	other.Go(func() { p.divide(nodes[:half], axes, next) })
	p.divide(nodes[half:], opposed, turn)
	other.Wait()
}

// selectSmallest moves the k nodes with the smallest keys to the front.
func selectSmallest(nodes []node, k int) {
	for state := uint64(len(nodes)); k > 0 && k < len(nodes); {
		pick := func() uint64 {
			state = state*golden + 1
			return nodes[(state>>32)*uint64(len(nodes))>>32].key
		}
		a, b, c := pick(), pick(), pick()
		pivot := max(min(a, b), min(max(a, b), c))
		n := moveForward(nodes, pivot, 0)
		if n == 0 { // the pivot is the least key, and may be every key
			if n = moveForward(nodes, pivot, 1); n >= k {
				return
			}
		}
		if n > k {
			nodes = nodes[:n]
		} else {
			nodes, k = nodes[n:], k-n
		}
	}
}

// moveForward puts first the nodes whose keys are below the pivot, and with ties set to 1 those equal to it.
func moveForward(nodes []node, pivot uint64, ties int) (n int) {
	for i, v := range nodes {
		nodes[i] = nodes[n]
		nodes[n] = v
		n += one(v.key < pivot) | one(v.key == pivot)&ties
	}
	return n
}
