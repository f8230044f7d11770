package frontdoor_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/azuresim"
)

func adoptingGroup(name string) edit {
	return all(borrowing, origins(name, origin("mine")), func(p *frontdoor.Profile) { p.OriginGroups[0].Adoption = frontdoor.Adopt })
}

func (l *lab) wantHazard(spec frontdoor.Spec, kind interlock.HazardKind) {
	l.Helper()
	if plan := l.plan(spec); !slices.ContainsFunc(plan.Hazards, func(h interlock.Hazard) bool { return h.Kind == kind }) {
		l.Errorf("no %s in:\n%s", kind, plan)
	}
}

func TestAGuestCannotAdoptWhatTheProfilesOwnerHas(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(site))
		guest := l.as("guest", sharing)
		_, err := guest.stack().Plan(l.ctx, door(adoptingGroup("app")))
		wantText(l.T, err, "OriginGroups[0].Adoption", "which owns the profile")
	})
}

func TestChangingAnAdoptedGroupThatAStrangerUsesIsATakeover(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.must(byHand(l.cloud))
		l.options = sharing
		l.wantHazard(door(adoptingGroup("theirs")), interlock.Takeover)
	})
}

func TestTwoProvidersCannotLookInOneResourceGroup(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.cloud.AddResourceGroup("second")
		other := frontdoor.NewProvider(azuresim.Subscription, "second", l.cloud.Credential(),
			&frontdoor.Options{Name: "other", ResourceGroups: []string{azuresim.ResourceGroup}, Client: l.cloud.ClientOptions()})
		_, err := l.stack(other).Plan(l.ctx, door(site), frontdoor.Spec{Provider: "other"})
		wantText(l.T, err, "each would delete the other's objects")
	})
}

// While a write keeps failing, what depends on it does not go ahead, although the object reads as written.
func TestAFailedObjectIsPutRightFirst(t *testing.T) {
	t.Parallel()
	for failing, c := range map[string]struct{ before, after frontdoor.Spec }{
		"PUT securitypol": {door(site, policy("cover")), door(route("site", "/*", "app", "www", "new"), policy("cover"))},
		"PUT routes":      {door(route("site", "/*", "old", "www", "new"), policy("cover")), door(site, policy("cover"))},
	} {
		t.Run(failing, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.apply(c.before)
				var before int
				for range 2 {
					before = len(l.writes())
					l.cloud.FailNextOperation(func(call azuresim.Call) bool { return strings.HasPrefix(brief(call), failing) }, "InternalServerError", "boom", true)
					wantText(l.T, l.fails(c.after), "boom")
				}
				if others := slices.DeleteFunc(briefs(l.writes()[before:]), func(b string) bool { return strings.HasPrefix(b, failing) }); len(others) > 0 {
					l.Errorf("the second run also made %v", others)
				}
				l.apply(c.after)
			})
		})
	}
}

func TestNothingRefersToAnObjectWhoseCreationFailedUntilItIsPutRight(t *testing.T) {
	t.Parallel()
	for _, failing := range []string{"PUT customdomains", "PUT afdendpoints", "PUT origins"} {
		t.Run(failing, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.cloud.FailNextOperation(func(call azuresim.Call) bool { return strings.HasPrefix(brief(call), failing) }, "InternalServerError", "boom", false)
				wantText(l.T, l.fails(door(site)), "boom")
				l.apply(door(site))
				if at := slices.IndexFunc(l.cloud.Calls(), func(c azuresim.Call) bool { return c.Write && c.Refusal == azuresim.Rejected }); at >= 0 {
					t.Errorf("refused: %s", l.cloud.Calls()[at])
				}
			})
		})
	}
}

func TestRequestsThatLeaveTheirFirewallAreAnExposure(t *testing.T) {
	t.Parallel()
	wildcard := all(func(p *frontdoor.Profile) {
		p.Domains = append(p.Domains, frontdoor.Domain{Name: "wild", Host: "*.example.com"})
	}, route("wild", "/*", "app", "wild"), policy("cover", "wild"))
	for name, c := range map[string]struct{ before, after frontdoor.Spec }{
		"from a wildcard":                       {door(wildcard), door(wildcard, site)},
		"from a wildcard that this plan covers": {door(wildcard, func(p *frontdoor.Profile) { p.SecurityPolicies = nil }), door(wildcard, site)},
		"with a renamed route":                  {door(site, policy("cover", "www")), door(route("main", "/*", "app", "www", "bare"), policy("cover", "www"))},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.apply(c.before)
				l.wantHazard(c.after, interlock.Exposure)
			})
		})
	}
}

func TestAFirewallThatWasUpgradedIsAdoptedAgain(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(site, policy("cover")))
		l.apply(door(premium, site, policy("cover")))
		l.carryOut(l.stack().PlanRelease(l.ctx))
		objects := len(l.cloud.Inventory())
		if l.apply(adopting(door(premium, site, policy("cover")))); len(l.cloud.Inventory()) != objects {
			l.Errorf("adoption went from %d objects to %d", objects, len(l.cloud.Inventory()))
		}
	})
}

func TestWhatAGuestAddsDuringADestroyIsNotDeleted(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(site))
		plan, err := l.stack().PlanDestroy(l.ctx)
		l.must(err)
		// The guest gets in after the recheck, during the last look before the deletion.
		var listings atomic.Int64
		l.cloud.Intercept(func(call azuresim.Call) azuresim.Fault {
			if strings.HasSuffix(strings.ToLower(call.Path), "/origingroups") && listings.Add(1) == 2 {
				l.as("guest", sharing).elsewhere().apply(door(borrowing, route("mine", "/mine/*", "app")))
			}
			return azuresim.Fault{}
		})
		_, err = l.try(plan)
		if wantText(l.T, err, "was added since the plan"); len(matching(l.writes(), "DELETE")) > 0 {
			l.Errorf("writes = %v", briefs(l.writes()))
		}
	})
}
