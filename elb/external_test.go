package elb_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

const task = "10.0.9.9"

// registered makes the last group one whose targets a service registers.
func registered(s *elb.Spec) {
	g := &s.TargetGroups[len(s.TargetGroups)-1]
	g.Targets, g.ExternalTargets = nil, true
}

func service() elb.Spec { return edit(web(elb.Forward("app")), registered) }

// withService converges on a Spec, and has a service fill its group.
func (l *lab) withService(spec elb.Spec) (ecs *awssim.Service, first string) {
	l.Helper()
	result, _ := l.withDNS(spec)
	ecs, first = l.cloud.AddService("app", task), result.Output(elb.TargetGroupARN("app"))
	l.must(ecs.Attach(first))
	l.world.Settle()
	l.serves(shopURL, task+":8080")
	return ecs, first
}

// watchFor is watch for a change after which requests go elsewhere.
func (l *lab) watchFor(next elb.Spec) (stop func()) {
	world := sim.NewWorld()
	want := &lab{T: l.T, ctx: l.ctx, world: world, cloud: awssim.New(world, nil)}
	want.withDNS(next)
	oracle := l.world.Watch(world, []sim.Request{sim.Get(shopURL)})
	return func() {
		l.Helper()
		if l.world.Settle(); len(oracle.Stop().Violations) > 0 {
			l.Errorf("the traffic saw %v", oracle.Stop().Violations)
		}
	}
}

func TestExternalTargetsAreLeftAlone(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.withService(service())
		before := len(l.writes())
		if l.apply(service()); len(l.writes()) != before {
			t.Errorf("the stack wrote %v", l.writes()[before:])
		}
	})
}

func TestARuleForANewServiceConvergesOnceItsGroupIsAttached(t *testing.T) {
	api := path("api", "/api/*", elb.Forward("api"))
	attached := func(t *testing.T, o *scenario.Outcome) {
		if err := o.AWS.AddService("api", task).Attach(o.Result.Output(elb.TargetGroupARN("api"))); err != nil {
			t.Error(err)
		}
	}
	runAll(t, map[string]scenario.Scenario{
		"taking requests that nothing serves": {Before: web(notFound), After: edit(web(notFound, api), registered), Check: attached},
		"or, with consent, served ones":       {Before: web(elb.Forward("app")), After: edit(shop(), registered), Hazards: interlock.Allow(interlock.Outage), NoStops: true, Check: attached},
	})
}

func TestAnOldGroupStaysUntilItsServiceHasLeftIt(t *testing.T) {
	var services sync.Map
	serviceIn := func(env *scenario.Env) *awssim.Service {
		ecs, _ := services.Load(env)
		return ecs.(*awssim.Service)
	}
	through := func(before, after elb.Spec, stops bool) scenario.Scenario {
		return scenario.Scenario{
			Before: before, After: after, NoStops: !stops,
			Setup: func(env *scenario.Env) error { services.Store(env, env.AWS.AddService("app", task)); return nil },
			ELB: func(env *scenario.Env) elb.Options {
				return elb.Options{
					Handover: func(_ context.Context, change elb.GroupChange) error { return serviceIn(env).Attach(change.To) },
					Detach:   func(_ context.Context, change elb.GroupChange) error { serviceIn(env).Detach(change.From); return nil },
				}
			},
			Check: func(t *testing.T, o *scenario.Outcome) {
				if wantText(t, o.Plan, "hand-over elb/target-group/app", "detach elb/target-group/app@"); serviceIn(o.Env).Broken() || o.Traffic.Dropped > 0 {
					t.Errorf("the service is broken, or the traffic saw %+v", o.Traffic)
				}
			},
		}
	}
	runAll(t, map[string]scenario.Scenario{
		"as the group is replaced": through(service(), edit(service(), otherPort), true),
		"as its balancer is":       through(service(), edit(service(), public), false),
		"on a network":             through(edit(tcp(), registered), edit(tcp(), registered, otherPort), false),
	})
}

func TestABalancerIsReplacedUnderAServiceThroughHoldsAlone(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		ecs, old := l.withService(service())
		defer l.watch()()
		held := func(hold elb.Hold) elb.Spec {
			return edit(service(), public, func(s *elb.Spec) { s.LoadBalancers[0].Hold = hold })
		}
		l.must(ecs.Attach(l.stumble(held(elb.HoldBeforeShift)).Output(elb.TargetGroupARN("app"))))
		if former := l.stumble(held(elb.HoldBeforeRetire)).Former(elb.TargetGroupARN("app")); len(former) != 1 || former[0] != old {
			t.Fatalf("the former groups are %q", former)
		}
		ecs.Detach(old)
		l.stumble(held(""))
		if l.wantObjects(1, 1); ecs.Broken() {
			t.Error("the service is broken")
		}
	})
}

func TestRequestsNeverShiftToAnEmptyGroup(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*elb.Spec){"of a new generation": otherPort, "on a new balancer": public} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				ecs, old := l.withService(service())
				next := edit(service(), change)
				start := time.Now()
				result, err := l.stack().Apply(l.ctx, l.plan(next), nil)
				if wantText(t, err, "have targets registered"); !errors.Is(err, interlock.ErrPending) || time.Since(start) > 10*time.Minute {
					t.Errorf("after %s: %v", time.Since(start), err)
				}
				if _, err := l.try(l.plan(next)); !errors.Is(err, interlock.ErrPending) {
					t.Errorf("the next run: %v", err)
				}
				l.serves(shopURL, task+":8080")

				l.must(ecs.Attach(result.Output(elb.TargetGroupARN("app"))))
				l.apply(next)
				l.wantObjects(1, 2)
				ecs.Detach(old)
				next.Detached = []string{old}
				if l.apply(next); ecs.Broken() {
					t.Error("the service is broken")
				}
				l.wantObjects(1, 1)
			})
		})
	}
}

func TestAnEmptyGroupIsNoProofOfDisuse(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		arn := l.apply(service()).Output(elb.TargetGroupARN("app"))
		scaledToZero := l.cloud.AddService("workers")
		l.must(scaledToZero.Attach(arn))
		wantText(t, l.plan(elb.Spec{}), "Held", "elb/target-group/app@")
		l.stumble(elb.Spec{})
		plan, err := l.stack().PlanDestroy(l.ctx)
		if l.must(err); !plan.Empty() || scaledToZero.Broken() {
			t.Errorf("the group is not kept:\n%s", plan)
		}
		l.wantObjects(0, 1)
		scaledToZero.Detach(arn)
		l.stumble(elb.Spec{Detached: []string{arn}})
		l.wantObjects(0, 0)
	})
}

func TestADestroyIsNotTheLiftingOfAHold(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		ecs, _ := l.withService(service())
		if _, err := l.try(l.plan(edit(service(), otherPort, beforeRetire))); !errors.Is(err, interlock.ErrPending) {
			t.Fatal(err)
		}
		plan, err := l.stack().PlanDestroy(l.ctx)
		l.must(err)
		_, err = l.try(plan)
		if l.must(err); ecs.Broken() {
			t.Error("the service is broken")
		}
	})
}

func beforeRetire(s *elb.Spec) { s.TargetGroups[0].Hold = elb.HoldBeforeRetire }

// withFunctions has the provider move a service between groups. Detach returns the verdict after it has acted.
func (l *lab) withFunctions(verdict *error) *awssim.Service {
	ecs := l.cloud.AddService("app", task)
	l.options.Handover = func(_ context.Context, change elb.GroupChange) error { return ecs.Attach(change.To) }
	l.options.Detach = func(_ context.Context, change elb.GroupChange) error { ecs.Detach(change.From); return *verdict }
	l.withDNS(service())
	return ecs
}

func TestAnOldGroupHasNoRequestsOnceARunHasConverged(t *testing.T) {
	t.Parallel()
	for name, hold := range map[string]elb.Hold{"under a hold": elb.HoldBeforeRetire, "or with none": ""} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.withService(service())
				held := func(hold elb.Hold) elb.Spec {
					return edit(service(), otherPort, func(s *elb.Spec) { s.TargetGroups[0].Hold = hold })
				}
				l.must(l.cloud.AddService("next", "10.0.9.8").Attach(l.apply(held(elb.HoldBeforeShift)).Output(elb.TargetGroupARN("app"))))
				_, err := l.stack().Apply(l.ctx, l.plan(held(hold)), nil)
				l.must(err)
				if got := fmt.Sprint(l.world.Route(sim.Get(shopURL))); strings.Contains(got, task) || !strings.Contains(got, "10.0.9.8") {
					t.Errorf("requests go to %s", got)
				}
			})
		})
	}
}

func TestDetachIsCalledAfterAHoldToo(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		ecs := l.withFunctions(new(error))
		l.apply(edit(service(), otherPort, beforeRetire))
		l.apply(edit(service(), otherPort))
		if l.wantObjects(1, 1); ecs.Broken() {
			t.Error("the service is broken")
		}
	})
}

func TestADetachedGroupThatIsWantedAgainIsHandedOverAgain(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		verdict := interlock.ErrPending
		l.withFunctions(&verdict)
		if _, err := l.try(l.plan(edit(service(), otherPort))); !errors.Is(err, interlock.ErrPending) {
			t.Fatal(err)
		}
		verdict = nil
		l.apply(service())
		l.serves(shopURL, task+":8080")
	})
}
