package frontdoor_test

import (
	"slices"
	"testing"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestANewOriginComesBeforeTheLastOneGoes(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(origins("app", origin("aa")), site), After: door(origins("app", origin("bb")), site),
		Check: checks(wantWrites("PUT origins/bb", "DELETE origins/aa"), wantOrder("PUT origins/bb", "DELETE origins/aa")),
	})
}

func TestARouteWaitsForAnOrigin(t *testing.T) {
	run(t, scenario.Scenario{After: door(route("site", "/*", "app")), Check: wantOrder("PUT origingroups/app", "PUT origins/app", "PUT routes/site")})
}

func TestARouteMovesToANewGroup(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(site), After: door(origins("next", origin("aa"), origin("bb")), route("site", "/*", "next", "www")),
		Check: wantOrder("PUT origins/", "PUT routes/site", "DELETE origingroups/app"),
	})
}

func TestOriginsTradeBeingEnabled(t *testing.T) {
	off := func(name string) frontdoor.Origin {
		o := origin(name)
		o.Disabled = true
		return o
	}
	run(t, scenario.Scenario{
		Before: door(origins("app", origin("aa"), off("bb")), site), After: door(origins("app", off("aa"), origin("bb")), site),
		Check: wantOrder("PUT origins/bb", "PUT origins/aa"),
	})
}

func moved(name string) frontdoor.Origin {
	o := origin(name)
	o.Host = provider.Literal("moved.example.org")
	return o
}

// failsAt has one write's operation fail, and wants no other write to be sent.
func (l *lab) failsAt(write string, spec frontdoor.Spec) {
	l.Helper()
	earlier := len(l.cloud.Calls())
	l.cloud.FailNextOperation(func(c azuresim.Call) bool { return brief(c) == write }, "BadRequest", "It broke.", false)
	wantText(l.T, l.fails(spec), "It broke.")
	for _, call := range l.cloud.Calls()[earlier:] {
		if call.Write && brief(call) != write {
			l.Errorf("%s was sent", brief(call))
		}
	}
}

func TestNothingCountsOnAnOriginWhoseUpdateFails(t *testing.T) {
	t.Parallel()
	off := origin("bb")
	off.Disabled = true
	one, two := origins("app", origin("aa")), origins("app", origin("aa"), origin("bb"))
	overriding := func(prefix string) edit {
		return all(ruleSet("set", override("x", prefix, "app")), site, running("set"))
	}
	for name, c := range map[string]struct{ before, after frontdoor.Spec }{
		"a route":                    {door(one, site), door(origins("app", moved("aa")), site, lastRoute(func(r *frontdoor.Route) { r.Paths = []string{"/*", "/a/*"} }))},
		"a rule":                     {door(one, overriding("/x")), door(origins("app", moved("aa")), overriding("/y"))},
		"an origin that is deleted":  {door(two, site), door(origins("app", moved("aa")), site)},
		"an origin that is disabled": {door(two, site), door(origins("app", moved("aa"), off), site)},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.apply(c.before)
				l.failsAt("PUT origins/aa", c.after)
				l.apply(c.after)
			})
		})
	}
}

func TestAFailedOriginDoesNotGoBeforeItsSiblingIsUpdated(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.parallelism = 1
		l.apply(door(origins("app", origin("aa"), origin("bb")), site))
		l.failsAt("PUT origins/bb", door(origins("app", origin("aa"), moved("bb")), site))
		l.failsAt("PUT origins/aa", door(origins("app", moved("aa")), site))
		l.apply(door(origins("app", moved("aa")), site))
	})
}

// The origin waits for the upgrade, that for the policy to go, and the policy for the route.
func TestARouteGoesAheadOfAnOriginThatWaitsForIt(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(origins("app", origin("aa")), route("site", "/*", "app", "www", "old"), policy("cover", "old")),
		After:  door(premium, origins("app", private("aa")), site),
		Check:  wantOrder("PUT routes/site", "DELETE securitypolicies/cover", "POST door/upgrade", "PUT origins/aa"), NoStops: true,
	})
}

func TestARouteDoesNotWaitForAnOriginThatItCanDoWithout(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(origins("app", origin("aa"), origin("bb")), site))
		l.cloud.Intercept(func(call azuresim.Call) (fault azuresim.Fault) {
			if brief(call) == "PUT origins/aa" {
				return azuresim.Fail(403, "RequestDisallowedByPolicy")
			}
			return fault
		})
		earlier := len(l.writes())
		wantText(t, l.fails(door(origins("app", moved("aa"), origin("bb")), site, lastRoute(func(r *frontdoor.Route) { r.Paths = []string{"/*", "/a/*"} }))), "RequestDisallowedByPolicy")
		if got := briefs(l.writes()[earlier:]); !slices.Equal(got, []string{"PUT routes/site"}) {
			t.Errorf("the writes were %v", got)
		}
	})
}

func TestAProbeIsRemoved(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(site), After: door(groups("app"), site, func(p *frontdoor.Profile) { p.OriginGroups[0].Probe = nil }),
		Check: wantWrites("PUT origingroups/app"),
	})
}

func private(name string) frontdoor.Origin {
	o := origin(name)
	o.PrivateLink = &frontdoor.PrivateLink{TargetID: groupID + "/providers/Microsoft.Web/sites/" + name, Location: "westeurope", GroupID: "sites"}
	return o
}

func TestAGroupNeverMixesPrivateAndPublicOrigins(t *testing.T) {
	with := func(all ...frontdoor.Origin) frontdoor.Spec { return door(premium, origins("app", all...), site) }
	runAll(t, map[string]scenario.Scenario{
		"one becomes private": {Before: with(origin("aa")), After: with(private("aa")), Check: wantWrites("PUT origins/aa")},
		"two become private":  {Before: with(origin("aa"), origin("bb")), After: with(private("aa"), private("bb")), Check: wantWrites("DELETE origins/", "PUT origins/", "PUT origins/")},
		"two become public":   {Before: with(private("aa"), private("bb")), After: with(origin("aa"), origin("bb")), NoStops: true},
		"one stays of three":  {Before: with(origin("aa"), origin("bb")), After: with(private("bb"), private("cc")), Check: wantWrites("DELETE origins/aa", "PUT origins/bb", "PUT origins/cc")},
		"with an upgrade":     {Before: door(origins("app", origin("aa")), site), After: with(private("aa")), Check: wantOrder("POST door/upgrade", "PUT origins/aa"), NoStops: true},
	})
}

func TestAGroupInUseCannotTradeAllItsPublicOriginsForPrivateOnes(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(premium, origins("app", origin("aa")), site))
		l.refuses(door(premium, origins("app", private("bb")), site), "private")
		off := private("aa")
		off.Disabled = true
		l.refuses(door(premium, origins("app", off, private("bb")), site), "private", "two applies")
		l.apply(door(premium, origins("next", private("bb")), route("site", "/*", "next", "www")))
	})
}
