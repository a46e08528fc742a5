package ecsv_test

import (
	"fmt"
	"log"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/ecsv"
	"github.com/skybeam/skybeam/io/internal/tabletest"
	"github.com/skybeam/skybeam/io/source"
)

func Example() {
	const text = "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: plx, unit: mas, datatype: float32}\nplx\n768.07\n"
	r, err := ecsv.Open(source.File{ReaderAt: strings.NewReader(text), Size: int64(len(text))}, source.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(ecsv.AppendHeader(nil, r.Schema())))
	// Output:
	// # %ECSV 1.0
	// # ---
	// # delimiter: ','
	// # datatype:
	// # - {name: plx, unit: mas, datatype: float32}
	// plx
}

func encode(b *block.Block) []byte { return ecsv.AppendRows(ecsv.AppendHeader(nil, b.Schema), b) }

func TestWhatIsWrittenReadsBackInAnyRanges(t *testing.T) {
	pieces := []string{"a", " ", "'", `"`, ",", "\n", "\r", "\t", "#", ": ", `\`, "é", "\U0001f52d", "null", "]", "---"}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		want := tabletest.Random(r, []int{0, 2, 50, 300}[r.IntN(4)], pieces)
		file := encode(want)
		if seed%3 == 0 {
			file = tabletest.Gzip(file)
		}
		got, err := tabletest.Read(ecsv.Open, tabletest.File(file), 1000+r.IntN(5000))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if g, w := tabletest.Notes(got.Schema)+tabletest.Text(got), tabletest.Notes(want.Schema)+tabletest.Text(want); g != w {
			t.Fatalf("seed %d: got\n%.2000s\nwant\n%.2000s", seed, g, w)
		}
	}
}

// file returns ECSV whose first column is n, and whose second is v of some type.
func file(datatype, rows string) string {
	return "# %ECSV 0.9\n# ---\n## a remark\n# datatype:\n# - {name: n, datatype: int8}\n# - name: v\n#   datatype: " +
		strings.ReplaceAll(datatype, " ", "\n#   subtype: ") + "\n# meta: !!omap\n# - {a: !astropy.units.Unit {unit: m}}\nn v\n" + rows
}

var cases = map[string]string{
	file("string", "1 007\n2 \"\"\n3 \"a b\"\n4 NA\n5 a\tb"):     "n:int8 v:string\n1,007\n2,\n3,a b\n4,NA\n5,a\tb\n",
	file("bool", "01 True\n\n# no row\n-0 0\n\"\" \"\"\n"):       "n:int8 v:bool\n1,true\n0,false\n\"\",\n",
	file("float64", "1 3\r\n2 nan\r\n3 null\r\n"):                "n:int8 v:float64\n1,3.0\n2,NaN\n3,\n",
	file("complex128", "1 (1+2j)\n"):                             "n:int8 v:string\n1,(1+2j)\n",
	file("string float32[null]", "1 [NaN,-Infinity,null]\n"):     "n:int8 v:list<float32>\n1,\"[\"\"NaN\"\",\"\"-inf\"\",null]\"\n",
	file("string int8[null]", "1 null\n2 []\n"):                  "n:int8 v:list<int8>\n1,\n2,[]\n",
	file("string int64[2,null]", "1 [[1],[2]]\n"):                "n:int8 v:json\n1,\"[[1],[2]]\"\n",
	file("int64", "1 2\n3 x\n"):                                  `line 12: column "v": "x" is not of the type that the header declares`,
	file("int64", "128 2\n"):                                     `column "n": 128 does not fit int8, which the header declares`,
	file("int64", "1 2\n3"):                                      "line 12: the row has 1 cell, and the table has 2",
	file("string int16[2]", "1 [1]\n"):                           `column "v": "[1]" is not the array of int16 that the header declares`,
	strings.TrimSuffix(file("int64", ""), "n v\n"):               "it is truncated: the line of column names is missing",
	strings.Replace(file("int64", "1 2\n"), "n v\n", "n,v\n", 1): `line 10 ("n,v") does not name the 2 columns that the header declares`,
	"# %ECSV 1.0\n# ---\n# datatype: [\na\n":                     "its ECSV header cannot be read: yaml: line 3: did not find expected node content",
}

func TestTheHeaderDecidesTheTypes(t *testing.T) {
	for text, want := range cases {
		lf := strings.ReplaceAll(text, "\r\n", "\n")
		for _, text := range []string{text, strings.ReplaceAll(lf, "\n", "\r"), strings.ReplaceAll(lf, "\n", "\r\n")} {
			if got := read(text); got != want {
				t.Errorf("%q gives %q, want %q", text, got, want)
			}
		}
	}
}

func read(text string) string {
	b, err := tabletest.Read(ecsv.Open, tabletest.File([]byte(text)), 1<<20)
	if err != nil {
		return err.Error()
	}
	return tabletest.Text(b)
}

func TestAHeaderPastALimitIsRefusedUnparsed(t *testing.T) {
	for _, c := range [][2]string{
		{"\n" + strings.Repeat("# - {name: a}\n", 100_001), "more columns than the limit of 100000"},
		{"\n" + strings.Repeat("#  -\n#   name: a\n", 100_001), "more columns than the limit of 100000"},
		{" [" + strings.Repeat("a,", 1<<20) + "]\n", "more entries than the limit of 1048576"},
	} {
		var got string
		text := "# %ECSV 1.0\n# ---\n# datatype:" + c[0] + "a\n"
		if allocations := testing.AllocsPerRun(1, func() { got = read(text) }); !strings.Contains(got, c[1]) || allocations > 1000 {
			t.Errorf("got %.200q after %v allocations, want %q after few", got, allocations, c[1])
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range cases {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		b, err := tabletest.Read(ecsv.Open, tabletest.File(text), 1<<20)
		if err != nil {
			return
		}
		if back, err := tabletest.Read(ecsv.Open, tabletest.File(encode(b)), 1<<20); err != nil || back.Rows != b.Rows {
			t.Fatalf("what was read does not read back once written: %v", err)
		}
	})
}
