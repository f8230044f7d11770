package frontdoor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

var routeCodec = codec[Route]{readRoute, func(r Route, l links) json.Marshaler { return r.wire(l) }}

// The steps of a route that is created in two.
const (
	creatingNarrow = "create-narrow"
	widening       = "widen"
)

// route is a route on both sides, with what its write must come after.
type route struct {
	*change[Route]
	after   []graph.Order
	hazards []graph.Hazard
	follows []precedent
	// shadows has other owners' routes that lose requests to it.
	shadows []*route
	// handovers has the hosts that pass between it and another route, of which one must take them before the other leaves.
	handovers []*node
	// awaits has domains that must be approved before it is written.
	awaits []*node
	// beforeWildcard is the part of after and awaits that holds for any write which gives it a wildcard.
	beforeWildcard graph.State
	// attachesEarly says that it takes the domains in early, if any, in a write of their own.
	attachesEarly bool
	early         []*node
}

func (p *planner) readRoutes(s *site) {
	s.routes = map[*node]*route{}
	for _, n := range s.all(routeKind) {
		c := changeOf(p, n, routeCodec, func() Route { return s.domains.resolveRoute(*n.declared.settings.(*Route)) })
		// Azure has been seen to reverse the rule sets, and to put a detached domain back.
		c.verify = true
		s.routes[n] = &route{change: c}
	}
}

// hosts lists the domains that the settings serve, and the endpoint if they serve its own host.
func (r *route) hosts(settings *Route) []*node {
	if settings == nil {
		return nil
	}
	hosts := r.node.site.findAll(domainKind, settings.Domains...)
	if settings.DefaultDomain == Always {
		hosts = append(hosts, r.node.parent)
	}
	return hosts
}

// hostText names a host in slots. An endpoint's own is not known before it exists.
func hostText(host *node) string {
	if host.kind == endpointKind {
		return "the own host of " + string(host.ID)
	}
	return host.host()
}

// facts is what holds while the route has the settings. Wanted says that they are its last.
func (r *route) facts(settings Route, wanted bool) graph.Facts {
	n, s := r.node, r.node.site
	newGroup := wanted && (r.was == nil || r.was.OriginGroup != settings.OriginGroup)
	sets := s.findAll(ruleSetKind, settings.RuleSets...)
	facts := s.usesGroup(settings.OriginGroup, newGroup).With(needsOf((*node).exists, sets...))
	for _, set := range sets {
		if wanted && !s.sets[set].attached {
			facts = facts.With(needsOf((*node).finished, set.children...))
		}
	}
	for _, host := range r.hosts(&settings) {
		facts.Needs = append(append(facts.Needs, graph.Need{Condition: host.exists()}), r.coverNeeds(host, wanted).Needs...)
		facts.Claims = append(facts.Claims, holds("the one endpoint of "+string(host.ID), n.parent.ID).Claims...)
		// The wait for a domain's successor is an Outage, and not a moment's gap.
		serving := !settings.Disabled && !s.planner.hostWanted(host) && !s.planner.awaitsHost(host)
		for _, path := range settings.Paths {
			for _, protocol := range settings.protocols() {
				facts.Claims = append(facts.Claims, graph.Claim{
					Slot:  graph.Slot(fmt.Sprintf("%s %s on %s in %s", protocol, strings.ToLower(path), hostText(host), s.profile.ID)),
					Owner: string(n.ID), Serving: serving, Host: host.host(), Path: path,
				})
			}
		}
	}
	return facts
}

// coverNeeds keeps a host from serving before its policy covers it, or after that has stopped.
// Only a host that is declared to go on serving without a firewall may lose it while it serves.
func (r *route) coverNeeds(host *node, wanted bool) (facts graph.Facts) {
	s := r.node.site
	policy := s.cover.now[host]
	switch {
	case s.cover.moves(host):
	case wanted && policy != nil:
		facts = needsOf((*node).covered, host)
		if !slices.Contains(r.hosts(r.was), host) {
			facts = facts.With(needsOf((*node).finished, s.findAll(firewallKind, s.policies[policy].now.Firewall)...))
		}
	case !wanted && s.cover.was[host] != nil && (policy != nil || !s.cover.served[host] || !slices.Contains(r.hosts(r.now), host)):
		facts = needsOf((*node).covered, host)
	}
	return facts
}

func (*Route) describe(p *planner, n *node) {
	r := n.site.routes[n]
	r.describe(p, func(settings Route) graph.Facts { return r.facts(settings, false) })
	step := n.step()
	if step == nil {
		return
	}
	if n.wanted() {
		step.Facts, step.Hazards = p.standing(n).With(r.facts(*r.now, true)), append(r.exposure(), r.takeovers()...)
	}
	lost := slices.DeleteFunc(r.hosts(r.was), func(host *node) bool { return !p.hostWanted(host) })
	if len(lost) > 0 {
		step.Hazards = append(step.Hazards, r.wholeHosts(graph.Outage, lost, "these hosts are not served between the deletion of their domain and the making of its successor")...)
	}
	if n.site.profile.retiring() {
		step.Facts = step.With(p.clientsGone(n.site, r.hosts(r.was)...))
		return
	}
	step.Facts, step.Hazards = step.With(r.mayChange(p)), append(step.Hazards, r.hazards...)
	if r.was != nil {
		step.Undo = r.write(p, *r.was)
	}
	usual := r.inTurn(*step, nil)
	n.Paths = slices.Concat([][]provider.Step{r.withSuccession(p, usual, nil)}, r.narrowFirst(p, usual), r.aheadOfSuccessors(p, *step, lost), r.aroundOutage(p, *step, lost), r.outOfTurn(p, *step, lost))
	if r.attachesEarly {
		r.givesAttached()
	}
}

// mayChange is what must hold before the route gives up its live settings.
func (r *route) mayChange(p *planner) graph.Facts {
	s, hosts := r.node.site, r.hosts(r.was)
	return p.clientsGone(s, hosts...).With(s.cover.gainedBy(hosts)).With(s.copiesFilled())
}

// inTurn makes a write wait for all that should come first, but for the orders that only serve the requests of the hosts that are down.
func (r *route) inTurn(step provider.Step, down []*node) provider.Step {
	s := r.node.site
	step.Facts, step.After = step.With(needsOf((*node).approved, r.awaits...)).With(s.planner.serving(s, r.successors())), slices.Clone(r.after)
	for _, first := range r.follows {
		if amongHosts(first.host, down) {
			continue
		}
		for _, order := range first.orders() {
			step.After = appendOnce(step.After, order)
		}
	}
	return step
}

// amongHosts takes a domain and its successor for the same.
func amongHosts(host *node, hosts []*node) bool {
	return slices.ContainsFunc(hosts, func(other *node) bool { return hostText(other) == hostText(host) })
}

// narrowFirst offers to create a route in two writes, for when another route lies between its patterns.
func (r *route) narrowFirst(p *planner, whole provider.Step) [][]provider.Step {
	narrow := val.OrZero(r.now)
	if narrow.Paths = r.narrowPaths(); len(narrow.Paths) == 0 {
		return nil
	}
	first := r.put(p, creatingNarrow, narrow, fields.Diff(nil, &narrow), r.facts(narrow, true).With(r.node.site.copiesFilled()))
	first.After, first.Hazards = r.after, whole.Hazards
	again := *r.change
	again.made = true
	whole.Name, whole.Diffs, whole.Hazards, whole.Run = widening, fields.Diff(&narrow, r.now), nil, again.write(p, *r.now)
	return [][]provider.Step{{first, whole}}
}

func (r *route) hazard(kind graph.HazardKind, hosts []*node, reason string) graph.Hazard {
	hazard := graph.Hazard{Kind: kind, Objects: []graph.ID{r.node.ID}, Reason: reason}
	for _, host := range hosts {
		hazard.Hosts = append(hazard.Hosts, host.host())
	}
	hazard.Hosts, hazard.Paths = val.Set(hazard.Hosts), val.Set(slices.Concat(val.OrZero(r.was).Paths, val.OrZero(r.now).Paths))
	// No request is for the path at which a stopped run left the route, and the plan that resumes has not named it.
	if len(hazard.Paths) > 1 {
		hazard.Paths = slices.DeleteFunc(hazard.Paths, func(path string) bool { return path == r.parking() })
	}
	if slices.Contains(hazard.Hosts, "") {
		hazard.Hosts = nil
	}
	return hazard
}

// wholeHosts is a hazard for all paths, since a firewall answers even for those that no route has.
func (r *route) wholeHosts(kind graph.HazardKind, hosts []*node, reason string) []graph.Hazard {
	if len(hosts) == 0 {
		return nil
	}
	hazard := r.hazard(kind, hosts, reason)
	hazard.Paths = nil
	return []graph.Hazard{hazard}
}

// exposure names the uncovered hosts that the route gains, if their requests come from behind a
// firewall: the route's own, that of a route which it replaces, or that of a wildcard domain.
func (r *route) exposure() []graph.Hazard {
	s, had := r.node.site, r.hosts(r.was)
	for _, n := range r.node.parent.children {
		if r.was == nil && n.retiring() {
			had = append(had, s.routes[n].hosts(s.routes[n].was)...)
		}
	}
	// A policy of this very plan can take effect before the route is written.
	covered := func(host *node) bool { return s.cover.was[host] != nil || s.cover.now[host] != nil }
	guarded := slices.ContainsFunc(had, covered)
	bare := slices.DeleteFunc(r.hosts(r.now), func(host *node) bool {
		if s.cover.now[host] != nil || slices.Contains(had, host) {
			return true
		}
		_, zone, _ := strings.Cut(host.host(), ".")
		underWildcard := !host.routed() && slices.ContainsFunc(s.all(domainKind), func(d *node) bool { return d.host() == "*."+zone && covered(d) })
		return !underWildcard && !guarded
	})
	if len(bare) == 0 {
		return nil
	}
	return []graph.Hazard{r.hazard(graph.Exposure, bare, "it takes requests from behind a firewall, on hosts that no security policy covers")}
}

func (r *route) takeovers() (hazards []graph.Hazard) {
	for _, other := range r.shadows {
		hosts := slices.DeleteFunc(r.hosts(r.now), func(host *node) bool { return !slices.Contains(other.hosts(other.was), host) })
		hazards = append(hazards, r.hazard(graph.Takeover, hosts, "it takes requests from "+string(other.node.id)+", which is not the stack's"))
	}
	return hazards
}

// rebuildHostless deletes and remakes each route that would be left with no host while its
// domains are. Linking the default domain for that while would expose it.
func (p *planner) rebuildHostless(s *site) {
	for _, n := range s.all(routeKind) {
		r := s.routes[n]
		stays := func(host *node) bool { return slices.Contains(r.hosts(r.now), host) }
		if had := r.hosts(r.was); n.wanted() && slices.ContainsFunc(had, p.hostWanted) && !slices.ContainsFunc(had, stays) {
			p.rebuild(n, n.Key.String()+" is made anew, because its domains are", false)
		}
	}
}
