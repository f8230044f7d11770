package retry_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/retry"
)

const sec = time.Second

var errStop = errors.New("operator stopped the run")

// fault is an error that carries its own verdict. Any other is permanent.
type fault retry.Verdict

func (f fault) Error() string { return "fault hunter2" }

var (
	errTransient error = fault{Class: retry.Transient}
	errThrottled error = fault{Class: retry.Throttled}
	errLagging   error = fault{Class: retry.Lagging}
)

func classify(err error) retry.Verdict {
	f, _ := errors.AsType[fault](err)
	return retry.Verdict(f)
}

func bubble(t *testing.T, name string, f func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

// script returns its errors in turn, repeats the last, and notes each call's time.
type script struct {
	errs  []error
	began time.Time
	calls []time.Duration
}

func play(errs ...error) *script { return &script{errs: errs, began: time.Now()} }

func (s *script) op(context.Context) error {
	s.calls = append(s.calls, time.Since(s.began))
	return s.errs[min(len(s.calls), len(s.errs))-1]
}

func cancelAt(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeoutCause(t.Context(), d, errStop)
	t.Cleanup(cancel)
	return ctx
}

func wantErr(t *testing.T, err error, wants ...error) {
	t.Helper()
	for _, want := range wants {
		if !errors.Is(err, want) {
			t.Errorf("error %v does not match %v", err, want)
		}
	}
}

func wantElapsed(t *testing.T, since time.Time, want time.Duration) {
	t.Helper()
	if got := time.Since(since); (got - want).Abs() > time.Microsecond {
		t.Errorf("took %s, want %s", got, want)
	}
}

func TestDo(t *testing.T) {
	policy := retry.Policy{Classify: classify}
	bubble(t, "a permanent error comes back as it is", func(t *testing.T) {
		s := play(errTransient, errThrottled, errLagging, errStop)
		if err := retry.Do(t.Context(), policy, s.op); err != errStop || len(s.calls) != 4 {
			t.Errorf("got %v after %d calls", err, len(s.calls))
		}
	})
	bubble(t, "pauses double, with jitter, within Max", func(t *testing.T) {
		s := play(append(slices.Repeat([]error{errStop}, 25), nil)...)
		wantErr(t, retry.Do(t.Context(), retry.Policy{}, s.op), nil)
		distinct := map[time.Duration]bool{}
		for i := range 25 {
			pause, base := s.calls[i+1]-s.calls[i], 250*time.Millisecond<<i
			if pause < min(base/2, 6*sec) || pause > min(base*3/2+1, 20*sec) {
				t.Errorf("pause %d is %s", i, pause)
			}
			distinct[pause] = true
		}
		if len(distinct) < 20 {
			t.Errorf("only %d distinct pauses", len(distinct))
		}
	})
	bubble(t, "Retry-After is honoured above Max", func(t *testing.T) {
		s := play(fault{retry.Throttled, 5 * time.Minute}, nil)
		wantErr(t, retry.Do(t.Context(), policy, s.op), nil)
		wantElapsed(t, s.began, 5*time.Minute)
	})
	bubble(t, "Retry-After past the limit ends at once", func(t *testing.T) {
		s := play(fault{retry.Throttled, time.Hour}, nil)
		err := retry.Do(t.Context(), policy, s.op)
		if want := "gave up after 1 attempt over 0s (asked to wait 1h0m0s more): fault hunter2"; fmt.Sprint(err) != want {
			t.Errorf("error = %v, want %s", err, want)
		}
	})
	bubble(t, "a slow first attempt gets a second", func(t *testing.T) {
		s := play(errLagging, nil)
		wantErr(t, retry.Do(t.Context(), policy, func(ctx context.Context) error { time.Sleep(time.Hour); return s.op(ctx) }), nil)
	})
	bubble(t, "Value gives only a successful result", func(t *testing.T) {
		for last, want := range map[error]int{nil: 2, errStop: 0} {
			s := play(errTransient, last)
			got, err := retry.Value(t.Context(), policy, func(ctx context.Context) (int, error) {
				err := s.op(ctx)
				return len(s.calls), err
			})
			if got != want || err != last {
				t.Errorf("Value = %d, %v; want %d, %v", got, err, want, last)
			}
		}
	})
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		policy retry.Policy
		errs   []error
		want   time.Duration
	}{
		"transient":                 {errs: []error{errTransient}, want: 10 * time.Minute},
		"throttled shares Limit":    {errs: []error{errTransient, errThrottled}, want: 10 * time.Minute},
		"lagging":                   {errs: []error{errLagging}, want: 2 * time.Minute},
		"beyond backoff's own stop": {retry.Policy{Limit: time.Hour}, []error{errTransient}, time.Hour},
		"LagLimit above Limit":      {retry.Policy{Limit: sec, LagLimit: time.Hour}, []error{errLagging}, time.Hour},
		"throttling spares the lag": {errs: []error{fault{retry.Throttled, 5 * time.Minute}, errLagging}, want: 7 * time.Minute},
	} {
		bubble(t, name, func(t *testing.T) {
			s := play(c.errs...)
			c.policy.Classify = classify
			err := retry.Do(t.Context(), c.policy, s.op)
			wantErr(t, err, c.errs[len(c.errs)-1])
			e, ok := errors.AsType[*retry.ExhaustedError](err)
			if !ok || e.Elapsed != c.want || !strings.Contains(e.Error(), fmt.Sprintf("%d attempts over %s", len(s.calls), c.want)) {
				t.Errorf("error = %v, want exhaustion after %s", err, c.want)
			}
		})
	}
}

func TestCancel(t *testing.T) {
	policy := retry.Policy{Classify: classify}
	bubble(t, "before the first attempt", func(t *testing.T) {
		wantErr(t, retry.Do(cancelAt(t, 0), policy, play(nil).op), context.DeadlineExceeded, errStop)
	})
	bubble(t, "in a pause", func(t *testing.T) {
		s := play(errTransient)
		wantErr(t, retry.Do(cancelAt(t, time.Minute), policy, s.op), context.DeadlineExceeded, errStop, errTransient)
		wantElapsed(t, s.began, time.Minute)
	})
	bubble(t, "in an attempt", func(t *testing.T) {
		s := play(errTransient, nil)
		err := retry.Do(cancelAt(t, time.Minute), policy, func(ctx context.Context) error {
			if err := s.op(ctx); err != nil {
				return err
			}
			<-ctx.Done()
			return ctx.Err()
		})
		wantErr(t, err, context.DeadlineExceeded, errStop, errTransient)
	})
	bubble(t, "in the pacer", func(t *testing.T) {
		paced := policy
		paced.Pacer = retry.NewPacer(0.001, 1)
		wantErr(t, retry.Do(cancelAt(t, time.Minute), paced, play(errTransient).op), context.DeadlineExceeded, errTransient)
	})
	bubble(t, "an attempt's own timeout is retried", func(t *testing.T) {
		wantErr(t, retry.Do(t.Context(), retry.Policy{}, play(context.DeadlineExceeded, nil).op), nil)
	})
}

func TestClassString(t *testing.T) {
	got := fmt.Sprint(retry.Permanent, retry.Transient, retry.Throttled, retry.Lagging, retry.Class(9))
	if want := "permanent transient throttled lagging Class(9)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
