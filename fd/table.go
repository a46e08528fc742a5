package fd

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
)

// Table is a block's rows as codes. Two cells of a column have the same code exactly if they are equal.
type Table struct {
	rows, width int
	columns     [][]uint32
	byRow       []uint32 // the same codes, so that a row is one or two cache lines
	distinct    []int
	order       []int // the columns, those that split rows the finest first
	ranks       []int // of each column in that order

	walked atomic.Int64 // the rows that walks have split
}

// RowBytes returns the memory that a row takes in a Table and in a search of it.
func RowBytes(columns int) int { return 8*columns + 48*min(columns, pool.Current().Workers()) }

// Encode makes a table whose columns are the block's fields.
func Encode(ctx context.Context, b *block.Block, distinctNulls bool) (*Table, error) {
	columns, distinct := make([][]uint32, len(b.Schema.Fields)), make([]int, len(b.Schema.Fields))
	spare := make(chan *dictionary, pool.Current().Workers())
	err := pool.Each(ctx, len(columns), func(field int) error {
		d := new(dictionary)
		select {
		case d = <-spare:
		default:
		}
		columns[field], distinct[field] = d.encode(cellsOf(b, field), b.Rows, distinctNulls)
		spare <- d
		return nil
	})
	if err != nil {
		return nil, err
	}
	return newTable(ctx, b.Rows, columns, distinct)
}

func newTable(ctx context.Context, rows int, columns [][]uint32, distinct []int) (*Table, error) {
	const stripe, strip = 1 << 16, 256
	t := &Table{rows: rows, width: len(columns), columns: columns, distinct: distinct, order: finestFirst(distinct)}
	t.ranks, t.byRow = ranksOf(t.order), make([]uint32, rows*t.width)
	return t, pool.Each(ctx, (rows+stripe-1)/stripe, func(i int) error {
		for lo := i * stripe; lo < min(rows, (i+1)*stripe); lo += strip {
			for c, column := range columns {
				out, width := t.byRow[lo*t.width+c:], t.width
				for row, code := range column[lo:min(rows, lo+strip)] {
					out[row*width] = code
				}
			}
		}
		return nil
	})
}

func finestFirst(distinct []int) []int {
	order := Options{}.targets(len(distinct)).Columns()
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distinct[b], distinct[a]) })
	return order
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.rows }

func (t *Table) allRows() []int32 {
	rows := make([]int32, t.rows)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

func (t *Table) row(i int32) []uint32 { return t.byRow[int(i)*t.width:][:t.width] }

// differences sets dst to the difference set of two rows.
func (t *Table) differences(dst Set, a, b int32) {
	x, y := t.row(a), t.row(b)
	for i := range dst {
		word, c := uint64(0), min(len(x), 64*i+64)
		for ; c >= 64*i+4; c -= 4 {
			a, b := (*[4]uint32)(x[c-4:c]), (*[4]uint32)(y[c-4:c])
			word = word<<4 | (differ(a[0], b[0]) + 2*differ(a[1], b[1]) + 4*(differ(a[2], b[2])+2*differ(a[3], b[3])))
		}
		for c--; c >= 64*i; c-- {
			word = word<<1 | differ(x[c], y[c])
		}
		dst[i] = word
	}
	dst.Add(t.width)
}

func differ(a, b uint32) uint64 { return -uint64(a^b) >> 63 }

// firstUnlike returns the position of the first of two or more rows that differs from rows[0] on a column,
// or 0 if none does.
func (t *Table) firstUnlike(rows []int32, column int) int {
	if column == t.width {
		return 1
	}
	codes, width := t.byRow[column:], t.width
	want := codes[int(rows[0])*width]
	for i, row := range rows {
		if codes[int(row)*width] != want {
			return i
		}
	}
	return 0
}
