package progenitor

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// Rule says which halo is a halo's descendant.
//
// Two halos match if they share at least one particle, and at least MinShared of the smaller one's. A halo's
// descendant is in the first snapshot in which it has a match, provided that at most MaxSkip stored snapshots
// lie between. It is the match that takes most of the halo's particles; a tie goes to the lower halo_id, which
// is the one with more members.
type Rule struct {
	MaxSkip   int     `json:"max_skip"`
	MinShared float64 `json:"min_shared"`
}

// DefaultRule keeps a halo that drops out of sight from being claimed by another for a stray particle or two.
var DefaultRule = Rule{MaxSkip: 2, MinShared: 0.1}

// Validate reports a rule that cannot work.
func (r Rule) Validate() error {
	switch {
	case r.MaxSkip < 0:
		return fmt.Errorf("--max-skip is %d, and must be at least 0", r.MaxSkip)
	case !(r.MinShared >= 0 && r.MinShared <= 1):
		return fmt.Errorf("--min-shared is %v, and must be from 0 to 1", r.MinShared)
	}
	return nil
}

// SizeColumn is the column of halos with the number of their members, a required int64.
const SizeColumn = "n"

// Matcher counts the particles that the halos of a new snapshot share with those of a draft that have no
// descendant yet. It may be used by several goroutines at once.
type Matcher struct {
	draft   *Draft
	sources []candidates
}

// candidates are the halos of one snapshot that have no descendant yet.
type candidates struct {
	snapshot *Snapshot
	parts    []MemberFile
	nodes    []int32 // by row, the halo's node in the front, or -1; nil if that is the row itself
}

// NewMatcher returns a matcher for the snapshot after the draft's last.
func (d *Draft) NewMatcher(ctx context.Context) (*Matcher, error) {
	m, last := &Matcher{draft: d}, len(d.Snapshots)-1
	if last < 0 {
		return m, nil
	}
	waiting, err := d.store().waiting(ctx, last)
	if err != nil {
		return nil, err
	}
	m.sources = []candidates{{snapshot: &d.Snapshots[last]}}
	for i, p := range waiting {
		if s := &d.Snapshots[p.position]; s != m.sources[len(m.sources)-1].snapshot {
			m.sources = append(m.sources, candidates{snapshot: s, nodes: slices.Repeat([]int32{-1}, s.Rows())})
		}
		m.sources[len(m.sources)-1].nodes[p.row] = int32(d.Snapshots[last].Rows() + i)
	}
	for i := range m.sources {
		if m.sources[i].parts, err = d.MemberFiles(ctx, m.sources[i].snapshot.Members); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Match adds to counts for some of the new snapshot's members. Stored members lie in buckets too, so they need no
// shuffle: only the files that overlap the index's bucket are read.
func (m *Matcher) Match(ctx context.Context, members *Index, counts *Counts) error {
	for _, c := range m.sources {
		for _, p := range c.parts {
			if !members.bucket.overlaps(p.Bucket) {
				continue
			}
			err := m.draft.eachRuns(ctx, c.snapshot, p, memberGroupRows, func(old idRuns) error {
				if p.Bits < members.bucket.Bits {
					old = old.keep(func(i int) bool { return members.bucket.has(old.IDs[i]) })
				}
				return members.count(c.choose(old), counts)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// choose keeps the members of the candidates, each with its node in place of its halo.
func (c *candidates) choose(r idRuns) idRuns {
	if c.nodes == nil {
		return r
	}
	return r.keep(func(i int) bool {
		r.Halos[i] = c.nodes[r.Halos[i]]
		return r.Halos[i] >= 0
	})
}

// AppendMatched adds a snapshot after the last, by the draft's rule, given its number, its files and the counts
// of a matcher for all its members. It returns how many halos found their descendant in it.
func (d *Draft) AppendMatched(ctx context.Context, next Snapshot, counts *Counts) (linked int, _ error) {
	f, err := d.front(ctx, int64Field(SizeColumn))
	if err != nil {
		return 0, err
	}
	sizes, err := d.wholeColumn(ctx, next, int64Field(SizeColumn))
	if err != nil {
		return 0, err
	}
	fates, shared := make([]int32, len(f.places)), make([]int64, len(f.places))
	for node, p := range f.places {
		if fates[node] = ends; len(d.Snapshots)-int(p.position) <= d.Rule.MaxSkip {
			fates[node] = waits
		}
	}
	counts.settle()
	for _, s := range counts.slots {
		node, row := s.key>>32, int32(s.key&math.MaxInt32)
		// A quotient, since 3/30 is exactly the float 0.1 and 0.1*30 is not 3.
		if s.particles == 0 || float64(s.particles)/float64(min(f.extra[node], sizes[row])) < d.Rule.MinShared {
			continue
		}
		if s.particles > shared[node] || s.particles == shared[node] && row < fates[node] {
			linked += one(shared[node] == 0)
			fates[node], shared[node] = row, s.particles
		}
	}
	uids := make([]int64, len(sizes))
	for row := range uids {
		uids[row] = int64(next.Number)*UIDsPerSnapshot + int64(row)
	}
	e, ctx := d.newExtension(ctx, len(uids))
	return linked, e.finish(e.add(ctx, next, uids, f, fates, shared))
}
