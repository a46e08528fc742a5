package ecsv

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/csv"
	"github.com/skybeam/skybeam/io/internal/array"
	"github.com/skybeam/skybeam/io/internal/astropy"
	"github.com/skybeam/skybeam/io/source"
)

var jsonType = block.Type{Physical: block.Bytes, Logical: block.JSON}

// Recognizes reports whether text starts as ECSV does.
func Recognizes(head []byte) bool {
	rest, ok := bytes.CutPrefix(bytes.TrimLeft(head, "\r\n"), []byte("#"))
	return ok && bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte("%ECSV"))
}

// reader has the text read in its widest types, and narrows them to those of the header.
type reader struct {
	source.Reader
	schema  *block.Schema
	copying bool
}

// Open reads the header of a file, which may be gzipped. With o.Text, every column is a string.
func Open(f source.File, o source.Options) (source.Reader, error) {
	r := &reader{schema: new(block.Schema), copying: o.Copying}
	var err error
	r.Reader, err = csv.OpenDeclared(f, func(head []byte) (byte, *block.Schema, error) {
		h, err := parseHeader(head)
		if err != nil {
			return 0, nil, err
		}
		wide := new(block.Schema)
		for _, c := range h.Columns {
			if o.Text {
				c.Datatype, c.Subtype = "string", ""
			}
			r.schema.Fields = append(r.schema.Fields, fieldOf(c))
		}
		h.Annotate(r.schema)
		r.schema.NameAll()
		for _, f := range r.schema.Fields {
			wide.Fields = append(wide.Fields, block.Field{Name: f.Name, Repetition: block.Optional, Type: widest(f.Type)})
		}
		return h.Delimiter[0], wide, nil
	})
	return r, err
}

func parseHeader(head []byte) (astropy.Header, error) {
	var text []byte
	for line := range bytes.Lines(head) {
		content, isComment := bytes.CutPrefix(line, []byte("#"))
		if !isComment && len(bytes.TrimSpace(line)) > 0 {
			break
		}
		if !isComment || Recognizes(line) || bytes.HasPrefix(content, []byte("#")) {
			content = []byte("\n") // so that YAML counts lines as the file does
		}
		text = append(text, bytes.TrimPrefix(content, []byte(" "))...)
	}
	if countColumns(text) > csv.MaxColumns {
		return astropy.Header{}, csv.ErrManyColumns
	}
	h, err := astropy.Parse(text)
	switch h.Delimiter = cmp.Or(h.Delimiter, " "); {
	case err != nil:
		return h, fmt.Errorf("its ECSV header cannot be read: %w", err)
	case len(h.Columns) == 0:
		return h, errors.New("its ECSV header has no list of columns under datatype")
	case h.Delimiter != " " && h.Delimiter != ",":
		return h, fmt.Errorf("its ECSV header names the delimiter %q, which must be a blank or a comma", h.Delimiter)
	}
	return h, nil
}

// countColumns counts the items of the header's list as writers lay it out, since parsing takes a hundred times the memory
// of the text.
func countColumns(header []byte) (n int) {
	var inList bool
	var dash []byte // with its indent
	for line := range bytes.Lines(header) {
		switch content := bytes.TrimLeft(line, " \r\n"); {
		case len(content) == len(line) && line[0] != '-':
			inList = bytes.HasPrefix(line, []byte("datatype:"))
		case inList && dash == nil && bytes.HasPrefix(content, []byte("-")):
			dash, n = line[:len(line)-len(content)+1], 1
		case inList && dash != nil && bytes.HasPrefix(line, dash):
			n++
		}
	}
	return n
}

func typeOf(datatype string) (block.Type, bool) {
	t, ok := astropy.Types[cmp.Or(map[string]string{"float16": "float32", "float": "float64", "int": "int64"}[datatype], datatype)]
	return t, ok
}

// fieldOf keeps the text of the types that a block lacks, such as complex128 and float128.
func fieldOf(c astropy.Column) block.Field {
	f := block.Field{Name: c.Name, Repetition: block.Optional, Type: block.StringType}
	if t, ok := typeOf(c.Datatype); ok {
		f.Type = t
	}
	if c.Subtype == "" || f.Type != block.StringType {
		return f
	}
	name, axes, _ := strings.Cut(c.Subtype, "[")
	item, known := typeOf(name)
	var shape []int // null leaves a 0
	switch err := json.Unmarshal([]byte("["+axes), &shape); {
	case err == nil && known && array.Size(shape) > 0 && len(shape) > 0:
		return array.Field(c.Name, item, shape)
	case err == nil && known && len(shape) == 1:
		return array.Field(c.Name, item, nil)
	case err == nil || name == "json":
		f.Type = jsonType
	}
	return f
}

func widest(t block.Type) block.Type {
	switch {
	case t == block.Uint64Type || t == block.BoolType:
		return t
	case t.IsInteger():
		return block.Int64Type
	case t.IsNumber():
		return block.Float64Type
	}
	return block.StringType
}

func (r *reader) Schema() *block.Schema { return r.schema }

func (r *reader) Survey(part source.Range, columns []string, picks []int64) (source.Survey, error) {
	if r.copying && len(columns) == 0 {
		return source.Survey{Rows: part.Rows, Schema: r.schema}, nil
	}
	s, err := r.Reader.Survey(part, columns, picks)
	s.Schema = r.schema
	return s, err
}

func (r *reader) Read(part source.Range, want *block.Schema, blockBytes int, yield func(*block.Block) error) error {
	own, err := r.schema.Select(want.Names())
	if err != nil {
		return err
	}
	wide, err := r.Reader.Schema().Select(want.Names())
	if err != nil {
		return err
	}
	narrowed := block.New(own)
	defer narrowed.Release()
	return r.Reader.Read(part, wide, blockBytes, func(b *block.Block) error {
		narrowed.Reset()
		out := &block.Block{Schema: own, Rows: b.Rows, Columns: make([]block.Column, len(b.Columns))}
		for i, f := range own.Fields {
			if out.Columns[i] = b.Columns[i]; f.Type == wide.Fields[i].Type || f.Type == jsonType {
				continue
			}
			if err := narrow(&narrowed.Columns[i], f, &b.Columns[i]); err != nil {
				return fmt.Errorf("column %q: %w", f.Name, err)
			}
			out.Columns[i] = narrowed.Columns[i]
		}
		return yield(out.Conform(want))
	})
}

func narrow(dst *block.Column, f block.Field, src *block.Column) error {
	switch t := f.Type; {
	case !f.IsFlat():
		return parseArrays(dst, f, src)
	case t == block.Float32Type:
		out := block.Extend[float32](dst, src.Entries())
		for i, v := range block.Values[float64](src) {
			out[i] = float32(v)
		}
	default:
		least, most := int64(0), int64(1)<<cmp.Or(t.Bits, 32)-1
		if !t.Unsigned {
			least, most = -most/2-1, most/2
		}
		out := block.Extend[int32](dst, src.Entries())
		for i, v := range block.Values[int64](src) {
			if out[i] = int32(v); v < least || v > most {
				return fmt.Errorf("%d does not fit %s, which the header declares", v, t)
			}
		}
	}
	dst.Def = append(dst.Def, src.Def...)
	return nil
}
