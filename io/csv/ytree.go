package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/skybeam/skybeam/io/number"
)

// The CSV of ytree opens with three comments: names, types and units. A spreadsheet takes them for rows, so it may quote
// them, or move their # with the first column, or drop it.

// wordLine is a line of the head in words, whatever its separator and its quotes.
type wordLine struct {
	row
	words []string
}

// wordLines returns the first lines that are not empty.
func (h *head) wordLines(limit int) (lines []wordLine) {
	const mostBytes = 1 << 10 // that tell what a line is
	s := newSyntax(',', h.eol)
	for at := h.start; at < len(h.text) && len(lines) < limit; {
		r := row{start: at, end: s.lineEnd(h.text, at)}
		words := strings.FieldsFunc(string(h.text[at:min(r.end, at+mostBytes)]), func(c rune) bool { return strings.ContainsRune(",;|\t \"\r\n", c) })
		if r.end > at+mostBytes && len(words) > 1 {
			words = words[:len(words)-1]
		}
		if at = r.end; len(words) > 0 {
			lines = append(lines, wordLine{r, words})
		}
	}
	return lines
}

// count returns how many of the words are among some, and whether one of those has a # on it.
func (l wordLine) count(some ...string) (n int, marked bool) {
	for _, word := range l.words {
		if bare, hash := strings.CutPrefix(word, "#"); slices.Contains(some, bare) {
			n, marked = n+1, marked || hash
		}
	}
	return n, marked
}

func (l wordLine) numbers() (n int) {
	for _, word := range l.words {
		if _, form := number.Parse([]byte(word)); form == number.Whole || form == number.Real {
			n++
		}
	}
	return n
}

func (l wordLine) isUnits() bool {
	n, marked := l.count("None")
	return marked && n > 1
}

func (l wordLine) isPlainNames() bool {
	nones, _ := l.count("None")
	return nones == 0 && l.numbers() == 0 && !strings.HasPrefix(l.words[0], "#")
}

// startsWithTypes reports whether the first line is of types. Without a # it could be a row of text, unless a line that
// can be its units parts it from numbers.
func startsWithTypes(lines []wordLine) bool {
	n, marked := lines[0].count("INT", "FLOAT", "STR")
	switch words := lines[0].words; {
	case n > 1 && (marked || words[0] == "#" && n == len(words)-1):
		return true
	case n < len(words) || len(lines) < 3 || lines[1].numbers() > 0 || lines[2].numbers() == 0:
		return false
	}
	nones, _ := lines[1].count("None")
	return nones > 0 || n > 1 && slices.Contains(lines[0].words, "FLOAT")
}

// ytreeHeader returns the names of a file of ytree's, with the end of the lines that go with them, and their separator.
// For any other file that is 0.
func (h *head) ytreeHeader() (header row, separator byte, _ error) {
	lines := h.wordLines(headRows / 2)
	i := 0
	for i < len(lines) && !lines[i].isUnits() && !startsWithTypes(lines[i:]) {
		i++
	}
	if i == len(lines) {
		return row{}, 0, nil
	}
	found := lines[i]
	text := bytes.TrimLeft(h.text[found.start:found.end], "# \t")
	separator = blanks
	if at := bytes.IndexAny(text, ",;|\t"); at >= 0 {
		separator = text[at]
	}
	s := newSyntax(separator, h.eol)
	if i+1 < len(lines) && s.isComment(h.text, found.start) && lines[i+1].isPlainNames() {
		return row{}, 0, nil // a note above an ordinary header
	}
	if i > 0 && 2*lines[i-1].numbers() <= len(lines[i-1].words) {
		header = lines[i-1].row
		header.cells, _, _ = s.split(bytes.TrimLeft(h.text[header.start:header.end], "# "), 0)
	} else if i > 0 && s.isComment(h.text, found.start) {
		return row{}, 0, nil // among the rows, it is a comment like any other
	}
	if header.width() < min(2, len(found.words)) {
		return row{}, 0, fmt.Errorf("line %d (%s) has the types or units of a ytree file, and the line above it does not name its columns; "+
			"put the names, types and units first, with a cell for each column", h.line(found.start), h.excerpt(found.row))
	}
	if at := slices.IndexFunc(header.cells, func(t token) bool { return bytes.HasPrefix(t.text, []byte("#")) }); at >= 0 {
		header.cells[at].text = bytes.TrimLeft(header.cells[at].text, "# ")
	}
	header.end = found.end
	if rest := lines[i+1:]; len(rest) > 0 && (rest[0].isUnits() || rest[0].numbers() == 0 || strings.HasPrefix(rest[0].words[0], "#")) {
		header.end = rest[0].end
	}
	return header, separator, nil
}

// ytreeLayout is that of the rows below a header. A program that passes comments through may have given them another separator.
func (h *head) ytreeLayout(header row, separator byte) layout {
	below := *h
	below.start = header.end
	if l := below.divide(separator); len(l.rows) == 0 || l.cells >= header.width() {
		return l
	}
	return below.findLayout()
}
