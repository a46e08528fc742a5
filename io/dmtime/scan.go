package dmtime

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Map is one tree's out_max.
type Map struct {
	Shape
	Width int
	Data  []byte // row by row
	// Notes is set if the map has been screened already, at the floor that Scan will be given. There is one for
	// each NoteRows rows, and only the rows that they mark are in Data.
	Notes []Note
}

// NoteRows is the number of rows in a Note.
const NoteRows = 32

// Note is what screening found in a run of rows.
type Note struct {
	Lit uint32  // a bit for each row with a pixel that is not finite, or at least the floor
	Max float32 // of the other rows; -Inf if there are none
}

// RunCols is the number of columns in a Run. A row's last may have fewer.
const RunCols = 16

// Run is a piece of a row in which some pixel reaches the floor.
type Run struct {
	Row, Col int32
	Max      float32
}

// Scanned is what a scan found.
type Scanned struct {
	Lit []Run   // in no promised order
	Max float32 // of the finite pixels, and of what was known
	Bad int     // pixels that are NaN or infinite
}

// Clear makes the destination of the scan all zero again.
func (s *Scanned) Clear(dst []float32, shape Shape) {
	for _, run := range s.Lit {
		row := dst[int(run.Row)*shape.Cols:][:shape.Cols]
		clear(row[run.Col:min(len(row), int(run.Col)+RunCols)])
	}
}

// A scanner widens only the runs that can reach the floor or raise the maximum. Nearly all are noise that does neither.
type scanner struct {
	Map
	*Scanned
	floor float32
	dst   []float32
	sieve sieve
	table *[1 << 16]int32
}

// Scan copies the finite pixels that reach a positive floor into dst, which has the map's shape and is all zero.
// The maximum starts at known, which may be -Inf; the higher that is, the fewer pixels need a look. It reuses the
// memory of found.
func (m Map) Scan(floor, known float32, dst []float32, found *Scanned) {
	*found = Scanned{Lit: found.Lit[:0], Max: float32(math.Inf(-1))}
	s := scanner{m, found, floor, dst, newSieve(m.Width, 0), widened()}
	s.raise(known)
	for i, note := range m.Notes {
		s.raise(note.Max)
		for lit := note.Lit; lit != 0; lit &= lit - 1 {
			s.runs((i*NoteRows+bits.TrailingZeros32(lit))*m.Cols, m.Cols)
		}
	}
	if m.Notes != nil {
		return
	}
	// A step is the fewest pixels that are whole runs, and that the sieve can pass over.
	step := m.Cols
	if m.Cols%RunCols == 0 {
		step = lineBytes / m.Width
	}
	data, each := m.Data[:m.Pixels()*m.Width], m.Pixels()/streams/step*step
	for at := 0; at < each; at += step {
		at += quietBytes(data[at*m.Width:], each*m.Width, (each-at)*m.Width, s.sieve) / (step * m.Width) * step
		for i := 0; i < streams && at < each; i++ {
			if first := at + i*each; !s.sieve.passes(data[first*m.Width:][:step*m.Width]) {
				s.runs(first, step)
			}
		}
	}
	s.runs(streams*each, m.Pixels()-streams*each)
}

func (s *scanner) raise(v float32) {
	if v > s.Max {
		if v >= 0 && s.Max < s.floor {
			s.sieve = newSieve(s.Width, min(s.floor, math.Nextafter32(v, s.floor)))
		}
		s.Max = v
	}
}

// runs looks at some pixels, which are whole runs.
func (s *scanner) runs(first, pixels int) {
	row, col := first/s.Cols, first%s.Cols
	for at := first; at < first+pixels; {
		end := at + min(RunCols, s.Cols-col)
		if run := s.Data[at*s.Width : end*s.Width]; !s.sieve.passes(run) {
			best := s.widen(run, s.dst[at:end])
			if s.raise(best); best >= s.floor {
				s.Lit = append(s.Lit, Run{int32(row), int32(col), best})
			}
		}
		if at, col = end, col+RunCols; col >= s.Cols {
			row, col = row+1, 0
		}
	}
}

// widen returns a run's highest finite pixel. It compares integers, since those can be selected with no branch to
// mispredict.
func (s *scanner) widen(src []byte, out []float32) float32 {
	const exponent = 0x7f80_0000
	least, best, table, half := int32(math.Float32bits(s.floor)), ordered(-1<<31|exponent), s.table, s.Width == Float16
	for i := range out {
		var v int32
		if half {
			v = table[binary.LittleEndian.Uint16(src[2*i:])]
		} else {
			v = int32(binary.LittleEndian.Uint32(src[4*i:]))
		}
		if v&exponent == exponent {
			s.Bad++
			continue
		}
		best = max(best, ordered(v))
		out[i] = math.Float32frombits(uint32(v &^ ((v | (v - least)) >> 31)))
	}
	return math.Float32frombits(uint32(ordered(best)))
}

// ordered maps a float's bits to an integer of the same order, and back.
func ordered(v int32) int32 { return v ^ int32(uint32(v>>31)>>1) }
