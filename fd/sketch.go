package fd

import (
	"math"
	"math/bits"
	"slices"

	"github.com/axiomhq/hyperloglog"

	"github.com/skybeam/skybeam/io/pool"
)

const sketchBits = 13

// SketchError is the relative standard error of a count that a sketch gives.
const SketchError = 0.0115 // 1.04 over the root of the number of registers

// Sketches estimate how many distinct values some sets of columns have. Each takes 8 KiB at most, and those
// of a table's parts merge into those of the whole.
type Sketches []*hyperloglog.Sketch

// NewSketches returns n empty ones.
func NewSketches(n int) Sketches { return newSketches(n, sketchBits) }

// RoughSketches is NewSketches for counts that only rank a table's columns. Past 500 of those, the sketches shrink so
// as to stay within a few MiB.
func RoughSketches(n int) Sketches {
	const totalBits, leastBits = 22, 4
	return newSketches(n, min(max(totalBits-bits.Len(uint(n)), leastBits), sketchBits))
}

func newSketches(n, precision int) Sketches {
	s := make(Sketches, n)
	for i := range s {
		s[i], _ = hyperloglog.NewSketch(uint8(precision), false) // it fails only for a precision out of range
	}
	return s
}

// Add counts hashed rows, with one sketch for each set.
func (s Sketches) Add(h *Hashes, sets []Set) {
	var buffer []uint64
	for i, set := range sets {
		for _, v := range h.Of(set, &buffer) {
			s[i].InsertHash(v)
		}
	}
}

// Merge adds what other has counted of the same sets.
func (s Sketches) Merge(other Sketches) error {
	for i := range other {
		if err := s[i].Merge(other[i]); err != nil {
			return err
		}
	}
	return nil
}

// Counts returns the estimates, none above the number of rows.
func (s Sketches) Counts(rows int64) []int {
	counts := make([]int, len(s))
	for i := range s {
		counts[i] = int(min(int64(s[i].Estimate()), rows))
	}
	return counts
}

// Estimate gives the distinct values of a dependency's left side, and of both its sides.
type Estimate struct{ LHS, Both int64 }

// Estimation decides candidates from sketches, in two passes over a table. X -> A holds when X and XA have
// as many values. The first pass counts each X, and whole rows. An X with as many values as those gives every
// column, which spares most candidates a sketch of XA in the second.
type Estimation struct {
	Columns    int
	Rows       int64
	Candidates []Dependency
	Counted    []Set
	Counts     []int
}

// Pending returns the sets that the next pass has to sketch.
func (e *Estimation) Pending() ([]Set, error) {
	var pending family
	e.judge(func(s Set) { pending.add(s) })
	if limit := pool.Current().Share() / (4 << sketchBits); pending.count > limit {
		return nil, &TooManyError{limit, "sketches", pool.Current().Share() == pool.Current().Most()}
	}
	var sets []Set
	for set := range slices.Chunk(pending.sets, setWords(e.Columns)) {
		sets = append(sets, set)
	}
	return sets, nil
}

// Record takes in a pass's sketches of the whole table.
func (e *Estimation) Record(sets []Set, s Sketches) {
	e.Counted, e.Counts = slices.Concat(e.Counted, sets), slices.Concat(e.Counts, s.Counts(e.Rows))
}

// Decide returns, once nothing is pending, the candidates whose two counts are within three standard errors
// of their difference, and those counts.
func (e *Estimation) Decide() ([]Dependency, []Estimate) { return e.judge(func(Set) {}) }

func (e *Estimation) judge(need func(Set)) (held []Dependency, estimates []Estimate) {
	var counted family
	for _, s := range e.Counted {
		counted.add(s)
	}
	count := func(s Set) (int64, bool) {
		if i := counted.find(s); i >= 0 {
			return int64(e.Counts[i]), true
		}
		need(s)
		return 0, false
	}
	alike := func(lhs, both int64) bool { return float64(both-lhs) <= 3*math.Sqrt2*SketchError*float64(both) }
	whole := Options{}.targets(e.Columns)
	for _, d := range e.Candidates {
		lhs, known := count(d.LHS)
		both := e.Rows
		if d.RHS < e.Columns {
			if both, _ = count(whole); known && !alike(lhs, both) {
				sides := slices.Clone(d.LHS)
				sides.Add(d.RHS)
				both, known = count(sides)
			}
		}
		if known && alike(lhs, both) {
			held, estimates = append(held, d), append(estimates, Estimate{lhs, both})
		}
	}
	return held, estimates
}
