package votable_test

import (
	"encoding/base64"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skybeam/skybeam/io/internal/tabletest"
	"github.com/skybeam/skybeam/io/source"
	"github.com/skybeam/skybeam/io/votable"
)

func Example() {
	const text = `<VOTABLE><RESOURCE><TABLE><FIELD name="ra" datatype="double" unit="deg" ucd="pos.eq.ra"/>
		<DATA><TABLEDATA><TR><TD>10.68</TD></TR></TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>`
	r, err := votable.Open(source.File{ReaderAt: strings.NewReader(text), Size: int64(len(text))}, source.Options{})
	if err != nil {
		log.Fatal(err)
	}
	f := r.Schema().Fields[0]
	fmt.Println(f.Name, f.Type, f.Unit, f.UCD)
	// Output: ra float64 deg pos.eq.ra
}

func document(tables ...string) string {
	return `<?xml version="1.0"?><VOTABLE xmlns="http://www.ivoa.net/xml/VOTable/v1.3"><RESOURCE>` + strings.Join(tables, "") + "</RESOURCE></VOTABLE>\n"
}

func table(data string) string {
	return `<TABLE name="stars"><FIELD name="n" datatype="short"><VALUES null="-1"/></FIELD><FIELD ID="s" datatype="char" arraysize="*"/>
		<FIELD name="v" datatype="float" arraysize="2"/><FIELD name="b" datatype="boolean"/><DATA>` + data + "</DATA></TABLE>"
}

func text(rows string) string { return table("<TABLEDATA>" + rows + "\n</TABLEDATA>") }

func stream(kind, rows string) string {
	var lines []byte
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(rows))), 61) {
		lines = fmt.Appendf(lines, "\r\n   %s", line)
	}
	return table(fmt.Sprintf("<%s><STREAM encoding='base64'>%s\n</STREAM></%[1]s>", kind, lines))
}

const (
	header = "n:int16 s:string v:list<float32> b:bool\n"
	rows   = "-2,a<b,\"[1.0,null]\",true\n,,\"[2.0,2.0]\",\n"

	textRows = `<TR><TD> -2 </TD><TD>a&lt;b</TD><TD>1 NaN</TD><TD>T</TD></TR>
		<TR> <TD>-1</TD> <TD/> <TD>2 2e0</TD> <TD></TD> </TR>`
	fussyRows = `<!-- </TR> --><TR ID="x"><TD>0xFFFE</TD><TD><![CDATA[a<]]>b</TD><TD>1.0
		NaN</TD><TD>true</TD></TR><TR><TD /><TD></TD><TD>2 2</TD><TD>?</TD></TR>`
	first  = "\xff\xfe\x00\x00\x00\x03a<b\x3f\x80\x00\x00\x7f\xc0\x00\x00T"
	second = "\x00\x00\x00\x00\x40\x00\x00\x00\x40\x00\x00\x00"
)

func serializations(times int) []string {
	return []string{
		document(text(strings.Repeat(textRows, times))),
		document(`<TABLE><FIELD name="unused" datatype="int"/></TABLE>`, text(strings.Repeat(fussyRows, times))),
		document(stream("BINARY", strings.Repeat(first+"\xff\xff"+second+"?", times))),
		document(stream("BINARY2", strings.Repeat("\x00"+first+"\x90\x00\x05"+second+"F", times))),
	}
}

func read(data, choice string) string {
	f := tabletest.File([]byte(data))
	f.Table = choice
	b, err := tabletest.Read(votable.Open, f, 20_000)
	if err != nil {
		return err.Error()
	}
	return tabletest.Text(b)
}

func TestAllSerializationsGiveTheSameRows(t *testing.T) {
	for _, times := range []int{0, 1, 9000} {
		for i, data := range serializations(times) {
			for _, data := range []string{data, string(tabletest.Gzip([]byte(data)))} {
				if got, want := read(data, ""), header+strings.Repeat(rows, times); got != want {
					t.Errorf("serialization %d, %d times: got %.200q, want %.200q", i, times, got, want)
				}
			}
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for _, data := range serializations(2) {
		for n := strings.Index(data, "<RESOURCE"); n < len(data)-1; n++ {
			if got := read(data[:n], ""); !strings.Contains(got, "truncated") {
				t.Fatalf("after ...%q: got %q", data[n-20:n], got)
			}
		}
	}
}

func TestChoicesAndFaults(t *testing.T) {
	two := document(text(""), strings.Replace(text(textRows), "stars", "II/246/out", 1))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(document(text(textRows)), `"1.0"`, `"1.0" encoding="UTF-16"`, 1))
	latin := strings.NewReplacer(`"1.0"`, `"1.0" encoding="ISO-8859-1"`, "a&lt;b", "\xe9").Replace(document(text(textRows)))
	for _, c := range []struct{ data, choice, want string }{
		{two, "1", header + rows},
		{two, "II/246/out", header + rows},
		{document(stream("BINARY", first), text(textRows)), "1", header + rows},
		{document(strings.Repeat(" ", 16<<20), text(""), strings.Repeat(" ", 16<<20)), "", "outside the rows is longer than the limit of 32 MiB"},
		{latin, "", "-2,é,"},
		{wide, "", header + rows},
		{document(text("<TR><TD>" + strings.Repeat("<b>", 1000))), "", "nested beyond the limit of 1000"},
		{two, "", `several tables (table 0 is "stars"; table 1 is "II/246/out")`},
		{two, "2", `no table "2"`},
		{document(), "", "holds no table"},
		{document(text(textRows), `<INFO name="QUERY_STATUS" value="ERROR">out of time</INFO>`), "", `reports an error: "out of time"`},
		{document(text("<TR><TD>1</TD></TR>")), "", "row 1: the row has 1 cells, and the table has 4 fields"},
		{document(text(textRows + "<TR><TD>40000</TD><TD/><TD/><TD/></TR>")), "", `row 3: column "n": "40000" does not fit its datatype, short`},
		{document(text("<TR><TD/><TD/><TD>1 2 3</TD><TD/></TR>")), "", `column "v": "1 2 3" does not fit`},
		{document(stream("BINARY", first+"\x00")), "", "row 2: it is truncated"},
		{document(stream("BINARY", "\x00\x00\xff\xff\xff\xff")), "", "beyond the limit of 64 MiB"},
		{document(table(`<BINARY><STREAM href="rows.bin"/></BINARY>`)), "", "not base64 text inside the file"},
		{document(table("<FITS/>")), "", "serialized as FITS"},
	} {
		if got := read(c.data, c.choice); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, data := range serializations(1) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		// A blank in a tag changes nothing, but sends its row to package xml.
		quick, slow := read(data, ""), read(strings.ReplaceAll(data, "<TR><TD>", "<TR ><TD>"), "")
		if strings.HasPrefix(quick, header) && strings.HasPrefix(slow, header) && quick != slow && !strings.Contains(data, "CDATA") {
			t.Fatalf("got %q, and through xml %q", quick, slow)
		}
	})
}
