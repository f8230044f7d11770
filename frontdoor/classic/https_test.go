package classic_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

// ownDeadline is time for one certificate, and not for two.
const ownDeadline = 20 * time.Minute

func TestSeveralCertificatesComeInOneApply(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		frontends edit
		queued    bool
		// rounds is how many certificates' time the run may take, beside ten minutes for the rest.
		rounds time.Duration
	}{
		"two managed, queued":            {managed("a", "b"), true, 2},
		"five managed, queued":           {managed(fiveHosts...), true, 5},
		"five managed, in parallel":      {managed(fiveHosts...), false, 1},
		"five in Key Vault, queued":      {vaulted(fiveHosts...), true, 5},
		"five in Key Vault, in parallel": {vaulted(fiveHosts...), false, 1},
	} {
		t.Run(name, func(t *testing.T) {
			after := door(tc.frontends)
			run(t, scenario.Scenario{
				After: after, Azure: azuresim.Options{QueueCertificates: tc.queued, ExactDelays: true}, Classic: classic.Options{CertificateDeadline: ownDeadline},
				StopInWaits: true, ShortRuns: 7 * time.Minute,
				Check: func(t *testing.T, o *scenario.Outcome) {
					writes(put+", DNS, "+put+strings.Repeat(", POST enableHttps", len(after.FrontDoors[0].Frontends)))(t, o)
					last := slices.MaxFunc(o.Result.Steps, func(a, b interlock.StepResult) int { return a.Ended.Compare(b.Ended) })
					if took, least := last.Ended.Sub(o.AzureWrites[0].At), tc.rounds*15*time.Minute; took < least || took > least+10*time.Minute {
						t.Errorf("the run took %s", took)
					}
				},
			})
		})
	}
}

// The control: the SDK alone, with the same time for all five together.
func TestOneSharedDeadlineRunsOutOnQueuedCertificates(t *testing.T) {
	inLab(t, azuresim.Options{QueueCertificates: true, ExactDelays: true}, func(l *lab) {
		l.apply(door(plain(fiveHosts...)))
		client, err := armfrontdoor.NewFrontendEndpointsClient(azuresim.Subscription, l.cloud.Credential(), l.cloud.ClientOptions())
		l.must(err)
		ctx, cancel := context.WithTimeout(l.ctx, ownDeadline)
		defer cancel()
		var ran sync.WaitGroup
		var expired atomic.Int32
		for _, label := range fiveHosts {
			poller, err := client.BeginEnableHTTPS(ctx, azuresim.ResourceGroup, doorName, label+"-example-com", armfrontdoor.CustomHTTPSConfiguration{
				CertificateSource: new(armfrontdoor.FrontDoorCertificateSourceFrontDoor), MinimumTLSVersion: new(armfrontdoor.MinimumTLSVersionOne2),
				ProtocolType: new(armfrontdoor.FrontDoorTLSProtocolTypeServerNameIndication),
			}, nil)
			l.must(err)
			ran.Go(func() {
				if _, err := poller.PollUntilDone(ctx, nil); errors.Is(err, context.DeadlineExceeded) {
					expired.Add(1)
				}
			})
		}
		if ran.Wait(); expired.Load() != 4 {
			t.Errorf("%d of five ran out of time, want 4", expired.Load())
		}
		// Nothing is tainted: the provider picks the four up, and writes nothing.
		l.options.CertificateDeadline = ownDeadline
		l.want(l.apply(door(managed(fiveHosts...))), "")
	})
}

func TestAnUpdateLeavesUnchangedCertificatesAlone(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(managed("a", "b"), vaulted("c")), After: door(managed("a", "b"), vaulted("c"), pool("api"), rule("all", "/*", "api")),
		Check: func(t *testing.T, o *scenario.Outcome) {
			writes(put)(t, o)
			if steps := o.Result.Steps; len(steps) != 1 || steps[0].Ended.Sub(steps[0].Started) > time.Minute {
				t.Errorf("steps = %+v", steps)
			}
		},
	})
}

func TestAnUpdateWithCertificatesGetsThroughInJobsThatTimeOut(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(managed("a", "b", "c")), After: door(managed("a"), vaulted("b", "c"), managed("d"), timeout(50)),
		Azure: azuresim.Options{QueueCertificates: true}, ShortRuns: 4 * time.Minute, StopInWaits: true,
		Check: writes("DNS, " + put + strings.Repeat(", POST enableHttps", 3)),
	})
}

func TestHTTPSAndRulesChangeInASafeOrder(t *testing.T) {
	t.Parallel()
	all, other := rule("all", "/*", "app"), rule("all", "/*", "api")
	gap := []interlock.Allowance{{Kind: interlock.TrafficGap, Object: "classic/frontend/shopfront/www.example.com"}}
	lowered := frontends(classic.HTTPS{KeyVaultSecretID: vaultSecret, Version: "Latest", AllowTLS10: true}, "www")
	for name, tc := range map[string]struct {
		before, after classic.Spec
		writes        string
		hazards       []interlock.Allowance
	}{
		"on":                                {door(plain("www")), door(managed("www")), "POST enableHttps", nil},
		"off":                               {door(vaulted("www")), door(plain("www")), "POST disableHttps", nil},
		"to Key Vault":                      {door(managed("www")), door(vaulted("www")), "POST enableHttps", nil},
		"to managed, after a change":        {door(vaulted("www")), door(managed("www"), timeout(40)), put + ", POST enableHttps", nil},
		"to an older TLS":                   {door(vaulted("www")), door(lowered), "POST enableHttps", nil},
		"on, before clients are sent to it": {door(plain("www")), door(managed("www"), all, httpsOnly), "POST enableHttps, " + put, nil},
		"off, once clients are no longer sent there": {door(managed("www"), all, httpsOnly), door(plain("www")), put + ", POST disableHttps", nil},
		"on, after its own rule has changed": {
			door(pool("api"), plain("www"), all, httpsOnly), door(pool("api"), managed("www"), other, httpsOnly), put + ", POST enableHttps", nil,
		},
		"off, before its own rule changes": {
			door(pool("api"), managed("www"), all, httpsOnly), door(pool("api"), plain("www"), other, httpsOnly), "POST disableHttps, " + put, nil,
		},
		"on, while both protocols move": {door(pool("api"), plain("www")), door(pool("api"), managed("www"), other, httpsOnly), "POST enableHttps, " + put, gap},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, scenario.Scenario{Before: tc.before, After: tc.after, Hazards: tc.hazards, Check: writes(tc.writes)})
		})
	}
}

func TestAStuckCertificateIsNamedAfterABoundedWait(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.options.CertificateDeadline = ownDeadline
		l.cloud.StallHTTPS(host("b"), "AwaitingAMiracle")
		const stuck = "HTTPS of b.example.com is Enabling (AwaitingAMiracle)"
		l.ends(interlock.Pending, door(managed("a", "b")), stuck)
		if l.world.Settle(); !l.serves("https://" + host("a")) {
			t.Error("the other certificate is not there")
		}

		before, start := len(l.writes()), time.Now()
		l.ends(interlock.Pending, classic.Spec{}, stuck)
		if took := time.Since(start); took > ownDeadline+time.Minute {
			t.Errorf("the deletion waited for %s", took)
		}
		l.want(outline(l.writes()[before:]), "") // so the site is still up
		l.wantNoRefusal()
		wantText(t, l.cloud.Put(doorID, documentOf(l.cloud, doorID)), "current state")

		l.cloud.ResumeHTTPS(host("b"))
		l.want(l.apply(classic.Spec{}), "DNS, DELETE "+doorName)
	})
}

func TestADeletionWaitsForACertificateInFlight(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(plain("www")), After: classic.Spec{}, StopInWaits: true, Check: writes("DNS, DELETE " + doorName),
		Drift: func(env *scenario.Env) error {
			env.Azure.StallHTTPS(host("www"), "IssuingCertificate")
			time.AfterFunc(time.Hour, func() { env.Azure.ResumeHTTPS(host("www")) })
			return env.Azure.Post(doorID+"/frontendEndpoints/www-example-com/enableHttps", enableManaged)
		},
	})
}

const enableManaged = `{"certificateSource": "FrontDoor", "protocolType": "ServerNameIndication", "minimumTlsVersion": "1.2"}`

func TestAWriteThatIsBlockedSinceThePlanNamesWhatIsStuck(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(door(plain("www")))
		l.cloud.StallHTTPS(host("www"), "IssuingCertificate")
		var once sync.Once
		l.cloud.Intercept(func(call azuresim.Call) azuresim.Fault {
			if call.Write {
				once.Do(func() { l.must(l.cloud.Post(doorID+"/frontendEndpoints/www-example-com/enableHttps", enableManaged)) })
			}
			return azuresim.Fault{}
		})
		l.ends(interlock.Failed, door(plain("www"), timeout(40)), "current state", "HTTPS of www.example.com is Enabling (IssuingCertificate)")
	})
}

func TestAFailedCertificateIsAskedForAgainAndNothingIsReplaced(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.apply(door(managed("a"), plain("b")))
		l.cloud.FailHTTPS(host("a"))
		next := door(vaulted("a", "b"))
		l.ends(interlock.Failed, next, "HTTPS of a.example.com is Failed")
		if l.world.Settle(); !l.serves("https://"+host("a")) || !l.serves("https://"+host("b")) {
			t.Error("a host is not served")
		}
		l.want(l.apply(next), "POST enableHttps")
	})
}

func TestTodaysRefusalsArePassedOnWithTheWayOut(t *testing.T) {
	inLab(t, azuresim.Options{}, func(l *lab) {
		l.cloud.SetClassicOpen(false)
		l.ends(interlock.Failed, door(managed("www")), "no longer takes new front doors", "PrepareMigration")
		l.want(outline(l.writes()), "") // so no record dangles

		l.cloud.SetClassicOpen(true)
		l.apply(door(plain("www")))
		l.cloud.SetClassicOpen(false)
		l.ends(interlock.Failed, door(managed("www")), "no longer takes new managed certificates", "PrepareMigration")
		l.ends(interlock.Failed, door(plain("shop")), "no longer takes new", "PrepareMigration")
		if l.world.Settle(); !l.serves("http://" + host("www")) {
			t.Error("the old host was let go for one that Azure refused")
		}
		l.want(l.apply(door(plain("www"))), "DNS") // the record of the host that Azure refused
		l.want(l.apply(door(vaulted("www"), timeout(40))), put+", POST enableHttps")
	})
}
