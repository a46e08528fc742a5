package order

import "github.com/skybeam/skybeam/io/block"

// Stream cuts a sequence of blocks, such as a Sorter's, into runs of any length.
type Stream struct {
	next func() (*block.Block, error)
	held *block.Block
	at   int
}

// NewStream returns a stream of the blocks that next gives it to own. After the last, next returns nil.
func NewStream(schema *block.Schema, next func() (*block.Block, error)) *Stream {
	return &Stream{next: next, held: block.New(schema)}
}

// Peek returns as many of the next rows as keep to both limits, but at least one unless none is left. After is the
// row that follows them, or nil. Both are read-only, and valid until the next Peek.
func (s *Stream) Peek(rows, bytes int) (b, after *block.Block, err error) {
	for {
		end := s.at + min(rows, s.held.Fit(s.at, bytes))
		if end < s.held.Rows {
			return s.held.Slice(s.at, end), s.held.Slice(end, end+1), nil
		}
		more, err := s.next()
		if err != nil || more == nil {
			return s.held.Slice(s.at, end), nil, err
		}
		s.add(more)
	}
}

func (s *Stream) add(more *block.Block) {
	if old := s.held; s.at == old.Rows {
		s.held, s.at = more, 0
		old.Release()
		return
	} else if s.at > old.Fit(0, old.Size()/4) { // the rest moves to the front of the same memory
		rest := old.Slice(s.at, old.Rows)
		old.Reset()
		old.Append(rest)
		s.at = 0
	}
	s.held.Append(more)
	more.Release()
}

// Skip passes over rows that Peek has returned.
func (s *Stream) Skip(rows int) { s.at += rows }

// Close gives back the stream's memory.
func (s *Stream) Close() { s.held.Release() }
