package dependencies

import (
	"cmp"
	"math"

	"github.com/skybeam/skybeam/fd"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

func (g *graph) estimate() {
	g.conclude("compare", g.overSplits("glimpse").home)
	g.conclude("candidates", g.overSplits("pairs").home)
	for range 2 {
		g.conclude("estimate", g.overSplits("sketch").home)
	}
}

// glimpseSplit sends home the hashes of a few rows. They refute what holds in each split but not in the table, so
// that what does hold becomes a candidate. A sketch sees a flaw in about one of 20 rows, and then 16√n of n
// rows have a dozen refuting pairs.
func glimpseSplit(t *task, split tableio.Split) error {
	if len(t.Facts.Starts) == 1 {
		return nil
	}
	rows, fit := float64(t.Facts.Rows), t.rowsIn(t.homeBytes(), fd.HashSchema(len(t.Schema.Fields)))
	rate := min(16*math.Sqrt(rows), float64(fit)*3/4) / rows
	var hashes fd.Hashes
	return t.sendSample(split, rate, func(*block.Block, int64) {}, func(chosen *block.Block, first int64) *block.Block {
		hashes.Load(chosen, first, t.Query.Options.DistinctNulls)
		return hashes.Block()
	})
}

func compareGlimpses(t *task, pieces shuffle.Pieces) error {
	loader := shuffle.NewLoader(fd.HashSchema(len(t.Schema.Fields)))
	defer loader.Close()
	hashes, err := loader.Load(pieces)
	if err != nil {
		return err
	}
	return t.examine(&t.Evidence, hashes)
}

// examine adds a block's evidence, and releases the block.
func (t *task) examine(evidence *fd.Evidence, b *block.Block) error {
	table, err := t.encode(b)
	if b.Release(); err != nil {
		return err
	}
	return evidence.Examine(t, table, nil)
}

// pairsOfSplit reports the evidence of a split's own rows, as many at a time as fit.
func pairsOfSplit(t *task, split tableio.Split) error {
	evidence, rows := t.Evidence, block.New(t.Schema)
	err := t.read(split, t.Schema, func(b *block.Block, _ int64) error {
		if rows.Append(b); rows.Size()+rows.Rows*fd.RowBytes(len(t.Schema.Fields)) < t.bucketBytes()*2/3 {
			return nil
		}
		return t.examine(&evidence, rows)
	})
	if err == nil {
		err = t.examine(&evidence, rows)
	}
	return cmp.Or(err, t.reportNews(evidence.Beyond(&t.Evidence)))
}

func planSketches(t *task, pieces shuffle.Pieces) (err error) {
	t.Estimation = fd.Estimation{Columns: len(t.Schema.Fields), Rows: t.Facts.Rows}
	if err = t.mergeEvidence(pieces); err == nil {
		t.Estimation.Candidates, err = t.Evidence.Dependencies(t)
	}
	return cmp.Or(err, t.nextSketches())
}

func sketchSplit(t *task, split tableio.Split) error {
	sketches := fd.NewSketches(len(t.Sketched))
	var hashes fd.Hashes
	err := t.skim(split, func(b *block.Block, first int64) error {
		hashes.Load(b, first, t.Query.Options.DistinctNulls)
		sketches.Add(&hashes, t.Sketched)
		return nil
	})
	return cmp.Or(err, t.report(report{Sketches: sketches}))
}

func recordSketches(t *task, pieces shuffle.Pieces) error {
	sketches, err := mergedSketches(pieces, fd.NewSketches(len(t.Sketched)))
	if err != nil {
		return err
	}
	t.Estimation.Record(t.Sketched, sketches)
	return t.nextSketches()
}

func (p *plan) nextSketches() (err error) {
	p.Sketched, err = p.Estimation.Pending()
	if p.Settled = len(p.Sketched) == 0; p.Settled {
		p.Answer.Dependencies, p.Answer.Estimates = p.Estimation.Decide()
	}
	return err
}
