package elb

import (
	"context"
	"fmt"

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
	// written has the weights that the run has sent, if a deployer also sets them.
	written []map[string]int
}

func (p *planner) listenerRouter(l *listener) *router {
	x := &router{id: l.ID, listener: l, arn: &l.arn, tags: valueOr(l.live, liveListener{}).tags, was: l.was, now: l.now, declared: l.spec.Default, entry: &l.entry}
	x.write = func(ctx context.Context, env provider.Env, a action) error {
		actions, err := p.wireAction(ctx, env, x, a)
		if err != nil {
			return err
		}
		return send(ctx, p.client, p.client.elb.ModifyListener, &elbv2.ModifyListenerInput{ListenerArn: &l.arn, DefaultActions: actions})
	}
	return x
}

func (p *planner) ruleRouter(r *rule) *router {
	x := &router{id: r.ID, listener: r.listener, arn: &r.arn, tags: r.live.tags, was: r.was.action, now: r.now.action, declared: valueOr(r.spec, Rule{}).Action, entry: &r.entry}
	x.write = func(ctx context.Context, env provider.Env, a action) error {
		actions, err := p.wireAction(ctx, env, x, a)
		if err != nil {
			return err
		}
		in := &elbv2.ModifyRuleInput{RuleArn: &r.arn, Actions: actions}
		if len(a.shares) == 0 && len(r.live.transforms) > 0 {
			in.ResetTransforms = new(true) // only a forward takes any
		}
		return send(ctx, p.client, p.client.elb.ModifyRule, in)
	}
	return x
}

func (x *router) writing(a action) provider.Run {
	return func(ctx context.Context, env provider.Env) error { return x.write(ctx, env, a) }
}

// keepTags leaves to the steps that write the action the tags which describe it.
func (x *router) keepTags(want tagging.Set) {
	if x.now.secret() != "" {
		keepTags(want, x.tags, secretTag)
	}
	if x.offers() {
		delete(want, offeredTag)
		keepTags(want, x.tags, offeredTag)
	}
	if x.shifts() {
		keepTags(want, x.tags, shiftTag, shiftFromTag)
	}
}

// route resolves a declared action, and notes which groups it sends requests to.
func (p *planner) route(a Action, l *listener, key graph.Key) action {
	resolved := wantedAction(a, func(name string) *group { return p.groupFor(name, l.balancer) })
	if a.hasDeployer() {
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
		if g.spec == nil && !l.spec.Protocol.takes(g) {
			p.problems.Add(string(l.ID), fmt.Sprintf("the hold keeps requests on %s, and %s listeners cannot forward to it", g.ID, l.spec.Protocol),
				"change the listener's protocol when you lift the hold")
		}
		if g.spec == nil && g.sticky() && len(resolved.shares) > 1 && resolved.stickiness == 0 {
			p.problems.Add(string(l.ID), "the hold keeps requests on "+string(g.ID)+", which is sticky, and a forward that shares them is not",
				"make the forward sticky until the hold is lifted")
		}
	}
	return p.withIdleSides(resolved, l)
}
