package trees

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/snapshot"
	"github.com/skybeam/skybeam/progenitor"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

func init() {
	flow.RegisterElement[linkPlan]()
	flow.RegisterDoFns(&asSplitFn{}, halosHeader, &planLinkFn{}, &dealMembersFn{}, &finishLinkFn{})
}

// The tables of a snapshot, as kinds of piece.
const (
	particleRows shuffle.Kind = iota // id
	memberRows                       // id and halo_id
	haloRows
)

const (
	haloID = "halo_id"
	// halosPerBin is fixed, so that a snapshot's digest does not depend on how its work was cut.
	halosPerBin = 1 << 16
)

// Found is halos that the pipeline finds, in the tables of halos.Catalog.
type Found struct {
	Particles      *tableio.Table // that they are found in
	ID             string         // its column of lasting ids
	Halos, Members flow.Rows
}

// Link adds a snapshot to a draft, after its last. Of next it takes the number and the source. Each halo of the
// draft that has no descendant yet looks for one in the snapshot, by the draft's rule. Only the new particles are
// shuffled. The job fails if two of them have the same id, in a halo or not.
//
//	catalog, err := halos.Find(s, particles, halos.Options{})
//	trees.Link(s, trees.Found{Particles: particles, ID: "id", Halos: catalog.Halos, Members: catalog.Members}, next, out)
func Link(s beam.Scope, found Found, next progenitor.Snapshot, out Output) {
	s = s.Scope("trees.Link")
	scanned := tableio.Scan(s, tableio.Request{Table: found.Particles})
	splits := []beam.PCollection{scanned.Splits}
	for table, rows := range []flow.Rows{found.Members, found.Halos} {
		for _, batches := range rows.Batches {
			splits = append(splits, beam.ParDo(s, &asSplitFn{Table: table + 1}, batches))
		}
	}
	plan := planLinkFn{Kinds: []shuffle.Kind{particleRows, memberRows, haloRows}, ID: found.ID}
	plan.build(s, scanned.Census, found.Halos.Header, splits, found.Halos.Tallies, next, out)
}

// LinkStored is Link for the two tables of an earlier fof job.
func LinkStored(s beam.Scope, halos, members *tableio.Table, next progenitor.Snapshot, out Output) {
	s = s.Scope("trees.LinkStored")
	plan := planLinkFn{Kinds: []shuffle.Kind{memberRows, haloRows}, ID: snapshot.ID}
	// Members pack so well that a part of a megabyte is much work, and many of them should not share one split.
	scanned := tableio.Scan(s, tableio.Request{Table: members, SplitBytes: min(32<<20, max(4<<20, members.Bytes()/4))}, tableio.Request{Table: halos})
	plan.build(s, scanned.Census, beam.ParDo(s, halosHeader, scanned.Census), []beam.PCollection{scanned.Splits}, nil, next, out)
}

func halosHeader(c tableio.Census) flow.Header { return flow.Header{Schema: c.Tables[1].Schema} }

func (fn planLinkFn) build(s beam.Scope, census, header beam.PCollection, splits, tallies []beam.PCollection, next progenitor.Snapshot, out Output) {
	next.Members, next.Halos, tallies = out.Draft.Name(next.Number), nil, slices.Clone(tallies)
	fn.Next, fn.BinRows = next, out.BinRows
	plan := beam.SideInput{Input: beam.ParDo(s, &fn, census, beam.SideInput{Input: header})}
	var parcels []beam.PCollection
	for _, some := range splits {
		dealt, t := beam.ParDo2(s, &dealMembersFn{}, some, plan)
		parcels, tallies = append(parcels, dealt), append(tallies, t)
	}
	reports, t := beam.ParDo2(s, &joinFn{Draft: out.Draft, Next: next}, beam.GroupByKey(s, beam.Flatten(s, parcels...)), plan)
	conclude(s, &finishLinkFn{Output: out, Next: next}, reports, append(tallies, t)...)
}

type asSplitFn struct{ Table int }

func (fn *asSplitFn) ProcessElement(b flow.Batch) tableio.Split {
	return tableio.Split{Table: fn.Table, Batch: &b}
}

// linkPlan is the element that says where a snapshot's rows go.
type linkPlan struct {
	Number   int
	Path     string
	Kinds    []shuffle.Kind   // of each table that splits come from
	Read     [3]*block.Schema // for each kind
	Unsigned bool             // the particles' ids are

	Stored *block.Schema // of halos
	Epoch  []float64     // the values of its last fields
	Bits   uint8         // of the buckets of particles, whose bins come before those of halos
	Bins   shuffle.Bins
}

type planLinkFn struct {
	Kinds   []shuffle.Kind
	ID      string
	Next    progenitor.Snapshot
	BinRows int
}

func (fn *planLinkFn) ProcessElement(census tableio.Census, header flow.Header) (linkPlan, error) {
	facts := &census.Tables[0]
	p := linkPlan{Number: fn.Next.Number, Path: fn.Next.Source.Path, Kinds: fn.Kinds}
	ids, err := facts.Schema.Select([]string{fn.ID})
	if err == nil {
		err = p.describeHalos(header.Schema)
	}
	if err != nil {
		return p, flow.Fail(fmt.Errorf("%s: %w", fn.Next.Source.Path, err))
	}
	p.Unsigned = ids.Fields[0].Type.Unsigned
	p.Read[particleRows], p.Read[memberRows] = ids, ids.With(block.Field{Name: haloID, Type: block.Int64Type})
	p.Read[memberRows].Fields[0].Name = snapshot.ID

	const cacheRows, mostBins = 1 << 18, 1000
	binRows := min(max(cmp.Or(fn.BinRows, cacheRows), int(facts.Rows/mostBins)), mostIndexRows())
	p.Bits = uint8(min(max(1, bits.Len64(uint64(facts.Rows)/uint64(binRows))), progenitor.MostBucketBits))
	p.Bins = shuffle.NewBins(int(p.buckets()), 10*facts.Rows)
	// There are no more halos than particles.
	p.Bins.Count += int(min(facts.Rows, math.MaxInt32)/halosPerBin) + 1
	return p, nil
}

// mostIndexRows returns how many particles a task may index at once.
func mostIndexRows() int {
	const rowBytes = 80
	return pool.Current().Share() / rowBytes
}

func (p *linkPlan) buckets() int32 { return 1 << p.Bits }

func (p *linkPlan) describeHalos(halos *block.Schema) error {
	own := []string{haloID, snapshot.Mass, progenitor.SizeColumn}
	read, err := halos.Select(append(own, slices.DeleteFunc(halos.Names(), func(name string) bool { return slices.Contains(own, name) })...))
	if err != nil {
		return err
	}
	for i, want := range []block.Type{block.Int64Type, block.Float64Type, block.Int64Type} {
		if f := read.Fields[i]; f.Type != want || f.Repetition != block.Required {
			return fmt.Errorf("the halos' column %q is not as fof writes it", f.Name)
		}
	}
	others := slices.Concat(read.Fields[:1], read.Fields[2:])
	epoch := func(name string, value float64) {
		others, p.Epoch = append(others, block.Field{Name: name, Type: block.Float64Type}), append(p.Epoch, value)
	}
	header, err := snapshot.HeaderOf(halos.Meta)
	if header.ScaleFactor > 0 {
		epoch("redshift", header.Redshift)
		epoch("scale_factor", header.ScaleFactor)
	} else if header.Time != 0 {
		epoch("time", header.Time)
	}
	p.Read[haloRows], p.Stored = read, (&progenitor.Manifest{Mass: snapshot.Mass}).HaloSchema(read.Fields[1].Unit, others)
	p.Stored.Meta = header.Meta()
	return err
}

type dealMembersFn struct{ bundle flow.Bundle[shuffle.Parcel] }

func (fn *dealMembersFn) StartBundle(linkPlan, func(int, shuffle.Parcel), func(flow.Tally)) {
	fn.bundle.Start("deal ids")
}

func (fn *dealMembersFn) ProcessElement(ctx context.Context, split tableio.Split, p linkPlan, emit func(int, shuffle.Parcel), _ func(flow.Tally)) error {
	return fn.bundle.Add(ctx, shuffle.To(emit), split.Held(), func(t *flow.Task[shuffle.Parcel]) error {
		kind := p.Kinds[split.Table]
		out, reader := router{Dealer: shuffle.Dealer{Bins: p.Bins, Emit: t.Emit}}, integers{wraps: true}
		particles := idDealer{out: &out.Dealer, kind: kind, bits: p.Bits, limit: p.mostHalos()}
		const blockBytes = 512 << 10 // stays in the cache
		err := split.Read(t, p.Read[kind], blockBytes, func(b *block.Block) error {
			t.Advance(b.Rows)
			ids, err := reader.of(b, 0)
			switch {
			case err != nil:
				return err
			case kind == particleRows:
				return particles.add(ids, nil)
			case kind == memberRows:
				return particles.add(ids, b.LastInt64s())
			}
			return p.dealHalos(&out, b, ids)
		})
		if err != nil && split.Batch != nil { // it is in no file that the error could name
			err = fmt.Errorf("%s: %w", p.Path, err)
		}
		return errors.Join(err, particles.close(), out.Close())
	})
}

func (fn *dealMembersFn) FinishBundle(ctx context.Context, _ linkPlan, emit func(int, shuffle.Parcel), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, shuffle.To(emit), emitTally)
}

// mostHalos returns the least halo_id that has no bin.
func (p *linkPlan) mostHalos() int64 {
	return min(math.MaxInt32, int64(p.Bins.Count-int(p.buckets()))*halosPerBin)
}

func (p *linkPlan) dealHalos(out *router, b *block.Block, ids []int64) error {
	bins, uids := out.start(b.Rows), make([]int64, b.Rows)
	for i, id := range ids {
		if id < 0 || id >= p.mostHalos() {
			return errHaloID(i, id)
		}
		uids[i], bins[i] = int64(p.Number)*progenitor.UIDsPerSnapshot+id, p.buckets()+int32(id/halosPerBin)
	}
	columns := []block.Column{block.ColumnOf(uids), block.ColumnOf(slices.Repeat([]int32{int32(p.Number)}, b.Rows)), b.Columns[1], b.Columns[0]}
	columns = append(columns, b.Columns[2:]...)
	for _, value := range p.Epoch {
		columns = append(columns, block.ColumnOf(slices.Repeat([]float64{value}, b.Rows)))
	}
	return out.deal(haloRows, p.Stored, nil, columns...)
}

type finishLinkFn struct {
	Output Output
	Next   progenitor.Snapshot
	Stored bool // the snapshot's halos and members were written by an earlier job
}

func (fn *finishLinkFn) ProcessElement(ctx context.Context, _ int, reports func(*report) bool, _ func(int, report)) error {
	all, counts, err := mergeReports(reports)
	if err != nil {
		return flow.Fail(err)
	}
	out, next := fn.Output, fn.Next
	d := &out.Draft
	note, err := finishing(ctx, 0, all.Tallies, func(t *flow.Task[struct{}]) error {
		if !fn.Stored {
			for _, p := range all.Halos {
				if want := int64(next.Number)*progenitor.UIDsPerSnapshot + int64(next.Rows()); p.First != want || p.Last != want+int64(p.Rows)-1 {
					return fmt.Errorf("%s: the halos are not numbered from 0 without gaps, as fof numbers them", next.Source.Path)
				}
				next.Halos = append(next.Halos, p.Part)
			}
			if all.HalosNamed > next.Rows() {
				return fmt.Errorf("%s: a member is in halo %d, and there are only %d halos", next.Source.Path, all.HalosNamed-1, next.Rows())
			}
			next.Source.Digest = fmt.Sprintf("%016x", all.Digest)
			if err := d.SealMembers(t, next.Members, all.Members); err != nil {
				return err
			}
		}
		linked, err := d.AppendMatched(t, next, &counts)
		t.Advance(next.Rows())
		t.Count(linksCount, linked)
		return err
	})
	if err != nil {
		return err
	}
	if note.Snapshot = d.Snapshots[len(d.Snapshots)-1]; !out.Commit {
		note.Finder = d.Finder
	}
	return flow.Fail(out.finish(ctx, note))
}
