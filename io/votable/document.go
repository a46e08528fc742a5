package votable

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/internal/decoded"
	"github.com/skybeam/skybeam/io/source"
)

// Recognizes reports whether a file starts as a VOTable does.
func Recognizes(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(head, " \t\r\n"), []byte("<")) && bytes.Contains(head, []byte("VOTABLE"))
}

// Open reads the fields of the table that f.Table names. Without one, only one table may have data.
func Open(f source.File, _ source.Options) (source.Reader, error) {
	_, t, err := find(f)
	if err != nil {
		return nil, err
	}
	return decoded.Reader(f, t.schema, each), nil
}

// document is a position in a file, at which either xml or a reader of rows may go on.
type document struct {
	*xml.Decoder
	text   *window
	tables []*table // so far
}

// bounded passes on tokens that are within the limits on nesting, on a row, and on all else together.
type bounded struct {
	from *xml.Decoder
	in   *document

	depth     int
	dataDepth int // of the DATA that it is in, or 0
	outside   int // the bytes that are allowed after that
}

func (b *bounded) Token() (xml.Token, error) {
	token, err := b.from.Token()
	if errors.Is(err, errNotAllowed) && b.dataDepth > 0 {
		return nil, fmt.Errorf("an element is longer than the limit of %d MiB", maxCellBytes>>20)
	} else if errors.Is(err, errNotAllowed) {
		return nil, fmt.Errorf("its text outside the rows is longer than the limit of %d MiB", maxNoteBytes>>20)
	}
	text := b.in.text
	switch e := token.(type) {
	case xml.StartElement:
		if b.depth++; b.depth > maxDepth {
			return nil, fmt.Errorf("its elements are nested beyond the limit of %d", maxDepth)
		}
		if b.dataDepth == 0 && e.Name.Local == "DATA" {
			b.dataDepth, b.outside = b.depth, text.allowed
		}
	case xml.EndElement:
		if b.depth--; b.depth < b.dataDepth {
			b.dataDepth, text.allowed = 0, b.outside
		}
	}
	if b.dataDepth > 0 && b.depth <= b.dataDepth+1 { // between rows
		text.allowed = maxCellBytes
	}
	return token, err
}

type table struct {
	name, id string
	schema   *block.Schema
	fields   []field
	hasData  bool
}

// find returns the document just inside the chosen table's DATA, if it has one.
func find(f source.File) (*document, *table, error) {
	content, err := f.Text()
	if err != nil {
		return nil, nil, err
	}
	d := &document{text: &window{from: content, allowed: maxNoteBytes}}
	tokens := &bounded{from: xml.NewDecoder(d.text), in: d}
	d.Decoder = xml.NewTokenDecoder(tokens)
	tokens.from.CharsetReader = func(label string, from io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(label)
		if err == nil && !strings.HasPrefix(strings.ToLower(label), "utf-16") { // which is UTF-8 by now
			d.text = &window{from: encoding.NewDecoder().Reader(from), allowed: d.text.allowed}
		}
		return d.text, err
	}
	for {
		t, err := d.nextTable()
		switch {
		case err != nil:
			return nil, nil, err
		case t == nil && len(d.tables) == 0:
			return nil, nil, errors.New("this VOTable holds no table")
		case t == nil && f.Table != "":
			return nil, nil, fmt.Errorf("it has no table %q: %s", f.Table, d.listTables())
		case t == nil:
			t = d.tables[0]
		case f.Table == "" && t.hasData:
		case f.Table == "" || f.Table != strconv.Itoa(len(d.tables)-1) && f.Table != t.name && f.Table != t.id:
			continue
		}
		if len(t.fields) == 0 {
			return nil, nil, errors.New("its table has no FIELD")
		}
		t.schema.NameAll()
		return d, t, nil
	}
}

func (d *document) listTables() string {
	var names []string
	for i, t := range d.tables[:min(12, len(d.tables))] {
		names = append(names, fmt.Sprintf("table %d is %q", i, cmp.Or(t.name, t.id)))
	}
	return strings.Join(names, "; ")
}

// explain drops xml's line numbers, which leave out the rows.
func explain(err error) error {
	bad := new(xml.SyntaxError)
	switch {
	case !errors.As(err, &bad):
		return err
	case strings.HasPrefix(bad.Msg, "unexpected EOF"):
		return errTruncated
	}
	return fmt.Errorf("its XML is damaged: %s", bad.Msg)
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// nextTable reads up to the next table's DATA, or to its end if it has none. It returns nil at the file's end.
func (d *document) nextTable() (*table, error) {
	var t *table
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if end, ok := token.(xml.EndElement); ok && t != nil && end.Name.Local == "TABLE" {
			return t, nil
		}
		switch e, _ := token.(xml.StartElement); {
		case e.Name.Local == "TABLE":
			t = &table{name: attribute(e, "name"), id: attribute(e, "ID"), schema: new(block.Schema)}
			for _, earlier := range d.tables {
				if ref := attribute(e, "ref"); ref != "" && ref == earlier.id {
					t.fields, t.schema.Fields = slices.Clone(earlier.fields), slices.Clone(earlier.schema.Fields)
				}
			}
			d.tables = append(d.tables, t)
		case e.Name.Local == "FIELD" && t != nil:
			err = t.addField(d, e)
		case e.Name.Local == "DATA" && t != nil:
			t.hasData = true
			return t, nil
		case e.Name.Local == "STREAM": // of another table
			d.text.skipText()
		case e.Name.Local == "INFO" && attribute(e, "name") == "QUERY_STATUS" && attribute(e, "value") == "ERROR":
			var message string
			err = d.DecodeElement(&message, &e)
			err = cmp.Or(err, fmt.Errorf("the service that wrote it reports an error: %.200q", strings.TrimSpace(message)))
		}
		if err != nil {
			return nil, explain(err)
		}
	}
}

// child returns the next element, or one without a name where the parent ends.
func (d *document) child() (xml.StartElement, error) {
	for {
		token, err := d.Token()
		if e, ok := token.(xml.StartElement); ok || err != nil {
			return e, explain(err)
		}
		if _, ok := token.(xml.EndElement); ok {
			return xml.StartElement{}, nil
		}
	}
}

// rowReader appends the next row to columns, and reports whether there was one.
type rowReader func(columns []*column) (bool, error)

// rows also returns the window from which the rows are read.
func (d *document) rows() (rowReader, *window, error) {
	e, err := d.child()
	switch name := e.Name.Local; {
	case err != nil || name == "":
		return func([]*column) (bool, error) { return false, nil }, d.text, err
	case name == "TABLEDATA":
		return (&textRows{document: d}).next, d.text, nil
	case name != "BINARY" && name != "BINARY2":
		return nil, nil, fmt.Errorf("its rows are serialized as %s, and only TABLEDATA, BINARY and BINARY2 are read", name)
	}
	stream, err := d.child()
	if err == nil && (attribute(stream, "href") != "" || attribute(stream, "encoding") != "base64") {
		err = errors.New("its STREAM is not base64 text inside the file, which is the only kind that is read")
	}
	rows := &binaryRows{data: &window{from: &base64Text{text: d.text}}, flagged: e.Name.Local == "BINARY2"}
	return rows.next, rows.data, err
}

func each(f source.File, blockBytes int, yield func(*block.Block) error) error {
	d, t, err := find(f)
	if err != nil || !t.hasData {
		return err
	}
	next, input, err := d.rows()
	if err != nil {
		return err
	}
	defer input.readAhead(f.Size)()
	b := block.New(t.schema)
	columns := make([]*column, len(t.fields))
	for i := range columns {
		columns[i] = newColumn(t.fields[i], t.schema.Fields[i].Name, &b.Columns[i])
	}
	for row, more := int64(1), true; more; row++ {
		if more, err = next(columns); err != nil {
			return fmt.Errorf("row %d: %w", row, err)
		}
		if more {
			b.Rows++
		}
		if b.Rows > 0 && (!more || (b.Rows%64 == 0 || b.Rows < 64) && b.Size() >= blockBytes) {
			if err := yield(b); err != nil {
				return err
			}
			b.Reset()
		}
	}
	return d.checkRest(f.Table != "")
}

// checkRest reads to the end of the file, where a service reports a failure, or another table may be.
func (d *document) checkRest(chosen bool) error {
	others := false
	for {
		t, err := d.nextTable()
		if t != nil {
			others = others || t.hasData
			continue
		}
		if err == nil && others && !chosen {
			err = fmt.Errorf("it holds several tables (%s); choose one by adding [NUMBER] or [NAME] to the path", d.listTables())
		}
		return err
	}
}
