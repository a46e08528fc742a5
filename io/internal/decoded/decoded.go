// Package decoded reads the files that can only be decoded from their start. Cutting one decodes it, and each
// range carries its rows as a block.
package decoded

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/source"
)

// maxContent bounds a range, whose bytes cross a shuffle.
const maxContent = 3 << 20

// Each yields all of a file's rows in order, in blocks of about blockBytes that are valid until yield returns.
type Each func(f source.File, blockBytes int, yield func(*block.Block) error) error

type reader struct {
	file   source.File
	schema *block.Schema
	each   Each
}

// Reader returns the reader of a file whose rows have a known schema.
func Reader(f source.File, schema *block.Schema, each Each) source.Reader {
	return reader{f, schema, each}
}

func (r reader) Schema() *block.Schema { return r.schema }

func (r reader) Cut(rangeBytes int64, yield func(source.Range) error) error {
	var row, counted int64
	file, counter := r.file, &source.Counter{ReaderAt: r.file.ReaderAt}
	file.ReaderAt = counter
	var passing errgroup.Group // one range is passed on while the next is decoded
	err := r.each(file, int(min(rangeBytes, maxContent)), func(b *block.Block) error {
		part := source.Range{Start: row, End: row + int64(b.Rows), Rows: int64(b.Rows), Bytes: min(counter.Bytes(), file.Size) - counted}
		part.Content = b.AppendEncoded(make([]byte, 0, b.Size()+64*len(b.Columns)))
		row, counted = part.End, counted+part.Bytes
		if err := passing.Wait(); err != nil {
			return err
		}
		passing.Go(func() error { return yield(part) })
		return nil
	})
	return cmp.Or(passing.Wait(), err)
}

func (r reader) decode(part source.Range, columns []string) (*block.Block, error) {
	b := block.New(r.schema)
	if err := b.Decode(part.Content); err != nil {
		return nil, err
	}
	return b.Select(columns)
}

func (r reader) Survey(part source.Range, columns []string, picks []int64) (source.Survey, error) {
	b, err := r.decode(part, columns)
	if err != nil {
		return source.Survey{}, err
	}
	inside, _ := slices.BinarySearch(picks, part.Rows)
	rows := make([]int32, inside)
	for i := range rows {
		rows[i] = int32(picks[i])
	}
	return source.Survey{Rows: part.Rows, Schema: r.schema, Sample: b.Take(rows)}, nil
}

func (r reader) Read(part source.Range, want *block.Schema, blockBytes int, yield func(*block.Block) error) error {
	b, err := r.decode(part, want.Names())
	if err != nil {
		return err
	}
	b = b.Conform(want)
	for lo, hi := 0, 0; lo < b.Rows && err == nil; lo = hi {
		hi = lo + b.Fit(lo, blockBytes)
		err = yield(b.Slice(lo, hi))
	}
	return err
}
