package retry

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ExhaustedError reports that a Policy's time limit ran out.
type ExhaustedError struct {
	Attempts int
	Elapsed  time.Duration
	Verdict  Verdict // on the last failure
	Err      error   // the last failure
}

// Error says how many attempts were made, over how long, and how the last failed.
func (e *ExhaustedError) Error() string {
	text := fmt.Sprintf("gave up after %s over %s", attempts(e.Attempts), e.Elapsed.Round(time.Millisecond))
	if e.Verdict.After > 0 {
		text += fmt.Sprintf(" (asked to wait %s more)", e.Verdict.After)
	}
	return fmt.Sprintf("%s: %v", text, e.Err)
}

// Unwrap returns the last failure.
func (e *ExhaustedError) Unwrap() error { return e.Err }

// Do calls op until it succeeds, fails for good, runs out of time or ctx ends.
// It does not call op at all if ctx has already ended.
func Do(ctx context.Context, p Policy, op func(ctx context.Context) error) error {
	var (
		began   = time.Now()
		budget  = newBudget(p)
		last    error
		verdict Verdict
	)
	for n := 1; ; n++ {
		if p.Pacer.Wait(ctx) != nil {
			return interrupted(ended(ctx), n-1, last)
		}
		if n > 1 {
			countRetry(ctx, p.Name, verdict.Class)
		}
		var err error
		if verdict, err = attempt(ctx, p, n, op); err == nil {
			p.Pacer.succeeded()
			return nil
		}
		if causedBy(ctx, err) {
			// This attempt was only cut off; the one before holds the real failure.
			return interrupted(both(err, ended(ctx)), n, last)
		}
		last = err
		switch verdict.Class {
		case Transient, Lagging:
		case Throttled:
			p.Pacer.throttled()
			countThrottle(ctx, p.Name)
		default:
			return err
		}
		if ctx.Err() != nil {
			return interrupted(ended(ctx), n, last)
		}
		pause, ok := budget.next(verdict)
		if !ok {
			return &ExhaustedError{Attempts: n, Elapsed: time.Since(began), Verdict: verdict, Err: err}
		}
		logRetry(ctx, p.Name, n, verdict.Class, pause)
		if err := Sleep(ctx, pause); err != nil {
			return interrupted(err, n, last)
		}
	}
}

// Value is [Do] for an operation with a result. On error the result is zero.
func Value[T any](ctx context.Context, p Policy, op func(ctx context.Context) (T, error)) (T, error) {
	var result T
	err := Do(ctx, p, func(ctx context.Context) error {
		v, err := op(ctx)
		if err == nil {
			result = v
		}
		return err
	})
	return result, err
}

func interrupted(why error, n int, last error) error {
	if last == nil {
		return why
	}
	return fmt.Errorf("%w after %s; last failure: %w", why, attempts(n), last)
}

func attempts(n int) string {
	if n == 1 {
		return "1 attempt"
	}
	return fmt.Sprintf("%d attempts", n)
}

// ended returns nil while ctx lives, and then an error that matches both its
// error and its cause.
func ended(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		return nil
	}
	return both(err, context.Cause(ctx))
}

// causedBy reports whether err is just the end of ctx, passed up by a callee.
func causedBy(ctx context.Context, err error) bool {
	return ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx)))
}

// both returns an error that matches a and b, and says neither twice.
func both(a, b error) error {
	switch {
	case errors.Is(a, b):
		return a
	case errors.Is(b, a):
		return b
	}
	return fmt.Errorf("%w: %w", a, b)
}
