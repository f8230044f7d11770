package elb

import (
	"slices"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
)

// coverage is the names that some certificates are good for.
type coverage struct {
	names []string
	// partial says that there are others, as of a certificate in IAM, which the provider cannot read.
	partial bool
}

func covered(host string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return hostname.Covers(name, host) })
}

func (c coverage) with(other coverage) coverage {
	return coverage{slices.Concat(c.names, other.names), c.partial || other.partial}
}

func (c coverage) mayCover(host string) bool { return c.partial || covered(host, c.names) }

func (c coverage) mayOverlap(other coverage) bool {
	return c.partial || other.partial || slices.ContainsFunc(c.names, other.mayCover) || slices.ContainsFunc(other.names, c.mayCover)
}

// beyond lists the names that the other is known to lack.
func (c coverage) beyond(other coverage) []string {
	return slices.DeleteFunc(slices.Clone(c.names), other.mayCover)
}

func (p *planner) coverageOfARN(arn string) coverage {
	names := p.account.certified[arn]
	return coverage{names, len(names) == 0}
}

func (p *planner) coverageOf(value provider.Value) coverage {
	if name, own := p.spec.ownCertificate(value); own {
		return coverage{names: hostSet(p.certificateByName[name].spec.Hosts)}
	}
	return p.coverageOfARN(p.Resolve(value).Text)
}

// matchesAny reports whether a request for one of the hosts can match the rule, before or after its edit.
func (r *rule) matchesAny(hosts []string) bool {
	requests := match{hosts: hosts}
	return len(hosts) > 0 && r.Role != provider.Helper && r.Role != provider.Foreign && (r.was.overlaps(requests) || r.now.overlaps(requests))
}

// afterRoutes keeps a host from getting through the handshake until its requests go where they should.
func (l *listener) afterRoutes(hosts []string) (orders []graph.Order) {
	if len(hosts) == 0 || l.live == nil {
		return nil
	}
	const reason = "decides where the requests of a newly covered host go"
	for _, r := range l.rules {
		if !r.matchesAny(hosts) {
			continue
		}
		switch {
		case r.fresh():
			orders = append(orders, graph.Order{Object: r.ID, State: "create", Reason: string(r.ID) + " " + reason})
		case r.doomed():
			orders = append(orders, graph.Order{Object: r.ID, State: "delete", Reason: string(r.ID) + " " + reason})
		case r.edited():
			orders = append(orders, graph.Order{Object: r.ID, State: "update", Reason: string(r.ID) + " " + reason})
		}
		if r.flipped {
			orders = append(orders, l.afterRenumbering()...)
		}
	}
	if !l.was.equal(l.now) {
		orders = append(orders, graph.Order{Object: l.ID, State: "update", Reason: "the default action " + reason})
	}
	return orders
}

// afterUncovering holds a change back until the names that lose their certificates fail the
// handshake, or their requests would meet routing that is meant for others.
func (l *listener) afterUncovering(concerns func(name string) bool) (orders []graph.Order) {
	if l.spec == nil || !l.spec.Protocol.secure() {
		return nil
	}
	for _, loss := range l.tls.losses {
		if slices.ContainsFunc(loss.beyond(l.tls.after), concerns) {
			orders = append(orders, graph.Order{Object: loss.object, State: loss.state, Reason: "a host is served as before for as long as a certificate covers it"})
		}
	}
	return orders
}

// afterUncovering passes over a rule that names only hosts which keep a certificate.
func (r *rule) afterUncovering() []graph.Order {
	kept := func(m match) bool { return len(m.hosts) > 0 && every(m.hosts, r.listener.tls.after.mayCover) }
	if kept(r.was.match) && kept(r.now.match) {
		return nil
	}
	return r.listener.afterUncovering(func(name string) bool { return r.matchesAny([]string{name}) })
}

// orUnordered adds a way out for a step that covers new hosts, where their rules in turn must wait for it.
func orUnordered(path []provider.Step, id graph.ID, hosts []string, routes []graph.Order) [][]provider.Step {
	if len(routes) == 0 {
		return [][]provider.Step{path}
	}
	ordered, hasty, last := slices.Clone(path), slices.Clone(path), len(path)-1
	ordered[last].After = slices.Concat(path[last].After, routes)
	hasty[last].Hazards = append(slices.Clone(path[last].Hazards), graph.Hazard{
		Kind: graph.TrafficGap, Objects: []graph.ID{id}, Hosts: hosts,
		Reason: "these hosts get a certificate before their rules are in place; change the rules in an apply of their own to avoid that",
	})
	return [][]provider.Step{ordered, hasty}
}
