package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/source"
)

// OpenDeclared opens text whose opening comments state its separator and its columns, as ECSV's do. Declare
// reads them from the head of the file, whose lines end with LF or CRLF. Each field is an optional int64, uint64,
// float64, bool or string.
func OpenDeclared(f source.File, declare func(head []byte) (separator byte, schema *block.Schema, err error)) (source.Reader, error) {
	return open(f, func(h *head) (*dialect, error) {
		separator, schema, err := declare(h.lines())
		if err != nil {
			return nil, err
		}
		fields := schema.Fields
		if len(fields) > MaxColumns {
			return nil, ErrManyColumns
		}
		d := &dialect{syntax: newSyntax(separator, h.eol), schema: schema, marks: make([]mark, len(fields)), declared: true}
		d.padding['\t'] = false
		rows := h.rows(d.syntax, h.start, 1)
		if len(rows) == 0 {
			return nil, errors.New("it is truncated: the line of column names is missing")
		}
		if rows[0].err != nil || len(rows[0].cells) != len(fields) {
			return nil, fmt.Errorf("line %d (%s) does not name the %d columns that the header declares", h.line(rows[0].start), h.excerpt(rows[0]), len(fields))
		}
		d.start, d.line = int64(rows[0].end), h.line(rows[0].end)
		if d.onlyText = !slices.ContainsFunc(fields, func(f block.Field) bool { return f.Type != block.StringType }); fields[0].Type == block.StringType {
			d.hashCells = len(fields)
		}
		return d, nil
	})
}

// OpenAfter opens text that starts with a preamble of its format's own. Given the head of the file, as for OpenDeclared,
// read returns the column names from the first line that is not blank, which it may shorten, and the preamble's length.
func OpenAfter(f source.File, o source.Options, read func(head []byte) (names string, length int)) (source.Reader, error) {
	return open(f, func(h *head) (*dialect, error) {
		names, length := read(h.lines())
		// The preamble becomes the names and blank lines, so that positions and line numbers stay the file's own.
		plain, end := *h, h.start+length
		plain.text = slices.Clone(h.text)
		for i := h.start; i < end; i++ {
			if plain.text[i] != h.eol {
				plain.text[i] = ' '
			}
		}
		copy(plain.text[len(h.text)-len(bytes.TrimLeft(h.text[h.start:], " \t\r\n")):end], names)
		o.NoHeader = false
		d, err := findDialect(&plain, o)
		if err == nil && d.start < int64(end) {
			d.start, d.line = int64(end), h.line(end)
		}
		return d, err
	})
}

// respell turns a cell into the spelling from which its declared type would be inferred: 007 is 7, and 1 is true.
func respell(cell []byte, a action) []byte {
	switch a {
	case readBool:
		if v, err := strconv.ParseBool(string(cell)); err == nil {
			return strconv.AppendBool(nil, v)
		}
	case readInteger:
		if v, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
			return strconv.AppendInt(nil, v, 10)
		}
	default:
	}
	return cell
}
