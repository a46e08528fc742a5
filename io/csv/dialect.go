package csv

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/source"
)

// dialect is all that the head says about how to read the rest of a file.
type dialect struct {
	*syntax
	schema *block.Schema // with the types of the head
	marks  []mark

	start int64 // of the first row of data
	line  int64 // its number

	// Rows may have empty cells before and after their columns, where the head's rows do.
	leading  int
	trailing bool
	// onlyText says that no column of the head holds numbers. A row of nulls is then written "",, for want
	// of a column in which "" is null anyway.
	onlyText bool
	// declared says that the file states its types, so that none is inferred.
	declared bool
	service  *service // that the file came from, if its comments tell
}

func findDialect(h *head, o source.Options) (*dialect, error) {
	separator, err := parseDelimiter(o.Delimiter)
	if err != nil {
		return nil, err
	}
	header, ytree, err := h.ytreeHeader()
	if err != nil {
		return nil, err
	}
	var l layout
	switch {
	case separator != 0:
		l = h.divide(separator)
	case h.named != 0:
		l = h.divide(h.named)
	case ytree != 0:
		l = h.ytreeLayout(header, ytree)
	default:
		l = h.findLayout()
	}
	if ytree != 0 || o.KeepPlainHeader && len(l.rows) > 0 && l.isHeader(l.skipTitles()) {
		o.NoHeader = false
	}
	if ytree == 0 {
		header, err = h.findHeader(l, o.NoHeader)
	}
	described, data := h.sextractorFields(l)
	if described != nil && !o.NoHeader {
		header = headerOf(described, data)
	} else if described = nil; err != nil {
		return nil, err
	}
	if len(header.cells) > MaxColumns {
		return nil, fmt.Errorf("line %d: %w", h.line(header.start), ErrManyColumns)
	}
	d := &dialect{syntax: l.syntax}
	start, units := header.end, []token(nil)
	rows := h.rows(d.syntax, start, headRows)
	if i := slices.IndexFunc(rows[:min(2, len(rows))], isRule); i >= 0 && !o.NoHeader && l.countNumbers(rows[0].cells) == 0 {
		if i == 1 {
			units = rows[0].cells
		}
		start, rows = rows[i].end, rows[i+1:]
	}
	d.start, d.line = int64(start), h.line(start)

	names := header.cells
	if !o.NoHeader {
		names = d.dropMargins(header, rows)
	}
	for i := range rows {
		rows[i].cells = rows[i].cells[min(d.leading, len(rows[i].cells)):]
	}
	d.marks = findMarks(d.separator, rows, len(names))
	d.guessSchema(names, rows, o.Text)
	for i := range d.schema.Fields {
		f := &d.schema.Fields[i]
		if !utf8.ValidString(f.Name) {
			return nil, fmt.Errorf("line %d: %w", h.line(header.start), notUTF8([]byte(f.Name)))
		}
		if len(units) == len(header.cells) {
			f.Unit = unitName(units[d.leading+i])
		}
		if described != nil {
			f.Unit, f.Description = described[i].Unit, described[i].Description
		}
	}
	d.readService(h.text[:header.start])
	return d, nil
}

// findHeader returns the row of names, whose end is where the data starts.
func (h *head) findHeader(l layout, noHeader bool) (row, error) {
	if len(l.rows) == 0 {
		return h.findHeaderOfComments(l, noHeader)
	}
	i := 0
	if !noHeader {
		i = l.skipTitles()
	}
	first := l.rows[i]
	if first.err != nil {
		return row{}, fmt.Errorf("line %d: %w", h.line(first.start), first.err)
	}
	commented, ok := h.commentedHeader(l, first.start, len(first.cells))
	if noHeader {
		end := h.start
		if ok && l.countNumbers(commented.cells) == 0 {
			end = commented.end // or it could pass for a row that starts with #
		}
		return row{cells: make([]token, len(first.cells)), start: first.start, end: end}, nil
	}
	if !l.isData(i) {
		// Where all is text, a comment is the header only if it reads like one: "#name,type".
		names, _ := l.compare(i)
		hasWords := func(t token) bool { return bytes.ContainsAny(t.text, " :=") }
		if ok && names == 0 && l.cells > 1 && l.separator != blanks && !slices.ContainsFunc(commented.cells, hasWords) {
			return commented, nil
		}
		return first, nil
	}
	if ok {
		return commented, nil
	}
	if i > 0 {
		return row{}, fmt.Errorf("line %d has %s, and line %d above it, which should name them, has %d (%s); check --delimiter",
			h.line(first.start), countCells(len(first.cells)), h.line(l.rows[i-1].start), len(l.rows[i-1].cells), h.excerpt(l.rows[i-1]))
	}
	return row{}, fmt.Errorf("line %d looks like data, not column names (%s); pass --no-header, or put the names in quotes if it is the header",
		h.line(first.start), h.excerpt(first))
}

// findHeaderOfComments handles a file in which every line starts with #: a table without rows.
func (h *head) findHeaderOfComments(l layout, noHeader bool) (row, error) {
	for _, separator := range []byte{l.separator, '\t', ';', '|'} {
		l.syntax = newSyntax(separator, h.eol)
		if header, _ := h.commentedHeader(l, len(h.text), 0); len(header.cells) > 1 && !noHeader {
			header.end = len(h.text)
			return header, nil
		}
	}
	return row{}, errEmpty
}

// dropMargins returns the header without the nameless, empty columns that a separator at the end of each
// line makes, or a bar at its start.
func (d *dialect) dropMargins(header row, rows []row) []token {
	names := header.cells
	width := max(1, header.width())
	longer := len(rows) > 0
	bar := d.separator == '|' && names[0].isNull() && width > 1
	for _, r := range rows {
		width = max(width, r.width())
		longer = longer && len(r.cells) > len(names)
		bar = bar && r.err == nil && r.cells[0].isNull()
	}
	if bar {
		d.leading = 1
	}
	d.trailing = longer || width < len(names)
	return names[d.leading:min(width, len(names))]
}

func (d *dialect) guessSchema(names []token, rows []row, asText bool) {
	d.schema = &block.Schema{Fields: make([]block.Field, len(names))}
	d.onlyText = true
	var scratch []byte
	for i, name := range names {
		fits := block.FitsAll
		for _, r := range rows {
			if i < len(r.cells) && fits != block.FitsString {
				fits &= d.marks[i].classify(r.cells[i].text, &scratch)
			}
		}
		if isNumber(fits) {
			d.onlyText = false
		} else if i == 0 {
			d.hashCells = len(names)
		}
		if asText {
			fits = block.FitsString
		}
		d.schema.Fields[i] = block.InferredField(string(name.value()), fits)
	}
	d.schema.NameAll()
}

func countCells(n int) string {
	if n == 1 {
		return "1 cell"
	}
	return fmt.Sprintf("%d cells", n)
}

func notUTF8(text []byte) error {
	return fmt.Errorf("%.40q is not UTF-8; save the file as UTF-8", text)
}
