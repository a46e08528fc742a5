package fits

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/cell"
	"github.com/skybeam/skybeam/io/internal/array"
)

// needs is what a column's values ask of its cards.
type needs struct {
	Width             int    `json:",omitempty"` // of the longest string
	Text              int64  `json:",omitempty"` // bytes in all strings
	Shortest, Longest int    `json:",omitempty"` // array
	Items             int64  `json:",omitempty"` // in all arrays
	NullRows          bool   `json:",omitempty"` // of arrays
	Nulls             bool   `json:",omitempty"` // among the values
	Taken             uint64 `json:",omitempty"` // bit i is set if an integer equals candidate(i)
	Large             bool   `json:",omitempty"` // a uint64 is beyond int64
}

const candidates = 64

// candidate returns the values that might stand for null, from a type's far end inwards.
func candidate(t block.Type, i int) uint64 {
	bits := integerBits(t)
	if t.Unsigned {
		return ^uint64(0)>>(64-bits) - uint64(i)
	}
	return ^uint64(0)<<(bits-1) + uint64(i)
}

func integerBits(t block.Type) int {
	if t.Bits > 0 {
		return t.Bits
	}
	return 8 * t.Width()
}

// integerAt returns an entry in two's complement.
func integerAt(c *block.Column, t block.Type, i int) uint64 {
	switch {
	case c.Width == 8:
		return block.Values[uint64](c)[i]
	case t.Unsigned:
		return uint64(block.Values[uint32](c)[i])
	}
	return uint64(block.Values[int32](c)[i])
}

func isNative(t block.Type) bool {
	return t.IsInteger() || t == block.BoolType || t == block.Float32Type || t == block.Float64Type || t == block.StringType
}

// storable returns a field in a type that FITS has.
func storable(f block.Field) (_ block.Field, same bool) {
	item, isArray := array.ItemType(f)
	switch {
	case isArray && item == block.StringType && (f.Shape == nil || array.Size(f.Shape) <= 0):
		f.Type = block.StringType // the heap has no arrays of strings
	case (isArray || f.IsFlat()) && isNative(item):
		return f, true
	case f.IsFlat() && item.Logical == block.Float16:
		f.Type = block.Float32Type
	case f.IsFlat() && (item.Logical == block.Null || item.Logical == block.Decimal && item.Precision <= 15):
		f.Type = block.Float64Type
	default:
		f.Type = block.StringType
	}
	f.Repetition, f.Children, f.Shape = block.Optional, nil, nil
	return f, false
}

// toStorable returns one column for each field of a block.
func toStorable(b *block.Block) (*block.Block, error) {
	out := &block.Block{Schema: new(block.Schema), Rows: b.Rows}
	texts := cell.Columns(b)
	for i, f := range b.Schema.Fields {
		f, same := storable(f)
		if out.Schema.Fields = append(out.Schema.Fields, f); same {
			out.Columns = append(out.Columns, *b.Column(i))
			continue
		}
		var numbers []float64
		if f.Type != block.StringType {
			var err error
			if numbers, err = b.Float64s(i, new([]float64)); err != nil {
				return nil, err
			}
		}
		c := array.NewItems(f.Type)
		var text []byte
		for row := range b.Rows {
			switch {
			case f.Type == block.Float64Type:
				block.Append(&c, numbers[row])
			case f.Type == block.Float32Type:
				block.Append(&c, float32(numbers[row]))
			case texts[i].IsNull(row):
				c.AppendNulls(1)
			default:
				text = texts[i].Append(text[:0], row)
				c.AppendBytes(text)
			}
		}
		out.Columns = append(out.Columns, c)
	}
	return out, nil
}

// Stage appends a block to dst as a piece for a Writer, and returns a note of what its values need. It refuses
// text that FITS cannot hold.
func Stage(dst []byte, b *block.Block) (piece, note []byte, err error) {
	if err := checkSchema(b.Schema); err != nil {
		return nil, nil, err
	}
	if b, err = toStorable(b); err != nil {
		return nil, nil, err
	}
	all := make([]needs, len(b.Columns))
	for i := range all {
		f := &b.Schema.Fields[i]
		if all[i], err = measure(f, &b.Columns[i], b.Rows); err != nil {
			return nil, nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	note, err = json.Marshal(all)
	return b.AppendEncoded(dst), note, err
}

func measure(f *block.Field, c *block.Column, rows int) (needs, error) {
	n := needs{Shortest: math.MaxInt32}
	t, isArray := array.ItemType(*f)
	n.Nulls = !isArray && slices.ContainsFunc(c.Def, func(level uint8) bool { return level != c.MaxDef })
	for row := 0; isArray && row < rows; row++ {
		first, length := array.Row(f, c, row)
		if length == array.Null {
			n.NullRows = true
			continue
		}
		n.Shortest, n.Longest, n.Items = min(n.Shortest, length), max(n.Longest, length), n.Items+int64(length)
		for i := range length {
			n.Nulls = n.Nulls || c.IsNull(first+i)
		}
	}
	switch {
	case t == block.StringType:
		for i := range c.Entries() {
			if err := checkText(c.Bytes(i)); err != nil {
				return n, err
			}
			n.Width, n.Text = max(n.Width, len(c.Bytes(i))), n.Text+int64(len(c.Bytes(i)))
		}
	case t.IsInteger():
		lowest := min(candidate(t, 0), candidate(t, candidates-1))
		var all uint64
		for i := range c.Entries() {
			v := integerAt(c, t, i)
			if all |= v; v-lowest < candidates {
				n.Taken |= 1 << distance(v, candidate(t, 0))
			}
		}
		n.Large = t.Unsigned && all > math.MaxInt64
	}
	return n, nil
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }

func (n *needs) merge(other needs) {
	n.Width, n.Shortest, n.Longest = max(n.Width, other.Width), min(n.Shortest, other.Shortest), max(n.Longest, other.Longest)
	n.Text, n.Items, n.Taken = n.Text+other.Text, n.Items+other.Items, n.Taken|other.Taken
	n.NullRows, n.Nulls, n.Large = n.NullRows || other.NullRows, n.Nulls || other.Nulls, n.Large || other.Large
}

func isPrintable(text []byte) bool {
	for _, c := range text {
		if c-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

const otherFormats = "write .parquet or .ecsv instead"

func checkText(text []byte) error {
	switch {
	case !isPrintable(text):
		return fmt.Errorf("FITS holds only printable ASCII, and not %.60q; %s", text, otherFormats)
	case bytes.HasSuffix(text, []byte(" ")):
		return fmt.Errorf("FITS would lose the blank at the end of %.60q; %s", text, otherFormats)
	}
	return nil
}

const maxFields = 999

func checkSchema(s *block.Schema) error {
	if len(s.Fields) > maxFields {
		return fmt.Errorf("FITS holds at most %d columns, and the table has %d; %s", maxFields, len(s.Fields), otherFormats)
	}
	for _, f := range s.Fields {
		for _, text := range []string{f.Name, f.Unit} {
			if err := checkText([]byte(text)); err != nil {
				return fmt.Errorf("column %q: %w", f.Name, err)
			}
		}
	}
	return nil
}
