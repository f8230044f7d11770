package retry_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock/retry"
)

func TestPoll(t *testing.T) {
	never := func(context.Context) (bool, error) { return false, nil }
	bubble(t, "checks at once, then ever more slowly", func(t *testing.T) {
		s := play(nil)
		wantErr(t, retry.Poll(t.Context(), retry.Polling{Initial: 4 * sec, Max: 10 * sec}, func(ctx context.Context) (bool, error) {
			err := s.op(ctx)
			return len(s.calls) == 6, err
		}), nil)
		if want := []time.Duration{0, 4 * sec, 10 * sec, 19 * sec, 29 * sec, 39 * sec}; !slices.Equal(s.calls, want) {
			t.Errorf("checked at %v, want %v", s.calls, want)
		}
	})
	bubble(t, "goes on for hours at the default intervals", func(t *testing.T) {
		s := play(nil)
		err := retry.Poll(cancelAt(t, 3*time.Hour), retry.Polling{}, func(ctx context.Context) (bool, error) { return false, s.op(ctx) })
		wantErr(t, err, context.DeadlineExceeded, errStop)
		if n := len(s.calls); s.calls[1] != sec/4 || s.calls[n-1]-s.calls[n-2] != 15*sec || errors.Is(err, retry.ErrDeadline) {
			t.Errorf("got %v after checks at %v", err, s.calls)
		}
	})
	bubble(t, "an error ends it", func(t *testing.T) {
		if err := retry.Poll(t.Context(), retry.Polling{}, func(context.Context) (bool, error) { return true, errStop }); err != errStop {
			t.Errorf("got %v", err)
		}
	})
	bubble(t, "deadline", func(t *testing.T) {
		began := time.Now()
		wantErr(t, retry.Poll(t.Context(), retry.Polling{Deadline: time.Minute}, never), retry.ErrDeadline)
		wantElapsed(t, began, time.Minute)
	})
	bubble(t, "deadline during a check", func(t *testing.T) {
		s := play(errTransient)
		wantErr(t, retry.Poll(t.Context(), retry.Polling{Deadline: time.Minute}, func(ctx context.Context) (bool, error) {
			return false, retry.Do(ctx, retry.Policy{}, s.op)
		}), retry.ErrDeadline, errTransient)
		wantElapsed(t, s.began, time.Minute)
	})
}

func TestSleep(t *testing.T) {
	bubble(t, "until the time or the context ends", func(t *testing.T) {
		began, ctx := time.Now(), cancelAt(t, 3*sec)
		wantErr(t, retry.Sleep(ctx, sec), nil)
		wantElapsed(t, began, sec)
		wantErr(t, retry.Sleep(ctx, time.Hour), context.DeadlineExceeded, errStop)
		wantErr(t, retry.Sleep(ctx, 0), errStop)
		wantElapsed(t, began, 3*sec)
	})
}
