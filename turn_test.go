package interlock_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/provider"
)

const (
	shopLock   = "stack shop in the memory of mem"
	commonLock = "the common ground"
)

// run is an Apply that goes on in the background.
type run struct {
	done   chan struct{}
	result *interlock.Result
	err    error
	took   time.Duration
}

func (l *lab) start(stack *interlock.Stack, plan *interlock.Plan, options *interlock.ApplyOptions) *run {
	r, began := &run{done: make(chan struct{})}, time.Now()
	go func() {
		defer close(r.done)
		r.result, r.err = stack.Apply(l.ctx, plan, options)
		r.took = time.Since(began)
	}()
	synctest.Wait()
	return r
}

// startAs applies Specs as another process would, under a stack's name.
func (l *lab) startAs(name string, options *interlock.ApplyOptions, specs ...provider.Spec) *run {
	l.Helper()
	l.config.Name = name
	return l.start(l.stack(), l.plan(specs...), options)
}

func (l *lab) await(want interlock.Status, runs ...*run) {
	l.Helper()
	for _, r := range runs {
		<-r.done
	}
	for _, r := range runs {
		if r.result.Status != want {
			l.Fatalf("status = %s, want %s; error = %v", r.result.Status, want, r.err)
		}
	}
}

// taking makes the named steps take time.
func (l *lab) taking(times map[string]time.Duration) {
	l.mem.onStep = func(ctx context.Context, _ provider.Env, step string) error {
		select {
		case <-time.After(times[step]):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// onCommonGround puts every thing under one shared lock, and lets waits be long.
func (l *lab) onCommonGround() {
	l.config.Locks = new(lock.Memory)
	l.mem.onDescribe = func(_ provider.Planning, o *provider.Object) {
		o.SharedLock = commonLock
		for _, path := range o.Paths {
			for i := range path {
				path[i].Deadline = 0
			}
		}
	}
}

func TestTwoProcessesTakeTurnsAtAStackOnlyWithAStore(t *testing.T) {
	for want, store := range map[int]lock.Store{1: new(lock.Memory), 2: nil} {
		t.Run(fmt.Sprint(store != nil), func(t *testing.T) {
			inLab(t, func(l *lab) {
				l.config.Locks = store
				l.taking(map[string]time.Duration{"create a": time.Hour})
				plan := l.plan(things(thing{Name: "a"}))
				l.await(interlock.Converged, l.start(l.stack(), plan, nil), l.start(l.stack(), plan, nil))
				equal(l, "things made", len(l.mem.list()), want)
			})
		})
	}
}

func TestAWaiterIsToldWhoHoldsTheLockAndSinceWhen(t *testing.T) {
	inLab(t, func(l *lab) {
		l.config.Locks = new(lock.Memory)
		l.taking(map[string]time.Duration{"create a": time.Hour})
		began, a := time.Now(), things(thing{Name: "a"})
		first := l.startAs("shop", &interlock.ApplyOptions{Who: "the nightly deploy"}, a)
		time.Sleep(time.Minute)

		var told []*lock.HeldError
		second := l.startAs("shop", &interlock.ApplyOptions{LockTimeout: 10 * time.Minute, OnLockWait: func(e *lock.HeldError) { told = append(told, e) }}, a)
		l.await(interlock.Pending, second)
		equal(l, "the wait", second.took, 10*time.Minute)
		equal(l, "ErrPending", errors.Is(second.err, interlock.ErrPending), true)
		equal(l, "calls of OnLockWait", len(told), 1)
		for _, held := range append(told, as[*lock.HeldError](l, second.err)) {
			if held.Key != shopLock || held.Holder.Name != "the nightly deploy" || !held.Holder.Since.Equal(began) {
				l.Errorf("told that %v", held)
			}
		}
		l.await(interlock.Converged, first)
		l.wantSteps("create a")
	})
}

func TestTheLockOfADeadRunRunsOut(t *testing.T) {
	inLab(t, func(l *lab) {
		l.config.Locks = new(lock.Memory)
		_, err := l.config.Locks.TryLock(l.ctx, shopLock, lock.Holder{ID: "dead"}, time.Minute)
		l.must(err)
		r := l.startAs("shop", nil, things(thing{Name: "a"}))
		l.await(interlock.Converged, r)
		if r.took < time.Minute || r.took > time.Minute+5*time.Second {
			l.Errorf("the run took %s, want just over a minute", r.took)
		}
	})
}

// unreliable is a store that can lose one key's lease, or be slow or out of reach.
type unreliable struct {
	lock.Memory
	losing  atomic.Pointer[string]
	denied  error
	latency time.Duration
}

type unreliableLease struct {
	lock.Lease
	store *unreliable
	key   string
}

func (s *unreliable) TryLock(ctx context.Context, key string, holder lock.Holder, term time.Duration) (lock.Lease, error) {
	if s.denied != nil {
		return nil, s.denied
	}
	time.Sleep(s.latency)
	lease, err := s.Memory.TryLock(ctx, key, holder, term)
	return unreliableLease{lease, s, key}, err
}

func (l unreliableLease) Renew(ctx context.Context) error {
	if lost := l.store.losing.Load(); lost != nil && *lost == l.key {
		return lock.ErrLost
	}
	return l.Lease.Renew(ctx)
}

func TestLosingALockStopsTheRunWithNoGrace(t *testing.T) {
	for _, key := range []string{shopLock, commonLock} {
		t.Run(key, func(t *testing.T) {
			inLab(t, func(l *lab) {
				l.onCommonGround()
				store := new(unreliable)
				l.config.Locks = store
				l.taking(map[string]time.Duration{"create a": 6 * time.Minute})
				specs := things(thing{Name: "a"}, thing{Name: "b", Value: idOf("a")})
				r := l.startAs("shop", nil, specs)
				time.Sleep(5 * time.Minute)
				store.losing.Store(&key)
				l.await(interlock.Failed, r)
				if !errors.Is(r.err, lock.ErrLost) || errors.Is(r.err, interlock.ErrPending) {
					l.Errorf("error = %v", r.err)
				}
				l.wantText(r.err, key)
				l.wantSteps()
				store.losing.Store(nil)
				l.converge(specs)
			})
		})
	}
}

func TestAStoreThatFailsStopsTheRunBeforeAnyWrite(t *testing.T) {
	inLab(t, func(l *lab) {
		l.config.Locks = &unreliable{denied: errBoom}
		equal(l, "the cause", errors.Is(l.refuses(l.plan(things(thing{Name: "a"})), nil), errBoom), true)
	})
}

func TestStacksOnCommonGroundWriteInTurn(t *testing.T) {
	for name, want := range map[string][]string{"locked": {"create slow", "create quick"}, "unlocked": {"create quick", "create slow"}} {
		t.Run(name, func(t *testing.T) {
			inLab(t, func(l *lab) {
				if l.onCommonGround(); name == "unlocked" {
					l.mem.onDescribe = nil
				}
				l.taking(map[string]time.Duration{"create slow": time.Hour})
				l.await(interlock.Converged, l.startAs("shop", nil, things(thing{Name: "slow"})), l.startAs("blog", nil, things(thing{Name: "quick"})))
				l.wantSteps(want...)
			})
		})
	}
}

// waitingForACertificate starts a run that writes, waits for half an hour and writes again. It counts the plans made from then on.
func (l *lab) waitingForACertificate() (*run, *atomic.Int32) {
	l.onCommonGround()
	l.taking(map[string]time.Duration{"await certificate": 30 * time.Minute})
	r := l.startAs("shop", nil, things(thing{Name: "certificate", Slow: true}, thing{Name: "site", Value: idOf("certificate")}))
	time.Sleep(time.Minute)
	plans := new(atomic.Int32)
	l.mem.onObserve = func(context.Context) error { plans.Add(1); return nil }
	return r, plans
}

func TestOneStacksCertificateDoesNotBlockAnothersHotfix(t *testing.T) {
	inLab(t, func(l *lab) {
		waiting, plans := l.waitingForACertificate()
		hotfix := l.startAs("blog", nil, things(thing{Name: "hotfix"}))
		l.await(interlock.Converged, hotfix)
		equal(l, "the hotfix's wait", hotfix.took, 0)
		plans.Store(0)
		l.await(interlock.Converged, waiting)
		equal(l, "plans after the wait", plans.Load(), 1)
		equal(l, "steps in the result", len(waiting.result.Steps), 3)
		l.wantSteps("create certificate", "create hotfix", "await certificate", "create site")
	})
}

func TestARunThatNobodyOvertookDoesNotPlanAgain(t *testing.T) {
	inLab(t, func(l *lab) {
		waiting, plans := l.waitingForACertificate()
		l.await(interlock.Converged, waiting)
		equal(l, "plans after the wait", plans.Load(), 0)
	})
}

func TestARunThatWasOvertakenStopsIfItsPlanNoLongerHolds(t *testing.T) {
	inLab(t, func(l *lab) {
		waiting, _ := l.waitingForACertificate()
		l.await(interlock.Converged, l.startAs("blog", nil, things(thing{Name: "hotfix"})))
		l.mem.edit(l.mem.find("certificate").id, func(r *record) { r.port = "80" })
		l.await(interlock.Failed, waiting)
		l.wantText(as[*interlock.StalePlanError](l, waiting.err), "Port: 80")
		l.wantSteps("create certificate", "create hotfix", "await certificate")
	})
}

func TestASharedLockIsKeptWhileASlotLiesOpen(t *testing.T) {
	inLab(t, func(l *lab) {
		l.onCommonGround()
		l.given(things(thing{Name: "old", Port: "80"}))
		shared := l.mem.onDescribe
		l.mem.onDescribe = func(p provider.Planning, o *provider.Object) {
			if o.Key.Name != "new" { // so that only the open slot keeps the lock
				shared(p, o)
			}
		}
		l.taking(map[string]time.Duration{"create new": 10 * time.Minute})
		moving := l.startAs("shop", allow(interlock.TrafficGap, interlock.Outage), things(thing{Name: "new", Port: "80"}))
		time.Sleep(5 * time.Minute)
		l.await(interlock.Converged, moving, l.startAs("blog", nil, things(thing{Name: "other"})))
		l.wantSteps("delete old", "create new", "create other")
	})
}

func TestOneStackIsSafeForConcurrentUse(t *testing.T) {
	inLab(t, func(l *lab) {
		stack, specs := l.stack(), things(thing{Name: "a", Slow: true}, thing{Name: "b", Value: idOf("a")})
		l.taking(map[string]time.Duration{"create a": time.Second, "create b": time.Second})
		errs := make([]error, 16)
		var all sync.WaitGroup
		for i := range errs {
			all.Go(func() {
				time.Sleep(time.Duration(i/4) * 700 * time.Millisecond)
				plan, err := stack.Plan(l.ctx, specs)
				if err == nil {
					_, err = stack.Apply(l.ctx, plan, nil)
				}
				errs[i] = errors.Join(err, stack.Validate(specs))
			})
		}
		all.Wait()
		l.must(errors.Join(errs...))
		equal(l, "steps", slices.Equal(l.journal.take(), []string{"create a", "await a", "create b"}), true)
	})
}

func TestLockTimeoutBoundsOnlyTheWaitForAHolder(t *testing.T) {
	inLab(t, func(l *lab) {
		l.config.Locks = &unreliable{latency: time.Second}
		l.taking(map[string]time.Duration{"create a": time.Hour})
		impatient, a := &interlock.ApplyOptions{LockTimeout: time.Millisecond}, things(thing{Name: "a"})
		first := l.startAs("shop", impatient, a)
		time.Sleep(time.Minute)
		second := l.startAs("shop", impatient, a)
		l.await(interlock.Pending, second)
		l.wantText(second.err, "is held by", "LockTimeout", "apply again")
		l.await(interlock.Converged, first)
	})
}

func TestAWriteThatWaitsForALockDoesNotStartOnceTheContextHasEnded(t *testing.T) {
	inLab(t, func(l *lab) {
		background := l.ctx
		ctx, cancel := context.WithCancel(background)
		defer cancel()
		l.ctx = ctx
		waiting, _ := l.waitingForACertificate()
		l.ctx = background
		l.taking(map[string]time.Duration{"create hotfix": 31 * time.Minute})
		hotfix := l.startAs("blog", nil, things(thing{Name: "hotfix"}))
		time.Sleep(30 * time.Minute)
		cancel()
		l.await(interlock.Pending, waiting)
		equal(l, "the run's length", waiting.took, 31*time.Minute)
		l.await(interlock.Converged, hotfix)
		l.wantSteps("create certificate", "await certificate", "create hotfix")
	})
}

func TestASlotIsNotOpenedUntilItsTakersLockIsHeld(t *testing.T) {
	inLab(t, func(l *lab) {
		l.onCommonGround()
		l.given(things(thing{Name: "old", Port: "80"}))
		shared := l.mem.onDescribe
		l.mem.onDescribe = func(p provider.Planning, o *provider.Object) {
			if shared(p, o); o.Key.Name == "new" || o.Key.Name == "first" {
				o.SharedLock = "another ground"
			}
		}
		l.taking(map[string]time.Duration{"delete old": 10 * time.Minute})
		options := allow(interlock.TrafficGap, interlock.Outage)
		options.LockTimeout = time.Hour // so that a deadlock ends
		moving := l.startAs("shop", options, things(thing{Name: "new", Port: "80"}))
		time.Sleep(5 * time.Minute)
		other := l.startAs("blog", nil, things(thing{Name: "first"}, thing{Name: "second", Value: idOf("first")}))
		l.await(interlock.Converged, moving, other)
		l.wantSteps("delete old", "create new", "create first", "create second")
	})
}
