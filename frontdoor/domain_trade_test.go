package frontdoor_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/scenario"
)

// A plan that resumes after a new domain's approval meets the same as one whose domain was approved from the start.
func TestRoutesTradeHostsForApprovedOnesWithoutAGap(t *testing.T) {
	idle := domains("aa", "bb")
	nested := func(host string) edit {
		return all(idle, route("site", "/*", "app", host), route("api", "/api/*", "api", host), route("deep", "/api/v/*", "cc", host))
	}
	alone := func(host string) edit { return all(idle, groups("cc"), route("site", "/*", "app", host)) }
	wildcard := domainNamed("wild", "*")
	runAll(t, map[string]scenario.Scenario{
		"nested routes take two writes": {Before: door(nested("aa")), After: door(nested("bb"))},
		"a route alone takes one":       {Before: door(alone("aa")), After: door(alone("bb")), Check: wantWrites("PUT routes/site"), NoStops: true},
		"a route takes a wildcard only once a host has left it": {
			Before: door(wildcard, idle, groups("app"), route("rest", "/*", "cc", "aa")), After: door(wildcard, idle, route("rest", "/*", "cc", "wild"), route("site", "/*", "app", "bb")),
			Check: wantWrites("PUT routes/site", "PUT routes/rest", "PUT routes/rest"),
		},
		"but at once, if that host has no record yet": {
			Before: door(route("site", "/*", "app", "aa"), route("api", "/api/*", "api", "aa")),
			After:  door(wildcard, route("site", "/*", "app", "wild", "bb"), route("api", "/api/*", "api", "wild")),
			Zones:  []scenario.Zone{{Name: "example.com", In: scenario.AzureDNS}}, AnyHazard: true,
		},
		"a wildcard's route goes between the two": {
			Before: door(wildcard, alone("aa"), route("rest", "/*", "cc", "wild")), After: door(wildcard, alone("bb")),
			Check: wantWrites("PUT routes/site", "DELETE routes/rest", "PUT routes/site"),
		},
	})
}

func TestARouteOutOfTurnNamesTheHostsThatMayFallToAWildcard(t *testing.T) {
	idle := all(domainNamed("wild", "*"), domains("aa", "bb", "xx"), groups("cc", "other"))
	run(t, scenario.Scenario{
		Before:    door(idle, route("site", "/*", "app", "aa"), route("api", "/api/*", "api", "aa"), route("deep", "/api/v/*", "cc", "aa")),
		After:     door(idle, route("site", "/*", "app", "aa", "xx", "wild"), route("api", "/api/*", "api", "aa", "bb", "wild"), route("deep", "/api/v/*", "other", "aa", "wild")),
		AnyHazard: true, Crashes: scenario.OneWayOn,
	})
}

func TestAHostsFirstClientsDoNotMeetTheWildcard(t *testing.T) {
	wildcard := all(domainNamed("wild", "*"), route("rest", "/*", "cc", "wild"), groups("app"))
	zones := []scenario.Zone{{Name: "example.com", In: scenario.AzureDNS}}
	runAll(t, map[string]scenario.Scenario{
		"its domain is approved, and its proof hides it": {
			Before: door(wildcard, domainNamed("old", "www")), After: door(wildcard, domainNamed("old", "www"), route("site", "/*", "app", "old")), Zones: zones,
			NoStops: true, // a run that resumes after the route's write does not wait
		},
		"its domain is made anew": {
			Before: door(wildcard, domainNamed("old", "www")), After: door(wildcard, domainNamed("new", "www"), route("site", "/*", "app", "new")), Zones: zones, Crashes: scenario.OneWayOn,
		},
		"one that the wildcard serves already has no such wait": {
			Before: door(wildcard), After: door(wildcard, site), Zones: zones, NoStops: true,
			Check: func(t *testing.T, o *scenario.Outcome) {
				if strings.Contains(o.Plan.String(), "await-edge") {
					t.Errorf("it waits for the edge:\n%s", o.Plan)
				}
			},
		},
	})
}

func TestARoutedDomainIsApprovedOnlyAfterItsRoutingHasChanged(t *testing.T) {
	with := func(background bool, rules ...frontdoor.Rule) frontdoor.Spec {
		return door(domains("www"), ruleSet("set", rules...), site, running("set"), func(p *frontdoor.Profile) { p.Domains[0].Background = background })
	}
	run(t, scenario.Scenario{
		Before: with(true, redirect("old", "/x", "/there")), After: with(false), NoProofs: true,
		Check: func(t *testing.T, o *scenario.Outcome) {
			step := func(prefix string) interlock.StepResult {
				return o.Result.Steps[slices.IndexFunc(o.Result.Steps, func(s interlock.StepResult) bool { return strings.HasPrefix(string(s.ID), prefix) })]
			}
			if step("request-record").Started.Before(step("delete frontdoor/rule").Ended) {
				t.Errorf("the proof is asked for while the old rule is there:\n%s", o.Plan)
			}
		},
	})
}
