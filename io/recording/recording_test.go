package recording

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skybeam/skybeam/io/dmtime"
)

func TestParseHeaderRefusesOtherFiles(t *testing.T) {
	for text, want := range map[string]string{
		`{"format": "skybeam-frb-recording", "version": 2, "initial_chunk": []}`: "upgrade",
		`{"format": "skybeam-frb-recording", "version": 1, "initial_chunk": []}`: "initial_chunk",
		`{"format": "other"}`: "not the header",
		`chunks`:              "not the header",
	} {
		if _, err := ParseHeader([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseHeader(%s) gave %v, want %q", text, err, want)
		}
	}
}

func TestBeamsAreTheSameMappedOrRead(t *testing.T) {
	layout := dmtime.Layout{Shapes: []dmtime.Shape{{Rows: 30, Cols: 7}, {Rows: 100, Cols: 16}}, Width: dmtime.Float16}
	data, path := make([]byte, 5*layout.Bytes()), filepath.Join(t.TempDir(), ChunkName(0))
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	file, _ := os.Open(path)
	defer file.Close()
	at := []dmtime.Pixel{{Row: 3}, {Tree: 1, Row: 99, Col: 15}}
	for _, chunk := range []io.ReaderAt{file, bytes.NewReader(data)} {
		want := layout.Beams(data)[2:]
		err := ReadBeams(chunk, layout, 2, 5, func(beam dmtime.Beam) error {
			for tree := range layout.Shapes {
				got, _ := beam.Map(tree)
				if m, _ := want[0].Map(tree); !reflect.DeepEqual(got, m) {
					t.Errorf("%T: tree %d differs", chunk, tree)
				}
			}
			got, err := beam.Tokens(at)
			if tokens, _ := want[0].Tokens(at); !slices.Equal(got, tokens) {
				t.Errorf("%T: tokens %v, want %v", chunk, got, tokens)
			}
			want = want[1:]
			return err
		})
		if err != nil || len(want) > 0 {
			t.Errorf("%T: %d beams were left, with error %v", chunk, len(want), err)
		}
	}

	err := ReadBeams(file, layout, 2, 5, func(beam dmtime.Beam) error {
		m, _ := beam.Map(1)
		_ = os.Truncate(path, 0)
		m.Scan(6, 0, make([]float32, m.Pixels()), new(dmtime.Scanned))
		return nil
	})
	if err == nil {
		t.Error("a file that was cut short gave no error")
	}
}

func Example() {
	parent, _ := os.MkdirTemp("", "recording")
	defer os.RemoveAll(parent)
	dir, at := filepath.Join(parent, "stream"), dmtime.Pixel{Row: 1, Col: 2}
	layout := dmtime.Layout{Shapes: []dmtime.Shape{{Rows: 4, Cols: 4}}, Width: dmtime.Float16}
	beam := dmtime.Packed{Layout: layout, Data: make([]byte, layout.Bytes())}

	// A chunk has two beams here, so the third is discarded.
	w, err := Create(dir, Header{InitialChunk: 1000}, 2*layout.Bytes())
	for i := 0; i < 3 && err == nil; i++ {
		beam.Set(at, 12, uint32(70+i))
		err = w.Add(beam.Data)
	}
	if err != nil || w.Close() != nil {
		log.Fatal(err)
	}
	fmt.Println(os.ReadDir(dir))

	chunk, _ := os.Open(filepath.Join(dir, ChunkName(0)))
	defer chunk.Close()
	_ = ReadBeams(chunk, layout, 1, 2, func(beam dmtime.Beam) error {
		fmt.Println(beam.Tokens([]dmtime.Pixel{at}))
		return nil
	})
	// Output:
	// [- chunk-000000.maps - recording.json] <nil>
	// [71] <nil>
}
