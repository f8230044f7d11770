package azuresim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/sim/azuresim"
)

const (
	httpsOn  = "Enabled/CertificateDeployed"
	httpsOff = "Disabled/None"
)

// watchHTTPS returns the states of www until it has left Enabling or Disabling.
func (f classicFixture) watchHTTPS() string {
	states := []string{f.https("www")}
	for strings.Contains(states[len(states)-1], "abling/") {
		time.Sleep(10 * time.Second)
		states = append(states, f.https("www"))
	}
	return strings.ReplaceAll(strings.Join(slices.Compact(states), " "), "Enabling/", "")
}

func TestHTTPSGoesThroughItsSubstates(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		f.equal(f.https("www"), httpsOff)
		f.routes(www, "has no certificate")
		f.routes(plainWWW, "by app")
		f.routes("https://"+doorHost, "by app")

		poller := must(f.beginEnable("www", managedHTTPS))
		must(poller.Poll(f.Context()))
		f.equal(poller.Done(), false)
		f.equal(f.watchHTTPS(), "SubmittingDomainControlValidationRequest PendingDomainControlValidationREquestApproval "+
			"DomainControlValidationRequestApproved IssuingCertificate DeployingCertificate "+httpsOn)
		f.settled(errOf(finished(poller, nil)))

		f.keepsServing(www, func() {
			f.ok(f.enable("www", f.ownHTTPS("cert", wwwHost)))
			f.equal(f.watchHTTPS(), "ImportingUserProvidedCertificate DeployingCertificate "+httpsOn)
			f.set(base)
		})
		f.equal(f.https("www"), httpsOn)
		f.contains(f.resource(door).Document, `"secretName":"cert"`)
		f.contains(f.resource(door).Document, `"customHttpsProvisioningState":"Enabled"`)
		for _, path := range []string{door, door + "/frontendEndpoints"} {
			f.equal(strings.Contains(fmt.Sprint(f.get(path).body), "CertificateDeployed"), false)
		}

		f.ok(f.disable("www"))
		f.equal(f.watchHTTPS(), "Disabling/DeletingCertificate "+httpsOff)
		f.routes(www, "has no certificate")
	})
}

func TestHTTPSIsRefused(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		own := f.ownHTTPS("cert", wwwHost)
		f.fails(f.enable("default", managedHTTPS), "400 rejected: isn't allowed in this profile")
		f.fails(f.disable("default"), "400 rejected: isn't allowed in this profile")
		f.fails(f.enable("none", managedHTTPS), "404 rejected: not found")
		f.fails(f.disable("www"), locked)
		f.fails(f.enable("www", `{"certificateSource": "FrontDoor"}`), "400 rejected: ProtocolType' is required")
		f.fails(f.enable("www", strings.Replace(own, `"cert"`, `"none"`, 1)), "400 rejected: was not found")
		f.fails(f.enable("www", f.ownHTTPS("other", apiHost)), "400 rejected: does not cover")

		for _, toggle := range []func() error{func() error { return f.enable("www", own) }, func() error { return f.disable("www") }} {
			f.ok(toggle())
			f.fails(f.enable("www", own), locked)
			f.fails(f.disable("www"), locked)
			f.fails(f.write(base), locked)
			f.fails(f.remove(), locked)
			f.fails(f.writeEngine(), locked)
			f.world.Settle()
		}
		f.world.RemoveRecord(wwwHost)
		f.world.Settle()
		f.fails(f.enable("www", managedHTTPS), noDNS)
	})
}

func TestAFrontendThatComesBackHasNoCertificate(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		f.settled(f.enable("www", managedHTTPS))
		f.world.RemoveRecord(wwwHost)
		f.world.Settle()
		f.set(withoutWWW)
		f.world.SetCNAME(wwwHost, doorHost, 0)
		f.set(base)
		f.equal(f.https("www"), httpsOff)
	})
}

func TestCertificatesRunTogetherOrQueueBehindAStall(t *testing.T) {
	const waiting = "Enabling/SubmittingDomainControlValidationRequest"
	for queue, second := range map[bool]string{false: httpsOn, true: waiting} {
		runClassic(t, azuresim.Options{QueueCertificates: queue, ExactDelays: true}, func(f classicFixture) {
			f.world.SetCNAME(apiHost, doorHost, 0)
			f.set(withAPI)
			f.cloud.StallHTTPS(wwwHost, "Pondering")
			f.ok(f.enable("www", managedHTTPS))
			f.settled(f.enable("api", managedHTTPS))
			f.equal(f.https("www"), "Enabling/Pondering")
			f.equal(f.https("api"), second)

			f.cloud.ResumeHTTPS(wwwHost)
			time.Sleep(azuresim.DefaultTiming().ClassicCertificate)
			f.equal(f.https("www"), httpsOn)
			f.equal(f.https("api"), second)
			f.world.Settle()
			f.equal(f.https("api"), httpsOn)

			f.ok(f.disable("www"))
			f.cloud.StallHTTPS(wwwHost, "DeletingCertificate")
			f.world.Settle()
			f.equal(f.https("www"), "Disabling/DeletingCertificate")
		})
	}
}

func TestFailedHTTPSKeepsTheOlderCertificate(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		fail := func(action, body, traffic string) {
			f.cloud.FailHTTPS(wwwHost)
			f.contains(fmt.Sprint(f.cloud.Post(door+"/frontendEndpoints/www/"+action, body)), "HTTPS failed")
			f.contains(f.https("www"), "Failed/")
			f.routes(www, traffic)
		}
		fail("enableHttps", managedHTTPS, "has no certificate")
		f.settled(f.enable("www", managedHTTPS))
		f.equal(f.https("www"), httpsOn)
		fail("enableHttps", f.ownHTTPS("cert", wwwHost), "by app")
		fail("disableHttps", "", "by app")

		f.cloud.FailHTTPS(wwwHost)
		f.contains(fmt.Sprint(errOf(finished(f.beginEnable("www", managedHTTPS)))), "CertificateProvisioningFailed")
	})
}
