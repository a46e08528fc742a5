package frb

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/skybeam/skybeam/io/dmtime"
)

// A plane is the part of one out_max that reaches the floor, and zero elsewhere. The pixels that a flood has taken
// are negated.
type plane struct {
	*Tree
	pixels  []float32
	scanned dmtime.Scanned
	cells   []float32 // the highest pixel of each
	high    []uint32  // for each cell, a bit for each row that reaches the bar
	bar     float32   // the least S/N of a seed
	shear   int       // the most columns by which a ridge moves from one row to the next

	seeds []seed
	stack []seed
}

type spot struct{ row, col int32 }

type seed struct {
	snr float32
	spot
}

func newPlane(t *Tree) *plane {
	p := &plane{Tree: t, pixels: make([]float32, t.Pixels()), cells: make([]float32, cellsOf(t.Shape).Pixels())}
	p.high, p.shear = make([]uint32, len(p.cells)), t.shift(1)
	return p
}

func (p *plane) row(row int) []float32 { return p.pixels[row*p.Cols:][:p.Cols] }

// load scans a map. The known S/N is the beam's highest so far.
func (p *plane) load(m dmtime.Map, floor, bar, known float32) {
	if len(p.scanned.Lit) > 0 {
		p.scanned.Clear(p.pixels, p.Shape)
		clear(p.cells)
		clear(p.high)
	}
	m.Scan(floor, known, p.pixels, &p.scanned)
	across := cellsOf(p.Shape).Cols
	for _, run := range p.scanned.Lit {
		i := int(run.Row)/cellRows*across + int(run.Col)/cellCols
		if p.cells[i] = math.Float32frombits(max(size(p.cells[i]), size(run.Max))); run.Max >= bar {
			p.high[i] |= 1 << (run.Row % cellRows)
		}
	}
	p.bar = bar
}

// Once a map has given crowdedMap seeds, a cell with more than crowdedCell is speckle, and gives only its highest.
const crowdedMap, crowdedCell = 512, 6

// findSeeds lists the local maxima that reach the bar, highest first.
func (p *plane) findSeeds() []seed {
	p.seeds = p.seeds[:0]
	across := cellsOf(p.Shape).Cols
	for i, rows := range p.high {
		if rows != 0 {
			p.seedCell(i/across*cellRows, i%across*cellCols, rows, p.cells[i])
		}
	}
	slices.SortFunc(p.seeds, func(a, b seed) int {
		if a.snr != b.snr {
			return cmp.Compare(b.snr, a.snr)
		}
		return cmp.Or(int(a.row-b.row), int(a.col-b.col))
	})
	return p.seeds
}

func (p *plane) seedCell(row0, col0 int, rows uint32, best float32) {
	first, end := len(p.seeds), min(p.Cols, col0+cellCols)
	most := max(crowdedMap, first+crowdedCell)
	for ; rows != 0 && len(p.seeds) <= most; rows &= rows - 1 {
		row := row0 + bits.TrailingZeros32(rows)
		pixels := p.row(row)[col0:end]
		for i, v := range pixels {
			if v < p.bar || i > 0 && pixels[i-1] >= v || i+1 < len(pixels) && pixels[i+1] > v {
				continue // as most do, it loses within its own row
			}
			if p.isLocalMax(row, col0+i, v) {
				p.seeds = append(p.seeds, seed{v, spot{int32(row), int32(col0 + i)}})
			}
		}
	}
	for row := row0; len(p.seeds) > most; row++ {
		if i := slices.Index(p.row(row)[col0:end], best); i >= 0 {
			p.seeds = append(p.seeds[:first], seed{best, spot{int32(row), int32(col0 + i)}})
		}
	}
}

// neighbours returns the columns of a row that touch a pixel of the same row or the next. A bow tie never runs
// earlier towards higher DM, so pixels that meet only at such a corner belong to different signals.
func (p *plane) neighbours(row, col, inRow int) (first, last int) {
	switch {
	case inRow < row:
		return max(0, col-p.shear), col
	case inRow > row:
		return col, min(p.Cols-1, col+p.shear)
	}
	return max(0, col-1), min(p.Cols-1, col+1)
}

// isLocalMax gives a tie to the pixel that comes first.
func (p *plane) isLocalMax(row, col int, v float32) bool {
	for r := max(0, row-1); r <= min(p.Rows-1, row+1); r++ {
		for c, last := p.neighbours(row, col, r); c <= last; c++ {
			if other := p.pixels[r*p.Cols+c]; other > v || other == v && (r < row || r == row && c < col) {
				return false
			}
		}
	}
	return true
}

// surroundings returns the mean of the cells around a pixel's, counting an empty one as the floor.
func (p *plane) surroundings(s spot, floor float32) float32 {
	cells := cellsOf(p.Shape)
	row, col := int(s.row)/cellRows, int(s.col)/cellCols
	sum, n := floor, float32(1)
	for r := max(0, row-2); r <= min(cells.Rows-1, row+2); r++ {
		for c := max(0, col-1); c <= min(cells.Cols-1, col+1) && r != row; c++ {
			sum, n = sum+max(floor, p.cells[r*cells.Cols+c]), n+1
		}
	}
	return sum / n
}

// bareness is from 0, for a peak whose neighbours in DM may reach half its height, to 2 for a loud lone pixel. No
// pulse is that sharp, and a storm can leave thousands that would otherwise outrank a fainter burst.
func (p *plane) bareness(s seed, floor float32) float32 {
	row, col := int(s.row), int(s.col)
	wings := max(floor, p.highest(row-1, col-p.shear, col)) + max(floor, p.highest(row+1, col, col+p.shear))
	return 2 * max(0, 1-wings/s.snr)
}
