package azuresim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const plainWWW = "http://" + wwwHost

// elaborate uses all that can migrate. It needs the engine and the policy of addElaborate.
var elaborate = base.with(
	"frontendEndpoints/default", ", "+wafLink,
	"backendPools/app", pool(`"address": "app.example.net"`, `"address": "standby.example.net", "priority": 2`,
		`"address": "off.example.net", "enabledState": "Disabled", "backendHostHeader": ""`),
	"routingRules/main", ", "+withEngine,
	"routingRules/api", routing("/api/*", forwardTo("spare", `"customForwardingPath": "/v2", "forwardingProtocol": "HttpsOnly"`,
		`"cacheConfiguration": {"queryParameterStripDirective": "StripAll", "cacheDuration": "P1DT2H"}`), "www"),
	"routingRules/ping", routing("/api/ping", forwardTo("app"), "www")+`, "acceptedProtocols": ["Https"]`,
	"routingRules/off", routing("/off/*", forwardTo("spare"), "www")+`, "enabledState": "Disabled"`,
	"routingRules/moved", routing("/moved/*", redirectToHost("new.example.com"), "www")+", "+withEngine,
)

var elaborateTraffic = map[string]string{
	www + "/a":                       "[served /a by app (app.example.net:443)]",
	plainWWW + "/a":                  "[served /a by app (app.example.net:80)]",
	"https://" + doorHost + "/api/a": "served /api/a by app",
	"https://" + doorHost + "/admin": "denied with 403",
	www + "/admin":                   "served /admin by app",
	plainWWW + "/api/a":              "served /v2/a by spare (spare.example.net:443)",
	www + "/api/ping":                "served /api/ping by app",
	plainWWW + "/api/ping":           "served /v2/ping by spare",
	www + "/off/a":                   "served /off/a by app",
	plainWWW + "/moved/a?b":          "redirected 301 to https://new.example.com/moved/a?b",
	www + "/beta":                    "served /next/beta by spare",
	www + "/beta/gone":               "redirected 301 to https://gone.example.com/beta/gone",
	www + "/halt/beta":               "served /halt/beta by app",
	www + "/moved/beta":              "served /moved/next/beta by spare",
	www + "/moved/halt/beta":         "redirected 301 to https://new.example.com/moved/halt/beta",
}

func (f classicFixture) addElaborate() {
	f.put(wafs+"/old", strings.Replace(waf(blockAdmin), "Standard", "Classic", 1))
	f.ok(f.writeEngine(
		engineRule(7, "gone", redirectToHost("gone.example.com")),
		engineRule(0, "halt", "", `"matchProcessingBehavior": "Stop"`),
		engineRule(3, "beta", forwardTo("spare", `"customForwardingPath": "/next"`)),
	))
	f.set(elaborate)
	f.ok(f.cloud.Post(door+"/frontendEndpoints/www/enableHttps", managedHTTPS))
}

func TestClassicTrafficFollowsRulesEnginesAndPolicies(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		f.addElaborate()
		for url, want := range elaborateTraffic {
			f.routes(url, want)
		}
		f.set(elaborate.with("routingRules/api", ", "+wafLink))
		f.routes(www+"/api/admin", "denied")
		f.routes(www+"/admin", "served")
		f.put(wafs+"/old", global)
		f.routes(www+"/api/admin", "served")
		f.set(elaborate.with("routingRules/main", ""))
		f.routes(www, "no route matches")
		f.routes("https://"+doorHost, "dropped with 404")
		f.set(elaborate.with("off", `"enabledState": "Disabled"`))
		f.routes(www, "disabled")
	})
}

func TestAFrontDoorReachesTheEdgeLateAndWhole(t *testing.T) {
	runClassic(t, azuresim.Options{GroupLabel: strings.ToUpper, ExactDelays: true}, func(f classicFixture) {
		f.ok(f.write(base.with("backendPools/app", "", "routingRules/main", "", "routingRules/new", routing("/*", forwardTo("spare"), "www"))))
		timing := azuresim.DefaultTiming()
		time.Sleep(timing.FrontDoor + timing.EdgeLag - time.Millisecond)
		f.routes(plainWWW, "by APP")
		time.Sleep(time.Millisecond)
		f.routes(plainWWW, "by SPARE")
	})
}

func TestABackendGetsItsHostHeaderAndTheNameCheck(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		var got sim.Request
		f.serve("app.example.net", func(req sim.Request) []sim.Outcome { got = req; return []sim.Outcome{{Kind: sim.Served}} })
		f.routes("https://"+doorHost, "served")
		f.equal(got.Host+" "+got.ServerName, doorHost+" app.example.net")
		f.equal(got.AnyCertificate, false)
		f.set(base.with("backendPools/app", pool(`"address": "app.example.net", "backendHostHeader": "inner.example.net", "httpsPort": 8443`),
			"settings", `"backendPoolsSettings": {"enforceCertificateNameCheck": "Disabled"}`))
		f.routes("https://"+doorHost, "served")
		f.equal(got.String(), "GET https://inner.example.net:8443/")
		f.equal(got.AnyCertificate, true)
	})
}
