package fd

import (
	"cmp"
	"context"
	"math"
	"math/bits"
)

// hitter lists minimal hitting sets by Murakami and Uno's MMCS. It grows a set by the columns of one edge
// that is not yet hit, and backs out once a chosen column is no longer the only one to hit some edge. Sets
// of edges are bitmaps, which share Set's operations.
type hitter struct {
	ctx     context.Context
	visit   func(Set) bool
	columns int
	most    int
	steps   int

	chosen, allowed Set
}

// hypergraph is the edges that matter below some point of the search.
type hypergraph struct {
	edges  []uint64 // end to end, smallest first
	hitBy  []uint64 // for each column, a bitmap of edges
	stride int      // words in such a bitmap
	// levels has bitmaps for each depth: for each chosen column the edges that only it hits, and last those that none does.
	levels  [][]uint64
	smaller *hypergraph // keeps the memory for narrow
}

// index prepares the bitmaps, once the edges are there.
func (g *hypergraph) index(columns int) {
	words := setWords(columns)
	g.stride = (len(g.edges)/words + 63) / 64
	hitBy := sized(&g.hitBy, columns*g.stride)
	for group := range g.stride {
		some := g.edges[64*group*words : min(len(g.edges), 64*(group+1)*words)]
		for word := 0; 64*word < columns; word++ {
			var square [64]uint64
			for i := range len(some) / words {
				square[i] = some[i*words+word]
			}
			transpose(&square)
			for c := 64 * word; c < min(64*word+64, columns); c++ {
				hitBy[c*g.stride+group] = square[c%64]
			}
		}
	}
}

func (g *hypergraph) level(depth int) []uint64 {
	for len(g.levels) <= depth {
		g.levels = append(g.levels, nil)
	}
	return sized(&g.levels[depth], (depth+1)*g.stride)
}

// narrow returns the graph without the edges that several chosen columns hit, if few are left. Deep in a search that
// makes every bitmap a few words long.
func (g *hypergraph) narrow(depth, columns int) *hypergraph {
	here, words := g.level(depth), setWords(columns)
	if g.stride < 8 || 3*Set(here).Len() > 64*g.stride {
		return g
	}
	g.smaller = cmp.Or(g.smaller, new(hypergraph))
	s := g.smaller
	s.edges = s.edges[:0]
	// Those of one bitmap stay together and in order.
	ends := make([]int, depth+2)
	for k := range depth + 1 {
		for _, edge := range nth(here, g.stride, k).Columns() {
			s.edges = append(s.edges, nth(g.edges, words, edge)...)
		}
		ends[k+1] = len(s.edges) / words
	}
	s.index(columns)
	there := s.level(depth)
	clear(there)
	for k := range depth + 1 {
		for edge := ends[k]; edge < ends[k+1]; edge++ {
			nth(there, s.stride, k).Add(edge)
		}
	}
	return s
}

// hittingSets visits each minimal left side of one right side, until visit returns false or ctx ends. The set
// is valid only during the visit. It takes over the memory of g.
func (e *Evidence) hittingSets(ctx context.Context, g *hypergraph, rhs int, visit func(Set) bool) {
	words := setWords(e.Columns)
	h := hitter{ctx: ctx, visit: visit, columns: e.Columns, most: cmp.Or(e.Options.MaxLHS, e.Columns)}
	h.chosen, h.allowed = NewSet(e.Columns), Options{}.targets(e.Columns)
	h.allowed.remove(rhs)
	g.edges = g.edges[:0]
	for i := range e.pairs() {
		switch edge := nth(e.Sets, words, i); {
		case !nth(e.Minimal, words, i).has(rhs):
		case h.most > 1 || len(g.edges) == 0:
			g.edges = append(g.edges, edge...)
		case !h.allowed.intersect(h.allowed, edge): // a lone column is in every edge, so the rest need no index
			return
		}
	}
	if len(g.edges) == 0 {
		visit(h.chosen)
		return
	}
	g.index(e.Columns)
	for group, unhit := 0, g.level(0); group < g.stride; group++ {
		unhit[group] = ^uint64(0) >> max(0, 64*(group+1)-len(g.edges)/words)
	}
	h.grow(g, 0)
}

// grow extends a set of depth columns that leaves some edge unhit. It returns false to end the search.
func (h *hitter) grow(g *hypergraph, depth int) bool {
	if h.steps++; h.steps%256 == 0 && h.ctx.Err() != nil {
		return false
	}
	here, last := g.level(depth), depth+1 == h.most
	branches := append(make(Set, 0, 8), h.allowed...)
	if unhit := nth(here, g.stride, depth); last && !g.chooseLast(branches, unhit) || !last && !g.chooseBranches(branches, unhit, h.allowed) {
		return true
	}
	// Narrowing costs as much as some steps do, so it waits until that many have been taken from here.
	narrowAt := h.steps + 16*len(branches)
	h.allowed.subtract(h.allowed, branches)
	for i, word := range branches {
		for ; word != 0; word &= word - 1 {
			if h.steps > narrowAt && depth > 0 {
				g, narrowAt = g.narrow(depth, h.columns), math.MaxInt
				here = g.level(depth)
			}
			column := i<<6 + bits.TrailingZeros64(word)
			hit, unhit := nth(g.hitBy, g.stride, column), nth(here, g.stride, depth)
			hitsAll := unhit.within(hit)
			useful := hitsAll || !last
			for k := 0; k < depth && useful; k++ {
				useful = !nth(here, g.stride, k).within(hit)
			}
			if !useful {
				continue // nor can it join any larger set below here
			}
			if h.chosen.Add(column); hitsAll && !h.visit(h.chosen) {
				return false
			}
			if !hitsAll {
				next := g.level(depth + 1)
				for k := range depth {
					nth(next, g.stride, k).subtract(nth(here, g.stride, k), hit)
				}
				nth(next, g.stride, depth).intersect(unhit, hit)
				if nth(next, g.stride, depth+1).subtract(unhit, hit); !h.grow(g, depth+1) {
					return false
				}
			}
			h.chosen.remove(column)
			h.allowed.Add(column)
		}
	}
	h.allowed.unite(branches)
	return true
}

// chooseBranches finds the allowed columns of an unhit edge that has few, and reports whether there are any.
func (g *hypergraph) chooseBranches(branches, unhit, allowed Set) bool {
	fewest, tried := 64*len(branches)+1, 0
	for i, word := range unhit {
		for ; word != 0; word &= word - 1 {
			edge, n := nth(g.edges, len(branches), i<<6+bits.TrailingZeros64(word)), 0
			for k, w := range edge {
				n += bits.OnesCount64(w & allowed[k])
			}
			if n < fewest {
				fewest = n
				branches.intersect(edge, allowed)
			}
			if tried++; tried == edgesToTry || fewest <= 1 {
				return fewest > 0
			}
		}
	}
	return true
}

const edgesToTry = 24

// chooseLast is chooseBranches for a last column, which has to be in every unhit edge. It whittles the allowed ones down
// for as long as that costs less than trying those that are left.
func (g *hypergraph) chooseLast(branches, unhit Set) bool {
	tried := 0
	for i, word := range unhit {
		for ; word != 0; word &= word - 1 {
			if !branches.intersect(branches, nth(g.edges, len(branches), i<<6+bits.TrailingZeros64(word))) {
				return false
			}
			if tried++; tried%edgesToTry == 0 && 8*tried*len(branches) > branches.Len()*(g.stride-i) {
				return true
			}
		}
	}
	return true
}

// transpose exchanges bit j of word i with bit i of word j, by swapping ever smaller corners.
func transpose(square *[64]uint64) {
	for side, low := 32, uint64(1<<32-1); side > 0; side, low = side/2, low^low<<(side/2) {
		for i := 0; i < 64; i = (i + side + 1) &^ side {
			a, b := &square[i], &square[(i+side)&63]
			swapped := (*a>>(side&63) ^ *b) & low
			*a, *b = *a^swapped<<(side&63), *b^swapped
		}
	}
}
