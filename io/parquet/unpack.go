package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skybeam/skybeam/io/scratch"
)

// unpack is readBody for a page that does not fit in memory. It makes *file if that is nil.
func (c *cursor) unpack(h *format.PageHeader, at int64, file **os.File) (err error) {
	if *file == nil {
		if *file, err = scratch.TempFile(); err != nil {
			return err
		}
	}
	sum := crc32.NewIEEE()
	size, plain := int(h.CompressedPageSize), c.plainBytes(h)
	in := bufio.NewReaderSize(io.TeeReader(io.NewSectionReader(c.file, at, int64(size)), sum), min(size, 1<<20))
	out := &history{file: *file, size: int(h.UncompressedPageSize)}
	out.recent = make([]byte, 0, min(out.size, historyBytes)+1)
	if out.literal(in, min(plain, size)); plain < size {
		out.decompress(c.meta.Codec, in, size-plain)
	}
	out.flush()
	_, err = in.WriteTo(io.Discard)
	switch {
	case out.err != nil:
		return fmt.Errorf("a large %s page cannot be unpacked: %w", c.meta.Codec, out.err)
	case err == nil && h.CRC != 0 && uint32(h.CRC) != sum.Sum32():
		return errChecksum
	case err == nil && out.length() != out.size:
		return errShort
	}
	return err
}

// Most writers refer no further back than 64 KiB, but Snappy allows any distance.
const historyBytes, nearBytes = 1 << 20, 64 << 10

// history is a page that is being written to a file, and whose earlier bytes can be repeated. It keeps its first error.
type history struct {
	file    *os.File
	size    int    // that the page should have
	recent  []byte // its end so far
	start   int    // of recent
	flushed int
	err     error
}

func (h *history) length() int { return h.start + len(h.recent) }

func (h *history) fail(err error) {
	if h.err == nil {
		h.err = err
	}
}

func (h *history) flush() {
	if h.length() > h.size {
		h.fail(errors.New("it holds more than it claims"))
	}
	_, err := h.file.WriteAt(h.recent[h.flushed-h.start:], int64(h.flushed))
	h.fail(err)
	drop := len(h.recent) - min(nearBytes, len(h.recent)/2)
	h.flushed, h.start, h.recent = h.length(), h.start+drop, h.recent[:copy(h.recent, h.recent[drop:])]
}

// extend adds up to n bytes for the caller to fill.
func (h *history) extend(n int) []byte {
	if len(h.recent) == cap(h.recent) {
		h.flush()
	}
	old := len(h.recent)
	h.recent = h.recent[:old+min(n, cap(h.recent)-old)]
	return h.recent[old:]
}

func (h *history) literal(in io.Reader, n int) {
	for n > 0 && h.err == nil {
		got, err := io.ReadFull(in, h.extend(n))
		n -= got
		h.fail(err)
	}
}

// repeat adds n bytes from some distance back, which may be less than n.
func (h *history) repeat(distance, n int) {
	if distance <= 0 || distance > h.length() {
		h.fail(errors.New("it refers to bytes before its start"))
	}
	for n > 0 && h.err == nil {
		from := h.length() - distance
		dst := h.extend(min(n, distance))
		filed := min(len(dst), max(0, h.start-from))
		if filed > 0 {
			_, err := h.file.ReadAt(dst[:filed], int64(from))
			h.fail(err)
		}
		copy(dst[filed:], h.recent[max(0, from-h.start):])
		if n -= len(dst); len(dst) == distance && distance < nearBytes/2 {
			distance *= 2 // the pattern now stands twice
		}
	}
}

// decompress has its own Snappy and LZ4, since their libraries take a raw block only whole.
func (h *history) decompress(codec format.CompressionCodec, in *bufio.Reader, stored int) {
	switch codec {
	case format.Snappy:
		h.snappy(in)
	case format.Lz4Raw:
		h.lz4(in, h.size)
	case format.Lz4:
		h.hadoopLZ4(in, stored)
	case format.Brotli:
		h.literal(brotli.NewReader(in), h.size-h.length())
	case format.Gzip:
		z, err := gzip.NewReader(in)
		h.fail(err)
		h.literal(z, h.size-h.length())
	case format.Zstd:
		z, _ := zstd.NewReader(in, zstd.WithDecoderConcurrency(1)) // only a bad option fails
		defer z.Close()
		h.literal(z, h.size-h.length())
	default:
		h.fail(errors.ErrUnsupported)
	}
}

// number reads a little-endian integer of n bytes.
func (h *history) number(in *bufio.Reader, n int) (v int) {
	for i := range n {
		b, err := in.ReadByte()
		h.fail(err)
		v |= int(b) << (8 * i)
	}
	return v
}

func (h *history) snappy(in *bufio.Reader) {
	_, err := binary.ReadUvarint(in) // the length, which the page's header also gives
	for h.fail(err); h.err == nil && h.length() < h.size; {
		tag := h.number(in, 1)
		switch n := tag >> 2; tag & 3 {
		case 0:
			if n >= 60 {
				n = h.number(in, n-59)
			}
			h.literal(in, n+1)
		case 1:
			h.repeat(n>>3<<8|h.number(in, 1), 4+n&7)
		case 2:
			h.repeat(h.number(in, 2), n+1)
		case 3:
			h.repeat(h.number(in, 4), n+1)
		}
	}
}

// hadoopLZ4 reads blocks that each follow their two sizes. Some writers gave the same name to one bare block, whose first
// byte counts a literal at least, and so reads as a size of 256 MiB or more.
func (h *history) hadoopLZ4(in *bufio.Reader, stored int) {
	for first := true; h.err == nil && h.length() < h.size; first = false {
		var size, packed int
		if sizes, err := in.Peek(8); err == nil {
			size, packed = int(binary.BigEndian.Uint32(sizes)), int(binary.BigEndian.Uint32(sizes[4:]))
		}
		switch end := h.length() + size; {
		case size > 0 && end <= h.size && packed <= stored-8 && (!first || size < 1<<28 || packed == stored-8):
			_, _ = in.Discard(8) // they have been peeked at
			h.lz4(in, end)
		case first:
			h.lz4(in, h.size)
		default:
			h.fail(errShort)
		}
	}
}

// lz4 reads a block that brings the page to a length.
func (h *history) lz4(in *bufio.Reader, end int) {
	length := func(n int) int {
		for more := n == 15; more; {
			b := h.number(in, 1)
			n, more = n+b, b == 255
		}
		return n
	}
	for h.err == nil && h.length() < end {
		token := h.number(in, 1)
		if h.literal(in, length(token>>4)); h.length() < end {
			h.repeat(h.number(in, 2), 4+length(token&15))
		}
	}
}
