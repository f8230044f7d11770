package frontdoor_test

import (
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/scenario"
)

func domainNamed(name, label string) edit {
	return func(p *frontdoor.Profile) {
		p.Domains = append(p.Domains, frontdoor.Domain{Name: name, Host: label + ".example.com"})
	}
}

// A hazard excuses only its own hosts, so those that are not renamed must keep the promise.
func TestOtherHostsAreUnharmedWhileADomainIsRenamed(t *testing.T) {
	old, renamed := domainNamed("old", "www"), domainNamed("new", "www")
	wide := func(domains ...string) edit { return route("site", "/*", "app", domains...) }
	both := func(domains ...string) edit { return all(wide(domains...), route("api", "/api/*", "api", domains...)) }
	deep := func(group string, domains ...string) edit { return route("deep", "/api/v/*", group, domains...) }
	wildcard := all(domainNamed("wild", "*"), route("rest", "/*", "cc", "wild"))
	outage := interlock.Allow(interlock.Outage)
	runAll(t, map[string]scenario.Scenario{
		"another host is replaced": {
			Before: door(old, both("old", "xx", "aa")), After: door(renamed, both("new", "xx", "bb")), Hazards: outage, Crashes: scenario.EveryWayOn,
		},
		"and the old domain is on no route": {
			Before: door(old, both("xx", "aa"), policy("cover")), After: door(renamed, both("new", "xx", "bb"), policy("cover")), Crashes: scenario.EveryWayOn,
		},
		"the route's group changes": {
			Before: door(old, wide("xx", "aa"), policy("cover")), After: door(renamed, route("site", "/*", "api", "new", "xx"), policy("cover")), AnyHazard: true,
		},
		"the route gains a covered host": {
			Before: door(old, wide("old", "xx")), After: door(renamed, wide("new", "xx", "yy"), policy("cover", "yy")), Hazards: outage,
		},
		"it has two routes, under a wildcard": {
			Before: door(old, wildcard, both("old", "xx")), After: door(renamed, wildcard, both("new", "xx")), Hazards: interlock.Allow(interlock.Outage, interlock.TrafficGap),
		},
		"it has two routes, under a wildcard that comes": {
			Before: door(old, both("old", "xx")), After: door(renamed, wildcard, both("new", "xx")), Hazards: interlock.Allow(interlock.Outage, interlock.TrafficGap), Crashes: scenario.EveryWayOn,
		},
		"its routes are made anew, and hand a host to one that is out of turn": {
			Before: door(old, wildcard, both("old", "xx"), deep("cc", "aa")), After: door(renamed, wildcard, both("bb", "new"), deep("other", "bb", "new", "xx")), AnyHazard: true, NoStops: true,
		},
		"two routes trade another host for it, and a third lets go of it": {
			Before:  door(old, both("aa", "old", "xx"), deep("cc", "aa", "old", "xx")),
			After:   door(renamed, route("site", "/*", "other", "aa", "bb"), route("api", "/api/*", "api", "new", "xx"), deep("cc", "new", "xx")),
			Hazards: outage, Crashes: scenario.OneWayOn,
		},
		"it is a wildcard, to which hosts fall": {
			Before: door(domainNamed("old", "*"), route("rest", "/*", "cc", "aa", "xx"), wide("www"), policy("cover")),
			After:  door(domainNamed("new", "*"), domains("www"), groups("app"), route("rest", "/*", "cc", "new", "xx"), policy("cover")),
		},
	})
}
