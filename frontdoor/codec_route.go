package frontdoor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor/internal/val"
)

const everyPath = "/*"

// normal leaves DefaultDomain open while AllDomains is set. resolveRoute settles both.
func (r Route) normal() Route {
	n := Route{
		Domains: val.LowerSet(r.Domains), AllDomains: r.AllDomains, DefaultDomain: r.DefaultDomain,
		Paths: val.Set(r.Paths), HTTP: cmp.Or(r.HTTP, RedirectHTTP),
		OriginGroup: strings.ToLower(r.OriginGroup), OriginPath: r.OriginPath, Forwarding: cmp.Or(r.Forwarding, HTTPSOnly),
		Disabled: r.Disabled,
	}
	if n.DefaultDomain == "" && !n.AllDomains {
		n.DefaultDomain = *val.EnumIf(len(n.Domains) == 0, Always, Never)
	}
	if len(n.Paths) == 0 {
		n.Paths = []string{everyPath}
	}
	if len(r.RuleSets) > 0 {
		n.RuleSets = val.Map(r.RuleSets, strings.ToLower)
	}
	if r.Cache != nil {
		n.Cache = &Cache{Query: cmp.Or(r.Cache.Query, UseQuery), Compress: val.LowerSet(r.Cache.Compress)}
		if n.Cache.Query != UseQuery && n.Cache.Query != IgnoreQuery {
			n.Cache.Parameters = val.Set(r.Cache.Parameters)
		}
	}
	return n
}

// resolveRoute returns the normal form in the shape that readRoute gives: Domains holds
// names, and DefaultDomain is Always or Never.
func (x domainIndex) resolveRoute(r Route) Route {
	r.Domains, r.AllDomains = x.resolve(r.Domains, r.AllDomains), false
	return r.normal()
}

// protocols lists those that the route holds its hosts and paths for.
func (r Route) protocols() []Protocol {
	switch r.HTTP {
	case IgnoreHTTP:
		return []Protocol{HTTPS}
	case OnlyHTTP:
		return []Protocol{HTTP}
	}
	return []Protocol{HTTP, HTTPS}
}

func (r Route) wire(l links) armcdn.Route {
	return armcdn.Route{Properties: &armcdn.RouteProperties{
		CustomDomains:       wireHostLinks(l, domainKind, r.Domains),
		LinkToDefaultDomain: val.EnumIf(r.DefaultDomain == Always, armcdn.LinkToDefaultDomainEnabled, armcdn.LinkToDefaultDomainDisabled),
		PatternsToMatch:     val.Pointers(r.Paths),
		SupportedProtocols: val.Map(r.protocols(), func(p Protocol) *armcdn.AFDEndpointProtocols {
			return val.EnumIf(p == HTTP, armcdn.AFDEndpointProtocolsHTTP, armcdn.AFDEndpointProtocolsHTTPS)
		}),
		HTTPSRedirect:      val.EnumIf(r.HTTP == RedirectHTTP, armcdn.HTTPSRedirectEnabled, armcdn.HTTPSRedirectDisabled),
		OriginGroup:        wireLink(l, groupKind, r.OriginGroup),
		OriginPath:         val.OrNull(r.OriginPath),
		ForwardingProtocol: new(armcdn.ForwardingProtocol(r.Forwarding)),
		RuleSets:           val.Map(r.RuleSets, func(name string) *armcdn.ResourceReference { return wireLink(l, ruleSetKind, name) }),
		CacheConfiguration: wireRouteCache(r.Cache),
		EnabledState:       enabledIf(!r.Disabled),
	}}
}

func wireRouteCache(c *Cache) *armcdn.AfdRouteCacheConfiguration {
	if c == nil {
		return azcore.NullValue[*armcdn.AfdRouteCacheConfiguration]()
	}
	// With compression off the types are left out, so that an update keeps any that lie unused.
	compression := &armcdn.CompressionSettings{IsCompressionEnabled: new(len(c.Compress) > 0)}
	if len(c.Compress) > 0 {
		compression.ContentTypesToCompress = val.Pointers(c.Compress)
	}
	return &armcdn.AfdRouteCacheConfiguration{
		QueryStringCachingBehavior: new(armcdn.AfdQueryStringCachingBehavior(c.Query)),
		QueryParameters:            val.OrNull(strings.Join(c.Parameters, ",")),
		CompressionSettings:        compression,
	}
}

func readRoute(document []byte, l links) (Route, error) {
	model, err := decodeModel[armcdn.Route](routeKind, document)
	if err != nil {
		return Route{}, err
	}
	p := val.OrZero(model.Properties)
	r := Route{
		DefaultDomain: *val.EnumIf(val.EnumIs(p.LinkToDefaultDomain, armcdn.LinkToDefaultDomainEnabled), Always, Never),
		Paths:         val.Map(p.PatternsToMatch, val.OrZero),
		HTTP:          readPlainHTTP(p),
		OriginGroup:   readLink(l, groupKind, p.OriginGroup),
		OriginPath:    val.OrZero(p.OriginPath),
		Forwarding:    val.EnumOf(val.OrElse(p.ForwardingProtocol, armcdn.ForwardingProtocolMatchRequest), HTTPSOnly, HTTPOnly, MatchRequest),
		Cache:         readRouteCache(p.CacheConfiguration),
		Disabled:      val.EnumIs(p.EnabledState, armcdn.EnabledStateDisabled),
	}
	for _, domain := range p.CustomDomains {
		if id := val.OrZero(val.OrZero(domain).ID); id != "" {
			r.Domains = append(r.Domains, l.label(domainKind, id))
		}
	}
	for _, set := range p.RuleSets {
		if name := readLink(l, ruleSetKind, set); name != "" {
			r.RuleSets = append(r.RuleSets, name)
		}
	}
	return r.normal(), nil
}

// readPlainHTTP ignores the redirect of a route with one protocol, where it does nothing.
func readPlainHTTP(p armcdn.RouteProperties) PlainHTTP {
	takes := func(protocol armcdn.AFDEndpointProtocols) bool {
		return slices.ContainsFunc(p.SupportedProtocols, func(s *armcdn.AFDEndpointProtocols) bool { return val.EnumIs(s, protocol) })
	}
	switch plain, secure := takes(armcdn.AFDEndpointProtocolsHTTP), takes(armcdn.AFDEndpointProtocolsHTTPS); {
	case plain && !secure:
		return OnlyHTTP
	case secure && !plain:
		return IgnoreHTTP
	case val.EnumIs(p.HTTPSRedirect, armcdn.HTTPSRedirectEnabled):
		return RedirectHTTP
	}
	return ServeHTTP
}

func readRouteCache(model *armcdn.AfdRouteCacheConfiguration) *Cache {
	if model == nil {
		return nil
	}
	c := &Cache{Query: val.EnumOf(val.OrZero(model.QueryStringCachingBehavior), UseQuery, IgnoreQuery, IncludeParameters, IgnoreParameters)}
	for parameter := range strings.SplitSeq(val.OrZero(model.QueryParameters), ",") {
		if parameter = strings.TrimSpace(parameter); parameter != "" {
			c.Parameters = append(c.Parameters, parameter)
		}
	}
	if compression := val.OrZero(model.CompressionSettings); val.OrZero(compression.IsCompressionEnabled) {
		c.Compress = val.Map(compression.ContentTypesToCompress, val.OrZero)
	}
	return c
}
