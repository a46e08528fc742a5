package progenitor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"sort"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/io/storage"
)

const (
	// groupRows is the size of a row group, and so the least that a look-up decodes.
	groupRows = 1 << 14
	maxRows   = math.MaxInt32
)

// ErrReplaced means that a rebuild or an import has removed a file of the version that was open. Open the
// store again. An update that only adds snapshots removes nothing.
var ErrReplaced = errors.New("the store was rebuilt while it was being read")

// file is one of a store's Parquet files.
type file struct {
	parquet.Groups
	name string // within the store
	info storage.Info
}

// chunk names the decoded values of one field in one row group.
type chunk struct {
	file, field string
	group       int
}

func (s *Store) file(ctx context.Context, name string) (*file, error) {
	if s.files != nil {
		if f, ok := s.files.Get(name); ok {
			return f, nil
		}
	}
	if !filepath.IsLocal(name) {
		return nil, s.damaged(name, "it lies outside the store")
	}
	info, err := storage.Stat(ctx, storage.Join(s.dir, name))
	if err != nil {
		return nil, s.explain(ctx, name, err)
	}
	f := &file{name: name, info: info}
	err = s.with(ctx, f, func(opened source.File) (err error) {
		f.Groups, err = parquet.ReadGroups(opened)
		return err
	})
	if err == nil && s.files != nil {
		s.files.Add(name, f)
	}
	return f, err
}

func (s *Store) with(ctx context.Context, f *file, use func(source.File) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	opened, err := storage.Open(ctx, f.info)
	if err == nil {
		defer opened.Close()
		err = use(source.File{ReaderAt: opened, Path: f.info.Path, Size: f.info.Size})
	}
	return s.explain(ctx, f.name, err)
}

func (s *Store) explain(ctx context.Context, name string, err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", storage.Join(s.dir, name), err)
	}
	if newest, _ := latest(ctx, s.dir); newest > s.manifest.Generation {
		return fmt.Errorf("%s: %w", s.dir, ErrReplaced)
	}
	return s.damaged(name, "it is missing")
}

func (s *Store) damaged(name, why string) error {
	return fmt.Errorf("the store is damaged: %s: %s", storage.Join(s.dir, name), why)
}

func (f *file) groups() int { return len(f.Starts()) - 1 }

func (f *file) everyGroup() []int { return sequence[int](f.groups()) }

// sequence returns the numbers from 0 up to n.
func sequence[T int | int32](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(i)
	}
	return all
}

// groupsWith returns the row groups that can hold any of some values of the field by which the file is sorted.
func groupsWith[T int32 | int64](f *file, field string, keys []T) []int {
	n, at := f.groups(), f.Schema().Index(field)
	if n <= 1 || at < 0 || len(keys) >= 64*n {
		return f.everyGroup()
	}
	var groups []int
	for _, key := range keys {
		first := sort.Search(n, func(g int) bool {
			_, hi, ok := f.Bounds(g, at)
			return !ok || hi >= int64(key)
		})
		for g := first; g < n; g++ {
			if lo, _, ok := f.Bounds(g, at); ok && lo > int64(key) {
				break
			}
			groups = append(groups, g)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// read returns some fields of some row groups, end to end and read-only. The file must have them as want does.
func (s *Store) read(ctx context.Context, f *file, groups []int, want *block.Schema) (*block.Block, error) {
	for _, field := range want.Fields {
		at := f.Schema().Index(field.Name)
		if at < 0 || f.Schema().Fields[at].Type != field.Type || f.Schema().Fields[at].Repetition != field.Repetition {
			return nil, s.damaged(f.name, fmt.Sprintf("it lacks the %s column %q", field.TypeName(), field.Name))
		}
	}
	if len(groups) == 1 && s.chunks != nil {
		return s.readCached(ctx, f, groups[0], want)
	}
	all, rows := block.New(want), 0
	for _, g := range groups {
		rows += int(f.Starts()[g+1] - f.Starts()[g])
	}
	all.Reserve(rows)
	// A scan would only push what look-ups need out of the cache.
	if s.chunks == nil || len(groups) > mostCachedGroups {
		return all, s.with(ctx, f, func(opened source.File) error {
			for _, g := range groups {
				if err := f.Read(opened, g, all); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for _, g := range groups {
		b, err := s.readCached(ctx, f, g, want)
		if err != nil {
			return nil, err
		}
		all.Append(b)
	}
	return all, nil
}

const mostCachedGroups = 4

func (s *Store) readCached(ctx context.Context, f *file, group int, want *block.Schema) (*block.Block, error) {
	out := &block.Block{Schema: want, Rows: int(f.Starts()[group+1] - f.Starts()[group])}
	for _, field := range want.Fields {
		columns, ok := s.chunks.Get(chunk{f.name, field.Name, group})
		if !ok {
			return s.readAndKeep(ctx, f, group, want)
		}
		out.Columns = append(out.Columns, columns...)
	}
	return out, nil
}

func (s *Store) readAndKeep(ctx context.Context, f *file, group int, want *block.Schema) (*block.Block, error) {
	b := block.New(want)
	if err := s.with(ctx, f, func(opened source.File) error { return f.Read(opened, group, b) }); err != nil {
		return nil, err
	}
	for i, field := range want.Fields {
		lo, hi := want.Span(i)
		s.chunks.Add(chunk{f.name, field.Name, group}, slices.Clone(b.Columns[lo:hi]))
	}
	return b, nil
}

// readAll returns some fields of a whole file.
func (s *Store) readAll(ctx context.Context, name string, want *block.Schema) (*block.Block, error) {
	f, err := s.file(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.read(ctx, f, f.everyGroup(), want)
}

// within reports whether all values are from 0 up to n.
func within(values []int32, n int) bool {
	var outside int64 // negative if any is
	for _, v := range values {
		outside |= int64(n-1) - int64(uint32(v))
	}
	return outside >= 0
}

func schemaOf(fields ...block.Field) *block.Schema { return &block.Schema{Fields: fields} }

func int32Field(name string) block.Field { return block.Field{Name: name, Type: block.Int32Type} }

func int64Field(name string) block.Field { return block.Field{Name: name, Type: block.Int64Type} }

func float64Field(name string) block.Field { return block.Field{Name: name, Type: block.Float64Type} }

// The fields that several tables have.
var (
	uidField      = int64Field("uid")
	snapshotField = int32Field("snapshot")
	rowField      = int32Field("row")
	massField     = float64Field("mass")
	mainField     = block.Field{Name: "is_main", Type: block.BoolType}
	sharedField   = int64Field("shared")

	uidSchema = schemaOf(uidField)
)

func constant(number, rows int) block.Column { return block.ColumnOf(repeat(int32(number), rows)) }

// repeat returns a number n times, for recycle to take back.
func repeat(number int32, n int) []int32 {
	all := borrow(n)
	for filled := copy(all, []int32{number}); filled < n; filled *= 2 {
		copy(all[filled:], all[:filled])
	}
	return all
}

func blockOf(schema *block.Schema, columns ...block.Column) *block.Block {
	return &block.Block{Schema: schema, Rows: columns[0].Entries(), Columns: columns}
}

func valuesOf[T block.Number](b *block.Block, field int) []T { return block.Values[T](b.Column(field)) }

func gather[T any](values []T, rows []int32) []T {
	out := make([]T, len(rows))
	for i, r := range rows {
		out[i] = values[r]
	}
	return out
}
