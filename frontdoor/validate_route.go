package frontdoor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/val"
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
	endpoint := c.child(path, endpointKind, e.Name, check.EndpointNames, e.Adoption)
	if endpoint.deleted {
		return
	}
	endpoint.host = fmt.Sprintf("the default host of endpoint %q", e.Name)
	if e.Adoption == Borrow {
		c.Unset(path, map[string]bool{"Disabled": e.Disabled, "NameReuse": e.NameReuse != "", "Tags": len(e.Tags) > 0, "Protect": e.Protect},
			"a borrowed endpoint stays as it is", fmt.Sprintf("leave it unset, or set Adoption to %q", Adopt))
	} else {
		check.Known(c.Checker, path+".NameReuse", e.NameReuse, TenantReuse, SubscriptionReuse, ResourceGroupReuse, NoReuse)
		c.Tags(path+".Tags", e.Tags)
	}
	check.Each(path+".Routes", e.Routes, func(at string, r Route) {
		c.Name(at+".Name", path, r.Name, check.UsualNames, c.adoption(at, routeKind, r.Adoption))
		if r.Adoption != AdoptAndDelete {
			c.counts[routeKind]++
			c.route(at, r)
			c.routeHosts(at, r, endpoint)
		}
	})
}

func (c *profileCheck) route(path string, r Route) {
	check.Known(c.Checker, path+".DefaultDomain", r.DefaultDomain, Always, Never)
	check.Known(c.Checker, path+".HTTP", r.HTTP, RedirectHTTP, ServeHTTP, IgnoreHTTP, OnlyHTTP)
	check.Known(c.Checker, path+".Forwarding", r.Forwarding, HTTPSOnly, HTTPOnly, MatchRequest)
	c.Patterns(path+".Paths", r.Paths)
	c.quota(path+".Paths", len(r.Paths), func(l tierLimit) int { return l.routePaths }, "paths", "a route", "split the route")

	if r.OriginGroup != "" {
		c.useGroup(path+".OriginGroup", r.OriginGroup)
		c.originNames(path, r)
	} else if !c.alwaysRedirects(r) {
		c.Add(path+".OriginGroup", "the route has no origin group", "name one of the profile's")
	}
	c.OriginPath(path+".OriginPath", r.OriginPath)
	rules := 0
	for _, set := range c.referAll(path+".RuleSets", ruleSetKind, r.RuleSets) {
		rules += set.usable
	}
	c.AtMost(path+".RuleSets", rules, maxRulesRun, "rules", "a route", "merge rules, or split the route")
	if r.Cache != nil {
		c.routeCache(path+".Cache", *r.Cache)
	}
}

// alwaysRedirects is for a route that was a classic redirect. The API's model does not require it to have a group.
func (c *profileCheck) alwaysRedirects(r Route) bool {
	return slices.ContainsFunc(c.p.RuleSets, func(set RuleSet) bool {
		return slices.Contains(val.LowerSet(r.RuleSets), strings.ToLower(set.Name)) &&
			slices.ContainsFunc(set.Rules, func(rule Rule) bool { return rule.Redirect != nil && len(rule.Conditions) == 0 })
	})
}

func (c *profileCheck) routeCache(path string, cache Cache) {
	c.CacheKey(path, string(cache.Query), cache.Parameters)
	check.Each(path+".Compress", cache.Compress, func(at, contentType string) {
		if !contentTypeForm.MatchString(contentType) {
			c.Add(at, fmt.Sprintf("%q is not a content type", contentType), `use one such as "text/html", with no wildcard or parameter`)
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
			c.Add(domainsField(path, r.AllDomains), fmt.Sprintf("%s is also on endpoint %q, and a domain can be on only one", domain.host, domain.endpoint.name), "put all of its routes on one endpoint")
		}
		c.serve(path, r, domain, false)
	}
	// A reference that is wrong has been reported, and does not move the route to the default host.
	custom := len(domains)+len(r.Domains) > 0
	switch {
	case r.DefaultDomain == Always || r.DefaultDomain == "" && !custom:
		c.serve(path, r, endpoint, true)
	case r.DefaultDomain == Never && !custom:
		c.Add(path+".DefaultDomain", fmt.Sprintf("route %q has no custom domain, and is never to use the default one", r.Name),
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
				c.Add(path+".Paths", fmt.Sprintf("routes %s and %s both serve %s, path %s, protocol %s", first, route, host.host, pattern, protocol), fix)
			}
		}
	}
}
