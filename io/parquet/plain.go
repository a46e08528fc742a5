package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skybeam/skybeam/io/block"
)

const streamBytes = 32 << 10

// stream reads a page's bytes from an offset on.
func stream(body *io.SectionReader, from int64) *bufio.Reader {
	left := max(0, body.Size()-from)
	return bufio.NewReaderSize(io.NewSectionReader(body, from, left), int(min(left, streamBytes)))
}

// asPlain reads values in the plain encoding, whichever of the delta and split ones they are stored in. The library
// decodes those only a whole page at a time.
func asPlain(values *io.SectionReader, encoding format.Encoding, t block.Type, room int) (*bufio.Reader, error) {
	var next batches
	var err error
	switch width := t.Width(); {
	case encoding == format.ByteStreamSplit && width > 0:
		next = unsplit(values, width, room)
	case encoding == format.DeltaBinaryPacked && (t.Physical == block.Int32 || t.Physical == block.Int64):
		next = (&deltas{in: stream(values, 0), width: width}).next
	case encoding == format.DeltaLengthByteArray && width == 0:
		next, err = byteArrays(values, false, width)
	case encoding == format.DeltaByteArray && (width == 0 || t.Physical == block.FixedBytes):
		next, err = byteArrays(values, true, width)
	default:
		err = fmt.Errorf("its type cannot have the encoding %s", encoding)
	}
	return bufio.NewReaderSize(&batchReader{next: next}, streamBytes), err
}

// batches returns some more bytes, which last until the next call, or io.EOF.
type batches func() ([]byte, error)

type batchReader struct {
	next  batches
	ready []byte
}

func (r *batchReader) Read(p []byte) (_ int, err error) {
	if len(r.ready) == 0 {
		if r.ready, err = r.next(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

// unsplit takes values whose first bytes are stored together, and then their second bytes, and so on.
func unsplit(values *io.SectionReader, width, room int) batches {
	count, done := int(values.Size())/width, 0
	var part, plain []byte
	return func() ([]byte, error) {
		n := min(count-done, streamBytes, 1+room/2/width)
		if n == 0 {
			return nil, io.EOF
		}
		part, plain = resize(part, n), resize(plain, n*width)
		for place := range width {
			if _, err := values.ReadAt(part, int64(place*count+done)); err != nil {
				return nil, err
			}
			for i, b := range part {
				plain[i*width+place] = b
			}
		}
		done += n
		return plain, nil
	}
}

// deltas reads DELTA_BINARY_PACKED integers. It gives the library a few blocks at a time, under a header of their own.
type deltas struct {
	in    *bufio.Reader
	width int

	begun                 bool
	perBlock, parts, left int // left does not count last
	last                  int64
	blocks, framed, plain []byte
}

// begin reads the header, whose first value becomes the last, and returns the count of all.
func (d *deltas) begin() (int, error) {
	var counts [3]uint64
	var err [4]error
	for i := range counts {
		counts[i], err[i] = binary.ReadUvarint(d.in)
	}
	if d.last, err[3] = binary.ReadVarint(d.in); errors.Join(err[:]...) != nil {
		return 0, errShort
	}
	const largestBlock = 1 << 16
	if counts[0] > largestBlock || counts[1] == 0 || counts[1] > counts[0] || counts[2] > math.MaxInt32 {
		return 0, errors.New("a page of deltas has a damaged header")
	}
	d.begun, d.perBlock, d.parts, d.left = true, int(counts[0]), int(counts[1]), max(0, int(counts[2])-1)
	return int(counts[2]), nil
}

// readBlocks reads whole blocks, and returns the number of values in them.
func (d *deltas) readBlocks() (n int, err error) {
	perPart := d.perBlock / d.parts
	for d.blocks = d.blocks[:0]; n < min(d.left, streamBytes/d.width) && err == nil; {
		var least int64
		if least, err = binary.ReadVarint(d.in); err == nil {
			d.blocks, err = appendRead(binary.AppendVarint(d.blocks, least), d.in, d.parts)
		}
		if err != nil {
			return 0, err
		}
		size := 0
		for _, bitWidth := range d.blocks[len(d.blocks)-d.parts:] {
			if n < d.left { // the widths of the parts that the last block lacks may be anything
				n, size = min(n+perPart, d.left), size+perPart*int(bitWidth)/8
			}
		}
		d.blocks, err = appendRead(d.blocks, d.in, size)
	}
	d.left -= n
	return n, err
}

func (d *deltas) next() ([]byte, error) {
	repeated := d.width // the last value, which starts the next batch too
	if !d.begun {
		if count, err := d.begin(); err != nil || count == 0 {
			return nil, errors.Join(err, io.EOF)
		}
		repeated = 0
	} else if d.left == 0 {
		return nil, io.EOF
	}
	n, err := d.readBlocks()
	if err != nil {
		return nil, err
	}
	d.framed = d.framed[:0]
	for _, count := range [...]int{d.perBlock, d.parts, 1 + n} {
		d.framed = binary.AppendUvarint(d.framed, uint64(count))
	}
	d.framed = append(binary.AppendVarint(d.framed, d.last), d.blocks...)
	if d.width == 4 {
		d.plain, err = decodeNumbers(parquetgo.DeltaBinaryPacked.DecodeInt32, d.plain, d.framed)
	} else {
		d.plain, err = decodeNumbers(parquetgo.DeltaBinaryPacked.DecodeInt64, d.plain, d.framed)
	}
	if err != nil {
		return nil, err
	}
	if d.width == 4 {
		d.last = int64(block.As[int32](d.plain)[n])
	} else {
		d.last = block.As[int64](d.plain)[n]
	}
	return d.plain[repeated:], nil
}

// lengths reads a run of deltas that other bytes follow.
type lengths struct {
	deltas
	ready []int32
}

// lengthsAt also returns where the run ends, which takes a pass over it.
func lengthsAt(values *io.SectionReader, from int64) (*lengths, int64, error) {
	rest := io.NewSectionReader(values, from, values.Size()-from)
	pass := deltas{in: bufio.NewReader(rest), width: 4}
	_, err := pass.begin()
	for pass.left > 0 && err == nil {
		_, err = pass.readBlocks()
	}
	read, _ := rest.Seek(0, io.SeekCurrent) // which cannot fail
	return &lengths{deltas: deltas{in: stream(values, from), width: 4}}, from + read - int64(pass.in.Buffered()), err
}

func (l *lengths) take() (int, error) {
	if len(l.ready) == 0 {
		plain, err := l.next()
		if err != nil {
			return 0, err
		}
		l.ready = block.As[int32](plain)
	}
	n := l.ready[0]
	if l.ready = l.ready[1:]; n < 0 {
		return 0, errShort
	}
	return int(n), nil
}

// byteArrays takes values whose lengths are stored first. If they are shared, so are the lengths of the starts that each
// has in common with the one before, and only the rest of each follows.
func byteArrays(values *io.SectionReader, shared bool, width int) (_ batches, err error) {
	var starts, rests *lengths
	var at int64
	if shared {
		if starts, at, err = lengthsAt(values, at); err != nil {
			return nil, err
		}
	}
	if rests, at, err = lengthsAt(values, at); err != nil {
		return nil, err
	}
	const prefix = 4
	data, plain := stream(values, at), make([]byte, prefix)
	return func() (_ []byte, err error) {
		var start, rest int
		if rest, err = rests.take(); err == nil && shared {
			start, err = starts.take()
		}
		if err != nil {
			return nil, err
		}
		if start > len(plain)-prefix || width > 0 && start+rest != width {
			return nil, errShort
		}
		plain, err = appendRead(plain[:prefix+start], data, rest)
		if binary.LittleEndian.PutUint32(plain, uint32(start+rest)); width > 0 {
			return plain[prefix:], err
		}
		return plain, err
	}, nil
}

// sharedBytes returns what the values of a DELTA_BYTE_ARRAY page gain when they are decoded, which has no other bound.
func sharedBytes(values []byte) (size int) {
	starts, _ := parquetgo.DeltaBinaryPacked.DecodeInt32(nil, values) // damage shows when the page is decoded
	for _, n := range starts {
		size += int(n)
	}
	return size
}
