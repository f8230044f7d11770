package graph

import (
	"maps"
	"math"
	"slices"
)

const (
	// polishWork bounds the search for less harm once some way out is known.
	polishWork = 1 << 12
	// escapeWork bounds the failed turns in the search for any way out.
	escapeWork = 1 << 18
)

// escapeSearch is a branch-and-bound search for the least harmful way out of one
// cluster of dead ends. It starts from the usual settings, and turns each dial at most once.
type escapeSearch struct {
	ends     []*deadEnd
	mentions map[setting][]int // the ends that have each setting
	unmet    []int             // how many of each end's settings do not hold

	turned map[int]int
	banned map[setting]bool // tried already by an enclosing call
	met    map[int]int      // when the search last met an end that has the dial
	stuck  int              // the first end that no turn could leave

	best            map[int]int
	least           int
	clock, failures int
}

// escape sets the cluster's dials to avoid all its dead ends, or says why none do.
func (s *pathSearch) escape(cluster []int) *RefusalError {
	e := &escapeSearch{
		mentions: map[setting][]int{}, unmet: make([]int, len(cluster)), stuck: len(cluster), least: math.MaxInt,
		turned: map[int]int{}, banned: map[setting]bool{}, met: map[int]int{},
	}
	gaveUp := false
	for i, at := range cluster {
		end := &s.deadEnds[at]
		e.ends, gaveUp = append(e.ends, end), gaveUp || end.refusal != nil && end.refusal.GaveUp
		for _, held := range end.settings {
			if e.mentions[held] = append(e.mentions[held], i); held.value != 0 {
				e.unmet[i]++
			}
		}
	}
	e.search(0, 0)
	if s.work += e.failures; e.best == nil {
		refusal := e.ends[0].refusal
		if e.stuck < len(cluster) {
			refusal = e.ends[e.stuck].refusal
		}
		refusal.GaveUp = gaveUp || e.failures > escapeWork
		return refusal
	}
	for held := range e.mentions {
		s.dials[held.dial] = e.best[held.dial]
	}
	return nil
}

// search leaves the first dead end that holds. None before from does.
func (e *escapeSearch) search(from, harm int) {
	at := slices.Index(e.unmet[from:], 0)
	if at < 0 {
		e.best, e.least = maps.Clone(e.turned), harm
		return
	}
	at += from
	end := e.ends[at]
	e.clock++
	for _, held := range end.settings {
		e.met[held.dial] = e.clock
	}
	var tried []setting
	exhausted := true
	for _, t := range end.turns {
		if harm+t.harm >= e.least || e.failures > escapeWork || e.best != nil && e.failures > polishWork {
			exhausted = false
			break
		}
		if e.banned[t.setting] {
			continue
		}
		began, next := e.clock, at
		if ends := e.mentions[t.setting]; len(ends) > 0 {
			next = min(next, ends[0])
		}
		e.set(t.dial, t.value)
		e.search(next, harm+t.harm)
		e.set(t.dial, 0)
		e.failures++
		if e.best == nil && e.met[t.dial] <= began {
			exhausted = false // the failure had nothing to do with this turn, so no other would help
			break
		}
		e.banned[t.setting], tried = true, append(tried, t.setting)
	}
	// A need that some fallback may meet is not the obstacle. What that fallback runs into is.
	if exhausted && end.refusal != nil && (end.refusal.Kind != Unmet || len(end.turns) == 0) {
		e.stuck = min(e.stuck, at)
	}
	for _, t := range tried {
		delete(e.banned, t)
	}
}

func (e *escapeSearch) set(dial, value int) {
	for _, end := range e.mentions[setting{dial, e.turned[dial]}] {
		e.unmet[end]++
	}
	for _, end := range e.mentions[setting{dial, value}] {
		e.unmet[end]--
	}
	if e.turned[dial] = value; value == 0 {
		delete(e.turned, dial)
	}
}
