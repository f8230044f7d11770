package frontdoor_test

import (
	"testing"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/scenario"
)

func TestAFullProfileIsCreated(t *testing.T) {
	run(t, scenario.Scenario{After: door(shop)})
}

func TestAFullProfileIsChangedAndDestroyed(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(shop))
		l.apply(door(shop, func(p *frontdoor.Profile) { p.OriginGroups[0].Origins[0].Weight, p.RuleSets[1].Rules = 7, nil }))
		l.carryOut(l.stack().PlanDestroy(l.ctx))
		l.wantInventory(nil)
	})
}

func TestAProfileGoesInOneCall(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(site, policy("cover")), After: frontdoor.Spec{},
		Check: wantWrites("DELETE profiles/door", "DELETE frontdoorwebapplicationfirewallpolicies/guard"),
	})
}

func TestAnEndpointGoesWithItsRoutesAndItsCover(t *testing.T) {
	covered := func(p *frontdoor.Profile) { p.SecurityPolicies[0].Endpoints = []string{"next"} }
	run(t, scenario.Scenario{
		Before: door(site, policy("cover"), covered, func(p *frontdoor.Profile) { p.Endpoints = append(p.Endpoints, frontdoor.Endpoint{Name: "next"}) }, route("own", "/*", "app")),
		After:  door(site, policy("cover")), Check: wantOrder("DELETE routes/own", "PUT securitypolicies/cover", "DELETE afdendpoints/next"),
	})
}

func TestDestroyTakesAStuckDomainWithItsProfile(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(site))
		l.cloud.Wedge(doorID + "/customDomains/www")
		l.carryOut(l.stack().PlanDestroy(l.ctx))
		l.wantInventory(nil)
	})
}
