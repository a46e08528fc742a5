package search

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"weak"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/skybeam/skybeam/grid/region"
	"github.com/skybeam/skybeam/internal/must"
	"github.com/skybeam/skybeam/io/block"
)

// A row's RA is a tenth of its id. Each column has a run of rows that are thousands of times the rest.
func TestUnevenRowsAreHeldAndGivenInSmallPieces(t *testing.T) {
	type row struct {
		ID      int64     `parquet:"id"`
		RA      float64   `parquet:"ra"`
		Dec     float64   `parquet:"dec"`
		Text    string    `parquet:"text,plain"`
		Indexed string    `parquet:"indexed,dict"`
		List    []float64 `parquet:"list,list"`
	}
	const count, run, large, expected = 3000, 40, 64 << 10, 1 << 20
	rows, text := make([]row, count), string(bytes.Repeat([]byte("x"), large))
	for i := range rows {
		r := row{int64(i), float64(i) / 10, 0, fmt.Sprint(i), "a", []float64{float64(i)}}
		switch i / run {
		case 10:
			r.Text += text
		case 30:
			r.Indexed = text
		case 50:
			r.List = slices.Repeat(r.List, large/8)
		}
		rows[i] = r
	}
	dir := t.TempDir()
	plain := filepath.Join(dir, "band=r", "rows.parquet")
	if err := os.Mkdir(filepath.Dir(plain), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := parquetgo.WriteFile(plain, rows); err != nil {
		t.Fatal(err)
	}
	span := func(lo, hi int64) (ids []int64) {
		for id := lo; id < hi; id++ {
			ids = append(ids, id)
		}
		return ids
	}
	for _, path := range []string{plain, dir} { // a partition of Hive's is read as other formats are
		in := must.Get(Open(t.Context(), path, Options{Memory: 1 << 30}))
		in.chunkBytes = expected
		for _, c := range []struct {
			regions []string
			where   string
			want    []int64
		}{
			{[]string{"RECT 0 360 -1 1"}, "", span(0, count)},
			{nil, "length(indexed) > 1", span(30*run, 31*run)},
			{[]string{"RECT 40.95 250 -1 1"}, "length(text) > 9", span(410, 11*run)},
			{[]string{"POINT 0 0"}, "length(indexed) > 1", span(30*run, 30*run+1)},
			{[]string{"RECT 199.95 205.05 -1 1", "POINT 41 0", "RECT 39.95 200.15 -1 1"}, "", slices.Concat(span(2000, 2051), span(410, 411), span(400, 2002))},
			{slices.Repeat([]string{"CIRCLE 200 0 0.01"}, 100), "", slices.Repeat(span(2000, 2001), 100)},
		} {
			q := Query{Where: c.where, Tagged: len(c.regions) > 1}
			for _, text := range c.regions {
				q.Regions = append(q.Regions, must.Get(region.Parse(text)))
			}
			var got []int64
			_, err := must.Get(in.Prepare(q)).Run(t.Context(), func(b *block.Block) error {
				if b.Size() > pieceBytes+large && !q.Tagged {
					t.Errorf("%v: a block has %d bytes", c.regions, b.Size())
				}
				for i, id := range block.Values[int64](&b.Columns[0]) {
					r, list := rows[id], &b.Slice(i, i+1).Columns[5]
					if string(b.Columns[3].Bytes(i)) != r.Text || string(b.Columns[4].Bytes(i)) != r.Indexed || !bytes.Equal(list.Data, block.AsBytes(r.List)) {
						t.Fatalf("%v: row %d has another's cells", c.regions, id)
					}
					got = append(got, id)
				}
				return nil
			})
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%v where %q finds %d rows, want %d; error %v", c.regions, c.where, len(got), len(c.want), err)
			}
		}
		for _, e := range in.cache.entries.Values() {
			if held := 2 * expected * 3 / 2; e.bytes > int64(held) { // a buffer may be half empty
				t.Errorf("%s: a chunk holds %d bytes, want at most %d", path, e.bytes, held)
			}
		}
	}
}

func TestARowInManyRegionsIsTakenInPieces(t *testing.T) {
	const large, times = pieceBytes / 3, 9
	text := block.NewColumn(block.Leaf{Type: block.StringType})
	text.AppendBytes(make([]byte, large))
	v := visit{run: &run{Search: new(Search)}, entry: &entry{columns: map[int][]block.Column{0: {text}}, rows: 1}}
	taken := 0
	if err := v.pieces(fields{numbers: []int{0}}, make([]int32, times), nil, func(from *block.Block, picks []int32, lo int) error {
		if lo != taken || from.TakenSize(picks) > pieceBytes {
			t.Errorf("after %d rows comes a piece of %d from %d", taken, len(picks), lo)
		}
		taken += len(picks)
		return nil
	}); err != nil || taken != times {
		t.Errorf("%d rows were taken, want %d; error %v", taken, times, err)
	}
}

// What a server's searches left reachable would make each of its collections long.
func TestASearchIsGarbageOnceItHasRun(t *testing.T) {
	in := must.Get(Open(t.Context(), "../io/catalog/testdata/v1/healpix", Options{Memory: 1 << 20}))
	s := must.Get(in.Prepare(Query{Regions: []region.Region{must.Get(region.Parse("CIRCLE 45 40 90"))}, Where: "mag > 1"}))
	must.Get(s.Run(t.Context(), func(*block.Block) error { return nil }))
	left := weak.Make(s)
	if runtime.GC(); left.Value() != nil {
		t.Error("a search outlives a collection")
	}
	runtime.KeepAlive(in)
}
