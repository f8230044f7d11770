package sim

import (
	"container/heap"
	"time"
)

// An Endpoint is the data plane behind one DNS name. It returns every outcome
// that a request can have, in any order, and changes nothing. The request has
// its defaults filled in and its host in lower case.
type Endpoint func(Request) []Outcome

// An Engine is the side of a World through which a simulated service joins it:
// the two clouds, or one of your own for a provider of your own.
//
// A simulator keeps all its state under the world's lock. So every
// method but Do may be called only from a function passed to Do or At, and
// those functions and Endpoints must not call Do or any method of the World.
type Engine struct{ w *World }

// Engine returns the handle through which a simulator joins the world.
func (w *World) Engine() Engine { return Engine{w} }

// Do makes the timed changes that are due, then runs f as one atomic change.
func (e Engine) Do(f func()) { e.w.do(f) }

// Now returns the time of the change being made. For a timed change that is
// the time it was due, which the clock may have left far behind.
func (e Engine) Now() time.Time { return e.w.now }

// At schedules a change. Changes due together are made in the order of their
// scheduling, and the oracles see the state after each.
func (e Engine) At(at time.Time, change func()) *Timer {
	if at.Before(e.w.now) {
		at = e.w.now
	}
	e.w.scheduled++
	t := &Timer{at: at, order: e.w.scheduled, change: change, heap: &e.w.timers}
	heap.Push(t.heap, t)
	return t
}

// Changed reports that the change being made may alter where requests go.
func (e Engine) Changed() { e.w.changed = true }

// Serve makes a DNS name resolve to an endpoint.
func (e Engine) Serve(host string, endpoint Endpoint) {
	e.w.endpoints[canonical(host)] = endpoint
	e.Changed()
}

// Serves reports whether a name is an endpoint's now.
func (e Engine) Serves(host string) bool { return e.w.endpoints[canonical(host)] != nil }

// Withdraw undoes Serve.
func (e Engine) Withdraw(host string) {
	e.w.endpoints[canonical(host)] = nil
	e.Changed()
}

// A Timer is a change scheduled with [Engine.At].
type Timer struct {
	at     time.Time
	order  uint64
	change func()
	heap   *timerHeap // nil once made or stopped
	index  int
}

// Stop cancels the change, unless it has been made. A nil Timer is stopped
// already. Stop has the same locking rule as the methods of [Engine].
func (t *Timer) Stop() {
	if t != nil && t.heap != nil {
		heap.Remove(t.heap, t.index)
		t.heap = nil
	}
}

type timerHeap []*Timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	if c := h[i].at.Compare(h[j].at); c != 0 {
		return c < 0
	}
	return h[i].order < h[j].order
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*Timer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return t
}
