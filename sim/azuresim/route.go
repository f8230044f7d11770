package azuresim

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

var (
	forwardingProtocol = text("forwardingProtocol", "HttpOnly", "HttpsOnly", "MatchRequest")
	queryCaching       = text("queryStringCachingBehavior",
		"IgnoreQueryString", "UseQueryString", "IgnoreSpecifiedQueryStrings", "IncludeSpecifiedQueryStrings")
)

func routeModel() *model {
	return &model{
		parent: endpoints, typeName: "Microsoft.Cdn/profiles/afdendpoints/routes", label: "RouteV2",
		name: shortName, total: LimitRoutes,
		shape: shape{
			reference("originGroup").needed(),
			reference("customDomains").list(),
			reference("ruleSets").list(),
			text("originPath"),
			text("supportedProtocols", "Http", "Https").list().or([]any{"Http", "Https"}).needed(),
			text("patternsToMatch").list().or([]any{"/*"}).needed(),
			forwardingProtocol.or("MatchRequest"),
			toggle("linkToDefaultDomain").or("Disabled"),
			toggle("httpsRedirect").or("Disabled"),
			toggle("enabledState").or("Enabled"),
			nested("cacheConfiguration", queryCaching.needed(), text("queryParameters"),
				nested("compressionSettings", flag("isCompressionEnabled").or(false), text("contentTypesToCompress").list())),
			readOnly("endpointName"),
		},
		prepare: (*Cloud).prepareRoute,
		pace: func(c *Cloud, _ *object, next document) (time.Duration, bool) {
			return c.writeOrDelete(c.timing.Route, next), true
		},
		show: func(c *Cloud, _ *object, props document) {
			c.markActive(props.each("customDomains"))
			if c.opts.ReverseRuleSets {
				slices.Reverse(props.list("ruleSets"))
			}
		},
	}
}

func routeGroup(props document) []string    { return []string{props.ref("originGroup")} }
func routeDomains(props document) []string  { return props.refs("customDomains") }
func routeRuleSets(props document) []string { return props.refs("ruleSets") }

func linksDefault(props document) bool { return props.text("linkToDefaultDomain") == "Enabled" }

func (c *Cloud) prepareRoute(o *object, next document) *failure {
	props := next.props()
	patterns := props.texts("patternsToMatch")
	if f := cmp.Or(
		checkPatterns(patterns),
		c.checkGroupServes(o, props.ref("originGroup")),
		c.checkRouteDomains(o, props),
		c.checkRouteRuleSets(o, props),
		c.checkLimit(LimitPatternsPerRoute, o.profile, len(patterns)),
		c.checkCombinations(o, props),
	); f != nil {
		return f
	}
	return c.checkSlots(o, props)
}

func checkPatterns(patterns []string) *failure {
	for _, pattern := range patterns {
		if !strings.HasPrefix(pattern, "/") || strings.ContainsAny(strings.TrimSuffix(pattern, "*"), "*?# ") {
			return invented("The pattern '%s' must start with '/', and may have '*' only at its end.", pattern)
		}
	}
	return nil
}

func (c *Cloud) checkRouteDomains(o *object, props document) *failure {
	keys := routeDomains(props)
	if len(keys) == 0 && !linksDefault(props) {
		return invented("A route needs a custom domain, or a link to the default domain.")
	}
	for _, key := range keys {
		if c.usable(o, domains, key) == nil {
			return unusable("custom domain", key)
		}
	}
	for _, endpoint := range o.parent.siblings() {
		for _, route := range endpoint.children[routes] {
			for _, version := range route.versions() {
				for _, key := range routeDomains(version) {
					if slices.Contains(keys, key) {
						return invented("The custom domain '%s' is already associated with endpoint '%s'.", lastSegment(key), endpoint.name)
					}
				}
			}
		}
	}
	return nil
}

func (c *Cloud) checkRouteRuleSets(o *object, props document) *failure {
	keys := routeRuleSets(props)
	for i, key := range keys {
		if c.usable(o, ruleSets, key) == nil {
			return unusable("rule set", key)
		}
		if slices.Contains(keys[:i], key) {
			return invented("The rule set '%s' is listed twice.", lastSegment(key))
		}
	}
	return c.checkLimit(LimitRulesPerRoute, o.profile, c.countRules(props))
}

func (c *Cloud) countRules(route document) (n int) {
	for _, key := range routeRuleSets(route) {
		n += len(c.objects[key].children[rules])
	}
	return n
}

func (c *Cloud) checkCombinations(o *object, props document) *failure {
	total := combinations(props)
	for _, other := range o.profile.all(routes) {
		if other != o {
			total += max(combinations(other.doc.props()), combinations(other.settled.props()))
		}
	}
	return c.checkLimit(LimitRouteCombination, o.profile, total)
}

func combinations(route document) int {
	hosts := len(route.list("customDomains"))
	if linksDefault(route) {
		hosts++
	}
	return hosts * len(route.list("patternsToMatch")) * len(route.list("supportedProtocols"))
}

// A slot is what only one route may have, even a disabled one.
type slot struct{ host, pattern, protocol string }

func (c *Cloud) slots(endpoint *object, route document) []slot {
	var hosts []string
	if linksDefault(route) {
		hosts = append(hosts, hostOf(endpoint.doc))
	}
	for _, key := range routeDomains(route) {
		hosts = append(hosts, hostOf(c.objects[key].doc))
	}
	return slotsOf(hosts, route.texts("patternsToMatch"), route.texts("supportedProtocols"))
}

func slotsOf(hosts, patterns, protocols []string) []slot {
	var slots []slot
	for _, host := range hosts {
		for _, pattern := range patterns {
			for _, protocol := range protocols {
				slots = append(slots, slot{host, strings.ToLower(pattern), protocol})
			}
		}
	}
	return slots
}

func hostOf(doc document) string { return strings.ToLower(doc.props().text("hostName")) }

// checkSlots refuses at once a clash that reads show. A clash with what another
// route is still giving up comes out only in the operation.
func (c *Cloud) checkSlots(o *object, props document) *failure {
	clash := func(word string, s slot, holder *object) *failure {
		return badRequest("The route domains, paths and protocols configuration has a conflict. More information: "+
			"%s: %s, Path pattern: %s, Protocol: %s cannot be added to Route %s as this combination already exists in Endpoint %s, Route %s.",
			word, s.host, s.pattern, s.protocol, o.name, o.parent.name, holder.name)
	}
	wanted := map[slot]bool{}
	for _, s := range c.slots(o.parent, props) {
		if wanted[s] {
			return clash("Domain", s, o)
		}
		wanted[s] = true
	}
	var late *failure
	for _, other := range o.siblings() {
		for i, version := range other.versions() {
			for _, s := range c.slots(o.parent, version) {
				switch {
				case wanted[s] && i == 0:
					return clash("Domain", s, other)
				case wanted[s] && late == nil:
					late = clash("Hostname", s, other).inOperation()
				}
			}
		}
	}
	return late
}
