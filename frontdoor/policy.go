package frontdoor

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

var policyCodec = codec[SecurityPolicy]{readSecurityPolicy, func(s SecurityPolicy, l links) json.Marshaler { return s.wire(l) }}

type policy = change[SecurityPolicy]

// coverage says which security policy covers each domain and endpoint, before and after.
type coverage struct {
	was, now map[*node]*node
	// served has the hosts that some route serves in the end.
	served map[*node]bool
}

func (n *node) covered() graph.Condition { return graph.Condition(n.ID + " is behind its firewall") }

// moves reports whether a host goes from one policy to another, which cannot overlap.
func (c coverage) moves(host *node) bool {
	return c.was[host] != nil && c.now[host] != nil && c.was[host] != c.now[host]
}

// gainedBy is the need that those of the hosts which come behind a firewall are there. Until then,
// a request that is to be denied must not be sent anywhere new.
func (c coverage) gainedBy(hosts []*node) graph.Facts {
	return needsOf((*node).covered, slices.DeleteFunc(hosts, func(host *node) bool { return c.was[host] != nil || c.now[host] == nil || !c.served[host] })...)
}

// beforeUncovering is the reverse: a request that was denied gets through only once its new way is ready.
func (s *site) beforeUncovering(policy *node) graph.Facts {
	loses := func(host *node) bool {
		return s.cover.was[host] == policy && s.cover.now[host] == nil && s.cover.served[host]
	}
	var first []*node
	for _, n := range s.all(routeKind) {
		if r := s.routes[n]; slices.ContainsFunc(append(r.hosts(r.was), r.hosts(r.now)...), loses) {
			first = append(first, n)
			for _, rule := range r.steeringRules() {
				first = appendOnce(first, rule)
			}
		}
	}
	return needsOf((*node).finished, first...)
}

func (s *site) hostsOfPolicy(policy *SecurityPolicy) []*node {
	if policy == nil {
		return nil
	}
	return append(s.findAll(domainKind, policy.Domains...), s.findAll(endpointKind, policy.Endpoints...)...)
}

func (p *planner) readPolicies(s *site) {
	s.policies, s.cover = map[*node]*policy{}, coverage{map[*node]*node{}, map[*node]*node{}, map[*node]bool{}}
	for _, n := range s.all(policyKind) {
		c := changeOf(p, n, policyCodec, func() SecurityPolicy {
			wanted := s.domains.resolvePolicy(*n.declared.settings.(*SecurityPolicy))
			if firewall := s.find(firewallKind, wanted.Firewall); firewall != nil {
				wanted.Firewall = firewall.label
			}
			return wanted
		})
		s.policies[n] = c
		for _, host := range s.hostsOfPolicy(c.was) {
			s.cover.was[host] = n
		}
		for _, host := range s.hostsOfPolicy(c.now) {
			s.cover.now[host] = n
		}
	}
	for _, r := range s.routes {
		for _, host := range r.hosts(r.now) {
			s.cover.served[host] = true
		}
	}
}

func (s *site) policyFacts(n *node, policy SecurityPolicy, tier Tier) graph.Facts {
	hosts := s.hostsOfPolicy(&policy)
	facts := s.onTier(tier).With(needsOf((*node).exists, append(s.findAll(firewallKind, policy.Firewall), hosts...)...))
	for _, host := range hosts {
		facts.Gives = append(facts.Gives, host.covered())
		facts.Claims = append(facts.Claims, holds("the one security policy of "+string(host.ID), n.ID).Claims...)
	}
	return facts
}

func (*SecurityPolicy) describe(p *planner, n *node) {
	s, c := n.site, *n.site.policies[n]
	var first []provider.Step
	live := c.was
	if firewall := s.firewallAtUpgrade(&c); firewall != "" {
		c.was = new(*live)
		c.was.Firewall = firewall
		first = []provider.Step{{State: s.upgrading(p.standing(n).With(s.policyFacts(n, *c.was, s.tier))), Diffs: fields.Diff(live, c.was)}}
	}
	c.describe(p, func(policy SecurityPolicy) graph.Facts { return s.policyFacts(n, policy, s.tier) })
	if live != nil {
		facts := s.policyFacts(n, *live, s.liveTier).With(needsOf((*node).exists, s.mayBeMapped()...))
		if n.live.in("Failed") {
			facts.Gives = nil // it may never have come to cover what it lists
		}
		n.Live = p.standing(n).With(facts)
	}
	step := n.step()
	if step == nil {
		n.Paths = [][]provider.Step{first}
		return
	}
	step.Hazards = append(step.Hazards, s.uncoveredOnTheWay(n, live)...)
	early := *step
	step.Facts = step.With(s.beforeUncovering(n))
	if slices.ContainsFunc(s.hostsOfPolicy(live), func(host *node) bool { return s.cover.now[host] == nil }) {
		step.Facts = step.With(s.repaired())
	}
	if n.wanted() {
		step.Facts = step.With(needsOf((*node).finished, s.findAll(firewallKind, c.now.Firewall)...))
	}
	n.Paths = [][]provider.Step{append(slices.Clone(first), *step)}
	if n.wanted() && live != nil {
		for _, steps := range s.stagedUpdates(p, &c) {
			n.Paths = append(n.Paths, slices.Concat(first, steps))
		}
	}
	if n.retiring() && s.tier != s.liveTier && first == nil {
		n.Paths = append(n.Paths, s.makeWayForUpgrade(n, early)...)
	}
	// One that goes waits for the routes of the hosts that stay, and those may wait for another of its hosts.
	if n.retiring() && live != nil && !n.live.in("Deleting") {
		rest := s.between(*c.was, SecurityPolicy{Firewall: c.was.Firewall})
		if left := len(s.hostsOfPolicy(&rest)); left > 0 && left < len(s.hostsOfPolicy(c.was)) {
			prepare := c.put(p, "prepare", rest, fields.Diff(c.was, &rest), s.policyFacts(n, rest, s.tier))
			prepare.Hazards, prepare.Undo = s.uncoveredOnTheWay(n, live), c.write(p, *c.was)
			last := n.Paths[0][len(first)]
			last.Hazards = nil
			n.Paths = append(n.Paths, append(slices.Clone(first), prepare, last))
		}
	}
}

// stagedUpdates offers to update a policy by way of the hosts of both sides. A third write comes
// between for a route that trades a host for a domain which has to wait for its predecessor.
func (s *site) stagedUpdates(p *planner, c *policy) [][]provider.Step {
	facts := func(policy SecurityPolicy) graph.Facts { return s.policyFacts(c.node, policy, s.tier) }
	middle := s.between(*c.was, *c.now)
	steps := c.inTwoSteps(p, c.node.step(), middle, facts(middle))
	both := middle
	both.Domains = val.Set(slices.Concat(middle.Domains, c.now.Domains))
	if !slices.ContainsFunc(s.hostsOfPolicy(c.now), p.awaitsHost) || len(fields.Diff(&both, c.now)) == 0 {
		return [][]provider.Step{steps}
	}
	widen, last := c.put(p, widening, both, fields.Diff(&middle, &both), facts(both)), steps[1]
	last.Diffs = c.diffsFrom(both, c.node.step())
	return [][]provider.Step{steps, {steps[0], widen, last}}
}

// firewallAtUpgrade is the Premium firewall that an upgrade moves a live policy to. One that is to go
// has such a firewall only if its own is declared, and else must be gone by then.
func (s *site) firewallAtUpgrade(c *policy) string {
	switch {
	case s.tier == s.liveTier || c.was == nil || c.node.foreign() || c.node.live.in("Deleting"):
		return ""
	case c.now != nil:
		return c.now.Firewall
	}
	for _, old := range s.findAll(firewallKind, c.was.Firewall) {
		for _, next := range s.planner.firewalls {
			if next.wanted() && next.Key == old.Key && s.planner.spec.tierOf(next.declared.settings.(*Firewall)) == s.tier && !c.node.live.in("Failed") {
				return next.label
			}
		}
	}
	return ""
}

// makeWayForUpgrade offers to delete a policy while routes still rely on it, for when their own
// changes wait for the upgrade.
func (s *site) makeWayForUpgrade(n *node, deletion provider.Step) [][]provider.Step {
	var exposed []string
	for _, host := range s.hostsOfPolicy(s.policies[n].was) {
		if s.cover.now[host] == nil {
			// The hazard takes the place of the cover.
			deletion.Facts, exposed = deletion.With(graph.Facts{Gives: []graph.Condition{host.covered()}}), append(exposed, host.host())
		}
	}
	if len(exposed) == 0 {
		return nil
	}
	deletion.Name, deletion.Hazards = "delete-early", append(slices.Clone(deletion.Hazards), graph.Hazard{
		Kind: graph.Exposure, Objects: []graph.ID{n.ID}, Hosts: exposed,
		Reason: "the upgrade takes no policy without a Premium firewall, so these hosts lose theirs before their routes change; to avoid it, declare its firewall as Premium for this apply",
	})
	return [][]provider.Step{{deletion}}
}

// between covers the hosts of both sides, for a route that trades one host for another in one
// write. It leaves out those that another policy or domain has to let go of, or is waiting for.
func (s *site) between(was, now SecurityPolicy) SecurityPolicy {
	join := func(kind graph.Kind, old, wanted []string) []string {
		return slices.DeleteFunc(val.Set(slices.Concat(old, wanted)), func(label string) bool {
			host := s.find(kind, label)
			return host != nil && (s.cover.moves(host) || s.planner.hostWanted(host) || s.planner.awaitsHost(host))
		})
	}
	now.Domains, now.Endpoints = join(domainKind, was.Domains, now.Domains), join(endpointKind, was.Endpoints, now.Endpoints)
	return now
}

// planPolicies deletes and remakes each policy that would cover nothing on its way, which Azure refuses.
func (p *planner) planPolicies(s *site) {
	p.readPolicies(s)
	for _, n := range s.all(policyKind) {
		if c := s.policies[n]; n.wanted() && c.was != nil {
			if middle := s.between(*c.was, *c.now); len(middle.Domains)+len(middle.Endpoints) == 0 {
				p.rebuild(n, n.Key.String()+" is made anew, because it must let go of all its hosts before it can have the new ones", false)
			}
		}
	}
	s.index()
	p.readPolicies(s)
}

// inTwoSteps reaches the last step by way of settings in between.
func (c *change[T]) inTwoSteps(p *planner, last *provider.Step, middle T, facts graph.Facts) []provider.Step {
	first, second := c.put(p, "prepare", middle, fields.Diff(c.was, &middle), facts), *last
	first.Hazards, second.Hazards = last.Hazards, nil
	first.Undo, second.Diffs = c.write(p, *c.was), c.diffsFrom(middle, last)
	return []provider.Step{first, second}
}

// diffsFrom is what the last step shows when it starts from settings in between.
func (c *change[T]) diffsFrom(middle T, last *provider.Step) []provider.Diff {
	diffs := append(fields.Diff(&middle, c.now), last.Diffs...)
	slices.SortStableFunc(diffs, byField)
	return slices.CompactFunc(diffs, func(a, b provider.Diff) bool { return a.Field == b.Field })
}

func byField(a, b provider.Diff) int {
	return strings.Compare(a.Field, b.Field)
}

func (s *site) uncoveredOnTheWay(n *node, live *SecurityPolicy) []graph.Hazard {
	var hosts []string
	for _, host := range s.hostsOfPolicy(live) {
		if s.cover.moves(host) && s.cover.served[host] {
			hosts = append(hosts, host.host())
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	return []graph.Hazard{{Kind: graph.Exposure, Objects: []graph.ID{n.ID}, Hosts: hosts, Reason: "these hosts have no firewall between leaving it and joining their new security policy"}}
}
