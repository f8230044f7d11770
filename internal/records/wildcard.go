package records

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
)

// under lists the names with records below a name.
func (l listing) under(name string) (names []string) {
	for other := range l {
		if strings.HasSuffix(other, "."+name) {
			names = append(names, other)
		}
	}
	slices.Sort(names)
	return names
}

// wildcardOver returns the records that answer for a host which does not exist. Any record at
// or under a name makes it exist (RFC 4592).
func (z *zone) wildcardOver(host string) []dns.Record {
	for name := host; name != z.name && len(z.listing[name]) == 0; {
		above := hostname.Parent(name)
		if found := z.find("*."+above, addressKind.types()...); len(found) > 0 && len(z.under(name)) == 0 {
			return found
		}
		name = above
	}
	return nil
}

func hasOwnRecord(host string) graph.Condition {
	return graph.Condition(host + " does not depend on a wildcard record")
}

// wildcardSlot returns the stack's nearest wildcard above a host, live or declared.
func (p *Planner) wildcardSlot(s *slot) *slot {
	for name := hostname.Base(s.name); name != s.zone && name != ""; {
		name = hostname.Parent(name)
		if wild := p.slots[slotKey{s.zone, "*." + name, addressKind}]; wild != nil && p.described(wild) {
			return wild
		}
	}
	return nil
}

// heirOf returns the declared wildcard that takes a host over, if the stack points it.
func (p *Planner) heirOf(s *slot) *provider.Address {
	a := p.addresses[p.wildcardSlot(s)]
	if a == nil || a.External || a.Deferred || len(s.mine()) == 0 {
		return nil
	}
	return a
}

// pinnable reports whether a wildcard gives a host an answer that can be copied.
func (s *slot) pinnable() bool {
	wild := s.in.wildcardOver(s.name)
	return len(wild) > 0 && wild[0].Variant == ""
}

// pin gives a host the wildcard's answer as its own record, for the time until it is pointed: a proof
// under it would hide it from the wildcard, a lead needs a marker, or the wildcard itself moves.
func (r *route) pin(a *provider.Address) {
	wild := r.wildcardSlot(r.slot)
	wildMoves := wild != nil && (r.addresses[wild] == nil || r.movesTo(r.addresses[wild]))
	if !r.pinnable() {
		return
	}
	branch := r.in.branchOf(r.name)
	crowded := len(r.branches[branch]) > 1
	if !r.proved[branch] && !crowded && (a.Deferred || a.Lead == 0 && !wildMoves) {
		return
	}
	r.own, r.pinned[branch] = true, append(r.pinned[branch], r.name)
	copied := r.at
	step := r.add("pin", provider.Step{Diffs: diffsBetween(nil, copied, ""), Run: func(ctx context.Context, _ provider.Env) error { return r.put(ctx, copied) }})
	if crowded {
		step.Hazards = r.hazard(graph.TrafficGap, "the first record at or under "+branch+" hides the other hosts there from the wildcard, until they have their own")
	}
}

// branchOf returns the name next under the wildcard that answers for a host, or "". The first
// record at or under it hides all that is there from the wildcard.
func (z *zone) branchOf(host string) string {
	wild := z.wildcardOver(host)
	if len(wild) == 0 {
		return ""
	}
	for "*."+hostname.Parent(host) != wild[0].Name {
		host = hostname.Parent(host)
	}
	return host
}

// placeBehindWildcards finds the wildcards that stand for hosts which others connect to.
func (p *Planner) placeBehindWildcards() {
	for _, host := range slices.Sorted(maps.Keys(p.promised)) {
		if z := p.holding(host); z != nil && len(z.listing[host]) == 0 {
			if s := p.slot(z, host, addressKind); !p.described(s) && p.wildcardSlot(s) != nil {
				p.behind[p.wildcardSlot(s)] = append(p.behind[p.wildcardSlot(s)], host)
			}
		}
	}
}

// hostsLeft is what a wildcard needs before its answer changes: the declared hosts under it have their own.
func (r *route) hostsLeft() (facts graph.Facts) {
	if hostname.Base(r.name) == r.name {
		return facts
	}
	for _, s := range r.sorted() {
		if a := r.addresses[s]; a != nil && !a.External && !a.Deferred && r.wildcardSlot(s) == r.slot {
			facts.Needs = append(facts.Needs, graph.Need{Condition: hasOwnRecord(s.name)})
		}
	}
	return facts
}

// beforeFalling is what must hold before a host loses its record, and a wildcard may answer for it.
func (r *route) beforeFalling() (first graph.State) {
	wild := r.wildcardSlot(r.slot)
	if wild == nil || r.addresses[wild] != nil && r.addresses[wild].Deferred {
		return first
	}
	first.Needs = []graph.Need{{Condition: settled(wild.name)}}
	if r.heirOf(r.slot) == nil {
		return first
	}
	for _, name := range r.in.under(r.name) {
		if proof := r.slots[slotKey{r.zone, name, proofKind}]; proof != nil && proof.marked() && r.proofs[proof] == nil {
			first.Needs = append(first.Needs, graph.Need{Condition: removed(proof)})
		} else {
			first.Hazards = r.hazard(graph.Outage, fmt.Sprintf("it would fall to %s, but a wildcard does not answer for a name with a record under it, as %s is; keep the host declared, or delete that record first", wild.name, name))
		}
	}
	return first
}

// underHost completes a step that puts a record under a host, which hides the host from a wildcard.
func (p *Planner) underHost(id graph.ID, host string, state graph.State) graph.State {
	z := p.holding(host)
	pinned := p.pinned[z.branchOf(host)]
	for _, other := range pinned {
		state.Needs = append(state.Needs, graph.Need{Condition: hasOwnRecord(other)})
	}
	if wild := z.wildcardOver(host); len(wild) > 0 && !slices.Contains(pinned, host) {
		state.Hazards = []graph.Hazard{{
			Kind: graph.Outage, Objects: []graph.ID{id}, Hosts: []string{host},
			Reason: fmt.Sprintf("the host resolves only through %s, which stops answering for it once it has a record under it; declare it as a host too", wild[0].Name),
		}}
	}
	return state
}
