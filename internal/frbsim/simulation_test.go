package frbsim

import (
	"math"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/frb"
	"github.com/skybeam/skybeam/io/dmtime"
)

func mustNew(t *testing.T, o Options) *Simulation {
	t.Helper()
	s, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTheGrouperMeetsItsTargets(t *testing.T) {
	var score Score
	for seed := range uint64(3) {
		o := Defaults
		o.Seed += seed
		s := mustNew(t, o)
		score.Add(s.Truth(), s.Group(nil))
		if size := s.Chunks * len(s.Search.BeamIDs) * s.Search.Bytes(); size > 200e6 {
			t.Errorf("the default recording has %d bytes", size)
		}
	}
	if score.Bright < 300 || score.recall() < 0.98 || score.purity() < 0.95 || score.firstReports() > 1.1 {
		t.Errorf("found, genuine, first reports: %v", score)
	}
}

// stage returns a simulation of one beam and the given signals. Each is broadband unless it says otherwise.
func stage(t *testing.T, seconds float64, signals ...signal) *Simulation {
	s := mustNew(t, Options{Seed: 7, Plan: "small", Beams: 1, Seconds: seconds})
	for i, p := range signals {
		if p.seed = uint64(i); p.high == 0 {
			p.low, p.high = s.Search.Low, s.Search.High
		}
		s.signals = append(s.signals, p)
	}
	return s
}

func burst(top, sweep, width, snr float64) signal {
	return signal{kind: burstKind, top: top, sweep: sweep, sigma: width / 2.355, snr: []float64{snr}}
}

// wantOneEach checks that each signal is first reported once, as a burst, and that no other burst is. Only an early
// trigger on the fringe of a signal ten times as bright may go before them.
func wantOneEach(t *testing.T, s *Simulation) {
	t.Helper()
	events := slices.DeleteFunc(s.Group(nil), func(e frb.Event) bool { return e.Kind() == frb.Interference })
	for len(events) > 0 && s.Search.Trees[events[0].Tree].Trigger < 1 && events[0].SNR < s.signals[0].snr[0]/10 && !s.Truth()[0].Matches(events[0]) {
		events = events[1:]
	}
	var score Score
	if score.Add(s.Truth(), events); score.Found != score.Bright || score.Genuine != len(events) || score.Firsts != score.Bright {
		t.Errorf("%+v gave %+v", s.Truth(), events)
	}
}

func TestABurstIsOneEventAcrossChunksAndTrees(t *testing.T) {
	for _, snr := range []float64{15, 60, 600} {
		for _, sweep := range []float64{1500, 4090, 4096, 4110} { // tree 0 ends at 4096
			for _, late := range []float64{-40, -10, 0, 12, 60} { // after the start of a chunk
				wantOneEach(t, stage(t, 8, burst(5*1024+late-sweep, sweep, 6, snr)))
			}
		}
	}
}

func TestTwoBurstsInAChunkStayTwo(t *testing.T) {
	for _, second := range []signal{
		burst(1420, 2000, 2, 15), // a repeater's next
		burst(1400, 1500, 2, 15), // their tracks cross
		burst(1340, 2400, 2, 15),
	} {
		wantOneEach(t, stage(t, 5, burst(1300, 2000, 2, 40), second))
	}
}

// A faint burst that crosses a brighter one lies in its bow tie, where it could be taken for a ripple.
func TestBurstsThatCrossStayTwo(t *testing.T) {
	for _, pair := range [][2]signal{
		{burst(1300, 2000, 20, 21), burst(1400, 1860, 1, 20)},
		{burst(1300, 2000, 2, 30), burst(1200, 2170, 24, 18)},
		{burst(1300, 2000, 24, 30), burst(1400, 1830, 2, 22)},
	} {
		wantOneEach(t, stage(t, 5, pair[:]...))
	}
}

// The highest pixel of a wide burst is anywhere along its crest.
func TestAWideBurstHasTheDMOfItsMiddle(t *testing.T) {
	var square float64
	const bursts = 12
	for i := range bursts {
		p := burst(300, 500+7*float64(i), 25, 16)
		p.low, p.high = 500, 700
		s := stage(t, 1, p)
		s.seed = uint64(i)
		off := (s.Group(nil)[0].DM - s.Truth()[0].DM) / s.Search.DM(1)
		square += off * off / bursts
	}
	if rms := math.Sqrt(square); rms > 8 {
		t.Errorf("the sweeps are %.1f samples out", rms)
	}
}

func TestHiddenBurstsAreThoseUnderHigherInterference(t *testing.T) {
	storm := signal{kind: "storm", top: 400, sigma: 100, speckle: 1, snr: []float64{30}}
	s := stage(t, 2, burst(400, 500, 4, 15), storm, burst(400, 1000, 4, 60), burst(900, 500, 4, 15))
	if got := s.Hidden(); len(got) != 1 || got[0].Signal != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAnEarlyTriggerIsSentAtOnce(t *testing.T) {
	const sweep = 12000                        // in trees 3, 4 and 5, which wait for a quarter, a half and all of it
	for _, top := range []float64{600, 1080} { // the second is in its chunk's last column
		s := stage(t, 14, burst(top, sweep, 4, 40))
		g, chunk := frb.NewGrouper(s.Search, frb.Defaults), 0
		var got [][3]int
		s.Survey(nil, func(surveys []frb.Survey) {
			for _, e := range g.Next(surveys).Events {
				got = append(got, [3]int{chunk, e.Tree, slices.Index([]string{frb.Bursts, frb.Repeats}, e.Kind())})
			}
			chunk++
		})
		if want := [][3]int{{3, 3, 0}, {6, 4, 1}, {12, 5, 1}}; !slices.Equal(got, want) {
			t.Errorf("top %g: chunk, tree and repeat are %v, want %v", top, got, want)
		}
	}
}

func TestALaterTreesWeakerFindIsDropped(t *testing.T) {
	p := burst(600, 12000, 4, 60)
	p.low, p.high = 650, 800
	s := stage(t, 14, p)
	g := frb.NewGrouper(s.Search, frb.Defaults)
	var peaks int
	var events []frb.Event
	var loss float32
	s.Survey(nil, func(surveys []frb.Survey) {
		for i := range surveys[0].Peaks { // the later trees are noisier
			surveys[0].Peaks[i].SNR -= loss
		}
		peaks, events, loss = peaks+len(surveys[0].Peaks), append(events, g.Next(surveys).Events...), loss+2
	})
	if peaks < 3 || len(events) != 1 || events[0].Tree != 3 {
		t.Errorf("%d peaks gave %+v", peaks, events)
	}
}

func TestInterferenceAloneGivesFewBursts(t *testing.T) {
	sparse := mustNew(t, Options{Seed: 3, Plan: "chord", Beams: 1, Seconds: 200}) // the storm lasts longer in the maps
	sparse.signals = []signal{{kind: "storm", top: 500, sigma: 100, speckle: 0.02, snr: []float64{14}}}
	for _, s := range []*Simulation{mustNew(t, Options{Seed: 3, Plan: "small", Seconds: 30, Interference: 28}), sparse} {
		events := s.Group(nil)
		if passed := slices.DeleteFunc(slices.Clone(events), func(e frb.Event) bool { return e.Kind() == frb.Interference }); len(events) < 300 || len(passed) > len(events)/100 {
			t.Errorf("%d of %d events passed as bursts", len(passed), len(events))
		}
	}
}

func TestResponseAgreesWithASumOverChannels(t *testing.T) {
	s := stage(t, 1)
	p := signal{top: 100, sweep: 2000, sigma: 2, low: 450, high: 760, index: -1.5}
	for _, band := range []frb.Subband{{To: 1}, {From: 0.25, To: 0.75}} {
		o, high, low := newOverlap(s.Search, &p, band), s.Search.Frequency(band.From), s.Search.Frequency(band.To)
		for _, off := range []float64{0, 5, -20, 300} {
			trial := frb.Trial{Sweep: p.sweep + off, Arrival: p.top + p.sweep + 0.6*off, Width: 8}
			const step, filter = 0.05, 8 / 2.8
			var want float64
			for f := max(low, p.low) + step/2; f < min(high, p.high); f += step {
				x := (1/(f*f) - 1/(800.0*800)) / (1/(400.0*400) - 1/(800.0*800))
				for dt := -20.0; dt < 20; dt += 0.5 {
					late := dt + trial.At(x) - p.top - x*p.sweep
					want += step * 0.5 * math.Pow(f/p.high, p.index) * math.Exp(-late*late/(2*p.sigma*p.sigma)-dt*dt/(2*filter*filter))
				}
			}
			want /= math.Sqrt((high - low) * math.Pi * p.sigma * filter)
			if got := p.response(&o, trial); math.Abs(got/want-1) > 0.08 {
				t.Errorf("%+v, %g off: response %g, want %g", band, off, got, want)
			}
		}
	}
}

// The two ways of making maps share only the meaning of a token.
func TestDedispersedBurstsAreFoundWhereTheyWerePut(t *testing.T) {
	for seed := uint64(1); seed <= 7; seed++ {
		s := mustNew(t, Options{Seed: seed, Plan: "random", Beams: 1, Seconds: 0.5 + 0.1*float64(seed), Dedispersed: true})
		p := burst(100, 0.6*min(s.Search.MaxSweep(), 400), 3, 40)
		p.low, p.high, p.seed = s.Search.Low, s.Search.High, seed
		s.signals = append(s.signals, p)
		want, best := s.Truth()[0], frb.Event{}
		for _, e := range s.Group(nil) {
			if e.SNR > best.SNR {
				best = e
			}
		}
		late, off := float64(best.Tick-want.Tick)/sampleTicks, (best.DM-want.DM)/s.Search.DM(1)
		if math.Abs(late) > 8 || math.Abs(off) > 10 || math.Abs(best.SNR/want.SNR-1) > 0.2 || best.Kind() == frb.Interference {
			t.Errorf("seed %d: %+v gave %+v", seed, want, best)
		}
	}
}

func TestNoiseIsAMaximumWithValidTokens(t *testing.T) {
	s := stage(t, 1)
	beam := dmtime.Packed{Layout: s.Search.Layout, Data: make([]byte, s.Search.Bytes())}
	s.Fill(0, 0, beam.Data)
	tree, high := &s.Search.Trees[0], 0
	for i := range tree.Pixels() {
		at := dmtime.Pixel{Row: i / tree.Cols, Col: i % tree.Cols}
		tokens, _ := beam.Tokens([]dmtime.Pixel{at})
		if _, ok := tree.Decode(at.Row, at.Col, tokens[0]); !ok {
			t.Fatalf("token %#x is invalid", tokens[0])
		}
		if beam.At(at) > 4 {
			high++
		}
	}
	// 25 subbands, 16 profiles and 16 times each pass 4 sigma 3.17e-5 of the time.
	if got, want := float64(high)/float64(tree.Pixels()), 1-math.Pow(1-3.167e-5, 25*16*16); math.Abs(got-want) > 0.015 {
		t.Errorf("%g of the pixels are above 4, want %g", got, want)
	}
}
