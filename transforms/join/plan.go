package join

import (
	"math"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tiling"
)

// orderedRows is the size of left table that keeps its order unasked: the second shuffle is then cheap.
const orderedRows = 1 << 18

// plan is the element that tells a worker all it needs to join a tile.
type plan struct {
	Query    query
	Layout   tiling.Layout
	Output   *block.Schema
	Leaves   [2]int     // how many of each side's leaves, from its first, are in the output
	Drift    grid.Angle // how much nearer than their points two rows can be at their own epochs
	Ordered  bool
	Ordering shuffle.Ordering
	Chance   grid.Chance
}

func (p *plan) rows(side int) int64 { return p.Layout.Tables[p.Layout.Sides[side].Table].Rows }

type planFn struct{ Query query }

func (fn *planFn) ProcessElement(s survey) (plan, error) {
	p, err := fn.Query.plan(s)
	return p, flow.Fail(err)
}

// publish completes a plan whose grid is settled, and gives each step its part.
func publish(p plan, emit func(plan), layout func(tiling.Layout), ordering func(shuffle.Ordering), header func(flow.Header)) {
	ranks, rowBytes := p.rows(left), 0
	if p.Query.Kind.keepsRight() {
		ranks += p.rows(right)
	}
	for _, side := range p.Layout.Sides {
		rowBytes += p.Layout.Tables[side.Table].RowBytes(side.Fields)
	}
	expected := max(float64(ranks), min(p.Layout.Grid.Pairs, 1e12))
	p.Ordering = shuffle.NewOrdering(p.Output, ranks, int64(expected)*int64(rowBytes), p.Layout.Grid.Tiles)
	emit(p)
	layout(p.Layout)
	ordering(p.Ordering)
	header(flow.Header{Schema: p.Output})
}

func (q query) plan(s survey) (plan, error) {
	census, drift := s.Census, q.settleEpochs(s.Extents)
	p := plan{Query: q, Drift: drift, Ordered: q.KeepOrder || census.Tables[0].Rows <= int64(max(orderedRows, q.TileRows))}
	pairs := q.Reduce == ""
	sides := []tiling.Side{
		left: {
			Routing:  grid.Routing{Ghosts: q.hasRivals(), KeepNowhere: q.Kind.keepsLeft() || !pairs},
			Numbered: p.Ordered || q.Self && pairs, Label: "left_",
		},
		right: {
			Table: 1, Routing: grid.Routing{Ghosts: true, KeepNowhere: q.Kind.keepsRight()},
			Numbered: q.Kind.keepsRight() || q.Self && pairs, Label: "right_",
		},
	}
	if q.Self {
		sides[left].Label, sides[right].Table, sides[right].Label = "input_", 0, ""
	}
	var shown [2][]block.Field
	for i := range sides {
		side, facts := &sides[i], &census.Tables[sides[i].Table]
		var err error
		if side.Fields, err = q.carriedFields(i, facts.Schema); err != nil {
			return p, err
		}
		own := q.locating(i)
		side.Position, side.Spread, side.Motion = own.Position, own.Spread, own.Motion
		shown[i] = side.Fields.Fields[:len(q.Columns[i])]
		p.Leaves[i] = len((&block.Schema{Fields: shown[i]}).Leaves())
	}
	p.Output = outputSchema(shown, q.addedFields())

	request := tiling.Request{Space: q.Space, Radius: q.Shell.Max + drift.Arcseconds(), PairsPerLeft: float64(q.K), Sides: sides, TileRows: q.TileRows, Draft: q.mayNarrow()}
	if q.K == grid.All {
		request.PairsPerLeft = math.Inf(1)
	}
	if q.Reduce != "" { // past this, a crowd is summed in bulk
		request.PairsPerLeft = 256
	}
	if q.hasErrors() { // they, and not the radius, decide how many pairs there are
		request.PairsPerLeft = min(request.PairsPerLeft, 1)
	}
	if q.hasRivals() { // every tile needs all the left rows around it, so none can share them out
		request.Radius, request.PairsPerLeft = 2*(request.Radius+q.Space.Tolerance()), 0
	}
	if p.Layout = tiling.NewLayout(census, request); p.Layout.Draft != nil {
		p.Layout.Sides[right].Numbered = true // many are near a border: see borderName
	}
	p.Chance = p.Layout.Chance(census, q.Shell.Max)
	return p, nil
}
