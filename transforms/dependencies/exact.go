package dependencies

import (
	"cmp"
	"slices"
	"sort"

	"github.com/skybeam/skybeam/fd"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/transforms/shuffle"
	"github.com/skybeam/skybeam/transforms/tableio"
)

func (g *graph) exact() {
	g.conclude("search", g.overSplits("sample").home)
	hashed := g.overSplits("hash")
	suspects := g.overBuckets("sift", hashed.toBuckets)
	g.conclude("strays", hashed.home)
	gathered := g.overBuckets("gather", suspects.toBuckets)
	g.conclude("list", gathered.home, g.overBuckets("verify", gathered.toBuckets).home)
}

// searchSample finds what holds in the sample, and plans to check it unless the sample is the table.
func searchSample(t *task, pieces shuffle.Pieces) error {
	sample, table, err := t.loadSample(pieces)
	if err == nil {
		err = t.Evidence.Examine(t, table, t.checked)
	}
	if t.Settled = err != nil || int64(sample.Rows) == t.Facts.Rows; t.Settled {
		return err
	}
	sketches, err := mergedSketches(pieces, fd.RoughSketches(len(t.Schema.Fields)))
	if err != nil {
		return err
	}
	t.Sieves, err = t.Evidence.Sieves(t, sample, table, sketches.Counts(t.Facts.Rows), t.crowd(table))
	var schemas []*block.Schema
	for i := range t.Sieves {
		schemas = append(schemas, t.Sieves[i].Schema())
	}
	t.planBins(schemas)
	return err
}

// hashSplit deals the rows' hashes for every sieve, and sends the strays home. The split itself goes to some
// bucket, which passes it on with the suspects.
func hashSplit(t *task, split tableio.Split) error {
	position := t.splitOf(t.Facts.FirstRow(split))
	if t.Facts.Starts[position].Place != split.Place {
		return nil // it has no rows
	}
	if err := t.sendSplit(t.Bins, position%int32(t.Bins.Count), split); err != nil {
		return err
	}
	dealer, home := t.dealer(t.Bins), t.homeDealer()
	var hashes fd.Hashes
	var pivotBuffer, rhsBuffer []uint64
	var rows, bins []int32
	err := t.read(split, t.Schema, func(b *block.Block, first int64) error {
		hashes.Load(b, first, t.Query.Options.DistinctNulls)
		strays := fd.NewSet(b.Rows)
		for i := range t.Sieves {
			sieve := &t.Sieves[i]
			var rhs []uint64
			if sieve.Usual != nil {
				rhs = hashes.Of(sieve.RHS, &rhsBuffer)
			}
			rows, bins = rows[:0], bins[:0]
			for row, pivot := range hashes.Of(sieve.Pivot, &pivotBuffer) {
				if rhs != nil {
					if usual, crowded := sieve.Usual[pivot]; crowded {
						if rhs[row] != usual {
							strays.Add(row)
						}
						continue
					}
				}
				rows, bins = append(rows, int32(row)), append(bins, t.binOf(i, pivot))
			}
			if len(rows) == 0 {
				continue
			}
			dealt := sieve.Project(&hashes)
			if err := dealer.Deal(dealt, rowsKind, rows, bins, placeFrom[int32](first)); err != nil {
				return err
			}
			dealt.Release()
		}
		rows = rows[:0]
		for _, row := range strays.Columns() {
			rows = append(rows, int32(row))
		}
		return home.Send(numbered(b, rows, first), rowsKind, 0, placeFrom[int](first))
	})
	return cmp.Or(err, dealer.Close(), home.Close())
}

var numberField = block.Field{Name: "row", Type: block.Int64Type}

// numbered returns some rows of a block, with their numbers in the table as a last field.
func numbered(b *block.Block, rows []int32, first int64) *block.Block {
	numbers := make([]int64, len(rows))
	for i, row := range rows {
		numbers[i] = first + int64(row)
	}
	return b.Take(rows).WithInt64s(b.Schema.With(numberField), numbers)
}

func noteStrays(t *task, pieces shuffle.Pieces) error {
	t.Strays = pieces
	return nil
}

// A suspect is a row's number, and the bin in which its values are wanted. Whole rows are longer than hashes,
// so each bin of a sieve has several such bins.
var suspectSchema = &block.Schema{Fields: []block.Field{{Name: "bin", Type: block.Int32Type}, numberField}}

const binsPerSifted, binsPerPool = 16, 32

func (p *plan) splitBins() shuffle.Bins {
	return shuffle.NewBins(len(p.Facts.Starts), int64(len(p.Facts.Starts))*keyBytes)
}

// siftBucket tells each split which of its rows are suspects. In a bucket too large to sift, all are.
func siftBucket(t *task, bin int32, pieces shuffle.Pieces) error {
	sieve, dealer := &t.Sieves[t.ownerOf(bin)], t.dealer(t.splitBins())
	err := eachValue(pieces, func(split tableio.Split) error {
		return t.sendSplit(dealer.Bins, t.splitOf(t.Facts.FirstRow(split)), split)
	})
	if err != nil {
		return err
	}
	schema := sieve.Schema()
	loader := shuffle.NewLoader(schema)
	defer loader.Close()
	chunks := pieces.Of(rowsKind).Chunks(t.bucketBytes(), fd.RowBytes(len(schema.Fields)))
	for _, chunk := range chunks {
		dealt, err := loader.Load(chunk)
		if err != nil {
			return err
		}
		rows, parts, to := everyRow(dealt.Rows), int64(binsPerSifted), bin
		if len(chunks) == 1 {
			if rows, err = sieve.Suspects(t, dealt); err != nil {
				return err
			}
			parts = min(parts, 1+int64(len(rows))/t.bucketRows(t.Schema))
			// Examining a bucket costs much the same for few rows, so bins with few suspects pool them.
			if int64(len(rows))*binsPerPool <= t.bucketRows(t.Schema) {
				to -= (bin - t.firstBin(t.ownerOf(bin))) % binsPerPool
			}
		}
		suspects, splits := block.New(suspectSchema), make([]int32, len(rows))
		suspects.Rows = len(rows)
		for i, row := range rows {
			number := dealt.LastInt64s()[row]
			block.Append(&suspects.Columns[0], to*binsPerSifted+int32(sieve.PivotHash(dealt, row)%uint64(parts)))
			block.Append(&suspects.Columns[1], number)
			splits[i] = t.splitOf(number)
		}
		t.Advance(dealt.Rows)
		dealt.Release()
		if err := dealer.Deal(suspects, rowsKind, everyRow(len(rows)), splits, placeFrom[int32](0)); err != nil {
			return err
		}
	}
	return dealer.Close()
}

func everyRow(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// splitOf returns the position of the split that has a row.
func (p *plan) splitOf(row int64) int32 {
	return int32(sort.Search(len(p.Facts.Starts), func(i int) bool { return p.Facts.Starts[i].Rows > row }) - 1)
}

// gatherSuspects reads a split again, to deal its suspects and to set all its rows against the strays.
func gatherSuspects(t *task, _ int32, pieces shuffle.Pieces) error {
	lists := pieces.Of(rowsKind)
	if len(lists) == 0 && len(t.Strays) == 0 {
		return nil
	}
	loader, news := shuffle.NewLoader(suspectSchema), t.noEvidence()
	defer loader.Close()
	bins := binsPerSifted * t.Bins.Count
	dealer := t.dealer(shuffle.NewBins(bins, t.Facts.Rows*int64(t.Facts.RowBytes(t.Schema))))
	err := eachValue(pieces, func(split tableio.Split) error {
		for i, chunk := range lists.Chunks(t.bucketBytes()/4, 0) {
			suspects, err := loader.Load(chunk)
			if err != nil {
				return err
			}
			err = t.read(split, t.Schema, func(b *block.Block, first int64) error {
				var rows, bins []int32
				for k, number := range suspects.LastInt64s() {
					if row := number - first; row >= 0 && row < int64(b.Rows) {
						rows, bins = append(rows, int32(row)), append(bins, block.Values[int32](&suspects.Columns[0])[k])
					}
				}
				if err := dealer.Deal(b, rowsKind, rows, bins, placeFrom[int32](first)); err != nil || i > 0 {
					return err
				}
				return t.meetStrays(&news, b, first)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return cmp.Or(err, dealer.Close(), t.reportNews(news.Sets))
}

// meetStrays examines a block together with the strays of all others.
func (t *task) meetStrays(news *fd.Evidence, b *block.Block, first int64) error {
	if len(t.Strays) == 0 {
		return nil
	}
	loader := shuffle.NewLoader(t.Schema.With(numberField))
	defer loader.Close()
	var crowded []fd.Candidate
	for _, sieve := range t.Sieves {
		if sieve.Usual != nil {
			crowded = append(crowded, sieve.Candidates...)
		}
	}
	for _, chunk := range t.Strays.Chunks(t.bucketBytes()/4, fd.RowBytes(len(t.Schema.Fields))) {
		strays, err := loader.Load(chunk)
		if err != nil {
			return err
		}
		numbers, both := strays.LastInt64s(), b.Clone()
		both.AppendTake(strays, slices.DeleteFunc(everyRow(strays.Rows), func(row int32) bool {
			return numbers[row] >= first && numbers[row] < first+int64(b.Rows)
		}))
		if err := t.verify(news, both, crowded); err != nil {
			return err
		}
	}
	return nil
}

// verify adds a block's evidence on some candidates, and releases the block.
func (t *task) verify(news *fd.Evidence, b *block.Block, candidates []fd.Candidate) error {
	table, err := t.encode(b)
	if b.Release(); err != nil {
		return err
	}
	return t.Evidence.Verify(t, table, candidates, news)
}

func (t *task) reportNews(news []uint64) error {
	if len(news) == 0 {
		return nil
	}
	return t.report(report{Differences: news})
}

// verifyBucket examines a bucket of suspects. If they are too many, every two chunks of them meet in turn.
func verifyBucket(t *task, bin int32, pieces shuffle.Pieces) error {
	loader, news := shuffle.NewLoader(t.Schema), t.noEvidence()
	defer loader.Close()
	chunks := pieces.Chunks(t.bucketBytes()/2, fd.RowBytes(len(t.Schema.Fields)))
	if len(chunks) == 1 {
		chunks = append(chunks, nil)
	}
	for i, one := range chunks {
		for _, other := range chunks[:i] {
			both, err := loader.Load(slices.Concat(other, one))
			if err == nil {
				err = t.verify(&news, both, t.Sieves[t.ownerOf(bin/binsPerSifted)].Candidates)
			}
			if err != nil {
				return err
			}
		}
	}
	t.Advance(pieces.Rows())
	return t.reportNews(news.Sets)
}

func (t *task) mergeEvidence(pieces shuffle.Pieces) error {
	var sets []uint64
	err := eachValue(pieces, func(r report) error {
		if sets = append(sets, r.Differences...); len(sets) > max(1<<16, len(t.Evidence.Sets)) {
			t.Evidence.Add(sets)
			sets = sets[:0]
		}
		return nil
	})
	t.Evidence.Add(sets)
	return err
}

func listAnswer(t *task, pieces shuffle.Pieces) (err error) {
	if err = t.mergeEvidence(pieces); err == nil {
		t.Answer.Dependencies, err = t.Evidence.Dependencies(t)
	}
	return err
}
