package graph

import (
	"fmt"
	"slices"
	"time"
)

// The two ends of time, where a span's end is not a node.
const (
	atStart = -1
	never   = -2
)

// layout is one attempt at a plan: the steps of the chosen paths, and the edges found so far.
type layout struct {
	dag
	in     Input
	index  map[ID]int
	search *pathSearch

	moving   []int // objects whose chosen path has steps
	tracks   map[int]track
	nodes    []node
	lingers  map[lingerKey]int
	facts    factIndex
	choices  []*choice
	handover []handover

	failedOptions int // of the choices
}

// track is an object's chosen path, with the node that reaches each state.
type track struct {
	path  Path
	nodes []int
}

type node struct {
	moves  []move
	linger time.Duration // if set, the node waits after moves[0] and moves nothing
}

type move struct{ object, state int }

type lingerKey struct {
	after  move
	length time.Duration
}

func newLayout(in Input, index map[ID]int, search *pathSearch) *layout {
	l := &layout{in: in, index: index, search: search, tracks: map[int]track{}, lingers: map[lingerKey]int{}}
	batches := map[string]int{}
	for o := range in.Objects {
		if len(in.Objects[o].Paths) == 0 {
			continue
		}
		path := in.Objects[o].Paths[search.pathOf(o)]
		if len(path) == 0 {
			continue
		}
		nodes := make([]int, len(path))
		for s := range path {
			n, joined := batches[path[s].Batch]
			if !joined {
				n = l.addNode(node{})
				if path[s].Batch != "" {
					batches[path[s].Batch] = n
				}
			}
			l.nodes[n].moves = append(l.nodes[n].moves, move{o, s})
			nodes[s] = n
			if s > 0 {
				l.link(edge{from: nodes[s-1], to: n, cause: cause{rule: ownPath, first: o, second: o}})
			}
		}
		l.moving = append(l.moving, o)
		l.tracks[o] = track{path, nodes}
	}
	return l
}

func (l *layout) addNode(n node) int {
	l.nodes = append(l.nodes, n)
	return l.grow()
}

// lingerNode returns the wait that follows a move, which all needs of one length share.
func (l *layout) lingerNode(after move, length time.Duration) int {
	key := lingerKey{after, length}
	n, ok := l.lingers[key]
	if !ok {
		n = l.addNode(node{moves: []move{after}, linger: length})
		l.lingers[key] = n
		l.link(edge{from: l.tracks[after.object].nodes[after.state], to: n, cause: cause{rule: lingering, first: after.object, second: after.object}})
	}
	return n
}

func (l *layout) orderExplicit() {
	for _, o := range l.moving {
		t := l.tracks[o]
		for s := range t.path {
			for _, order := range t.path[s].After {
				first := l.index[order.Object]
				other := l.tracks[first]
				if at := other.path.find(order.State); at >= 0 {
					l.link(edge{from: other.nodes[at], to: t.nodes[s], cause: cause{rule: stated, first: first, second: o, subject: order.Reason}})
				}
			}
		}
	}
}

func (l *layout) id(object int) ID { return l.in.Objects[object].ID }

func (l *layout) describe(n int) string {
	first := l.nodes[n].moves[0]
	state := &l.tracks[first.object].path[first.state]
	switch {
	case l.nodes[n].linger > 0:
		return fmt.Sprintf("the wait after %q of %s", state.Name, l.id(first.object))
	case len(l.nodes[n].moves) > 1:
		return fmt.Sprintf("the batch %q", state.Batch)
	}
	return fmt.Sprintf("%q of %s", state.Name, l.id(first.object))
}

// plan lists the steps as near to the input's order as the edges allow.
func (l *layout) plan() *Plan {
	plan := &Plan{Steps: make([]Step, 0, len(l.nodes))}
	for _, o := range l.search.flexible {
		if path := l.search.pathOf(o); path > 0 {
			if plan.Fallbacks == nil {
				plan.Fallbacks = map[ID]int{}
			}
			plan.Fallbacks[l.id(o)] = path
		}
	}
	position := make([]int, len(l.nodes))
	for _, n := range l.sorted() {
		if l.nodes[n].linger > 0 && len(l.out[n]) == 0 {
			continue // nothing that it needs goes away
		}
		position[n] = len(plan.Steps)
		plan.Steps = append(plan.Steps, l.step(n, position))
	}
	for _, h := range l.handover {
		release, acquire := &plan.Steps[position[h.release]], &plan.Steps[position[h.acquire]]
		release.Hazards = append(release.Hazards, l.gapHazard(h))
		acquire.Releases = append(acquire.Releases, position[h.release])
	}
	return plan
}

func (l *layout) step(n int, position []int) Step {
	var step Step
	for _, m := range l.nodes[n].moves {
		public := Move{Object: l.id(m.object), State: m.state}
		if length := l.nodes[n].linger; length > 0 {
			step.Linger = &Linger{Move: public, For: length}
			break
		}
		step.Moves = append(step.Moves, public)
		step.Hazards = append(step.Hazards, l.tracks[m.object].path[m.state].Hazards...)
	}
	// Of several reasons for one edge, the first is kept.
	incoming := slices.Clone(l.into[n])
	source := func(e int) int { return position[l.edges[e].from] }
	slices.SortStableFunc(incoming, func(a, b int) int { return source(a) - source(b) })
	for _, e := range slices.CompactFunc(incoming, func(a, b int) bool { return source(a) == source(b) }) {
		step.After = append(step.After, Edge{Step: source(e), Reason: l.reason(l.edges[e].cause)})
	}
	return step
}
