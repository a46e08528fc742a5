package block_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/internal/blocktest"
)

// checkPacking returns the packed length of a block that comes back whole, and whose packing is refused when cut short.
func checkPacking(t *testing.T, r *rand.Rand, b *block.Block) int {
	t.Helper()
	want := b.AppendEncoded(nil)
	packed, err := block.AppendPacked(nil, want)
	got := make([]byte, len(want))
	if err != nil || block.Unpack(got, packed) != nil || !slices.Equal(got, want) {
		t.Fatalf("got %x, %v; want %x", got, err, want)
	}
	if cut := r.IntN(len(packed)); block.Unpack(got, packed[:cut:cut]) == nil {
		t.Fatalf("%d bytes of %d were unpacked", cut, len(packed))
	}
	return len(packed)
}

func TestAnyRowsSurvivePacking(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		checkPacking(t, r, blocktest.Random(r, r.IntN(60)))
	}
}

func TestPackingKeepsOnlyTheBytesThatVary(t *testing.T) {
	const rows, overhead = 1001, 100
	r := rand.New(rand.NewPCG(1, 0))
	for bits := range 65 {
		wide, narrow, least := make([]uint64, rows), make([]uint32, rows), r.Uint64()>>1>>bits<<bits
		for i := range wide {
			wide[i] = least + r.Uint64()>>(64-bits)
			narrow[i] = uint32(wide[i])
		}
		b := &block.Block{Rows: rows, Columns: []block.Column{block.ColumnOf(wide), block.ColumnOf(narrow)}}
		each := (bits + 7) / 8
		if got, most := checkPacking(t, r, b), rows*(each+min(each, 4))+overhead; got > most {
			t.Errorf("values of %d bits take %d bytes, want at most %d", bits, got, most)
		}
	}
}
