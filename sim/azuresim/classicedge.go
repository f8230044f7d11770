package azuresim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/interlock/interlock/sim"
)

// deployedFrontDoor takes a front door with its engines and certificates as one
// change. It is served as the profile that it converts to, on an edge of its own.
func deployedFrontDoor(o *object) deployed {
	change := deployed{kind: frontDoors, key: o.key, name: o.name, doc: o.settled}
	if o.settled == nil || o.migration.done() {
		return change
	}
	e := &edge{objects: map[string]deployed{}}
	for _, p := range convert(o, o.id, nil) {
		e.objects[p.key()] = deployed{kind: p.kind, key: p.key(), name: cmp.Or(p.pool, p.name), parent: p.parentKey(), doc: p.doc}
	}
	sites := e.lookup().sites
	for _, frontend := range o.settled.props().each(frontendList) {
		if host, h := hostOf(frontend), o.door.https[frontendKey(frontend)]; sites[host] != nil && isCustomHost(host) {
			sites[host].httpOnly = h == nil || !h.serving
		}
	}
	change.classic = e
	return change
}

func (c *Cloud) frontDoorArrives(change deployed) {
	switch host := defaultHost(change.name); {
	case change.classic != nil:
		c.classicEdges[change.key] = change.classic
		c.engine.Serve(host, c.serveClassic)
	case change.doc != nil: // it has migrated, and its name leads to the profile
		delete(c.classicEdges, change.key)
		c.engine.Serve(host, c.serve)
	default:
		delete(c.classicEdges, change.key)
		c.engine.Withdraw(host)
	}
}

// serveClassic is the data plane behind the names of classic front doors. A host
// that none of them has is left to the profiles.
func (c *Cloud) serveClassic(req sim.Request) []sim.Outcome {
	for _, host := range []string{req.Host, wildcardOf(req.Host)} {
		for _, key := range slices.Sorted(maps.Keys(c.classicEdges)) {
			e := c.classicEdges[key]
			if found := e.lookup().sites[host]; found != nil {
				s := *found
				if route, _ := bestRoute(s.routes, req); route[wafLink] != nil {
					s.waf = route.ref(wafLink) // in place of the frontend's
				}
				return c.serveSite(e, &s, req)
			}
		}
	}
	return c.serve(req)
}
