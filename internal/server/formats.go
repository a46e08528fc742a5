package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/cell"
	"github.com/skybeam/skybeam/io/csv"
	"github.com/skybeam/skybeam/io/votable"
)

// The headers of an answer.
const (
	cutHeader   = "Skybeam-Truncated"
	rowsHeader  = "Skybeam-Rows"
	shardHeader = "Skybeam-Shard"
)

const (
	jsonType = "application/json"
	xmlType  = "text/xml; charset=utf-8"
)

// format is a way to write an answer.
type format struct {
	mediaType  string
	head, tail func(dst []byte, s *Server, a *answer) []byte
	rows       func(dst []byte, b *block.Block, first bool) []byte
}

var formats = map[string]format{
	"json": {jsonType, appendJSONHead, func(dst []byte, _ *Server, _ *answer) []byte { return append(dst, "]}\n"...) }, appendJSONRows},
	"csv": {
		"text/csv; charset=utf-8",
		func(dst []byte, _ *Server, a *answer) []byte { return csv.AppendHeader(dst, a.schema) },
		func(dst []byte, _ *Server, _ *answer) []byte { return dst },
		func(dst []byte, b *block.Block, _ bool) []byte { return csv.AppendRows(dst, b) },
	},
	"votable": {
		xmlType,
		func(dst []byte, s *Server, a *answer) []byte {
			return votable.AppendHead(dst, s.name(), a.schema, a.blocks)
		},
		func(dst []byte, _ *Server, a *answer) []byte { return votable.AppendTail(dst, a.cut) },
		func(dst []byte, b *block.Block, _ bool) []byte { return votable.AppendRows(dst, b) },
	},
}

// formatOf takes a format's name or its media type.
func formatOf(name string) (format, error) {
	_, subtype, _ := strings.Cut(strings.ToLower(name), "/")
	if strings.Contains(subtype, "xml") {
		subtype = "votable"
	}
	f, ok := formats[cmp.Or(subtype, strings.ToLower(name))]
	if !ok {
		return f, badRequest("the format must be json, csv or votable, not %.40q", name)
	}
	return f, nil
}

func (s *Server) search(ctx context.Context, p parameters) (*answer, func(http.ResponseWriter), error) {
	for name := range p {
		if !slices.Contains([]string{"REGION", "WHERE", "COLUMNS", "DISTANCE", "LIMIT", "FORMAT"}, name) {
			return nil, nil, badRequest("%.40q is not a parameter; they are region, where, columns, distance, limit and format", name)
		}
	}
	f, err := formatOf(cmp.Or(p["FORMAT"], "json"))
	if err != nil {
		return nil, nil, err
	}
	q, err := s.request(p)
	if err != nil {
		return nil, nil, err
	}
	a, err := s.answer(ctx, q)
	return a, func(w http.ResponseWriter) { s.send(w, f, a) }, err
}

func (s *Server) describe(h http.Header, mediaType string, a *answer) {
	h["Content-Type"], h[rowsHeader], h[cutHeader] = []string{mediaType}, []string{strconv.Itoa(a.rows)}, []string{strconv.FormatBool(a.cut)}
	if s.Shard.Of > 0 {
		h.Set(shardHeader, s.Shard.String())
	}
}

// send stops if the client has gone, and so has no one to report that to.
func (s *Server) send(w http.ResponseWriter, f format, a *answer) {
	const step = 32 << 10
	buffer := block.Buffer(min(8*step, step+8*a.bytes))
	defer block.Recycle(buffer)
	s.describe(w.Header(), f.mediaType, a)
	text, first, begun := f.head(buffer[:0], s, a), true, false
	for _, b := range a.blocks {
		for lo, hi := 0, 0; lo < b.Rows; lo, first = hi, false {
			hi = lo + b.Fit(lo, step)
			if text = f.rows(text, b.Slice(lo, hi), first); len(text) < 2*step {
				continue
			}
			if _, err := w.Write(text); err != nil {
				return
			}
			text, begun = text[:0], true
		}
	}
	if text = f.tail(text, s, a); !begun {
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	}
	_, _ = w.Write(text)
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Unit string `json:"unit,omitempty"`
}

func columnsOf(s *block.Schema) []column {
	columns := make([]column, len(s.Fields))
	for i, f := range s.Fields {
		columns[i] = column{f.Name, f.TypeName(), f.Unit}
	}
	return columns
}

func appendJSONHead(dst []byte, _ *Server, a *answer) []byte {
	columns, _ := json.Marshal(columnsOf(a.schema)) // strings always encode
	return fmt.Appendf(dst, `{"columns":%s,"count":%d,"truncated":%t,"rows":[`, columns, a.rows, a.cut)
}

func appendJSONRows(dst []byte, b *block.Block, first bool) []byte {
	columns, keys := cell.Columns(b), make([][]byte, len(b.Schema.Fields))
	for i, f := range b.Schema.Fields {
		keys[i], _ = json.Marshal(f.Name) // a string always encodes
	}
	for row := range b.Rows {
		if row > 0 || !first {
			dst = append(dst, ',')
		}
		dst = append(dst, "\n{"...)
		for i := range columns {
			dst = append(columns[i].AppendJSON(append(append(dst, keys[i]...), ':'), row), ',')
		}
		dst[len(dst)-1] = '}'
	}
	return dst
}

type refusal struct {
	Error string `json:"error"`
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(refusal{message}) // the client has gone
}

// status describes a server. A router knows its shards by it.
type status struct {
	Table      string   `json:"table"`
	Position   []string `json:"position"`
	Columns    []column `json:"columns"`
	MaxRows    int      `json:"max_rows"`
	Paths      []string `json:"paths"`
	Version    string   `json:"version,omitempty"`
	Shard      string   `json:"shard,omitempty"`
	Rows       int64    `json:"shard_rows,omitempty"`
	Partitions int      `json:"shard_partitions,omitempty"`
}

func (s *Server) status(w http.ResponseWriter, _ *http.Request) {
	position, _ := s.table.Position()
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_ = json.NewEncoder(w).Encode(status{ // the client has gone
		s.name(), position, columnsOf(s.table.Schema()), s.Rows, []string{"/scs?RA=&DEC=&SR=", "/search?region="},
		s.version, s.Shard.String(), s.shard.Rows, s.shard.Partitions(),
	})
}
