package parquet

import (
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the fields of the format's footer that reading needs, under the format's own numbers. A footer can have
// hundreds of thousands of column chunks, and the library's type for one takes five times the memory.

type fileMeta struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	RowGroups []groupMeta            `thrift:"4,required"`
	Pairs     []format.KeyValue      `thrift:"5,optional"`
	CreatedBy string                 `thrift:"6,optional"`
}

type groupMeta struct {
	Columns chunks `thrift:"1,required"`
	NumRows int64  `thrift:"3,required"`
}

type chunk struct {
	FilePath string    `thrift:"1,optional"`
	MetaData chunkMeta `thrift:"3,optional"`
}

// chunks is a list that, once decoded, has no room to spare and no longer refers to the footer's bytes.
type chunks []chunk

func (chunks) Type() thrift.Type { return thrift.LIST }

func (chunks) NullFunc() thrift.NullFunc { return reflect.Value.IsNil }

func (chunks) EncodeFunc(cache thrift.EncodeFuncCache) thrift.EncodeFunc {
	return thrift.EncodeFuncFor[[]chunk](cache)
}

func (chunks) DecodeFunc(cache thrift.DecodeFuncCache) thrift.DecodeFunc {
	decode := thrift.DecodeFuncFor[[]chunk](cache)
	return func(r thrift.Reader, v reflect.Value, flags thrift.Flags) error {
		var list []chunk
		if err := decode(r, reflect.ValueOf(&list).Elem(), flags); err != nil {
			return err
		}
		if len(list) < cap(list) {
			list = slices.Clone(list)
		}
		for i := range list {
			s := &list[i].MetaData.Statistics
			s.MinValue, s.MaxValue = slices.Clone(s.MinValue), slices.Clone(s.MaxValue)
		}
		v.Set(reflect.ValueOf(chunks(list)))
		return nil
	}
}

type chunkMeta struct {
	Codec                 format.CompressionCodec `thrift:"4,required"`
	NumValues             int64                   `thrift:"5,required"`
	TotalUncompressedSize int64                   `thrift:"6,required"`
	TotalCompressedSize   int64                   `thrift:"7,required"`
	DataPageOffset        int64                   `thrift:"9,required"`
	DictionaryPageOffset  int64                   `thrift:"11,optional"`

	Statistics struct {
		NullCount int64  `thrift:"3,optional"`
		MaxValue  []byte `thrift:"5,optional"`
		MinValue  []byte `thrift:"6,optional"`
	} `thrift:"12,optional"`
	SizeStatistics struct {
		UnencodedByteArrayDataBytes int64 `thrift:"1,optional"`
	} `thrift:"16,optional"`
}
