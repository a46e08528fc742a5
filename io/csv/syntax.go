package csv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
)

const (
	maxRowBytes = 16 << 20
	// MaxColumns is the most that a table of text may have.
	MaxColumns = 100_000

	// blanks, as a separator, stands for any run of spaces and tabs.
	blanks = ' '
)

var (
	// ErrManyColumns is the error of a table with more than MaxColumns.
	ErrManyColumns = fmt.Errorf("there are more columns than the limit of %d", MaxColumns)
	errUnclosed    = errors.New("a quote opens and never closes")
	errAfterQuote  = errors.New(`text follows a closing quote; write a quote inside a quoted cell as ""`)
)

// syntax is how text divides into rows and cells. Its methods take text that ends with eol.
type syntax struct {
	separator byte
	eol       byte // \n, or \r in a file that has only those
	padding   [256]bool
	// hashCells is the number of cells that make a line that starts with # a row, or 0 if none do.
	hashCells int
}

func newSyntax(separator, eol byte) *syntax {
	s := &syntax{separator: separator, eol: eol}
	for _, c := range []byte(" \t\r\n") {
		s.padding[c] = c != eol && (c != separator || separator == blanks)
	}
	return s
}

// token is a cell as it stands in the text, less its padding and its outer quotes.
type token struct {
	text    []byte
	quoted  bool
	escaped bool // text has doubled quotes
}

func (t token) isNull() bool { return len(t.text) == 0 && !t.quoted }

func (t token) value() []byte {
	if t.escaped {
		return bytes.ReplaceAll(t.text, []byte(`""`), []byte(`"`))
	}
	return t.text
}

func (s *syntax) skipPadding(text []byte, at int) int {
	for s.padding[text[at]] {
		at++
	}
	return at
}

// lineEnd returns the position after the next eol.
func (s *syntax) lineEnd(text []byte, at int) int {
	return at + bytes.IndexByte(text[at:], s.eol) + 1
}

// closingQuote returns the position of the quote that closes the one at open, or -1.
func closingQuote(text []byte, open int) (at int, escaped bool) {
	for at = open + 1; ; at += 2 {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 {
			return -1, false
		}
		if at += n; at+1 == len(text) || text[at+1] != '"' {
			return at, escaped
		}
		escaped = true
	}
}

// bareEnd returns where a cell without quotes ends.
func (s *syntax) bareEnd(text []byte, at int) int {
	const lanes = 0x0101010101010101
	if s.separator == blanks {
		for !s.padding[text[at]] && text[at] != s.eol {
			at++
		}
		return at
	}
	separators, eols := uint64(s.separator)*lanes, uint64(s.eol)*lanes
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		a, b := word^separators, word^eols
		if found := ((a-lanes)&^a | (b-lanes)&^b) & (0x80 * lanes); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for text[at] != s.separator && text[at] != s.eol {
		at++
	}
	return at
}

// pass steps over what follows a cell's content. It returns where the next cell or row starts, or -1 if
// the cell goes on, and whether the row has ended.
func (s *syntax) pass(text []byte, end int) (next int, last bool) {
	at := s.skipPadding(text, end)
	switch {
	case text[at] == s.eol:
		return at + 1, true
	case text[at] == s.separator:
		return at + 1, false
	case s.separator == blanks && at > end:
		return at, false
	}
	return -1, false
}

// cell reads the cell at a position into t. A quote has a meaning only as a cell's first character, so
// 5" and 12d30'15" need none around them.
func (s *syntax) cell(text []byte, at int, t *token) (next int, last bool, err error) {
	at = s.skipPadding(text, at)
	if text[at] == '"' {
		end, escaped := closingQuote(text, at)
		if end < 0 {
			return 0, false, errUnclosed
		}
		t.text, t.quoted, t.escaped = text[at+1:end], true, escaped
		if next, last = s.pass(text, end+1); next < 0 {
			return 0, false, errAfterQuote
		}
		return next, last, nil
	}
	end := s.bareEnd(text, at)
	next, last = s.pass(text, end)
	for end > at && s.padding[text[end-1]] {
		end--
	}
	t.text, t.quoted, t.escaped = text[at:end], false, false
	return next, last, nil
}

// split returns the cells of the row at a position, stopping one past the limit on columns.
func (s *syntax) split(text []byte, at int) (cells []token, next int, err error) {
	cells = make([]token, 0, min(1+bytes.Count(text[at:s.lineEnd(text, at)], []byte{s.separator}), 256))
	for last := false; !last && len(cells) <= MaxColumns; {
		var t token
		if at, last, err = s.cell(text, at, &t); err != nil {
			return nil, 0, err
		}
		cells = append(cells, t)
	}
	return cells, at, nil
}

// spreadsheetError is what stands in a cell whose formula failed. Its row is no comment.
var spreadsheetError = regexp.MustCompile(`^#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!)`)

// isComment reports whether the line at a position is one. A line such as "#12,10.5,3.2" is a row if the
// first column holds text, since few programs quote a leading #.
func (s *syntax) isComment(text []byte, at int) bool {
	at = s.skipPadding(text, at)
	if text[at] != '#' || spreadsheetError.Match(text[at:min(at+8, len(text))]) {
		return false
	}
	if c := text[at+1]; s.hashCells == 0 || s.padding[c] || c == s.eol {
		return true
	}
	cells, _, err := s.split(text[:s.lineEnd(text, at)], at)
	return !errors.Is(err, errUnclosed) && len(cells) != s.hashCells
}

// isEmpty reports whether the line at a position has only padding and separators.
func (s *syntax) isEmpty(text []byte, at int) bool {
	for s.padding[text[at]] || text[at] == s.separator {
		at++
	}
	return text[at] == s.eol
}

// wholeRows returns the length of the whole lines and rows that text starts with. Text starts a row, and
// may end anywhere.
func (s *syntax) wholeRows(text []byte) int {
	text = text[:bytes.LastIndexByte(text, s.eol)+1]
	// Lines matter only if one can be a comment, or to say where an unfinished row starts.
	if bytes.IndexByte(text, '#') < 0 && s.skipQuotes(text, 0, len(text)) >= 0 || bytes.IndexByte(text, '"') < 0 {
		return len(text)
	}
	for row := 0; ; {
		if row == len(text) {
			return row
		}
		end := s.lineEnd(text, row)
		if !s.isComment(text, row) {
			for at := s.skipQuotes(text, row, end); at != end; at = s.skipQuotes(text, at, end) {
				if at < 0 {
					return row
				}
				end = s.lineEnd(text, at)
			}
		}
		row = end
	}
}

// skipQuotes passes the quoted cells that open between at and end, which follows an eol. It returns end,
// or the position of the closing quote's successor if that lies beyond, or -1 if a quote never closes.
func (s *syntax) skipQuotes(text []byte, at, end int) int {
	for at < end {
		n := bytes.IndexByte(text[at:end], '"')
		if n < 0 {
			return end
		}
		if at += n; s.startsCell(text, at) {
			if at, _ = closingQuote(text, at); at < 0 {
				return -1
			}
		}
		at++
	}
	return at
}

func (s *syntax) startsCell(text []byte, at int) bool {
	for ; at > 0 && s.padding[text[at-1]]; at-- {
		if s.separator == blanks {
			return true
		}
	}
	return at == 0 || text[at-1] == s.separator || text[at-1] == s.eol
}
