// Command frbscore scores the grouper and the toy rule on simulations, which are never stored.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"

	"github.com/skybeam/skybeam/frb"
	"github.com/skybeam/skybeam/internal/frbsim"
	"github.com/skybeam/skybeam/io/dmtime"
)

func main() {
	o := frbsim.Defaults
	flag.StringVar(&o.Plan, "plan", o.Plan, "small, chord or random")
	flag.IntVar(&o.Beams, "beams", 0, "beams (default: the plan's)")
	flag.Float64Var(&o.Seconds, "seconds", o.Seconds, "of each simulation")
	flag.Float64Var(&o.Bursts, "bursts", o.Bursts, "in a minute")
	flag.Float64Var(&o.Interference, "interference", o.Interference, "episodes in a minute")
	flag.BoolVar(&o.Extreme, "extreme", false, "make very bright bursts, low DMs, and long and loud storms far commoner, and add glitches")
	flag.BoolVar(&o.Dedispersed, "dedispersed", false, "make the maps by dedispersing a filterbank; for short streams of a random plan")
	flag.Uint64Var(&o.Seed, "seed", 11000, "the first seed")
	seeds := flag.Int("seeds", 20, "how many seeds")
	hidden := flag.Bool("hidden", false, "also count the bursts that are under interference as high as they are; takes twice as long")
	flag.Parse()

	var ours, toys, under frbsim.Score
	for range *seeds {
		s := simulate(o)
		rule := toy{Search: s.Search, pixels: make([]float32, s.Search.Pixels())}
		events := s.Group(rule.see)
		ours.Add(s.Truth(), events)
		if toys.Add(s.Truth(), rule.events); *hidden {
			under.Add(simulate(o).Hidden(), events)
		}
		o.Seed++
	}
	fmt.Printf("| Rule | Bursts found | Events that are bursts | First reports |\n|---|---|---|---|\n| skybeam | %v |\n| toy | %v |\n", ours, toys)
	if *hidden {
		fmt.Printf("\nskybeam finds %d of the %d hidden bursts, and %d of the %d others.\n", under.Found, under.Bright, ours.Found-under.Found, ours.Bright-under.Bright)
	}
}

func simulate(o frbsim.Options) *frbsim.Simulation {
	s, err := frbsim.New(o)
	if err != nil {
		log.Fatal(err)
	}
	return s
}

// toy reports each beam's highest pixel in a chunk, if it is above 10.
type toy struct {
	*frb.Search
	pixels []float32 // zero between scans
	events []frb.Event
}

func (t *toy) see(chunk, beam int, maps dmtime.Packed) {
	var best dmtime.Pixel
	snr := float32(10)
	for tree, shape := range t.Shapes {
		m, _ := maps.Map(tree) // from memory
		var found dmtime.Scanned
		pixels := t.pixels[:shape.Pixels()]
		if m.Scan(snr, snr, pixels, &found); found.Max > snr {
			i := slices.Index(pixels, found.Max)
			best, snr = dmtime.Pixel{Tree: tree, Row: i / shape.Cols, Col: i % shape.Cols}, found.Max
		}
		found.Clear(pixels, shape)
	}
	if snr > 10 {
		tokens, _ := maps.Tokens([]dmtime.Pixel{best})
		trial, _ := t.Trees[best.Tree].Decode(best.Row, best.Col, tokens[0])
		t.events = append(t.events, frb.Event{BeamID: t.BeamIDs[beam], Tick: t.Tick(int64(chunk), trial.Arrival), DM: t.DM(trial.Sweep)})
	}
}
