package join

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tiling"
)

type matchFn struct{ bundle flow.Bundle[product] }

func (fn *matchFn) StartBundle(plan, func(flow.Batch), func(int, shuffle.Parcel), func(int, shuffle.Parcel), func(flow.Tally)) {
	fn.bundle.Start("match")
}

func (fn *matchFn) ProcessElement(ctx context.Context, _ int, next func(*shuffle.Parcel) bool, p plan,
	batches func(flow.Batch), ranked, leftovers func(int, shuffle.Parcel), _ func(flow.Tally),
) error {
	fn.bundle.Total = p.rows(left)
	held, tasks := shuffle.Unpack(next, func(t *flow.Task[product], tile int32, pieces shuffle.Pieces) error {
		defer pieces.Discard()
		return matchTile(t, &p, tile, pieces)
	})
	return fn.bundle.Add(ctx, products(batches, ranked, leftovers), held, tasks...)
}

func (fn *matchFn) FinishBundle(ctx context.Context, _ plan,
	batches func(flow.Batch), ranked, leftovers func(int, shuffle.Parcel), tallies func(flow.Tally),
) error {
	return fn.bundle.Finish(ctx, products(batches, ranked, leftovers), tallies)
}

// matcher joins one tile.
type matcher struct {
	*workspace
	task    *flow.Task[product]
	plan    *plan
	query   *query
	tile    int32
	out     *output
	loaders [2]*shuffle.Loader

	batch     candidates // of left rows
	ownsBatch bool       // it is not a loader's view
	ghosts    int        // in the batch

	// The right rows are indexed a chunk at a time. There is usually one.
	chunks  []shuffle.Pieces
	indexed *candidates
	chunk   int // that is indexed, or -1
	budget  int // bytes of a chunk

	pairs int
}

// workspace is the memory that one tile's matcher leaves to the next.
type workspace struct {
	index       grid.Finder
	rivals      rivals
	distances   flow.Histogram
	locators    [2]tiling.Locator
	leftPaired  []bool // for each row of the batch
	rightPaired []bool // for each of the tile's right rows
	rows        []int32
	sums        []grid.Sum
	padded      []grid.Pair
	turns       map[borderName]uint64
}

var workspaces = sync.Pool{New: func() any { return &workspace{turns: map[borderName]uint64{}} }}

// candidates are some of a tile's rows of one side, in their order.
type candidates struct {
	*block.Block
	sites  grid.Sites
	count  int     // of rows, before the null row that may follow them
	first  int     // the position of the first among the tile's, if they are consecutive
	places []int32 // or else that of each
}

func (c *candidates) placeOf(row int32) int32 {
	if c.places != nil {
		return c.places[row]
	}
	return int32(c.first) + row
}

func matchTile(t *flow.Task[product], p *plan, tile int32, pieces shuffle.Pieces) error {
	lefts, rights := pieces.Of(left), pieces.Of(right)
	budget := cmp.Or(p.Query.ChunkBytes, pool.Current().Most()/2)
	m := &matcher{
		workspace: workspaces.Get().(*workspace), task: t, plan: p, query: &p.Query, tile: tile,
		chunks: rights.Chunks(budget, grid.IndexBytes), chunk: -1, budget: budget,
	}
	defer workspaces.Put(m.workspace)
	for side := range m.loaders {
		m.locators[side].Reset(p.Query.Space, &p.Layout.Sides[side])
		m.loaders[side] = shuffle.NewLoader(p.Layout.Sides[side].Schema())
		defer m.loaders[side].Close()
	}
	m.rightPaired = append(m.rightPaired[:0], make([]bool, rights.Rows())...)
	defer m.task.Observe(p.Query.measure().Name, &m.distances)
	defer m.drop()
	defer m.dropBatch()
	alreadyInOrder := p.Layout.Grid.Tiles == 1 && len(m.chunks) == 1
	m.out = newOutput(t, p, int64(tile), p.Ordered && !alreadyInOrder, lefts.Rows()*cmp.Or(m.query.K, 4))
	if len(m.chunks) > 1 && m.query.pilesTie() {
		if err := m.thinPiles(rights); err != nil {
			return err
		}
	}

	// Against several chunks, or as rivals, each batch of left rows costs a pass over the right ones, so it is large.
	batchBytes := 0
	if len(m.chunks) > 1 || m.query.hasRivals() {
		batchBytes = budget / 4
	}
	batches := lefts.Chunks(batchBytes, 32+grid.IndexBytes*min(m.query.K+oneIf(m.query.hasRivals()), 1024))
	if m.query.hasRivals() {
		if err := m.findRivals(batches); err != nil {
			return err
		}
	}
	for i := 0; i < len(batches) && len(lefts) > 0; i++ {
		if err := m.useBatch(batches, i); err != nil {
			return err
		}
		if err := m.matchBatch(); err != nil {
			return err
		}
	}
	if err := m.out.close(); err != nil {
		return err
	}
	if m.query.Reduce == "" && m.query.Kind != Anti {
		t.Count("pairs", m.pairs)
	}
	if p.Query.countsRight() {
		return m.sendLeftovers(rights)
	}
	return nil
}

func (m *matcher) matchBatch() error {
	m.leftPaired, m.ghosts = append(m.leftPaired[:0], make([]bool, m.batch.Rows)...), 0
	if m.query.hasRivals() {
		m.ghosts = m.retireGhosts()
	}
	if m.query.Reduce != "" {
		return m.reduce()
	}
	if m.query.Flags {
		if err := m.sum(grid.TopHat); err != nil {
			return err
		}
	}
	if len(m.chunks) > 1 && m.query.K != grid.All {
		switch fits, err := m.useShortlist(); {
		case err != nil:
			return err
		case !fits:
			return m.matchHalves()
		}
		return m.pair(true)
	}
	for i := range m.chunks {
		if err := m.useChunk(i); err != nil {
			return err
		}
		if err := m.pair(i == len(m.chunks)-1); err != nil {
			return err
		}
		// The next chunk's pairs start again from the first left row, and a ranker wants them ascending.
		if len(m.chunks) > 1 {
			if err := m.out.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// pair writes the pairs of the batch's rows with the indexed right ones. If those are the last that they
// will meet, the rows that are in no pair are settled too.
func (m *matcher) pair(last bool) error {
	b := m.batch.Block
	next := int32(0) // the first left row that has not had its turn
	padding := last && m.query.Kind.keepsLeft()
	write := func(pairs []grid.Pair, end int32) error {
		if padding {
			pairs = m.pad(pairs, next, end)
		}
		next = end
		return m.write(b, pairs)
	}
	err := m.index.Search(m.batch.sites, m.query.K, func(pairs []grid.Pair) error {
		end := pairs[len(pairs)-1].Left + 1
		if m.query.Self {
			pairs = m.withoutSelf(b, pairs)
		}
		if m.query.Unique {
			pairs = m.mutual(pairs)
		}
		m.pairs += len(pairs)
		for _, p := range pairs {
			m.leftPaired[p.Left], m.rightPaired[m.indexed.placeOf(p.Right)] = true, true
		}
		if m.query.Kind == Anti {
			pairs = nil
		}
		for _, p := range pairs {
			m.distances.Add(p.Distance)
		}
		return write(pairs, end)
	})
	if err != nil || !last {
		return err
	}
	if m.task.Advance(b.Rows - m.ghosts); !m.query.Self {
		matched := -m.ghosts
		for _, paired := range m.leftPaired {
			matched += oneIf(paired)
		}
		m.task.Count("left_matched", matched)
	}
	return write(nil, int32(b.Rows))
}

func (m *matcher) withoutSelf(b *block.Block, pairs []grid.Pair) []grid.Pair {
	lefts, rights := b.LastInt64s(), m.indexed.LastInt64s()
	kept := pairs[:0]
	for _, p := range pairs {
		if l, r := lefts[p.Left], rights[p.Right]; l < r || l > r && !m.query.Once {
			kept = append(kept, p)
		}
	}
	return kept
}

// pad pairs each left row from lo to hi that has no pair with the null row.
func (m *matcher) pad(pairs []grid.Pair, lo, hi int32) []grid.Pair {
	m.padded = m.padded[:0]
	for row := lo; row < hi; row++ {
		if !m.leftPaired[row] {
			m.padded = append(m.padded, grid.Pair{Left: row, Right: int32(m.indexed.count)})
		}
		for ; len(pairs) > 0 && pairs[0].Left == row; pairs = pairs[1:] {
			m.padded = append(m.padded, pairs[0])
		}
	}
	return m.padded
}

func (m *matcher) write(b *block.Block, pairs []grid.Pair) error {
	o := m.out
	for len(pairs) > 0 {
		room, err := o.room(rowBytes(b) + rowBytes(m.indexed.Block))
		if err != nil {
			return err
		}
		some := pairs[:min(room, len(pairs))]
		m.rows = slices.Grow(m.rows[:0], 2*len(some))[:2*len(some)]
		lefts, rights := m.rows[:len(some)], m.rows[len(some):]
		for i, p := range some {
			lefts[i], rights[i] = p.Left, p.Right
		}
		n := o.fit(b, lefts)
		if m.query.Kind != Anti {
			n = o.fit(m.indexed.Block, rights[:n])
		}
		some, pairs, lefts, rights = some[:n], pairs[n:], lefts[:n], rights[:n]
		if o.take(left, b, lefts); m.query.Flags {
			m.writeFlags(some)
		}
		if m.query.Kind == Anti {
			continue
		}
		distances := block.Extend[float64](o.added(), len(some))
		for i, p := range some {
			distances[i] = p.Distance
		}
		o.putOff(rights)
		if m.query.Kind.keepsLeft() {
			levels := make([]uint8, len(some))
			for i, row := range rights {
				if int(row) < m.indexed.count {
					levels[i] = 1
				}
			}
			o.added().SetLevels(levels)
		}
	}
	return m.task.Err()
}

// sum weighs the neighbours of each of the batch's rows.
func (m *matcher) sum(kernel grid.Kernel) error {
	m.sums = append(m.sums[:0], make([]grid.Sum, m.batch.Rows)...)
	for i := range m.chunks {
		if err := m.useChunk(i); err != nil {
			return err
		}
		m.index.AddSums(m.batch.sites, kernel, m.sums)
	}
	return nil
}

func (m *matcher) reduce() error {
	b, points, kernel := m.batch.Block, m.batch.sites.Points, grid.TopHat
	if m.query.Reduce == Density {
		kernel = grid.Epanechnikov
	}
	if err := m.sum(kernel); err != nil {
		return err
	}
	m.task.Advance(b.Rows)
	foundItself := m.query.Shell.Min <= m.query.Space.Tolerance()
	volume := m.query.Space.EpanechnikovVolume(m.query.Shell.Max)
	for lo := 0; lo < b.Rows; lo += len(m.rows) {
		room, err := m.out.room(rowBytes(b))
		if err != nil {
			return err
		}
		m.rows = m.rows[:0]
		for row := lo; row < min(lo+room, b.Rows); row++ {
			m.rows = append(m.rows, int32(row))
		}
		m.rows = m.rows[:m.out.fit(b, m.rows)]
		for _, row := range m.rows {
			sum := m.sums[row]
			if foundItself && !points[row].IsNowhere() {
				sum = sum.LessOne()
			}
			if kernel == grid.TopHat {
				block.Append(m.out.added(), sum.Count())
			} else {
				block.Append(m.out.added(), sum.Float64()/volume)
			}
		}
		m.out.take(left, b, m.rows)
	}
	return m.task.Err()
}
