package parquet

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/internal/memo"
	"github.com/skybeam/skybeam/io/source"
)

// Magic starts and ends every Parquet file.
const Magic = "PAR1"

const createdBy = "skybeam"

// ErrNoFooter is the error of a file that does not end as a Parquet file does.
var ErrNoFooter = errors.New("it has no Parquet footer, so it is truncated or still being written")

// notesKey names the metadata entry that keeps the columns' notes, for a file whose Arrow schema cannot.
const notesKey = "skybeam.columns"

type columnNotes struct {
	Unit        string `json:"unit,omitempty"`
	Description string `json:"description,omitempty"`
	UCD         string `json:"ucd,omitempty"`
	Shape       []int  `json:"shape,omitempty"`
}

// footer is a file's checked metadata.
type footer struct {
	schema *block.Schema
	leaves []block.Leaf
	groups []groupMeta
	starts []int64 // the first row of each group, and then the row count
	bytes  int64   // of memory, about
	ours   bool    // this package wrote the file
}

// A file is opened again for each of its ranges and in each stage, and its footer can run to megabytes.
var footers = memo.New[source.File, *footer]()

// footerOf is readFooter, from memory where the file has a version.
func footerOf(f source.File) (*footer, error) {
	if f.Version == "" {
		return readFooter(f)
	}
	return footers.Get(source.File{Path: f.Path, Size: f.Size, Version: f.Version}, func() (*footer, int64, error) {
		ft, err := readFooter(f)
		if err != nil {
			return nil, 0, err
		}
		return ft, ft.bytes, nil
	})
}

func readFooter(f source.File) (*footer, error) {
	var tail [8]byte
	if f.Size < int64(len(Magic)+len(tail)) {
		return nil, ErrNoFooter
	}
	if _, err := f.ReadAt(tail[:], f.Size-8); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) == "PARE" {
		return nil, errors.New("it is encrypted")
	}
	if string(tail[4:]) != Magic || size > f.Size-12 {
		return nil, ErrNoFooter
	}
	data := make([]byte, size)
	if _, err := f.ReadAt(data, f.Size-8-size); err != nil {
		return nil, err
	}
	meta := new(fileMeta)
	if err := thrift.NewDecoder(protocol.NewReaderFromBytes(data)).Decode(meta); err != nil {
		return nil, fmt.Errorf("its footer is damaged: %w", err)
	}
	parsed, err := schemaOf(meta)
	if err != nil {
		return nil, err
	}
	ft := &footer{schema: parsed.schema, leaves: parsed.leaves, groups: meta.RowGroups, starts: []int64{0}, ours: meta.CreatedBy == createdBy}
	const leafBytes, chunkBytes = 600, 130
	ft.bytes = size + int64((leafBytes+chunkBytes*len(ft.groups))*len(ft.leaves))
	for i, g := range ft.groups {
		if len(g.Columns) != len(ft.leaves) || g.NumRows < 0 {
			return nil, fmt.Errorf("its footer is damaged: row group %d does not fit the schema", i)
		}
		for j := range g.Columns {
			if m := &g.Columns[j].MetaData; m.NumValues < g.NumRows || m.TotalCompressedSize > f.Size || g.Columns[j].FilePath != "" {
				return nil, fmt.Errorf("row group %d lacks the data of column %q", i, ft.leaves[j].Path[0])
			}
		}
		ft.starts = append(ft.starts, ft.starts[i]+g.NumRows)
	}
	return ft, nil
}

// parsedSchema is a schema, with the parts of a footer that it came from.
type parsedSchema struct {
	elements []format.SchemaElement
	pairs    []format.KeyValue
	schema   *block.Schema
	leaves   []block.Leaf
}

// The files of a table mostly have one schema, and it costs a small file as much as all its rows do.
var lastSchema atomic.Pointer[parsedSchema]

func schemaOf(meta *fileMeta) (*parsedSchema, error) {
	if p := lastSchema.Load(); p != nil && slices.Equal(p.pairs, meta.Pairs) && reflect.DeepEqual(p.elements, meta.Schema) {
		return p, nil
	}
	// The decoder's strings would keep all the footer's bytes alive.
	for i := range meta.Schema {
		meta.Schema[i].Name = strings.Clone(meta.Schema[i].Name)
	}
	for i, kv := range meta.Pairs {
		meta.Pairs[i] = format.KeyValue{Key: strings.Clone(kv.Key), Value: strings.Clone(kv.Value)}
	}
	schema, err := parseSchema(meta)
	if err != nil {
		return nil, err
	}
	p := &parsedSchema{meta.Schema, meta.Pairs, schema, schema.Leaves()}
	lastSchema.Store(p)
	return p, nil
}

func parseSchema(meta *fileMeta) (*block.Schema, error) {
	if len(meta.Schema) == 0 {
		return nil, errBadSchema
	}
	fields, _, err := parseFields(meta.Schema[1:], int(meta.Schema[0].NumChildren.V), 0)
	if err != nil {
		return nil, err
	}
	schema := &block.Schema{Fields: fields, Meta: map[string]string{}}
	for _, kv := range meta.Pairs {
		schema.Meta[kv.Key] = kv.Value
	}
	notes := map[string]columnNotes{}
	if text, ok := schema.Meta[notesKey]; ok {
		if err := json.Unmarshal([]byte(text), &notes); err != nil {
			return nil, fmt.Errorf("its %s metadata is damaged: %w", notesKey, err)
		}
		delete(schema.Meta, notesKey)
	}
	seen := make(map[string]bool, len(fields))
	for i, f := range fields {
		if seen[f.Name] {
			return nil, fmt.Errorf("it has two columns named %q", f.Name)
		}
		seen[f.Name] = true
		n := notes[f.Name]
		fields[i].Unit, fields[i].Description, fields[i].UCD, fields[i].Shape = n.Unit, n.Description, n.UCD, n.Shape
	}
	if len(notes) == 0 {
		takeAstropyNotes(schema)
	}
	takeArrowFields(schema)
	return schema, nil
}
