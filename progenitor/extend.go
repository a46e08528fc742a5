package progenitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
)

// extension adds snapshots to a draft. One needs only the placeholders of the last to begin, and then one table of each
// span in turn, so several are written at once, each a span behind the one before.
type extension struct {
	draft     *Draft
	snapshots *errgroup.Group
	room      chan struct{} // has a token for each snapshot that is in memory
	unwritten sync.Map      // a stepped table's name, to a channel that is closed once it can be read
}

// newExtension takes the rows of the largest snapshot to come. The context ends when any snapshot fails.
func (d *Draft) newExtension(ctx context.Context, rows int) (*extension, context.Context) {
	const nodeBytes = 150 // that a snapshot holds while it is written
	limits := pool.Current()
	atOnce := min(limits.Workers()+1, limits.Workers()*limits.Share()/(nodeBytes*(rows+1)))
	e := &extension{draft: d, room: make(chan struct{}, max(1, atOnce))}
	e.snapshots, ctx = errgroup.WithContext(ctx)
	return e, ctx
}

// awaitRoom waits until the snapshots that are being written leave memory for one more.
func (e *extension) awaitRoom() {
	e.room <- struct{}{}
	<-e.room
}

// finish waits for the files. It returns the first fault, given any that add or its caller met.
func (e *extension) finish(err error) error { return firstCause(err, e.snapshots.Wait()) }

// firstCause returns err, unless that only follows from the failure of work in the background.
func firstCause(err, background error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return cmp.Or(background, err)
	}
	return err
}

// add adds a snapshot to the draft and writes its placeholders. Its links and stepped tables follow, by finish.
func (e *extension) add(ctx context.Context, next Snapshot, uids []int64, f front, fates []int32, shared []int64) error {
	d, position := e.draft, len(e.draft.Snapshots)
	if position > 0 && next.Number <= d.Snapshots[position-1].Number {
		return fmt.Errorf("snapshot %d cannot follow snapshot %d", next.Number, d.Snapshots[position-1].Number)
	}
	if next.Links, next.Placeholders = "", 0; position == 0 {
		d.Snapshots = []Snapshot{next}
		return nil
	}
	next.Links = d.Name(next.Number) + ".parquet"
	table := firstStep(fates, len(uids))
	linked, _ := slices.BinarySearch(table.from, int32(len(uids)))
	if next.Placeholders = len(table.from) - linked; next.nodes() > maxRows {
		return fmt.Errorf("snapshot %d has %d halos and placeholders, and the limit is %d", next.Number, next.nodes(), maxRows)
	}
	if next.Placeholders > 0 {
		numbers, rows := d.whereAre(f, table.row[linked:])
		b := blockOf(placeholdersSchema, constant(next.Number, next.Placeholders), block.ColumnOf(table.from[linked:]), numbers, rows)
		if err := d.write(ctx, placeholdersDir+"/"+next.Links, b); err != nil {
			return err
		}
	}
	for span := 1; span <= position; span *= 2 {
		e.unwritten.Store(next.stepsFile(span), make(chan struct{}))
	}
	d.Snapshots = append(slices.Clip(d.Snapshots), next)
	asItIs := *d
	e.room <- struct{}{}
	e.snapshots.Go(func() error {
		defer func() { <-e.room }()
		links := pairs{table.from[:linked], table.row[:linked], table.main[:linked]}
		links.rank(f.mass)
		return e.write(ctx, &asItIs, table, func() *block.Block { return asItIs.links(links, uids, f, shared) })
	})
	return nil
}

// whereAre returns the snapshot numbers and the rows of some nodes' halos.
func (d *Draft) whereAre(f front, nodes []int32) (_, _ block.Column) {
	numbers, rows := make([]int32, len(nodes)), make([]int32, len(nodes))
	for i, node := range nodes {
		numbers[i], rows[i] = int32(d.Snapshots[f.places[node].position].Number), f.places[node].row
	}
	return block.ColumnOf(numbers), block.ColumnOf(rows)
}

// links returns the table of links to the draft's last snapshot, whose halos have these uids.
func (d *Draft) links(p pairs, uids []int64, f front, shared []int64) *block.Block {
	numbers, rows := d.whereAre(f, p.row)
	columns := []block.Column{
		block.ColumnOf(gather(uids, p.from)), constant(d.Snapshots[len(d.Snapshots)-1].Number, len(p.from)), block.ColumnOf(p.from),
		block.ColumnOf(gather(f.uid, p.row)), numbers, rows, block.ColumnOf(p.main),
	}
	if d.Mass != "" {
		columns = append(columns, block.ColumnOf(gather(f.mass, p.row)))
	}
	if !d.Imported {
		columns = append(columns, block.ColumnOf(gather(shared, p.row)))
	}
	return blockOf(d.linksSchema(), columns...)
}

// write writes the stepped tables of a draft's last snapshot, given the first, and its links. A file is encoded while the
// next table is worked out.
func (e *extension) write(ctx context.Context, d *Draft, table pairs, links func() *block.Block) error {
	position := len(d.Snapshots) - 1
	last := &d.Snapshots[position]
	writing, ctx := errgroup.WithContext(ctx)
	writing.SetLimit(min(2, pool.Current().Workers()))
	for span := 1; ; span *= 2 {
		ready := table
		writing.Go(func() error { return e.writeSteps(ctx, d, span, ready) })
		if span == 1 {
			writing.Go(func() error { return d.write(ctx, linksDir+"/"+last.Links, links()) })
		}
		if 2*span > position {
			return writing.Wait()
		}
		if written, pending := e.unwritten.Load(d.Snapshots[position-span].stepsFile(span)); pending {
			select {
			case <-written.(chan struct{}):
			case <-ctx.Done(): // reading says so
			}
		}
		earlier, _, err := d.store().steps(ctx, position-span, span, nil)
		if err != nil {
			return firstCause(cmp.Or(ctx.Err(), err), writing.Wait())
		}
		table = table.back(earlier)
	}
}

func (e *extension) writeSteps(ctx context.Context, d *Draft, span int, p pairs) error {
	last, first := &d.Snapshots[len(d.Snapshots)-1], &d.Snapshots[len(d.Snapshots)-1-span]
	later, earlier := constant(last.Number, len(p.row)), constant(first.Number, len(p.row))
	defer block.Recycle(later.Data)
	defer block.Recycle(earlier.Data)
	b := blockOf(stepsSchema, later, block.ColumnOf(p.from), earlier, block.ColumnOf(p.row), block.ColumnOf(p.main))
	if err := d.write(ctx, last.stepsFile(span), b); err != nil {
		return err
	}
	written, _ := e.unwritten.LoadAndDelete(last.stepsFile(span))
	close(written.(chan struct{}))
	return nil
}

// firstStep returns the table of span 1, given the fates of the nodes before a snapshot of that many halos. A
// descendant's progenitors are in the nodes' order, until they are ranked.
func firstStep(fates []int32, halos int) pairs {
	ends := make([]int32, halos+1)
	var placeholders []int32
	for node, fate := range fates {
		if fate >= 0 {
			ends[fate+1]++
		} else if fate == waits {
			placeholders = append(placeholders, int32(node))
		}
	}
	for row := range halos {
		ends[row+1] += ends[row]
	}
	n, room := int(ends[halos]), int(ends[halos])+len(placeholders)
	table := pairs{make([]int32, n, room), make([]int32, n, room), make([]uint8, n, room)}
	for node, fate := range fates {
		if fate >= 0 {
			table.from[ends[fate]], table.row[ends[fate]] = fate, int32(node)
			ends[fate]++
		}
	}
	for i, node := range placeholders {
		table.add(int32(halos+i), node, 1)
	}
	return table
}

// rank orders each descendant's progenitors by descending mass, if there are masses, and makes the first the main one.
func (p pairs) rank(mass []float64) {
	for start, end := 0, 0; start < len(p.from); start = end {
		for end < len(p.from) && p.from[end] == p.from[start] {
			end++
		}
		if p.main[start] = 1; end > start+1 && mass != nil {
			slices.SortStableFunc(p.row[start:end], func(a, b int32) int { return cmp.Compare(mass[b], mass[a]) }) // NaN is least
		}
	}
}
