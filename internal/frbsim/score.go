package frbsim

import (
	"fmt"
	"slices"

	"github.com/skybeam/skybeam/frb"
	"github.com/skybeam/skybeam/io/dmtime"
)

// Survey runs a simulation through the finder, and yields each chunk's surveys. Unless see is nil, it is shown the
// maps too.
func (s *Simulation) Survey(see func(chunk, beam int, maps dmtime.Packed), yield func([]frb.Survey)) {
	finder, surveys := frb.NewFinder(s.Search, frb.Defaults), make([]frb.Survey, len(s.Search.BeamIDs))
	maps := dmtime.Packed{Layout: s.Search.Layout, Data: make([]byte, s.Search.Bytes())}
	for chunk := range s.Chunks {
		for beam := range surveys {
			if s.Fill(chunk, beam, maps.Data); see != nil {
				see(chunk, beam, maps)
			}
			surveys[beam], _ = finder.Survey(maps) // only reading can fail
		}
		yield(surveys)
	}
}

// Group returns the events of a simulation. See is as for Survey.
func (s *Simulation) Group(see func(chunk, beam int, maps dmtime.Packed)) (events []frb.Event) {
	g := frb.NewGrouper(s.Search, frb.Defaults)
	s.Survey(see, func(surveys []frb.Survey) { events = append(events, g.Next(surveys).Events...) })
	last, _ := g.Close()
	return append(events, last.Events...)
}

// Score compares the events whose rfi_prob is under 0.5 with the truth.
type Score struct {
	Bright, Found   int // bursts of S/N 12 or more in a beam, and those that have an event
	Events, Genuine int // events, and those that count for a burst
	Seen, Firsts    int // bursts that have an event, and their events that are not repeats
}

// Add scores a stream.
func (s *Score) Add(truth []Truth, events []frb.Event) {
	events = slices.DeleteFunc(slices.Clone(events), func(e frb.Event) bool { return e.Kind() == frb.Interference })
	genuine := make([]bool, len(events))
	for _, t := range truth {
		if t.IsRFI() {
			continue
		}
		found := 0
		for i, e := range events {
			if t.Matches(e) {
				if found = 1; !e.Repeat && !genuine[i] { // two bursts may be within reach of each other's events
					s.Firsts++
				}
				genuine[i] = true
			}
		}
		if s.Seen += found; t.SNR >= 12 {
			s.Bright, s.Found = s.Bright+1, s.Found+found
		}
	}
	s.Events += len(events)
	s.Genuine += len(slices.DeleteFunc(genuine, func(is bool) bool { return !is }))
}

func (s Score) recall() float64 { return float64(s.Found) / float64(s.Bright) }

func (s Score) purity() float64 { return float64(s.Genuine) / float64(s.Events) }

func (s Score) firstReports() float64 { return float64(s.Firsts) / float64(s.Seen) }

// String gives the share of the bright bursts that were found, the share of the events that are bursts, and the mean
// number of first reports of a burst that was seen.
func (s Score) String() string {
	return fmt.Sprintf("%.1f%% of %d | %.1f%% of %d | %.3f", 100*s.recall(), s.Bright, 100*s.purity(), s.Events, s.firstReports())
}
