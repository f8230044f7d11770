package awssim_test

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

func (f *fixture) createTyped(name string, kind types.LoadBalancerTypeEnum, edits ...func(*lbIn)) (*elbv2.CreateLoadBalancerOutput, error) {
	in := balancerInput(name)
	in.Type = kind
	for _, edit := range edits {
		edit(in)
	}
	return f.CreateLoadBalancer(f.ctx, in)
}

// typed builds a balancer at name.test.
func (f *fixture) typed(name string, kind types.LoadBalancerTypeEnum, edits ...func(*lbIn)) *string {
	defer f.world.Settle()
	arn := must(f.createTyped(name, kind, edits...)).LoadBalancers[0].LoadBalancerArn
	f.world.SetCNAME(name+".test", f.held(arn).DNSName, 0)
	return arn
}

func (f *fixture) edge(edits ...func(*lbIn)) *string { return f.typed("edge", "network", edits...) }
func (f *fixture) gateway() *string                  { return f.typed("gate", "gateway") }

func dualstack(in *lbIn) { in.IpAddressType = "dualstack" }

// held returns a balancer from the inventory.
func (f *fixture) held(arn *string) awssim.Balancer {
	for _, b := range f.cloud.Inventory().Balancers {
		if b.ARN == *arn {
			return b
		}
	}
	panic("no balancer " + *arn)
}

func flowGroupInput(name string, protocol types.ProtocolEnum, edits ...func(*groupIn)) *groupIn {
	in := groupInput(name)
	if in.Protocol = protocol; protocol == "GENEVE" {
		*in.Port = 6081
	}
	for _, edit := range edits {
		edit(in)
	}
	return in
}

func (f *fixture) flowGroup(name string, protocol types.ProtocolEnum, edits ...func(*groupIn)) *string {
	return f.groupFrom(flowGroupInput(name, protocol, edits...))
}

func ipv6(in *groupIn) { in.IpAddressType = "ipv6" }

// listen creates a listener on port 443, or with no protocol on none. Its certificate is for edge.test.
func (f *fixture) listen(balancer *string, protocol types.ProtocolEnum, a types.Action, edits ...func(*listenerIn)) (arn *string, err error) {
	in := listenerInput(balancer, 443, a)
	switch in.Protocol = protocol; protocol {
	case "":
		in.Port = nil
	case "TLS", "HTTPS":
		in.Certificates = certificates(f.cloud.AddCertificate("edge.test"))
	}
	for _, edit := range edits {
		edit(in)
	}
	defer f.world.Settle()
	out, err := f.CreateListener(f.ctx, in)
	if err != nil {
		return nil, err
	}
	return out.Listeners[0].ListenerArn, nil
}

func onPort(port int32) func(*listenerIn) { return func(in *listenerIn) { in.Port = &port } }

func (f *fixture) registerOne(group *string, t types.TargetDescription) error {
	return errOf(f.RegisterTargets(f.ctx, &elbv2.RegisterTargetsInput{TargetGroupArn: group, Targets: []types.TargetDescription{t}}))
}

func quicTarget(id string, server int) types.TargetDescription {
	return types.TargetDescription{Id: &id, QuicServerId: new(fmt.Sprintf("0x%016x", server))}
}

var toEdge = sim.Request{Protocol: sim.TCP, Host: "edge.test", Port: 443}

func TestListenersTakeTheirProtocols(t *testing.T) {
	for protocol, want := range map[types.ProtocolEnum]string{
		"TCP": "HTTP HTTPS TCP TLS", "TLS": "HTTPS TLS", "UDP": "UDP", "QUIC": "UDP",
		"TCP_UDP": "HTTP HTTPS TCP TLS UDP", "TCP_QUIC": "HTTP HTTPS TCP TLS UDP",
	} {
		inCloud(t, nil, func(f *fixture) {
			group, target := f.flowGroup("g", protocol), quicTarget("10.0.0.1", 1)
			if !strings.Contains(string(protocol), "QUIC") {
				target.QuicServerId = nil
			}
			f.ok(f.registerOne(group, target))
			must(f.listen(f.edge(), protocol, forward(group)))
			var served []string
			for _, p := range []sim.Protocol{sim.GENEVE, sim.HTTP, sim.HTTPS, sim.TCP, sim.TLS, sim.UDP} {
				if f.world.Route(sim.Request{Protocol: p, Host: "edge.test", Port: 443})[0].Kind == sim.Served {
					served = append(served, string(p))
				}
			}
			equal(f, string(protocol), strings.Join(served, " "), want)
		})
	}
}

func TestListenersTakeTheirGroups(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		for protocol, want := range map[types.ProtocolEnum]string{
			"TCP": "TCP TCP_UDP", "TLS": "TCP TLS", "UDP": "UDP TCP_UDP", "TCP_UDP": "TCP_UDP",
			"QUIC": "QUIC", "TCP_QUIC": "TCP_QUIC", "HTTP": "HTTP HTTPS", "": "GENEVE",
		} {
			kind := map[types.ProtocolEnum]types.LoadBalancerTypeEnum{"HTTP": "application", "": "gateway"}[protocol]
			if kind == "" {
				kind = "network"
			}
			var taken []string
			name := "b" + strings.ReplaceAll(string(protocol), "_", "")
			b := f.typed(name, kind)
			for i, to := range protocol.Values() {
				if l, err := f.listen(b, protocol, forward(f.flowGroup(fmt.Sprint(name, i), to))); err != nil {
					f.refused(err, "IncompatibleProtocols", awssim.Rejected)
				} else {
					taken = append(taken, string(to))
					f.ok(f.deleteListener(l))
				}
			}
			equal(f, string(protocol), strings.Join(taken, " "), want)
		}
	})
}

func TestAliasesToANetworkBalancer(t *testing.T) {
	inZone(t, nil, func(z *zone) {
		b := must(z.createTyped("Edge", "network", dualstack)).LoadBalancers[0]
		equal(z.fixture, "name", *b.DNSName, "Edge-"+path.Base(*b.LoadBalancerArn)+".elb.us-east-1.amazonaws.com")
		group := z.flowGroup("g", "TCP")
		z.ok(z.register(group, "10.0.0.1"))
		must(z.listen(b.LoadBalancerArn, "TCP", forward(group)))

		z.refused(errOf(z.change(create(aliasTo("example.com", "Z35SXDOTRQ7X7K", *b.DNSName)))), "InvalidChangeBatch: does not lie within", awssim.Rejected)
		z.refused(errOf(z.change(create(aliasTo("example.com", "Z26RNL4JYFTOTI", "dualstack."+*b.DNSName)))), "InvalidChangeBatch: not found", awssim.Rejected)
		v4 := aliasTo("example.com", *b.CanonicalHostedZoneId, *b.DNSName)
		v6 := v4
		v6.Type = "AAAA"
		must(z.change(create(v4), create(v6)))
		z.world.Settle()
		z.routesRequest(sim.Get("https://example.com/a"), "served /a by g (10.0.0.1:80)")
	})
}

func TestNetworkBalancerWarmsAGroupAtWeightZero(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		blue, green := f.flowGroup("blue", "TCP"), f.flowGroup("green", "TCP")
		f.ok(f.register(blue, "10.0.0.1"))
		must(f.listen(f.edge(), "TCP", split(blue, 1, green, 0)))
		f.ok(f.register(green, "10.0.0.2"))
		time.Sleep(time.Minute) // enough on an Application Load Balancer
		equal(f, "health", f.health(green), "initial Elb.RegistrationInProgress")

		f.cloud.SetBackend("10.0.0.2", awssim.BackendWrongStatus) // which a TCP check cannot see
		f.world.Settle()
		equal(f, "health", f.health(green), "healthy")
		equal(f, "outcomes", f.world.Route(toEdge), []sim.Outcome{{Kind: sim.Served, Group: "blue", Backend: "10.0.0.1:80"}})
		f.cloud.SetBackend("10.0.0.1", awssim.BackendRefusing)
		f.routesRequest(toEdge, "dropped: backend 10.0.0.1:80 refused the connection")
	})
}

func TestTLSListener(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		edge, group := f.edge(), f.flowGroup("g", "TCP")
		f.ok(f.register(group, "10.0.0.1"))
		l := must(f.listen(edge, "TLS", forward(group), func(in *listenerIn) { in.AlpnPolicy = []string{"HTTP2Only"} }))
		req := sim.Request{Protocol: sim.TLS, Host: "edge.test", ServerName: "other.test"}
		equal(f, "request", req.String(), "tls://edge.test:443")
		f.routesRequest(req, "dropped: balancer edge has no usable certificate for other.test on port 443")
		f.ok((&secureShop{fixture: f}).attach(l, certificates(f.cloud.AddCertificate("other.test"))))
		f.world.Settle()
		equal(f, "outcome", f.world.Route(req)[0].Kind, sim.Served)

		modify := func(in elbv2.ModifyListenerInput) types.Listener {
			in.ListenerArn = l
			return must(f.ModifyListener(f.ctx, &in)).Listeners[0]
		}
		equal(f, "kept", modify(elbv2.ModifyListenerInput{Port: new(int32(8443))}).AlpnPolicy, []string{"HTTP2Only"})
		equal(f, "held", f.held(edge).Listeners[0].ALPN, "HTTP2Only")
		equal(f, "cleared", modify(elbv2.ModifyListenerInput{AlpnPolicy: []string{"None"}}).AlpnPolicy, []string{"None"})
		equal(f, "held", f.held(edge).Listeners[0].ALPN, "")
		plain := modify(elbv2.ModifyListenerInput{Protocol: "TCP"})
		equal(f, "as TCP", fmt.Sprint(plain.AlpnPolicy, plain.Certificates, plain.SslPolicy), "[] [] <nil>")
		equal(f, "attributes", f.held(edge).Listeners[0].Attributes, map[string]string{"tcp.idle_timeout.seconds": "350"})
	})
}

func TestGatewayTakesEveryPort(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		gate, group := f.gateway(), f.flowGroup("g", "GENEVE")
		f.ok(f.register(group, "10.0.0.1"))
		equal(f, "created again", must(f.listen(gate, "", forward(group))), must(f.listen(gate, "", forward(group))))
		equal(f, "name", f.held(gate).DNSName, strings.ToLower(*gate))
		for _, port := range []int{0, 22} {
			equal(f, "outcomes", f.world.Route(sim.Request{Protocol: sim.GENEVE, Host: *gate, Port: port}),
				[]sim.Outcome{{Kind: sim.Served, Group: "g", Backend: "10.0.0.1:6081"}})
		}
	})
}

func TestNetworkRulesNeedDualstack(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		edge, v4, v6 := f.edge(), f.flowGroup("v4", "TCP"), f.flowGroup("v6", "TCP", ipv6)
		f.http = must(f.listen(edge, "TCP", forward(v4)))
		f.refused(errOf(f.createRule(1, forward(v4), sourceType("ipv6"))), "InvalidConfigurationRequest: dualstack", awssim.Rejected)
		f.refused(f.setDefault(forward(v6)), "InvalidConfigurationRequest: dualstack", awssim.Rejected)
		f.ok(f.setAddressType(edge, "dualstack"))
		f.rule(1, forward(v4), sourceType("ipv6"))
		f.refused(f.setAddressType(edge, "ipv4"), "InvalidConfigurationRequest: rules", awssim.Rejected)
	})
}

func TestFlowListenerRefusals(t *testing.T) {
	on := func(protocol types.ProtocolEnum, action func(*fixture) types.Action, edits ...func(*listenerIn)) func(*fixture) error {
		return func(f *fixture) error {
			if protocol == "" {
				return errOf(f.listen(f.gateway(), protocol, action(f), edits...))
			}
			return errOf(f.listen(f.edge(dualstack), protocol, action(f), edits...))
		}
	}
	one := func(p types.ProtocolEnum) func(*fixture) types.Action {
		return func(f *fixture) types.Action { return forward(f.flowGroup("a", p)) }
	}
	two := func(p, q types.ProtocolEnum, edits ...func(*groupIn)) func(*fixture) types.Action {
		return func(f *fixture) types.Action { return split(f.flowGroup("a", p), 1, f.flowGroup("b", q, edits...), 1) }
	}
	alpn := func(names ...string) func(*listenerIn) { return func(in *listenerIn) { in.AlpnPolicy = names } }
	runRefusals(t, []refusal{
		{"HTTP", "ValidationError: must be one of 'TCP, TLS", on("HTTP", one("HTTP"))},
		{"redirect", "InvalidLoadBalancerAction", on("TCP", func(*fixture) types.Action { return redirect("HTTPS", "1") })},
		{"fixed response", "InvalidLoadBalancerAction", on("", func(*fixture) types.Action { return fixed("200") })},
		{"authentication", "InvalidLoadBalancerAction", on("TLS", one("TCP"), func(in *listenerIn) { in.DefaultActions = inOrder(jwt(), in.DefaultActions[0]) })},
		{"mixed IP types", "InvalidConfigurationRequest: same IP", on("TCP", two("TCP", "TCP", ipv6))},
		{"mixed protocols", "IncompatibleProtocols: same protocol", on("TLS", two("TCP", "TLS"))},
		{"sticky TLS", "InvalidConfigurationRequest: stickiness", on("TLS", func(f *fixture) types.Action { return sticky(two("TCP", "TCP")(f), true, 60) })},
		{"no certificate", "ValidationError: certificate must", on("TLS", one("TCP"), func(in *listenerIn) { in.Certificates = nil })},
		{"ALPN on TCP", "ValidationError: ALPN", on("TCP", one("TCP"), alpn("None"))},
		{"unknown ALPN", "ALPNPolicyNotFound", on("TLS", one("TCP"), alpn("h2"))},
		{"two ALPN", "ValidationError: one ALPN", on("TLS", one("TCP"), alpn("None", "HTTP1Only"))},
		{"gateway port", "ValidationError: gateway", on("", one("GENEVE"), onPort(6081))},
		{"gateway weights", "ValidationError: one target group", on("", two("GENEVE", "GENEVE"))},
		{"second gateway listener", "DuplicateListener", func(f *fixture) error {
			f.ok(on("", one("GENEVE"))(f))
			return errOf(f.listen(f.gateway(), "", forward(f.flowGroup("b", "GENEVE"))))
		}},
	})
	refusal{"gateway tags", "ValidationError: cannot specify tags on creation", func(f *fixture) error {
		return errOf(f.CreateTargetGroup(f.ctx, flowGroupInput("g", "GENEVE", func(in *groupIn) { in.Tags = tags("k=v") })))
	}}.run(t, &awssim.Options{RefuseGatewayTags: true})
}

// Each limit is 1, and the first use must fit.
func TestFlowQuotas(t *testing.T) {
	second := func(kind types.LoadBalancerTypeEnum) func(*fixture) error {
		return func(f *fixture) error {
			f.typed("first", kind)
			return errOf(f.createTyped("second", kind))
		}
	}
	fill := func(b func(*fixture) *string, listener, group types.ProtocolEnum, ids ...string) func(*fixture) error {
		return func(f *fixture) error {
			g := f.flowGroup("g", group)
			must(f.listen(b(f), listener, forward(g)))
			f.ok(f.register(g, ids[1:]...))
			return f.register(g, ids[0])
		}
	}
	edge := func(f *fixture) *string { return f.edge() }
	for limit, r := range map[awssim.Limit]struct {
		code string
		try  func(*fixture) error
	}{
		awssim.LimitNetworkBalancers:          {"TooManyLoadBalancers", second("network")},
		awssim.LimitGatewayBalancers:          {"TooManyLoadBalancers", second("gateway")},
		awssim.LimitGatewayBalancersPerVPC:    {"TooManyLoadBalancers", second("gateway")},
		awssim.LimitTargetsPerNetworkBalancer: {"TooManyTargets", fill(edge, "TCP", "TCP", "10.0.0.1", "10.0.1.1")},
		awssim.LimitTargetsPerNetworkZone:     {"TooManyTargets", fill(edge, "TCP", "TCP", "10.0.0.1", "10.0.0.2", "10.0.1.1")},
		awssim.LimitTargetsPerGatewayZone:     {"TooManyTargets", fill((*fixture).gateway, "", "GENEVE", "10.0.0.1", "10.0.0.2", "10.0.1.1")},
		awssim.LimitGatewayGroups: {"TooManyTargetGroups", func(f *fixture) error {
			f.flowGroup("a", "GENEVE")
			return errOf(f.CreateTargetGroup(f.ctx, flowGroupInput("b", "GENEVE")))
		}},
		awssim.LimitListenersPerNetworkBalancer: {"TooManyListeners", func(f *fixture) error {
			b, a := f.edge(), forward(f.flowGroup("a", "TCP"))
			must(f.listen(b, "TCP", a))
			return errOf(f.listen(b, "TCP", a, onPort(1)))
		}},
		awssim.LimitGroupsPerNetworkAction: {"ValidationError", func(f *fixture) error {
			return errOf(f.listen(f.edge(), "TCP", split(f.flowGroup("a", "TCP"), 1, f.flowGroup("b", "TCP"), 1)))
		}},
		awssim.LimitCertificatesPerNetworkBalancer: {"TooManyCertificates", func(f *fixture) error {
			s, l := &secureShop{fixture: f}, must(f.listen(f.edge(), "TLS", forward(f.flowGroup("a", "TCP"))))
			f.ok(s.attach(l, certificates(f.cloud.AddCertificate("a.test"))))
			return s.attach(l, certificates(f.cloud.AddCertificate("b.test")))
		}},
	} {
		refusal{string(limit), r.code + ": " + string(limit), r.try}.run(t, &awssim.Options{Limits: map[awssim.Limit]int{limit: 1}})
	}
}
