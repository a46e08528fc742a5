package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/skybeam/skybeam/io/block"
)

const (
	shardPath = "/shard"
	// protocol is part of a server's version. It changes with what passes between a router and a shard, and with the
	// way in which partitions are shared out.
	protocol = 1
)

// Share is one of a number of shards. They may be numbered from 0 or from 1, as a scheduler does it: N of N is 0 of N.
// The zero value is no shard, but the whole table.
type Share struct{ Number, Of int }

func (s Share) index() int { return s.Number % s.Of }

// Set reads I/N.
func (s *Share) Set(text string) error {
	const most = 1 << 16
	number, of, _ := strings.Cut(text, "/")
	var bad [2]error
	s.Number, bad[0] = strconv.Atoi(number)
	s.Of, bad[1] = strconv.Atoi(of)
	if errors.Join(bad[:]...) != nil || s.Of < 1 || s.Of > most || s.Number < 0 || s.Number > s.Of {
		return fmt.Errorf("it must be I/N, such as 0/4, with I from 0 to N and N from 1 to %d", most)
	}
	return nil
}

// Type names the form of a flag's value.
func (s *Share) Type() string { return "I/N" }

func (s Share) String() string {
	if s.Of == 0 {
		return ""
	}
	return fmt.Sprint(s.index(), "/", s.Of)
}

// trailer is the words that follow the rows in a shard's answer: whether it was cut short, its bytes, and its rank.
const trailer = 6

// searchForRouter sends an answer as one encoded block. It refuses a router that takes it for another.
func (s *Server) searchForRouter(ctx context.Context, p parameters) (*answer, func(http.ResponseWriter), error) {
	if s.Shard.Of == 0 || p["SHARD"] != s.Shard.String() || p["VERSION"] != s.version {
		return nil, nil, failure{http.StatusConflict, errors.New("this server is not that shard of that version of the table")}
	}
	q, err := s.request(p)
	if err != nil {
		return nil, nil, err
	}
	if q.bytes, err = p.limit("BYTES", q.bytes); err != nil {
		return nil, nil, err
	}
	a, err := s.answer(ctx, q)
	return a, func(w http.ResponseWriter) { sendEncoded(w, a) }, err
}

func sendEncoded(w http.ResponseWriter, a *answer) {
	all := block.New(a.schema)
	defer all.Release()
	for _, b := range a.blocks {
		all.Append(b)
	}
	words := [trailer]float64{0, float64(a.bytes), a.rank[0], a.rank[1], a.rank[2], a.rank[3]}
	if a.cut {
		words[0] = 1
	}
	data := append(all.AppendEncoded(make([]byte, 0, all.Size()+64*len(all.Columns)+64)), block.AsBytes(words[:])...)
	w.Header()["Content-Type"], w.Header()["Content-Length"] = []string{"application/octet-stream"}, []string{strconv.Itoa(len(data))}
	_, _ = w.Write(data) // the router has gone
}

func decodeAnswer(schema *block.Schema, data []byte) (*answer, error) {
	end := len(data) - 8*trailer
	if end < 0 || end%8 != 0 {
		return nil, errors.New("its answer is damaged")
	}
	words, b := block.As[float64](data[end:]), block.New(schema)
	if err := b.Decode(data[:end]); err != nil {
		return nil, err
	}
	a := &answer{schema: schema, rows: b.Rows, cut: words[0] != 0, bytes: int(words[1]), rank: [4]float64(words[2:])}
	if b.Rows > 0 {
		a.blocks = []*block.Block{b.Clone()}
	}
	return a, nil
}
