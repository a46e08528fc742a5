package trees

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/transforms/flow"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

// key orders halos by snapshot and then by id. Where only ids matter, the snapshot is 0.
type key struct{ Snapshot, ID int64 }

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.Snapshot, other.Snapshot), cmp.Compare(k.ID, other.ID))
}

// ranges are bins that each take a range of keys. They only spread the work, so a rough sample will do.
type ranges struct {
	First          int32   // the number of the first bin
	Snapshots, IDs []int64 // the keys at which the other bins start
}

func (r *ranges) end() int32 { return r.First + int32(len(r.IDs)) + 1 }

// cut returns ranges of about binRows rows each, given the key of each sampled row.
func cut(first int32, facts *tableio.Facts, binRows int, keyOf func(row int) key) ranges {
	type sampled struct {
		key
		weight float64
	}
	sample := make([]sampled, len(facts.Sample.Weights))
	for i, weight := range facts.Sample.Weights {
		sample[i] = sampled{keyOf(i), weight}
	}
	slices.SortFunc(sample, func(a, b sampled) int { return a.compare(b.key) })
	bins := math.Ceil(float64(facts.Rows) / float64(binRows))
	r, rows := ranges{First: first}, 0.0
	for i, s := range sample {
		if rows >= float64(facts.Rows)/bins*float64(len(r.IDs)+1) && i > 0 && s.key != sample[i-1].key {
			r.Snapshots, r.IDs = append(r.Snapshots, s.Snapshot), append(r.IDs, s.ID)
		}
		rows += s.weight
	}
	return r
}

// sampledID turns a sampled value back into about the integer that it was. Unsigned ids keep their bits.
func sampledID(v float64) int64 {
	if v >= 1<<63 {
		return int64(uint64(min(v, 1<<64-1<<11)))
	}
	return int64(max(v, math.MinInt64))
}

// find sets the bin of each key. Snapshots are nil where only ids matter.
func (r *ranges) find(bins []int32, snapshots, ids []int64) {
	at, same := 0, 0
	for i, id := range ids {
		k := key{ID: id}
		if snapshots != nil {
			k.Snapshot = snapshots[i]
		}
		// Where the table is in order, a row most likely goes with the last few. Elsewhere no branch could be predicted.
		if same < 4 || at > 0 && r.reached(k, at-1) == 0 || at < len(r.IDs) && r.reached(k, at) == 1 {
			before := at
			at = 0
			for n := len(r.IDs) + 1; n > 1; n -= n / 2 {
				at += n / 2 * r.reached(k, at+n/2-1)
			}
			if same++; at != before {
				same = 0
			}
		}
		bins[i] = r.First + int32(at)
	}
}

// reached is 1 if a key is at or after a start, and otherwise 0.
func (r *ranges) reached(k key, start int) int {
	const sign = 1 << 63
	_, below := bits.Sub64(uint64(k.ID)^sign, uint64(r.IDs[start])^sign, 0)
	_, below = bits.Sub64(uint64(k.Snapshot)^sign, uint64(r.Snapshots[start])^sign, below)
	return 1 - int(below)
}

// router deals blocks to bins. It serves one goroutine, and must be closed.
type router struct {
	shuffle.Dealer
	rows, bins []int32
}

// start returns room for the bin of each row of the next block.
func (r *router) start(rows int) []int32 {
	for len(r.rows) < rows {
		r.rows = append(r.rows, int32(len(r.rows)))
	}
	r.bins = slices.Grow(r.bins[:0], rows)[:rows]
	return r.bins
}

// deal sends some rows, or all if that is nil, to the bins that start's slice begins with. Bins are sorted on
// arrival, so pieces need no place.
func (r *router) deal(kind shuffle.Kind, schema *block.Schema, rows []int32, columns ...block.Column) error {
	if rows == nil {
		rows = r.rows[:len(r.bins)]
	}
	b := &block.Block{Schema: schema, Rows: len(r.bins), Columns: columns}
	return r.Deal(b, kind, rows, r.bins[:len(rows)], func(int32) flow.Place { return flow.Place{} })
}

// load returns the rows of some pieces, in a block of the caller's own.
func load(pieces shuffle.Pieces, schema *block.Schema) (*block.Block, error) {
	loader := shuffle.NewLoader(schema)
	defer loader.Close()
	return loader.Load(pieces)
}

func narrow(dst []int32, values []int64) []int32 {
	dst = slices.Grow(dst[:0], len(values))[:len(values)]
	for i, v := range values {
		dst[i] = int32(v)
	}
	return dst
}

// taggedSchema has ids, each with a halo's snapshot or a particle's halo.
var taggedSchema = &block.Schema{Fields: []block.Field{{Name: "id", Type: block.Int64Type}, {Name: "tag", Type: block.Int32Type}}}
