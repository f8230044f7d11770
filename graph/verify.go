package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// ErrUnsafe marks every error of [Verify].
var ErrUnsafe = errors.New("the plan is not safe")

// Verify proves that the plan takes each object along its path, and that every
// order which it allows keeps the facts true after every step. It does not sample,
// and it shares no logic with [Build].
//
// The states that a run can be in are the sets of steps that are closed under
// "comes after". Each check asks whether such a set exists that breaks its fact.
func Verify(in Input, plan *Plan) error {
	v := &verifier{in: in, plan: plan}
	for _, check := range []func() error{v.readEdges, v.readMoves, v.checkPaths, v.checkFacts, v.checkQuotas} {
		if err := check(); err != nil {
			return fmt.Errorf("%w: %w", ErrUnsafe, err)
		}
	}
	return nil
}

// Moments that are not steps. The first precedes every step and the second follows every step.
const (
	beforeAll = -1
	afterAll  = math.MaxInt
)

type verifier struct {
	in   Input
	plan *Plan

	before  [][]int // each step's direct predecessors, sorted
	after   [][]int // and its direct successors
	visited []int
	stacks  [2][]int
	visit   int

	movers  map[ID]*mover
	moving  []*mover // in input order
	resting []*Object
	waits   map[Move][]int

	run  []int // with idle, the working space of canStarve
	idle []period
}

// mover is an object that the plan has steps for.
type mover struct {
	object *Object
	path   Path
	steps  []int // the step that reaches each state
}

// factsAt returns the facts after n steps.
func (m *mover) factsAt(n int) *Facts {
	if n == 0 {
		return &m.object.Live
	}
	return &m.path[n-1].Facts
}

func (v *verifier) readEdges() error {
	v.before, v.visited = make([][]int, len(v.plan.Steps)), make([]int, len(v.plan.Steps))
	v.after = make([][]int, len(v.plan.Steps))
	for i := range v.plan.Steps {
		for _, e := range v.plan.Steps[i].After {
			if e.Step < 0 || e.Step >= i {
				return fmt.Errorf("step %d comes after step %d, which is not an earlier one", i, e.Step)
			}
			v.before[i], v.after[e.Step] = append(v.before[i], e.Step), append(v.after[e.Step], i)
		}
		slices.Sort(v.before[i])
	}
	return nil
}

// precedes reports whether a has happened by the time b has, in every order.
func (v *verifier) precedes(a, b int) bool {
	if a == b || a == beforeAll {
		return true
	}
	if a > b {
		return false
	}
	_, direct := slices.BinarySearch(v.before[b], a)
	return direct || v.connected(a, b)
}

// connected walks on from a and back from b until the two meet. The side that has
// cost less goes next, so a step with very many edges is rarely opened.
func (v *verifier) connected(a, b int) bool {
	v.visit += 2
	edges, cost := [2][][]int{v.after, v.before}, [2]int{}
	for side, start := range [2]int{a, b} {
		v.stacks[side], v.visited[start] = append(v.stacks[side][:0], start), v.visit+side
	}
	top := func(side int) []int { return edges[side][v.stacks[side][len(v.stacks[side])-1]] }
	for len(v.stacks[0]) > 0 && len(v.stacks[1]) > 0 {
		side := 0
		if cost[1]+len(top(1)) < cost[0]+len(top(0)) {
			side = 1
		}
		next := top(side)
		v.stacks[side], cost[side] = v.stacks[side][:len(v.stacks[side])-1], cost[side]+len(next)
		for _, step := range next {
			if v.visited[step] == v.visit+1-side {
				return true
			}
			if a < step && step < b && v.visited[step] != v.visit+side {
				v.stacks[side], v.visited[step] = append(v.stacks[side], step), v.visit+side
			}
		}
	}
	return false
}

func (v *verifier) readMoves() error {
	v.movers, v.waits = make(map[ID]*mover, len(v.plan.Steps)), map[Move][]int{}
	for i := range v.plan.Steps {
		step := &v.plan.Steps[i]
		if step.Linger != nil {
			v.waits[step.Linger.Move] = append(v.waits[step.Linger.Move], i)
		}
		for _, m := range step.Moves {
			object := v.movers[m.Object]
			if object == nil {
				object = &mover{}
				v.movers[m.Object] = object
			}
			if n := len(object.steps); m.State != n || n > 0 && (object.steps[n-1] == i || !v.precedes(object.steps[n-1], i)) {
				return fmt.Errorf("%s can reach its state %d out of turn", m.Object, m.State)
			}
			object.steps = append(object.steps, i)
		}
	}
	v.resting = make([]*Object, 0, len(v.in.Objects))
	for o := range v.in.Objects {
		if err := v.place(&v.in.Objects[o]); err != nil {
			return err
		}
	}
	if len(v.moving) != len(v.movers) {
		return errors.New("it moves an object that is not in the input")
	}
	return nil
}

func (v *verifier) place(object *Object) error {
	if len(object.Paths) == 0 {
		v.resting = append(v.resting, object)
		return nil
	}
	chosen := v.plan.Fallbacks[object.ID]
	if chosen < 0 || chosen >= len(object.Paths) {
		return fmt.Errorf("%s has no path %d", object.ID, chosen)
	}
	path, m := object.Paths[chosen], v.movers[object.ID]
	taken := 0
	if m != nil {
		taken = len(m.steps)
		m.object, m.path = object, path
		v.moving = append(v.moving, m)
	} else {
		v.resting = append(v.resting, object)
	}
	if taken > len(path) || taken < len(path) && !v.plan.Partial {
		return fmt.Errorf("%s has %d steps for a path of %d", object.ID, taken, len(path))
	}
	return nil
}

// checkPaths holds the plan to what the states ask for themselves: batches and explicit orders.
func (v *verifier) checkPaths() error {
	batches := map[string]int{}
	var paths map[ID]Path
	for _, m := range v.moving {
		for s, step := range m.steps {
			state := &m.path[s]
			if joined, seen := batches[state.Batch]; state.Batch != "" && seen && joined != step {
				return fmt.Errorf("the batch %q is split", state.Batch)
			}
			batches[state.Batch] = step
			lead := v.plan.Steps[step].Moves[0]
			if lead.Object != m.object.ID && (state.Batch == "" || state.Batch != v.movers[lead.Object].path[lead.State].Batch) {
				return fmt.Errorf("%s and %s share a step but no batch", lead.Object, m.object.ID)
			}
			if len(state.After) > 0 && paths == nil {
				paths = v.chosenPaths()
			}
			for _, order := range state.After {
				at := slices.IndexFunc(paths[order.Object], func(s State) bool { return s.Name == order.State })
				first := v.movers[order.Object]
				if at >= 0 && (first == nil || at >= len(first.steps) || !v.precedes(first.steps[at], step)) {
					return fmt.Errorf("%q of %s can come before %q of %s: %s", state.Name, m.object.ID, order.State, order.Object, order.Reason)
				}
			}
		}
	}
	return v.checkLeftOut(batches)
}

// checkLeftOut fails if a partial plan takes a batch without one of its members.
func (v *verifier) checkLeftOut(batches map[string]int) error {
	if !v.plan.Partial {
		return nil
	}
	for o := range v.in.Objects {
		object := &v.in.Objects[o]
		if len(object.Paths) == 0 {
			continue
		}
		rest := object.Paths[v.plan.Fallbacks[object.ID]]
		if m := v.movers[object.ID]; m != nil {
			rest = rest[len(m.steps):]
		}
		for s := range rest {
			if _, taken := batches[rest[s].Batch]; taken && rest[s].Batch != "" {
				return fmt.Errorf("the batch %q lacks %s", rest[s].Batch, object.ID)
			}
		}
	}
	return nil
}

func (v *verifier) chosenPaths() map[ID]Path {
	paths := map[ID]Path{}
	for o := range v.in.Objects {
		if object := &v.in.Objects[o]; len(object.Paths) > 0 {
			paths[object.ID] = object.Paths[v.plan.Fallbacks[object.ID]]
		}
	}
	return paths
}
