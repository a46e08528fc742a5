package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	headBytes = 64 << 10
	headRows  = 100 // that the dialect is found from
	fewRows   = 8   // that make a head long enough
)

// head is the start of a file's text.
type head struct {
	text  []byte // whole lines
	ended bool   // there is no more
	eol   byte
	start int  // after any repeated byte order mark and sep= line
	named byte // the separator that a sep= line names, or 0
}

var (
	errBinary = errors.New("this is not a table in a known format: it holds binary data, or text that is neither UTF-8 nor UTF-16 with a byte order mark")
	errEmpty  = errors.New("the file is empty: it has no header and no rows")

	sepLine = regexp.MustCompile(`^(?i:sep)=([\t,;:| ])[\t,;| ]*(\r\n|\r|\n)`)
)

// readHead reads until it has a few rows, however long they and the comments above them are.
func readHead(r io.Reader) (*head, error) {
	var text []byte
	for size := headBytes; ; size *= 4 {
		h := new(head)
		var err error
		if text, h.ended, err = fill(r, text, size); err != nil {
			return nil, err
		}
		if err := checkForeign(text); err != nil {
			return nil, err
		}
		if isBinary(text) {
			return nil, errBinary
		}
		h.eol = findEOL(text)
		h.text = text[:bytes.LastIndexByte(text, h.eol)+1]
		if h.ended && len(h.text) < len(text) {
			h.text = append(text, h.eol)
		}
		h.start = len(h.text) - len(bytes.TrimLeft(h.text, byteOrderMark))
		if m := sepLine.FindSubmatch(h.text[h.start:min(h.start+256, len(h.text))]); m != nil {
			h.start, h.named = h.start+len(m[0]), m[1][0]
		}
		rows := len(h.rows(newSyntax(',', h.eol), h.start, fewRows))
		switch {
		case h.ended || rows == fewRows || size == maxRowBytes && rows > 0:
			return h, nil
		case size == maxRowBytes:
			return nil, fmt.Errorf("no row ends in the first %d MiB, which is the limit for a row; is a quote left open?", maxRowBytes>>20)
		}
	}
}

// isBinary allows a stray control character in a cell, and a stray byte of another encoding.
func isBinary(text []byte) bool {
	text = text[:min(len(text), 4096)]
	controls, firstLine := 0, true
	for _, c := range text {
		switch {
		case c == '\n':
			firstLine = false
		case c == 0 && firstLine:
			return true
		case c < ' ' && c != '\t' && c != '\r':
			controls++
		}
	}
	whole := text[:bytes.LastIndexByte(text, '\n')+1]
	return 50*controls > len(text) && (firstLine || !utf8.Valid(whole))
}

// findEOL goes by the first line break that is outside quotes.
func findEOL(text []byte) byte {
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		return '\r'
	}
	quoted := false
	for i, c := range text {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '\r' && !bytes.HasPrefix(bytes.TrimLeft(text[i:], "\r"), []byte("\n")):
			return '\r'
		case c == '\r' || c == '\n':
			return '\n'
		}
	}
	return '\n'
}

// row is a row of the head.
type row struct {
	cells      []token // nil if it is malformed
	err        error
	start, end int
	afterGap   bool // an empty line precedes it
}

// width returns the number of cells up to the last one that is filled.
func (r row) width() int {
	n := len(r.cells)
	for n > 0 && len(r.cells[n-1].text) == 0 {
		n--
	}
	return n
}

// rows returns the first rows from a position on, without comments and empty rows.
func (h *head) rows(s *syntax, at, limit int) []row {
	var rows []row
	gap := false
	for at < len(h.text) && len(rows) < limit {
		if empty := s.isEmpty(h.text, at); empty || s.isComment(h.text, at) {
			at, gap = s.lineEnd(h.text, at), gap || empty
			continue
		}
		r := row{start: at, afterGap: gap}
		r.cells, r.end, r.err = s.split(h.text, at)
		if errors.Is(r.err, errUnclosed) && !h.ended {
			break
		}
		if r.err != nil || len(r.cells) > MaxColumns {
			r.end = s.lineEnd(h.text, at)
		}
		rows, at, gap = append(rows, r), r.end, false
	}
	return rows
}

// lines returns a copy of the text after its start, in which every line ends with LF.
func (h *head) lines() []byte { return bytes.ReplaceAll(h.text[h.start:], []byte{h.eol}, []byte("\n")) }

// line returns the number of the line that holds a position.
func (h *head) line(at int) int64 { return 1 + int64(bytes.Count(h.text[:at], []byte{h.eol})) }

// excerpt returns the start of a row, for a message.
func (h *head) excerpt(r row) string {
	return fmt.Sprintf("%.40q", strings.TrimSpace(string(h.text[r.start:r.end])))
}
