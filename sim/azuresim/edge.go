package azuresim

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The edge is the configuration that serves traffic, which trails the API.
type edge struct {
	objects  map[string]deployed // by key
	index    *edgeIndex          // nil after a change, until the next request
	patterns map[string]*regexp.Regexp
}

// deployed is an object as the edge knows it.
type deployed struct {
	kind              kind
	key, name, parent string
	doc               document // nil for a removal
	inactive          bool     // a domain that has no certificate yet
	classic           *edge    // all that a classic front door serves, until it has migrated
}

type edgeIndex struct {
	sites   map[string]*site      // by host, which may be a wildcard
	origins map[string][]document // the enabled ones, by group
	rules   map[string][]document // in order, by set
}

// A site is a host that is on a route, and has a certificate.
type site struct {
	endpoint document
	routes   []document // the enabled ones
	waf      string     // the key of its WAF policy, if it has one
	httpOnly bool       // a classic frontend, which is a site even without a certificate
}

// deploy sends objects to the edge as they are now, as one change. The lag is
// the same for all, so changes arrive in the order in which they were made.
func (c *Cloud) deploy(objects ...*object) {
	changes := make([]deployed, len(objects))
	for i, o := range objects {
		if o.classic() {
			changes[i] = deployedFrontDoor(o.profile)
			continue
		}
		inactive := o.kind == domains && !ownCertificate(o.settled) && !o.validation.certified()
		changes[i] = deployed{kind: o.kind, key: o.key, name: o.name, parent: o.parent.key, doc: o.settled, inactive: inactive}
	}
	c.after(c.timing.EdgeLag, func() {
		for _, change := range changes {
			c.arrive(change)
		}
		c.edge.index = nil
		c.engine.Changed()
	})
}

func (c *Cloud) arrive(change deployed) {
	if change.kind == frontDoors {
		c.frontDoorArrives(change)
		return
	}
	old := c.edge.objects[change.key]
	if change.doc == nil {
		delete(c.edge.objects, change.key)
		if old.kind == endpoints || old.kind == domains && isPlaceholder(old.doc) {
			c.engine.Withdraw(hostOf(old.doc))
		}
		return
	}
	c.edge.objects[change.key] = change
	if change.kind == endpoints {
		c.engine.Serve(hostOf(change.doc), c.serve)
	}
}

func (e *edge) lookup() *edgeIndex {
	if e.index != nil {
		return e.index
	}
	x := &edgeIndex{sites: map[string]*site{}, origins: map[string][]document{}, rules: map[string][]document{}}
	wafs := map[string]string{} // by the key of a domain or an endpoint
	var routed []deployed
	for _, key := range slices.Sorted(maps.Keys(e.objects)) {
		o := e.objects[key]
		switch props := o.doc.props(); o.kind {
		case routes:
			routed = append(routed, o)
		case origins:
			if props.enabled() {
				x.origins[o.parent] = append(x.origins[o.parent], props)
			}
		case rules:
			x.rules[o.parent] = append(x.rules[o.parent], props)
		case securityPolicies:
			for _, covered := range policyCovers(props) {
				wafs[covered] = policyWAF(props)[0]
			}
		}
	}
	for _, list := range x.rules {
		slices.SortStableFunc(list, byOrder)
	}
	for _, route := range routed {
		e.addRoute(x, route, wafs)
	}
	e.index = x
	return x
}

func (e *edge) addRoute(x *edgeIndex, route deployed, wafs map[string]string) {
	props := route.doc.props()
	keys := routeDomains(props)
	if linksDefault(props) {
		keys = append(keys, route.parent)
	}
	for _, key := range keys {
		host := hostOf(e.objects[key].doc)
		if host == "" || e.objects[key].inactive {
			continue
		}
		if x.sites[host] == nil {
			x.sites[host] = &site{endpoint: e.objects[route.parent].doc.props(), waf: wafs[key]}
		}
		if props.enabled() {
			x.sites[host].routes = append(x.sites[host].routes, props)
		}
	}
}

// matchRegexp is false for an expression that Go cannot compile.
func (e *edge) matchRegexp(expr, s string) bool {
	re, ok := e.patterns[expr]
	if !ok {
		re, _ = regexp.Compile(expr)
		if e.patterns == nil {
			e.patterns = map[string]*regexp.Regexp{}
		}
		e.patterns[expr] = re
	}
	return re != nil && re.MatchString(s)
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
