// Package ringtest checks an implementation of ring.Ring.
package ringtest

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skybeam/skybeam/io/dmtime"
	"github.com/skybeam/skybeam/io/ring"
)

// Floor is the one at which Check scans.
const Floor = 6

// Case is a ring, its allocation, and the packed beams that it holds.
type Case struct {
	ring.Geometry
	Memory, Packed []byte
}

// Random returns a ring whose arrays have their axes in any order, with gaps or without.
func Random(seed uint64) Case {
	r := rand.New(rand.NewPCG(seed, 0))
	c := Case{Geometry: ring.Geometry{Slots: 1 + r.IntN(3), BatchBeams: 1 + r.IntN(3)}}
	c.Width = dmtime.Float16 << r.IntN(2)
	beams := c.Slots * c.BatchBeams
	place := func(shape dmtime.Shape, width int) ring.Array {
		a := ring.Array{Offset: (c.Size/4 + 1 + r.Int64N(9)) * 4, Width: width, Shape: shape}
		strides, lengths, order, gap := []*int64{&a.Col, &a.Row, &a.Beam}, []int{shape.Cols, shape.Rows, beams}, []int{0, 1, 2}, int64(0)
		if r.IntN(2) == 0 {
			order, gap = r.Perm(3), 2
		}
		stride := int64(width)
		for _, axis := range order {
			*strides[axis] = stride + int64(width)*r.Int64N(gap+1)
			stride = *strides[axis] * int64(lengths[axis])
		}
		c.Size = a.At(beams-1, 0, 0) + int64(a.Span())
		return a
	}
	for range 1 + r.IntN(3) {
		shape := dmtime.Shape{Rows: 1 + r.IntN(100), Cols: 1 + r.IntN(100)}
		c.Shapes, c.Max, c.Argmax = append(c.Shapes, shape), append(c.Max, place(shape, c.Width)), append(c.Argmax, place(shape, dmtime.TokenBytes))
	}
	c.Memory, c.Packed = bytes.Repeat([]byte{0x55}, int(c.Size)), make([]byte, beams*c.Bytes())
	odd, mean := []float64{math.NaN(), math.Inf(1), math.Inf(-1), Floor, 30, -30}, []float64{4, 4, -4}[r.IntN(3)]
	for beam := range beams {
		packed := dmtime.Packed{Layout: c.Layout, Data: c.Packed[beam*c.Bytes():]}
		for _, p := range pixels(c.Layout) {
			v := mean + r.NormFloat64()/2
			if r.IntN(300) == 0 {
				v = odd[r.IntN(len(odd))]
			}
			packed.Set(p, float32(v), r.Uint32())
			copy(c.Memory[c.Max[p.Tree].At(beam, p.Row, p.Col):], packed.Data[c.MaxAt(p):][:c.Width])
			copy(c.Memory[c.Argmax[p.Tree].At(beam, p.Row, p.Col):], packed.Data[c.TokenAt(p):][:dmtime.TokenBytes])
		}
	}
	return c
}

func pixels(l dmtime.Layout) (all []dmtime.Pixel) {
	for tree, shape := range l.Shapes {
		for i := range shape.Pixels() {
			all = append(all, dmtime.Pixel{Tree: tree, Row: i / shape.Cols, Col: i % shape.Cols})
		}
	}
	return all
}

// Check reads every slot of a ring that holds the case's memory, and closes it.
func (c Case) Check(t *testing.T, r ring.Ring) {
	t.Helper()
	slotBytes, all := c.BatchBeams*c.Bytes(), pixels(c.Layout)
	some := []dmtime.Pixel{all[len(all)-1], all[0], all[len(all)/3]}
	for slot := range c.Slots {
		want, got := c.Packed[slot*slotBytes:][:slotBytes], make([]byte, slotBytes)
		if err := r.Copy(slot, got); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%+v: Copy(%d) differs; error %v", c.Geometry, slot, err)
		}
		beams, err := r.Load(slot)
		if err != nil {
			t.Fatal(err)
		}
		for i, packed := range c.Beams(want) {
			for tree := range c.Shapes {
				gotPixels, got := scan(t, beams[i], tree)
				wantPixels, want := scan(t, packed, tree)
				if !slices.Equal(gotPixels, wantPixels) || got.Max != want.Max || got.Bad != want.Bad {
					t.Fatalf("%+v: slot %d, beam %d, tree %d scans as %v, want %v", c.Geometry, slot, i, tree, got, want)
				}
			}
			got, err := beams[i].Tokens(some)
			if want, _ := packed.Tokens(some); !slices.Equal(got, want) {
				t.Fatalf("Tokens(%v) = %v, %v; want %v", some, got, err, want)
			}
		}
	}
	if err := r.Close(); err != nil {
		t.Error(err)
	}
}

func scan(t *testing.T, b dmtime.Beam, tree int) (above []float32, found dmtime.Scanned) {
	m, err := b.Map(tree)
	if err != nil {
		t.Fatal(err)
	}
	above = make([]float32, m.Pixels())
	m.Scan(Floor, float32(math.Inf(-1)), above, &found)
	slices.SortFunc(found.Lit, func(a, b dmtime.Run) int { return int(cmp.Or(a.Row-b.Row, a.Col-b.Col)) })
	return above, found
}
