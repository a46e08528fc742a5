package table

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skybeam/skybeam/io/csv"
	"github.com/skybeam/skybeam/io/ecsv"
	"github.com/skybeam/skybeam/io/fits"
	"github.com/skybeam/skybeam/io/gadget"
	"github.com/skybeam/skybeam/io/hdf5"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/snapshot"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/io/tipsy"
	"github.com/skybeam/skybeam/io/treefile"
	"github.com/skybeam/skybeam/io/votable"
)

// format is a kind of file that holds a table.
type format struct {
	name string
	// recognizes is given the file and its first bytes.
	recognizes func(f source.File, head []byte) bool
	open       func(f source.File, o source.Options) (source.Reader, error)
	// snapshot takes the place of open for N-body snapshots, which may span several files.
	snapshot snapshot.Format
	// inflates says that the format may be gzipped, and that recognizes is given its start as text.
	inflates bool
}

// formats are tried in order. Text has no mark of its own, and comes last.
var formats = []format{
	{
		name: "parquet",
		recognizes: func(f source.File, head []byte) bool {
			return bytes.HasPrefix(head, []byte(parquet.Magic)) && bytes.IndexByte(head, 0) >= 0 ||
				slices.Contains(parquetSuffixes, strings.ToLower(path.Ext(f.Path)))
		},
		open: func(f source.File, _ source.Options) (source.Reader, error) { return parquet.Open(f) },
	},
	{name: "fits", recognizes: func(_ source.File, head []byte) bool { return fits.Recognizes(head) }, open: fits.Open, inflates: true},
	{name: "ecsv", recognizes: func(_ source.File, head []byte) bool { return ecsv.Recognizes(head) }, open: ecsv.Open, inflates: true},
	{name: "votable", recognizes: func(_ source.File, head []byte) bool { return votable.Recognizes(head) }, open: votable.Open, inflates: true},
	{
		name: "hdf5",
		recognizes: func(f source.File, head []byte) bool {
			return hdf5.Recognizes(head) || strings.EqualFold(path.Ext(f.Path), ".hdf5")
		},
		snapshot: hdf5.Format,
	},
	{name: "gadget", recognizes: func(_ source.File, head []byte) bool { return gadget.Recognizes(head) }, snapshot: gadget.Format},
	{name: "tipsy", recognizes: func(_ source.File, head []byte) bool { return tipsy.Recognizes(head) }, snapshot: tipsy.Format},
	{name: "tree text", recognizes: func(_ source.File, head []byte) bool { return treefile.Recognizes(head) }, open: treefile.Open, inflates: true},
	{name: "csv", recognizes: func(source.File, []byte) bool { return true }, open: csv.Open},
}

var (
	parquetSuffixes = []string{".parquet", ".parq", ".pq"}
	tableSuffixes   = append([]string{".csv", ".tsv", ".ecsv", ".fits", ".fit", ".fts", ".vot", ".votable"}, parquetSuffixes...)
)

// headBytes reaches the signature of an HDF5 file that starts with a user block of up to 4 KiB.
const headBytes = 4<<10 + 8

func formatOf(f source.File) (format, error) {
	head := make([]byte, min(f.Size, headBytes))
	if n, err := f.ReadAt(head, 0); n < len(head) {
		return format{}, err
	}
	start := source.File{ReaderAt: bytes.NewReader(head), Size: int64(len(head))}
	decoded := sync.OnceValue(func() (decoded []byte) {
		if text, err := start.Text(); err == nil {
			decoded, _ = io.ReadAll(io.LimitReader(text, headBytes)) // the head stops in the middle of a gzip stream
		}
		return decoded
	})
	return formats[slices.IndexFunc(formats, func(kind format) bool {
		if kind.inflates {
			return kind.recognizes(f, decoded())
		}
		return kind.recognizes(f, head)
	})], nil
}
