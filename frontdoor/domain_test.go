package frontdoor_test

import (
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestACertificateChanges(t *testing.T) {
	renewed := func(cloud *azuresim.Cloud) (string, []string) {
		id := cloud.AddKeyVaultSecret("cert", "www.example.com")
		cloud.RenewKeyVaultSecret(id)
		return id, cloud.KeyVaultVersions(id)
	}
	id, versions := renewed(azuresim.New(sim.NewWorld(), nil))
	setup := func(env *scenario.Env) error { renewed(env.Azure); return nil }
	pinned := func(version string) frontdoor.Spec {
		return door(domains("www"), site, func(p *frontdoor.Profile) {
			p.Secrets, p.Domains[0].Secret = []frontdoor.Secret{{Name: "cert", KeyVaultSecretID: id, Version: version}}, "cert"
		})
	}
	order := []string{"PUT secrets/certil1", "PUT customdomains/www", "DELETE secrets/cert"}
	replaced := checks(wantWrites(order...), wantOrder(order...))
	runAll(t, map[string]scenario.Scenario{
		"to its next version": {Setup: setup, Before: pinned(versions[0]), After: pinned(versions[1]), Check: replaced},
		"to the latest":       {Setup: setup, Before: pinned(versions[0]), After: pinned(""), Check: replaced, NoStops: true},
		"to a managed one":    {Setup: setup, Before: pinned(""), After: door(site), Zones: inAzure, Check: wantWrites("PUT customdomains/www", "PUT txt/_dnsauth.www", "DELETE secrets/cert")},
		"from a managed one":  {Setup: setup, Before: door(site), After: pinned(""), Check: wantWrites("PUT secrets/cert", "PUT customdomains/www"), NoStops: true},
		"in the vault only": {Setup: setup, Before: pinned(""), After: pinned(""), Check: wantWrites(), Drift: func(env *scenario.Env) error {
			env.Azure.RenewKeyVaultSecret(id)
			return nil
		}},
	})
}

func TestADomainChangesItsHost(t *testing.T) {
	run(t, scenario.Scenario{
		Before: customers("aa"), After: door(domains("aa"), site, allDomains, policy("cover"), func(p *frontdoor.Profile) { p.Domains[0].Host = "b.example.com" }),
		Check: wantOrder("PUT customdomains/aail1", "PUT routes/site", "DELETE customdomains/aa"), NoStops: true,
	})
}

func TestRenamingADomainIsAnOutage(t *testing.T) {
	renamed := func(p *frontdoor.Profile) { p.Domains[0].Name = "other" }
	outage := interlock.Allow(interlock.Outage)
	runAll(t, map[string]scenario.Scenario{
		"one of two":            {Before: door(domains("aa", "bb"), site, allDomains), After: door(domains("aa", "bb"), site, allDomains, renamed), Hazards: outage, NoStops: true},
		"the only one":          {Before: door(domains("aa"), site, allDomains), After: door(domains("aa"), site, allDomains, renamed), Hazards: outage, NoStops: true},
		"one of two, covered":   {Before: customers("aa", "bb"), After: door(domains("aa", "bb"), site, allDomains, policy("cover"), renamed), Hazards: outage},
		"the only one, covered": {Before: customers("aa"), After: door(domains("aa"), site, allDomains, policy("cover"), renamed), Hazards: outage},
	})
}

func TestAHostLeavesOrJoinsAWildcard(t *testing.T) {
	wild := all(route("rest", "/*", "aa", "wild"), groups("bb", "cc"), func(p *frontdoor.Profile) { p.Domains = []frontdoor.Domain{{Name: "wild", Host: "*.example.com"}} })
	one, two := door(wild, route("site", "/*", "bb", "www")), door(wild, route("site", "/*", "bb", "www"), route("api", "/api/*", "cc", "www"))
	runAll(t, map[string]scenario.Scenario{
		"for one route": {Before: door(wild), After: one, Check: wantWrites("PUT customdomains/www", "PUT routes/site"), NoStops: true},
		"as the wildcard's route moves": {
			Before: door(wild), After: door(wild, groups("aa"), lastRoute(func(r *frontdoor.Route) { r.OriginGroup = "cc" }), route("site", "/*", "bb", "www")),
			Check: wantOrder("PUT routes/site", "PUT routes/rest"),
		},
		"both are new":    {After: two, Check: wantOrder("PUT routes/site", "PUT routes/rest"), NoStops: true},
		"for two routes":  {Before: door(wild), After: two, Hazards: gap},
		"from two routes": {Before: two, After: door(wild), Hazards: gap},
	})
}

func TestADomainMovesToAnotherProfile(t *testing.T) {
	other := func(edits ...edit) frontdoor.Profile {
		p := door(edits...).Profiles[0]
		p.Name = "other"
		return p
	}
	before := frontdoor.Spec{Profiles: []frontdoor.Profile{door(site).Profiles[0], other(groups("app"))}}
	t.Parallel()
	for name, after := range map[string][]frontdoor.Profile{
		"as its own stays": {door(groups("app")).Profiles[0], other(site)},
		"as its own goes":  {other(site)},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.apply(before)
				_, err := l.try(l.plan(frontdoor.Spec{Profiles: after}), interlock.MassDelete)
				wantText(t, err, "Outage", "www.example.com")
				l.apply(frontdoor.Spec{Profiles: after}, interlock.Outage, interlock.MassDelete)
			})
		})
	}
}
