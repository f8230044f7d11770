package awssim

import (
	"cmp"
	"slices"
	"strconv"
)

type wireZone struct {
	ZoneName, SubnetId    string
	LoadBalancerAddresses []none
}

func (c *Cloud) zonesOf(b *balancer) []wireZone {
	return shuffled(c, mapped(b.subnets, func(id string) wireZone { return wireZone{c.subnets[id].zone, id, []none{}} }))
}

type setSubnetsInput struct {
	LoadBalancerArn, IpAddressType string
	Subnets                        []string
	SubnetMappings                 []subnetMapping
}

type setSubnetsOutput struct {
	AvailabilityZones []wireZone
	IpAddressType     string
}

func (c *Cloud) setSubnets(in setSubnetsInput) (*setSubnetsOutput, *failure) {
	b, f := c.findBalancer(in.LoadBalancerArn)
	if f != nil {
		return nil, f
	}
	addressType := cmp.Or(in.IpAddressType, b.addressType)
	vpc, subnets, f := c.checkSubnets(in.Subnets, in.SubnetMappings)
	if f = cmp.Or(f, b.checkAddressType(addressType)); f != nil {
		return nil, f
	}
	if vpc != b.vpc {
		return nil, misconfigured("The subnets must belong to the VPC of the load balancer, '%s'", b.vpc)
	}
	b.subnets = subnets
	b.setAddressType(addressType)
	return &setSubnetsOutput{c.zonesOf(b), addressType}, nil
}

type setSecurityGroupsInput struct {
	LoadBalancerArn string
	SecurityGroups  []string
}

type setSecurityGroupsOutput struct{ SecurityGroupIds []string }

func (c *Cloud) setSecurityGroups(in setSecurityGroupsInput) (*setSecurityGroupsOutput, *failure) {
	b, f := c.findBalancer(in.LoadBalancerArn)
	if f != nil {
		return nil, f
	}
	ids := sortedSet(in.SecurityGroups)
	if f := c.checkSecurityGroups(b.vpc, ids); f != nil {
		return nil, f
	}
	b.securityGroups = ids
	return &setSecurityGroupsOutput{shuffled(c, ids)}, nil
}

type setAddressTypeOutput struct{ IpAddressType string }

func (c *Cloud) setAddressType(in struct{ LoadBalancerArn, IpAddressType string }) (*setAddressTypeOutput, *failure) {
	b, f := c.findBalancer(in.LoadBalancerArn)
	if f != nil {
		return nil, f
	}
	if f := b.checkAddressType(in.IpAddressType); f != nil {
		return nil, f
	}
	b.setAddressType(in.IpAddressType)
	return &setAddressTypeOutput{b.addressType}, nil
}

func (b *balancer) checkAddressType(addressType string) *failure {
	if addressType == "ipv4" && slices.ContainsFunc(b.groups, (*group).isIPv6) {
		return misconfigured("A load balancer with IPv6 target groups must be dualstack")
	}
	return checkOneOf("IP address type", addressType, "ipv4", "dualstack", "dualstack-without-public-ipv4")
}

// setAddressType also keeps the one attribute that only dualstack balancers have.
func (b *balancer) setAddressType(addressType string) {
	b.addressType = addressType
	if addressType == "ipv4" {
		delete(b.attributes, denyIGWTraffic)
	} else if b.attributes[denyIGWTraffic] == "" {
		b.attributes[denyIGWTraffic] = strconv.FormatBool(b.scheme == "internal")
	}
}
