package indexing

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/astrometry"
	"github.com/skybeam/skybeam/grid/healpix"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/hats"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
)

// atlas is the element that lists the partitions in order, once all are written.
type atlas struct {
	Places     []flow.Place
	Partitions []catalog.Partition
	// Cover has the pixels that get a margin: the partitions', and the largest that fill the sky between them. A row
	// of another catalogue that lies in the empty sky finds its match through one of those.
	Cover []healpix.Pixel
	Bins  shuffle.Bins // one for each margin
}

func newAtlas(p plan, next func(*file) bool) atlas {
	var a atlas
	var pixels []healpix.Pixel
	for _, f := range p.inOrder(flow.Collect(next), partition) {
		a.Places, a.Partitions = append(a.Places, f.Piece.Place), append(a.Partitions, f.Partition)
		pixels = append(pixels, healpix.Pixel{Order: f.Partition.Pixel.Order, Index: f.Partition.Pixel.Number})
	}
	for face := int64(0); face < healpix.Faces && p.Kind == catalog.HEALPix; face++ {
		pixels = a.cover(healpix.Pixel{Index: face}, pixels)
	}
	a.Bins = shuffle.NewBins(max(1, len(a.Cover), len(a.Places)), p.Table.Rows*int64(p.Table.RowBytes(p.Schema))/16)
	return a
}

// cover adds the pixels that fill one, and returns the partitions that lie beyond it.
func (a *atlas) cover(within healpix.Pixel, partitions []healpix.Pixel) []healpix.Pixel {
	_, end := within.Cells()
	switch {
	case len(partitions) > 0 && partitions[0] == within:
		a.Cover, partitions = append(a.Cover, within), partitions[1:]
	case len(partitions) == 0 || firstCell(partitions[0]) >= end:
		a.Cover = append(a.Cover, within)
	default:
		for _, child := range within.Children() {
			partitions = a.cover(child, partitions)
		}
	}
	return partitions
}

func firstCell(p healpix.Pixel) int64 {
	first, _ := p.Cells()
	return first
}

func (a *atlas) number(place flow.Place) int {
	n, _ := slices.BinarySearchFunc(a.Places, place, flow.Place.Compare)
	return n
}

// reach is the margin, and enough more that no rounding can keep a row out of it.
func (p *plan) reach() grid.Angle { return grid.Angle(p.MarginArcsec) + 1e-6*grid.Arcsecond }

// eachNear visits the pixels of the cover, within one, that are in reach of a point and do not hold its cell.
func (a *atlas) eachNear(within healpix.Pixel, point *grid.Point, cell int64, reach grid.Angle, visit func(at int)) {
	at, _ := slices.BinarySearchFunc(a.Cover, firstCell(within), func(p healpix.Pixel, cell int64) int { return cmp.Compare(firstCell(p), cell) })
	if a.Cover[at] == within {
		if healpix.Holding(cell, within.Order) != within && within.NearPoint(*point, reach) {
			visit(at)
		}
		return
	}
	if centre, radius := within.Cap(); grid.Angle(new(grid.Space).Distance(&centre, point)) <= radius+reach {
		for _, child := range within.Children() {
			a.eachNear(child, point, cell, reach, visit)
		}
	}
}

// route returns the margins that each of a partition's rows is in.
func (a *atlas) route(p *plan, own int, b *block.Block) (routes grid.Routes, err error) {
	var reader astrometry.Reader
	points, coordinates, err := reader.Points(b, grid.Space{}, p.Position)
	if err != nil {
		return routes, err
	}
	var near []int
	cells := keysOf(b)
	for row, cell := range cells {
		add := func(at int) { routes.Add(int32(row), int32(at)) }
		if p.Kind == catalog.HEALPix {
			if row == 0 || points[row] != points[row-1] || cell != cells[row-1] { // a crowd at one position is searched once
				near = near[:0]
				for face := range int64(healpix.Faces) {
					a.eachNear(healpix.Pixel{Index: face}, &points[row], cell, p.reach(), func(at int) { near = append(near, at) })
				}
			}
			for _, at := range near {
				add(at)
			}
			continue
		}
		dec, reach := coordinates[1][row], p.reach().Degrees()
		at := sort.Search(len(a.Partitions), func(i int) bool { return a.Partitions[i].DecTo >= dec-reach })
		for ; at < len(a.Partitions) && a.Partitions[at].DecFrom <= dec+reach; at++ {
			if at != own {
				add(at)
			}
		}
	}
	return routes, nil
}

// copyFn sends the rows near a partition's edges to the margins that they are in.
type copyFn struct{ bundle flow.Bundle[shuffle.Parcel] }

func (fn *copyFn) StartBundle(plan, atlas, func(int, shuffle.Parcel), func(flow.Tally)) {
	fn.bundle.Start("edges")
}

func (fn *copyFn) ProcessElement(ctx context.Context, edges aside, p plan, a atlas, emit func(int, shuffle.Parcel), _ func(flow.Tally)) error {
	b := edges.Batch.Block
	return fn.bundle.Add(ctx, shuffle.To(emit), b.Size(), func(t *flow.Task[shuffle.Parcel]) error {
		own := a.number(edges.Partition)
		routes, err := a.route(&p, own, b)
		if err != nil {
			return err
		}
		t.Advance(b.Rows)
		// Pieces in the order of these places are in the order of their keys, so a margin needs no sorting.
		dealer := shuffle.Dealer{Bins: a.Bins, Emit: t.Emit}
		return cmp.Or(dealer.Deal(b, 0, routes.Rows, routes.Tiles, func(row int32) flow.Place {
			return flow.Place{Major: int64(own), Minor: edges.Batch.Place.Minor + int64(row)}
		}), dealer.Close())
	})
}

func (fn *copyFn) FinishBundle(ctx context.Context, _ plan, _ atlas, emit func(int, shuffle.Parcel), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, shuffle.To(emit), emitTally)
}

// bufferColumn marks the copies in a buffer of zones, with the number of the partition that they border.
const bufferColumn = "_buffer_of"

type marginFn struct {
	Target result.Target
	bundle flow.Bundle[file]
}

func (fn *marginFn) StartBundle(plan, atlas, func(file), func(flow.Tally)) {
	fn.bundle.Start("margins")
}

func (fn *marginFn) ProcessElement(ctx context.Context, _ int, next func(*shuffle.Parcel) bool, p plan, a atlas, emit func(file), _ func(flow.Tally)) error {
	held, tasks := shuffle.Unpack(next, func(t *flow.Task[file], bin int32, pieces shuffle.Pieces) error {
		f, schema, loader := file{Role: margin}, p.Stored, shuffle.NewLoader(p.Schema)
		defer loader.Close()
		if p.Kind == catalog.HEALPix {
			f.Partition.Pixel = hats.Pixel{Order: a.Cover[bin].Order, Number: a.Cover[bin].Index}
		} else {
			schema = schema.With(block.Field{Name: bufferColumn, Type: block.Int64Type})
			schema.NameAll()
		}
		stream := order.NewStream(p.Schema, func() (b *block.Block, err error) {
			if len(pieces) > 0 {
				b, err = loader.Load(pieces[:1])
				pieces = pieces[1:]
			}
			return b, err
		})
		defer stream.Close()
		err := f.write(t, fn.Target, flow.Place{Major: int64(bin)}, schema, stream, func(b, _ *block.Block) (*block.Block, error) {
			t.Advance(b.Rows)
			if b = p.stored(b); p.Kind == catalog.Zones {
				b = b.WithInt64s(schema, slices.Repeat([]int64{int64(bin)}, b.Rows))
			}
			return b, nil
		})
		if err != nil {
			return err
		}
		if !p.hasSummary() {
			f.Groups = nil
		}
		return t.Emit(f)
	})
	return fn.bundle.Add(ctx, emit, held, tasks...)
}

func (fn *marginFn) FinishBundle(ctx context.Context, _ plan, _ atlas, emit func(file), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, emit, emitTally)
}
