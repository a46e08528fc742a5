package block

import (
	"encoding/binary"
	"runtime"
)

// AppendRange adds rows lo to hi of src, a column of the same leaf.
func (c *Column) AppendRange(src *Column, lo, hi int) {
	if lo == hi {
		return
	}
	if src.IsRepeated() {
		appendRebased(&c.Starts, src.Starts[lo:hi+1])
		lo, hi = int(src.Starts[lo]), int(src.Starts[hi])
		c.Rep = append(c.Rep, src.Rep[lo:hi]...)
	}
	if len(src.Def) > 0 {
		c.spellOutLevels()
		c.Def = append(c.Def, src.Def[lo:hi]...)
	} else {
		c.define(hi - lo)
	}
	if c.Width > 0 {
		copy(c.extendData((hi-lo)*c.Width), src.Data[lo*c.Width:])
		return
	}
	appendRebased(&c.Offsets, src.Offsets[lo:hi+1])
	copy(c.extendData(int(src.Offsets[hi]-src.Offsets[lo])), src.Data[src.Offsets[lo]:])
}

// appendRebased continues the running totals in *dst by the steps of src.
func appendRebased(dst *[]uint32, src []uint32) {
	shift := (*dst)[len(*dst)-1] - src[0]
	out := extend(dst, len(src)-1)
	for i, v := range src[1:] {
		out[i] = v + shift
	}
}

// AppendTake adds the given rows of src, a column of the same leaf. Rows may repeat, in any order.
func (c *Column) AppendTake(src *Column, rows []int32) {
	if !src.IsRepeated() && 32*len(rows) > len(src.Data) {
		src.warm()
	}
	c.appendWarmTake(src, rows)
}

func (c *Column) appendWarmTake(src *Column, rows []int32) {
	if len(rows) == 0 {
		return
	}
	if src.IsRepeated() {
		for _, r := range rows {
			c.AppendRange(src, int(r), int(r)+1)
		}
		return
	}
	if len(src.Def) > 0 {
		c.spellOutLevels()
		gather(extend(&c.Def, len(rows)), src.Def, rows)
	} else {
		c.define(len(rows))
	}
	if c.Width == 0 {
		c.takeVariable(src, rows)
		return
	}
	out := c.extendData(len(rows) * c.Width)
	switch c.Width {
	case 8:
		gather(As[uint64](out), Values[uint64](src), rows)
	case 4:
		gatherPairs(out, Values[uint32](src), rows)
	case 1:
		gather(out, src.Data, rows)
	default:
		for i, r := range rows {
			copy(out[i*c.Width:], src.Bytes(int(r)))
		}
	}
}

func gather[T Number](dst, src []T, rows []int32) {
	dst = dst[:len(rows)]
	for i, r := range rows {
		dst[i] = src[r]
	}
}

// gatherPairs is gather with half as many stores, which are what it waits for.
func gatherPairs(dst []byte, src []uint32, rows []int32) {
	for ; len(rows) >= 4 && len(dst) >= 16; rows, dst = rows[4:], dst[16:] {
		binary.LittleEndian.PutUint64(dst, uint64(src[rows[0]])|uint64(src[rows[1]])<<32)
		binary.LittleEndian.PutUint64(dst[8:], uint64(src[rows[2]])|uint64(src[rows[3]])<<32)
	}
	gather(As[uint32](dst), src, rows)
}

// warm reads the column in order, ahead of taking most of its rows out of order. The processor fetches ahead
// only for the former.
func (c *Column) warm() {
	const line, cache = 64, 1 << 20
	if len(c.Data) > cache {
		return
	}
	var sum byte
	for i := 0; i < len(c.Data); i += line {
		sum += c.Data[i]
	}
	runtime.KeepAlive(sum)
}

func (c *Column) takeVariable(src *Column, rows []int32) {
	start := uint32(len(c.Data))
	ends := extend(&c.Offsets, len(rows))
	end := start
	for i, r := range rows {
		end += src.Offsets[r+1] - src.Offsets[r]
		ends[i] = end
	}
	c.extendData(int(end - start))

	// A short value moves as one fixed-size word, whose excess the next value overwrites.
	const word = 32
	dst, data := c.Data, src.Data
	for i, r := range rows {
		from, n := int(src.Offsets[r]), int(ends[i]-start)
		if n <= word && from+word <= len(data) && int(start)+word <= len(dst) {
			w := *(*[word]byte)(data[from:])
			*(*[word]byte)(dst[start:]) = w
		} else {
			copy(dst[start:ends[i]], data[from:])
		}
		start = ends[i]
	}
}

func (c *Column) slice(lo, hi int) Column {
	out := Column{Width: c.Width, MaxDef: c.MaxDef}
	if c.IsRepeated() {
		out.Starts = append(make([]uint32, 0, hi-lo+1), 0)
		appendRebased(&out.Starts, c.Starts[lo:hi+1])
		lo, hi = int(c.Starts[lo]), int(c.Starts[hi])
		out.Rep = c.Rep[lo:hi:hi]
	}
	if len(c.Def) > 0 {
		out.Def = c.Def[lo:hi:hi]
	}
	from, to := lo*c.Width, hi*c.Width
	if c.Width == 0 {
		out.Offsets = append(make([]uint32, 0, hi-lo+1), 0)
		appendRebased(&out.Offsets, c.Offsets[lo:hi+1])
		from, to = int(c.Offsets[lo]), int(c.Offsets[hi])
	}
	out.Data = c.Data[from:to:to]
	return out
}
