package frontdoor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/provider"
)

// planner turns a Spec and an observation into objects with steps. It does no I/O.
type planner struct {
	provider.Planning
	*observer

	lineages  map[graph.Key]*graph.Lineage
	firewalls []*node
	sites     []*site
	taken     map[string]bool    // the IDs of all live objects
	made      map[string][]*node // by ID
	domains   map[string][]*node // by host
	limits    map[graph.Quota]int
	waits     []provider.Object
	addresses []provider.Address
	proofs    []provider.Proof
	problems  provider.Problems
}

func newPlanner(planning provider.Planning, o *observer) *planner {
	p := &planner{
		Planning: planning, observer: o, lineages: map[graph.Key]*graph.Lineage{}, taken: map[string]bool{}, made: map[string][]*node{}, domains: map[string][]*node{},
		limits: map[graph.Quota]int{},
	}
	for _, l := range planning.Lineages() {
		p.lineages[l.Key] = l
	}
	return p
}

// blank stands for the settings of a node that is not wanted, to pick the code of its kind.
var blank = map[graph.Kind]settings{
	profileKind: (*Profile)(nil), firewallKind: (*Firewall)(nil), endpointKind: (*Endpoint)(nil), routeKind: (*Route)(nil),
	groupKind: (*OriginGroup)(nil), originKind: (*Origin)(nil), ruleSetKind: (*RuleSet)(nil), ruleKind: (*Rule)(nil),
	domainKind: (*Domain)(nil), secretKind: (*Secret)(nil), policyKind: (*SecurityPolicy)(nil),
}

func (p *planner) describe() (*provider.Description, error) {
	p.addDeclared(p.addLive())
	nodes := slices.Clone(p.firewalls)
	for _, s := range p.sites {
		p.prepare(s)
		position := func(n *node) int {
			return slices.IndexFunc(collections, func(c collection) bool { return c.kind == n.kind })
		}
		slices.SortStableFunc(s.nodes, func(a, b *node) int { return position(a) - position(b) })
		nodes, p.waits = append(nodes, s.nodes...), append(p.waits, p.awaitOperations(s)...)
	}
	for _, n := range nodes {
		settings := blank[n.kind]
		if n.wanted() {
			settings = n.declared.settings
		}
		settings.describe(p, n)
	}
	for _, s := range p.sites {
		s.awaitUpdatedOrigins()
	}
	objects := val.Map(nodes, p.finish)
	return &provider.Description{Objects: slices.Concat(p.waits, objects), Limits: p.limits, Addresses: p.addresses, Proofs: p.proofs}, p.problems.Err()
}

// addLive makes a node of each live object, and returns those that the Spec means.
func (p *planner) addLive() map[graph.Key]*node {
	current, nodes := map[graph.Key]*node{}, map[*resource]*node{}
	for _, top := range p.top {
		if p.taken[top.id.Key()] = true; top.key == (graph.Key{}) {
			continue
		}
		top.walk(func(r *resource) {
			n := &node{kind: r.kind, id: r.id, label: r.id.Key(), live: r, parent: nodes[r.parent]}
			n.ID = p.ID(keyOf(r.kind, r.Name), r.ID)
			d, l := p.declared[r.key], p.lineages[r.key]
			switch {
			case !r.ours && d != nil:
				current[r.key], n.label = n, strings.ToLower(d.name)
			case !r.ours:
			case l.Survivor != nil && l.Survivor.ID == r.id.Key():
				current[r.key], n.Object, n.declared, n.label = n, p.Wanted(l), d, strings.ToLower(d.name)
			default:
				retiree := l.Retiring[slices.IndexFunc(l.Retiring, func(x *graph.Retiree) bool { return x.ID == r.id.Key() })]
				n.Object, n.label = p.Retiring(l, retiree), retiringLabel(r, l)
			}
			nodes[r], p.taken[r.id.Key()] = n, true
			p.add(n)
		})
	}
	return current
}

// retiringLabel is the plain name for one that has left the Spec, and so cannot be confused with a wanted one.
func retiringLabel(r *resource, l *graph.Lineage) string {
	if l.Declared == nil && len(l.Retiring) == 1 {
		name, _ := naming.Split(r.Name)
		return name
	}
	return l.Name[strings.LastIndex(l.Name, "/")+1:] + "@" + strings.ToLower(r.Name)
}

func (p *planner) addDeclared(current map[graph.Key]*node) {
	for _, d := range p.declarations {
		if current[d.Key] == nil && d.managed() {
			l := p.lineages[d.Key]
			n := &node{Object: p.Wanted(l), kind: d.Kind, label: strings.ToLower(d.name), declared: d, parent: current[d.parent]}
			if p.add(n); n.kind == profileKind {
				n.site.spec = d.profile
			}
			p.name(n, slices.ContainsFunc(l.Retiring, func(r *graph.Retiree) bool { return !r.Surplus }) && len(d.Fixed) > 0 || n.kind == ruleSetKind)
			current[d.Key] = n
		}
		if d.Kind == profileKind {
			current[d.Key].site.spec = d.profile
		}
	}
}

func (p *planner) add(n *node) {
	switch n.kind {
	case firewallKind:
		p.firewalls = append(p.firewalls, n)
		return
	case profileKind:
		n.site = &site{planner: p, profile: n}
		p.sites = append(p.sites, n.site)
	default:
		n.site, n.parent.children = n.parent.site, append(n.parent.children, n)
	}
	// Rules of two copies of a set have the same name, and so need their set's to tell them apart.
	if n.retiring() && n.kind == ruleKind {
		n.ID = p.ID(n.Key, n.parent.live.Name)
	}
	p.place(n)
}

func (p *planner) place(n *node) {
	if n.site.nodes = append(n.site.nodes, n); n.kind == domainKind {
		p.domains[n.host()] = append(p.domains[n.host()], n)
	}
}

// prepare makes the decisions that span several objects of a profile.
func (p *planner) prepare(s *site) {
	s.index()
	if live := s.profile.live; live != nil {
		profile, err := readProfile(live.document, s)
		p.unreadable(s.profile, err)
		s.liveTier = profile.Tier
	}
	if s.tier = s.liveTier; s.spec != nil {
		s.tier, s.domains = cmp.Or(s.spec.Tier, Standard), s.spec.domainIndex()
		s.liveTier = cmp.Or(s.liveTier, s.tier)
	}
	for _, n := range s.nodes {
		if n.live != nil && !n.foreign() && arm.InFlight(n.live.Properties.ProvisioningState) {
			s.busy = append(s.busy, n.live)
		}
	}
	p.convertOrigins(s)
	p.planRouting(s)
	p.planPolicies(s)
	p.readValidations(s)
	p.readPointers(s)
	p.planSuccession(s)
	s.orderAroundWildcards()
	s.keepHostsRouted()
}

func (p *planner) unreadable(n *node, err error) {
	if err != nil {
		p.problems.Add(string(n.ID), fmt.Sprintf("it cannot be read: %v", err), "put it right or delete it in Azure, or use a release that knows its settings")
	}
}
