package frb

import (
	"math"
)

// falloffSteps are errors in DM, as the columns by which they shift a trial's end, in bands.
var falloffSteps = [...][]float64{{1}, {2, 3}, {4, 6}, {8, 12, 16}, {24, 32, 48}, {64, 96, 128}}

// A bow tie is cut into sectors, which each hold the trials that cross the peak's in one part of the band.
const sectors = 6

// Relief describes the map around a peak. Its heights are shares of the peak's own, measured from the floor.
type Relief struct {
	Falloff [2][len(falloffSteps)]Falloff // below the peak's DM, and above it
	// Beside has the higher and the lower of the two sides of the peak's row, at 1, 2 to 3, and 4 to 7 columns.
	Beside [3][2]float32
	// Clutter is what lies just before the bow tie and just after it, which the peak's own pulse cannot light.
	Clutter [2]Clutter
}

// Falloff is what is left of a bow tie at a band of errors in DM.
type Falloff struct {
	Highest, Mean float32 // of its sectors
	// Ridge is the most that one sector has kept all the way from the peak. A narrow band of interference keeps all
	// of its height in one, and something that only passes by keeps none.
	Ridge float32
	Shown float32 // the share of the sectors that are in the map
}

// Clutter describes a strip of a map.
type Clutter struct {
	Highest, Mean float32
	Lit           float32 // the share that reaches the floor
}

// height returns the share of a peak that a pixel reaches. It has no jump where pixels vanish below the floor.
func height(v, peak, floor float32) float32 {
	return min(1.5, max(0, v-floor)/max(1, peak-floor))
}

// bluntness is lower for a peak that falls off faster.
func (r *Relief) bluntness() float32 {
	below, above := &r.Falloff[0], &r.Falloff[1]
	return max(below[0].Highest, above[0].Highest) + max(below[1].Highest, above[1].Highest)
}

func (p *plane) relief(peak *Peak, floor float32) (r Relief) {
	at := func(lo, hi int) float32 {
		return height(p.highest(peak.Row, peak.Col+lo, peak.Col+hi), peak.SNR, floor)
	}
	for i := range r.Beside {
		before, after := at(1-2<<i, -1<<i), at(1<<i, 2<<i-1)
		r.Beside[i] = [2]float32{max(before, after), min(before, after)}
	}
	for i, side := range [...]int{-1, 1} {
		r.Falloff[i], r.Clutter[i] = p.falloff(peak, side, floor), p.clutter(peak, side, floor)
	}
	return r
}

// falloff follows one side of the bow tie, which holds every trial that crosses the peak's track.
func (p *plane) falloff(peak *Peak, side int, floor float32) (bands [len(falloffSteps)]Falloff) {
	ridges := [sectors]float32{1, 1, 1, 1, 1, 1}
	for band, steps := range falloffSteps {
		f, share := &bands[band], 1/float32(len(steps))
		for _, step := range steps {
			rows := int(math.Ceil(step / p.slope()))
			row, cols := peak.Row+side*rows, p.shift(rows)
			if row < 0 || row >= p.Rows {
				return bands
			}
			var highest, ridge float32
			for i := range ridges {
				near, far := peak.Col+side*(i*cols/sectors-1), peak.Col+side*((i+1)*cols/sectors+1)
				lo, hi := min(near, far), max(near, far)
				h := height(p.highest(row, lo, hi), peak.SNR, floor)
				ridges[i] = min(ridges[i], h)
				highest, ridge, f.Mean = max(highest, h), max(ridge, ridges[i]), f.Mean+h*share/sectors
				if lo+hi >= 0 && lo+hi < 2*p.Cols {
					f.Shown += share / sectors
				}
			}
			f.Highest, f.Ridge = f.Highest+highest*share, f.Ridge+ridge*share
		}
	}
	return bands
}

func (p *plane) span(row, lo, hi int) []float32 {
	if lo, hi = max(0, lo), min(p.Cols, hi+1); row < 0 || row >= p.Rows || lo >= hi {
		return nil
	}
	return p.row(row)[lo:hi]
}

// size returns the bits of a pixel without the sign that a flood gives it. They order as the pixels do.
func size(v float32) uint32 { return math.Float32bits(v) &^ (1 << 31) }

func (p *plane) highest(row, lo, hi int) float32 {
	var best uint32
	for _, v := range p.span(row, lo, hi) {
		best = max(best, size(v))
	}
	return math.Float32frombits(best)
}

// clutter looks at a strip on one side of the bow tie.
func (p *plane) clutter(peak *Peak, side int, floor float32) Clutter {
	const rows, strip = 8, 5
	var best, lit, all uint32
	var sum float32
	for row := -rows; row <= rows; row++ {
		lo := peak.Col + max(0, p.shift(row)) + peak.Breadth + 2
		if side < 0 {
			lo = peak.Col + min(0, p.shift(row)) - peak.Breadth - 1 - strip
		}
		for _, v := range p.span(peak.Row+row, lo, lo+strip-1) {
			best, lit, all, sum = max(best, size(v)), lit+min(1, size(v)), all+1, sum+math.Float32frombits(size(v))
		}
	}
	return Clutter{
		height(math.Float32frombits(best), peak.SNR, floor), height(sum/float32(max(1, lit)), peak.SNR, floor), float32(lit) / float32(max(1, all)),
	}
}
