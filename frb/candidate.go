package frb

import "math"

// A candidate is a graded peak, whose times are from the start of the stream.
type candidate struct {
	Trial
	event Event
	beam  int
	chunk int64
	tree  *Tree
	// blurSweep and blurTime are how far the trial may be from the pulse's own track.
	blurSweep, blurTime float64
	resolution          float64 // the error in sweep that smears the token's filter by its width
	open                bool    // it may still be rising at the end of its chunk
	cut                 bool    // its island runs off the map, so it may be wider than it looks
}

func (g *Grouper) candidate(beam int, p *Peak) candidate {
	s, t := g.search, &g.search.Trees[p.Tree]
	c := candidate{
		Trial: t.crest(p), beam: beam, chunk: g.chunk, tree: t, open: p.AtEnd >= 0.85*p.SNR-1, cut: max(p.AtStart, p.AtEnd, p.AtEdge) > 0,
		blurSweep: float64(1+max(p.Below, p.Above)) * t.RowSweep, blurTime: p.Width + t.ColSamples,
	}
	c.event = Event{
		BeamID: s.BeamIDs[beam], Tick: s.Tick(g.chunk, c.Arrival), DM: s.DM(c.Sweep), SNR: float64(p.SNR),
		WidthMs: p.Width * s.SampleMs, LowMHz: s.Frequency(p.To), HighMHz: s.Frequency(p.From), Tree: p.Tree,
	}
	if p.Decoded { // a wide filter may not be tried in every column, so its island can be too small
		c.resolution = p.Width / (p.To - p.From)
		c.blurSweep, c.open = max(c.blurSweep, c.resolution), c.open || float64(t.Cols-1-p.Col)*t.ColSamples < p.Width/2
	} else { // the pixel lags the pulse by a width that is unknown
		c.blurTime += float64(p.Breadth-1) * t.ColSamples
	}
	c.Arrival += g.now()
	return c
}

// crest returns a peak's trial. Noise decides which pixel of a broad peak is the highest, so if the middle of the
// island is in another row, the trial is turned to that DM about the middle of its subband.
func (t *Tree) crest(p *Peak) Trial {
	trial := p.Trial
	if math.Abs(float64(p.Middle)) > 0.5 {
		trial.Sweep = t.Sweep(float64(p.Row) + 0.5 + float64(p.Middle))
		trial.Arrival += (1 - (p.From+min(p.To, t.Trigger))/2) * (trial.Sweep - p.Sweep)
	}
	return trial
}

func (c *candidate) likeBurst() bool { return c.event.Kind() != Interference }

func (c *candidate) isEarlyTrigger() bool { return c.tree.Trigger < 1 && c.likeBurst() }

// crosses reports whether two tracks meet in the part of the band that both trees search. The trials that cross a
// pulse's track, and so take some of its power, are its bow tie.
func (c *candidate) crosses(other *candidate) bool {
	half := min(c.tree.Trigger, other.tree.Trigger) / 2
	return math.Abs(c.At(half)-other.At(half)) <= c.blurTime+other.blurTime+half*math.Abs(c.Sweep-other.Sweep)
}

// explains reports whether a weaker candidate is another view of c.
func (c *candidate) explains(weaker *candidate) bool {
	if !c.crosses(weaker) {
		return false
	}
	off := math.Abs(c.Sweep - weaker.Sweep)
	// The classifier knows of the tracks that cross a peak. If it still sees a clear burst, only the errors in DM count.
	distinct := weaker.event.RFIProb < 0.3 && weaker.event.SNR >= c.event.SNR/8
	switch {
	case weaker.likeBurst() && !c.likeBurst():
		// Interference is smeared over DM, and must not take with it a burst that it only crosses.
		fringe := !distinct && weaker.event.SNR < c.event.SNR/4 && off <= 8*weaker.blurSweep
		return fringe || off <= 2*min(c.blurSweep, weaker.blurSweep)
	case distinct && c.chunk == weaker.chunk && c.tree == weaker.tree: // the map shows a valley between them
		return off <= max(min(c.blurSweep, weaker.blurSweep), 2*max(c.resolution, weaker.resolution)+c.tree.RowSweep)
	case distinct:
		return off <= 2*max(c.blurSweep, weaker.blurSweep)
	case off <= 2*(c.blurSweep+weaker.blurSweep):
		return true
	}
	// Beyond that, a sharp peak is a burst of its own. A blunt one belongs to c if it is faint enough: once the
	// pulse is smeared, its S/N falls at least as the square root of the error in DM.
	const noise = 3
	blunt := !weaker.likeBurst() || off <= 8*weaker.blurSweep || weaker.cut && weaker.blurTime > c.blurTime
	return blunt && weaker.event.SNR <= c.event.SNR*math.Sqrt(2*c.blurSweep/off)+noise
}

// repeats reports whether c is a stronger find of an earlier event. A burst is still news if all that went before
// it was graded as interference, or was a faint part of its bow tie at another DM.
func (c *candidate) repeats(before *candidate) bool {
	if before.event.SNR >= c.event.SNR || c.likeBurst() && !before.likeBurst() {
		return false
	}
	alike := before.event.SNR >= c.event.SNR/2 || math.Abs(c.Sweep-before.Sweep) <= 4*c.blurSweep
	return alike && c.explains(before)
}
