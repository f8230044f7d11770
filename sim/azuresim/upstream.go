package azuresim

import (
	"cmp"
	"math"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"github.com/interlock/interlock/sim"
)

// reachOrigins sends a request to every origin of the best priority. No probe
// takes an unreachable one out.
func (c *Cloud) reachOrigins(e *edge, fwd forward, req sim.Request) []sim.Outcome {
	enabled := e.lookup().origins[fwd.group]
	label := c.opts.GroupLabel(cmp.Or(e.objects[fwd.group].name, lastSegment(fwd.group)))
	if len(enabled) == 0 {
		return []sim.Outcome{{Kind: sim.Dropped, Group: label, Status: http.StatusServiceUnavailable, Reason: "no enabled origin"}}
	}
	best := math.MaxInt
	for _, origin := range enabled {
		best = min(best, origin.number("priority"))
	}
	var outcomes []sim.Outcome
	for _, origin := range enabled {
		if origin.number("priority") == best {
			outcomes = append(outcomes, c.reachOrigin(strings.ToLower(origin.text("hostName")), label, upstreamRequest(origin, fwd, req))...)
		}
	}
	return outcomes
}

// upstreamRequest asks for the certificate of the origin's host name, whatever the
// host header is. Without the name check, any trusted certificate will do.
// https://learn.microsoft.com/azure/frontdoor/end-to-end-tls
func upstreamRequest(origin document, fwd forward, req sim.Request) sim.Request {
	if fwd.protocol == "HttpsOnly" || fwd.protocol == "MatchRequest" && req.Protocol == sim.HTTPS {
		req.Protocol, req.Port = sim.HTTPS, origin.number("httpsPort")
	} else {
		req.Protocol, req.Port = sim.HTTP, origin.number("httpPort")
	}
	req.Host, req.Path = cmp.Or(origin.text("originHostHeader"), req.Host), fwd.path
	req.ServerName, req.AnyCertificate = origin.text("hostName"), origin[nameCheck] != true
	req.SourceIP = netip.Addr{} // the edge's, not the client's
	return req
}

// reachOrigin takes a host that the world has never heard of for a healthy server.
func (c *Cloud) reachOrigin(host, label string, req sim.Request) []sim.Outcome {
	if !c.engine.Knows(host) {
		return []sim.Outcome{{Kind: sim.Served, Group: label, Backend: net.JoinHostPort(host, strconv.Itoa(req.Port)), Path: req.Path}}
	}
	outcomes := c.engine.Forward(host, req)
	for i, far := range outcomes {
		if far.Kind != sim.Dropped {
			continue
		}
		status := http.StatusBadGateway
		if far.Status == http.StatusServiceUnavailable {
			status = far.Status
		}
		outcomes[i] = sim.Outcome{Kind: sim.Dropped, Group: label, Status: status, Reason: "origin " + host + ": " + far.Reason}
	}
	return outcomes
}
