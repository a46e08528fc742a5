package parquet

import (
	"math"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/source"
)

// Groups is a file's footer, for reading chosen row groups. It does not keep the file open.
type Groups struct{ footer *footer }

// ReadGroups reads a file's footer.
func ReadGroups(f source.File) (Groups, error) {
	ft, err := readFooter(f)
	return Groups{ft}, err
}

// Schema returns the file's fields.
func (g Groups) Schema() *block.Schema { return g.footer.schema }

// Starts returns the number of each row group's first row, and then the row count.
func (g Groups) Starts() []int64 { return g.footer.starts }

// Bounds returns the least and the greatest value of a flat field of signed integers in a row group, if the
// file states them.
func (g Groups) Bounds(group, field int) (lo, hi int64, ok bool) {
	leaf, _ := g.footer.schema.Span(field)
	s := &g.footer.groups[group].Columns[leaf].MetaData.Statistics
	switch {
	case len(s.MinValue) == 4 && len(s.MaxValue) == 4:
		return int64(block.As[int32](s.MinValue)[0]), int64(block.As[int32](s.MaxValue)[0]), true
	case len(s.MinValue) == 8 && len(s.MaxValue) == 8:
		return block.As[int64](s.MinValue)[0], block.As[int64](s.MaxValue)[0], true
	}
	return 0, 0, false
}

// Zones returns the statistics of a flat column in each row group, or nil if the file has no such column.
func (g Groups) Zones(column string) []source.Zone {
	return (&reader{footer: g.footer}).zones(0, source.Range{End: math.MaxInt64}, column)
}

// Bytes estimates the memory that a row group takes when it is decoded.
func (g Groups) Bytes(group int) int64 { return g.footer.groupBytes(group) }

// Read appends a row group of f to dst, whose fields are some of the file's.
func (g Groups) Read(f source.File, group int, dst *block.Block) error {
	_, err := g.ReadRows(f, g.footer.starts[group], g.footer.starts[group+1]-g.footer.starts[group], dst, math.MaxInt)
	return err
}

// ReadRows is Read for n rows from a given one. It takes a field at a time, so that it holds the pages of no others. It
// gives up, and leaves dst of no use, as soon as that has more than so many bytes.
func (g Groups) ReadRows(f source.File, row, n int64, dst *block.Block, most int) (fits bool, _ error) {
	r, columns := &reader{g.footer, f}, dst.Columns
	for i := 0; i < len(dst.Schema.Fields) && most >= 0; i++ {
		field := &block.Schema{Fields: dst.Schema.Fields[i : i+1]}
		s, err := r.scan(field)
		if err != nil {
			return false, err
		}
		b := &block.Block{Schema: field, Columns: columns[:len(s.columns)]}
		for err == nil && int64(b.Rows) < n && b.Size() <= most {
			var some int64
			if some, err = s.fit(row+int64(b.Rows), n-int64(b.Rows), max(most-b.Size(), sliceBytes)); err == nil {
				err = s.Read(b, row+int64(b.Rows), some)
			}
		}
		if s.Close(); err != nil {
			return false, err
		}
		columns, most = columns[len(s.columns):], most-b.Size()
	}
	dst.Rows += int(n)
	return most >= 0, nil
}

// Stream yields some fields of n rows from a given one, as a source.Reader's Read does.
func (g Groups) Stream(f source.File, row, n int64, want *block.Schema, blockBytes int, yield func(*block.Block) error) error {
	return (&reader{g.footer, f}).Read(source.Range{Start: row, End: row + n, Rows: n}, want, blockBytes, yield)
}

// AppendGroups appends a whole file to dst, which holds a block's rows in row groups of that many.
func AppendGroups(dst []byte, b *block.Block, groupRows int) ([]byte, error) {
	return appendGroups(dst, b, groupRows, false)
}

// AppendBulk is AppendGroups for integers that are only ever read whole. It spends no time on statistics or dictionaries,
// and packs only what that halves.
func AppendBulk(dst []byte, b *block.Block, groupRows int) ([]byte, error) {
	return appendGroups(dst, b, groupRows, true)
}

func appendGroups(dst []byte, b *block.Block, groupRows int, bulk bool) (_ []byte, err error) {
	start := len(dst)
	dst = append(dst, Magic...)
	var groups []RowGroup
	for lo := 0; lo < b.Rows; lo += groupRows {
		group := RowGroup{Offset: int64(len(dst) - start)}
		if dst, group.Meta, err = appendRowGroup(dst, b.Slice(lo, min(lo+groupRows, b.Rows)), bulk); err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	return AppendFooter(dst, b.Schema, groups)
}

// HasNulls reports whether the file counts any null in a flat field.
func (g Groups) HasNulls(field int) bool {
	leaf, _ := g.footer.schema.Span(field)
	for _, group := range g.footer.groups {
		if group.Columns[leaf].MetaData.Statistics.NullCount > 0 {
			return true
		}
	}
	return false
}
