package lock_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/lock/internal/locktest"
)

// storeFunc is a function as a Store.
type storeFunc func(context.Context, lock.Holder, time.Duration) (lock.Lease, error)

func (f storeFunc) TryLock(ctx context.Context, _ string, holder lock.Holder, term time.Duration) (lock.Lease, error) {
	return f(ctx, holder, term)
}

func TestAWaiterIsToldOfEachHolderOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		holders := []string{"", "ann", "ann", "", "ann", "bob", "bob", "ann"}
		store := storeFunc(func(context.Context, lock.Holder, time.Duration) (lock.Lease, error) {
			if len(holders) == 0 {
				return &script{}, nil
			}
			held := &lock.HeldError{Holder: lock.Holder{ID: holders[0]}}
			holders = holders[1:]
			return nil, fmt.Errorf("wrapped: %w", held)
		})
		var told []string
		held, err := lock.Acquire(t.Context(), store, "key", &lock.Options{OnWait: func(e *lock.HeldError) { told = append(told, e.Holder.ID) }})
		locktest.Must(t, err)
		locktest.Must(t, held.Release(t.Context()))
		if want := []string{"", "ann", "bob", "ann"}; !slices.Equal(told, want) {
			t.Errorf("told of %q, want %q", told, want)
		}
	})
}

func TestAWaitThatEndsSaysWhoAndWhy(t *testing.T) {
	for _, hangs := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			tries, busy := 0, &lock.HeldError{Key: "key", Holder: lock.Holder{ID: "1", Name: "ann", Since: time.Now()}}
			store := storeFunc(func(ctx context.Context, _ lock.Holder, _ time.Duration) (lock.Lease, error) {
				if tries++; hangs && tries > 1 {
					<-ctx.Done()
					return nil, errors.New("no reply")
				}
				return nil, busy
			})
			late := errors.New("too late")
			ctx, cancel := context.WithTimeoutCause(t.Context(), time.Hour, late)
			defer cancel()
			_, err := lock.Acquire(ctx, store, "key", nil)
			locktest.WantError(t, err, `lock "key" is held by "ann" (run "1") since 2000-01-01T00:00:00Z`)
			if !errors.Is(err, busy) || !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, late) {
				t.Errorf("%v lacks the holder, the context's error or its cause", err)
			}
			if !hangs && (tries < 1800 || tries > 3610) {
				t.Errorf("%d tries in an hour, want one every second or two", tries)
			}
		})
	}
}

func TestAStoresErrorEndsTheWait(t *testing.T) {
	denied := errors.New("denied")
	_, err := lock.Acquire(t.Context(), storeFunc(func(context.Context, lock.Holder, time.Duration) (lock.Lease, error) { return nil, denied }), "key", nil)
	if !errors.Is(err, denied) {
		t.Errorf("got %v", err)
	}
	_, err = lock.Acquire(t.Context(), nil, "key", nil)
	locktest.WantError(t, err, "a store is required")
}

func TestDefaults(t *testing.T) {
	ids := map[string]bool{"": true}
	store := storeFunc(func(_ context.Context, holder lock.Holder, term time.Duration) (lock.Lease, error) {
		if ids[holder.ID] || term != time.Minute || holder.Since.IsZero() {
			t.Errorf("%+v asks for %v", holder, term)
		}
		ids[holder.ID] = true
		locktest.WantError(t, &lock.HeldError{Holder: holder}, "@", fmt.Sprint("process ", os.Getpid()))
		return &script{}, nil
	})
	shared := &lock.Options{}
	for _, options := range []*lock.Options{nil, shared, shared} {
		held, err := lock.Acquire(t.Context(), store, "key", options)
		locktest.Must(t, err)
		locktest.Must(t, held.Release(t.Context()))
	}
}

func TestALeaseThatCameLateIsConfirmed(t *testing.T) {
	for _, outcome := range []error{nil, lock.ErrLost} {
		synctest.Test(t, func(t *testing.T) {
			lease := &script{renew: func(context.Context) error { return outcome }}
			held, err := lock.Acquire(t.Context(), storeFunc(func(context.Context, lock.Holder, time.Duration) (lock.Lease, error) {
				time.Sleep(2 * time.Minute)
				return lease, nil
			}), "key", nil)
			if !errors.Is(err, outcome) {
				t.Fatalf("got %v, want %v", err, outcome)
			}
			if err == nil {
				time.Sleep(time.Hour)
				locktest.Must(t, errors.Join(held.Context().Err(), held.Release(t.Context())))
			}
			if lease.releases != 1 {
				t.Errorf("%d releases", lease.releases)
			}
		})
	}
}
