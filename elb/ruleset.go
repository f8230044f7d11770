package elb

import (
	"slices"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// rule is one rule of a listener, live or still to be made.
type rule struct {
	provider.Object
	listener *listener
	arn      string
	live     *liveRule
	spec     *Rule  // nil unless it is wanted
	warms    *group // set on a warm-up rule
	original *rule  // set on a copy that is built in place of an edit
	was, now behaviour
	// from is its priority now, or when it is made. to is the one after the renumbering.
	from, to int
	// flipped says that the renumbering takes it past a rule that matches the same requests.
	flipped bool
	// early says that it is made before the renumbering.
	early bool
	// entry is what its create, update or delete waits for.
	entry gate
}

// behaviour is what a rule matches and does. For a rule that is not edited, both
// sides are the same.
type behaviour struct {
	match
	action action
}

func (r *rule) fresh() bool     { return r.spec != nil && r.live == nil }
func (r *rule) doomed() bool    { return r.Role == provider.Retiring }
func (r *rule) rematched() bool { return !r.was.equal(r.now.match) }
func (r *rule) edited() bool    { return r.rematched() || !r.was.action.equal(r.now.action) }
func (r *rule) changes() bool   { return r.fresh() || r.doomed() || r.flipped || r.edited() }
func (r *rule) moves() bool     { return r.from != r.to }

// overlaps reports whether some request matches both rules, before or after their edits.
func (r *rule) overlaps(other *rule) bool {
	if r == other || r.Role == provider.Helper || other.Role == provider.Helper {
		return false
	}
	return r.now.overlaps(other.now.match) || r.was.overlaps(other.was.match) || r.was.overlaps(other.now.match) || r.now.overlaps(other.was.match)
}

// planRules decides how a listener's rules get from what they are to what they should be.
//
// Any one request matches only rules that overlap each other. Among those, the
// changes come in this order, and so the first match is always its old or its new one:
//
//  1. new rules, from the top down
//  2. one call that moves all priorities
//  3. new actions for rules that stay, and for the default
//  4. deletions, from the bottom up
//
// A new rule comes after 2 where that moves nothing past its neighbours. An edit that
// does not fit this order becomes a new rule and a deletion.
func (p *planner) planRules(l *listener) {
	p.findRules(l)
	if l.spec == nil {
		return
	}
	for p.number(l) && p.placeEarly(l) {
		// New conditions go first, since a rule that is built anew no longer has to pass any other.
		at := slices.IndexFunc(l.rules, func(r *rule) bool { return r.rematched() && !l.editable(r) })
		if at < 0 {
			at = slices.IndexFunc(l.rules, func(r *rule) bool { return r.edited() && !l.editable(r) })
		}
		if at < 0 || p.noRoomForCopies(l.balancer) {
			l.warnOfEditsInPlace()
			p.gateRules(l)
			return
		}
		p.rebuild(l, l.rules[at])
	}
}

// findRules lists the wanted rules in their order, and then the other live ones.
func (p *planner) findRules(l *listener) {
	var live []*liveRule
	if l.live != nil {
		live = slices.Clone(l.live.rules)
	}
	for i := range valueOr(l.spec, Listener{}).Rules {
		spec := &l.spec.Rules[i]
		lineage := p.lineages[ruleKey(l.Key, spec.Name)]
		r := &rule{Object: p.Wanted(lineage), listener: l, spec: spec, now: behaviour{matchOf(spec), p.route(spec.Action, l, lineage.Key).withRewrites(spec)}}
		r.was = r.now
		if at := p.standIn(r, lineage, live); at >= 0 {
			r.attach(p, live[at])
			r.LiveID, live = r.arn, slices.Delete(live, at, at+1)
		}
		r.PhysicalName = ""
		l.rules = append(l.rules, r)
	}
	if valueOr(l.spec, Listener{}).numbered() {
		slices.SortFunc(l.rules, func(a, b *rule) int { return a.spec.Priority - b.spec.Priority })
	}
	for _, rest := range live {
		r := &rule{listener: l, Object: provider.Object{ID: p.ID(ruleKey(listenerKey(l.balancer.Key.Name, l.port), "other"), rest.arn)}}
		r.attach(p, rest)
		r.now = r.was
		if rest.warms != "" {
			p.recogniseWarmUp(r)
		} else if rest.ours() {
			r.Object = p.retiringRule(rest)
		}
		l.rules = append(l.rules, r)
	}
}

func (l Listener) numbered() bool { return len(l.Rules) > 0 && l.Rules[0].Priority != 0 }

func (r *rule) attach(p *planner, live *liveRule) {
	r.live, r.arn, r.from, r.to = live, live.arn, live.priority, live.priority
	r.was = p.readBehaviour(live)
}

func (p *planner) readBehaviour(live *liveRule) behaviour {
	return behaviour{live.match, readAction(live.actions, p.groupAt).withLiveRewrites(live.transforms)}
}

// standIn finds the live rule that a wanted one is. After a crash between making a
// copy and deleting the original there are two, and it is the one that is right.
func (p *planner) standIn(r *rule, lineage *graph.Lineage, live []*liveRule) int {
	exact := slices.IndexFunc(live, func(candidate *liveRule) bool {
		if f := p.fates[candidate.arn]; f.lineage != lineage && candidate.arn != r.LiveID {
			return false
		}
		was := p.readBehaviour(candidate)
		return was.equal(r.now.match) && was.action.equal(r.now.action)
	})
	if exact >= 0 {
		return exact
	}
	return slices.IndexFunc(live, func(candidate *liveRule) bool { return candidate.arn == r.LiveID })
}

// retiringRule describes one of the stack's rules that no wanted rule stands for.
func (p *planner) retiringRule(live *liveRule) provider.Object {
	return p.displaced(live.arn, "is built anew beside the old one, because other changes touch the same requests")
}

func (l *listener) hasEarly() bool {
	return slices.ContainsFunc(l.rules, func(r *rule) bool { return r.early })
}

// editable reports whether one write can change the rule. A new action is safe while
// the rule keeps its place. New conditions take requests from some rules and give
// requests to others, so none of those may be changing.
func (l *listener) editable(r *rule) bool {
	// A run that resumes finds the early rules in place, and may have to move any rule past them.
	if r.flipped || l.hasEarly() && slices.ContainsFunc(l.rules, r.overlaps) {
		return false
	}
	if !r.rematched() {
		return true
	}
	return l.was.equal(l.now) && !slices.ContainsFunc(l.rules, func(other *rule) bool { return other.changes() && r.overlaps(other) })
}

// noRoomForCopies reports whether the rules that stay fill the balancer's quota.
func (p *planner) noRoomForCopies(b *balancer) bool {
	staying := 0
	for _, l := range valueOr(b.live, liveBalancer{}).listeners {
		for _, r := range l.rules {
			if _, goes := p.fates[r.arn]; !goes && r.warms == "" {
				staying++
			}
		}
	}
	most, known := p.account.limits[ruleLimit]
	return known && b.kind() == Application && staying >= most
}

// warnOfEditsInPlace is for the edits that should have been made on a copy.
func (l *listener) warnOfEditsInPlace() {
	for _, r := range l.rules {
		if !r.edited() || l.editable(r) {
			continue
		}
		hazard := graph.Hazard{
			Kind: graph.TrafficGap, Objects: []graph.ID{r.ID},
			Reason: "other changes touch its requests, and the quota has no spare rule to build it anew beside the old one; apply its edit alone to avoid that",
		}
		if !r.rematched() {
			hazard.Hosts, hazard.Paths = r.now.hosts, r.now.paths
		}
		r.entry.hazards = append(r.entry.hazards, hazard)
	}
}

// rebuild turns an edit into a new rule and the deletion of the old.
func (p *planner) rebuild(l *listener, r *rule) {
	old := &rule{Object: p.retiringRule(r.live), listener: l}
	old.attach(p, r.live)
	old.now = old.was
	if p.ruleRouter(r).shifts() {
		p.refuseShift(r.ID, true)
	}
	if r.live.adopted {
		p.problems.Add(string(r.ID), "it cannot be adopted and edited at once, because other changes touch the same requests", "declare it as it is now, and change it in a later apply")
	}
	r.live, r.arn, r.LiveID, r.Why, r.was, r.original = nil, "", "", old.Why, r.now, old
	l.rules = append(l.rules, old)
}
