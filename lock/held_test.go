package lock_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/locktest"
)

// script is a lease whose calls succeed, unless it is told otherwise.
type script struct {
	renew, release func(context.Context) error
	releases       int
}

func (*script) Previous() string { return "" }

func (s *script) Renew(ctx context.Context) error {
	if s.renew == nil {
		return nil
	}
	return s.renew(ctx)
}

func (s *script) Release(ctx context.Context) error {
	if s.releases++; s.release == nil {
		return nil
	}
	return s.release(ctx)
}

// hold acquires the lease for a minute's term, with a context that has ended when it returns.
func (s *script) hold(t *testing.T) *lock.Held {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	held, err := lock.Acquire(ctx, storeFunc(func(context.Context, lock.Holder, time.Duration) (lock.Lease, error) { return s, nil }), "key", nil)
	locktest.Must(t, err)
	return held
}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestWorkStopsBeforeTheLeaseRunsOut(t *testing.T) {
	slowOnce := true
	for name, c := range map[string]struct {
		renew func(context.Context) error
		after time.Duration
		text  string
	}{
		"lost":    {func(context.Context) error { return lock.ErrLost }, 15 * time.Second, "was lost"},
		"failing": {func(context.Context) error { return errors.New("denied") }, 45 * time.Second, "denied"},
		"hanging": {hang, 45 * time.Second, "in time"},
		"deaf":    {func(context.Context) error { time.Sleep(time.Hour); return nil }, 46200 * time.Millisecond, "in time"},
		// The term is counted from the request at 15 s, and not from its reply.
		"slow, then hanging": {func(ctx context.Context) error {
			if !slowOnce {
				return hang(ctx)
			}
			slowOnce = false
			time.Sleep(10 * time.Second)
			return nil
		}, time.Minute, "in time"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, held := time.Now(), (&script{renew: c.renew}).hold(t)
			<-held.Context().Done()
			if got := time.Since(start); got != c.after {
				t.Errorf("%s: the work stopped after %v, want %v", name, got, c.after)
			}
			locktest.Must(t, held.Release(t.Context()))
			cause := context.Cause(held.Context())
			locktest.WantError(t, cause, `lock "key"`, c.text)
			if !errors.Is(cause, lock.ErrLost) || errors.Is(cause, context.DeadlineExceeded) {
				t.Errorf("%s: the cause is %v, want ErrLost alone", name, cause)
			}
		})
	}
}

func TestRenewalGetsOverAHangAndAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		held := (&script{renew: func(ctx context.Context) error {
			switch calls++; calls % 10 {
			case 1:
				return hang(ctx)
			case 2:
				return errors.New("busy")
			}
			return nil
		}}).hold(t)
		time.Sleep(time.Hour)
		locktest.Must(t, context.Cause(held.Context()))
		locktest.Must(t, held.Release(t.Context()))
		if calls < 200 || calls > 320 {
			t.Errorf("%d renewals in an hour, want about four a minute", calls)
		}
	})
}

// The bubble fails the test if a goroutine is left.
func TestReleaseStopsTheWorkAndTheRenewalFirstAndFreesOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var held *lock.Held
		renewing := false
		lease := &script{
			renew: func(ctx context.Context) error {
				renewing = true
				defer func() { time.Sleep(time.Second); renewing = false }()
				return hang(ctx)
			},
			release: func(context.Context) error {
				if cause := context.Cause(held.Context()); renewing || cause != context.Canceled {
					t.Errorf("freed with a renewal on its way (%t), or the cause %v", renewing, cause)
				}
				time.Sleep(time.Second)
				return nil
			},
		}
		held = lease.hold(t)
		time.Sleep(20 * time.Second)
		var all sync.WaitGroup
		for range 3 {
			all.Go(func() {
				if err := held.Release(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		if lease.releases != 1 {
			t.Errorf("%d releases", lease.releases)
		}
	})
}

func TestAFailedReleaseCanBeRepeated(t *testing.T) {
	failure := errors.New("busy")
	lease := &script{release: func(context.Context) error { return failure }}
	held := lease.hold(t)
	if err := held.Release(t.Context()); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	failure = nil
	if err := held.Release(t.Context()); err != nil || lease.releases != 2 {
		t.Errorf("got %v after %d releases", err, lease.releases)
	}
}
