package main

import (
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/skybeam/skybeam/frb"
)

// hidden has the units of each hidden layer.
var hidden = []int{80, 32}

const epochs, batch, decay = 200, 384, 0.1

// jitter is the range of the noise that is added to each feature, so that rare examples are not learnt by heart.
const jitter = 0.1

// A trainer minimises the cross-entropy, weighted by cost, with Adam and weight decay.
type trainer struct {
	model, gradient, mean, square frb.Model
	values, slopes                [][]float32 // of each layer's units
}

func newModel(inputs int, weight func(inputs int) float32) (m frb.Model) {
	for _, units := range append(slices.Clone(hidden), 1) {
		layer := make(frb.Layer, units)
		for i := range layer {
			for range inputs + 1 {
				layer[i] = append(layer[i], weight(inputs))
			}
		}
		m, inputs = append(m, layer), units
	}
	return m
}

func train(examples []example) frb.Model {
	r, inputs := rand.New(rand.NewPCG(1, 2)), len(examples[0].features)
	blank := func() frb.Model { return newModel(inputs, func(int) float32 { return 0 }) }
	t := trainer{
		model:    newModel(inputs, func(n int) float32 { return float32(r.NormFloat64() * math.Sqrt(2/float64(n))) }),
		gradient: blank(), mean: blank(), square: blank(), values: make([][]float32, len(hidden)+1),
	}
	for _, layer := range t.model {
		t.slopes = append(t.slopes, make([]float32, len(layer)))
	}
	means, shaken := centre(examples), make(frb.Features, inputs)

	// Nearly all examples are soon easy. Each is drawn by how wrong it last was, and then stands for those left out.
	chances := slices.Repeat([]float32{0.25}, len(examples))
	for epoch := range epochs {
		var drawn []int
		for i, chance := range chances {
			if r.Float32() < chance {
				drawn = append(drawn, i)
			}
		}
		r.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
		var total float32
		for some := range slices.Chunk(drawn, batch) {
			for _, i := range some {
				e := examples[i]
				for j, v := range e.features {
					shaken[j] = v + jitter*(r.Float32()-0.5)
				}
				e.features = shaken
				miss := t.learn(&e, 1/chances[i])
				total += miss / chances[i]
				chances[i] = min(1, max(0.04, 0.7*chances[i], 10*miss))
			}
			t.step(0.003 * (1 - float64(epoch)/epochs))
		}
		if epoch%10 == 9 {
			log.Printf("epoch %d: %d of %d examples drawn, and errors that cost %.0f", epoch+1, len(drawn), len(examples), total)
		}
	}
	for _, unit := range t.model[0] {
		for i, mean := range means {
			unit[inputs] -= unit[i] * mean
		}
	}
	return t.model
}

// centre takes each feature's mean from it, and returns the means.
func centre(examples []example) []float32 {
	means := make([]float32, len(examples[0].features))
	for i := range means {
		var sum float64
		for _, e := range examples {
			sum += float64(e.features[i])
		}
		means[i] = float32(sum / float64(len(examples)))
	}
	for _, e := range examples {
		for i, mean := range means {
			e.features[i] -= mean
		}
	}
	return means
}

// learn adds an example's gradient, and returns the cost of its error.
func (t *trainer) learn(e *example, weight float32) float32 {
	miss := float32(t.model.RFIProb(e.features, t.values))
	if e.rfi {
		miss--
	}
	miss *= e.cost
	if max(miss, -miss) < 1e-5 {
		return 0
	}
	t.slopes[len(hidden)][0] = miss * weight
	for k := len(hidden); k >= 0; k-- {
		in := []float32(e.features)
		if k > 0 {
			in = t.values[k-1]
			clear(t.slopes[k-1])
		}
		for u, slope := range t.slopes[k] {
			if k < len(hidden) && t.values[k][u] == 0 {
				continue
			}
			addScaled(t.gradient[k][u], slope, in)
			if t.gradient[k][u][len(in)] += slope; k > 0 {
				addScaled(t.slopes[k-1], slope, t.model[k][u][:len(in)])
			}
		}
	}
	return max(miss, -miss)
}

func addScaled(to []float32, scale float32, from []float32) {
	for to = to[:len(from)]; len(to) >= 4 && len(from) >= 4; to, from = to[4:], from[4:] {
		to[0], to[1], to[2], to[3] = to[0]+scale*from[0], to[1]+scale*from[1], to[2]+scale*from[2], to[3]+scale*from[3]
	}
	for i, v := range from {
		to[i] += scale * v
	}
}

func (t *trainer) step(rate float64) {
	for k, layer := range t.model {
		for u, weights := range layer {
			gradient, mean, square := t.gradient[k][u], t.mean[k][u], t.square[k][u]
			for i, g := range gradient {
				g += 1e-9 // keeps the averages of an idle unit out of the subnormals, which are slow
				mean[i], square[i] = 0.9*mean[i]+0.1*g, 0.99*square[i]+0.01*g*g
				weights[i] -= float32(rate * (float64(mean[i])/(math.Sqrt(float64(square[i]))+1e-4) + decay*float64(weights[i])))
			}
			clear(gradient)
		}
	}
}
