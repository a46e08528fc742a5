package bursts

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/skybeam/skybeam/frb"
	"github.com/skybeam/skybeam/io/dmtime"
	"github.com/skybeam/skybeam/io/recording"
	"github.com/skybeam/skybeam/io/scratch"
	"github.com/skybeam/skybeam/io/storage"
	"github.com/skybeam/skybeam/transforms/flow"
)

// A part is a run of a stream's beams, which are numbered on from chunk to chunk.
type part struct {
	Stream     int
	First, End int
	Surveys    scratch.Handle // once they are made
}

type partsFn struct {
	Streams []Stream
	Pixels  int
}

func (fn *partsFn) ProcessElement(_ []byte, emit func(part)) error {
	for i, stream := range fn.Streams {
		search, err := stream.Search()
		if err != nil {
			return flow.Fail(err)
		}
		beams, step := stream.Chunks*len(search.BeamIDs), min(max(1, fn.Pixels/search.Pixels()), 1024)
		for first := 0; first < beams; first += step {
			emit(part{Stream: i, First: first, End: min(beams, first+step)})
		}
	}
	return nil
}

type surveyFn struct {
	Streams []Stream
	Options frb.Options

	bundle   flow.Bundle[part]
	searches []*frb.Search
	finders  []sync.Pool // by stream
}

func (fn *surveyFn) Setup() error {
	fn.finders = make([]sync.Pool, len(fn.Streams))
	for i, stream := range fn.Streams {
		search, err := stream.Search()
		if err != nil {
			return flow.Fail(err)
		}
		fn.searches = append(fn.searches, search)
		fn.finders[i].New = func() any { return frb.NewFinder(search, fn.Options) }
		fn.bundle.Total += int64(stream.Chunks * len(search.BeamIDs))
	}
	return nil
}

func (fn *surveyFn) StartBundle(func(int, part), func(flow.Tally)) { fn.bundle.Start("survey") }

func byStream(emit func(int, part)) func(part) { return func(p part) { emit(p.Stream, p) } }

func (fn *surveyFn) ProcessElement(ctx context.Context, p part, emit func(int, part), _ func(flow.Tally)) error {
	return fn.bundle.Add(ctx, byStream(emit), 0, func(t *flow.Task[part]) (err error) {
		var surveys []frb.Survey
		beams := len(fn.searches[p.Stream].BeamIDs)
		for chunk := p.First / beams; chunk*beams < p.End; chunk++ {
			if surveys, err = fn.appendSurveys(t, surveys, p.Stream, chunk, max(0, p.First-chunk*beams), min(beams, p.End-chunk*beams)); err != nil {
				return err
			}
		}
		t.Advance(len(surveys))
		if p.Surveys, err = putSurveys(surveys); err != nil {
			return err
		}
		return t.Emit(p)
	})
}

func (fn *surveyFn) FinishBundle(ctx context.Context, emit func(int, part), emitTally func(flow.Tally)) error {
	return fn.bundle.Finish(ctx, byStream(emit), emitTally)
}

func (fn *surveyFn) appendSurveys(ctx context.Context, surveys []frb.Survey, stream, chunk, first, end int) ([]frb.Survey, error) {
	path := fn.Streams[stream].Dir + recording.ChunkName(chunk)
	info, err := storage.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	file, err := storage.Open(ctx, info)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	finder := fn.finders[stream].Get().(*frb.Finder)
	err = recording.ReadBeams(file, fn.searches[stream].Layout, first, end, func(beam dmtime.Beam) error {
		survey, err := finder.Survey(beam)
		surveys = append(surveys, survey)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	fn.finders[stream].Put(finder) // one that failed may be in the middle of a map
	return surveys, nil
}

// putSurveys compresses, since outlines are mostly empty.
func putSurveys(surveys []frb.Survey) (scratch.Handle, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(surveys); err != nil {
		return scratch.Handle{}, err
	}
	return scratch.Put(s2.EncodeSnappy(nil, encoded.Bytes()))
}

func getSurveys(h scratch.Handle) (surveys []frb.Survey, err error) {
	data := make([]byte, h.Size())
	if err = h.CopyTo(data); err == nil {
		data, err = s2.Decode(nil, data)
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&surveys)
	}
	return surveys, err
}
