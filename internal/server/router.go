package server

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skybeam/skybeam/grid/region"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/search"
)

// router asks the shards that a region touches. It keeps nothing that it cannot ask them for again.
type router struct {
	*Server
	shards []search.Shard
	urls   []*url.URL
	found  []atomic.Pointer[url.URL] // for each shard, where it last was
	client *http.Client
}

// ParseRoute reads the address of a shard, which may lack its http://.
func ParseRoute(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" {
		return nil, errors.New("a shard's address must be a URL such as http://node1:8080")
	}
	return u, nil
}

func newRouter(s *Server, shards []search.Shard) *router {
	r := &router{Server: s, shards: shards, urls: s.Route, found: make([]atomic.Pointer[url.URL], len(shards))}
	for i, u := range r.urls {
		r.found[i].Store(u)
	}
	r.client = &http.Client{
		// Idle connections are dropped here first, or a request could meet one that the shard is closing.
		Transport:     &http.Transport{MaxIdleConnsPerHost: s.Requests, IdleConnTimeout: 30 * time.Second, DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return r
}

// answer takes the shards in the order of their rows, each within what those before it have left of the limits.
func (r *router) answer(ctx context.Context, q request, prepared *search.Search) (*answer, error) {
	if len(prepared.Regions) > 0 && prepared.Regions[0].Shape() == region.Point {
		return r.nearest(ctx, q, prepared)
	}
	all := &answer{schema: prepared.Schema}
	for i := 0; i < len(r.shards) && !all.cut; i++ {
		if len(prepared.Regions) > 0 && !r.table.Reaches(r.shards[i], &prepared.Regions[0], 0) {
			continue
		}
		a, err := r.ask(ctx, i, q, prepared.Schema)
		if err != nil {
			return nil, err
		}
		all.blocks, all.rows, all.bytes, all.cut = append(all.blocks, a.blocks...), all.rows+a.rows, all.bytes+a.bytes, a.cut
		q.rows, q.bytes = q.rows-a.rows, max(0, q.bytes-a.bytes)
	}
	return all, nil
}

// nearest asks the nearest shard, and then those that could have a better row than the best so far.
func (r *router) nearest(ctx context.Context, q request, prepared *search.Search) (*answer, error) {
	point, order, gaps := &prepared.Regions[0], make([]int, len(r.shards)), make([]float64, len(r.shards))
	for i := range order {
		order[i], gaps[i] = i, r.table.Gap(r.shards[i], point)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(gaps[a], gaps[b]) })
	best, from := &answer{schema: prepared.Schema, rank: search.Rank{math.Inf(1)}}, 0
	for _, i := range order {
		if !r.table.Reaches(r.shards[i], point, best.rank[0]) {
			continue
		}
		a, err := r.ask(ctx, i, q, prepared.Schema)
		if err != nil {
			return nil, err
		}
		if (a.rows > 0 || a.cut) && cmp.Or(a.rank.Compare(best.rank), i-from) < 0 {
			best, from = a, i
		}
	}
	return best, nil
}

func (r *router) ask(ctx context.Context, shard int, q request, schema *block.Schema) (*answer, error) {
	name := Share{shard, len(r.shards)}.String()
	var columns strings.Builder
	if q.columns != nil {
		_ = csv.NewWriter(&columns).WriteAll([][]string{q.columns}) // a builder takes any write
	}
	form := url.Values{
		"shard": {name}, "version": {r.version}, "region": {q.region}, "where": {q.where}, "columns": {columns.String()},
		"distance": {strconv.FormatBool(q.distance)}, "limit": {strconv.Itoa(q.rows)}, "bytes": {strconv.Itoa(q.bytes)},
	}.Encode()
	at := r.found[shard].Load()
	a, err := r.post(ctx, at, form, schema)
	if f := (failure{}); err != nil && ctx.Err() == nil && (!errors.As(err, &f) || f.status == http.StatusConflict) {
		if at, err = r.find(ctx, name); err == nil {
			r.found[shard].Store(at)
			a, err = r.post(ctx, at, form, schema)
		}
	}
	if err == nil {
		return a, nil
	}
	f := failure{status: http.StatusBadGateway}
	if ctx.Err() != nil {
		f.status, err = http.StatusGatewayTimeout, fmt.Errorf("it gave no answer within %v", r.Timeout)
	} else if errors.As(err, &f) && f.status == http.StatusConflict {
		f.status = http.StatusBadGateway
	}
	return nil, failure{f.status, fmt.Errorf("shard %s: %w", name, err)}
}

// post returns a failure if the shard has refused, and any other error if it could not be heard.
func (r *router) post(ctx context.Context, to *url.URL, form string, schema *block.Schema) (*answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.JoinPath(shardPath).String(), strings.NewReader(form))
	if err != nil {
		return nil, err
	}
	request.Header["Content-Type"] = []string{"application/x-www-form-urlencoded"}
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var said refusal
		if json.NewDecoder(io.LimitReader(response.Body, mostRequestBytes)).Decode(&said) != nil || said.Error == "" {
			return nil, errors.New(response.Status)
		}
		return nil, failure{response.StatusCode, errors.New(said.Error)}
	}
	// An answer passes its limit by at most one row.
	if size := response.ContentLength; size < 0 || size > int64(r.answerBytes)+r.Memory/8 {
		return nil, errors.New("its answer is not one of skybeam's")
	}
	data := block.Buffer(int(response.ContentLength))
	defer block.Recycle(data)
	if _, err := io.ReadFull(response.Body, data); err != nil {
		return nil, err
	}
	return decodeAnswer(schema, data)
}

// find asks all the servers who they are, and returns the first that is a shard. Its error says what each one was.
func (r *router) find(ctx context.Context, shard string) (*url.URL, error) {
	ctx, stop := context.WithTimeout(ctx, min(r.Timeout/2, 5*time.Second))
	defer stop()
	type reply struct {
		from int
		is   string
	}
	replies, others := make(chan reply, len(r.urls)), make([]string, len(r.urls))
	for i, u := range r.urls {
		go func() { replies <- reply{i, r.identify(ctx, u)} }()
	}
	for range r.urls {
		reply := <-replies
		if reply.is == "is shard "+shard {
			return r.urls[reply.from], nil
		}
		others[reply.from] = r.urls[reply.from].Host + " " + reply.is
	}
	return nil, fmt.Errorf("no server has it: %s", strings.Join(others, ", "))
}

// identify completes a sentence about a server.
func (r *router) identify(ctx context.Context, u *url.URL) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.JoinPath("status").String(), nil)
	var response *http.Response
	if err == nil {
		response, err = r.client.Do(request)
	}
	if err != nil {
		return "is down"
	}
	defer response.Body.Close()
	var said status
	switch err := json.NewDecoder(io.LimitReader(response.Body, 16*mostRequestBytes)).Decode(&said); {
	case err != nil || said.Shard == "":
		return "is not a shard"
	case said.Version != r.version:
		return "holds another version of the catalogue"
	}
	return fmt.Sprintf("is shard %.20s", said.Shard)
}
