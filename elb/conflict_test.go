package elb_test

import (
	"slices"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestChangesWhoseTwoSidesAWSDoesNotTakeAtOnce(t *testing.T) {
	cloud := twin()
	certificate, store := elb.ExistingCertificate(cloud.AddCertificate("web.example.com")), cloud.AddTrustStore("clients")
	change := func(before, after elb.Spec, hazards ...interlock.HazardKind) scenario.Scenario {
		return scenario.Scenario{Before: before, After: after, Hazards: interlock.Allow(hazards...), NoStops: true, Setup: func(env *scenario.Env) error {
			env.AWS.AddCertificate("web.example.com")
			env.AWS.AddTrustStore("clients")
			return nil
		}}
	}
	verifying := func(ports ...int) elb.Spec {
		b := balancer("web")
		for _, port := range []int{443, 444, 445} {
			l := elb.Listener{Port: port, Certificate: certificate, Default: notFound}
			if slices.Contains(ports, port) {
				l.MutualTLS = &elb.MutualTLS{TrustStoreARN: store}
			}
			b.Listeners = append(b.Listeners, l)
		}
		return withGroups(b)
	}
	handedOn := change(verifying(444, 445), verifying(443, 444))
	handedOn.Check = func(t *testing.T, o *scenario.Outcome) { wantText(t, o.Plan, "listeners that verify clients") }
	quic := func(address string) elb.Spec {
		return edit(balancerOf(elb.Network, on(80, elb.QUIC, elb.Forward("app"))), func(s *elb.Spec) {
			s.TargetGroups[0].Protocol, s.TargetGroups[0].Targets = elb.QUIC, []elb.Target{{ID: address, QUICServerID: "0x0123456789abcdef"}}
		})
	}
	grpc := func(listeners ...elb.Listener) elb.Spec {
		return edit(withGroups(balancer("web", listeners...)), func(s *elb.Spec) { s.TargetGroups[0].Version = elb.GRPC })
	}
	secure := func(port int) elb.Listener {
		return elb.Listener{Port: port, Certificate: certificate, Default: elb.Forward("app")}
	}
	mapped := func(addressing elb.Addressing, mappings ...elb.SubnetMapping) elb.Spec {
		return edit(tcp(), inSubnets(), func(s *elb.Spec) { s.LoadBalancers[0].Addressing, s.LoadBalancers[0].Mappings = addressing, mappings })
	}
	a, b := elb.SubnetMapping{Subnet: awssim.Subnets()[0]}, elb.SubnetMapping{Subnet: awssim.Subnets()[1]}
	readdressed := change(mapped("", a), mapped(elb.DualStack, elb.SubnetMapping{Subnet: a.Subnet, IPv6: "2001:db8::a"}))
	readdressed.Check = wantReplaced("Subnets")
	runAll(t, map[string]scenario.Scenario{
		"a third listener that verifies":   handedOn,
		"a server ID in two groups":        change(quic(task), edit(quic(task), otherPort), interlock.TrafficGap),
		"or on two targets":                change(quic(task), quic("10.0.9.8"), interlock.TrafficGap),
		"gRPC on the port that was plain":  change(web(elb.Forward("app")), grpc(secure(80)), interlock.TrafficGap),
		"but not on another":               change(web(elb.Forward("app")), grpc(on(80, "", elb.RedirectToHTTPS()), secure(443))),
		"an IPv6 address in an old subnet": readdressed,
		"a new subnet beside an address":   change(mapped("", elb.SubnetMapping{Subnet: a.Subnet, PrivateIPv4: "10.0.0.9"}), mapped("", a, b)),
	})
}

func TestChangesThatAWSWouldStopHalfwayAreRefused(t *testing.T) {
	t.Parallel()
	udp := func(s *elb.Spec) {
		s.LoadBalancers[0].Listeners[0].Protocol, s.TargetGroups[0].Protocol, s.TargetGroups[0].Hold = elb.UDP, elb.UDP, elb.HoldBeforeShift
	}
	twice := func(s *elb.Spec) {
		front, inner := fronted().LoadBalancers[1], fronted().TargetGroups[1]
		front.Name, inner.Name, front.Listeners[0].Default = "second", "other", elb.Forward("other")
		s.LoadBalancers, s.TargetGroups = append(s.LoadBalancers, front), append(s.TargetGroups, inner)
	}
	pinnedGroup := func(s *elb.Spec) { s.TargetGroups[0].PhysicalName = "pinned" }
	pinnedBalancer := func(s *elb.Spec) { s.LoadBalancers[0].PhysicalName = "pinned" }
	for reason, specs := range map[string][2]elb.Spec{
		"UDP listeners cannot forward to it": {tcp(), edit(tcp(), udp)},
		"target of 3 Network Load Balancers": {edit(fronted(), twice), edit(fronted(), twice, func(s *elb.Spec) { s.LoadBalancers[1].Scheme = elb.InternetFacing })},
		"give it the same Hold":              {fronted(), edit(fronted(), public, func(s *elb.Spec) { s.TargetGroups[1].Hold = elb.HoldBeforeShift })},
		"while it is the target of":          {edit(fronted(), pinnedBalancer), edit(fronted(), pinnedBalancer, public)},
		"must forward to some group":         {edit(tcp(), pinnedGroup), edit(tcp(), pinnedGroup, otherPort)},
	} {
		t.Run(reason, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.apply(specs[0])
				l.refuses(specs[1], reason)
			})
		})
	}
}
