package pipelines_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/pipelines"
)

func TestRegionsThatDoNotFitTogetherAreSearchedInTurns(t *testing.T) {
	defer pool.Set(pool.Current())
	pool.Set(pool.Limits{Threads: 2, Memory: pool.MinMemory})
	const empty = 120_000
	dir := t.TempDir()
	j := pipelines.Search{Input: "../io/catalog/testdata/v1/zones", RegionsFile: filepath.Join(dir, "regions.txt")}
	j.Output, j.Query.Columns = filepath.Join(dir, "found.csv"), []string{"name"}
	if err := os.WriteFile(j.RegionsFile, []byte("POINT 40 31\n"+strings.Repeat("CIRCLE 1 1 0\n", empty)+"last: POINT 47 42"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, report, err := j.Run(t.Context())
	got, _ := os.ReadFile(j.Output)
	if want := fmt.Sprintf("name,region,region_name\nstar 0,0,\"\"\nstar 6,%d,last\n", empty+1); err != nil || string(got) != want || len(report.Files) < 2 {
		t.Errorf("got %q from %d files, error %v; want %q", got, len(report.Files), err, want)
	}
}
