package skylines

import (
	"slices"

	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
)

// The kinds of piece in a bin.
const (
	own   shuffle.Kind = iota
	whole              // its own, where there is no other bin
	rival              // another bin's
)

// load is the element that gives the size of a piece.
type load struct {
	Place       flow.Place
	Rows, Bytes int
}

func loadsOf(parcel shuffle.Parcel, emit func(load)) {
	for _, p := range parcel.Pieces {
		emit(load{p.Place, int(p.Rows), p.Bytes()})
	}
}

// routeFn gives each piece its bin. With Cross, every other bin gets it as a rival.
type routeFn struct {
	Cross bool

	starts []flow.Place // of each bin's first piece
}

func (fn *routeFn) ProcessElement(parcel shuffle.Parcel, p plan, loads func(*load) bool, emit func(int, shuffle.Parcel)) {
	if fn.starts == nil {
		fn.starts = p.fillBins(flow.Collect(loads), fn.Cross)
	}
	bins := make([][]shuffle.Piece, len(fn.starts))
	for _, piece := range parcel.Pieces {
		home, found := slices.BinarySearchFunc(fn.starts, piece.Place, flow.Place.Compare)
		if !found {
			home--
		}
		for bin := range bins {
			switch piece.Bin = int32(bin); {
			case len(bins) == 1:
				piece.Kind = whole
			case bin == home:
				piece.Kind = own
			case fn.Cross:
				piece.Kind = rival
			default:
				continue
			}
			bins[bin] = append(bins[bin], piece)
		}
	}
	for bin, pieces := range bins {
		if len(pieces) > 0 {
			emit(bin, shuffle.Parcel{Key: bin, Pieces: pieces})
		}
	}
}

func (p *plan) fillBins(loads []load, cross bool) (starts []flow.Place) {
	slices.SortFunc(loads, func(a, b load) int { return a.Place.Compare(b.Place) })
	budget, total := p.Budget, 0
	if cross {
		budget /= 2 // the rest is for rivals
	}
	for _, l := range loads {
		total += l.Rows
	}
	// The work of crossing grows with the number of bins, so only a want of memory makes many.
	const mostChosenBins = 8
	mostRows := total
	if p.Query.TileRows > 0 {
		mostRows = max(p.Query.TileRows, total/mostChosenBins)
	}
	rows, bytes := 0, 0
	for i, l := range loads {
		if rows, bytes = rows+l.Rows, bytes+l.Bytes; i == 0 || rows > mostRows || p.cost(rows, bytes) > budget {
			starts, rows, bytes = append(starts, l.Place), l.Rows, l.Bytes
		}
	}
	return starts
}
