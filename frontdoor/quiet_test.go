package frontdoor_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

// respelt shuffles every list whose order means nothing, and changes the case of references and hosts.
func respelt(spec frontdoor.Spec, seed uint64) frontdoor.Spec {
	random, p := rand.New(rand.NewPCG(seed, 0)), &spec.Profiles[0]
	shuffle(random, p.Domains)
	shuffle(random, p.OriginGroups)
	shuffle(random, p.RuleSets)
	shuffle(random, p.SecurityPolicies[0].Domains)
	shuffle(random, p.Endpoints[0].Routes)
	for _, g := range p.OriginGroups {
		shuffle(random, g.Origins)
	}
	for _, r := range p.Endpoints[0].Routes {
		shuffle(random, r.Paths)
		shuffle(random, r.Domains)
		r.Domains[0] = strings.ToUpper(r.Domains[0])
	}
	p.Domains[0].Host, p.OriginGroups[0].Name, p.RuleSets[0].Name = strings.ToUpper(p.Domains[0].Host), strings.ToUpper(p.OriginGroups[0].Name), strings.ToUpper(p.RuleSets[0].Name)
	return spec
}

// This follows github.com/hashicorp/terraform-provider-azurerm/issues/10065.
func TestNoOrderOrCaseMakesADiff(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inLab(t, &azuresim.Options{Seed: seed, PageSize: 2}, func(l *lab) {
				l.apply(door(shop))
				if writes := l.apply(respelt(door(shop), seed)); len(writes) > 0 {
					t.Errorf("writes = %v", writes)
				}
				edited := respelt(door(shop, func(p *frontdoor.Profile) { p.OriginGroups[0].Origins[1].Weight = 7 }), seed+1)
				plan, want := l.plan(edited), []provider.Diff{{Field: "Weight", From: "1000", To: "7"}}
				if len(plan.Changes) != 1 || !slices.Equal(plan.Changes[0].Diffs, want) {
					t.Errorf("want only %v:\n%s", want, plan)
				}
				if got := briefs(l.apply(edited)); !slices.Equal(got, []string{"PUT origins/two"}) {
					t.Errorf("writes = %v", got)
				}
			})
		})
	}
}

func TestAReferenceInLowerCaseMakesNoDiff(t *testing.T) {
	run(t, scenario.Scenario{Before: door(site), After: door(site), Check: wantWrites(), Drift: func(env *scenario.Env) error {
		return env.Azure.Patch(doorID+"/afdEndpoints/web/routes/site", fmt.Sprintf(`{"properties": {"originGroup": {"id": %q}}}`, strings.ToLower(doorID+"/originGroups/app")))
	}})
}

func TestAManagedCertificatesSecretIsLeftAlone(t *testing.T) {
	runAll(t, map[string]scenario.Scenario{
		"with no change": {Before: door(site), After: door(site), Zones: inAzure, Check: wantWrites()},
		"when its domain changes": {
			Before: door(site), After: door(domains("www"), site, func(p *frontdoor.Profile) { p.Domains[0].AllowTLS10 = true }),
			Check: wantWrites("PUT customdomains/www"),
		},
	})
}

func TestThrottledReadsWaitAsTheyAreTold(t *testing.T) {
	inLab(t, &azuresim.Options{Limits: map[azuresim.Limit]int{azuresim.LimitReadBurst: 10}}, func(l *lab) {
		var spec frontdoor.Spec
		for i := range 12 {
			spec.Profiles = append(spec.Profiles, frontdoor.Profile{Name: fmt.Sprint("door", i), Endpoints: []frontdoor.Endpoint{{Name: "aa"}, {Name: "bb"}}})
		}
		l.apply(spec)
		const list, wait = "GET door7/rulesets", 90 * time.Second
		var once sync.Once
		l.cloud.Intercept(func(c azuresim.Call) (fault azuresim.Fault) {
			if brief(c) == list {
				once.Do(func() { fault = azuresim.Fail(429, "TooManyRequests").RetryAfter(wait) })
			}
			return fault
		})
		before := len(l.cloud.Calls())
		l.settled(spec)
		calls := l.cloud.Calls()[before:]
		if tries := matching(calls, list); tries[1].At.Sub(tries[0].At) < wait {
			t.Errorf("tries = %v, want them %s apart", tries, wait)
		}
		answered := slices.DeleteFunc(slices.Clone(calls), func(c azuresim.Call) bool { return c.Status == 429 || c.NextPage })
		// Profiles and firewalls; then six collections in each profile, and the routes of two endpoints.
		if want := 2 + 12*(6+2); len(answered) != want {
			t.Errorf("%d reads were answered, want %d lists", len(answered), want)
		}
	})
}
