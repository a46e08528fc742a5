package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skybeam/skybeam/io/block"
)

// A slice ends at either of these.
const sliceEntries, sliceBytes = 32 << 10, 256 << 10

// largePage is a data page that is decoded a slice at a time, because it or its dictionary would not fit the
// cursor's room. pyarrow puts 1,024 values in a page however large they are, and DuckDB 100 MB.
type largePage struct {
	left     int // entries
	rep, def *runs[uint8]
	index    *runs[int32]  // nil unless the values are in a dictionary, or bits
	plain    *bufio.Reader // the values; unless they are indexed, in the plain encoding

	held             []byte   // the page, if it has no need of a file
	file, dictionary *os.File // uncompressed
	starts           []uint32 // of the dictionary's values, and then its end; only for byte arrays
}

// booleans is the dictionary that bits are indexes into. It ends with the blank for nulls.
var booleans = block.ColumnOf([]uint8{0, 1, 0})

func (l *largePage) close() {
	// Nothing more is wanted of the files, and a nil one only gives an error.
	_, _ = l.file.Close(), l.dictionary.Close()
	*l = largePage{}
}

func (c *cursor) hasLargeDictionary() bool {
	return c.dictionaryAt != 0 && int(c.dictionaryHeader.UncompressedPageSize) > c.room
}

func (c *cursor) isLarge(h *format.PageHeader, entries int) bool {
	each, indexed := 4, isIndexed(encodingOf(h))
	if c.leaf.MaxRep > 0 {
		each = 16 // with both levels, in buffers that grow by doubling
	} else if !indexed && c.leaf.Type.Width() == 8 {
		each = 8
	}
	return max(int(h.UncompressedPageSize), each*entries) > c.room || indexed && c.hasLargeDictionary()
}

func (c *cursor) openLarge(h *format.PageHeader, at int64, entries int) (err error) {
	l, encoding := &c.large, encodingOf(h)
	var body io.ReaderAt
	size := int(h.UncompressedPageSize)
	if size > c.room {
		err = c.unpack(h, at, &l.file)
		body = l.file
	} else {
		_, err = c.readBody(h, at, &l.held)
		body, size = bytes.NewReader(l.held), len(l.held)
	}
	if err != nil {
		return err
	}
	parts, err := c.sections(h, body, size)
	if err != nil {
		return err
	}
	part := func(i int) *io.SectionReader {
		return io.NewSectionReader(body, int64(parts[i].lo), int64(parts[i].hi-parts[i].lo))
	}
	l.rep = newRuns(stream(part(0), 0), bits.Len8(c.leaf.MaxRep), (*rle.Encoding).DecodeLevels)
	l.def = newRuns(stream(part(1), 0), bits.Len8(c.leaf.MaxDef), (*rle.Encoding).DecodeLevels)
	l.left, l.plain, l.index = entries, stream(part(2), 0), nil
	// A page of nulls may have no bytes for its values. In any other, their lack shows in the first slice.
	switch {
	case isIndexed(encoding):
		width, _ := l.plain.ReadByte()
		l.index = newRuns(l.plain, int(width), (*rle.Encoding).DecodeInt32)
	case c.leaf.Type.Physical == block.Boolean:
		if l.index = newRuns(l.plain, 1, (*rle.Encoding).DecodeInt32); encoding == format.Plain {
			l.index.packed, l.index.left = true, parts[2].hi-parts[2].lo
		} else {
			_, _ = l.plain.Discard(4) // their length
		}
	case encoding != format.Plain && parts[2].hi > parts[2].lo:
		if l.plain, err = asPlain(part(2), encoding, c.leaf.Type, c.room); err != nil {
			return err
		}
	}
	if isIndexed(encoding) && c.hasLargeDictionary() && l.dictionary == nil {
		if err := c.unpackDictionary(); err != nil {
			return err
		}
	}
	return c.nextSlice()
}

func (c *cursor) unpackDictionary() error {
	l, h := &c.large, &c.dictionaryHeader
	if err := c.unpack(h, c.dictionaryAt, &l.dictionary); err != nil || c.leaf.Type.Width() > 0 {
		return err
	}
	l.starts = []uint32{0}
	var length [4]byte
	for at := int64(0); len(l.starts) <= int(h.DictionaryPageHeader.V.NumValues); {
		if _, err := l.dictionary.ReadAt(length[:], at); err != nil {
			return err
		}
		if at += 4 + int64(binary.LittleEndian.Uint32(length[:])); at > int64(h.UncompressedPageSize) {
			return errShort
		}
		l.starts = append(l.starts, uint32(at))
	}
	return nil
}

// nextSlice makes the large page's next entries the cursor's page.
func (c *cursor) nextSlice() (err error) {
	l, p, width := &c.large, &c.page, c.leaf.Type.Width()
	c.at, p.entries, p.index, p.own.body = 0, 0, p.index[:0], p.own.body[:0]
	n := min(l.left, sliceEntries, 1+sliceBytes/max(1, width))
	if c.leaf.MaxDef > 0 {
		if n, err = l.def.prepare(n); err != nil {
			return err
		}
	}
	present := n
	switch {
	case l.index != nil && l.dictionary != nil, l.index == nil && width == 0:
		most := n
		for n, present = 0, 0; n < most && len(p.own.body) < sliceBytes && err == nil; n++ {
			if c.leaf.MaxDef == 0 || l.def.ready[n] == c.leaf.MaxDef {
				present, err = present+1, c.fetchValue()
			}
		}
	case c.leaf.MaxDef > 0:
		present = bytes.Count(l.def.ready[:n], []byte{c.leaf.MaxDef})
	}
	if p.def = p.def[:0]; err == nil && c.leaf.MaxDef > 0 {
		p.def, err = l.def.take(p.def, n)
	}
	if err == nil && c.leaf.MaxRep > 0 {
		p.rep, err = l.rep.take(p.rep[:0], n)
	}
	if err == nil {
		err = c.sliceValues(present)
	}
	if err == nil {
		l.left -= n
		p.spread(n, present, c.leaf.MaxDef)
	}
	return err
}

// sliceValues sets a slice's values, some kinds of which fetchValue has read.
func (c *cursor) sliceValues(n int) (err error) {
	l, p := &c.large, &c.page
	switch {
	case l.index == nil:
		p.own.body, err = appendRead(p.own.body, l.plain, n*c.leaf.Type.Width())
	case l.dictionary == nil && n > 0:
		if p.index, err = l.index.take(p.index, n); err == nil && c.dictionaryAt == 0 && c.leaf.Type.Physical == block.Boolean {
			p.values = &booleans
		} else if err == nil {
			err = c.useDictionary(n)
		}
		return err
	}
	if err == nil {
		p.values, err = &p.own.column, p.own.decode(c.leaf.Type, format.Plain, p.own.body, n)
	}
	return err
}

// fetchValue adds the next value to the slice's body, in the plain encoding.
func (c *cursor) fetchValue() (err error) {
	l, body := &c.large, &c.page.own.body
	if l.index == nil {
		length, err := l.plain.Peek(4)
		if err == nil {
			*body, err = appendRead(*body, l.plain, 4+int(binary.LittleEndian.Uint32(length)))
		}
		return err
	}
	index, err := l.index.take(c.page.index, 1)
	if err != nil {
		return err
	}
	i, size := int(index[0]), c.leaf.Type.Width()
	if i < 0 || i >= int(c.dictionaryHeader.DictionaryPageHeader.V.NumValues) {
		return errOutside
	}
	at := i * size
	if size == 0 {
		at, size = int(l.starts[i]), int(l.starts[i+1]-l.starts[i])
	}
	*body, err = appendRead(*body, io.NewSectionReader(l.dictionary, int64(at), int64(size)), size)
	return err
}

// appendRead appends n bytes of r. It asks for memory only as they come, since n may be damaged.
func appendRead(dst []byte, r io.Reader, n int) (_ []byte, err error) {
	for end := len(dst) + n; len(dst) < end && err == nil; {
		step := min(end-len(dst), max(len(dst), 4<<20))
		dst = slices.Grow(dst, step)[:len(dst)+step]
		_, err = io.ReadFull(r, dst[len(dst)-step:])
	}
	return dst, err
}
