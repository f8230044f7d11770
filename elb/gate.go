package elb

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// gate is what a step that moves requests waits for, and the harms that no wait avoids.
type gate struct {
	facts   graph.Facts
	hazards []graph.Hazard
	// detours are the redirects that get requests by the step. They add to the rest once all listeners are planned.
	detours []detour
}

// gateRules makes every change that moves requests wait until they can be served.
func (p *planner) gateRules(l *listener) {
	if l.serving() && !l.was.equal(l.now) {
		l.entry.admit(l, l.ID, match{}, l.now, l.was)
	}
	for _, r := range l.rules {
		switch {
		case r.fresh() && r.takesRequests() || r.spec != nil && (r.rematched() || r.flipped):
			r.entry.admit(l, r.ID, r.now.match, r.now.action, action{})
		case r.edited():
			r.entry.admit(l, r.ID, r.now.match, r.now.action, r.was.action)
		}
		if r.doomed() || r.rematched() {
			r.awaitHeirs()
		}
		if r.spec != nil {
			p.checkNeighbours(r)
		}
	}
}

// takesRequests is false for a new rule whose requests all fail today, as they do on a
// listener that is still being set up.
func (r *rule) takesRequests() bool {
	return r.listener.serving() || slices.ContainsFunc(r.listener.rules, func(other *rule) bool {
		return other.live != nil && (other.doomed() || other.to > r.to) && r.overlaps(other)
	})
}

// admit waits for each group that gets a larger part of the requests under the new action.
func (e *gate) admit(l *listener, id graph.ID, m match, now, was action) {
	if d, local := l.detourOf(m, now); local {
		d.source, d.was = id, was
		e.detours = append(e.detours, d)
	}
	for _, s := range now.shares {
		switch g := s.group; {
		case now.partOf(g) <= was.partOf(g):
		case len(g.endpoints()) == 0:
			e.hazards = append(e.hazards, graph.Hazard{
				Kind: graph.Outage, Objects: []graph.ID{id}, Hosts: m.hosts, Paths: m.paths,
				Reason: fmt.Sprintf("it sends requests to %s, which has no targets", g.Key),
			})
		default:
			e.await(l, g)
		}
	}
}

func (e *gate) await(l *listener, g *group) {
	// A warm-up rule is of use only on a listener that exists already.
	if g.awaited = true; g.host == nil || g.host.live == nil {
		g.host = l
	}
	e.facts = merge(e.facts, needs(healthy(g.ID)))
}

// awaitHeirs covers the requests that a rule lets go of. They fall to the rules below it or
// to the default, as far as the first that is sure to match them all.
func (r *rule) awaitHeirs() {
	l := r.listener
	for _, other := range slices.SortedFunc(slices.Values(l.rules), topDown) {
		if other.spec == nil || !r.overlaps(other) {
			continue
		}
		if other.to > r.to && !other.fresh() {
			r.entry.admit(l, r.ID, r.was.match, other.now.action, r.was.action)
		}
		if other.now.covers(r.was.match) {
			return
		}
	}
	if !r.rematched() || !r.now.covers(r.was.match) {
		r.entry.admit(l, r.ID, r.was.match, l.now, r.was.action)
	}
}

// checkNeighbours compares a rule with the other owners' rules that match the same requests.
// Coming above one takes its requests. Sinking below one gives ours away, which only
// an explicit priority may ask for.
func (p *planner) checkNeighbours(r *rule) {
	l := r.listener
	for _, other := range l.rules {
		if other.Role != provider.Foreign || !r.now.overlaps(other.now.match) {
			continue
		}
		wasAbove := slices.ContainsFunc(l.rules, func(twin *rule) bool {
			return twin.Key == r.Key && twin.live != nil && twin.from < other.from && twin.was.overlaps(other.now.match)
		})
		unchanged := slices.ContainsFunc(l.rules, func(twin *rule) bool { return twin.Key == r.Key && twin.live != nil && twin.was.equal(r.now.match) })
		neighbour := fmt.Sprintf("%s at priority %d, which belongs to %s", other.arn, other.from, other.live.tags.Owner())
		switch above := r.to < other.to; {
		case above && (!wasAbove || !unchanged):
			r.entry.hazards = append(r.entry.hazards, graph.Hazard{
				Kind: graph.Takeover, Objects: []graph.ID{r.ID}, Hosts: r.now.hosts, Paths: r.now.paths, Reason: "it takes requests from " + neighbour,
			})
		case !above && wasAbove && !l.spec.numbered():
			p.problems.Add(string(r.ID), "its new place would lose requests to "+neighbour, "give the listener's rules explicit priorities")
		}
	}
}

// blocksReplacement reports whether an action names a group that goes. If that group's
// successor can be made only after it has gone, the action must let go first.
func blocksReplacement(a action) bool {
	return slices.ContainsFunc(a.shares, func(s share) bool { return s.group.Role == provider.Retiring })
}

func pauseStep(id graph.ID, m match, facts graph.Facts, run provider.Run) provider.Step {
	hazard := graph.Hazard{
		Kind: graph.Outage, Objects: []graph.ID{id}, Hosts: m.hosts, Paths: m.paths,
		Reason: "it answers 503 while its group is deleted and the next is built, because of a pinned name or a full quota",
	}
	return provider.Step{State: graph.State{Name: "pause", Facts: facts, Hazards: []graph.Hazard{hazard}}, Run: run}
}
