package parquet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/source"
)

type reader struct {
	*footer
	file source.File
}

// Open reads a file's footer. The reader's ranges are in rows.
func Open(f source.File) (source.Reader, error) {
	ft, err := footerOf(f)
	if err != nil {
		return nil, err
	}
	return &reader{ft, f}, nil
}

func (r *reader) Schema() *block.Schema { return r.schema }

// worthwhileRows pay for starting inside a row group, which decodes a page of each column for nothing.
const worthwhileRows = 1 << 18

// Cut joins small row groups and divides large ones: a wide one, less finely than rangeBytes asks.
func (r *reader) Cut(rangeBytes int64, yield func(source.Range) error) error {
	const mostOver = 16
	total := r.starts[len(r.groups)]
	var start, pending int64
	flush := func(end int64) error {
		if end == start {
			return nil
		}
		share := int64(float64(r.file.Size) * float64(end-start) / float64(total))
		next := source.Range{Start: start, End: end, Rows: end - start, Bytes: share, Decoded: pending}
		start, pending = end, 0
		return yield(next)
	}
	for i, g := range r.groups {
		size := r.groupBytes(i)
		if pending+size > rangeBytes {
			if err := flush(r.starts[i]); err != nil {
				return err
			}
		}
		parts := max(min(size/rangeBytes, (g.NumRows+worthwhileRows/2)/worthwhileRows), size/(mostOver*rangeBytes))
		parts = min(parts, g.NumRows, r.file.Size)
		if parts <= 1 {
			pending += size
		}
		for p := int64(1); parts > 1 && p <= parts; p++ {
			pending += size / parts
			if err := flush(r.starts[i] + g.NumRows*p/parts); err != nil {
				return err
			}
		}
	}
	return flush(total)
}

// groupBytes estimates the memory that a row group takes when it is decoded.
func (ft *footer) groupBytes(group int) (size int64) {
	for j := range ft.leaves {
		size += ft.chunkBytes(group, j)
	}
	return size
}

func (ft *footer) chunkBytes(group, leaf int) int64 {
	m := &ft.groups[group].Columns[leaf].MetaData
	size := m.NumValues * int64(max(4, ft.leaves[leaf].Type.Width()))
	if s := &m.Statistics; ft.leaves[leaf].Type.Width() == 0 {
		// A dictionary hides the size of text. Not every writer states it, and then the bounds are a sample.
		size += cmp.Or(m.SizeStatistics.UnencodedByteArrayDataBytes, (m.NumValues-s.NullCount)*int64(min(len(s.MinValue), len(s.MaxValue))))
	}
	return max(m.TotalUncompressedSize, size)
}

func (r *reader) Survey(at source.Range, columns []string, picks []int64) (source.Survey, error) {
	survey := source.Survey{Rows: at.Rows, Schema: r.schema}
	want, err := r.schema.Select(columns)
	if err != nil {
		return survey, err
	}
	survey.Sample = block.New(want)
	s, err := r.scan(want)
	if err != nil {
		return survey, err
	}
	defer s.Close()
	for _, pick := range picks {
		if pick >= at.Rows {
			break
		}
		if err := s.Read(survey.Sample, at.Start+pick, 1); err != nil {
			return survey, err
		}
	}
	return survey, nil
}

func (r *reader) Read(at source.Range, want *block.Schema, blockBytes int, yield func(*block.Block) error) error {
	s, err := r.scanWide(want, at.End)
	if err != nil {
		return err
	}
	defer s.Close()
	b := block.New(s.stored)
	defer b.Release()

	// The size of a row is learnt from those read so far, since a dictionary hides it. The next may be far larger.
	step, stepsPerBlock := int64(2), 1
	if slices.ContainsFunc(b.Columns, func(c block.Column) bool { return c.Width == 0 || c.IsRepeated() }) {
		stepsPerBlock = 8
	}
	for row := at.Start; row < at.End; {
		n, err := s.fit(row, min(step, at.End-row), blockBytes/4)
		if err == nil {
			err = s.Read(b, row, n)
		}
		if err != nil {
			return err
		}
		row += n
		size := b.Size()
		rowBytes := size/b.Rows + 1
		step = max(1, min(8*step, int64(blockBytes/stepsPerBlock/rowBytes)))
		if size+int(step)*rowBytes > blockBytes || row == at.End {
			if err := yield(b.Conform(want)); err != nil {
				return err
			}
			b.Reset()
		}
	}
	return nil
}

// scan reads some columns forward through a file.
type scan struct {
	*reader
	columns []int // of the file's leaves
	cursors []*cursor
	group   int
	raw     *[]byte
	room    int // for the pages that the cursors hold whole
}

func (r *reader) scan(of *block.Schema) (*scan, error) {
	_, columns, err := r.schema.SelectColumns(of.Names())
	if err != nil {
		return nil, err
	}
	s := &scan{reader: r, columns: columns, group: -1, raw: buffers.Get().(*[]byte), room: pool.Current().Most() / 4}
	for range columns {
		s.cursors = append(s.cursors, cursors.Get().(*cursor))
	}
	return s, nil
}

func (s *scan) Close() {
	// A cursor may next serve any column, so in time all would hold buffers for the largest pages.
	const large = 3 << 20
	for _, c := range s.cursors {
		if c.file, c.raw = (source.File{}), nil; park(c) {
			continue
		}
		if c.large.close(); cap(c.dictionary.body)+cap(c.page.own.body) < large {
			cursors.Put(c)
		}
	}
	if cap(*s.raw) < large {
		buffers.Put(s.raw)
	}
}

// enter moves to the row group of a row. Its columns share the room by their sizes, and each has enough for a
// page of the usual size.
func (s *scan) enter(row int64) {
	const usual = 2 << 20
	next, _ := slices.BinarySearch(s.starts, row+1)
	s.group = next - 1
	total := int64(1)
	for _, leaf := range s.columns {
		total += s.chunkBytes(s.group, leaf)
	}
	for i, leaf := range s.columns {
		s.cursors[i].large.close()
		meta := &s.groups[s.group].Columns[leaf].MetaData
		c := resume(meta, row)
		if c == nil {
			c = s.cursors[i]
			c.open(s.leaves[leaf], meta, s.starts[s.group])
			c.room = max(min(usual, s.room/3), int(float64(s.room)*float64(s.chunkBytes(s.group, leaf))/float64(total)))
		}
		s.cursors[i], c.file, c.raw = c, s.file, s.raw
	}
}

// Read appends n rows to b, starting at a row that is not before the last one read.
func (s *scan) Read(b *block.Block, row, n int64) error {
	for n > 0 {
		if s.group < 0 || row >= s.starts[s.group+1] {
			s.enter(row)
		}
		rows := min(n, s.starts[s.group+1]-row)
		for i, c := range s.cursors {
			if err := c.read(&b.Columns[i], row, rows); err != nil {
				return s.blame(c, err)
			}
		}
		b.Rows += int(rows)
		row, n = row+rows, n-rows
	}
	return nil
}

func (s *scan) blame(c *cursor, err error) error {
	return fmt.Errorf("column %q cannot be read in row group %d: %w", strings.Join(c.leaf.Path, "."), s.group, err)
}
