package elb

import (
	"context"
	"slices"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// router is a rule or a listener, as far as its action goes.
type router struct {
	id       graph.ID
	listener *listener
	arn      *string
	tags     tagging.Set // the live ones
	was, now action
	declared Action
	entry    *gate
	// write changes the action and nothing else.
	write func(context.Context, provider.Env, action) error
}

func (p *planner) listenerRouter(l *listener) *router {
	return &router{
		id: l.ID, listener: l, arn: &l.arn, tags: valueOr(l.live, liveListener{}).tags, was: l.was, now: l.now, declared: l.spec.Default, entry: &l.entry,
		write: func(ctx context.Context, env provider.Env, a action) error {
			return send(ctx, p.client, p.client.elb.ModifyListener, &elbv2.ModifyListenerInput{ListenerArn: &l.arn, DefaultActions: a.wire(env)})
		},
	}
}

func (p *planner) ruleRouter(r *rule) *router {
	return &router{
		id: r.ID, listener: r.listener, arn: &r.arn, tags: r.live.tags, was: r.was.action, now: r.now.action, declared: valueOr(r.spec, Rule{}).Action, entry: &r.entry,
		write: func(ctx context.Context, env provider.Env, a action) error {
			in := &elbv2.ModifyRuleInput{RuleArn: &r.arn, Actions: a.wire(env)}
			if len(a.shares) == 0 && len(r.live.transforms) > 0 {
				in.ResetTransforms = new(true) // only a forward takes any
			}
			return send(ctx, p.client, p.client.elb.ModifyRule, in)
		},
	}
}

func (x *router) writing(a action) provider.Run {
	return func(ctx context.Context, env provider.Env) error { return x.write(ctx, env, a) }
}

// keepTags leaves to the steps that write the action the tags which describe it.
func (x *router) keepTags(want tagging.Set) {
	if x.now.secret() != "" {
		keepTags(want, x.tags, secretTag)
	}
	if x.shifts() {
		keepTags(want, x.tags, shiftTag, shiftFromTag)
	}
}

// route resolves a declared action, and notes which groups it sends requests to.
func (p *planner) route(a Action, l *listener, key graph.Key) action {
	resolved := wantedAction(a, func(name string) *group { return p.groupFor(name, l.balancer) })
	if a.Forward != nil && a.Forward.ExternalWeights {
		resolved.forward = p.deployersShares(resolved.forward, l, key)
	}
	for _, s := range resolved.shares {
		g := s.group
		if g.named = true; s.weight > 0 {
			g.forwarded = true
		}
		if g.host == nil && s.weight > 0 {
			g.host = l
		}
		if g.spec == nil && g.sticky() && len(resolved.shares) > 1 && resolved.stickiness == 0 {
			p.problems.Add(string(l.ID), "the hold keeps requests on "+string(g.ID)+", which is sticky, and a forward that shares them is not",
				"make the forward sticky until the hold is lifted")
		}
	}
	return p.withIdleSides(resolved, l)
}

// deployersShares returns the shares that the object, or the one that it replaces, has now. A
// deployer also takes groups out. Any share of a group that is not declared is drift.
func (p *planner) deployersShares(declared forward, l *listener, key graph.Key) forward {
	lineage := p.lineages[key]
	former := lineage.Survivor
	if former == nil && len(lineage.Retiring) > 0 {
		former = lineage.Retiring[0].Generation
	}
	if former == nil {
		return declared
	}
	kept := forward{stickiness: declared.stickiness}
	for _, s := range readAction(p.account.actions[former.ID], p.groupAt).shares {
		if !slices.ContainsFunc(declared.shares, func(d share) bool { return d.group.Key == s.group.Key }) {
			return declared
		}
		g := p.groupFor(s.group.Key.Name, l.balancer)
		if at := slices.IndexFunc(kept.shares, func(other share) bool { return other.group == g }); at >= 0 {
			kept.shares[at].weight += s.weight // of two generations
		} else {
			kept.shares = append(kept.shares, share{g, s.weight})
		}
	}
	if len(kept.shares) == 0 {
		return declared
	}
	return kept.normal()
}
