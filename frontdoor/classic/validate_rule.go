package classic

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/hostname"
)

const (
	maxEngineRules = 25
	maxConditions  = 10
	maxActions     = 5
	longestCache   = 365 * day
)

var (
	textOperators = []frontdoor.Operator{
		frontdoor.Any, frontdoor.Equal, frontdoor.Contains, frontdoor.BeginsWith, frontdoor.EndsWith,
		frontdoor.LessThan, frontdoor.LessThanOrEqual, frontdoor.GreaterThan, frontdoor.GreaterThanOrEqual,
	}
	addressOperators = []frontdoor.Operator{frontdoor.Any, frontdoor.IPMatch, frontdoor.GeoMatch}
)

func (c *doorCheck) routingRule(path string, r RoutingRule) {
	c.name(path, ruleKind, r.Name, 0)
	check.Known(c.Checker, path+".DefaultFrontend", r.DefaultFrontend, frontdoor.Always, frontdoor.Never)
	check.Known(c.Checker, path+".Protocol", r.Protocol, frontdoor.HTTP, frontdoor.HTTPS)
	check.Each(path+".Frontends", r.Frontends, func(at, host string) {
		if host = hostname.Normal(host); host == defaultLabel || host == c.content.host {
			c.Add(at, fmt.Sprintf("%q is not a custom host", host), "set DefaultFrontend to Always")
		} else if c.refer(at, frontendKind, host) {
			c.Unique(at, path+".Frontends", host, "list it once")
		}
	})
	if r.AllFrontends && len(r.Frontends) > 0 {
		c.Add(path+".Frontends", "AllFrontends is set too", "set one of the two")
	}
	c.Patterns(path+".Paths", r.Paths)
	c.AtMost(path+".Paths", len(r.Paths), maxPatterns, "paths", "a routing rule", "split the rule")
	c.firewall(path, r.FirewallID)
	if c.action(path, r.Forward, r.Redirect) == 0 {
		c.Add(path, "the rule neither forwards nor redirects", "set Forward or Redirect")
	}
	declared := func(e RulesEngine) bool { return strings.EqualFold(e.Name, r.RulesEngine) }
	if r.RulesEngine != "" && !slices.ContainsFunc(c.door.RulesEngines, declared) {
		c.Add(path+".RulesEngine", fmt.Sprintf("the front door declares no rules engine %q", r.RulesEngine), "declare it, or leave the field unset to keep a link to an engine that is not the stack's")
	}
	c.serve(path, c.door.spelledOut(r).normal())
}

// serve takes hosts, paths and protocols for a rule. Disabled rules hold theirs too.
func (c *doorCheck) serve(path string, r RoutingRule) {
	if len(r.hosts()) == 0 {
		c.Add(path+".DefaultFrontend", "the rule has no custom frontend, and is never to use the default one", "give it a frontend, unset DefaultFrontend, or drop the rule")
	}
	clashes := map[string]bool{path: true}
	for _, host := range r.hosts() {
		for _, pattern := range r.Paths {
			for _, protocol := range r.protocols() {
				key := [3]string{host, strings.ToLower(pattern), string(protocol)}
				if first := c.served[key]; first == "" {
					c.served[key] = path
				} else if !clashes[first] {
					clashes[first] = true
					c.Add(path+".Paths", fmt.Sprintf("%s also serves %s, path %s, protocol %s", first, c.content.hostOf(host), pattern, protocol),
						"let one rule have it: change the Frontends, Paths or Protocol of the other")
				}
			}
		}
	}
}

// action returns how many of the two are set.
func (c *doorCheck) action(path string, f *Forward, r *frontdoor.Redirect) (count int) {
	if r != nil {
		count++
		check.Redirect[frontdoor.Protocol](*r).Check(c.Checker, path+".Redirect")
	}
	if f != nil {
		count++
		c.forward(path+".Forward", *f)
	}
	if count > 1 {
		c.Add(path+".Redirect", "Forward is set too", "keep one or the other, since a redirected request reaches no backend")
	}
	return count
}

func (c *doorCheck) forward(path string, f Forward) {
	c.refer(path+".BackendPool", poolKind, strings.ToLower(f.BackendPool))
	c.OriginPath(path+".Path", f.Path)
	check.Known(c.Checker, path+".Forwarding", f.Forwarding, frontdoor.HTTPSOnly, frontdoor.HTTPOnly, frontdoor.MatchRequest)
	if cache := f.Cache; cache != nil {
		c.CacheKey(path+".Cache", string(cache.Query), cache.Parameters)
		c.Duration(path+".Cache.Duration", cache.Duration, 0, longestCache/time.Second, time.Second)
	}
	pool := val.OrZero(as[BackendPool](c.content.items[itemKey{poolKind, strings.ToLower(f.BackendPool)}].settings))
	unverifiable := func(b Backend) bool { return check.Unverifiable(b.Host, b.HostHeader) }
	if f.Forwarding != frontdoor.HTTPOnly && !c.door.SkipCertificateNameCheck && slices.ContainsFunc(pool.Backends, unverifiable) {
		c.Add(path+".Forwarding", fmt.Sprintf("a backend of %q is a balancer's own name, which no certificate covers", f.BackendPool),
			"give the backend one of the balancer's Hosts, set the front door's SkipCertificateNameCheck, or forward over HTTP")
	}
}

func (c *doorCheck) engine(path string, e RulesEngine) {
	c.name(path, engineKind, e.Name, naming.SuffixLength)
	c.AtMost(path+".Rules", len(e.Rules), maxEngineRules, "rules", "an engine", "merge rules, or give each routing rule an engine of its own")
	check.Each(path+".Rules", e.Rules, func(at string, r EngineRule) {
		c.Name(at+".Name", path, r.Name, itemNames, 0)
		c.Limit(at+".Conditions", len(r.Conditions), maxConditions, "conditions", "merge the conditions that test the same thing")
		check.Each(at+".Conditions", r.Conditions, c.condition)
		check.Each(at+".RequestHeaders", r.RequestHeaders, c.header)
		check.Each(at+".ResponseHeaders", r.ResponseHeaders, c.header)
		actions := c.action(at, r.Forward, r.Redirect) + len(r.RequestHeaders) + len(r.ResponseHeaders)
		if actions == 0 {
			c.Add(at, "the rule has no action", "set Forward or Redirect, or change a header")
		}
		c.Limit(at, actions, maxActions, "actions", "move some to another rule with the same conditions")
	})
}

func (c *doorCheck) header(path string, h frontdoor.HeaderChange) {
	check.HeaderChange[frontdoor.HeaderAction](h).Check(c.Checker, path)
}

func (c *doorCheck) condition(path string, m frontdoor.Condition) {
	if !check.OneOf(c.Checker, path+".Variable", m.Variable, slices.Sorted(maps.Keys(matchVariables))...) {
		return
	}
	keyed := m.Variable == frontdoor.OnHeader || m.Variable == frontdoor.OnPostArgument
	c.Selector(path, string(m.Variable), m.Selector, keyed || m.Variable == frontdoor.OnBody, keyed)
	operators := val.EnumIf(m.Variable == frontdoor.OnRemoteAddress, addressOperators, textOperators)
	check.Comparison(c.Checker, path, normalCondition(m).Operator, m.Values, m.Transforms, *operators)
}
