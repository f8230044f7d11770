package record

import (
	"context"
	"errors"
	"time"

	"github.com/interlock/interlock/retry"
)

const (
	// RequestLimit bounds one request to a service, well within the default term.
	RequestLimit = 10 * time.Second
	// undoLimit is how long a caller that has given up is kept.
	undoLimit = 5 * time.Second
)

// ErrChanged says that a write's condition failed. An earlier attempt at the same write,
// whose reply was lost, may be the cause.
var ErrChanged = errors.New("its record keeps changing")

// Race repeats a round of reading and writing for as long as it ends in ErrChanged.
func Race(ctx context.Context, round func(context.Context) error) error {
	return retry.Do(ctx, retry.Policy{
		Name: "ChangeLock", Initial: 10 * time.Millisecond, Max: time.Second, Limit: time.Minute,
		Classify: func(err error) retry.Verdict {
			if errors.Is(err, ErrChanged) {
				return retry.Verdict{Class: retry.Transient}
			}
			return retry.Verdict{Class: retry.Permanent}
		},
	}, round)
}

// Undo releases what a failed TryLock may have taken, even if ctx has ended. If that fails
// too, the lease runs out.
func Undo(ctx context.Context, release func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoLimit)
	defer cancel()
	_ = release(ctx)
}
