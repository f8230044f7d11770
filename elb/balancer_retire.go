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
	_, left := b.live.tags.retireAfter()
	return b.successor != nil && !left && b.retiree.Hold != HoldBeforeShift
}

// deletion is the batch of a balancer's or listener's delete, which takes all under it along.
func deletion(id graph.ID) string { return "delete " + string(id) }

func (p *planner) describeOldBalancer(b *balancer, standing graph.Facts) provider.Object {
	o := b.Object
	o.Live = merge(standing, gives(provider.Usable(b.ID)))
	_, left := b.live.tags.retireAfter()
	cutover := b.handsOver() && p.options.Cutover != nil
	mark := newRetireMark(b.live.tags)

	var rename, path []provider.Step
	if b.successor != nil && b.Key.Name == b.successor.Key.Name {
		rename = p.renameStep(&b.live.resource, b.Key.Name, o.Live)
	}
	path = slices.Clone(rename)
	if cutover {
		path = append(path, p.cutover(b, o.Live), p.markStep(b.LiveID, mark, time.Duration(valueOr(b.successor.spec.Drain, defaultDrain)), o.Live))
	}
	if o.Role == provider.Held {
		o.Paths = [][]provider.Step{path}
		return o
	}
	if b.successor != nil && (cutover || left) {
		path = append(path, drainStep(mark, o.Live))
	}

	var hazards, hasty []graph.Hazard
	if b.handsOver() && stateOf(b.live.LoadBalancer) != types.LoadBalancerStateEnumFailed {
		if !cutover {
			hazards = []graph.Hazard{b.hazard(graph.AddressLoss, "its DNS name goes with it; move its clients in elb.Options.Cutover, or keep it with a Hold")}
		}
		hasty = []graph.Hazard{b.hazard(graph.AddressLoss, "its DNS name goes before there is another to move its clients to")}
	}
	if stateOf(b.live.LoadBalancer) != types.LoadBalancerStateEnumFailed {
		hasty = append(hasty, b.hazard(graph.Outage, "it must be deleted before its successor can be built, because of a pinned name or a full quota"))
	}
	var after graph.Facts
	if b.handsOver() {
		after = needs(provider.Usable(b.successor.ID))
	}
	o.Paths = [][]provider.Step{append(path, p.deleteBalancer(b, o.Live, after, hazards)...)}
	// The fallback must not be a way around the wait for the successor, so it is offered
	// only where something that the successor needs can be in the way.
	if b.successor != nil && p.crowds(b) {
		o.Paths = append(o.Paths, append(rename, p.deleteBalancer(b, o.Live, graph.Facts{}, hasty)...))
	}
	for _, path := range o.Paths {
		path[0].Refusal = p.undeletable(b)
	}
	return o
}

// crowds reports whether the successor, or one of its groups, is still to be made.
func (p *planner) crowds(old *balancer) bool {
	return old.successor.live == nil || slices.ContainsFunc(p.groups, func(g *group) bool { return g.balancer == old.successor && g.live == nil })
}

func (b *balancer) hazard(kind graph.HazardKind, reason string) graph.Hazard {
	return graph.Hazard{Kind: kind, Objects: []graph.ID{b.ID}, Hosts: []string{b.address.DNSName}, Reason: reason}
}

func (p *planner) cutover(b *balancer, facts graph.Facts) provider.Step {
	next := b.successor
	return provider.Step{
		State: graph.State{Name: "cutover", Facts: merge(facts, needs(provider.Usable(next.ID)))},
		Wait:  true,
		Run: func(ctx context.Context, _ provider.Env) error {
			return p.options.Cutover(ctx, Move{Name: next.spec.Name, From: b.address, To: next.address})
		},
	}
}

func (p *planner) deleteBalancer(b *balancer, before, after graph.Facts, hazards []graph.Hazard) (steps []provider.Step) {
	if b.live.deletionProtection {
		steps = append(steps, p.setProtection(b, false, merge(before, after)))
	}
	return append(steps, provider.Step{
		State: graph.State{Name: "delete", Facts: after, Batch: deletion(b.ID), Hazards: hazards},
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
