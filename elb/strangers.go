package elb

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// describeStrangers gives other owners' balancers and groups their names and their share of the quotas.
func (p *planner) describeStrangers() (objects []provider.Object) {
	add := func(kind graph.Kind, r *resource, uses []graph.Use, in network) {
		id := p.ID(graph.Key{Kind: kind, Name: r.name}, r.arn)
		objects = append(objects, provider.Object{ID: id, Live: merge(in.facts(id), graph.Facts{Claims: p.nameClaim(kind, r.name, id), Uses: uses})})
	}
	for _, b := range p.account.balancers {
		if shared := p.balancerByARN[b.arn]; !b.ours() && shared != nil {
			objects = append(objects, provider.Object{ID: shared.ID, Live: graph.Facts{Gives: b.network().facts(shared.ID).Gives}})
		}
		if !b.ours() {
			add(balancerKind, &b.resource, p.use(balancerLimit.of(b.kind()), nil, 1), b.network())
		}
	}
	for _, g := range p.account.groups {
		if !g.ours() {
			add(groupKind, &g.resource, append(p.use(groupLimit, nil, 1), p.useIfAttached(attachedGroupLimit, g, 1)...), network{addressing: IPv4Only})
		} else if len(g.foreignUsers) > 0 {
			objects = append(objects, p.describeForeignUse(p.groupByARN[g.arn]))
		}
	}
	return objects
}

// describeForeignUse stands for the other owners who forward to one of the stack's groups.
func (p *planner) describeForeignUse(g *group) provider.Object {
	id := p.ID(graph.Key{Kind: "user-of", Name: g.label}, slices.Min(g.live.foreignUsers))
	facts := gives(checked(g.ID))
	if g.live.foreignBalancer {
		facts = merge(facts, boundTo(g, id))
	}
	return provider.Object{ID: id, Live: facts}
}

// noteLastingUsers finds the groups that keep their requests although no wanted rule names
// them: those of a held balancer, and those that other owners use.
func (p *planner) noteLastingUsers() {
	for _, g := range p.groups {
		if g.spec == nil || g.live == nil || !g.live.serving {
			continue
		}
		on := p.attachedTo(g.live)
		g.forwarded = g.forwarded || len(g.live.foreignUsers) > 0 || on != nil && on.Role == provider.Held
	}
}

// strangerOn refuses a deletion that would take another owner's listener or rule along.
func strangerOn(deleted graph.ID, l *liveListener) *provider.Problem {
	stranger := &l.resource
	if at := slices.IndexFunc(l.rules, func(r *liveRule) bool { return !r.ours() && r.warms == "" }); l.ours() && at >= 0 {
		stranger = &l.rules[at].resource
	}
	if at := slices.IndexFunc(l.extras, func(arn string) bool { return l.entryKeys[arn] == graph.Key{} }); stranger.ours() && at >= 0 {
		return &provider.Problem{Path: string(deleted), Rule: "deleting it would take away the certificate " + l.extras[at] + ", which another stack has added", Fix: "have that stack take it off first"}
	}
	if stranger.ours() {
		return nil
	}
	return &provider.Problem{
		Path: string(deleted), Rule: fmt.Sprintf("deleting it would also delete %s, which belongs to %s", stranger.arn, stranger.tags.Owner()),
		Fix: "have its owner remove that, or declare it with Adopt if no stack owns it",
	}
}

func strangerOnAny(b *balancer) *provider.Problem {
	for _, l := range b.live.listeners {
		if problem := strangerOn(b.ID, l); problem != nil {
			return problem
		}
	}
	return nil
}

// confirmNoNewListeners looks again before a deletion, which can come long after the plan.
func (p *planner) confirmNoNewListeners(ctx context.Context, b *balancer) error {
	now, err := p.client.listeners(ctx, b.address.ARN)
	for _, found := range now {
		at := slices.IndexFunc(b.listeners, func(l *listener) bool { return l.arn == aws.ToString(found.ListenerArn) })
		if at < 0 {
			return appeared(found.ListenerArn)
		}
		if err := p.confirmNoNewRules(ctx, b.listeners[at]); err != nil {
			return err
		}
	}
	return unlessGone(err)
}

func (p *planner) confirmNoNewRules(ctx context.Context, l *listener) error {
	if !l.balancer.live.hasRules() {
		return nil
	}
	now, err := p.client.rules(ctx, l.arn)
	for _, found := range now {
		if !slices.ContainsFunc(l.rules, func(r *rule) bool { return r.arn == aws.ToString(found.RuleArn) }) {
			return appeared(found.RuleArn)
		}
	}
	return unlessGone(err)
}

func appeared(arn *string) error {
	return fmt.Errorf("%s was added since the plan, and would be deleted too; plan again", aws.ToString(arn))
}
