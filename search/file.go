package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/skybeam/skybeam/grid/healpix"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/hats"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/io/storage"
	"github.com/skybeam/skybeam/io/table"
)

const (
	chunkRows  = 1 << 17 // a row group with more is several chunks
	smallChunk = 5 << 20 // bytes, which hold any row group of an index
	pieceBytes = 1 << 20 // of rows on their way through
)

// file is a partition that has been divided into chunks. It keeps no file open.
type file struct {
	number int
	info   storage.Info
	footer *parquet.Groups // nil for a file that has to be read through
	chunks []chunk
	tree   hierarchy // of the chunks
}

// chunk is the rows that are read together.
type chunk struct {
	group       int
	first, rows int64
	section     *table.Section // of a file without a footer, whose rows may be fewer
}

// bytes estimates the memory that the file's description takes.
func (f *file) bytes(columns int) (size int64) {
	for i := range f.chunks {
		if size += int64(256 + 640*columns); f.footer == nil {
			size += int64(f.chunks[i].section.Content.Held())
		}
	}
	return size
}

func (t *Table) openFile(ctx context.Context, number int, read *atomic.Int64) (f *file, err error) {
	listed := t.partitions[number].file
	f = &file{number: number, info: listed.Info}
	isParquet := t.indexed != nil || listed.Catalog != nil
	if t.indexed != nil {
		f.info, err = t.indexed.Stat(ctx, listed.Path)
	} else if !isParquet && len(listed.Partition) == 0 {
		var head table.Head
		head, err = t.input.Head(ctx, listed)
		isParquet = head.Format == "parquet"
	}
	var extents []extent
	switch {
	case err != nil:
	case isParquet:
		err = f.with(ctx, read, func(opened source.File) error {
			footer, err := parquet.ReadGroups(opened)
			if f.footer = &footer; err != nil {
				return err
			}
			extents, err = t.divide(f)
			return err
		})
	default:
		err = t.input.Cut(ctx, []table.File{listed}, int64(min(t.chunkBytes, smallChunk)/2), func(s table.Split) error {
			for i := range s {
				f.chunks = append(f.chunks, chunk{len(f.chunks), s[i].FirstRow, s[i].Range.Rows, &s[i]})
				extents = append(extents, extent{everywhere, healpix.Sky})
			}
			return nil
		})
	}
	f.tree = newHierarchy(extents)
	return f, err
}

// divide makes chunks of a Parquet file's row groups, and returns their extents.
func (t *Table) divide(f *file) (extents []extent, _ error) {
	stored, starts := f.footer.Schema(), f.footer.Starts()
	for _, want := range t.typed.Fields {
		at := stored.Index(want.Name)
		if at < 0 {
			return nil, fmt.Errorf("it lacks the table's column %q", want.Name)
		}
		both, err := (&block.Schema{Fields: []block.Field{want}}).Unify(&block.Schema{Fields: stored.Fields[at : at+1]})
		if err != nil || both.Fields[0].Type != want.Type || both.Fields[0].Repetition != want.Repetition {
			return nil, fmt.Errorf("its column %q is %s, and the table's is %s", want.Name, stored.Fields[at].TypeName(), want.TypeName())
		}
	}
	var zones [][]source.Zone
	for _, name := range t.position {
		zones = append(zones, f.footer.Zones(name))
	}
	var cells []source.Zone
	if _, ok := t.isByPixel(f.number); ok {
		cells = f.footer.Zones(hats.CellColumn)
	}
	for group := range len(starts) - 1 {
		e := t.tree.leaves[f.number]
		var least, greatest [3]float64
		for axis := range zones {
			least[axis], greatest[axis] = numbers(zones[axis][group])
		}
		if len(zones) > 0 {
			e.box = intersection(e.box, t.boxOf(least, greatest))
		}
		if cells != nil {
			if lo, hi, ok := cells[group].Ends(); ok && cells[group].Type.IsInteger() && e.cells.First <= lo.Integer && hi.Integer <= e.cells.Last {
				e.cells = healpix.Run{First: lo.Integer, Last: hi.Integer}
			}
		}
		rows := starts[group+1] - starts[group]
		parts := min(rows, max((rows-1)/chunkRows, f.footer.Bytes(group)/int64(t.chunkBytes))+1)
		for part := range parts {
			first, end := rows*part/parts, rows*(part+1)/parts
			f.chunks, extents = append(f.chunks, chunk{group: group, first: starts[group] + first, rows: end - first}), append(extents, e)
		}
	}
	return extents, nil
}

// numbers returns a zone's bounds, or NaNs.
func numbers(z source.Zone) (lo, hi float64) {
	if lo, hi, ok := z.Numbers(); ok {
		return lo, hi
	}
	return math.NaN(), math.NaN()
}

// with opens the file for use, and names it in any error.
func (f *file) with(ctx context.Context, read *atomic.Int64, use func(source.File) error) error {
	opened, err := storage.Open(ctx, f.info)
	if err != nil {
		return err
	}
	defer opened.Close()
	counted := &source.Counter{ReaderAt: opened}
	if err = use(source.File{ReaderAt: counted, Path: f.info.Path, Size: f.info.Size}); err != nil {
		return fmt.Errorf("%s: %w", f.info.Path, err)
	}
	read.Add(counted.Bytes())
	return nil
}

// errHeavy is the error of a chunk that outgrows what was expected of it: its rows are larger than its row group's mean, or
// a dictionary hid their size.
var errHeavy = errors.New("the chunk does not fit")

// read returns some fields of a chunk in a block of the caller's own, or errHeavy if they take more than so many bytes.
func (v *visit) read(want *block.Schema, most int) (b *block.Block, err error) {
	f, c := v.file, v.chunk
	if f.footer == nil {
		b = block.New(want)
		return b, v.stream(want, 0, c.rows, func(_ int32, some *block.Block) error {
			if b.Size()+some.Size() > most {
				return errHeavy
			}
			b.Append(some)
			return nil
		})
	}
	stored, err := f.footer.Schema().Select(want.Names())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.info.Path, err)
	}
	b, fits := block.New(stored), false
	if err = f.with(v.ctx, &v.bytes, func(opened source.File) (err error) {
		fits, err = f.footer.ReadRows(opened, c.first, c.rows, b, most)
		return err
	}); err != nil || !fits {
		b.Release()
		return nil, cmp.Or(err, errHeavy)
	}
	return b.Conform(want), nil
}

// stream yields some fields of the chunk's rows from lo to hi, and perhaps of others, in read-only blocks. It also gives
// the number of each block's first row.
func (v *visit) stream(want *block.Schema, lo, hi int64, yield func(first int32, b *block.Block) error) (err error) {
	var own error // which the readers are not to reword
	each := func(b *block.Block) error {
		if own = cmp.Or(v.ctx.Err(), yield(int32(lo), b)); own != nil {
			return context.Canceled
		}
		lo += int64(b.Rows)
		return nil
	}
	if f, c := v.file, v.chunk; f.footer == nil {
		lo = 0
		v.bytes.Add(c.section.Range.Bytes)
		err = v.table.input.Read(v.ctx, table.Split{*c.section}, want, pieceBytes, each)
	} else {
		err = f.with(v.ctx, &v.bytes, func(opened source.File) error {
			return f.footer.Stream(opened, c.first+lo, hi-lo, want, pieceBytes, each)
		})
	}
	return cmp.Or(own, err)
}
