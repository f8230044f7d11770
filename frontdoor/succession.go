package frontdoor

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const attaching = "attach"

func (n *node) attached() graph.Condition { return graph.Condition(n.ID + " has its new domains") }

// awaited reports whether the run has yet to bring a domain's clients: it lacks its first
// certificate, or the DNS record that the stack makes for it.
func (p *planner) awaited(n *node) bool {
	v := n.site.validations[n]
	if v == nil || v.due && v.background || p.awaitsRoutedHost(n) {
		return false
	}
	first := v.uncertified() && (v.was == nil || v.managedNow())
	return first || p.unpointed(n)
}

// awaitsRoutedHost reports whether routes may have to let go of a domain's predecessor, and so cannot wait for it.
func (p *planner) awaitsRoutedHost(n *node) bool {
	return p.awaitsHost(n) && (n.routed() || p.sharesHost(n, func(old *node) bool { return old.site != n.site }))
}

// routed reports whether a live route of the profile has a domain's host.
func (n *node) routed() bool {
	routes, _ := n.site.routesOf(n)
	return len(routes) > 0
}

// planSuccession keeps a host that is dropped serving until the domains that replace it do. Those
// are the awaited ones of the same name, or on one of its routes.
//
// A route that changes nothing but its hosts takes the new ones at once, and drops the old in a
// second write. Any other is written once, when they are approved: with both, one of the two
// hosts would get the other's routing.
//
// Two writes also serve a route that trades hosts in turn with others. A plan that resumes after
// the approvals finds no successors, and still needs them.
func (p *planner) planSuccession(s *site) {
	s.successors = map[*node][]*node{}
	awaited := slices.DeleteFunc(s.all(domainKind), func(n *node) bool { return !p.awaited(n) || !s.cover.served[n] })
	for _, n := range s.all(routeKind) {
		r := s.routes[n]
		for _, old := range r.hosts(r.was) {
			for _, next := range awaited {
				replaces := old.Key == next.Key || slices.Contains(r.hosts(r.now), next)
				if replaces && !s.cover.served[old] && !old.foreign() && !p.hostWanted(old) {
					s.successors[old] = appendOnce(s.successors[old], next)
				}
			}
		}
	}
	s.pointsFirst = true
	for _, n := range s.all(routeKind) {
		if r := s.routes[n]; len(r.successors()) > 0 {
			r.attachesEarly = n.wanted() && r.changesOnlyHosts()
			s.pointsFirst = s.pointsFirst && r.attachesEarly
		}
	}
	for _, n := range s.all(routeKind) {
		r := s.routes[n]
		if r.attachesEarly = r.attachesEarly || r.tradesInTurn(); r.attachesEarly {
			// A successor may have been approved since a run stopped, and put on some of its routes.
			r.early = slices.DeleteFunc(r.gains(), func(host *node) bool { return !slices.Contains(awaited, host) && !host.joinable() })
		}
	}
	for _, old := range slices.SortedFunc(maps.Keys(s.successors), byID) {
		if old.kind == domainKind {
			p.addresses = append(p.addresses, provider.Address{Host: old.host(), Leaves: true, Ready: p.serving(s, s.successors[old]).Needs, Lead: p.options.Propagation})
		}
	}
}

// joinable reports whether a route can take a domain whenever it exists: no other route gives up or redirects its requests.
func (n *node) joinable() bool {
	if n.kind != domainKind || n.site.planner.awaitsRoutedHost(n) {
		return false
	}
	was, now := n.site.routesOf(n)
	return !slices.ContainsFunc(was, func(r *route) bool { return !slices.Contains(now, r) || !r.changesOnlyHosts() })
}

func (r *route) gains() []*node {
	had := r.hosts(r.was)
	return slices.DeleteFunc(r.hosts(r.now), func(host *node) bool { return slices.Contains(had, host) })
}

// tradesInTurn reports whether a route only trades hosts, and has other routes to wait for or to
// go before. One write might not do, since it can have to take one host early and drop another late.
func (r *route) tradesInTurn() bool {
	if r.was == nil || !r.node.wanted() {
		return false
	}
	s, gains, now := r.node.site, r.gains(), r.hosts(r.now)
	drops := slices.DeleteFunc(r.hosts(r.was), func(host *node) bool { return slices.Contains(now, host) })
	if len(drops) == 0 || !slices.ContainsFunc(gains, (*node).joinable) || !r.changesOnlyHosts() {
		return false
	}
	followsIt := func(n *node) bool {
		return slices.ContainsFunc(s.routes[n].follows, func(first precedent) bool { return first.route == r })
	}
	return len(r.follows) > 0 || slices.ContainsFunc(s.all(routeKind), followsIt) || slices.ContainsFunc(slices.Concat(gains, drops), s.wildcardServes)
}

func byID(a, b *node) int { return slices.Compare([]graph.ID{a.ID}, []graph.ID{b.ID}) }

// successors lists the domains that replace the hosts which the route drops.
func (r *route) successors() (all []*node) {
	for _, old := range r.hosts(r.was) {
		for _, next := range r.node.site.successors[old] {
			all = appendOnce(all, next)
		}
	}
	return all
}

func (r *route) changesOnlyHosts() bool {
	same := *r.was
	same.Domains, same.DefaultDomain = r.now.Domains, r.now.DefaultDomain
	return len(fields.Diff(&same, r.now)) == 0 && !r.node.live.in("Failed")
}

// serving is the need that successors have their certificates, and their records if those can come first.
func (p *planner) serving(s *site, successors []*node) graph.Facts {
	facts := needsOf((*node).approved, successors...)
	for _, next := range successors {
		if s.pointsFirst {
			facts.Needs = append(facts.Needs, p.Resolves(next.host())...)
		}
	}
	return facts
}

// withSuccession is the route's usual path, around its last write. If it has another before that, the lost domains go in it.
func (r *route) withSuccession(p *planner, last provider.Step, lost []*node) []provider.Step {
	n := r.node
	if len(r.early) == 0 {
		return []provider.Step{last}
	}
	both := r.without(*r.was, lost)
	for _, host := range r.early {
		both.Domains = val.Set(append(slices.Clone(both.Domains), host.label))
	}
	facts := r.facts(both, false).With(graph.Facts{Gives: []graph.Condition{n.attached()}})
	for _, host := range r.early {
		facts = facts.With(r.coverNeeds(host, true))
	}
	first := r.put(p, attaching, both, r.diffsOnTheWay(both), facts)
	first.Hazards, last.Hazards, last.Undo = last.Hazards, nil, r.write(p, both)
	if slices.ContainsFunc(r.early, (*node).isWildcard) {
		first.Facts, first.After = first.With(r.beforeWildcard.Facts), slices.Clone(r.beforeWildcard.After)
	}
	for _, earlier := range r.follows {
		if slices.Contains(r.early, earlier.host) {
			first.After = append(first.After, earlier.orders()...)
		}
	}
	return []provider.Step{first, last}
}

// diffsOnTheWay is for the first of two writes. Approving the last approves the domains in between,
// which a resumed plan may be the first to have.
func (r *route) diffsOnTheWay(between Route) []provider.Diff {
	diffs := fields.Diff(r.was, &between)
	for i := range diffs {
		if diffs[i].Field == "Domains" {
			diffs[i].Kind = provider.Bookkeeping
		}
	}
	return diffs
}

// givesAttached lets the records of an early route's hosts follow the write that attaches them.
func (r *route) givesAttached() {
	n, attached := r.node, graph.Facts{Gives: []graph.Condition{r.node.attached()}}
	if len(r.early) == 0 {
		n.Live = n.Live.With(attached)
	}
	for _, path := range n.Paths {
		for i := range path {
			if len(r.early) == 0 || i == len(path)-1 {
				path[i].Facts = path[i].With(attached)
			}
		}
	}
}
