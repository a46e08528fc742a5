package frb

import "math"

// Features are what the classifier sees of a peak. Each is bounded and has no unit, so that one model serves every
// band and plan, with tokens or without.
type Features []float32

// BeamFeatures is the number of features, at the end, that say what the other beams saw.
const BeamFeatures = 9

// A meter measures a peak of the latest chunk.
type meter struct {
	*Peak
	search   *Search
	tree     *Tree
	floor    float32
	features Features
}

func (m *meter) add(features ...float32) { m.features = append(m.features, features...) }

func (m *meter) height(snr float32) float32 { return height(snr, m.SNR, m.floor) }

// octaves maps the values from 1 to most on to those from 0 to 1. A float's bits serve as its logarithm, which they
// are at each power of two.
func octaves[T int | float32 | float64](v T, most float32) float32 {
	const one = 127 << 23
	top := int32(math.Float32bits(most)) - one
	return float32(min(max(int32(math.Float32bits(float32(v))), one)-one, top)) / float32(top)
}

// features reuses the memory of the last that it returned.
func (g *Grouper) features(beam int, p *Peak, seen *sightings) Features {
	m := meter{Peak: p, search: g.search, tree: &g.search.Trees[p.Tree], floor: g.options.Floor(), features: g.measured[:0]}
	m.add(octaves(p.SNR/8, 16), m.floor/p.SNR)
	m.shape()
	m.expectedShape()
	m.crowding(seen, beam)
	m.otherDMs(&g.beams[beam].timeline, g.now())
	m.crossings(&g.beams[beam].tracks, g.now())
	m.otherBeams(seen.coincidence(beam, p))
	g.measured = m.features
	return m.features
}

// shape is how S/N falls off with DM, and how much of that the map has room to show.
func (m *meter) shape() {
	t := m.tree
	for _, side := range m.Falloff {
		for _, f := range side {
			m.add(f.Highest, f.Mean, f.Ridge, f.Shown)
		}
	}
	for _, sides := range m.Beside {
		m.add(sides[:]...)
	}
	m.add(octaves(1+t.shift(m.Below), 256), octaves(1+t.shift(m.Above), 256), octaves(m.Breadth, 32))
	m.add(m.height(m.AtStart), m.height(m.AtEnd), m.height(m.AtEdge))
	m.add(octaves(1+m.Col, 32), octaves(t.Cols-m.Col, 32), octaves(1+t.shift(m.Row), 32), octaves(1+t.shift(t.Rows-1-m.Row), 32))
}

// expectedShape is the bow tie that a pulse with the token's width and subband would have.
func (m *meter) expectedShape() {
	t := m.tree
	m.add(octaves(m.Sweep*t.Trigger/t.ColSamples/float64(m.Breadth), 64))
	if !m.Decoded {
		m.add(0, 0, 0, 0, 0, 0, 0)
		return
	}
	// An error in DM smears the pulse by its delay across the middle half of the subband's channels, and S/N then
	// falls as the square root of the width.
	high, low := m.search.Frequency(m.From), m.search.Frequency(m.To)
	spread := m.search.Fraction((high+3*low)/4) - m.search.Fraction((3*high+low)/4)
	left := func(cols float64) float32 {
		smear := 2 * spread * cols * t.ColSamples / t.Trigger / m.Width
		return m.height(m.SNR / float32(math.Sqrt(math.Sqrt(1+smear*smear))))
	}
	m.add(1, left(2), left(12), octaves(16*m.Width/t.ColSamples, 256), octaves(m.Sweep*spread/m.Width, 256))
	m.add(float32((m.To-m.From)/t.Trigger), octaves(m.Width/float64(t.Sample()), 64))
}

// crowding is how much else is near the peak, in its map, and in its beam.
func (m *meter) crowding(seen *sightings, beam int) {
	for _, c := range m.Clutter {
		m.add(c.Highest, c.Mean, float32(math.Sqrt(float64(c.Lit))))
	}
	m.add(m.height(m.Surroundings))
	survey := &seen.surveys[beam]
	m.add(octaves(seen.counts[beam][m.Tree], 64), octaves(len(survey.Peaks)+len(survey.Hints)+survey.Skipped.CrowdedPeaks, 1024))
	// A burst has few peers, which are peaks about as high, and fewer that are as sharp too.
	var peers, sharp, sharpInTree int
	for i := range survey.Peaks {
		if p := &survey.Peaks[i]; p.SNR >= 0.7*m.SNR {
			if peers++; p.bluntness() <= m.bluntness()+0.3 {
				if sharp++; p.Tree == m.Tree {
					sharpInTree++
				}
			}
		}
	}
	m.add(octaves(peers, 64), octaves(sharp, 64), octaves(sharpInTree, 16))
}

// otherDMs is what the beam has seen at the same time, far from the peak's DM.
func (m *meter) otherDMs(l *timeline, now float64) {
	t := m.tree
	// Interference is not dispersed, so whatever it gives a trial, it gave DM 0 while that trial was in its subband.
	slack := m.Width + 2*t.ColSamples
	from, to := now+m.At(m.From)-slack, now+m.At(min(m.To, t.Trigger))+slack
	m.add(m.height(l.undispersedIn(from, to, m.SNR)), octaves((to-from)/t.ColSamples, 4096))
	m.add(l.litShare(from, to), l.litShare(from-4*l.binSamples, to+4*l.binSamples))

	centre := t.Centre(m.Row, m.Col)
	top, own := now+centre.At(0), l.band(centre.Sweep)
	m.add(m.height(l.undispersedIn(top-slack, top+slack, m.SNR)))
	for _, reach := range [...]float64{t.ColSamples, 4 * l.binSamples} {
		p := l.profile(top-reach, top+reach)
		m.add(m.height(p.highest(own-3, own-1)), m.height(p.highest(own-8, own-3)), m.height(p.highest(0, own-8)))
		m.add(m.height(p.highest(own+2, timelineBands)), octaves(1+p.reaching(0.7*m.SNR, own), 16), octaves(p.highest(0, timelineBands)/m.SNR, 8))
	}
}

// crossings is what the beam has seen of trials that cross the peak's, in any tree, in this chunk or lately.
func (m *meter) crossings(t *tracks, now float64) {
	c := t.crossing(trackOf(m.tree, m.Peak, now))
	ratio := func(snr float32) float32 { return octaves(4*snr/m.SNR, 16) }
	for _, snr := range c.highest {
		m.add(ratio(snr))
	}
	m.add(ratio(c.flank), ratio(c.ridge), ratio(c.passing), octaves(1+c.lower, 16), octaves(1+c.higher, 16), octaves(1+c.passers, 32))
	m.add(octaves(16*c.strongest.width/m.Width, 256), float32(c.strongest.to-c.strongest.from))
}

// otherBeams is the coincidence across beams.
func (m *meter) otherBeams(c coincidence) {
	best := c.peaks[0]
	m.add(m.SNR/best, c.peaks[1]/best, c.peaks[2]/best, c.peaks[4]/best, c.apart/best, octaves(c.alike, 16))
	m.add(c.cells[2]/c.cells[0], c.cells[4]/c.cells[0], octaves(c.nearby, 16))
}
