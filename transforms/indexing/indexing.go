package indexing

import (
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/sorting"
	"github.com/skybeam/skybeam/transforms/tableio"
)

func init() {
	flow.RegisterElement[plan]()
	flow.RegisterElement[zoneCounts]()
	flow.RegisterElement[file]()
	flow.RegisterElement[aside]()
	flow.RegisterElement[atlas]()
	flow.RegisterDoFns(&planFn{}, &countZonesFn{}, &planZonesFn{}, &dealFn{}, &writeFn{}, newAtlas, &copyFn{}, &marginFn{},
		&entriesFn{}, &lookupFn{}, &commitFn{})
}

// Write commits a table as an indexed catalogue, in a directory. The catalogue appears whole when the last step
// runs, or not at all. One worker gathers a few hundred bytes for each file.
//
//	err := indexing.Write(s, tableio.Output{Target: staging.Target}, stars, indexing.Options{Lookups: []string{"id"}})
func Write(s beam.Scope, out tableio.Output, t *tableio.Table, o Options) error {
	if err := o.Validate(); err != nil {
		return err
	}
	if out.Target.Kind != result.Directory {
		return errors.New("a catalogue has several files, so its output must be a directory")
	}
	q, err := draft(t.Head, o)
	if err != nil {
		return fmt.Errorf("%s: %w", t.Path(), err)
	}
	s = s.Scope("indexing.Write")
	side := func(c beam.PCollection) beam.SideInput { return beam.SideInput{Input: c} }

	scanned := tableio.Scan(s, tableio.Request{Table: t})
	var plan, found, surveyed beam.PCollection
	if q.Kind == catalog.Zones {
		found, surveyed = beam.ParDo2(s, &countZonesFn{Draft: q}, scanned.Splits, side(scanned.Census))
		plan = beam.ParDo(s, &planZonesFn{q}, scanned.Census, side(found))
	} else {
		found, surveyed = sorting.TakeSamples(s, scanned, q.sampled())
		plan = beam.ParDo(s, &planFn{q}, scanned.Census, side(found))
	}
	parcels, dealt := beam.ParDo2(s, &dealFn{}, scanned.Splits, side(plan))
	partitions, edges, entries, written := beam.ParDo4(s, &writeFn{Target: out.Target}, beam.GroupByKey(s, parcels), side(plan))
	files, tallies := []beam.PCollection{partitions}, []beam.PCollection{scanned.Tallies, surveyed, dealt, written}

	atlas := beam.ParDo(s, newAtlas, plan, side(partitions))
	if q.MarginArcsec > 0 {
		copies, copied := beam.ParDo2(s, &copyFn{}, edges, side(plan), side(atlas))
		margins, written := beam.ParDo2(s, &marginFn{Target: out.Target}, beam.GroupByKey(s, copies), side(plan), side(atlas))
		files, tallies = append(files, margins), append(tallies, copied, written)
	}
	for n, l := range q.Lookups {
		lookup, written, err := writeLookup(s, out.Target, n, t.Head.Fields[t.Head.Index(l.Column)], entries, plan, atlas)
		if err != nil {
			return err
		}
		files, tallies = append(files, lookup), append(tallies, written)
	}
	beam.ParDo0(s, &commitFn{out.Target, out.Recipe}, plan, side(beam.Flatten(s, files...)), side(beam.Flatten(s, tallies...)))
	return nil
}
