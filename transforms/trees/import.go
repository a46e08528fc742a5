package trees

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/treefile"
	"github.com/skybeam/skybeam/progenitor"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

func init() {
	flow.RegisterElement[importPlan]()
	flow.RegisterDoFns(&planImportFn{}, &dealHalosFn{}, &fileHalosFn{}, &finishImportFn{})
}

// Columns name those of a table of halos that make it a forest. A root's descendant is -1 or null.
type Columns struct {
	ID, Descendant, Snapshot string
	Mass                     string // decides the main progenitor; may be empty
}

// Resolve returns the columns' exact names in a table. One that is empty is looked for under its usual names,
// of which the first settles a doubt.
func (c Columns) Resolve(head *block.Schema) (Columns, error) {
	var taken []string
	for _, role := range []struct {
		name  *string
		flag  string
		usual []string
	}{
		{&c.ID, "id", []string{"uid", "id", "haloId", "halo_id"}},
		{&c.Descendant, "descendant", []string{"desc_id", "desc_uid", "descendantId", "descendant_id", "descendant_uid", "descendant"}},
		{&c.Snapshot, "snapshot", []string{"snapshot", "snapNum", "snap_num", "snap_idx", "snap"}},
		{&c.Mass, "mass", []string{"mass", "mvir"}},
	} {
		if *role.name == "" {
			found := slices.DeleteFunc(head.Names(), func(name string) bool {
				return !slices.ContainsFunc(role.usual, func(usual string) bool { return strings.EqualFold(usual, name) })
			})
			switch {
			case slices.Contains(found, role.usual[0]):
				found = role.usual
			case len(found) == 0 && role.name == &c.Mass:
				continue
			case len(found) == 0:
				return c, fmt.Errorf("name the %s column with --%[1]s; the columns are %s", role.flag, head.ListNames())
			case len(found) > 1:
				return c, fmt.Errorf("the %s column could be %s; name it with --%[1]s", role.flag, strings.Join(found, " or "))
			}
			*role.name = found[0]
		}
		at, err := head.Find(*role.name)
		if err != nil { // as the header of Consistent-Trees spells it
			at, err = head.Find(treefile.PlainName(*role.name))
		}
		if err != nil {
			return c, fmt.Errorf("--%s: %w", role.flag, err)
		}
		if *role.name = head.Fields[at].Name; slices.Contains(taken, *role.name) {
			return c, fmt.Errorf("--%s is %q, which another flag names too", role.flag, *role.name)
		}
		taken = append(taken, *role.name)
	}
	return c, nil
}

// Output says where a job writes.
type Output struct {
	Draft progenitor.Draft
	Note  string // from Draft.Name: the job saves a note under it once its files are complete
	// Commit makes the job's last step commit the draft.
	Commit bool
	// BinRows is the rows that a worker should sort at once. It never changes an answer, and at 0 it is chosen.
	BinRows int
}

func (o *Output) finish(ctx context.Context, note progenitor.Note) error {
	if err := o.Draft.Save(ctx, o.Note, note); err != nil || !o.Commit {
		return err
	}
	o.Draft.Record(note)
	return o.Draft.Commit(ctx)
}

// Import fills a draft with the forest in a table, in place of all that it had. Every column is kept. The job
// fails if an id is repeated, or if a descendant is missing or not in a later snapshot.
//
//	draft, err := progenitor.NewDraft(ctx, "trees")
//	err = trees.Import(s, halos, trees.Columns{Mass: "np"}, trees.Output{Draft: *draft, Note: draft.Name(0), Commit: true})
func Import(s beam.Scope, halos *tableio.Table, c Columns, out Output) error {
	c, err := c.Resolve(halos.Head)
	if err != nil {
		return fmt.Errorf("%s: %w", halos.Path(), err)
	}
	d := &out.Draft
	d.Updates = d.Updates[len(d.Updates)-1:]
	d.Imported, d.Mass, d.Finder, d.Rule, d.Index, d.Snapshots = true, c.Mass, nil, progenitor.Rule{}, nil, nil

	s = s.Scope("trees.Import")
	scanned := tableio.Scan(s, tableio.Request{Table: halos, Sample: []string{c.ID, c.Snapshot}})
	plan := beam.SideInput{Input: beam.ParDo(s, &planImportFn{c, out, halos.Path()}, scanned.Census)}
	parcels, dealt := beam.ParDo2(s, &dealHalosFn{}, scanned.Splits, plan)
	reports, filed := beam.ParDo2(s, &fileHalosFn{Draft: *d}, beam.GroupByKey(s, parcels), plan)
	conclude(s, &finishImportFn{out, halos.Path()}, reports, scanned.Tallies, dealt, filed)
	return nil
}

// The kinds of piece in an import.
const (
	wholeHalos  shuffle.Kind = iota // to the range of their snapshot and id
	knownHalos                      // id and snapshot, to the range of the id
	claimedLink                     // descendant, snapshot and id, to the range of the descendant
)

var claimSchema = taggedSchema.With(block.Field{Name: "progenitor", Type: block.Int64Type})

// mostSnapshots keeps a column of ids that is named as the snapshot from making millions of files.
const mostSnapshots = 10_000

var errSnapshots = fmt.Errorf("the snapshot column has more than %d different values, which is the limit; is it the right column?", mostSnapshots)

// importPlan is the element that says where an import's rows go.
type importPlan struct {
	Rows     int64
	Read     *block.Schema // id, snapshot, descendant and the others
	Mass     int           // its field in Read, or -1
	Kept     []int         // the fields of Read that follow the store's own
	Stored   *block.Schema
	ByKey    ranges
	ByID     ranges
	Bins     shuffle.Bins
	ReadSize int
}

type planImportFn struct {
	Columns Columns
	Output  Output
	Path    string
}

func (fn *planImportFn) ProcessElement(census tableio.Census) (importPlan, error) {
	facts, c := &census.Tables[0], fn.Columns
	names := []string{c.ID, c.Snapshot, c.Descendant}
	names = append(names, slices.DeleteFunc(facts.Schema.Names(), func(name string) bool { return slices.Contains(names, name) })...)
	read, err := facts.Schema.Select(names)
	if err != nil {
		return importPlan{}, flow.Fail(err)
	}
	p := importPlan{Rows: facts.Rows, Read: read, Mass: slices.Index(names[3:], c.Mass)}
	var massUnit string
	if p.Mass >= 0 {
		p.Mass += 3
		massUnit = read.Fields[p.Mass].Unit
	}
	var others []block.Field
	for i := 3; i < len(names); i++ {
		if i != p.Mass || !strings.EqualFold(c.Mass, "mass") {
			p.Kept, others = append(p.Kept, i), append(others, read.Fields[i])
		}
	}
	p.Stored = fn.Output.Draft.HaloSchema(massUnit, others)

	const sortBytes, indexBytes = 32, 64 // for each row
	binBytes, rowBytes := min(16<<20, pool.Current().Share()/6), facts.RowBytes(p.Stored)
	sampled := func(column, row int) int64 { return sampledID(facts.Sample.Columns[column][row]) }
	p.ByKey = cut(0, facts, cmp.Or(fn.Output.BinRows, 1+binBytes/(rowBytes+sortBytes)), func(row int) key { return key{sampled(1, row), sampled(0, row)} })
	p.ByID = cut(p.ByKey.end(), facts, cmp.Or(fn.Output.BinRows, binBytes/indexBytes), func(row int) key { return key{ID: sampled(0, row)} })
	p.Bins = shuffle.NewBins(int(p.ByID.end()), facts.Rows*int64(rowBytes+32))
	p.ReadSize = min(binBytes, max(4<<20, p.Bins.Count<<14))

	if len(facts.Sample.Weights) > 0 {
		// A sample in which hardly any value repeats has the same fault, and is smaller than the limit.
		distinct := len(slices.Compact(slices.Sorted(slices.Values(facts.Sample.Columns[1]))))
		if distinct > mostSnapshots || facts.Rows > mostSnapshots && distinct > 1000 && 10*distinct > 9*len(facts.Sample.Weights) {
			return p, flow.Fail(fmt.Errorf("%s: %w", fn.Path, errSnapshots))
		}
	}
	return p, nil
}

type dealHalosFn struct{ bundle flow.Bundle[shuffle.Parcel] }

func (fn *dealHalosFn) StartBundle(importPlan, func(int, shuffle.Parcel), func(flow.Tally)) {
	fn.bundle.Start("scatter")
}

func (fn *dealHalosFn) ProcessElement(ctx context.Context, split tableio.Split, p importPlan, emit func(int, shuffle.Parcel), _ func(flow.Tally)) error {
	fn.bundle.Total = p.Rows
	return fn.bundle.Add(ctx, shuffle.To(emit), split.Held(), func(t *flow.Task[shuffle.Parcel]) error {
		d := haloDealer{plan: &p, router: router{Dealer: shuffle.Dealer{Bins: p.Bins, Emit: t.Emit}}, descendants: integers{nullIsRoot: true}}
		err := split.Read(t, p.Read, p.ReadSize, func(b *block.Block) error {
			t.Advance(b.Rows)
			return d.add(b)
		})
		return errors.Join(err, d.Close())
	})
}

func (fn *dealHalosFn) FinishBundle(ctx context.Context, _ importPlan, emit func(int, shuffle.Parcel), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, shuffle.To(emit), emitTally)
}

type haloDealer struct {
	router
	plan *importPlan

	ids, snapshots, descendants integers
	narrowed, linked            []int32
	masses                      []float64
}

func (d *haloDealer) add(b *block.Block) error {
	p := d.plan
	ids, err1 := d.ids.of(b, 0)
	snapshots, err2 := d.snapshots.of(b, 1)
	descendants, err3 := d.descendants.of(b, 2)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	if row := slices.Index(ids, -1); row >= 0 {
		return &block.CellError{Row: row, Column: p.Read.Fields[0].Name, Value: "-1", Problem: "stands for no halo, and cannot be an id"}
	}
	if row := slices.IndexFunc(snapshots, func(n int64) bool { return n < 0 || n > math.MaxInt32 }); row >= 0 {
		problem := fmt.Sprintf("is not a snapshot number, which is from 0 to %d", math.MaxInt32)
		return &block.CellError{Row: row, Column: p.Read.Fields[1].Name, Value: fmt.Sprint(snapshots[row]), Problem: problem}
	}
	d.narrowed = narrow(d.narrowed, snapshots)
	id, snapshot, descendant := block.ColumnOf(ids), block.ColumnOf(d.narrowed), block.ColumnOf(descendants)

	columns := []block.Column{id, snapshot, descendant}
	if p.Mass >= 0 {
		masses, err := b.Float64s(p.Mass, &d.masses)
		if err != nil {
			return err
		}
		columns = append(columns, block.ColumnOf(masses))
	}
	for _, field := range p.Kept {
		lo, hi := b.Schema.Span(field)
		columns = append(columns, b.Columns[lo:hi]...)
	}
	bins := d.start(b.Rows)
	p.ByKey.find(bins, snapshots, ids)
	if err := d.deal(wholeHalos, p.Stored, nil, columns...); err != nil {
		return err
	}
	p.ByID.find(bins, nil, ids)
	if err := d.deal(knownHalos, taggedSchema, nil, id, snapshot); err != nil {
		return err
	}
	p.ByID.find(bins, nil, descendants)
	d.linked = slices.Grow(d.linked[:0], b.Rows)
	for row, uid := range descendants {
		if uid != -1 {
			bins[len(d.linked)], d.linked = bins[row], append(d.linked, int32(row))
		}
	}
	return d.deal(claimedLink, claimSchema, d.linked, descendant, snapshot, id)
}

// fileHalosFn writes the halos and the index, and checks the links.
type fileHalosFn struct {
	Draft progenitor.Draft

	bundle flow.Bundle[report]
}

func (fn *fileHalosFn) StartBundle(importPlan, func(int, report), func(flow.Tally)) {
	fn.bundle.Start("sort")
}

func (fn *fileHalosFn) ProcessElement(ctx context.Context, _ int, next func(*shuffle.Parcel) bool, p importPlan, emit func(int, report), _ func(flow.Tally)) error {
	fn.bundle.Total = p.Rows
	held, tasks := shuffle.Unpack(next, func(t *flow.Task[report], bin int32, pieces shuffle.Pieces) error {
		defer pieces.Discard()
		if bin >= p.ByID.First {
			return fn.index(t, int(bin-p.ByID.First), pieces)
		}
		b, err := load(pieces, p.Stored)
		if err != nil {
			return err
		}
		defer b.Release()
		var r report
		files := 0
		r.Halos, err = writeHalos(t, &fn.Draft, b, func(*block.Block) error {
			if files++; files > mostSnapshots {
				return errSnapshots
			}
			return nil
		})
		if t.Advance(b.Rows); err != nil {
			return err
		}
		return t.Emit(r)
	})
	return fn.bundle.Add(ctx, keyed(emit), held, tasks...)
}

func (fn *fileHalosFn) FinishBundle(ctx context.Context, _ importPlan, emit func(int, report), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, keyed(emit), emitTally)
}

func (fn *fileHalosFn) index(t *flow.Task[report], number int, pieces shuffle.Pieces) error {
	dealt, err := load(pieces.Of(knownHalos), taggedSchema)
	if err != nil {
		return err
	}
	known := dealt.Take(order.By("id").Of(dealt).Sorted())
	dealt.Release()
	defer known.Release()
	ids, snapshots := block.Values[int64](known.Column(0)), block.Values[int32](known.Column(1))
	var r report
	if r.Faults, err = checkLinks(ids, snapshots, pieces.Of(claimedLink)); err != nil {
		return err
	}
	if len(ids) > 0 {
		part, err := fn.Draft.WriteIndex(t, number, ids, snapshots)
		if r.Index = append(r.Index, part); err != nil {
			return err
		}
	}
	t.Count(linksCount, pieces.Of(claimedLink).Rows())
	return t.Emit(r)
}

type finishImportFn struct {
	Output Output
	Path   string
}

func (fn *finishImportFn) ProcessElement(ctx context.Context, _ int, next func(*report) bool, _ func(int, report)) error {
	all, _, err := mergeReports(next)
	if err != nil {
		return flow.Fail(err)
	}
	out := fn.Output
	d := &out.Draft
	d.Index = all.Index
	for _, p := range all.Halos {
		if n := len(d.Snapshots); n == 0 || d.Snapshots[n-1].Number != p.Snapshot {
			d.Snapshots = append(d.Snapshots, progenitor.Snapshot{Number: p.Snapshot})
		}
		last := &d.Snapshots[len(d.Snapshots)-1]
		last.Halos = append(last.Halos, p.Part)
	}
	if len(d.Snapshots) > mostSnapshots {
		return flow.Fail(fmt.Errorf("%s: %w", fn.Path, errSnapshots))
	}
	if len(all.Faults) > 0 {
		return flow.Fail(fmt.Errorf("%s: %w", fn.Path, slices.MinFunc(all.Faults, fault.compare).explain(ctx, d)))
	}
	note, err := finishing(ctx, d.Halos(), all.Tallies, func(t *flow.Task[struct{}]) error {
		snapshots := d.Snapshots
		d.Snapshots = []progenitor.Snapshot{}
		return d.AppendImported(t, snapshots, func(s progenitor.Snapshot) { t.Advance(s.Rows()) })
	})
	if err != nil {
		return err
	}
	return flow.Fail(out.finish(ctx, note))
}
