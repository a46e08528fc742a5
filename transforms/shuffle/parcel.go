package shuffle

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/transforms/flow"
)

func init() { flow.RegisterElement[Parcel]() }

// Kind tells apart the tables that share a shuffle. Its values are the caller's.
type Kind uint8

// Piece is some rows on their way to a bin.
type Piece struct {
	Place  flow.Place // orders the pieces of one kind in a bin
	Bin    int32
	Rows   int32
	Kind   Kind
	Handle scratch.Handle
	// Unpacked is the length of the rows' encoding, if the handle has that packed.
	Unpacked uint32
}

// Bytes returns about the memory that the rows take.
func (p Piece) Bytes() int { return cmp.Or(int(p.Unpacked), p.Handle.Size()) }

// Parcel is the element that crosses a shuffle. Where handles hold their bytes, it has about a megabyte.
type Parcel struct {
	Key    int
	Pieces []Piece
}

// To adapts a DoFn's keyed emitter to parcels.
func To(emit func(int, Parcel)) func(Parcel) { return func(p Parcel) { emit(p.Key, p) } }

// MarshalBinary implements encoding.BinaryMarshaler.
func (p Parcel) MarshalBinary() ([]byte, error) {
	size := 0
	for _, piece := range p.Pieces {
		size += 32 + piece.Handle.Held()
	}
	data := make([]byte, 0, size)
	for _, piece := range p.Pieces {
		for _, v := range [...]int64{piece.Place.Major, piece.Place.Minor, int64(piece.Bin), int64(piece.Rows), int64(piece.Kind), int64(piece.Unpacked)} {
			data = binary.AppendVarint(data, v)
		}
		data = piece.Handle.AppendEncoded(data)
	}
	return data, nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler. The parcel keeps data.
func (p *Parcel) UnmarshalBinary(data []byte) (err error) {
	for in := bytes.NewBuffer(data); in.Len() > 0; {
		var v [6]int64
		for i := range v {
			if v[i], err = binary.ReadVarint(in); err != nil {
				return err
			}
		}
		piece := Piece{Place: flow.Place{Major: v[0], Minor: v[1]}, Bin: int32(v[2]), Rows: int32(v[3]), Kind: Kind(v[4]), Unpacked: uint32(v[5])}
		if piece.Handle, err = scratch.DecodeHandle(in); err != nil {
			return err
		}
		p.Pieces = append(p.Pieces, piece)
	}
	return nil
}

// Pieces are pieces of one bin, ordered by kind and then by place.
type Pieces []Piece

// Of returns those of one kind.
func (ps Pieces) Of(kind Kind) Pieces {
	byKind := func(p Piece, k int) int { return cmp.Compare(int(p.Kind), k) }
	lo, _ := slices.BinarySearchFunc(ps, int(kind), byKind)
	hi, _ := slices.BinarySearchFunc(ps, int(kind)+1, byKind)
	return ps[lo:hi]
}

// Rows returns how many rows the pieces have.
func (ps Pieces) Rows() (n int) {
	for _, p := range ps {
		n += int(p.Rows)
	}
	return n
}

// Bytes returns about the memory that the rows take.
func (ps Pieces) Bytes() (n int) {
	for _, p := range ps {
		n += p.Bytes()
	}
	return n
}

// Discard frees the pieces' scratch space. Only the one step that reads a shuffle may call it.
func (ps Pieces) Discard() {
	for _, p := range ps {
		p.Handle.Discard()
	}
}

// Chunks divides the pieces into runs of at most budget bytes, counting perRow more for each row. A run has
// at least one piece, unless there are none at all: then there is one empty run.
func (ps Pieces) Chunks(budget, perRow int) []Pieces {
	var chunks []Pieces
	start, size := 0, 0
	for i, p := range ps {
		cost := p.Bytes() + perRow*int(p.Rows)
		if i > start && size+cost > budget {
			chunks, start, size = append(chunks, ps[start:i]), i, 0
		}
		size += cost
	}
	return append(chunks, ps[start:])
}

// Unpack returns a task for each bin among the parcels of one key, and the bytes that they hold.
func Unpack[T any](next func(*Parcel) bool, work func(t *flow.Task[T], bin int32, pieces Pieces) error) (held int, tasks []func(*flow.Task[T]) error) {
	bins := map[int32]Pieces{}
	var order []int32
	for parcel := (Parcel{}); next(&parcel); parcel = (Parcel{}) {
		for _, p := range parcel.Pieces {
			if bins[p.Bin] == nil {
				order = append(order, p.Bin)
			}
			bins[p.Bin] = append(bins[p.Bin], p)
			held += p.Handle.Held()
		}
	}
	slices.Sort(order)
	// The bins go in runs. The first task of a run reads the next run ahead, and the very first also its own.
	const runBytes = 64 << 20
	ahead := make([][]scratch.Handle, len(order))
	reader, first, size := 0, 0, 0
	for i, bin := range order {
		pieces := bins[bin]
		if size >= runBytes {
			reader, first, size = first, i, 0
		}
		for _, p := range pieces {
			if size += p.Handle.Size(); size < 2*runBytes && scratch.Spilling() {
				ahead[reader] = append(ahead[reader], p.Handle)
			}
		}
		tasks = append(tasks, func(t *flow.Task[T]) error {
			scratch.ReadAhead(ahead[i])
			slices.SortFunc(pieces, func(a, b Piece) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.Place.Compare(b.Place)) })
			return work(t, bin, pieces)
		})
	}
	return held, tasks
}
