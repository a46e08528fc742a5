package progenitor

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// hashTable does no probing: of the members that want a slot the last gets it, and the others go to a smaller table.
type hashTable struct {
	Members
	// A slot has a member's position. A free one has 0, which is right for the first member too: it yields to any other.
	slots      []int32
	multiplier uint64
	rest       *hashTable
}

func newHashTable(m Members, multiplier uint64) (t *hashTable, err error) {
	t = &hashTable{Members: m, slots: emptySlots(1 << bits.Len(uint(2*len(m.IDs)))), multiplier: multiplier}
	ousted := borrow(len(m.IDs) + 1)
	defer recycle(ousted)
	ousted = ousted[:claimSlots(t.slots, ousted, t.IDs, t.multiplier)]
	var holders batch
	rest := Members{make([]int64, len(ousted)), make([]int32, len(ousted))}
	for k, i := range ousted {
		rest.IDs[k], rest.Halos[k] = t.IDs[i], t.Halos[i]
	}
	for ids := range slices.Chunk(rest.IDs, batchRows) {
		readSlots(&holders, t.slots, ids, t.multiplier)
		for k, id := range ids {
			if t.IDs[holders[k]] == id {
				return nil, RepeatedID(id)
			}
		}
	}
	if len(rest.IDs) > 0 {
		t.rest, err = newHashTable(rest, rand.Uint64()|1)
	}
	return t, err
}

func (t *hashTable) runs() (_ idRuns, long bool) { return idRuns{}, false }

func (t *hashTable) release() {
	for ; t != nil; t = t.rest {
		recycle(t.slots)
	}
}

// claimSlots lists the members that lose their slots, and returns how many those are. The first member needs no claim, and
// looks like none when it loses.
//
//go:noinline
func claimSlots(slots, ousted []int32, ids []int64, multiplier uint64) (n int) {
	shift := bits.LeadingZeros64(uint64(len(slots)-1)) & 63
	for i, id := range ids {
		slot := &slots[uint64(id)*multiplier>>shift]
		holder := *slot
		*slot, ousted[n] = int32(i), holder
		n += int(uint32(-holder) >> 31)
	}
	if slots[uint64(ids[0])*multiplier>>shift] != 0 {
		ousted[n], n = 0, n+1
	}
	return n
}

//go:noinline
func readSlots(holders *batch, slots []int32, ids []int64, multiplier uint64) {
	shift, out := bits.LeadingZeros64(uint64(len(slots)-1))&63, holders[:len(ids)]
	for i, id := range ids {
		out[i] = slots[uint64(id)*multiplier>>shift]
	}
}

func (t *hashTable) find(halos *batch, ids []int64) {
	var holders, left batch
	readSlots(&holders, t.slots, ids, t.multiplier)
	readHalos(halos, &holders, t.Members, ids)
	if t.rest == nil {
		return
	}
	n := findUnsettled(&left, &holders, halos[:len(ids)])
	if n == 0 {
		return
	}
	var others [batchRows]int64
	for k, i := range left[:n] {
		others[k] = ids[i]
	}
	t.rest.find(&holders, others[:n])
	for k, i := range left[:n] {
		halos[i] = holders[k]
	}
}

//go:noinline
func readHalos(halos, holders *batch, m Members, ids []int64) {
	own, theirs, out, in := m.IDs, m.Halos[:len(m.IDs)], halos[:len(ids)], holders[:len(ids)]
	for i, id := range ids {
		out[i] = theirs[in[i]] | int32(-one(own[in[i]] != id))
	}
}

// findUnsettled lists those of a batch of ids whose slots another holds.
//
//go:noinline
func findUnsettled(left, holders *batch, halos []int32) (n uint) {
	in := holders[:len(halos)]
	for i, halo := range halos {
		left[n%batchRows] = int32(i)
		n += uint(uint32(halo&-in[i]) >> 31)
	}
	return n
}
