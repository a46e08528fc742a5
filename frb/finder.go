package frb

import (
	"math"
	"slices"

	"github.com/skybeam/skybeam/io/dmtime"
)

// maxPeaks bounds a survey. Past it, lone pixels are left out, and the peaks that stand out least from their
// surroundings.
const maxPeaks = 96

// Survey is all that grouping needs of one beam's maps of one chunk.
type Survey struct {
	Peaks       []Peak
	Hints       []Hint    // peaks that fall short of the threshold
	Max         float32   // the highest finite pixel, or 0 if there is none
	Outlines    []outline // by tree
	Undispersed []Blip    // what reaches the floor at DM 0
	Skipped     Skipped
}

// all yields the peaks and the hints.
func (s *Survey) all(yield func(Hint) bool) {
	for i := range s.Peaks {
		if !yield(Hint{s.Peaks[i].Pixel, s.Peaks[i].SNR}) {
			return
		}
	}
	slices.Values(s.Hints)(yield)
}

// Peak is a pixel that is the highest of its island.
type Peak struct {
	dmtime.Pixel
	SNR float32
	Trial
	Decoded bool // the trial is the token's, and not the pixel's centre
	Island
	Relief
	Surroundings float32
}

// Hint is a peak, as another beam needs to know it.
type Hint struct {
	dmtime.Pixel
	SNR float32
}

// Blip is a span of time, with its highest S/N.
type Blip struct {
	From, To float64
	SNR      float32
}

// Skipped counts what was left out.
type Skipped struct {
	BadPixels     int // NaN or infinite
	InvalidTokens int // of peaks, which take their pixel's centre instead
	CrowdedPeaks  int // past a beam's limit
	SurplusEvents int // past the top of a chunk
}

// Counts returns the counts under the names that logs, metrics and manifests give them.
func (s Skipped) Counts() map[string]int {
	return map[string]int{"bad_pixels": s.BadPixels, "invalid_tokens": s.InvalidTokens, "crowded_peaks": s.CrowdedPeaks, "surplus_events": s.SurplusEvents}
}

// Finder surveys beams. It is for one goroutine at a time, and holds 4 bytes for each pixel of a beam.
type Finder struct {
	threshold, floor float32
	planes           []*plane
	peaks            []Peak
	ranks            []uint64 // of each, how little it stands out, and then its place
}

// NewFinder returns a finder for a search's maps.
func NewFinder(s *Search, o Options) *Finder {
	f := &Finder{threshold: float32(o.Threshold), floor: o.Floor()}
	for i := range s.Trees {
		f.planes = append(f.planes, newPlane(&s.Trees[i]))
	}
	return f
}

// Survey finds a beam's peaks. It does not use the beam after it returns.
func (f *Finder) Survey(beam dmtime.Beam) (Survey, error) {
	s := Survey{Max: float32(math.Inf(-1)), Outlines: make([]outline, len(f.planes))}
	f.peaks, f.ranks = f.peaks[:0], f.ranks[:0]
	for tree, p := range f.planes {
		m, err := beam.Map(tree)
		if err != nil {
			return Survey{}, err
		}
		p.load(m, f.floor, (f.floor+f.threshold)/2, s.Max)
		s.Max, s.Skipped.BadPixels = p.scanned.Max, s.Skipped.BadPixels+p.scanned.Bad
		if len(p.scanned.Lit) == 0 {
			continue
		}
		s.Outlines[tree] = outlineOf(p.cells)
		if p.firstRow == 0 && p.Trigger == 1 {
			s.Undispersed = blips(p.row(0), p.ColSamples)
		}
		for _, seed := range p.findSeeds() {
			if seed.snr < f.threshold && len(s.Hints) == maxPeaks {
				break
			}
			island, apart := p.flood(seed, f.floor)
			if at := (dmtime.Pixel{Tree: tree, Row: int(seed.row), Col: int(seed.col)}); apart && seed.snr < f.threshold {
				s.Hints = append(s.Hints, Hint{at, seed.snr})
			} else if apart {
				around := p.surroundings(seed.spot, f.floor)
				f.ranks = append(f.ranks, uint64(math.Float32bits(around/seed.snr+p.bareness(seed, f.floor)))<<32|uint64(len(f.peaks)))
				f.peaks = append(f.peaks, Peak{Pixel: at, SNR: seed.snr, Island: island, Surroundings: around})
			}
		}
	}
	if math.IsInf(float64(s.Max), -1) {
		s.Max = 0
	}
	s.Peaks = f.clearest()
	s.Skipped.CrowdedPeaks = len(f.peaks) - len(s.Peaks)
	return s, f.describe(&s, beam)
}

// clearest returns a copy of the peaks that a survey has room for.
func (f *Finder) clearest() (kept []Peak) {
	if len(f.peaks) <= maxPeaks {
		return append(kept, f.peaks...)
	}
	slices.Sort(f.ranks)
	for _, rank := range f.ranks[:maxPeaks] {
		kept = append(kept, f.peaks[uint32(rank)])
	}
	return kept
}

// describe gives each peak its trial and its relief.
func (f *Finder) describe(s *Survey, beam dmtime.Beam) error {
	var coded []*Peak
	var at []dmtime.Pixel
	for i := range s.Peaks {
		peak := &s.Peaks[i]
		p := f.planes[peak.Tree]
		if peak.Trial, peak.Relief = p.Centre(peak.Row, peak.Col), p.relief(peak, f.floor); len(p.Subbands) > 0 {
			coded, at = append(coded, peak), append(at, peak.Pixel)
		}
	}
	tokens, err := beam.Tokens(at)
	for i, token := range tokens {
		if trial, ok := f.planes[at[i].Tree].Decode(at[i].Row, at[i].Col, token); ok {
			coded[i].Trial, coded[i].Decoded = trial, true
		} else {
			s.Skipped.InvalidTokens++
		}
	}
	return err
}

func blips(row []float32, colSamples float64) (found []Blip) {
	for col, snr := range row {
		if snr == 0 {
			continue
		}
		if col == 0 || row[col-1] == 0 {
			found = append(found, Blip{From: float64(col) * colSamples})
		}
		last := &found[len(found)-1]
		last.To, last.SNR = float64(col+1)*colSamples, max(last.SNR, snr)
	}
	return found
}
