package join

import (
	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/transforms/shuffle"
)

// useBatch loads one batch of the tile's left rows. They are taken in order.
func (m *matcher) useBatch(batches []shuffle.Pieces, i int) (err error) {
	if len(batches) == 1 && m.batch.Block != nil {
		return nil
	}
	first := (m.batch.first + m.batch.count) * min(i, 1)
	m.dropBatch()
	if m.ownsBatch = len(batches[i]) != 1; m.ownsBatch {
		m.batch.Block, err = m.loaders[left].Load(batches[i])
	} else {
		m.batch.Block, err = m.loaders[left].View(batches[i][0])
	}
	if err == nil {
		m.batch.first, m.batch.count = first, m.batch.Rows
		m.batch.sites, err = m.locators[left].Sites(m.batch.Block)
	}
	return err
}

func (m *matcher) dropBatch() {
	if m.ownsBatch && m.batch.Block != nil {
		m.batch.Release()
	}
	m.batch = candidates{}
}

// useChunk indexes one chunk of the tile's right rows.
func (m *matcher) useChunk(i int) error {
	if i == m.chunk {
		return nil
	}
	m.drop()
	b, err := m.loaders[right].Load(m.chunks[i])
	if err != nil {
		return err
	}
	c := &candidates{Block: b, count: b.Rows}
	for _, earlier := range m.chunks[:i] {
		c.first += earlier.Rows()
	}
	m.chunk = i
	return m.use(c)
}

func (m *matcher) use(c *candidates) (err error) {
	if c.sites, err = m.locators[right].Sites(c.Block); err != nil {
		return err
	}
	m.index.Reset(m.query.Space, m.query.Shell, c.sites)
	if m.query.Kind.keepsLeft() {
		c.AppendNulls(1)
	}
	m.indexed, m.out.right = c, c.Block
	return m.task.Err()
}

// drop frees the indexed rows.
func (m *matcher) drop() {
	if m.indexed != nil {
		m.out.settle()
		m.indexed.Release()
	}
	m.indexed, m.chunk = nil, -1
}

// useShortlist indexes the right rows, from all chunks, that can be among the nearest to the batch's.
// Those are the nearest within their own chunk. It gives up if they outgrow memory, and fewer left rows would need fewer.
func (m *matcher) useShortlist() (fits bool, _ error) {
	list := m.newShortlist()
	for i := range m.chunks {
		if err := m.useChunk(i); err != nil {
			return false, err
		}
		rows := m.nearest()
		if list.Size()+m.indexed.TakenSize(rows) > m.budget/2 && m.batch.Rows > 1 {
			list.Release()
			return false, nil
		}
		if list.add(m.indexed, rows); list.count > 2*m.query.K*m.batch.Rows {
			m.drop()
			if err := m.use(list); err != nil {
				return false, err
			}
			list = m.newShortlist()
			list.add(m.indexed, m.nearest())
		}
	}
	m.drop()
	return true, m.use(list)
}

// matchHalves matches the batch as two.
func (m *matcher) matchHalves() (err error) {
	whole := m.batch
	defer func() { m.batch = whole }()
	for _, half := range [][2]int{{0, whole.Rows / 2}, {whole.Rows / 2, whole.Rows}} {
		m.batch = candidates{Block: whole.Slice(half[0], half[1]), first: whole.first + half[0], count: half[1] - half[0]}
		if m.batch.sites, err = m.locators[left].Sites(m.batch.Block); err != nil {
			return err
		}
		if err := m.matchBatch(); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) newShortlist() *candidates {
	return &candidates{Block: block.New(m.plan.Layout.Sides[right].Schema()), places: []int32{}}
}

// nearest returns the indexed rows that are nearest to any of the batch's.
func (m *matcher) nearest() []int32 {
	chosen := make([]bool, m.indexed.count)
	_ = m.index.Search(m.batch.sites, m.query.K, func(pairs []grid.Pair) error { // it returns only this function's errors
		for _, p := range pairs {
			chosen[p.Right] = true
		}
		return nil
	})
	m.rows = m.rows[:0]
	for row := range int32(len(chosen)) {
		if chosen[row] {
			m.rows = append(m.rows, row)
		}
	}
	return m.rows
}

// add adds some rows to a shortlist.
func (c *candidates) add(from *candidates, rows []int32) {
	for _, row := range rows {
		c.places = append(c.places, from.placeOf(row))
	}
	c.AppendTake(from.Block, rows)
	c.count = c.Rows
}

// pilesTie reports whether rows that share a point are alike to the join, which needs only the first few.
func (q *query) pilesTie() bool {
	return q.K != grid.All && !q.Flags && q.Space.MoreDims() == 0 && !q.hasErrors() && !q.isTracked()
}

// thinPiles tries to make the right rows one chunk. Of those that share a position, only the first K can be
// anyone's nearest. If the rest are all that fills the tile, it indexes what is left.
func (m *matcher) thinPiles(rights shuffle.Pieces) error {
	list, seen := m.newShortlist(), map[grid.Point]int{}
	place := int32(0)
	for _, piece := range rights {
		b, err := m.loaders[right].View(piece)
		if err != nil {
			return err
		}
		points, err := m.locators[right].Points(b)
		if err != nil {
			return err
		}
		m.rows = m.rows[:0]
		for row, p := range points {
			if !p.IsNowhere() && seen[p] < m.query.K {
				seen[p]++
				m.rows, list.places = append(m.rows, int32(row)), append(list.places, place+int32(row))
			}
		}
		place += int32(b.Rows)
		if list.AppendTake(b, m.rows); list.Size()+list.Rows*grid.IndexBytes > m.budget {
			list.Release()
			return nil
		}
	}
	list.count = list.Rows
	m.chunks, m.chunk = m.chunks[:1], 0
	return m.use(list)
}
