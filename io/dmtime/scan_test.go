package dmtime

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestScanAgreesWithALookAtEveryPixel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	odd := []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), -100, 6, 5.998, 6.004, 60000, 1e-7}
	for round := range 2000 {
		l := Layout{Shapes: []Shape{{1 + r.IntN(70), []int{1 + r.IntN(70), RunCols * (1 + r.IntN(4))}[r.IntN(2)]}}, Width: Float16 << r.IntN(2)}
		beam, floor := Packed{l, make([]byte, l.Bytes())}, []float32{6, 5.999, 1}[r.IntN(3)]
		mean, spread, oddShare := []float64{4, 0, -3}[r.IntN(3)], r.Float64(), []float64{0, 0.002, 0.3}[r.IntN(3)]
		known := []float32{float32(math.Inf(-1)), -2, 4.5, 7}[r.IntN(4)]
		want, wantPixels := Scanned{Max: known}, make([]float32, l.Pixels())
		for i := range wantPixels {
			at, drawn := Pixel{Row: i / l.Shapes[0].Cols, Col: i % l.Shapes[0].Cols}, mean+spread*r.NormFloat64()
			if r.Float64() < oddShare {
				drawn = odd[r.IntN(len(odd))]
			}
			beam.Set(at, float32(drawn), 0)
			if v := beam.At(at); v-v != 0 {
				want.Bad++
			} else if want.Max = max(want.Max, v); v >= floor {
				run := Run{int32(at.Row), int32(at.Col - at.Col%RunCols), v}
				if last := len(want.Lit) - 1; last >= 0 && want.Lit[last].Row == run.Row && want.Lit[last].Col == run.Col {
					run.Max, want.Lit = max(v, want.Lit[last].Max), want.Lit[:last]
				}
				wantPixels[i], want.Lit = v, append(want.Lit, run)
			}
		}

		m, _ := beam.Map(0)
		got, pixels := Scanned{}, make([]float32, l.Pixels())
		m.Scan(floor, known, pixels, &got)
		slices.SortFunc(got.Lit, func(a, b Run) int { return int(cmp.Or(a.Row-b.Row, a.Col-b.Col)) })
		if got.Max != want.Max || got.Bad != want.Bad || !slices.Equal(got.Lit, want.Lit) || !slices.Equal(pixels, wantPixels) {
			t.Fatalf("round %d, %+v: Scan(%g) = %v, want %v", round, l, floor, got, want)
		}
		if got.Clear(pixels, m.Shape); slices.Max(pixels) != 0 {
			t.Fatalf("round %d: Clear left a pixel", round)
		}
	}
}

func TestQuietBytesStopsAtTheFirstLoudLine(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		width, pixels := Float16<<r.IntN(2), 1+r.IntN(300)
		data, stride := make([]byte, streams*pixels*width), pixels*width
		want := stride
		for at := 0; at < len(data); at += width {
			v := []float32{5.99, -5.99, 0}[r.IntN(3)]
			if r.IntN(2*pixels) == 0 {
				v, want = []float32{6, -6, float32(math.NaN()), float32(math.Inf(-1))}[r.IntN(4)], min(want, at%stride)
			}
			Put(data[at:][:width], v)
		}
		s := newSieve(width, 6)
		want -= want % lineBytes
		if got, portable := quietBytes(data, stride, stride, s), quietPortable(data, stride, stride, s); got != want || portable != want {
			t.Fatalf("streams of %d pixels of %d bytes: %d quiet bytes, and %d in portable code, want %d", pixels, width, got, portable, want)
		}
	}
}

func Example() {
	l := Layout{Shapes: []Shape{{Rows: 3, Cols: 2}}, Width: Float16}
	beam := Packed{Layout: l, Data: make([]byte, l.Bytes())}
	beam.Set(Pixel{Row: 0, Col: 1}, 4.5, 0)
	beam.Set(Pixel{Row: 2, Col: 0}, 12, 0)

	m, _ := beam.Map(0)
	above, found := make([]float32, m.Pixels()), Scanned{}
	m.Scan(6, 0, above, &found)
	fmt.Println(above, found.Lit, found.Max)
	// Output: [0 0 0 0 12 0] [{2 0 12}] 12
}
