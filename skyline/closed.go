package skyline

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/skybeam/skybeam/fd"
	"github.com/skybeam/skybeam/io/block"
)

// subspace is a set of a cube's criteria: bit i stands for criterion i.
type subspace uint64

func (s subspace) size() int { return bits.OnesCount64(uint64(s)) }

func (s subspace) compare(t subspace) int {
	return cmp.Or(cmp.Compare(s.size(), t.size()), cmp.Compare(s, t))
}

// project returns the points as they are in a subspace.
func (p points) project(s subspace) points {
	out := points{make([][]uint64, 0, s.size()), p.rows}
	for ; s != 0; s &= s - 1 {
		out.keys = append(out.keys, p.keys[bits.TrailingZeros64(uint64(s))])
	}
	return out
}

// dependency says that points which agree on one set of criteria agree on another.
type dependency struct{ from, to subspace }

// lattice lists the closed subspaces, which determine no other criterion, a size at a time.
//
// Dependencies can be exponentially many, and a budget often ends among the small subspaces. So it looks only for
// those that the next size needs.
type lattice struct {
	keys         *fd.Table // nil takes every subspace to be closed
	dependencies []dependency
	found        int          // the minimal dependencies so far
	bySize       [][]subspace // those still to come, with repeats
	last         []subspace
}

// newLattice finds dependencies among the keys, so that they have the skyline's own equality.
func newLattice(ctx context.Context, p points, full bool) (_ *lattice, err error) {
	l := &lattice{bySize: make([][]subspace, len(p.keys)+1), last: []subspace{0}}
	if !full {
		b := &block.Block{Schema: fd.HashSchema(len(p.keys)), Rows: p.len()}
		for _, keys := range p.keys {
			b.Columns = append(b.Columns, block.Column{Width: 8, Data: block.AsBytes(keys)})
		}
		l.keys, err = fd.Encode(ctx, b, false)
	}
	return l, err
}

// next returns the closed subspaces of the next size that has any, ascending, or nil after the last.
func (l *lattice) next(ctx context.Context) ([]subspace, error) {
	size, dims := l.last[0].size(), len(l.bySize)-1
	if size == dims {
		return nil, nil
	}
	if err := l.discover(ctx, size+1); err != nil {
		return nil, err
	}
	for _, closed := range l.last {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l.extend(closed)
	}
	size = slices.IndexFunc(l.bySize, func(some []subspace) bool { return some != nil })
	slices.Sort(l.bySize[size])
	l.last, l.bySize[size] = slices.Compact(l.bySize[size]), nil
	return l.last, nil
}

// discover finds the minimal dependencies with at most so many criteria on the left.
func (l *lattice) discover(ctx context.Context, most int) error {
	if l.keys == nil {
		return nil
	}
	found, err := l.keys.Discover(ctx, fd.Options{MaxLHS: most})
	if err != nil {
		return err
	}
	l.found, l.dependencies = len(found), l.dependencies[:0]
	for i, d := range found {
		if i == 0 || d.LHS[0] != found[i-1].LHS[0] {
			l.dependencies = append(l.dependencies, dependency{from: subspace(d.LHS[0])})
		}
		l.dependencies[len(l.dependencies)-1].to |= 1 << d.RHS
	}
	return nil
}

// extend adds the closures of a subspace and each further criterion; every closed subspace is one such. All the
// minimal dependencies within those are known, so one pass over them is enough.
func (l *lattice) extend(s subspace) {
	var constants subspace
	var gained [64]subspace
	for _, d := range l.dependencies {
		switch lacking := d.from &^ s; {
		case lacking == 0:
			constants |= d.to
		case lacking&(lacking-1) == 0:
			gained[bits.TrailingZeros64(uint64(lacking))%64] |= d.to
		}
	}
	for dim := range len(l.bySize) - 1 {
		if closure := s | constants | 1<<dim | gained[dim]; closure != s {
			l.bySize[closure.size()] = append(l.bySize[closure.size()], closure)
		}
	}
}
