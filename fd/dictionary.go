package fd

import (
	"bytes"
	"math/bits"
)

// dictionary gives each value of a column the number of its first row, plus 1. A null's code is 0 if nulls are equal.
// It keeps its memory from one column to the next.
type dictionary struct {
	cells cells
	codes []uint32

	slots []entry // a power of two, of which at most a quarter are used
	used  int

	words   []uint64
	entries []entry
}

// entry is a cell's word, and its row plus 1. The zero value is a free slot.
type entry struct {
	word [2]uint32
	code uint32
}

func newEntry(word uint64, row int) entry {
	return entry{[2]uint32{uint32(word), uint32(word >> 32)}, uint32(row + 1)}
}

func (e entry) hash() uint64 { return mix(uint64(e.word[0]) | uint64(e.word[1])<<32) }

// A table of this many values stays in the cache.
const cachedValues = 1 << 13

func (d *dictionary) encode(c cells, rows int, distinctNulls bool) (codes []uint32, distinct int) {
	d.cells, d.codes = c, make([]uint32, rows)
	nulls := 0
	for row := range d.codes {
		if c.IsNull(row) {
			if nulls++; !distinctNulls {
				continue
			}
		}
		d.codes[row] = uint32(row + 1)
	}
	if !distinctNulls {
		nulls = min(nulls, 1)
	}
	if distinct = d.lookUpInOrder(); distinct < 0 {
		distinct = d.lookUpInParts()
	}
	return d.codes, distinct + nulls
}

// lookUpInOrder returns the number of values, or -1 as soon as they prove too many for the cache.
func (d *dictionary) lookUpInOrder() int {
	const run = 512
	d.empty(min(len(d.codes), run))
	for first := 0; first < len(d.codes); first += run {
		// Where hardly any of the first rows repeat, it is not worth waiting for the proof.
		if d.used > cachedValues || first == 2*run && d.used > first-first/32 && len(d.codes) > cachedValues {
			return -1
		}
		words, entries := sized(&d.words, min(run, len(d.codes)-first)), d.entries[:0]
		d.cells.words(words, first)
		for i, word := range words {
			if !d.cells.IsNull(first + i) {
				entries = append(entries, newEntry(word, first+i))
			}
		}
		d.entries = entries
		d.lookUp(entries)
	}
	return d.used
}

// lookUpInParts returns the number of values. It first deals the cells by their hashes into parts whose tables fit the
// cache, which costs a fraction of a miss for each.
func (d *dictionary) lookUpInParts() (distinct int) {
	const mostPartBits = 10
	c, words := d.cells, sized(&d.words, len(d.codes))
	partBits := min(bits.Len(uint(len(words)/(cachedValues/2))), mostPartBits)
	shift, ends := uint(64-partBits)&63, make([]int32, 1<<partBits)
	c.words(words, 0)
	for row, word := range words {
		if !c.IsNull(row) {
			ends[mix(word)>>shift]++
		}
	}
	total := int32(0)
	for part, n := range ends {
		ends[part], total = total, total+n
	}
	entries := sized(&d.entries, int(total))
	for row, word := range words {
		if !c.IsNull(row) {
			end := &ends[mix(word)>>shift]
			entries[*end] = newEntry(word, row)
			*end++
		}
	}
	start := int32(0)
	for _, end := range ends {
		d.empty(min(int(end-start), max(d.used, cachedValues)))
		d.lookUp(entries[start:end])
		start, distinct = end, distinct+d.used
	}
	return distinct
}

// empty leaves room for some values.
func (d *dictionary) empty(values int) {
	clear(sized(&d.slots, 4<<bits.Len(uint(values))))
	d.used = 0
}

// lookUp adds the values that are new, and gives the other cells the code of the first with theirs.
func (d *dictionary) lookUp(entries []entry) {
	c := d.cells
	slots, hasLong := d.slots, c.Width == 0 || c.Width > 8
	for _, e := range entries {
		for at := e.hash(); ; at++ {
			slot := &slots[at&uint64(len(slots)-1)]
			if slot.code == 0 {
				if *slot, d.used = e, d.used+1; 4*d.used > len(slots) {
					slots = d.grow()
				}
				break
			}
			if slot.word == e.word && (!hasLong || e.word[1]>>31 == 0 || bytes.Equal(c.Bytes(int(e.code-1)), c.Bytes(int(slot.code-1)))) {
				d.codes[e.code-1] = slot.code
				break
			}
		}
	}
}

func (d *dictionary) grow() []entry {
	slots := make([]entry, 2*len(d.slots))
	for _, e := range d.slots {
		if e.code == 0 {
			continue
		}
		at := e.hash()
		for slots[at&uint64(len(slots)-1)].code != 0 {
			at++
		}
		slots[at&uint64(len(slots)-1)] = e
	}
	d.slots = slots
	return slots
}
