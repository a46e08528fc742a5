package fd

import (
	"math/bits"
	"slices"
)

// splitter groups rows by their codes. It keeps its memory between calls, so a visit that splits again needs
// a splitter of its own.
type splitter struct {
	codes  []uint32
	slots  []int32 // the position of a code's first row, plus 1
	firsts []int32 // for each row, that of the first with its code
	ends   []int32
	shared []int32 // the positions of the rows that repeat a code
	heads  []int32
	out    []int32

	partCodes []uint32
	partRows  []int32
	touched   uint32
}

const (
	cachedRows = 1 << 15 // the most whose hash table stays in a core's cache
	spread     = 0x9e3779b1
)

func sized[T uint32 | int32 | uint64 | entry](s *[]T, n int) []T {
	*s = slices.Grow((*s)[:0], n)[:n]
	return *s
}

// split visits each cluster of two or more rows that agree on a column. A cluster keeps the rows' order, and
// is valid only during its visit.
func (s *splitter) split(t *Table, rows []int32, column int, visit func([]int32)) {
	codes, from, width := sized(&s.codes, len(rows)), t.byRow[column:], t.width
	for i, row := range rows {
		codes[i] = from[int(row)*width]
	}
	s.splitShare(t, codes, rows, 0, 1, visit)
}

// splitShare is split for one of several disjoint shares of the clusters, given the rows' codes.
func (s *splitter) splitShare(t *Table, codes []uint32, rows []int32, share, shares int, visit func([]int32)) {
	if len(rows) <= cachedRows && shares == 1 {
		s.group(codes, rows)
		s.each(visit)
		return
	}
	const parts = 256
	partOf := func(code uint32) uint8 { return uint8(code * 0x85ebca6b >> 24) }
	var ends [parts]int32
	for _, code := range codes {
		ends[partOf(code)]++
	}
	var mine [parts]bool
	total := int32(0)
	for part := share; part < parts; part += shares {
		mine[part], ends[part], total = true, total, total+ends[part]
	}
	partCodes, partRows := sized(&s.partCodes, int(total)), sized(&s.partRows, int(total))
	for i, code := range codes {
		if part := partOf(code); mine[part] {
			partCodes[ends[part]], partRows[ends[part]] = code, rows[i]
			ends[part]++
		}
	}
	for part, start := share, int32(0); part < parts; part, start = part+shares, ends[part] {
		// The rows of small clusters are about to be compared. Touching them first lets their cache misses overlap.
		if s.group(partCodes[start:ends[part]], partRows[start:ends[part]]); len(s.out) <= tinyCluster*len(s.heads) {
			for _, row := range s.out {
				s.touched |= t.byRow[int(row)*t.width] | t.byRow[int(row+1)*t.width-1]
			}
		}
		s.each(visit)
	}
}

// group puts the clusters end to end in out.
func (s *splitter) group(codes []uint32, rows []int32) {
	if s.out, s.heads = s.out[:0], s.heads[:0]; len(rows) < 2 {
		return
	}
	// A sparse table makes the first probe's outcome predictable.
	size := bits.Len(uint(len(rows))) + 3
	if len(rows) > 1<<11 {
		size -= 2
	}
	slots, firsts, shared := sized(&s.slots, 1<<size), sized(&s.firsts, len(rows)), s.shared[:0]
	clear(slots)
	shift, mask := uint(32-size)&31, uint32(len(slots)-1)
	for i, code := range codes {
		for at := code * spread >> shift; ; at = (at + 1) & mask {
			first := slots[at]
			if first == 0 {
				slots[at] = int32(i + 1)
				break
			}
			if codes[first-1] == code {
				firsts[len(shared)], shared = first-1, append(shared, int32(i))
				break
			}
		}
	}
	if s.shared = shared; len(shared) == 0 {
		return
	}
	firsts = firsts[:len(shared)]
	ends, heads := sized(&s.ends, len(rows)), s.heads[:0]
	clear(ends)
	for _, first := range firsts {
		if ends[first] == 0 {
			heads = append(heads, first)
		}
		ends[first]++
	}
	s.heads = heads
	out, total := sized(&s.out, len(shared)+len(heads)), int32(0)
	for _, first := range heads {
		out[total] = rows[first]
		ends[first], total = total+1, total+1+ends[first]
	}
	for i, first := range firsts {
		out[ends[first]] = rows[shared[i]]
		ends[first]++
	}
}

func (s *splitter) each(visit func([]int32)) {
	start := int32(0)
	for _, first := range s.heads {
		visit(s.out[start:s.ends[first]])
		start = s.ends[first]
	}
}
