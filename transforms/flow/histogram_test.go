package flow

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMedianIsCloseHoweverTheNumbersAreShared(t *testing.T) {
	for seed, n := range []int{1, 2, 7, 30, 1001, 100_000} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		values, whole := make([]float64, n), new(Histogram)
		tallies := []Tally{{Observed: map[string]*Histogram{"v": {}, "none": {}}}, {Observed: map[string]*Histogram{"v": {}}}}
		for i := range values {
			values[i] = math.Exp(3*r.NormFloat64()) * float64(min(1, r.IntN(5)))
			tallies[r.IntN(2)].Observed["v"].Add(values[i])
		}
		slices.Sort(values)
		whole.Add(values...)
		got, want, within := Medians(tallies), (values[(n-1)/2]+values[n/2])/2, 0.004
		if n <= 30 {
			within = 1e-15
		}
		if alone, _ := whole.median(); len(got) != 1 || got["v"] != alone || math.Abs(alone-want) > within*want {
			t.Errorf("%d numbers have the medians %v when shared and %v when not, want %v", n, got, alone, want)
		}
	}
}
