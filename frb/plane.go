package frb

import (
	"cmp"
	"math"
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
	p.shear = t.shift(1)
	return p
}

func (p *plane) row(row int) []float32 { return p.pixels[row*p.Cols:][:p.Cols] }

func (p *plane) load(m dmtime.Map, floor, known float32) {
	p.scanned.Clear(p.pixels, p.Shape)
	clear(p.cells)
	m.Scan(floor, known, p.pixels, &p.scanned)
	across := cellsOf(p.Shape).Cols
	for _, run := range p.scanned.Lit {
		cell := &p.cells[int(run.Row)/cellRows*across+int(run.Col)/cellCols]
		*cell = math.Float32frombits(max(size(*cell), size(run.Max)))
	}
}

// Once a map has given crowdedMap seeds, a cell with more than crowdedCell is speckle, and gives only its highest.
const crowdedMap, crowdedCell = 512, 6

// findSeeds lists the local maxima that reach the threshold, highest first.
func (p *plane) findSeeds(threshold float32) []seed {
	p.seeds = p.seeds[:0]
	across := cellsOf(p.Shape).Cols
	for i, best := range p.cells {
		if best >= threshold {
			p.seedCell(i/across*cellRows, i%across*cellCols, threshold, best)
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

func (p *plane) seedCell(row0, col0 int, threshold, best float32) {
	first, end, rows := len(p.seeds), min(p.Cols, col0+cellCols), min(p.Rows, row0+cellRows)
	most := max(crowdedMap, first+crowdedCell)
	for row := row0; row < rows && len(p.seeds) <= most; row++ {
		for i, v := range p.row(row)[col0:end] {
			if v >= threshold && p.isLocalMax(row, col0+i, v) {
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

// waterline returns how low the pixels between a peak and a higher one must fall for the two to be separate: by
// more than noise, and than the ripple that pixels give a bright ridge.
func waterline(snr, floor float32) float32 { return max(floor, min(0.75*snr, snr-3.5)) }

// Island describes the pixels that are joined to a peak above its waterline.
type Island struct {
	Below, Above int // rows, from the peak's
	Breadth      int // columns, in the peak's row
	// Its highest pixels at the start and the end of the chunk, and at either end of the tree's DMs.
	AtStart, AtEnd, AtEdge float32
}

// flood takes a seed's island, and reports whether it is apart from that of every seed before it.
func (p *plane) flood(s seed, floor float32) (island Island, apart bool) {
	at := int(s.row)*p.Cols + int(s.col)
	if p.pixels[at] < 0 {
		return island, false
	}
	// Until the end, the island's own pixels are zero, to tell them from those that were taken before.
	level, taken := waterline(s.snr, floor), append(p.stack[:0], s)
	p.pixels[at], apart = 0, true
	for i := 0; i < len(taken) && apart; i++ {
		row, col := int(taken[i].row), int(taken[i].col)
		for r := max(0, row-1); r <= min(p.Rows-1, row+1); r++ {
			pixels := p.row(r)
			for c, last := p.neighbours(row, col, r); c <= last; c++ {
				if v := pixels[c]; v < 0 || v > s.snr {
					apart = false
				} else if v >= level {
					taken, pixels[c] = append(taken, seed{v, spot{int32(r), int32(c)}}), 0
				}
			}
		}
	}
	for _, t := range taken {
		p.pixels[int(t.row)*p.Cols+int(t.col)] = -t.snr
		p.extend(&island, s, t)
	}
	p.stack = taken
	return island, apart
}

func (p *plane) extend(island *Island, peak, pixel seed) {
	island.Below, island.Above = max(island.Below, int(peak.row-pixel.row)), max(island.Above, int(pixel.row-peak.row))
	if pixel.row == peak.row {
		island.Breadth++
	}
	if pixel.col == 0 {
		island.AtStart = max(island.AtStart, pixel.snr)
	}
	if int(pixel.col) == p.Cols-1 {
		island.AtEnd = max(island.AtEnd, pixel.snr)
	}
	if pixel.row == 0 || int(pixel.row) == p.Rows-1 {
		island.AtEdge = max(island.AtEdge, pixel.snr)
	}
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
