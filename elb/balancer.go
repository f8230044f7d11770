package elb

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

const usualProvisioning = 3 * time.Minute

// balancer is one generation, live or still to be made.
type balancer struct {
	provider.Object
	address Address
	live    *liveBalancer
	// spec is nil for a retiring or held generation, which has a retiree instead.
	spec    *LoadBalancer
	retiree *graph.Retiree
	// successor takes this one's clients.
	successor    *balancer
	predecessors []*balancer

	// leaving has the hosts that move away, and arriving says that other clients may come in the same run.
	leaving  []departure
	arriving bool

	listeners []*listener
	atZero    bool              // its groups are warmed at weight 0
	parts     []graph.Condition // each given by a listener, rule or group that is as declared
	changing  bool              // some part has steps
}

func (p *planner) findBalancers() {
	live := map[string]*liveBalancer{}
	for _, b := range p.account.balancers {
		live[b.arn] = b
	}
	add := func(b *balancer) {
		if b.live = live[b.LiveID]; b.live != nil {
			b.address, p.balancerByARN[b.LiveID] = addressOf(b.live.LoadBalancer), b
		}
		p.balancers = append(p.balancers, b)
	}
	for i := range p.spec.LoadBalancers {
		spec := &p.spec.LoadBalancers[i]
		p.balancerByName[spec.Name] = &balancer{Object: p.Wanted(p.lineages[balancerKey(spec.Name)]), spec: spec}
		add(p.balancerByName[spec.Name])
	}
	for _, l := range p.Lineages() {
		for _, r := range l.Retiring {
			if l.Kind != balancerKind {
				break
			}
			b := &balancer{Object: p.Retiring(l, r), retiree: r}
			add(b)
			if b.successor = p.successorOf(b); b.successor != nil {
				b.successor.predecessors = append(b.successor.predecessors, b)
			}
		}
	}
	p.findSharedBalancers()
	for _, b := range p.balancers {
		b.atZero = p.warmsAtZero(b)
	}
}

func (b *balancer) kind() BalancerType {
	if b.live != nil {
		return b.live.kind()
	}
	return b.spec.kind()
}

func (p *planner) describeBalancer(b *balancer) provider.Object {
	existing := merge(gives(exists(b.ID)), graph.Facts{Claims: p.nameClaim(balancerKind, b.PhysicalName, b.ID), Uses: p.use(balancerLimit.of(b.kind()), nil, 1)})
	if b.spec == nil {
		return p.describeOldBalancer(b, merge(existing, b.live.network().facts(b.ID)))
	}
	o, standing, attributes := b.Object, merge(existing, b.spec.network().facts(b.ID)), b.spec.attributes()
	var live *resource
	if b.live != nil {
		live = &b.live.resource
	}
	tags := tagging.Wanted(p.stack, b.spec.Name, b.spec.Protect, b.spec.Tags)
	attributes.keepRecord(tags, live)
	indexed := p.indexTags(tags, live, b.PhysicalName, true)
	var path []provider.Step
	if b.live == nil {
		path = append(path, p.createBalancer(b, tags, merge(standing, indexed)))
	} else {
		o.Live = merge(existing, b.live.network().facts(b.ID))
		moves := p.networkSteps(b, existing)
		noting, noted := p.noteIdle(b, tags, o.Live)
		if path = slices.Concat(noting, p.retagStep(b.live.arn, noted, tags, merge(o.Live, indexed)), moves); len(moves) == 0 {
			standing = o.Live
		}
	}
	path = append(path, p.setAttributes(p.client.balancerAttributes(), &b.address.ARN, live, attributes, standing)...)
	if b.live == nil || !active(b.live.LoadBalancer) {
		path = append(path, p.awaitActive(b, standing))
	}
	// Protection comes last, so that a balancer which fails to provision can be replaced.
	if protected := b.live != nil && b.live.deletionProtection(); valueOr(b.spec.DeletionProtection, protected) != protected {
		path = append(path, p.setProtection(b, !protected, standing))
	}
	return p.offerReadiness(b, o, path, standing)
}

func (p *planner) createBalancer(b *balancer, tags tagging.Set, facts graph.Facts) provider.Step {
	c := p.client
	run := func(ctx context.Context, env provider.Env) error {
		existing, err := c.balancers(ctx, elbv2.DescribeLoadBalancersInput{Names: []string{b.PhysicalName}})
		if err == nil && len(existing) > 0 && p.balancerByARN[aws.ToString(existing[0].LoadBalancerArn)] == nil {
			err = c.confirmOurs(ctx, aws.ToString(existing[0].LoadBalancerArn), tags)
		}
		if err != nil && !hasCode(err, balancerNotFound) {
			return err
		}
		subnets, mappings := b.spec.network().wire()
		// A deleted balancer keeps its name and its addresses for a while.
		out, err := call(ctx, c, c.elb.CreateLoadBalancer, &elbv2.CreateLoadBalancerInput{
			Name: &b.PhysicalName, Type: types.LoadBalancerTypeEnum(b.spec.kind()), Scheme: types.LoadBalancerSchemeEnum(b.spec.scheme()),
			Subnets: subnets, SubnetMappings: mappings, IpAddressType: types.IpAddressType(b.spec.addressing()), SecurityGroups: b.spec.SecurityGroups, Tags: wireTags(tags),
		}, nameStillHeld, resourceInUse)
		if err != nil {
			return err
		}
		made, err := only(out.LoadBalancers)
		if err != nil {
			return err
		}
		b.address = addressOf(made)
		if err := c.confirmOurs(ctx, b.address.ARN, tags); err != nil {
			return err
		}
		env.Publish(b.address.outputs())
		return nil
	}
	diffs := slices.Concat(fixedDiffs(p.lineages[b.Key].Declared.Fixed),
		network{}.diffs(b.spec.network()), listDiff("SecurityGroups", nil, b.spec.SecurityGroups), tags.CallerDiffs())
	return provider.Step{State: graph.State{Name: "create", Facts: facts}, Diffs: diffs, Run: run}
}

// only returns the one object that a reply should hold.
func only[T any](list []T) (one T, err error) {
	if len(list) != 1 {
		return one, fmt.Errorf("the reply holds %d objects instead of one", len(list))
	}
	return list[0], nil
}

func (p *planner) setProtection(b *balancer, on bool, facts graph.Facts) provider.Step {
	return provider.Step{
		State: graph.State{Name: "set-protection", Facts: facts},
		Diffs: textDiff("DeletionProtection", strconv.FormatBool(!on), strconv.FormatBool(on)),
		Run: func(ctx context.Context, _ provider.Env) error {
			return p.client.balancerAttributes().write(ctx, b.address.ARN, attributes{protectionAttribute: strconv.FormatBool(on)})
		},
	}
}

// awaitActive holds nothing up: listeners and rules can be made while a balancer is provisioning.
func (p *planner) awaitActive(b *balancer, facts graph.Facts) provider.Step {
	run := func(ctx context.Context, env provider.Env) error {
		return retry.Poll(ctx, retry.Polling{Max: 3 * time.Second}, func(ctx context.Context) (bool, error) {
			list, err := p.client.balancers(ctx, elbv2.DescribeLoadBalancersInput{LoadBalancerArns: []string{b.address.ARN}}, notFound...)
			if err != nil {
				return false, err
			}
			now, err := only(list)
			if stateOf(now) == types.LoadBalancerStateEnumFailed {
				return false, fmt.Errorf("it failed to provision, and the next plan replaces it: %s", aws.ToString(now.State.Reason))
			}
			env.Report(string(stateOf(now)))
			return active(now), err
		})
	}
	return provider.Step{State: graph.State{Name: "await-active", Facts: facts}, Wait: true, Deadline: p.options.ProvisionDeadline, Estimate: usualProvisioning, Run: run}
}
