package tiling

import (
	"slices"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

func init() { flow.RegisterElement[Layout]() }

// Side is one way of sending a table's rows to the tiles. Its pieces have its position in the Layout as
// their kind, and they and their rows follow the table's order.
type Side struct {
	Table    int           // among those scanned, with Position as its sample
	Fields   *block.Schema // to read; those of Needs are among them
	Position []string
	Spread   *Spread // nil if the rows are points
	Motion   *Motion // nil if they stay where they are
	Routing  grid.Routing
	// Numbered adds a last column with each row's number in the table, from 0.
	Numbered bool
	// NeedsPosition makes a row without a position an error.
	NeedsPosition bool
	// Label starts the names of the counts "rows" and "without_position". Without one they are not kept.
	Label string
}

// Schema returns the schema of the side's pieces.
func (s *Side) Schema() *block.Schema {
	if s.Numbered {
		return s.Fields.With(block.Field{Type: block.Int64Type})
	}
	return s.Fields
}

// Layout is the element that says where every row goes.
type Layout struct {
	Grid   *grid.Grid
	Bins   shuffle.Bins // one for each tile
	Sides  []Side
	Tables []tableio.Facts // without their samples
	// Draft is a grid that is likely to be better once it is narrowed, if one was asked for and there is one.
	Draft *grid.Grid
}

// size returns the rows of all sides, and about their bytes.
func (l *Layout) size() (rows, bytes int64) {
	for _, side := range l.Sides {
		facts := &l.Tables[side.Table]
		rows, bytes = rows+facts.Rows, bytes+facts.Rows*int64(facts.RowBytes(side.Schema()))
	}
	return rows, bytes
}

// Use makes a grid the layout's.
func (l *Layout) Use(g *grid.Grid) {
	_, bytes := l.size()
	l.Grid, l.Bins = g, shuffle.NewBins(g.Tiles, bytes)
}

// Request is what NewLayout is to plan for.
type Request struct {
	Space        grid.Space
	Radius       float64
	PairsPerLeft float64 // as in grid.Workload; a side that has ghosts is a right one
	Sides        []Side
	// TileRows is the work to aim for in a tile. At 0 it follows the cache, the tables and the memory.
	TileRows int
	Draft    bool // if the pairs that are wanted may lie far inside the radius
}

// NewLayout plans a grid from a census.
func NewLayout(census tableio.Census, r Request) Layout {
	l := Layout{Sides: r.Sides, Tables: slices.Clone(census.Tables)}
	var samples []grid.Sample
	rows, bytes := l.size()
	for _, side := range r.Sides {
		samples = appendSamples(samples, r.Space, census.Tables[side.Table].Sample, &side)
		l.Tables[side.Table].Sample = tableio.Sample{}
	}
	work := grid.Workload{Radius: r.Radius, PairsPerLeft: r.PairsPerLeft, PerTile: float64(r.TileRows)}
	if r.TileRows == 0 {
		work.PerTile = float64(tileRows(rows, bytes))
	}
	if r.Draft {
		l.Draft = grid.Draft(r.Space, samples, work)
	}
	l.Grid = grid.Plan(r.Space, samples, work)
	// Pairs can be far more work than rows, but each block that is dealt is cut once for every tile.
	if enough := max(manyTiles, float64(rows)/work.PerTile); r.TileRows == 0 && float64(l.Grid.Tiles) > 2*enough {
		work.PerTile *= float64(l.Grid.Tiles) / enough
		l.Grid = grid.Plan(r.Space, samples, work)
	}
	l.Use(l.Grid)
	return l
}

// Chance is grid.MeasureChance for a layout's first two sides, from the census that it was planned on.
func (l *Layout) Chance(census tableio.Census, radius float64) grid.Chance {
	samples := func(side *Side) []grid.Sample {
		return appendSamples(nil, l.Grid.Space, census.Tables[side.Table].Sample, side)
	}
	return grid.MeasureChance(l.Grid.Space, radius, samples(&l.Sides[0]), samples(&l.Sides[1]))
}

const manyTiles = 1024

// tileRows keeps a tile in the cache while that does not take too many tiles, and in memory always.
func tileRows(rows, bytes int64) int64 {
	const cachedRows, cachedBytes = 1 << 16, 16 << 20
	rowBytes := bytes/max(rows, 1) + 1
	inMemory := int64(pool.Current().Share()/3) / (rowBytes + grid.IndexBytes)
	return max(1, min(max(min(cachedRows, cachedBytes/rowBytes), rows/manyTiles), inMemory))
}

func appendSamples(samples []grid.Sample, space grid.Space, from tableio.Sample, side *Side) []grid.Sample {
	points := make([]grid.Point, len(from.Weights))
	if len(points) == 0 || space.Points(from.Columns, points) != nil {
		return samples // scattering will name the row that is at fault
	}
	samples = slices.Grow(samples, len(points))
	for i, p := range points {
		switch {
		case p.IsNowhere():
		case side.Routing.Ghosts:
			samples = append(samples, grid.Sample{Point: p, Right: from.Weights[i]})
		default:
			samples = append(samples, grid.Sample{Point: p, Left: from.Weights[i]})
		}
	}
	return samples
}
