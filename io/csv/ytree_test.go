package csv_test

import (
	"strings"
	"testing"

	"github.com/skybeam/skybeam/io/csv"
	"github.com/skybeam/skybeam/io/internal/tabletest"
)

func TestYtreeFilesAsTheyAreSaved(t *testing.T) {
	const (
		names, types, units, rows = "#uid,desc_uid,mass\n", "#INT,INT,FLOAT\n", "#None,None,Msun\n", "1,-1,2.5\n2,1,1.5\n"
		clean                     = names + types + units + rows
		want                      = "uid:int64 desc_uid:int64 mass:float64\n" + rows
		noNames                   = "the line above it does not name its columns"
	)
	with := func(text, separator string) string { return strings.ReplaceAll(text, ",", separator) }
	quoted := func(text, separator string) string {
		return `"` + strings.TrimSuffix(strings.ReplaceAll(with(text, separator), "\n", "\"\n\""), `"`)
	}
	for _, c := range []struct{ text, want string }{
		{clean, want},
		{with(clean, ";"), want},
		{with(clean, "\t"), want},
		{with(clean, "|"), want},
		{with(clean, "  "), want},
		{strings.ReplaceAll(with(clean, ";"), ".", ","), want},
		{strings.ReplaceAll(clean, "#", "# "), want},
		{strings.ReplaceAll(clean, "\n", ",,\n\n"), want},
		{names + types + units + with(rows, "\t"), want},
		{"sep=;\n" + with(clean, ";"), want},
		{"Trees of run 7,,\nSaved in 2020, by me\n,,\n" + clean, want},
		{quoted(clean, `","`), want},
		{quoted(names+types+units, `";"`) + with(rows, ";"), want},
		{names + types + rows, want},
		{names + units + rows, want},
		{names + units + types + rows, want},
		{names + rows + types + units, want},
		{names + types + units, "uid:float64 desc_uid:float64 mass:float64\n"},
		{"desc_uid,mass\nINT,FLOAT\nNone,Msun\n-1,2.5\n", "desc_uid:int64 mass:float64\n-1,2.5\n"},
		{"#uid\n#INT\n#None\n1\n", "uid:int64\n1\n"},
		{"mass,#uid\nFLOAT,#INT\nMsun,#None\n2.5,1\n", "mass:float64 uid:int64\n2.5,1\n"},
		{"note,#uid,desc_uid\n,#INT,INT\n,#None,None\nx,1,-1\n", "note:string uid:int64 desc_uid:int64\nx,1,-1\n"},
		{"#uid,desc_uid,n\n#INT,INT,7\n#None,None,8\n1,-1,9\n", "uid:int64 desc_uid:int64 n:int64\n1,-1,9\n"},
		{names + types + units + "1,-1\n", "line 4: the row has 2 cells, and the table has 3"},
		{names + types + units + "1,-1,2.5,7\n", "line 4: the row has 4 cells, and the table has 3"},
		{types + units + rows, noNames},
		{quoted(clean, ","), noNames},
		{quoted(names+rows+types+units, `","`), noNames},

		// These are not ytree's.
		{"#INT,INT\nra,dec\n1,2\n", "ra:int64 dec:int64\n1,2\n"},
		{"# INT\n# None\nra,dec\n1,2\n", "ra:int64 dec:int64\n1,2\n"},
		{"a,b\nINT,INT\nWHT,INT\nINT,5\n", "a:string b:string\nINT,INT\nWHT,INT\nINT,5\n"},
	} {
		for _, eol := range []string{"\n", "\r\n", "\r"} {
			text := strings.ReplaceAll(c.text, "\n", eol)
			b, err := tabletest.Read(csv.Open, tabletest.File([]byte(text)), 1<<20)
			if err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%q fails with %v, want %q", text, err, c.want)
			} else if err == nil && tabletest.Text(b) != c.want {
				t.Errorf("%q gives %q, want %q", text, tabletest.Text(b), c.want)
			}
		}
	}
}
