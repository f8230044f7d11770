package records_test

import (
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/scenario"
)

const anyHost = "*.example.com"

func probes(hosts ...string) (all []sim.Request) {
	for _, host := range hosts {
		all = append(all, sim.Get("http://"+host+"/"))
	}
	return all
}

func TestAnySpellingOfAHostGetsItsRecord(t *testing.T) {
	hosts := []string{"WWW.Example.COM.", "*.Shop.example.com", "Bücher.example.com"}
	want := []string{"*.shop.example.com", www, "xn--bcher-kva.example.com"}
	named := func(hosts ...string) func(*testing.T, *scenario.Outcome) {
		return func(t *testing.T, o *scenario.Outcome) {
			for _, host := range hosts {
				if got := o.World.Records(host); len(got) == 0 {
					t.Errorf("%s has no record among %q", host, listed(t, o.Env))
				}
			}
		}
	}
	runAll(t, map[string]scenario.Scenario{
		"balancer, Route 53":    {After: aws(balancer("web", append(hosts[:3:3], "EXAMPLE.com")...)), Zones: in(scenario.Route53), NoStops: true, Check: named(append(want[:3:3], apex)...)},
		"balancer, Azure DNS":   {After: aws(balancer("web", hosts...)), Zones: in(scenario.AzureDNS), NoStops: true, Check: named(want...)},
		"Front Door, Azure DNS": {After: door(elsewhere, append(hosts[:3:3], "EXAMPLE.com.")...), Zones: in(scenario.AzureDNS), NoStops: true, Check: named(append(want[:3:3], apex)...)},
		"Front Door, Route 53":  {After: door(elsewhere, hosts...), Zones: in(scenario.Route53), NoStops: true, Check: named(want...)},
		"Front Door, own zone":  {After: door(elsewhere, hosts...), Zones: in(scenario.OwnDNS), NoStops: true, Check: named(want...)},
		"respelt, with no change": {Before: door(elsewhere, hosts...), After: door(elsewhere, want...), Zones: in(scenario.Route53), Check: func(t *testing.T, o *scenario.Outcome) {
			if !o.Plan.Empty() {
				t.Error(o.Plan)
			}
		}},
	})
}

func TestAHostLeavesAndJoinsAWildcardRecord(t *testing.T) {
	wild, own := aws(balancer("rest", anyHost)), aws(balancer("rest", anyHost), balancer("web", www))
	inDoor := scenario.Together(wild, door(elsewhere, www))
	runAll(t, map[string]scenario.Scenario{
		"for a balancer":                {Before: wild, After: own, Zones: in(scenario.Route53), NoStops: true},
		"from a balancer that goes":     {Before: own, After: wild, Zones: in(scenario.OwnDNS)},
		"for a domain that has a proof": {Before: wild, After: inDoor, Zones: in(scenario.AzureDNS), Check: wantBetween("pin dns/record/"+www, "create dns/proof/", 0, time.Hour)},
		"beside another on its branch": {Before: wild, After: scenario.Together(aws(balancer("rest", anyHost), balancer("web", api)), door(elsewhere, "v2."+api)),
			Zones: in(scenario.AzureDNS), NoStops: true, Hazards: interlock.Allow(interlock.TrafficGap), Check: wantBetween("pin dns/record/"+api, "create dns/proof/", 0, time.Hour)},
		"from such a domain": {Before: inDoor, After: scenario.Together(wild, frontdoor.Spec{}), Zones: in(scenario.Route53), Hazards: interlock.Allow(interlock.MassDelete)},
	})
}

func TestAProofThatWouldHideAHostFromItsWildcardIsAnOutage(t *testing.T) {
	spec := aws(balancer("rest", anyHost))
	spec.Certificates = []elb.Certificate{{Name: "www", Hosts: []string{www}}}
	runAll(t, map[string]scenario.Scenario{"": {
		Before: aws(balancer("rest", anyHost)), After: spec, Zones: in(scenario.Route53), Probes: probes(www), Hazards: interlock.Allow(interlock.Outage), NoStops: true,
		Check: func(t *testing.T, o *scenario.Outcome) {
			if got := o.World.Route(probes(www)[0]); got[0].Kind != sim.Dropped {
				t.Errorf("the hazard is not real: the host gets %v", got)
			}
		},
	}})
}

func TestTheClosestZoneHoldsAHostUnlessItIsDelegated(t *testing.T) {
	const shop, away = "www.shop.example.com", "www.away.example.com"
	runAll(t, map[string]scenario.Scenario{"": {
		After: aws(balancer("web", shop, www)), NoStops: true,
		Zones: []scenario.Zone{{Name: apex, In: scenario.Route53}, {Name: "shop.example.com", In: scenario.AzureDNS}},
		Check: func(t *testing.T, o *scenario.Outcome) {
			must(t, create(o.Env, dns.Record{Name: "away.example.com", Type: dns.NS, TTL: time.Hour, Values: []string{"ns.example.net"}}))
			result, err := o.Apply(t.Context(), scenario.StackName, aws(balancer("web", shop, www, away)))
			must(t, err)
			if got := listed(t, o.Env); !slices.Equal(got, []string{www + " A"}) || len(o.World.Records(shop)) == 0 || len(result.Records) != 1 || result.Records[0].Name != away {
				t.Errorf("the outer zone has %q, and the caller is to create %v", got, result.Records)
			}
		},
	}})
}
