// Package astropy reads and writes the YAML in which astropy describes a table's columns. It is the header of
// an ECSV file, and astropy also looks for it among a FITS table's comments and a Parquet file's metadata.
package astropy

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/internal/array"
)

// Header is what the YAML says that skybeam has a use for.
type Header struct {
	Delimiter string
	Columns   []Column `yaml:"datatype"`
	Meta      yaml.Node
}

// kept starts the keys of a table's metadata that a header carries: those of a snapshot, such as its box.
const kept = "snapshot."

// Column describes one column.
type Column struct {
	Name, Unit, Description string
	Datatype, Subtype       string
	Meta                    yaml.Node
}

// Parse reads a header.
func Parse(text []byte) (Header, error) {
	// Parsing takes some hundred bytes for each entry, and every one has one of these marks.
	const mostEntries = 1 << 20
	entries := 0
	for _, mark := range []string{":", ",", "[", "{", "? ", "- ", "-\n", "-\r"} {
		entries += bytes.Count(text, []byte(mark))
	}
	if entries > mostEntries {
		return Header{}, fmt.Errorf("it has more entries than the limit of %d", mostEntries)
	}
	var h Header
	if err := yaml.Unmarshal(text, &h); err != nil {
		return Header{}, fmt.Errorf("%s", strings.Join(strings.Fields(err.Error()), " "))
	}
	return h, nil
}

// entries returns the strings in a mapping, or in an ordered one, which is a sequence of mappings.
func entries(meta *yaml.Node) map[string]string {
	if meta.Kind == yaml.AliasNode {
		meta = meta.Alias
	}
	found := map[string]string{}
	for _, m := range append([]*yaml.Node{meta}, meta.Content...) {
		for i := 1; m.Kind == yaml.MappingNode && (m == meta || meta.Kind == yaml.SequenceNode) && i < len(m.Content); i += 2 {
			if m.Content[i].Kind == yaml.ScalarNode {
				found[m.Content[i-1].Value] = m.Content[i].Value
			}
		}
	}
	return found
}

// Annotate gives fields the descriptions and UCDs of the columns of their names, and the units that they lack.
// A schema without metadata gets what Lines keeps of it.
func (h Header) Annotate(s *block.Schema) {
	columns := make(map[string]*Column, len(h.Columns))
	for i := range h.Columns {
		columns[h.Columns[i].Name] = &h.Columns[i]
	}
	for i := range s.Fields {
		if f, c := &s.Fields[i], columns[s.Fields[i].Name]; c != nil {
			f.Unit, f.Description, f.UCD = cmp.Or(f.Unit, c.Unit), cmp.Or(c.Description, f.Description), cmp.Or(entries(&c.Meta)["ucd"], f.UCD)
		}
	}
	if s.Meta == nil {
		s.Meta = Kept(entries(&h.Meta))
	}
}

// Kept returns the part of a table's metadata that a header carries, or nil if there is none.
func Kept(meta map[string]string) map[string]string {
	meta = maps.Clone(meta)
	if maps.DeleteFunc(meta, func(key, _ string) bool { return !strings.HasPrefix(key, kept) }); len(meta) == 0 {
		return nil
	}
	return meta
}

// Types are the types that have the same name in numpy.
var Types = map[string]block.Type{"bool": block.BoolType, "string": block.StringType, "float32": block.Float32Type, "float64": block.Float64Type}

func init() {
	for bits := 8; bits <= 64; bits *= 2 {
		for _, t := range []block.Type{block.IntegerType(bits, false), block.IntegerType(bits, true)} {
			Types[t.String()] = t
		}
	}
}

// datatypeOf returns how a header names the type of a field's text.
func datatypeOf(f block.Field) (datatype, subtype string) {
	name := func(t block.Type) string {
		switch {
		case Types[t.String()] == t:
			return t.String()
		case t.Logical == block.Float16:
			return "float16"
		case t.Logical == block.Decimal && t.Precision <= 15: // a float64 keeps that many digits
			return "float64"
		}
		return "string"
	}
	item, isArray := array.ItemType(f)
	switch {
	case f.IsFlat() && f.Type.Logical != block.JSON:
		return name(f.Type), ""
	case !isArray || Types[item.String()] != item:
		return "string", "json"
	case f.Shape == nil:
		return "string", name(item) + "[null]"
	}
	return "string", name(item) + strings.ReplaceAll(fmt.Sprint(f.Shape), " ", ",")
}

// Lines returns the header that describes a table. It is all printable ASCII.
func Lines(s *block.Schema) []string {
	lines := []string{"datatype:"}
	for _, f := range s.Fields {
		datatype, subtype := datatypeOf(f)
		line := "- {name: " + scalar(f.Name)
		for _, entry := range [][2]string{{"unit", f.Unit}, {"datatype", datatype}, {"subtype", subtype}, {"description", f.Description}} {
			if entry[1] != "" {
				line += ", " + entry[0] + ": " + scalar(entry[1])
			}
		}
		if f.UCD != "" {
			line += ", meta: {ucd: " + scalar(f.UCD) + "}"
		}
		lines = append(lines, line+"}")
	}
	var meta []string
	for _, key := range slices.Sorted(maps.Keys(Kept(s.Meta))) {
		meta = append(meta, scalar(key)+": "+scalar(s.Meta[key]))
	}
	if meta != nil {
		lines = append(lines, "meta: {"+strings.Join(meta, ", ")+"}")
	}
	return lines
}

var (
	word     = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	reserved = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// scalar spells text so that it stays a string. Every escape that Go writes means the same in YAML.
func scalar(text string) string {
	if word.MatchString(text) && !reserved.MatchString(text) {
		return text
	}
	return strconv.QuoteToASCII(text)
}
