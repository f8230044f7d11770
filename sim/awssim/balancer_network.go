package awssim

import (
	"cmp"
	"slices"
	"strconv"
)

type setSubnetsInput struct {
	LoadBalancerArn, IpAddressType string
	EnablePrefixForIpv6SourceNat   string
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
	vpc, mappings, f := c.parseMappings(b, in.Subnets, in.SubnetMappings)
	if f = cmp.Or(f, b.checkAddressType(addressType, mappings), checkSourceNAT(in.EnablePrefixForIpv6SourceNat)); f != nil {
		return nil, f
	}
	if vpc != b.vpc {
		return nil, misconfigured("The subnets must belong to the VPC of the load balancer, '%s'", b.vpc)
	}
	if f := cmp.Or(c.checkRemapping(b, mappings), c.checkAddressesFree(b, mappings)); f != nil {
		return nil, f
	}
	c.remap(b, mappings, c.jitter(c.timing.DetachLinger))
	b.setAddressType(addressType)
	return &setSubnetsOutput{c.zonesOf(b), addressType}, nil
}

func checkSourceNAT(setting string) *failure {
	if setting == "on" {
		return notSimulated("IPv6 prefixes for source NAT")
	}
	return checkOneOf("EnablePrefixForIpv6SourceNat", cmp.Or(setting, "off"), "on", "off")
}

type setSecurityGroupsInput struct {
	LoadBalancerArn string
	SecurityGroups  []string

	EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic string
}

type setSecurityGroupsOutput struct {
	SecurityGroupIds []string

	EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic string
}

func (c *Cloud) setSecurityGroups(in setSecurityGroupsInput) (*setSecurityGroupsOutput, *failure) {
	b, f := c.findBalancer(in.LoadBalancerArn)
	if f != nil {
		return nil, f
	}
	ids := sortedSet(in.SecurityGroups)
	enforce := cmp.Or(in.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic, b.privateLinkRules)
	switch f := cmp.Or(c.checkSecurityGroups(b, ids), checkOneOf("Enforcement on PrivateLink traffic", cmp.Or(enforce, "on"), "on", "off")); {
	case f != nil:
		return nil, f
	case len(b.securityGroups) == 0:
		return nil, misconfigured("Security groups cannot be set on a Network Load Balancer that was created without any")
	case enforce != "" && b.family != nlb:
		return nil, invalid("Only a Network Load Balancer takes PrivateLink traffic")
	}
	b.securityGroups, b.privateLinkRules = ids, enforce
	return &setSecurityGroupsOutput{shuffled(c, ids), enforce}, nil
}

type setAddressTypeOutput struct{ IpAddressType string }

func (c *Cloud) setAddressType(in struct{ LoadBalancerArn, IpAddressType string }) (*setAddressTypeOutput, *failure) {
	b, f := c.findBalancer(in.LoadBalancerArn)
	if f != nil {
		return nil, f
	}
	if f := b.checkAddressType(in.IpAddressType, b.mappings); f != nil {
		return nil, f
	}
	b.setAddressType(in.IpAddressType)
	return &setAddressTypeOutput{b.addressType}, nil
}

func (b *balancer) checkAddressType(addressType string, mappings []Mapping) *failure {
	switch {
	case addressType != "ipv4":
	case slices.ContainsFunc(b.groups, (*group).isIPv6):
		return misconfigured("A load balancer with IPv6 target groups must be dualstack")
	case slices.ContainsFunc(mappings, func(m Mapping) bool { return m.IPv6 != "" }):
		return misconfigured("A load balancer with IPv6 addresses must be dualstack")
	case b.family == nlb && slices.ContainsFunc(b.listeners, func(l *listener) bool { return len(l.rules) > 0 }):
		return misconfigured("A Network Load Balancer with rules must be dualstack")
	}
	return checkOneOf("IP address type", addressType, b.family.addressTypes...)
}

// setAddressType also keeps the one attribute that only dualstack balancers have.
func (b *balancer) setAddressType(addressType string) {
	b.addressType = addressType
	if addressType == "ipv4" || b.family == gwlb {
		delete(b.attributes, denyIGWTraffic)
	} else if b.attributes[denyIGWTraffic] == "" {
		b.attributes[denyIGWTraffic] = strconv.FormatBool(b.scheme == "internal")
	}
}
