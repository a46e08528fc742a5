package order

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/internal/blocktest"
)

func TestAStreamGivesEachRowOnceHoweverItIsCut(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 7))
		all, given := blocktest.Random(r, r.IntN(300)), 0
		s, got := NewStream(all.Schema, func() (*block.Block, error) {
			lo := given
			if given = min(all.Rows, lo+1+r.IntN(30)); lo == given {
				return nil, nil
			}
			return all.Slice(lo, given).Clone(), nil
		}), block.New(all.Schema)
		for b, _, _ := s.Peek(1, 1); b.Rows > 0; b, _, _ = s.Peek(1+r.IntN(60), r.IntN(3000)) {
			n := 1 + r.IntN(b.Rows)
			got.AppendRange(b, 0, n)
			s.Skip(n)
		}
		if !slices.Equal(blocktest.Rows(got), blocktest.Rows(all)) {
			t.Fatalf("seed %d: the rows differ", seed)
		}
	}
}
