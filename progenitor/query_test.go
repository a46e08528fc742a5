package progenitor_test

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skybeam/skybeam/internal/foresttest"
	"github.com/skybeam/skybeam/internal/must"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/progenitor"
)

// writeHalos writes a snapshot's halos in two files. Their size is their mass.
func writeHalos(t *testing.T, d *progenitor.Draft, f foresttest.Forest, number int) progenitor.Snapshot {
	s := progenitor.Snapshot{Number: number}
	halos := slices.DeleteFunc(slices.Clone(f.Halos), func(h foresttest.Halo) bool { return h.Snapshot != number })
	for some := range slices.Chunk(halos, 1+len(halos)*3/4) {
		b := block.New(d.HaloSchema("", []block.Field{{Name: progenitor.SizeColumn, Type: block.Int64Type}}))
		for _, h := range some {
			block.Append(&b.Columns[0], h.UID)
			block.Append(&b.Columns[1], int32(number))
			if d.Imported {
				block.Append(&b.Columns[2], h.Descendant)
			}
			block.Append(&b.Columns[len(b.Columns)-2], h.Mass)
			block.Append(&b.Columns[len(b.Columns)-1], int64(h.Mass))
		}
		b.Rows = len(some)
		s.Halos = append(s.Halos, must.Get(d.WriteHalos(t.Context(), b)))
	}
	return s
}

// imported returns a draft of the store at dir that holds a forest.
func imported(t *testing.T, dir string, f foresttest.Forest) *progenitor.Draft {
	d := must.Get(progenitor.NewDraft(t.Context(), dir))
	d.Imported, d.Mass, d.Index, d.Snapshots = true, "mass", nil, nil
	var uids []int64
	var snapshots []int32
	for _, h := range slices.SortedFunc(slices.Values(f.Halos), func(a, b foresttest.Halo) int { return cmp.Compare(a.UID, b.UID) }) {
		uids, snapshots = append(uids, h.UID), append(snapshots, int32(h.Snapshot))
	}
	for lo, step := 0, 1+len(uids)/2; lo < len(uids); lo += step {
		hi := min(lo+step, len(uids))
		d.Index = append(d.Index, must.Get(d.WriteIndex(t.Context(), lo, uids[lo:hi], snapshots[lo:hi])))
	}
	var all []progenitor.Snapshot
	for _, number := range f.Snapshots {
		all = append(all, writeHalos(t, d, f, number))
	}
	must.Get(0, d.AppendImported(t.Context(), all, func(progenitor.Snapshot) {}))
	return d
}

func committed(t *testing.T, f foresttest.Forest) string {
	dir := t.TempDir()
	must.Get(0, imported(t, dir, f).Commit(t.Context()))
	return dir
}

func TestEverySpanEqualsAWalk(t *testing.T) {
	for seed, snapshots := range []int{1, 2, 3, 5, 8, 9, 17, 34} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		f := foresttest.Random(r, snapshots, 1+r.IntN(12))
		f.Check(t, committed(t, f), r, 0)
	}
}

func TestAFewHalosReadAFewRowGroups(t *testing.T) {
	// Halo i of each snapshot goes to halo i*7/8 of the next.
	const halos, snapshots = 90_000, 4
	f := foresttest.Forest{Snapshots: []int{0, 1, 2, 3}}
	for s := range int64(snapshots) {
		for i := range int64(halos) {
			f.Halos = append(f.Halos, foresttest.Halo{UID: i*snapshots + s, Descendant: i*7/8*snapshots + s + 1, Snapshot: int(s), Mass: 1})
			if s == snapshots-1 {
				f.Halos[len(f.Halos)-1].Descendant = -1
			}
		}
	}
	store := must.Get(progenitor.Open(t.Context(), committed(t, f)))
	progenitors := map[int64][]int64{}
	for i := range int64(halos) {
		last := i*7/8*7/8*7/8*snapshots + 3
		progenitors[last] = append(progenitors[last], i*snapshots)
	}
	// These lie on both sides of the ends of row groups.
	for _, row := range []int64{0, 10975, 10976, 14335, 14336, 14337, 16383, 16384, 28672, 45224, 45225, 60000} {
		uid := row*snapshots + 3
		a := must.Get(store.Progenitors(t.Context(), progenitor.Query{Halos: []int64{uid}, At: new(0)}))
		if got := slices.Sorted(slices.Values(block.Values[int64](must.Get(a.All()).Column(1)))); !slices.Equal(got, progenitors[uid]) {
			t.Errorf("the progenitors of %d are %v, want %v", uid, got, progenitors[uid])
		}
		if most := slices.MaxFunc(a.Lookups, func(a, b progenitor.Lookup) int { return a.Rows - b.Rows }); most.Rows > halos/2 {
			t.Errorf("halo %d took %+v", uid, most)
		}
	}
	all := must.Get(must.Get(store.Progenitors(t.Context(), progenitor.Query{From: new(3), At: new(0)})).All())
	for i, uid := range block.Values[int64](all.Column(0)) {
		if found := block.Values[int64](all.Column(1))[i]; !slices.Contains(progenitors[uid], found) || all.Rows != halos {
			t.Fatalf("%d is a progenitor of %d, among %d", found, uid, all.Rows)
		}
	}
}

func TestASpanTakesALookUpForEachSetBit(t *testing.T) {
	var f foresttest.Forest
	for s := range 64 {
		f.Snapshots, f.Halos = append(f.Snapshots, 10*s), append(f.Halos, foresttest.Halo{UID: int64(s), Descendant: int64(s + 1), Snapshot: 10 * s})
	}
	f.Halos[63].Descendant = -1
	store := must.Get(progenitor.Open(t.Context(), committed(t, f)))
	for span := 1; span < 64; span++ {
		back := must.Get(store.Progenitors(t.Context(), progenitor.Query{Halos: []int64{63}, At: new(10 * (63 - span))}))
		forward := must.Get(store.Descendants(t.Context(), progenitor.Query{Halos: []int64{0}, At: new(10 * span)}))
		for _, a := range []*progenitor.Answer{back, forward} {
			if rows := must.Get(a.All()).Rows; rows != 1 || len(a.Lookups) != bits.OnesCount(uint(span)) {
				t.Errorf("span %d: %d rows from %v", span, rows, a.Lookups)
			}
		}
	}
}

func TestMatchingFollowsTheRule(t *testing.T) {
	skips := 0
	for seed := range uint64(12) {
		r, ctx, dir := rand.New(rand.NewPCG(seed, 1)), t.Context(), t.TempDir()
		rule := progenitor.Rule{MaxSkip: r.IntN(4), MinShared: []float64{0, 0.1, 0.5}[seed%3]}
		numbers, members := []int{0, 1, 2, 5, 6, 10, 11, 12, 40}, foresttest.RandomMembers(r, 9, 60+r.IntN(200))
		f := foresttest.Linked(numbers, members, rule)
		d := must.Get(progenitor.NewDraft(ctx, dir))
		for s, number := range numbers {
			d.Rule, d.Mass = rule, "mass"
			next, matcher := writeHalos(t, d, f, number), must.Get(d.NewMatcher(ctx))
			next.Members = d.Name(number)
			var parts []progenitor.MemberFile
			var total progenitor.Counts
			for bucket, some := range inBuckets(members[s], r.IntN(4)) {
				var counts progenitor.Counts
				index := must.Get(progenitor.NewIndex(bucket, some))
				parts = append(parts, must.Get(d.WriteMembers(ctx, next.Members, index)))
				must.Get(0, matcher.Match(ctx, index, &counts))
				total.AddPairs(counts.Pairs())
			}
			must.Get(0, d.SealMembers(ctx, next.Members, parts))
			must.Get(d.AppendMatched(ctx, next, &total))
			skips += d.Snapshots[s].Placeholders
			if s == len(numbers)-1 || r.IntN(4) == 0 {
				must.Get(0, d.Commit(ctx))
				d = must.Get(progenitor.NewDraft(ctx, dir))
			}
		}
		f.Check(t, dir, r, 0)
	}
	if skips == 0 {
		t.Error("no halo ever waited for its descendant")
	}
}

func TestBadQueriesNameTheirFault(t *testing.T) {
	for _, dir := range []string{"testdata/v1-imported", "testdata/v1-linked"} {
		store := must.Get(progenitor.Open(t.Context(), dir))
		for want, q := range map[string]progenitor.Query{
			"no halo with uid 77 ":            {Halos: []int64{77}},
			"no halo with uid -1 ":            {Halos: []int64{-1}},
			"no halo with uid 1004294967296 ": {Halos: []int64{1004294967296}},
			"the nearest are 3 and 5":         {From: new(4)},
			"which has 1 to 6":                {From: new(6), At: new(9)},
			`no column "spin"`:                {From: new(6), Columns: []string{"spin"}},
			"some halos or a whole snapshot":  {},
		} {
			if _, err := store.Progenitors(t.Context(), q); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", dir, err, want)
			}
		}
	}
}
