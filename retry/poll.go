package retry

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrDeadline is matched by the error of a [Poll] whose own Deadline ran out.
var ErrDeadline = errors.New("polling deadline passed")

// Polling says how often to check a condition, and for how long.
type Polling struct {
	// The interval grows by half each time, from Initial (250ms) to Max (15s).
	Initial, Max time.Duration
	// Deadline bounds the whole poll, including a check in progress. Zero leaves
	// that to the context.
	Deadline time.Duration
}

// Poll calls check at once, and then at growing intervals until it reports done
// or an error. It does not retry errors: call [Do] inside check for that.
func Poll(ctx context.Context, p Polling, check func(ctx context.Context) (done bool, err error)) error {
	bounded := ctx
	if p.Deadline != 0 {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, p.Deadline)
		defer cancel()
	}
	intervals := pauses(orDefault(p.Initial, defaultInitial), orDefault(p.Max, max(defaultPollMax, p.Initial)), 1.5, 0)
	var failure error
	for bounded.Err() == nil {
		done, err := check(bounded)
		if err != nil && bounded.Err() != nil {
			failure = err
			break
		}
		if done || err != nil {
			return err
		}
		if Sleep(bounded, intervals.NextBackOff()) != nil {
			break
		}
	}
	why := ended(ctx)
	if why == nil {
		why = fmt.Errorf("%w after %s", ErrDeadline, p.Deadline)
	}
	if failure == nil {
		return why
	}
	return both(why, failure)
}

// Sleep pauses for d. If ctx ends first, or has already ended, it returns an
// error that matches the context's error and its cause.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ended(ctx)
}
