package frontdoor_test

import (
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

var gap = interlock.Allow(interlock.TrafficGap)

func TestTwoRoutesCannotClaimOneHostAndPath(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		linked := lastRoute(func(r *frontdoor.Route) { r.DefaultDomain = frontdoor.Always })
		l.refuses(door(route("first", "/*", "app"), route("second", "/*", "app", "www"), linked), "first", "second", "/*", "HTTP", "web")
		if calls := l.cloud.Calls(); len(calls) > 0 {
			t.Errorf("calls = %v", calls)
		}
	})
}

func backToBack(release, take string) check {
	return func(t *testing.T, o *scenario.Outcome) {
		t.Helper()
		wantOrder(release, take)(t, o)
		if t.Failed() {
			return
		}
		if idle := matching(o.AzureWrites, take)[0].At.Sub(matching(o.AzureWrites, release)[0].Ended); idle > 35*time.Second {
			t.Errorf("%s passed between the two writes, which is more than one poll:\n%v", idle, o.AzureWrites)
		}
	}
}

var (
	pathOnA = door(route("aa", "/a/* /moves/*", "aa", "www"), route("bb", "/b/*", "bb", "www"))
	pathOnB = door(route("aa", "/a/*", "aa", "www"), route("bb", "/b/* /moves/*", "bb", "www"))
)

func TestAHostAndPathMoveBetweenRoutesBackToBack(t *testing.T) {
	moved := backToBack("PUT routes/aa", "PUT routes/bb")
	runAll(t, map[string]scenario.Scenario{
		"a path": {Before: pathOnA, After: pathOnB, Hazards: gap, Check: moved},
		"a host": {
			Before: door(route("aa", "/*", "aa", "one", "two"), route("bb", "/*", "bb", "three")),
			After:  door(route("aa", "/*", "aa", "one"), route("bb", "/*", "bb", "two", "three")), Hazards: gap, Check: moved,
		},
		"to a route that needs much else first": {
			Before: door(route("aa", "/a/* /moves/*", "aa", "www")),
			After:  door(ruleSet("set", header("x")), route("aa", "/a/*", "aa", "www"), route("bb", "/moves/*", "bb", "www", "new"), running("set")), Hazards: gap, Check: moved,
		},
		"while exclusive writes wait": {
			Before: door(ruleSet("set", header("x"), header("y")), domains("idle", "spare"), route("aa", "/a/* /moves/*", "aa", "www"), route("bb", "/b/*", "bb", "www"), running("set"), groups("cc", "dd", "ee", "ff")),
			After:  door(ruleSet("set"), route("aa", "/a/*", "aa", "www"), route("bb", "/b/* /moves/*", "bb", "www"), running("set"), groups("cc", "dd", "ee", "ff")), Hazards: gap, Check: moved, NoStops: true,
		},
		"a renamed route": {Before: door(route("aa", "/*", "app", "www")), After: door(route("bb", "/*", "app", "www")), Hazards: gap, Check: backToBack("DELETE routes/aa", "PUT routes/bb")},
	})
}

func TestAPathGoesBackIfItsNewRouteFails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, after frontdoor.Spec }{
		"to a route that stays": {pathOnA, pathOnB},
		"to a deleted route":    {door(route("aa", "/moves/*", "app", "www")), door(route("bb", "/moves/*", "app", "www"))},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.apply(c.before)
				before := l.cloud.Inventory()
				l.cloud.Intercept(func(call azuresim.Call) (fault azuresim.Fault) {
					if brief(call) == "PUT routes/bb" {
						return azuresim.Fail(403, "RequestDisallowedByPolicy")
					}
					return fault
				})
				wantText(t, l.fails(c.after, interlock.TrafficGap), "RequestDisallowedByPolicy")
				l.wantInventory(before)
				l.cloud.Intercept(nil)
				l.apply(c.after, interlock.TrafficGap)
			})
		})
	}
}

func TestAPathGoesBackIfItsNewRoutesOperationFails(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(pathOnA)
		l.cloud.FailNextOperation(func(c azuresim.Call) bool { return brief(c) == "PUT routes/bb" }, "BadRequest", "no luck", false)
		wantText(t, l.fails(pathOnB, interlock.TrafficGap), "no luck")
		wantText(t, l.object(doorID+"/afdEndpoints/web/routes/aa").Document, "/moves/*")
		l.apply(pathOnB, interlock.TrafficGap)
	})
}

func TestTwoRoutesSwap(t *testing.T) {
	runAll(t, map[string]scenario.Scenario{
		"their only paths": {
			Before: door(route("aa", "/x/*", "aa", "www"), route("bb", "/y/*", "bb", "www")),
			After:  door(route("aa", "/y/*", "aa", "www"), route("bb", "/x/*", "bb", "www")), Hazards: gap,
		},
		"some of their paths": {
			Before: door(route("aa", "/a/* /x/*", "aa", "www"), route("bb", "/b/* /y/*", "bb", "www")),
			After:  door(route("aa", "/a/* /y/*", "aa", "www"), route("bb", "/b/* /x/*", "bb", "www")), Hazards: gap, NoStops: true,
		},
		"their hosts": {
			Before: door(route("aa", "/*", "aa", "one"), route("bb", "/*", "bb", "two")),
			After:  door(route("aa", "/*", "aa", "two"), route("bb", "/*", "bb", "one")), Hazards: gap, NoStops: true,
		},
	})
}

func TestNarrowAndWideRoutesChangeTogether(t *testing.T) {
	wide, both := door(groups("aa", "bb", "cc"), route("wide", "/*", "aa", "www")), door(groups("aa", "bb", "cc"), route("wide", "/*", "cc", "www"), route("narrow", "/api/*", "bb", "www"))
	runAll(t, map[string]scenario.Scenario{
		"the narrow one comes first": {Before: wide, After: both, Check: wantOrder("PUT routes/narrow", "PUT routes/wide")},
		"the narrow one goes last":   {Before: both, After: wide, Check: wantOrder("PUT routes/wide", "DELETE routes/narrow")},
		"both are new":               {Before: door(groups("aa", "bb", "cc"), domains("www")), After: both, Check: wantOrder("PUT routes/narrow", "PUT routes/wide"), NoStops: true},
		"both go":                    {Before: both, After: door(groups("aa", "bb", "cc"), domains("www")), Check: wantOrder("DELETE routes/wide", "DELETE routes/narrow"), NoStops: true},
		"each lies inside the other": {
			After: door(route("outer", "/* /api/open/*", "aa", "www"), route("inner", "/api/*", "bb", "www")),
			Check: wantPlan("create-narrow frontdoor/route/door/web/outer", "widen frontdoor/route/door/web/outer"),
		},
		"the wide one's rules change": {
			Before: door(ruleSet("set"), site, running("set")),
			After:  door(ruleSet("set", redirect("x", "/api", "/gone")), site, running("set"), route("narrow", "/api/*", "app", "www")),
			Check:  wantOrder("PUT routes/narrow", "PUT rules/x"),
		},
		"the narrow one trades a path while the wide one moves": {
			Before: door(groups("cc"), route("wide", "/*", "aa", "www"), route("narrow", "/x/*", "bb", "www")),
			After:  door(groups("aa"), route("wide", "/*", "cc", "www"), route("narrow", "/y/*", "bb", "www")), Hazards: gap,
		},
	})
}

func TestADomainMovesToAnotherEndpoint(t *testing.T) {
	second := func(p *frontdoor.Profile) { p.Endpoints = append(p.Endpoints, frontdoor.Endpoint{Name: "next"}) }
	inLab(t, nil, func(l *lab) {
		l.apply(door(site, second))
		got := briefs(l.apply(door(second, site), interlock.TrafficGap))
		if !slices.Equal(got, []string{"DELETE routes/site", "PUT routes/site"}) {
			t.Errorf("writes = %q", got)
		}
	})
}
