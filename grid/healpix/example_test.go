package healpix_test

import (
	"fmt"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/healpix"
)

func Example() {
	pixel := healpix.Holding(healpix.Cell(310.5, -27.5), 13)
	opposite := healpix.Holding(healpix.Cell(130.5, 27.5), 2)
	fmt.Println(pixel.Index, pixel.NearPoint(opposite.Centre(), grid.Degree))
	// Output: 791515425 false
}
