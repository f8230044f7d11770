package elb

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// noteIncumbents keeps a hold before the shift from sending clients to a successor that never
// had them, and may be half built. They are taken to be on a name's oldest generation, until
// that drains or a tag says that they have moved.
func (o *observer) noteIncumbents() {
	generations := map[string][]*liveBalancer{}
	for _, b := range o.balancers {
		if declared := o.declaredBalancer(b); b.ours() && declared != nil && b.tags[retireTag] == "" && !b.generation().Failed {
			generations[declared.Name] = append(generations[declared.Name], b)
		}
	}
	for _, all := range generations {
		for _, b := range all {
			b.incumbent = !slices.ContainsFunc(all, func(other *liveBalancer) bool { return other.tags[heldTag] != "" || other.olderThan(b) })
		}
	}
}

// noteLeft tags a generation that is held before it retires, once its clients have moved.
func (p *planner) noteLeft(old *balancer, facts graph.Facts) []provider.Step {
	next := old.successor
	if next == nil || old.retiree.Hold != HoldBeforeRetire || old.live.tags[heldTag] != "" {
		return nil
	}
	// One that is newer than its successor may never have had any.
	pointers := p.Pointers(old.address.DNSName)
	if next.live != nil && next.live.olderThan(old.live) && len(pointers) == 0 {
		return nil
	}
	facts = merge(facts, needs(provider.Usable(next.ID)))
	for _, pointer := range pointers {
		facts = merge(facts, graph.Facts{Needs: pointer.Settled})
	}
	steps, _ := p.noteHeld(old, string(HoldBeforeRetire), facts)
	return steps
}

// noteIdle keeps a wanted generation that a hold leaves without clients from passing for the incumbent.
// It does so before any other tag changes, and returns the live tags as they then are.
func (p *planner) noteIdle(b *balancer, want tagging.Set, facts graph.Facts) ([]provider.Step, tagging.Set) {
	if held := p.heldFor(b); held == nil || held.live.olderThan(b.live) {
		return nil, b.live.tags
	}
	want[heldTag] = idle
	return p.noteHeld(b, idle, facts)
}

func (p *planner) noteHeld(b *balancer, hold string, facts graph.Facts) ([]provider.Step, tagging.Set) {
	tags := maps.Clone(b.live.tags)
	tags[heldTag] = hold
	steps := p.retagStep(b.LiveID, b.live.tags, tags, facts)
	for i := range steps {
		steps[i].Name = "note-hold"
	}
	return steps, tags
}
