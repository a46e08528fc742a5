package result

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/parquet"
)

// spools has a spool for each run that this process launched, by the run's id.
var spools sync.Map

// spool is one file to which a process's workers add their pieces. It opens as a Parquet file does, so that
// row groups need only a footer to become the result, and no copy.
//
// A file takes one write at a time. So that workers need not queue for it, writes go on behind them.
type spool struct {
	mu     sync.Mutex
	file   *os.File
	size   int64
	writes *errgroup.Group
	failed context.Context // is done once a write has failed
}

const writesBehind = 2

func (s *spool) open(path string) (err error) {
	if s.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return err
	}
	s.size = int64(len(parquet.Magic))
	_, err = s.file.WriteString(parquet.Magic)
	return err
}

// add takes over data, and returns where in the file it will be.
func (s *spool) add(path string, data []byte) (offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if err := s.open(path); err != nil {
			return 0, err
		}
	}
	if s.writes == nil {
		s.writes, s.failed = errgroup.WithContext(context.Background())
		s.writes.SetLimit(writesBehind)
	}
	offset = s.size
	s.size += int64(len(data))
	s.writes.Go(func() error {
		defer block.Recycle(data)
		_, err := s.file.WriteAt(data, offset)
		return err
	})
	return offset, context.Cause(s.failed)
}

// wait returns when all that was added is in the file. A failure stands for good.
func (s *spool) wait() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writes == nil {
		return nil
	}
	err := s.writes.Wait()
	if err == nil {
		s.writes = nil
	}
	return err
}

// end writes what follows the last piece, and closes the file.
func (s *spool) end(write func(io.Writer) error) error {
	if err := write(io.NewOffsetWriter(s.file, s.size)); err != nil {
		return err
	}
	return s.close()
}

// close reports a failed write that the file system had put off.
func (s *spool) close() error { return cmp.Or(s.wait(), s.file.Close()) }

func (s *spool) abandon() { _ = s.close() }
