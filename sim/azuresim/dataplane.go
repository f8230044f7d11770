package azuresim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim"
)

// A forward is where a request is bound, as its route and rules have it so far.
type forward struct {
	group    string
	protocol string
	base     string // what stands for the part of the path that the route matched
	rest     string // the part after that, which rules may rewrite
	path     string // once both are put together
}

// serve is the data plane behind every endpoint. Only the request's host decides
// where it goes, whichever endpoint DNS led it to.
func (c *Cloud) serve(req sim.Request) []sim.Outcome {
	x := c.edge.lookup()
	return c.serveSite(&c.edge, cmp.Or(x.sites[req.Host], x.sites[wildcardOf(req.Host)]), req)
}

// serveSite takes one of an edge's sites, or nil.
func (c *Cloud) serveSite(e *edge, s *site, req sim.Request) []sim.Outcome {
	x := e.lookup()
	switch {
	case req.Protocol == sim.HTTP && req.Port != 80, req.Protocol == sim.HTTPS && req.Port != 443:
		return dropped(0, "connection refused")
	case s == nil:
		return dropped(http.StatusNotFound, "no route has the host "+req.Host+", or its domain has no certificate yet")
	case s.httpOnly && req.Protocol == sim.HTTPS:
		return dropped(0, "the frontend "+req.Host+" has no certificate")
	case !s.endpoint.enabled():
		return dropped(http.StatusNotFound, "the endpoint is disabled")
	}
	if outcome, ended := c.edge.screen(c.edge.objects[s.waf].doc.props(), req); ended {
		return []sim.Outcome{outcome}
	}
	route, pattern := bestRoute(s.routes, req)
	if route == nil {
		return dropped(http.StatusNotFound, "no route matches")
	}
	if req.Protocol == sim.HTTP && route.text("httpsRedirect") == "Enabled" && accepts(route, sim.HTTPS) {
		return redirect(document{"redirectType": "TemporaryRedirect", "destinationProtocol": "Https"}, req)
	}
	fwd := newForward(route, pattern, req.Path)
	if params := c.runRules(x, route, req, &fwd); params != nil {
		return redirect(params, req)
	}
	return c.reachOrigins(e, fwd, req)
}

func dropped(status int, reason string) []sim.Outcome {
	return []sim.Outcome{{Kind: sim.Dropped, Status: status, Reason: reason}}
}

func accepts(route document, protocol sim.Protocol) bool {
	return slices.ContainsFunc(route.texts("supportedProtocols"), func(p string) bool { return strings.EqualFold(p, string(protocol)) })
}

// bestRoute prefers an exact pattern, and then the longest prefix.
func bestRoute(routes []document, req sim.Request) (best document, pattern string) {
	for _, route := range routes {
		if !accepts(route, req.Protocol) {
			continue
		}
		for _, p := range route.texts("patternsToMatch") {
			prefix, wild := strings.CutSuffix(p, "*")
			if !wild && strings.EqualFold(p, req.Path) {
				return route, p
			}
			if wild && len(p) > len(pattern) && hasPrefixFold(req.Path, prefix) {
				best, pattern = route, p
			}
		}
	}
	return best, pattern
}

// newForward puts a route's origin path in place of what its pattern matched.
func newForward(route document, pattern, path string) forward {
	fwd := forward{group: route.ref("originGroup"), protocol: route.text("forwardingProtocol"), rest: path, path: path}
	prefix, wild := strings.CutSuffix(pattern, "*")
	if wild {
		cut := strings.LastIndex(prefix, "/")
		fwd.base, fwd.rest = path[:cut], path[cut:]
	}
	if originPath := route.text("originPath"); originPath != "" {
		fwd.base, fwd.path = strings.TrimSuffix(originPath, "/"), originPath
		if wild {
			fwd.path = fwd.base + fwd.rest
		}
	}
	return fwd
}

// runRules returns the parameters of a redirect, if a rule makes one. Conditions
// see the request as it came, and the last rewrite and the last override win.
func (c *Cloud) runRules(x *edgeIndex, route document, req sim.Request, fwd *forward) document {
	for _, set := range routeRuleSets(route) {
		for _, rule := range x.rules[set] {
			if !c.edge.ruleApplies(rule, req) {
				continue
			}
			if params := action(rule, redirectAction); params != nil {
				return params
			}
			if params := action(rule, rewriteAction); params != nil {
				fwd.rewrite(params, req)
			}
			if override := action(rule, overrideAction).at("originGroupOverride"); override != nil {
				fwd.group = override.ref("originGroup")
				fwd.protocol = cmp.Or(override.text("forwardingProtocol"), fwd.protocol)
			}
			if rule.text("matchProcessingBehavior") == "Stop" {
				return nil
			}
		}
	}
	return nil
}

func (fwd *forward) rewrite(params document, req sim.Request) {
	source, destination := params.text("sourcePattern"), expand(params.text("destination"), req)
	if !hasPrefixFold(fwd.rest, source) {
		return
	}
	fwd.path = fwd.base + destination
	if params["preserveUnmatchedPath"] != false {
		unmatched := fwd.rest[len(source):]
		if strings.HasSuffix(destination, "/") {
			unmatched = strings.TrimPrefix(unmatched, "/")
		}
		fwd.path += unmatched
	}
}

// expand fills in the commonest server variables.
func expand(s string, req sim.Request) string {
	if !strings.Contains(s, "{") {
		return s
	}
	return strings.NewReplacer("{url_path}", strings.TrimPrefix(req.Path, "/"), "{hostname}", req.Host, "{query_string}", req.Query).Replace(s)
}

var redirectStatus = map[string]int{
	"Moved": http.StatusMovedPermanently, "Found": http.StatusFound,
	"TemporaryRedirect": http.StatusTemporaryRedirect, "PermanentRedirect": http.StatusPermanentRedirect,
}

// redirect keeps each part of the request that the parameters leave empty.
func redirect(params document, req sim.Request) []sim.Outcome {
	part := func(name, otherwise string) string { return cmp.Or(expand(params.text(name), req), otherwise) }
	scheme := part("destinationProtocol", "MatchRequest")
	if scheme == "MatchRequest" {
		scheme = string(req.Protocol)
	}
	location := strings.ToLower(scheme) + "://" + part("customHostname", req.Host) +
		"/" + strings.TrimPrefix(part("customPath", req.Path), "/")
	if query := part("customQueryString", req.Query); query != "" {
		location += "?" + query
	}
	if fragment := part("customFragment", ""); fragment != "" {
		location += "#" + fragment
	}
	return []sim.Outcome{{Kind: sim.Redirected, Status: redirectStatus[params.text("redirectType")], Location: location}}
}
