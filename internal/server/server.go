// Package server answers searches of one table over HTTP: by itself, as a shard of it, or as the front of its shards.
//
// An answer is complete before its first byte is sent. So a failure is always an error status, and an answer that was
// cut short says so in a header.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"log"
	"net"
	"net/http"
	"net/url"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/skybeam/skybeam/io/pool"
	"github.com/skybeam/skybeam/search"
)

// The defaults of Options.
const (
	DefaultRows     = 100_000
	DefaultTimeout  = 30 * time.Second
	DefaultRequests = 256
)

const (
	mostRequestBytes = 1 << 20  // has room for the largest polygon
	smallAnswer      = 16 << 10 // bytes of rows, which every request may hold at once
)

// Options say what to serve, and within what limits.
type Options struct {
	Table search.Options // New sets its memory
	ID    string         // the column that names a row in a cone search; found by its usual names if empty
	Shard Share
	Route []*url.URL // the URLs of all the shards, in any order

	Memory   int64         // for the whole process
	Rows     int           // the most in an answer
	Timeout  time.Duration // for finding an answer, and again for sending it
	Requests int           // the most that may be in progress or waiting
	Log      *log.Logger   // takes the failures that are not the client's
}

// Server is an http.Handler.
type Server struct {
	Options
	http.Handler

	table   *search.Table
	version string
	shard   search.Shard
	router  *router
	cone    coneColumns

	answerBytes int
	// A request has a place in admitted throughout, in running while it searches, and in sending for a large answer.
	admitted, running, sending chan struct{}
}

// New opens a table to serve.
func New(ctx context.Context, path string, o Options) (s *Server, err error) {
	o.Rows, o.Timeout, o.Requests = cmp.Or(o.Rows, DefaultRows), cmp.Or(o.Timeout, DefaultTimeout), cmp.Or(o.Requests, DefaultRequests)
	o.Log = cmp.Or(o.Log, log.Default())
	s = &Server{Options: o, admitted: make(chan struct{}, o.Requests)}
	if err := s.openWithin(ctx, path); err != nil {
		return nil, err
	}
	if s.cone, err = findConeColumns(s.table, o.ID); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if n := max(o.Shard.Of, len(o.Route)); n > 0 {
		if err := s.shareOut(ctx, n); err != nil {
			return nil, err
		}
	}
	mux := http.NewServeMux()
	for _, method := range []string{"GET ", "POST "} {
		mux.Handle(method+"/scs", s.limited(s.coneSearch, refuseCone))
		mux.Handle(method+"/search", s.limited(s.search, refuse))
	}
	mux.Handle("POST "+shardPath, s.limited(s.searchForRouter, refuse))
	mux.HandleFunc("GET /status", s.status)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			s.status(w, r)
		} else {
			s.limited(s.coneSearch, refuseCone)(w, r)
		}
	})
	s.Handler = mux
	return s, nil
}

// openWithin leaves a part of the memory for the program itself, and a third of the rest for garbage.
func (s *Server) openWithin(ctx context.Context, path string) (err error) {
	const program = 96 << 20
	free := max(s.Memory-program, 32<<20)
	working := free / 4
	s.Table.Memory, s.answerBytes = free*2/5, int(min(working/16, 64<<20))
	if len(s.Route) > 0 {
		s.Table.Memory, working = 0, 2*working
	}
	// Readers size their buffers by the process's limits, and must leave out what the table keeps and its garbage.
	pool.Set(pool.Limits{Threads: pool.Current().Threads, Memory: s.Memory - s.Table.Memory*3/2})
	if s.table, err = search.Open(ctx, path, s.Table); err != nil {
		return err
	}
	each := 3 * s.answerBytes
	if len(s.Route) == 0 {
		each += s.table.SearchBytes()
	}
	s.running = make(chan struct{}, min(max(working/int64(each), 2), int64(s.Requests)))
	s.sending = make(chan struct{}, cap(s.running))
	return nil
}

func (s *Server) shareOut(ctx context.Context, n int) error {
	shards, err := s.table.Shards(ctx, n)
	if err != nil {
		return err
	}
	content, err := s.table.Version(ctx)
	if err != nil {
		return err
	}
	// Servers that read other positions from the same files would give other answers.
	position, space := s.table.Position()
	s.version = fmt.Sprintf("%s-%d-%08x", content, protocol, crc32.ChecksumIEEE(fmt.Append(nil, position, space, s.table.Schema().Fields)))
	if len(s.Route) == 0 {
		s.shard = shards[s.Shard.index()]
		return nil
	}
	s.router = newRouter(s, shards)
	return nil
}

// Serve answers requests until the context ends, and then those that it has begun.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	h := &http.Server{
		Handler: s, ErrorLog: s.Log, MaxHeaderBytes: mostRequestBytes,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: 2 * s.Timeout, IdleTimeout: time.Minute,
	}
	if s.router != nil { // it keeps so little that it would collect garbage every few hundred requests
		defer runtime.KeepAlive(make([]byte, min(s.Memory/16, 64<<20))) // never touched, and so never resident
	}
	failed := make(chan error, 1)
	go func() { failed <- h.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
	defer stop()
	if h.Shutdown(grace) != nil {
		return h.Close()
	}
	return nil
}

// failure is an error with the status to report it by.
type failure struct {
	status int
	error
}

func badRequest(format string, args ...any) error {
	return failure{http.StatusBadRequest, fmt.Errorf(format, args...)}
}

// parameters are those of a request, by their names in upper case.
type parameters map[string]string

func parametersOf(w http.ResponseWriter, r *http.Request) (parameters, error) {
	r.Body = http.MaxBytesReader(w, r.Body, mostRequestBytes)
	if err := r.ParseForm(); err != nil {
		return nil, badRequest("the parameters cannot be read: %w", err)
	}
	p := make(parameters, len(r.Form))
	for name, values := range r.Form {
		name = strings.ToUpper(name)
		if _, again := p[name]; again || len(values) > 1 {
			return nil, badRequest("%.40q is given more than once", name)
		}
		p[name] = values[0]
	}
	return p, nil
}

// handler finds an answer, and returns it with the way to send it.
type handler func(context.Context, parameters) (*answer, func(http.ResponseWriter), error)

// enter takes a place, for the caller to give back, unless the context ends first.
func enter(ctx context.Context, places chan struct{}) error {
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// respond never makes a small answer wait for clients who are slow to read large ones. A large answer that finds no place
// to be sent from is dropped, and found again when there is one.
func (s *Server) respond(ctx context.Context, w http.ResponseWriter, handle handler, p parameters) error {
	find := func() (*answer, func(http.ResponseWriter), error) {
		if err := enter(ctx, s.running); err != nil {
			return nil, nil, err
		}
		defer func() { <-s.running }()
		return handle(ctx, p)
	}
	a, send, err := find()
	if err == nil && a.bytes > smallAnswer {
		select {
		case s.sending <- struct{}{}:
		default:
			a.release()
			if err := enter(ctx, s.sending); err != nil {
				return err
			}
			a, send, err = find()
		}
		defer func() { <-s.sending }()
	}
	if err == nil {
		send(w)
		a.release()
	}
	return err
}

// limited keeps a handler to the limits on requests and time, and reports its error.
func (s *Server) limited(handle handler, refuse func(http.ResponseWriter, int, string)) http.HandlerFunc {
	attempt := func(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
		select {
		case s.admitted <- struct{}{}:
			defer func() { <-s.admitted }()
		default:
			w.Header().Set("Retry-After", "1")
			return failure{http.StatusServiceUnavailable, fmt.Errorf("the server is at its limit of %d requests; try again", s.Requests)}
		}
		p, err := parametersOf(w, r)
		if err != nil {
			return err
		}
		return s.respond(ctx, w, handle, p)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, stop := context.WithTimeout(r.Context(), s.Timeout)
		defer stop()
		w.Header().Set("X-Content-Type-Options", "nosniff")
		var f failure
		switch err := attempt(ctx, w, r); {
		case err == nil || r.Context().Err() != nil:
		case errors.As(err, &f):
			refuse(w, f.status, err.Error())
		case errors.As(err, new(search.ConditionError)):
			refuse(w, http.StatusBadRequest, s.withoutPath(err.Error()))
		case ctx.Err() != nil:
			refuse(w, http.StatusGatewayTimeout, fmt.Sprintf("the search passed the server's limit of %v; ask for less", s.Timeout))
		default:
			s.Log.Printf("%q", err)
			refuse(w, http.StatusInternalServerError, s.withoutPath(err.Error()))
		}
	}
}

func (s *Server) name() string { return path.Base(s.table.Path()) }

// withoutPath keeps from a client where the table is.
func (s *Server) withoutPath(message string) string {
	return strings.ReplaceAll(message, strings.TrimSuffix(s.table.Path(), "/"), s.name())
}
