package frontdoor

import (
	"fmt"
	"regexp"
	"strings"
)

var contentTypeForm = regexp.MustCompile(`^[\w!#$&^.+-]+/[\w!#$&^.+-]+$`)

// servedKey is what only one route may take. Its host is a domain, or an endpoint for its own host.
type servedKey struct {
	host     *referent
	path     string
	protocol Protocol
}

// clashKey is two routes that clash, on the default host or on custom ones.
type clashKey struct {
	first, second string
	defaultHost   bool
}

func (c *profileCheck) endpoint(path string, e Endpoint) {
	endpoint := c.child(path, endpointKind, e.Name, endpointNames, e.Adoption)
	if endpoint.deleted {
		return
	}
	endpoint.host = fmt.Sprintf("the default host of endpoint %q", e.Name)
	if e.Adoption == Borrow {
		c.unset(path, map[string]bool{"Disabled": e.Disabled, "NameReuse": e.NameReuse != "", "Tags": len(e.Tags) > 0, "Protect": e.Protect},
			"a borrowed endpoint stays as it is", fmt.Sprintf("leave it unset, or set Adoption to %q", Adopt))
	} else {
		knownValue(c.validator, path+".NameReuse", e.NameReuse, TenantReuse, SubscriptionReuse, ResourceGroupReuse, NoReuse)
		c.tags(path+".Tags", e.Tags)
	}
	checkEach(path+".Routes", e.Routes, func(at string, r Route) {
		c.name(at+".Name", path, r.Name, usualNames, c.adoption(at, routeKind, r.Adoption))
		if r.Adoption != AdoptAndDelete {
			c.counts[routeKind]++
			c.route(at, r)
			c.routeHosts(at, r, endpoint)
		}
	})
}

func (c *profileCheck) route(path string, r Route) {
	knownValue(c.validator, path+".DefaultDomain", r.DefaultDomain, Always, Never)
	knownValue(c.validator, path+".HTTP", r.HTTP, RedirectHTTP, ServeHTTP, IgnoreHTTP, OnlyHTTP)
	knownValue(c.validator, path+".Forwarding", r.Forwarding, HTTPSOnly, HTTPOnly, MatchRequest)
	checkEach(path+".Paths", r.Paths, func(at, pattern string) {
		if !strings.HasPrefix(pattern, "/") || hasBlankOr(strings.TrimSuffix(pattern, "*"), "*?#") {
			c.problems.Add(at, fmt.Sprintf("%q is not a path pattern", pattern), `start it with "/", put "*" only at the end, and leave out spaces, "?" and "#"`)
		} else {
			c.unique(at, path+".Paths", pattern, "list it once; case does not count")
		}
	})
	c.quota(path+".Paths", len(r.Paths), func(l tierLimit) int { return l.routePaths }, "paths", "a route", "split the route")

	if r.OriginGroup == "" {
		c.problems.Add(path+".OriginGroup", "the route has no origin group", "name one of the profile's")
	} else {
		c.useGroup(path+".OriginGroup", r.OriginGroup)
		c.originNames(path, r)
	}
	if hasBlankOr(r.OriginPath, "*?#") {
		c.problems.Add(path+".OriginPath", fmt.Sprintf("%q is not a path", r.OriginPath), `leave out spaces, "*", "?" and "#"`)
	}
	rules := 0
	for _, set := range c.referAll(path+".RuleSets", ruleSetKind, r.RuleSets) {
		rules += set.usable
	}
	c.atMost(path+".RuleSets", rules, maxRulesRun, "rules", "a route", "merge rules, or split the route")
	if r.Cache != nil {
		c.routeCache(path+".Cache", *r.Cache)
	}
}

func (c *profileCheck) routeCache(path string, cache Cache) {
	selective := cache.Query == IncludeParameters || cache.Query == IgnoreParameters
	switch {
	case !knownValue(c.validator, path+".Query", cache.Query, UseQuery, IgnoreQuery, IncludeParameters, IgnoreParameters):
	case selective && len(cache.Parameters) == 0:
		c.problems.Add(path+".Parameters", fmt.Sprintf("%s needs parameters", cache.Query), "list some, or use UseQuery or IgnoreQuery")
	case !selective && len(cache.Parameters) > 0:
		c.problems.Add(path+".Parameters", "Query takes no parameters as it is", "set Query to IncludeParameters or IgnoreParameters, or list none")
	}
	checkEach(path+".Parameters", cache.Parameters, func(at, parameter string) {
		// The service takes them as one text, with commas between.
		if parameter == "" || hasBlankOr(parameter, ",") {
			c.problems.Add(at, fmt.Sprintf("%q is not the name of a parameter", parameter), "give one name in each element, with no comma or space")
		}
	})
	checkEach(path+".Compress", cache.Compress, func(at, contentType string) {
		if !contentTypeForm.MatchString(contentType) {
			c.problems.Add(at, fmt.Sprintf("%q is not a content type", contentType), `use one such as "text/html", with no wildcard or parameter`)
		}
	})
}

// routeHosts checks what a route serves against the routes before it.
func (c *profileCheck) routeHosts(path string, r Route, endpoint *referent) {
	domains := c.listedDomains(path, r.Domains, r.AllDomains)
	for _, domain := range domains {
		if domain.endpoint == nil {
			domain.endpoint = endpoint
		}
		if domain.endpoint != endpoint && !domain.reported {
			domain.reported = true
			c.problems.Add(domainsField(path, r.AllDomains), fmt.Sprintf("%s is also on endpoint %q, and a domain can be on only one", domain.host, domain.endpoint.name), "put all of its routes on one endpoint")
		}
		c.serve(path, r, domain, false)
	}
	// A reference that is wrong has been reported, and does not move the route to the default host.
	custom := len(domains)+len(r.Domains) > 0
	switch {
	case r.DefaultDomain == Always || r.DefaultDomain == "" && !custom:
		c.serve(path, r, endpoint, true)
	case r.DefaultDomain == Never && !custom:
		c.problems.Add(path+".DefaultDomain", fmt.Sprintf("route %q has no custom domain, and is never to use the default one", r.Name),
			"give it a domain, unset DefaultDomain so that it serves its endpoint's own host, or drop the route")
	}
}

// serve takes a host's paths for a route. Disabled routes hold theirs too, and Front Door matches paths without case.
func (c *profileCheck) serve(path string, r Route, host *referent, defaultHost bool) {
	route, patterns := fmt.Sprintf("%q (%s)", r.Name, path), r.Paths
	if len(patterns) == 0 {
		patterns = []string{everyPath}
	}
	c.routing += len(patterns) * len(r.protocols())
	for _, pattern := range patterns {
		for _, protocol := range r.protocols() {
			key := servedKey{host, strings.ToLower(pattern), protocol}
			first, taken := c.served[key]
			if !taken {
				c.served[key] = route
			}
			if clash := (clashKey{first, route, defaultHost}); taken && first != route && !c.clashes[clash] {
				c.clashes[clash] = true
				fix := "let one route have it: change the Domains, Paths or HTTP of the other"
				if defaultHost {
					fix = "give one route a custom domain and do not set its DefaultDomain to Always, change its Paths, move it to another endpoint, or drop it"
				}
				c.problems.Add(path+".Paths", fmt.Sprintf("routes %s and %s both serve %s, path %s, protocol %s", first, route, host.host, pattern, protocol), fix)
			}
		}
	}
}
