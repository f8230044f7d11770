package interlock

import (
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// describeRelease stands in for a provider's objects when the stack gives them up.
// An object is found through its owner, so the owner is released last.
func (b *binding) describeRelease(p provider.Planning) (*provider.Description, error) {
	owned := func(live *provider.Live) graph.Condition {
		return graph.Condition(b.id(live.Key, live.PhysicalName) + " is the stack's")
	}
	var description provider.Description
	for _, l := range p.Lineages() {
		for _, r := range l.Retiring {
			live := b.live[r.ID]
			o := p.Retiring(l, r)
			o.Role, o.Why = provider.Held, ""
			o.Live.Gives = []graph.Condition{owned(live)}
			step := provider.Step{State: graph.State{Name: "release"}, Run: live.Release}
			// One that cannot be released alone goes with the nearest owner that can.
			holder := live
			for holder != nil && holder.Release == nil {
				holder = b.live[holder.Owner]
			}
			if holder == nil {
				step.Refusal = &provider.Problem{Path: string(o.ID), Rule: "the provider cannot release it", Fix: "name the objects to release, and leave this one out"}
			} else {
				step.Batch = "release " + string(b.id(holder.Key, holder.PhysicalName))
			}
			if owner := b.live[live.Owner]; owner != nil {
				o.Live.Needs = []graph.Need{{Condition: owned(owner)}}
			}
			o.Paths = [][]provider.Step{{step}}
			description.Objects = append(description.Objects, o)
		}
	}
	return &description, nil
}
