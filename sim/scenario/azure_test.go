package scenario

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const doorID = "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup + "/providers/Microsoft.Cdn/profiles/door"

// door is a profile with two domains behind a firewall, and one rule.
func door(edits ...func(*frontdoor.Profile)) frontdoor.Spec {
	p := frontdoor.Profile{
		Name:             "door",
		Domains:          []frontdoor.Domain{{Host: "a.example.com"}, {Host: "b.example.com"}},
		OriginGroups:     []frontdoor.OriginGroup{{Name: "app", Origins: []frontdoor.Origin{{Name: "one", Host: frontdoor.Host("one.example.net")}}}},
		RuleSets:         []frontdoor.RuleSet{{Name: "set", Rules: []frontdoor.Rule{moved("old")}}},
		Endpoints:        []frontdoor.Endpoint{{Name: "web", Routes: []frontdoor.Route{{Name: "all", AllDomains: true, OriginGroup: "app", RuleSets: []string{"set"}}}}},
		SecurityPolicies: []frontdoor.SecurityPolicy{{Name: "cover", Firewall: "guard", AllDomains: true}},
	}
	for _, edit := range edits {
		edit(&p)
	}
	return frontdoor.Spec{Profiles: []frontdoor.Profile{p}, Firewalls: []frontdoor.Firewall{{
		Name: "guard", Rules: []frontdoor.FirewallRule{{Name: "bots", Conditions: []frontdoor.Condition{frontdoor.HeaderIs("User-Agent", "bot")}}},
	}}}
}

func moved(name string) frontdoor.Rule {
	return frontdoor.Rule{Name: name, Conditions: []frontdoor.Condition{frontdoor.PathBeginsWith("/" + name)}, Redirect: &frontdoor.Redirect{Path: "/new"}}
}

func oneDomain(p *frontdoor.Profile)  { p.Domains = p.Domains[:1] }
func noRule(p *frontdoor.Profile)     { p.RuleSets[0].Rules = nil }
func lessWeight(p *frontdoor.Profile) { p.OriginGroups[0].Origins[0].Weight = 7 }
func partlyCovered(p *frontdoor.Profile) {
	p.SecurityPolicies[0].AllDomains, p.SecurityPolicies[0].Domains = false, []string{"a.example.com"}
}

func sharing(s Scenario) Scenario {
	s.FrontDoor.SharedProfiles = []frontdoor.SharedProfile{{ResourceGroup: azuresim.ResourceGroup, Name: "door"}}
	s.Setup = func(env *Env) error {
		if err := env.Azure.Put(doorID, `{"location": "global", "sku": {"name": "Standard_AzureFrontDoor"}}`); err != nil {
			return err
		}
		return env.Azure.Put(doorID+"/ruleSets/theirs", `{}`)
	}
	return s
}

func shared(p *frontdoor.Profile) { p.Shared = true }

// unordered removes all that a provider says about order.
func unordered(o *provider.Object) {
	o.Live.Needs = nil
	for _, steps := range o.Paths {
		for i := range steps {
			steps[i].Needs, steps[i].After, steps[i].Locks = nil, nil, nil
		}
	}
}

// skippingKind makes the steps of existing objects of one kind do nothing.
func skippingKind(kind graph.Kind) func(provider.Provider) provider.Provider {
	return inSteps(func(o *provider.Object, s *provider.Step) {
		if o.Key.Kind == kind && o.LiveID != "" {
			s.Run = doNothing
		}
	})
}

// meddling adds a change of its own to each step of an existing origin.
func meddling(s Scenario, change func(*azuresim.Cloud) error) Scenario {
	var cloud *azuresim.Cloud
	s.Drift = func(env *Env) error { cloud = env.Azure; return nil }
	s.Wrap = inSteps(func(o *provider.Object, step *provider.Step) {
		if run := step.Run; o.Key.Kind == "origin" && o.LiveID != "" {
			step.Run = func(ctx context.Context, env provider.Env) error { return errors.Join(run(ctx, env), change(cloud)) }
		}
	})
	return s
}

func TestEachCheckCanFailForFrontDoor(t *testing.T) {
	reweigh := Scenario{Before: door(), After: door(lessWeight)}
	patching := func(id string, bodies ...string) func(*azuresim.Cloud) error {
		return func(cloud *azuresim.Cloud) (err error) {
			for _, body := range bodies {
				err = errors.Join(err, cloud.Patch(doorID+id, body))
			}
			return err
		}
	}
	twoRules := func(p *frontdoor.Profile) { p.RuleSets[0].Rules = []frontdoor.Rule{moved("old"), moved("older")} }
	expectFailures(t, map[string]failing{
		"a hazard too few":  {Scenario{Before: door(), After: door(oneDomain), Hazards: interlock.Allow(interlock.Outage)}, "missing hazard: Outage"},
		"a hazard too many": {Scenario{Before: door(oneDomain), After: door(partlyCovered)}, "unexpected hazard: Exposure"},
		"a route that is off for a while": {
			meddling(reweigh, patching("/afdEndpoints/web/routes/all", `{"properties": {"enabledState": "Disabled"}}`, `{"properties": {"enabledState": "Enabled"}}`)),
			"was dropped with 404",
		},
		"an endpoint's own host that serves for a while": {
			meddling(reweigh, patching("/afdEndpoints/web/routes/all", `{"properties": {"linkToDefaultDomain": "Enabled"}}`, `{"properties": {"linkToDefaultDomain": "Disabled"}}`)),
			".azurefd.net/ was redirected",
		},
		"a lost denial": {meddling(reweigh, func(cloud *azuresim.Cloud) error { return cloud.Delete(doorID + "/securityPolicies/cover") }), "old [denied with 403"},
		"an orphan":     {Scenario{Before: door(), After: door(oneDomain), Wrap: skippingKind("domain")}, "customdomains/b-example-com, Succeeded"},
		"a wrong field": {meddling(reweigh, patching("/originGroups/app", `{"properties": {"sessionAffinityState": "Enabled"}}`)), "end state: unwanted"},
		"rules in the wrong order": {
			meddling(Scenario{Before: door(twoRules), After: door(twoRules, lessWeight)}, patching("/ruleSets/set/rules/old", `{"properties": {"order": 999999}}`)),
			"end state: unwanted",
		},
		"a stuck domain":    {meddling(reweigh, func(cloud *azuresim.Cloud) error { cloud.Wedge(doorID + "/customDomains/a-example-com"); return nil }), ", stuck"},
		"a change not made": {Scenario{Before: door(), After: door(lessWeight), Wrap: skippingKind("origin")}, "the next plan is not empty"},
		"no disassociation before a delete": {Scenario{Before: door(), After: door(oneDomain), Wrap: inObjects(func(o *provider.Object) {
			if o.LiveID != "" {
				unordered(o)
			}
			for _, steps := range o.Paths {
				for i, step := range steps {
					// The second try gets through, so only the log of calls shows the first.
					if o.Role == provider.Retiring {
						steps[i].Run = func(ctx context.Context, env provider.Env) error {
							first, cancel := context.WithTimeout(ctx, 5*time.Second)
							defer cancel()
							_ = step.Run(first, env)
							time.Sleep(5 * time.Minute)
							return step.Run(ctx, env)
						}
					}
				}
			}
		})}, "refused write:"},
		"another owner's object deleted": {
			meddling(sharing(Scenario{Before: door(shared), After: door(shared, lessWeight)}), func(cloud *azuresim.Cloud) error { return cloud.Delete(doorID + "/ruleSets/theirs") }),
			"another owner's object changed",
		},
		"another stack's object deleted from the stack's own profile": {func() Scenario {
			const id = doorID + "/ruleSets/theirsil0abcdef12"
			s := meddling(reweigh, func(cloud *azuresim.Cloud) error { return cloud.Delete(id) })
			note := s.Drift
			s.Drift = func(env *Env) error { return errors.Join(note(env), env.Azure.Put(id, `{}`)) }
			return s
		}(), "another owner's object changed"},
		"an unmarked object on a shared profile": {
			meddling(sharing(Scenario{Before: door(shared), After: door(shared, lessWeight)}), func(cloud *azuresim.Cloud) error { return cloud.Put(doorID+"/ruleSets/stray", `{}`) }),
			"left without the stack's tag",
		},
		"a stop that cannot be resumed": {func() Scenario {
			var cloud *azuresim.Cloud
			s := reweigh
			s.Drift = func(env *Env) error { cloud = env.Azure; return nil }
			s.Wrap = func(p provider.Provider) provider.Provider {
				if cloud != nil && slices.ContainsFunc(cloud.Inventory(), func(r azuresim.Resource) bool { return r.State == "Updating" }) {
					return inSteps(func(_ *provider.Object, s *provider.Step) {
						s.Run = func(context.Context, provider.Env) error { return errors.New("an operation is running") }
					})(p)
				}
				return p
			}
			return s
		}(), "an operation is running"},
	})
}

func TestAFrontDoorRunIsStoppedAtEveryWrite(t *testing.T) {
	for name, s := range map[string]Scenario{
		"whole":  {Before: door(), After: new(door(oneDomain, noRule))},
		"shared": sharing(Scenario{Before: door(shared), After: door(shared, oneDomain, noRule)}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				r, err := newRunner(t.Context(), s)
				if err != nil {
					t.Fatal(err)
				}
				outcome, err := r.run(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				if outcome.AWS != nil || !slices.ContainsFunc(outcome.AzureWrites, func(c azuresim.Call) bool { return c.Method == http.MethodDelete }) {
					t.Errorf("AWS %v, writes %v", outcome.AWS, outcome.AzureWrites)
				}
				if got := outcome.World.Route(sim.Get("https://a.example.com/")); got[0].Group != "app" {
					t.Errorf("the remaining domain: %v", got)
				}
				if stops, err := r.runStopped(t.Context()); err != nil || stops < len(outcome.AzureWrites) {
					t.Errorf("%d stops for %d writes, error %v", stops, len(outcome.AzureWrites), err)
				}
			})
		})
	}
}

func TestHistoryIsNoPartOfTheEndState(t *testing.T) {
	Run(t, Scenario{
		Before: door(), NoStops: true,
		After: door(lessWeight, func(p *frontdoor.Profile) { p.RuleSets[0].Rules = []frontdoor.Rule{moved("first"), moved("old")} }),
		Azure: azuresim.Options{RenumberRules: true},
		Drift: func(env *Env) error {
			return env.Azure.Patch(doorID+"/originGroups/app/origins/one", `{"properties": {"fromTheFuture": 1}}`)
		},
	})
}

func TestAFrontDoorHazardCoversOnlyWhatItNames(t *testing.T) {
	served, denied, dropped := sim.Outcome{Kind: sim.Served}, sim.Outcome{Kind: sim.Denied}, sim.Outcome{Kind: sim.Dropped}
	const endpoint = "web-1.z01.azurefd.net"
	for _, c := range []struct {
		kind       interlock.HazardKind
		host, path string
		usual, got sim.Outcome
		want       bool
	}{
		{interlock.TrafficGap, "A.example.com", "/API/*", served, dropped, true},
		{interlock.TrafficGap, "b.example.com", "/*", served, dropped, false},
		{interlock.TrafficGap, "a.example.com", "/img/*", served, dropped, false},
		{interlock.TrafficGap, "a.example.com", "/*", denied, served, false},
		{interlock.TrafficGap, endpoint, "/*", served, dropped, false},
		{interlock.AddressLoss, endpoint, "/*", served, dropped, true},
		{interlock.Exposure, "a.example.com", "/*", denied, served, true},
		{interlock.Exposure, "b.example.com", "/*", denied, served, false},
		{interlock.Exposure, "a.example.com", "/*", denied, dropped, false},
		{interlock.Exposure, "a.example.com", "/*", served, served, false},
		{interlock.MassDelete, "a.example.com", "/*", served, dropped, false},
	} {
		h := interlock.Hazard{Kind: c.kind, Hosts: []string{c.host}, Paths: []string{c.path}}
		v := sim.Violation{Request: sim.Get("https://a.example.com/api/x"), Got: c.got, Old: []sim.Outcome{c.usual}, New: []sim.Outcome{c.usual}}
		if got := new(azureCloud).covers(h, "frontdoor/route/door/web/all", v, way{target: endpoint, door: true}); got != c.want {
			t.Errorf("%s covers %s: %v", h, v, got)
		}
	}
}

func TestFrontDoorProbesComeFromBothSpecs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, err := newRunner(t.Context(), Scenario{Before: door(), After: door(noRule, func(p *frontdoor.Profile) {
			p.Domains[1].Host = "*.example.org"
			p.Endpoints[0].Routes[0].Paths = []string{"/*", "/api/*"}
		})})
		if err != nil {
			t.Fatal(err)
		}
		trial, err := r.begin(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		endpoint := trial.targets["b.example.com"]
		if !strings.HasPrefix(endpoint, "web-") || trial.targets["x.example.org"] != endpoint {
			t.Errorf("records at the start: %v", trial.targets)
		}
		for _, want := range []string{"http://b.example.com/oldx", "https://x.example.org/api/x", "https://" + endpoint + "/"} {
			if !slices.ContainsFunc(trial.probes(), func(p sim.Request) bool { return p.String() == "GET "+want }) {
				t.Errorf("no probe for %s", want)
			}
		}
	})
}
