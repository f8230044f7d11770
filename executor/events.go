package executor

import (
	"sync"
	"time"
)

// State is what an [Event] announces.
type State string

// A step that runs is ready, perhaps blocked, running, makes progress any number
// of times, and ends in the state named like its [Outcome]. A skipped step may
// have been ready or blocked first. Only a done release has an undo.
const (
	StateReady      State = "ready"   // every step before it is done
	StateBlocked    State = "blocked" // it found a lock taken; sent at most once
	StateRunning    State = "running"
	StateProgress   State = "progress" // it reported a new status
	StateDone       State = "done"
	StateFailed     State = "failed"
	StateSkipped    State = "skipped"
	StatePending    State = "pending"
	StateUndoing    State = "undoing"
	StateUndone     State = "undone"
	StateUndoFailed State = "undo-failed"
)

// Event is one change in a step's state.
type Event struct {
	Step   StepID
	State  State
	Status string // set on progress, and when the step ends
	Err    error  // as in StepResult: Err when the step ends, UndoErr when its undo does
	Time   time.Time
}

// eventQueue never blocks a sender. It has one delivering goroutine while it has
// a backlog, and none otherwise.
type eventQueue struct {
	handle func(Event)

	mu         sync.Mutex
	backlog    []Event
	delivering bool
	deliverers sync.WaitGroup
}

func (q *eventQueue) send(e Event) {
	if q.handle == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	e.Time = time.Now()
	q.backlog = append(q.backlog, e)
	if !q.delivering {
		q.delivering = true
		q.deliverers.Go(q.deliver)
	}
}

func (q *eventQueue) deliver() {
	drained := false
	defer func() {
		// The handler panicked or exited the goroutine: another carries on.
		if !drained {
			_ = recover()
			q.deliverers.Go(q.deliver)
		}
	}()
	for e, ok := q.next(); ok; e, ok = q.next() {
		q.handle(e)
	}
	drained = true
}

func (q *eventQueue) next() (Event, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.backlog) == 0 {
		q.backlog, q.delivering = nil, false
		return Event{}, false
	}
	e := q.backlog[0]
	q.backlog = q.backlog[1:]
	return e, true
}

// wait returns when all is delivered. Nothing may be sent after it is called.
func (q *eventQueue) wait() { q.deliverers.Wait() }
