package awssim_test

import (
	"fmt"
	"slices"
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim/awssim"
)

type mapping = types.SubnetMapping

func inZoneOf(i int) mapping { return mapping{SubnetId: &awssim.Subnets()[i]} }

func withEIP(i int, id string) mapping {
	return mapping{SubnetId: inZoneOf(i).SubnetId, AllocationId: &id}
}

func mappedTo(mappings ...mapping) func(*lbIn) {
	return func(in *lbIn) { in.Subnets, in.SubnetMappings = nil, mappings }
}

func internal(in *lbIn) { in.Scheme = "internal" }

func (f *fixture) setMappings(balancer *string, mappings ...mapping) error {
	return errOf(f.SetSubnets(f.ctx, &elbv2.SetSubnetsInput{LoadBalancerArn: balancer, SubnetMappings: mappings}))
}

func (f *fixture) setAddressType(balancer *string, kind types.IpAddressType) error {
	return errOf(f.SetIpAddressType(f.ctx, &elbv2.SetIpAddressTypeInput{LoadBalancerArn: balancer, IpAddressType: kind}))
}

func (f *fixture) setSecurityGroups(balancer *string, ids ...string) error {
	return errOf(f.SetSecurityGroups(f.ctx, &elbv2.SetSecurityGroupsInput{LoadBalancerArn: balancer, SecurityGroups: append([]string{}, ids...)}))
}

func TestElasticIPHasOneHolder(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		id := f.cloud.AddElasticIP()
		static := mappedTo(withEIP(0, id))
		old := f.edge(static)
		equal(f, "created again", f.edge(static), old)
		f.refused(errOf(f.createTyped("next", "network", static)), "ResourceInUse: allocation IDs", awssim.Rejected)
		f.ok(f.deleteBalancer(old))
		f.refused(errOf(f.createTyped("next", "network", static)), "ResourceInUse: allocation IDs", awssim.Transient)
		f.world.Settle()
		next := must(f.createTyped("next", "network", static)).LoadBalancers[0]
		address := next.AvailabilityZones[0].LoadBalancerAddresses[0]
		equal(f, "address", []string{*address.AllocationId, *address.IpAddress}, []string{id, "198.18.0.1"})
		equal(f, "held", f.held(next.LoadBalancerArn).Mappings, []awssim.Mapping{{Subnet: awssim.Subnets()[0], AllocationID: id}})
	})
}

func TestSwappingASubnetTakesTwoCalls(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		kept, old := withEIP(0, f.cloud.AddElasticIP()), withEIP(1, f.cloud.AddElasticIP())
		next := mapping{SubnetId: new(f.cloud.AddSubnet(*old.SubnetId)), AllocationId: old.AllocationId}
		edge := f.edge(mappedTo(kept, old))
		f.refused(f.setMappings(edge, kept, next), "ValidationError: already associated", awssim.Rejected)
		f.ok(f.setMappings(edge, kept))
		f.refused(f.setMappings(edge, kept, next), "ResourceInUse", awssim.Transient)
		f.world.Settle()
		f.ok(f.setMappings(edge, kept, next))
		equal(f, "subnets", f.held(edge).Subnets, slices.Sorted(slices.Values([]string{*kept.SubnetId, *next.SubnetId})))
		f.refused(errOf(f.createTyped("thief", "network", mappedTo(kept))), "ResourceInUse", awssim.Rejected)
	})
}

func TestPrivateAddresses(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		m := inZoneOf(1)
		m.PrivateIPv4Address, m.IPv6Address = new("10.0.1.9"), new("2001:DB8:0::9")
		edge := f.edge(mappedTo(m), internal, dualstack)
		equal(f, "held", fmt.Sprint(f.held(edge).Mappings), fmt.Sprintf("[{%s  10.0.1.9 2001:db8::9}]", *m.SubnetId))
		equal(f, "closed to the internet", f.held(edge).Attributes["ipv6.deny_all_igw_traffic"], "true")
		f.refused(errOf(f.createTyped("next", "network", mappedTo(m), internal, dualstack)), "ResourceInUse: 10.0.1.9", awssim.Rejected)
		f.refused(f.setAddressType(edge, "ipv4"), "InvalidConfigurationRequest: IPv6 addresses", awssim.Rejected)
	})
}

func TestEndpointServiceBlocksDeletion(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		edge := f.edge()
		first, second := f.cloud.AddEndpointService(*edge), f.cloud.AddEndpointService(*edge)
		f.ok(f.setMappings(edge, inZoneOf(0)))
		first()
		first()
		f.refused(f.deleteBalancer(edge), "ResourceInUse: another service", awssim.Rejected)
		second()
		f.ok(f.deleteBalancer(edge))
	})
}

func TestNetworkSecurityGroups(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		edge := f.edge(func(in *lbIn) { in.SecurityGroups = []string{awssim.DefaultSecurityGroup} })
		f.refused(f.setSecurityGroups(edge), "ValidationError: between 1 and 5", awssim.Rejected)
		ids := []string{f.cloud.AddSecurityGroup(awssim.VPC)}
		must(f.SetSecurityGroups(f.ctx, &elbv2.SetSecurityGroupsInput{
			LoadBalancerArn: edge, SecurityGroups: ids, EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic: "off",
		}))
		b := must(f.DescribeLoadBalancers(f.ctx, nil)).LoadBalancers[0]
		equal(f, "described", append(b.SecurityGroups, *b.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic), append(ids, "off"))
	})
}

func TestNetworkRefusals(t *testing.T) {
	create := func(kind types.LoadBalancerTypeEnum, edits ...func(*lbIn)) func(*fixture) error {
		return func(f *fixture) error { return errOf(f.createTyped("new", kind, edits...)) }
	}
	private := func(address string) func(*lbIn) {
		return mappedTo(mapping{SubnetId: inZoneOf(0).SubnetId, PrivateIPv4Address: &address})
	}
	runRefusals(t, []refusal{
		{"name of another type", "DuplicateLoadBalancerName", func(f *fixture) error { return errOf(f.createTyped("web", "network")) }},
		{"no subnet", "ValidationError: one subnet", create("network", mappedTo())},
		{"gateway scheme", "ValidationError: scheme", create("gateway", internal)},
		{"address type", "ValidationError: IP address type", create("network", func(in *lbIn) { in.IpAddressType = "dualstack-without-public-ipv4" })},
		{"address of an ALB", "ValidationError: 'application'", create("application", mappedTo(withEIP(0, "eipalloc-1"), inZoneOf(1)))},
		{"unknown Elastic IP", "AllocationIdNotFound", create("network", mappedTo(withEIP(0, "eipalloc-1")))},
		{"internal Elastic IP", "ValidationError: internal", create("network", mappedTo(withEIP(0, "eipalloc-1")), internal)},
		{"public private address", "ValidationError: internal", create("network", private("10.0.0.9"))},
		{"address of another zone", "ValidationError: range", create("network", private("10.0.1.9"), internal)},
		{"Elastic IP twice", "ValidationError: only one subnet", func(f *fixture) error {
			id := f.cloud.AddElasticIP()
			return create("network", mappedTo(withEIP(0, id), withEIP(1, id)))(f)
		}},
		{"edited mapping", "ValidationError: cannot be changed", func(f *fixture) error { return f.setMappings(f.edge(), withEIP(0, f.cloud.AddElasticIP())) }},
		{"gateway loses a subnet", "ValidationError: removed", func(f *fixture) error { return f.setMappings(f.gateway(), inZoneOf(0)) }},
		{"first security group", "InvalidConfigurationRequest: without any", func(f *fixture) error { return f.setSecurityGroups(f.edge(), awssim.DefaultSecurityGroup) }},
		{"gateway security group", "InvalidConfigurationRequest: gateway", func(f *fixture) error { return f.setSecurityGroups(f.gateway(), awssim.DefaultSecurityGroup) }},
	})
}
