package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// scheduler makes every decision of one run, on the goroutine that called Run.
// Steps run elsewhere, and talk back only through endings and events.
type scheduler struct {
	caller context.Context
	work   context.Context // has the caller's values, and ends when the grace does
	cutOff context.CancelCauseFunc
	grace  time.Duration

	tasks         []*task
	writes, waits queue // ready to start
	locks         *lockTable
	undosDue      []*task // decided, and not yet queued

	workers    *semaphore.Weighted
	goroutines errgroup.Group
	active     int
	endings    chan ending

	cancelled error // why the caller's context ended, once that is noticed
	graceOver *time.Timer

	events   *eventQueue
	observer *observer
}

func newScheduler(ctx context.Context, tasks []*task, o Options) *scheduler {
	s := &scheduler{
		caller:   ctx,
		grace:    o.Grace,
		tasks:    tasks,
		workers:  semaphore.NewWeighted(int64(o.Parallelism)),
		endings:  make(chan ending),
		events:   &eventQueue{handle: o.OnEvent},
		observer: newObserver(ctx, o.Redact),
	}
	s.locks = newLockTable(tasks, &s.writes)
	s.work, s.cutOff = context.WithCancelCause(context.WithValue(context.WithoutCancel(ctx), locksKey{}, s.locks.byKey))
	return s
}

func (s *scheduler) run() {
	defer s.cutOff(nil)
	s.noticeCancel()
	for _, t := range s.tasks {
		s.enqueue(t)
	}
	for s.dispatch(); s.active > 0; s.dispatch() {
		cancel, graceOver := s.caller.Done(), (<-chan time.Time)(nil)
		if s.cancelled != nil {
			cancel, graceOver = nil, s.graceOver.C
		}
		select {
		case e := <-s.endings:
			s.noticeCancel()
			s.finish(e)
		case <-cancel:
		case <-graceOver:
			s.endGrace()
		}
	}
	s.abandonRest()
	_ = s.goroutines.Wait() // they report through endings, and return nil
	for _, t := range s.tasks {
		if t.result.Outcome == Skipped {
			s.observer.skipped(s.work, t.step, t.result)
		}
	}
	s.events.wait()
}

// enqueue queues t if nothing but a worker or a lock stands in its way.
func (s *scheduler) enqueue(t *task) {
	if t.phase != idle || t.unmet > 0 || s.cancelled != nil && !t.urgent() {
		return
	}
	t.phase = queued
	if !t.announced && t.undoes == nil {
		t.announced = true
		s.events.send(Event{Step: t.step.ID, State: StateReady})
	}
	if t.isWait() {
		s.waits.add(t)
	} else {
		s.writes.add(t)
	}
}

func (s *scheduler) unqueue(t *task) {
	if t.phase == queued {
		s.locks.withdraw(t)
		t.phase = idle
	}
}

// dispatch starts everything that can start now.
func (s *scheduler) dispatch() {
	s.queueUndos()
	for s.noticeCancel(); s.work.Err() == nil; s.noticeCancel() {
		switch {
		case s.waits.Len() > 0:
			s.start(s.waits.take())
		case s.writes.Len() > 0 && s.workers.TryAcquire(1):
			s.startOrPark(s.writes.take())
		default:
			return
		}
	}
}

func (s *scheduler) startOrPark(t *task) {
	if s.locks.acquire(t) {
		s.start(t)
		return
	}
	s.workers.Release(1)
	if t.blockedAt.IsZero() {
		t.blockedAt = time.Now()
		if t.undoes == nil {
			s.events.send(Event{Step: t.step.ID, State: StateBlocked})
		}
	}
}

func (s *scheduler) finish(e ending) {
	t := e.task
	s.active--
	if !t.isWait() {
		s.workers.Release(1)
		s.locks.release(t)
	}
	if t.undoes != nil {
		s.finishUndo(t, e.err)
		return
	}
	t.result.Err, t.result.Status, t.result.Ended = e.err, e.status, e.at
	s.settle(t, e.outcome)
}

// settle records a step's outcome, and draws the consequences for the others.
func (s *scheduler) settle(t *task, outcome Outcome) {
	s.unqueue(t)
	t.phase, t.result.Outcome = settled, outcome
	s.events.send(Event{Step: t.step.ID, State: State(outcome), Status: t.result.Status, Err: t.result.Err})
	if outcome == Done {
		s.openGaps(t)
	}
	for _, after := range t.next {
		if outcome == Done {
			after.unmet--
			s.enqueue(after)
		} else {
			s.skip(after, t.root())
		}
	}
	s.closeGaps(t)
}

// skip settles t unless it has started.
func (s *scheduler) skip(t *task, root StepID) {
	if t.phase == idle || t.phase == queued {
		t.result.BlockedBy, t.result.Err = root, s.cancelled
		s.settle(t, Skipped)
	}
}

// noticeCancel begins the grace if the caller's context has ended. Steps that
// are held back are not yet skipped: a release that is still running may need them.
func (s *scheduler) noticeCancel() {
	if s.cancelled != nil || s.caller.Err() == nil {
		return
	}
	s.cancelled = context.Cause(s.caller)
	if err := s.caller.Err(); !errors.Is(s.cancelled, err) {
		s.cancelled = fmt.Errorf("%w: %w", err, s.cancelled)
	}
	s.graceOver = time.NewTimer(s.grace)
	for _, t := range s.tasks {
		if !t.urgent() {
			s.unqueue(t)
		}
		s.stopWait(t)
	}
	if s.grace < 0 {
		s.endGrace()
	}
}

// stopWait cancels t if it is a running wait that the run has no more use for.
func (s *scheduler) stopWait(t *task) {
	if s.cancelled != nil && t.phase == running && t.isWait() && !t.spared {
		t.stop(s.cancelled)
	}
}

func (s *scheduler) endGrace() {
	s.cutOff(fmt.Errorf("grace period ran out: %w", s.cancelled))
}

// abandonRest settles what cancellation kept from starting.
func (s *scheduler) abandonRest() {
	if s.cancelled == nil {
		return
	}
	s.graceOver.Stop()
	for _, t := range s.tasks {
		s.skip(t, "")
	}
	for _, t := range s.tasks {
		if t.undo != nil && t.undo.phase != settled {
			err := fmt.Errorf("undo not started: %w", context.Cause(s.work))
			s.observer.log(s.work, "undo", t.step, ending{outcome: Failed, err: err})
			s.finishUndo(t.undo, err)
		}
	}
}
