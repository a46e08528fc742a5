package indexing

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/healpix"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/sorting"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// plan is the element that says how rows are sorted, and within what limits they are cut into partitions.
type plan struct {
	sorting.Plan `json:"-"` // a step that has a draft is encoded as JSON

	catalog.Layout
	Source  []string // the input's columns that give the position
	Dropped []string
	Rows    int // the most in a partition

	// A draft lacks these, and the sorting.
	Stored *block.Schema
	Bytes  int           // the most in a partition, as blocks count them
	Frame  [3][2]float64 // as a keyer has it
	// Shifts has, for each bin of HEALPix or tiles, the number of low bits in which its keys differ.
	Shifts []int
	// Located is the number of bins whose rows have a position. The rest follow them.
	Located int
}

// leastBin keeps small partitions from each being a bin, whose pieces would not be worth their handles.
const leastBin = 1 << 16

func newPlan(draft plan, table *tableio.Facts) *plan {
	p := &draft
	p.Bytes = pool.Current().Share() / 4
	p.Table, p.Stored = *table, p.settle(table.Schema)
	switch p.Schema = p.Stored; p.Kind {
	case catalog.Sorted:
		p.Keys = order.By(p.Column)
	case catalog.HEALPix:
		p.Keys = order.By(p.Stored.Fields[0].Name)
	default:
		p.Schema = &block.Schema{Fields: slices.Insert(slices.Clone(p.Stored.Fields), 0, block.Field{Type: block.Int64Type})}
		if p.Keys = order.By(""); p.Kind == catalog.Zones {
			p.Keys = order.By("", p.Position[0]) // the key has only the leading bits of the RA
		}
	}
	return p
}

func (p *plan) binRows(least int) int64 {
	return min(int64(max(p.Rows, least)), sorting.RowsInMemory(&p.Table, p.Schema))
}

// finish makes bins that start at some keys, and more for about that many rows without a position.
func (p *plan) finish(starts []int64, unlocated int64) plan {
	p.Located = len(starts) + 1
	rows := make([]int64, len(starts))
	for i, n := int64(0), unlocated/p.binRows(leastBin)+1; i < n; i++ {
		starts, rows = append(starts, nowhere), append(rows, p.Table.Rows/n*i)
	}
	b := &block.Block{Schema: &block.Schema{Fields: p.Schema.Fields[:1]}, Rows: len(starts), Columns: []block.Column{block.ColumnOf(starts)}}
	p.Plan = sorting.NewPlan(p.Table, p.Schema, p.Keys, order.Ranges{Keys: p.Keys[:1], Starts: b, Rows: rows})
	return *p
}

// planFn plans every layout but zones, from a sample.
type planFn struct{ Draft plan }

func (fn *planFn) ProcessElement(c tableio.Census, samples func(*sorting.Sample) bool) (plan, error) {
	p := newPlan(fn.Draft, &c.Tables[0])
	sample, err := sorting.Join(&p.Table, p.sampled(), samples)
	if err != nil {
		return plan{}, flow.Fail(err)
	}
	rows := p.binRows(leastBin)
	if p.Kind == catalog.Sorted {
		if int64(sample.Rows.Rows) < p.Table.Rows && p.Table.Rows > rows {
			rows -= rows / 16 // so that the error of sampling seldom leaves a bin with two partitions to make
		}
		ranges := order.Quantiles(p.Keys, sample.Rows, sample.Numbers, int((p.Table.Rows+rows-1)/rows))
		p.Plan, p.Located = sorting.NewPlan(p.Table, p.Schema, p.Keys, ranges), ranges.Count()
		return *p, nil
	}
	k := keyer{plan: p}
	if _, coordinates, err := k.of(sample.Rows); err == nil && p.Kind == catalog.Tiles {
		p.Frame = frameOf(coordinates)
	}
	k.frame = p.Frame
	keys, _, _ := k.of(sample.Rows) // dealing will name the row that is at fault
	slices.Sort(keys)
	located, _ := slices.BinarySearch(keys, nowhere)
	stride := max(1, p.Table.Rows/int64(max(1, len(keys))))
	most := int(max(rows/stride, min(stride, 8)))
	var starts []int64
	curve := p.curve()
	for root := range curve.roots {
		curve.divide(keys, root<<curve.top, curve.top, most, func(start int64, shift int) {
			starts, p.Shifts = append(starts, start), append(p.Shifts, shift)
		})
	}
	return p.finish(starts[1:], int64(len(keys)-located)*stride), nil
}

func (p *plan) sampled() []string {
	if p.Kind == catalog.Sorted {
		return []string{p.Column}
	}
	return p.Source
}

// frameOf leaves out the outermost thousandth, so that a stray row cannot crowd the rest into one corner.
func frameOf(coordinates [][]float64) (frame [3][2]float64) {
	for axis, values := range coordinates {
		values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
		if slices.Sort(values); len(values) > 0 {
			frame[axis] = [2]float64{values[len(values)/1000], values[len(values)-1-len(values)/1000]}
		}
	}
	return frame
}

// curve is a space-filling curve, on which the keys that agree above some shift make a compact cell.
type curve struct {
	roots int64
	top   int // the shift of a root
	step  int // from a cell to its children
	least int // the shift of the smallest cell that may be a partition
	pile  int // the shift of a cell that is kept whole if it has too many rows at one position
}

func (p *plan) curve() curve {
	if p.Kind == catalog.Tiles {
		return curve{roots: 1, top: tileBits, step: 1}
	}
	// A pixel much narrower than the margin would be copied to many neighbours, and so would a pile near their edges.
	c := curve{roots: healpix.Faces, top: 2 * healpix.MaxOrder, step: 2}
	for width := 0.4 * grid.Milliarcsecond; width < grid.Angle(p.MarginArcsec)/2; width *= 2 {
		c.least += 2
	}
	c.pile = min(c.top, c.least+12)
	return c
}

// divide yields, in order, the cells within one that have at most so many of some sorted keys, beside a pile.
func (c curve) divide(keys []int64, start int64, shift, most int, yield func(start int64, shift int)) {
	lo, _ := slices.BinarySearch(keys, start)
	hi, _ := slices.BinarySearch(keys, start+1<<shift)
	if hi-lo <= most || shift <= c.least || shift <= c.pile && keys[lo+most/2] == keys[hi-1-most/2] {
		yield(start, shift)
		return
	}
	shift -= c.step
	for child := range int64(1) << c.step {
		c.divide(keys[lo:hi], start+child<<shift, shift, most, yield)
	}
}

// zoneCounts is the element that has the rows in each zone of a split. Those without a position are in a last one.
type zoneCounts struct{ Rows map[int64]int64 }

// countZonesFn counts exactly, since partitions of zones are to have equal numbers of rows.
type countZonesFn struct {
	Draft  plan
	bundle flow.Bundle[zoneCounts]
}

func (fn *countZonesFn) StartBundle(tableio.Census, func(zoneCounts), func(flow.Tally)) {
	fn.bundle.Start("count")
}

func (fn *countZonesFn) ProcessElement(ctx context.Context, split tableio.Split, c tableio.Census, emit func(zoneCounts), _ func(flow.Tally)) error {
	fn.bundle.Total = c.Tables[0].Rows
	return fn.bundle.Add(ctx, emit, split.Held(), func(t *flow.Task[zoneCounts]) error {
		position, err := c.Tables[0].Schema.Select(fn.Draft.Source)
		if err != nil {
			return err
		}
		k, rows := keyer{plan: &fn.Draft}, make([]int64, zoneOf(90, grid.Angle(fn.Draft.ZoneArcsec))+2)
		err = split.Read(t, position, 1<<20, func(b *block.Block) error {
			keys, _, err := k.of(b)
			for _, key := range keys {
				rows[min(key>>raBits, int64(len(rows)-1))]++
			}
			t.Advance(b.Rows)
			return err
		})
		if err != nil {
			return err
		}
		counts := zoneCounts{map[int64]int64{nowhere: rows[len(rows)-1]}}
		for zone, n := range rows[:len(rows)-1] {
			if n > 0 {
				counts.Rows[int64(zone)] = n
			}
		}
		return t.Emit(counts)
	})
}

func (fn *countZonesFn) FinishBundle(ctx context.Context, _ tableio.Census, emit func(zoneCounts), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, emit, emitTally)
}

type planZonesFn struct{ Draft plan }

func (fn *planZonesFn) ProcessElement(c tableio.Census, next func(*zoneCounts) bool) plan {
	rows := map[int64]int64{}
	for counts := (zoneCounts{}); next(&counts); {
		for zone, n := range counts.Rows {
			rows[zone] += n
		}
	}
	unlocated := rows[nowhere]
	delete(rows, nowhere)
	zones, before := slices.Sorted(maps.Keys(rows)), []int64{0}
	for i, zone := range zones {
		before = append(before, before[i]+rows[zone])
	}
	p := newPlan(fn.Draft, &c.Tables[0])
	var starts []int64
	for _, at := range evenCuts(before, p.binRows(0)) {
		starts = append(starts, zones[at]<<raBits)
	}
	return p.finish(starts, unlocated)
}

// evenCuts divides items into the fewest runs of about equal size, such that none of several items exceeds the most.
// Before has the total size ahead of each item, and then that of all. It returns where each run but the first starts.
func evenCuts(before []int64, most int64) (cuts []int) {
	items := len(before) - 1
	total := before[items]
	for runs := (total + most - 1) / most; ; runs += 1 + runs/32 {
		cuts = cuts[:0]
		start, fits := 0, true
		for i := int64(1); i <= runs; i++ {
			aim := int64(float64(total) * (float64(i) / float64(runs)))
			end, _ := slices.BinarySearch(before, aim)
			if end > 0 && aim-before[end-1] < before[end]-aim {
				end--
			}
			fits = fits && (end-start <= 1 || before[end]-before[start] <= most)
			if end > start && end < items {
				cuts = append(cuts, end)
			}
			start = end
		}
		if fits || runs > 2*total/most+2 {
			return cuts
		}
	}
}
