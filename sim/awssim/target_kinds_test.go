package awssim_test

import (
	"fmt"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

func ofFunctions(in *groupIn) { *in = groupIn{Name: in.Name, TargetType: "lambda"} }
func ofBalancers(in *groupIn) { in.TargetType = "alb" }

func (f *fixture) deleteListener(arn *string) error {
	return errOf(f.DeleteListener(f.ctx, &elbv2.DeleteListenerInput{ListenerArn: arn}))
}

func TestFunctionServesWithoutChecks(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		group, function := f.flowGroup("fn", "", ofFunctions), f.cloud.AddFunction("hello")
		f.ok(f.register(group, function))
		f.ok(f.setDefault(forward(group)))
		time.Sleep(timing.DataPlaneLag)
		f.routes("/", "served / by fn ("+function+")")
		f.world.Settle()
		equal(f, "health", f.health(group), "unavailable Target.HealthCheckDisabled")
		f.refused(f.register(group, f.cloud.AddFunction("second")), "TooManyTargets", awssim.Rejected)

		must(f.ModifyTargetGroup(f.ctx, &elbv2.ModifyTargetGroupInput{TargetGroupArn: group, HealthCheckEnabled: new(true)}))
		equal(f, "health", f.health(group), "initial Elb.RegistrationInProgress")
		f.world.Settle()
		equal(f, "health", f.health(group), "healthy")
	})
}

func TestBalancerAsATarget(t *testing.T) {
	for name, leave := range map[string]func(f *fixture, edge, group *string){
		"deregistered": func(f *fixture, _, group *string) { f.ok(f.deregister(group, *f.web)) },
		"group deleted": func(f *fixture, edge, group *string) {
			f.ok(f.deleteBalancer(edge))
			f.world.Settle()
			f.ok(f.deleteGroup(group))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, nil, func(f *fixture) {
				edge, group := f.edge(), f.flowGroup("front", "TCP", ofBalancers)
				f.ok(f.register(group, *f.web))
				f.rule(20, fixed("404"), paths("/gone"))
				must(f.listen(edge, "TCP", forward(group)))
				f.routesRequest(sim.Get("http://edge.test:443/api/a"), "served /api/a by other (10.0.0.2:80)")
				f.routesRequest(sim.Get("http://edge.test:443/gone"), `answered 404 "<&>"`)

				blocked := func(refusal awssim.Refusal) {
					f.refused(f.deleteListener(f.http), "ResourceInUse: Listener port '80'", refusal)
					f.refused(errOf(f.ModifyListener(f.ctx, &elbv2.ModifyListenerInput{ListenerArn: f.http, Port: new(int32(81))})), "ResourceInUse", refusal)
					f.refused(f.deleteBalancer(f.web), "ResourceInUse", refusal)
				}
				blocked(awssim.Rejected)
				leave(f, edge, group)
				blocked(awssim.Transient)
				time.Sleep(timing.DeleteLinger)
				f.ok(f.deleteListener(f.http))
				f.ok(f.deleteBalancer(f.web))
			})
		})
	}
}

func TestTargetBalancerIsHealthyOnlyOnceActive(t *testing.T) {
	slow := awssim.DefaultTiming()
	slow.Provisioning = time.Hour
	inCloud(t, &awssim.Options{Timing: slow}, func(f *fixture) {
		group := f.flowGroup("front", "TCP", ofBalancers)
		must(f.listen(f.edge(), "TCP", forward(group)))
		web := must(f.createTyped("web", "application")).LoadBalancers[0].LoadBalancerArn
		time.Sleep(slow.ReadLag)
		f.refused(f.register(group, *web), "ValidationError: listener on port '80'", awssim.Rejected)
		must(f.CreateListener(f.ctx, listenerInput(web, 80, fixed("200"))))
		f.refused(f.register(group, *web), "ValidationError: listener on port '80'", awssim.Transient)
		time.Sleep(slow.ReadLag)
		f.ok(f.register(group, *web))
		time.Sleep(10 * time.Minute)
		equal(f, "health", f.health(group), "unhealthy Target.Timeout")
		f.world.Settle()
		equal(f, "health", f.health(group), "healthy")
	})
}

func TestTargetsKeepTheirZoneAndServerID(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		group, target := f.flowGroup("g", "QUIC"), quicTarget("192.168.0.1", 10)
		target.AvailabilityZone = new("us-east-1b")
		f.ok(f.registerOne(group, target))
		f.ok(f.registerOne(group, target))
		target.Port = new(int32(80))
		f.resembles("described", must(f.DescribeTargetHealth(f.ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: group})).TargetHealthDescriptions[0].Target, target, "")
		equal(f, "held", f.cloud.Inventory().Groups[0].Targets,
			[]awssim.Target{{ID: "192.168.0.1", Port: 80, AvailabilityZone: "us-east-1b", QUICServerID: "0x000000000000000a"}})
	})
}

func TestHealthCheckChangesProtocol(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		group := f.flowGroup("g", "UDP")
		for _, step := range [][2]string{{"HTTP", "/ 200-399"}, {"TCP", " "}} {
			must(f.ModifyTargetGroup(f.ctx, &elbv2.ModifyTargetGroupInput{TargetGroupArn: group, HealthCheckProtocol: types.ProtocolEnum(step[0])}))
			check := f.cloud.Inventory().Groups[0].HealthCheck
			equal(f, step[0], check.Path+" "+check.HTTPCodes, step[1])
		}
	})
}

func TestTargetControlPort(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		f.flowGroup("g", "HTTP", func(in *groupIn) { in.TargetControlPort = new(int32(3000)) })
		equal(f, "described", *must(f.DescribeTargetGroups(f.ctx, nil)).TargetGroups[0].TargetControlPort, 3000)
		f.refused(errOf(f.CreateTargetGroup(f.ctx, groupInput("g"))), "DuplicateTargetGroupName", awssim.Rejected)
	})
}

func TestRefusalsByKindOfGroup(t *testing.T) {
	create := func(protocol types.ProtocolEnum, edits ...func(*groupIn)) func(*fixture) error {
		return func(f *fixture) error {
			return errOf(f.CreateTargetGroup(f.ctx, flowGroupInput("g", protocol, edits...)))
		}
	}
	checked := func(protocol types.ProtocolEnum) func(*groupIn) {
		return func(in *groupIn) { in.HealthCheckProtocol = protocol }
	}
	register := func(protocol types.ProtocolEnum, targets ...types.TargetDescription) func(*fixture) error {
		return func(f *fixture) error {
			return errOf(f.RegisterTargets(f.ctx, &elbv2.RegisterTargetsInput{TargetGroupArn: f.flowGroup("g", protocol), Targets: targets}))
		}
	}
	runRefusals(t, []refusal{
		{"GENEVE port", "ValidationError: 6081", create("GENEVE", func(in *groupIn) { *in.Port = 80 })},
		{"GENEVE over IPv6", "ValidationError: ipv4", create("GENEVE", ipv6)},
		{"version of TCP", "ValidationError: protocol version", create("TCP", func(in *groupIn) { in.ProtocolVersion = new("HTTP1") })},
		{"balancers over TLS", "ValidationError: 'TCP'", create("TLS", ofBalancers)},
		{"TCP check of a balancer", "ValidationError: check protocol", create("TCP", ofBalancers, checked("TCP"))},
		{"UDP check", "ValidationError: check protocol", create("UDP", checked("UDP"))},
		{"check protocol of a function", "ValidationError: lambda", create("", ofFunctions, checked("HTTP"))},
		{"path of a TCP check", "ValidationError: TCP health", create("TCP", func(in *groupIn) { in.HealthCheckPath = new("/") })},
		{"gateway matcher", "ValidationError: 399", create("GENEVE", checked("HTTP"), func(in *groupIn) { in.Matcher = &types.Matcher{HttpCode: new("404")} })},
		{"no server ID", "ValidationError: needs a QUIC", register("QUIC", targets("10.0.0.1")...)},
		{"stray server ID", "ValidationError: only in QUIC", register("TCP", quicTarget("10.0.0.1", 1))},
		{"changed server ID", "ValidationError: cannot be changed", register("QUIC", quicTarget("10.0.0.1", 1), quicTarget("10.0.0.1", 2))},
		{"server ID twice on a listener", "ValidationError: unique", func(f *fixture) error {
			a, b := f.flowGroup("a", "QUIC"), f.flowGroup("b", "QUIC")
			must(f.listen(f.edge(), "QUIC", split(a, 1, b, 1)))
			f.ok(f.registerOne(a, quicTarget("10.0.0.1", 1)))
			return f.registerOne(b, quicTarget("10.0.0.2", 1))
		}},
		{"unknown function", "InvalidTarget", func(f *fixture) error {
			return f.register(f.flowGroup("g", "", ofFunctions), f.cloud.AddFunction("a")+"b")
		}},
		{"network balancer as a target", "ValidationError: Application", func(f *fixture) error { return f.register(f.flowGroup("g", "TCP", ofBalancers), *f.edge()) }},
		{"balancer behind TLS", "IncompatibleProtocols", func(f *fixture) error {
			return errOf(f.listen(f.edge(), "TLS", forward(f.flowGroup("g", "TCP", ofBalancers))))
		}},
		{"balancer behind three", "InvalidConfigurationRequest: at most two", func(f *fixture) error {
			front := func(i int) error {
				group := f.flowGroup(fmt.Sprint("g", i), "TCP", ofBalancers)
				f.ok(f.register(group, *f.web))
				return errOf(f.listen(f.typed(fmt.Sprint("n", i), "network"), "TCP", forward(group)))
			}
			f.ok(front(1))
			f.ok(front(2))
			return front(3)
		}},
	})
}
