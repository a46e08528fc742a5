package skyline

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/skybeam/skybeam/io/pool"
)

// skyline returns the rows of the points that no other beats, in the points' order.
func (p points) skyline(ctx context.Context, rule Rule) ([]int32, error) {
	p, err := p.thin(ctx, rule)
	if err != nil {
		return nil, err
	}
	positions, err := p.unbeaten(ctx, rule, nil)
	gather(positions, p.rows, positions)
	return positions, err
}

// thin drops the points that the best of a sample beat, for as long as that pays.
func (p points) thin(ctx context.Context, rule Rule) (points, error) {
	const sampleShare, worthwhile = 16, 8 * leafSize
	for before := 2 * p.len(); p.len() >= worthwhile && 2*p.len() <= before; {
		before = p.len()
		s, err := newSieve(ctx, p.sample(min(p.len()/sampleShare, mostSampled)), rule)
		if err != nil || s.champion == nil {
			return p, err
		}
		positions, err := s.pass(ctx, p)
		if s.release(); err != nil {
			return p, err
		}
		p = p.take(positions)
	}
	return p, nil
}

// unbeaten returns the ascending positions of the points that no rival beats. With no rivals given, the points
// are their own.
func (p points) unbeaten(ctx context.Context, rule Rule, rivals *points) ([]int32, error) {
	if p.len() <= fewPoints && rivals == nil {
		return p.compareAll(rule), nil
	}
	if rivals != nil && rivals.len() == 0 {
		return ascending(p.len()), nil
	}
	// Equal points are all each other's candidates, and none beats another, so one stands for all.
	firsts, firstOf := p.distinct()
	own := newField(points{p.keys, ascending(p.len())}.arrange(firsts))
	others := own
	if rivals != nil {
		firsts, _ = rivals.distinct()
		others = newField(rivals.arrange(firsts))
	}
	if err := own.face(ctx, others, rule); err != nil {
		return nil, err
	}
	won := make([]bool, p.len())
	for _, at := range own.live.positions() {
		won[own.rows[at]] = true
	}
	positions := firstOf[:0]
	for i, first := range firstOf {
		if won[first] {
			positions = append(positions, int32(i))
		}
	}
	return positions, nil
}

// reaching returns the positions of the points that are on no axis worse than all of some others.
func (p points) reaching(others points) []int32 {
	positions := ascending(p.len() * min(others.len(), 1))
	for dim := 0; dim < len(p.keys) && len(positions) > 0; dim++ {
		keys, ceiling := p.keys[dim], slices.Max(others.keys[dim])
		positions = slices.DeleteFunc(positions, func(at int32) bool { return keys[at] > ceiling })
	}
	return positions
}

// Up to this many points, comparing every pair takes less time than indexing them.
const fewPoints = leafSize

func (p points) compareAll(rule Rule) []int32 {
	all := markAll(p.len())
	if len(all) == 0 {
		return nil
	}
	w, live := window{points: p, rule: rule}, all[0]
	for i := range p.len() {
		// Few are no worse on each of the first axes.
		var buffer [leafSize]uint8
		rivals := spellOut(&buffer, live&^(1<<i))
		for dim := 0; dim < len(p.keys) && len(rivals) > 0; dim++ {
			rivals = keepWithin(rivals, p.keys[dim], 0, p.keys[dim][i])
		}
		if slices.ContainsFunc(rivals, func(rival uint8) bool { return w.beats(0, 1<<rival, p, i) }) {
			live &^= 1 << i
		}
	}
	return marks{live}.positions()
}

func ascending(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// field is arranged points, with the boxes of their leaves and windows.
type field struct {
	points
	live                    marks
	floors, ceilings, roofs []uint64 // the least and greatest keys of each leaf, and the greatest of each window
}

func newField(p points) *field {
	dims := len(p.keys)
	f := &field{points: p, live: markAll(p.len())}
	f.floors, f.ceilings = make([]uint64, len(f.live)*dims), make([]uint64, len(f.live)*dims)
	f.roofs = make([]uint64, f.windows()*dims)
	for dim, keys := range p.keys {
		for leaf := range f.live {
			some := keys[leaf*leafSize : min(len(keys), (leaf+1)*leafSize)]
			ceiling, roof := slices.Max(some), &f.roofs[leaf/leafSize*dims+dim]
			f.floors[leaf*dims+dim], f.ceilings[leaf*dims+dim], *roof = slices.Min(some), ceiling, max(*roof, ceiling)
		}
	}
	return f
}

func (f *field) windows() int { return (f.len() + windowSize - 1) / windowSize }

// face unmarks the points that any of the others beats. A point that is beaten need not be tried against the rest,
// since what beat it beats all that it does. So the order in which goroutines get there changes nothing.
func (f *field) face(ctx context.Context, others *field, rule Rule) error {
	dims := len(f.keys)
	return each(ctx, others.windows(), func(i int) {
		p := others.slice(i*windowSize, min(others.len(), (i+1)*windowSize))
		live := markAll(p.len())
		for leaf := range live {
			live[leaf] = atomic.LoadUint64(&others.live[i*leafSize+leaf])
		}
		w, pr := newWindow(p, live, rule), new(probe)
		defer w.release()
		for j := range f.windows() {
			if !w.reaches(f.roofs[j*dims:]) {
				continue
			}
			for leaf := j * leafSize; leaf < min(len(f.live), (j+1)*leafSize); leaf++ {
				before := atomic.LoadUint64(&f.live[leaf])
				if before == 0 || !w.reaches(f.ceilings[leaf*dims:]) {
					continue
				}
				if after := w.strike(f.points, leaf, before, f.floors[leaf*dims:], pr); after != before {
					atomic.AndUint64(&f.live[leaf], after)
				}
			}
		}
	})
}

// reaches reports whether the window may beat any point of a box.
func (w *window) reaches(ceiling []uint64) bool {
	short := 0
	for dim, key := range w.low {
		short |= one(ceiling[dim] < key) | one(ceiling[dim] == key)&int(w.rule)
	}
	return short == 0
}

// each is pool.Each, without a goroutine for a lone call.
func each(ctx context.Context, n int, f func(i int)) error {
	if n == 1 {
		f(0)
		return ctx.Err()
	}
	return pool.Each(ctx, n, func(i int) error {
		f(i)
		return nil
	})
}
