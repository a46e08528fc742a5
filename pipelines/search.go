package pipelines

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/skybeam/skybeam/grid/region"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/io/storage"
	"github.com/skybeam/skybeam/search"
)

// Search commits the answer to a search as a result. It is a look-up in this process, whatever the runner.
type Search struct {
	Common
	Input   string
	Options search.Options // Run fills in the geometry, and what Common says
	Query   search.Query   // its condition is Common's
	Region  string         // the text of the query's one region, for the manifest
	// RegionsFile lists the regions, if the query has none. They are searched for as many at a time as fit in memory.
	RegionsFile string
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
	several, err := j.surveyRegions(ctx)
	if err != nil {
		return nil, report, err
	}
	t, s, err := j.prepare(ctx)
	if err != nil {
		return nil, report, err
	}
	inputs := t.Files()
	if j.RegionsFile != "" {
		inputs = append(inputs, j.RegionsFile)
	}
	staging, err := result.Prepare(ctx, j.Output, j.Overwrite, inputs)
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
		if several {
			report, err = j.runLists(ctx, t, s.Query, yield)
		} else {
			report, err = s.Run(ctx, yield)
		}
		return err
	})
	if err != nil {
		return nil, report, err
	}
	m.Counts = map[string]int64{"partitions": int64(report.Partitions), "partitions_read": int64(len(report.Files))}
	return m, report, nil
}

func (j Search) readRegions(ctx context.Context, yield func(region.List) error) error {
	info, err := storage.Stat(ctx, j.RegionsFile)
	if err != nil {
		return err
	}
	f, err := storage.Open(ctx, info)
	if err != nil {
		return err
	}
	defer f.Close()
	var own error
	if err = region.ReadList(bufio.NewReaderSize(io.NewSectionReader(f, 0, info.Size), 1<<20), pool.Current().Most(), func(l region.List) error {
		own = cmp.Or(ctx.Err(), yield(l))
		return own
	}); err != nil && own == nil {
		return fmt.Errorf("%s: %w", j.RegionsFile, err)
	}
	return err
}

// surveyRegions checks all of any file of regions, and puts them in the query. If they make several lists, it puts
// only the first region, and its name if any region has one.
func (j *Search) surveyRegions(ctx context.Context) (several bool, err error) {
	if j.RegionsFile == "" {
		return false, nil
	}
	q, named := &j.Query, false
	err = j.readRegions(ctx, func(l region.List) error {
		if several, named = len(q.Regions) > 0, named || l.HasNames(); several {
			l = region.List{Regions: []region.Region{q.Regions[0]}, Names: []string{q.Names[0]}}
		}
		q.Regions, q.Names = l.Regions, l.Names
		return nil
	})
	if q.Tagged = true; !named {
		q.Names = nil
	}
	return several, err
}

// runLists searches for each list of the file's regions in turn.
func (j Search) runLists(ctx context.Context, t *search.Table, q search.Query, yield func(*block.Block) error) (all search.Report, err error) {
	err = j.readRegions(ctx, func(l region.List) error {
		some := q
		if some.Regions, q.First = l.Regions, q.First+int64(len(l.Regions)); q.Names != nil {
			some.Names = l.Names
		}
		s, err := t.Prepare(some)
		if err != nil {
			return fmt.Errorf("%s: %w", j.Input, err)
		}
		report, err := s.Run(ctx, yield)
		all.Add(report)
		return err
	})
	return all, err
}

func (j Search) prepare(ctx context.Context) (*search.Table, *search.Search, error) {
	o, q := j.Options, j.Query
	o.Text, o.KeepSpelling, q.Where = j.Text, result.KindOf(j.Output) == result.CSVFile, j.Where
	if len(q.Regions) > 0 && q.Regions[0].Dims() > 0 {
		o.Geometry = search.Cartesian
	} else if len(q.Regions) > 0 {
		o.Geometry = search.Sky
	}
	// A search for the nearest comes back to its chunks.
	if q.Tagged && slices.ContainsFunc(q.Regions, func(r region.Region) bool { return r.Shape() == region.Point }) {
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
	return t, s, nil
}
