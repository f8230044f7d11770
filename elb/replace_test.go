package elb_test

import (
	"slices"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestCreateFromNothing(t *testing.T) {
	run(t, scenario.Scenario{After: shop(), Check: func(t *testing.T, o *scenario.Outcome) {
		if len(o.AWSWrites) != 8 {
			t.Errorf("writes = %v, want two for each group, one for the rule, and three more", actions(o.AWSWrites))
		}
	}})
}

func TestRemoveEverything(t *testing.T) {
	run(t, scenario.Scenario{Before: shop(), After: elb.Spec{}, Check: wantWrites("DeleteLoadBalancer", "DeleteTargetGroup", "DeleteTargetGroup")})
}

func TestSchemeChangeReplacesTheBalancerWithItsGroups(t *testing.T) {
	two := func() elb.Spec {
		return withGroups(shop().LoadBalancers[0], balancer("admin", elb.Listener{Port: 80, Default: elb.Forward("console")}))
	}
	run(t, scenario.Scenario{Before: two(), After: edit(two(), public), Check: func(t *testing.T, o *scenario.Outcome) {
		wantText(t, o.Plan, "target group app is replaced because balancer web is replaced because Scheme changed", "Scheme: internal → internet-facing")
		wantOrder(t, o.AWSWrites, "CreateLoadBalancer", "CreateListener", "DeleteLoadBalancer", "DeleteTargetGroup")
		for _, change := range o.Plan.Changes {
			if change.Object == "elb/target-group/console" || change.Object == "elb/balancer/admin" {
				t.Errorf("the other balancer is touched: %+v", change)
			}
		}
		if o.Traffic.Sent == 0 || o.Traffic.Dropped != 0 {
			t.Errorf("traffic = %+v", o.Traffic)
		}
	}})
}

// The control: a successor that is created first cannot take the old groups.
func TestANewBalancerCannotTakeAGroupThatIsInUse(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		old := l.apply(shop())
		made, err := l.api.CreateLoadBalancer(l.ctx, &elbv2.CreateLoadBalancerInput{Name: new("next"), Subnets: awssim.Subnets()})
		l.must(err)
		l.world.Settle()
		_, err = l.api.CreateListener(l.ctx, &elbv2.CreateListenerInput{
			LoadBalancerArn: made.LoadBalancers[0].LoadBalancerArn, Port: new(int32(80)), Protocol: types.ProtocolEnumHttp,
			DefaultActions: forwardTo(old.Output(elb.TargetGroupARN("app"))),
		})
		wantCode(l.T, err, "TargetGroupAssociationLimit")
	})
}

func forwardTo(arns ...string) []types.Action {
	config := &types.ForwardActionConfig{}
	for _, arn := range arns {
		config.TargetGroups = append(config.TargetGroups, types.TargetGroupTuple{TargetGroupArn: &arn, Weight: new(int32(1))})
	}
	return []types.Action{{Type: types.ActionTypeEnumForward, ForwardConfig: config}}
}

func TestSchemeChangeWithoutCutoverLosesTheAddress(t *testing.T) {
	run(t, scenario.Scenario{
		Before: shop(), After: edit(shop(), public), NoCutover: true,
		Hazards: []interlock.Allowance{{Kind: interlock.AddressLoss, Object: "elb/balancer/web"}},
		Check: func(t *testing.T, o *scenario.Outcome) {
			if o.Traffic.Dropped == 0 {
				t.Errorf("the oracle saw no drop: %+v", o.Traffic)
			}
		},
	})
}

func TestPortChangeReplacesAGroupThatIsInUse(t *testing.T) {
	everywhere := func() elb.Spec {
		return withGroups(balancer("web",
			elb.Listener{Port: 80, Default: elb.Forward("app"), Rules: []elb.Rule{path("api", "/api/*", elb.Forward("app", "api"))}},
			elb.Listener{Port: 81, Default: notFound, Rules: []elb.Rule{host("www", elb.Forward("app"))}}))
	}
	run(t, scenario.Scenario{Before: everywhere(), After: edit(everywhere(), otherPort), Check: func(t *testing.T, o *scenario.Outcome) {
		wantText(t, o.Plan, "target group app is replaced because Port changed")
		wantOrder(t, o.AWSWrites, "CreateTargetGroup", "ModifyRule", "DeleteTargetGroup")
		wantOrder(t, o.AWSWrites, "CreateTargetGroup", "ModifyListener", "DeleteTargetGroup")
	}})
}

func TestAReplacedGroupDrainsBeforeItIsDeleted(t *testing.T) {
	slow := func(s *elb.Spec) { s.TargetGroups[0].DeregistrationDelay = new(elb.Duration(20 * time.Minute)) }
	run(t, scenario.Scenario{Before: edit(shop(), slow), After: edit(shop(), slow, otherPort), NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
		at := func(action string) time.Time { return o.AWSWrites[slices.Index(actions(o.AWSWrites), action)].At }
		if drained := at("DeleteTargetGroup").Sub(at("ModifyListener")); drained < 20*time.Minute+10*time.Second {
			t.Errorf("the group was deleted %s after the shift", drained)
		}
	}})
}

func TestANewPhysicalNameReplacesTheBalancerWithItsGroups(t *testing.T) {
	named := func(name string) func(*elb.Spec) { return func(s *elb.Spec) { s.LoadBalancers[0].PhysicalName = name } }
	run(t, scenario.Scenario{Before: edit(shop(), named("front")), After: edit(shop(), named("edge")), Check: func(t *testing.T, o *scenario.Outcome) {
		wantText(t, o.Plan, "target group api is replaced because balancer web is replaced because PhysicalName changed")
	}})
}

func TestANewDeclaredNameMovesTheGroupsAndTheClients(t *testing.T) {
	renamed := edit(shop(), func(s *elb.Spec) { s.LoadBalancers[0].Name = "edge" })
	run(t, scenario.Scenario{Before: shop(), After: renamed, Check: func(t *testing.T, o *scenario.Outcome) {
		wantText(t, o.Plan, "target group app is replaced because it moves from balancer web to balancer edge", "cutover elb/balancer/web@")
	}})
}

func TestRenamingEverythingWithoutRenamedFromLosesTheAddress(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(elb.Forward("app")), After: withGroups(balancer("web2", elb.Listener{Port: 80, Default: elb.Forward("app2")})),
		Hazards: []interlock.Allowance{{Kind: interlock.AddressLoss, Object: "elb/balancer/web"}},
		Check:   func(t *testing.T, o *scenario.Outcome) { wantText(t, o.Plan, "set its RenamedFrom") },
	})
}

func TestABalancerThatGivesUpOneOfItsGroupsIsNotCutOver(t *testing.T) {
	admin := balancer("admin", elb.Listener{Port: 80, Default: elb.Forward("console"), Rules: []elb.Rule{path("api", "/api/*", elb.Forward("api"))}})
	run(t, scenario.Scenario{
		Before: withGroups(balancer("web", elb.Listener{Port: 80, Default: elb.Forward("app")}), admin), After: shop(), NoStops: true,
		Hazards: []interlock.Allowance{{Kind: interlock.AddressLoss, Object: "elb/balancer/admin"}},
	})
}

func TestSeveralRulesLetGoOfAGroupThatStays(t *testing.T) {
	after := elb.Spec{TargetGroups: []elb.TargetGroup{{Name: "app", VPC: awssim.VPC, Port: 8080}, {Name: "api", VPC: awssim.VPC, Port: 8080}}}
	run(t, scenario.Scenario{Before: shop(), After: after, Check: wantWrites("AddTags", "AddTags", "DeleteLoadBalancer", "DeregisterTargets", "DeregisterTargets")})
}

func TestRenamedFromReplacesNothing(t *testing.T) {
	renamed := web(elb.Forward("main"), elb.Rule{Name: "rest", RenamedFrom: "api", Paths: []string{"/api/*"}, Action: elb.Forward("api")})
	renamed.LoadBalancers[0].Name, renamed.LoadBalancers[0].RenamedFrom = "edge", "web"
	renamed.TargetGroups[0].RenamedFrom, renamed.TargetGroups[0].Targets = "app", group("app").Targets
	run(t, scenario.Scenario{Before: shop(), After: renamed, Check: wantWrites("AddTags", "AddTags", "AddTags")})
}

func TestAGroupMovesToAnotherBalancer(t *testing.T) {
	on := func(first, second elb.Action) elb.Spec {
		return withGroups(balancer("web", elb.Listener{Port: 80, Default: first}), balancer("admin", elb.Listener{Port: 80, Default: second}))
	}
	run(t, scenario.Scenario{Before: on(elb.Forward("a"), elb.Forward("b")), After: on(elb.Forward("b"), elb.Forward("a"))})
}

func TestAPinnedGroupIsReplacedThroughAnOutageOfItsOwnRequests(t *testing.T) {
	pin := func(s *elb.Spec) { s.TargetGroups[1].PhysicalName = "the-api" }
	run(t, scenario.Scenario{
		Before: edit(shop(), pin), After: edit(shop(), pin, func(s *elb.Spec) { s.TargetGroups[1].Port = 9090 }),
		Hazards: []interlock.Allowance{{Kind: interlock.Outage, Object: "elb/rule/web:80/api"}},
		Check: func(t *testing.T, o *scenario.Outcome) {
			wantOrder(t, o.AWSWrites, "DeleteTargetGroup", "CreateTargetGroup")
			wantText(t, o.Plan, "paths /api/*")
		},
	})
}

func TestAPinnedBalancerIsReplacedThroughAnOutage(t *testing.T) {
	pin := func(s *elb.Spec) { s.LoadBalancers[0].PhysicalName = "front" }
	run(t, scenario.Scenario{
		Before: edit(shop(), pin), After: edit(shop(), pin, public),
		Hazards: interlock.Allow(interlock.Outage, interlock.AddressLoss),
		Check: func(t *testing.T, o *scenario.Outcome) {
			wantOrder(t, o.AWSWrites, "DeleteLoadBalancer", "CreateLoadBalancer")
		},
	})
}

func TestAPinnedGroupMakesItsBalancersReplacementAnOutage(t *testing.T) {
	pin := func(s *elb.Spec) { s.TargetGroups[0].PhysicalName = "the-app" }
	run(t, scenario.Scenario{Before: edit(shop(), pin), After: edit(shop(), pin, public), Hazards: interlock.Allow(interlock.Outage, interlock.AddressLoss)})
}

func TestAFullQuotaOfGroupsMakesAReplacementAnOutage(t *testing.T) {
	run(t, scenario.Scenario{
		Before: shop(), After: edit(shop(), otherPort), AWS: awssim.Options{Limits: map[awssim.Limit]int{awssim.LimitGroups: 2}},
		Hazards: []interlock.Allowance{{Kind: interlock.Outage, Object: "elb/listener/web:80"}},
	})
}

func TestOneSpareGroupIsEnoughToReplaceSeveral(t *testing.T) {
	both := func(s *elb.Spec) { s.TargetGroups[0].Port, s.TargetGroups[1].Port = 9090, 9090 }
	run(t, scenario.Scenario{Before: shop(), After: edit(shop(), both), AWS: awssim.Options{Limits: map[awssim.Limit]int{awssim.LimitGroups: 3}}})
}

func TestAChangeOfVPCReplacesTheBalancer(t *testing.T) {
	other := awssim.New(sim.NewWorld(), nil).AddVPC()
	setup := func(env *scenario.Env) error { env.AWS.AddVPC(); return nil }
	moved := edit(shop(), func(s *elb.Spec) {
		s.LoadBalancers[0].Subnets, s.TargetGroups[0].VPC, s.TargetGroups[1].VPC = other.Subnets, other.VPC, other.VPC
	})
	run(t, scenario.Scenario{Setup: setup, Before: shop(), After: moved, NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
		wantText(t, o.Plan, "balancer web is replaced because VPC changed")
	}})
}

func TestAFailedBalancerIsReportedAndThenReplaced(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		spec := edit(shop(), func(s *elb.Spec) { s.LoadBalancers[0].DeletionProtection = new(true) })
		l.cloud.FailNextBalancer()
		result, err := l.try(l.plan(spec))
		if wantText(l.T, err, "await-active elb/balancer/web", "failed to provision"); result.Status != interlock.Failed {
			l.Errorf("status = %s", result.Status)
		}
		wantText(l.T, l.plan(spec), "balancer web is replaced because it has failed")
		result = l.apply(spec)
		l.serves("http://"+result.Output(elb.DNSName("web")), address("app")+":8080")
		l.wantObjects(1, 2)
	})
}
