package skyline

import (
	"math"
	"math/bits"
	"slices"
	"sync"
)

const (
	leafSize   = 64 // a word's bits
	windowSize = leafSize * leafSize
)

// Rule says when one row beats another.
type Rule uint8

const (
	// Pareto is the skyline's rule: a row beats those that it is better than in some criterion, and worse
	// than in none.
	Pareto Rule = iota
	// Strict has a row beat only those that it is better than in every criterion. What is left is the
	// extended skyline, which contains the skyline of every subset of the criteria.
	Strict
)

// axis has, for each level of one criterion, the words that mark what lies at or below it.
type axis struct {
	scale
	high   uint64
	root   [levels]uint64     // the leaves with any such point; or the points, if one leaf is all
	leaves *[levels]leafWords // the points of each leaf
}

// leafWords is padded, so that the levels of one leaf do not compete for a few sets of the cache.
type leafWords [leafSize + 8]uint64

// window finds out whether any of up to 4,096 points beats another, 64 of them at a time.
//
// The AND of the words for a query's levels leaves the few leaves, and then the few points, that may beat it.
// Their keys decide, so the levels' rounding never shows.
type window struct {
	points
	rule Rule
	low  []uint64
	axes []axis
}

var windows = sync.Pool{New: func() any { return new(window) }}

// newWindow indexes the live points.
func newWindow(p points, live marks, rule Rule) *window {
	w := windows.Get().(*window)
	w.points, w.rule, w.low, w.axes = p, rule, w.low[:0], slices.Grow(w.axes[:0], len(p.keys))[:len(p.keys)]
	var buffer, found [leafSize]uint8
	for dim, keys := range p.keys {
		a := &w.axes[dim]
		w.low, a.high = append(w.low, slices.Min(keys)), slices.Max(keys)
		a.fit(keys, w.low[dim])
		if a.leaves == nil && len(live) > 1 {
			a.leaves = new([levels]leafWords)
		}
		var root [levels]uint64
		for leaf, word := range live {
			some := spellOut(&buffer, word)
			a.place(&found, keys[leaf*leafSize:], some, 0)
			a.root = [levels]uint64{}
			for _, i := range some {
				a.root[found[i%leafSize]%levels] |= 1 << (i % leafSize)
			}
			var below uint64
			for level := range a.root {
				below |= a.root[level]
				if a.root[level] = below; len(live) > 1 {
					a.leaves[level][leaf] = below
					root[level] |= uint64(one(below != 0)) << (leaf % leafSize)
				}
			}
		}
		if len(live) > 1 {
			a.root = root
		}
	}
	return w
}

// spellOut returns the positions of a word's bits.
func spellOut(buffer *[leafSize]uint8, word uint64) []uint8 {
	n := uint(0)
	for ; word != 0; word &= word - 1 {
		buffer[n%leafSize] = uint8(bits.TrailingZeros64(word))
		n++
	}
	return buffer[:n]
}

func (w *window) release() {
	w.points = points{}
	windows.Put(w)
}

// probe is the working memory of one goroutine's queries.
type probe struct {
	queries [leafSize]uint8
	roots   [leafSize]uint64
	asked   []question
	rivals  [leafSize]uint64
	leaves  [leafSize]uint8
}

// question has the levels of a leaf's queries on one axis.
type question struct {
	leaves *[levels]leafWords
	levels [leafSize]uint8
}

func (q *question) words(query uint8) *leafWords { return &q.leaves[q.levels[query%leafSize]%levels] }

var allRoots = [leafSize]uint64(slices.Repeat([]uint64{math.MaxUint64}, leafSize))

// strike returns the marks of a leaf of q, less those of the points that the window beats. Floor has the leaf's
// least keys, if they are known.
func (w *window) strike(q points, leaf int, live uint64, floor []uint64, pr *probe) uint64 {
	first, queries := leaf*leafSize, spellOut(&pr.queries, live)
	for dim := 0; floor != nil && dim < len(w.low); dim++ {
		if floor[dim] < w.low[dim] {
			queries = keepWithin(queries, q.keys[dim][first:], w.low[dim], math.MaxUint64)
		}
	}
	pr.roots, pr.asked = allRoots, slices.Grow(pr.asked[:0], len(w.axes))
	for dim := 0; dim < len(w.axes) && len(queries) > 0; dim++ {
		a := &w.axes[dim]
		if floor != nil && floor[dim] > a.high && (len(pr.asked) > 0 || dim < len(w.axes)-1) {
			continue // it would rule out nothing
		}
		pr.asked = pr.asked[:len(pr.asked)+1]
		asked := &pr.asked[len(pr.asked)-1]
		asked.leaves = a.leaves
		a.place(&asked.levels, q.keys[dim][first:], queries, uint64(w.rule))
		queries = a.narrow(&pr.roots, &asked.levels, queries)
	}
	for _, i := range queries {
		root := pr.roots[i%leafSize]
		if w.len() <= leafSize && w.beats(0, root, q, first+int(i)) || w.len() > leafSize && w.descend(root, pr, i, q, first) {
			live &^= 1 << (i % leafSize)
		}
	}
	return live
}

// keepWithin keeps the queries whose keys are from low to high.
func keepWithin(queries []uint8, keys []uint64, low, high uint64) []uint8 {
	n := 0
	for _, i := range queries {
		queries[n] = i
		n += one(keys[i]-low <= high-low)
	}
	return queries[:n]
}

// narrow applies the axis to the queries' roots, and keeps the queries that have some left.
func (a *axis) narrow(roots *[leafSize]uint64, found *[leafSize]uint8, queries []uint8) []uint8 {
	n := 0
	for _, i := range queries {
		root := roots[i%leafSize] & a.root[found[i%leafSize]%levels]
		roots[i%leafSize], queries[n] = root, i
		n += one(root != 0)
	}
	return queries[:n]
}

// descend reports whether a point in any of the marked leaves beats a query. The first six axes' words are kept
// in registers; with fewer axes, the last is repeated.
func (w *window) descend(root uint64, pr *probe, query uint8, q points, first int) bool {
	asked, rivals, leaves := pr.asked, &pr.rivals, &pr.leaves
	last := len(asked) - 1
	a, b, c := asked[0].words(query), asked[min(1, last)].words(query), asked[min(2, last)].words(query)
	d, e, f := asked[min(3, last)].words(query), asked[min(4, last)].words(query), asked[min(5, last)].words(query)
	n := uint(0)
	for ; root != 0; root &= root - 1 {
		leaf := bits.TrailingZeros64(root) & (leafSize - 1)
		word := a[leaf] & b[leaf] & c[leaf] & d[leaf] & e[leaf] & f[leaf]
		rivals[n%leafSize], leaves[n%leafSize] = word, uint8(leaf)
		n += uint(one(word != 0))
	}
	for i := 6; i <= last && n > 0; i++ {
		words, before := asked[i].words(query), n
		n = 0
		for j, leaf := range leaves[:before] {
			word := rivals[j] & words[leaf%leafSize]
			rivals[n%leafSize], leaves[n%leafSize] = word, leaf
			n += uint(one(word != 0))
		}
	}
	for j, leaf := range leaves[:n] {
		if w.beats(int(leaf), rivals[j], q, first+int(query)) {
			return true
		}
	}
	return false
}

// beats reports whether any of the marked points of a leaf beats a point of q.
func (w *window) beats(leaf int, rivals uint64, q points, at int) bool {
	needed := 1
	if w.rule == Strict {
		needed = len(w.keys)
	}
	theirs := q.keys[:len(w.keys)]
	// Where the points lie along a line, a whole leaf shares its levels. It is then quicker to compare an axis at a time.
	const manyRivals = 8
	for dim := 0; dim < len(theirs) && bits.OnesCount64(rivals) > manyRivals && (leaf+1)*leafSize <= w.len(); dim++ {
		rivals &^= above((*[leafSize]uint64)(w.keys[dim][leaf*leafSize:]), theirs[dim][at])
	}
	for ; rivals != 0; rivals &= rivals - 1 {
		rival := leaf*leafSize + bits.TrailingZeros64(rivals)
		better, worse := 0, 0
		for dim, keys := range w.keys {
			a, b := keys[rival], theirs[dim][at]
			better += one(a < b)
			worse += one(a > b)
		}
		if worse == 0 && better >= needed {
			return true
		}
	}
	return false
}
