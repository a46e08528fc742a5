package search

import (
	"maps"
	"slices"

	"github.com/skybeam/skybeam/io/block"
)

// Report says what a search looked at.
type Report struct {
	Partitions int // of the table
	Files      []FileReport
	Columns    []string // that it needed
	Bytes      int64    // read from the files, rather than found in memory
	// Nearest ranks the row that a lone POINT found.
	Nearest Rank
}

// FileReport is a partition that a search opened.
type FileReport struct {
	Path   string
	Groups int   // its row groups, or runs of rows
	Read   []int // those that were searched

	number int
	chunks []chunk
}

// Rows returns the number in the groups that were searched.
func (f FileReport) Rows() (n int64) {
	for _, group := range f.Read {
		n += f.chunks[group].rows
	}
	return n
}

// Add makes the report also that of another search of the same table.
func (r *Report) Add(other Report) {
	for _, f := range r.Files {
		at, found := slices.BinarySearchFunc(other.Files, f.number, func(g FileReport, number int) int { return g.number - number })
		if found {
			other.Files[at].Read = slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Read, other.Files[at].Read))))
		} else {
			other.Files = slices.Insert(other.Files, at, f)
		}
	}
	other.Bytes += r.Bytes
	*r = other
}

func (r *run) report() Report {
	report := Report{Partitions: len(r.table.partitions), Bytes: r.bytes.Load(), Columns: r.output.Names()}
	for _, number := range slices.Sorted(maps.Keys(r.files)) {
		slices.Sort(r.files[number].Read)
		report.Files = append(report.Files, *r.files[number])
	}
	for _, more := range []*block.Schema{r.position.Schema, r.tested.Schema} {
		for i := 0; more != nil && i < len(more.Fields); i++ {
			if name := more.Fields[i].Name; !slices.Contains(report.Columns, name) && (more == r.tested.Schema || len(r.Regions) > 0) {
				report.Columns = append(report.Columns, name)
			}
		}
	}
	if len(r.nearest) == 1 {
		report.Nearest = r.nearest[0].rank
	}
	return report
}
