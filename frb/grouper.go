package frb

import (
	"cmp"
	"maps"
	"runtime"
	"slices"

	"github.com/skybeam/skybeam/io/dmtime"
)

// maxRemembered bounds the reported events that a beam keeps, to know their later views by.
const maxRemembered = 512

// Event is one burst, or one piece of interference, in one beam.
type Event struct {
	BeamID          int32
	Tick            int64 // of its arrival at the bottom of the band
	DM, SNR         float64
	RFIProb         float64
	WidthMs         float64
	LowMHz, HighMHz float64
	Tree            int
	Repeat          bool // it has been reported before, but weaker
}

// The kinds of event.
const (
	Bursts       = "bursts"
	Repeats      = "repeats" // of bursts
	Interference = "interference"
)

// Kind returns what the event is counted among.
func (e Event) Kind() string {
	switch {
	case e.RFIProb >= 0.5:
		return Interference
	case e.Repeat:
		return Repeats
	}
	return Bursts
}

// Report is what a chunk gave.
type Report struct {
	Start, End int64     // ticks
	Events     []Event   // the likeliest bursts first
	BeamMax    []float64 // each beam's highest pixel
	Skipped    Skipped
}

// Counts returns the events of each kind, and what was skipped if anything was.
func (r Report) Counts() map[string]int {
	counts := r.Skipped.Counts()
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	for _, e := range r.Events {
		counts[e.Kind()]++
	}
	return counts
}

// Grouper turns surveys into events. Its memory is bounded, however long the stream.
type Grouper struct {
	// Grade gives a peak its rfi_prob, and may not keep the features. It is the fitted model, unless it is replaced.
	Grade func(beam int, at dmtime.Pixel, e Event, f Features) float64

	search  *Search
	options Options
	chunk   int64
	beams   []beamHistory

	measured Features
}

type beamHistory struct {
	timeline timeline
	tracks   tracks
	reported []*candidate
	held     []*candidate // from the chunk before
}

// NewGrouper returns a grouper that is at the start of a stream.
func NewGrouper(s *Search, o Options) *Grouper {
	g := &Grouper{search: s, options: o, beams: make([]beamHistory, len(s.BeamIDs))}
	values := make([][]float32, len(fitted()))
	g.Grade = func(_ int, _ dmtime.Pixel, _ Event, f Features) float64 { return fitted().RFIProb(f, values) }
	for i := range g.beams {
		g.beams[i].timeline = newTimeline(s)
	}
	return g
}

func (g *Grouper) now() float64 { return float64(g.chunk) * float64(g.search.ChunkSamples) }

// Next takes the surveys of the next chunk, by beam.
func (g *Grouper) Next(surveys []Survey) Report {
	r := Report{Start: g.search.Tick(g.chunk, 0), End: g.search.Tick(g.chunk+1, 0), BeamMax: make([]float64, len(surveys))}
	horizon, seen := g.search.horizon(g.now()), newSightings(g.search, surveys)
	var due []*candidate
	for beam, s := range surveys {
		r.BeamMax[beam] = float64(s.Max)
		r.Skipped.BadPixels += s.Skipped.BadPixels
		r.Skipped.InvalidTokens += s.Skipped.InvalidTokens
		r.Skipped.CrowdedPeaks += s.Skipped.CrowdedPeaks
		b := &g.beams[beam]
		b.timeline.advance(g.search, g.now(), &s)
		b.tracks.advance(g.search, g.now(), &s)
		b.reported = slices.DeleteFunc(b.reported, func(c *candidate) bool { return c.Arrival < horizon })
		if due = append(due, b.sift(g.grade(beam, seen))...); len(s.Peaks) > maxPeaks/4 {
			runtime.Gosched() // a storm takes a while, and on one core a live stream's batches must get through
		}
	}

	// However loud interference is, it comes after every burst. Among sure bursts the brightest comes first.
	const sure = 0.02
	slices.SortStableFunc(due, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(max(a.event.RFIProb, sure), max(b.event.RFIProb, sure)), cmp.Compare(b.event.SNR, a.event.SNR))
	})
	r.Skipped.SurplusEvents = max(0, len(due)-g.options.Top)
	due = due[:len(due)-r.Skipped.SurplusEvents]
	for _, c := range due {
		c.event.Repeat = slices.ContainsFunc(g.beams[c.beam].reported, c.repeats)
		r.Events = append(r.Events, c.event)
	}
	for _, c := range due {
		g.beams[c.beam].remember(c)
	}
	g.chunk++
	return r
}

// Close ends the stream. If any events were waiting for the next chunk, it reports them as that chunk's.
func (g *Grouper) Close() (Report, bool) {
	r := g.Next(make([]Survey, len(g.beams)))
	return r, len(r.Events) > 0
}

func (g *Grouper) grade(beam int, seen *sightings) (graded []*candidate) {
	for i := range seen.surveys[beam].Peaks {
		p := &seen.surveys[beam].Peaks[i]
		c := g.candidate(beam, p)
		c.event.RFIProb = g.Grade(beam, p.Pixel, c.event, g.features(beam, p, seen))
		graded = append(graded, &c)
	}
	return graded
}

// sift returns the candidates that are due, of a chunk's and those that waited for it. One that may still be rising
// waits a chunk, unless it is an early trigger.
func (b *beamHistory) sift(found []*candidate) (due []*candidate) {
	for _, c := range b.held {
		c.open = false
		found = append(found, c)
	}
	b.held = nil
	slices.SortStableFunc(found, func(a, b *candidate) int { return cmp.Compare(b.event.SNR, a.event.SNR) })
	for _, c := range found {
		if explained(c, due) || explained(c, b.reported) || !c.isEarlyTrigger() && explained(c, b.held) {
			continue
		}
		if c.open && !c.isEarlyTrigger() {
			b.held = append(b.held, c)
			continue
		}
		due = append(due, c)
	}
	return due
}

func explained(c *candidate, by []*candidate) bool {
	return slices.ContainsFunc(by, func(b *candidate) bool { return b.event.SNR >= c.event.SNR && b.explains(c) })
}

// remember makes room by forgetting the oldest interference, or failing that the oldest burst.
func (b *beamHistory) remember(c *candidate) {
	if len(b.reported) == maxRemembered {
		oldest := max(0, slices.IndexFunc(b.reported, func(c *candidate) bool { return !c.likeBurst() }))
		b.reported = slices.Delete(b.reported, oldest, oldest+1)
	}
	b.reported = append(b.reported, c)
}
