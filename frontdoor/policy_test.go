package frontdoor_test

import (
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func customers(names ...string) frontdoor.Spec {
	return door(domains(names...), site, allDomains, policy("cover"))
}

func TestADomainServesOnlyWhileItIsCovered(t *testing.T) {
	joins := []string{"PUT customdomains/bb", "PUT securitypolicies/cover", "PUT routes/site"}
	leaves := []string{"PUT routes/site", "PUT securitypolicies/cover", "DELETE customdomains/bb"}
	runAll(t, map[string]scenario.Scenario{
		"one joins all domains":   {Before: customers("aa"), After: customers("aa", "bb"), Check: checks(wantWrites(joins...), wantOrder(joins...))},
		"one leaves all domains":  {Before: customers("aa", "bb"), After: customers("aa"), Check: checks(wantWrites(leaves...), wantOrder(leaves...))},
		"one joins as one leaves": {Before: customers("aa", "bb"), After: customers("aa", "cc"), NoStops: true},
		"the only one is traded":  {Before: customers("aa"), After: customers("bb")},
		"one joins a list": {
			Before: door(route("site", "/*", "app", "aa"), policy("cover", "aa")), After: door(route("site", "/*", "app", "aa", "bb"), policy("cover", "aa", "bb")),
			Check: wantWrites(joins...), NoStops: true,
		},
		"all go": {Before: customers("aa"), After: door(groups("app")), Check: wantOrder("DELETE routes/site", "DELETE securitypolicies/cover", "DELETE customdomains/aa")},
	})
}

func TestLosingCoverIsAnExposure(t *testing.T) {
	exposure, two := interlock.Allow(interlock.Exposure), route("site", "/*", "app", "aa", "bb")
	runAll(t, map[string]scenario.Scenario{
		"a route gains a bare host":     {Before: door(route("site", "/*", "app", "aa"), policy("cover", "aa")), After: door(two, policy("cover", "aa")), Hazards: exposure},
		"a host moves between policies": {Before: door(two, policy("one", "aa", "bb")), After: door(two, policy("one", "aa"), policy("two", "bb")), Hazards: exposure},
		"a policy is renamed":           {Before: door(two, policy("one")), After: door(two, policy("two")), Hazards: exposure},
		"two policies swap hosts":       {Before: door(two, policy("one", "aa"), policy("two", "bb")), After: door(two, policy("one", "bb"), policy("two", "aa")), Hazards: exposure, Crashes: scenario.EveryWayOn},
		"but not when it is declared":   {Before: door(two, policy("cover")), After: door(two, policy("cover", "aa")), Check: wantWrites("PUT securitypolicies/cover"), NoStops: true},
	})
}

func TestARequestThatIsDeniedOnOneSideSeesOnlyTheOther(t *testing.T) {
	with := func(group string, edits ...edit) frontdoor.Spec {
		return door(groups("aa", "bb"), ruleSet("set", override("x", "/x", group)), site, running("set"), route("api", "/api/*", group, "www"), all(edits...))
	}
	runAll(t, map[string]scenario.Scenario{
		"cover comes first": {Before: with("aa"), After: with("bb", policy("cover")), Check: checks(wantOrder("PUT securitypolicies/", "PUT rules/"), wantOrder("PUT securitypolicies/", "PUT routes/"))},
		"cover goes last":   {Before: with("aa", policy("cover")), After: with("bb"), Check: checks(wantOrder("PUT rules/", "DELETE securitypolicies/"), wantOrder("PUT routes/", "DELETE securitypolicies/"))},
	})
}

func TestAPolicyMovesToAnotherFirewall(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(site, policy("cover")), After: door(site, policy("cover"), func(p *frontdoor.Profile) { p.SecurityPolicies[0].Firewall = "next" }),
		Check: wantOrder("PUT frontdoorwebapplicationfirewallpolicies/next", "PUT securitypolicies/cover", "DELETE frontdoorwebapplicationfirewallpolicies/guard"),
	})
}

func TestATierIsUpgradedInPlace(t *testing.T) {
	const firewall = "frontdoorwebapplicationfirewallpolicies/guard"
	runAll(t, map[string]scenario.Scenario{
		"alone": {Before: door(site), After: door(site, premium), Check: wantWrites("POST door/upgrade")},
		"with a firewall": {
			Before: customers("aa"), After: door(domains("aa"), site, allDomains, policy("cover"), premium), Azure: azuresim.Options{FixedWAF: true},
			Check: wantWrites("PUT "+firewall+"il1", "POST door/upgrade", "DELETE "+firewall),
		},
		"as domains come and go": {Before: customers("aa", "bb"), After: door(domains("aa", "cc"), site, allDomains, policy("cover"), premium), NoStops: true},
		"with a first firewall":  {Before: door(site), After: door(site, policy("cover"), premium), Check: wantOrder("POST door/upgrade", "PUT securitypolicies/"), NoStops: true},
		"as the firewall goes":   {Before: door(site, policy("cover")), After: door(site, premium), Check: wantOrder("DELETE securitypolicies/", "POST door/upgrade"), NoStops: true},
		"with other settings":    {Before: door(site), After: door(site, premium, func(p *frontdoor.Profile) { p.Identity.System = true }), Check: wantWrites("PUT profiles/door", "POST door/upgrade"), NoStops: true},
	})
}

func TestADowngradeIsRefused(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(premium))
		l.refuses(door(), "Profiles[0].Tier", "Premium")
	})
}
