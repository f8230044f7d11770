package elb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
)

// addresses name their targets by reference, so that a hold decides which generation is meant.
func (p *planner) addresses() (addresses []provider.Address) {
	for i, b := range p.spec.LoadBalancers {
		for j, host := range b.Hosts {
			addresses = append(addresses, provider.Address{
				Host: hostname.Normal(host), Path: fmt.Sprintf("LoadBalancers[%d].Hosts[%d]", i, j), For: p.balancerByName[b.Name].ID, RecordOptions: b.Records,
				Target: DNSName(b.Name).In(p.options.Name), HostedZoneID: HostedZoneID(b.Name).In(p.options.Name),
			})
		}
	}
	for _, b := range p.balancers {
		addresses = append(addresses, p.replacedHosts(b)...)
	}
	return addresses
}

// replacedHosts keeps the records of the hosts that a balancer drops until the certificates of
// those that it gains are issued. So one that fails leaves the old names served.
func (p *planner) replacedHosts(b *balancer) (leaving []provider.Address) {
	next := cmp.Or(b.successor, b)
	if b.live == nil || next.spec == nil {
		return nil
	}
	pointers, hosts := p.Pointers(b.address.DNSName), hostSet(next.spec.Hosts)
	gained := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return slices.ContainsFunc(pointers, func(pointer provider.Pointer) bool { return pointer.Host == host })
	})
	var issued graph.Facts
	for _, c := range p.certificates {
		if (c.live == nil || !c.live.state.issued()) && slices.ContainsFunc(gained, coverage{names: hostSet(c.spec.Hosts)}.mayCover) {
			issued = merge(issued, needs(provider.Usable(c.ID)))
		}
	}
	for _, pointer := range pointers {
		if len(issued.Needs) > 0 && pointer.Ours && !slices.Contains(hosts, pointer.Host) {
			leaving = append(leaving, provider.Address{Host: pointer.Host, Leaves: true, Ready: issued.Needs})
		}
	}
	return leaving
}

// unpointed lists a wanted balancer's hosts whose records the stack does not write.
func (p *planner) unpointed(b *balancer) []string {
	return slices.DeleteFunc(hostSet(b.spec.Hosts), func(host string) bool { return p.HasZone(host) && !b.spec.Records.External })
}

// attracts reports whether the stack itself sends any clients to a wanted balancer. It goes
// by the Spec and not by the records, so a run that resumes gets the same answer.
func (p *planner) attracts(b *balancer) bool {
	return len(p.unpointed(b)) < len(b.spec.Hosts) || p.Referenced(b.Key, dnsNameOutput)
}

// foreignHosts lists those that point at a balancer by a record which the stack neither owns nor adopts.
func (p *planner) foreignHosts(b *balancer) (hosts []string) {
	for _, pointer := range p.Pointers(b.address.DNSName) {
		adopts := func(d LoadBalancer) bool { return d.Records.Adopt && slices.Contains(hostSet(d.Hosts), pointer.Host) }
		if !pointer.Ours && !slices.ContainsFunc(p.spec.LoadBalancers, adopts) {
			hosts = append(hosts, pointer.Host)
		}
	}
	return setOf(hosts)
}

// leftBehind is the hazard of deleting a balancer at which hosts go on pointing.
func (b *balancer) leftBehind(hosts []string) []graph.Hazard {
	if len(hosts) == 0 {
		return nil
	}
	hazard := b.hazard(graph.AddressLoss, fmt.Sprintf(
		"its DNS name goes with it, and the stack does not write the record of %s; have it do so with Hosts, Records and Config.Zones, or move that yourself first", strings.Join(hosts, ", ")))
	hazard.Hosts = append(hazard.Hosts, hosts...)
	return []graph.Hazard{hazard}
}

// addressLoss is nothing if the stack moves all the known users of a replaced balancer.
func (p *planner) addressLoss(old *balancer) []graph.Hazard {
	if hosts := setOf(append(p.unpointed(old.successor), p.foreignHosts(old)...)); len(hosts) > 0 || p.attracts(old.successor) {
		return old.leftBehind(hosts)
	}
	return []graph.Hazard{old.hazard(graph.AddressLoss,
		"its DNS name goes with it; declare its Hosts, move its clients in elb.Options.Cutover, or keep it with a Hold and allow this once they have moved")}
}

// findDepartures notes the hosts that leave a balancer which stays, and those that come to it.
func (p *planner) findDepartures(b *balancer) {
	if b.spec == nil || b.live == nil {
		return
	}
	hosts := hostSet(b.spec.Hosts)
	b.arriving = slices.Clone(hosts)
	for _, pointer := range p.Pointers(b.address.DNSName) {
		b.arriving = slices.DeleteFunc(b.arriving, func(host string) bool { return host == pointer.Host })
		if pointer.Ours && !slices.Contains(hosts, pointer.Host) {
			b.leaving = append(b.leaving, pointer)
		}
	}
}

func (b *balancer) departures(affected func(host string) bool) []provider.Pointer {
	return slices.DeleteFunc(slices.Clone(b.leaving), func(pointer provider.Pointer) bool { return !affected(pointer.Host) })
}

// strands lists the leaving hosts that may have no certificate on the listener without this one.
func (l *listener) strands(c coverage) []provider.Pointer {
	return l.balancer.departures(func(host string) bool { return c.mayCover(host) && !covered(host, l.tls.after.names) })
}

// changesFor reports whether the listener's own update can change what a host's requests get.
func (l *listener) changesFor(host string) bool {
	caught := slices.ContainsFunc(l.rules, func(r *rule) bool { return r.live != nil && r.was.covers(match{hosts: []string{host}}) })
	return l.live != nil && (Protocol(l.live.Protocol) != l.spec.protocol() || !l.was.equal(l.now) && !caught)
}

// onceLeft makes the named steps wait until the hosts' clients have gone. Where hosts also
// arrive, each of two balancers may be waiting for the other, so there is a way without the wait.
func (b *balancer) onceLeft(o provider.Object, leaving []provider.Pointer, states ...string) provider.Object {
	var gone graph.Facts
	gap := graph.Hazard{
		Kind: graph.TrafficGap, Objects: []graph.ID{o.ID},
		Reason: "one write both serves a host that arrives and ends the service of one that leaves; move the hosts in separate applies to avoid that",
	}
	for _, pointer := range leaving {
		gone.Needs, gap.Hosts = append(gone.Needs, pointer.Settled...), append(gap.Hosts, pointer.Host)
	}
	var patient, hasty [][]provider.Step
	for _, path := range o.Paths {
		path = slices.Clone(path)
		if at := slices.IndexFunc(path, func(s provider.Step) bool { return slices.Contains(states, s.Name) }); at >= 0 && len(gone.Needs) > 0 {
			if other := slices.Clone(path); len(b.arriving) > 0 {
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
	if len(leaving) > 0 && r.doomed() && len(r.was.hosts) > 0 && !r.matchesAny(hostSet(b.spec.Hosts)) {
		return o
	}
	return b.finish(o)
}
