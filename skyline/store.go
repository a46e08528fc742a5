package skyline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/skybeam/skybeam/fd"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
)

const (
	mostCriteria     = 63 // a subspace is stored as an int64
	mostFullCriteria = 20
	defaultBudget    = 64 << 20
)

// Storage says which skylines a cube stores. It changes no answer.
type Storage struct {
	// Full stores every subspace, rather than the closed ones.
	Full bool
	// Budget is the most bytes of skylines: by default 64 MiB, or no limit with Full. The smaller subspaces are stored
	// first. A skyline counts 4 bytes a row, and at least 1 KiB and a bit for each of the cube's rows, so that the budget
	// bounds the time to build as well.
	Budget int64
}

// Validate reports what is wrong with storing a cube of these criteria.
func (s Storage) Validate(c Criteria) error {
	switch {
	case s.Budget < 0:
		return errors.New("a cube's budget cannot be negative")
	case len(c) > mostCriteria:
		return fmt.Errorf("a cube has at most %d criteria, not %d", mostCriteria, len(c))
	case s.Full && len(c) > mostFullCriteria:
		return fmt.Errorf("--full takes at most %d criteria, not %d; a cube without it gives the same answers", mostFullCriteria, len(c))
	}
	return c.Validate()
}

// Stored says what Store did.
type Stored struct {
	Dependencies int // the minimal ones that it found among the cube's rows: all, unless it stopped early
	Subspaces    int
	// Either says why it stopped early. Memory limits the number of dependencies.
	OverBudget, OverMemory bool
}

// Store yields a cube's SkylinesTable in blocks of about blockBytes, given the criteria of its RowsTable.
//
// Every skyline of the table is also that of these rows, so it is their dependencies that count. Those include all
// the table's own.
func (s Storage) Store(ctx context.Context, rows *block.Block, c Criteria, blockBytes int, yield func(*block.Block) error) (done Stored, err error) {
	p, err := pointsOf(rows, c)
	if err != nil || p.len() == 0 {
		return done, err
	}
	left := cmp.Or(s.Budget, defaultBudget)
	if s.Full {
		left = cmp.Or(s.Budget, math.MaxInt64)
	}
	// A skyline of many rows keeps all the workers busy by itself.
	atOnce := max(1, min(256, pool.Current().Workers()*16*windowSize/p.len()))
	closed, err := newLattice(ctx, p, s.Full)
	if err != nil {
		return done, err
	}
	search, out := newSearcher(p), block.New(SkylinesSchema(c))
	for {
		level, err := closed.next(ctx)
		done.Dependencies, done.OverMemory = closed.found, errors.As(err, new(*fd.TooManyError))
		if err != nil && !done.OverMemory {
			return done, err
		}
		if level == nil {
			return done, yield(out)
		}
		for some := range slices.Chunk(level, atOnce) {
			skylines, err := search.skylines(ctx, some)
			if err != nil {
				return done, err
			}
			for i, rows := range skylines {
				if left -= int64(max(4*len(rows), p.len()/8, 1<<10)); left < 0 {
					done.OverBudget = true
					return done, yield(out)
				}
				if out.Size() >= blockBytes {
					if err := yield(out); err != nil {
						return done, err
					}
					out = block.New(out.Schema)
				}
				appendSkyline(out, some[i], rows)
				done.Subspaces++
			}
		}
	}
}

func (x searcher) skylines(ctx context.Context, subspaces []subspace) ([][]int32, error) {
	all := make([][]int32, len(subspaces))
	return all, pool.Each(ctx, len(all), func(i int) (err error) {
		all[i], err = x.among(ctx, x.rows, subspaces[i])
		return err
	})
}
