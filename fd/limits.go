package fd

import (
	"fmt"

	"github.com/skybeam/skybeam/io/pool"
)

const (
	mostAnswers = 2_000_000
	answerBytes = 400 // an answer's share of the tries, lists and output, besides its sets
	nodeBytes   = 128
)

// CheckWidth refuses a search among too many columns. Each is a right side, and has the square of them to try on the left.
func (o Options) CheckWidth(columns int) error {
	const mostColumns = 2000
	if columns <= mostColumns || o.Keys || o.MaxLHS == 1 {
		return nil
	}
	return fmt.Errorf("%d columns are more than the limit of %d for dependencies; choose some with --columns, or give --max-lhs 1", columns, mostColumns)
}

// answerLimit returns how many answers a search may hold. Thousands of columns leave less of the memory to them.
func answerLimit(columns int) int {
	return min(mostAnswers, searchBytes()/(answerBytes+32*setWords(columns)*(1+columns/1000)))
}

// pairLimit returns how many refuting pairs a search may hold. Adding to them and indexing them makes many copies.
func pairLimit(columns int) int {
	return min(answerLimit(columns), searchBytes()/(16*8*setWords(columns)))
}

// nodeLimit returns how many nodes each of a search's two tries may have. Long left sides reach it first.
func nodeLimit() int { return searchBytes() / 4 / nodeBytes }

func searchBytes() int { return pool.Current().Workers() * pool.Current().Most() }

// checkPairs stops a search whose evidence has outgrown it. Every step takes time in proportion to the evidence's bits, and
// the answers that follow from so many are far past their own limit. Short left sides need more evidence for each answer.
func (e *Evidence) checkPairs() error {
	const leastPairs, mostBits = 1 << 16, 1 << 23
	most := max(leastPairs, mostBits/max(1, e.Columns))
	switch e.Options.MaxLHS {
	case 1, 2:
		most = mostAnswers
	case 3:
		most *= 2
	}
	if limit := min(most, pairLimit(e.Columns)); e.pairs() > limit {
		return &TooManyError{limit, "refuting pairs of rows", limit < most}
	}
	return nil
}

// checkLevel stops an approximate search that nobody has bounded, before left sides of a size that would take minutes. The
// size before tells how many rows each will split, and each dependency compares as many pairs as rows may be removed.
func (o Options) checkLevel(level []Candidate, size int, rowsEach, bound int64) error {
	const mostRows, pairsPerRow = 1 << 30, 8 // that take as long
	work := 0.0
	for _, c := range level {
		work += float64(rowsEach + int64(c.RHS.Len())*bound/pairsPerRow)
	}
	if o.MaxLHS > 0 || size < 2 || work <= mostRows {
		return nil
	}
	return &TooManyError{Limit: size - 1, Of: fmt.Sprintf("columns on the left, as the %d sets of %d would take long to count", len(level), size)}
}

// TooManyError says that a search stopped at its limit.
type TooManyError struct {
	Limit  int
	Of     string
	Memory bool // more would raise the limit
}

func tooManyAnswers(limit int) error {
	return &TooManyError{limit, "answers or candidates", limit < mostAnswers}
}

func (e *TooManyError) Error() string {
	advice := "--max-lhs or --columns"
	if e.Memory {
		advice += ", or allow more --memory"
	}
	return fmt.Sprintf("stopped at the limit of %d %s; narrow the search with %s", e.Limit, e.Of, advice)
}
