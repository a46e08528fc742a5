package search

import (
	"cmp"
	"errors"
	"slices"

	"github.com/skybeam/skybeam/grid/astrometry"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/query"
)

// ConditionError is the failure of a query's condition on some row, such as a CAST that cannot read it.
type ConditionError struct{ error }

func (e ConditionError) Unwrap() error { return e.error }

// meeting returns all the rows that meet the condition.
func (v *visit) meeting() ([]int32, error) {
	want := v.tested
	if len(want.numbers) == 0 && v.file.footer != nil {
		return v.keep(&block.Block{Schema: new(block.Schema), Rows: int(v.chunk.rows)})
	}
	if len(want.numbers) == 0 { // only a column can tell how many rows a chunk of text has
		if want = v.position; len(v.Regions) == 0 {
			want = v.output
		}
	}
	var all []int32
	test := func(first int32, b *block.Block) error {
		kept, err := v.keep(b)
		for _, row := range kept {
			all = append(all, first+row)
		}
		return v.blame(err, func(row int) int32 { return first + int32(row) })
	}
	b, err := v.whole(want)
	if err == nil {
		err = test(0, b)
	} else if errors.Is(err, errHeavy) {
		err = v.stream(want.Schema, 0, v.chunk.rows, test)
	}
	return all, err
}

// keep returns the rows of a block that meet the condition.
func (v *visit) keep(b *block.Block) (kept []int32, err error) {
	if v.Where == "" {
		for row := range int32(b.Rows) {
			kept = append(kept, row)
		}
		return kept, nil
	}
	filter := v.filters.take()
	if filter == nil {
		if filter, err = query.Where(v.Where, v.table.typed); err != nil {
			return nil, err
		}
	}
	defer v.filters.put(filter)
	if kept, err = filter.Keep(b); err != nil {
		return nil, ConditionError{err}
	}
	return slices.Clone(kept), nil
}

// give passes on what has been found, when its turn comes. With test, it first drops the rows that fail the condition.
func (v *visit) give(test bool) error {
	rows, regions := v.rows, v.regions
	if v.rows, v.regions = rows[:0], regions[:0]; test && v.Where != "" && len(rows) > 0 {
		n := 0
		if err := v.pieces(v.tested, rows, regions, func(from *block.Block, picks []int32, lo int) error {
			b := from.Take(picks)
			kept, err := v.keep(b)
			b.Release()
			for _, at := range kept {
				rows[n], regions[n], n = rows[lo+int(at)], regions[lo+int(at)], n+1
			}
			return v.blame(err, func(row int) int32 { return rows[lo+row] })
		}); err != nil {
			return err
		}
		rows, regions = rows[:n], regions[:n]
	}
	if len(rows) == 0 {
		return v.ctx.Err()
	}
	return v.pieces(v.output, rows, regions, func(from *block.Block, picks []int32, lo int) error {
		if v.out == nil || len(v.Regions) <= 1 {
			v.out = block.New(v.Schema)
		}
		v.out.Reset()
		for i := range from.Columns {
			v.out.Columns[i].AppendTake(&from.Columns[i], picks)
		}
		v.out.Rows = len(picks)
		if len(regions) > 0 {
			if err := v.annotate(v.out.Columns[len(from.Columns):], rows[lo:][:len(picks)], regions[lo:][:len(picks)]); err != nil {
				return err
			}
		}
		if err := cmp.Or(v.turn(), v.ctx.Err()); err != nil {
			return err
		}
		return v.emit(v.out)
	})
}

// pieces yields some fields of the rows, about pieceBytes at a time: as the picks of a block that are the rows from lo on.
// If the chunk is heavy, it first sorts the rows and any regions together.
func (v *visit) pieces(want fields, rows, regions []int32, yield func(from *block.Block, picks []int32, lo int) error) error {
	done := 0
	divide := func(from *block.Block, picks []int32) error {
		for n := len(picks); len(picks) > 0; n = min(2*n, len(picks)) {
			n = from.FitTaken(picks[:n], pieceBytes)
			if err := yield(from, picks[:n], done); err != nil {
				return err
			}
			picks, done = picks[n:], done+n
		}
		return nil
	}
	if all, err := v.whole(want); err == nil {
		return divide(all, rows)
	} else if !errors.Is(err, errHeavy) {
		return err
	}
	sortTogether(rows, regions)
	var picks []int32
	return v.stream(want.Schema, int64(rows[0]), int64(rows[len(rows)-1])+1, func(first int32, b *block.Block) error {
		picks = picks[:0]
		for i := done; i < len(rows) && rows[i] < first+int32(b.Rows); i++ {
			picks = append(picks, rows[i]-first)
		}
		return divide(b, picks)
	})
}

// sortTogether leaves alone rows that have no regions, since those are in order.
func sortTogether(rows, regions []int32) {
	pairs := make([]int64, len(regions))
	for i := range pairs {
		pairs[i] = int64(rows[i])<<32 | int64(regions[i])
	}
	slices.Sort(pairs)
	for i, pair := range pairs {
		rows[i], regions[i] = int32(pair>>32), int32(pair)
	}
}

// annotate fills the columns that the query asks for beside the table's.
func (v *visit) annotate(columns []block.Column, rows, regions []int32) error {
	if space := &v.table.space; v.Distance {
		position, err := v.whole(v.position)
		if err != nil {
			return err
		}
		points, _, err := new(astrometry.Reader).Points(position.Take(rows), *space, v.table.position)
		if err != nil {
			return err
		}
		for i := range points {
			centre, _ := v.Regions[regions[i]].Bound(space)
			block.Append(&columns[0], space.Distance(&centre, &points[i]))
		}
		columns = columns[1:]
	}
	if v.Tagged {
		tags := block.Extend[int64](&columns[0], len(regions))
		for i, number := range regions {
			tags[i] = v.First + int64(number)
		}
	}
	for i := 0; v.Names != nil && i < len(regions); i++ {
		columns[1].AppendBytes([]byte(v.Names[regions[i]]))
	}
	return nil
}
