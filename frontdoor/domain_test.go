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
		"to a managed one":    {Setup: setup, Before: pinned(""), After: door(site), Check: wantWrites("PUT customdomains/www", "DELETE secrets/cert")},
		"from a managed one":  {Setup: setup, Before: door(site), After: pinned(""), Check: wantWrites("PUT secrets/cert", "PUT customdomains/www")},
		"in the vault only": {Setup: setup, Before: pinned(""), After: pinned(""), Check: wantWrites(), Drift: func(env *scenario.Env) error {
			env.Azure.RenewKeyVaultSecret(id)
			return nil
		}},
	})
}

func TestADomainChangesItsHost(t *testing.T) {
	run(t, scenario.Scenario{
		Before: customers("aa"), After: door(domains("aa"), site, allDomains, policy("cover"), func(p *frontdoor.Profile) { p.Domains[0].Host = "b.example.com" }),
		Check: wantOrder("PUT customdomains/aail1", "PUT routes/site", "DELETE customdomains/aa"),
	})
}

func TestRenamingADomainIsAnOutage(t *testing.T) {
	renamed := func(p *frontdoor.Profile) { p.Domains[0].Name = "other" }
	outage := interlock.Allow(interlock.Outage)
	runAll(t, map[string]scenario.Scenario{
		"one of two":            {Before: door(domains("aa", "bb"), site, allDomains), After: door(domains("aa", "bb"), site, allDomains, renamed), Hazards: outage},
		"the only one":          {Before: door(domains("aa"), site, allDomains), After: door(domains("aa"), site, allDomains, renamed), Hazards: outage},
		"one of two, covered":   {Before: customers("aa", "bb"), After: door(domains("aa", "bb"), site, allDomains, policy("cover"), renamed), Hazards: outage},
		"the only one, covered": {Before: customers("aa"), After: door(domains("aa"), site, allDomains, policy("cover"), renamed), Hazards: outage},
	})
}
