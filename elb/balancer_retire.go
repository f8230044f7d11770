package elb

import (
	"context"
	"fmt"
	"slices"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const defaultDrain = Duration(10 * time.Minute)

// successorOf finds who takes a retiring balancer's clients. One that left the Spec
// has a successor too, if a group that it serves goes on behind another balancer.
func (p *planner) successorOf(old *balancer) *balancer {
	if next := p.balancerByName[old.Key.Name]; next != nil {
		return next
	}
	for _, g := range p.account.groups {
		if f, retires := p.fates[g.arn]; retires && f.lineage.Declared != nil && slices.Contains(g.LoadBalancerArns, old.LiveID) {
			return p.balancerByName[f.lineage.Declared.Owner.Name]
		}
	}
	return nil
}

// handsOver reports whether this run moves the balancer's clients, or gives them up.
func (b *balancer) handsOver() bool {
	return b.successor != nil && b.live.tags[movedTag] == "" && b.retiree.Hold != HoldBeforeShift
}

func (b *balancer) failed() bool {
	return stateOf(b.live.LoadBalancer) == types.LoadBalancerStateEnumFailed
}

// deletion is the batch of a balancer's or listener's delete, which takes all under it along.
func deletion(id graph.ID) string { return "delete " + string(id) }

func (p *planner) describeOldBalancer(b *balancer, standing graph.Facts) provider.Object {
	o := b.Object
	o.Live = merge(standing, gives(provider.Usable(b.ID)))
	var rename []provider.Step
	if b.successor != nil && b.Key.Name == b.successor.Key.Name {
		rename = p.renameStep(&b.live.resource, b.Key.Name, o.Live)
	}
	if o.Role == provider.Held {
		o.Paths = [][]provider.Step{append(rename, p.moveClients(b, readTimer(b.live.tags, retireTag), o.Live)...)}
		return o
	}
	o.Paths = [][]provider.Step{slices.Concat(rename, p.retireBalancer(b, standing))}
	// The fallback must not be a way around the wait for the successor, so it is offered
	// only where something that the successor needs can be in the way.
	if b.successor != nil && p.crowds(b) {
		o.Paths = append(o.Paths, slices.Concat(rename, p.deleteBalancer(b, o.Live, b.hastyHazards())))
	}
	for _, path := range o.Paths {
		path[0].Refusal = p.undeletable(b)
	}
	return o
}

// retireBalancer drains a replaced balancer even without a cutover, since objects that
// referred to it may have clients with its name in their caches. It is no longer
// usable by then, so the drain starts after all of those have moved.
func (p *planner) retireBalancer(b *balancer, standing graph.Facts) []provider.Step {
	if b.successor == nil {
		return p.deleteBalancer(b, standing, nil)
	}
	if b.handsOver() {
		standing = merge(standing, needs(provider.Usable(b.successor.ID)))
	}
	drain := readTimer(b.live.tags, retireTag)
	steps := p.moveClients(b, drain, standing)
	var hazards []graph.Hazard
	if len(steps) == 0 && b.handsOver() && !b.failed() {
		hazards = []graph.Hazard{b.hazard(graph.AddressLoss, "its DNS name goes with it; move its clients in elb.Options.Cutover, or keep it with a Hold")}
	}
	if len(steps) == 0 && !drain.started() {
		steps = append(steps, p.startDrain(drain, b.drainTime(), &b.LiveID, nil, standing))
	}
	return slices.Concat(steps, []provider.Step{drainStep(drain, standing)}, p.deleteBalancer(b, standing, hazards))
}

// drainTime is nothing for a failed balancer, which has never served.
func (b *balancer) drainTime() time.Duration {
	if b.failed() {
		return 0
	}
	return time.Duration(valueOr(b.successor.spec.Drain, defaultDrain))
}

func (b *balancer) hastyHazards() (hazards []graph.Hazard) {
	if b.failed() {
		return nil
	}
	if b.handsOver() {
		hazards = append(hazards, b.hazard(graph.AddressLoss, "its DNS name goes before there is another to move its clients to"))
	}
	return append(hazards, b.hazard(graph.Outage, "it must be deleted before its successor can be built, because of a pinned name or a full quota"))
}

// crowds reports whether the successor, or one of its groups, is still to be made.
func (p *planner) crowds(old *balancer) bool {
	return old.successor.live == nil || slices.ContainsFunc(p.groups, func(g *group) bool { return g.balancer == old.successor && g.live == nil })
}

func (b *balancer) hazard(kind graph.HazardKind, reason string) graph.Hazard {
	return graph.Hazard{Kind: kind, Objects: []graph.ID{b.ID}, Hosts: []string{b.address.DNSName}, Reason: reason}
}

// moveClients calls the cutover function, if there is one and it is due, and records that.
func (p *planner) moveClients(b *balancer, drain *timer, facts graph.Facts) []provider.Step {
	if !b.handsOver() || p.options.Cutover == nil {
		return nil
	}
	next := b.successor
	return []provider.Step{{
		State: graph.State{Name: "cutover", Facts: merge(facts, gives(provider.Usable(b.ID)), needs(provider.Usable(next.ID)))},
		Wait:  true,
		Run: func(ctx context.Context, _ provider.Env) error {
			return p.options.Cutover(ctx, Move{Name: next.spec.Name, From: b.address, To: next.address})
		},
	}, p.startDrain(drain, b.drainTime(), &b.LiveID, tagSet{movedTag: "true"}, facts)}
}

func (p *planner) deleteBalancer(b *balancer, facts graph.Facts, hazards []graph.Hazard) (steps []provider.Step) {
	if b.live.deletionProtection {
		steps = append(steps, p.setProtection(b, false, facts))
	}
	return append(steps, provider.Step{
		State: graph.State{Name: "delete", Batch: deletion(b.ID), Hazards: hazards},
		Run: func(ctx context.Context, _ provider.Env) error {
			return remove(ctx, p.client, p.client.elb.DeleteLoadBalancer, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: &b.address.ARN})
		},
	})
}

func (p *planner) undeletable(b *balancer) *provider.Problem {
	for _, l := range b.live.listeners {
		if problem := strangerOn(b.ID, l); problem != nil {
			return problem
		}
	}
	declared := p.balancerByName[b.Key.Name]
	if b.live.deletionProtection && (declared == nil || valueOr(declared.spec.DeletionProtection, true)) {
		return &provider.Problem{
			Path: string(b.ID), Rule: "it has deletion protection, and would be deleted: " + b.Why,
			Fix: "declare it with DeletionProtection set to false, and apply that",
		}
	}
	return nil
}

// strangerOn refuses a deletion that would take another owner's listener or rule along.
func strangerOn(deleted graph.ID, l *liveListener) *provider.Problem {
	stranger := &l.resource
	if at := slices.IndexFunc(l.rules, func(r *liveRule) bool { return !r.ours() && r.warms == "" }); l.ours() && at >= 0 {
		stranger = &l.rules[at].resource
	}
	if stranger.ours() {
		return nil
	}
	return &provider.Problem{
		Path: string(deleted), Rule: fmt.Sprintf("deleting it would also delete %s, which belongs to %s", stranger.arn, stranger.tags.owner()),
		Fix: "have its owner remove that, or declare it with Adopt",
	}
}
