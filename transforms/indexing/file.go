package indexing

import (
	"cmp"
	"context"
	"io"
	"sort"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/transforms/flow"
)

// A row group is the least that a search reads, and each adds to the footer that it must read first.
const groupRows = 1 << 14

// groupBytes is less where memory is small, since a group is held several times over while it is encoded.
func groupBytes() int { return min(4<<20, pool.Current().Share()/16) }

// role says what a file is for. Those from firstLookup on are the look-ups, in order.
type role int

const (
	partition role = iota
	withoutPosition
	margin
	firstLookup
)

// file is the element that describes a file which has been staged.
type file struct {
	Role      role
	Piece     result.Piece
	Partition catalog.Partition // all but what Piece says
	Ends      *block.Block      // of sorted rows: their least and greatest value
	Groups    []parquet.RowGroup
}

// write stages the head of a stream as a file. Take returns the next row group as it is to be stored, given the most
// that one can have and the row after that. A group of no rows ends the file.
func (f *file) write(ctx context.Context, to result.Target, place flow.Place, schema *block.Schema, stream *order.Stream,
	take func(b, after *block.Block) (*block.Block, error),
) (err error) {
	var rows int64
	f.Piece, err = to.Stage(ctx, place, func(w io.Writer) error {
		if _, err := io.WriteString(w, parquet.Magic); err != nil {
			return err
		}
		written := int64(len(parquet.Magic))
		for {
			b, after, err := stream.Peek(groupRows, groupBytes())
			if err == nil && b.Rows > 0 {
				b, err = take(b, after)
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if b.Rows == 0 {
				break
			}
			data, meta, err := parquet.AppendRowGroup(block.Buffer(b.Size() + 256*len(b.Columns))[:0], b)
			if err != nil {
				return err
			}
			if _, err := w.Write(data); err != nil {
				return err
			}
			stream.Skip(b.Rows)
			f.Groups = append(f.Groups, parquet.RowGroup{Offset: written, Meta: meta})
			rows, written = rows+int64(b.Rows), written+int64(len(data))
			block.Recycle(data)
		}
		return parquet.WriteFooter(w, schema, rows, len(f.Groups), func(i int) (parquet.RowGroup, error) { return f.Groups[i], nil })
	})
	f.Piece.Rows = rows
	return err
}

// addEnds takes account of the next sorted values of a column, of which the nulls are last.
func (f *file) addEnds(b *block.Block, column string) {
	field := b.Schema.Index(column)
	values := &block.Block{Schema: &block.Schema{Fields: b.Schema.Fields[field : field+1]}, Rows: b.Rows, Columns: []block.Column{*b.Column(field)}}
	last := sort.Search(b.Rows, values.Columns[0].IsNull) - 1
	if f.Ends == nil {
		f.Ends = values.Take([]int32{0, 0})
	}
	if last >= 0 {
		f.Ends = f.Ends.Take([]int32{0})
		f.Ends.AppendRange(values, last, last+1)
	}
}
