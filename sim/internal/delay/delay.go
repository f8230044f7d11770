// Package delay holds up the calls that a simulator serves.
package delay

import (
	"context"
	"time"
)

// Wait lets d pass, and returns the context's error if that has ended by then.
func Wait(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-ctx.Done():
		case <-timer.C:
		}
	}
	return ctx.Err()
}
