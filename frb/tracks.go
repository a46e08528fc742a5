package frb

import (
	"cmp"
	"math"
	"slices"
)

// A beam keeps the strongest tracks of each past chunk, up to a total.
const tracksOfAChunk, pastTracks = 24, 256

// A track is a peak's path through its subband, with times from the start of the stream.
type track struct {
	top, sweep float64
	from, to   float64
	width      float64
	snr        float32
}

func trackOf(t *Tree, p *Peak, now float64) track {
	width := p.Width
	if !p.Decoded {
		width = float64(max(1, p.Breadth)) * t.ColSamples
	}
	return track{now + p.At(0), p.Sweep, p.From, min(p.To, t.Trigger), width, p.SNR}
}

// tracks has a beam's recent peaks and hints, from all trees. A ridge of interference, or a bright burst's bow tie,
// leaves one in each map that it passes through, and they all cross.
type tracks struct {
	all  []track
	past int // those before it are from earlier chunks
}

// advance adds the survey of the chunk that starts now.
func (t *tracks) advance(s *Search, now float64, survey *Survey) {
	if last := t.all[t.past:]; len(last) > tracksOfAChunk {
		slices.SortStableFunc(last, func(a, b track) int { return cmp.Compare(b.snr, a.snr) })
		t.all = t.all[:t.past+tracksOfAChunk]
	}
	t.all = slices.Delete(t.all, 0, max(0, len(t.all)-pastTracks))
	t.past = len(t.all)
	for i := range survey.Peaks {
		t.all = append(t.all, trackOf(&s.Trees[survey.Peaks[i].Tree], &survey.Peaks[i], now))
	}
	for _, h := range survey.Hints {
		tree := &s.Trees[h.Tree]
		t.all = append(t.all, trackOf(tree, &Peak{SNR: h.SNR, Trial: tree.Centre(h.Row, h.Col)}, now))
	}
}

// smears divide the tracks that cross one by their difference in DM, as the widths by which it would smear that one.
var smears = [...]float64{-16, -4, -1, 1, 4, 16}

// A crossing describes the other tracks that meet one in its subband.
type crossing struct {
	highest       [len(smears) + 1]float32
	lower, higher int   // those at other DMs that are at least half as high
	strongest     track // at another DM
	// What they would give the track's trial: at most, if they are pulses that fill their subbands, and if they are
	// narrow bands of interference.
	flank, ridge float32
	// The highest of those that pass close by instead, and how many are at least half as high.
	passing float32
	passers int
}

func (t *tracks) crossing(own track) (c crossing) {
	for i := range t.all {
		other := &t.all[i]
		off, late, blur := other.sweep-own.sweep, other.top-own.top, 0.6*(own.width+other.width)
		reach := 16 * blur
		if 2*math.Abs(late+off*(own.from+own.to)/2) > 2*reach+math.Abs(off)*(own.to-own.from) || *other == own {
			continue // as nearly all do, it stays far away through the whole subband
		}
		from, to := max(own.from, other.from), min(own.to, other.to)
		first, last := late+from*off, late+to*off
		if first > last {
			first, last = last, first
		}
		if first > reach || last < -reach {
			continue
		}
		peer := 0
		if other.snr >= own.snr/2 {
			peer = 1
		}
		if from >= to || first > blur || last < -blur {
			c.passing, c.passers = max(c.passing, other.snr), c.passers+peer
			continue
		}
		zone, _ := slices.BinarySearch(smears[:], off*(own.to-own.from)/own.width)
		c.highest[zone] = max(c.highest[zone], other.snr)
		shared, smeared := (to-from)/math.Sqrt((own.to-own.from)*(other.to-other.from)), math.Abs(off)*(to-from)
		response := shared * math.Sqrt(2*own.width*other.width/(own.width*own.width+other.width*other.width+smeared*smeared/2))
		switch {
		case zone < len(smears)/2:
			c.lower += peer
		case zone > len(smears)/2:
			c.higher += peer
		default:
			continue
		}
		c.flank = max(c.flank, other.snr*float32(response))
		if other.width <= 2*own.width && own.width <= 2*other.width {
			c.ridge = max(c.ridge, other.snr*float32(min(1, math.Sqrt((other.to-other.from)/(own.to-own.from)))))
		}
		if other.snr > c.strongest.snr {
			c.strongest = *other
		}
	}
	return c
}
