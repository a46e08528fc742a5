package votable

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/skybeam/skybeam/io/number"
)

// window is a buffered reader whose unread bytes may be parsed where they lie.
type window struct {
	from   io.Reader
	rest   []byte // has capacity for a number.Window after it
	buffer []byte
	step   int   // the bytes to ask for at a time, if more than a few
	err    error // that ended the input

	allowed int // the bytes that ReadByte may still give
}

// need reads until there are n unread bytes, and reports whether there were that many.
func (w *window) need(n int) bool { return len(w.rest) >= n || w.fill(n) }

func (w *window) fill(n int) bool {
	if w.err != nil {
		return false
	}
	w.buffer = append(w.buffer[:0], w.rest...)
	for len(w.buffer) < n && w.err == nil {
		w.buffer = slices.Grow(w.buffer, max(w.step, 16<<10)+number.WindowSize)
		var got int
		got, w.err = w.from.Read(w.buffer[len(w.buffer) : cap(w.buffer)-number.WindowSize])
		w.buffer = w.buffer[:len(w.buffer)+got]
	}
	w.rest = w.buffer
	return len(w.rest) >= n
}

// readAhead has another goroutine read, inflate and decode the input while this one parses it. Once stop has
// returned, that goroutine is gone.
func (w *window) readAhead(fileBytes int64) (stop func()) {
	w.step = int(min(4*fileBytes, 512<<10))
	from, buffer, done := w.from, make([]byte, w.step), make(chan struct{})
	out, in := io.Pipe()
	go func() {
		defer close(done)
		var err error
		for err == nil {
			n := 0
			for got := 0; n < len(buffer) && err == nil; n += got {
				got, err = from.Read(buffer[n:])
			}
			if _, closed := in.Write(buffer[:n]); closed != nil {
				return
			}
		}
		in.CloseWithError(err)
	}()
	w.from = out
	return func() {
		out.Close()
		<-done
	}
}

// take returns the next n bytes, which are valid until the next call.
func (w *window) take(n int) ([]byte, error) {
	if !w.need(n) {
		return nil, w.failure()
	}
	data := w.rest[:n]
	w.rest = w.rest[n:]
	return data, nil
}

var errTruncated = errors.New("it is truncated: the table stops before its end")

func (w *window) failure() error {
	if errors.Is(w.err, io.EOF) {
		return errTruncated
	}
	return w.err
}

// skipText passes over all before the next tag.
func (w *window) skipText() {
	for w.need(1) {
		text, _, found := bytes.Cut(w.rest, []byte("<"))
		if w.rest = w.rest[len(text):]; found {
			return
		}
	}
}

var errNotAllowed = errors.New("too long")

func (w *window) ReadByte() (byte, error) {
	if w.allowed--; w.allowed < 0 {
		return 0, errNotAllowed
	}
	if !w.need(1) {
		return 0, w.err
	}
	c := w.rest[0]
	w.rest = w.rest[1:]
	return c, nil
}

func (w *window) Read(p []byte) (int, error) {
	if !w.need(1) {
		return 0, w.err
	}
	n := copy(p, w.rest)
	w.rest = w.rest[n:]
	return n, nil
}
