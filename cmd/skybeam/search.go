package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/skybeam/skybeam/grid/region"
	"github.com/skybeam/skybeam/internal/cli"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/pipelines"
	"github.com/skybeam/skybeam/search"
)

// positionFlags registers the flags that say where a table's rows are.
func positionFlags(command *cobra.Command, o *search.Options) {
	f := command.Flags()
	f.Var((*names)(&o.Position), "coords", "the position's columns (default: the index's, or found by their usual names)")
	f.Float64SliceVar(&o.Box, "box", nil, "the periodic box: one side, or one for each axis (default: the table's own)")
	f.BoolVar(&o.Open, "open", false, "ignore the table's periodic box")
	command.MarkFlagsMutuallyExclusive("box", "open")
}

func (a *app) search() *cobra.Command {
	var j pipelines.Search
	var explain bool
	command := &cobra.Command{
		Use:   "search TABLE REGION",
		Short: "Find the rows in a region",
		Long: `Find the rows in a region, reading only what can hold them. TABLE is a catalogue from index, or any other table.

  CIRCLE ra dec r          in degrees, unless the radius carries a unit
  RECT ra1 ra2 dec1 dec2   east from ra1 to ra2
  POLY ra dec ra dec ...   edges are great circles, and the inside is the smaller side
  POINT ra dec             the nearest row
  SPHERE x y z r           in a snapshot's own unit, across its periodic faces

With --regions or --where, REGION is left out.`,
		Example: `  skybeam search gaia 'CIRCLE 56.75 24.12 30arcmin' --columns source_id,ra,dec --where 'parallax > 5'
  skybeam search gaia --regions targets.txt -o fields.parquet
  skybeam search gaia --where 'source_id = 66529975427235712'`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 1 && (j.RegionsFile != "" || a.common.Where != "") {
				return nil
			}
			if len(args) == 2 && j.RegionsFile != "" {
				return usagef("search takes a REGION or --regions, not both")
			}
			return takes("TABLE", "REGION")(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 2 {
				r, err := region.Parse(args[1])
				if err != nil {
					return usagef("the region, %w", err)
				}
				j.Query.Regions, j.Region = []region.Region{r}, args[1]
			}
			return a.runJob(command.Context(), func(ctx context.Context, c pipelines.Common) (*result.Manifest, error) {
				j.Common, j.Input = c, args[0]
				m, report, err := j.Run(ctx)
				if err == nil && explain {
					explainSearch(os.Stderr, report)
				}
				return m, err
			})
		},
	}
	f := command.Flags()
	f.StringVar(&j.RegionsFile, "regions", "", "a `file` with a region on each line; a column region then numbers them from 0")
	f.Var((*names)(&j.Query.Columns), "columns", "the columns to return (default: all but those that an index added)")
	f.BoolVar(&j.Query.Distance, "distance", false, "add each row's distance from the centre")
	f.BoolVar(&explain, "explain", false, "show what was read and what was skipped")
	positionFlags(command, &j.Options)
	return command
}

// joinRegion makes one argument of a region that was typed without quotes, whose negative numbers would pass for flags.
func joinRegion(args []string) []string {
	for i := slices.Index(args, "search") + 2; i > 1 && i < len(args); i++ {
		if _, ok := region.ShapeOf(args[i]); !ok {
			continue
		}
		end := i + 1
		for end < len(args) && strings.IndexAny(strings.TrimLeft(args[end], "+-."), "0123456789") == 0 {
			end++
		}
		args = slices.Concat(args[:i], []string{strings.Join(args[i:end], " ")}, args[end:])
	}
	return args
}

func explainSearch(w io.Writer, r search.Report) {
	const most = 20
	var groups, read int
	var rows int64
	for i, f := range r.Files {
		groups, read, rows = groups+f.Groups, read+len(f.Read), rows+f.Rows()
		if i < most {
			fmt.Fprintf(w, "%s: read %d of %d row groups\n", cli.OneLine(f.Path), len(f.Read), f.Groups)
		} else if i == most {
			fmt.Fprintf(w, "and %d more files\n", len(r.Files)-most)
		}
	}
	fmt.Fprintf(w, "partitions: read %d of %d, skipped %d\n", len(r.Files), r.Partitions, r.Partitions-len(r.Files))
	fmt.Fprintf(w, "row groups in those: read %d of %d, skipped %d\n", read, groups, groups-read)
	fmt.Fprintf(w, "columns: %s\n", cli.OneLine(strings.Join(r.Columns, ", ")))
	fmt.Fprintf(w, "searched %s in %s\n", result.RowCount(rows), humanize.IBytes(uint64(r.Bytes)))
}
