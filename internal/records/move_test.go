package records_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

const (
	www = "www.example.com"
	api = "api.example.com"
)

var slow = elb.RecordOptions{TTL: elb.Duration(time.Hour)}

func TestAReplacedBalancerStaysForTheSpreadAndTheTTL(t *testing.T) {
	inEveryZone(t, func(service scenario.DNSService) scenario.Scenario {
		ttl := time.Hour
		if service == scenario.Route53 {
			ttl = time.Minute // of any alias
		}
		return scenario.Scenario{
			Before: aws(with(slow, balancer("web", www))), After: aws(with(slow, public(balancer("web", www)))),
			StopInWaits: true, ShortRuns: ttl / 3,
			Check: wantBetween("update dns/record/"+www, "delete elb/balancer/web@", ttl+45*time.Second, ttl+80*time.Second),
		}
	})
}

func TestALoweredTTLCountsUntilItsOldAnswersHaveRunOut(t *testing.T) {
	inEveryZone(t, func(service scenario.DNSService) scenario.Scenario {
		return after(aws(with(slow, balancer("web", www))), func(t *testing.T, env *scenario.Env) {
			start, s := time.Now(), stack(t, env, scenario.StackName)
			for _, spec := range []elb.Spec{aws(balancer("web", www)), aws(public(balancer("web", www)))} {
				plan, err := s.Plan(t.Context(), spec)
				must(t, err)
				_, err = s.Apply(t.Context(), plan, nil)
				must(t, err)
			}
			if took := time.Since(start); took < time.Hour != (service == scenario.Route53) {
				t.Errorf("the old balancer was gone after %s", took)
			}
		})
	})
}

func TestAReplacementIsTakenBackWhileCachesHoldBothAnswers(t *testing.T) {
	inEveryZone(t, func(scenario.DNSService) scenario.Scenario {
		old := aws(with(slow, balancer("web", www)))
		return scenario.Scenario{Before: old, After: old, NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
			oracle := o.World.Watch(o.World, probes(www))
			stopAt(t, o.Env, "await-ttl dns/record/"+www, aws(with(slow, public(balancer("web", www)))))
			result, err := o.Apply(t.Context(), scenario.StackName, old)
			must(t, err)
			if report := oracle.Stop(); len(report.Violations) > 0 || result.Output(elb.DNSName("web")) != o.Result.Output(elb.DNSName("web")) {
				t.Errorf("the stack has %s, and the traffic saw %v", result.Output(elb.DNSName("web")), report.Violations)
			}
		}}
	})
}

func TestARecordIsWithdrawnWhileItsBalancerCannotExist(t *testing.T) {
	pinned := balancer("web", www)
	pinned.PhysicalName = "pinned"
	inEveryZone(t, func(service scenario.DNSService) scenario.Scenario {
		return scenario.Scenario{
			Before: aws(pinned), After: aws(public(pinned)), Hazards: interlock.Allow(interlock.Outage), NoStops: service == scenario.Route53,
			Check: wantBetween("withdraw dns/record/"+www, "delete elb/balancer/web@", 0, 2*time.Minute),
		}
	})
}

var sharing = frontdoor.Options{SharedProfiles: []frontdoor.SharedProfile{{Name: "door"}}}

func sharedDoor(env *scenario.Env) error {
	const id = "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup + "/providers/Microsoft.Cdn/profiles/door"
	return errors.Join(env.Azure.Put(id, `{"location": "global", "sku": {"name": "Standard_AzureFrontDoor"}}`), env.Azure.Put(id+"/afdEndpoints/web", `{"location": "global"}`))
}

func borrowed() frontdoor.Spec {
	spec := door(elsewhere, www)
	p := &spec.Profiles[0]
	p.Shared, p.Endpoints[0].Adoption, p.Domains[0].Records = true, frontdoor.Borrow, slow
	return spec
}

// stopAt cancels a run as soon as a step is under way.
func stopAt(t *testing.T, env *scenario.Env, step interlock.StepID, specs ...provider.Spec) {
	t.Helper()
	s := stack(t, env, scenario.StackName)
	plan, err := s.Plan(t.Context(), specs...)
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err = s.Apply(ctx, plan, &interlock.ApplyOptions{OnEvent: func(e interlock.Event) {
		if e.Step == step && e.State == executor.StateProgress {
			stop()
		}
	}})
	wantText(t, err, "pending")
}

func TestAnAbandonedMoveLeavesNoTimerForTheNext(t *testing.T) {
	before := scenario.Together(aws(balancer("web", www)), door(elsewhere, api))
	s := after(before, func(t *testing.T, env *scenario.Env) {
		stopAt(t, env, "await-lead dns/record/"+www, aws(), door(elsewhere, api, www))
		wantText(t, env.Azure.DNSRecords(), "lead-end")
		_, err := env.Apply(t.Context(), scenario.StackName, before)
		if must(t, err); strings.Contains(fmt.Sprint(env.Azure.DNSRecords()), "lead-end") {
			t.Errorf("the zone has %v", env.Azure.DNSRecords())
		}
	})
	s.Zones = in(scenario.AzureDNS)
	runAll(t, map[string]scenario.Scenario{"": s})
}

func TestAHostKeepsItsTargetUntilItCanMove(t *testing.T) {
	s := after(scenario.Together(aws(balancer("web", www)), frontdoor.Spec{}), func(t *testing.T, env *scenario.Env) {
		for want, edit := range map[string]func(*frontdoor.Domain){
			"take Background off": func(d *frontdoor.Domain) { d.Background = true },
			"in separate applies": func(d *frontdoor.Domain) { d.Records = external },
		} {
			front := door(elsewhere, www)
			edit(&front.Profiles[0].Domains[0])
			_, err := stack(t, env, scenario.StackName).Plan(t.Context(), aws(), front)
			wantText(t, err, want)
		}
	})
	s.Zones = in(scenario.AzureDNS)
	runAll(t, map[string]scenario.Scenario{"": s})
}

func TestAHostMovesBetweenTheClouds(t *testing.T) {
	onAWS := scenario.Together(aws(balancer("web", www)), frontdoor.Spec{})
	onAzure := scenario.Together(elb.Spec{}, door(elsewhere, www))
	runAll(t, map[string]scenario.Scenario{
		"to Front Door, once the edge has it": {Before: onAWS, After: onAzure, Zones: in(scenario.Route53), StopInWaits: true, ShortRuns: 7 * time.Minute,
			Check: wantBetween("await-approval frontdoor/domain", "update dns/record/"+www, 20*time.Minute, 22*time.Minute)},
		"off a borrowed endpoint": {Before: scenario.Together(elb.Spec{}, borrowed()), After: onAWS, Zones: in(scenario.AzureDNS), NoStops: true,
			FrontDoor: sharing, Setup: sharedDoor, Check: wantBetween("update dns/record/"+www, "delete frontdoor/route", time.Hour, 2*time.Hour)},
		"to a balancer": {Before: onAzure, After: onAWS, Zones: in(scenario.AzureDNS),
			Check: wantBetween("update dns/record/"+www, "delete frontdoor/profile", 2*time.Minute, 3*time.Minute)},
	})
}

func TestAnOriginFollowsItsBalancer(t *testing.T) {
	regional := func(name string, b elb.LoadBalancer) elb.Spec {
		spec := aws(b)
		spec.Provider = name
		return spec
	}
	both := func(west elb.LoadBalancer) provider.Spec {
		front := door(elb.DNSName("web").In("east"))
		group := &front.Profiles[0].OriginGroups[0]
		group.Origins, group.Probe = append(group.Origins, frontdoor.Origin{Name: "west", Host: elb.DNSName("web").In("west")}), &frontdoor.Probe{}
		return scenario.Together(front, regional("east", balancer("web")), regional("west", west))
	}
	by := func(origin provider.Value, all ...elb.LoadBalancer) provider.Spec {
		return scenario.Together(door(origin), aws(all...))
	}
	afterTheEdge := wantBetween("update frontdoor/origin", "delete ", 20*time.Minute, 21*time.Minute)
	runAll(t, map[string]scenario.Scenario{
		"in one of two regions": {Before: both(balancer("web")), After: both(public(balancer("web"))), Regions: map[string]string{"west": "eu-west-1"},
			StopInWaits: true, ShortRuns: 7 * time.Minute, Check: afterTheEdge},
		"to another": {Before: by(elb.DNSName("web"), balancer("web"), balancer("next")), After: by(elb.DNSName("next"), balancer("next")), Check: afterTheEdge},
		"by a record that moves": {Before: by(frontdoor.Host(api), balancer("web", api)), After: by(frontdoor.Host(api), public(balancer("web", api))),
			Zones: in(scenario.Route53), NoStops: true},
		"off a wildcard record": {Before: by(frontdoor.Host(api), balancer("web", anyHost)), After: by(elsewhere), Zones: in(scenario.AzureDNS), Check: afterTheEdge},
		"from one record to another": {Before: by(frontdoor.Host(api), balancer("web", api)), After: by(frontdoor.Host(www), balancer("web", www)),
			Zones: in(scenario.AzureDNS), ShortRuns: 7 * time.Minute, Check: afterTheEdge},
	})
}
