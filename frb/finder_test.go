package frb

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/io/dmtime"
)

// isPeak reports whether no higher pixel can be reached from one without going below its waterline. No step
// goes to a higher DM and an earlier time, or back.
func isPeak(beam dmtime.Packed, at dmtime.Pixel) bool {
	snr, shape := beam.At(at), beam.Shapes[0]
	reached, next := map[dmtime.Pixel]bool{at: true}, []dmtime.Pixel{at}
	for ; len(next) > 0; next = next[1:] {
		for i := range 9 {
			p := dmtime.Pixel{Row: next[0].Row + i/3 - 1, Col: next[0].Col + i%3 - 1}
			if i == 2 || i == 6 || min(p.Row, p.Col) < 0 || p.Row >= shape.Rows || p.Col >= shape.Cols || reached[p] || beam.At(p) < waterline(snr, 6) {
				continue
			}
			if v := beam.At(p); v > snr || v == snr && beam.MaxAt(p) < beam.MaxAt(at) {
				return false
			}
			reached[p], next = true, append(next, p)
		}
	}
	return true
}

func TestPeaksAgreeWithBruteForce(t *testing.T) {
	d := chord()
	d.Plan = "{toplevel_tree_rank: 12, nt_in: 2048, ntrees: 1, trees: [{primary_tree_index: 0, early_trigger_level: 0, ndm_out: 64, nt_out: 32}]}"
	s, r := mustParse(t, d, 0), rand.New(rand.NewPCG(1, 1))
	finder, total := NewFinder(s, Defaults), 0
	for round := range 200 {
		beam := blank(s)
		for range r.IntN(8) { // ragged ridges, with ties
			row, col, snr := r.IntN(64), r.IntN(32), 8+20*r.Float64()
			for step := 0; step < 25 && row < 64 && col >= 0 && col < 32; step++ {
				beam.Set(dmtime.Pixel{Row: row, Col: col}, float32(math.Round(snr)), 0)
				row, col, snr = row+r.IntN(2), col+r.IntN(3)-1, snr*math.Exp(r.NormFloat64()/6)
			}
		}
		var got, want []int
		for i := range s.Pixels() {
			if at := (dmtime.Pixel{Row: i / 32, Col: i % 32}); beam.At(at) >= 10 && isPeak(beam, at) {
				want = append(want, i)
			}
		}
		for _, p := range mustSurvey(t, finder, beam).Peaks {
			got = append(got, p.Row*32+p.Col)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("round %d: peaks at %v, want %v", round, got, want)
		}
		total += len(want)
	}
	if total < 500 {
		t.Errorf("only %d peaks were compared", total)
	}
}

func TestBadPixelsAreCountedAndSkipped(t *testing.T) {
	s := mustParse(t, chord(), 0)
	beam := blank(s)
	for col, v := range []float64{math.NaN(), 15, math.Inf(1), math.Inf(-1)} {
		beam.Set(dmtime.Pixel{Tree: 2, Row: 9, Col: 20 + col}, float32(v), 0)
	}
	got := mustSurvey(t, NewFinder(s, Defaults), beam)
	if len(got.Peaks) != 1 || got.Peaks[0].SNR != 15 || got.Max != 15 || got.Skipped != (Skipped{BadPixels: 3}) {
		t.Errorf("got %+v", got)
	}
	for i := range beam.Data {
		beam.Data[i] = 0xff
	}
	if got := mustSurvey(t, NewFinder(s, Defaults), beam); got.Max != 0 || got.Skipped.BadPixels != s.Pixels() {
		t.Errorf("a beam of NaN gave %+v", got)
	}
}

// noisy returns a beam in which a share of the first rows of each tree is above the threshold.
func noisy(s *Search, seed uint64, share float64, rows int) dmtime.Packed {
	beam, r := blank(s), rand.New(rand.NewPCG(seed, 1))
	for tree, shape := range s.Shapes {
		pixels := beam.Data[s.MaxAt(dmtime.Pixel{Tree: tree}):]
		for i := range shape.Pixels() {
			snr := 3 + r.Float32()
			if i < rows*shape.Cols && r.Float64() < share {
				snr = 10 + 30*r.Float32()
			}
			dmtime.Put(pixels[i*s.Width:][:s.Width], snr)
		}
	}
	return beam
}

func TestAStormCannotCrowdOutAFainterBurst(t *testing.T) {
	s, o := mustParse(t, chord(), 0), Options{Threshold: 10, Top: 3}
	stormy, finder := noisy(s, 1, 0.1, 400), NewFinder(s, o)
	other := mustSurvey(t, finder, stormy)
	for i, snr := range []float32{7, 9, 13, 9.5, 7} {
		stormy.Set(dmtime.Pixel{Row: 2998 + i, Col: 59 + i/2}, snr, 0x004E0003)
	}
	r := NewGrouper(s, o).Next([]Survey{other, mustSurvey(t, finder, stormy)})
	if e := r.Events[0]; len(r.Events) != 3 || e.SNR != 13 || e.Kind() != Bursts || r.Skipped.CrowdedPeaks == 0 || r.Skipped.SurplusEvents == 0 {
		t.Errorf("got %+v", r)
	}
}

func TestLoudLonePixelsCannotCrowdOutAFainterBurst(t *testing.T) {
	s := mustParse(t, chord(), 0)
	beam := blank(s)
	for i := range 2 * maxPeaks {
		beam.Set(dmtime.Pixel{Tree: i % 3, Row: 5 * i, Col: 7 * i % 64}, 60, 0)
	}
	for i, snr := range []float32{7, 9, 13, 9.5, 7} {
		beam.Set(dmtime.Pixel{Row: 2998 + i, Col: 59 + i/2}, snr, 0x004E0003)
	}
	got := mustSurvey(t, NewFinder(s, Defaults), beam)
	if got.Skipped.CrowdedPeaks != maxPeaks+1 || !slices.ContainsFunc(got.Peaks, func(p Peak) bool { return p.SNR == 13 }) {
		t.Errorf("the burst is among the %d peaks that were left out", got.Skipped.CrowdedPeaks)
	}
}

// A storm takes minutes to pass through CHORD's maps, and may leave only one pixel in a chunk.
func TestALonePeakIsDoubtedForTheStormBeforeIt(t *testing.T) {
	s := mustParse(t, chord(), 0)
	beam, finder, r := blank(s), NewFinder(s, Defaults), rand.New(rand.NewPCG(1, 1))
	stormy, calm := NewGrouper(s, Defaults), NewGrouper(s, Defaults)
	var doubt float64 // of the latest peak, which may then be dropped as more of the same storm
	grade := stormy.Grade
	stormy.Grade = func(beam int, at dmtime.Pixel, e Event, f Features) float64 {
		doubt = grade(beam, at, e, f)
		return doubt
	}
	const chunks, start = 200, 700
	for chunk := range chunks {
		var lit []dmtime.Pixel
		for i, tree := range s.Trees {
			col := 1 + r.IntN(tree.Cols-2)
			sweep := (float64(chunk*s.ChunkSamples) + float64(col)*tree.ColSamples - start - 200*r.Float64()) / tree.Trigger
			if row := int(math.Floor((sweep - tree.Sweep(0)) / tree.RowSweep)); row >= 0 && row < tree.Rows {
				lit = append(lit, dmtime.Pixel{Tree: i, Row: row, Col: col})
				beam.Set(lit[len(lit)-1], 10.5+r.Float32(), 0x005A0000)
			}
		}
		surveys := []Survey{mustSurvey(t, finder, beam), {}}
		for _, at := range lit {
			beam.Set(at, 0, 0)
		}
		if stormy.Next(surveys); chunk < chunks-1 {
			calm.Next(make([]Survey, 2))
		} else if alone := calm.Next(surveys).Events; len(alone) != 1 || doubt < max(0.1, 100*alone[0].RFIProb) || alone[0].Kind() != Bursts {
			t.Errorf("after a storm its rfi_prob is %g, and alone it is %+v", doubt, alone)
		}
	}
}

func TestTheModelTakesEveryFeature(t *testing.T) {
	s := mustParse(t, chord(), 0)
	beam, g := blank(s), NewGrouper(s, Defaults)
	beam.Set(dmtime.Pixel{Row: 99, Col: 9}, 12, 0)
	survey := mustSurvey(t, NewFinder(s, Defaults), beam)
	m := meter{Peak: &survey.Peaks[0]}
	m.otherBeams(coincidence{})
	if g.Next([]Survey{survey, {}}); len(g.measured)+1 != len(fitted()[0][0]) || len(m.features) != BeamFeatures {
		t.Errorf("there are %d features, %d of other beams; correct BeamFeatures, and run go generate", len(g.measured), len(m.features))
	}
}

func TestMemoryIsBounded(t *testing.T) {
	s, r := mustParse(t, chord(), 0), rand.New(rand.NewPCG(1, 1))
	g := NewGrouper(s, Defaults)
	for range 1760 { // an hour
		survey := Survey{Undispersed: []Blip{{0, 16, 9}}}
		for range 4 {
			at := dmtime.Pixel{Row: r.IntN(4096), Col: r.IntN(128)}
			survey.Peaks = append(survey.Peaks, Peak{Pixel: at, SNR: 12, Trial: s.Trees[0].Centre(at.Row, at.Col), Island: Island{Breadth: 1}, Surroundings: 6})
		}
		g.Next([]Survey{survey, {}})
	}
	b := g.beams[0]
	if l := b.timeline; len(b.reported) > maxRemembered || len(l.undispersed) > 260 || len(l.bins) > timelineBins+20 || len(b.held) > 4 || len(b.tracks.all) > pastTracks+4 {
		t.Errorf("a beam keeps %d events, %d blips, %d bins, %d peaks and %d tracks", len(b.reported), len(l.undispersed), len(l.bins), len(b.held), len(b.tracks.all))
	}
}

func BenchmarkChunk(b *testing.B) {
	s := mustParse(b, chord(), 0)
	for name, share := range map[string]float64{"noise": 0, "1% loud": 0.01, "3% loud": 0.03, "10% loud": 0.1, "all loud": 1} {
		beam, finder, g := noisy(s, 1, share, 4096), NewFinder(s, Defaults), NewGrouper(s, Defaults)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(2 * s.Pixels() * s.Width))
			for b.Loop() {
				g.Next([]Survey{mustSurvey(b, finder, beam), mustSurvey(b, finder, beam)})
			}
		})
	}
}
