package pipelines

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/query"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/sql"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// SQL answers a query. sql.Select describes the output.
type SQL struct {
	Common
	Query string
	// Tables has the path of each table that the query names.
	Tables   map[string]string
	TileRows int
}

// Run runs the job.
func (j SQL) Run(ctx context.Context) (*result.Manifest, error) {
	from, err := j.from(ctx)
	if err != nil {
		return nil, err
	}
	var tables []string
	for _, name := range slices.Sorted(maps.Keys(j.Tables)) {
		tables = append(tables, name+"="+j.Tables[name])
	}
	options := flags{}
	options.add("table", strings.Join(tables, ","), tables != nil)
	return j.Common.Run(ctx, Job{
		Recipe: result.Recipe{Job: "sql", Arguments: []string{j.Query}, Options: options},
		Inputs: from,
		Build: func(s beam.Scope) (map[string]flow.Rows, error) {
			rows, err := sql.Select(s, j.Query, from, j.options())
			return only(rows, inQuery(err))
		},
	})
}

// Explain returns the job's plan, as sql.Explain does.
func (j SQL) Explain(ctx context.Context) (string, error) {
	from, err := j.from(ctx)
	if err != nil {
		return "", err
	}
	plan, err := sql.Explain(ctx, j.Query, from, j.options())
	return plan, inQuery(err)
}

func (j SQL) options() sql.Options {
	return sql.Options{TileRows: j.TileRows, KeepSpelling: result.KindOf(j.Output) == result.CSVFile}
}

func inQuery(err error) error {
	if err == nil {
		return nil
	}
	return inSQL(fmt.Errorf("the query: %w", err))
}

// from opens the tables in FROM.
func (j SQL) from(ctx context.Context) ([]*tableio.Table, error) {
	if j.Where != "" {
		return nil, invalid(errors.New("a query has its own WHERE"))
	}
	q, err := query.Parse(j.Query)
	if err != nil {
		return nil, inQuery(err)
	}
	paths, err := q.Paths(j.Tables)
	// Among several tables, --no-header is for those that need it. The others have no c1, so no query can mistake them.
	j.Text.KeepPlainHeader = slices.ContainsFunc(paths, func(path string) bool { return path != paths[0] })
	from := make([]*tableio.Table, len(paths))
	for i, path := range paths {
		if from[i], err = j.open(ctx, path); err != nil {
			return nil, err
		}
	}
	return from, inQuery(err)
}
