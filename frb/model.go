package frb

import (
	_ "embed"
	"encoding/json"
	"math"
	"sync"
)

// Model is the classifier: a small network, as its layers. The last has one unit.
type Model []Layer

// A Layer has, for each of its units, a weight for each input and then a bias.
type Layer [][]float32

// apply appends each unit's weighted sum to out.
func (l Layer) apply(out, in []float32) []float32 {
	for ; len(l) >= 4; l = l[4:] { // four sums do not wait for each other, and share each input
		wa, wb, wc, wd := l[0][:len(in)], l[1][:len(in)], l[2][:len(in)], l[3][:len(in)]
		a, b, c, d := l[0][len(in)], l[1][len(in)], l[2][len(in)], l[3][len(in)]
		for i, v := range in {
			a, b, c, d = a+wa[i]*v, b+wb[i]*v, c+wc[i]*v, d+wd[i]*v
		}
		out = append(out, a, b, c, d)
	}
	for _, weights := range l {
		sum := weights[len(in)]
		for i, v := range in {
			sum += weights[i] * v
		}
		out = append(out, sum)
	}
	return out
}

// RFIProb returns the probability that a peak is not a burst at about its own DM and time. It leaves each layer's
// outputs in values, which has a slice for each.
func (m Model) RFIProb(f Features, values [][]float32) float64 {
	in := []float32(f)
	for i, layer := range m {
		values[i] = layer.apply(values[i][:0], in)
		if in = values[i]; i < len(m)-1 {
			for j, v := range in {
				in[j] = max(0, v)
			}
		}
	}
	return 1 / (1 + math.Exp(-float64(in[0])))
}

//go:generate go run ../internal/frbsim/fit model.json
//go:embed model.json
var modelJSON []byte

var fitted = sync.OnceValue(func() (m Model) {
	if err := json.Unmarshal(modelJSON, &m); err != nil {
		panic(err)
	}
	return m
})
