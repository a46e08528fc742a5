package result

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/storage"
)

const (
	// ManifestName is the file that makes a directory a result.
	ManifestName = "_manifest.json"
	// ManifestKey is the metadata entry that holds the manifest of a single Parquet file.
	ManifestKey = "skybeam.manifest"

	formatName    = "skybeam-result"
	formatVersion = 1
)

// Manifest says what a result holds and how it was made.
type Manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Run     string `json:"run"`
	Recipe
	Created time.Time `json:"created"`
	Tables  []Table   `json:"tables"`
	// Files are those beside the tables' parts, in a result that is laid out for search. Index is the one that
	// describes the layout.
	Files []Part `json:"files,omitempty"`
	Index string `json:"index,omitempty"`

	Counts  map[string]int64   `json:"counts,omitempty"`
	Medians map[string]float64 `json:"medians,omitempty"` // of columns, to within 0.4%
	Stages  []Stage            `json:"stages,omitempty"`
	Match   *Match             `json:"match,omitempty"`
}

// Match is what it takes to draw a distance join, beside its rows.
type Match struct {
	Dims      int         `json:"dims,omitempty"` // of a Cartesian space; 0 for the sky
	Box       [3]float64  `json:"box,omitzero"`
	Positions [2][]string `json:"positions"` // each side's, under their names in the result; none if left out
	Tiles     int         `json:"tiles"`
	Axes      string      `json:"axes"` // with Cuts, a grid.Outline
	Cuts      []float64   `json:"cuts,omitempty"`

	// These are a grid.Chance. A rate without a scale is not to be relied on.
	Chance      float64 `json:"chance,omitempty"`
	ChanceScale float64 `json:"chance_scale,omitempty"`
}

// Recipe is what a job was asked to do.
type Recipe struct {
	Job    string   `json:"job"`
	Inputs []string `json:"inputs,omitempty"`
	// Arguments are the command's, where they are not just the inputs.
	Arguments []string          `json:"arguments,omitempty"`
	Options   map[string]string `json:"options,omitempty"`
	Notes     []string          `json:"notes,omitempty"` // what the job assumed, for the summary to say
	// Implied are options that an input settled, and that the command therefore does not take.
	Implied map[string]string `json:"implied,omitempty"`
}

// Table is one of a result's tables.
type Table struct {
	Name  string `json:"name,omitempty"` // its subdirectory; empty for a result's only table
	Rows  int64  `json:"rows"`
	Parts []Part `json:"parts,omitempty"` // in the order of the rows; none for a single file
}

// Part is one file of a table.
type Part struct {
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
}

// Stage is one step of a job. Steps overlap, so their times add up to more than the job's.
type Stage struct {
	Name    string  `json:"name"`
	Rows    int64   `json:"rows"`
	Seconds float64 `json:"seconds"`
}

// Rows returns the number of rows in all tables.
func (m *Manifest) Rows() (n int64) {
	for _, t := range m.Tables {
		n += t.Rows
	}
	return n
}

// ErrNoManifest means that skybeam did not write what was asked about.
var ErrNoManifest = errors.New("not a skybeam result")

func parseManifest(data []byte) (*Manifest, error) {
	var head struct {
		Format  string
		Version int
	}
	if json.Unmarshal(data, &head) != nil || head.Format != formatName {
		return nil, ErrNoManifest
	}
	if head.Version > formatVersion {
		return nil, fmt.Errorf("the result has format version %d, and this skybeam reads up to %d; upgrade it", head.Version, formatVersion)
	}
	m := new(Manifest)
	return m, json.Unmarshal(data, m)
}

// ReadManifest returns the manifest of a result directory.
func ReadManifest(ctx context.Context, dir string) (*Manifest, error) {
	data, err := storage.ReadFile(ctx, storage.Join(dir, ManifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoManifest
	}
	if err != nil {
		return nil, err
	}
	m, err := parseManifest(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return m, nil
}

// ManifestOf returns the manifest that a single Parquet file keeps with its schema.
func ManifestOf(s *block.Schema) (*Manifest, error) {
	return parseManifest([]byte(s.Meta[ManifestKey]))
}
