package progenitor

import (
	"context"
	"slices"
)

// pairs relate the halos where a walk began to the nodes that it has reached in one snapshot. A node is a halo
// or a placeholder. A stepped table is the pairs of a walk back from every node of its snapshot.
type pairs struct {
	from []int32
	row  []int32
	main []uint8 // 1 if every link between the two is its descendant's main one
}

func (p *pairs) add(from, row int32, main uint8) {
	p.from, p.row, p.main = append(p.from, from), append(p.row, row), append(p.main, main)
}

var (
	progenitorRowField      = int32Field("progenitor_row")
	progenitorSnapshotField = int32Field("progenitor_snapshot")

	stepsSchema  = schemaOf(snapshotField, rowField, progenitorSnapshotField, progenitorRowField, mainField)
	lookupSchema = schemaOf(rowField, progenitorRowField, mainField)
)

// Lookup is the reading of one table.
type Lookup struct {
	File     string // within the store
	From, To int    // snapshot numbers
	Span     int    // stored snapshots between the two
	Rows     int    // in the row groups that were read
}

// steps reads the table from the snapshot at a position to that span before it: what it has for some rows
// and perhaps more, or all of it if rows is nil.
func (s *Store) steps(ctx context.Context, position, span int, rows []int32) (table pairs, _ Lookup, _ error) {
	later, earlier := s.snapshot(position), s.snapshot(position-span)
	f, err := s.file(ctx, later.stepsFile(span))
	if err != nil {
		return pairs{}, Lookup{}, err
	}
	groups, lookup := f.everyGroup(), Lookup{File: f.name, From: later.Number, To: earlier.Number, Span: span}
	if rows != nil {
		groups = groupsWith(f, rowField.Name, rows)
	}
	read := func(groups ...int) (pairs, error) {
		b, err := s.read(ctx, f, groups, lookupSchema)
		if err != nil {
			return pairs{}, err
		}
		lookup.Rows += b.Rows
		return pairs{valuesOf[int32](b, 0), valuesOf[int32](b, 1), valuesOf[uint8](b, 2)}, nil
	}
	if rows == nil || !isFew(len(rows), int(f.Starts()[f.groups()])) {
		table, err = read(groups...)
	} else {
		// The runs of a few rows are picked from one row group at a time, which the cache keeps for the next query.
		wanted := slices.Compact(slices.Sorted(slices.Values(rows)))
		for i := 0; i < len(groups) && err == nil; i++ {
			var group pairs
			group, err = read(groups[i])
			table.pick(group, wanted)
		}
	}
	if err == nil && (!slices.IsSorted(table.from) || !within(table.from, later.nodes()) || !within(table.row, earlier.nodes())) {
		err = s.damaged(f.name, "its rows are out of order or out of range")
	}
	return table, lookup, err
}

// pick adds those of a table's pairs that begin at some sorted rows.
func (p *pairs) pick(table pairs, rows []int32) {
	if len(table.from) == 0 {
		return
	}
	first, _ := slices.BinarySearch(rows, table.from[0])
	for _, row := range rows[first:] {
		at, _ := slices.BinarySearch(table.from, row)
		if at == len(table.from) {
			return
		}
		for ; at < len(table.from) && table.from[at] == row; at++ {
			p.add(row, table.row[at], table.main[at])
		}
	}
}

func isFew(keys, rows int) bool { return keys < rows/32 }

// runs returns a function that finds a key's run among sorted values, given how many keys it will be asked for.
func runs(sorted []int32, keys int) func(key int32) (lo, hi int32) {
	if len(sorted) == 0 || isFew(keys, len(sorted)) {
		return func(key int32) (int32, int32) {
			lo, _ := slices.BinarySearch(sorted, key)
			hi := lo
			for hi < len(sorted) && sorted[hi] == key {
				hi++
			}
			return int32(lo), int32(hi)
		}
	}
	least := sorted[0]
	starts := make([]int32, sorted[len(sorted)-1]-least+2)
	for _, v := range sorted {
		starts[v-least+1]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	return func(key int32) (int32, int32) {
		if key < least || int(key-least) >= len(starts)-1 {
			return 0, 0
		}
		return starts[key-least], starts[key-least+1]
	}
}

// back follows each pair to its node's progenitors in a table. It keeps the pairs' order, and the table's.
func (p pairs) back(table pairs) pairs {
	// Looking up every run before following any lets their cache misses overlap.
	run, spans, total := runs(table.from, len(p.row)), borrow(2*len(p.row)), 0
	defer recycle(spans)
	for i, row := range p.row {
		lo, hi := run(row)
		spans[2*i], spans[2*i+1], total = lo, hi, total+int(hi-lo)
	}
	from, rows, main, n := make([]int32, total), make([]int32, total), make([]uint8, total), 0
	for i, start := range p.from {
		for at := spans[2*i]; at < spans[2*i+1]; at++ {
			from[n], rows[n], main[n] = start, table.row[at], p.main[i]&table.main[at]
			n++
		}
	}
	return pairs{from, rows, main}
}

// forward follows each pair to its node's descendant in a whole table, whose earlier snapshot has that many nodes.
func (p pairs) forward(table pairs, nodes int) (out pairs) {
	entry := make([]int32, nodes) // in the table, from 1
	for at, row := range table.row {
		entry[row] = int32(at + 1)
	}
	for i, row := range p.row {
		if at := entry[row] - 1; at >= 0 {
			out.add(p.from[i], table.from[at], p.main[i]&table.main[at])
		}
	}
	return out
}

// halosOnly drops the pairs that have reached a placeholder.
func (p pairs) halosOnly(halos int) (out pairs) {
	if within(p.row, halos) {
		return p
	}
	for i, row := range p.row {
		if int(row) < halos {
			out.add(p.from[i], row, p.main[i])
		}
	}
	return out
}
