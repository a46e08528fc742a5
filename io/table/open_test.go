package table_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/io/table"
)

func writeAt(t *testing.T, path, text string, changed time.Time) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, changed, changed); err != nil {
		t.Fatal(err)
	}
}

func TestASmallFileIsNeverReadAsItWas(t *testing.T) {
	path, now := filepath.Join(t.TempDir(), "t.csv"), time.Now()
	// The last two stand for changes within one tick of a file system's clock.
	for i, age := range []time.Duration{time.Hour, time.Minute, -time.Minute, -time.Minute} {
		writeAt(t, path, fmt.Sprintf("a\n%d\n", i), now.Add(-age))
		for _, o := range []source.Options{{}, {Text: true}, {}} {
			b, err := table.Input{Path: path, Options: o}.Load(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			want := block.AsBytes([]int64{int64(i)})
			if o.Text {
				want = fmt.Append(nil, i)
			}
			if got := b.Columns[0].Data; !slices.Equal(got, want) {
				t.Errorf("version %d with %+v reads as %q, want %q", i, o, got, want)
			}
		}
	}
}

// After the first, the store answers for no file until several are asked for, so reading them one by one would fail.
func TestSmallObjectsAreFetchedTogetherAndOnce(t *testing.T) {
	const files, together = 70, 16
	var requests atomic.Int32
	crowded := make(chan struct{})
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var i int
		if r.URL.Query().Has("list-type") {
			fmt.Fprint(w, "<ListBucketResult>")
			for ; i < files && r.URL.Query().Get("prefix") == "t/"; i++ {
				fmt.Fprintf(w, "<Contents><Key>t/%02d.csv</Key><Size>7</Size><ETag>1</ETag><LastModified>2020-01-01T00:00:00Z</LastModified></Contents>", i)
			}
			fmt.Fprint(w, "</ListBucketResult>")
			return
		}
		if _, err := fmt.Sscanf(path.Base(r.URL.Path), "%d.csv", &i); err != nil {
			http.NotFound(w, r)
			return
		}
		if requests.Add(1) == together {
			close(crowded)
		}
		if i > 0 {
			select {
			case <-crowded:
			case <-time.After(30 * time.Second):
				http.Error(w, "asked for alone", http.StatusForbidden)
				return
			}
		}
		w.Header().Set("ETag", "1")
		http.ServeContent(w, r, "", time.Now(), strings.NewReader(fmt.Sprintf("a\n%d\n", 1000+i)))
	}))
	defer store.Close()
	for name, value := range map[string]string{"ENDPOINT_URL": store.URL, "ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "EC2_METADATA_DISABLED": "true"} {
		t.Setenv("AWS_"+name, value)
	}
	bucket := "port" + store.URL[strings.LastIndexByte(store.URL, ':')+1:] // a process keeps its buckets open
	b, err := table.Input{Path: "s3://" + bucket + "/t"}.Load(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got := block.Values[int64](&b.Columns[0]); len(slices.Compact(got)) != files || !slices.IsSorted(got) || requests.Load() != files {
		t.Errorf("Load() = %v after %d requests, want %d ascending rows after as many", got, requests.Load(), files)
	}
}

func TestAnEmptyFileIsCalledEmpty(t *testing.T) {
	for _, age := range []time.Duration{0, time.Hour} {
		name := filepath.Join(t.TempDir(), "t.csv")
		writeAt(t, name, "", time.Now().Add(-age))
		if _, err := (table.Input{Path: name}).Load(t.Context()); err == nil || !strings.Contains(err.Error(), "the file is empty") {
			t.Errorf("at an age of %v, Load() gives %v", age, err)
		}
	}
}

func TestManyFilesAreDescribedInOrder(t *testing.T) {
	const files = 600
	dir, old := t.TempDir(), time.Now().Add(-time.Hour)
	for i := range files {
		writeAt(t, filepath.Join(dir, fmt.Sprint(i, ".csv")), "a\n1\n2\n", old)
	}
	writeAt(t, filepath.Join(dir, "300.csv"), "a\n1.5\n", old)
	in := table.Input{Path: dir}
	if d, err := in.Describe(t.Context()); err != nil || d.Rows != 2*files-1 || d.Schema.Fields[0].Type != block.Float64Type {
		t.Errorf("Describe() = %+v, %v; want %d rows of floats", d, err, 2*files-1)
	}
	writeAt(t, filepath.Join(dir, "599.csv"), "b\n1\n", old)
	if _, err := in.Describe(t.Context()); err == nil || !strings.Contains(err.Error(), "599.csv does not have the columns") {
		t.Errorf("with another column in the last file, Describe() gives %v", err)
	}
}
