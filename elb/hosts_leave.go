package elb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// departure is a host that leaves a balancer, with what holds of any step that ends its service there.
type departure struct {
	host    string
	needs   []graph.Need
	hazards []graph.Hazard
	refusal *provider.Problem
}

// findDepartures notes the hosts that leave a balancer, and those that come to one which stays.
func (p *planner) findDepartures(b *balancer) {
	if b.live == nil || b.Role == provider.Held {
		return
	}
	b.leaving = p.callersDepartures(b)
	if b.spec == nil {
		p.checkNotStalled(b)
		return
	}
	hosts := hostSet(b.spec.Hosts)
	leave := func(host string, settled []graph.Need) {
		if slices.Contains(hosts, host) {
			return
		}
		d := departure{host: host, refusal: p.stalled(b, host)}
		if d.refusal == nil {
			d.needs = settled
		}
		b.leaving = append(b.leaving, d)
	}
	b.arriving = p.Referenced(b.Key, dnsNameOutput) || slices.ContainsFunc(hosts, func(host string) bool { return !p.pointsAt(b, host) })
	for _, pointer := range p.Pointers(b.address.DNSName) {
		var moved []graph.Need
		if pointer.Ours && !slices.Contains(hosts, pointer.Host) {
			moved = pointer.Settled
			leave(pointer.Host, moved)
		}
		for _, host := range p.answeredBy(b, pointer.Host) {
			leave(host, slices.Concat(p.Followed(host), moved))
		}
	}
}

// answeredBy lists the known hosts that may reach a balancer by a wildcard record, at any depth under it.
func (p *planner) answeredBy(b *balancer, record string) []string {
	suffix, wild := strings.CutPrefix(record, "*")
	if !wild {
		return nil
	}
	hosts := b.certifiedHosts()
	for _, m := range b.liveMatches() {
		hosts = append(hosts, m.hosts...)
	}
	for _, other := range p.spec.LoadBalancers {
		hosts = append(hosts, hostSet(other.Hosts)...)
	}
	return slices.DeleteFunc(setOf(hosts), func(host string) bool {
		return !strings.HasSuffix(host, suffix) || strings.ContainsAny(host, "*?") || slices.ContainsFunc(p.balancers, func(at *balancer) bool { return p.pointsAt(at, host) })
	})
}

// callersDepartures lists the hosts that move to another balancer by a record which the caller
// writes. The run cannot tell when their clients have left, only when they have somewhere to go.
func (p *planner) callersDepartures(b *balancer) (leaving []departure) {
	next := cmp.Or(b.successor, b)
	for _, to := range p.balancers {
		if to.spec == nil || to == next {
			continue
		}
		for _, host := range p.unpointed(to) {
			stays := next.spec != nil && slices.Contains(hostSet(next.spec.Hosts), host)
			if stays || !p.pointsAt(b, host) && (p.pointsAt(to, host) || !b.givesUp(host, next)) {
				continue
			}
			leaving = append(leaving, departure{host: host, needs: needs(provider.Usable(to.ID)).Needs, hazards: []graph.Hazard{{
				Kind: graph.AddressLoss, Objects: []graph.ID{b.ID}, Hosts: []string{host},
				Reason: fmt.Sprintf("it stops serving a host of %s whose record the stack does not write; keep what serves it here until you have moved that record, and then allow this", to.Key),
			}}})
		}
	}
	return leaving
}

// givesUp reports whether a rule or certificate names the host now, and none will on the next generation.
func (b *balancer) givesUp(host string, next *balancer) bool {
	routed, certified := false, false
	for _, l := range next.listeners {
		routed = routed || slices.ContainsFunc(l.rules, func(r *rule) bool { return r.spec != nil && r.now.namesHost(host) })
		certified = certified || l.tls.after.mayCover(host)
	}
	return !routed && b.routes(host) || !certified && slices.Contains(b.certifiedHosts(), host)
}

// liveMatches lists the conditions of the stack's live rules on a balancer.
func (b *balancer) liveMatches() (all []match) {
	for _, l := range b.listeners {
		for _, r := range l.rules {
			if r.live != nil && r.Role != provider.Foreign && r.Role != provider.Helper {
				all = append(all, r.was.match)
			}
		}
	}
	return all
}

func (b *balancer) routes(host string) bool {
	return slices.ContainsFunc(b.liveMatches(), func(m match) bool { return m.namesHost(host) })
}

func (b *balancer) certifiedHosts() (hosts []string) {
	for _, l := range b.listeners {
		if l.Role != provider.Foreign {
			hosts = append(hosts, l.tls.before.names...)
		}
	}
	return hosts
}

func (b *balancer) departures(affected func(host string) bool) []departure {
	return slices.DeleteFunc(slices.Clone(b.leaving), func(d departure) bool { return !affected(d.host) })
}

// awaitedDepartures is for a step that ends no host's service, but would give a leaving host one that it never had.
func (b *balancer) awaitedDepartures() (leaving []departure) {
	for _, d := range b.leaving {
		if len(d.hazards) == 0 && len(d.needs) > 0 {
			leaving = append(leaving, departure{host: d.host, needs: d.needs})
		}
	}
	return leaving
}

// strands lists the leaving hosts that may have no certificate on the listener without this one.
func (l *listener) strands(c coverage) []departure {
	return l.balancer.departures(func(host string) bool { return c.mayCover(host) && !covered(host, l.tls.after.names) })
}

// changesFor reports whether the listener's own update can change what a host's requests get.
func (l *listener) changesFor(host string) bool {
	caught := slices.ContainsFunc(l.rules, func(r *rule) bool { return r.live != nil && r.was.covers(match{hosts: []string{host}}) })
	return l.changesProtocol() || !l.was.equal(l.now) && !caught
}

// onceLeft makes the named steps wait until the hosts' clients have gone. Where others also
// arrive, those that leave may be waiting for them, so there is a way without the wait.
func (b *balancer) onceLeft(o provider.Object, leaving []departure, states ...string) provider.Object {
	var gone graph.Facts
	gap := graph.Hazard{
		Kind: graph.TrafficGap, Objects: []graph.ID{o.ID},
		Reason: "one write both serves the clients that arrive and changes the service of a host that leaves; move them in separate applies to avoid that",
	}
	var hazards []graph.Hazard
	var refusal *provider.Problem
	for _, d := range leaving {
		gone.Needs, gap.Hosts = append(gone.Needs, d.needs...), append(gap.Hosts, d.host)
		hazards, refusal = append(hazards, d.hazards...), cmp.Or(refusal, d.refusal)
	}
	var patient, hasty [][]provider.Step
	for _, path := range o.Paths {
		path = slices.Clone(path)
		if at := slices.IndexFunc(path, func(s provider.Step) bool { return slices.Contains(states, s.Name) }); at >= 0 && len(leaving) > 0 {
			path[at].Hazards, path[at].Refusal = slices.Concat(path[at].Hazards, hazards), cmp.Or(path[at].Refusal, refusal)
			if other := slices.Clone(path); b.arriving {
				other[at].Hazards = append(slices.Clone(other[at].Hazards), gap)
				hasty = append(hasty, other)
			}
			path[at].Facts = merge(path[at].Facts, gone)
		}
		patient = append(patient, path)
	}
	o.Paths = append(patient, hasty...)
	return o
}

// finishRule leaves the deletion of a rule that only leaving hosts match out of the balancer's
// readiness. That is what lets two balancers exchange hosts.
func (b *balancer) finishRule(r *rule, o provider.Object) provider.Object {
	leaving := b.departures(func(host string) bool { return r.changes() && r.matchesAny([]string{host}) })
	o = b.onceLeft(o, leaving, "create", "renumber", "pause", "update", "delete")
	if len(leaving) > 0 && r.doomed() && r.was.byHost() && !r.matchesAny(hostSet(b.spec.Hosts)) {
		return o
	}
	return b.finish(o)
}
