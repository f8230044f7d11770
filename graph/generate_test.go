package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/graph"
)

const maxObjects = 6

var (
	conditionNames = []graph.Condition{"p", "q", "r"}
	slotNames      = []graph.Slot{"s", "t", "u"}
	quotaNames     = []graph.Quota{"m", "n"}
	batchNames     = []string{"x", "y"}
	coin           = rapid.Bool()
)

// dice draws evenly, where rapid's integers favour the ends of their range. All
// draws shrink towards fewer facts.
type dice struct{ *rapid.T }

func (d dice) chance(halvings int) bool {
	for range halvings {
		if !coin.Draw(d.T, "coin") {
			return false
		}
	}
	return true
}

func (d dice) below(n int) (value int) {
	for span := 1; span < n; span *= 2 {
		if d.chance(1) {
			value += span
		}
	}
	return value % n
}

// mix is the kinds of fact that one case has. Leaving some out lets the rest get dense.
type mix struct {
	dice
	conditions, slots, quotas           int
	lingers, batches, orders, fallbacks bool
}

func drawInput(t *rapid.T, quotas bool) graph.Input {
	d := dice{t}
	m := mix{d, d.below(4), d.below(4), 0, d.chance(1), d.chance(1), d.chance(2), d.chance(1)}
	if quotas {
		m.quotas = 1 + d.below(2)
	}
	in := graph.Input{Objects: make([]graph.Object, 2+d.below(maxObjects-1)), Limits: map[graph.Quota]int{}}
	for o := range in.Objects {
		in.Objects[o] = m.object(graph.ID(rune('a' + o)))
	}
	if m.orders {
		m.addOrders(in)
	}
	live := newWorld(in, nil)
	for _, quota := range quotaNames[:m.quotas] {
		in.Limits[quota] = max(live.used(position{}, quota)+d.below(5)-1, 0)
	}
	if !d.chance(2) {
		m.plant(in)
	}
	return in
}

func (m mix) object(id graph.ID) graph.Object {
	object := graph.Object{ID: id}
	if exists := m.chance(1); exists || m.chance(1) {
		object.Live = m.facts(id)
	}
	if m.chance(3) {
		return object
	}
	paths := 1
	if m.fallbacks {
		paths += m.below(3)
	}
	wanted := m.facts(id)
	for p := range paths {
		path := make(graph.Path, 1+m.below(3))
		for s := range path {
			path[s] = graph.State{Name: fmt.Sprint(s), Facts: wanted}
			if s < len(path)-1 {
				path[s].Facts = m.facts(id)
			}
			if m.batches && m.chance(3-min(p, 1)) {
				if batch := batchNames[m.below(2)]; batchAt(path, batch) < 0 {
					path[s].Batch = batch
				}
			}
			if p > 0 && m.chance(3) {
				path[s].Hazards = []graph.Hazard{{Kind: graph.Outage, Objects: []graph.ID{id}}}
			}
		}
		if m.chance(5) {
			path = nil
		}
		object.Paths = append(object.Paths, path)
	}
	return object
}

func (m mix) facts(id graph.ID) (f graph.Facts) {
	for _, c := range conditionNames[:m.conditions] {
		if m.chance(2) {
			f.Gives = append(f.Gives, c)
		}
		for odds := 1; m.chance(odds); odds = 4 {
			need := graph.Need{Condition: c}
			if m.lingers && m.chance(2) {
				need.Linger = time.Duration(1+m.below(2)) * time.Second
			}
			f.Needs = append(f.Needs, need)
		}
	}
	for _, slot := range slotNames[:m.slots] {
		for odds := 2; m.chance(odds); odds = 5 {
			claim := graph.Claim{Slot: slot, Owner: string(id), Serving: m.chance(1), Host: string(slot) + ".example"}
			if m.chance(2) {
				claim.Owner = "shared"
			}
			f.Claims = append(f.Claims, claim)
		}
	}
	for _, quota := range quotaNames[:m.quotas] {
		if m.chance(1) {
			f.Uses = append(f.Uses, graph.Use{Quota: quota, Amount: 1 + m.below(2)})
		}
	}
	return f
}

func (m mix) addOrders(in graph.Input) {
	for _, object := range in.Objects {
		for _, path := range object.Paths {
			for s := range path {
				first := in.Objects[m.below(len(in.Objects))]
				if len(first.Paths) == 0 || !m.chance(2) {
					continue
				}
				if other := first.Paths[m.below(len(first.Paths))]; len(other) > 0 {
					path[s].After = []graph.Order{{Object: first.ID, State: other[m.below(len(other))].Name, Reason: []string{"it is narrower", ""}[m.below(2)]}}
				}
			}
		}
	}
}

// plant walks one random order and strikes out the needs and claims that fail on
// it. What is left is dense, and mostly has an order that is hard to find.
func (m mix) plant(in graph.Input) {
	chosen := map[graph.ID]int{}
	for _, object := range in.Objects {
		chosen[object.ID] = m.below(max(len(object.Paths), 1))
	}
	w, at := newWorld(in, chosen), position{}
	for strike := !m.chance(2); ; strike = true {
		var next []position
		for o := range w.Objects {
			if f := w.facts(o, at[o]); strike {
				f.Needs = slices.DeleteFunc(slices.Clone(f.Needs), func(n graph.Need) bool { return !w.given(at, n.Condition) })
				f.Claims = slices.DeleteFunc(slices.Clone(f.Claims), func(c graph.Claim) bool { return w.clashes(at, o, c) })
			}
			if to, ok := w.advance(at, o); ok {
				next = append(next, to)
			}
		}
		if len(next) == 0 {
			return
		}
		at = next[m.below(len(next))]
	}
}

// show prints a case for a failure's message.
func show(in graph.Input, plan *graph.Plan) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\nlimits %v\n", in.Limits)
	for _, object := range in.Objects {
		fmt.Fprintf(&text, "%s live %v\n", object.ID, object.Live)
		for _, path := range object.Paths {
			fmt.Fprintf(&text, "  path %v\n", path)
		}
	}
	if plan != nil {
		fmt.Fprintf(&text, "fallbacks %v\n", plan.Fallbacks)
		for i, step := range plan.Steps {
			fmt.Fprintf(&text, "%d: %v wait %v after %v releases %v\n", i, step.Moves, step.Linger, step.After, step.Releases)
		}
	}
	return text.String()
}
