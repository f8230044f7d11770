package frontdoor

import (
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
)

// A host that is not served yet may be on routes, as a stopped run can leave it. Its first clients
// must not meet that former routing, so whichever it still lacks, its record or its approval, comes last.

// awaitsFirstRecord reports whether a domain's host will not resolve until the stack points it.
func (p *planner) awaitsFirstRecord(n *node) bool {
	return n.wanted() && p.unpointed(n) && !p.HasAddress(n.host())
}

// awaitEdge is what a host's first record waits for, if the edge knows the host by its routes or a wildcard's.
//
// With no record there is no marker to keep the wait's end in. A run that finds the writes made
// does not wait, or a series of short runs would never finish.
func (p *planner) awaitEdge(n *node) graph.Facts {
	s := n.site
	if !p.unpointed(n) {
		return graph.Facts{}
	}
	caught := s.wildcardServes(n) && p.awaitsFirstRecord(n)
	if !caught && !n.routed() {
		return graph.Facts{}
	}
	writes := s.rerouted(n)
	// The edge gives the wildcard a host's requests until it knows that the host is approved.
	if caught && s.validations[n].uncertified() {
		writes = writes.With(needsOf((*node).approved, n))
	}
	if len(writes.Needs) == 0 {
		return graph.Facts{}
	}
	followed := graph.Condition(n.ID + " is routed as declared at the edge")
	step := operation.AwaitEdge(followed, writes.Needs, p.options.Propagation)
	p.waits = append(p.waits, provider.Object{ID: p.ID(n.Key, "edge"), Key: n.Key, Role: provider.Helper, Paths: [][]provider.Step{{step}}})
	return graph.Facts{Needs: []graph.Need{{Condition: followed}}}
}

// beforeProof is what the proof of a routed domain waits for, if only its approval keeps its clients
// away. The edge learns of that after the writes before it. One that routes wait for cannot wait for them.
func (p *planner) beforeProof(v *validation) graph.Facts {
	n, s := v.node, v.node.site
	unserved := v.uncertified() && v.managedNow() && len(s.secretsServing(n)) == 0
	if !unserved || v.background || p.unpointed(n) || !n.routed() {
		return graph.Facts{}
	}
	sharesProof := func(other *node) bool { return hostname.Base(other.host()) == hostname.Base(n.host()) }
	for _, r := range s.routes {
		if slices.ContainsFunc(slices.Concat(r.awaits, r.successors()), sharesProof) {
			return graph.Facts{}
		}
	}
	return s.rerouted(n)
}

// rerouted is the need that a host's routes, their rules and its firewall are as declared.
func (s *site) rerouted(n *node) (writes graph.Facts) {
	was, now := s.routesOf(n)
	for _, r := range val.SetBy(slices.Concat(was, now), func(a, b *route) int { return byID(a.node, b.node) }) {
		switch stays := slices.Contains(was, r) && slices.Contains(now, r); {
		case stays && r.changesOnlyHosts():
		case slices.Contains(r.early, n):
			writes = writes.With(needsOf((*node).attached, r.node))
		default:
			writes = writes.With(needsOf((*node).finished, r.node))
		}
	}
	for _, r := range now {
		writes = writes.With(needsOf((*node).finished, r.steeringRules()...))
	}
	if policy := s.cover.now[n]; policy != nil && policy != s.cover.was[n] {
		writes = writes.With(needsOf((*node).covered, n))
	}
	return writes
}
