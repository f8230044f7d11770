package frontdoor_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

// These follow github.com/hashicorp/terraform-provider-azurerm/issues/18844.

func eastWest(east, west []string, rules ...frontdoor.Rule) edit {
	return all(ruleSet("set", rules...), route("east", "/east/*", "app", east...), running("set"), route("west", "/west/*", "app", west...), running("set"))
}

var (
	dom1, bothDomains = []string{"dom1"}, []string{"dom1", "dom2"}
	// Nothing but the lock orders the deletion of a rule that steers no request.
	twoDomains = eastWest(dom1, bothDomains, header("kept"), header("dropped"))
	oneDomain  = eastWest(dom1, dom1, header("kept"))
	noDomain   = eastWest(nil, nil, header("kept"))
)

func TestADomainAndARuleGoInOneChange(t *testing.T) {
	detachedFirst := wantOrder("PUT routes/west", "DELETE customdomains/dom2")
	runAll(t, map[string]scenario.Scenario{
		"a header rule": {Before: door(twoDomains), After: door(oneDomain), Check: detachedFirst},
		"a redirect, behind a firewall": {
			Before: door(eastWest(dom1, bothDomains, header("kept"), redirect("dropped", "/west/old", "/new")), policy("cover")),
			After:  door(oneDomain, policy("cover")), Check: detachedFirst,
		},
	})
}

func TestTheLastDomainGoes(t *testing.T) {
	moved := checks(wantPlan("DefaultDomain: never → always"), wantOrder("PUT routes/", "DELETE customdomains/"), wantWrites("PUT routes/", "PUT routes/", "DELETE customdomains/dom1"))
	coverEndpoint := func(p *frontdoor.Profile) { p.SecurityPolicies[0].Endpoints = []string{"web"} }
	runAll(t, map[string]scenario.Scenario{
		"routes move to the default domain": {Before: door(oneDomain), After: door(noDomain), Check: moved},
		"which the firewall does not cover": {Before: door(oneDomain, policy("cover")), After: door(noDomain, policy("cover")), Hazards: interlock.Allow(interlock.Exposure)},
		"which the firewall comes to cover": {Before: door(oneDomain, policy("cover")), After: door(noDomain, policy("cover"), coverEndpoint)},
		"with its routes": {
			Before: door(oneDomain), After: door(groups("app"), ruleSet("set", header("kept"))),
			Check: wantOrder("DELETE routes/", "DELETE customdomains/"),
		},
	})
}

func TestTheLastDomainCannotGoIfRoutesHaveNowhereElse(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.refuses(door(noDomain, lastRoute(func(r *frontdoor.Route) { r.DefaultDomain = frontdoor.Never })), "Routes[1]", "DefaultDomain")
		l.refuses(door(route("east", "/*", "app"), route("west", "/*", "app")), "east", "Routes[1]", "/*")
	})
}

func TestADomainIsDetachedAndLaterAttachedElsewhere(t *testing.T) {
	detached := door(oneDomain, domains("dom2"))
	runAll(t, map[string]scenario.Scenario{
		"detached": {Before: door(eastWest(dom1, bothDomains, header("kept"))), After: detached, Check: wantWrites("PUT routes/west")},
		"attached": {Before: detached, After: door(eastWest(bothDomains, dom1, header("kept"))), Check: wantWrites("PUT routes/east"), NoStops: true},
	})
}

func TestAStuckDomainHoldsNothingElseUp(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(twoDomains))
		l.cloud.Wedge(doorID + "/customDomains/dom2")
		after := door(oneDomain, route("north", "/north/*", "north", "dom1"))
		for range 2 {
			wantText(t, l.fails(after), "dom2", "still referenced by partners")
			if left := l.plan(after); len(left.Steps) != 1 {
				t.Errorf("more than the domain is left:\n%s", left)
			}
		}
	})
}

func TestDeletingADomainFirstIsRefused(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(twoDomains))
		wantText(t, l.cloud.Delete(doorID+"/customDomains/dom2"), "still associated with a route")
	})
}

// wedges drops a domain and a rule on one schedule, and reports whether that left the domain stuck.
func wedges(t *testing.T, seed uint64, locked bool) (stuck bool) {
	synctest.Test(t, func(t *testing.T) {
		// Only the timing of operations matters here, and fewer calls make room for more schedules.
		timing := &azuresim.Timing{Latency: time.Second, Route: 20 * time.Second, Rule: 20 * time.Second, Delete: 20 * time.Second, RetryAfter: 10 * time.Second}
		l, random := newLab(t, &azuresim.Options{Seed: seed, Timing: timing}), rand.New(rand.NewPCG(seed, 0))
		l.carryOut(l.stack().Plan(l.ctx, door(twoDomains)))
		l.parallelism = 1 + random.IntN(8)
		l.tamper = func(_ *provider.Object, step *provider.Step) {
			if !locked {
				step.Locks = nil
			}
			run, delay := step.Run, time.Duration(random.Int64N(int64(30*time.Second)))
			step.Run = func(ctx context.Context, env provider.Env) error {
				time.Sleep(delay)
				return run(ctx, env)
			}
		}
		_, err := l.try(l.plan(door(oneDomain)))
		if stuck = slices.ContainsFunc(l.cloud.Inventory(), func(r azuresim.Resource) bool { return r.Stuck }); stuck {
			wantText(t, err, "still referenced by partners")
		} else {
			l.must(err)
		}
	})
	return stuck
}

func TestWithoutTheLockTheRaceWedgesTheDomain(t *testing.T) {
	t.Parallel()
	wedged := 0
	for seed := range uint64(20) {
		if wedges(t, seed, false) {
			wedged++
		}
	}
	if wedged < 10 {
		t.Errorf("%d of 20 schedules wedge the domain, which is too few to test the lock with", wedged)
	}
}

func TestWithTheLockNoScheduleWedgesTheDomain(t *testing.T) {
	t.Parallel()
	for first := uint64(0); first < 500; first += 100 {
		t.Run(fmt.Sprint("from seed ", first), func(t *testing.T) {
			t.Parallel()
			for seed := first; seed < first+100; seed++ {
				if wedges(t, seed, true) {
					t.Errorf("seed %d wedges the domain", seed)
				}
			}
		})
	}
}
