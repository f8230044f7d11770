package frontdoor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func ruled(rules ...frontdoor.Rule) frontdoor.Spec {
	return door(groups("aa", "bb"), ruleSet("set", rules...), site, running("set"))
}

func TestARuleSetIsDetachedBeforeItGoes(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(ruleSet("set", redirect("old", "/old", "/new")), site, running("set")), After: door(site),
		Check: checks(wantWrites("PUT routes/site", "DELETE rulesets/set"), wantOrder("PUT routes/site", "DELETE rulesets/set")),
	})
}

func TestARuleSetAttachedByHandIsDetached(t *testing.T) {
	spec := door(ruleSet("set", redirect("old", "/old", "/new")), site)
	run(t, scenario.Scenario{Before: spec, After: spec, Check: wantWrites("PUT routes/site"), Drift: func(env *scenario.Env) error {
		return env.Azure.Patch(doorID+"/afdEndpoints/web/routes/site", fmt.Sprintf(`{"properties": {"ruleSets": [{"id": %q}]}}`, doorID+"/ruleSets/set"))
	}})
}

var threeSets = all(ruleSet("aa", redirect("r", "/old", "/a")), ruleSet("bb", redirect("r", "/old", "/b")), ruleSet("cc", redirect("r", "/old", "/c")), site)

func TestRuleSetsRunInTheDeclaredOrder(t *testing.T) {
	run(t, scenario.Scenario{Before: door(threeSets, running("aa", "bb", "cc")), After: door(threeSets, running("cc", "aa", "bb")), Check: wantWrites("PUT routes/site")})
}

func TestRuleSetsThatReadBackReversedAreReported(t *testing.T) {
	inLab(t, &azuresim.Options{ReverseRuleSets: true}, func(l *lab) {
		wantText(t, l.fails(door(threeSets, running("cc", "aa", "bb"))), "RuleSets", `"bb, aa, cc"`, `"cc, aa, bb"`)
		if writes := matching(l.writes(), "PUT routes/"); len(writes) != 1 {
			t.Errorf("writes = %v, want one", writes)
		}
	})
}

func TestARuleGoesBetweenTwentyOthers(t *testing.T) {
	var rules []frontdoor.Rule
	for i := range 20 {
		rules = append(rules, header(fmt.Sprint("r", i)))
	}
	inserted := func(at int) frontdoor.Spec { return ruled(slices.Insert(slices.Clone(rules), at, header("new"))...) }
	atMost := func(most int) check {
		return func(t *testing.T, o *scenario.Outcome) {
			if len(o.AzureWrites) > most {
				t.Errorf("writes = %q, want at most %d", briefs(o.AzureWrites), most)
			}
		}
	}
	consecutive := azuresim.Options{RenumberRules: true}
	runAll(t, map[string]scenario.Scenario{
		"with gaps":                   {Before: ruled(rules...), After: inserted(10), Check: wantWrites("PUT rules/new"), NoStops: true},
		"renumbered by the service":   {Before: ruled(rules...), After: ruled(rules...), Azure: consecutive, Check: wantWrites()},
		"with no gap, near the end":   {Before: ruled(rules...), After: inserted(18), Azure: consecutive, Check: atMost(3)},
		"with no gap, near the start": {Before: ruled(rules...), After: inserted(2), Azure: consecutive, Check: atMost(3), NoStops: true},
		"with no gap, in the middle":  {Before: ruled(rules...), After: inserted(10), Azure: consecutive, Check: atMost(11), NoStops: true},
	})
}

func TestRulesThatNoRequestMeetsTogetherChangeInPlace(t *testing.T) {
	runAll(t, map[string]scenario.Scenario{
		"two edits": {
			Before: ruled(redirect("x", "/x", "/1"), redirect("y", "/y", "/1")), After: ruled(redirect("x", "/x", "/2"), redirect("y", "/y", "/2")),
			Check: wantWrites("PUT rules/", "PUT rules/"),
		},
		"a swap of order": {
			Before: ruled(redirect("x", "/x", "/1"), redirect("y", "/x/y", "/2")), After: ruled(redirect("y", "/x/y", "/2"), redirect("x", "/x", "/1")),
			Check: wantWrites("PUT rules/"),
		},
		"an override of a new group": {
			Before: ruled(override("x", "/x", "old")), After: ruled(override("x", "/x", "new")),
			Check: wantOrder("PUT origins/new", "PUT rules/x", "DELETE origingroups/old"),
		},
	})
}

func TestOverlappingRulesChangeThroughACopyOfTheirSet(t *testing.T) {
	copied := func(t *testing.T, o *scenario.Outcome) {
		wantOrder("PUT rulesets/setil1", "PUT rules/", "PUT routes/site", "DELETE rulesets/set")(t, o)
		inPlace := slices.ContainsFunc(o.AzureWrites, func(c azuresim.Call) bool { return strings.Contains(strings.ToLower(c.Path), "/set/rules/") })
		if inPlace || len(matching(o.AzureWrites, "PUT routes/")) != 1 {
			t.Errorf("writes = %v, want one to the route and none to the old rules", o.AzureWrites)
		}
	}
	before := ruled(override("x", "/x", "aa"), override("y", "/y", "bb"), header("kept"))
	runAll(t, map[string]scenario.Scenario{
		"two exchange paths": {Before: before, After: ruled(override("x", "/y", "aa"), override("y", "/x", "bb"), header("kept")), Check: copied},
		"one is renamed":     {Before: before, After: ruled(override("z", "/x", "bb"), override("y", "/y", "bb")), Check: copied, NoStops: true},
		"with the route's group": {
			Before: before, After: door(groups("app", "aa", "bb"), ruleSet("set", override("x", "/z", "aa")), route("site", "/*", "next", "www"), running("set")), Check: copied,
		},
	})
}

func TestACopiedSetIsCopiedAgain(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		one, other := ruled(override("x", "/x", "aa"), override("y", "/y", "bb")), ruled(override("x", "/y", "aa"), override("y", "/x", "bb"))
		l.apply(one)
		for _, spec := range []frontdoor.Spec{other, one, other} {
			if writes := l.apply(spec); len(writes) != 5 {
				t.Errorf("writes = %q, want a set, two rules, the route and a deletion", briefs(writes))
			}
		}
	})
}

func TestACopyServesEveryRouteOfItsSet(t *testing.T) {
	with := func(x, y string) frontdoor.Spec {
		return door(eastWest(dom1, dom1, redirect("x", x, "/1"), redirect("y", y, "/2")))
	}
	run(t, scenario.Scenario{Before: with("/east/a", "/west/a"), After: with("/west/a", "/east/a"), Check: wantOrder("PUT rules/", "PUT routes/", "DELETE rulesets/set")})
}

func TestASetChangesAsItMovesBetweenRoutes(t *testing.T) {
	with := func(rule frontdoor.Rule, east, west edit) frontdoor.Spec {
		return door(groups("aa"), ruleSet("set", rule), route("east", "/*", "app", "east"), east, route("west", "/*", "app", "west"), west)
	}
	run(t, scenario.Scenario{Before: with(override("x", "/x", "aa"), running("set"), running()), After: with(redirect("x", "/x", "/new"), running(), running("set"))})
}

func TestOverlappingRulesOfTwoSetsChangeTogether(t *testing.T) {
	with := func(x, y string) frontdoor.Spec {
		return door(ruleSet("one", redirect("x", x, "/1")), ruleSet("two", redirect("y", y, "/2")), site, running("one", "two"))
	}
	run(t, scenario.Scenario{Before: with("/x", "/y"), After: with("/y", "/x")})
}
