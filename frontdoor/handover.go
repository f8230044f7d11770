package frontdoor

import (
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
)

const unrouted = "for a moment these hosts are on no route, so their firewall does not answer for them, and a wildcard domain may"

// keepHostsRouted handles the hosts that trade all their routes for others. The edge does not
// know a host that is on no route, which shows on any path if it has a firewall or a wildcard over it.
func (s *site) keepHostsRouted() {
	was, now := map[*node][]*route{}, map[*node][]*route{}
	for _, n := range s.all(routeKind) {
		r := s.routes[n]
		for _, host := range r.hosts(r.was) {
			was[host] = append(was[host], r)
		}
		for _, host := range r.hosts(r.now) {
			now[host] = append(now[host], r)
		}
	}
	for _, host := range s.nodes {
		leaving, coming := was[host], now[host]
		stays := slices.ContainsFunc(leaving, func(r *route) bool { return slices.Contains(coming, r) })
		if stays || len(leaving) == 0 || len(coming) == 0 || s.cover.was[host] == nil && s.cover.now[host] == nil && s.wildcardOver(host) == nil {
			continue
		}
		first := slices.IndexFunc(coming, func(r *route) bool { return !slices.ContainsFunc(leaving, r.displaces) })
		for _, r := range leaving {
			if first < 0 {
				r.hazards = append(r.hazards, r.wholeHosts(graph.TrafficGap, []*node{host}, unrouted)...)
				continue
			}
			r.handovers, coming[first].handovers = append(r.handovers, host), appendOnce(coming[first].handovers, host)
			r.after = append(r.after, precedent{route: coming[first], host: host, reason: "must first take the host, so that it is never without a route"}.orders()...)
		}
	}
}

// displaces reports whether the route can take a host only once the other has let it go.
func (r *route) displaces(other *route) bool {
	return r.node.parent != other.node.parent ||
		shareAny(val.LowerSet(r.now.Paths), val.LowerSet(other.was.Paths)) && shareAny(r.now.protocols(), other.was.protocols())
}

func shareAny[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(x T) bool { return slices.Contains(b, x) })
}
