package awssim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim"
)

// GroupSettings is what cannot change about a target group.
type GroupSettings struct {
	Name            string
	VPC             string
	Protocol        sim.Protocol
	ProtocolVersion string
	Port            int
	TargetType      string
	IPAddressType   string
}

type group struct {
	resource
	GroupSettings
	check      HealthCheck
	attributes map[string]string // replaced on change, so a plane may share it
	registered []*target         // likewise
	draining   []*target
	deleted    bool

	holder   *balancer  // whose actions name it
	bound    *balancer  // the holder or, for a while, the last one
	released *sim.Timer // ends that while
}

func (g *group) isIPv6() bool { return g.IPAddressType == "ipv6" }

func (c *Cloud) findGroup(arn string) (*group, *failure) {
	return find(groupKind, c.groups, arn)
}

func (c *Cloud) findGroupNamed(name string) (*group, *failure) {
	if g := c.groupNames[strings.ToLower(name)]; g != nil {
		return c.findGroup(g.arn)
	}
	return nil, cmp.Or(groupKind.checkName(name), groupKind.missing())
}

type wireGroupSettings struct {
	VpcId, ProtocolVersion, TargetType, IpAddressType string
	Protocol                                          sim.Protocol
	Port                                              int
}

type createGroupInput struct {
	wireGroupSettings
	wireHealthCheck
	Name string
	Tags []pair
}

func (c *Cloud) parseGroup(in createGroupInput) (*group, *failure) {
	g := &group{GroupSettings: GroupSettings{
		Name:            in.Name,
		VPC:             in.VpcId,
		Protocol:        in.Protocol,
		ProtocolVersion: cmp.Or(in.ProtocolVersion, "HTTP1"),
		Port:            in.Port,
		TargetType:      cmp.Or(in.TargetType, "instance"),
		IPAddressType:   cmp.Or(in.IpAddressType, "ipv4"),
	}}
	if g.TargetType == "lambda" || g.TargetType == "alb" {
		return nil, notSimulated("targets of type '%s'", g.TargetType)
	}
	if slices.Contains([]sim.Protocol{"TCP", "TLS", "UDP", "TCP_UDP", "GENEVE", "QUIC", "TCP_QUIC"}, g.Protocol) {
		return nil, notSimulated("target groups with protocol '%s'", g.Protocol)
	}
	if _, ok := c.vpcs[g.VPC]; !ok {
		return nil, invalid("The VPC ID '%s' is not found", g.VPC)
	}
	f := cmp.Or(
		groupKind.checkName(g.Name),
		checkOneOf("Protocol", g.Protocol, sim.HTTP, sim.HTTPS),
		checkOneOf("Protocol version", g.ProtocolVersion, "HTTP1", "HTTP2", "GRPC"),
		checkRange("Port", g.Port, 1, 65535),
		checkOneOf("Target type", g.TargetType, "instance", "ip"),
		checkOneOf("IP address type", g.IPAddressType, "ipv4", "ipv6"),
	)
	if f != nil {
		return nil, f
	}
	if g.check, f = in.applyTo(g.defaultCheck(), g); f != nil {
		return nil, f
	}
	g.tags, f = parseTags(in.Tags)
	return g, f
}

func (c *Cloud) createGroup(in createGroupInput) (*groupList, *failure) {
	g, f := c.parseGroup(in)
	if f != nil {
		return nil, f
	}
	if old := c.groupNames[strings.ToLower(g.Name)]; old != nil {
		if old.GroupSettings != g.GroupSettings || old.check != g.check {
			return nil, refuse("DuplicateTargetGroupName", // reported
				"A target group with the same name '%s' exists, but with different settings", g.Name)
		}
		return newGroupList("", old), c.createAgain(&old.resource, g.tags)
	}
	if f := c.checkLimit(LimitGroups, len(c.groups)+1); f != nil {
		return nil, f
	}
	c.create(&g.resource, groupKind, g.Name, g.tags)
	g.attributes = groupAttributes.defaults()
	c.groups[g.arn], c.groupNames[strings.ToLower(g.Name)] = g, g
	return newGroupList("", g), nil
}

type describeGroupsInput struct {
	paging
	LoadBalancerArn        string
	TargetGroupArns, Names []string
}

func (c *Cloud) describeGroups(in describeGroupsInput) (*groupList, *failure) {
	var found []*group
	var next string
	f := checkSelectors(in.LoadBalancerArn != "", len(in.TargetGroupArns) > 0, len(in.Names) > 0)
	switch {
	case f != nil:
	case len(in.TargetGroupArns) > 0:
		found, f = batch(c, in.TargetGroupArns, c.findGroup)
	case len(in.Names) > 0:
		found, f = batch(c, in.Names, c.findGroupNamed)
	case in.LoadBalancerArn != "":
		var b *balancer
		if b, f = c.findBalancer(in.LoadBalancerArn); f == nil {
			found, next, f = listing(c, in.paging, b.groups)
		}
	default:
		found, next, f = listing(c, in.paging, slices.Collect(maps.Values(c.groups)))
	}
	return newGroupList(next, found...), f
}

type modifyGroupInput struct {
	wireHealthCheck
	TargetGroupArn string
}

func (c *Cloud) modifyGroup(in modifyGroupInput) (*groupList, *failure) {
	g, f := c.findGroup(in.TargetGroupArn)
	if f != nil {
		return nil, f
	}
	check, f := in.applyTo(g.check, g)
	if f != nil {
		return nil, f
	}
	g.check = check
	return newGroupList("", g), nil
}

// deleteGroup waits neither for draining nor for the data plane.
func (c *Cloud) deleteGroup(in struct{ TargetGroupArn string }) (*none, *failure) {
	g, f := c.findGroup(in.TargetGroupArn)
	switch {
	case g == nil && groupKind.names(in.TargetGroupArn):
		return &none{}, nil
	case f != nil:
		return nil, f
	case g.bound != nil:
		return nil, refuse("ResourceInUse", // reported
			"Target group '%s' is currently in use by a listener or a rule", g.arn).transientIf(g.holder == nil)
	}
	g.deleted = true
	delete(c.groups, g.arn)
	delete(c.groupNames, strings.ToLower(g.Name))
	c.engine.Changed()
	return &none{}, nil
}

type wireGroup struct {
	wireGroupSettings
	wireHealthCheck
	TargetGroupArn, TargetGroupName string
	LoadBalancerArns                []string
}

type groupList struct {
	TargetGroups []wireGroup
	NextMarker   string
}

func newGroupList(next string, groups ...*group) *groupList {
	return &groupList{mapped(groups, func(g *group) wireGroup {
		w := wireGroup{
			wireGroupSettings{g.VPC, g.ProtocolVersion, g.TargetType, g.IPAddressType, g.Protocol, g.Port},
			g.check.wire(), g.arn, g.Name, []string{},
		}
		if g.bound != nil {
			w.LoadBalancerArns = []string{g.bound.arn}
		}
		return w
	}), next}
}
