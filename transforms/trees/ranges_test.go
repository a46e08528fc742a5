package trees

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKeysGoToTheirRangesInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	random := func(n int) (keys []key) {
		for range n {
			keys = append(keys, key{r.Int64N(3), []int64{0, math.MinInt64 + 9, math.MaxInt64 - 9}[r.IntN(3)] + r.Int64N(19) - 9})
		}
		return keys
	}
	apart := func(keys []key) (snapshots, ids []int64) {
		for _, k := range keys {
			snapshots, ids = append(snapshots, k.Snapshot), append(ids, k.ID)
		}
		return snapshots, ids
	}
	for range 200 {
		starts, keys, cuts := slices.Compact(slices.SortedFunc(slices.Values(random(r.IntN(12))), key.compare)), random(200), ranges{First: 5}
		slices.SortFunc(keys[r.IntN(200):], key.compare)
		cuts.Snapshots, cuts.IDs = apart(starts)
		snapshots, ids := apart(keys)
		bins := make([]int32, len(keys))
		cuts.find(bins, snapshots, ids)
		for i, k := range keys {
			want := cuts.First + int32(len(slices.DeleteFunc(slices.Clone(starts), func(s key) bool { return s.compare(k) > 0 })))
			if bins[i] != want {
				t.Fatalf("among %v, %v went to bin %d, want %d", starts, k, bins[i], want)
			}
		}
	}
}
