package shuffle

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/internal/must"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/transforms/flow"
)

// dealAndCheck deals some blocks of ascending numbers at random, and compares what each bin gets. It returns the pieces.
func dealAndCheck(t *testing.T, r *rand.Rand, bins Bins) (all Pieces) {
	t.Helper()
	var mail mailbox
	dealer, want, next := Dealer{Bins: bins, Emit: mail.put}, make([][]int64, bins.Count), int64(0)
	for range 1 + r.IntN(4) {
		var values []int64
		var rows, to []int32
		for row := range r.Int32N([]int32{10, 1000, 200_000}[r.IntN(3)]) {
			bin := r.IntN(bins.Count)
			next++
			values, rows, to, want[bin] = append(values, next), append(rows, row), append(to, int32(bin)), append(want[bin], next)
		}
		must.Get(0, dealer.Deal(blockOf(values...), 0, rows, to, func(row int32) flow.Place { return flow.Place{Major: values[row]} }))
	}
	must.Get(0, dealer.Close())
	must.Get(0, mail.deliver(func(bin int32, pieces Pieces) error {
		b := must.Get(NewLoader(numbers).Load(pieces))
		if !slices.Equal(b.LastInt64s(), want[bin]) || pieces.Bytes() < b.Size() {
			t.Fatalf("%+v: bin %d got %d rows, said to take %d bytes; want its own %d", bins, bin, b.Rows, pieces.Bytes(), len(want[bin]))
		}
		all = append(all, pieces...)
		return nil
	}))
	if all.Rows() != int(next) {
		t.Fatalf("%+v: %d rows of %d arrived", bins, all.Rows(), next)
	}
	return all
}

func TestBinsGetTheirRowsPackedOrNotOnEitherBacking(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, spilled := range []bool{false, true} {
		if spilled {
			defer must.Get(scratch.StartSpill(t.TempDir())).Close()
		}
		for i := range 16 {
			bins := NewBins(1+r.IntN(40), 0)
			bins.Packed = i%2 == 0
			pieces, sent := dealAndCheck(t, r, bins), 0
			for _, p := range pieces {
				sent += p.Handle.Size()
			}
			if rows := pieces.Rows(); rows > 100*len(pieces) && bins.Packed != (sent < 4*rows) {
				t.Errorf("%+v: %d rows were sent as %d bytes", bins, rows, sent)
			}
		}
	}
}

func TestALaterShuffleKeepsNoScratchFileOfAnEarlierAlive(t *testing.T) {
	defer must.Get(scratch.StartSpill(t.TempDir())).Close()
	send := func(bins Bins) Pieces {
		var mail mailbox
		dealer := Dealer{Bins: bins, Emit: mail.put}
		must.Get(0, dealer.Send(blockOf(7), 0, 0, func(int) flow.Place { return flow.Place{} }))
		must.Get(0, dealer.Close())
		return mail[0].Pieces
	}
	bins := NewBins(1, 0)
	earlier, later := send(bins), send(bins.Again())
	earlier.Discard()
	if _, err := NewLoader(numbers).Load(earlier); err == nil {
		t.Error("the earlier shuffle's file is still there")
	}
	if b, err := NewLoader(numbers).Load(later); err != nil || b.LastInt64s()[0] != 7 {
		t.Errorf("the later shuffle gives %v, %v; want 7", b, err)
	}
}
