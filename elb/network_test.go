package elb_test

import (
	"slices"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

func on(port int, protocol elb.Protocol, a elb.Action) elb.Listener {
	return elb.Listener{Port: port, Protocol: protocol, Default: a}
}

func balancerOf(kind elb.BalancerType, listeners ...elb.Listener) elb.Spec {
	b := balancer("web", listeners...)
	b.Type = kind
	return withGroups(b)
}

// tcp is a Network Load Balancer with one listener and one group.
func tcp() elb.Spec { return balancerOf(elb.Network, on(80, "", elb.Forward("app"))) }

func gateway() elb.Spec {
	return edit(balancerOf(elb.Gateway, elb.Listener{Default: elb.Forward("app")}), func(s *elb.Spec) { s.TargetGroups[0].Port = 0 })
}

func inSubnets(ids ...string) func(*elb.Spec) {
	return func(s *elb.Spec) { s.LoadBalancers[0].Subnets = ids }
}

func runAll(t *testing.T, scenarios map[string]scenario.Scenario) {
	t.Helper()
	t.Parallel()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) { run(t, s) })
	}
}

// twin is a cloud that gives out the identifiers which a scenario's will.
func twin() *awssim.Cloud { return awssim.New(sim.NewWorld(), nil) }

func wantReplaced(why string) func(*testing.T, *scenario.Outcome) {
	return func(t *testing.T, o *scenario.Outcome) {
		t.Helper()
		wantText(t, o.Plan, "is replaced because "+why+" changed")
	}
}

func TestEveryTypeOfBalancerIsCreatedAndDestroyed(t *testing.T) {
	certificate := twin().AddCertificate("web.example.com")
	every := balancerOf(elb.Network, on(80, elb.TCP, elb.Forward("tcp")), on(53, elb.TCPUDP, elb.Forward("both")), on(514, elb.UDP, elb.Forward("udp")), on(8443, elb.QUIC, elb.Forward("quic")),
		elb.Listener{Port: 443, Certificate: elb.ExistingCertificate(certificate), ALPN: elb.HTTP2Preferred, Default: elb.Forward("tls")})
	for i, protocol := range []elb.Protocol{elb.TCP, elb.TCPUDP, elb.UDP, elb.QUIC, elb.TLS} {
		every.TargetGroups[i].Protocol = protocol
	}
	every.TargetGroups[3].Targets[0].QUICServerID = "0x0123456789abcdef"
	setup := func(env *scenario.Env) error { env.AWS.AddCertificate("web.example.com"); return nil }
	runAll(t, map[string]scenario.Scenario{
		"network":           {After: every, Setup: setup, NoStops: true},
		"network, and back": {Before: every, After: tcp(), Setup: setup, NoStops: true, Hazards: interlock.Allow(interlock.MassDelete)},
		"gateway":           {After: gateway()},
		"gateway, and back": {Before: gateway(), After: elb.Spec{}, NoStops: true},
		"another type":      {Before: web(elb.Forward("app")), After: tcp(), NoStops: true, Check: wantReplaced("Type")},
	})
}

func TestANetworkLoadBalancerWarmsAGroupAtWeightZero(t *testing.T) {
	sticky := func(s *elb.Spec) { s.TargetGroups[0].StickyByAddress = true }
	udp := func(s *elb.Spec) {
		s.LoadBalancers[0].Listeners[0].Protocol, s.TargetGroups[0].Protocol = elb.UDP, elb.UDP
	}
	instances := func(s *elb.Spec) {
		s.TargetGroups[0].TargetType, s.TargetGroups[0].Targets = elb.InstanceTargets, elb.Instances(twin().AddInstance(awssim.VPC))
	}
	gap := interlock.Allow(interlock.TrafficGap)
	runAll(t, map[string]scenario.Scenario{
		"for another port": {Before: tcp(), After: edit(tcp(), otherPort), Check: func(t *testing.T, o *scenario.Outcome) {
			wantText(t, o.Plan, "3. warm elb/listener/web:80")
			wantOrder(t, o.AWSWrites, "CreateTargetGroup", "ModifyListener", "DeleteTargetGroup")
		}},
		"that is sticky":       {Before: edit(tcp(), sticky), After: edit(tcp(), sticky, otherPort), NoStops: true},
		"under a hold":         {Before: tcp(), After: edit(tcp(), otherPort, func(s *elb.Spec) { s.TargetGroups[0].Hold = elb.HoldBeforeRetire }), NoStops: true},
		"but not across types": {Before: tcp(), After: edit(tcp(), udp), Hazards: gap, NoStops: true},
		"nor on a gateway": {Before: gateway(), After: edit(gateway(), instances), Hazards: gap, NoStops: true,
			Setup: func(env *scenario.Env) error { env.AWS.AddInstance(awssim.VPC); return nil }},
	})
}

func TestTwoListenersExchangeTheirPorts(t *testing.T) {
	two := func(kind elb.BalancerType, first, second int) elb.Spec {
		site := on(first, "", elb.Forward("app"))
		if kind == elb.Application {
			site.Rules = []elb.Rule{path("api", "/api/*", elb.Forward("api"))}
		}
		return balancerOf(kind, site, on(second, "", elb.Forward("admin")))
	}
	runAll(t, map[string]scenario.Scenario{
		"with rules":   {Before: two(elb.Application, 80, 8080), After: two(elb.Application, 8080, 80)},
		"on a network": {Before: two(elb.Network, 80, 8080), After: two(elb.Network, 8080, 80)},
	})
}

func TestElasticIPsCannotBeOnTwoBalancers(t *testing.T) {
	cloud := twin()
	first, second := cloud.AddElasticIP(), cloud.AddElasticIP()
	setup := func(env *scenario.Env) error { env.AWS.AddElasticIP(); env.AWS.AddElasticIP(); return nil }
	at := func(address string, secured bool) elb.Spec {
		return edit(tcp(), public, func(s *elb.Spec) {
			b := &s.LoadBalancers[0]
			if b.Subnets, b.Mappings = nil, []elb.SubnetMapping{{Subnet: awssim.Subnets()[0], ElasticIP: address}}; secured {
				b.SecurityGroups = []string{awssim.DefaultSecurityGroup}
			}
		})
	}
	runAll(t, map[string]scenario.Scenario{
		"so keeping them is an outage": {Setup: setup, Before: at(first, false), After: at(first, true), Hazards: interlock.Allow(interlock.Outage, interlock.AddressLoss),
			Check: func(t *testing.T, o *scenario.Outcome) {
				wantText(t, o.Plan, "SecurityGroups changed", "the Elastic IP "+first)
				wantOrder(t, o.AWSWrites, "DeleteLoadBalancer", "CreateLoadBalancer")
			}},
		"and new ones are none": {Setup: setup, Before: at(first, false), After: at(second, false), NoStops: true, Check: wantReplaced("Subnets")},
		"nor can two stacks have one": {Setup: setup, After: at(first, false), NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
			_, err := o.Apply(t.Context(), "other", at(first, false))
			wantText(t, err, "the Elastic IP "+first)
		}},
	})
}

func TestSubnetsChangeInPlaceWhereAWSAllows(t *testing.T) {
	a, b, c := awssim.Subnets()[0], awssim.Subnets()[1], awssim.Subnets()[2]
	beside := twin().AddSubnet(a)
	setup := func(env *scenario.Env) error { env.AWS.AddSubnet(a); return nil }
	exposed := func(env *scenario.Env) error {
		env.AWS.AddEndpointService(env.AWS.Inventory().Balancers[0].ARN)
		return nil
	}
	secondary := func(count string) func(*elb.Spec) {
		return func(s *elb.Spec) {
			s.LoadBalancers[0].Attributes = map[string]string{"secondary_ips.auto_assigned.per_subnet": count}
		}
	}
	change := func(before, after elb.Spec, check func(*testing.T, *scenario.Outcome)) scenario.Scenario {
		return scenario.Scenario{Setup: setup, Before: before, After: after, NoStops: true, Check: check}
	}
	runAll(t, map[string]scenario.Scenario{
		"removed behind an endpoint service": {Before: tcp(), After: edit(tcp(), inSubnets(a)), Drift: exposed, Check: wantWrites("SetSubnets")},
		"swapped in a zone":                  {Setup: setup, Before: tcp(), After: edit(tcp(), inSubnets(beside, b)), Hazards: interlock.Allow(interlock.TrafficGap), Check: wantWrites("SetSubnets", "SetSubnets")},
		"added":                              change(tcp(), edit(tcp(), inSubnets(a, b, c)), wantWrites("SetSubnets")),
		"the only one swapped":               change(edit(tcp(), inSubnets(a)), edit(tcp(), inSubnets(beside)), wantReplaced("Subnets")),
		"added to a gateway":                 change(gateway(), edit(gateway(), inSubnets(a, b, c)), wantWrites("SetSubnets")),
		"removed from a gateway":             change(gateway(), edit(gateway(), inSubnets(a)), wantReplaced("Subnets")),
		"more secondary addresses":           change(edit(tcp(), secondary("1")), edit(tcp(), secondary("2")), wantWrites("ModifyLoadBalancerAttributes")),
		"none any more":                      change(edit(tcp(), secondary("1")), tcp(), wantReplaced("Attributes[secondary_ips.auto_assigned.per_subnet]")),
	})
}

func TestABalancerThatCannotBeDeletedStaysTheStacks(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		remove := l.cloud.AddEndpointService(l.apply(tcp()).Output(elb.LoadBalancerARN("web")))
		result, err := l.try(l.plan(elb.Spec{}))
		if wantText(t, err, "an endpoint service", "associated with another service"); result.Status != interlock.Failed {
			t.Errorf("the run is %s", result.Status)
		}
		l.wantObjects(1, 1)
		remove()
		l.apply(elb.Spec{})
		l.wantObjects(0, 0)
	})
}

func TestABalancerTakesIPv6BeforeItsGroupsDo(t *testing.T) {
	six := func(s *elb.Spec) {
		s.LoadBalancers[0].Addressing, s.TargetGroups[0].IPv6, s.TargetGroups[0].Targets = elb.DualStack, true, elb.IPs("2001:db8::7")
	}
	byFamily := edit(balancerOf(elb.Network, elb.Listener{Port: 80, Default: elb.Forward("app"), Rules: []elb.Rule{{Name: "six", SourceFamily: elb.FromIPv6, Action: elb.Forward("app")}}}),
		func(s *elb.Spec) { s.LoadBalancers[0].Addressing = elb.DualStack })
	wantAliases := func(want int) func(*testing.T, *scenario.Outcome) {
		return func(t *testing.T, o *scenario.Outcome) {
			if got := slices.DeleteFunc(o.AWS.DNSRecords(), func(r awssim.DNSRecord) bool { return r.Name != www }); len(got) != want {
				t.Errorf("the host has %v", got)
			}
		}
	}
	runAll(t, map[string]scenario.Scenario{
		"and on the way back": {Before: edit(hosted(), six), After: hosted(), Zones: inRoute53, NoStops: true, Check: wantAliases(1)},
		"with its records":    {Before: hosted(), After: edit(hosted(), six), Zones: inRoute53, NoStops: true, Check: wantAliases(2)},
		"or its rules":        {Before: tcp(), After: byFamily, Check: wantWrites("SetIpAddressType", "CreateRule")},
		"and after them":      {Before: byFamily, After: tcp(), NoStops: true, Check: wantWrites("DeleteRule", "SetIpAddressType")},
	})
}
