package elb

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

func dualStack(id graph.ID) graph.Condition { return graph.Condition(id + " takes IPv6") }

// canonicalAddress gives an IPv6 address one spelling, and leaves any other text alone.
func canonicalAddress(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	return text
}

// network is where a balancer is, in one of its states.
type network struct {
	mappings   []SubnetMapping
	addressing Addressing
}

func (b *liveBalancer) network() network {
	n := network{addressing: cmp.Or(Addressing(b.IpAddressType), IPv4Only)}
	for _, zone := range b.AvailabilityZones {
		m := SubnetMapping{Subnet: aws.ToString(zone.SubnetId)}
		for _, address := range zone.LoadBalancerAddresses {
			m.ElasticIP, m.PrivateIPv4 = cmp.Or(m.ElasticIP, aws.ToString(address.AllocationId)), cmp.Or(m.PrivateIPv4, aws.ToString(address.PrivateIPv4Address))
			m.IPv6 = cmp.Or(m.IPv6, canonicalAddress(aws.ToString(address.IPv6Address)))
		}
		n.mappings = append(n.mappings, m)
	}
	return n
}

func (b *LoadBalancer) network() network {
	n := network{b.mappings(), b.addressing()}
	for i := range n.mappings {
		n.mappings[i].IPv6 = canonicalAddress(n.mappings[i].IPv6)
	}
	return n
}

func (n network) subnets() (ids []string) {
	for _, m := range n.mappings {
		ids = append(ids, m.Subnet)
	}
	return ids
}

func (n network) in(subnet string) (SubnetMapping, bool) {
	if at := slices.Index(n.subnets(), subnet); at >= 0 {
		return n.mappings[at], true
	}
	return SubnetMapping{}, false
}

// also keeps the subnets that the other has too.
func (n network) also(other network) network {
	n.mappings = slices.DeleteFunc(slices.Clone(n.mappings), func(m SubnetMapping) bool { return !slices.Contains(other.subnets(), m.Subnet) })
	return n
}

func (n network) texts() (texts []string) {
	for _, m := range n.mappings {
		texts = append(texts, strings.Join(strings.Fields(m.Subnet+" "+m.ElasticIP+" "+m.PrivateIPv4+" "+m.IPv6), " "))
	}
	return texts
}

// asDeclared leaves out the addresses that AWS picked.
func (n network) asDeclared(wanted network) network {
	n.mappings = slices.Clone(n.mappings)
	for i := range n.mappings {
		m := &n.mappings[i]
		declared, _ := wanted.in(m.Subnet)
		if declared.PrivateIPv4 == "" {
			m.PrivateIPv4 = ""
		}
		if declared.IPv6 == "" {
			m.IPv6 = ""
		}
	}
	return n
}

// keeping has the live addresses of the subnets that stay, since AWS lets none be left out.
func (n network) keeping(live network) network {
	n.mappings = slices.Clone(n.mappings)
	for i, m := range n.mappings {
		if kept, stays := live.in(m.Subnet); stays {
			n.mappings[i] = kept
		}
	}
	return n
}

func (n network) chooses() bool {
	return slices.ContainsFunc(n.mappings, func(m SubnetMapping) bool { return m != SubnetMapping{Subnet: m.Subnet} })
}

// wire gives one of the two forms, since AWS refuses both together.
func (n network) wire() (subnets []string, mappings []types.SubnetMapping) {
	if !n.chooses() {
		return n.subnets(), nil
	}
	for _, m := range n.mappings {
		mappings = append(mappings, types.SubnetMapping{SubnetId: &m.Subnet, AllocationId: orNil(m.ElasticIP), PrivateIPv4Address: orNil(m.PrivateIPv4), IPv6Address: orNil(m.IPv6)})
	}
	return nil, mappings
}

func orNil[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// facts has an address as a slot, since it belongs to one balancer at a time.
func (n network) facts(id graph.ID) (facts graph.Facts) {
	for _, m := range n.mappings {
		if m.ElasticIP != "" {
			facts = merge(facts, holds(graph.Slot("the Elastic IP "+m.ElasticIP), id))
		}
		for _, address := range []string{m.PrivateIPv4, m.IPv6} {
			if address != "" {
				facts = merge(facts, holds(graph.Slot(fmt.Sprintf("the address %s in %s", address, m.Subnet)), id))
			}
		}
	}
	if n.addressing != IPv4Only {
		facts.Gives = append(facts.Gives, dualStack(id))
	}
	return facts
}

func (n network) diffs(to network) []provider.Diff {
	return append(listDiff("Subnets", n.texts(), to.texts()), textDiff("Addressing", unlessDefault(n.addressing, IPv4Only), unlessDefault(to.addressing, IPv4Only))...)
}

// networkSteps takes a live balancer to the wanted network. What adds comes early, and what
// only takes away comes after its listeners and groups have stopped needing it.
func (p *planner) networkSteps(b *balancer, standing graph.Facts) (steps []provider.Step) {
	c, wanted := p.client, b.spec.network()
	now := b.live.network()
	add := func(state graph.State, next network, run provider.Run) {
		state.Facts = merge(standing, state.Facts, next.facts(b.ID))
		steps, now = append(steps, provider.Step{State: state, Diffs: now.asDeclared(wanted).diffs(next.asDeclared(wanted)), Run: run}), next
	}
	setSubnets := func(state graph.State, next network) {
		add(state, next, func(ctx context.Context, _ provider.Env) error {
			in := &elbv2.SetSubnetsInput{LoadBalancerArn: &b.address.ARN}
			if in.Subnets, in.SubnetMappings = next.keeping(b.live.network()).wire(); b.spec.kind() == Network {
				in.IpAddressType = types.IpAddressType(next.addressing)
			}
			_, err := call(ctx, c, c.elb.SetSubnets, in, append(slices.Clone(attachLag), resourceInUse)...)
			return err
		})
	}
	setAddressing := func() {
		add(graph.State{Name: "set-addressing"}, network{now.mappings, wanted.addressing}, func(ctx context.Context, _ provider.Env) error {
			return send(ctx, c, c.elb.SetIpAddressType, &elbv2.SetIpAddressTypeInput{LoadBalancerArn: &b.address.ARN, IpAddressType: types.IpAddressType(wanted.addressing)})
		})
	}
	if diffs := listDiff("SecurityGroups", b.live.SecurityGroups, b.spec.SecurityGroups); len(diffs) > 0 && len(b.spec.SecurityGroups) > 0 {
		add(graph.State{Name: "set-security-groups"}, now, func(ctx context.Context, _ provider.Env) error {
			return send(ctx, c, c.elb.SetSecurityGroups, &elbv2.SetSecurityGroupsInput{LoadBalancerArn: &b.address.ARN, SecurityGroups: b.spec.SecurityGroups})
		})
		steps[0].Diffs = diffs
	}
	if now.addressing != wanted.addressing && wanted.addressing != IPv4Only {
		setAddressing()
	}
	kept := now.also(wanted)
	adds, removes := len(kept.mappings) < len(wanted.mappings), len(kept.mappings) < len(now.mappings)
	if adds && removes && b.spec.kind() == Network {
		gap := b.hazard(graph.TrafficGap, "a Network Load Balancer cannot exchange a zone's subnet in one write, so it is without the old ones before it has the new; if they are in other zones, add them in an apply of their own")
		setSubnets(graph.State{Name: "remove-subnets", Hazards: []graph.Hazard{gap}}, kept)
		removes = false
	}
	next := network{wanted.mappings, now.addressing}
	if len(now.asDeclared(wanted).diffs(next)) > 0 {
		setSubnets(p.subnetState(b, adds, removes), next)
	}
	if now.addressing != wanted.addressing {
		setAddressing()
	}
	return steps
}

// subnetState orders a change of subnets against the targets, since one in a zone that the
// balancer lacks gets no requests. Added zones need no order: a health wait outlasts them.
func (p *planner) subnetState(b *balancer, adds, removes bool) graph.State {
	state := graph.State{Name: "set-subnets"}
	targetsMove := slices.ContainsFunc(p.servedBy(b), func(g *group) bool {
		return slices.ContainsFunc(g.endpoints(), func(e endpoint) bool { return g.live == nil || g.live.health[e].State == "" })
	})
	switch {
	case removes && !adds:
		state.Facts = needs(b.parts...)
	case removes && targetsMove:
		state.Hazards = []graph.Hazard{b.hazard(graph.TrafficGap,
			"it changes zones and targets at once, so the old targets may be out of reach before the new are healthy; add the subnets in an apply of their own")}
	}
	return state
}
