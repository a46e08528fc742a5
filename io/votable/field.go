package votable

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/internal/array"
)

const (
	maxCellBytes = 64 << 20 // also of a row of TABLEDATA
	maxNoteBytes = 32 << 20 // of all that is outside the tables' DATA
	maxColumns   = 100_000
	maxDepth     = 1000
)

type kind uint8

const (
	integer kind = iota
	float
	boolean
	bit
	char
)

// primitive is a datatype. A complex number is two floats.
type primitive struct {
	kind kind
	item block.Type
	size int // bytes in a binary stream
}

var primitives = map[string]primitive{
	"boolean": {boolean, block.BoolType, 1}, "bit": {bit, block.BoolType, 1},
	"char": {char, block.StringType, 1}, "unicodeChar": {char, block.StringType, 2},
	"unsignedByte": {integer, block.IntegerType(8, true), 1}, "short": {integer, block.IntegerType(16, false), 2},
	"int": {integer, block.Int32Type, 4}, "long": {integer, block.Int64Type, 8},
	"float": {float, block.Float32Type, 4}, "double": {float, block.Float64Type, 8},
	"floatComplex": {float, block.Float32Type, 4}, "doubleComplex": {float, block.Float64Type, 8},
}

// field is how a column's cells are serialized.
type field struct {
	primitive
	datatype string
	count    int  // primitives in a cell, or in each step of a variable last axis
	variable bool // a binary cell starts with its number of steps
	isArray  bool
	length   int // characters in each of an array's strings
	hasNull  bool
	null     int64
}

func (t *table) addField(d *document, e xml.StartElement) error {
	if len(t.fields) == maxColumns {
		return fmt.Errorf("there are more columns than the limit of %d", maxColumns)
	}
	var inner struct {
		Description string `xml:"DESCRIPTION"`
		Values      struct {
			Null string `xml:"null,attr"`
		} `xml:"VALUES"`
	}
	if err := d.DecodeElement(&inner, &e); err != nil {
		return err
	}
	name, size := cmp.Or(attribute(e, "name"), attribute(e, "ID")), strings.TrimSpace(attribute(e, "arraysize"))
	f := field{datatype: attribute(e, "datatype")}
	var known bool
	if f.primitive, known = primitives[f.datatype]; !known {
		return fmt.Errorf("column %q has the datatype %q, which VOTable does not define", name, f.datatype)
	}
	var shape []int // of the axes that are fixed
	for axis := range strings.SplitSeq(size, "x") {
		n, err := strconv.Atoi(axis)
		switch {
		case size == "" || size == "1":
		case !f.variable && strings.HasSuffix(axis, "*"):
			f.variable = true
		case !f.variable && err == nil && n > 0 && array.Size(append(shape, n)) > 0:
			shape = append(shape, n)
		case size == "0":
			shape = []int{0}
		default:
			return fmt.Errorf("column %q has the arraysize %q, which is not one such as 3, 12*, 2x3 or 2x*", name, size)
		}
	}
	if slices.Reverse(shape); strings.HasSuffix(f.datatype, "Complex") {
		shape = append(shape, 2)
	}
	if f.count = array.Size(shape); f.count < 0 || f.count > maxCellBytes/f.size {
		return fmt.Errorf("column %q has cells beyond the limit of %d MiB", name, maxCellBytes>>20)
	}
	f.isArray = len(shape) > 0 || f.variable && f.kind != char
	if last := len(shape) - 1; f.kind == char && last >= 0 {
		f.length, shape, f.isArray = shape[last], shape[:last], last > 0 || f.variable
	}
	if f.kind == integer {
		f.null, f.hasNull = f.parseInteger(strings.TrimSpace(inner.Values.Null))
	}
	out := block.Field{Name: name, Repetition: block.Optional, Type: f.item}
	if f.variable || f.count == 0 {
		shape = nil
	}
	if f.isArray {
		out = array.Field(name, f.item, shape)
	}
	out.Unit, out.UCD, out.Description = attribute(e, "unit"), attribute(e, "ucd"), strings.Join(strings.Fields(inner.Description), " ")
	t.fields, t.schema.Fields = append(t.fields, f), append(t.schema.Fields, out)
	return nil
}

func (f *field) fits(v int64) bool { return f.signExtend(uint64(v)) == v }

func (f *field) signExtend(v uint64) int64 {
	if f.size == 1 {
		return int64(uint8(v))
	}
	unused := 64 - 8*f.size
	return int64(v) << unused >> unused
}

func (f *field) parseInteger(text string) (int64, bool) {
	if digits, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		v, err := strconv.ParseUint(digits, 16, 8*f.size)
		return f.signExtend(v), err == nil
	}
	v, err := strconv.ParseInt(text, 10, 64)
	return v, err == nil && f.fits(v)
}

// column takes a field's values, from either serialization.
type column struct {
	field
	isNumber bool // a cell is one
	name     string
	out      *block.Column
	items    *block.Column // out itself, unless cells are arrays
}

func newColumn(f field, name string, out *block.Column) *column {
	c := &column{field: f, name: name, out: out, items: out, isNumber: !f.isArray && (f.kind == integer || f.kind == float)}
	if f.isArray {
		items := array.NewItems(f.item)
		c.items = &items
	}
	return c
}

// endArray makes a row of the items so far.
func (c *column) endArray() {
	array.Append(c.out, c.items, []int{c.items.Entries()})
	c.items.Reset()
}

func (c *column) addInteger(v int64) {
	if c.hasNull && v == c.null {
		c.items.AppendNulls(1)
	} else {
		c.items.AppendWord(uint64(v))
	}
}

func (c *column) addFloat(v float64) {
	switch {
	case math.IsNaN(v):
		c.items.AppendNulls(1)
	case c.size == 4:
		c.items.AppendWord(uint64(math.Float32bits(float32(v))))
	default:
		c.items.AppendWord(math.Float64bits(v))
	}
}

func (c *column) addBoolean(letter byte) bool {
	switch letter {
	case 'T', 't', '1':
		c.items.AppendWord(1)
	case 'F', 'f', '0':
		c.items.AppendWord(0)
	case '?', ' ', 0:
		c.items.AppendNulls(1)
	default:
		return false
	}
	return true
}

// addString takes an empty string for a null, since TABLEDATA and BINARY have no other.
func (c *column) addString(text []byte) bool {
	if len(text) == 0 {
		c.items.AppendNulls(1)
	} else {
		c.items.AppendBytes(text)
	}
	return utf8.Valid(text)
}

func (c *column) misfit(cell []byte) error {
	if c.kind == char {
		return fmt.Errorf("column %q: %.40q is not UTF-8", c.name, cell)
	}
	return fmt.Errorf("column %q: %.40q does not fit its datatype, %s, or its arraysize", c.name, cell, c.datatype)
}
