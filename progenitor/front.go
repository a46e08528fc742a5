package progenitor

import (
	"context"
	"fmt"
	"slices"

	"github.com/skybeam/skybeam/io/block"
)

// A node's fate in the next snapshot is its descendant's row, or one of these.
const (
	ends  = -1 // it has no descendant
	waits = -2 // it may have one later, and gets a placeholder
)

var placeholdersSchema = schemaOf(snapshotField, rowField, int32Field("halo_snapshot"), int32Field("halo_row"))

// waiting returns the halos that a snapshot's placeholders stand for. They are in order of row within each
// snapshot, and the latest snapshot comes first.
func (s *Store) waiting(ctx context.Context, position int) ([]place, error) {
	snapshot := s.snapshot(position)
	if snapshot.Placeholders == 0 {
		return nil, nil
	}
	name := placeholdersDir + "/" + snapshot.Links
	b, err := s.readAll(ctx, name, placeholdersSchema)
	if err != nil {
		return nil, err
	}
	places, rows := make([]place, b.Rows), valuesOf[int32](b, 3)
	for i, number := range valuesOf[int32](b, 2) {
		at, ok := s.manifest.Position(int(number))
		if places[i] = (place{int32(at), rows[i]}); !ok || at >= position || uint32(rows[i]) >= uint32(s.snapshot(at).Rows()) {
			return nil, s.damaged(name, "it stands for a halo that is not stored")
		}
	}
	if b.Rows != snapshot.Placeholders {
		return nil, s.damaged(name, fmt.Sprintf("it should have %d rows", snapshot.Placeholders))
	}
	return places, nil
}

// front is the nodes of a draft's last snapshot: the halos that the next can descend from. Of two with the same
// mass, the one that comes first is the main progenitor.
type front struct {
	places []place
	uid    []int64
	mass   []float64 // nil if halos have none
	extra  []int64   // the field that the linking asked for
}

func (d *Draft) front(ctx context.Context, extra block.Field) (f front, err error) {
	s, last := d.store(), len(d.Snapshots)-1
	if last < 0 {
		return f, nil
	}
	waiting, err := s.waiting(ctx, last)
	if err != nil {
		return f, err
	}
	f.places = make([]place, d.Snapshots[last].Rows(), d.Snapshots[last].nodes())
	for row := range f.places {
		f.places[row] = place{int32(last), int32(row)}
	}
	f.places = append(f.places, waiting...)
	want := schemaOf(uidField, extra)
	if d.Mass != "" {
		want = want.With(massField)
	}
	b, err := s.halosAt(ctx, f.places, want)
	if err != nil {
		return f, err
	}
	if f.uid, f.extra = valuesOf[int64](b, 0), valuesOf[int64](b, 1); d.Mass != "" {
		f.mass = valuesOf[float64](b, 2)
	}
	return f, nil
}

// wholeColumn returns an int64 field of all halos of a snapshot that is not yet part of the draft.
func (d *Draft) wholeColumn(ctx context.Context, next Snapshot, field block.Field) ([]int64, error) {
	if next.Rows() > maxRows {
		return nil, fmt.Errorf("snapshot %d has %d halos, and the limit is %d", next.Number, next.Rows(), maxRows)
	}
	alone := Store{dir: d.Dir, manifest: &Manifest{Generation: d.Generation, Snapshots: []Snapshot{next}}}
	b, err := alone.halos(ctx, 0, sequence[int32](next.Rows()), schemaOf(field))
	if err != nil {
		return nil, err
	}
	return valuesOf[int64](b, 0), nil
}

// AppendImported adds snapshots after the last, given their numbers and their halos, and shows each to added. Each halo's
// descendant_uid must be -1, or the uid of a halo in a later snapshot.
func (d *Draft) AppendImported(ctx context.Context, snapshots []Snapshot, added func(Snapshot)) error {
	largest := 0
	for _, s := range snapshots {
		largest = max(largest, s.Rows())
	}
	e, ctx := d.newExtension(ctx, largest)
	for _, next := range snapshots {
		e.awaitRoom()
		if err := e.addImported(ctx, next); err != nil {
			return e.finish(err)
		}
		added(next)
	}
	return e.finish(nil)
}

func (e *extension) addImported(ctx context.Context, next Snapshot) error {
	d := e.draft
	f, err := d.front(ctx, descendantField)
	if err != nil {
		return err
	}
	uids, err := d.wholeColumn(ctx, next, uidField)
	if err != nil {
		return err
	}
	fates := make([]int32, len(f.places))
	for i, uid := range f.extra {
		switch row, found := Search(uids, uid); {
		case uid == -1:
			fates[i] = ends
		case found:
			fates[i] = int32(row)
		default:
			fates[i] = waits
		}
	}
	return e.add(ctx, next, uids, f, fates, nil)
}

// Cycle follows descendant_uid from a halo, in a draft that has an index and snapshots with only their halos. It
// returns the uids of the cycle that this leads into, or nil if it leads to a root or to an unknown halo.
func (d *Draft) Cycle(ctx context.Context, uid int64) ([]int64, error) {
	s := d.store()
	var chain []int64
	for len(chain) <= 2*len(d.Snapshots)+64 { // wrong links could make it as long as the table
		if at := slices.Index(chain, uid); at >= 0 {
			return chain[at:], nil
		}
		p, found, err := s.find(ctx, uid)
		if !found || err != nil {
			return nil, err
		}
		b, err := s.halosAt(ctx, []place{p}, schemaOf(descendantField))
		if err != nil {
			return nil, err
		}
		chain, uid = append(chain, uid), valuesOf[int64](b, 0)[0]
	}
	return nil, nil
}

// Search is slices.BinarySearch for distinct ids. It needs no search where they are consecutive, as they often are.
func Search(ids []int64, id int64) (int, bool) {
	if len(ids) > 0 {
		if at := uint64(id - ids[0]); at < uint64(len(ids)) && ids[at] == id {
			return int(at), true
		}
	}
	return slices.BinarySearch(ids, id)
}
