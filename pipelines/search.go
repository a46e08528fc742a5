package pipelines

import (
	"context"
	"fmt"
	"slices"

	"github.com/skybeam/skybeam/grid/region"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/search"
)

// Search commits the answer to a search as a result. It is a look-up in this process, whatever the runner.
type Search struct {
	Common
	Input   string
	Options search.Options // Run fills in the geometry, and what Common says
	Query   search.Query   // its condition is Common's
	// Region is the text of the one region, or RegionsFile the path of their list, for the manifest.
	Region, RegionsFile string
}

// Run runs the search, and also returns what it read.
func (j Search) Run(ctx context.Context) (m *result.Manifest, report search.Report, err error) {
	running.Lock()
	defer running.Unlock()
	spill, err := scratch.StartSpill(j.Runner.Scratch)
	if err != nil {
		return nil, report, err
	}
	defer spill.Close()
	s, files, err := j.prepare(ctx)
	if err != nil {
		return nil, report, err
	}
	staging, err := result.Prepare(ctx, j.Output, j.Overwrite, files)
	if err != nil {
		return nil, report, err
	}
	defer staging.Close()
	options := j.describeReading()
	options.add("regions", j.RegionsFile, j.RegionsFile != "")
	options.add("distance", "true", j.Query.Distance)
	options.add("columns", columnList(j.Query.Columns), j.Query.Columns != nil)
	options.add("coords", columnList(j.Options.Position), j.Options.Position != nil)
	options.add("box", commas(j.Options.Box), j.Options.Box != nil)
	options.add("open", "true", j.Options.Open)
	recipe := result.Recipe{Job: "search", Inputs: []string{j.Input}, Options: options}
	if j.Region != "" {
		recipe.Arguments = []string{j.Input, j.Region}
	}
	m, err = staging.Save(ctx, recipe, s.Schema, func(yield func(*block.Block) error) (err error) {
		report, err = s.Run(ctx, yield)
		return err
	})
	if err != nil {
		return nil, report, err
	}
	m.Counts = map[string]int64{"partitions": int64(report.Partitions), "partitions_read": int64(len(report.Files))}
	return m, report, nil
}

func (j Search) prepare(ctx context.Context) (*search.Search, []string, error) {
	o, q := j.Options, j.Query
	o.Text, o.KeepSpelling, q.Where = j.Text, result.KindOf(j.Output) == result.CSVFile, j.Where
	if len(q.Regions) > 0 && q.Regions[0].Dims() > 0 {
		o.Geometry = search.Cartesian
	} else if len(q.Regions) > 0 {
		o.Geometry = search.Sky
	}
	// A search for the nearest comes back to its chunks.
	if len(q.Regions) > 1 && slices.ContainsFunc(q.Regions, func(r region.Region) bool { return r.Shape() == region.Point }) {
		o.Memory = int64(pool.Current().Share() / 3)
	}
	t, err := search.Open(ctx, j.Input, o)
	if err != nil {
		return nil, nil, err
	}
	s, err := t.Prepare(q)
	if err != nil {
		return nil, nil, inSQL(fmt.Errorf("%s: %w", j.Input, err))
	}
	return s, t.Files(), nil
}
