package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skybeam/skybeam/io/block"
)

// page is a decoded data page, or a slice of a large one.
type page struct {
	entries  int
	def, rep []uint8 // def is empty if no entry is null
	own      values
	values   *block.Column // own's or the dictionary's
	index    []int32       // each entry's place in values; empty if entry i is value i
}

// values are a page's non-null values, with the buffers behind them.
type values struct {
	column  block.Column
	body    []byte
	decoded []byte
	offsets []uint32
}

func (p *page) appendTo(dst *block.Column, lo, hi int) {
	if len(p.index) == 0 {
		dst.AppendRange(p.values, lo, hi)
	} else {
		dst.AppendTake(p.values, p.index[lo:hi])
	}
	if len(p.def) > 0 {
		dst.SetLevels(p.def[lo:hi])
	}
	if dst.IsRepeated() {
		for _, level := range p.rep[lo:hi] {
			if level == 0 {
				dst.Starts = append(dst.Starts, 0)
			}
			dst.Rep = append(dst.Rep, level)
			dst.Starts[len(dst.Starts)-1] = uint32(len(dst.Rep))
		}
	}
}

func (c *cursor) decodePage(h *format.PageHeader, at int64, entries int) error {
	p, encoding := &c.page, encodingOf(h)
	body, err := c.readBody(h, at, &p.own.body)
	if err != nil {
		return err
	}
	parts, err := c.sections(h, bytes.NewReader(body), len(body))
	if err != nil {
		return err
	}
	rep, def, data := body[parts[0].lo:parts[0].hi], body[parts[1].lo:parts[1].hi], body[parts[2].lo:]
	if encoding == format.DeltaByteArray && len(data)+sharedBytes(data) > c.room {
		return c.openLarge(h, at, entries)
	}
	p.entries, p.def, p.index = 0, p.def[:0], p.index[:0]
	if c.leaf.MaxRep > 0 {
		if p.rep, err = decodeLevels(p.rep, rep, c.leaf.MaxRep, entries); err != nil {
			return err
		}
	}
	present := entries
	if c.leaf.MaxDef > 0 && !bytes.Equal(def, appendRun(make([]byte, 0, 12), entries, c.leaf.MaxDef)) {
		if p.def, err = decodeLevels(p.def, def, c.leaf.MaxDef, entries); err != nil {
			return err
		}
		present = bytes.Count(p.def, []byte{c.leaf.MaxDef})
	}
	if present > 0 && isIndexed(encoding) {
		if p.index, err = parquetgo.RLEDictionary.DecodeInt32(p.index, data); err == nil {
			err = c.useDictionary(present)
		}
	} else {
		p.values, err = &p.own.column, p.own.decode(c.leaf.Type, encoding, data, present)
	}
	if err == nil {
		p.spread(entries, present, c.leaf.MaxDef)
	}
	return err
}

func encodingOf(h *format.PageHeader) format.Encoding {
	if h.Type == format.DataPageV2 {
		return h.DataPageHeaderV2.V.Encoding
	}
	return h.DataPageHeader.V.Encoding
}

func isIndexed(e format.Encoding) bool {
	return e == format.RLEDictionary || e == format.PlainDictionary //nolint:staticcheck // old files have it
}

// section is a run of an uncompressed page's bytes.
type section struct{ lo, hi int }

// sections finds a data page's repetition levels, its definition levels and its values.
func (c *cursor) sections(h *format.PageHeader, body io.ReaderAt, size int) (parts [3]section, err error) {
	v1, v2 := &h.DataPageHeader.V, &h.DataPageHeaderV2.V
	at := 0
	for i, levels := range [...]struct {
		most     uint8
		encoding format.Encoding // in version 1, where the length precedes them
		length   int32           // in version 2
	}{
		{c.leaf.MaxRep, v1.RepetitionLevelEncoding, v2.RepetitionLevelsByteLength},
		{c.leaf.MaxDef, v1.DefinitionLevelEncoding, v2.DefinitionLevelsByteLength},
	} {
		length := int(levels.length)
		if h.Type == format.DataPage && levels.most > 0 {
			if levels.encoding != format.RLE {
				return parts, fmt.Errorf("its levels have the obsolete encoding %s", levels.encoding)
			}
			var prefix [4]byte
			if _, err := body.ReadAt(prefix[:], int64(at)); err != nil {
				return parts, err
			}
			at, length = at+4, int(binary.LittleEndian.Uint32(prefix[:]))
		}
		if length < 0 || length > size-at {
			return parts, errShort
		}
		parts[i], at = section{at, at + length}, at+length
	}
	parts[2] = section{at, size}
	return parts, nil
}

func levelEncoding(most uint8) *rle.Encoding { return &rle.Encoding{BitWidth: bits.Len8(most)} }

// appendRun appends n equal levels in the RLE encoding.
func appendRun(dst []byte, n int, level uint8) []byte {
	return append(binary.AppendUvarint(dst, uint64(n)<<1), level)
}

func decodeLevels(dst, src []byte, most uint8, n int) ([]byte, error) {
	dst, err := levelEncoding(most).DecodeLevels(dst[:0], src)
	if err != nil {
		return nil, err
	}
	if len(dst) < n {
		return nil, errShort
	}
	return dst[:n], nil
}

// useDictionary makes the page's first n indexes refer to the dictionary.
func (c *cursor) useDictionary(n int) error {
	if c.dictionaryAt == 0 {
		return errors.New("its dictionary is missing")
	}
	d, p := &c.dictionary, &c.page
	size := c.dictionaryHeader.DictionaryPageHeader.V.NumValues
	if !c.hasDictionary {
		body, err := c.readBody(&c.dictionaryHeader, c.dictionaryAt, &d.body)
		if err != nil {
			return err
		}
		if err := d.decode(c.leaf.Type, format.Plain, body, int(size)); err != nil {
			return err
		}
		d.addBlank()
		c.hasDictionary = true
	}
	if len(p.index) < n {
		return errShort
	}
	p.values, p.index = &d.column, p.index[:n]
	for _, i := range p.index {
		if uint32(i) >= uint32(size) {
			return errOutside
		}
	}
	return nil
}

// spread completes a page whose values are set. It gives each null the last slot of p.values, which is blank.
func (p *page) spread(entries, present int, maxDef uint8) {
	if p.entries = entries; present == entries {
		p.def = p.def[:0]
		return
	}
	indexed := p.values != &p.own.column
	if !indexed {
		p.own.addBlank()
	}
	blank := int32(p.values.Entries() - 1)
	p.index = append(p.index, make([]int32, len(p.def)-len(p.index))...)
	for i := len(p.def) - 1; i >= 0; i-- {
		place := blank
		if p.def[i] == maxDef {
			present--
			if place = int32(present); indexed {
				place = p.index[present]
			}
		}
		p.index[i] = place
	}
}

func (v *values) addBlank() { v.column.AppendBytes(make([]byte, v.column.Width)) }

// decode sets v.column to the n values in src, which it may alias and change.
func (v *values) decode(t block.Type, code format.Encoding, src []byte, n int) error {
	width := t.Width()
	v.column = block.Column{Width: width}
	encoding := parquetgo.LookupEncoding(code)
	data := v.decoded[:0]
	var err error
	switch {
	case n == 0:
		v.offsets = append(v.offsets[:0], 0)
	case code == format.Plain && width > 0 && t.Physical != block.Boolean:
		if len(src) < n*width {
			return errShort
		}
		v.column.Data = src[:n*width]
		return nil
	case t.Physical == block.Boolean:
		var packed []byte
		if packed, err = encoding.DecodeBoolean(nil, src); err == nil && 8*len(packed) >= n {
			data = resize(data, n)
			for i := range data {
				data[i] = packed[i/8] >> (i % 8) & 1
			}
		}
	case t.Physical == block.Int32:
		data, err = decodeNumbers(encoding.DecodeInt32, data, src)
	case t.Physical == block.Int64:
		data, err = decodeNumbers(encoding.DecodeInt64, data, src)
	case t.Physical == block.Float32:
		data, err = decodeNumbers(encoding.DecodeFloat, data, src)
	case t.Physical == block.Float64:
		data, err = decodeNumbers(encoding.DecodeDouble, data, src)
	case t.Physical == block.Bytes && code == format.Plain: // in place, since the values only lose their lengths
		data, v.offsets, err = encoding.DecodeByteArray(src[:0], src, v.offsets[:0])
	case t.Physical == block.Bytes:
		data, v.offsets, err = encoding.DecodeByteArray(data, src, v.offsets[:0])
	default:
		data, err = encoding.DecodeFixedLenByteArray(data, src, width)
	}
	if err != nil {
		return err
	}
	if code != format.Plain || t.Physical != block.Bytes {
		v.decoded = data
	}
	size := n * width
	if width == 0 {
		if len(v.offsets) <= n {
			return errShort
		}
		v.column.Offsets, size = v.offsets[:n+1], int(v.offsets[n])
	}
	if len(data) < size {
		return errShort
	}
	v.column.Data = data[:size]
	return nil
}

func decodeNumbers[T block.Number](decode func([]T, []byte) ([]T, error), buffer, src []byte) ([]byte, error) {
	numbers, err := decode(block.As[T](buffer[:cap(buffer)])[:0], src)
	return block.AsBytes(numbers), err
}
