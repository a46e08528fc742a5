package dependencies

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/skybeam/skybeam/fd"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// plan holds all that a search has learned, and what it will do next.
type plan struct {
	Query      query
	Facts      tableio.Facts
	Schema     *block.Schema // of the columns searched
	SampleRate float64
	Settled    bool // no more rows need be read

	// Each sieve or count has a range of bins, which ends at its entry in BinEnds.
	Bins    shuffle.Bins
	BinEnds []int32

	Evidence fd.Evidence
	Sieves   []fd.Sieve
	Strays   shuffle.Pieces

	Estimation fd.Estimation
	Sketched   []fd.Set // in the next pass

	Approximation fd.Approximation
	Counts        []fd.Count
	Breaches      []fd.Breach
	BreachRows    *flow.Batch

	Answer Answer
}

// report is what a task sends home besides rows.
type report struct {
	Differences []uint64
	Sketches    fd.Sketches
	Count       int // the position of the count that Kept belongs to
	Kept        []int64
	Breaches    []fd.Breach
}

const (
	sampleRows    = 1 << 19  // of a table that does not fit one worker
	keyBytes      = 64 << 20 // the most rows for one key, where a runner's shuffle has to hold them
	mostBinsEach  = 1 << 12
	mostTableSize = 3 << 30 // keeps a column within a block's limit
)

type startFn struct{ Query query }

func (fn *startFn) ProcessElement(c tableio.Census, emit func(sealedPlan), knock parcelEmitter, emitTally func(flow.Tally)) (err error) {
	q := fn.Query
	p := plan{Query: q, Facts: c.Tables[0], SampleRate: 1}
	p.Evidence = p.noEvidence()
	if p.Schema, err = p.Facts.Schema.Select(q.Columns); err != nil {
		return flow.Fail(err)
	}
	rows := p.Facts.Rows
	p.Answer, p.Approximation = Answer{Columns: q.Columns, Rows: rows}, fd.Approximation{Options: q.Options, Rows: rows}
	if fit := p.rowsIn(p.homeBytes(), p.Schema); rows > min(fit, cmp.Or(int64(q.TileRows), fit)) {
		// Too small a sample would make work for every later step.
		wanted := max(cmp.Or(int64(q.TileRows), sampleRows), min(rows/4, sampleRows/8))
		p.SampleRate = float64(min(wanted, sampleRows, 1+fit*3/4)) / float64(rows)
	}
	if q.Check != nil {
		p.planCounts([]fd.Count{fd.NewCount(len(q.Columns), q.Check.LHS, *q.Check)})
	}
	sealed, err := p.seal()
	if err != nil {
		return err
	}
	emit(sealed)
	knock(0, shuffle.Parcel{})
	emitTally(flow.Tally{Stage: "plan", Start: time.Now(), End: time.Now(), Counts: map[string]int64{RowsCount: rows}})
	return nil
}

func (p *plan) noEvidence() fd.Evidence {
	return fd.Evidence{Options: p.Query.Options, Columns: len(p.Query.Columns)}
}

// bucketBytes returns the memory for a bucket's rows and their search. The rest is for candidates and buffers.
func (p *plan) bucketBytes() int { return cmp.Or(p.Query.BucketBytes, pool.Current().Share()*2/3) }

// homeBytes is the same for a concluding step, which runs alone.
func (p *plan) homeBytes() int { return min(mostTableSize, pool.Current().Workers()*p.bucketBytes()) }

// rowsIn returns how many rows one key can take, and a task search in so much memory.
func (p *plan) rowsIn(memory int, schema *block.Schema) int64 {
	size := p.Facts.RowBytes(schema)
	rows := memory / (size + fd.RowBytes(len(schema.Fields)))
	if !scratch.Spilling() {
		rows = min(rows, keyBytes/size)
	}
	return int64(max(1, rows))
}

// bucketRows aims at half of what fits, since buckets are uneven.
func (p *plan) bucketRows(schema *block.Schema) int64 {
	return min(1+p.rowsIn(p.bucketBytes(), schema)/2, cmp.Or(int64(p.Query.TileRows), math.MaxInt64))
}

// crowd returns how many rows of a sample stand for half a bucket.
func (p *plan) crowd(sample *fd.Table) int {
	return max(4, int(p.bucketRows(p.Schema)*int64(sample.Rows())/max(1, 2*p.Facts.Rows)))
}

// planBins makes room for the table's rows to be dealt once under each schema.
func (p *plan) planBins(schemas []*block.Schema) {
	p.BinEnds, p.Settled = nil, len(schemas) == 0
	var bins, size int64
	for _, schema := range schemas {
		bins += min(mostBinsEach, 1+p.Facts.Rows/p.bucketRows(schema))
		size += p.Facts.Rows * int64(p.Facts.RowBytes(schema))
		p.BinEnds = append(p.BinEnds, int32(bins))
	}
	p.Bins = shuffle.NewBins(max(1, int(bins)), size)
}

// binOf returns the bin of the i'th sieve or count for a pivot's hash.
func (p *plan) binOf(i int, hash uint64) int32 {
	first := p.firstBin(i)
	return first + int32(uint64(uint32(hash))*uint64(p.BinEnds[i]-first)>>32)
}

func (p *plan) firstBin(i int) int32 {
	if i == 0 {
		return 0
	}
	return p.BinEnds[i-1]
}

// ownerOf returns the position of a bin's sieve or count.
func (p *plan) ownerOf(bin int32) int {
	i, _ := slices.BinarySearch(p.BinEnds, bin+1)
	return i
}

// chooseRows chooses each of n rows with a probability.
func chooseRows(r *rand.Rand, n int, rate float64) (rows []int32) {
	for row := range int32(n) {
		if r.Float64() < rate {
			rows = append(rows, row)
		}
	}
	return rows
}

// sampleSplit sends home a share of the rows. If that is not all, an exact search gets the columns' sketches too.
func sampleSplit(t *task, split tableio.Split) error {
	var columns []fd.Set
	for c := 0; c < len(t.Schema.Fields) && t.SampleRate < 1 && t.Query.Options.MaxError == 0; c++ {
		columns = append(columns, fd.NewSet(len(t.Schema.Fields), c))
	}
	sketches := fd.RoughSketches(len(columns))
	var hashes fd.Hashes
	err := t.sendSample(split, t.SampleRate, func(b *block.Block, first int64) {
		if len(columns) > 0 {
			hashes.Load(b, first, t.Query.Options.DistinctNulls)
			sketches.Add(&hashes, columns)
		}
	}, func(chosen *block.Block, _ int64) *block.Block { return chosen })
	if err != nil || len(columns) == 0 {
		return err
	}
	return t.report(report{Sketches: sketches})
}

// sendSample shows every block of a split to see, and sends home what recast makes of a share of the rows. That
// gets numbers for them that are not their own, but no two alike. Every attempt chooses the same rows.
func (t *task) sendSample(split tableio.Split, rate float64, see func(*block.Block, int64), recast func(*block.Block, int64) *block.Block) error {
	next := t.Facts.FirstRow(split)
	home, chosen, random := t.homeDealer(), block.New(t.Schema), rand.New(rand.NewPCG(uint64(next), 1))
	send := func(b *block.Block) error {
		defer chosen.Reset()
		first := next
		next += int64(b.Rows)
		return home.Send(recast(b, first), rowsKind, 0, placeFrom[int](first))
	}
	err := t.skim(split, func(b *block.Block, first int64) error {
		if see(b, first); rate >= 1 {
			return send(b)
		}
		if chosen.AppendTake(b, chooseRows(random, b.Rows, rate)); chosen.Size() < flow.BatchBytes()/16 {
			return nil
		}
		return send(chosen)
	})
	return cmp.Or(err, send(chosen), home.Close())
}

// loadSample thins the sample if its rows have turned out too long for the memory.
func (t *task) loadSample(pieces shuffle.Pieces) (*block.Block, *fd.Table, error) {
	pieces = pieces.Of(rowsKind)
	loader, random := shuffle.NewLoader(t.Schema), rand.New(rand.NewPCG(1, 1))
	defer loader.Close()
	rate := float64(t.homeBytes()) * 1.25 / float64(pieces.Bytes()+pieces.Rows()*fd.RowBytes(len(t.Schema.Fields)))
	sample := block.New(t.Schema)
	for i, piece := range pieces {
		b, err := loader.View(piece)
		if err != nil {
			return nil, nil, err
		}
		if i == 0 {
			reserveLike(sample, b, min(1, rate)*float64(pieces.Bytes())/float64(piece.Bytes()))
		}
		if rate >= 1 {
			sample.Append(b)
		} else {
			sample.AppendTake(b, chooseRows(random, b.Rows, rate))
		}
	}
	table, err := t.encode(sample)
	return sample, table, err
}

// reserveLike makes room in an empty block for some times the values of another, since growing it costs more than
// filling it.
func reserveLike(b, like *block.Block, times float64) {
	more := func(n int) int { return int(1.05*times*float64(n)) + 1 }
	for i, c := range like.Columns {
		to := &b.Columns[i]
		to.Data, to.Def = make([]byte, 0, more(len(c.Data))), slices.Grow(to.Def, more(len(c.Def)))
		if c.Width == 0 {
			to.Offsets = slices.Grow(to.Offsets, more(len(c.Offsets)))
		}
	}
}

func (t *task) encode(b *block.Block) (*fd.Table, error) {
	return fd.Encode(t, b, t.Query.Options.DistinctNulls)
}

// mergedSketches adds those that were reported to some of their kind.
func mergedSketches(pieces shuffle.Pieces, sum fd.Sketches) (fd.Sketches, error) {
	return sum, eachValue(pieces, func(r report) error { return sum.Merge(r.Sketches) })
}
