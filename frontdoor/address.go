package frontdoor

import (
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// pointers lists the hosts whose DNS leads to an endpoint.
func (p *planner) pointers(endpoint *node) []provider.Pointer {
	if endpoint.live == nil {
		return nil
	}
	return slices.Concat(p.Pointers(endpoint.host()), p.Pointers(endpoint.id.Key()))
}

// servedBy lists the routes that have a host in the end. All are of one endpoint.
func (s *site) servedBy(host *node) (routes []*route) {
	for _, n := range s.all(routeKind) {
		if r := s.routes[n]; r.now != nil && (n.parent == host && r.now.DefaultDomain == Always || host.kind == domainKind && slices.Contains(r.now.Domains, host.label)) {
			routes = append(routes, r)
		}
	}
	return routes
}

// readPointers notes where the DNS of the profile's hosts leads now.
func (p *planner) readPointers(s *site) {
	s.pointed = map[string]pointer{}
	for _, found := range p.classicPointers(s) {
		s.pointed[found.Host] = pointer{Pointer: found, classic: true}
	}
	for _, endpoint := range s.all(endpointKind) {
		for _, found := range p.pointers(endpoint) {
			s.pointed[found.Host] = pointer{Pointer: found}
		}
	}
}

type pointer struct {
	provider.Pointer
	// classic says that it leads to the front door that the profile was.
	classic bool
}

// clientsGone is what must hold before hosts stop being served: DNS goes first, so that no
// record dangles and no client is left behind. A host that another domain takes keeps its record.
func (p *planner) clientsGone(s *site, hosts ...*node) (facts graph.Facts) {
	for _, host := range hosts {
		if host.kind == domainKind && !s.cover.served[host] && !p.hostWanted(host) {
			facts.Needs = append(facts.Needs, s.pointed[host.host()].Settled...)
		}
	}
	return facts
}

// askForAddress has a domain's host pointed at its endpoint, once all is ready there.
func (p *planner) askForAddress(v *validation) {
	n, s := v.node, v.node.site
	routes := s.servedBy(n)
	address := provider.Address{Host: v.now.Host, Path: n.declared.Path + ".Host", For: n.ID, RecordOptions: n.declared.settings.(*Domain).Records, Deferred: s.keepsRecord(v.now.Host)}
	if len(routes) == 0 {
		if address.Deferred {
			address.ResourceID = provider.Literal(s.spec.KeepRecordsAt)
			p.addresses = append(p.addresses, address)
		}
		return
	}
	var ready graph.Facts
	if v.uncertified() || !v.due {
		ready = needsOf((*node).approved, n)
	}
	for _, r := range routes {
		if r.attachesEarly {
			ready = ready.With(needsOf((*node).attached, r.node))
		} else {
			ready = ready.With(needsOf((*node).finished, r.node))
		}
	}
	address.Deferred = address.Deferred || v.uncertified() && v.background
	if !address.Deferred {
		ready = ready.With(p.awaitEdge(n))
	}
	endpoint := routes[0].node.parent
	target := provider.Literal(endpoint.host())
	if endpoint.wanted() {
		target = output(endpoint.Key, hostOutput).In(p.options.Name)
	}
	address.Target, address.ResourceID = target, provider.Literal(endpoint.id.Key())
	address.Ready, address.Lead = ready.Needs, p.options.Propagation
	p.addresses = append(p.addresses, address)
}

// unpointed reports whether the stack has yet to make the record that leads a domain's host to its profile.
func (p *planner) unpointed(n *node) bool {
	_, pointed := n.site.pointed[n.host()]
	return !pointed && p.HasZone(n.host()) && !n.declared.settings.(*Domain).Records.External
}

// dangling warns of the records that would point at an endpoint after it has gone.
func (p *planner) dangling(endpoint *node) []graph.Hazard {
	var hosts []string
	for _, found := range p.pointers(endpoint) {
		adopts := func(d *declaration) bool {
			domain, ok := d.settings.(*Domain)
			return ok && domain.Records.Adopt && domain.normal().Host == found.Host
		}
		if !found.Ours && !slices.ContainsFunc(p.declarations, adopts) {
			hosts = append(hosts, found.Host)
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	return []graph.Hazard{{Kind: graph.AddressLoss, Objects: []graph.ID{endpoint.ID}, Hosts: val.Set(hosts), Reason: "DNS records that are not the stack's point at it, and would dangle; remove them first"}}
}
