package awssim

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/interlock/interlock/sim"
)

// A Mapping is a subnet of a balancer, with the addresses that were asked for in it.
type Mapping struct {
	Subnet            string
	AllocationID      string // of an Elastic IP
	PrivateIPv4, IPv6 string
}

type subnetMapping struct{ SubnetId, AllocationId, PrivateIPv4Address, IPv6Address string }

// AddElasticIP allocates a public address, and returns its allocation ID. One
// balancer can hold it, and does until its deletion has lingered.
func (c *Cloud) AddElasticIP() (id string) {
	c.engine.Do(func() {
		id = c.newEC2ID("eipalloc", "")
		n := len(c.elasticIPs) + 1
		c.elasticIPs[id] = netip.AddrFrom4([4]byte{198, 18, byte(n >> 8), byte(n)}).String()
	})
	return id
}

// parseMappings returns the VPC of a balancer's subnets, and their mappings by
// subnet. Its messages are made up.
func (c *Cloud) parseMappings(b *balancer, ids []string, list []subnetMapping) (vpc string, mappings []Mapping, f *failure) {
	if len(ids) > 0 && len(list) > 0 {
		return "", nil, invalid("You can specify either subnets or subnet mappings, not both")
	}
	for _, id := range ids {
		list = append(list, subnetMapping{SubnetId: id})
	}
	zones := map[string]bool{}
	for _, in := range list {
		s, ok := c.subnets[in.SubnetId]
		switch {
		case !ok:
			return "", nil, refuse("SubnetNotFound", "The subnet ID '%s' is not valid", in.SubnetId)
		case vpc != "" && s.vpc != vpc:
			return "", nil, misconfigured("All subnets must belong to the same VPC")
		case zones[s.zone]:
			return "", nil, misconfigured("A load balancer cannot be attached to multiple subnets in the same Availability Zone")
		}
		m, f := c.parseMapping(b, in)
		if f != nil {
			return "", nil, f
		}
		vpc, zones[s.zone], mappings = s.vpc, true, append(mappings, m)
	}
	switch all := addressesIn(vpc, mappings); {
	case b.family == alb && len(zones) < 2:
		return "", nil, invalid("At least two subnets in two different Availability Zones must be specified")
	case len(zones) == 0:
		return "", nil, invalid("At least one subnet must be specified")
	case len(sortedSet(all)) < len(all):
		return "", nil, invalid("An address can be specified for only one subnet")
	}
	slices.SortFunc(mappings, func(x, y Mapping) int { return cmp.Compare(x.Subnet, y.Subnet) })
	return vpc, mappings, nil
}

func (c *Cloud) parseMapping(b *balancer, in subnetMapping) (Mapping, *failure) {
	m := Mapping{in.SubnetId, in.AllocationId, in.PrivateIPv4Address, in.IPv6Address}
	switch {
	case b.family != nlb && m != Mapping{Subnet: m.Subnet}:
		return m, invalid("Addresses cannot be specified for load balancers of type '%s'", b.family.name)
	case m.AllocationID != "" && b.scheme == "internal":
		return m, invalid("Elastic IPs cannot be specified for internal load balancers")
	case m.AllocationID != "" && c.elasticIPs[m.AllocationID] == "":
		return m, refuse("AllocationIdNotFound", "The allocation ID '%s' does not exist", m.AllocationID)
	case m.PrivateIPv4 != "" && b.scheme != "internal":
		return m, invalid("Private IPv4 addresses can be specified only for internal load balancers")
	}
	if m.PrivateIPv4 != "" {
		addr, err := netip.ParseAddr(m.PrivateIPv4)
		if err != nil || !vpcRange.Contains(addr) || c.zoneOf(addr) != c.subnets[m.Subnet].zone {
			return m, invalid("The address '%s' is not in the range of subnet '%s'", m.PrivateIPv4, m.Subnet)
		}
	}
	if m.IPv6 != "" {
		addr, err := netip.ParseAddr(m.IPv6)
		if err != nil || !addr.Is6() {
			return m, invalid("The address '%s' is not a valid IPv6 address", m.IPv6)
		}
		m.IPv6 = addr.String()
	}
	return m, nil
}

// checkRemapping takes the mappings that b would have in place of its own.
func (c *Cloud) checkRemapping(b *balancer, next []Mapping) *failure {
	if b.family == alb {
		return nil
	}
	for _, old := range b.mappings {
		i := slices.IndexFunc(next, func(m Mapping) bool { return c.subnets[m.Subnet] == c.subnets[old.Subnet] })
		switch {
		case i < 0 && b.family == gwlb:
			return invalid("Subnets cannot be removed from load balancers of type 'gateway'")
		case i < 0:
		case next[i].Subnet != old.Subnet:
			return invalid("You cannot specify an additional subnet from an Availability Zone " +
				"that is already associated with the load balancer") // reported
		case next[i] != old:
			return invalid("The addresses of the load balancer in subnet '%s' cannot be changed", old.Subnet)
		}
	}
	return nil
}

// A lease is a balancer's hold on a static address.
type lease struct {
	holder *balancer  // nil while it lingers
	expiry *sim.Timer // ends that while
}

// addressesIn returns the keys of the leases that mappings need.
func addressesIn(vpc string, mappings []Mapping) (keys []string) {
	for _, m := range mappings {
		if m.AllocationID != "" {
			keys = append(keys, m.AllocationID)
		}
		for _, addr := range without([]string{m.PrivateIPv4, m.IPv6}, "") {
			keys = append(keys, addr+" in "+vpc)
		}
	}
	return keys
}

func (c *Cloud) checkAddressesFree(b *balancer, mappings []Mapping) (f *failure) {
	for _, key := range addressesIn(b.vpc, mappings) {
		switch l := c.leases[key]; {
		case l == nil || l.holder == b:
		case c.elasticIPs[key] != "":
			f = gravest(f, refuse("ResourceInUse", "The allocation IDs are not available for use").transientIf(l.holder == nil)) // reported
		default:
			f = gravest(f, refuse("ResourceInUse", "The address %s is already in use", key).transientIf(l.holder == nil))
		}
	}
	return f
}

// remap gives b its mappings. The addresses that it gives up stay taken for a while.
func (c *Cloud) remap(b *balancer, mappings []Mapping, linger time.Duration) {
	for _, key := range addressesIn(b.vpc, b.mappings) {
		c.leases[key] = &lease{expiry: c.after(linger, func() { delete(c.leases, key) })}
	}
	for _, key := range addressesIn(b.vpc, mappings) {
		if old := c.leases[key]; old != nil {
			old.expiry.Stop()
		}
		c.leases[key] = &lease{holder: b}
	}
	b.mappings = mappings
}

type wireZone struct {
	ZoneName, SubnetId    string
	LoadBalancerAddresses []wireAddress
}

type wireAddress struct{ AllocationId, IpAddress, PrivateIPv4Address, IPv6Address string }

func (c *Cloud) zonesOf(b *balancer) []wireZone {
	return shuffled(c, mapped(b.mappings, func(m Mapping) wireZone {
		address := wireAddress{m.AllocationID, c.elasticIPs[m.AllocationID], m.PrivateIPv4, m.IPv6}
		return wireZone{c.subnets[m.Subnet].zone, m.Subnet, without([]wireAddress{address}, wireAddress{})}
	}))
}
