package awssim

import (
	"fmt"
	"net/netip"
	"slices"
)

// Every Cloud starts with this network.
const (
	VPC                  = "vpc-0a000000000000001"
	DefaultSecurityGroup = "sg-0a000000000000001"
)

// Subnets returns the three subnets of [VPC], each in its own zone.
func Subnets() []string {
	return []string{"subnet-0a00000000000000a", "subnet-0a00000000000000b", "subnet-0a00000000000000c"}
}

// A Network is a VPC. All of 10.0.0.0/16 counts as inside it, and as in a zone
// that any of its balancers has enabled. The subnets of its first zone have
// 10.0.0.*, those of the second 10.0.1.*, of the third 10.0.2.*, and so on round.
type Network struct {
	VPC           string
	Subnets       []string // three, each in its own zone
	SecurityGroup string   // the default one
}

type subnet struct{ vpc, zone string }

// AddVPC adds a network. Like the other Add methods, it returns the same
// identifiers in every Cloud of one account and region that is set up alike.
func (c *Cloud) AddVPC() Network {
	var n Network
	c.engine.Do(func() {
		n.VPC = c.newEC2ID("vpc", "")
		n.SecurityGroup = c.newEC2ID("sg", n.VPC)
		for range 3 {
			n.Subnets = append(n.Subnets, c.newEC2ID("subnet", n.VPC))
		}
		c.addNetwork(n)
	})
	return n
}

// AddSubnet adds a subnet to the VPC and zone of another, which must exist.
func (c *Cloud) AddSubnet(beside string) (id string) {
	c.engine.Do(func() {
		s, ok := c.subnets[beside]
		if !ok {
			panic(fmt.Sprintf("awssim: no subnet %q", beside))
		}
		id = c.newEC2ID("subnet", s.vpc)
		c.subnets[id] = s
	})
	return id
}

// AddSecurityGroup adds a security group to a VPC, which must exist.
func (c *Cloud) AddSecurityGroup(vpc string) (id string) {
	return c.addToVPC(c.securityGroups, "sg", vpc)
}

// AddInstance adds a running instance to a VPC, which must exist.
func (c *Cloud) AddInstance(vpc string) (id string) {
	return c.addToVPC(c.instances, "i", vpc)
}

func (c *Cloud) addToVPC(table map[string]string, prefix, vpc string) (id string) {
	c.engine.Do(func() {
		if _, ok := c.vpcs[vpc]; !ok {
			panic(fmt.Sprintf("awssim: no VPC %q", vpc))
		}
		id = c.newEC2ID(prefix, vpc)
		table[id] = vpc
	})
	return id
}

func (c *Cloud) newEC2ID(prefix, vpc string) string {
	return prefix + "-0" + c.newID(prefix+" "+vpc, 16)
}

func (c *Cloud) addNetwork(n Network) {
	c.vpcs[n.VPC] = n
	c.securityGroups[n.SecurityGroup] = n.VPC
	for i, id := range n.Subnets {
		c.subnets[id] = subnet{n.VPC, c.zone(i)}
	}
}

func (c *Cloud) zone(i int) string { return c.opts.Region + string("abc"[i%3]) }

func (c *Cloud) zoneOf(addr netip.Addr) string { return c.zone(int(addr.As16()[14])) }

// checkSecurityGroups's messages are made up.
func (c *Cloud) checkSecurityGroups(b *balancer, ids []string) *failure {
	if b.family == gwlb {
		return misconfigured("Security groups are not supported for load balancers of type 'gateway'")
	}
	if len(ids) < 1 || len(ids) > 5 {
		return invalid("A load balancer must have between 1 and 5 security groups")
	}
	for _, id := range ids {
		if c.securityGroups[id] != b.vpc {
			return refuse("InvalidSecurityGroup", "Security group '%s' does not exist in VPC '%s'", id, b.vpc)
		}
	}
	return nil
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
