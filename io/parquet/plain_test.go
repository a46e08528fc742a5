package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/io/source"
)

func TestDeltaAndSplitPagesReadTheSameInSlices(t *testing.T) {
	type row struct {
		Small  int32
		Wide   *int64
		Split  float64
		Halves []float32
		Sized  *string
		Shared string
		Fixed  [5]byte
	}
	schema := parquetgo.NewSchema("row", parquetgo.Group{
		"Small":  parquetgo.Encoded(parquetgo.Int(32), &parquetgo.DeltaBinaryPacked),
		"Wide":   parquetgo.Optional(parquetgo.Encoded(parquetgo.Int(64), &parquetgo.DeltaBinaryPacked)),
		"Split":  parquetgo.Encoded(parquetgo.Leaf(parquetgo.DoubleType), &parquetgo.ByteStreamSplit),
		"Halves": parquetgo.Repeated(parquetgo.Encoded(parquetgo.Leaf(parquetgo.FloatType), &parquetgo.ByteStreamSplit)),
		"Sized":  parquetgo.Optional(parquetgo.Encoded(parquetgo.String(), &parquetgo.DeltaLengthByteArray)),
		"Shared": parquetgo.Encoded(parquetgo.String(), &parquetgo.DeltaByteArray),
		"Fixed":  parquetgo.Encoded(parquetgo.Leaf(parquetgo.FixedLenByteArrayType(5)), &parquetgo.DeltaByteArray),
	})
	for seed, count := range []int{1, 2, 33, 129, 130, 257, 1000, streamBytes/4 + 700} {
		r, rows := rand.New(rand.NewPCG(uint64(seed), 5)), make([]row, count)
		for i := range rows {
			wide, text := int64(r.Uint64()>>(i/100%64)), string(bytes.Repeat([]byte{'a'}, r.IntN(9)))+"bcd"[r.IntN(4):]
			rows[i] = row{int32(wide), &wide, r.Float64(), []float32{r.Float32(), 2}[r.IntN(3):], &text, text, [5]byte{1, byte(i / 9), byte(wide)}}
			if r.IntN(4) == 0 || seed == 1 {
				rows[i].Wide, rows[i].Sized = nil, nil
			}
		}
		var file bytes.Buffer
		if err := parquetgo.Write(&file, rows, schema, parquetgo.PageBufferSize(1<<30), parquetgo.DataPageVersion(1+seed%2)); err != nil {
			t.Fatal(err)
		}
		var read [2][]byte
		for i, room := range []int{1 << 30, count / 2} {
			if _, err := visitRows(file.Bytes(), room, int64(count), func(b *block.Block) {
				for i := range b.Columns {
					b.Columns[i].SetLevels(nil)
				}
				read[i] = b.AppendEncoded(nil)
			}); err != nil {
				t.Fatalf("%d rows with room for %d bytes: %v", count, room, err)
			}
		}
		if !bytes.Equal(read[0], read[1]) {
			t.Errorf("%d rows differ", count)
		}
	}
}

// The pages are small as they are stored, and their first rows give no warning.
func TestARunOfLargeRowsKeepsToTheBlockSize(t *testing.T) {
	type row struct {
		Shared  string    `parquet:",delta"`
		Indexed *string   `parquet:",dict"`
		Plain   string    `parquet:",plain"`
		List    []float64 `parquet:",list"`
	}
	const count, large, blockBytes = 4000, 8 << 10, 64 << 10
	rows, text := make([]row, count), string(make([]byte, large))
	for i := range 100 {
		rows[900+i].Shared, rows[1900+i].Indexed, rows[2900+i].Plain, rows[3900+i].List = text, &text, text, make([]float64, large/10)
	}
	var file bytes.Buffer
	if err := parquetgo.Write(&file, rows, parquetgo.PageBufferSize(1<<30)); err != nil {
		t.Fatal(err)
	}
	opened, err := Open(source.File{ReaderAt: bytes.NewReader(file.Bytes()), Size: int64(file.Len())})
	if err != nil {
		t.Fatal(err)
	}
	r, read := opened.(*reader), 0
	if err := (Groups{r.footer}).Stream(r.file, 0, count, r.schema, blockBytes, func(b *block.Block) error {
		if read += b.Rows; b.Size() > blockBytes*3/2 {
			t.Errorf("the block that ends at row %d has %d bytes", read, b.Size())
		}
		return nil
	}); err != nil || read != count {
		t.Errorf("%d rows were read, error %v", read, err)
	}
	s, _ := r.scan(&block.Schema{Fields: r.schema.Fields[:1]})
	defer s.Close()
	s.room = 20 * large
	if _, err := s.fit(0, count, blockBytes); err != nil || len(s.cursors[0].page.values.Data) > sliceBytes+large {
		t.Errorf("shared prefixes were decoded to %d bytes, error %v", len(s.cursors[0].page.values.Data), err)
	}
}

func TestHadoopsLZ4IsUnpackedWithOrWithoutFrames(t *testing.T) {
	want := bytes.Repeat([]byte("a line that comes round again\n"), 999)
	bare, _ := parquetgo.Lz4Raw.Encode(nil, want)
	var framed []byte
	for part := range slices.Chunk(want, 7000) {
		packed, _ := parquetgo.Lz4Raw.Encode(nil, part)
		framed = append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(framed, uint32(len(part))), uint32(len(packed))), packed...)
	}
	for _, stored := range [][]byte{bare, framed} {
		file, err := scratch.TempFile()
		if err != nil {
			t.Fatal(err)
		}
		h, got := &history{file: file, size: len(want), recent: make([]byte, 0, 4096)}, make([]byte, len(want))
		h.decompress(format.Lz4, bufio.NewReader(bytes.NewReader(stored)), len(stored))
		h.flush()
		if _, err := file.ReadAt(got, 0); err != nil || h.err != nil || !bytes.Equal(got, want) || file.Close() != nil {
			t.Errorf("%d bytes unpack wrongly: %v, %v", len(stored), err, h.err)
		}
	}
}
