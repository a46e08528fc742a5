package block

import (
	"math/bits"
	"sync"
)

// Fresh memory costs a page fault and a clearing pass, which for large columns rivals the work done on
// them. So their buffers go round: spare[k] holds those of exactly 2^k bytes.
var spare [33]sync.Pool

const leastSpare = 16 << 10

// Buffer returns n bytes of unspecified value, for Recycle to take back.
func Buffer(n int) []byte {
	if n < leastSpare {
		return make([]byte, n, padded(n))
	}
	k := bits.Len(uint(n - 1))
	if b, ok := spare[k].Get().(*[]byte); ok {
		return (*b)[:n]
	}
	return Fresh(1 << k)[:n]
}

// Fresh returns n zero bytes, for a buffer that is about to be filled.
func Fresh(n int) []byte {
	b := make([]byte, n, padded(n))
	if n >= 4*leastSpare {
		preferHugePages(b)
	}
	return b
}

// Recycle offers a buffer for reuse. Nothing may refer to it afterwards.
func Recycle(b []byte) {
	if n := cap(b); n >= leastSpare && n&(n-1) == 0 {
		spare[bits.Len(uint(n-1))].Put(&b)
	}
}

// Release empties a block that owns its memory, and offers that for reuse. Nothing may refer to its
// columns' values afterwards.
func (b *Block) Release() {
	for i := range b.Columns {
		Recycle(b.Columns[i].Data)
		b.Columns[i].Data = nil
	}
	b.Reset()
}

// AppendPart is Append for a block that owns its memory, and will then have that share of all its bytes. A column that
// has to grow does so once, to its likely size.
func (b *Block) AppendPart(src *Block, share float64) {
	for i := range b.Columns {
		c := &b.Columns[i]
		if old, need := c.Data, len(c.Data)+len(src.Columns[i].Data); need > cap(old) {
			c.reserve(max(need, int(float64(need)/share)) - len(old))
			Recycle(old)
		}
	}
	b.Append(src)
}

// extendData lengthens c.Data by n bytes of unspecified value, and returns them.
func (c *Column) extendData(n int) []byte {
	old := len(c.Data)
	c.reserve(n)
	c.Data = c.Data[:old+n]
	return c.Data[old:]
}

func (c *Column) reserve(n int) {
	if old := len(c.Data); cap(c.Data)-old < n {
		c.Data = append(Buffer(max(old+n, 2*old))[:0], c.Data...)
	}
}
