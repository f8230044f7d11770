package elb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const targetsPerCall = 200

// endpoint identifies a target. AWS fills in the group's port, so only a function has none.
type endpoint struct {
	id   string
	port int
}

func (e endpoint) String() string {
	if e.port == 0 {
		return e.id
	}
	return e.id + ":" + strconv.Itoa(e.port)
}

// endpoint has a balancer of the Spec's by its name, since it may have no ARN yet.
func (g *TargetGroup) endpoint(t Target) endpoint {
	return endpoint{cmp.Or(t.Balancer, canonicalAddress(t.ID)), cmp.Or(t.Port, g.Port)}
}

// endpoints lists the targets that a group has when the run ends, as far as the stack knows.
func (g *group) endpoints() []endpoint {
	if g.spec == nil || g.spec.ExternalTargets {
		return valueOr(g.live, liveGroup{}).health.endpoints()
	}
	var endpoints []endpoint
	for _, t := range g.spec.Targets {
		endpoints = append(endpoints, g.resolve(t))
	}
	return sortedSet(endpoints, endpoint.String)
}

// resolve reads a target balancer's ARN, which a running step knows.
func (g *group) resolve(t Target) endpoint {
	e := g.spec.endpoint(t)
	if g.behind != nil {
		e.id = cmp.Or(g.behind.address.ARN, e.id)
	}
	return e
}

func (g *group) targetChanges() (joining []Target, leaving []endpoint) {
	if g.spec.ExternalTargets {
		return nil, nil
	}
	registered, declared := valueOr(g.live, liveGroup{}).health, map[endpoint]bool{}
	for _, t := range g.spec.Targets {
		declared[g.resolve(t)] = true
		if _, has := registered[g.resolve(t)]; !has {
			joining = append(joining, t)
		}
	}
	slices.SortFunc(joining, func(a, b Target) int { return cmp.Compare(g.spec.endpoint(a).String(), g.spec.endpoint(b).String()) })
	return joining, slices.DeleteFunc(registered.endpoints(), func(e endpoint) bool { return declared[e] })
}

func (e endpoint) wire() types.TargetDescription {
	d := types.TargetDescription{Id: &e.id}
	if e.port != 0 {
		d.Port = new(int32(e.port))
	}
	return d
}

func targetDiff(e endpoint, from, to string) provider.Diff {
	return provider.Diff{Field: "Targets[" + e.String() + "]", From: from, To: to}
}

// usualRegistration ranks a registration with a new rule, which its listener's opening follows.
// The two then take turns, and each draws on a token bucket of its own.
const usualRegistration = 2 * time.Second

// register has a diff for each target, so that approval covers exactly those.
func (p *planner) register(g *group, targets []Target) provider.Step {
	step := provider.Step{State: graph.State{Name: "register"}, Estimate: usualRegistration}
	for _, t := range targets {
		step.Diffs = append(step.Diffs, targetDiff(g.spec.endpoint(t), "", "registered"))
	}
	step.Run = func(ctx context.Context, _ provider.Env) error {
		var all []types.TargetDescription
		for _, t := range targets {
			d := g.resolve(t).wire()
			if t.OutsideVPC {
				d.AvailabilityZone = new("all")
			}
			if t.QUICServerID != "" {
				d.QuicServerId = &t.QUICServerID
			}
			all = append(all, d)
		}
		return inBatches(all, func(batch []types.TargetDescription) error {
			return send(ctx, p.client, p.client.elb.RegisterTargets, &elbv2.RegisterTargetsInput{TargetGroupArn: &g.arn, Targets: batch})
		})
	}
	return step
}

func (p *planner) deregister(g *group, targets []endpoint) provider.Step {
	step := provider.Step{State: graph.State{Name: "deregister"}}
	var all []types.TargetDescription
	for _, e := range targets {
		step.Diffs, all = append(step.Diffs, targetDiff(e, "registered", "")), append(all, g.live.descriptions[e])
	}
	step.Run = func(ctx context.Context, _ provider.Env) error {
		return inBatches(all, func(batch []types.TargetDescription) error {
			return send(ctx, p.client, p.client.elb.DeregisterTargets, &elbv2.DeregisterTargetsInput{TargetGroupArn: &g.arn, Targets: batch})
		})
	}
	return step
}

func inBatches(all []types.TargetDescription, write func([]types.TargetDescription) error) error {
	for batch := range slices.Chunk(all, targetsPerCall) {
		if err := write(batch); err != nil {
			return err
		}
	}
	return nil
}

// behindFacts is what holds while one of the stack's balancers is a group's target: AWS deletes
// neither it nor its listener on that port. One that is new or on its way out must also serve.
func behindFacts(b *balancer, port int, serving bool) (facts graph.Facts) {
	if b == nil {
		return facts
	}
	for _, l := range b.listeners {
		if l.port == port {
			facts = needs(exists(l.ID))
		}
	}
	if serving {
		return merge(facts, needs(provider.Usable(b.ID)))
	}
	return facts
}

// liveBehindFacts is that for the balancer which is registered now.
func (p *planner) liveBehindFacts(g *group) (facts graph.Facts) {
	if g.live == nil || TargetType(g.live.TargetType) != BalancerTarget {
		return facts
	}
	for _, e := range g.live.health.endpoints() {
		if b := p.balancerByARN[e.id]; b != nil && b.Role != provider.Foreign {
			facts = merge(facts, behindFacts(b, e.port, b.spec == nil))
		}
	}
	return facts
}

// checkFronts refuses what the groups before a live balancer cannot follow.
func (p *planner) checkFronts(b *balancer) {
	if b.live == nil || b.Role == provider.Foreign {
		return
	}
	fronts, arriving := map[*balancer]bool{}, false
	for _, g := range p.groups {
		registered := g.live != nil && slices.ContainsFunc(g.live.health.endpoints(), func(e endpoint) bool { return e.id == b.live.arn })
		if front := p.countsOn(g); front != nil && (registered || g.behind == b) {
			fronts[front], arriving = true, arriving || !registered
		}
		switch {
		case !registered || b.Role != provider.Retiring:
		case g.Role == provider.Held:
			p.problems.Add(string(b.ID), "it would be deleted, and is the target of "+string(g.ID)+", which is held", "give it the same Hold")
		case b.successor != nil && b.successor.PhysicalName == b.PhysicalName && p.groupByName[g.Key.Name] != nil:
			p.problems.Add(string(b.ID), "it cannot be replaced under its pinned name while it is the target of "+string(g.ID), "give its successor another PhysicalName, or none")
		}
	}
	if arriving && len(fronts) > maxFronts {
		p.problems.Add(string(b.ID), fmt.Sprintf("for a time it would be the target of %d Network Load Balancers, and AWS allows %d", len(fronts), maxFronts),
			"take it from one of them in an apply of its own")
	}
}
