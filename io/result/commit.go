package result

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/pgzip"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/csv"
	"github.com/skybeam/skybeam/io/ecsv"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/storage"
)

// Commit makes the pieces the result, and leaves the receipt. The schemas are those of the tables, by
// name, and m says how they were made. A commit that was cut off at any point can be run again.
func (t Target) Commit(ctx context.Context, m Manifest, schemas map[string]*block.Schema, pieces []Piece) error {
	if t.Kind != Directory && len(schemas) != 1 {
		return errors.New("this job writes several tables, so its output must be a directory")
	}
	seal, published := t.published(ctx)
	if !published {
		m.Format, m.Version, m.Run, m.Created = formatName, formatVersion, t.Run, time.Now().UTC().Truncate(time.Second)
		slices.SortFunc(pieces, func(a, b Piece) int { return a.Place.Compare(b.Place) })
		assemble := t.assembleFile
		if t.Kind == Directory {
			assemble = t.assembleDirectory
		}
		if err := t.claimObject(ctx); err != nil {
			return err
		}
		if err := assemble(ctx, &m, schemas, pieces); err != nil {
			return t.wrap(err)
		}
		if err := writeManifest(ctx, t.staged(sealName), &m); err != nil {
			return t.wrap(err)
		}
		if err := t.publish(ctx, &m, pieces); err != nil {
			return err
		}
		seal = &m
	}
	if err := writeManifest(ctx, t.staged(receiptName), seal); err != nil || storage.IsLocal(t.Path) {
		return t.wrap(err)
	}
	// A job that a template started has no launcher to tidy up after it.
	return t.wrap(storage.Remove(ctx, t.staged(resultName)))
}

// published returns the manifest of this run, if an earlier attempt has already put it in place.
func (t Target) published(ctx context.Context) (*Manifest, bool) {
	if t.Kind == Directory {
		m, err := ReadManifest(ctx, t.Path)
		return m, err == nil && m.Run == t.Run
	}
	if !storage.IsLocal(t.Path) {
		m, err := (&Staging{Target: t}).Receipt(ctx)
		return m, err == nil
	}
	seal, err := storage.ReadFile(ctx, t.staged(sealName))
	if _, waiting := storage.Stat(ctx, t.staged(resultName)); err != nil || waiting == nil {
		return nil, false
	}
	m, err := parseManifest(seal)
	return m, err == nil
}

func writeManifest(ctx context.Context, path string, m *Manifest) error {
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, path, append(data, '\n'))
}

func (t Target) assembleDirectory(ctx context.Context, m *Manifest, schemas map[string]*block.Schema, pieces []Piece) error {
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		own := slices.DeleteFunc(slices.Clone(pieces), func(p Piece) bool { return p.Table != name || p.Aside })
		if len(own) == 0 { // an empty table still has its columns
			p, err := t.Write(ctx, name, Place{}, block.New(schemas[name]))
			if err != nil {
				return errors.Unwrap(err)
			}
			own, pieces = append(own, p), append(slices.Clip(pieces), p)
		}
		table := Table{Name: name}
		for _, p := range own {
			table.Rows += p.Rows
			table.Parts = append(table.Parts, p.part())
		}
		m.Tables = append(m.Tables, table)
	}
	root := t.staged(resultName)
	staged, err := t.arrange(m, pieces)
	if err == nil {
		err = removeUnlisted(ctx, root, staged, nil)
	}
	if err != nil {
		return err
	}
	for _, table := range m.Tables {
		if table.Name == "" {
			continue
		}
		alone := *m
		alone.Tables = []Table{{Rows: table.Rows, Parts: table.Parts}}
		if err := writeManifest(ctx, storage.Join(storage.Join(root, table.Name), ManifestName), &alone); err != nil {
			return err
		}
	}
	return writeManifest(ctx, storage.Join(root, ManifestName), m)
}

// files returns the paths of a directory result's files, relative to its root. The heads are those that lead a
// reader to the rest, and the root's own manifest is the last of them.
func (m *Manifest) files() (parts, heads []string) {
	for _, f := range m.Files {
		if strings.Contains(f.Name, "/") {
			parts = append(parts, f.Name)
		} else {
			heads = append(heads, f.Name)
		}
	}
	for _, table := range m.Tables {
		for _, p := range table.Parts {
			parts = append(parts, storage.Join(table.Name, p.Name))
		}
		if table.Name != "" {
			heads = append(heads, storage.Join(table.Name, ManifestName))
		}
	}
	return parts, append(heads, ManifestName)
}

// removeUnlisted deletes what other attempts and other runs wrote in a result directory, and keeps the named
// files. Old is the manifest that was there before, if any.
func removeUnlisted(ctx context.Context, root string, names []string, old *Manifest) error {
	listed, ours := map[string]bool{}, owner(root, old)
	for _, name := range names {
		listed[storage.Join(root, name)] = true
	}
	found, err := storage.Walk(ctx, root, deepest)
	var unlisted []string
	for _, f := range found {
		if ours(f.Path) && !listed[f.Path] {
			unlisted = append(unlisted, f.Path)
		}
	}
	err = errors.Join(err, storage.Each(ctx, unlisted, storage.Remove))
	for _, path := range unlisted {
		for storage.IsLocal(root) && len(filepath.Dir(path)) > len(root) && os.Remove(filepath.Dir(path)) == nil {
			path = filepath.Dir(path) // a folder goes with its last file
		}
	}
	return err
}

func (t Target) assembleFile(ctx context.Context, m *Manifest, schemas map[string]*block.Schema, pieces []Piece) error {
	schema := slices.Collect(maps.Values(schemas))[0]
	m.Tables = []Table{{}}
	for _, p := range pieces {
		m.Tables[0].Rows += p.Rows
	}
	sp, launchedHere := spools.Load(t.Run)
	if launchedHere {
		if err := sp.(*spool).wait(); err != nil {
			return err
		}
	}
	switch t.Kind {
	case FITSFile:
		return t.assembleFITS(ctx, schema, m.Tables[0].Rows, pieces)
	case ECSVFile:
		return t.concatenate(ctx, ecsv.AppendHeader(nil, schema), pieces, nil)
	case CSVFile:
		return t.concatenate(ctx, []byte(cmp.Or(t.Header, string(csv.AppendHeader(nil, schema)))), pieces, nil)
	default:
	}
	if launchedHere && len(pieces) > 0 {
		return t.assembleParquet(ctx, m, schema, pieces, sp.(*spool))
	}
	return t.assembleParquet(ctx, m, schema, pieces, nil)
}

// assemble puts a single file together.
func (t Target) assemble(ctx context.Context, fill func(io.Writer) error) error {
	path := t.Path // an object appears whole
	if storage.IsLocal(t.Staging) {
		path = t.staged(resultName)
	}
	if !t.Gzip {
		return storage.Write(ctx, path, fill)
	}
	return storage.Write(ctx, path, func(w io.Writer) error {
		z := pgzip.NewWriter(w)
		return cmp.Or(z.SetConcurrency(1<<20, pool.Current().Workers()), fill(z), z.Close())
	})
}

func (t Target) concatenate(ctx context.Context, head []byte, pieces []Piece, tail func(io.Writer) error) error {
	return t.assemble(ctx, func(w io.Writer) error {
		if _, err := w.Write(head); err != nil {
			return err
		}
		for _, p := range pieces {
			if err := storage.CopyRange(ctx, w, t.staged(p.File), p.Offset, p.Size); err != nil {
				return err
			}
		}
		if tail == nil {
			return nil
		}
		return tail(w)
	})
}
