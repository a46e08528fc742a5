package fd

import (
	"cmp"
	"context"
	"slices"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
)

// Discover returns all minimal dependencies, or keys, among a block's fields: the smallest first, and then
// in the order of the fields. It uses every worker of the process's pool.
func Discover(ctx context.Context, b *block.Block, o Options) ([]Dependency, error) {
	if err := cmp.Or(o.Validate(), o.CheckWidth(len(b.Schema.Fields))); err != nil {
		return nil, err
	}
	t, err := Encode(ctx, b, o.DistinctNulls)
	if err != nil {
		return nil, err
	}
	return t.Discover(ctx, o)
}

// Discover is the package's Discover, for several searches of one table. Its nulls are as they were encoded.
func (t *Table) Discover(ctx context.Context, o Options) ([]Dependency, error) {
	if o.MaxError > 0 {
		found, _, err := (&Approximation{Options: o, Rows: int64(t.rows)}).Search(ctx, t, false, nil)
		return found, err
	}
	e := Evidence{Options: o, Columns: t.width}
	if err := e.Examine(ctx, t, nil); err != nil {
		return nil, err
	}
	return e.Dependencies(ctx)
}

// Examine adds evidence from a table until every dependency that the evidence allows holds in it. If progress
// is not nil, it hears from any goroutine of the candidates that are listed, some of them in several rounds.
func (e *Evidence) Examine(ctx context.Context, t *Table, progress func(candidates int)) error {
	const fewRows, firstBatch = 400, 1 << 15
	// Comparing every pair spares listing the candidates, which takes long where there is much evidence. But under
	// a bound on the left side, most of what that adds would bear on no candidate.
	longList := e.Options.MaxLHS == 0 && t.rows*t.rows <= 64*len(e.Sets)
	if t.rows <= fewRows && t.width <= 64 && (len(e.Sets) == 0 || longList) {
		var pairs pairSets
		pairs.addAll(t, t.allRows())
		e.Add(pairs.sets)
		return nil
	}
	if len(e.Sets) == 0 {
		if err := e.seed(ctx, t); err != nil {
			return err
		}
	}
	s, checked, limit := search{Evidence: e, table: t, settled: new(node)}, 0, answerLimit(e.Columns)
	for batch := min(firstBatch, limit/2); ; {
		listed, complete, err := e.list(ctx, batch, s.settled, progress)
		if err != nil || len(listed) == 0 {
			return err
		}
		known := e.pairs()
		if done, err := s.check(ctx, group(listed)); err != nil || done && complete {
			return err
		}
		if checked += len(listed); s.nodes > nodeLimit() || checked > 2*limit {
			return tooManyAnswers(min(checked, limit))
		}
		if err := e.checkPairs(); err != nil {
			return err
		}
		// While the evidence grows quickly, most of a longer list would be refuted too.
		if 4*(e.pairs()-known) < len(listed) {
			batch = min(2*batch, limit/2)
		}
	}
}

// Verify adds to news what Examine would add to e, for only those dependencies that contain one of some candidates.
// Unless many pairs refute those, it has no need to list any others, and e's size costs nothing.
func (e *Evidence) Verify(ctx context.Context, t *Table, candidates []Candidate, news *Evidence) error {
	s := search{Evidence: news, table: t, settled: new(node)}
	if done, err := s.check(ctx, candidates); err != nil || done {
		return err
	}
	all := *e
	all.Add(news.Sets)
	err := all.Examine(ctx, t, nil)
	news.Add(all.Beyond(e))
	return err
}

// search is the state of the examination of one table.
type search struct {
	*Evidence
	table *Table
	// Every pair that refutes a settled candidate is in the evidence, so any candidate that contains one holds.
	settled *node
	nodes   int
}

func (s *search) settle(c Candidate) {
	_, added := s.settled.insert(c, s.table.ranks)
	s.nodes += added
}

// check adds pairs that refute candidates to the evidence, and reports whether those are all that can matter.
func (s *search) check(ctx context.Context, candidates []Candidate) (done bool, _ error) {
	t, targets := s.table, s.Options.targets(s.Columns)
	root, ends := newTrie(candidates, t.order)
	for i, n := range ends {
		if s.Options.MaxLHS > 0 && candidates[i].LHS.Len() == s.Options.MaxLHS {
			// One look at its clusters then serves every right side, also those that are yet to be listed.
			n.differences = NewSet(t.width)
			n.rhs.subtract(targets, candidates[i].LHS)
		}
	}
	var few pairSets
	t.cutShort(root, NewSet(t.width), &few, func(lhs Set) { s.settle(Candidate{lhs, targets}) })
	var finders []*finder
	err := t.walk(ctx, root, func() visitor {
		finders = append(finders, &finder{table: t, differences: NewSet(t.width)})
		return finders[len(finders)-1].visit
	})
	if err != nil {
		return false, err
	}
	sets, held, limit := few.sets, NewSet(t.width), answerLimit(s.Columns)
	for _, f := range finders {
		sets = append(sets, f.found.sets...)
	}
	done = true
	for i, n := range ends {
		c := candidates[i]
		if n.differences != nil && n.differences.meets(c.RHS) {
			sets = append(sets, n.differences...)
			if !held.subtract(c.RHS, n.differences) {
				continue
			}
			c.RHS = held
		}
		spare := int(s.settled.live.Load()) < limit/2 && s.nodes < nodeLimit()/2
		if n.dropped.Load() {
			done = false
		} else if n.hits.Load() == 0 || spare {
			s.settle(c)
		}
	}
	s.Add(sets)
	return done, nil
}

// cutShort looks below a node, whose columns are lhs, for the first that have more candidates below them than there are
// pairs that agree on them. It takes all those pairs, which settles every left side that contains the columns.
func (t *Table) cutShort(n *node, lhs Set, pairs *pairSets, settle func(lhs Set)) {
	const leastCandidates, rowsPerCandidate = 1 << 10, 8 // for it to be worth counting pairs
	below := int(n.live.Load())
	if below < max(leastCandidates, t.rows/rowsPerCandidate) {
		return
	}
	count := 0
	if t.clusters(lhs, func(rows []int32) { count += len(rows) * (len(rows) - 1) / 2 }); count <= below {
		t.clusters(lhs, func(rows []int32) { pairs.addAll(t, rows) })
		settle(lhs)
		n.live.Store(0)
		return
	}
	for _, child := range n.children {
		lhs.Add(int(child.column))
		t.cutShort(child, lhs, pairs, settle)
		lhs.remove(int(child.column))
	}
}

// seed adds the near pairs of a small sample, and of a larger one if that leaves many candidates to check.
func (e *Evidence) seed(ctx context.Context, t *Table) error {
	const leastRows, mostRows, manyCandidates = 1 << 10, 1 << 15, 512
	rows, most := min(max(t.rows/16, leastRows), t.rows, mostRows), min(t.rows, mostRows)
	setsEach := min(1<<11, pairLimit(e.Columns)/32)
	if e.Options.MaxLHS > 0 && e.Options.MaxLHS <= 2 { // one set settles each candidate, and they are few
		setsEach, most = min(setsEach, 1<<8), rows
	}
	for ; ; rows = most {
		sets, err := t.nearPairs(ctx, rows, setsEach)
		if e.Add(sets); err != nil || rows == most {
			return err
		}
		if _, few, err := e.list(ctx, manyCandidates, nil, nil); err != nil || few {
			return err
		}
	}
}

// pairSets collects the distinct difference sets of pairs.
type pairSets struct {
	family
	buffer Set
}

func (p *pairSets) addPair(t *Table, a, b int32) {
	if p.buffer == nil {
		p.buffer = NewSet(t.width)
	}
	t.differences(p.buffer, a, b)
	p.add(p.buffer)
}

func (p *pairSets) addAll(t *Table, rows []int32) {
	for i, a := range rows {
		for _, b := range rows[:i] {
			p.addPair(t, a, b)
		}
	}
}

// nearPairs returns the difference sets of some pairs that agree on much, since those refute the most. It
// splits a sample by the columns in several orders, and compares the rows that stay together longest.
func (t *Table) nearPairs(ctx context.Context, sampleRows, mostSets int) ([]uint64, error) {
	const mostOrders = 16
	sample := make([]int32, sampleRows)
	for i := range sample {
		sample[i] = int32(i * t.rows / len(sample))
	}
	useful := slices.DeleteFunc(slices.Clone(t.order), func(c int) bool { return t.distinct[c] == t.rows })
	found := make([][]uint64, max(1, min(mostOrders, len(useful))))
	err := pool.Each(ctx, len(found), func(turn int) error {
		var pairs pairSets
		splitters := make([]splitter, len(useful))
		var descend func(rows []int32, depth int)
		descend = func(rows []int32, depth int) {
			if len(rows) < 2 || pairs.count >= mostSets {
				return
			}
			pairs.addPair(t, rows[0], rows[len(rows)-1])
			if len(rows) > 2 && depth < len(useful) {
				column := useful[(depth+turn*len(useful)/len(found))%len(useful)]
				splitters[depth].split(t, rows, column, func(part []int32) { descend(part, depth+1) })
			}
		}
		descend(sample, 0)
		found[turn] = pairs.sets
		return nil
	})
	return slices.Concat(found...), err
}
