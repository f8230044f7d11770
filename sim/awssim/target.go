package awssim

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/sim"
)

// A Target is an IP address or an instance, and a port.
type Target struct {
	ID   string
	Port int
}

// String returns the target as it appears in a sim.Outcome.
func (t Target) String() string { return net.JoinHostPort(t.ID, strconv.Itoa(t.Port)) }

// A target is one registration. Registering again after deregistering makes
// another, which starts with no health.
type target struct {
	Target
	group *group
	zone  string

	checkers int // data planes that check it
	health   health
	verdict  *sim.Timer // the next change of health
	drained  *sim.Timer
}

func findTarget(targets []*target, key Target) *target {
	if i := slices.IndexFunc(targets, func(t *target) bool { return t.Target == key }); i >= 0 {
		return targets[i]
	}
	return nil
}

type wireTarget struct {
	Id               string
	Port             *int
	AvailabilityZone string
}

type targetsInput struct {
	TargetGroupArn string
	Targets        []wireTarget
}

// parseTarget fills in the group's port.
func (g *group) parseTarget(in wireTarget) (Target, *failure) {
	t := Target{in.Id, valueOr(in.Port, g.Port)}
	if g.TargetType == "ip" {
		addr, err := netip.ParseAddr(t.ID)
		if err != nil || addr.Is6() != g.isIPv6() {
			return t, invalid("The IP address '%s' is not a valid %s address", t.ID, g.IPAddressType)
		}
		t.ID = addr.String()
	} else if !strings.HasPrefix(t.ID, "i-") {
		return t, invalid("Instance ID '%s' is not valid", t.ID)
	}
	return t, checkRange("Port", t.Port, 1, 65535)
}

var (
	vpcRange    = netip.MustParsePrefix("10.0.0.0/16")
	sharedRange = netip.MustParsePrefix("100.64.0.0/10")
)

// locate checks that a target can be registered, and returns its zone.
func (c *Cloud) locate(g *group, id, zone string) (string, *failure) {
	if g.TargetType == "instance" {
		switch {
		case zone != "":
			return "", invalid("An Availability Zone cannot be specified for targets of type 'instance'")
		case c.instances[id] != g.VPC:
			return "", refuse("InvalidTarget", "The following targets are not in the target group VPC '%s': '%s'", g.VPC, id)
		case c.backends[id] == BackendStopped:
			return "", refuse("InvalidTarget", // reported
				"The following targets are not in a running state and cannot be registered: '%s'", id)
		}
		return "", nil
	}
	addr := netip.MustParseAddr(id) // parseTarget has seen it
	switch {
	case addr.Is6() || vpcRange.Contains(addr):
		home := c.zone(int(addr.As16()[14]))
		if zone == "" {
			return home, nil
		}
		return home, checkOneOf("Availability Zone", zone, c.zone(0), c.zone(1), c.zone(2))
	case !addr.IsPrivate() && !sharedRange.Contains(addr):
		return "", invalid("The IP address '%s' is not in a private range", id)
	case zone == "":
		return "", invalid("The Availability Zone is required for IP address '%s' because it is not in the VPC", id)
	}
	return zone, checkOneOf("Availability Zone", zone, "all")
}

func (c *Cloud) registerTargets(in targetsInput) (*none, *failure) {
	g, f := c.findGroup(in.TargetGroupArn)
	if f != nil {
		return nil, f
	}
	if len(in.Targets) == 0 {
		return nil, invalid("At least one target must be specified")
	}
	next := slices.Clone(g.registered)
	var joining []Target
	for _, w := range in.Targets {
		key, f := g.parseTarget(w)
		if f != nil {
			return nil, f
		}
		zone, f := c.locate(g, key.ID, w.AvailabilityZone)
		if f != nil {
			return nil, f
		}
		if findTarget(next, key) == nil {
			next = append(next, &target{Target: key, group: g, zone: zone})
			joining = append(joining, key)
		}
	}
	f = c.checkLimit(LimitTargetsPerGroup, len(next))
	if f == nil && g.holder != nil {
		f = c.checkLoad(g.holder.groups, joining)
	}
	if f != nil {
		return nil, f
	}
	for _, key := range joining {
		if t := findTarget(g.draining, key); t != nil {
			t.endDraining()
		}
	}
	g.registered = next
	c.shipGroup(g)
	return &none{}, nil
}

func (c *Cloud) deregisterTargets(in targetsInput) (*none, *failure) {
	g, f := c.findGroup(in.TargetGroupArn)
	if f != nil {
		return nil, f
	}
	if len(in.Targets) == 0 {
		return nil, invalid("At least one target must be specified")
	}
	keys, f := g.parseTargets(in.Targets)
	if f != nil {
		return nil, f
	}
	delay := time.Duration(numberIn(g.attributes, deregistrationDelay)) * time.Second
	for _, key := range keys {
		if t := findTarget(g.registered, key); t != nil {
			g.registered, g.draining = without(g.registered, t), append(g.draining, t)
			t.drained = c.after(delay, t.endDraining)
		}
	}
	c.shipGroup(g)
	return &none{}, nil
}

func (t *target) endDraining() {
	t.drained.Stop()
	t.group.draining = without(t.group.draining, t)
}

func (g *group) parseTargets(list []wireTarget) (keys []Target, first *failure) {
	for _, w := range list {
		key, f := g.parseTarget(w)
		keys, first = append(keys, key), cmp.Or(first, f)
	}
	return keys, first
}

// numberIn reads a numeric attribute. The word "off" counts as zero.
func numberIn(attributes map[string]string, key string) int {
	n, err := strconv.Atoi(attributes[key])
	if err != nil {
		return 0
	}
	return n
}
