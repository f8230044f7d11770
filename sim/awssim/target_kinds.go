package awssim

import (
	"cmp"
	"net/netip"
	"regexp"
	"strings"
)

// AddFunction adds a Lambda function that load balancers may invoke.
func (c *Cloud) AddFunction(name string) (arn string) {
	arn = c.arn("lambda", "function:"+name)
	c.engine.Do(func() { c.functions[arn] = true })
	return arn
}

var functionARN = regexp.MustCompile(`^arn:[^:]+:lambda:[^:]+:\d+:function:.+`)

// parseTarget returns what identifies a target. It fills in the group's port.
func (g *group) parseTarget(in wireTarget) (Target, *failure) {
	t := Target{ID: in.Id, Port: valueOr(in.Port, g.Port)}
	switch g.TargetType {
	case "ip":
		addr, err := netip.ParseAddr(t.ID)
		if err != nil || addr.Is6() != g.isIPv6() {
			return t, invalid("The IP address '%s' is not a valid %s address", t.ID, g.IPAddressType)
		}
		t.ID = addr.String()
	case "instance":
		if !strings.HasPrefix(t.ID, "i-") {
			return t, invalid("Instance ID '%s' is not valid", t.ID)
		}
	case "alb":
		if !balancerKind.names(t.ID) || !strings.Contains(t.ID, ":loadbalancer/app/") {
			return t, invalid("'%s' is not the ARN of an Application Load Balancer", t.ID)
		}
	case "lambda":
		if !functionARN.MatchString(t.ID) || in.Port != nil {
			return t, invalid("Target '%s' must be the ARN of a Lambda function, with no port", t.ID)
		}
		return t, nil
	}
	return t, g.checkPort(t.Port)
}

func (g *group) parseTargets(list []wireTarget) (keys []Target, first *failure) {
	for _, w := range list {
		key, f := g.parseTarget(w)
		keys, first = append(keys, key), cmp.Or(first, f)
	}
	return keys, first
}

var quicServerID = regexp.MustCompile(`^0x[0-9a-f]{16}$`)

// newTarget checks that a target can be registered, and finds its zone.
func (c *Cloud) newTarget(g *group, in wireTarget) (*target, *failure) {
	key, f := g.parseTarget(in)
	t := &target{Target: key, group: g}
	t.QUICServerID = in.QuicServerId
	switch isQUIC := g.Protocol == quic || g.Protocol == tcpQUIC; {
	case f != nil:
		return nil, f
	case isQUIC && !quicServerID.MatchString(t.QUICServerID):
		return nil, invalid("Target '%s' needs a QUIC server ID of 0x and 16 lower-case hexadecimal digits", t.ID)
	case !isQUIC && t.QUICServerID != "":
		return nil, invalid("A QUIC server ID can be specified only in QUIC and TCP_QUIC target groups")
	case in.AvailabilityZone != "" && (g.TargetType == "instance" || g.TargetType == "alb"):
		return nil, invalid("An Availability Zone cannot be specified for targets of type '%s'", g.TargetType)
	}
	switch g.TargetType {
	case "instance":
		return t, c.checkInstance(t)
	case "alb":
		return t, c.locateBalancer(t)
	case "lambda":
		if !c.functions[t.ID] {
			return nil, refuse("InvalidTarget", "The function '%s' does not exist, or cannot be invoked", t.ID)
		}
		t.zone = allZones
		return t, checkOneOf("Availability Zone", cmp.Or(in.AvailabilityZone, allZones), allZones)
	}
	return t, c.locateAddress(t, in.AvailabilityZone)
}

func (c *Cloud) checkInstance(t *target) *failure {
	switch {
	case c.instances[t.ID] != t.group.VPC:
		return refuse("InvalidTarget", "The following targets are not in the target group VPC '%s': '%s'", t.group.VPC, t.ID)
	case c.backends[t.ID] == BackendStopped:
		return refuse("InvalidTarget", // reported
			"The following targets are not in a running state and cannot be registered: '%s'", t.ID)
	}
	return nil
}

func (c *Cloud) locateBalancer(t *target) *failure {
	b, g := c.balancers[t.ID], t.group
	if b == nil || b.vpc != g.VPC {
		return refuse("InvalidTarget", "The following targets are not in the target group VPC '%s': '%s'", g.VPC, t.ID)
	}
	t.balancer, t.zone = b, allZones
	var f *failure
	for _, port := range []int{g.Port, t.Port} {
		if l := b.listenerOn(port); l == nil || l.hidden {
			f = gravest(f, invalid("The target '%s' must have a listener on port '%d'", t.ID, port).transientIf(l != nil))
		}
	}
	return f
}

const allZones = "all"

var (
	vpcRange    = netip.MustParsePrefix("10.0.0.0/16")
	sharedRange = netip.MustParsePrefix("100.64.0.0/10")
)

func (c *Cloud) locateAddress(t *target, zone string) *failure {
	addr := netip.MustParseAddr(t.ID) // parseTarget has seen it
	zones := []string{c.zone(0), c.zone(1), c.zone(2)}
	switch {
	case addr.Is6() || vpcRange.Contains(addr):
		t.zone = c.zoneOf(addr)
		return checkOneOf("Availability Zone", cmp.Or(zone, t.zone), zones...)
	case !addr.IsPrivate() && !sharedRange.Contains(addr):
		return invalid("The IP address '%s' is not in a private range", t.ID)
	case zone == "":
		return invalid("The Availability Zone is required for IP address '%s' because it is not in the VPC", t.ID)
	}
	t.zone, t.AvailabilityZone = zone, zone
	return checkOneOf("Availability Zone", zone, append(zones, allZones)...)
}

// checkServerIDs takes the targets that one listener would reach.
func checkServerIDs(targets []*target) *failure {
	seen := map[string]bool{}
	for _, t := range targets {
		if seen[t.QUICServerID] {
			return invalid("The QUIC server ID '%s' must be unique within a listener", t.QUICServerID)
		}
		seen[t.QUICServerID] = t.QUICServerID != ""
	}
	return nil
}
