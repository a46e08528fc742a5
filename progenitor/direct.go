package progenitor

import (
	"math"
	"math/bits"

	"github.com/skybeam/skybeam/io/block"
)

// directTable has a slot for each id of a bucket within a range. It suits ids that fill much of theirs, as most codes' do.
type directTable struct {
	slots  []int32 // one more than the halo_id, or 0; whole pages, of which the last stays empty
	first  uint64  // the key of slot 0
	bucket Bucket
}

// newDirectTable returns false if the ids are too sparse, or if one is repeated.
func newDirectTable(b Bucket, m Members) (*directTable, bool) {
	const mostSlotsEach = 16
	var first, last uint64
	for _, ids := range [][]int64{m.IDs[:min(len(m.IDs), 16)], m.IDs} { // the first few rule most sparse ones out
		least, most := block.Bounds(ids)
		if first, last = b.Key(least)&^(pageIDs-1), b.Key(most)|(pageIDs-1); least < 0 || last-first >= min(mostSlotsEach*uint64(len(m.IDs)), math.MaxInt32/4) {
			return nil, false
		}
	}
	t := &directTable{emptySlots(int(last-first) + 1 + pageIDs), first, b}
	if !t.fill(m) {
		t.release()
		return nil, false
	}
	return t, true
}

//go:noinline
func (t *directTable) fill(m Members) (distinct bool) {
	slots, first, b, taken := t.slots, t.first, t.bucket, int32(0)
	for i, halo := range m.Halos[:len(m.IDs)] {
		slot := &slots[b.Key(m.IDs[i])-first]
		taken, *slot = taken|*slot, halo+1
	}
	return taken == 0
}

func (t *directTable) find(halos *batch, ids []int64) {
	slots, first, b, out := t.slots, t.first, t.bucket, halos[:len(ids)]
	last := uint64(len(slots) - 1)
	for i, id := range ids {
		out[i] = slots[min(b.Key(id)-first, last)] - 1
	}
}

// count is Index.count with one look-up for a whole run, which lies in one page.
func (t *directTable) count(old idRuns, counts *Counts) {
	for i, id := range old.IDs {
		at := min(t.bucket.Key(id)-t.first, uint64(len(t.slots)-pageIDs))
		for slots := t.slots[at:][:old.counts[i]]; len(slots) > 0; {
			n := 1
			for n < len(slots) && slots[n] == slots[0] {
				n++
			}
			if slots[0] != 0 {
				counts.addRecent(int64(old.Halos[i])<<32|int64(slots[0]-1), int64(n))
			}
			slots = slots[n:]
		}
	}
}

// runs gives up as soon as those so far are short.
func (t *directTable) runs() (r idRuns, long bool) {
	const leastMeanRun, doubt = 4, 4096
	particles := 0
	for first := 0; first < len(t.slots); first += pageIDs {
		page, id := (*[pageIDs]int32)(t.slots[first:]), t.bucket.ID(t.first+uint64(first))
		edges := edgesOf(page)
		for start, end := 0, 0; start < pageIDs; start = end {
			end, edges = bits.TrailingZeros64(edges), edges&(edges-1)
			if page[start] != 0 {
				r.IDs, r.Halos, r.counts = append(r.IDs, id+int64(start)), append(r.Halos, page[start]-1), append(r.counts, int32(end-start))
				particles += end - start
			}
		}
		if leastMeanRun*len(r.IDs) > particles+doubt {
			return idRuns{}, false
		}
	}
	return r, true
}

// edgesOf marks the slots that differ from the one before.
func edgesOf(page *[pageIDs]int32) (edges uint64) {
	if *(*[pageIDs - 1]int32)(page[:]) == *(*[pageIDs - 1]int32)(page[1:]) {
		return 0
	}
	for i := pageIDs - 1; i > 0; i-- {
		edges = (edges + uint64(one(page[i] != page[i-1]))) << 1
	}
	return edges
}

func (t *directTable) release() { recycle(t.slots) }
