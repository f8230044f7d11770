package elb_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

// page answers with its own name, which makes a rule's requests easy to tell apart.
func page(name string) elb.Action { return elb.Respond(200, name) }

func at(priority int, r elb.Rule) elb.Rule {
	r.Priority = priority
	return r
}

func hostRules(count int) (rules []elb.Rule) {
	for i := range count {
		rules = append(rules, host(fmt.Sprint("h", i), page(fmt.Sprint("h", i))))
	}
	return rules
}

func TestANewNumberingTakesOneCallBeforeTheCreates(t *testing.T) {
	a, b, c, d := host("a", page("a")), host("b", page("b")), host("c", page("c")), host("d", page("d"))
	run(t, scenario.Scenario{
		Before: web(notFound, at(1, a), at(2, b), at(3, c)),
		After:  web(notFound, at(1, d), at(2, c), at(3, a), at(4, b)),
		Check: func(t *testing.T, o *scenario.Outcome) {
			wantWrites("SetRulePriorities", "CreateRule")(t, o)
			for i, r := range o.AWS.Inventory().Balancers[0].Listeners[0].Rules {
				if want := "dcab"[i : i+1]; r.Priority != i+1 || r.Action.Response.Body != want {
					t.Errorf("rule %d is %+v, want %s", i+1, r, want)
				}
			}
		},
	})
}

func TestANewRuleTakesThePriorityOfOneThatGoes(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(notFound, at(50000, path("old", "/*", page("old")))),
		After:  web(notFound, at(50000, path("new", "/*", page("new")))),
		Check:  wantWrites("SetRulePriorities", "CreateRule", "DeleteRule"),
	})
}

func TestRemovingOneOfThirtyRulesTouchesNoOther(t *testing.T) {
	run(t, scenario.Scenario{Before: web(notFound, hostRules(30)...), After: web(notFound, slices.Delete(hostRules(30), 7, 8)...), Check: wantWrites("DeleteRule")})
}

func TestInsertingARuleMovesNoOther(t *testing.T) {
	run(t, scenario.Scenario{Before: web(notFound, hostRules(5)...), After: web(notFound, slices.Insert(hostRules(5), 2, host("new", page("new")))...), Check: wantWrites("CreateRule")})
}

func TestReversingTheRulesTakesOneCall(t *testing.T) {
	rules := []elb.Rule{path("a", "/a/b/*", page("a")), path("b", "/a/*", page("b")), path("c", "/*", page("c"))}
	reversed := slices.Clone(rules)
	slices.Reverse(reversed)
	run(t, scenario.Scenario{Before: web(notFound, rules...), After: web(notFound, reversed...), Check: func(t *testing.T, o *scenario.Outcome) {
		wantWrites("SetRulePriorities")(t, o)
		wantText(t, o.Plan, "Order of rules: a, b, c → c, b, a")
	}})
}

// A stop leaves the new rule waiting below the others, and the run that resumes moves other rules than the first would have.
func TestAReorderWithANewRuleAndAnEditResumes(t *testing.T) {
	rule := func(name, pattern string) elb.Rule { return path(name, pattern, page(name)) }
	run(t, scenario.Scenario{
		Before: web(notFound, rule("a", "/a/*"), rule("b", "/a/b/*"), rule("all", "/*"), rule("js", "*.js")),
		After:  web(notFound, rule("js", "*.js"), rule("new", "/a/b/c*"), rule("a", "/a/*"), rule("b", "/a/b/*"), path("all", "/*", page("edited"))),
	})
}

func TestNoOrderOfValuesIsAChange(t *testing.T) {
	t.Parallel()
	spec := func(hosts, paths []string, a, b elb.Share) elb.Spec {
		return withGroups(balancer("web", elb.Listener{Port: 80, Default: elb.RedirectToHTTPS(), Rules: []elb.Rule{{Name: "many", Hosts: hosts, Paths: paths, Action: elb.Split(a, b)}}}))
	}
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			run(t, scenario.Scenario{
				AWS:    awssim.Options{Seed: seed},
				Before: spec([]string{"a.example.com", "B.example.com"}, []string{"/x", "/y", "/z"}, elb.Weight("a", 1), elb.Weight("b", 2)),
				After:  spec([]string{"b.example.com", "A.EXAMPLE.com"}, []string{"/z", "/x", "/y"}, elb.Weight("b", 2), elb.Weight("a", 1)),
				Check:  wantWrites(), NoStops: true,
			})
		})
	}
}

func TestOneEditShowsAsExactlyThatEdit(t *testing.T) {
	spec := func(paths ...string) elb.Spec {
		return web(notFound, elb.Rule{Name: "many", Paths: paths, Action: elb.Forward("app")})
	}
	run(t, scenario.Scenario{Before: spec("/x", "/y", "/z"), After: spec("/z", "/w", "/x"), Check: func(t *testing.T, o *scenario.Outcome) {
		wantWrites("ModifyRule")(t, o)
		if len(o.Plan.Changes) != 1 || len(o.Plan.Changes[0].Diffs) != 1 {
			t.Errorf("changes = %+v", o.Plan.Changes)
		}
		wantText(t, o.Plan, "Paths: /x, /y, /z → /w, /x, /z")
	}})
}

func TestTheNarrowRuleComesBeforeTheWideOneChanges(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(notFound, path("all", "/*", page("A"))),
		After:  web(notFound, path("api", "/api/*", page("B")), path("all", "/*", page("C"))),
		Check:  wantWrites("CreateRule", "ModifyRule"),
	})
}

func TestTheNarrowRuleGoesAfterTheWideOneChanges(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(page("C"), path("api", "/api/*", page("B"))),
		After:  web(page("A")),
		Check:  wantWrites("ModifyListener", "DeleteRule"),
	})
}

func TestTwoRulesExchangePaths(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(notFound, path("a", "/one/*", page("a")), path("b", "/two/*", page("b"))),
		After:  web(notFound, path("a", "/two/*", page("a")), path("b", "/one/*", page("b"))),
	})
}

func TestARuleOutlivesTheMakingOfItsCopy(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(page("old"), path("a", "/a/*", page("a"))),
		After:  web(page("old"), path("above", "/c/d", page("above")), path("a", "/c/*", page("a"))),
		Check:  wantWrites("CreateRule", "CreateRule", "DeleteRule"),
	})
}

func TestRulesPassEachOtherUnderANewOne(t *testing.T) {
	wide, narrow := path("wide", "/a/*", page("wide")), path("narrow", "/a/b/*", page("narrow"))
	run(t, scenario.Scenario{
		Before: web(notFound, at(1, wide), at(2, narrow)),
		After:  web(notFound, at(1, path("top", "/a/b/c/*", page("top"))), at(2, narrow), at(3, wide)),
		Check:  wantWrites("CreateRule", "SetRulePriorities"),
	})
}

func TestANewListenerLetsNothingPastItsRules(t *testing.T) {
	first := elb.Listener{Port: 80, Default: elb.Forward("app")}
	second := elb.Listener{Port: 8080, Default: elb.Forward("app"), Rules: []elb.Rule{path("deny", "/admin/*", elb.Respond(403, ""))}}
	run(t, scenario.Scenario{Before: withGroups(balancer("web", first)), After: withGroups(balancer("web", first, second))})
}

func TestAFullBalancerDeletesARuleBeforeItAddsOne(t *testing.T) {
	run(t, scenario.Scenario{
		AWS:    awssim.Options{Limits: map[awssim.Limit]int{awssim.LimitRulesPerBalancer: 4}},
		Before: web(notFound, hostRules(4)...), After: web(notFound, hostRules(5)[1:]...),
		Check: wantWrites("DeleteRule", "CreateRule"),
	})
}

func TestMoreRulesThanTheQuotaAreRefused(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.refuses(web(notFound, hostRules(101)...), "rules-per-application-load-balancer of elb/balancer/web would be 101, and the limit is 100")
	})
}

func TestRemovingMostRulesIsAMassDelete(t *testing.T) {
	run(t, scenario.Scenario{Before: web(notFound, hostRules(8)...), After: web(notFound, hostRules(4)...), Hazards: interlock.Allow(interlock.MassDelete), NoStops: true})
}
