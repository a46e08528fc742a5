package parquet

import (
	"bytes"

	"github.com/skybeam/skybeam/io/block"
)

// fit returns how many of n rows from a given one have about that many bytes at most in their lists and byte arrays. It
// is at least one. Nothing in a footer bounds a run of rows, so it looks at the pages, and at no more than one of a column.
func (s *scan) fit(row, n int64, most int) (int64, error) {
	if s.group < 0 || row >= s.starts[s.group+1] {
		s.enter(row)
	}
	for n = min(n, s.starts[s.group+1]-row); n > 1; {
		tried, size := n, 0
		for _, c := range s.cursors {
			if c.leaf.MaxRep == 0 && c.leaf.Type.Width() > 0 {
				continue
			}
			if err := c.seek(row); err != nil {
				return 0, s.blame(c, err)
			}
			end, rows := c.ahead(int(n))
			n, size = min(n, int64(rows)), size+c.page.size(c.at, end)
		}
		if size <= most {
			break
		}
		if n == tried {
			n = min(n/2, int64(float64(n)*float64(most)/float64(size)))
		}
	}
	return max(n, 1), nil
}

// ahead returns the entry of the page that follows some more rows, and how many of those begin before it.
func (c *cursor) ahead(rows int) (end, begun int) {
	p := &c.page
	if c.leaf.MaxRep == 0 {
		end = min(p.entries, c.at+rows)
		return end, end - c.at
	}
	for end = c.at; ; end, begun = end+1, begun+1 {
		next := bytes.IndexByte(p.rep[end:p.entries], 0)
		if next < 0 {
			return p.entries, begun
		}
		if end += next; begun == rows {
			return end, begun
		}
	}
}

// size returns about the bytes that some entries take in a block.
func (p *page) size(lo, hi int) int {
	const levels, offset = 2, 4
	n, values := hi-lo, p.values
	switch {
	case values.Width > 0:
		return n * (values.Width + levels)
	case len(p.index) == 0:
		return n*(offset+levels) + int(values.Offsets[hi]-values.Offsets[lo])
	}
	return (&block.Block{Columns: []block.Column{*values}}).TakenSize(p.index[lo:hi]) + n*levels
}
