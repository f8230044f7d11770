package sim

import (
	"sync"
	"time"
)

// A World holds DNS, the endpoints behind it and the changes still to come.
// It is safe for concurrent use.
type World struct {
	mu        sync.Mutex
	now       time.Time // of the change being made; never goes back
	timers    timerHeap
	scheduled uint64              // timers ever made; orders those due at the same time
	changed   bool                // the oracles have not seen the present data plane
	endpoints map[string]Endpoint // nil once withdrawn
	dns       names
	oracles   []*Oracle
}

// NewWorld returns an empty world.
func NewWorld() *World {
	return &World{
		endpoints: map[string]Endpoint{},
		dns:       names{records: map[string][]Record{}, cached: map[string][]*answer{}, changed: map[string]time.Time{}, below: map[string]int{}},
	}
}

// Route returns every outcome that the request can have right now, sorted.
// There is always at least one.
func (w *World) Route(req Request) []Outcome {
	var outcomes []Outcome
	w.do(func() { outcomes = w.route(req.normalized()) })
	return outcomes
}

// Settle sleeps until no timed change is outstanding and every cached DNS
// answer has expired.
func (w *World) Settle() {
	for {
		var last time.Time
		w.do(func() {
			for _, t := range w.timers {
				if t.at.After(last) {
					last = t.at
				}
			}
		})
		if last.IsZero() {
			return
		}
		time.Sleep(time.Until(last))
	}
}

// do runs f under the lock, once the world has caught up with the clock.
func (w *World) do(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if now.Before(w.now) {
		now = w.now
	}
	for len(w.timers) > 0 && !w.timers[0].at.After(now) {
		t := w.timers[0]
		t.Stop()
		w.now = t.at
		t.change()
		w.publish()
	}
	w.now = now
	f()
	w.publish()
}

// publish shows the data plane to the oracles, if it has changed.
func (w *World) publish() {
	if !w.changed {
		return
	}
	w.changed = false
	for _, o := range w.oracles {
		o.ask()
	}
}
