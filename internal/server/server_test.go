package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skybeam/skybeam/io/table"
)

const fixtures = "../../io/catalog/testdata/v1/"

func open(t *testing.T, path string, o Options) *Server {
	t.Helper()
	o.Log = log.New(io.Discard, "", 0)
	s, err := New(t.Context(), path, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// get takes the parameters as names and values in turn.
func get(h http.Handler, path string, parameters ...string) *httptest.ResponseRecorder {
	values, w := url.Values{}, httptest.NewRecorder()
	for i := 0; i < len(parameters); i += 2 {
		values.Add(parameters[i], parameters[i+1])
	}
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path+"?"+values.Encode(), nil))
	return w
}

func want(t *testing.T, w *httptest.ResponseRecorder, status int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if w.Code != status || !strings.Contains(w.Body.String(), text) {
			t.Errorf("got %d %s\nwant %d with %s", w.Code, w.Body, status, text)
		}
	}
}

func TestAnswersAndRefusals(t *testing.T) {
	s := open(t, fixtures+"zones", Options{Rows: 5})
	want(t, get(s, "/search", "region", "POINT 47 42", "format", "text/csv", "Columns", "name", "distance", "true"), 200, "name,sep_arcsec\nstar 6,3")
	want(t, get(s, "/search", "region", "CIRCLE 45 40 90", "limit", "99999999999999999999"), 200, `"count":5,"truncated":true`)
	want(t, get(s, "/search", "region", "RECT 0 90 0 31", "limit", "4"), 200, `"count":4,"truncated":false`)
	want(t, get(s, "/search", "where", "id = 12", "format", "votable"), 200, "<TD>&lt;b&gt;lost &amp; &#34;found&#34;</TD><TD></TD>")
	want(t, get(s, "/search", "region", "<script>"), 400, `at character 1: \"\u003cscript\u003e\" is not a shape`)
	want(t, get(s, "/search", "region", "POINT 1 1", "colums", "id"), 400, "is not a parameter")
	want(t, get(s, "/search", "region", "SPHERE 1 1 1 1"), 400, "are on the sky")
	want(t, get(s, "/search", "where", "nothing > 1"), 400, "no column")
	want(t, get(s, "/search", "where", "CAST(name AS INT) > 1"), 400, "cannot read")
	want(t, get(s, "/", "ra", "40", "dec", "30", "sr", "90", "MAXREC", "1", "other", "x"), 200,
		`<FIELD name="_id" datatype="char" arraysize="*" ucd="ID_MAIN">`, `ucd="POS_EQ_DEC_MAIN"`, "<TD>0</TD></TR>\n</TABLEDATA>", `value="OVERFLOW"`)
	want(t, get(s, "/scs", "RA", "40", "DEC", "30", "SR", "0"), 200, "<TABLEDATA>\n</TABLEDATA>")
	want(t, get(s, "/scs", "RA", `"><x>`, "DEC", "30", "SR", "1"), 200, `name="Error" value="RA must be a number of degrees, not &#34;\&#34;&gt;&lt;x&gt;&#34;"`)
	want(t, get(s, "/scs", "RA", "1", "DEC", "91", "SR", "1"), 200, "DEC must be from -90 to 90")

	var lost struct{ Rows []map[string]any }
	if err := json.Unmarshal(get(s, "/search", "where", "id = 12").Body.Bytes(), &lost); err != nil || fmt.Sprint(lost.Rows) != `[map[dec:<nil> id:12 mag:<nil> name:<b>lost & "found" ra:<nil>]]` {
		t.Errorf("the row without a position is %v, %v", lost.Rows, err)
	}
	saved := filepath.Join(t.TempDir(), "cone.vot")
	if err := os.WriteFile(saved, get(s, "/scs", "RA", "40", "DEC", "30", "SR", "4", "VERB", "1").Body.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	if b, err := (table.Input{Path: saved}).Load(t.Context()); err != nil || b.Rows != 2 || fmt.Sprint(b.Schema.Names()) != "[id ra dec _id]" {
		t.Errorf("a cone reads back as %v, %v", b, err)
	}
}

func TestLimitsOnRequestsAndTime(t *testing.T) {
	s := open(t, fixtures+"zones", Options{Requests: 1, Timeout: 20 * time.Millisecond})
	s.running <- struct{}{}
	want(t, get(s, "/search", "region", "POINT 1 1"), http.StatusGatewayTimeout, "limit of 20ms")
	s.admitted <- struct{}{}
	want(t, get(s, "/scs", "RA", "1", "DEC", "1", "SR", "1"), http.StatusServiceUnavailable, "limit of 1 requests")
}

func TestSlowReadersOfLargeAnswersHoldUpNoSmallOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.csv")
	if err := os.WriteFile(path, []byte("ra,dec,note\n1,1,short\n2,2,"+strings.Repeat("long", smallAnswer)), 0o666); err != nil {
		t.Fatal(err)
	}
	s := open(t, path, Options{})
	for range cap(s.sending) {
		s.sending <- struct{}{}
	}
	large := make(chan *httptest.ResponseRecorder)
	for range cap(s.running) {
		go func() { large <- get(s, "/search", "region", "POINT 2 2") }()
	}
	want(t, get(s, "/search", "region", "POINT 1 1"), 200, "short")
	select {
	case <-large:
		t.Fatal("a large answer was sent without a place")
	case <-time.After(20 * time.Millisecond):
	}
	want(t, get(s, "/search", "region", "POINT 1 1"), 200, "short")
	for range cap(s.running) {
		<-s.sending
		want(t, <-large, 200, `longlong"}]}`)
	}
}

func TestShutdownFinishesWhatIsBegun(t *testing.T) {
	s := open(t, fixtures+"zones", Options{Requests: 1})
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.Serve(ctx, l) }()
	s.running <- struct{}{}
	go func() {
		for len(s.admitted) == 0 {
			time.Sleep(time.Millisecond)
		}
		stop()
		time.Sleep(10 * time.Millisecond)
		<-s.running
	}()
	response, err := http.Get("http://" + l.Addr().String() + "/search?region=POINT+1+1")
	if err != nil || response.Header.Get(rowsHeader) != "1" || response.Body.Close() != nil || <-ended != nil {
		t.Errorf("a request during the shutdown got %v, %v", response, err)
	}
}

func TestAReplacedCatalogueIsAnError(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "stars")
	if err := os.CopyFS(dir, os.DirFS(fixtures+"healpix")); err != nil {
		t.Fatal(err)
	}
	s := open(t, dir, Options{})
	if err := os.Chtimes(filepath.Join(dir, "_manifest.json"), time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	want(t, get(s, "/search", "region", "POINT 1 1"), 500, `"stars has been replaced`)
}

// cluster starts shards of some catalogues, and returns a router for the first that lists them backwards.
func cluster(t *testing.T, o Options, paths ...string) (*Server, []*httptest.Server) {
	var shards []*httptest.Server
	var route []*url.URL
	for i, path := range paths {
		o.Shard = Share{i, len(paths)}
		shards = append(shards, httptest.NewServer(open(t, path, o)))
		t.Cleanup(shards[i].Close)
		u, err := ParseRoute(shards[i].Listener.Addr().String())
		if route = append([]*url.URL{u}, route...); err != nil {
			t.Fatal(err)
		}
	}
	o.Shard, o.Route = Share{}, route
	return open(t, paths[0], o), shards
}

func TestARouterAnswersAsOneServerDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, layout := range []string{"healpix", "healpix/catalog", "zones", "column"} {
		path := fixtures + layout
		one := open(t, path, Options{})
		router, _ := cluster(t, Options{}, path, path, path)
		for range 60 {
			ra, dec, size := float64(35+r.IntN(20))+0.25, float64(25+r.IntN(30))+0.5, 30*r.Float64()
			region := []string{fmt.Sprint("POINT ", ra, dec), fmt.Sprint("POINT ", ra+180, -dec), fmt.Sprint("CIRCLE ", ra, dec, size), fmt.Sprint("RECT 0 ", ra, 0, dec), ""}[r.IntN(5)]
			q := []string{"region", region, "limit", fmt.Sprint(r.IntN(9)), "where", []string{"true", "mag > 14", "id = 12"}[r.IntN(3)], "columns", `"name",id`}
			if got, want := get(router, "/search", q...), get(one, "/search", q...); got.Code != 200 || got.Body.String() != want.Body.String() {
				t.Fatalf("%s, %q: the router says %s\nand one server %s", layout, q, got.Body, want.Body)
			}
		}
	}
}

func TestARouterNeverAnswersInPart(t *testing.T) {
	zones := fixtures + "zones"
	router, shards := cluster(t, Options{}, zones, zones, zones)
	want(t, get(router, "/search", "region", "CIRCLE 45 40 90"), 200, `"count":12`)
	want(t, get(shards[1].Config.Handler, "/search", "region", "CIRCLE 45 40 90"), 200, `"count":4`)
	shards[2].Close()
	want(t, get(router, "/search", "region", "CIRCLE 45 40 90"), http.StatusBadGateway, "shard 2/3", "is down")
	want(t, get(router, "/scs", "RA", "45", "DEC", "52", "SR", "5"), http.StatusBadGateway, `name="Error"`)
	want(t, get(router, "/search", "region", "RECT 0 90 0 45"), 200, `"count":8`)
	want(t, get(router, "/search", "region", "POINT 40 31"), 200, `"star 0"`)

	router, _ = cluster(t, Options{}, zones, fixtures+"column")
	want(t, get(router, "/search", "region", "CIRCLE 45 40 90"), http.StatusBadGateway, "holds another version")
}
