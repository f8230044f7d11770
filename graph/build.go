package graph

import (
	"errors"
	"fmt"
	"slices"
)

// The plan is laid out again with other paths until both of these are used up.
const (
	// freeRounds are allowed however large the input is.
	freeRounds = 16
	// pathWork bounds the objects, edges and settings that all rounds look at.
	pathWork = 1 << 21
)

// Build finds a safe order for the input. Where there is none, the error holds a
// [*RefusalError] for each obstacle that was met.
func Build(in Input) (*Plan, error) {
	index, err := indexObjects(in)
	if err != nil {
		return nil, err
	}
	paths := newPathSearch(in.Objects)
	for round := 0; ; round++ {
		l := newLayout(in, index, paths)
		conflicts := l.order()
		if len(conflicts) == 0 {
			return l.plan(), nil
		}
		if paths.work += len(in.Objects) + len(l.edges) + l.failedOptions; round >= freeRounds && paths.work > pathWork {
			conflicts[0].refusal.GaveUp = true
			return nil, conflicts[0].refusal
		}
		if refusals := paths.avoid(conflicts); len(refusals) > 0 {
			return nil, errors.Join(refusals...)
		}
	}
}

// order adds every edge for the chosen paths, or says what stands in the way.
func (l *layout) order() []conflict {
	l.collectFacts()
	l.orderExplicit()
	if conflicts := slices.Concat(l.orderNeeds(), l.orderClaims(), l.findCycles()); len(conflicts) > 0 {
		return conflicts
	}
	if conflicts := l.decideChoices(); len(conflicts) > 0 {
		return conflicts
	}
	if conflicts := l.orderQuotas(); len(conflicts) > 0 {
		return conflicts
	}
	l.narrowGaps()
	return nil
}

// indexObjects checks that the input is well formed, and finds objects by ID.
func indexObjects(in Input) (map[ID]int, error) {
	index := make(map[ID]int, len(in.Objects))
	var problems []error
	for i := range in.Objects {
		id := in.Objects[i].ID
		if index[id] = i; len(index) != i+1 {
			return nil, fmt.Errorf("graph: two objects have the ID %q", id)
		}
	}
	for i := range in.Objects {
		object := &in.Objects[i]
		for _, path := range object.Paths {
			for n := range path {
				if err := checkState(in, index, path[:n], &path[n]); err != nil {
					problems = append(problems, fmt.Errorf("graph: %s: %w", object.ID, err))
				}
			}
		}
	}
	return index, errors.Join(problems...)
}

func checkState(in Input, index map[ID]int, earlier Path, state *State) error {
	if earlier.find(state.Name) >= 0 {
		return fmt.Errorf("a path has two states named %q", state.Name)
	}
	if state.Batch != "" && earlier.joins(state.Batch) {
		return fmt.Errorf("a path joins the batch %q twice", state.Batch)
	}
	for _, order := range state.After {
		other, ok := index[order.Object]
		if !ok || !slices.ContainsFunc(in.Objects[other].Paths, func(p Path) bool { return p.find(order.State) >= 0 }) {
			return fmt.Errorf("state %q comes after state %q of %q, which does not exist", state.Name, order.State, order.Object)
		}
	}
	return nil
}

func (p Path) find(name string) int {
	for i := range p {
		if p[i].Name == name {
			return i
		}
	}
	return -1
}

func (p Path) joins(batch string) bool {
	return slices.ContainsFunc(p, func(s State) bool { return s.Batch == batch })
}
