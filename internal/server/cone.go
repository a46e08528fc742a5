package server

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/astrometry"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/cell"
	"github.com/skybeam/skybeam/io/number"
	"github.com/skybeam/skybeam/io/votable"
	"github.com/skybeam/skybeam/search"
)

// coneColumns are those that Simple Cone Search needs: a name as text, and a position as floats in degrees.
type coneColumns struct {
	id         string   // empty if the table has none, and a row is named by its position
	position   []string // empty unless it is on the sky
	least, all coneView
}

// coneView is how the answer for some columns is shown.
type coneView struct {
	columns              []string // to search for
	schema               *block.Schema
	addsPosition, addsID bool
}

// The UCDs by which a client finds them.
var coneUCDs = []string{"POS_EQ_RA_MAIN", "POS_EQ_DEC_MAIN", "ID_MAIN"}

var idNames = []string{"source_id", "id", "objid", "obj_id", "object_id", "objectid", "sourceid", "designation", "main_id", "name"}

func findConeColumns(t *search.Table, id string) (c coneColumns, err error) {
	s := t.Schema()
	at := slices.IndexFunc(s.Fields, func(f block.Field) bool { return f.UCD == "meta.id;meta.main" || f.UCD == coneUCDs[2] })
	for i := 0; at < 0 && i < len(idNames); i++ {
		at = slices.IndexFunc(s.Fields, func(f block.Field) bool { return strings.EqualFold(f.Name, idNames[i]) })
	}
	if id != "" {
		if at, err = s.Find(id); err != nil {
			return c, err
		}
	}
	position, space := t.Position()
	if !space.IsSky() || len(position) == 0 {
		return c, nil
	}
	least, all := position, t.Columns()
	if c.position = position; at >= 0 {
		if c.id = s.Fields[at].Name; !slices.Contains(position, c.id) {
			least = slices.Concat([]string{c.id}, position)
		}
	}
	for _, name := range least {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	c.least, c.all = c.view(s, least), c.view(s, all)
	return c, nil
}

func (p parameters) degrees(name string, least, greatest float64) (float64, error) {
	text, given := p[name]
	v, form := number.Parse([]byte(strings.TrimSpace(text))) // a + in a URL is a space
	switch {
	case !given:
		return 0, badRequest("%s is missing; a cone search needs RA, DEC and SR, in degrees", name)
	case form != number.Whole && form != number.Real || math.IsNaN(v):
		return 0, badRequest("%s must be a number of degrees, not %.40q", name, text)
	case v < least || v > greatest:
		return 0, badRequest("%s must be from %g to %g degrees, not %.40q", name, least, greatest, text)
	}
	return v, nil
}

// coneSearch ignores the parameters that it does not know, as the standard asks.
func (s *Server) coneSearch(ctx context.Context, p parameters) (*answer, func(http.ResponseWriter), error) {
	if len(s.cone.position) == 0 {
		return nil, nil, badRequest("this table has no RA and declination; use /search")
	}
	ra, badRA := p.degrees("RA", -360, 360)
	dec, badDec := p.degrees("DEC", -90, 90)
	radius, badRadius := p.degrees("SR", 0, 360)
	rows, badRows := p.limit("MAXREC", s.Rows)
	f, badFormat := formatOf(cmp.Or(p["RESPONSEFORMAT"], "votable"))
	if err := cmp.Or(badRA, badDec, badRadius, badRows, badFormat); err != nil {
		return nil, nil, err
	}
	view := &s.cone.all
	if p["VERB"] == "1" {
		view = &s.cone.least
	}
	a := new(answer)
	if radius > 0 { // or else the client wants only the columns
		var err error
		if a, err = s.answer(ctx, request{region: fmt.Sprint("CIRCLE ", ra, " ", dec, " ", radius), columns: view.columns, rows: rows, bytes: s.answerBytes}); err != nil {
			return nil, nil, err
		}
	}
	shown, err := s.cone.show(view, *a)
	return a, func(w http.ResponseWriter) { s.send(w, f, &shown) }, err
}

// view marks some of a table's own columns as the three where they have the right types, and otherwise adds columns.
func (c *coneColumns) view(table *block.Schema, columns []string) coneView {
	schema, _ := table.Select(columns) // the names are its own
	for i, f := range schema.Fields {
		if slices.Contains(coneUCDs, f.UCD) {
			schema.Fields[i].UCD = ""
		}
	}
	fits := func(name string) bool {
		f := schema.Fields[schema.Index(name)]
		return astrometry.IsPlain(f, false) && !f.Type.IsInteger()
	}
	addsPosition := !fits(c.position[0]) || !fits(c.position[1])
	addsID := c.id == "" || schema.Fields[schema.Index(c.id)].Type != block.StringType
	for axis, name := range c.position {
		if addsPosition {
			schema.Fields = append(schema.Fields, block.Field{Name: []string{"_ra", "_dec"}[axis], Type: block.Float64Type, Unit: "deg", UCD: coneUCDs[axis]})
		} else {
			f := &schema.Fields[schema.Index(name)]
			f.Unit, f.UCD = "deg", coneUCDs[axis]
		}
	}
	if addsID {
		schema.Fields = append(schema.Fields, block.Field{Name: "_id", Type: block.StringType, UCD: coneUCDs[2]})
	} else {
		schema.Fields[schema.Index(c.id)].UCD = coneUCDs[2]
	}
	schema.NameAll()
	return coneView{columns, schema, addsPosition, addsID}
}

func (c *coneColumns) show(v *coneView, a answer) (answer, error) {
	a.schema, a.blocks = v.schema, slices.Clone(a.blocks)
	for i, b := range a.blocks {
		coordinates, err := new(astrometry.Reader).Coordinates(b, grid.Space{}, c.position)
		if err != nil {
			return a, err
		}
		columns := slices.Clip(b.Columns)
		if v.addsPosition {
			columns = append(columns, block.ColumnOf(coordinates[0]), block.ColumnOf(coordinates[1]))
		}
		if v.addsID {
			columns = append(columns, c.names(b, coordinates))
		}
		a.blocks[i] = &block.Block{Schema: v.schema, Rows: b.Rows, Columns: columns}
	}
	return a, nil
}

func (c *coneColumns) names(b *block.Block, coordinates [][]float64) block.Column {
	names, cells, id := block.NewColumn(block.Leaf{Type: block.StringType}), cell.Columns(b), b.Schema.Index(c.id)
	var text []byte
	for row := range b.Rows {
		if id >= 0 && !cells[id].IsNull(row) {
			text = cells[id].Append(text[:0], row)
		} else {
			text = fmt.Appendf(text[:0], "J%011.7f%+011.7f", coordinates[0][row], coordinates[1][row])
		}
		names.AppendBytes(text)
	}
	return names
}

// refuseCone gives a bad parameter the status 200, without which clients of Simple Cone Search 1.03 hide the message.
func refuseCone(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", xmlType)
	if status != http.StatusBadRequest {
		w.WriteHeader(status)
	}
	_, _ = w.Write(votable.AppendError(nil, message)) // the client has gone
}
