package treefile

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/skybeam/skybeam/io/csv"
	"github.com/skybeam/skybeam/io/source"
)

var (
	consistentTrees = regexp.MustCompile(`^\s*(?i)#[ \t]*scale(\(0\))?[ \t]+id(\(1\))?[ \t]+desc_scale\b`)
	columnNumber    = regexp.MustCompile(`\(\d+\)([ \t]|$)`)
)

// Recognizes reports whether a file that starts with these bytes is Consistent-Trees'.
func Recognizes(head []byte) bool { return consistentTrees.Match(head) }

// PlainName takes the columns' numbers off a name, or off a line of them.
func PlainName(name string) string { return columnNumber.ReplaceAllString(name, "$1") }

// Open returns a reader of the file, which may be gzipped. The columns' names lose their numbers: id(1) is id.
func Open(f source.File, o source.Options) (source.Reader, error) {
	return csv.OpenAfter(f, o, preamble)
}

// preamble is the line of names, and then any notes and the count of trees.
func preamble(head []byte) (names string, length int) {
	for line := range bytes.Lines(head) {
		switch text := bytes.TrimSpace(line); {
		case names == "":
			names = PlainName(strings.TrimPrefix(string(text), "#"))
		case len(bytes.Trim(text, "0123456789")) > 0 && text[0] != '#':
			return names, length
		}
		length += len(line)
	}
	return names, length
}
