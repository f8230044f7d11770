package awssim

import (
	"slices"
	"time"

	"github.com/interlock/interlock/sim"
)

// checkFrontend reports whether the action suits a listener.
func (a *action) checkFrontend(fe frontend) *failure {
	if a.Type == ActionRedirect {
		return a.Redirect.checkFrontend(fe)
	}
	for _, g := range a.groups {
		if g.ProtocolVersion != "HTTP1" && fe.protocol != sim.HTTPS {
			return refuse("IncompatibleProtocols", "Listener protocol '%s' is not supported with target group '%s', "+
				"whose protocol version is '%s'", fe.protocol, g.arn, g.ProtocolVersion)
		}
	}
	return nil
}

// admit reports whether a balancer can take an action on a listener, in a new
// rule or in place of an old rule's action.
func (c *Cloud) admit(b *balancer, fe frontend, a *action, replacing *rule) *failure {
	if f := a.checkFrontend(fe); f != nil {
		return f
	}
	var lingering *failure // counts only if nothing is wrong for good
	for _, g := range a.groups {
		switch {
		case g.VPC != b.vpc:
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
	if f := c.checkLoad(addGroups(b.namedGroups(replacing), a.groups...), nil); f != nil {
		return f
	}
	return lingering
}

// namedGroups returns the groups in the actions of all rules but one.
func (b *balancer) namedGroups(except *rule) []*group {
	var groups []*group
	for r := range b.rules {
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
