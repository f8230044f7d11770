package lock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/interlock/interlock/retry"
)

// A term is counted from before the request that started it, so the store's count ends later
// than ours. Its last quarter is the margin in which the holder's work must stop.
func renewAfter(term time.Duration) time.Duration { return term / 4 }
func trustFor(term time.Duration) time.Duration   { return term - term/4 }

// attemptLimit leaves time for a second renewal after one that hangs.
func attemptLimit(term time.Duration) time.Duration { return term / 4 }

// Held is a lock whose lease is being renewed. It is safe for concurrent use.
type Held struct {
	key      string
	lease    Lease
	previous string
	ctx      context.Context
	end      context.CancelCauseFunc
	// turn has a value when nobody is using the lease. It guards released.
	turn     chan struct{}
	released bool
}

func hold(key string, lease Lease, term time.Duration, since time.Time) *Held {
	h := &Held{key: key, lease: lease, previous: lease.Previous(), turn: make(chan struct{}, 1)}
	h.ctx, h.end = context.WithCancelCause(context.Background())
	go func() {
		h.keep(term, since)
		h.turn <- struct{}{}
	}()
	return h
}

// Context is for the work that needs the lock. It is not derived from Acquire's. It ends with
// a cause that matches [ErrLost] when the lease is lost, or could not be renewed and has a
// quarter of its term left, and with [context.Canceled] on Release.
func (h *Held) Context() context.Context { return h.ctx }

// Previous is the ID of the last holder before this one, as [Lease.Previous] gives it.
func (h *Held) Previous() string { return h.previous }

// Release stops the renewals and frees the key, unless it is another's by now. No goroutine
// outlives it. After an error it may be called again, or the lease left to run out; after a
// success it does nothing. Give it a context that has not ended.
func (h *Held) Release(ctx context.Context) error {
	h.end(context.Canceled)
	<-h.turn
	defer func() { h.turn <- struct{}{} }()
	if h.released {
		return nil
	}
	if err := h.lease.Release(ctx); err != nil && !errors.Is(err, ErrLost) {
		return err
	}
	h.released = true
	return nil
}

// keep renews the lease until h.ctx ends.
func (h *Held) keep(term time.Duration, since time.Time) {
	for retry.Sleep(h.ctx, time.Until(since.Add(renewAfter(term)))) == nil {
		deadline := since.Add(trustFor(term))
		// The work is stopped in time even by a store that overruns its context.
		overrun := time.AfterFunc(time.Until(deadline)+term/50, func() { h.lose(context.DeadlineExceeded) })
		since = time.Now()
		err := renew(h.ctx, h.lease, term, deadline)
		overrun.Stop()
		if err != nil {
			h.lose(err)
		}
	}
}

// lose does nothing once h.ctx has ended.
func (h *Held) lose(err error) {
	if errors.Is(err, ErrLost) {
		h.end(fmt.Errorf("lock %q: %w", h.key, err))
		return
	}
	// The failure is given as text, or its timeout would pass for one of the caller's own.
	h.end(fmt.Errorf("lock %q: %w: its lease could not be renewed in time: %v", h.key, ErrLost, err))
}

// renew tries until the deadline. Only ErrLost is final: even a refusal may pass, as when
// credentials are being refreshed.
func renew(ctx context.Context, lease Lease, term time.Duration, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	policy := retry.Policy{Name: "RenewLock", Initial: term / 60, Max: term / 15, Limit: term, Classify: func(err error) retry.Verdict {
		if errors.Is(err, ErrLost) {
			return retry.Verdict{Class: retry.Permanent}
		}
		return retry.Verdict{Class: retry.Transient}
	}}
	return retry.Do(ctx, policy, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, attemptLimit(term))
		defer cancel()
		return lease.Renew(ctx)
	})
}
