package frontdoor

import (
	"strconv"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/provider"
)

// node is one object, live or still to be made, whoever owns it.
type node struct {
	provider.Object
	kind graph.Kind
	id   arm.ID
	// label is how other objects' settings name it: the declared name if it is wanted.
	label string
	live  *resource
	// original is the live object that a new one stands in for, and takes its unknown settings from.
	original *resource
	// declared is nil unless it is wanted.
	declared *declaration

	site     *site // nil for a firewall
	parent   *node
	children []*node
}

func (n *node) wanted() bool   { return n.Role == provider.Wanted }
func (n *node) retiring() bool { return n.Role == provider.Retiring }
func (n *node) foreign() bool  { return n.Role == provider.Foreign }

// site is a profile with all that is in it. It resolves the names that they use for each other.
type site struct {
	planner *planner
	profile *node
	spec    *Profile    // nil if it has left the Spec
	domains domainIndex // of spec
	// tier is the wanted one, and liveTier what it has now.
	tier, liveTier Tier
	nodes          []*node
	byLabel        map[graph.Key]*node
	byID           map[string]*node // the live ones

	routes   map[*node]*route
	policies map[*node]*policy
	sets     map[*node]*ruleSet
	cover    coverage
	busy     []*resource

	validations map[*node]*validation
	pointed     map[string]pointer // by host
	// successors has the domains that replace a dropped host. With pointsFirst it
	// stays until they have their DNS records, and else until they are approved.
	successors  map[*node][]*node
	pointsFirst bool
}

func (s *site) index() {
	s.byLabel, s.byID = map[graph.Key]*node{}, map[string]*node{}
	for _, nodes := range [][]*node{s.planner.firewalls, s.nodes} {
		for _, n := range nodes {
			s.byLabel[graph.Key{Kind: n.kind, Name: n.label}] = n
			if n.live != nil {
				s.byID[n.id.Key()] = n
			}
		}
	}
}

// find returns nil for an object outside the profile and the stack.
func (s *site) find(kind graph.Kind, label string) *node {
	if n := s.byLabel[keyOf(kind, label)]; n != nil {
		return n
	}
	return s.byID[arm.ID(label).Key()]
}

func (s *site) findAll(kind graph.Kind, labels ...string) (nodes []*node) {
	for _, label := range labels {
		if n := s.find(kind, label); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (s *site) id(kind graph.Kind, name string) string {
	if n := s.find(kind, name); n != nil {
		return string(n.id)
	}
	return name
}

func (s *site) label(kind graph.Kind, id string) string {
	key := arm.ID(id).Key()
	if n := s.byID[key]; n != nil {
		return n.label
	}
	// A write reads its object again, which by then may name one that this run has made.
	for _, n := range s.planner.made[key] {
		if n.kind == kind {
			return n.label
		}
	}
	return key
}

func (s *site) all(kind graph.Kind) (nodes []*node) {
	for _, n := range s.nodes {
		if n.kind == kind {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// name decides the ID of a node that is to be made. It keeps the declared name unless
// that is taken by a generation which must stay until this one serves.
func (p *planner) name(n *node, succeeds bool) {
	mark := ""
	if n.site != nil && n.site.spec.Shared && n.kind != originKind && n.kind != ruleKind {
		mark = naming.Mark(p.stack)
	}
	for counter := 0; counter == 0 || succeeds && p.taken[n.id.Key()]; counter++ {
		n.PhysicalName = n.declared.name + mark
		if counter > 0 {
			n.PhysicalName = n.declared.name + naming.Successor(p.stack, string(n.kind), n.Key.Name, fixedText(n.declared.Fixed), strconv.Itoa(counter)) + mark
		}
		switch settings := n.declared.settings.(type) {
		case *Firewall:
			n.id = p.firewallID(settings.ResourceGroup, n.PhysicalName)
		case *Profile:
			n.id = p.profileID(settings.ResourceGroup, n.PhysicalName)
		default:
			n.id = n.parent.id.Child(collectionOf(n.kind).segment, n.PhysicalName)
		}
	}
	p.made[n.id.Key()] = append(p.made[n.id.Key()], n)
}

func fixedText(fields []graph.Field) string {
	var parts []string
	for _, f := range fields {
		parts = append(parts, f.Name+"="+f.Value)
	}
	return strings.Join(parts, ";")
}

// rebuild turns a live, wanted node into a retiring one and one that is made anew, and
// returns the retiring one. The two have the same name, unless the new one succeeds the old.
func (p *planner) rebuild(n *node, why string, succeeds bool) *node {
	lineage := p.lineages[n.Key]
	old := &node{
		Object: p.Retiring(lineage, &graph.Retiree{Generation: lineage.Survivor, Why: why}),
		kind:   n.kind, id: n.id, label: n.label + "@" + strings.ToLower(n.live.Name), live: n.live, site: n.site, parent: n.parent,
	}
	n.parent.children = append(n.parent.children, old)
	p.place(old)
	n.original, n.live, n.LiveID, n.Why = n.live, nil, "", why
	p.name(n, succeeds)
	return old
}
