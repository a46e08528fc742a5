package shuffle

import "github.com/skybeam/skybeam/io/block"

const leastBuffer = 64 << 10

// Loader reads pieces that have one schema. It serves one goroutine.
type Loader struct {
	view   *block.Block
	buffer []byte
}

// NewLoader returns a loader for the pieces of blocks with this schema.
func NewLoader(schema *block.Schema) *Loader { return &Loader{view: block.New(schema)} }

// View returns a piece's rows, read-only and valid until the loader's next call.
func (l *Loader) View(p Piece) (*block.Block, error) {
	size := p.Bytes()
	if cap(l.buffer) < size {
		block.Recycle(l.buffer)
		l.buffer = block.Buffer(max(size, leastBuffer))
	}
	if err := l.read(p, l.buffer[:size]); err != nil {
		return nil, err
	}
	return l.view, l.view.Decode(l.buffer[:size])
}

func (l *Loader) read(p Piece, encoded []byte) error {
	if p.Unpacked == 0 {
		return p.Handle.CopyTo(encoded)
	}
	packed := block.Buffer(max(p.Handle.Size(), leastBuffer))[:p.Handle.Size()]
	defer block.Recycle(packed)
	if err := p.Handle.CopyTo(packed); err != nil {
		return err
	}
	return block.Unpack(encoded, packed)
}

// Load returns the rows of all the pieces, in a block of the caller's own.
func (l *Loader) Load(pieces Pieces) (*block.Block, error) {
	all := block.New(l.view.Schema)
	all.Reserve(pieces.Rows() + 1)
	loaded, total := 0, pieces.Bytes()
	for _, p := range pieces {
		b, err := l.View(p)
		if err != nil {
			return nil, err
		}
		loaded += p.Bytes()
		all.AppendPart(b, float64(loaded)/float64(total))
	}
	return all, nil
}

// Close gives back the loader's memory.
func (l *Loader) Close() {
	block.Recycle(l.buffer)
	l.buffer = nil
}
