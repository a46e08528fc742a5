package result

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/csv"
	"github.com/skybeam/skybeam/io/ecsv"
	"github.com/skybeam/skybeam/io/fits"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/storage"
)

// Place is where a block's rows go in a table. Places are ordered, and need not be consecutive.
type Place struct{ Major, Minor int64 }

// Compare orders places.
func (p Place) Compare(q Place) int {
	return cmp.Or(cmp.Compare(p.Major, q.Major), cmp.Compare(p.Minor, q.Minor))
}

// Piece is a block that has been encoded and staged.
type Piece struct {
	Table string
	Place Place
	Rows  int64
	// Name is a path within the result, for a file that is not to keep the name File. Aside says that its rows, if
	// it has any, are not the table's.
	Name   string
	Aside  bool
	File   string
	Offset int64
	Size   int64
	Group  []byte // for a single Parquet file: the row group's description; for FITS: the piece's note
	// GroupFile is the staged file that has a row group's description, in place of Group.
	GroupFile string
}

// mostGroupBytes bounds a description that travels with its piece. One worker gathers all pieces, and the descriptions of
// a table with thousands of columns can be a tenth of its size.
const mostGroupBytes = 4 << 10

var partName = regexp.MustCompile(`^part-\d+-\d+-[a-z2-7]{16}\.parquet$`)

// Write stages a block as part of a table.
func (t Target) Write(ctx context.Context, table string, place Place, b *block.Block) (Piece, error) {
	p := Piece{Table: table, Place: place, Rows: int64(b.Rows)}
	data, err := t.encode(block.Buffer(b.Size() + 256*len(b.Columns))[:0], b, &p)
	if err != nil {
		return p, err
	}
	p.Size = int64(len(data))
	if t.Kind == ParquetFile && len(p.Group) > mostGroupBytes {
		p.GroupFile = t.pieceName(place)
		if err := storage.WriteFile(ctx, t.staged(p.GroupFile), p.Group); err != nil {
			return p, t.wrap(err)
		}
		p.Group = nil
	}

	if sp, ok := spools.Load(t.Run); ok && t.Kind != Directory {
		p.File = spoolName
		p.Offset, err = sp.(*spool).add(t.staged(spoolName), data)
		return p, t.wrap(err)
	}
	defer block.Recycle(data)
	p.File = t.pieceName(place)
	dir := t.Staging
	if t.Kind == Directory {
		dir, err = t.makeTableDir(table)
	}
	if err == nil {
		err = storage.WriteFile(ctx, storage.Join(dir, p.File), data)
	}
	return p, t.wrap(err)
}

// pieceName is partName, in the folder that a commit removes if it is an object on its way into a single file.
func (t Target) pieceName(place Place) string {
	if t.Kind == Directory || storage.IsLocal(t.Staging) {
		return t.partName(place)
	}
	return storage.Join(resultName, t.partName(place))
}

// partName is new each time, since an attempt that the runner has given up on may still be writing.
func (t Target) partName(place Place) string {
	return fmt.Sprintf("part-%010d-%06d-%s%s.parquet", place.Major, place.Minor, t.Run, strings.ToLower(rand.Text()[:4]))
}

func (t Target) encode(dst []byte, b *block.Block, p *Piece) (_ []byte, err error) {
	switch t.Kind {
	case CSVFile:
		return csv.AppendRows(dst, b), nil
	case ECSVFile:
		return ecsv.AppendRows(dst, b), nil
	case FITSFile:
		dst, p.Group, err = fits.Stage(dst, b)
		return dst, t.wrap(err)
	case ParquetFile:
		dst, p.Group, err = parquet.AppendRowGroup(dst, b)
		return dst, err
	default:
		return parquet.AppendFile(dst, b)
	}
}

func (t Target) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %s: %w", t.Path, err)
}
