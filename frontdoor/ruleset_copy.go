package frontdoor

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/fields"
	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/arm"
)

// noteRunTogether looks for two steering writes on the way of one request through a route that itself stays.
func (s *site) noteRunTogether(r *route) {
	var writes []*rule
	for _, n := range s.findAll(ruleSetKind, r.now.RuleSets...) {
		writes = append(writes, s.sets[n].steering...)
	}
	for _, write := range writes {
		if set := s.sets[write.node.parent]; !set.entangled {
			set.entangled = slices.ContainsFunc(writes, write.meets)
		}
	}
}

func (set *ruleSet) needsCopy() bool {
	return set.attached && len(set.steering) > 0 && (set.entangled || len(set.afterRoutes) > 0 && len(set.beforeRoutes) > 0)
}

func (p *planner) copyRuleSet(n *node) {
	why := n.Key.String() + " is copied, because some request would meet two of its changes, or one and a change of its route"
	rules := n.children
	n.children = nil
	old := p.rebuild(n, why, true)
	for _, child := range rules {
		if child.wanted() && child.live != nil {
			copied := child
			child = p.rebuild(copied, why, false)
			n.children[len(n.children)-1] = copied
		} else if child.wanted() {
			p.name(child, false)
			n.children = append(n.children, child)
			continue
		}
		child.parent, child.ID, old.children = old, p.ID(child.Key, old.live.Name), append(old.children, child)
	}
}

// copiesFilled keeps routes as they are until every copy is whole. A run that resumed after an
// earlier write to a route could find the copy needless, and plan edits that nobody approved.
func (s *site) copiesFilled() (facts graph.Facts) {
	sets := s.all(ruleSetKind)
	for _, n := range sets {
		if n.wanted() && slices.ContainsFunc(sets, func(old *node) bool { return old.retiring() && old.Key == n.Key }) {
			facts = facts.With(needsOf((*node).exists, n)).With(needsOf((*node).finished, n.children...))
		}
	}
	return facts
}

// preferRuleSet picks among a set and its copies: one that is as declared, or else a copy that a stopped run was still filling.
func (o *observer) preferRuleSet(set *resource) int {
	d := o.declared[set.key]
	if d == nil {
		return 0
	}
	var live []orderedRule
	for _, child := range set.children {
		r, err := ruleCodec.read(child.document, plainNames{})
		if r.Rule.Name, _ = naming.Split(child.Name); err == nil {
			live = append(live, r)
		}
	}
	slices.SortFunc(live, func(a, b orderedRule) int { return a.Order - b.Order })
	if slices.EqualFunc(live, d.settings.(*RuleSet).Rules, func(have orderedRule, want Rule) bool {
		normal := want.normal()
		normal.Name = strings.ToLower(want.Name)
		return len(fields.Diff(&have.Rule, &normal)) == 0
	}) {
		return 2
	}
	for _, endpoint := range set.parent.childrenOf(endpointKind) {
		for _, r := range endpoint.children {
			if route, _ := readRoute(r.document, plainNames{whole: true}); slices.Contains(route.RuleSets, set.id.Key()) { // one that cannot be read is reported later
				return 0
			}
		}
	}
	return 1
}

// plainNames reads references before there are nodes: as declared names, or as whole IDs.
type plainNames struct{ whole bool }

func (plainNames) id(_ graph.Kind, name string) string { return name }

func (l plainNames) label(_ graph.Kind, id string) string {
	if l.whole {
		return arm.ID(id).Key()
	}
	name, _ := naming.Split(arm.ID(id).Name())
	return name
}
