package frontdoor_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func lighter(p *frontdoor.Profile) { p.OriginGroups[0].Origins[0].Weight = 7 }

func TestAFailureInsideA200Surfaces(t *testing.T) {
	t.Parallel()
	for write, change := range map[string]edit{
		// The first replies to these two say Succeeded.
		"PUT profiles/door":    func(p *frontdoor.Profile) { p.Identity.System = true },
		"PUT afdendpoints/web": func(p *frontdoor.Profile) { p.Endpoints[0].Disabled = true },
		"PUT origins/app":      lighter,
		"PUT routes/next":      route("next", "/next/*", "app", "www"),
		"PUT customdomains/dd": domains("dd"),
		"DELETE rules/old":     func(p *frontdoor.Profile) { p.RuleSets[0].Rules = nil },
		"POST door/upgrade":    premium,
	} {
		for _, applied := range []bool{false, true} {
			if applied && strings.HasPrefix(write, "DELETE") {
				continue // that is a deletion like any other
			}
			t.Run(fmt.Sprint(write, ", applied ", applied), func(t *testing.T) {
				inLab(t, nil, func(l *lab) {
					base := all(groups("app"), ruleSet("set", header("old")), site, running("set"))
					l.apply(door(base))
					l.cloud.FailNextOperation(func(c azuresim.Call) bool { return brief(c) == write }, "InternalServerError", "the backend said no", applied)
					err := l.fails(door(base, change))
					sent := slices.DeleteFunc(matching(l.cloud.Calls(), write), func(c azuresim.Call) bool { return c.Code == "" })
					wantText(t, err, "the backend said no", sent[0].RequestID)
					if response, ok := errors.AsType[*azcore.ResponseError](err); !ok || response.ErrorCode != "InternalServerError" {
						t.Errorf("the service's error is not reachable from %v", err)
					}
					l.apply(door(base, change))
					for _, r := range l.cloud.Inventory() {
						if r.State != "Succeeded" {
							t.Errorf("%s is left %s", r.ID, r.State)
						}
					}
				})
			})
		}
	}
}

func TestARetryAfterOfMinutesIsHonoured(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(site))
		var once sync.Once
		l.cloud.Intercept(func(c azuresim.Call) (fault azuresim.Fault) {
			if c.Write {
				once.Do(func() { fault = azuresim.Fail(429, "TooManyRequests").RetryAfter(5 * time.Minute) })
			}
			return fault
		})
		before := len(l.cloud.Calls())
		l.apply(door(groups("app"), site, lighter))
		if tries := matching(l.cloud.Calls()[before:], "PUT "); len(tries) != 2 || tries[1].At.Sub(tries[0].At) < 5*time.Minute {
			t.Errorf("tries = %v, want two that are five minutes apart", tries)
		}
	})
}

func conflicts(calls []azuresim.Call) []azuresim.Call {
	return slices.DeleteFunc(calls, func(c azuresim.Call) bool { return c.Status != 409 })
}

func TestAProfileThatTakesOneWriteAtATime(t *testing.T) {
	strict := azuresim.Options{Concurrency: azuresim.OneAtATime}
	runAll(t, map[string]scenario.Scenario{
		"is found out": {After: door(shop), Azure: strict, NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
			refused := map[string]bool{}
			for _, c := range conflicts(o.Azure.Calls()) {
				refused[c.Path] = true
			}
			// Only those that had started by the first refusal, which the default parallelism bounds.
			if len(refused) == 0 || len(refused) >= 10 {
				t.Errorf("%d of %d writes met a conflict", len(refused), len(o.AzureWrites))
			}
		}},
		"meets no conflict with Serial": {After: door(shop), Azure: strict, FrontDoor: frontdoor.Options{Serial: true}, NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
			if refused := conflicts(o.Azure.Calls()); len(refused) > 0 {
				t.Errorf("conflicts: %v", refused)
			}
		}},
		"loses a domain and a rule": {Before: door(twoDomains), After: door(oneDomain), Azure: strict},
	})
}

func TestSerialProfilesStillRunSideBySide(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.options.Serial = true
		writes := l.apply(frontdoor.Spec{Profiles: []frontdoor.Profile{{Name: "one"}, {Name: "two"}}})
		if !writes[1].At.Before(writes[0].Ended) {
			t.Errorf("writes = %v", writes)
		}
	})
}

func TestUnknownFieldsSurviveAnUpdate(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		base := all(groups("app"), domains("www"), ruleSet("set", header("seen")), site, running("set"), policy("cover"))
		l.apply(door(base))
		ids := []string{"", "/afdEndpoints/web", "/afdEndpoints/web/routes/site", "/originGroups/app", "/originGroups/app/origins/app", "/ruleSets/set/rules/seen", "/customDomains/www", "/securityPolicies/cover"}
		for _, id := range ids {
			l.must(l.cloud.Patch(doorID+id, `{"properties": {"fromTheFuture": {"x": 1}}}`))
		}
		l.must(l.cloud.Put(guardID, strings.Replace(l.object(guardID).Document, `"properties":{`, `"properties":{"fromTheFuture":{"x":1},`, 1)))
		l.must(l.cloud.Put(doorID, strings.Replace(l.object(doorID).Document, `"tags":{`, `"tags":{"theirs":"kept",`, 1)))
		after := door(base, lighter, func(p *frontdoor.Profile) {
			p.Identity.System, p.Endpoints[0].Tags, p.Endpoints[0].Routes[0].Cache = true, map[string]string{"team": "web"}, &frontdoor.Cache{}
			p.OriginGroups[0].SessionAffinity, p.RuleSets[0].Rules[0].ResponseHeaders[0].Value = true, "no"
			p.Domains[0].AllowTLS10, p.SecurityPolicies[0].Endpoints = true, []string{"web"}
		})
		after.Firewalls[0].BlockStatus = 429
		if writes := l.apply(after); len(writes) != len(ids)+1 {
			t.Errorf("writes = %q, want one to each object", briefs(writes))
		}
		for _, id := range ids {
			wantText(t, l.object(doorID+id), `"fromTheFuture":{"x":1}`)
		}
		wantText(t, l.object(guardID), `"fromTheFuture":{"x":1}`)
		wantText(t, l.object(doorID), `"theirs":"kept"`)
	})
}

func TestAFailedListingAbortsThePlan(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(site))
		for _, status := range []int{403, 404} {
			l.cloud.Intercept(func(c azuresim.Call) (fault azuresim.Fault) {
				if brief(c) == "GET web/routes" {
					return azuresim.Fail(status, "NoListing")
				}
				return fault
			})
			l.refuses(door(site), "NoListing")
		}
	})
}

func TestACancelledRunIsPendingAndResumes(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		plan := l.plan(door(shop))
		for runs := 1; ; runs++ {
			ctx, cancel := context.WithTimeout(l.ctx, 25*time.Second)
			options := l.applyOptions()
			options.Grace = -1
			_, err := l.stack().Apply(ctx, plan, options)
			if cancel(); err == nil {
				break
			}
			if !errors.Is(err, interlock.ErrPending) || runs > 100 {
				t.Fatalf("run %d: %v", runs, err)
			}
		}
		l.settled(door(shop))
	})
}

func TestAHostileNameNeverReachesAURL(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		for _, name := range []string{"aa/bb", "aa?x=1", "..", "aa/../bb", "aa%2fbb", "aa#b"} {
			for field, change := range map[string]edit{
				"Profiles[0].Name":         func(p *frontdoor.Profile) { p.Name = name },
				"ResourceGroup":            func(p *frontdoor.Profile) { p.ResourceGroup = name },
				"Endpoints[0].Name":        func(p *frontdoor.Profile) { p.Endpoints[0].Name = name },
				"Routes[0].Name":           route(name, "/*", "app"),
				"OriginGroups[0].Name":     origins(name),
				"Origins[0].Name":          origins("app", frontdoor.Origin{Name: name, Host: frontdoor.Host("example.net")}),
				"RuleSets[0].Name":         ruleSet(name),
				"Rules[0].Name":            ruleSet("set", redirect(name, "/", "/new")),
				"Domains[0].Name":          func(p *frontdoor.Profile) { p.Domains = []frontdoor.Domain{{Name: name, Host: "example.com"}} },
				"Domains[0].Host":          func(p *frontdoor.Profile) { p.Domains = []frontdoor.Domain{{Host: name}} },
				"Secrets[0].Name":          func(p *frontdoor.Profile) { p.Secrets = []frontdoor.Secret{{Name: name}} },
				"SecurityPolicies[0].Name": all(site, policy(name)),
				"Firewalls[0].Name":        all(site, policy("cover"), func(p *frontdoor.Profile) { p.SecurityPolicies[0].Firewall = name }),
			} {
				l.refuses(door(change), field)
			}
			l.as("shop", frontdoor.Options{ResourceGroups: []string{name}}).refuses(door(), "Options.ResourceGroups[0]")
			l.as("shop", frontdoor.Options{SharedProfiles: []frontdoor.SharedProfile{{Name: name}}}).refuses(door(), "Options.SharedProfiles[0].Name")
			l.as("shop", frontdoor.Options{SharedProfiles: []frontdoor.SharedProfile{{ResourceGroup: name, Name: "other"}}}).refuses(door(), "Options.SharedProfiles[0].ResourceGroup")
			for _, scope := range [][2]string{{name, azuresim.ResourceGroup}, {azuresim.Subscription, name}} {
				p := frontdoor.NewProvider(scope[0], scope[1], l.cloud.Credential(), &frontdoor.Options{Client: l.cloud.ClientOptions()})
				_, err := p.Observe(l.ctx, "shop", p.NewSpec())
				wantText(t, err, "NewProvider")
			}
		}
		if calls := l.cloud.Calls(); len(calls) > 0 {
			t.Errorf("calls = %v", calls)
		}
	})
}
