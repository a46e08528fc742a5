package result

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/internal/must"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/source"
)

func TestPiecesOfAWideTableStaySmall(t *testing.T) {
	const columns, groups = 300, 20
	schema := new(block.Schema)
	for i := range columns {
		schema.Fields = append(schema.Fields, block.Field{Name: fmt.Sprint("c", i), Type: block.Int64Type})
	}
	for _, onCluster := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "out.parquet")
		s := must.Get(Prepare(t.Context(), path, false, nil))
		if onCluster {
			spools.Delete(s.Target.Run)
		}
		var pieces []Piece
		for row := int64(groups - 1); row >= 0; row-- {
			b := &block.Block{Schema: schema, Rows: 1}
			for i := range int64(columns) {
				b.Columns = append(b.Columns, block.ColumnOf([]int64{1000*row + i}))
			}
			p := must.Get(s.Target.Write(t.Context(), "", Place{Major: row}, b))
			if pieces = append(pieces, p); len(p.Group) > mostGroupBytes {
				t.Fatalf("a piece carries %d bytes to the commit", len(p.Group))
			}
		}
		if err := s.Target.Commit(t.Context(), Manifest{}, map[string]*block.Schema{"": schema}, pieces); err != nil {
			t.Fatal(err)
		}
		if err := s.Close(); err != nil || len(must.Get(os.ReadDir(filepath.Dir(path)))) != 1 {
			t.Errorf("Close = %v, want it to leave only the result", err)
		}
		data := must.Get(os.ReadFile(path))
		file, got := source.File{ReaderAt: bytes.NewReader(data), Size: int64(len(data))}, block.New(schema)
		if _, err := must.Get(parquet.ReadGroups(file)).ReadRows(file, 0, groups, got, len(data)); err != nil {
			t.Fatal(err)
		}
		for i := range got.Columns {
			var want []int64
			for row := range groups {
				want = append(want, int64(1000*row+i))
			}
			if values := block.Values[int64](&got.Columns[i]); !slices.Equal(values, want) {
				t.Fatalf("column %d is %v, want %v", i, values, want)
			}
		}
	}
}
