package search

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/astrometry"
	"github.com/skybeam/skybeam/grid/region"
	"github.com/skybeam/skybeam/io/block"
)

// visit is a run's work on one chunk.
type visit struct {
	*run
	file  *file
	chunk *chunk
	at    place
	entry *entry
	turn  func() error

	spent []*block.Block

	// The run's visits pass these on to each other, since fresh memory would cost a batch of small regions dearly.
	probes        []probe
	balls         []grid.Ball
	rows, regions []int32      // what has been found, and not yet given
	out           *block.Block // if the rows are to be sorted, and so are copied
}

// close gives back the memory of what was read, unless the table keeps that.
func (v *visit) close() {
	for i := 0; i < len(v.spent) && v.table.cache == nil; i++ {
		v.spent[i].Release()
	}
	visits := &v.visits
	*v = visit{probes: v.probes, balls: v.balls, rows: v.rows[:0], regions: v.regions[:0], out: v.out}
	visits.put(v)
}

// whole returns some fields of all the chunk's rows, read-only, or errHeavy.
func (v *visit) whole(want fields) (*block.Block, error) {
	v.entry.Lock()
	defer v.entry.Unlock()
	return v.load(want)
}

// load is whole for a caller that holds the entry's lock. The position is never too heavy.
func (v *visit) load(want fields) (*block.Block, error) {
	e, missing := v.entry, fields{Schema: new(block.Schema)}
	for i, number := range want.numbers {
		if _, ok := e.columns[number]; !ok {
			missing.Fields, missing.numbers = append(missing.Fields, want.Fields[i]), append(missing.numbers, number)
		}
	}
	if len(missing.numbers) > 0 {
		most := math.MaxInt
		if want.Schema != v.position.Schema {
			if most = v.table.chunkBytes * 3 / 2; e.heavy != nil && slices.Equal(e.heavy, missing.numbers) {
				return nil, errHeavy
			}
			for _, columns := range e.columns {
				most -= (&block.Block{Columns: columns}).Size()
			}
		}
		b, err := v.read(missing.Schema, most)
		if errors.Is(err, errHeavy) {
			e.heavy = missing.numbers
		}
		if err != nil {
			return nil, err
		}
		if v.spent, e.rows = append(v.spent, b), b.Rows; e.columns == nil {
			e.columns = map[int][]block.Column{}
		}
		size := b.Size()
		for i, number := range missing.numbers {
			lo, hi := b.Schema.Span(i)
			e.columns[number] = b.Columns[lo:hi]
		}
		for i := range b.Columns {
			size += cap(b.Columns[i].Data) - len(b.Columns[i].Data) + 256
		}
		v.table.cache.grow(v.at, e, int64(size))
	}
	b := &block.Block{Schema: want.Schema, Rows: e.rows, Columns: make([]block.Column, 0, len(want.numbers))}
	for _, number := range want.numbers {
		b.Columns = append(b.Columns, e.columns[number]...)
	}
	return b, nil
}

// sites returns the chunk's positions. They get a tree if the table has kept the chunk since an earlier search, or if
// the probes will pay for it at once. So a chunk that is wanted only once costs no more than reading it.
func (v *visit) sites(probes []probe) (*sites, error) {
	e, space := v.entry, v.table.space
	e.Lock()
	defer e.Unlock()
	if e.sites != nil {
		return e.sites, nil
	}
	hot := v.table.cache.has(v.at)
	b, err := v.load(v.position)
	if err != nil {
		return nil, err
	}
	s := new(sites)
	if s.points, s.coordinates, err = new(astrometry.Reader).Points(b, space, v.table.position); err != nil {
		return nil, v.blame(err, func(row int) int32 { return int32(row) })
	}
	if hot || v.paysForTree(s.points, probes) {
		e.sites, s.tree, s.points = s, grid.NewTree(space, s.points), nil
		size := s.tree.Bytes()
		for _, f := range b.Schema.Fields {
			if f.Type != block.Float64Type || f.Repetition != block.Required || !astrometry.IsPlain(f, !space.IsSky()) {
				size += 8 * b.Rows // the coordinates may not be the column's own memory
			}
		}
		v.table.cache.grow(v.at, e, int64(size))
	}
	return s, nil
}

// paysForTree reports whether there are many probes, or many points to test against polygons.
func (v *visit) paysForTree(points []grid.Point, probes []probe) bool {
	const manyProbes = 48
	tests := 0
	for i := 0; i < len(probes) && len(probes) <= manyProbes; i++ {
		if p := &probes[i]; v.Regions[p.number].Shape() == region.Polygon {
			v.table.space.Scan(&grid.Walk{Ball: p.Ball, Visit: func(int32, *grid.Point, bool) { tests++ }}, points)
		}
	}
	return len(probes) > manyProbes || tests > len(points)/4
}

// blame adds the file and the row to the error of a cell. It is told which row of the chunk that of a block is.
func (v *visit) blame(err error, inChunk func(row int) int32) error {
	bad, ok := errors.AsType[*block.CellError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("%s: row %d, %w", v.file.info.Path, v.chunk.first+int64(inChunk(bad.Row))+1, err)
}

func (s *sites) search(space *grid.Space, w *grid.Walk) {
	if s.tree != nil {
		s.tree.Search(w)
	} else {
		space.Scan(w, s.points)
	}
}

var batches = sync.Pool{New: func() any { return new(grid.Batch) }}

// collect gives the chunk's rows that are in the probes' regions.
func (v *visit) collect(probes []probe) error {
	const fewest, mostHits = 4, 1 << 20
	s, err := v.sites(probes)
	for len(probes) > 0 && err == nil {
		n := 0
		for s.tree != nil && !v.table.space.IsPeriodic() && n < len(probes) && int64(n)*v.chunk.rows < mostHits && isRound(&probes[n]) {
			n++
		}
		if n >= fewest {
			err = v.collectBatch(s, probes[:n])
		} else {
			n, err = 1, v.collectOne(s, &probes[0])
		}
		probes = probes[n:]
	}
	if err != nil {
		return err
	}
	return v.give(true)
}

func (v *visit) collectOne(s *sites, p *probe) error {
	r, space := &v.Regions[p.number], &v.table.space
	w := grid.Walk{Ball: p.Ball, Visit: func(row int32, point *grid.Point, inside bool) {
		if inside || r.Contains(space, &p.Centre, point, s.coordinates, row) {
			v.rows, v.regions = append(v.rows, row), append(v.regions, p.number)
		}
	}}
	if !isRound(p) {
		w.Relate = r.Relate
	}
	before := len(v.rows)
	s.search(space, &w)
	slices.Sort(v.rows[before:])
	return v.giveIfFull()
}

func (v *visit) digest(s *sites) *grid.Digest {
	v.entry.Lock()
	defer v.entry.Unlock()
	if s.digest == nil {
		s.digest = grid.NewDigest(s.tree)
		v.table.cache.grow(v.at, v.entry, int64(s.digest.Bytes()))
	}
	return s.digest
}

func (v *visit) collectBatch(s *sites, probes []probe) error {
	batch, space := batches.Get().(*grid.Batch), &v.table.space
	defer batches.Put(batch)
	v.balls = v.balls[:0]
	for i := range probes {
		v.balls = append(v.balls, probes[i].Ball)
	}
	hits := batch.Search(v.digest(s), v.balls)
	room := min(len(hits), int(v.chunk.rows))
	v.rows, v.regions = slices.Grow(v.rows, room), slices.Grow(v.regions, room)
	for _, hit := range hits {
		p, row := &probes[hit.Ball()], hit.Row()
		if !hit.IsSure() {
			point, coordinates := make([]grid.Point, 1), make([][]float64, len(s.coordinates))
			for axis := range coordinates {
				coordinates[axis] = s.coordinates[axis][row:][:1]
			}
			if space.Points(coordinates, point) != nil || !v.Regions[p.number].Contains(space, &p.Centre, &point[0], s.coordinates, row) {
				continue
			}
		}
		v.rows, v.regions = append(v.rows, row), append(v.regions, p.number)
		if err := v.giveIfFull(); err != nil {
			return err
		}
	}
	return nil
}

// giveIfFull keeps regions that overlap from making many times the chunk.
func (v *visit) giveIfFull() error {
	if int64(len(v.rows)) < v.chunk.rows {
		return nil
	}
	return v.give(true)
}

// collectAll gives the chunk's rows that meet the condition.
func (v *visit) collectAll() (err error) {
	if v.rows, err = v.meeting(); err != nil {
		return err
	}
	return v.give(false)
}
