package frbsim

import (
	"math"
	"slices"

	"github.com/skybeam/skybeam/io/dmtime"
)

// Hidden returns the bursts whose own pixels, in the tree for the whole band, would be as high without them. It uses
// up a simulation that has not begun.
func (s *Simulation) Hidden() (hidden []Truth) {
	type place struct {
		burst int
		dmtime.Pixel
	}
	bursts, places := slices.DeleteFunc(s.Truth(), Truth.IsRFI), map[[2]int][]place{} // by chunk and beam
	for i, b := range bursts {
		for _, at := range s.pixelsOf(&s.signals[b.Signal]) {
			cols := s.Search.Trees[at.Tree].Cols
			in := [2]int{at.Col / cols, slices.Index(s.Search.BeamIDs, b.BeamID)}
			at.Col %= cols
			places[in] = append(places[in], place{i, at})
		}
	}
	s.signals = slices.DeleteFunc(s.signals, func(p signal) bool { return p.kind == burstKind })
	under, maps := make([]float64, len(bursts)), dmtime.Packed{Layout: s.Search.Layout, Data: make([]byte, s.Search.Bytes())}
	for chunk := range s.Chunks {
		for beam := range s.Search.BeamIDs {
			s.Fill(chunk, beam, maps.Data)
			for _, p := range places[[2]int{chunk, beam}] {
				under[p.burst] = max(under[p.burst], float64(maps.At(p.Pixel)))
			}
		}
	}
	for i, b := range bursts {
		if under[i] >= b.SNR {
			hidden = append(hidden, b)
		}
	}
	return hidden
}

// pixelsOf returns those in which a pulse's best filter may end, and their neighbours. Columns run on from chunk to chunk.
func (s *Simulation) pixelsOf(p *signal) (pixels []dmtime.Pixel) {
	for i := range s.Search.Trees {
		t := &s.Search.Trees[i]
		own, arrival := int(math.Floor((p.sweep-t.Sweep(0))/t.RowSweep)), p.top+p.sweep
		for row := max(0, own-1); row <= min(t.Rows-1, own+1) && t.Trigger == 1; row++ {
			for col := max(0, int(arrival/t.ColSamples)-1); col <= int((arrival+2*p.sigma)/t.ColSamples)+1; col++ {
				pixels = append(pixels, dmtime.Pixel{Tree: i, Row: row, Col: col})
			}
		}
	}
	return pixels
}
