package search

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skybeam/skybeam/grid/healpix"
	"github.com/skybeam/skybeam/grid/region"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/query"
)

// run is one running of a search.
type run struct {
	*Search
	ctx       context.Context
	emit      func(*block.Block) error
	selection catalog.Selection
	tasks     tasks
	filters   spares[query.Filter]
	visits    spares[visit]

	files map[int]*FileReport
	bytes atomic.Int64

	mu      sync.Mutex
	nearest []candidate // by region, if any is a POINT
	failed  error       // of a task that a search for the nearest waited for
}

// spares are what a run's tasks have done with. A sync.Pool would keep its run alive through two collections, and a
// server has a run for each request.
type spares[T any] struct {
	mu   sync.Mutex
	list []*T
}

// take returns nil if there is none.
func (s *spares[T]) take() (spare *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.list) - 1; n >= 0 {
		spare, s.list = s.list[n], s.list[:n]
	}
	return spare
}

func (s *spares[T]) put(spare *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = append(s.list, spare)
}

// Run yields the answer in blocks that are the caller's to keep, one at a time. Rows follow their regions, and within
// a region the table. Those of several regions are sorted within a worker's share of memory, and beyond that through
// scratch.Put. An error from yield ends the search, and is returned.
func (s *Search) Run(ctx context.Context, yield func(*block.Block) error) (report Report, err error) {
	r := &run{Search: s, ctx: ctx, emit: yield, files: map[int]*FileReport{}, tasks: tasks{helpers: s.table.helpers}}
	if t := s.table; t.indexed != nil && len(s.needs) > 0 {
		if r.selection, err = t.indexed.Select(ctx, s.needs); err != nil {
			return report, err
		}
	}
	var sorter *order.Sorter
	if len(s.Regions) > 1 {
		tag := s.Schema.Fields[len(s.Schema.Fields)-1-min(1, len(s.Names))].Name
		sorter = order.NewSorter(s.Schema, order.By(tag), pool.Current().Share()/4, 8*len(s.Regions))
		r.emit = sorter.Add
	}
	err = r.search()
	for sorter != nil && err == nil {
		var b *block.Block
		if b, err = sorter.Next(pool.Current().Share() / 12); b == nil {
			break
		}
		err = yield(b)
	}
	return r.report(), err
}

func (r *run) search() error {
	if len(r.Regions) == 0 && !r.Tagged {
		return r.tasks.finish(r.walkAll())
	}
	l := launches.Get().(*launch)
	defer launches.Put(l)
	probes, err := r.table.probesOf(r.ctx, r.Regions, l)
	if err != nil {
		return err
	}
	var points []probe
	probes = slices.DeleteFunc(probes, func(p probe) bool {
		isPoint := p.cells == healpix.Sky && r.Regions[p.number].Shape() == region.Point // whose reach has no end
		if isPoint {
			points = append(points, p)
		}
		return isPoint
	})
	if err := r.tasks.finish(r.walk(probes, nil, (*visit).collect)); err != nil || len(points) == 0 {
		return err
	}
	return r.findNearest(points)
}

// walk starts work on each chunk that some of the probes reach.
func (r *run) walk(probes []probe, shrink func([]probe), work func(*visit, []probe) error) error {
	t := r.table
	// What is in memory is searched sooner than its cells are tested.
	reaching := func(at place, e *extent, probes []probe) []probe {
		cells, n := !t.cache.has(at), 0
		for i := range probes {
			if p := &probes[i]; isRound(p) && !cells || e.touches(p, &r.Regions[p.number], cells) {
				if i > n {
					*p, probes[n] = probes[n], *p
				}
				n, cells = n+1, false
			}
		}
		return probes[:n]
	}
	partitions := descent{&t.tree, &t.space, shrink, func(number int, probes []probe) error {
		if !r.wants(number) {
			return nil
		}
		if probes = reaching(place{number, footer}, &t.tree.leaves[number], probes); len(probes) == 0 {
			return nil
		}
		f, wanted, err := r.open(number)
		if err != nil {
			return err
		}
		chunks := descent{&f.tree, &t.space, shrink, func(chunk int, probes []probe) error {
			if !wanted(chunk) {
				return nil
			}
			if probes = reaching(place{number, chunk}, &f.tree.leaves[chunk], probes); len(probes) == 0 {
				return nil
			}
			return r.start(f, chunk, probes, func(v *visit) error { return work(v, v.probes) })
		}}
		return chunks.run(probes)
	}}
	return partitions.run(probes)
}

// walkAll is walk for a search that has no region.
func (r *run) walkAll() error {
	for number := range r.table.partitions {
		if !r.wants(number) {
			continue
		}
		f, wanted, err := r.open(number)
		for chunk := 0; err == nil && chunk < len(f.chunks); chunk++ {
			if wanted(chunk) {
				err = r.start(f, chunk, nil, (*visit).collectAll)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) isIndexed(partition int) bool {
	return r.table.indexed != nil && partition < len(r.table.indexed.Partitions)
}

func (r *run) wants(partition int) bool {
	if !r.Shard.has(partition) || r.isIndexed(partition) && !r.selection.HasPartition(partition) {
		return false
	}
	p, ok := r.table.isByPixel(partition)
	return !ok || p.MayMeet(r.needs, r.table.position)
}

// open returns a partition, and a test of whether a chunk of it can have rows that meet the condition.
func (r *run) open(number int) (f *file, wanted func(chunk int) bool, err error) {
	if f, err = r.table.file(r.ctx, number, &r.bytes); err != nil {
		return nil, nil, err
	}
	if r.files[number] == nil {
		r.files[number] = &FileReport{Path: f.info.Path, Groups: len(f.chunks), number: number, chunks: f.chunks}
	}
	var zones [][]source.Zone
	for i := 0; i < len(r.needs) && f.footer != nil; i++ {
		zones = append(zones, f.footer.Zones(r.needs[i].Column))
	}
	return f, func(chunk int) bool {
		group := f.chunks[chunk].group
		for i := range zones {
			if zones[i] != nil && !r.needs[i].Admits(zones[i][group]) {
				return false
			}
		}
		return f.chunks[chunk].rows > 0 && (!r.isIndexed(number) || r.selection.HasGroup(number, group))
	}, nil
}

// file returns a partition's description, from memory if it is there.
func (t *Table) file(ctx context.Context, number int, read *atomic.Int64) (*file, error) {
	at := place{number, footer}
	e := t.cache.get(at)
	e.Lock()
	defer e.Unlock()
	if e.file == nil {
		f, err := t.openFile(ctx, number, read)
		if err != nil {
			return nil, err
		}
		e.file = f
		t.cache.grow(at, e, f.bytes(len(t.schema.Fields)))
	}
	return e.file, nil
}

func (r *run) start(f *file, chunk int, probes []probe, work func(*visit) error) error {
	if report := r.files[f.number]; !slices.Contains(report.Read, chunk) {
		report.Read = append(report.Read, chunk)
	}
	v := r.visits.take()
	if v == nil {
		v = new(visit)
	}
	v.run, v.file, v.chunk, v.at, v.probes = r, f, &f.chunks[chunk], place{f.number, chunk}, append(v.probes[:0], probes...)
	return cmp.Or(r.ctx.Err(), r.tasks.add(func(turn func() error) error {
		v.entry, v.turn = r.table.cache.get(v.at), turn
		defer v.close()
		return work(v)
	}))
}
