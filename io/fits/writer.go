package fits

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/internal/array"
)

// Writer writes a file of one table.
type Writer struct {
	schema    *block.Schema
	columns   []outColumn
	pieces    int
	rows      int64
	rowBytes  int
	heapBytes int64
}

// outColumn's item is the type in the block, which may be narrower than what is stored.
type outColumn struct {
	column
	shape   []int
	longest int
}

// NewWriter lays out a table, given its number of rows and the notes of all its pieces.
func NewWriter(schema *block.Schema, rows int64, notes [][]byte) (*Writer, error) {
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	all := slices.Repeat([]needs{{Shortest: math.MaxInt32}}, len(schema.Fields))
	for _, note := range notes {
		var own []needs
		if err := json.Unmarshal(note, &own); err != nil {
			return nil, err
		}
		for i := range own {
			all[i].merge(own[i])
		}
	}
	w := &Writer{schema: &block.Schema{Meta: schema.Meta}, rows: rows, pieces: len(notes)}
	for i, f := range schema.Fields {
		f, _ = storable(f)
		c, err := layOut(f, all[i])
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		if c.pointer > 0 {
			w.heapBytes += all[i].Items * int64(c.size)
		}
		w.schema.Fields, w.columns = append(w.schema.Fields, f), append(w.columns, c)
	}
	for i := range w.columns {
		c := &w.columns[i]
		if c.pointer > 0 && w.heapBytes > math.MaxInt32 {
			c.pointer = 8
		}
		c.offset, w.rowBytes = w.rowBytes, w.rowBytes+c.width()
	}
	if w.rowBytes > maxRowBytes {
		return nil, fmt.Errorf("a FITS row would pass the limit of %d MiB; %s", maxRowBytes>>20, otherFormats)
	}
	if err := w.checkPadding(all); err != nil {
		return nil, err
	}
	return w, nil
}

// A file may pass either of these, but not both.
const mostPadding, mostTimesData = 1 << 30, 100

// checkPadding refuses a file that would be nearly all padding, and names the column that has most.
func (w *Writer) checkPadding(all []needs) error {
	padding, total := make([]int64, len(all)), int64(0)
	for i, c := range w.columns {
		if c.code == 'A' {
			padding[i] = w.rows*int64(c.width()) - max(all[i].Text, w.rows)
		} else if c.isArray && c.pointer == 0 {
			padding[i] = w.rows*int64(c.width()) - max(all[i].Items, w.rows)*int64(c.size)
		}
		total += padding[i]
	}
	size := w.rows*int64(w.rowBytes) + w.heapBytes
	if total <= mostPadding || size/mostTimesData <= size-total {
		return nil
	}
	worst := slices.Index(padding, slices.Max(padding))
	return fmt.Errorf("column %q: FITS pads every cell to the longest, of %d bytes, so the file would take %.1f GiB, %d times its data; "+
		"%s, or leave out that column or its longest cells",
		w.schema.Fields[worst].Name, w.columns[worst].width(), float64(size)/(1<<30), size/(size-total), otherFormats)
}

func layOut(f block.Field, n needs) (outColumn, error) {
	c := outColumn{column: column{count: 1}, longest: n.Longest}
	c.item, c.isArray = array.ItemType(f)
	switch size := array.Size(f.Shape); {
	case !c.isArray:
	case f.Shape != nil && size > 0 && n.Longest <= size && n.Shortest >= size:
		c.count, c.shape, n.Nulls = size, f.Shape, n.Nulls || n.NullRows
	case n.Longest > 0 && n.Shortest == n.Longest && !n.NullRows, c.item == block.StringType:
		c.count = max(1, n.Longest)
		c.shape = []int{c.count}
	default:
		c.pointer = 4
	}
	switch c.item {
	case block.StringType:
		c.code, c.size = 'A', max(1, n.Width)
	case block.BoolType:
		c.code, c.size = 'L', 1
	case block.Float32Type:
		c.code, c.size, c.null = 'E', 4, 0x7fc<<20
	case block.Float64Type:
		c.code, c.size, c.null = 'D', 8, 0x7ff8<<48
	default:
		return c, c.chooseInteger(n)
	}
	return c, nil
}

// chooseInteger widens a type that has no value to spare for null. It also widens those that astropy would
// misread: a signed byte, and an unsigned integer with nulls.
func (c *outColumn) chooseInteger(n needs) error {
	t := c.item
	size, free := integerBits(t)/8, bits.TrailingZeros64(^n.Taken)
	switch {
	case size == 1 && !t.Unsigned, size < 8 && n.Nulls && (free == candidates || t.Unsigned && size > 1):
		size, free = 2*size, 0
		t = block.IntegerType(8*size, false)
	case n.Nulls && t == block.Uint64Type && !n.Large:
		t, free = block.Int64Type, 0
	case n.Nulls && free == candidates:
		return fmt.Errorf("FITS needs an unused value for its nulls, and the %d most extreme are all in use; %s", candidates, otherFormats)
	}
	if c.code, c.size = "BIJK"[bits.Len(uint(size))-1], size; t.Unsigned && size > 1 {
		c.flip = 1 << (8*size - 1)
	}
	c.hasNull, c.null = n.Nulls, candidate(t, free)^c.flip
	return nil
}

// Write writes the file. Load appends a piece, in the order of the notes, to a buffer.
func (w *Writer) Write(to io.Writer, load func(dst []byte, piece int) ([]byte, error)) error {
	const outBytes = 1 << 20
	// One buffer is filled while the other is written.
	var writing errgroup.Group
	out, spare := w.header(), []byte(nil)
	flush := func() error {
		if err := writing.Wait(); err != nil {
			return err
		}
		full := out
		out, spare = spare[:0], full
		writing.Go(func() error {
			_, err := to.Write(full)
			return err
		})
		return nil
	}
	var piece []byte
	b := block.New(w.schema)
	pass := func(appendRows func(dst []byte, b *block.Block, lo, hi int) []byte) (err error) {
		step := max(1, batchBytes/max(1, w.rowBytes), min(64, 8*batchBytes/max(1, w.rowBytes)))
		for i := 0; i < w.pieces && err == nil; i++ {
			if piece, err = load(piece[:0], i); err == nil {
				err = b.Decode(piece)
			}
			for lo := 0; err == nil && lo < b.Rows; lo += step {
				if out = appendRows(out, b, lo, min(lo+step, b.Rows)); len(out) >= outBytes {
					err = flush()
				}
			}
		}
		return err
	}
	var heapAt int64
	err := pass(func(dst []byte, b *block.Block, lo, hi int) []byte { return w.appendRows(dst, b, lo, hi, &heapAt) })
	if err == nil && w.heapBytes > 0 {
		err = pass(w.appendHeap)
	}
	if err == nil {
		size := w.rows*int64(w.rowBytes) + w.heapBytes
		out = append(out, make([]byte, padded(size)-size)...)
		err = flush()
	}
	return cmp.Or(writing.Wait(), err)
}

func grow(dst []byte, n int) (all, added []byte) {
	all = slices.Grow(dst, n)[:len(dst)+n]
	return all, all[len(dst):]
}

// appendRows gives arrays their places in the heap row by row, so that a reader finds a row's together.
func (w *Writer) appendRows(dst []byte, b *block.Block, lo, hi int, heapAt *int64) []byte {
	dst, rows := grow(dst, (hi-lo)*w.rowBytes)
	var arrays []int
	for i := range w.columns {
		if c := &w.columns[i]; c.isArray {
			arrays = append(arrays, i)
		} else {
			c.putItems(rows[c.offset:], w.rowBytes, &b.Columns[i], lo, hi-lo)
		}
	}
	for row := lo; row < hi && arrays != nil; row++ {
		for _, i := range arrays {
			c := &w.columns[i]
			first, n := array.Row(&w.schema.Fields[i], &b.Columns[i], row)
			cell := rows[(row-lo)*w.rowBytes+c.offset:]
			if n = max(0, n); c.pointer > 0 {
				store(cell, c.pointer, uint64(n))
				store(cell[c.pointer:], c.pointer, uint64(*heapAt))
				*heapAt += int64(n * c.size)
				continue
			}
			for c.putItems(cell, c.size, &b.Columns[i], first, n); n < c.count; n++ {
				c.putNull(cell[n*c.size:])
			}
		}
	}
	return dst
}

func (w *Writer) appendHeap(dst []byte, b *block.Block, lo, hi int) []byte {
	for row := lo; row < hi; row++ {
		for i := range w.columns {
			if c := &w.columns[i]; c.pointer > 0 {
				first, n := array.Row(&w.schema.Fields[i], &b.Columns[i], row)
				var items []byte
				dst, items = grow(dst, max(0, n)*c.size)
				c.putItems(items, c.size, &b.Columns[i], first, max(0, n))
			}
		}
	}
	return dst
}

// store is the inverse of load.
func store(dst []byte, size int, v uint64) {
	for i := size - 1; i >= 0; i-- {
		dst[i], v = byte(v), v>>8
	}
}

func (c *column) putNull(dst []byte) { store(dst, c.size, c.null) }

// putItems stores n entries of src, stride bytes apart.
func (c *column) putItems(dst []byte, stride int, src *block.Column, first, n int) {
	switch flip := c.flip; {
	case c.code == 'A':
		for i := range n {
			slot, text := dst[i*stride:][:c.size], src.Bytes(first+i)
			if clear(slot[copy(slot, text):]); len(text) == 0 {
				slot[0] = ' '
			}
		}
	case c.code == 'L':
		for i, v := range src.Data[first : first+n] {
			dst[i*stride] = "FT"[v&1]
		}
	case c.size == 8 && src.Width == 8:
		for i, v := range block.Values[uint64](src)[first : first+n] {
			be.PutUint64(dst[i*stride:], v^flip)
		}
	case c.size == 4:
		for i, v := range block.Values[uint32](src)[first : first+n] {
			be.PutUint32(dst[i*stride:], v^uint32(flip))
		}
	default:
		for i := range n {
			store(dst[i*stride:], c.size, integerAt(src, c.item, first+i)^flip)
		}
	}
	for i := 0; len(src.Def) > 0 && i < n; i++ {
		if src.Def[first+i] != src.MaxDef {
			c.putNull(dst[i*stride:])
		}
	}
}
