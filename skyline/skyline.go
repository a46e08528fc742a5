package skyline

import (
	"context"
	"slices"

	"github.com/skybeam/skybeam/io/block"
)

// Of returns the ascending numbers of the rows of b that no other beats. A row with a null or a NaN in any of
// the criteria takes no part. It uses all the process's workers, and WorkBytes for each row.
func Of(ctx context.Context, b *block.Block, c Criteria, rule Rule) ([]int32, error) {
	p, err := pointsOf(b, c)
	if err != nil {
		return nil, err
	}
	return p.skyline(ctx, rule)
}

// Unbeaten returns the ascending numbers of those of the first n rows of b that none of the later rows beats.
func Unbeaten(ctx context.Context, b *block.Block, n int, c Criteria, rule Rule) ([]int32, error) {
	p, err := pointsOf(b, c)
	if err != nil {
		return nil, err
	}
	n, _ = slices.BinarySearch(p.rows, int32(n))
	own, rivals := p.slice(0, n), p.slice(n, p.len())
	rivals = rivals.take(rivals.reaching(own))
	positions, err := own.unbeaten(ctx, rule, &rivals)
	gather(positions, p.rows, positions)
	return positions, err
}

// WorkBytes returns the most memory that finding a skyline takes for each row, beside the row itself.
func (c Criteria) WorkBytes() int { return 24*len(c) + 64 }

func pointsOf(b *block.Block, c Criteria) (points, error) {
	c, err := c.Resolve(b.Schema)
	if err != nil {
		return points{}, err
	}
	return (&keyer{criteria: c}).points(b)
}

// Sifter takes a table a block at a time, and keeps the rows that may be in its skyline, in order. It learns
// strong rows as it goes and drops what they beat, at a few nanoseconds a cell. It serves one goroutine.
type Sifter struct {
	// Kept has the skyline of the rows so far, and others. The caller may empty it at any time.
	Kept *block.Block
	// Incomplete counts the rows that were left out for a null or a NaN.
	Incomplete int

	keyer keyer
	rule  Rule
	sieve sieve
	due   int // the number of kept rows at which to learn from them
}

// NewSifter returns a sifter for blocks of a schema.
func NewSifter(schema *block.Schema, c Criteria, rule Rule) (*Sifter, error) {
	c, err := c.Resolve(schema)
	return &Sifter{Kept: block.New(schema), keyer: keyer{criteria: c}, rule: rule}, err
}

// Add sifts a block.
func (s *Sifter) Add(ctx context.Context, b *block.Block) error {
	p, err := s.keyer.points(b)
	if err != nil {
		return err
	}
	s.Incomplete += b.Rows - p.len()
	if s.sieve.champion == nil || s.keyer.relative {
		s.sieve.release()
		if s.sieve, err = newSieve(ctx, p.sample(p.len()/8), s.rule); err != nil {
			return err
		}
	}
	positions, err := s.sieve.pass(ctx, p)
	if err != nil {
		return err
	}
	gather(positions, p.rows, positions)
	s.Kept.AppendTake(b, positions)
	// Past a few windows of rows the sieve is full, and learning would be work that the merge does again.
	if s.Kept.Rows < s.due || s.due > 4*windowSize {
		return nil
	}
	return s.Settle(ctx)
}

// Settle reduces the kept rows to their skyline.
func (s *Sifter) Settle(ctx context.Context) error {
	p, err := s.keyer.points(s.Kept)
	if err != nil {
		return err
	}
	rows, err := p.skyline(ctx, s.rule)
	if err != nil {
		return err
	}
	s.sieve.release()
	s.sieve, s.due = sieveOf(p.take(rows), s.rule), 4*len(rows)+leafSize
	all := s.Kept
	s.Kept = all.Take(rows)
	all.Release()
	return nil
}
