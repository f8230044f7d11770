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
		next := p.balancerByName[b.Name]
		add := func(host, field string, deferred bool) {
			addresses = append(addresses, provider.Address{
				Host: host, Path: fmt.Sprintf("LoadBalancers[%d].%s", i, field), For: next.ID, RecordOptions: b.Records, Deferred: deferred, IPv6: b.addressing() != IPv4Only,
				Target: DNSName(b.Name).In(p.options.Name), HostedZoneID: HostedZoneID(b.Name).In(p.options.Name), Ready: next.portsClosed(),
			})
		}
		for j, host := range b.Hosts {
			host = hostname.Normal(host)
			add(host, fmt.Sprintf("Hosts[%d]", j), p.awaitsShift(next, host))
		}
		for _, host := range p.keptByHold(next) {
			add(host, "Hold", true)
		}
	}
	for _, b := range p.balancers {
		addresses = append(addresses, p.replacedHosts(b)...)
	}
	return addresses
}

// portsClosed keeps a host that comes to a balancer from being served by a listener that goes.
func (b *balancer) portsClosed() (closed []graph.Need) {
	for _, l := range b.listeners {
		if l.Role == provider.Retiring {
			closed = append(closed, graph.Need{Condition: finished(l.ID)})
		}
	}
	return closed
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
	return len(p.unpointed(b)) < len(b.spec.Hosts) || p.Referenced(b.Key, dnsNameOutput) ||
		slices.ContainsFunc(p.groups, func(g *group) bool { return g.behind == b })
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

func (p *planner) pointsAt(b *balancer, host string) bool {
	return b.live != nil && slices.ContainsFunc(p.Pointers(b.address.DNSName), func(pointer provider.Pointer) bool { return pointer.Host == host })
}

// declaring returns a wanted balancer that has the host, if there is one.
func (p *planner) declaring(host string) *balancer {
	if at := slices.IndexFunc(p.balancers, func(b *balancer) bool { return b.spec != nil && slices.Contains(hostSet(b.spec.Hosts), host) }); at >= 0 {
		return p.balancers[at]
	}
	return nil
}
