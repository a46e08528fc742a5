package csv

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/skybeam/skybeam/io/block"
)

// sextractorColumn matches the comment that Source Extractor gives a column: its number, name, description and unit.
var sextractorColumn = regexp.MustCompile(`(?m)^# +(\d+) +([A-Z][A-Za-z0-9_]*)(?: +([^\r\n]*?))??(?: +\[([^\]\r\n]*)\])? *\r?$`)

// sextractorFields returns the names, descriptions and units of the columns, if comments that number them are all
// that stands above the first row. The numbers skip the later elements of a vector, which are NAME_1, NAME_2 and so on.
func (h *head) sextractorFields(l layout) (fields []block.Field, start int) {
	start, columns := len(h.text), 0
	if len(l.rows) > 0 {
		if start, columns = l.rows[0].start, len(l.rows[0].cells); l.separator != blanks || !l.isData(0) {
			return nil, 0
		}
	}
	comments := h.text[h.start:start]
	matches := sextractorColumn.FindAllSubmatch(comments, -1)
	if len(matches) < 2 || len(matches) != strings.Count(strings.TrimSpace(string(comments)), "\n")+1 {
		return nil, 0
	}
	fill := func(n int) {
		vector := fields[len(fields)-1]
		for i := 1; len(fields) < n; i++ {
			element := vector
			element.Name = fmt.Sprint(vector.Name, "_", i)
			fields = append(fields, element)
		}
	}
	for i, m := range matches {
		n, err := strconv.Atoi(string(m[1]))
		if err != nil || n <= len(fields) || i == 0 && n != 1 || n > MaxColumns || columns > 0 && n > columns {
			return nil, 0
		}
		if i > 0 {
			fill(n - 1)
		}
		text := func(group int) string { return strings.ToValidUTF8(string(m[group]), "\ufffd") }
		fields = append(fields, block.Field{Name: text(2), Description: text(3), Unit: text(4)})
	}
	fill(columns)
	return fields, start
}

// headerOf returns a row of names for data that starts at a position.
func headerOf(fields []block.Field, start int) row {
	header := row{start: start, end: start}
	for _, f := range fields {
		header.cells = append(header.cells, token{text: []byte(f.Name)})
	}
	return header
}
