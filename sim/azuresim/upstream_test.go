package azuresim_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/interlock/interlock/sim"
)

const balancer = "lb.example.net"

func (f fixture) serve(host string, endpoint sim.Endpoint) {
	engine := f.world.Engine()
	engine.Do(func() { engine.Serve(host, endpoint) })
}

func TestAnOriginGetsTheForwardedRequest(t *testing.T) {
	run(t, nil, func(f fixture) {
		var got string
		f.serve(balancer, func(req sim.Request) []sim.Outcome {
			got = fmt.Sprint(req, " ", req.ServerName, " ", req.AnyCertificate, " ", req.SourceIP.IsValid())
			return []sim.Outcome{{Kind: sim.Served, Group: "far", Backend: "10.0.0.1:80", Path: "/far"}}
		})
		f.put(origin1, props(`"hostName": "LB.example.net", "httpsPort": 8443, "enforceCertificateNameCheck": true`))
		f.put("ruleSets/set/rules/r", rule(1, rewrite("/old/", "/new/", true)))
		req := sim.Get(www + "/old/a?b")
		req.SourceIP = netip.MustParseAddr("192.0.2.7")
		f.equal(fmt.Sprint(f.world.Route(req)), "[served /far by far (10.0.0.1:80)]")
		f.equal(got, "GET https://www.example.com:8443/new/a?b lb.example.net false false")

		f.ok(f.cloud.Patch(id(origin1), props(`"originHostHeader": "inner.example.com", "enforceCertificateNameCheck": false`)))
		f.routes(www, "served")
		f.equal(got, "GET https://inner.example.com:8443/ lb.example.net true false")

		f.ok(f.cloud.Patch(id(mainRoute), props(`"forwardingProtocol": "HttpOnly"`)))
		f.routes(www, "served")
		f.contains(got, "GET http://inner.example.com/ ")
	})
}

func TestAnOriginsFailuresReachTheClient(t *testing.T) {
	run(t, nil, func(f fixture) {
		f.world.SetCNAME("app.example.net", balancer, time.Minute)
		f.put(origin2, props(anyHost))
		for far, want := range map[sim.Outcome]string{
			{Kind: sim.Dropped, Reason: "refused"}:                  "dropped with 502: origin app.example.net: refused",
			{Kind: sim.Dropped, Status: 503, Reason: "no target"}:   "dropped with 503: origin app.example.net: no target",
			{Kind: sim.Answered, Status: 404, Body: "no such host"}: `answered 404 "no such host"`,
		} {
			f.serve(balancer, func(sim.Request) []sim.Outcome { return []sim.Outcome{far} })
			f.routes(www, "["+want+" served / by app (two.example.net:443)]")
		}
		engine := f.world.Engine()
		engine.Do(func() { engine.Withdraw(balancer) })
		f.routes(www, "dropped with 502: origin app.example.net: NXDOMAIN")

		f.world.SetCNAME("app.example.net", f.endpointHost(), 0)
		f.routes(www, "in circles")
	})
}
