package block

import (
	"encoding/binary"
	"errors"
)

// The encoding is for shuffles within one run, and is never stored. It is a header of 32-bit words (the numbers
// of rows and of columns, then the lengths of each column's five slices) and the slices, each padded to a multiple of 8
// bytes so that Decode can view them in place.
const (
	countWords      = 2
	slicesPerColumn = 5
)

var errDamaged = errors.New("a shuffled block is damaged")

func (c *Column) slices() [slicesPerColumn][]byte {
	return [...][]byte{c.Data, AsBytes(c.Offsets), c.Def, c.Rep, AsBytes(c.Starts)}
}

func (c *Column) view(s [slicesPerColumn][]byte) {
	c.Data, c.Offsets, c.Def, c.Rep, c.Starts = s[0], As[uint32](s[1]), s[2], s[3], As[uint32](s[4])
}

func headerBytes(columns int) int { return padded(4 * (countWords + slicesPerColumn*columns)) }

// headerOf returns the rows of an encoded block, the lengths of its slices, and where the first of those starts.
func headerOf(data []byte) (rows uint32, lengths []uint32, at int, _ error) {
	if len(data) < headerBytes(0) {
		return 0, nil, 0, errDamaged
	}
	columns := int(binary.LittleEndian.Uint32(data[4:]))
	if at = headerBytes(columns); len(data) < at {
		return 0, nil, 0, errDamaged
	}
	words := As[uint32](data[:at])
	return words[0], words[countWords:][:slicesPerColumn*columns], at, nil
}

func padded(n int) int { return (n + 7) &^ 7 }

// AppendEncoded appends the block's rows, without its schema, to dst. It adds a multiple of 8 bytes.
func (b *Block) AppendEncoded(dst []byte) []byte {
	var zeros [8]byte
	start := len(dst)
	pad := func() { dst = append(dst, zeros[:padded(len(dst)-start)-(len(dst)-start)]...) }

	dst = binary.LittleEndian.AppendUint32(dst, uint32(b.Rows))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(b.Columns)))
	for i := range b.Columns {
		for _, s := range b.Columns[i].slices() {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(len(s)))
		}
	}
	pad()
	for i := range b.Columns {
		for _, s := range b.Columns[i].slices() {
			dst = append(dst, s...)
			pad()
		}
	}
	return dst
}

// Decode replaces the block's rows by a read-only view of data, which AppendEncoded wrote for a block with
// the same leaves, and which starts on a multiple of 8 bytes.
func (b *Block) Decode(data []byte) error {
	rows, lengths, at, err := headerOf(data)
	if err != nil || len(lengths) != slicesPerColumn*len(b.Columns) {
		return errDamaged
	}
	b.Rows = int(rows)
	for i := range b.Columns {
		var s [slicesPerColumn][]byte
		for j := range s {
			n := int(lengths[slicesPerColumn*i+j])
			if at+n > len(data) {
				return errDamaged
			}
			s[j] = data[at : at+n : at+n]
			at += padded(n)
		}
		b.Columns[i].view(s)
	}
	return nil
}
