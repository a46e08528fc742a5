package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/internal/must"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/internal/blocktest"
	"github.com/skybeam/skybeam/io/source"
)

func TestRowsReadTheSameInBands(t *testing.T) {
	banded := 0
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 4))
		all := blocktest.Random(r, 1+r.IntN(400))
		data, err := AppendGroups(nil, all, 1+r.IntN(all.Rows))
		if err != nil {
			t.Fatal(err)
		}
		opened, err := Open(source.File{ReaderAt: bytes.NewReader(data), Size: int64(len(data))})
		if err != nil {
			t.Fatal(err)
		}
		s, err := opened.(*reader).scanWide(all.Schema, int64(all.Rows))
		if err != nil {
			t.Fatal(err)
		}
		s.room = r.Int64N(int64(all.Size() + 2*cursorBytes*len(all.Columns)))
		got, want := block.New(all.Schema), block.New(all.Schema)
		for row := r.IntN(3); row < all.Rows && err == nil; row += r.IntN(40) {
			n := min(1+r.IntN(50), all.Rows-row)
			want.AppendRange(all, row, row+n)
			err, row = s.Read(got, int64(row), int64(n)), row+n
		}
		if s.Close(); err != nil || !slices.Equal(blocktest.Rows(got), blocktest.Rows(want)) {
			t.Fatalf("seed %d: error %v, or the rows differ", seed, err)
		}
		if s.spill != nil {
			banded++
		}
	}
	if banded < 10 {
		t.Errorf("only %d tables were read in bands", banded)
	}
}

func TestThousandsOfShortColumnsHoldLittle(t *testing.T) {
	const columns = 5000
	all := &block.Block{Schema: new(block.Schema), Rows: 2}
	for i := range int64(columns) {
		all.Schema.Fields = append(all.Schema.Fields, block.Field{Name: fmt.Sprint("c", i), Type: block.Int64Type})
		all.Columns = append(all.Columns, block.ColumnOf([]int64{i, -i}))
	}
	data := must.Get(AppendGroups(nil, all, 1))
	size := int64(len(data))
	r := must.Get(Open(source.File{ReaderAt: bytes.NewReader(data), Size: size})).(*reader)
	if room := cap(r.groups[0].Columns); room > columns+columns/16 {
		t.Errorf("the footer has room for %d chunks in a row group of %d", room, columns)
	}
	s := must.Get(r.scanWide(all.Schema, 2))
	defer s.Close()
	if s.room = 16 << 20; s.divide(0) == nil {
		t.Errorf("%d cursors are taken to fit in %d bytes", columns, s.room)
	}
}
