package result

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/storage"
)

// assembleParquet ends the spool that has all the pieces. If that is nil, it copies them to a new file.
func (t Target) assembleParquet(ctx context.Context, m *Manifest, schema *block.Schema, pieces []Piece, sp *spool) error {
	manifest, err := json.Marshal(m)
	if err != nil {
		return err
	}
	meta := map[string]string{}
	maps.Copy(meta, schema.Meta)
	meta[ManifestKey] = string(manifest)
	footer := func(w io.Writer) error {
		next := int64(len(parquet.Magic))
		return parquet.WriteFooter(w, &block.Schema{Fields: schema.Fields, Meta: meta}, m.Tables[0].Rows, len(pieces), func(i int) (_ parquet.RowGroup, err error) {
			p := pieces[i]
			if sp == nil {
				p.Offset, next = next, next+p.Size
			}
			if p.GroupFile != "" {
				p.Group, err = storage.ReadFile(ctx, t.staged(p.GroupFile))
			}
			return parquet.RowGroup{Offset: p.Offset, Meta: p.Group}, err
		})
	}
	if sp == nil {
		return t.concatenate(ctx, []byte(parquet.Magic), pieces, footer)
	}
	if err := sp.end(footer); err != nil {
		return err
	}
	return os.Rename(t.staged(spoolName), t.staged(resultName))
}
