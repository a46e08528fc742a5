package progenitor

import (
	"fmt"
	"math/bits"

	"github.com/skybeam/skybeam/io/block"
)

// RepeatedID is the error of two particles with one id.
type RepeatedID int64

func (id RepeatedID) Error() string { return fmt.Sprintf("the particle id %d is repeated", int64(id)) }

// Index finds the halos of one bucket's members by their ids.
//
// Every step of that is a short loop over a batch with no branch in it, so that its cache misses overlap. Those loops are
// not inlined, which keeps their variables in registers.
type Index struct {
	Members
	bucket Bucket
	table  interface {
		// find sets the halo of each of a batch of the bucket's ids, or -1.
		find(halos *batch, ids []int64)
		// runs returns the members as runs, if those are long enough to be worth it.
		runs() (_ idRuns, long bool)
		release()
	}
}

const batchRows = 1 << 10

type batch = [batchRows]int32

// NewIndex indexes members of a bucket, of which there must be at least one. If two have the same id, the error is a
// RepeatedID.
func NewIndex(b Bucket, m Members) (x *Index, err error) {
	x = &Index{Members: m, bucket: b}
	if direct, ok := newDirectTable(b, m); ok {
		x.table = direct
	} else {
		x.table, err = newHashTable(m, golden)
	}
	return x, err
}

// Release gives back the memory of the index, but not that of its members.
func (x *Index) Release() { x.table.release() }

// borrow returns n numbers of unspecified value, for recycle to take back.
func borrow(n int) []int32 {
	return block.As[int32](block.Buffer(4 << bits.Len(uint(max(n, 1)-1))))[:n]
}

func emptySlots(n int) []int32 {
	slots := borrow(n)
	clear(slots)
	return slots
}

func recycle(slots []int32) { block.Recycle(block.AsBytes(slots)) }

// count adds the particles that earlier members share with the index.
func (x *Index) count(old idRuns, counts *Counts) error {
	if direct, ok := x.table.(*directTable); ok && old.counts != nil {
		direct.count(old, counts)
		return nil
	}
	return old.each(memberGroupRows, func(m Members) error {
		x.countSingles(m, counts)
		return nil
	})
}

func (x *Index) countSingles(old Members, counts *Counts) {
	var halos, ends batch
	var pairs [batchRows]int64
	for first := 0; first < len(old.IDs); first += batchRows {
		end := min(first+batchRows, len(old.IDs))
		x.table.find(&halos, old.IDs[first:end])
		// Members come by halo, and most go to one other, so a pair is added once for a run of its particles.
		if n := pairUp(&pairs, old.Halos[first:end], &halos); n > 0 {
			counts.addRuns(pairs[:n], ends[:findEnds(&ends, pairs[:n])+1])
		}
	}
}

// pairUp lists the keys of the pairs of halos, for those of a batch of particles that are in both.
//
//go:noinline
func pairUp(pairs *[batchRows]int64, before []int32, halos *batch) (n uint) {
	after := halos[:len(before)]
	for i, halo := range before {
		pairs[n%batchRows] = int64(halo)<<32 | int64(after[i])
		n += uint(uint32(^after[i]) >> 31)
	}
	return n
}

// findEnds lists the position of the last key of each run of equal ones, and returns the number of the last run.
//
//go:noinline
func findEnds(ends *batch, keys []int64) (n uint) {
	last := keys[0]
	for i, key := range keys {
		n += uint(one(key != last))
		ends[n%batchRows], last = int32(i), key
	}
	return n
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
