package elb

import (
	"slices"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// blocksReplacement reports whether an action names a group that goes. If that group's
// successor can be made only after it has gone, the action must let go first. Only an
// Application Load Balancer can, since it can answer by itself.
func blocksReplacement(a action) bool {
	return a.balancerType() == Application && slices.ContainsFunc(a.shares, func(s share) bool { return s.group.Role == provider.Retiring })
}

// pause returns the steps by which an action lets go of the groups that retire, what holds after
// them, and the last write as it then is.
//
// Without a spare rule, only this forward can have a group checked. So it keeps the healthy groups
// that stay, and warms the others beside them. If there are none, it cannot wait for health.
func (p *planner) pause(x *router, m match, sameRequests bool, place graph.Facts, last provider.Step) ([]provider.Step, graph.Facts, provider.Step) {
	if !x.listener.balancer.atZero {
		return []provider.Step{x.pausing(m, outOfService, place)}, graph.Facts{}, last
	}
	rest := *x
	rest.was.forward = x.was.staying()
	if len(rest.was.shares) == 0 {
		last.Needs = slices.DeleteFunc(slices.Clone(last.Needs), func(need graph.Need) bool {
			return sameRequests && slices.ContainsFunc(x.now.shares, func(s share) bool { return need.Condition == healthy(s.group.ID) })
		})
		return []provider.Step{x.pausing(m, outOfService, place)}, graph.Facts{}, last
	}
	rest.entry = &gate{own: &edit{warmed: rest.was.forward}}
	for _, s := range x.now.shares {
		if s.group.awaited {
			rest.entry.own.warmed, _ = rest.entry.own.warmed.joined(s.group, 0, Protocol(x.listener.live.Protocol))
		}
	}
	warm, warmed := p.warm(&rest, place)
	narrow := x.pausing(m, rest.was, merge(place, p.liveActionFacts(rest.was, x.listener)))
	return append([]provider.Step{narrow}, warm...), p.liveActionFacts(warmed, x.listener), last
}

// staying is the part of a live forward that can take all of its requests for a while.
func (f forward) staying() forward {
	f.shares = slices.DeleteFunc(slices.Clone(f.shares), func(s share) bool {
		return s.group.Role == provider.Retiring || s.group.healthyTargets() == 0 || s.weight == 0 && !s.group.forwarded
	})
	if len(f.shares) > 0 && !slices.ContainsFunc(f.shares, func(s share) bool { return s.weight > 0 }) {
		f.shares[0].weight = 1
	}
	return f.normal()
}

func pauseStep(id graph.ID, m match, a action, facts graph.Facts, run provider.Run) provider.Step {
	meanwhile := "it answers 503"
	if len(a.shares) > 0 {
		meanwhile = "its other groups get all of its requests"
	}
	hazard := graph.Hazard{
		Kind: graph.Outage, Objects: []graph.ID{id}, Hosts: m.hosts, Paths: m.paths,
		Reason: meanwhile + " while its group is deleted and the next is built, because of a pinned name or a full quota",
	}
	return provider.Step{State: graph.State{Name: "pause", Facts: facts, Hazards: []graph.Hazard{hazard}}, Run: run}
}
