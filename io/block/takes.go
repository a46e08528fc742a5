package block

import "slices"

// Takes encodes several selections of one block's rows, each as Take and then AppendEncoded would. It goes through
// the source a column at a time, which keeps that in the cache, and moves each value only once.
type Takes struct {
	rows    [][]int32
	headers []uint32 // of the encoding, one after another
	ends    []int
}

// Add adds a selection, unless it has several rows and they take more than that many bytes.
func (t *Takes) Add(src *Block, rows []int32, most int) bool {
	headers := append(t.headers, uint32(len(rows)), uint32(len(src.Columns)))
	size, encoded := 0, headerBytes(len(src.Columns))
	for i := range src.Columns {
		for _, n := range src.Columns[i].takenLengths(rows) {
			headers, size, encoded = append(headers, uint32(n)), size+n, encoded+padded(n)
		}
	}
	if size > most && len(rows) > 1 {
		return false
	}
	t.rows, t.headers, t.ends = append(t.rows, rows), headers, append(t.ends, t.Size()+encoded)
	return true
}

// TakenSize returns the Size of the block that Take would make.
func (b *Block) TakenSize(rows []int32) (size int) {
	for i := range b.Columns {
		for _, n := range b.Columns[i].takenLengths(rows) {
			size += n
		}
	}
	return size
}

// FitTaken returns how many of some rows, from the first, can be taken in that many bytes, to within a half. It is at
// least one, if there are any.
func (b *Block) FitTaken(rows []int32, bytes int) int {
	n := len(rows)
	for n > 1 && b.TakenSize(rows[:n]) > bytes {
		n /= 2
	}
	return n
}

// takenLengths returns the lengths in bytes of the slices of a column that has taken these rows of c.
func (c *Column) takenLengths(rows []int32) [slicesPerColumn]int {
	var data, offsets, def, rep, starts int
	entries := len(rows)
	switch {
	case c.IsRepeated():
		for _, r := range rows {
			lo, hi := c.Starts[r], c.Starts[r+1]
			if rep += int(hi - lo); c.Width == 0 {
				data += int(c.Offsets[hi] - c.Offsets[lo])
			}
		}
		entries, starts = rep, 4*(len(rows)+1)
	case c.Width == 0:
		for _, r := range rows {
			data += int(c.Offsets[r+1] - c.Offsets[r])
		}
	}
	if data += entries * c.Width; c.Width == 0 {
		offsets = 4 * (entries + 1)
	}
	if len(c.Def) > 0 {
		def = entries
	}
	return [...]int{data, offsets, def, rep, starts}
}

// Size returns the bytes that the selections so far take when they are encoded.
func (t *Takes) Size() int {
	if len(t.ends) == 0 {
		return 0
	}
	return t.ends[len(t.ends)-1]
}

// AppendEncoded appends the selections to dst, whose length is a multiple of 8, and forgets them. It also appends
// to ends where in dst each one stops.
func (t *Takes) AppendEncoded(dst []byte, ends []int, src *Block) ([]byte, []int) {
	start, words := len(dst), countWords+slicesPerColumn*len(src.Columns)
	dst = slices.Grow(dst, t.Size())[:start+t.Size()]
	next, at := t.ends, start // where each selection's next slice goes
	for k, end := range t.ends {
		ends = append(ends, start+end)
		next[k] = at + headerBytes(len(src.Columns))
		clear(dst[next[k]-4 : next[k]])
		copy(dst[at:], AsBytes(t.headers[k*words:][:words]))
		at = start + end
	}
	for i := range src.Columns {
		from := &src.Columns[i]
		from.warm()
		for k, rows := range t.rows {
			// With room for exactly its rows, a column grows in place.
			var s [slicesPerColumn][]byte
			for j, n := range t.headers[k*words+countWords+slicesPerColumn*i:][:slicesPerColumn] {
				if at := next[k]; n > 0 {
					s[j], next[k] = dst[at:at+int(n):at+int(n)], at+padded(int(n))
					clear(dst[at+int(n) : next[k]])
				}
			}
			to := Column{Width: from.Width, MaxDef: from.MaxDef}
			to.view(s)
			to.Reset()
			clear(to.Offsets)
			clear(to.Starts)
			to.appendWarmTake(from, rows)
		}
	}
	t.rows, t.headers, t.ends = t.rows[:0], t.headers[:0], t.ends[:0]
	return dst, ends
}
