package elb_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

const shopURL = "http://shop.example/"

// withDNS applies the first Spec, and keeps shop.example on its balancer through cutovers.
func (l *lab) withDNS(spec elb.Spec) (first *interlock.Result, moves *[]elb.Move) {
	moves = new([]elb.Move)
	l.options.Cutover = func(_ context.Context, move elb.Move) error {
		*moves = append(*moves, move)
		l.world.SetCNAME("shop.example", move.To.DNSName, time.Minute)
		return nil
	}
	first = l.apply(spec)
	l.world.SetCNAME("shop.example", first.Output(elb.DNSName("web")), time.Minute)
	return first, moves
}

// watch fails the test if a request to the shop is dropped before it ends.
func (l *lab) watch() (stop func()) {
	oracle := l.world.Watch(l.world, []sim.Request{sim.Get(shopURL)})
	return func() {
		l.Helper()
		if report := oracle.Stop(); report.Dropped > 0 {
			l.Errorf("requests were dropped: %v", report.Violations)
		}
	}
}

func holdBalancer(hold elb.Hold) func(*elb.Spec) {
	return func(s *elb.Spec) { s.LoadBalancers[0].Hold = hold }
}

func holdGroup(hold elb.Hold) func(*elb.Spec) {
	return func(s *elb.Spec) { s.TargetGroups[0].Hold = hold }
}

func TestHoldsSurviveAStopAtAnyWrite(t *testing.T) {
	t.Parallel()
	for _, hold := range []elb.Hold{elb.HoldBeforeShift, elb.HoldBeforeRetire} {
		for name, after := range map[string]elb.Spec{
			"balancer": edit(shop(), public, holdBalancer(hold)),
			"group":    edit(shop(), otherPort, holdGroup(hold)),
		} {
			t.Run(fmt.Sprint(name, " ", hold), func(t *testing.T) {
				run(t, scenario.Scenario{Before: shop(), After: after, Check: func(t *testing.T, o *scenario.Outcome) {
					if len(o.Result.Former(elb.TargetGroupARN("app"))) != 1 || slices.Contains(actions(o.AWSWrites), "DeleteTargetGroup") {
						t.Errorf("outputs = %v, writes = %v", o.Result.Outputs, actions(o.AWSWrites))
					}
				}})
			})
		}
	}
}

func TestABalancerGoesThroughBothHolds(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		first, moves := l.withDNS(shop())
		defer l.watch()()
		name := elb.DNSName("web")

		held := l.apply(edit(shop(), public, holdBalancer(elb.HoldBeforeShift)))
		if len(*moves) != 0 || !slices.Equal(held.Former(name), []string{first.Output(name)}) {
			l.Errorf("moves = %v, outputs = %v", *moves, held.Outputs)
		}
		l.serves("http://"+held.Output(name), address("app")+":8080")

		l.apply(edit(shop(), public, holdBalancer(elb.HoldBeforeRetire)))
		l.wantObjects(2, 4)
		done := l.apply(edit(shop(), public))
		l.wantObjects(1, 2)
		if len(*moves) != 1 || (*moves)[0].From.DNSName != first.Output(name) || (*moves)[0].To.DNSName != done.Output(name) || len(done.Former(name)) != 0 {
			l.Errorf("moves = %v, outputs = %v", *moves, done.Outputs)
		}
	})
}

func TestAGroupGoesThroughBothHolds(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.withDNS(shop())
		defer l.watch()()
		l.apply(edit(shop(), otherPort, holdGroup(elb.HoldBeforeShift)))
		l.serves(shopURL, address("app")+":8080")
		l.apply(edit(shop(), otherPort, holdGroup(elb.HoldBeforeRetire)))
		l.serves(shopURL, address("app")+":9090")
		l.wantObjects(1, 3)
		l.apply(edit(shop(), otherPort))
		l.wantObjects(1, 2)
		if rules := l.cloud.Inventory().Balancers[0].Listeners[0].Rules; len(rules) != 1 {
			l.Errorf("rules = %+v", rules)
		}
	})
}

func TestAHeldGroupHoldsItsBalancer(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		_, moves := l.withDNS(shop())
		l.apply(edit(shop(), public, holdGroup(elb.HoldBeforeShift)))
		if l.wantObjects(2, 4); len(*moves) != 0 {
			l.Errorf("moves = %v", *moves)
		}
	})
}

func TestGoingBackFromAHoldCreatesNothingAndWaitsForNoHealth(t *testing.T) {
	t.Parallel()
	for name, held := range map[string]elb.Spec{
		"balancer": edit(shop(), public, holdBalancer(elb.HoldBeforeRetire)),
		"group":    edit(shop(), otherPort, holdGroup(elb.HoldBeforeRetire)),
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				first, _ := l.withDNS(shop())
				defer l.watch()()
				l.apply(held)
				for _, step := range l.plan(shop()).Steps {
					if verb := string(step.ID); verb[:6] == "create" || verb == "await-health elb/target-group/app" {
						l.Errorf("going back has the step %q", verb)
					}
				}
				back := l.apply(shop())
				if l.wantObjects(1, 2); back.Output(elb.TargetGroupARN("app")) != first.Output(elb.TargetGroupARN("app")) {
					l.Errorf("outputs = %v, want %v", back.Outputs, first.Outputs)
				}
			})
		})
	}
}

func TestAFailedCutoverKeepsBothBalancers(t *testing.T) {
	t.Parallel()
	for want, answer := range map[interlock.Status]error{
		interlock.Failed:  errors.New("the zone is locked"),
		interlock.Pending: fmt.Errorf("the zone is locked: %w", interlock.ErrPending),
	} {
		t.Run(string(want), func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.withDNS(shop())
				defer l.watch()()
				working := l.options.Cutover
				l.options.Cutover = func(context.Context, elb.Move) error { return answer }
				plan := l.plan(edit(shop(), public))
				result, err := l.try(plan)
				if wantText(l.T, err, "the zone is locked"); result.Status != want || errors.Is(err, interlock.ErrPending) != (want == interlock.Pending) {
					l.Errorf("status %s, error %v", result.Status, err)
				}
				l.wantObjects(2, 4)
				l.options.Cutover = working
				_, err = l.try(plan)
				l.must(err)
				l.wantObjects(1, 2)
			})
		})
	}
}

func TestThereIsNoCutoverToAnUnhealthyBalancer(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		_, moves := l.withDNS(shop())
		l.cloud.SetBackend("10.0.250.1", awssim.BackendTimeout)
		_, err := l.try(l.plan(edit(shop(), public, func(s *elb.Spec) { s.TargetGroups[1].Targets = elb.IPs("10.0.250.1") })))
		if wantText(l.T, err, "await-ready elb/balancer/web: api: 0 of 1 targets healthy, 10.0.250.1:8080 is unhealthy"); !errors.Is(err, interlock.ErrPending) || len(*moves) != 0 {
			l.Errorf("error %v, moves %v", err, *moves)
		}
	})
}

func TestShortRunsGetThroughLongWaits(t *testing.T) {
	t.Parallel()
	for name, after := range map[string]elb.Spec{"balancer": edit(shop(), public), "group": edit(shop(), otherPort)} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				_, moves := l.withDNS(shop())
				defer l.watch()()
				plan, runs := l.plan(after), 0
				for err := interlock.ErrPending; err != nil; runs++ {
					if !errors.Is(err, interlock.ErrPending) || runs > 100 {
						l.Fatalf("run %d: %v", runs, err)
					}
					ctx, cancel := context.WithTimeout(l.ctx, 10*time.Second)
					_, err = l.stack().Apply(ctx, plan, nil)
					cancel()
					time.Sleep(5 * time.Second)
				}
				if l.wantObjects(1, 2); runs < 10 || len(*moves) > 1 {
					l.Errorf("%d runs, %d cutovers", runs, len(*moves))
				}
			})
		})
	}
}

func TestAThirdSpecFollowsAStoppedReplacement(t *testing.T) {
	t.Parallel()
	for name, third := range map[string]elb.Spec{"back": shop(), "on": edit(shop(), public, otherPort), "away": {}} {
		for _, stopAfter := range []time.Duration{2 * time.Second, time.Minute, 5 * time.Minute} {
			t.Run(fmt.Sprint(name, " after ", stopAfter), func(t *testing.T) {
				inLab(t, nil, func(l *lab) {
					l.withDNS(shop())
					if len(third.LoadBalancers) > 0 {
						defer l.watch()()
					}
					plan := l.plan(edit(shop(), public))
					ctx, cancel := context.WithTimeout(l.ctx, stopAfter)
					defer cancel()
					if _, err := l.stack().Apply(ctx, plan, &interlock.ApplyOptions{Grace: -1}); !errors.Is(err, interlock.ErrPending) {
						l.Fatalf("error = %v", err)
					}
					time.Sleep(5 * time.Second)
					l.apply(third)
					l.wantObjects(len(third.LoadBalancers), len(third.TargetGroups))
				})
			})
		}
	}
}

func TestAListenerThatIsRebuiltUnderAHoldLeadsToTheOldGroup(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(web(elb.Forward("app")))
		held := edit(web(elb.Forward("app")), otherPort, func(s *elb.Spec) { s.TargetGroups[0].Hold = elb.HoldBeforeShift })
		l.apply(held)
		_, err := l.api.DeleteListener(l.ctx, &elbv2.DeleteListenerInput{ListenerArn: &l.cloud.Inventory().Balancers[0].Listeners[0].ARN})
		l.must(err)
		l.world.Settle()
		l.serves("http://"+l.apply(held).Output(elb.DNSName("web"))+"/", address("app")+":8080")
	})
}
