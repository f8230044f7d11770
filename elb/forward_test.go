package elb_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

func split(count int) elb.Action {
	var shares []elb.Share
	for i := range count {
		shares = append(shares, elb.Weight(fmt.Sprint("g", i), 10*(i+1)))
	}
	return elb.Split(shares...)
}

func TestAForwardGoesFromAnyNumberOfGroupsToAnyOther(t *testing.T) {
	t.Parallel()
	for from := 1; from <= 5; from++ {
		for to := 1; to <= 5; to++ {
			// Both a rule and a default change, and one of them gains stickiness as the other loses it.
			spec := func(count int, ruleSticky, defaultSticky time.Duration) elb.Spec {
				return web(split(count).Sticky(defaultSticky), path("api", "/api/*", split(count).Sticky(ruleSticky)))
			}
			t.Run(fmt.Sprintf("%d to %d", from, to), func(t *testing.T) {
				run(t, scenario.Scenario{
					Before: spec(from, 0, time.Hour), After: spec(to, time.Minute, 0),
					NoStops: from+to != 6,
					Check: func(t *testing.T, o *scenario.Outcome) {
						if to < from {
							wantOrder(t, o.AWSWrites, "ModifyRule", "DeleteTargetGroup")
							wantOrder(t, o.AWSWrites, "ModifyListener", "DeleteTargetGroup")
						}
					},
				})
			})
		}
	}
}

// The controls: the service refuses the naive order, and a group that is named twice.
func TestAGroupInAForwardCannotBeDeletedOrRepeated(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		result := l.apply(web(split(3)))
		arn := result.Output(elb.TargetGroupARN("g2"))
		_, err := l.api.DeleteTargetGroup(l.ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: &arn})
		wantCode(l.T, err, "ResourceInUse")
		_, err = l.api.ModifyListener(l.ctx, &elbv2.ModifyListenerInput{ListenerArn: new(result.Output(elb.ListenerARN("web", 80))), DefaultActions: forwardTo(arn, arn)})
		wantCode(l.T, err, "ValidationError")
		l.refuses(web(elb.Forward("g0", "g0")), "LoadBalancers[0].Listeners[0].Default.Forward.Groups[1].Group", "name each group once")
	})
}

func sticky(s *elb.Spec) {
	for i := range s.TargetGroups {
		s.TargetGroups[i].Stickiness = elb.Duration(time.Hour)
	}
}

func TestOneGroupKeepsItsGroupStickiness(t *testing.T) {
	run(t, scenario.Scenario{
		Before: edit(web(elb.Split(elb.Weight("stable", 90), elb.Weight("canary", 10)).Sticky(time.Hour)), sticky),
		After:  edit(web(elb.Forward("stable").Sticky(time.Hour)), sticky),
		Check: func(t *testing.T, o *scenario.Outcome) {
			if got := o.AWS.Inventory().Balancers[0].Listeners[0].Default; len(got.Groups) != 1 || got.Stickiness != time.Hour {
				t.Errorf("default = %+v", got)
			}
		},
	})
}

func TestTheForwardTurnsStickyBeforeItsGroups(t *testing.T) {
	run(t, scenario.Scenario{Before: web(split(2)), After: edit(web(split(2).Sticky(time.Hour)), sticky),
		Check: wantWrites("ModifyListener", "ModifyTargetGroupAttributes", "ModifyTargetGroupAttributes")})
}

func TestTheGroupsStopBeingStickyBeforeTheForward(t *testing.T) {
	run(t, scenario.Scenario{Before: edit(web(split(2).Sticky(time.Hour)), sticky), After: web(split(2)),
		Check: wantWrites("ModifyTargetGroupAttributes", "ModifyTargetGroupAttributes", "ModifyListener")})
}

func TestTrafficShiftsOnlyToAHealthyGroup(t *testing.T) {
	run(t, scenario.Scenario{Before: web(elb.Forward("v1")), After: web(elb.Forward("v2")), Check: func(t *testing.T, o *scenario.Outcome) {
		wantOrder(t, o.AWSWrites, "CreateTargetGroup", "CreateRule", "ModifyListener", "DeleteRule", "DeleteTargetGroup")
		wantOrder(t, o.AWSWrites, "RegisterTargets", "ModifyListener")
	}})
}

func TestANewGroupIsAttachedWithoutTrafficAndThenAwaited(t *testing.T) {
	first := path("one", "/one/*", elb.Forward("one"))
	run(t, scenario.Scenario{Before: web(notFound, first), After: web(notFound, first, path("two", "/two/*", elb.Forward("two"))), Check: func(t *testing.T, o *scenario.Outcome) {
		wantText(t, o.Plan, "create elb/warm-up-rule/two", "it needs: elb/target-group/two has healthy targets")
	}})
}

func TestAGroupAtWeightZeroIsWarmedBeforeItGetsRequests(t *testing.T) {
	t.Parallel()
	for _, checked := range []bool{false, true} {
		t.Run(fmt.Sprint("checked at weight zero: ", checked), func(t *testing.T) {
			run(t, scenario.Scenario{
				AWS:    awssim.Options{CheckZeroWeight: checked},
				Before: web(elb.Split(elb.Weight("blue", 100), elb.Weight("green", 0))),
				After:  web(elb.Split(elb.Weight("blue", 0), elb.Weight("green", 100))),
			})
		})
	}
}

func TestAWarmUpRuleOutlastsAWeightOfZero(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		idle := elb.Split(elb.Weight("blue", 1), elb.Weight("green", 0))
		l.withDNS(web(idle, path("all", "/*", elb.Forward("blue"))))
		defer l.watch()()
		next := web(idle, path("all", "/*", elb.Forward("green")))
		warming, err := l.stack().PlanPart(l.ctx, interlock.Part{Exclude: []interlock.ObjectID{"elb/rule/web:80/all"}}, next)
		l.must(err)
		_, err = l.try(warming)
		l.must(err)
		wantText(l.T, l.plan(next), "elb/target-group/green needs without a break")
		l.apply(next)
	})
}

func TestTwoRulesSwapGroupsAndNeitherGoesCold(t *testing.T) {
	spec := func(a, b string) elb.Spec {
		return web(notFound, path("one", "/one/*", elb.Forward(a)), path("two", "/two/*", elb.Forward(b)))
	}
	run(t, scenario.Scenario{Before: spec("a", "b"), After: spec("b", "a"), Check: wantWrites("CreateRule", "ModifyRule", "ModifyRule", "DeleteRule")})
}

func TestNewTargetsAreHealthyBeforeOldOnesLeave(t *testing.T) {
	moved := edit(shop(), func(s *elb.Spec) {
		s.TargetGroups[0].Targets = []elb.Target{{ID: "10.0.250.1"}, {ID: "10.0.250.2", Port: 81}}
	})
	run(t, scenario.Scenario{Before: shop(), After: moved, Check: wantWrites("RegisterTargets", "DeregisterTargets")})
}

func TestAGroupIsEmptiedOnlyAfterItsRequestsHaveLeft(t *testing.T) {
	after := web(elb.Forward("api"), path("api", "/api/*", elb.Forward("api")))
	after.TargetGroups = append(after.TargetGroups, elb.TargetGroup{Name: "app", VPC: awssim.VPC, Port: 8080})
	run(t, scenario.Scenario{Before: shop(), After: after, Check: wantWrites("ModifyListener", "DeregisterTargets")})
}

func TestSendingRequestsToAnEmptyGroupIsAnOutage(t *testing.T) {
	t.Parallel()
	empty := func(s *elb.Spec) { s.TargetGroups[0].Targets = nil }
	t.Run("by a shift", func(t *testing.T) {
		run(t, scenario.Scenario{Before: web(elb.Forward("v1")), After: edit(web(elb.Forward("v2")), empty), Hazards: []interlock.Allowance{{Kind: interlock.Outage, Object: "elb/listener/web:80"}}})
	})
	t.Run("by emptying it", func(t *testing.T) {
		run(t, scenario.Scenario{Before: shop(), After: edit(shop(), empty), Hazards: []interlock.Allowance{{Kind: interlock.Outage, Object: "elb/target-group/app"}}})
	})
}

func TestRequestsFallToAGroupOnlyOnceItIsUp(t *testing.T) {
	run(t, scenario.Scenario{Before: edit(shop(), func(s *elb.Spec) { s.TargetGroups[0].Targets = nil }), After: web(elb.Forward("app"))})
}

func TestWhenHealthNeverComesTheOldSideKeepsServing(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		url := "http://" + l.apply(web(elb.Forward("v1"))).Output(elb.DNSName("web"))
		next := edit(web(elb.Forward("v2")), func(s *elb.Spec) { s.TargetGroups[0].Targets = elb.IPs("10.0.250.1", "10.0.250.2", "10.0.250.3") })
		l.cloud.SetBackend("10.0.250.1", awssim.BackendTimeout)
		l.cloud.SetBackend("10.0.250.2", awssim.BackendWrongStatus)
		oracle := l.world.Watch(l.world, []sim.Request{sim.Get(url)})

		plan := l.plan(next)
		result, err := l.try(plan)
		if !errors.Is(err, interlock.ErrPending) || result.Status != interlock.Pending {
			l.Fatalf("status %s, error %v", result.Status, err)
		}
		reasons := []string{"1 of 3 targets healthy", "10.0.250.1:8080 is unhealthy (Target.Timeout", "10.0.250.2:8080 is unhealthy (Target.ResponseCodeMismatch"}
		wantText(l.T, err, reasons...)
		for _, step := range result.Steps {
			if step.ID == "await-health elb/target-group/v2" && step.Outcome == executor.Pending {
				wantText(l.T, step.Status, reasons...)
				reasons = nil
			}
		}
		if report := oracle.Stop(); reasons != nil || len(report.Violations) > 0 {
			l.Errorf("steps = %+v, traffic = %+v", result.Steps, report)
		}

		l.cloud.SetBackend("10.0.250.1", awssim.BackendUp)
		l.cloud.SetBackend("10.0.250.2", awssim.BackendUp)
		_, err = l.try(plan)
		l.must(err)
		l.wantObjects(1, 1)
	})
}

func TestMinHealthyLetsAGroupServeWithABadTarget(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(web(elb.Forward("v1")))
		l.cloud.SetBackend("10.0.250.1", awssim.BackendTimeout)
		result := l.apply(edit(web(elb.Forward("v2")), func(s *elb.Spec) {
			s.TargetGroups[0].Targets, s.TargetGroups[0].MinHealthy = elb.IPs("10.0.250.1", "10.0.250.2"), 1
		}))
		l.serves("http://"+result.Output(elb.DNSName("web")), "10.0.250.2:8080")
	})
}
