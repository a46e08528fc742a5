package search

import (
	"cmp"
	"fmt"
)

// task is some work. Turn waits until all earlier tasks have ended, and returns the first of their errors.
type task func(turn func() error) error

// tasks runs tasks on a table's helpers, and lets them take turns to give their results. The last one runs in the
// caller's goroutine, so a search of one chunk starts no other.
type tasks struct {
	helpers chan struct{}
	last    task
	running []*outcome // in order
}

type outcome struct {
	ended chan struct{}
	err   error // its own, or an earlier task's
}

func (o *outcome) wait() error {
	if o == nil {
		return nil
	}
	<-o.ended
	return o.err
}

func (t *tasks) latest() *outcome {
	if len(t.running) == 0 {
		return nil
	}
	return t.running[len(t.running)-1]
}

// add returns an error once an earlier task is known to have failed.
func (t *tasks) add(next task) error {
	work := t.last
	if t.last = next; work == nil {
		return nil
	}
	for len(t.running) == cap(t.helpers) || !t.hire() {
		if len(t.running) == 0 { // other searches have all the helpers, and may be waiting for this one
			return work.after(nil)
		}
		if err := t.running[0].wait(); err != nil {
			return err
		}
		t.running = t.running[1:]
	}
	before, o := t.latest(), &outcome{ended: make(chan struct{})}
	t.running = append(t.running, o)
	go func() {
		o.err = work.after(before)
		<-t.helpers
		close(o.ended)
	}()
	return nil
}

func (t *tasks) hire() bool {
	select {
	case t.helpers <- struct{}{}:
		return true
	default:
		return false
	}
}

func (work task) after(before *outcome) (err error) {
	defer func() {
		if r := recover(); r != nil { // one search must not end a server
			err = fmt.Errorf("internal error in a search: %v", r)
		}
		err = cmp.Or(before.wait(), err)
	}()
	return work(before.wait)
}

// finish waits for the tasks, given the error of whatever added them.
func (t *tasks) finish(err error) error {
	last, before := t.last, t.latest()
	if t.last, t.running = nil, nil; err != nil || last == nil {
		return cmp.Or(before.wait(), err)
	}
	return last.after(before)
}
