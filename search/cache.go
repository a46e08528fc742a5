package search

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/io/block"
)

// place names a chunk of a partition or, if the chunk is footer, the partition's own description.
type place struct{ partition, chunk int }

const footer = -1

// entry is what is kept of a place. Its lock is held while a part is loaded, so that it is loaded once.
type entry struct {
	sync.Mutex
	file    *file
	sites   *sites
	columns map[int][]block.Column // by the number of a field
	rows    int                    // in those
	heavy   []int                  // fields that were last found not to fit together

	bytes int64 // under the cache's lock
}

// sites are the positions of a chunk's rows.
type sites struct {
	coordinates [][]float64
	tree        *grid.Tree
	digest      *grid.Digest // of the tree, once a batch has needed it; under the entry's lock
	points      []grid.Point // if there is no tree
}

// cache keeps the entries that were used last, within a budget. A nil one keeps nothing.
type cache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[place, *entry]
	free    int64
}

func newCache(bytes int64) *cache {
	if bytes <= 0 {
		return nil
	}
	c := &cache{free: bytes}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ place, e *entry) { c.free += e.bytes }) // fails only for a size below 1
	return c
}

func (c *cache) has(at place) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries.Peek(at)
	return ok && e.bytes > 0
}

// get returns a place's entry, which is empty if it was not kept.
func (c *cache) get(at place) *entry {
	if c == nil {
		return new(entry)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries.Get(at)
	if !ok {
		e = new(entry)
		c.entries.Add(at, e)
	}
	return e
}

// grow records that an entry has more bytes, and lets go of the coldest to make room.
func (c *cache) grow(at place, e *entry, bytes int64) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if kept, _ := c.entries.Peek(at); kept != e {
		return
	}
	e.bytes, c.free = e.bytes+bytes, c.free-bytes
	for c.free < 0 {
		c.entries.RemoveOldest()
	}
}
