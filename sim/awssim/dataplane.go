package awssim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/interlock/interlock/sim"
)

// A plane is a balancer's configuration as it stood after one write. Target
// health, backends and the fate of a group or a certificate are not part of it:
// they take effect at once.
type plane struct {
	listeners map[int]planeListener // by port
	groups    map[*group]planeGroup
	checked   []*target
}

type planeListener struct {
	protocol     sim.Protocol
	certificates []*certificate // the default one first
	rules        []planeRule    // in the order of evaluation
}

type planeGroup struct {
	targets    []*target
	attributes map[string]string
}

// checkedGroups returns the groups that b's configuration has health-checked.
func (c *Cloud) checkedGroups(b *balancer) []*group {
	var groups []*group
	for r := range b.rules {
		for i, g := range r.action.groups {
			if r.action.Groups[i].Weight > 0 || b.family == nlb || c.opts.CheckZeroWeight {
				groups = addGroups(groups, g)
			}
		}
	}
	return groups
}

// ship sends b's present configuration to the data plane. It arrives late,
// but never before an earlier one.
func (c *Cloud) ship(b *balancer) {
	p := plane{listeners: map[int]planeListener{}, groups: map[*group]planeGroup{}}
	for _, l := range b.listeners {
		rules := mapped(l.allRules(), (*rule).deployed)
		p.listeners[l.port] = planeListener{l.protocol, c.certificatesOn(l), rules}
	}
	for _, g := range c.checkedGroups(b) {
		p.groups[g] = planeGroup{g.registered, g.attributes}
		p.checked = append(p.checked, g.registered...)
	}
	if at := c.engine.Now().Add(c.scaled(c.jitter(c.timing.DataPlaneLag))); at.After(b.lastShip) {
		b.lastShip = at
	}
	b.shipping = append(b.shipping, c.engine.At(b.lastShip, func() {
		b.shipping = b.shipping[1:]
		c.install(b, p)
	}))
}

func (c *Cloud) shipGroup(g *group) {
	if g.holder != nil {
		c.ship(g.holder)
	}
}

// install makes p the configuration that serves. New checks start before old
// ones stop, so a target that is in both keeps its health.
func (c *Cloud) install(b *balancer, p plane) {
	old := b.checking
	b.plane, b.checking = p, nil
	if b.state == Active {
		b.checking = p.checked
	}
	for _, t := range b.checking {
		c.startChecking(t)
	}
	for _, t := range old {
		t.stopChecking()
	}
	c.engine.Changed()
}

func drop(status int, format string, args ...any) []sim.Outcome {
	return []sim.Outcome{{Kind: sim.Dropped, Status: status, Reason: fmt.Sprintf(format, args...)}}
}

func (c *Cloud) route(b *balancer, req sim.Request) []sim.Outcome {
	port := req.Port
	if b.family == gwlb {
		port = 0 // its listener takes every port
	}
	l, listening := b.plane.listeners[port]
	switch {
	case b.state != Active:
		return drop(0, "balancer %s is %s", b.name, b.state)
	case !listening:
		return drop(0, "balancer %s has no listener on port %d", b.name, req.Port)
	case !slices.Contains(listenerProtocols[l.protocol].requests, req.Protocol):
		return drop(0, "balancer %s speaks %s on port %d", b.name, cmp.Or(l.protocol, sim.GENEVE), req.Port)
	case endsTLS(l.protocol) && !l.shakesHands(req):
		return drop(0, "balancer %s has no usable certificate for %s on port %d", b.name, req.ServerName, req.Port)
	case b.family == alb:
		return c.evaluate(b, l, req)
	}
	var outcomes []sim.Outcome
	for _, o := range c.evaluate(b, l, req) {
		outcomes = append(outcomes, c.relay(o, req)...)
	}
	return outcomes
}

// relay completes an outcome on a balancer that does not speak HTTP. That sends no
// status of its own, and leaves the rest to a target that is a balancer too.
func (c *Cloud) relay(o sim.Outcome, req sim.Request) []sim.Outcome {
	o.Status = 0
	target := splitTarget(o.Backend)
	if o.Kind != sim.Served || !balancerKind.names(target.Id) {
		return []sim.Outcome{o}
	}
	b := c.balancers[target.Id]
	if b == nil {
		return drop(0, "balancer %s is deleted", target.Id)
	}
	req.Port = *target.Port
	return c.route(b, req)
}

// shakesHands reports whether a client accepts a certificate of the listener.
// One that checks nothing still needs the default one to exist.
func (l planeListener) shakesHands(req sim.Request) bool {
	return req.AnyCertificate && !l.certificates[0].deleted || slices.ContainsFunc(l.certificates, func(cert *certificate) bool {
		return !cert.deleted && cert.status == statusIssued && cert.covers(req.ServerName)
	})
}

func (c *Cloud) label(g *group) string {
	if label := g.tags[c.opts.GroupLabelTag]; label != "" {
		return label
	}
	return g.Name
}

func (c *Cloud) forward(g *group, members planeGroup, req sim.Request) []sim.Outcome {
	targets := members.eligible()
	switch {
	case g.deleted:
		return drop(http.StatusServiceUnavailable, "group %s is deleted", g.Name)
	case len(members.targets) == 0:
		return drop(http.StatusServiceUnavailable, "group %s is empty", g.Name)
	case len(targets) == 0:
		return drop(http.StatusServiceUnavailable, "group %s has no target in service", g.Name)
	}
	return mapped(targets, func(t *target) sim.Outcome {
		o := sim.Outcome{Kind: sim.Dropped, Backend: t.String()}
		switch c.backendOf(t) {
		case BackendTimeout, BackendStopped:
			o.Status, o.Reason = http.StatusGatewayTimeout, "backend "+o.Backend+" timed out"
		case BackendRefusing:
			o.Status, o.Reason = http.StatusBadGateway, "backend "+o.Backend+" refused the connection"
		default:
			o.Kind, o.Path = sim.Served, req.Path
		}
		return o
	})
}

// eligible returns the healthy targets. With too few of them the group fails
// open, and uses the unhealthy ones as well. A function is invoked whatever its health.
func (p planeGroup) eligible() []*target {
	var passing, failing []*target
	for _, t := range p.targets {
		switch state := t.health.State; {
		case state == "healthy", t.group.TargetType == "lambda":
			passing = append(passing, t)
		case state == "unhealthy":
			failing = append(failing, t)
		}
	}
	if len(failing) > 0 && (len(passing) < numberIn(p.attributes, minHealthyCount) ||
		100*len(passing) < numberIn(p.attributes, minHealthyPercent)*len(p.targets)) {
		return append(passing, failing...)
	}
	return passing
}
