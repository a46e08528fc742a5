package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/astrometry"
	"github.com/skybeam/skybeam/grid/healpix"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/hats"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/snapshot"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/io/storage"
	"github.com/skybeam/skybeam/io/table"
)

// Geometry says which kind of position a table is to be searched by.
type Geometry uint8

// The geometries.
const (
	Own       Geometry = iota // the one that it is indexed by, or else the sky, or else x, y and z, if it has any
	Sky                       // an RA and a declination
	Cartesian                 // two or three coordinates
)

// Options say how to read a table. The zero value suits most.
type Options struct {
	Geometry Geometry
	Position []string  // the columns, if they are not the index's or found by their usual names
	Box      []float64 // the periodic box, if it is not the table's own
	Open     bool      // ignore the table's own box
	Text     source.Options
	// KeepSpelling returns the numbers in text files as strings, so that text output can repeat them exactly.
	KeepSpelling bool
	// Memory is how many bytes of hot rows to keep between searches.
	Memory int64
}

// Table is an indexed catalogue, a HATS catalogue or any other table, open for searches. Any number may run at once.
type Table struct {
	path     string
	schema   *block.Schema     // of what searches return
	typed    *block.Schema     // the same, whether or not text keeps its spelling
	added    []string          // by an index
	snapshot map[string]string // its box and epoch, which stay with the particles that are cut out of it
	position []string
	located  fields // of the position
	space    grid.Space

	indexed    *catalog.Catalog
	input      table.Input
	partitions []partition
	tree       hierarchy // of the partitions
	cache      *cache
	chunkBytes int           // that a chunk is expected to take at most
	helpers    chan struct{} // a place for each goroutine that its searches may start between them
}

// partition is one file.
type partition struct {
	file table.File // of an indexed catalogue, only the path within it
	rows int64      // -1 if only the file can tell
}

// Open reads what describes a table. Of a catalogue that is only its index or its properties. Text is read through, to
// settle its types.
func Open(ctx context.Context, path string, o Options) (t *Table, err error) {
	t = &Table{path: path, input: table.Input{Path: path, Options: o.Text}, cache: newCache(o.Memory)}
	if t.indexed, err = catalog.Open(ctx, path); errors.Is(err, catalog.ErrNotIndexed) {
		err = t.list(ctx)
	} else if err == nil {
		t.typed, t.added = t.indexed.Schema, t.indexed.Added
		for _, p := range slices.Concat(t.indexed.Partitions, t.indexed.WithoutPosition) {
			t.partitions = append(t.partitions, partition{rows: p.Rows})
			t.partitions[len(t.partitions)-1].file.Path = p.File
		}
	}
	if err != nil {
		return nil, err
	}
	t.divideMemory(pool.Current())
	header, _ := snapshot.HeaderOf(t.typed.Meta) // one that is damaged says nothing
	t.snapshot = header.Meta()
	t.schema = &block.Schema{Fields: slices.Clone(t.typed.Fields)}
	for i, f := range t.schema.Fields {
		if o.KeepSpelling && f.Fits != 0 {
			t.schema.Fields[i].Type = block.StringType
		}
	}
	if err := t.locate(o); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	position, _ := t.typed.Select(t.position) // locate has checked them
	t.located = t.number(position)
	extents := make([]extent, len(t.partitions))
	for i := range extents {
		extents[i] = t.extentOf(i)
	}
	t.tree = newHierarchy(extents)
	return t, nil
}

// divideMemory makes chunks as large as it can, since each one of a row group decodes a page and the dictionary of every
// column anew. Each helper holds one, as does the caller. It may prove half as large again, and its buffers larger still.
func (t *Table) divideMemory(l pool.Limits) {
	const ample = 64 << 20 // a share that allows one more helper, who keeps a core busy while another waits for its turn
	const answer = 14 << 20
	helpers := l.Workers() + min(1, l.Share()/ample)
	t.helpers, t.chunkBytes = make(chan struct{}, helpers), (l.Share()*l.Workers()-answer)/(helpers+1)*2/5
	if t.indexed != nil {
		t.chunkBytes = min(t.chunkBytes, smallChunk)
	}
}

func (t *Table) list(ctx context.Context) error {
	files, err := t.input.List(ctx)
	if err != nil {
		return err
	}
	for _, f := range files {
		t.partitions = append(t.partitions, partition{file: f, rows: -1})
	}
	if files[0].Catalog == nil {
		d, err := t.input.Describe(ctx)
		t.typed = d.Schema
		return err
	}
	// A HATS catalogue states one schema for all its leaves, which then need not be opened.
	head, err := t.input.Head(ctx, files[0])
	if err != nil {
		return err
	}
	t.typed, t.added = &block.Schema{Meta: head.Schema.Meta}, []string{hats.CellColumn}
	for _, f := range head.Schema.Fields {
		t.typed.Fields = append(t.typed.Fields, f.Nullable())
	}
	return nil
}

// locate settles the position and its space.
func (t *Table) locate(o Options) (err error) {
	var own catalog.Layout
	if t.indexed != nil {
		own = t.indexed.Layout
	}
	cartesian := o.Geometry == Cartesian || o.Geometry == Own && (len(o.Position) > 2 || len(o.Box) > 0 || o.Position == nil && own.Cartesian)
	switch t.position = o.Position; {
	case len(t.position) > 0:
	case len(own.Position) > 0 && own.Cartesian == cartesian:
		t.position = own.Position
	case cartesian:
		t.position, err = astrometry.FindCartesian(t.typed)
	default:
		if t.position, err = astrometry.FindSky(t.typed); err != nil && o.Geometry == Own {
			t.position, _ = astrometry.FindCartesian(t.typed)
			cartesian, err = true, nil
		}
	}
	if err != nil {
		return fmt.Errorf("%w; name them with --coords", err)
	}
	if t.position, err = astrometry.CheckPosition(t.typed, t.position); err != nil || len(t.position) == 0 {
		return err
	}
	switch {
	case len(t.position) != 2 && (!cartesian || len(t.position) != 3):
		return errors.New("--coords takes an RA and a declination, or for a SPHERE two or three coordinates")
	case !cartesian && len(o.Box) > 0:
		return errors.New("--box goes with a SPHERE, not with a region on the sky")
	case !cartesian:
		return nil
	}
	header, err := snapshot.HeaderOf(t.typed.Meta)
	box := o.Box
	if len(box) == 0 && !o.Open && slices.Equal(own.Position, t.position) {
		box = own.Box
	}
	if len(box) == 0 && !o.Open && header.HasBox() {
		box = header.Box[:len(t.position)]
	}
	var invalid error
	t.space, invalid = grid.Cartesian(len(t.position), box...)
	return cmp.Or(err, invalid)
}

// isByPixel reports whether a partition's file is that of a HEALPix pixel, by the position that is searched.
func (t *Table) isByPixel(partition int) (healpix.Pixel, bool) {
	if !t.space.IsSky() {
		return healpix.Pixel{}, false
	}
	if c := t.indexed; c != nil && c.Kind == catalog.HEALPix && partition < len(c.Partitions) {
		return pixelOf(c.Partitions[partition].Pixel), slices.Equal(c.Position, t.position)
	}
	if c := t.partitions[partition].file.Catalog; c != nil && c.Pixel != nil {
		return pixelOf(*c.Pixel), slices.Equal(c.Position, t.position)
	}
	return healpix.Pixel{}, false
}

func pixelOf(p hats.Pixel) healpix.Pixel { return healpix.Pixel{Order: p.Order, Index: p.Number} }

func (t *Table) extentOf(partition int) extent {
	if p, ok := t.isByPixel(partition); ok {
		return pixelExtent(p)
	}
	switch c := t.indexed; {
	case c == nil || len(t.position) == 0 || c.Kind == catalog.HEALPix && partition < len(c.Partitions) || !slices.Equal(c.Position, t.position):
		return extent{everywhere, healpix.Sky}
	case partition >= len(c.Partitions):
		return extent{nowhere, healpix.Sky}
	default:
		return extent{t.boxOf(c.Partitions[partition].Least, c.Partitions[partition].Greatest), healpix.Sky}
	}
}

// Path returns the path that the table was opened by.
func (t *Table) Path() string { return t.path }

// SearchBytes returns about the memory that one more search at a time needs, beside its answer.
func (t *Table) SearchBytes() int { return 3 * t.chunkBytes }

// Files returns the paths of the table's files.
func (t *Table) Files() (paths []string) {
	for _, p := range t.partitions {
		if t.indexed != nil {
			p.file.Path = storage.Join(t.path, p.file.Path)
		}
		paths = append(paths, p.file.Path)
	}
	return paths
}

// Schema returns all the table's columns.
func (t *Table) Schema() *block.Schema { return t.schema }

// Columns returns the names of those that a search gives by default: all that an index has not added.
func (t *Table) Columns() []string {
	return slices.DeleteFunc(t.schema.Names(), func(name string) bool { return slices.Contains(t.added, name) })
}

// Position returns the columns that regions apply to, if there are any, and their space.
func (t *Table) Position() ([]string, grid.Space) { return t.position, t.space }
