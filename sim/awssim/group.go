package awssim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim"
)

// GroupSettings is what cannot change about a target group. What does not
// apply to its protocol or target type is zero.
type GroupSettings struct {
	Name            string
	VPC             string
	Protocol        sim.Protocol
	ProtocolVersion string
	Port            int
	TargetType      string
	IPAddressType   string

	TargetControlPort int // zero if it has none
}

type group struct {
	resource
	GroupSettings
	check      HealthCheck
	attributes map[string]string // replaced on change, so a plane may share it
	registered []*target         // likewise
	draining   []*target
	deleted    bool
	position   string // in listings

	holder   *balancer  // whose actions name it
	bound    *balancer  // the holder or, for a while, the last one
	released *sim.Timer // ends that while
}

// family is that of the balancers that can use g.
func (g *group) family() *family {
	switch {
	case g.Protocol == sim.GENEVE:
		return gwlb
	case slices.Contains(nlb.protocols, g.Protocol):
		return nlb
	}
	return alb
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
	Port, TargetControlPort                           *int
}

type createGroupInput struct {
	wireGroupSettings
	wireHealthCheck
	Name string
	Tags []pair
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
	if f := c.checkRoomForGroup(g); f != nil {
		return nil, f
	}
	c.create(&g.resource, groupKind, g.Name, g.tags)
	g.attributes = g.attributeSet().defaults()
	c.addGroup(g)
	return newGroupList("", g), nil
}

func (c *Cloud) addGroup(g *group) {
	c.groups[g.arn], c.groupNames[strings.ToLower(g.Name)] = g, g
	g.position = c.position(g.arn)
	c.groupOrder = slices.Insert(c.groupOrder, c.seekGroup(g.position), g)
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
		found, next, f = c.listGroups(in.paging)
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
	for _, t := range g.registered {
		if g.check.Disabled && !check.Disabled && t.checkers > 0 {
			c.checkAfresh(t)
		}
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
	c.groupOrder = without(c.groupOrder, g)
	for _, t := range g.registered {
		c.release(t)
	}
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
			wireGroupSettings{g.VPC, g.ProtocolVersion, g.TargetType, g.IPAddressType, g.Protocol, unlessZero(g.Port), unlessZero(g.TargetControlPort)},
			g.check.wire(), g.arn, g.Name, []string{},
		}
		if g.family() == gwlb {
			w.IpAddressType = ""
		}
		if g.bound != nil {
			w.LoadBalancerArns = []string{g.bound.arn}
		}
		return w
	}), next}
}
