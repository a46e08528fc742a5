package region

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// longestLine has room for the largest polygon.
const longestLine = 1 << 20

// List is some regions, and a name for each, which may be empty.
type List struct {
	Regions []Region
	Names   []string
}

// HasNames reports whether any region has a name.
func (l List) HasNames() bool {
	return slices.ContainsFunc(l.Names, func(name string) bool { return name != "" })
}

// ReadList reads a region from each line of a file, but for empty lines and what follows a #. A name and a colon may
// come before a region. It yields them in lists that take about so many bytes to hold and to search.
func ReadList(file io.Reader, most int, yield func(List) error) error {
	const regionBytes, vertexBytes = 300, 600
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	lines.Buffer(make([]byte, 64<<10), longestLine)
	lines.Split(splitLines)
	var l List
	number, size := 1, 0
	for ; lines.Scan(); number++ {
		name, text := cutName(lines.Text())
		if text == "" {
			continue
		}
		r, err := Parse(text)
		if err != nil {
			return fmt.Errorf("line %d, %w", number, err)
		}
		if size >= most {
			if err := yield(l); err != nil {
				return err
			}
			l, size = List{}, 0
		}
		l.Regions, l.Names = append(l.Regions, r), append(l.Names, strings.Clone(name))
		if size += regionBytes + len(name); r.polygon != nil {
			size += vertexBytes * len(r.polygon.vertices)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than 1 MiB; write one region on each line", number)
	} else if err != nil || len(l.Regions) == 0 {
		return err
	}
	return yield(l)
}

// splitLines is bufio.ScanLines for a file whose lines may also end in a lone CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// cutName returns no text for a line without a region. What is not the region is blanked, so that an error's place stays true.
func cutName(line string) (name, text string) {
	line, _, _ = strings.Cut(line, "#")
	if text := strings.TrimFunc(line, isSeparator); strings.HasPrefix(text, `"`) || text == "" { // a spreadsheet puts a line in quotes
		if line = strings.ReplaceAll(line, `"`, " "); strings.TrimFunc(line, isSeparator) == "" {
			return "", ""
		}
	}
	if colon := strings.LastIndexByte(line, ':'); colon >= 0 && startsWithShape(line[colon+1:]) {
		return strings.TrimSpace(line[:colon]), strings.Repeat(" ", len([]rune(line[:colon+1]))) + line[colon+1:]
	}
	return "", line
}

// startsWithShape takes any word for one, since a misspelt shape is better blamed than the name before it.
func startsWithShape(text string) bool {
	text = strings.TrimLeftFunc(text, isSeparator)
	return text != "" && text[0]|' ' >= 'a' && text[0]|' ' <= 'z'
}
