package elb

import (
	"fmt"
	"net/netip"
	"strings"
	"time"
)

// balancerScope is what the parts of one balancer must agree on.
type balancerScope struct {
	path, name string
	spec       *LoadBalancer // nil for another owner's
	kind       BalancerType
	vpc        string // declared, or else that of the first group
	verifying  int    // listeners that have a trust store
}

func (t BalancerType) title() string {
	switch t {
	case Network:
		return "a Network Load Balancer"
	case Gateway:
		return "a Gateway Load Balancer"
	}
	return "an Application Load Balancer"
}

func (v *validator) balancer(path string, b *LoadBalancer) {
	v.names(path, "balancers", b.Name, b.RenamedFrom)
	v.physicalNames(path, "balancers", b.PhysicalName, b.Adopt)
	if strings.HasPrefix(strings.ToLower(b.PhysicalName), reservedBalancerPrefix) {
		v.problems.Add(path+".PhysicalName", fmt.Sprintf("AWS reserves the prefix %q", reservedBalancerPrefix), "start the name with something else")
	}
	oneOf(v, path+".Scheme", b.Scheme, Internal, InternetFacing)
	oneOf(v, path+".Addressing", b.Addressing, IPv4Only, DualStack, PublicIPv6Only)
	oneOf(v, path+".Hold", b.Hold, HoldBeforeShift, HoldBeforeRetire)
	v.ec2IDs(path+".Subnets", "subnet-", b.Subnets)
	v.ec2IDs(path+".SecurityGroups", "sg-", b.SecurityGroups)
	if b.VPC != "" {
		v.ec2ID(path+".VPC", "vpc-", b.VPC)
	}
	v.wait(path+".Drain", valueOr(b.Drain, 0))
	v.attributes(path, balancerKind, b.kind(), b.Attributes)
	if _, set := b.Attributes[denyInternetAttribute]; set && b.addressing() == IPv4Only {
		v.problems.Add(fmt.Sprintf("%s.Attributes[%q]", path, denyInternetAttribute), "the balancer takes no IPv6", "set Addressing, or take it out")
	}
	v.tags(path, b.Tags)
	v.hosts(path, "hosts", b.Hosts, "list each host once, on one balancer")
	v.problems = append(v.problems, b.Records.Check(path+".Records")...)

	scope := &balancerScope{path: path, name: b.Name, spec: b, kind: b.kind(), vpc: b.VPC}
	v.balancers[b.Name] = scope
	// All the rest depends on the type.
	if !oneOf(v, path+".Type", b.Type, Application, Network, Gateway) {
		return
	}
	v.balancerSettings(path, b)
	v.placement(path, b)
	for i := range b.Listeners {
		v.listener(fmt.Sprintf("%s.Listeners[%d]", path, i), scope, &b.Listeners[i])
	}
}

func (v *validator) balancerSettings(path string, b *LoadBalancer) {
	kind := b.kind()
	if kind != Application {
		v.without(path, kind.title(), optional{"IdleTimeout", b.IdleTimeout != 0}, optional{"DropInvalidHeaders", b.DropInvalidHeaders})
	} else if b.IdleTimeout != 0 {
		v.seconds(path+".IdleTimeout", b.IdleTimeout, time.Second, 4000*time.Second)
	}
	if kind == Application && b.CrossZone {
		v.problems.Add(path+".CrossZone", "an Application Load Balancer always crosses zones", "leave it unset")
	}
	// A group has this key too, and no field for it.
	if _, set := b.Attributes[crossZoneAttribute]; set {
		v.problems.Add(fmt.Sprintf("%s.Attributes[%q]", path, crossZoneAttribute), "a balancer has a field of its own for this attribute", "use CrossZone")
	}
	if b.Addressing == PublicIPv6Only && (kind != Application || b.scheme() != InternetFacing) {
		v.problems.Add(path+".Addressing", "PublicIPv6Only is for an internet-facing Application Load Balancer", "use DualStack")
	}
	if kind != Gateway {
		if b.AccessLogs != nil && b.AccessLogs.Bucket == "" {
			v.problems.Add(path+".AccessLogs.Bucket", "there is no bucket", "name one in S3, or leave AccessLogs nil")
		}
		return
	}
	v.without(path, kind.title(), optional{"Scheme", b.Scheme != ""}, optional{"SecurityGroups", len(b.SecurityGroups) > 0},
		optional{"AccessLogs", b.AccessLogs != nil}, optional{"Hosts", len(b.Hosts) > 0})
	if len(b.Listeners) > 1 {
		v.problems.Add(path+".Listeners", fmt.Sprintf("there are %d listeners", len(b.Listeners)), "give a Gateway Load Balancer one, which takes all traffic")
	}
}

func (v *validator) placement(path string, b *LoadBalancer) {
	field := ".Subnets"
	if len(b.Mappings) > 0 {
		field = ".Mappings"
	}
	switch zones := len(b.mappings()); {
	case len(b.Subnets) > 0 && len(b.Mappings) > 0:
		v.problems.Add(path+field, "the balancer has both Subnets and Mappings", "list every subnet in Mappings")
	case zones < 2 && b.kind() == Application:
		v.problems.Add(path+field, "an Application Load Balancer needs subnets in two zones or more", "list one subnet for each zone")
	case zones == 0:
		v.problems.Add(path+field, "there are no subnets", "list one subnet for each zone")
	}
	for i, m := range b.Mappings {
		at := fmt.Sprintf("%s.Mappings[%d]", path, i)
		v.ec2ID(at+".Subnet", "subnet-", m.Subnet)
		v.unique(at+".Subnet", path+".Mappings", m.Subnet, "list it once")
		if b.kind() == Network {
			v.mappedAddresses(at, b, m)
		} else {
			v.without(at, b.kind().title(), optional{"ElasticIP", m.ElasticIP != ""}, optional{"PrivateIPv4", m.PrivateIPv4 != ""}, optional{"IPv6", m.IPv6 != ""})
		}
	}
}

func (v *validator) mappedAddresses(path string, b *LoadBalancer, m SubnetMapping) {
	const once = "give each address to one subnet of one balancer"
	if at := path + ".ElasticIP"; m.ElasticIP != "" {
		v.ec2ID(at, "eipalloc-", m.ElasticIP)
		v.unique(at, "Elastic IPs", m.ElasticIP, once)
		if b.scheme() == Internal {
			v.problems.Add(at, "an internal balancer has no public addresses", "set Scheme to InternetFacing, or use PrivateIPv4")
		}
	}
	if at := path + ".PrivateIPv4"; m.PrivateIPv4 != "" {
		v.address(at, m.PrivateIPv4, false, "")
		v.unique(at, "addresses in "+m.Subnet, m.PrivateIPv4, once)
		if b.scheme() == InternetFacing {
			v.problems.Add(at, "only an internal balancer can choose its private addresses", "use ElasticIP, or leave it unset")
		}
	}
	if at := path + ".IPv6"; m.IPv6 != "" {
		v.address(at, m.IPv6, true, "")
		v.unique(at, "addresses in "+m.Subnet, m.IPv6, once)
		if b.addressing() == IPv4Only {
			v.problems.Add(at, "the balancer has no IPv6 addresses", "set its Addressing to DualStack")
		}
	}
}

// address insists on the one spelling that AWS returns, since addresses are compared as text.
func (v *validator) address(path, text string, v6 bool, advice string) (netip.Addr, bool) {
	version, example := "IPv4", "10.0.1.7"
	if v6 {
		version, example = "IPv6", "2001:db8::7"
	}
	switch address, err := netip.ParseAddr(text); {
	case err != nil || address.Is6() != v6 || address.Is4In6() || address.Zone() != "":
		v.problems.Add(path, fmt.Sprintf("%q is not an %s address", text, version), fmt.Sprintf("write it like %q%s", example, advice))
	case address.String() != text:
		v.problems.Add(path, fmt.Sprintf("%q is not in its shortest form", text), fmt.Sprintf("write %q", address))
	default:
		return address, true
	}
	return netip.Addr{}, false
}
