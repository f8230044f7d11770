package executor

import (
	"container/heap"
	"context"
	"time"
)

type phase int

const (
	idle   phase = iota // waiting for other steps, or held back by cancellation
	queued              // waiting for a worker or a lock
	running
	settled
)

// task is the scheduler's record of a step, or of a step's undo. Only the
// scheduler's goroutine changes it.
type task struct {
	step       *Step
	order      int           // position in the input
	turn       int           // position among the steps of its kind
	path       time.Duration // longest estimate from its start to the end of the graph
	prev, next []*task
	unmet      int // tasks in prev that are not done
	phase      phase
	announced  bool // its ready event has been sent
	result     StepResult
	stop       context.CancelCauseFunc // cancels a running wait

	holds     []hold
	queue     *queue // the one that it is in, if any
	position  int    // within queue
	ticket    int    // when it was first blocked on a lock; 0 if never
	blockedAt time.Time
	contends  bool // it is counted as a waiter by each of its locks

	releases, acquires []*task
	unsettled          int   // acquires that have not ended
	taken              bool  // an acquire succeeded
	lost               *task // an acquire that failed or was skipped
	opened             bool  // it is an unsettled acquire, and one of its releases is done
	urgency            int   // open gaps and urgent dependants that wait for it
	spared             bool  // it is a wait inside a gap, which cancellation leaves running
	revoked            bool  // it comes after a release that is being undone
	undo               *task // set once its undo is due
	undoes             *task // set on an undo: the release
}

func (t *task) urgent() bool { return t.urgency > 0 }

func (t *task) isWait() bool { return t.step.Wait && t.undoes == nil }

// root names the step to blame for a task that was not done.
func (t *task) root() StepID {
	if t.result.Outcome == Skipped {
		return t.result.BlockedBy
	}
	return t.step.ID
}

// queue is a heap of tasks, best first. A task is in at most one queue, and its
// urgency may start or stop only while it is in none.
type queue []*task

func (q *queue) add(t *task) { heap.Push(q, t) }

func (q *queue) take() *task {
	t := (*q)[0]
	t.dequeue()
	return t
}

func (t *task) dequeue() {
	if t.queue != nil {
		heap.Remove(t.queue, t.position)
	}
}

func (q *queue) Len() int { return len(*q) }

func (q *queue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	switch {
	case a.urgent() != b.urgent():
		return a.urgent()
	case a.path != b.path:
		return a.path > b.path
	case a.turn != b.turn:
		// Kinds often draw on different rate limits. In input order, all workers would wait on one while the others lay unused.
		return a.turn < b.turn
	}
	return a.order < b.order
}

func (q *queue) Swap(i, j int) {
	s := *q
	s[i], s[j] = s[j], s[i]
	s[i].position, s[j].position = i, j
}

func (q *queue) Push(x any) {
	t := x.(*task)
	t.queue, t.position = q, len(*q)
	*q = append(*q, t)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	t.queue, *q = nil, (*q)[:last]
	return t
}
