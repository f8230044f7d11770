package frontdoor_test

import (
	"testing"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestAProofThatOnlyUnblocksAnUpdateIsWithdrawn(t *testing.T) {
	add := func(cloud *azuresim.Cloud) string { return cloud.AddKeyVaultSecret("cert", "www.example.com") }
	own := door(domains("www"), site, func(p *frontdoor.Profile) {
		p.Secrets, p.Domains[0].Secret = []frontdoor.Secret{{Name: "cert", KeyVaultSecretID: add(azuresim.New(sim.NewWorld(), nil))}}, "cert"
	})
	run(t, scenario.Scenario{
		Zones: inAzure, Before: own, After: own, Setup: func(env *scenario.Env) error { add(env.Azure); return nil },
		Drift: func(env *scenario.Env) error {
			return env.Azure.Put(doorID+"/customDomains/www", `{"properties": {"hostName": "www.example.com"}}`)
		},
		Check: wantWrites("PUT txt/_dnsauth.www", "PUT customdomains/www", "DELETE txt/_dnsauth.www"),
	})
}
