package grouper

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skybeam/skybeam/frb"
	"github.com/skybeam/skybeam/internal/frbpb"
	"github.com/skybeam/skybeam/internal/sifter"
	"github.com/skybeam/skybeam/io/dmtime"
	"github.com/skybeam/skybeam/io/recording"
	"github.com/skybeam/skybeam/io/ring"
)

// A stream is one producer's run, from its handshake on.
type stream struct {
	*Server
	search   *frb.Search
	ring     ring.Ring
	slots    int64
	finder   *frb.Finder
	grouper  *frb.Grouper
	surveys  []frb.Survey
	client   *sifter.Client // nil if there is no sifter
	recorder *recorder      // nil if nothing is being recorded

	// Whole chunks are grouped in the background, so that the peaks of a storm hold up no batch.
	whole    chan []frb.Survey
	grouping sync.WaitGroup

	totals      map[string]int
	skipNotices rate.Sometimes
}

func (s *Server) open(h *frbpb.Handshake) (*stream, error) {
	search, geometry, err := checkHandshake(h)
	if err != nil {
		return nil, err
	}
	st := &stream{
		Server: s, search: search, slots: h.GetNumBatchSlots(), surveys: make([]frb.Survey, len(search.BeamIDs)),
		whole: make(chan []frb.Survey, 1), totals: map[string]int{}, skipNotices: rate.Sometimes{Interval: time.Minute},
	}
	if st.ring, err = s.openRing(h, geometry); err != nil {
		return nil, err
	}
	st.finder, st.grouper = frb.NewFinder(search, s.Options.Options), frb.NewGrouper(search, s.Options.Options)
	header := recording.Header{InitialChunk: h.GetInitialChunk(), XEngine: h.GetXengineMetadataYaml(), Config: h.GetDedispersionConfigYaml(), Plan: h.GetDedispersionPlanYaml()}
	if s.Record != "" {
		st.recorder = s.startRecorder(header, search)
	}
	if s.Sifter != "" {
		st.client = sifter.Start(s.Sifter, &frbpb.ConfigMessage{
			ProtocolVersion: frbpb.SifterVersion, PirateYaml: header.Config, XengineYaml: header.XEngine, DedispersionPlanYaml: header.Plan,
			GrouperYaml: fmt.Sprintf("{grouper: skybeam, threshold: %g, top: %d}", s.Threshold, s.Top), SearchIpAddr: h.GetRpcIpAddr(),
		}, s.log, s.countMessage)
	}
	st.grouping.Go(st.group)
	s.log.Info("stream began", "beamset", search.BeamSet, "beams", len(search.BeamIDs), "trees", len(search.Trees), "initial_chunk", header.InitialChunk)
	return st, nil
}

// consume takes batches until the producer stops.
func (s *stream) consume(link frbpb.FrbGrouper_SessionServer) error {
	for next := int64(0); ; next++ {
		m, err := link.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if produced, ok := m.GetBody().(*frbpb.ProducerMessage_ProducedSeqId); !ok {
			return status.Errorf(codes.InvalidArgument, "expected produced_seq_id %d, and got another kind of message", next)
		} else if produced.ProducedSeqId != next {
			return status.Errorf(codes.InvalidArgument, "the sequence has a gap: expected produced_seq_id %d, and got %d", next, produced.ProducedSeqId)
		}
		started, batch := time.Now(), int(next%int64(s.search.Batches()))
		if err := s.survey(int(next%s.slots), s.surveys[batch*s.search.BatchBeams:]); err != nil {
			return err
		}
		// The slot has had its last read. A chunk that is whole is reported even if the producer has gone.
		err = link.Send(&frbpb.ConsumerMessage{Body: &frbpb.ConsumerMessage_ConsumedSeqId{ConsumedSeqId: next}})
		if batch == s.search.Batches()-1 {
			s.whole <- slices.Clone(s.surveys)
		}
		if s.batchSeconds.Observe(time.Since(started).Seconds()); err != nil {
			return err
		}
	}
}

func (s *stream) survey(slot int, surveys []frb.Survey) (err error) {
	var beams []dmtime.Beam
	if saved := s.recorder.buffer(); saved == nil {
		beams, err = s.ring.Load(slot)
	} else if err = s.ring.Copy(slot, saved); err == nil {
		beams = s.search.Beams(saved)
		defer s.recorder.save(saved)
	}
	for i := 0; i < len(beams) && err == nil; i++ {
		surveys[i], err = s.finder.Survey(beams[i])
	}
	return err
}

func (s *stream) group() {
	for surveys := range s.whole {
		s.chunks.Inc()
		s.totals["chunks"]++
		s.report(s.grouper.Next(surveys))
	}
	if last, some := s.grouper.Close(); some {
		s.report(last)
	}
}

func (s *stream) report(r frb.Report) {
	m := &frbpb.FrbEventsMessage{BeamSetId: s.search.BeamSet, ChunkFpgaStart: r.Start, ChunkFpgaEnd: r.End, CoarsegrainSnr: r.BeamMax}
	for _, e := range r.Events {
		m.Events = append(m.Events, &frbpb.FrbEvent{
			BeamId: e.BeamID, FpgaTimestamp: e.Tick, Dm: e.DM, Snr: e.SNR, RfiProb: e.RFIProb, WidthMs: e.WidthMs,
			SubbandFreqLo_MHz: e.LowMHz, SubbandFreqHi_MHz: e.HighMHz, TreeIndex: int32(e.Tree), Repeat: e.Repeat,
		})
		s.events.WithLabelValues(e.Kind()).Inc()
		if s.client == nil {
			s.log.Info("event", "beam_id", e.BeamID, "fpga_timestamp", e.Tick, "dm", e.DM, "snr", e.SNR, "rfi_prob", e.RFIProb, "repeat", e.Repeat)
		}
	}
	if s.client != nil {
		s.client.Send(m)
	}
	for what, n := range r.Skipped.Counts() {
		s.skipped.WithLabelValues(what).Add(float64(n))
	}
	for what, n := range r.Counts() {
		s.totals[what] += n
	}
	if r.Skipped != (frb.Skipped{}) {
		s.skipNotices.Do(func() {
			s.log.Warn("skipped part of a chunk", "chunk_fpga_start", r.Start, "counts", r.Skipped.Counts())
		})
	}
}

// close leaves the sifter's client to finish, so that the next stream need not wait for it.
func (s *stream) close() {
	if err := s.ring.Close(); err != nil {
		s.log.Warn("cannot close the ring", "error", err)
	}
	close(s.whole)
	s.grouping.Wait()
	s.closing.Go(s.recorder.close)
	if s.client != nil {
		s.closing.Go(func() { s.client.Close(sifterGrace) })
	}
	s.log.Info("stream ended", "counts", s.totals)
}
