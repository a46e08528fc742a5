package trees

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/progenitor"
	"github.com/skybeam/skybeam/transforms/flow"
)

func init() {
	flow.RegisterElement[report]()
	flow.RegisterDoFns(tallyReport, emptyReport)
}

// report is the element that tells the last step what others have done. Reports merge in any order.
type report struct {
	Halos   []haloPart
	Index   []progenitor.Part
	Members []progenitor.MemberFile
	Faults  []fault
	Tallies []flow.Tally

	Pairs      scratch.Handle // from progenitor.Counts
	Digest     uint64         // a sum of hashes
	HalosNamed int            // one more than the greatest halo_id of any member
}

type haloPart struct {
	Snapshot int
	progenitor.Part
}

func keyed(emit func(int, report)) func(report) { return func(r report) { emit(0, r) } }

func tallyReport(t flow.Tally) (int, report) { return 0, report{Tallies: []flow.Tally{t}} }

func emptyReport([]byte) (int, report) { return 0, report{} }

// conclude runs the last step once, on all reports and tallies, even if there are none. The step has an output, to
// which it emits nothing: Prism spins on a core for as long as a stage without one runs.
func conclude[Fn any](s beam.Scope, last *Fn, reports beam.PCollection, tallies ...beam.PCollection) {
	all := []beam.PCollection{reports, beam.ParDo(s, emptyReport, beam.Impulse(s))}
	for _, t := range tallies {
		all = append(all, beam.ParDo(s, tallyReport, t))
	}
	beam.GroupByKey(s, beam.ParDo(s, last, beam.GroupByKey(s, beam.Flatten(s, all...))))
}

// mergeReports returns one report, with its files in order, and the counts apart.
func mergeReports(next func(*report) bool) (all report, counts progenitor.Counts, _ error) {
	for r := (report{}); next(&r); r = (report{}) {
		all.Halos, all.Index, all.Members = append(all.Halos, r.Halos...), append(all.Index, r.Index...), append(all.Members, r.Members...)
		all.Faults, all.Tallies = append(all.Faults, r.Faults...), append(all.Tallies, r.Tallies...)
		all.Digest, all.HalosNamed = all.Digest+r.Digest, max(all.HalosNamed, r.HalosNamed)
		pairs := make([]int64, r.Pairs.Size()/8)
		if err := r.Pairs.CopyTo(block.AsBytes(pairs)); err != nil {
			return all, counts, err
		}
		counts.AddPairs(pairs)
	}
	slices.SortFunc(all.Halos, func(a, b haloPart) int {
		return cmp.Or(cmp.Compare(a.Snapshot, b.Snapshot), cmp.Compare(a.First, b.First))
	})
	slices.SortFunc(all.Index, func(a, b progenitor.Part) int { return cmp.Compare(a.First, b.First) })
	slices.SortFunc(all.Members, func(a, b progenitor.MemberFile) int { return cmp.Compare(a.Number, b.Number) })
	return all, counts, nil
}

// writeHalos sorts a table of halos, as progenitor.Manifest.HaloSchema has it, and writes a file for each
// snapshot in it. It shows each to seen.
func writeHalos(ctx context.Context, d *progenitor.Draft, b *block.Block, seen func(*block.Block) error) (parts []haloPart, _ error) {
	all, snapshots := order.By("snapshot", "uid").Of(b).Sorted(), block.Values[int32](b.Column(1))
	for len(all) > 0 {
		snapshot := snapshots[all[0]]
		n := sort.Search(len(all), func(i int) bool { return snapshots[all[i]] > snapshot })
		sorted := b.Take(all[:n])
		if err := seen(sorted); err != nil {
			return nil, err
		}
		part, err := d.WriteHalos(ctx, sorted)
		if err != nil {
			return nil, err
		}
		sorted.Release()
		parts, all = append(parts, haloPart{int(snapshot), part}), all[n:]
	}
	return parts, nil
}

// finishing runs the last step's work as a stage of its own, and returns the note that tells of the whole job.
func finishing(ctx context.Context, total int64, tallies []flow.Tally, work func(*flow.Task[struct{}]) error) (n progenitor.Note, _ error) {
	var bundle flow.Bundle[struct{}]
	bundle.Start("extend")
	bundle.Total = total
	if err := bundle.Add(ctx, nil, 0, work); err != nil {
		return n, err
	}
	err := bundle.Finish(ctx, nil, func(t flow.Tally) { tallies = append(tallies, t) })
	n.Counts, n.Stages = flow.Sum(tallies)
	return n, err
}

// linksCount names the count, in a job's note, of the links that it made.
const linksCount = "new_links"
