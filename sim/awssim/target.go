package awssim

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/interlock/interlock/sim"
)

// A Target is an IP address, an instance or the ARN of a balancer, with a port; or
// the ARN of a function, with none. Those two identify it within its group.
type Target struct {
	ID   string
	Port int

	AvailabilityZone string // only for an address outside the VPC
	QUICServerID     string
}

// String returns the target as it appears in a sim.Outcome.
func (t Target) String() string {
	if t.Port == 0 {
		return t.ID
	}
	return net.JoinHostPort(t.ID, strconv.Itoa(t.Port))
}

// splitTarget undoes [Target.String].
func splitTarget(s string) wireTarget {
	if id, digits, err := net.SplitHostPort(s); err == nil {
		if port, err := strconv.Atoi(digits); err == nil {
			return wireTarget{Id: id, Port: &port}
		}
	}
	return wireTarget{Id: s}
}

// A target is one registration. Registering again after deregistering makes
// another, which starts with no health.
type target struct {
	Target
	group    *group
	zone     string
	balancer *balancer // the one that it stands for, if any

	checkers int // data planes that check it
	health   health
	verdict  *sim.Timer // the next change of health
	drained  *sim.Timer
}

func findTarget(targets []*target, key Target) *target {
	if i := slices.IndexFunc(targets, func(t *target) bool { return t.ID == key.ID && t.Port == key.Port }); i >= 0 {
		return targets[i]
	}
	return nil
}

func targetsIn(groups []*group) (targets []*target) {
	for _, g := range groups {
		targets = append(targets, g.registered...)
	}
	return targets
}

type wireTarget struct {
	Id               string
	Port             *int
	AvailabilityZone string
	QuicServerId     string
}

func (t *target) wire() wireTarget {
	return wireTarget{t.ID, unlessZero(t.Port), t.zone, t.QUICServerID}
}

type targetsInput struct {
	TargetGroupArn string
	Targets        []wireTarget
}

func (c *Cloud) registerTargets(in targetsInput) (*none, *failure) {
	g, f := c.findGroup(in.TargetGroupArn)
	if f != nil {
		return nil, f
	}
	if len(in.Targets) == 0 {
		return nil, invalid("At least one target must be specified")
	}
	joining, f := c.checkRegistration(g, in.Targets)
	if f != nil {
		return nil, f
	}
	c.register(g, joining)
	return &none{}, nil
}

// checkRegistration returns those of the targets that g does not have yet.
func (c *Cloud) checkRegistration(g *group, list []wireTarget) ([]*target, *failure) {
	next := slices.Clone(g.registered)
	for _, w := range list {
		t, f := c.newTarget(g, w)
		if f != nil {
			return nil, f
		}
		if old := findTarget(next, t.Target); old == nil {
			next = append(next, t)
		} else if old.QUICServerID != t.QUICServerID {
			return nil, invalid("The QUIC server ID of registered target '%s' cannot be changed", t.ID)
		}
	}
	if g.hasOneTarget() && len(next) > 1 {
		return nil, refuse("TooManyTargets", "A target group with target type '%s' can have only one target", g.TargetType)
	}
	joining := next[len(g.registered):]
	f := cmp.Or(c.checkLimit(LimitTargetsPerGroup, len(next)), checkServerIDs(next))
	if b := g.holder; b != nil {
		f = cmp.Or(f, c.checkLoad(b, b.groups, joining))
		for _, l := range b.listeners {
			if groups := l.namedGroups(nil); slices.Contains(groups, g) {
				f = cmp.Or(f, b.checkReach(append(targetsIn(groups), joining...)))
			}
		}
	}
	return joining, f
}

func (c *Cloud) register(g *group, joining []*target) {
	for _, t := range joining {
		if old := findTarget(g.draining, t.Target); old != nil {
			old.endDraining()
		}
		if b := t.balancer; b != nil {
			b.registrations = append(b.registrations, t)
		}
	}
	g.registered = slices.Concat(g.registered, joining)
	c.shipGroup(g)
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
	c.deregister(g, keys)
	return &none{}, nil
}

func (c *Cloud) deregister(g *group, keys []Target) {
	delay := time.Duration(numberIn(g.attributes, deregistrationDelay)) * time.Second
	for _, key := range keys {
		if t := findTarget(g.registered, key); t != nil {
			g.registered, g.draining = without(g.registered, t), append(g.draining, t)
			t.drained = c.after(delay, t.endDraining)
			c.release(t)
		}
	}
	c.shipGroup(g)
}

func (t *target) endDraining() {
	t.drained.Stop()
	t.group.draining = without(t.group.draining, t)
}

// numberIn reads a numeric attribute. The word "off" counts as zero.
func numberIn(attributes map[string]string, key string) int {
	n, err := strconv.Atoi(attributes[key])
	if err != nil {
		return 0
	}
	return n
}
