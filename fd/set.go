package fd

import (
	"cmp"
	"math/bits"
	"slices"
)

// Set is a set of columns, one bit each. All the sets of a table with m columns have one length, with room
// for column m, which stands for the row itself: any two rows differ on it.
type Set []uint64

func setWords(columns int) int { return columns/64 + 1 }

// NewSet returns a set of some of a table's columns.
func NewSet(tableColumns int, members ...int) Set {
	s := make(Set, setWords(tableColumns))
	for _, c := range members {
		s.Add(c)
	}
	return s
}

func (s Set) has(column int) bool { return s[column>>6]>>(column&63)&1 != 0 }

// Add puts a column in the set.
func (s Set) Add(column int) { s[column>>6] |= 1 << (column & 63) }

func (s Set) remove(column int) { s[column>>6] &^= 1 << (column & 63) }

// Len returns the number of columns.
func (s Set) Len() (n int) {
	for _, w := range s {
		n += bits.OnesCount64(w)
	}
	return n
}

// Columns returns the members in ascending order.
func (s Set) Columns() []int { return s.appendColumns(make([]int, 0, s.Len())) }

func (s Set) appendColumns(dst []int) []int {
	for i, w := range s {
		for ; w != 0; w &= w - 1 {
			dst = append(dst, i<<6+bits.TrailingZeros64(w))
		}
	}
	return dst
}

func (s Set) isEmpty() bool { return !s.meets(s) }

func (s Set) meets(other Set) bool {
	for i, w := range s {
		if w&other[i] != 0 {
			return true
		}
	}
	return false
}

func (s Set) within(other Set) bool {
	for i, w := range s {
		if w&^other[i] != 0 {
			return false
		}
	}
	return true
}

func (s Set) unite(other Set) {
	for i, w := range other {
		s[i] |= w
	}
}

// intersect and subtract set s to the result, and report whether anything is left.
func (s Set) intersect(a, b Set) bool {
	var left uint64
	for i := range s {
		s[i] = a[i] & b[i]
		left |= s[i]
	}
	return left != 0
}

func (s Set) subtract(a, b Set) bool {
	var left uint64
	for i := range s {
		s[i] = a[i] &^ b[i]
		left |= s[i]
	}
	return left != 0
}

// compare orders sets by size, and then by their first column that differs.
func (s Set) compare(other Set) int {
	if by := cmp.Compare(s.Len(), other.Len()); by != 0 {
		return by
	}
	for i, w := range s {
		if differ := w ^ other[i]; differ&-differ&w != 0 {
			return -1
		} else if differ != 0 {
			return 1
		}
	}
	return 0
}

// nth returns one of the sets that lie end to end in all.
func nth(all []uint64, words, i int) Set { return all[i*words : (i+1)*words : (i+1)*words] }

// family numbers distinct sets in the order that they come. The zero value is empty.
type family struct {
	sets  []uint64 // end to end
	count int
	slots []int32 // a set's number plus 1, in a table that is at most half full
}

// slot returns where a set's number is, or would go.
func (f *family) slot(s Set) *int32 {
	var h uint64
	for _, w := range s {
		h = mix(h ^ w)
	}
	for ; ; h++ {
		at := &f.slots[h&uint64(len(f.slots)-1)]
		if *at == 0 || slices.Equal(s, nth(f.sets, len(s), int(*at-1))) {
			return at
		}
	}
}

// find returns a set's number, or -1.
func (f *family) find(s Set) int {
	if f.count == 0 {
		return -1
	}
	return int(*f.slot(s) - 1)
}

// add returns a set's number, and whether it is new.
func (f *family) add(s Set) (int, bool) {
	if 2*f.count >= len(f.slots) {
		f.slots = make([]int32, max(64, 4*len(f.slots)))
		for i := range f.count {
			*f.slot(nth(f.sets, len(s), i)) = int32(i + 1)
		}
	}
	at := f.slot(s)
	isNew := *at == 0
	if isNew {
		f.sets, f.count = append(f.sets, s...), f.count+1
		*at = int32(f.count)
	}
	return int(*at - 1), isNew
}

// mix is a bijection that spreads every bit over all 64: MurmurHash3's finaliser.
func mix(v uint64) uint64 {
	v = (v ^ v>>33) * 0xff51afd7ed558ccd
	v = (v ^ v>>33) * 0xc4ceb9fe1a85ec53
	return v ^ v>>33
}
