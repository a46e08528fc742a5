package flow

import "math"

// Histogram sums up numbers that are not negative, so that their median can be told without keeping them.
// It does not depend on their order, or on how they were shared among histograms. The zero value is empty.
type Histogram struct {
	Octaves [][]Bin // by a float64's exponent; one that holds no number is empty
}

// Bin has the numbers that agree in their leading bits. They differ by less than 0.4%.
type Bin struct {
	Count           int64
	Least, Greatest uint64 // as bits, which compare as the numbers do
}

const (
	octaves = 1 << 11
	binBits = 8
)

func (h *Histogram) octave(i int) []Bin {
	if h.Octaves == nil {
		h.Octaves = make([][]Bin, octaves)
	}
	if len(h.Octaves[i]) == 0 {
		h.Octaves[i] = make([]Bin, 1<<binBits)
		clearBins(h.Octaves[i])
	}
	return h.Octaves[i]
}

func clearBins(bins []Bin) {
	for i := range bins {
		bins[i] = Bin{Least: math.MaxUint64}
	}
}

func (b *Bin) add(other Bin) {
	*b = Bin{b.Count + other.Count, min(b.Least, other.Least), max(b.Greatest, other.Greatest)}
}

// Add adds numbers.
func (h *Histogram) Add(values ...float64) {
	for _, v := range values {
		bits := math.Float64bits(v)
		i := int(bits >> 52 % octaves)
		if i >= len(h.Octaves) || len(h.Octaves[i]) == 0 {
			h.octave(i)
		}
		h.Octaves[i][bits>>(52-binBits)%(1<<binBits)].add(Bin{1, bits, bits})
	}
}

// take moves another histogram's numbers into this one.
func (h *Histogram) take(other *Histogram) {
	for i, bins := range other.Octaves {
		if len(bins) == 0 {
			continue
		}
		own := h.octave(i)
		for j := range bins {
			own[j].add(bins[j])
		}
		clearBins(bins)
	}
}

// median is exact where the middle numbers are at the ends of their bins, as they are among a few hundred.
// Otherwise it takes a bin's numbers to be evenly spread. An empty histogram has none.
func (h *Histogram) median() (_ float64, ok bool) {
	var n int64
	for _, bins := range h.Octaves {
		for _, b := range bins {
			n += b.Count
		}
	}
	return (h.at((n-1)/2) + h.at(n/2)) / 2, n > 0
}

func (h *Histogram) at(rank int64) float64 {
	for _, bins := range h.Octaves {
		for _, b := range bins {
			if rank < b.Count {
				lo, hi := math.Float64frombits(b.Least), math.Float64frombits(b.Greatest)
				return lo + (hi-lo)*float64(rank)/float64(max(1, b.Count-1))
			}
			rank -= b.Count
		}
	}
	return 0
}

// Medians returns the median of each quantity that a job's tasks observed. It empties their histograms.
func Medians(tallies []Tally) map[string]float64 {
	var all Tally
	for _, t := range tallies {
		for name, h := range t.Observed {
			all.observe(name, h)
		}
	}
	medians := map[string]float64{}
	for name, h := range all.Observed {
		if median, ok := h.median(); ok {
			medians[name] = median
		}
	}
	return medians
}

func (t *Tally) observe(name string, h *Histogram) {
	if t.Observed == nil {
		t.Observed = map[string]*Histogram{}
	}
	if t.Observed[name] == nil {
		t.Observed[name] = new(Histogram)
	}
	t.Observed[name].take(h)
}

// Observe moves a histogram's numbers to a quantity whose median the result's manifest will give.
func (t *Task[T]) Observe(name string, h *Histogram) {
	t.bundle.mu.Lock()
	defer t.bundle.mu.Unlock()
	t.bundle.tally.observe(name, h)
}
