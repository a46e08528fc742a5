package parquet

import (
	"os"
	"slices"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/io/source"
)

// wideScan is a scan of any number of columns. To read a row takes a page and a dictionary of each, and those of
// hundreds may not fit. It then copies a run of rows to a scratch file a band of columns at a time, in pieces so small
// that one of every band does.
type wideScan struct {
	*reader
	stored  *block.Schema
	columns []int // of the file's leaves
	end     int64 // no row from here on will be read
	room    int64 // for pages

	until  int64 // the end of the rows that direct or bands can give
	direct *scan // nil while there are bands
	bands  []band
	spill  *os.File
}

type band struct {
	pieces []piece      // those not yet passed
	rows   *block.Block // of the first, once it is loaded
	loaded bool
	buffer []byte
}

type piece struct {
	start, end int64 // rows
	offset     int64
	size       int
}

func (r *reader) scanWide(of *block.Schema, end int64) (*wideScan, error) {
	stored, columns, err := r.schema.SelectColumns(of.Names())
	return &wideScan{reader: r, stored: stored, columns: columns, end: end, room: int64(pool.Current().Most() / 2)}, err
}

func (s *wideScan) Close() {
	s.closeDirect()
	_ = s.spill.Close() // nothing more is wanted of it, and a nil one only gives an error
}

func (s *wideScan) closeDirect() {
	if s.direct != nil {
		s.direct.Close()
		s.direct = nil
	}
}

// Read appends n rows to b, starting at a row that is not before the last one read.
func (s *wideScan) Read(b *block.Block, row, n int64) (err error) {
	for end := row + n; row < end && err == nil; row = min(end, s.until) {
		if row >= s.until {
			if err := s.enter(row); err != nil {
				return err
			}
		}
		if rows := min(end, s.until) - row; s.direct != nil {
			err = s.direct.Read(b, row, rows)
		} else {
			err = s.readBands(b, row, rows)
		}
	}
	return err
}

// fit is as a scan's. Of bands it takes no more than a piece of each.
func (s *wideScan) fit(row, n int64, most int) (int64, error) {
	if row >= s.until {
		if err := s.enter(row); err != nil {
			return 0, err
		}
	}
	if s.direct != nil {
		return s.direct.fit(row, n, most)
	}
	for i := range s.bands {
		p, err := s.bands[i].seek(s.spill, row)
		if err != nil {
			return 0, err
		}
		n = min(n, p.end-row, int64(s.bands[i].rows.Fit(int(row-p.start), most)))
	}
	return n, nil
}

// enter chooses how to read the row group that has a row.
func (s *wideScan) enter(row int64) (err error) {
	next, _ := slices.BinarySearch(s.starts, row+1)
	s.until, s.bands = s.starts[next], nil
	if divided := s.divide(next - 1); divided != nil {
		s.closeDirect()
		s.until = min(s.until, s.end, row+worthwhileRows)
		return s.fill(source.Range{Start: row, End: s.until}, divided)
	}
	if s.direct == nil {
		s.direct, err = s.scan(s.stored)
	}
	return err
}

// divide returns the fields in bands, or nil if the pages of all of them fit.
func (s *wideScan) divide(group int) (divided []*block.Schema) {
	pages := func(columns []int) (size int64) {
		const usual = 2 << 20 // for a page and its dictionary
		for _, leaf := range columns {
			size += min(s.chunkBytes(group, leaf), usual) + cursorBytes
		}
		return size
	}
	if len(s.stored.Fields) < 2 || pages(s.columns) <= s.room {
		return nil
	}
	columns, free := s.columns, int64(-1)
	for _, f := range s.stored.Fields {
		n := len(f.Leaves())
		size := pages(columns[:n])
		if size > free {
			divided, free = append(divided, new(block.Schema)), s.room/2
		}
		last := divided[len(divided)-1]
		last.Fields, free, columns = append(last.Fields, f), free-size, columns[n:]
	}
	return divided
}

func (s *wideScan) fill(at source.Range, divided []*block.Schema) (err error) {
	if s.spill == nil {
		if s.spill, err = scratch.TempFile(); err != nil {
			return err
		}
	}
	var offset int64
	var encoded []byte
	for _, fields := range divided {
		b, row := band{rows: block.New(fields)}, at.Start
		err := s.reader.Read(at, fields, min(int(s.room)/4/len(divided), 1<<20), func(rows *block.Block) error {
			encoded = rows.AppendEncoded(encoded[:0])
			p := piece{row, row + int64(rows.Rows), offset, len(encoded)}
			b.pieces, row, offset = append(b.pieces, p), p.end, offset+int64(p.size)
			_, err := s.spill.WriteAt(encoded, p.offset)
			return err
		})
		if err != nil {
			return err
		}
		s.bands = append(s.bands, b)
	}
	return nil
}

func (s *wideScan) readBands(dst *block.Block, start, n int64) error {
	columns := dst.Columns
	for i := range s.bands {
		b := &s.bands[i]
		part := block.Block{Columns: columns[:len(b.rows.Columns)]}
		for row := start; row < start+n; row = start + int64(part.Rows) {
			p, err := b.seek(s.spill, row)
			if err != nil {
				return err
			}
			part.AppendRange(b.rows, int(row-p.start), int(min(start+n, p.end)-p.start))
		}
		columns = columns[len(part.Columns):]
	}
	dst.Rows += int(n)
	return nil
}

// seek loads the piece that has a row.
func (b *band) seek(file *os.File, row int64) (piece, error) {
	for row >= b.pieces[0].end {
		b.pieces, b.loaded = b.pieces[1:], false
	}
	p := b.pieces[0]
	if b.loaded {
		return p, nil
	}
	b.buffer, b.loaded = resize(b.buffer, p.size), true
	if _, err := file.ReadAt(b.buffer, p.offset); err != nil {
		return p, err
	}
	return p, b.rows.Decode(b.buffer)
}
