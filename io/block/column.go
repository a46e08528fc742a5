package block

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// Column holds one leaf's entries. A flat column has an entry for each row; a repeated one has at least
// one. Unlike in a Parquet page, a null entry has a slot too, which holds zeros or no bytes, so that entry
// i is always at position i.
type Column struct {
	Width  int   // bytes a value, or 0 if Offsets delimits them
	MaxDef uint8 // the definition level of an entry that has a value

	Data    []byte
	Offsets []uint32 // Width 0 only: entry i is Data[Offsets[i]:Offsets[i+1]], and Offsets[0] is 0
	Def     []uint8  // empty if every entry has a value
	Rep     []uint8  // repeated columns only
	Starts  []uint32 // repeated columns only: row i is the entries from Starts[i] to Starts[i+1]
}

// NewColumn returns an empty column for a leaf.
func NewColumn(leaf Leaf) Column {
	c := Column{Width: leaf.Type.Width(), MaxDef: leaf.MaxDef}
	if c.Width == 0 {
		c.Offsets = []uint32{0}
	}
	if leaf.MaxRep > 0 {
		c.Starts = []uint32{0}
	}
	return c
}

// Number is a Go type in which values can be viewed.
type Number interface {
	~uint8 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

// AsBytes views numbers as their bytes, without copying.
func AsBytes[T Number](values []T) []byte {
	size := int(unsafe.Sizeof(T(0)))
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), cap(values)*size)[:len(values)*size]
}

// As views bytes as numbers, without copying.
func As[T Number](data []byte) []T {
	size := int(unsafe.Sizeof(T(0)))
	if len(data) < size {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/size)
}

// Values views the slots of a column whose Width is the size of T.
func Values[T Number](c *Column) []T { return As[T](c.Data) }

// ColumnOf views numbers as the column of a required flat field.
func ColumnOf[T Number](values []T) Column {
	return Column{Width: int(unsafe.Sizeof(T(0))), Data: AsBytes(values)}
}

// Extend adds n entries that have a value to a flat column whose Width is the size of T, and returns
// their slots. The caller fills every one.
func Extend[T Number](c *Column, n int) []T {
	c.define(n)
	return As[T](c.extendData(n * c.Width))
}

// Append adds values to a flat column whose Width is the size of T.
func Append[T Number](c *Column, values ...T) { copy(Extend[T](c, len(values)), values) }

// AppendBytes adds one value to a flat column of any width.
func (c *Column) AppendBytes(value []byte) {
	c.define(1)
	c.Data = append(c.Data, value...)
	if c.Width == 0 {
		c.Offsets = append(c.Offsets, uint32(len(c.Data)))
	}
}

// AppendWord adds a value, from the low bytes of a word, to a flat column whose Width is 1 to 8.
func (c *Column) AppendWord(word uint64) {
	c.define(1)
	c.Data = binary.LittleEndian.AppendUint64(c.Data, word)[:len(c.Data)+c.Width]
}

// AppendNulls adds n null rows to a column of an optional field.
func (c *Column) AppendNulls(n int) {
	if n == 0 {
		return
	}
	c.spellOutLevels()
	clear(extend(&c.Def, n))
	clear(c.extendData(n * c.Width))
	if c.Width == 0 {
		fill(extend(&c.Offsets, n), uint32(len(c.Data)))
	}
	if c.IsRepeated() {
		for range n {
			c.Rep = append(c.Rep, 0)
			c.Starts = append(c.Starts, uint32(len(c.Rep)))
		}
	}
}

// SetLevels sets the definition levels of the last len(def) entries.
func (c *Column) SetLevels(def []uint8) {
	c.spellOutLevels()
	copy(c.Def[len(c.Def)-len(def):], def)
}

// Entries returns the number of entries, null ones included.
func (c *Column) Entries() int {
	if c.Width == 0 {
		return len(c.Offsets) - 1
	}
	return len(c.Data) / c.Width
}

// IsRepeated reports whether a row can have several entries.
func (c *Column) IsRepeated() bool { return len(c.Starts) > 0 }

// IsNull reports whether entry i has no value.
func (c *Column) IsNull(i int) bool { return len(c.Def) > 0 && c.Def[i] != c.MaxDef }

// Bytes returns the slot of entry i.
func (c *Column) Bytes(i int) []byte {
	if c.Width == 0 {
		return c.Data[c.Offsets[i]:c.Offsets[i+1]]
	}
	return c.Data[i*c.Width : (i+1)*c.Width]
}

// Size returns the bytes that the entries take.
func (c *Column) Size() int {
	return len(c.Data) + len(c.Def) + len(c.Rep) + 4*(len(c.Offsets)+len(c.Starts))
}

// Reset empties the column and keeps its memory.
func (c *Column) Reset() {
	c.Data, c.Def, c.Rep = c.Data[:0], c.Def[:0], c.Rep[:0]
	c.Offsets = c.Offsets[:min(1, len(c.Offsets))]
	c.Starts = c.Starts[:min(1, len(c.Starts))]
}

// define records that the next n entries have values.
func (c *Column) define(n int) {
	if len(c.Def) > 0 {
		fill(extend(&c.Def, n), c.MaxDef)
	}
}

// spellOutLevels gives every entry so far its definition level, ahead of entries that need one.
func (c *Column) spellOutLevels() {
	if len(c.Def) == 0 {
		fill(extend(&c.Def, c.Entries()), c.MaxDef)
	}
}

// extend lengthens *s by n elements of unspecified value, and returns them.
func extend[T Number](s *[]T, n int) []T {
	old := len(*s)
	if cap(*s)-old < n {
		*s = slices.Grow(*s, max(n, old/2, 8))
	}
	*s = (*s)[:old+n]
	return (*s)[old:]
}

func fill[T Number](s []T, v T) {
	if len(s) == 0 {
		return
	}
	s[0] = v
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

func convert[To, From Number](dst []To, src []From) []To {
	out := extend(&dst, len(src))
	for i, v := range src {
		out[i] = To(v)
	}
	return dst
}

// Bounds returns the least and the greatest of one or more integers.
func Bounds[T int32 | uint32 | int64 | uint64](v []T) (least, most T) {
	least, most = v[0], v[0]
	for ; len(v) >= 4; v = v[4:] { // a turn waits for the last only once
		least, most = min(least, min(min(v[0], v[1]), min(v[2], v[3]))), max(most, max(max(v[0], v[1]), max(v[2], v[3])))
	}
	for _, w := range v {
		least, most = min(least, w), max(most, w)
	}
	return least, most
}
