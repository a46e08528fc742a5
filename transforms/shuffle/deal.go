package shuffle

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/transforms/flow"
)

const (
	parcelBytes = 1 << 20
	keyBytes    = 32 << 20 // a key's parcels reach a cluster's worker together
	spilledKeys = 8
	mostShelves = 32
	// Packing costs about what it saves while the page cache holds the pieces, and pays once they reach a disk or a network.
	cachedBytes = 1 << 30
)

// Bins are the destinations of a shuffle, numbered from 0.
type Bins struct {
	Count  int
	PerKey int
	ID     uint32 // keeps this shuffle's scratch files apart from another's
	// PieceBytes bounds a piece of more than one row. It is a megabyte if 0.
	PieceBytes int
	Packed     bool // pieces are made shorter where they can be
}

// NewBins returns count bins, which will get about totalBytes between them.
func NewBins(count int, totalBytes int64) Bins {
	keys := int(min(int64(count), max(totalBytes/keyBytes, 2*spilledKeys)))
	if scratch.Spilling() {
		keys = min(count, spilledKeys)
	}
	return Bins{Count: count, PerKey: (count + keys - 1) / keys, ID: rand.Uint32(), Packed: totalBytes > cachedBytes || !scratch.Spilling()}
}

// Again returns the same bins for a later shuffle, whose pieces then do not keep this one's scratch files alive.
func (b Bins) Again() Bins {
	b.ID++
	return b
}

// Dealer sends rows to bins. It serves one goroutine.
type Dealer struct {
	Bins Bins
	Emit func(Parcel) error

	ends   []int32
	sorted []int32
	takes  block.Takes
	taken  []Piece // one for each of takes

	buffer   []byte
	buffered []Piece
	offsets  []int // where each of those ends

	parcel Parcel
}

// Deal sends row rows[i] of b to bin bins[i], keeping their order within each bin. Each piece gets the place
// that placeOf returns for its first row of b.
func (d *Dealer) Deal(b *block.Block, kind Kind, rows, bins []int32, placeOf func(row int32) flow.Place) error {
	if len(rows) == 0 {
		return nil
	}
	d.sortByBin(rows, bins)
	// Ghosts can multiply the rows, and so the memory that this needs, unless they are taken in several goes.
	enough := max(b.Size()+b.Size()/4, parcelBytes)
	var take func(rows []int32, bin int32) error
	take = func(rows []int32, bin int32) error {
		if !d.takes.Add(b, rows, d.pieceBytes()) {
			if err := take(rows[:len(rows)/2], bin); err != nil {
				return err
			}
			return take(rows[len(rows)/2:], bin)
		}
		d.taken = append(d.taken, Piece{Place: placeOf(rows[0]), Bin: bin, Rows: int32(len(rows)), Kind: kind})
		if d.takes.Size() < enough {
			return nil
		}
		return d.encodeTaken(b)
	}
	start := int32(0)
	for bin, end := range d.ends {
		if end > start {
			if err := take(d.sorted[start:end], int32(bin)); err != nil {
				return err
			}
		}
		start = end
	}
	return d.encodeTaken(b)
}

func (d *Dealer) encodeTaken(from *block.Block) error {
	if err := d.makeRoom(d.takes.Size()); err != nil {
		return err
	}
	d.buffer, d.offsets = d.takes.AppendEncoded(d.buffer, d.offsets, from)
	d.buffered, d.taken = append(d.buffered, d.taken...), d.taken[:0]
	return d.makeRoom(0)
}

// Send sends all of a block's rows to one bin.
func (d *Dealer) Send(b *block.Block, kind Kind, bin int32, placeOf func(row int) flow.Place) error {
	if b.Rows == 0 {
		return nil
	}
	if half := b.Rows / 2; half > 0 && b.Size() > d.pieceBytes() {
		if err := d.Send(b.Slice(0, half), kind, bin, placeOf); err != nil {
			return err
		}
		return d.Send(b.Slice(half, b.Rows), kind, bin, func(row int) flow.Place { return placeOf(half + row) })
	}
	if err := d.makeRoom(b.Size()); err != nil {
		return err
	}
	d.buffer = b.AppendEncoded(d.buffer)
	d.offsets = append(d.offsets, len(d.buffer))
	d.buffered = append(d.buffered, Piece{Place: placeOf(0), Bin: bin, Rows: int32(b.Rows), Kind: kind})
	return nil
}

func (d *Dealer) sortByBin(rows, bins []int32) {
	d.ends = slices.Grow(d.ends[:0], d.Bins.Count)[:d.Bins.Count]
	d.sorted = slices.Grow(d.sorted[:0], len(rows))[:len(rows)]
	ends, sorted := d.ends, d.sorted
	clear(ends)
	for _, bin := range bins {
		ends[bin]++
	}
	total := int32(0)
	for bin, n := range ends {
		ends[bin], total = total, total+n
	}
	for i, bin := range bins {
		sorted[ends[bin]] = rows[i]
		ends[bin]++
	}
}

func (d *Dealer) pieceBytes() int { return cmp.Or(d.Bins.PieceBytes, parcelBytes) }

func (d *Dealer) keyOf(p Piece) int { return int(p.Bin) / d.Bins.PerKey }

// makeRoom empties the buffer if that many more bytes would make it larger than a parcel.
func (d *Dealer) makeRoom(size int) error {
	if len(d.buffer)+size > parcelBytes {
		if err := d.flush(); err != nil {
			return err
		}
	}
	if d.buffer == nil && size > 0 {
		d.buffer = block.Buffer(max(size, 2*parcelBytes))[:0]
	}
	return nil
}

// flush gives the buffered pieces their handles, and parcels them. Spilled pieces share a parcel until the key changes.
func (d *Dealer) flush() error {
	for lo, start := 0, 0; lo < len(d.buffered); {
		key, hi := d.keyOf(d.buffered[lo]), lo+1
		for hi < len(d.buffered) && d.keyOf(d.buffered[hi]) == key && d.offsets[hi]-start <= parcelBytes {
			hi++
		}
		if key != d.parcel.Key || !scratch.Spilling() {
			if err := d.endParcel(); err != nil {
				return err
			}
		}
		end := d.offsets[hi-1]
		for i := lo; i < hi; i++ {
			d.offsets[i] -= start
		}
		if err := d.put(key, d.buffer[start:end], d.buffered[lo:hi], d.offsets[lo:hi]); err != nil {
			return err
		}
		lo, start = hi, end
	}
	block.Recycle(d.buffer)
	clear(d.buffered)
	d.buffer, d.buffered, d.offsets = nil, d.buffered[:0], d.offsets[:0]
	return nil
}

// put adds pieces of one key to the parcel, given their encodings and where each ends. It may change the ends.
func (d *Dealer) put(key int, data []byte, pieces []Piece, ends []int) (err error) {
	if d.Bins.Packed {
		room := block.Buffer(len(data) + len(data)/8)
		defer block.Recycle(room)
		packed, start := room[:0], 0
		for i, end := range ends {
			if packed, err = block.AppendPacked(packed, data[start:end]); err != nil {
				return err
			}
			pieces[i].Unpacked, start, ends[i] = uint32(end-start), end, len(packed)
		}
		data = packed
	}
	whole, err := scratch.Shelf{d.Bins.ID, uint32(key % mostShelves)}.Put(data)
	if err != nil {
		return err
	}
	start := 0
	for i, p := range pieces {
		p.Handle, start = whole.Slice(start, ends[i]), ends[i]
		d.parcel.Key, d.parcel.Pieces = key, append(d.parcel.Pieces, p)
	}
	return nil
}

func (d *Dealer) endParcel() error {
	full := d.parcel
	if d.parcel = (Parcel{}); len(full.Pieces) == 0 {
		return nil
	}
	return d.Emit(full)
}

// Close emits what is left.
func (d *Dealer) Close() error {
	if err := d.flush(); err != nil {
		return err
	}
	return d.endParcel()
}
