// Command fit fits the classifier of package frb to simulations, and writes it to the file that it is given.
//
// It uses seeds from a million up, which nothing else does.
package main

import (
	"encoding/json"
	"log"
	"math"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skybeam/skybeam/frb"
	"github.com/skybeam/skybeam/internal/frbsim"
)

// simulations mixes plans, numbers of beams and levels of interference.
func simulations() []frbsim.Options {
	all := []frbsim.Options{
		{Plan: "small", Seconds: 700, Bursts: 240, Interference: 14},
		{Plan: "small", Seconds: 500, Bursts: 300, Interference: 56},
		{Plan: "small", Seconds: 300, Bursts: 200, Interference: 20, Extreme: true},
		{Plan: "small", Beams: 2, Seconds: 600, Bursts: 60, Interference: 28},
		{Plan: "small", Beams: 9, Seconds: 300, Bursts: 150, Interference: 28},
		{Plan: "small", Beams: 60, Seconds: 100, Bursts: 600, Interference: 28},
		{Plan: "chord", Beams: 9, Seconds: 750, Bursts: 150, Interference: 14},
		{Plan: "chord", Beams: 1, Seconds: 750, Bursts: 40, Interference: 10},
		{Plan: "chord", Beams: 3, Seconds: 400, Bursts: 80, Interference: 5, Extreme: true},
		{Plan: "chord", Beams: 20, Seconds: 200, Bursts: 300, Interference: 28},
	}
	for i := range 360 {
		all = append(all, frbsim.Options{
			Plan: "random", Beams: []int{0, 0, 0, 0, 16}[i%5], Seconds: 60, Bursts: 50, Interference: []float64{7, 7, 14, 21}[i%4], Extreme: i%7 < 2,
		})
	}
	for i := range 760 {
		all = append(all, frbsim.Options{
			Plan: "random", Beams: []int{1, 1, 1, 1, 2}[i%5], Seconds: 12, Bursts: 55, Interference: 35, Extreme: i%4 == 0, Dedispersed: true,
		})
	}
	for i := range all {
		all[i].Seed = uint64(1_000_000 + i)
	}
	return all
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: fit MODEL.json")
	}
	all := simulations()
	examples := make([][]example, len(all))
	var running errgroup.Group
	running.SetLimit(runtime.GOMAXPROCS(0))
	for i, o := range all {
		running.Go(func() (err error) {
			examples[i], err = collect(o)
			return err
		})
	}
	if err := running.Wait(); err != nil {
		log.Fatal(err)
	}
	if err := save(train(addChirps(slices.Concat(examples...))), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func save(model frb.Model, path string) error {
	for _, layer := range model {
		for _, unit := range layer {
			for i, w := range unit {
				unit[i] = float32(math.Round(float64(w)*1000) / 1000)
			}
		}
	}
	text, err := json.Marshal(model)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o666)
}
