package progenitor

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math/bits"
	"path/filepath"
	"slices"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/parquet"
	"github.com/skybeam/skybeam/io/storage"
)

const (
	// A snapshot can have thousands of files of members, so they are listed beside them and not in the manifest.
	partsName       = "_parts.json"
	memberGroupRows = 1 << 15
)

// Members are particles, each with its halo_id. They are quickest to store and to match if those of a halo lie together.
type Members struct {
	IDs   []int64
	Halos []int32
}

// idRuns are members as they are stored: run i is counts[i] particles of one halo, whose ids follow on from IDs[i]. Codes
// often number their particles along a lattice or a curve, and a halo gathers from one patch of that.
type idRuns struct {
	Members
	counts []int32 // or nil, if all are 1
}

var (
	singlesSchema = schemaOf(int64Field("id"), int32Field("halo_id"))
	narrowSchema  = schemaOf(int32Field("id"), int32Field("halo_id"))
	countField    = int32Field("count")
)

// Digest returns a hash, and the greatest halo_id. The hashes of any parts of a snapshot's members add up to the same.
func (m Members) Digest() (sum uint64, lastHalo int32) {
	for i, halo := range m.Halos[:len(m.IDs)] {
		hi, lo := bits.Mul64(uint64(m.IDs[i])^golden, uint64(halo)^0xbf58476d1ce4e5b9)
		sum, lastHalo = sum+(hi^lo), max(lastHalo, halo)
	}
	return sum, lastHalo
}

// MemberFile is the file with a snapshot's members of one bucket.
type MemberFile struct {
	File string `json:"file"`
	Bucket
	Singles bool `json:"singles,omitempty"` // every run has one particle
	Narrow  bool `json:"narrow,omitempty"`  // ids have 32 bits
}

func (f MemberFile) schema() *block.Schema {
	if f.Narrow {
		return narrowSchema
	}
	return singlesSchema
}

// WriteMembers writes those of one bucket to a folder that Name gave.
func (d *Draft) WriteMembers(ctx context.Context, folder string, x *Index) (MemberFile, error) {
	r, long := x.table.runs()
	f, ids := MemberFile{File: d.Name(int(x.bucket.Number)) + ".parquet", Bucket: x.bucket, Singles: !long}, block.ColumnOf(r.IDs)
	if f.Singles {
		r, ids = idRuns{x.Members, repeat(1, len(x.IDs))}, block.ColumnOf(x.IDs)
		defer recycle(r.counts)
		// Ids in no order gain more from being halved than from being packed, which is slow.
		narrow := borrow(len(r.IDs))
		defer recycle(narrow)
		if f.Narrow = convert(narrow, r.IDs)>>31 == 0; f.Narrow {
			ids = block.ColumnOf(narrow)
		}
	}
	b := blockOf(f.schema().With(countField), ids, block.ColumnOf(r.Halos), block.ColumnOf(r.counts))
	return f, d.encode(ctx, membersDir+"/"+folder+"/"+f.File, b, memberGroupRows, parquet.AppendBulk)
}

// convert copies numbers, and returns the bits that are set in any.
func convert[To, From int32 | int64](dst []To, src []From) (set From) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i], set = To(v), set|v
	}
	return set
}

// SyncMembers waits until a file is on the disk, which must be done for each before SealMembers.
func (d *Draft) SyncMembers(folder string, f MemberFile) error {
	return storage.Sync(d.path(membersDir + "/" + folder + "/" + f.File))
}

// SealMembers records which files make up a folder of members, for Snapshot.Members.
func (d *Draft) SealMembers(ctx context.Context, folder string, parts []MemberFile) error {
	data, err := json.Marshal(parts)
	if err != nil {
		return err
	}
	// Should an earlier attempt have got this far, its files are as good.
	if err := storage.Create(ctx, d.path(membersDir+"/"+folder+"/"+partsName), data); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// MemberFiles returns the files of a folder of members.
func (d *Draft) MemberFiles(ctx context.Context, folder string) (parts []MemberFile, _ error) {
	name := membersDir + "/" + folder + "/" + partsName
	if !filepath.IsLocal(name) {
		return nil, d.store().damaged(name, "it lies outside the store")
	}
	data, err := storage.ReadFile(ctx, d.path(name))
	if err == nil {
		err = json.Unmarshal(data, &parts)
	}
	return parts, d.store().explain(ctx, name, err)
}

// EachMembers yields those in a file of a snapshot, about so many at a time. They are yield's to change, until it returns.
func (d *Draft) EachMembers(ctx context.Context, of *Snapshot, p MemberFile, rows int, yield func(Members) error) error {
	return d.eachRuns(ctx, of, p, rows, func(r idRuns) error { return r.each(rows, yield) })
}

func (d *Draft) eachRuns(ctx context.Context, of *Snapshot, p MemberFile, rows int, yield func(idRuns) error) error {
	s := d.store()
	f, err := s.file(ctx, membersDir+"/"+of.Members+"/"+p.File)
	if err != nil {
		return err
	}
	want, wide := p.schema(), block.New(singlesSchema)
	defer wide.Release()
	if !p.Singles {
		want = want.With(countField)
	}
	for groups := range slices.Chunk(f.everyGroup(), max(1, rows/memberGroupRows)) {
		b, err := s.read(ctx, f, groups, want)
		if err != nil {
			return err
		}
		m := Members{valuesOf[int64](b, 0), valuesOf[int32](b, 1)}
		if wide.Reset(); p.Narrow {
			m.IDs = block.Extend[int64](&wide.Columns[0], b.Rows)
			convert(m.IDs, valuesOf[int32](b, 0))
		}
		switch {
		case b.Rows == 0 || !within(m.Halos, of.Rows()) || !p.Singles && !within(valuesOf[int32](b, 2), pageIDs+1):
			return s.damaged(f.name, "it has an impossible run, or one of a halo that is not stored")
		case p.Singles:
			err = yield(idRuns{Members: m})
		default:
			err = yield(idRuns{m, valuesOf[int32](b, 2)})
		}
		if b.Release(); err != nil {
			return err
		}
	}
	return nil
}

// keep returns the runs that pass a test, in the same memory.
func (r idRuns) keep(passes func(i int) bool) idRuns {
	n := 0
	for i := range r.IDs {
		if !passes(i) {
			continue
		}
		if r.IDs[n], r.Halos[n] = r.IDs[i], r.Halos[i]; r.counts != nil {
			r.counts[n] = r.counts[i]
		}
		n++
	}
	return idRuns{Members{r.IDs[:n], r.Halos[:n]}, r.counts[:min(n, len(r.counts))]}
}

// each yields the particles, about so many at a time.
func (r idRuns) each(rows int, yield func(Members) error) error {
	if r.counts == nil {
		return yield(r.Members)
	}
	room, b := min(rows, pageIDs*len(r.IDs))+pageIDs, block.New(singlesSchema)
	defer b.Release()
	ids, halos, n := block.Extend[int64](&b.Columns[0], room), block.Extend[int32](&b.Columns[1], room), 0
	for i, count := range r.counts {
		id, halo, own := r.IDs[i], r.Halos[i], halos[n:][:count]
		for k := range ids[n:][:count] {
			ids[n+k], own[k] = id+int64(k), halo
		}
		if n += int(count); n > 0 && (n+pageIDs > room || i == len(r.counts)-1) {
			if err := yield(Members{ids[:n], halos[:n]}); err != nil {
				return err
			}
			n = 0
		}
	}
	return nil
}
