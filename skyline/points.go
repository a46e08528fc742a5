package skyline

import (
	"math/bits"
	"slices"
)

// points are rows as keys, a column for each criterion. A smaller key is better, and keys are equal just
// where values are.
type points struct {
	keys [][]uint64
	rows []int32 // where each point came from
}

func (p points) len() int { return len(p.rows) }

// resize makes room for n points of unspecified value.
func (p *points) resize(dims, n int) {
	if len(p.keys) != dims || cap(p.rows) < n {
		p.keys, p.rows = make([][]uint64, dims), make([]int32, n)
		all := make([]uint64, dims*n)
		for dim := range p.keys {
			p.keys[dim] = all[dim*n:][:n:n]
		}
	}
	p.rows = p.rows[:n]
	for dim, keys := range p.keys {
		p.keys[dim] = keys[:n]
	}
}

func (p points) take(positions []int32) (out points) {
	out.resize(len(p.keys), len(positions))
	gather(out.rows, p.rows, positions)
	for dim, keys := range p.keys {
		gather(out.keys[dim], keys, positions)
	}
	return out
}

func gather[T int32 | uint64](dst, src []T, positions []int32) {
	for i, at := range positions {
		dst[i] = src[at]
	}
}

func (p points) slice(lo, hi int) points {
	out := points{make([][]uint64, len(p.keys)), p.rows[lo:hi]}
	for dim, keys := range p.keys {
		out.keys[dim] = keys[lo:hi]
	}
	return out
}

func (p points) sample(n int) points {
	positions := make([]int32, n)
	for i := range positions {
		positions[i] = int32(stratum(i, n, p.len()))
	}
	return p.take(positions)
}

// stratum returns a position in the i'th of n equal parts of a length, at an offset that no period in the rows follows.
func stratum(i, n, length int) int {
	offset, _ := bits.Mul64(uint64(i)*golden, uint64(length/n))
	return i*length/n + int(offset)
}

const golden = 0x9e3779b97f4a7c15

// distinct returns the position of the first of each set of equal points, and for each point that of its set.
func (p points) distinct() (firsts, firstOf []int32) {
	hashes := make([]uint64, p.len())
	for _, keys := range p.keys {
		for i, key := range keys {
			hi, lo := bits.Mul64(hashes[i]^key, golden)
			hashes[i] = hi ^ lo
		}
	}
	size := bits.Len(uint(p.len())) + 1
	table := make([]int32, 1<<size) // positions, from 1
	firsts, firstOf = make([]int32, 0, p.len()), make([]int32, p.len())
	for i, hash := range hashes {
		slot := hash * golden >> (64 - size)
		for ; table[slot] != 0; slot = (slot + 1) & (1<<size - 1) {
			if j := table[slot] - 1; hashes[j] == hash && !slices.ContainsFunc(p.keys, func(keys []uint64) bool { return keys[i] != keys[j] }) {
				break
			}
		}
		if table[slot] == 0 {
			table[slot], firsts = int32(i+1), append(firsts, int32(i))
		}
		firstOf[i] = table[slot] - 1
	}
	return firsts, firstOf
}

// marks has a bit for each point, so a word for each leaf.
type marks []uint64

func markAll(n int) marks {
	m := slices.Repeat(marks{1<<leafSize - 1}, (n+leafSize-1)/leafSize)
	if rest := n % leafSize; rest > 0 {
		m[len(m)-1] = 1<<rest - 1
	}
	return m
}

func (m marks) positions() []int32 {
	n := 0
	for _, word := range m {
		n += bits.OnesCount64(word)
	}
	out := make([]int32, 0, n)
	for leaf, word := range m {
		for ; word != 0; word &= word - 1 {
			out = append(out, int32(leaf*leafSize+bits.TrailingZeros64(word)))
		}
	}
	return out
}

// one is 1 for true, and compiles to no branch.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
