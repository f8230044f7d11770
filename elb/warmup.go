package elb

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

const (
	warmUpKind graph.Kind = "warm-up-rule"
	// warmUpPriority is far from assigned priorities, and from the last, which people like for a catch-all.
	warmUpPriority = maxPriority - 100
)

// unmatchable are a warm-up rule's conditions. Any client can send any host, but none
// can connect from an address that is reserved for documentation.
func unmatchable() []types.RuleCondition {
	return append(match{hosts: []string{"warm-up.interlock.invalid"}}.wire(), types.RuleCondition{
		Field: new("source-ip"), SourceIpConfig: &types.SourceIpConditionConfig{Values: []string{"192.0.2.0/32"}},
	})
}

// A warm-up rule has its group's key, so that it is in any part that the group is in.
func (p *planner) warmUpObject(g *group, suffix string) provider.Object {
	return provider.Object{
		ID: p.ID(graph.Key{Kind: warmUpKind, Name: g.Key.Name}, suffix), Key: g.Key, Role: provider.Helper,
		Why: "no request matches it, and it has AWS check the targets of " + string(g.ID),
	}
}

// recogniseWarmUp takes up a warm-up rule that an earlier run left.
func (p *planner) recogniseWarmUp(r *rule) {
	r.warms = &group{Object: provider.Object{Key: groupKey(r.live.warms)}}
	if shares := r.was.action.shares; len(shares) == 1 && shares[0].group.Role != provider.Foreign {
		r.warms = shares[0].group
	}
	r.Object = p.warmUpObject(r.warms, r.live.name)
	r.LiveID = r.arn
}

// placeWarmUps gives a warm-up rule to each group that may have to be checked while no
// real rule names it.
func (p *planner) placeWarmUps() {
	has := map[*group]bool{}
	for _, b := range p.balancers {
		for _, l := range b.listeners {
			for _, r := range l.rules {
				has[r.warms] = has[r.warms] || l.spec != nil
			}
		}
	}
	// Where priorities are scarce, those that are sure to need one come first.
	sure := func(g *group) bool { return g.keptWarm || g.awaited && !g.keepsRequests() }
	others := slices.DeleteFunc(slices.Clone(p.groups), sure)
	for _, g := range append(slices.DeleteFunc(slices.Clone(p.groups), func(g *group) bool { return !sure(g) }), others...) {
		if g.balancer == nil || g.carried || g.balancer.atZero && (g.keptWarm || g.balancer.kind() != Application) {
			continue
		}
		p.findWarmHost(g)
		needsChecks := sure(g) || g.keepsRequests()
		if has[g] || g.host == nil || !needsChecks {
			continue
		}
		l := g.host
		priority, found := l.free(0, warmUpPriority)
		if !found && sure(g) {
			p.problems.Add(string(g.ID), fmt.Sprintf("it must pass its health checks behind a rule of its own before it gets requests, and %s has no free priority from %d to %d for that", l.ID, l.first, l.last),
				"widen the range, or change fewer groups in one apply")
		}
		if !found {
			continue
		}
		suffix := ""
		if g.spec == nil {
			suffix = g.PhysicalName
		}
		b := behaviour{action: action{forward: forward{shares: []share{{g, 1}}}}}
		l.rules = append(l.rules, &rule{Object: p.warmUpObject(g, suffix), listener: l, warms: g, was: b, now: b, from: priority, to: priority})
	}
}

// underHold reports whether a group is one of the two sides of a hold on its balancer. An old one
// that a stopped run left without targets or a rule is no side to go back to.
func (p *planner) underHold(g *group) bool {
	if g.spec == nil && len(g.live.health) == 0 && !g.live.named && !g.live.warming {
		return false
	}
	return slices.ContainsFunc(p.lineages[g.Key].Retiring, func(r *graph.Retiree) bool { return r.Hold != "" && p.groupByARN[r.ID].balancer == g.balancer })
}

// keepWarm keeps the idle side of a hold healthy, so that releasing the hold, or
// going back, waits for nothing.
func (g *group) keepWarm() {
	g.keptWarm, g.awaited = true, g.spec != nil && len(g.spec.Targets) > 0
}

func (p *planner) findWarmHost(g *group) {
	if g.forwarded || !p.underHold(g) {
		return
	}
	if at := slices.IndexFunc(g.balancer.listeners, func(l *listener) bool { return l.spec != nil && l.spec.Protocol.takes(g) }); at >= 0 {
		g.host = g.balancer.listeners[at]
		g.keepWarm()
	}
}

func (p *planner) warmUpPaths(r *rule, renumber []provider.Step) [][]provider.Step {
	g := r.warms
	if r.live != nil {
		if g.keptWarm && r.listener.spec != nil {
			return [][]provider.Step{renumber}
		}
		return [][]provider.Step{append(renumber, p.deleteRule(r))}
	}
	tags := tagging.Wanted(p.stack, "", false, nil)
	tags[warmsTag] = g.PhysicalName
	create := p.createRule(r, unmatchable(), tags)
	create.Diffs = nil
	switch {
	case g.keptWarm:
		return [][]provider.Step{{create}}
	case g.awaited && (g.live == nil || len(g.live.LoadBalancerArns) == 0):
		if r.listener.balancer.atZero {
			return [][]provider.Step{{create, p.deleteRule(r)}, nil}
		}
		return [][]provider.Step{{create, p.deleteRule(r)}}
	}
	// Real rules can usually hand the group on without a break, but two that swap groups cannot.
	return [][]provider.Step{nil, {create, p.deleteRule(r)}}
}
