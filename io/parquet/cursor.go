package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"time"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/io/storage"
)

var (
	cursors = sync.Pool{New: func() any { return new(cursor) }}
	buffers = sync.Pool{New: func() any { return new([]byte) }}

	errShort    = errors.New("a page holds less than it claims")
	errOutside  = errors.New("a value lies outside its dictionary")
	errChecksum = errors.New("a page fails its checksum")
)

// cursorBytes is about what a cursor takes however small its pages are, most of it for the window on their headers.
const cursorBytes = 8 << 10

// cursor walks the pages of one column chunk.
type cursor struct {
	file source.File
	leaf block.Leaf
	meta *chunkMeta
	raw  *[]byte // for compressed bytes; shared with the scan's other cursors
	room int     // the size of the largest page to hold whole

	row      int64 // the next, in the file
	next     int64 // offset of the next page header
	end      int64 // of the chunk
	unread   int64 // entries in the pages from there on
	window   []byte
	windowAt int64

	dictionaryHeader format.PageHeader
	dictionaryAt     int64 // of its body, which is read when a page first needs it; 0 if there is none
	dictionary       values
	hasDictionary    bool

	page  page
	at    int // the page's next entry
	large largePage

	expiry *time.Timer // while it is parked
}

func (c *cursor) open(leaf block.Leaf, meta *chunkMeta, firstRow int64) {
	c.leaf, c.meta, c.row = leaf, meta, firstRow
	c.next, c.unread = meta.DataPageOffset, meta.NumValues
	if at := meta.DictionaryPageOffset; at > 0 && (at < c.next || c.next == 0) {
		c.next = at
	}
	c.end = c.next + meta.TotalCompressedSize
	c.window, c.dictionaryAt, c.hasDictionary = c.window[:0], 0, false
	c.page.entries, c.at = 0, 0
}

// read appends n rows of the file to dst, from one that is not before c.row.
func (c *cursor) read(dst *block.Column, row, n int64) (err error) {
	defer c.settle(&err)
	if err := c.advance(nil, int(row-c.row)); err != nil {
		return err
	}
	c.row = row + n
	return c.advance(dst, int(n))
}

// seek makes a row that is not before c.row the next of a decoded page.
func (c *cursor) seek(row int64) (err error) {
	defer c.settle(&err)
	err, c.row = c.advance(nil, int(row-c.row)), row
	for err == nil && c.at == c.page.entries {
		_, err = c.nextPage(0)
	}
	return err
}

// settle is deferred, since the library's decoders, and the gathers that use their output, may panic on a damaged page.
func (c *cursor) settle(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("a page is damaged (%v)", r)
	}
	if errors.Is(*err, io.EOF) || errors.Is(*err, io.ErrUnexpectedEOF) {
		*err = errShort
	}
	if *err != nil {
		c.large.close() // so that no other scan goes on from here
	}
}

// advance passes over rows, and appends them to dst unless it is nil.
func (c *cursor) advance(dst *block.Column, rows int) error {
	// A repeated row ends only where the next begins, which may be on a later page.
	for open := false; rows > 0 || open; {
		if c.at == c.page.entries {
			if c.unread <= 0 && c.large.left == 0 && rows == 0 {
				break
			}
			skippable := 0
			if dst == nil {
				skippable = rows
			}
			skipped, err := c.nextPage(skippable)
			if err != nil {
				return err
			}
			rows -= skipped
			continue
		}
		end, begun := c.ahead(rows)
		if dst != nil {
			c.page.appendTo(dst, c.at, end)
		}
		c.at, rows, open = end, rows-begun, c.leaf.MaxRep > 0 && end == c.page.entries
	}
	return nil
}

// nextPage moves on by one page, or by a slice of a large one. If a page holds at most skippable rows it is not decoded, and their
// number is returned.
func (c *cursor) nextPage(skippable int) (skipped int, err error) {
	if c.large.left > 0 {
		return 0, c.nextSlice()
	}
	if c.unread <= 0 {
		return 0, errors.New("it has fewer rows than the footer says")
	}
	var h format.PageHeader
	body, err := c.readHeader(&h)
	if err != nil {
		return 0, err
	}
	c.next = body + int64(h.CompressedPageSize)
	if h.CompressedPageSize < 0 || h.UncompressedPageSize < 0 || c.next > c.file.Size {
		return 0, errors.New("a page runs past the end of the file")
	}
	var entries int
	switch h.Type {
	case format.DictionaryPage:
		c.dictionaryHeader, c.dictionaryAt = h, body
		return 0, nil
	case format.DataPage:
		entries = int(h.DataPageHeader.V.NumValues)
	case format.DataPageV2:
		entries = int(h.DataPageHeaderV2.V.NumValues)
	default:
		return 0, nil
	}
	if entries < 0 || int64(entries) > c.unread {
		return 0, errors.New("a page has more values than the footer says")
	}
	first := c.unread == c.meta.NumValues
	c.unread -= int64(entries)
	if entries == 0 || c.leaf.MaxRep == 0 && entries <= skippable {
		return entries, nil
	}
	if c.at = 0; c.isLarge(&h, entries) {
		err = c.openLarge(&h, body, entries)
	} else {
		err = c.decodePage(&h, body, entries)
	}
	if err == nil && first && c.leaf.MaxRep > 0 && c.page.rep[0] != 0 {
		err = errors.New("it starts in the middle of a row")
	}
	return 0, err
}

// readHeader decodes the next page header, whose length is not recorded, and returns where it ends.
func (c *cursor) readHeader(h *format.PageHeader) (int64, error) {
	const least, most = 4 << 10, 16 << 20
	if c.next < 0 || c.next >= c.file.Size {
		return 0, errors.New("a page starts outside the file")
	}
	for size := int64(least); ; size *= 8 {
		if from := c.next - c.windowAt; from >= 0 && from < int64(len(c.window)) {
			in := protocol.NewReaderFromBytes(c.window[from:])
			*h = format.PageHeader{}
			err := thrift.NewDecoder(in).Decode(h)
			if err == nil {
				return c.next + int64(in.BytesRead()), nil
			}
			if size > 8*most || c.windowAt+int64(len(c.window)) == c.file.Size {
				return 0, fmt.Errorf("a page header is damaged: %w", err)
			}
		}
		c.window, c.windowAt = resize(c.window, int(min(max(size, c.readAhead()), c.file.Size-c.next))), c.next
		if _, err := c.file.ReadAt(c.window, c.next); err != nil {
			return 0, err
		}
	}
}

// readAhead returns how much to read with a page's header. In an object store a request costs as much time
// as megabytes do, and only the cursor knows where the wanted column ends.
func (c *cursor) readAhead() int64 {
	if storage.IsLocal(c.file.Path) {
		return 0
	}
	return min(1<<20, c.end-c.next)
}

// plainBytes returns how many of a page's first bytes are stored uncompressed.
func (c *cursor) plainBytes(h *format.PageHeader) int {
	v2 := &h.DataPageHeaderV2.V
	if c.meta.Codec == format.Uncompressed || v2.IsCompressed.Valid && !v2.IsCompressed.V {
		return int(h.CompressedPageSize)
	}
	return int(v2.RepetitionLevelsByteLength + v2.DefinitionLevelsByteLength)
}

// readBody returns a page's bytes in *into, uncompressed.
func (c *cursor) readBody(h *format.PageHeader, at int64, into *[]byte) ([]byte, error) {
	size, plain := int(h.CompressedPageSize), c.plainBytes(h)
	compressed := plain < size
	buffer := into
	if compressed {
		buffer = c.raw
	}
	*buffer = resize(*buffer, size)
	stored := *buffer
	held := 0
	if from := at - c.windowAt; from >= 0 && from <= int64(len(c.window)) {
		held = copy(stored, c.window[from:])
	}
	if held < size {
		if _, err := c.file.ReadAt(stored[held:], at+int64(held)); err != nil {
			return nil, err
		}
	}
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(stored) {
		return nil, errChecksum
	}
	if !compressed {
		return stored, nil
	}
	if int64(h.UncompressedPageSize) > c.meta.TotalUncompressedSize && h.UncompressedPageSize > 16<<20 {
		return nil, errors.New("a page is larger than the footer says")
	}
	*into = resize(*into, int(h.UncompressedPageSize))
	copy(*into, stored[:plain])
	rest := (*into)[plain:]
	decoded, err := parquetgo.LookupCompressionCodec(c.meta.Codec).Decode(rest, stored[plain:])
	if err != nil {
		return nil, fmt.Errorf("a %s page does not decompress: %w", c.meta.Codec, err)
	}
	if len(decoded) != len(rest) {
		return nil, errShort
	}
	if len(rest) > 0 && &decoded[0] != &rest[0] {
		copy(rest, decoded)
	}
	return *into, nil
}

// resize returns n elements of unspecified value, in s if it has room.
func resize[T block.Number](s []T, n int) []T {
	if cap(s) < n {
		s = block.As[T](block.Fresh((n + n/16) * binary.Size(T(0))))
	}
	return s[:n]
}
