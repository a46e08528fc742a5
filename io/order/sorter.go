package order

import (
	"math"
	"sort"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/scratch"
)

// Sorter sorts any number of rows in about twice its budget of memory. What does not fit goes to scratch.Put, in
// sorted runs. Call Add for all the rows, and then Next.
type Sorter struct {
	keys    Keys
	budget  int
	waiting *block.Block
	runs    []*run
	merging bool
	ready   []int32 // the rows of waiting that Next has yet to give, in order
}

// run is sorted rows, of which only the head is in memory.
type run struct {
	pieces []scratch.Handle
	widest int // piece
	head   *block.Block
	view   View
	at     int
	buffer []byte
}

// NewSorter returns a sorter for blocks with a schema. It makes room at once for as many rows as are expected.
func NewSorter(schema *block.Schema, keys Keys, budget, expected int) *Sorter {
	s := &Sorter{keys: keys, budget: budget, waiting: block.New(schema)}
	rowBytes := RowBytes
	for i := range s.waiting.Columns {
		rowBytes += s.waiting.Columns[i].Width
	}
	s.waiting.Reserve(min(expected, budget/rowBytes))
	return s
}

// Add copies a block's rows.
func (s *Sorter) Add(b *block.Block) error {
	if s.waiting.Rows > 0 && s.waiting.Size()+b.Size()+RowBytes*(s.waiting.Rows+b.Rows) > s.budget {
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.waiting.Append(b)
	return nil
}

func (s *Sorter) spill() error {
	s.runs = append(s.runs, new(run))
	return s.store(s.runs[len(s.runs)-1])
}

// store sorts the waiting rows onto a run, in pieces small enough that a merge can hold one from each of many runs.
func (s *Sorter) store(r *run) error {
	b := s.waiting.Take(s.keys.Of(s.waiting).Sorted())
	defer b.Release()
	s.waiting.Reset()
	var encoded []byte
	for lo, hi := 0, 0; lo < b.Rows; lo = hi {
		hi = lo + b.Fit(lo, min(1<<20, s.budget/128))
		encoded = b.Slice(lo, hi).AppendEncoded(encoded[:0])
		piece, err := scratch.Put(encoded)
		if err != nil {
			return err
		}
		r.pieces, r.widest = append(r.pieces, piece), max(r.widest, piece.Size())
	}
	return nil
}

// Next returns the next rows in order, in a block of the caller's own, or nil after the last. They take about the
// given bytes at most.
func (s *Sorter) Next(bytes int) (*block.Block, error) {
	if len(s.ready) == 0 {
		if err := s.prepare(); err != nil || s.waiting.Rows == 0 {
			return nil, err
		}
		s.ready = s.keys.Of(s.waiting).Sorted()
	}
	n := min(len(s.ready), max(1, bytes/(s.waiting.Size()/s.waiting.Rows+1)))
	n = s.waiting.FitTaken(s.ready[:n], bytes+min(bytes/4, math.MaxInt-bytes)) // these rows may be far above the mean
	b := s.waiting.Take(s.ready[:n])
	if s.ready = s.ready[n:]; len(s.ready) == 0 {
		s.waiting.Release()
	}
	return b, nil
}

// prepare leaves the next rows waiting, in any order but for those that tie.
func (s *Sorter) prepare() error {
	if len(s.runs) == 0 {
		return nil
	}
	if !s.merging {
		s.merging = true
		if err := s.spill(); err != nil {
			return err
		}
		s.waiting.Release()
		if err := s.narrow(); err != nil {
			return err
		}
	}
	return s.merge(s.runs)
}

// narrow merges neighbouring runs until a piece of each fits in memory.
func (s *Sorter) narrow() error {
	for s.together(s.runs) < len(s.runs) {
		var merged []*run
		for rest := s.runs; len(rest) > 0; {
			some, long := rest[:s.together(rest)], new(run)
			rest, merged = rest[len(some):], append(merged, long)
			for {
				if err := s.merge(some); err != nil {
					return err
				}
				if s.waiting.Rows == 0 {
					break
				}
				if err := s.store(long); err != nil {
					return err
				}
			}
		}
		s.runs = merged
	}
	return nil
}

// together returns how many of the first runs can be merged at once.
func (s *Sorter) together(runs []*run) (n int) {
	for size := 0; n < len(runs); n++ {
		if size += runs[n].widest; size > s.budget/2 && n >= 2 {
			break
		}
	}
	return n
}

// merge leaves waiting the rows up to the end of the head that ends first, or none if the runs are spent.
func (s *Sorter) merge(runs []*run) error {
	s.waiting.Reset()
	first := -1
	for i, r := range runs {
		if err := s.refill(r); err != nil {
			return err
		}
		if r.head != nil && (first < 0 || r.view.Compare(r.head.Rows-1, runs[first].view, runs[first].head.Rows-1) < 0) {
			first = i
		}
	}
	if first < 0 {
		return nil
	}
	limit := runs[first]
	for i, r := range runs {
		if r.head == nil {
			continue
		}
		n := sort.Search(r.head.Rows-r.at, func(n int) bool {
			c := r.view.Compare(r.at+n, limit.view, limit.head.Rows-1)
			return c > 0 || c == 0 && i > first // the limit's run may have more equal rows, which came earlier
		})
		s.waiting.AppendRange(r.head, r.at, r.at+n)
		r.at += n
	}
	return nil
}

// refill gives a run a head with rows left, or none.
func (s *Sorter) refill(r *run) error {
	if r.head != nil && r.at < r.head.Rows {
		return nil
	}
	block.Recycle(r.buffer)
	if r.head, r.buffer = nil, nil; len(r.pieces) == 0 {
		return nil
	}
	piece := r.pieces[0]
	r.pieces[0] = scratch.Handle{}
	r.pieces, r.buffer, r.head, r.at = r.pieces[1:], block.Buffer(piece.Size()), block.New(s.waiting.Schema), 0
	r.view = s.keys.Of(r.head)
	if err := piece.CopyTo(r.buffer); err != nil {
		return err
	}
	return r.head.Decode(r.buffer)
}
