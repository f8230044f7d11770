package elb_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

// stopAt kills a run as soon as a write of that action has taken effect, and waits only for reads to catch up.
func (l *lab) stopAt(plan *interlock.Plan, action string) {
	l.Helper()
	if !l.stopped(plan, func(call awssim.Call) bool { return call.Action == action }) {
		l.Fatal("the run was not stopped")
	}
}

// stumble is apply with every run killed at its first write.
func (l *lab) stumble(spec elb.Spec) *interlock.Result {
	l.Helper()
	for runs := 0; l.stopped(l.plan(spec), func(call awssim.Call) bool { return call.Write }); runs++ {
		if runs == 100 {
			l.Fatal("the runs make no progress")
		}
	}
	return l.apply(spec)
}

// stopped is false if the run converged without making such a call.
func (l *lab) stopped(plan *interlock.Plan, at func(awssim.Call) bool) bool {
	l.Helper()
	ctx, kill := context.WithCancel(l.ctx)
	defer kill()
	var dead atomic.Bool
	l.cloud.Intercept(func(call awssim.Call) awssim.Fault {
		switch {
		case dead.Load():
			return awssim.CutConnection()
		case at(call):
			dead.Store(true)
			kill()
			return awssim.LoseReply()
		}
		return awssim.Fault{}
	})
	defer l.cloud.Intercept(nil)
	_, err := l.stack().Apply(ctx, plan, &interlock.ApplyOptions{Grace: -1, Allow: interlock.Allow(interlock.Outage)})
	if dead.Load() && !errors.Is(err, interlock.ErrPending) || !dead.Load() && err != nil {
		l.Fatalf("the run ended with %v", err)
	}
	time.Sleep(awssim.DefaultTiming().ReadLag)
	return dead.Load()
}

// declaring adds groups that nothing forwards to.
func declaring(names ...string) func(*elb.Spec) {
	return func(s *elb.Spec) {
		for _, name := range names {
			declared := false
			for _, g := range s.TargetGroups {
				declared = declared || g.Name == name
			}
			if !declared {
				s.TargetGroups = append(s.TargetGroups, group(name))
			}
		}
	}
}

func TestGoingBackAtOnceTrustsNoStaleHealth(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		on := func(name string) elb.Spec { return edit(web(elb.Forward(name)), declaring("blue", "green")) }
		l.withDNS(on("blue"))
		defer l.watch()()
		_, err := l.stack().Apply(l.ctx, l.plan(on("green")), nil)
		l.must(err)
		l.apply(on("blue"))
	})
}

func TestAGroupThatWasJustLeftDrainsThoughItsBalancerIsReplaced(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.withDNS(web(elb.Forward("app")))
		defer l.watch()()
		l.stopAt(l.plan(web(notFound)), "ModifyListener")
		l.apply(edit(web(notFound), public))
	})
}

func TestAnUnusedGroupKeepsTheGenerationWhoseBalancerStays(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.withDNS(edit(shop(), public))
		held := l.apply(edit(shop(), holdBalancer(elb.HoldBeforeRetire)))
		unused := l.apply(edit(web(elb.Forward("app")), holdBalancer(elb.HoldBeforeRetire), declaring("api")))
		if arn := elb.TargetGroupARN("api"); unused.Output(arn) != held.Output(arn) {
			l.Errorf("the group went from %s to %s", held.Output(arn), unused.Output(arn))
		}
	})
}

func TestAHeldBalancersGroupGetsNewTargets(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.withDNS(web(elb.Forward("app")))
		defer l.watch()()
		l.apply(edit(web(notFound), public, holdBalancer(elb.HoldBeforeShift), declaring("app"), func(s *elb.Spec) { s.TargetGroups[0].Targets = elb.IPs("10.0.250.1") }))
		l.serves(shopURL, "10.0.250.1:8080")
	})
}

func TestAHeldGroupAtWeightZeroGoesQuiet(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(elb.Forward("app")),
		After:  edit(web(elb.Split(elb.Weight("app", 0), elb.Weight("other", 1))), otherPort, holdGroup(elb.HoldBeforeShift)),
	})
}

func TestAHeldGroupThatIsColdIsWarmedBeforeItGetsRequests(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(elb.Split(elb.Weight("app", 0), elb.Weight("other", 1))),
		After:  edit(web(elb.Split(elb.Weight("app", 1), elb.Weight("other", 1))), otherPort, holdGroup(elb.HoldBeforeShift)),
	})
}

func TestAHeldGroupStaysWarmWhenItsListenerIsReplaced(t *testing.T) {
	onAnotherPort := func(s *elb.Spec) { s.LoadBalancers[0].Listeners[0].Port = 81 }
	run(t, scenario.Scenario{Before: web(elb.Forward("app")), After: edit(web(elb.Forward("app")), otherPort, onAnotherPort, holdGroup(elb.HoldBeforeRetire))})
}

func TestAHeldStickyGroupNeedsAStickyForward(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(edit(web(elb.Forward("app")), sticky))
		l.refuses(edit(web(elb.Forward("app", "other")), otherPort, holdGroup(elb.HoldBeforeShift)), "make the forward sticky until the hold is lifted")
	})
}

// held draws a Spec that may also have holds and unused groups.
func (d dice) held() elb.Spec {
	spec := d.groups()
	holds := []elb.Hold{"", "", "", "", elb.HoldBeforeShift, elb.HoldBeforeRetire}
	for i := range spec.TargetGroups {
		spec.TargetGroups[i].Hold, spec.TargetGroups[i].Stickiness = pick(d, holds...), 0
	}
	spec.LoadBalancers[0].Hold = pick(d, holds...)
	return edit(spec, pick(d, declaring(), declaring(), declaring("g0", "g1", "g2")), pick(d, declaring(), declaring(), declaring(), public))
}

// Each run may be cut short at any moment, and is then resumed, or left for the next Spec.
func TestRandomSequencesOfStoppedRunsDropNothing(t *testing.T) {
	t.Parallel()
	for _, seed := range seeds() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inLab(t, &awssim.Options{Seed: seed}, func(l *lab) {
				d := dice{rand.New(rand.NewPCG(seed, 7))}
				l.withDNS(d.held())
				var probes []sim.Request
				for _, path := range []string{"", "a/x", "a/b/x", "c/x", "x.js"} {
					probes = append(probes, sim.Get(shopURL+path))
				}
				oracle := l.world.Watch(l.world, probes)
				for remaining := 3; remaining > 0; remaining-- {
					spec := d.held()
					plan, options := l.plan(spec), &interlock.ApplyOptions{Grace: -1, Allow: interlock.Allow(interlock.MassDelete)}
					ctx, cancel := context.WithTimeout(l.ctx, pick(d, time.Duration(300+d.IntN(6000))*time.Millisecond, time.Duration(10+d.IntN(80))*time.Second, 5*time.Minute, 10*time.Hour))
					_, err := l.stack().Apply(ctx, plan, options)
					cancel()
					time.Sleep(awssim.DefaultTiming().ReadLag)
					if errors.Is(err, interlock.ErrPending) && remaining > 1 && d.IntN(3) > 0 {
						continue
					}
					if errors.Is(err, interlock.ErrPending) {
						_, err = l.stack().Apply(l.ctx, plan, options)
					}
					if err != nil {
						l.Fatalf("%v\n%s", err, plan)
					}
					if next := l.plan(spec); !next.Empty() {
						l.Fatalf("the next plan is not empty:\n%s\nafter\n%s", next, plan)
					}
				}
				l.world.Settle()
				for _, v := range oracle.Stop().Violations {
					if v.Got.Kind == sim.Dropped || v.Got.Status == 503 {
						l.Fatal(v)
					}
				}
			})
		})
	}
}
