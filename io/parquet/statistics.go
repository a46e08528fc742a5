package parquet

import (
	"bytes"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/skybeam/skybeam/io/block"
)

const notIntegers = math.MaxUint64

// statistics returns the bounds by which readers skip a row group. It also returns how far apart they
// are if the values are integers, and otherwise notIntegers.
func statistics(t block.Type, values *block.Column) (_ format.Statistics, spread uint64) {
	switch {
	case values.Entries() == 0 || t.Logical == block.Opaque:
	case t.Physical == block.Int32 && t.Unsigned:
		return integerBounds(block.Values[uint32](values))
	case t.Physical == block.Int32:
		return integerBounds(block.Values[int32](values))
	case t.Physical == block.Int64 && t.Unsigned:
		return integerBounds(block.Values[uint64](values))
	case t.Physical == block.Int64:
		return integerBounds(block.Values[int64](values))
	case t.Physical == block.Float32:
		return floatBounds(block.Values[float32](values)), notIntegers
	case t.Physical == block.Float64:
		return floatBounds(block.Values[float64](values)), notIntegers
	case t.Logical == block.String:
		return stringBounds(values), notIntegers
	}
	return format.Statistics{}, notIntegers
}

func between[T block.Number](lo, hi T) format.Statistics {
	return format.Statistics{MinValue: block.AsBytes([]T{lo}), MaxValue: block.AsBytes([]T{hi})}
}

func integerBounds[T int32 | uint32 | int64 | uint64](values []T) (format.Statistics, uint64) {
	lo, hi := block.Bounds(values)
	return between(lo, hi), uint64(hi) - uint64(lo)
}

// floatBounds gives none if there is a NaN, which readers order in different ways.
func floatBounds[T float32 | float64](values []T) format.Statistics {
	lo, hi := values[0], values[0]
	for _, v := range values {
		switch {
		case v >= lo && v <= hi:
		case v < lo:
			lo = v
		case v > hi:
			hi = v
		default:
			return format.Statistics{}
		}
	}
	// The format asks for -0 as a lower bound, and +0 as an upper one.
	if lo == 0 {
		lo = T(math.Copysign(0, -1))
	}
	if hi == 0 {
		hi = 0
	}
	return between(lo, hi)
}

func stringBounds(values *block.Column) format.Statistics {
	const longest = 64
	lo, hi := values.Bytes(0), values.Bytes(0)
	for i := range values.Entries() {
		if v := values.Bytes(i); bytes.Compare(v, lo) < 0 {
			lo = v
		} else if bytes.Compare(v, hi) > 0 {
			hi = v
		}
	}
	if len(lo) == 0 || len(lo) > longest || len(hi) > longest {
		return format.Statistics{}
	}
	return format.Statistics{MinValue: bytes.Clone(lo), MaxValue: bytes.Clone(hi)}
}
