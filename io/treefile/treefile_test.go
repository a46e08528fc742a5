package treefile_test

import (
	"strings"
	"testing"

	"github.com/skybeam/skybeam/io/internal/tabletest"
	"github.com/skybeam/skybeam/io/treefile"
)

func TestEverySavedFormGivesTheSameRows(t *testing.T) {
	const head = "#scale(0) id(1) desc_scale(2)\n#Scale: the \"expansion\n1\n#tree 8\n"
	for text, want := range map[string]string{
		head + "1.0 8 0.0\n#tree 9\n0.9 5 1.0": "scale:float64 id:int64 desc_scale:float64\n1.0,8,0.0\n0.9,5,1.0\n",
		"\n" + head + "1.0 8 0.0\n":            "scale:float64 id:int64 desc_scale:float64\n1.0,8,0.0\n",
		head:                                   "scale:float64 id:float64 desc_scale:float64\n",
		head + "1.0 8 0.0\n1.0 8 0.0\n0.9 5\n": "line 7: the row has 2 cells, and the table has 3",
	} {
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			saved := []byte(strings.ReplaceAll(text, "\n", eol))
			if !treefile.Recognizes(saved) {
				t.Errorf("Recognizes(%q) = false", saved)
			}
			for _, data := range [][]byte{saved, tabletest.Gzip(saved), append([]byte("\ufeff"), saved...)} {
				b, err := tabletest.Read(treefile.Open, tabletest.File(data), 1<<20)
				if err != nil && err.Error() != want {
					t.Errorf("%q fails with %v, want %q", data, err, want)
				} else if err == nil && tabletest.Text(b) != want {
					t.Errorf("%q gives %q, want %q", data, tabletest.Text(b), want)
				}
			}
		}
	}
}
