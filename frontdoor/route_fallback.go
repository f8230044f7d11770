package frontdoor

import (
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const rejoining = "rejoin"

// rejoinsLater lists the domains that cannot be made before their predecessors have gone, if the
// route has something to change without them. Its other hosts must stay the same: one that comes
// or goes has orders and hazards that count on a single write.
func (r *route) rejoinsLater() []*node {
	if !r.node.wanted() || r.was == nil {
		return nil
	}
	p := r.node.site.planner
	down := slices.DeleteFunc(r.hosts(r.now), func(host *node) bool { return !p.awaitsHost(host) })
	if len(down) == 0 {
		return nil
	}
	ahead, up := r.without(*r.now, down), slices.DeleteFunc(r.hosts(r.was), p.hostWanted)
	if len(up) == 0 || !slices.Equal(r.hosts(&ahead), up) || len(fields.Diff(r.was, &ahead)) == 0 {
		return nil
	}
	return down
}

// aheadOfSuccessors offers to attach those domains in a second write, so that the route's other hosts need not wait for them.
func (r *route) aheadOfSuccessors(p *planner, whole provider.Step, lost []*node) [][]provider.Step {
	down := r.rejoinsLater()
	if len(down) == 0 {
		return nil
	}
	ahead := r.without(*r.now, down)
	first := r.inTurn(r.put(p, whole.Name, ahead, r.diffsOnTheWay(ahead), r.facts(ahead, true).With(r.mayChange(p))), slices.Concat(lost, down))
	first.Hazards, first.Undo = whole.Hazards, whole.Undo
	last := r.inTurn(whole, nil)
	last.Name, last.Hazards, last.Undo = rejoining, nil, r.write(p, ahead)
	last.Diffs = slices.DeleteFunc(slices.Clone(whole.Diffs), func(d provider.Diff) bool { return d.Field != "Domains" })
	return [][]provider.Step{{first, last}}
}

func (r *route) without(settings Route, domains []*node) Route {
	settings.Domains = slices.DeleteFunc(slices.Clone(settings.Domains), func(label string) bool {
		return slices.Contains(domains, r.node.site.find(domainKind, label))
	})
	return settings.normal()
}

// aroundOutage offers paths to a route that has to let go of domains before their successors can be
// made, or takes one that another route has yet to let go of. Those hosts are down anyway, and the
// route's others keep their orders.
func (r *route) aroundOutage(p *planner, step provider.Step, lost []*node) [][]provider.Step {
	down := slices.Concat(lost, slices.DeleteFunc(r.gains(), func(host *node) bool { return !p.awaitsHost(host) || !host.routed() }))
	if len(down) == 0 {
		return nil
	}
	if step = r.inTurn(step, down); len(r.early) > 0 || len(lost) == 0 {
		return [][]provider.Step{r.withSuccession(p, step, lost)}
	}
	return r.inOneOrTwoSteps(p, step, func(was, _ Route) Route { return r.without(was, lost) })
}

// outOfTurn offers paths to routes that trade requests, so that each would have to change first.
// The step has another name, which also ends the orders that others have on it.
func (r *route) outOfTurn(p *planner, step provider.Step, lost []*node) [][]provider.Step {
	step.Name, step.Hazards = step.Name+"-out-of-turn", slices.Clone(step.Hazards)
	hosts := slices.Concat(r.hosts(r.was), r.hosts(r.now))
	if len(lost) == 0 || slices.ContainsFunc(hosts, func(host *node) bool { return !amongHosts(host, lost) }) {
		step.Hazards = append(step.Hazards, r.hazard(graph.TrafficGap, hosts, "it trades requests with other routes, and no order of the writes keeps them all on their old or their new route"))
	}
	step.Hazards = append(step.Hazards, r.wholeHosts(graph.TrafficGap, r.handovers, unrouted)...)
	return r.inOneOrTwoSteps(p, step, r.stepAside)
}

func (r *route) inOneOrTwoSteps(p *planner, last provider.Step, between func(was, now Route) Route) [][]provider.Step {
	if !r.node.wanted() || r.was == nil {
		return [][]provider.Step{{last}}
	}
	middle := between(*r.was, *r.now)
	return [][]provider.Step{{last}, r.inTwoSteps(p, &last, middle, r.facts(middle, false))}
}

// stepAside keeps what the route serves on both sides. With nothing in common, it parks
// the route on a path of its own, since a route must have a host and a path.
func (r *route) stepAside(was, now Route) Route {
	both := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(x string) bool { return !slices.Contains(b, x) })
	}
	aside := was
	aside.Domains, aside.Paths = both(was.Domains, now.Domains), both(was.Paths, now.Paths)
	if now.DefaultDomain != Always {
		aside.DefaultDomain = Never
	}
	served := len(r.hosts(&aside)) > 0
	if !served {
		aside.Domains, aside.DefaultDomain = was.Domains, was.DefaultDomain
	}
	if !served || len(aside.Paths) == 0 || !slices.Equal(was.protocols(), now.protocols()) {
		aside.Paths = []string{r.parking()}
	}
	return aside.normal()
}

func (r *route) parking() string { return "/" + naming.Suffix("parked-", r.node.id.Key()) }
