package fits_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/fits"
)

// The tables are only laid out, so none takes any room.
func TestAFileOfPaddingIsRefused(t *testing.T) {
	const pieceRows = 1000
	schema := &block.Schema{Fields: []block.Field{{Name: "name", Type: block.StringType}, {Name: "remark", Type: block.StringType}}}
	note := func(first, others int) []byte {
		b := block.New(schema)
		for size := first; b.Rows < pieceRows; b.Rows, size = b.Rows+1, others {
			b.Columns[0].AppendBytes([]byte("M31"))
			b.Columns[1].AppendBytes([]byte(strings.Repeat("x", size)))
		}
		_, note, err := fits.Stage(nil, b)
		if err != nil {
			t.Fatal(err)
		}
		return note
	}
	for _, c := range []struct {
		pieces, longest, usual int
		want                   string
	}{
		{300, 1 << 20, 5, `column "remark": FITS pads every cell to the longest, of 1048576 bytes, so the file would take 293.0 GiB`},
		{2, 1 << 20, 0, `column "remark"`},
		{1, 1 << 20, 0, ""},
		{300, 10_000, 90, `column "remark"`},
		{300, 10_000, 110, ""},
	} {
		notes := append(slices.Repeat([][]byte{note(c.usual, c.usual)}, c.pieces-1), note(c.longest, c.usual))
		_, err := fits.NewWriter(schema, int64(c.pieces*pieceRows), notes)
		if (err == nil) != (c.want == "") || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%+v: the error is %v", c, err)
		}
	}
}
