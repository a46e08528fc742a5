package frb

// waterline returns how low the pixels between a peak and a higher one must fall for the two to be separate: by
// more than noise, and than the ripple that pixels give a bright ridge.
func waterline(snr, floor float32) float32 { return max(floor, min(0.75*snr, snr-3.5)) }

// Island describes the pixels that are joined to a peak above its waterline.
type Island struct {
	Below, Above int // rows, from the peak's
	Breadth      int // columns, in the peak's row
	// Its highest pixels at the start and the end of the chunk, and at either end of the tree's DMs.
	AtStart, AtEnd, AtEdge float32
	Middle                 float32 // of its weight, in rows from the peak's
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
	}
	if p.stack = taken; !apart {
		return island, false
	}
	for _, t := range taken {
		p.extend(&island, s, t)
	}
	island.Middle = p.middle(taken, level)
	return island, true
}

// middle returns the centroid of an island, whose peak comes first, in rows from that peak. Where the map cuts the
// island off, only the pixels that are about as high as the cut count, so that the side which remains does not pull.
func (p *plane) middle(island []seed, level float32) float32 {
	const noise = 1
	for _, s := range island {
		if s.row == 0 || int(s.row) == p.Rows-1 || s.col == 0 || int(s.col) == p.Cols-1 {
			level = max(level, s.snr-noise)
		}
	}
	var sum, moment float64
	for _, s := range island {
		above := float64(max(0, s.snr-level))
		sum, moment = sum+above*above, moment+above*above*float64(s.row-island[0].row)
	}
	if sum == 0 {
		return 0
	}
	return float32(moment / sum)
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
