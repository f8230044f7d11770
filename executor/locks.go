package executor

import (
	"slices"
	"sync/atomic"
)

// lock is the state of one key. A blocked task is parked at one lock that
// refuses it, but counts as a waiter at all of its locks.
//
// While writers wait, the barrier keeps out shared takers with later tickets.
// It is never earlier than the oldest waiting writer's ticket, so the oldest
// blocked task is never kept out, and barriers cannot deadlock. Urgent tasks
// yield to nothing but holders.
type lock struct {
	serial atomic.Bool // set by Serialize, from any goroutine

	holders   int
	exclusive bool // how it is held, while it has holders
	writers   int  // blocked tasks that want it exclusively
	urgent    int  // blocked tasks that are urgent
	barrier   int

	parkedExclusive, parkedShared, behindBarrier queue
}

type hold struct {
	*lock
	shared bool
}

func (h hold) bars(t *task) bool {
	return h.shared && !t.urgent() && h.writers > 0 && (t.ticket == 0 || t.ticket > h.barrier)
}

func (h hold) admits(t *task) bool {
	free := h.holders == 0 || h.shared && !h.exclusive && !h.serial.Load()
	return free && !h.bars(t) && (t.urgent() || h.urgent == 0)
}

// lockTable grants each task all of its locks or none, and returns parked tasks
// to the ready queue when they stand a chance.
type lockTable struct {
	byKey   map[string]*lock // never changed after construction
	ready   *queue
	tickets int
}

func newLockTable(tasks []*task, ready *queue) *lockTable {
	table := &lockTable{byKey: make(map[string]*lock), ready: ready}
	for _, t := range tasks {
		for _, want := range t.step.Locks {
			l := table.byKey[want.Key]
			if l == nil {
				l = new(lock)
				table.byKey[want.Key] = l
			}
			if i := slices.IndexFunc(t.holds, func(h hold) bool { return h.lock == l }); i >= 0 {
				t.holds[i].shared = t.holds[i].shared && want.Shared
			} else {
				t.holds = append(t.holds, hold{l, want.Shared})
			}
		}
	}
	return table
}

// acquire takes all of t's locks, or parks t and reports false.
func (lt *lockTable) acquire(t *task) bool {
	if i := slices.IndexFunc(t.holds, func(h hold) bool { return !h.admits(t) }); i >= 0 {
		lt.park(t, t.holds[i])
		return false
	}
	for _, h := range t.holds {
		h.holders++
		h.exclusive = !h.shared
	}
	lt.withdraw(t)
	return true
}

func (lt *lockTable) park(t *task, at hold) {
	if t.ticket == 0 {
		lt.tickets++
		t.ticket = lt.tickets
	}
	if !t.contends {
		t.contends = true
		for _, h := range t.holds {
			if t.urgent() {
				h.urgent++
			}
			if !h.shared {
				if h.writers++; h.writers == 1 {
					h.barrier = lt.tickets
				}
			}
		}
	}
	switch {
	case at.bars(t):
		at.behindBarrier.add(t)
	case at.shared:
		at.parkedShared.add(t)
	default:
		at.parkedExclusive.add(t)
	}
	lt.wake(t)
}

// withdraw takes t out of its queue, and out of the contest for its locks.
func (lt *lockTable) withdraw(t *task) {
	t.dequeue()
	if t.contends {
		t.contends = false
		for _, h := range t.holds {
			if t.urgent() {
				h.urgent--
			}
			if !h.shared {
				h.writers--
				lt.liftBarrier(h.lock)
			}
		}
	}
	lt.wake(t)
}

func (lt *lockTable) release(t *task) {
	for _, h := range t.holds {
		h.holders--
		if !h.shared {
			lt.liftBarrier(h.lock)
		}
	}
	lt.wake(t)
}

// liftBarrier lets every shared taker that is blocked now compete again.
func (lt *lockTable) liftBarrier(l *lock) {
	l.barrier = lt.tickets
	for l.behindBarrier.Len() > 0 {
		l.parkedShared.add(l.behindBarrier.take())
	}
}

// wake readies only the best waiter of each kind at each of t's locks. Whatever
// becomes of that waiter wakes the next, so a release costs O(log n) however
// many are parked.
func (lt *lockTable) wake(t *task) {
	for _, h := range t.holds {
		lt.wakeBest(&h.parkedExclusive, hold{h.lock, false})
		lt.wakeBest(&h.parkedShared, hold{h.lock, true})
	}
}

func (lt *lockTable) wakeBest(parked *queue, h hold) {
	if parked.Len() > 0 && h.admits((*parked)[0]) {
		lt.ready.add(parked.take())
	}
}
