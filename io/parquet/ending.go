package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skybeam/skybeam/io/block"
)

// RowGroup describes an encoded row group, and says where in a file it was put.
type RowGroup struct {
	Offset int64
	Meta   []byte // from AppendRowGroup
	File   string // where the rows are, if the footer is the summary of other files
}

// AppendFooter appends the end of a file whose rows are those of groups, in that order. The groups may lie
// anywhere after the file's opening Magic.
func AppendFooter(dst []byte, schema *block.Schema, groups []RowGroup) ([]byte, error) {
	var rows int64
	for _, g := range groups {
		var count struct {
			NumRows int64 `thrift:"3,required"`
		}
		if err := thrift.Unmarshal(protocol, g.Meta, &count); err != nil {
			return nil, err
		}
		rows += count.NumRows
	}
	out := bytes.NewBuffer(dst)
	err := WriteFooter(out, schema, rows, len(groups), func(i int) (RowGroup, error) { return groups[i], nil })
	return out.Bytes(), err
}

// WriteFooter is AppendFooter for n groups with so many rows in all. It holds one group at a time, since the footer of a
// table with thousands of columns can be larger than memory.
func WriteFooter(w io.Writer, schema *block.Schema, rows int64, n int, group func(i int) (RowGroup, error)) error {
	out, after, err := aroundGroups(schema, rows, n)
	if err != nil {
		return err
	}
	size := int64(0)
	for i := range n {
		placed, err := group(i)
		if err == nil {
			err = placed.encode(out, i)
		}
		if err == nil && out.Len() >= 1<<16 {
			size += int64(out.Len())
			_, err = out.WriteTo(w)
		}
		if err != nil {
			return err
		}
	}
	out.Write(after)
	if size += int64(out.Len()); size > math.MaxInt32 {
		return errors.New("the footer would pass Parquet's limit of 2 GiB; write a directory, or give more --memory for larger row groups")
	}
	_, err = w.Write(append(binary.LittleEndian.AppendUint32(out.Bytes(), uint32(size)), Magic...))
	return err
}

// aroundGroups returns what a footer has before and after its n row groups.
func aroundGroups(schema *block.Schema, rows int64, n int) (before *bytes.Buffer, after []byte, _ error) {
	root := format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(schema.Fields)))}
	elements, err := appendElements([]format.SchemaElement{root}, schema.Fields)
	if err != nil {
		return nil, nil, err
	}
	meta := format.FileMetaData{Version: 2, Schema: elements, NumRows: rows, RowGroups: []format.RowGroup{}}
	// With no optional field, this ends in the header of the empty list of groups and a stop, of a byte each.
	bare, err := thrift.Marshal(protocol, &meta)
	if err != nil {
		return nil, nil, err
	}
	meta.CreatedBy = createdBy
	meta.ColumnOrders = slices.Repeat([]format.ColumnOrder{{Value: &format.TypeDefinedOrder{}}}, len(schema.Leaves()))
	if meta.KeyValueMetadata, err = keyValues(schema); err != nil {
		return nil, nil, err
	}
	whole, err := thrift.Marshal(protocol, &meta)
	if err != nil {
		return nil, nil, err
	}
	before = bytes.NewBuffer(bare[:len(bare)-2])
	return before, whole[len(bare)-1:], protocol.NewWriter(before).WriteList(thrift.List{Size: int32(n), Type: thrift.STRUCT})
}

// encode adds the group's entry in a footer to out.
func (placed RowGroup) encode(out *bytes.Buffer, ordinal int) error {
	var g format.RowGroup
	if err := thrift.Unmarshal(protocol, placed.Meta, &g); err != nil {
		return err
	}
	g.FileOffset, g.Ordinal = placed.Offset, int16(min(ordinal, math.MaxInt16))
	for j := range g.Columns {
		m := &g.Columns[j].MetaData
		g.Columns[j].FilePath = placed.File
		m.DataPageOffset += placed.Offset - origin
		if m.DictionaryPageOffset != 0 {
			m.DictionaryPageOffset += placed.Offset - origin
		}
	}
	return thrift.NewEncoder(protocol.NewWriter(out)).Encode(&g)
}

func keyValues(schema *block.Schema) ([]format.KeyValue, error) {
	schema = &block.Schema{Fields: schema.Fields, Meta: maps.Collect(maps.All(schema.Meta))}
	if schema.Meta[astropyKey] = astropyNotes(schema); schema.Meta[astropyKey] == "" {
		delete(schema.Meta, astropyKey)
	}
	var pairs []format.KeyValue
	for _, key := range slices.Sorted(maps.Keys(schema.Meta)) {
		pairs = append(pairs, format.KeyValue{Key: key, Value: schema.Meta[key]})
	}
	if _, kept := schema.Meta[arrowKey]; !kept {
		text, err := arrowSchema(schema)
		if err != nil {
			return nil, err
		}
		if text != "" {
			pairs = append(pairs, format.KeyValue{Key: arrowKey, Value: text})
		}
	}
	notes := map[string]columnNotes{}
	for _, f := range schema.Fields {
		if n := (columnNotes{f.Unit, f.Description, f.UCD, f.Shape}); n.Unit+n.Description+n.UCD != "" || n.Shape != nil {
			notes[f.Name] = n
		}
	}
	if len(notes) == 0 {
		return pairs, nil
	}
	text, err := json.Marshal(notes)
	return append(pairs, format.KeyValue{Key: notesKey, Value: string(text)}), err
}
