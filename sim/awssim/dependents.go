package awssim

import (
	"fmt"
	"slices"
)

// What other things do to a balancer by depending on it.

// AddEndpointService puts a VPC endpoint service in front of a Network or Gateway
// Load Balancer, which must exist. It cannot be deleted until remove is called.
func (c *Cloud) AddEndpointService(balancerARN string) (remove func()) {
	var b *balancer
	var id string
	c.engine.Do(func() {
		if b = c.balancers[balancerARN]; b == nil || b.family == alb {
			panic(fmt.Sprintf("awssim: no Network or Gateway Load Balancer %q", balancerARN))
		}
		id = c.newEC2ID("vpce-svc", b.vpc)
		b.endpointServices = append(b.endpointServices, id)
	})
	return func() { c.engine.Do(func() { b.endpointServices = without(b.endpointServices, id) }) }
}

// registered is false once the target has been deregistered, or its group deleted.
func (t *target) registered() bool {
	return !t.group.deleted && slices.Contains(t.group.registered, t)
}

// checkUnused reports whether b can be deleted.
func (b *balancer) checkUnused() (f *failure) {
	const inUse = "Load balancer '%s' cannot be deleted because it is currently associated with another service" // reported, for endpoint services
	if len(b.endpointServices) > 0 {
		return refuse("ResourceInUse", inUse, b.arn)
	}
	for _, t := range b.registrations {
		f = gravest(f, refuse("ResourceInUse", inUse, b.arn).transientIf(!t.registered()))
	}
	return f
}

// checkUnused reports whether l can give up its port.
func (l *listener) checkUnused() (f *failure) {
	for _, t := range l.balancer.registrations {
		if t.Port == l.port {
			f = gravest(f, refuse("ResourceInUse", // reported
				"Listener port '%d' is in use by registered target '%s' and cannot be removed.", l.port, t.ID).transientIf(!t.registered()))
		}
	}
	return f
}

// release frees the balancer that a departing target stands for, if any, after a lag.
func (c *Cloud) release(t *target) {
	if b := t.balancer; b != nil {
		c.after(c.jitter(c.timing.DeleteLinger), func() { b.registrations = without(b.registrations, t) })
	}
}

// checkFronts reports whether b can be a target of one more Network Load Balancer.
func (b *balancer) checkFronts(front *balancer) *failure {
	fronts := map[*balancer]bool{front: true}
	for _, t := range b.registrations {
		if t.registered() && t.group.holder != nil {
			fronts[t.group.holder] = true
		}
	}
	if len(fronts) > 2 {
		return misconfigured("Load balancer '%s' can be a target of at most two Network Load Balancers", b.arn)
	}
	return nil
}
