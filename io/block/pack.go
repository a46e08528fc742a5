package block

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// Packing shortens the encoding of rows that lie near each other, such as those of one tile. A slice with 4 or 8 bytes
// a row is taken as unsigned integers, whatever it holds. It becomes a count of bytes, its least word, and what each
// word exceeds that by, in so many bytes. The header and all other slices stay as they are.

const (
	frameBytes = 1 + 8
	slack      = 8 // follows the last slice, since every excess is moved as 8 bytes
)

// AppendPacked appends a form of an encoded block that is often shorter.
func AppendPacked(dst, encoded []byte) ([]byte, error) {
	rows, lengths, at, err := headerOf(encoded)
	if err != nil {
		return dst, err
	}
	dst = append(slices.Grow(dst, len(encoded)+frameBytes*len(lengths)+slack), encoded[:at]...)
	for _, n := range lengths {
		s := encoded[at:][:n]
		switch wordBytes(n, rows) {
		case 8:
			dst = appendWords(dst, As[uint64](s))
		case 4:
			dst = appendWords(dst, As[uint32](s))
		default:
			dst = append(dst, s...)
		}
		at += padded(len(s))
	}
	return append(dst, make([]byte, slack)...), nil
}

// Unpack undoes AppendPacked. Encoded has the length that it had then, and both start on a multiple of 8 bytes.
func Unpack(encoded, packed []byte) error {
	rows, lengths, at, err := headerOf(packed)
	if err != nil || copy(encoded, packed[:at]) < at {
		return errDamaged
	}
	packed = packed[at:]
	for _, n := range lengths {
		if at+int(n) > len(encoded) {
			return errDamaged
		}
		s, used := encoded[at:][:n], int(n)
		switch wordBytes(n, rows) {
		case 8:
			used = readWords(As[uint64](s), packed)
		case 4:
			used = readWords(As[uint32](s), packed)
		default:
			copy(s, packed)
		}
		if used+slack > len(packed) {
			return errDamaged
		}
		packed, at = packed[used:], at+padded(len(s))
	}
	return nil
}

func wordBytes(length, rows uint32) uint32 {
	if length == 0 || rows == 0 || length%rows != 0 {
		return 0
	}
	return length / rows
}

type word interface{ uint32 | uint64 }

// appendWords needs room in dst for the words as they are, their frame and the slack.
func appendWords[W word](dst []byte, words []W) []byte {
	least, most := Bounds(words)
	each := (bits.Len64(uint64(most-least)) + 7) / 8
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(each)), uint64(least))
	end := len(dst) + each*len(words)
	storeExcesses(dst[len(dst):end+slack], words, least, each)
	return dst[:end]
}

// readWords returns how many bytes the words take, and reads them if packed has those and the slack.
func readWords[W word](words []W, packed []byte) (used int) {
	if len(packed) < frameBytes {
		return frameBytes
	}
	each := int(packed[0])
	if used = frameBytes + each*len(words); used+slack <= len(packed) {
		loadExcesses(words, packed[frameBytes:], W(binary.LittleEndian.Uint64(packed[1:])), each)
	}
	return used
}

// The callers of these two have checked the bounds, which would take as long again here.

//go:noinline
func storeExcesses[W word](dst []byte, words []W, least W, each int) {
	to := unsafe.Pointer(&dst[0])
	for _, w := range words {
		binary.LittleEndian.PutUint64((*[8]byte)(to)[:], uint64(w-least))
		to = unsafe.Add(to, each)
	}
}

//go:noinline
func loadExcesses[W word](words []W, src []byte, least W, each int) {
	from, mask := unsafe.Pointer(&src[0]), uint64(1)<<(8*each)-1
	for i := range words {
		words[i] = least + W(binary.LittleEndian.Uint64((*[8]byte)(from)[:])&mask)
		from = unsafe.Add(from, each)
	}
}
