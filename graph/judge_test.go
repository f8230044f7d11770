package graph_test

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/interlock/interlock/graph"
)

// The judge plays steps one at a time and looks at the facts. It uses the
// package's types and none of its functions.

// world is an input with a path chosen for each object.
type world struct {
	graph.Input
	paths []graph.Path
}

// position holds the number of steps that each object has taken.
type position [maxObjects]int

// waited says whether the needs that object o dropped on leaving a state have had their time.
type waited func(o, state int, linger time.Duration) bool

func newWorld(in graph.Input, fallbacks map[graph.ID]int) world {
	w := world{in, make([]graph.Path, len(in.Objects))}
	for o, object := range in.Objects {
		if len(object.Paths) > 0 {
			w.paths[o] = object.Paths[fallbacks[object.ID]]
		}
	}
	return w
}

func (w world) find(id graph.ID) int {
	return slices.IndexFunc(w.Objects, func(o graph.Object) bool { return o.ID == id })
}

func (w world) facts(o, state int) *graph.Facts {
	if state == 0 {
		return &w.Objects[o].Live
	}
	return &w.paths[o][state-1].Facts
}

func (w world) end() (at position) {
	for o, path := range w.paths {
		at[o] = len(path)
	}
	return at
}

func (w world) given(at position, c graph.Condition) bool {
	for o := range w.Objects {
		if slices.Contains(w.facts(o, at[o]).Gives, c) {
			return true
		}
	}
	return false
}

func (w world) used(at position, quota graph.Quota) (sum int) {
	for o := range w.Objects {
		for _, use := range w.facts(o, at[o]).Uses {
			if use.Quota == quota {
				sum += use.Amount
			}
		}
	}
	return sum
}

// heldAllAlong reports whether the claim has stood since the live state.
func (w world) heldAllAlong(at position, o int, claim graph.Claim) bool {
	for state := range at[o] {
		if !slices.ContainsFunc(w.facts(o, state).Claims, func(c graph.Claim) bool { return c.Slot == claim.Slot && c.Owner == claim.Owner }) {
			return false
		}
	}
	return true
}

var (
	errStarved    = errors.New("a need has no giver")
	errClash      = errors.New("a slot has two owners")
	errOverLimit  = errors.New("a step raises a use above its limit")
	errOutOfOrder = errors.New("a step is out of order")
)

// judgeStep says what is wrong after a step from one position to the next.
func (w world) judgeStep(from, at position, over waited) error {
	for quota, limit := range w.Limits {
		if used := w.used(at, quota); used > limit && used > w.used(from, quota) {
			return errOverLimit
		}
	}
	for o := range w.Objects {
		switch {
		case w.starves(at, o, over):
			return errStarved
		case slices.ContainsFunc(w.facts(o, at[o]).Claims, func(c graph.Claim) bool { return w.clashes(at, o, c) }):
			return errClash
		case at[o] > from[o] && slices.ContainsFunc(w.paths[o][at[o]-1].After, func(order graph.Order) bool { return w.outstanding(at, order) }):
			return errOutOfOrder
		}
	}
	return nil
}

func (w world) starves(at position, o int, over waited) bool {
	for state := range at[o] + 1 {
		for _, need := range w.facts(o, state).Needs {
			if state < at[o] {
				kept := slices.ContainsFunc(w.facts(o, state+1).Needs, func(n graph.Need) bool { return n.Condition == need.Condition })
				if kept || need.Linger == 0 || over(o, state, need.Linger) {
					continue
				}
			}
			brokenAlready := state == 0 && !w.given(position{}, need.Condition)
			if !brokenAlready && !w.given(at, need.Condition) {
				return true
			}
		}
	}
	return false
}

func (w world) clashes(at position, o int, claim graph.Claim) bool {
	for other := range w.Objects {
		for _, rival := range w.facts(other, at[other]).Claims {
			if rival.Slot == claim.Slot && rival.Owner != claim.Owner && (!w.heldAllAlong(at, o, claim) || !w.heldAllAlong(at, other, rival)) {
				return true
			}
		}
	}
	return false
}

func (w world) outstanding(at position, order graph.Order) bool {
	o := w.find(order.Object)
	return slices.ContainsFunc(w.paths[o][at[o]:], func(s graph.State) bool { return s.Name == order.State })
}

// advance takes object o's next step, with the rest of its batch if all of it is ready.
func (w world) advance(at position, o int) (position, bool) {
	if at[o] == len(w.paths[o]) {
		return at, false
	}
	batch := w.paths[o][at[o]].Batch
	if batch == "" {
		at[o]++
		return at, true
	}
	for member, path := range w.paths {
		if state := batchAt(path, batch); state == at[member] {
			at[member]++
		} else if state >= 0 {
			return at, false
		}
	}
	return at, true
}

func batchAt(path graph.Path, batch string) int {
	return slices.IndexFunc(path, func(s graph.State) bool { return s.Batch == batch })
}

// hasOrder searches every order, and waits out what lingers after each step.
func (w world) hasOrder() bool {
	seen, end := map[position]bool{}, w.end()
	var search func(from position) bool
	search = func(from position) bool {
		seen[from] = true
		for o := range w.Objects {
			at, ok := w.advance(from, o)
			if ok && !seen[at] && w.judgeStep(from, at, func(o, state int, _ time.Duration) bool { return state < from[o] }) == nil && search(at) {
				return true
			}
		}
		return from == end
	}
	return search(position{})
}

// splitsBatch reports whether some who offer a batch only as a fallback take it, and others do not.
func (w world) splitsBatch() bool {
	for _, batch := range batchNames {
		taken, left := false, false
		for o, object := range w.Objects {
			if slices.IndexFunc(object.Paths, func(p graph.Path) bool { return batchAt(p, batch) >= 0 }) > 0 {
				joins := batchAt(w.paths[o], batch) >= 0
				taken, left = taken || joins, left || !joins
			}
		}
		if taken && left {
			return true
		}
	}
	return false
}

// anyPathsHaveOrder tries every choice of paths for the objects from o on.
func (w world) anyPathsHaveOrder(o int) bool {
	if o == len(w.Objects) {
		return !w.splitsBatch() && w.hasOrder()
	}
	for _, path := range w.Objects[o].Paths {
		if w.paths[o] = path; w.anyPathsHaveOrder(o + 1) {
			return true
		}
	}
	return len(w.Objects[o].Paths) == 0 && w.anyPathsHaveOrder(o+1)
}

// run is the steps that are done, and the waits among them that came after their move.
type run struct{ done, counted uint64 }

// judgePlan plays every order that the plan allows.
func judgePlan(in graph.Input, plan *graph.Plan) error {
	w, seen := newWorld(in, plan.Fallbacks), map[run]bool{}
	var play func(r run, from position) error
	play = func(r run, from position) error {
		if r.done == 1<<len(plan.Steps)-1 && !plan.Partial && from != w.end() {
			return errors.New("the plan stops short")
		}
		for i, step := range plan.Steps {
			if r.done>>i&1 == 1 || slices.ContainsFunc(step.After, func(e graph.Edge) bool { return r.done>>e.Step&1 == 0 }) {
				continue
			}
			next := run{r.done | 1<<i, r.counted}
			if step.Linger != nil && from[w.find(step.Linger.Move.Object)] > step.Linger.Move.State {
				next.counted |= 1 << i
			}
			at, err := w.perform(from, step.Moves)
			if err == nil {
				err = w.judgeStep(from, at, w.waits(plan, next.counted))
			}
			if err != nil {
				return fmt.Errorf("step %d from %v: %w", i, from, err)
			}
			if !seen[next] {
				seen[next] = true
				if err := play(next, at); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return play(run{}, position{})
}

// perform makes the moves, which must be one object's next step or one whole batch.
func (w world) perform(from position, moves []graph.Move) (position, error) {
	at := from
	for _, m := range moves {
		o := w.find(m.Object)
		if at[o]++; m.State != from[o] {
			return at, errOutOfOrder
		}
	}
	if len(moves) > 0 {
		if want, ok := w.advance(from, w.find(moves[0].Object)); !ok || want != at {
			return at, errOutOfOrder
		}
	}
	return at, nil
}

func (w world) waits(plan *graph.Plan, counted uint64) waited {
	return func(o, state int, linger time.Duration) bool {
		for i := range plan.Steps {
			if wait := plan.Steps[i].Linger; counted>>i&1 == 1 && wait.Move == (graph.Move{Object: w.Objects[o].ID, State: state}) && wait.For >= linger {
				return true
			}
		}
		return false
	}
}
