package awssim

import (
	"cmp"
	"slices"
	"time"

	"github.com/interlock/interlock/sim"
)

// checkFrontend reports whether the action suits a listener.
func (a *action) checkFrontend(fe frontend) *failure {
	if a.Type != ActionForward && !slices.Contains(alb.protocols, fe.protocol) {
		return refuse("InvalidLoadBalancerAction", "Actions of type '%s' are valid only on Application Load Balancers", a.Type)
	}
	if a.Type == ActionRedirect {
		return a.Redirect.checkFrontend(fe)
	}
	for _, g := range a.groups {
		switch {
		case !slices.Contains(listenerProtocols[fe.protocol].groups, g.Protocol), g.TargetType == "alb" && fe.protocol != sim.TCP:
			return refuse("IncompatibleProtocols", "The listener and target group '%s' have incompatible protocols", g.arn)
		case g.needsHTTP2() && fe.protocol != sim.HTTPS:
			return refuse("IncompatibleProtocols", "Listener protocol '%s' is not supported with target group '%s', "+
				"whose protocol version is '%s'", fe.protocol, g.arn, g.ProtocolVersion)
		case fe.protocol == sim.TLS && g.Protocol != a.groups[0].Protocol:
			return refuse("IncompatibleProtocols", "The target groups of a TLS listener must have the same protocol")
		case g.family() == nlb && g.IPAddressType != a.groups[0].IPAddressType:
			return misconfigured("The target groups of an action must have the same IP address type")
		}
	}
	switch {
	case fe.protocol == noProtocol && len(a.groups) > 1:
		return invalid("A Gateway Load Balancer can forward to only one target group")
	case a.Stickiness > 0 && (fe.protocol == sim.TLS || fe.protocol == noProtocol):
		return misconfigured("Target group stickiness is not supported on TLS listeners or Gateway Load Balancers")
	}
	return nil
}

// admit reports whether a balancer can take an action on a listener, in a new
// rule or in place of an old rule's action.
func (c *Cloud) admit(b *balancer, fe frontend, a *action, replacing *rule) *failure {
	return c.admitAction(b, fe, a, b.listenerOn(fe.port).namedGroups(replacing), replacing)
}

// admitAction is admit for any action, a default one too. It takes the groups that
// the listener's other actions name.
func (c *Cloud) admitAction(b *balancer, fe frontend, a *action, beside []*group, replacing *rule) *failure {
	f := cmp.Or(a.checkFrontend(fe), b.checkReach(targetsIn(addGroups(beside, a.groups...))))
	if b.family == nlb {
		f = cmp.Or(f, c.checkLimit(LimitGroupsPerNetworkAction, len(a.groups)))
	}
	if f != nil {
		return f
	}
	var lingering *failure // counts only if nothing is wrong for good
	for _, g := range a.groups {
		switch {
		case g.VPC != b.vpc && g.TargetType != "lambda":
			return misconfigured("Target group '%s' is in a different VPC than load balancer '%s'", g.arn, b.arn)
		case g.isIPv6() && b.addressType == "ipv4":
			return misconfigured("IPv6 target group '%s' needs a dualstack load balancer", g.arn)
		case a.splitsSessions() && g.attributes[stickinessEnabled] == "true":
			return misconfigured("You must enable group stickiness on a rule if you enabled target stickiness on one of its target groups")
		case g.bound != nil && g.bound != b:
			f := refuse("TargetGroupAssociationLimit", // reported
				"The following target groups cannot be associated with more than one load balancer: %s", g.arn)
			if g.holder != nil {
				return f
			}
			lingering = f.transientIf(true)
		}
	}
	if f := c.checkLoad(b, addGroups(b.namedGroups(replacing), a.groups...), nil); f != nil {
		return f
	}
	return lingering
}

// checkReach takes the targets that one listener of b would reach.
func (b *balancer) checkReach(targets []*target) *failure {
	f := checkServerIDs(targets)
	for _, t := range targets {
		if t.balancer != nil {
			f = cmp.Or(f, t.balancer.checkFronts(b))
		}
	}
	return f
}

// namedGroups returns the groups in the actions of all rules but one.
func (b *balancer) namedGroups(except *rule) []*group {
	var groups []*group
	for _, l := range b.listeners {
		groups = addGroups(groups, l.namedGroups(except)...)
	}
	return groups
}

func (l *listener) namedGroups(except *rule) []*group {
	var groups []*group
	for _, r := range l.allRules() {
		if r != except {
			groups = addGroups(groups, r.action.groups...)
		}
	}
	return groups
}

func addGroups(set []*group, groups ...*group) []*group {
	for _, g := range groups {
		if !slices.Contains(set, g) {
			set = append(set, g)
		}
	}
	return set
}

// commit follows every change to a balancer's listeners or rules.
func (c *Cloud) commit(b *balancer) {
	c.rebind(b, c.jitter(c.timing.DetachLinger))
	c.ship(b)
}

// rebind binds the groups and certificates that b names. Those it no longer
// names stay bound to it for a while.
func (c *Cloud) rebind(b *balancer, linger time.Duration) {
	named := b.namedGroups(nil)
	for _, g := range b.groups {
		if !slices.Contains(named, g) {
			g.holder = nil
			g.released = c.after(linger, func() { g.bound = nil })
		}
	}
	for _, g := range named {
		g.released.Stop()
		g.holder, g.bound = b, b
	}
	b.groups = named
	c.rebindCertificates(b, linger)
}
