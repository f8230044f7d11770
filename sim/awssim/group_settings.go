package awssim

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/sim"
)

const genevePort = 6081

func (c *Cloud) parseGroup(in createGroupInput) (*group, *failure) {
	g := &group{GroupSettings: GroupSettings{
		Name:            in.Name,
		VPC:             in.VpcId,
		Protocol:        in.Protocol,
		ProtocolVersion: in.ProtocolVersion,
		Port:            valueOr(in.Port, 0),
		TargetType:      cmp.Or(in.TargetType, "instance"),
		IPAddressType:   cmp.Or(in.IpAddressType, "ipv4"),

		TargetControlPort: valueOr(in.TargetControlPort, 0),
	}}
	if slices.Contains(alb.protocols, g.Protocol) {
		g.ProtocolVersion = cmp.Or(g.ProtocolVersion, "HTTP1")
	}
	f := cmp.Or(
		groupKind.checkName(g.Name),
		checkOneOf("Target type", g.TargetType, "instance", "ip", "lambda", "alb"),
		checkOneOf("IP address type", g.IPAddressType, "ipv4", "ipv6"),
		checkRange("Target control port", valueOr(in.TargetControlPort, 1), 1, 65535),
		c.checkGroupSettings(g, in.wireGroupSettings),
	)
	if f != nil {
		return nil, f
	}
	if g.check, f = in.applyTo(g.defaultCheck(), g); f != nil {
		return nil, f
	}
	g.tags, f = c.parseTagsFor(g.family(), in.Tags)
	return g, f
}

func (c *Cloud) checkGroupSettings(g *group, in wireGroupSettings) *failure {
	_, knownVPC := c.vpcs[g.VPC]
	switch {
	case g.isIPv6() && (g.hasOneTarget() || g.family() == gwlb):
		return invalid("The IP address type of this kind of target group must be 'ipv4'")
	case g.TargetType == "lambda":
		if in != (wireGroupSettings{TargetType: in.TargetType, IpAddressType: in.IpAddressType}) {
			return invalid("A port, protocol or VPC cannot be specified for target groups with target type 'lambda'")
		}
		return nil
	case !knownVPC:
		return invalid("The VPC ID '%s' is not found", g.VPC)
	case g.TargetType == "alb" && g.Protocol != sim.TCP:
		return invalid("The protocol of a target group with target type 'alb' must be 'TCP'")
	case g.family() != alb && (g.ProtocolVersion != "" || g.TargetControlPort != 0):
		return invalid("A protocol version or target control port cannot be specified with protocol '%s'", g.Protocol)
	}
	return cmp.Or(
		checkOneOf("Protocol", g.Protocol, slices.Concat(alb.protocols, nlb.protocols, gwlb.protocols)...),
		checkOneOf("Protocol version", cmp.Or(g.ProtocolVersion, "HTTP1"), "HTTP1", "HTTP2", "GRPC"),
		g.checkPort(g.Port),
	)
}

// checkPort takes the port of the group, or of one of its targets.
func (g *group) checkPort(port int) *failure {
	if g.family() == gwlb && port != genevePort {
		return invalid("Port '%d' must be %d with protocol 'GENEVE'", port, genevePort)
	}
	return checkRange("Port", port, 1, 65535)
}

func (g *group) hasOneTarget() bool { return g.TargetType == "lambda" || g.TargetType == "alb" }

// needsHTTP2 is true of gRPC too.
func (g *group) needsHTTP2() bool { return g.ProtocolVersion == "HTTP2" || g.ProtocolVersion == "GRPC" }
