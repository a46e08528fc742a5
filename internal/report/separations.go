package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

func (m *match) separationFigure() figure {
	h := &m.separations
	label, unit := "Separation [arcsec]", " arcsec"
	if !m.space.IsSky() {
		label, unit = "Distance", ""
		if len(m.shown()) > 0 {
			label = withUnit(label, m.unit(m.shown()[0]))
		}
	}
	// A peak of true pairs would flatten all the rest, and the chance rate with it.
	sorted := slices.Sorted(slices.Values(h.counts))
	peak, usual := sorted[len(sorted)-1], sorted[len(sorted)/2]
	height, isLog := func(pairs float64) float64 { return pairs }, usual > 0 && peak > 50*usual
	if isLog {
		height = func(pairs float64) float64 { return math.Log10(max(pairs, 0.5)) }
	}

	var found, chance plotter.XYs
	reach := min(h.hi, m.ChanceScale) // farther out, clustered rows have a lower rate
	for i, count := range append(slices.Clone(h.counts), 0) {
		lo, hi := h.edge(float64(i), len(h.counts)), h.edge(float64(i+1), len(h.counts))
		found = append(found, plotter.XY{X: lo, Y: height(count)})
		if expected := m.chanceBetween(lo, hi); i < len(h.counts) && drawable(expected) && hi > 0 && lo < reach {
			chance = append(chance, plotter.XY{X: (lo + hi) / 2, Y: height(expected)})
		}
	}
	ch := newChart(label, "Pairs per bin")
	bars := ch.line(found, inks[0], "found")
	bars.StepStyle, bars.FillColor = plotter.PostStep, color.NRGBA{0, 114, 178, 50}
	caption := "The job's sample does not settle the chance rate. To count chance pairs, match with a shifted copy of one side."
	if m.Chance > 0 && len(chance) > 1 {
		ch.line(chance, inks[1], "by chance").Dashes = []vg.Length{4, 2}
		caption = fmt.Sprintf("Unrelated rows would give about %s pairs along the line, counting all and not only the nearest. "+
			"That is the rate among sampled rows from %s to %s%s apart; any finer clustering adds more.",
			roughly(m.chanceBetween(h.lo, reach)), roughly(m.ChanceScale/2), roughly(m.ChanceScale), unit)
	}
	ch.Y.Min, ch.Y.Max = height(0), min(ch.Y.Max, height(2*peak))
	if ch.makeRoomForLegend(); isLog {
		logarithmic(&ch.Y)
	}
	return ch.figure("Separations", caption)
}

func (m *match) chanceBetween(lo, hi float64) float64 {
	return m.Chance * (m.space.Ball(hi) - m.space.Ball(max(lo, 0)))
}

// roughly gives two digits.
func roughly(v float64) string {
	v, _ = strconv.ParseFloat(fmt.Sprintf("%.2g", v), 64) // what Go prints, it reads
	if v < 1 {
		return fmt.Sprint(v)
	}
	return humanize.Commaf(v)
}
