package join

import (
	"bytes"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/internal/must"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/pipelines/runner"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/tableio"
)

func init() { flow.RegisterDoFns(weigh) }

var weighed struct{ rows, oversize atomic.Int64 }

func weigh(b flow.Batch) {
	if weighed.rows.Add(int64(b.Block.Rows)); b.Block.Size() > 3*flow.BatchBytes() {
		weighed.oversize.Store(int64(b.Block.Size()))
	}
}

func TestALargeRowInManyPairsMakesNoLargeBatch(t *testing.T) {
	const rows, fans = 20_000, 200
	// side has rows along the equator, of which some crowd at the first. That one has a note.
	side := func(crowd, noteBytes int) Side {
		b := block.New(&block.Schema{Fields: []block.Field{
			{Name: "ra", Type: block.Float64Type}, {Name: "dec", Type: block.Float64Type}, {Name: "note", Type: block.StringType},
		}})
		for b.Rows = 0; b.Rows < rows; b.Rows++ {
			block.Append(b.Column(0), float64(max(b.Rows+1-crowd, 0))/100)
			block.Append(b.Column(1), 0.0)
			b.Column(2).AppendBytes(bytes.Repeat([]byte("x"), noteBytes*oneIf(b.Rows == 0)))
		}
		path := filepath.Join(t.TempDir(), "side.parquet")
		must.Pass(t, os.WriteFile(path, must.Get(parquet.AppendFile(nil, b)), 0o600))
		return Side{Table: must.Get(tableio.Open(t.Context(), path, source.Options{}))}
	}
	heavy, popular := side(1, 128<<10), side(fans, 0)
	for _, sides := range [][2]Side{{heavy, popular}, {popular, heavy}} {
		weighed.rows.Store(0)
		p, s := beam.NewPipelineWithRoot()
		pairs := must.Get(Distance(s, sides[left], sides[right], Options{Reach: Within(grid.Arcsecond), Find: All}))
		beam.ParDo0(s, weigh, pairs.All(s))
		must.Pass(t, runner.Execute(t.Context(), p, runner.Options{Name: runner.Direct, Memory: 2 * pool.MinMemory}))
		if got, size := weighed.rows.Load(), weighed.oversize.Load(); got != rows || size > 0 {
			t.Errorf("got %d pairs and an outsize batch of %d bytes, want %d and none", got, size, rows)
		}
	}
}
