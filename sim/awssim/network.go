package awssim

import (
	"fmt"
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
// that any of its balancers has enabled.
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

// checkSubnets returns the VPC of a balancer's subnets, and the subnets sorted.
// Its messages are made up.
func (c *Cloud) checkSubnets(ids []string, mappings []subnetMapping) (vpc string, sorted []string, f *failure) {
	if len(ids) > 0 && len(mappings) > 0 {
		return "", nil, invalid("You can specify either subnets or subnet mappings, not both")
	}
	for _, m := range mappings {
		ids = append(ids, m.SubnetId)
	}
	zones := map[string]bool{}
	for _, id := range ids {
		s, ok := c.subnets[id]
		switch {
		case !ok:
			return "", nil, refuse("SubnetNotFound", "The subnet ID '%s' is not valid", id)
		case vpc != "" && s.vpc != vpc:
			return "", nil, misconfigured("All subnets must belong to the same VPC")
		case zones[s.zone]:
			return "", nil, misconfigured("A load balancer cannot be attached to multiple subnets in the same Availability Zone")
		}
		vpc, zones[s.zone] = s.vpc, true
	}
	if len(zones) < 2 {
		return "", nil, invalid("At least two subnets in two different Availability Zones must be specified")
	}
	return vpc, sortedSet(ids), nil
}

type subnetMapping struct{ SubnetId string }

// checkSecurityGroups's messages are made up.
func (c *Cloud) checkSecurityGroups(vpc string, ids []string) *failure {
	if len(ids) < 1 || len(ids) > 5 {
		return invalid("A load balancer must have between 1 and 5 security groups")
	}
	for _, id := range ids {
		if c.securityGroups[id] != vpc {
			return refuse("InvalidSecurityGroup", "Security group '%s' does not exist in VPC '%s'", id, vpc)
		}
	}
	return nil
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
