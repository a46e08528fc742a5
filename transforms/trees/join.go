package trees

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/progenitor"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
)

func init() {
	flow.RegisterElement[progenitor.MemberFile]()
	flow.RegisterDoFns(&joinFn{}, &listMembersFn{}, &rejoinFn{})
}

// joiner counts shared particles for a bundle. Each bucket has a few particles of nearly every halo, so
// counts are kept from one task to the next, and reported late.
type joiner struct {
	bundle  flow.Bundle[report]
	matcher func() (*progenitor.Matcher, error)

	mu   sync.Mutex
	idle []*progenitor.Counts
}

func (j *joiner) start(ctx context.Context, d *progenitor.Draft) {
	j.bundle.Start("join")
	j.idle = nil
	j.matcher = sync.OnceValues(func() (*progenitor.Matcher, error) { return d.NewMatcher(ctx) })
}

func (j *joiner) match(t *flow.Task[report], members *progenitor.Index) error {
	matcher, err := j.matcher()
	if err != nil {
		return err
	}
	counts := new(progenitor.Counts)
	j.mu.Lock()
	if n := len(j.idle) - 1; n >= 0 {
		counts, j.idle = j.idle[n], j.idle[:n]
	}
	j.mu.Unlock()
	if err := matcher.Match(t, members, counts); err != nil {
		return err
	}
	t.Advance(len(members.IDs))
	const pairBytes = 64 // at worst
	if counts.Len() > pool.Current().Share()/4/pairBytes {
		return sendCounts(t, counts)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.idle = append(j.idle, counts)
	return nil
}

func sendCounts(t *flow.Task[report], counts *progenitor.Counts) error {
	for pairs := range slices.Chunk(counts.Pairs(), 1<<18) {
		handle, err := scratch.Put(block.AsBytes(pairs))
		if err == nil {
			err = t.Emit(report{Pairs: handle})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *joiner) finish(ctx context.Context, emit func(int, report), emitTally func(flow.Tally)) error {
	if err := j.bundle.Flush(ctx, keyed(emit)); err != nil {
		return err
	}
	var tasks []func(*flow.Task[report]) error
	for _, counts := range j.idle {
		tasks = append(tasks, func(t *flow.Task[report]) error { return sendCounts(t, counts) })
	}
	j.idle = nil
	if err := j.bundle.Add(ctx, keyed(emit), 0, tasks...); err != nil {
		return err
	}
	return j.bundle.Finish(ctx, keyed(emit), emitTally)
}

// joinFn writes a new snapshot's halos and members, and joins the members with those of earlier snapshots.
type joinFn struct {
	Draft progenitor.Draft
	Next  progenitor.Snapshot

	joiner  joiner
	syncing *errgroup.Group // the disk takes the members while the join goes on
}

func (fn *joinFn) StartBundle(ctx context.Context, _ linkPlan, _ func(int, report), _ func(flow.Tally)) {
	const mostSyncs = 32
	fn.syncing = new(errgroup.Group)
	fn.syncing.SetLimit(mostSyncs)
	fn.joiner.start(ctx, &fn.Draft)
}

func (fn *joinFn) ProcessElement(ctx context.Context, _ int, next func(*shuffle.Parcel) bool, p linkPlan, emit func(int, report), _ func(flow.Tally)) error {
	held, tasks := shuffle.Unpack(next, func(t *flow.Task[report], bin int32, pieces shuffle.Pieces) error {
		defer pieces.Discard()
		if bin >= p.buckets() {
			return fn.halos(t, &p, pieces)
		}
		// An id must not be repeated, in a halo or not.
		bucket := progenitor.Bucket{Bits: p.Bits, Number: uint16(bin)}
		if err := fn.index(&p, bucket, pieces.Of(particleRows), func(*progenitor.Index) error { return nil }); err != nil {
			return err
		}
		return fn.index(&p, bucket, pieces.Of(memberRows), func(members *progenitor.Index) error { return fn.members(t, members) })
	})
	return fn.joiner.bundle.Add(ctx, keyed(emit), held, tasks...)
}

func (fn *joinFn) FinishBundle(ctx context.Context, _ linkPlan, emit func(int, report), emitTally func(flow.Tally)) error {
	return cmp.Or(fn.joiner.finish(ctx, emit, emitTally), flow.Fail(fn.syncing.Wait()))
}

func (fn *joinFn) halos(t *flow.Task[report], p *linkPlan, pieces shuffle.Pieces) error {
	b, err := load(pieces, p.Stored)
	if err != nil {
		return err
	}
	defer b.Release()
	var r report
	r.Halos, err = writeHalos(t, &fn.Draft, b, func(sorted *block.Block) error {
		if uid, repeated := firstRepeat(block.Values[int64](sorted.Column(0))); repeated {
			return fmt.Errorf("%s: two halos have the halo_id %d", fn.Next.Source.Path, uid%progenitor.UIDsPerSnapshot)
		}
		for i, c := range sorted.Columns {
			r.Digest += xxhash.Sum64(c.Data) * uint64(2*i+1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.Emit(r)
}

func firstRepeat(sorted []int64) (int64, bool) {
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return sorted[i], true
		}
	}
	return 0, false
}

// index loads a bucket's particles, and shows them to use if there are any. It fails if two have the same id.
func (fn *joinFn) index(p *linkPlan, bucket progenitor.Bucket, pieces shuffle.Pieces, use func(*progenitor.Index) error) error {
	if len(pieces) == 0 {
		return nil
	}
	// A bucket outgrows the plan only if one id fills it, and a part of it then shows that.
	if parts := pieces.Chunks(16*mostIndexRows(), 0); len(parts) > 1 {
		if err := fn.index(p, bucket, parts[0], func(*progenitor.Index) error { return nil }); err != nil {
			return err
		}
	}
	members, b, err := loadMembers(pieces, bucket)
	defer b.Release()
	if err != nil {
		return err
	}
	index, err := progenitor.NewIndex(bucket, members)
	if id, repeated := errors.AsType[progenitor.RepeatedID](err); repeated {
		if p.Unsigned {
			err = fmt.Errorf("the particle id %d is repeated", uint64(id))
		}
		return fmt.Errorf("%s: %w; to be followed between snapshots, each particle needs an id of its own", fn.Next.Source.Path, err)
	}
	defer index.Release()
	return use(index)
}

func (fn *joinFn) members(t *flow.Task[report], members *progenitor.Index) error {
	file, err := fn.Draft.WriteMembers(t, fn.Next.Members, members)
	if err != nil {
		return err
	}
	fn.syncing.Go(func() error { return fn.Draft.SyncMembers(fn.Next.Members, file) })
	if err := fn.joiner.match(t, members); err != nil {
		return err
	}
	digest, lastHalo := members.Digest()
	return t.Emit(report{Members: []progenitor.MemberFile{file}, Digest: digest, HalosNamed: int(lastHalo) + 1})
}

// Relink is Link for a snapshot whose halos and members are in the store already, as they are after one before
// it has changed. It shuffles no particles.
func Relink(s beam.Scope, next progenitor.Snapshot, out Output) {
	s = s.Scope("trees.Relink")
	parts := beam.Reshuffle(s, beam.ParDo(s, &listMembersFn{Draft: out.Draft, Folder: next.Members}, beam.Impulse(s)))
	reports, tallies := beam.ParDo2(s, &rejoinFn{Draft: out.Draft, Next: next}, parts)
	conclude(s, &finishLinkFn{Output: out, Next: next, Stored: true}, reports, tallies)
}

type listMembersFn struct {
	Draft  progenitor.Draft
	Folder string
}

func (fn *listMembersFn) ProcessElement(ctx context.Context, _ []byte, emit func(progenitor.MemberFile)) error {
	parts, err := fn.Draft.MemberFiles(ctx, fn.Folder)
	for _, p := range parts {
		emit(p)
	}
	return flow.Fail(err)
}

type rejoinFn struct {
	Draft progenitor.Draft
	Next  progenitor.Snapshot

	joiner joiner
}

func (fn *rejoinFn) StartBundle(ctx context.Context, _ func(int, report), _ func(flow.Tally)) {
	fn.joiner.start(ctx, &fn.Draft)
}

func (fn *rejoinFn) ProcessElement(ctx context.Context, p progenitor.MemberFile, emit func(int, report), _ func(flow.Tally)) error {
	return fn.joiner.bundle.Add(ctx, keyed(emit), 0, func(t *flow.Task[report]) error {
		return fn.Draft.EachMembers(t, &fn.Next, p, mostIndexRows(), func(members progenitor.Members) error {
			index, err := progenitor.NewIndex(p.Bucket, members)
			if err != nil {
				return err
			}
			defer index.Release()
			return fn.joiner.match(t, index)
		})
	})
}

func (fn *rejoinFn) FinishBundle(ctx context.Context, emit func(int, report), emitTally func(flow.Tally)) error {
	return fn.joiner.finish(ctx, emit, emitTally)
}
