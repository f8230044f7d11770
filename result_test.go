package interlock_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

func (l *lab) step(result *interlock.Result, id interlock.StepID) interlock.StepResult {
	l.Helper()
	for _, step := range result.Steps {
		if step.ID == id {
			return step
		}
	}
	l.Fatalf("no step %q in %v", id, result.Steps)
	return interlock.StepResult{}
}

// at runs a function in place of the start of one step.
func (l *lab) at(step string, run provider.Run) {
	l.mem.onStep = func(ctx context.Context, env provider.Env, current string) error {
		if current != step {
			return nil
		}
		return run(ctx, env)
	}
}

func TestAFailureSkipsItsDependantsAndTheRestFinishes(t *testing.T) {
	inLab(t, func(l *lab) {
		s := tower()
		s.Things = append(s.Things, thing{Name: "aside"})
		l.failAt("create middle")
		result, err := l.applyWith(l.plan(s), nil, interlock.Failed)
		equal(l, "keeps the cause", errors.Is(err, errBoom), true)
		l.wantText(err, "2 of 5 steps left", "create mem/thing/middle: boom")
		equal(l, "aside", l.step(result, "create mem/thing/aside").Outcome, executor.Done)
		equal(l, "top", l.step(result, "create mem/thing/top").BlockedBy, "create mem/thing/middle")
		equal(l, "output of base", result.Output(idOf("base")), l.mem.find("base").id)
		equal(l, "output of top", result.Output(idOf("top")), "")
	})
}

func TestAWaitThatRunsOutIsPendingAndSaysWhy(t *testing.T) {
	inLab(t, func(l *lab) {
		l.at("await base", func(ctx context.Context, env provider.Env) error {
			env.Report("0 of 2 healthy")
			<-ctx.Done()
			return ctx.Err()
		})
		plan, start := l.plan(tower()), time.Now()
		_, err := l.applyWith(plan, nil, interlock.Pending)
		equal(l, "time", time.Since(start), time.Minute)
		l.wantText(err, "await mem/thing/base: 0 of 2 healthy", "apply again")
		l.failAt()
		l.apply(plan)
	})
}

func TestAFailureOutweighsAPendingStep(t *testing.T) {
	inLab(t, func(l *lab) {
		l.mem.onStep = func(_ context.Context, _ provider.Env, step string) error {
			if step == "create a" {
				return fmt.Errorf("not signed off: %w", provider.ErrPending)
			}
			return errBoom
		}
		l.ends(interlock.Pending, l.plan(things(thing{Name: "a"})))
		_, err := l.applyWith(l.plan(things(thing{Name: "a"}, thing{Name: "b"})), nil, interlock.Failed)
		l.wantText(err, "not signed off", "boom")
	})
}

func TestAFailedReadNeverMatchesErrPending(t *testing.T) {
	inLab(t, func(l *lab) {
		plan := l.plan(things(thing{Name: "a"}))
		l.mem.onObserve = func(context.Context) error { return errors.Join(errBoom, provider.ErrPending) }
		equal(l, "keeps the cause", errors.Is(l.refuses(plan, nil), errBoom), true)
	})
}

func TestTheCloudsOwnErrorIsReachable(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		cloud.Intercept(func(call awssim.Call) (fault awssim.Fault) {
			if call.Action == "CreateListener" {
				fault = awssim.Fail(403, "AccessDenied")
			}
			return fault
		})
		result, err := l.applyWith(l.plan(shop()), nil, interlock.Failed)
		equal(l, "code", as[smithy.APIError](l, err).ErrorCode(), "AccessDenied")
		equal(l, "DNS name", result.Output(elb.DNSName("web")), cloud.Inventory().Balancers[0].DNSName)
	})
}

func TestCancelFinishesTheWriteInFlightAndStartsNoOther(t *testing.T) {
	inLab(t, func(l *lab) {
		plan := l.plan(tower())
		l.at("create base", func(ctx context.Context, _ provider.Env) error {
			time.Sleep(10 * time.Second)
			return ctx.Err()
		})
		ctx, cancel := context.WithTimeout(l.ctx, time.Second)
		defer cancel()
		l.ctx = ctx
		for _, want := range [][]string{{"create base"}, nil} {
			_, err := l.applyWith(plan, nil, interlock.Pending)
			equal(l, "keeps the context's error", errors.Is(err, context.DeadlineExceeded), true)
			l.wantSteps(want...)
		}
	})
}

func TestAServingSlotGoesBackWhenItsTakerFails(t *testing.T) {
	inLab(t, func(l *lab) {
		l.given(things(thing{Name: "a", Port: "80"}))
		plan := l.plan(things(thing{Name: "a"}, thing{Name: "b", Port: "80"}))
		l.failAt("create b")
		result := l.ends(interlock.Failed, plan, interlock.TrafficGap)
		l.wantSteps("update a", "undo a")
		equal(l, "undone", l.step(result, "update mem/thing/a").Undone, true)
		equal(l, "a's port", l.mem.find("a").port, "80")

		l.mem.onStep = func(_ context.Context, _ provider.Env, step string) error {
			return map[string]error{"create b": errBoom, "undo a": provider.ErrPending}[step]
		}
		_, err := l.applyWith(plan, allow(interlock.TrafficGap), interlock.Failed)
		l.wantText(err, "undoing update mem/thing/a")

		l.failAt()
		l.apply(plan, interlock.TrafficGap)
		l.wantSteps("update a", "create b")
	})
}

func TestAnObjectWhoseRemovalWasUndoneKeepsItsOutputs(t *testing.T) {
	inLab(t, func(l *lab) {
		l.given(things(thing{Name: "a", Port: "80"}))
		old := l.mem.find("a")
		l.mem.onDescribe = func(_ provider.Planning, o *provider.Object) {
			o.Paths[0][0].Undo = func(context.Context, provider.Env) error {
				l.mem.edit(old.id, func(r *record) { *r = old })
				return nil
			}
		}
		l.failAt("create b")
		result := l.ends(interlock.Failed, l.plan(things(thing{Name: "b", Port: "80"})), interlock.TrafficGap)
		equal(l, "former", fmt.Sprint(result.Former(idOf("a"))), "["+old.id+"]")
	})
}

// slowly makes every step take a second, so that a run's time shows what overlapped.
func (l *lab) slowly(then func(provider.Env)) {
	l.mem.onStep = func(_ context.Context, env provider.Env, _ string) error {
		time.Sleep(time.Second)
		then(env)
		return nil
	}
}

func TestLocksAndParallelismBoundWhatOverlaps(t *testing.T) {
	for name, c := range map[string]struct {
		shared, serialize bool
		want              time.Duration
	}{
		"shared":     {true, false, 2 * time.Second},
		"exclusive":  {false, false, 6 * time.Second},
		"serialized": {true, true, 4 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, func(l *lab) {
				l.mem.onDescribe = func(_ provider.Planning, o *provider.Object) {
					o.Paths[0][0].Locks = []provider.Lock{{Key: "profile", Shared: c.shared}}
				}
				l.slowly(func(env provider.Env) {
					if c.serialize {
						env.Serialize("profile")
					}
				})
				start := time.Now()
				_, _ = l.applyWith(l.plan(many(6, "")), &interlock.ApplyOptions{Parallelism: 3}, interlock.Converged)
				equal(l, "time", time.Since(start), c.want)
			})
		})
	}
}

func TestABatchHoldsTheLocksOfAllItsSteps(t *testing.T) {
	inLab(t, func(l *lab) {
		l.mem.onDescribe = func(_ provider.Planning, o *provider.Object) {
			step := &o.Paths[0][0]
			if o.Key.Name != "t0" {
				step.Locks = []provider.Lock{{Key: "profile"}}
			}
			if o.Key.Name != "t2" {
				step.Batch = "create both"
			}
		}
		l.slowly(func(provider.Env) {})
		start := time.Now()
		l.apply(l.plan(many(3, "")))
		equal(l, "time", time.Since(start), 2*time.Second)
	})
}

func TestAppliesOfOneStackTakeTurns(t *testing.T) {
	inLab(t, func(l *lab) {
		stack, plan := l.stack(), l.plan(tower())
		l.slowly(func(provider.Env) {})
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				if _, err := stack.Apply(l.ctx, plan, nil); err != nil {
					l.Error(err)
				}
			})
		}
		synctest.Wait()
		impatient, cancel := context.WithTimeout(l.ctx, time.Second)
		defer cancel()
		result, err := stack.Apply(impatient, plan, nil)
		equal(l, "status of one that gave up", result.Status, interlock.Pending)
		l.wantText(err, "stack shop in the memory of mem")
		group.Wait()
		l.wantSteps("create base", "await base", "create middle", "create top")
	})
}

func TestApplyReturnsOnlyAfterItsLastEvent(t *testing.T) {
	inLab(t, func(l *lab) {
		var states []executor.State
		l.at("create a", func(context.Context, provider.Env) error { panic("boom") })
		_, err := l.applyWith(l.plan(things(thing{Name: "a"})), &interlock.ApplyOptions{OnEvent: func(e interlock.Event) {
			time.Sleep(time.Hour)
			states = append(states, e.State)
		}}, interlock.Failed)
		equal(l, "states", fmt.Sprint(states), "[ready running failed]")
		equal(l, "panic", as[*executor.PanicError](l, err).Value, "boom")
	})
}
