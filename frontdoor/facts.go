package frontdoor

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

func (n *node) exists() graph.Condition   { return graph.Condition(n.ID + " exists") }
func (n *node) finished() graph.Condition { return graph.Condition(n.ID + " is as declared") }
func (n *node) hasOrigin() graph.Condition {
	return graph.Condition(n.ID + " has an enabled origin")
}
func (s *site) quiet() graph.Condition {
	return graph.Condition(s.profile.ID + " has no operation left from an earlier run")
}

// needsOf is the need that each of the nodes gives a condition.
func needsOf(condition func(*node) graph.Condition, nodes ...*node) (facts graph.Facts) {
	for _, n := range nodes {
		facts.Needs = append(facts.Needs, graph.Need{Condition: condition(n)})
	}
	return facts
}

func holds[T ~string](slot string, owner T) graph.Facts {
	return graph.Facts{Claims: []graph.Claim{{Slot: graph.Slot(slot), Owner: string(owner)}}}
}

// onTier is held by the profile, and by whatever works on one tier only.
func (s *site) onTier(tier Tier) graph.Facts { return holds("the tier of "+string(s.profile.ID), tier) }

// standing is what holds of any object for as long as it exists.
func (p *planner) standing(n *node) graph.Facts {
	facts := graph.Facts{Gives: []graph.Condition{n.exists(), provider.Usable(n.ID)}}.With(holds("the name "+n.id.Key(), n.ID))
	if n.parent == nil {
		return facts
	}
	most := collectionOf(n.kind).standard
	if n.site.tier == Premium {
		most = collectionOf(n.kind).premium
	}
	if most > 0 && (n.kind != secretKind || n.live == nil || !isServiceOwned(n.live)) {
		facts.Uses = p.use(n.kind, n.site.profile, most)
	}
	if n.foreign() && n.kind == secretKind {
		return facts // a managed certificate's goes with its domain
	}
	return facts.With(needsOf((*node).exists, n.parent))
}

func (p *planner) use(kind graph.Kind, in *node, most int) []graph.Use {
	quota := graph.Quota(fmt.Sprintf("%ss of %s", kind, in.ID))
	p.limits[quota] = most
	return []graph.Use{{Quota: quota, Amount: 1}}
}

// finish adds what is the same for every kind: no write starts while an earlier run's
// operation goes on, and the last step leaves the object as declared.
func (p *planner) finish(n *node) provider.Object {
	o, done := n.Object, graph.Facts{Gives: []graph.Condition{n.finished()}}
	if len(o.Paths) == 0 || len(o.Paths[0]) == 0 {
		o.Live = o.Live.With(done)
		return o
	}
	// If it was its creation that failed, nothing can be put in it or refer to it until it is repaired.
	if n.wanted() && n.live.in("Failed") {
		o.Live.Gives = slices.DeleteFunc(slices.Clone(o.Live.Gives), func(c graph.Condition) bool { return c == n.exists() })
	}
	if n.site != nil {
		o.SharedLock = operation.Lock(n.site.profile.id, true).Key
	}
	var first graph.Facts
	for _, s := range p.sites {
		// A policy that is being updated no longer shows its old firewall, and still holds it.
		if len(s.busy) > 0 && (s == n.site || n.kind == firewallKind && n.retiring()) {
			first.Needs = append(first.Needs, graph.Need{Condition: s.quiet()})
		}
	}
	if s := n.site; s != nil && s.tier != s.liveTier && n.live == nil && s.outgrowsStandard(n.kind) {
		first = first.With(s.onTier(s.tier))
	}
	first = first.With(p.afterRepairs(n))
	o.Paths = slices.Clone(o.Paths)
	for i, path := range o.Paths {
		path = slices.Clone(path)
		path[0].Facts, path[0].Hazards = path[0].With(first), slices.Concat(path[0].Hazards, n.takeover())
		path[len(path)-1].Facts = path[len(path)-1].With(done)
		o.Paths[i] = path
	}
	return o
}

// outgrowsStandard reports whether making objects of a kind may take Premium's quotas. Others do not
// wait for an upgrade, which itself waits for the security policies that go, and so for their routes.
func (s *site) outgrowsStandard(kind graph.Kind) bool {
	most := collectionOf(kind).standard
	return most > 0 && len(s.all(kind)) > most
}

// afterRepairs holds a deletion back until the failed routes and rules are put right. They
// read as they were last sent, and may still use what they no longer show.
func (p *planner) afterRepairs(n *node) graph.Facts {
	used := slices.Contains([]graph.Kind{groupKind, originKind, ruleSetKind, domainKind}, n.kind)
	if !used || !n.retiring() || p.hostWanted(n) {
		return graph.Facts{}
	}
	return n.site.repaired()
}

func (s *site) repaired() graph.Facts {
	users := append(s.all(routeKind), s.all(ruleKind)...)
	return needsOf((*node).finished, slices.DeleteFunc(users, func(n *node) bool { return !n.wanted() || !n.live.in("Failed") })...)
}

// takeover warns of a write to an adopted object, or to a part of one, that another owner's route
// uses. Nothing records that such an object was adopted before, so every write is named.
func (n *node) takeover() []graph.Hazard {
	whole := n
	if n.kind == originKind || n.kind == ruleKind {
		whole = n.parent
	}
	if whole.site == nil || whole.live == nil || !whole.site.profile.foreign() || marked(whole.live) {
		return nil
	}
	for _, user := range whole.site.all(routeKind) {
		uses := func(need graph.Need) bool { return need.Condition == whole.exists() }
		if r := whole.site.routes[user]; user.foreign() && (user.parent == whole || slices.ContainsFunc(r.facts(*r.was, false).Needs, uses)) {
			return []graph.Hazard{{Kind: graph.Takeover, Objects: []graph.ID{n.ID}, Reason: "the change reaches " + user.live.ID + ", which is not the stack's"}}
		}
	}
	return nil
}

func (p *planner) awaitOperations(s *site) []provider.Object {
	if len(s.busy) == 0 {
		return nil
	}
	running := val.Map(s.busy, func(r *resource) operation.Running { return operation.Running{ID: r.id, Deleting: r.in("Deleting")} })
	step := operation.Await(p.client, s.quiet(), running...)
	key := s.profile.live.key
	return []provider.Object{{ID: p.ID(key, "operations-in-"+s.profile.live.Name), Key: key, Role: provider.Helper, Paths: [][]provider.Step{{step}}}}
}
