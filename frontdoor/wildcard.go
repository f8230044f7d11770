package frontdoor

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
)

// orderAroundWildcards handles the hosts that gain their first route or lose their last
// under a wildcard domain. A host with any route of its own gets none of the wildcard's.
func (s *site) orderAroundWildcards() {
	domains := slices.DeleteFunc(s.all(domainKind), s.planner.hostWanted) // their successors stand for them
	for _, wildcard := range domains {
		zone, isWildcard := strings.CutPrefix(wildcard.host(), "*.")
		if !isWildcard {
			continue
		}
		for _, host := range domains {
			if label, rest, _ := strings.Cut(host.host(), "."); label != "*" && rest == zone {
				s.orderUnder(wildcard, host)
			}
		}
	}
}

// wildcardOver is a domain of the profile that would take a host's requests, or nil.
func (s *site) wildcardOver(host *node) *node {
	for _, d := range s.planner.domains["*."+hostname.Parent(host.host())] {
		if d != host && d.site == s {
			return d
		}
	}
	return nil
}

// wildcardServes reports whether a wildcard has routes, on either side, to which a host's requests can fall.
func (s *site) wildcardServes(host *node) bool {
	wildcard := s.wildcardOver(host)
	if wildcard == nil {
		return false
	}
	was, now := s.routesOf(wildcard)
	return len(was)+len(now) > 0
}

// routesOf lists the routes that have a host name, before and after.
func (s *site) routesOf(domain *node) (was, now []*route) {
	same := func(host *node) bool { return host.host() == domain.host() }
	for _, n := range s.all(routeKind) {
		r := s.routes[n]
		if slices.ContainsFunc(r.hosts(r.was), same) {
			was = append(was, r)
		}
		if slices.ContainsFunc(r.hosts(r.now), same) {
			now = append(now, r)
		}
	}
	return was, now
}

func (s *site) orderUnder(wildcard, host *node) {
	was, now := s.routesOf(host)
	stays, leaving := len(was) > 0 && len(now) > 0, len(now) > 0
	own := now
	if !leaving {
		own = was
	}
	wildWas, wildNow := s.routesOf(wildcard)
	crosses := !stays && (leaving && len(wildWas) > 0 || !leaving && len(wildNow) > 0)
	// A host whose domain is renamed falls to the wildcard in between, and then leaves it.
	renamed := stays && s.planner.awaitsHost(host) && len(wildWas)+len(wildNow) > 0
	if len(own) > 1 && (crosses || renamed) {
		for _, r := range own {
			r.hazards = append(r.hazards, graph.Hazard{
				Kind: graph.TrafficGap, Objects: []graph.ID{r.node.ID}, Hosts: []string{host.host()},
				Reason: "while the host has only some of its own routes, the rest of its requests no longer fall to " + wildcard.host(),
			})
		}
	}
	if stays {
		return
	}
	for _, r := range own {
		// Until it is approved, the wildcard serves nothing.
		if v := s.validations[wildcard]; !leaving && len(wildNow) > 0 && !slices.Contains(wildNow, r) && v != nil && v.due && !v.background {
			r.awaits = appendOnce(r.awaits, wildcard)
		}
		for _, wild := range slices.Concat(wildWas, wildNow) {
			same := slices.Contains(wildWas, wild) && slices.Contains(wildNow, wild) && !wild.redirected() && slices.Equal(val.LowerSet(wild.was.Paths), val.LowerSet(wild.now.Paths))
			if same || slices.Contains(own, wild) {
				continue
			}
			r.handovers, wild.handovers = appendOnce(r.handovers, host), appendOnce(wild.handovers, host)
			if leaving {
				wild.awaitLeaving(host, r)
			} else {
				r.after = append(r.after, precedent{route: wild, reason: "must first be ready for the host that falls to the wildcard"}.orders()...)
			}
		}
	}
}

// awaitLeaving keeps a wildcard's route as it is until another route has taken a host from under it.
func (r *route) awaitLeaving(host *node, taker *route) {
	s := r.node.site
	first := graph.State{After: precedent{route: taker, host: host, reason: "must first take its host from under the wildcard"}.orders()}
	// Until it is approved, the host's requests still fall to the wildcard.
	if v := s.validations[host]; v != nil && !v.background {
		r.awaits, first.Facts = appendOnce(r.awaits, host), needsOf((*node).approved, host)
	}
	r.after = append(r.after, first.After...)
	// A host that does not resolve has no requests to misroute, and its record waits for the edge.
	if !s.planner.awaitsFirstRecord(host) {
		r.beforeWildcard.Facts, r.beforeWildcard.After = r.beforeWildcard.With(first.Facts), append(r.beforeWildcard.After, first.After...)
	}
}

func (n *node) isWildcard() bool { return strings.HasPrefix(n.host(), "*.") }
