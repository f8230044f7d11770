package azuresim_test

import (
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/dns/armdns"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	newHost = "new.example.org"
	managed = `"tlsSettings": {"certificateType": "ManagedCertificate"}`
	week    = 7 * 24 * time.Hour
)

func (f fixture) domains() *armcdn.AFDCustomDomainsClient {
	f.Helper()
	client, err := armcdn.NewAFDCustomDomainsClient(azuresim.Subscription, f.cloud.Credential(), f.cloud.ClientOptions())
	f.ok(err)
	return client
}

// inState checks the validation state of a domain, and returns its token.
func (f fixture) inState(name, want string) (token string) {
	f.Helper()
	domain, err := f.domains().Get(f.Context(), rg, "shop", name, nil)
	f.ok(err)
	f.equal(string(*domain.Properties.DomainValidationState), want)
	if p := domain.Properties.ValidationProperties; p != nil && p.ValidationToken != nil {
		return *p.ValidationToken
	}
	return ""
}

func (f fixture) refresh(name string) {
	f.Helper()
	poller, err := f.domains().BeginRefreshValidationToken(f.Context(), rg, "shop", name, nil)
	f.ok(err)
	_, err = poller.PollUntilDone(f.Context(), nil)
	f.ok(err)
}

func (f fixture) publish(host string, ttl time.Duration, values ...string) {
	f.world.SetRecords("_dnsauth."+host, sim.Record{Type: sim.TXT, Values: values, TTL: ttl})
}

// addPending adds the domain "new", and returns its token.
func (f fixture) addPending() string {
	f.Helper()
	f.put("customDomains/new", props(`"hostName": "`+newHost+`"`))
	return f.inState("new", "Pending")
}

func (f fixture) keepsServing(url string, during func()) {
	f.Helper()
	f.routes(url, "served")
	oracle := f.world.Watch(newFixture(f.T, nil).world, []sim.Request{sim.Get(url)})
	during()
	f.world.Settle()
	if violations := oracle.Stop().Violations; len(violations) > 0 {
		f.Error(violations)
	}
}

func TestADomainServesOnceItsTokenIsInAZone(t *testing.T) {
	run(t, nil, func(f fixture) {
		sets, token := f.dnsClients().NewRecordSetsClient(), f.addPending()
		f.put(otherRoute, props(toApp, `"customDomains": [{"id": "~/customDomains/new"}]`))
		f.put(zone+"/A/new", props(ttl, toWeb))
		f.routes("https://"+newHost, "dropped")
		f.routes("http://"+newHost, "dropped")

		_, err := sets.CreateOrUpdate(f.Context(), rg, zoneName, "_dnsauth.new", armdns.RecordTypeTXT, txt("other", token), nil)
		f.ok(err)
		time.Sleep(89 * time.Second)
		f.inState("new", "Pending")
		time.Sleep(31 * time.Second)
		f.inState("new", "Approved")
		time.Sleep(4 * time.Minute)
		f.routes("https://"+newHost, "dropped")
		time.Sleep(time.Minute)
		f.routes("https://"+newHost, "served")

		f.ok(f.cloud.Delete(zone + "/TXT/_dnsauth.new"))
		time.Sleep(week)
		f.inState("new", "Approved")
	})
}

func TestOnlyALastingTokenThatEveryResolverHasCounts(t *testing.T) {
	run(t, nil, func(f fixture) {
		token := f.addPending()
		f.publish(newHost, 0, token)
		time.Sleep(30 * time.Second)
		f.publish(newHost, time.Hour, "old")
		f.world.Settle()
		f.inState("new", "Pending")

		f.publish(newHost, 0, token)
		time.Sleep(time.Hour + 40*time.Second)
		f.inState("new", "Pending")
		time.Sleep(20 * time.Second)
		f.inState("new", "Approved")

		f.ok(f.cloud.Delete(id("customDomains/new")))
		f.equal(f.addPending() == token, false)
	})
}

func TestAnExpiredTokenMustBeRefreshed(t *testing.T) {
	run(t, nil, func(f fixture) {
		old := f.addPending()
		time.Sleep(week - 5*time.Minute - 20*time.Second) // addPending waited for the edge
		f.inState("new", "Pending")
		f.publish(newHost, 0, old)
		f.world.Settle()
		f.inState("new", "TimedOut")

		f.refresh("new")
		f.equal(f.inState("new", "RefreshingValidationToken"), old)
		f.want(409, "POST", "customDomains/new/refreshValidationToken", "")
		f.want(409, "PATCH", "customDomains/new", props(managed))
		f.world.Settle()
		f.publish(newHost, 0, f.inState("new", "Pending"))
		f.world.Settle()
		f.inState("new", "Approved")
	})
}

func TestEverySetbackNeedsANewTokenAndKeepsTheCertificate(t *testing.T) {
	for _, state := range []string{"Rejected", "TimedOut", "InternalError", "PendingRevalidation"} {
		run(t, nil, func(f fixture) {
			f.keepsServing(www, func() {
				f.cloud.SetValidationState("WWW.example.com.", state)
				f.publish("www.example.com", 0, f.inState("www", state), "again")
				f.world.Settle()
				f.inState("www", state)
				f.await(f.want(202, "PATCH", "customDomains/www", props(`"extendedProperties": {"a": "b"}`)))
				f.refresh("www")
				f.world.Settle()
				f.publish("www.example.com", 0, f.inState("www", "Pending"))
			})
			f.inState("www", "Approved")

			f.addPending()
			f.cloud.SetValidationState(newHost, state)
			f.ok(f.cloud.Delete(id("customDomains/new")))
		})
	}
}

func TestSetValidationStatePanicsOnWhatItDoesNotKnow(t *testing.T) {
	run(t, nil, func(f fixture) {
		for host, state := range map[string]string{"www.example.com": "Approved", newHost: "Rejected"} {
			func() {
				defer func() { f.equal(recover() != nil, true) }()
				f.cloud.SetValidationState(host, state)
			}()
		}
	})
}

func TestAHostIsRejectedUntilThatIsSwitchedOff(t *testing.T) {
	run(t, nil, func(f fixture) {
		f.cloud.RejectValidation(newHost, true)
		f.addPending()
		for i, want := range []string{"Rejected", "Rejected", "Approved"} {
			if i > 0 {
				f.refresh("new")
			}
			f.cloud.RejectValidation(newHost, want == "Rejected")
			f.world.Settle()
			f.publish(newHost, 0, f.inState("new", "Pending"))
			f.world.Settle()
			f.inState("new", want)
		}
	})
}

func TestChangingTheKindOfCertificateKeepsServing(t *testing.T) {
	run(t, nil, func(f fixture) {
		const path = "customDomains/www"
		f.put("secrets/cert", secret(f.cloud.AddKeyVaultSecret("cert", "www.example.com"), ""))
		f.keepsServing(www, func() {
			own := f.want(202, "PUT", path, ownDomain("www.example.com"))
			f.inState("www", "Approved")
			f.await(own)

			f.ok(f.cloud.Patch(id(path), props(managed)))
			token := f.inState("www", "Pending")
			f.equal(f.get(path).at("properties.tlsSettings.certificateType"), "ManagedCertificate")
			f.equal(f.get(path).at("properties.tlsSettings.secret"), "null")
			f.contains(f.get(mainRoute).at("properties.customDomains"), `"isActive":true`)
			f.refused("still used", "DELETE", "secrets/cert", "")
			f.publish("www.example.com", 0, token)
		})
		f.inState("www", "Approved")
		f.want(200, "DELETE", "secrets/cert", "")
	})
}

func TestAPendingDomainFallsToAWildcard(t *testing.T) {
	run(t, nil, func(f fixture) {
		f.addGroup("spare")
		f.addDomain("wild", "*.example.org")
		token := f.addPending()
		f.put("afdEndpoints/web/routes/wild", props(toSpare, `"customDomains": [{"id": "~/customDomains/wild"}]`))
		f.put(otherRoute, props(toApp, `"customDomains": [{"id": "~/customDomains/new"}]`))
		f.world.SetCNAME(newHost, f.endpointHost(), 0)
		f.routes("https://"+newHost, "by spare")
		f.publish(newHost, 0, token)
		f.world.Settle()
		f.routes("https://"+newHost, "by app")
	})
}
