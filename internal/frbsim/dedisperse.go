package frbsim

import (
	"math"

	"github.com/skybeam/skybeam/frb"
	"github.com/skybeam/skybeam/io/dmtime"
)

// A winner is a pixel's best trial.
type winner struct {
	snr   float32
	token uint32
}

// fillDedispersed writes a chunk of a beam. It dedisperses the beam's whole stream when it is first asked for.
func (s *Simulation) fillDedispersed(chunk, beam int, packed dmtime.Packed) {
	if s.dedispersed[beam] == nil {
		f := s.newFilterbank(beam)
		for i := range s.Search.Trees {
			s.dedispersed[beam] = append(s.dedispersed[beam], f.dedisperse(&s.Search.Trees[i]))
		}
	}
	for tree, rows := range s.dedispersed[beam] {
		t := &s.Search.Trees[tree]
		for row, winners := range rows {
			for col, w := range winners[chunk*t.Cols:][:t.Cols] {
				at := dmtime.Pixel{Tree: tree, Row: row, Col: col}
				if packed.Set(at, w.snr, w.token); s.Painted != nil && w.snr > aboveNoise {
					trial, _ := t.Decode(row, chunk*t.Cols+col, w.token)
					s.Painted(beam, at, s.burstBehind(beam, trial, float64(w.snr)))
				}
			}
		}
	}
}

// burstBehind returns a burst that a trial crosses in its subband, and that is bright enough to give it an S/N, or -1.
func (s *Simulation) burstBehind(beam int, t frb.Trial, snr float64) int {
	for i := range s.signals {
		if p := &s.signals[i]; p.kind == burstKind && snr < 1.2*p.snr[beam]+3 {
			from, to, reach := t.At(t.From)-p.top-t.From*p.sweep, t.At(t.To)-p.top-t.To*p.sweep, 3*p.sigma+t.Width
			if min(from, to) < reach && max(from, to) > -reach {
				return i
			}
		}
	}
	return -1
}

// dedisperse returns a tree's maps of the whole stream, by row. Like a real tree, it sums each small run of channels
// once for a row, and makes the row's trials from those sums.
func (f *filterbank) dedisperse(t *frb.Tree) [][]winner {
	sample := t.Sample()
	n, perRun := len(f.data[0])/sample, f.channel(t.Trigger)/int(t.ColSamples/float64(sample))
	channels, runs := make([][]float32, f.channel(t.Trigger)), make([][]float32, f.channel(t.Trigger)/perRun)
	for c := range channels {
		channels[c] = make([]float32, n)
		for i, v := range f.data[c] {
			channels[c][i/sample] += v
		}
	}
	rows, series := make([][]winner, t.Rows), make([]float32, n)
	for row := range rows {
		rows[row] = make([]winner, len(f.data[0])/int(t.ColSamples))
		delay := t.Sweep(float64(row)+0.5) / float64(sample*len(f.data)) // from one channel to the next
		for i := range runs {
			runs[i] = append(runs[i][:0], channels[(i+1)*perRun-1]...)
			for back := 1; back < perRun; back++ {
				addDelayed(runs[i], channels[(i+1)*perRun-1-back], float64(back)*delay)
			}
		}
		for multiplet := uint32(0); ; multiplet++ {
			trial, ok := t.Decode(row, 0, multiplet<<16) // it is centred on the series' first sample
			if !ok {
				break
			}
			clear(series)
			first, end := f.channel(trial.From), f.channel(trial.To)
			for last := first + perRun - 1; last < end; last += perRun {
				addDelayed(series, runs[last/perRun], 0.5-trial.At((float64(last)+0.5)/float64(len(f.data)))/float64(sample))
			}
			filter(rows[row], series, float32(1/math.Sqrt(f.bandwidth(first, end)*float64(sample))), t.Profiles, multiplet<<16)
		}
	}
	return rows
}

func addDelayed(to, from []float32, delay float64) {
	to = to[min(len(to), max(0, int(math.Round(delay)))):]
	for from = from[:len(to)]; len(to) >= 4 && len(from) >= 4; to, from = to[4:], from[4:] {
		to[0], to[1], to[2], to[3] = to[0]+from[0], to[1]+from[1], to[2]+from[2], to[3]+from[3]
	}
	for i, v := range from {
		to[i] += v
	}
}

// filter tries each profile on a series, which it destroys. The scale gives a sample unit variance.
func filter(row []winner, series []float32, scale float32, profiles int, token uint32) {
	fineBits := int(math.Log2(float64(len(series) / len(row))))
	for profile, z := 1, 1; profile < profiles; profile, z = profile+3, 2*z {
		norm := scale / float32(math.Sqrt(float64(z)))
		var last, lastPair, earlierPair float32
		for i, v := range series {
			time, pair := (i+1)*z-min(z, dcore), v+last
			best := &row[time>>fineBits]
			try := func(profile int, snr float32) {
				if snr > best.snr {
					*best = winner{snr, token | uint32(profile<<8|time&(1<<fineBits-1))}
				}
			}
			if z == 1 {
				try(0, v*norm)
			}
			try(profile, pair*(norm/math.Sqrt2))
			try(profile+1, (pair+lastPair)*(norm*0.40824829))             // weights 1 2 1, whose squares sum to 6
			try(profile+2, (pair+lastPair+earlierPair)*(norm*0.31622777)) // 1 2 2 1, to 10
			series[i/2], last, lastPair, earlierPair = pair, v, pair, lastPair
		}
		series = series[:len(series)/2]
	}
}
