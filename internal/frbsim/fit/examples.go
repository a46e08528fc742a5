package main

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/skybeam/skybeam/frb"
	"github.com/skybeam/skybeam/internal/frbsim"
	"github.com/skybeam/skybeam/io/dmtime"
)

// costs are those of a wrong grade. A flank is a peak of a burst far from its DM. A bright one is the best peak of a
// burst of S/N 12 or more, and a faint one is any other.
type costs struct{ faint, bright, flank, interference float32 }

// Interference in dedispersed maps is the most like a burst, and counts for more.
var usualCosts, dedispersedCosts = costs{2, 16, 1.5, 1}, costs{2, 8, 1.5, 3}

// mostOfASignal bounds the examples of one storm. Those that are kept stand for the rest.
const mostOfASignal = 2000

type example struct {
	features frb.Features
	rfi      bool
	cost     float32
	chirp    bool // and bright enough to be seen in its other beams
}

// collect labels a simulation's peaks by the signal that made each.
func collect(o frbsim.Options) ([]example, error) {
	s, err := frbsim.New(o)
	if err != nil {
		return nil, err
	}
	causes := make([]int32, len(s.Search.BeamIDs)*s.Search.Pixels())
	cause := func(beam int, at dmtime.Pixel) *int32 {
		return &causes[beam*s.Search.Pixels()+s.Search.MaxAt(at)/s.Search.Width]
	}
	s.Painted = func(beam int, at dmtime.Pixel, signal int) { *cause(beam, at) = int32(signal) }
	l := newLabeller(s, o, func(beam int, at dmtime.Pixel) int { return int(*cause(beam, at)) })
	s.Survey(nil, l.next)
	return l.examples(), nil
}

type labeller struct {
	search  *frb.Search
	grouper *frb.Grouper
	chunk   int64
	random  *rand.Rand
	costs   costs

	truth    map[[2]int]frbsim.Truth // by signal and beam
	cause    func(beam int, at dmtime.Pixel) int
	bySignal map[int][]example
}

func newLabeller(s *frbsim.Simulation, o frbsim.Options, cause func(beam int, at dmtime.Pixel) int) *labeller {
	l := &labeller{search: s.Search, random: rand.New(rand.NewPCG(o.Seed, 0)), truth: map[[2]int]frbsim.Truth{}, cause: cause, bySignal: map[int][]example{}}
	if l.costs = usualCosts; o.Dedispersed {
		l.costs = dedispersedCosts
	}
	for _, t := range s.Truth() {
		l.truth[[2]int{t.Signal, slices.Index(s.Search.BeamIDs, t.BeamID)}] = t
	}
	l.grouper = l.start()
	return l
}

// start returns a grouper whose stream starts at the next chunk.
func (l *labeller) start() *frb.Grouper {
	g, late := frb.NewGrouper(l.search, frb.Defaults), l.search.Tick(l.chunk, 0)-l.search.Tick(0, 0)
	g.Grade = func(beam int, at dmtime.Pixel, e frb.Event, f frb.Features) float64 {
		signal := l.cause(beam, at)
		e.Tick += late
		t := l.truth[[2]int{signal, beam}]
		if rfi, cost := l.costs.label(t, e); cost > 0 {
			l.bySignal[signal] = append(l.bySignal[signal], example{slices.Clone(f), rfi, cost, t.Kind == frbsim.ChirpKind && e.SNR >= 12})
		}
		return 1 // no feature depends on a grade
	}
	return g
}

// label gives no cost to a peak that is neither clearly a burst nor clearly far from one.
func (c costs) label(t frbsim.Truth, e frb.Event) (rfi bool, cost float32) {
	switch {
	case t.IsRFI():
		return true, c.interference
	case !t.Matches(e) && e.SNR < 0.85*t.SNR:
		return true, c.flank
	case !t.Matches(e) || e.SNR < t.SNR/2 || e.SNR > 1.2*t.SNR+3:
		return false, 0
	case t.SNR < 12 || e.SNR < 0.8*t.SNR:
		return false, c.faint
	}
	return false, c.bright
}

// next takes a chunk. It spoils the tokens of some, and also shows some without their past, so that the model can do
// without either, and trusts neither over the map.
func (l *labeller) next(surveys []frb.Survey) {
	draw := l.random.Float64()
	for _, survey := range surveys {
		for i := range survey.Peaks {
			p := &survey.Peaks[i]
			t := &l.search.Trees[p.Tree]
			if draw < 0.2 {
				p.Trial, p.Decoded = t.Centre(p.Row, p.Col), false
			} else if draw < 0.3 {
				_, token := t.Nearest(p.Row, p.Col, p.Col, l.random.IntN(len(t.Subbands)), l.random.IntN(t.Profiles), p.Sweep, t.Trigger, p.At(t.Trigger))
				p.Trial, _ = t.Decode(p.Row, p.Col, token)
			}
		}
	}
	l.grouper.Next(surveys)
	if l.random.Float64() < 0.12 {
		l.start().Next(surveys)
	}
	l.chunk++
}

func (l *labeller) examples() (all []example) {
	for _, signal := range slices.Sorted(maps.Keys(l.bySignal)) {
		found := l.bySignal[signal]
		l.random.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
		kept := found[:min(len(found), mostOfASignal)]
		for _, e := range kept {
			e.cost *= float32(len(found)) / float32(len(kept))
			all = append(all, e)
		}
	}
	return all
}

// addChirps makes one of every third burst, by giving it a chirp's other beams. Too few of the simulated ones fall
// in a storm, or have a rare shape.
func addChirps(examples []example) []example {
	r, chirps := rand.New(rand.NewPCG(1, 1)), slices.DeleteFunc(slices.Clone(examples), func(e example) bool { return !e.chirp })
	for _, e := range examples {
		if own := len(e.features) - frb.BeamFeatures; !e.rfi && r.IntN(3) == 0 {
			features := slices.Concat(e.features[:own], chirps[r.IntN(len(chirps))].features[own:])
			examples = append(examples, example{features: features, rfi: true, cost: usualCosts.interference})
		}
	}
	return examples
}
