package promise

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

// mutant is a provider that has something taken out of each object that it describes.
type mutant struct {
	provider.Provider
	mutate func(*provider.Object)
}

func (m mutant) Observe(ctx context.Context, stack string, spec provider.Spec) (*provider.Snapshot, error) {
	snapshot, err := m.Provider.Observe(ctx, stack, spec)
	if err != nil {
		return nil, err
	}
	describe := snapshot.Objects
	snapshot.Objects = func(p provider.Planning) (*provider.Description, error) {
		description, err := describe(p)
		for i := 0; err == nil && i < len(description.Objects); i++ {
			m.mutate(&description.Objects[i])
		}
		return description, err
	}
	return snapshot, nil
}

func inSteps(mutate func(*provider.Step)) func(*provider.Object) {
	return func(o *provider.Object) {
		for _, path := range o.Paths {
			for i := range path {
				mutate(&path[i])
			}
		}
	}
}

func inFacts(mutate func(*graph.Facts)) func(*provider.Object) {
	return func(o *provider.Object) {
		mutate(&o.Live)
		inSteps(func(s *provider.Step) { mutate(&s.Facts) })(o)
	}
}

func withoutLock(is func(provider.Lock) bool) func(*provider.Object) {
	return inSteps(func(s *provider.Step) { s.Locks = slices.DeleteFunc(slices.Clone(s.Locks), is) })
}

func unlingering(f *graph.Facts) {
	f.Needs = slices.Clone(f.Needs)
	for i := range f.Needs {
		f.Needs[i].Linger = 0
	}
}

func unserving(f *graph.Facts) {
	f.Claims = slices.Clone(f.Claims)
	for i := range f.Claims {
		f.Claims[i].Serving = false
	}
}

func isRuleSet(l provider.Lock) bool { return strings.Contains(l.Key, "/rulesets/") }

func named(name string) family {
	return families[slices.IndexFunc(families, func(f family) bool { return f.name == name })]
}

func between(family string, before, after provider.Spec) scenario.Scenario {
	return named(family).step([]link{{spec: before}, {spec: after}}, 1, 1)
}

// doorWith has a route for all that its arguments do not match, which may have a set of rules.
func doorWith(rules []frontdoor.Rule, routes ...frontdoor.Route) doorModel {
	m := doorModel{Name: "shop", Routes: append([]frontdoor.Route{{Name: "r0", AllDomains: true, OriginGroup: "aa"}}, routes...)}
	if rules != nil {
		m.Sets, m.Routes[0].RuleSets = []frontdoor.RuleSet{{Name: "one", Rules: rules}}, []string{"one"}
	}
	return m
}

func routeTo(name, path, group string) frontdoor.Route {
	return frontdoor.Route{Name: name, AllDomains: true, Paths: []string{path}, OriginGroup: group}
}

func redirects(to string, paths ...string) (rules []frontdoor.Rule) {
	for _, path := range paths {
		rules = append(rules, frontdoor.Rule{Name: path[1:], Conditions: []frontdoor.Condition{frontdoor.PathBeginsWith(path)}, Redirect: &frontdoor.Redirect{Path: to}})
	}
	return rules
}

func balancerWith(rules ...elb.Rule) provider.Spec {
	e := firstEstate(elb.Application)
	e.Balancers[0].Listeners[0].Rules = rules
	return e.spec()
}

func answer(name, path, body string) elb.Rule {
	return elb.Rule{Name: name, Paths: []string{path}, Action: elb.Respond(200, body)}
}

func TestEachRuleOfOrderAndEachLockOfAStepIsMissedWhenTakenOut(t *testing.T) {
	const traffic, refused, conflict = "traffic: ", "refused write: ", "write out of turn: "
	plain, ruled := doorWith(nil), doorWith(redirects("/here", "/x", "/z"))
	full, traded := plain, plain
	for i := range doorMostEndpoints - 1 {
		full.Idle, traded.Idle = append(full.Idle, fmt.Sprint("idle", i)), append(traded.Idle, fmt.Sprint("spare", i))
	}
	unused := plain
	// Azure takes its time over a rule that names an origin group.
	unused.Sets = []frontdoor.RuleSet{{Name: "one", Rules: redirects("", "/x", "/z")}}
	for i := range unused.Sets[0].Rules {
		unused.Sets[0].Rules[i].Redirect, unused.Sets[0].Rules[i].Override = nil, &frontdoor.RouteOverride{OriginGroup: "aa"}
	}
	behind := func(group string) provider.Spec {
		return cloudsModel{Balancer: "web", Port: 8080, Routes: []frontdoor.Route{routeTo("r0", "/*", group)}}.spec()
	}
	withEngines := func(pool string, names ...string) provider.Spec {
		f := classic.FrontDoor{Name: "shopfront", RoutingRules: []classic.RoutingRule{{Name: "r0", AllFrontends: true, Forward: &classic.Forward{BackendPool: pool}}}}
		for _, name := range names {
			f.RulesEngines = append(f.RulesEngines, classic.RulesEngine{Name: name, Rules: []classic.EngineRule{{Name: "p", Forward: f.RoutingRules[0].Forward}}})
		}
		return classic.Spec{FrontDoors: []classic.FrontDoor{withPools(f)}}
	}
	strict := between("frontdoor", plain.spec(), doorWith(nil, routeTo("r1", "/x/*", "bb"), routeTo("r2", "/z/*", "cc")).spec())
	strict.Azure.Concurrency, strict.FrontDoor.Serial = azuresim.OneAtATime, true
	slowToDelete := between("classic", withEngines("aa", "one"), withEngines("bb"))
	slowToDelete.Setup = func(env *scenario.Env) error {
		env.Azure.Intercept(func(call azuresim.Call) azuresim.Fault {
			if call.Method == http.MethodDelete {
				time.Sleep(5 * time.Second)
			}
			return azuresim.Fault{}
		})
		return nil
	}
	renamed := between("frontdoor", doorWith(nil, routeTo("r1", "/x/*", "bb")).spec(), doorWith(nil, routeTo("r2", "/x/*", "bb")).spec())
	for name, c := range map[string]struct {
		scenario.Scenario
		mutate func(*provider.Object)
		harm   string
	}{
		"a need comes after a giver": {
			between("frontdoor", plain.spec(), doorWith(nil, routeTo("r1", "/x/*", "bb")).spec()), inSteps(func(s *provider.Step) { s.Needs = nil }), refused,
		},
		"the last giver outlasts a live need": {between("frontdoor", ruled.spec(), plain.spec()), func(o *provider.Object) { o.Live.Needs = nil }, refused},
		"a need lingers":                      {between("clouds", behind(cloudsByHost), behind(cloudsElsewhere)), inFacts(unlingering), traffic},
		"a slot is taken after its release":   {renamed, inFacts(func(f *graph.Facts) { f.Claims = nil }), refused},
		"a slot that serves leaves a gap":     {renamed, inFacts(unserving), traffic},
		"use stays within a quota":            {between("frontdoor", full.spec(), traded.spec()), inFacts(func(f *graph.Facts) { f.Uses = nil }), refused},
		"a provider's own order": {
			between("elb-application", balancerWith(answer("all", "/*", "A")), balancerWith(answer("api", "/x/*", "B"), answer("all", "/*", "C"))),
			inSteps(func(s *provider.Step) { s.After = nil }), traffic,
		},
		"the lock on a profile":            {strict, withoutLock(func(l provider.Lock) bool { return !isRuleSet(l) }), conflict},
		"the lock on a rule set":           {between("frontdoor", plain.spec(), unused.spec()), withoutLock(isRuleSet), conflict},
		"the lock on a classic front door": {slowToDelete, withoutLock(func(provider.Lock) bool { return true }), conflict},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if harm := harmOf(t, c.Scenario, func(*provider.Object) {}); harm != "" {
				t.Fatalf("with it: %s", harm)
			}
			// What goes wrong without an order depends on how long each call takes.
			harm := ""
			for c.Azure.Seed = 0; c.Azure.Seed < 20; c.Azure.Seed++ {
				c.AWS.Seed = c.Azure.Seed
				if harm = harmOf(t, c.Scenario, c.mutate); regexp.MustCompile(c.harm).MatchString(harm) {
					return
				}
			}
			t.Errorf("without it, no run met %q. The last: %s", c.harm, harm)
		})
	}
}

// harmOf returns the checks that a mutant breaks. The world that it starts from is built without it.
func harmOf(t *testing.T, s scenario.Scenario, mutate func(*provider.Object)) (harm string) {
	built := false
	s.Drift = func(*scenario.Env) error { built = true; return nil }
	s.Wrap = func(p provider.Provider) provider.Provider {
		if !built {
			return p
		}
		return mutant{p, mutate}
	}
	synctest.Test(t, func(t *testing.T) {
		if _, err := scenario.Try(t.Context(), s); err != nil {
			harm = err.Error()
		}
	})
	return harm
}
