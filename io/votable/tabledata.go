package votable

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/skybeam/skybeam/io/number"
)

// textRows reads TABLEDATA.
type textRows struct {
	*document
	cells [][]byte // each has capacity for a number.Window
}

func (r *textRows) next(columns []*column) (bool, error) {
	if !r.splitPlain() {
		if found, err := r.splitAny(); !found {
			return false, err
		}
	}
	if len(r.cells) != len(columns) {
		return false, fmt.Errorf("the row has %d cells, and the table has %d fields", len(r.cells), len(columns))
	}
	for i, c := range columns {
		if !c.addText(r.cells[i]) {
			return false, c.misfit(r.cells[i])
		}
	}
	return true, nil
}

func startsWith(text []byte, tag string) bool {
	return len(text) >= len(tag) && string(text[:len(tag)]) == tag
}

func skipSpace(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

var notPlain = [256]bool{'<': true, '&': true, '\r': true}

// splitPlain takes a row that has only bare tags and text that stands for itself, or else takes nothing.
func (r *textRows) splitPlain() bool {
	const usualRow = 64 << 10
	r.text.need(usualRow)
	text := skipSpace(r.text.rest)
	if !startsWith(text, "<TR>") {
		return false
	}
	r.cells = r.cells[:0]
	for text = text[len("<TR>"):]; ; {
		switch text = skipSpace(text); {
		case startsWith(text, "<TD>"):
			text = text[len("<TD>"):]
			n := 0
			for n < len(text) && !notPlain[text[n]] {
				n++
			}
			if !startsWith(text[n:], "</TD>") {
				return false
			}
			r.cells, text = append(r.cells, text[:n]), text[n+len("</TD>"):]
		case startsWith(text, "<TD/>"):
			r.cells, text = append(r.cells, nil), text[len("<TD/>"):]
		case startsWith(text, "</TR>"):
			r.text.rest = text[len("</TR>"):]
			return true
		default:
			return false
		}
	}
}

func (r *textRows) splitAny() (found bool, err error) {
	e, err := r.child()
	if err != nil || e.Name.Local == "" {
		return false, err
	}
	if e.Name.Local != "TR" {
		return false, fmt.Errorf("TABLEDATA holds a %s, where a TR should be", e.Name.Local)
	}
	var row struct {
		TD []struct {
			Text     []byte `xml:",chardata"`
			Encoding string `xml:"encoding,attr"`
		}
	}
	if err := r.DecodeElement(&row, &e); err != nil {
		return false, explain(err)
	}
	r.cells = r.cells[:0]
	for _, cell := range row.TD {
		if cell.Encoding != "" && cell.Encoding != "none" {
			return false, fmt.Errorf("a cell has the encoding %q, and only plain text is read", cell.Encoding)
		}
		r.cells = append(r.cells, append(make([]byte, 0, len(cell.Text)+number.WindowSize), cell.Text...))
	}
	return true, nil
}

func (c *column) addText(cell []byte) bool {
	if c.kind != char {
		cell = bytes.TrimSpace(cell)
	}
	switch {
	case len(cell) == 0:
		c.out.AppendNulls(1)
		return true
	case !c.isArray:
		return c.addItem(cell)
	}
	ok := true
	switch c.kind {
	case char:
		for rest := bytes.Runes(cell); len(rest) > 0; rest = rest[min(c.length, len(rest)):] {
			c.addString(bytes.TrimRight([]byte(string(rest[:min(c.length, len(rest))])), " "))
		}
		if !c.variable { // blanks at the end may be left out
			c.items.AppendNulls(max(0, c.count/c.length-c.items.Entries()))
		}
	case bit:
		for _, digit := range cell {
			ok = ok && (digit <= ' ' || c.addBoolean(digit))
		}
	default:
		for item := range bytes.FieldsFuncSeq(cell, func(r rune) bool { return r <= ' ' || r == ',' }) {
			ok = ok && c.addItem(item)
		}
	}
	ok = ok && (c.variable || c.items.Entries()*max(1, c.length) == c.count)
	c.endArray()
	return ok
}

func (c *column) addItem(text []byte) bool {
	var w *number.Window
	if cap(text) >= number.WindowSize {
		w = (*number.Window)(text[:number.WindowSize])
	}
	switch c.kind {
	case float:
		var v float64
		n, form := 0, number.Real
		if w != nil {
			v, n = number.ScanFloat(w, '.')
		}
		if n != len(text) {
			v, form = number.Parse(text)
		}
		c.addFloat(v)
		return form != number.Text
	case integer:
		var v int64
		n, ok := 0, true
		if w != nil {
			v, n = number.ScanInt(w)
		}
		if n != len(text) {
			v, ok = c.parseInteger(string(text))
		}
		if !ok && string(text) == "NaN" { // as some services write a missing integer
			c.items.AppendNulls(1)
			return true
		}
		c.addInteger(v)
		return ok && c.fits(v)
	case char:
		return c.addString(text)
	default:
		if len(text) > 1 {
			if _, err := strconv.ParseBool(string(bytes.ToLower(text))); err != nil {
				return false
			}
		}
		return c.addBoolean(text[0])
	}
}
