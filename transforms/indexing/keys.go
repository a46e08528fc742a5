package indexing

import (
	"math"
	"math/bits"
	"slices"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/astrometry"
	"github.com/skybeam/skybeam/grid/healpix"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
)

// A spatial layout sorts by an int64, the first column of the rows that it deals: the HEALPix cell, the zone above
// the RA, or the place on a Z-order curve.
const (
	nowhere  = math.MaxInt64 // the key of a row without a position
	raBits   = 43
	inZone   = 1<<raBits - 1
	tileBits = 60
)

func keysOf(b *block.Block) []int64 { return block.Values[int64](&b.Columns[0]) }

// keyer makes the keys of a spatial layout. It serves one goroutine.
type keyer struct {
	*plan
	frame  [3][2]float64 // of tiles: the least and the greatest coordinate that the curve tells apart
	reader astrometry.Reader
	keys   []int64
}

// of returns the keys of a block's rows and their coordinates, valid until the next call.
func (k *keyer) of(b *block.Block) (keys []int64, coordinates [][]float64, err error) {
	if coordinates, err = k.reader.Coordinates(b, k.space(), k.Source); err != nil {
		return nil, nil, err
	}
	k.keys = slices.Grow(k.keys[:0], b.Rows)[:b.Rows]
	keys = k.keys
	if k.Kind == catalog.Tiles {
		k.alongCurve(coordinates)
		return keys, coordinates, nil
	}
	decs, height := coordinates[1], grid.Angle(k.ZoneArcsec)
	for i, ra := range coordinates[0] {
		switch dec := decs[i]; {
		case ra != ra || dec != dec:
			keys[i] = nowhere
		case k.Kind == catalog.HEALPix:
			keys[i] = healpix.Cell(ra, dec)
		default:
			turn := ra / 360
			keys[i] = zoneOf(dec, height)<<raBits | min(int64((turn-math.Floor(turn))*(1<<raBits)), inZone)
		}
	}
	return keys, coordinates, nil
}

// zoneOf counts zones from the south pole. The north pole is in the last that has any height.
func zoneOf(dec float64, height grid.Angle) int64 {
	return int64(min((dec+90)*3600, 180*3600-1e-6) / height.Arcseconds())
}

func zoneStart(zone int64, height grid.Angle) float64 {
	return min(90, (grid.Angle(zone)*height).Degrees()-90)
}

func (k *keyer) alongCurve(coordinates [][]float64) {
	dims := len(coordinates)
	last := float64(int64(1)<<(tileBits/dims) - 1)
	var spread [1 << 10]int64 // bit i moves to bit i x dims
	for v := 1; v < len(spread); v++ {
		spread[v] = spread[v&(v-1)] | 1<<(dims*bits.TrailingZeros(uint(v)))
	}
	clear(k.keys)
	for axis, values := range coordinates {
		lo, scale := k.frame[axis][0], min(last/(k.frame[axis][1]-k.frame[axis][0]), math.MaxFloat64)
		for i, v := range values {
			if v != v {
				k.keys[i] = nowhere // which no more bits can change
				continue
			}
			step := int64(min(max((v-lo)*scale, 0), last))
			k.keys[i] |= (spread[step&1023] | spread[step>>10&1023]<<(10*dims) | spread[step>>20&1023]<<(20*dims)) << axis
		}
	}
}

// prepare returns a block of the table's rows as they are dealt.
func (p *plan) prepare(k *keyer, b *block.Block) (*block.Block, error) {
	out, fields := &block.Block{Schema: p.Schema, Rows: b.Rows}, p.Schema.Fields
	var coordinates [][]float64
	if p.Kind != catalog.Sorted {
		keys, found, err := k.of(b)
		if err != nil {
			return nil, err
		}
		out.Columns, fields, coordinates = []block.Column{block.ColumnOf(keys)}, fields[1:], found
		out.Columns[0].MaxDef = uint8(p.Schema.Fields[0].Repetition)
	}
	for _, f := range fields {
		if axis := slices.Index(inDegrees, f.Name); axis >= 0 && slices.Contains(p.Added, f.Name) {
			out.Columns = append(out.Columns, block.ColumnOf(coordinates[axis]))
			continue
		}
		lo, hi := b.Schema.Span(b.Schema.Index(f.Name))
		out.Columns = append(out.Columns, b.Columns[lo:hi]...)
	}
	return out, nil
}

// stored returns dealt rows as they are written.
func (p *plan) stored(b *block.Block) *block.Block {
	out := &block.Block{Schema: p.Stored, Rows: b.Rows, Columns: b.Columns}
	switch {
	case p.Kind == catalog.Zones || p.Kind == catalog.Tiles:
		out.Columns = b.Columns[1:]
	case p.Kind == catalog.HEALPix && keysOf(b)[0] == nowhere:
		out.Columns = slices.Clone(b.Columns)
		out.Columns[0] = block.Column{Width: 8, MaxDef: 1}
		out.Columns[0].AppendNulls(b.Rows)
	}
	return out
}
