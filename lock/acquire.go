package lock

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"time"

	"github.com/interlock/interlock/retry"
)

const (
	defaultTerm = time.Minute
	// A waiter's pause doubles between these two.
	firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
)

// Options adjusts [Acquire].
type Options struct {
	// ID is unique to one run, and random by default. Name is what waiters are told: by
	// default user@host and the process ID.
	ID, Name string
	// Term is how long a holder that died keeps others out. The default is a minute.
	Term time.Duration
	// OnWait is called when the key turns out to be held, and whenever the holder changes.
	OnWait func(*HeldError)
}

// Acquire waits for the key, and then renews the lease in the background until
// [Held.Release]. If ctx ends first, the error has both ctx's error and the last [*HeldError].
// Any other error of the store ends the wait. The options may be nil.
func Acquire(ctx context.Context, store Store, key string, options *Options) (*Held, error) {
	if store == nil {
		return nil, fmt.Errorf("taking lock %q: a store is required", key)
	}
	o := options.withDefaults()
	var last *HeldError
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		held, err := try(ctx, store, key, o)
		if err == nil {
			return held, nil
		}
		busy, isBusy := errors.AsType[*HeldError](err)
		if !isBusy {
			if ctx.Err() != nil {
				return nil, fmt.Errorf("%w (%w)", gaveUp(ctx, key, last), err)
			}
			return nil, err
		}
		// A key that is changing hands has no holder to name for a moment, which is not news.
		if last == nil || busy.Holder.ID != "" && busy.Holder.ID != last.Holder.ID {
			last = busy
			if o.OnWait != nil {
				o.OnWait(busy)
			}
		}
		// Jitter keeps waiters from asking in step. The loop's condition sees a cancellation.
		_ = retry.Sleep(ctx, pause/2+mathrand.N(pause/2))
	}
	return nil, gaveUp(ctx, key, last)
}

func try(ctx context.Context, store Store, key string, o Options) (*Held, error) {
	asked := time.Now()
	lease, err := store.TryLock(ctx, key, Holder{ID: o.ID, Name: o.Name, Since: asked.Round(0)}, o.Term)
	if err != nil {
		return nil, err
	}
	term := o.Term
	if granted, ok := lease.(Termed); ok && granted.Term() > 0 {
		term = granted.Term()
	}
	// After a slow TryLock, nobody knows how much of the term is left.
	if time.Since(asked) > renewAfter(term) {
		asked = time.Now()
		if err := renew(ctx, lease, term, asked.Add(trustFor(term))); err != nil {
			cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), attemptLimit(term))
			defer cancel()
			return nil, errors.Join(fmt.Errorf("confirming lock %q: %w", key, err), lease.Release(cleanup))
		}
	}
	return hold(key, lease, term, asked), nil
}

func gaveUp(ctx context.Context, key string, last *HeldError) error {
	err := ctx.Err()
	if cause := context.Cause(ctx); !errors.Is(err, cause) {
		err = fmt.Errorf("%w: %w", err, cause)
	}
	if last == nil {
		return fmt.Errorf("taking lock %q: %w", key, err)
	}
	return fmt.Errorf("%w, and the wait for it ended: %w", last, err)
}

func (o *Options) withDefaults() Options {
	var filled Options
	if o != nil {
		filled = *o
	}
	if filled.ID == "" {
		filled.ID = rand.Text()
	}
	if filled.Name == "" {
		host, _ := os.Hostname()
		user := cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), fmt.Sprint("uid", os.Getuid()))
		filled.Name = fmt.Sprintf("%s@%s, process %d", user, cmp.Or(host, "unknown"), os.Getpid())
	}
	if filled.Term <= 0 {
		filled.Term = defaultTerm
	}
	return filled
}
