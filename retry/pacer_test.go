package retry_test

import (
	"context"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/retry"
)

// interval measures the time between tokens, once the bucket is empty.
func interval(t *testing.T, p *retry.Pacer, want time.Duration) {
	t.Helper()
	wantErr(t, p.Wait(t.Context()), nil)
	began := time.Now()
	wantErr(t, p.Wait(t.Context()), nil)
	wantElapsed(t, began, want)
}

func TestPacer(t *testing.T) {
	bubble(t, "a burst, then the rate, across goroutines", func(t *testing.T) {
		policy, began := retry.Policy{Pacer: retry.NewPacer(2, 10)}, time.Now()
		var wg sync.WaitGroup
		for range 30 {
			wg.Go(func() { wantErr(t, retry.Do(t.Context(), policy, play(nil).op), nil) })
		}
		wg.Wait()
		wantElapsed(t, began, 10*sec)
	})
	bubble(t, "slows to a floor, and recovers to its rate", func(t *testing.T) {
		policy := retry.Policy{Classify: classify, Pacer: retry.NewPacer(1, 1), Max: 1}
		wantErr(t, retry.Do(t.Context(), policy, play(append(slices.Repeat([]error{errThrottled}, 9), errStop)...).op), errStop)
		interval(t, policy.Pacer, 16*sec)
		for range 30 {
			wantErr(t, retry.Do(t.Context(), policy, play(nil).op), nil)
		}
		interval(t, policy.Pacer, sec)
	})
	bubble(t, "throttles at one moment empty it and halve it once", func(t *testing.T) {
		policy := retry.Policy{Classify: classify, Pacer: retry.NewPacer(1, 50), Max: 1}
		var wg sync.WaitGroup
		for range 5 {
			wg.Go(func() {
				s := play(errThrottled, errStop)
				wantErr(t, retry.Do(t.Context(), policy, func(ctx context.Context) error { time.Sleep(sec); return s.op(ctx) }), errStop)
			})
		}
		wg.Wait()
		interval(t, policy.Pacer, 2*sec)
	})
	bubble(t, "a near deadline ends as itself, and returns the token", func(t *testing.T) {
		p, began := retry.NewPacer(0.1, 0), time.Now()
		wantErr(t, p.Wait(t.Context()), nil)
		wantErr(t, p.Wait(cancelAt(t, 3*sec)), context.DeadlineExceeded)
		wantElapsed(t, began, 3*sec)
		wantErr(t, p.Wait(t.Context()), nil)
		wantElapsed(t, began, 10*sec)
	})
	bubble(t, "no limit", func(t *testing.T) {
		for _, p := range []*retry.Pacer{nil, {}, retry.NewPacer(0, 1), retry.NewPacer(math.NaN(), 1), retry.NewPacer(math.Inf(1), 1)} {
			wantErr(t, retry.Do(t.Context(), retry.Policy{Classify: classify, Pacer: p}, play(errThrottled, nil).op), nil)
			interval(t, p, 0)
		}
	})
}
