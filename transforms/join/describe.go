package join

import (
	"slices"

	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/transforms/flow"
)

// outlineDepth keeps the grid's outline to 512 tiles, and some 10 kB of a manifest.
const outlineDepth = 9

// describe gives the manifest what a plan knows, and the rows will not tell.
func describe(p plan) flow.Tally {
	g := p.Layout.Grid
	outline := g.Outline(outlineDepth)
	m := &result.Match{Dims: g.Space.Dims, Box: g.Space.Box, Tiles: g.Tiles, Axes: outline.Axes, Cuts: outline.Cuts}
	m.Chance, m.ChanceScale = p.Chance.Rate, p.Chance.Scale
	shown := p.Output.Names()
	for side, columns := range p.Query.Columns {
		var position []string
		for _, name := range p.Query.Position[side] {
			if i := slices.Index(columns, name); i >= 0 {
				position = append(position, shown[i])
			}
		}
		if shown = shown[len(columns):]; len(position) == len(p.Query.Position[side]) {
			m.Positions[side] = position
		}
	}
	return flow.Tally{Match: m}
}
