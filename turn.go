package interlock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/telemetry"
	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/provider"
)

// processLocks keeps the runs of this process apart, whichever Stack they are of.
var processLocks lock.Memory

const (
	// processTerm never runs out: the locks of a process die with it.
	processTerm = 365 * 24 * time.Hour
	// releaseLimit bounds the letting go of a lock, which outlasts the run's context.
	releaseLimit = 30 * time.Second
)

var errLockTimeout = errors.New("ApplyOptions.LockTimeout has passed; apply again")

// lockName is a lock of one of the stack's providers.
type lockName struct{ key, provider string }

// turn is the locks of one Apply.
type turn struct {
	stack   *Stack
	options lock.Options
	limit   time.Duration
	// lost ends once any lock is lost, after which nothing may be written.
	lost context.Context
	lose context.CancelCauseFunc

	own    []*holding
	shared map[string]*sharedLock // by key
	// patience is how long a shared lock is kept without a write.
	patience time.Duration
}

func (s *Stack) newTurn(ctx context.Context, options *ApplyOptions) *turn {
	t := &turn{stack: s, limit: options.LockTimeout, shared: map[string]*sharedLock{}, patience: usualPatience}
	t.lost, t.lose = context.WithCancelCause(context.Background())
	var mu sync.Mutex
	t.options = lock.Options{ID: rand.Text(), Name: options.Who, OnWait: func(held *lock.HeldError) {
		telemetry.Logger(ctx).InfoContext(ctx, "waiting for a lock", "key", held.Key, "holder", held.Holder.Name, "since", held.Holder.Since)
		mu.Lock()
		defer mu.Unlock()
		if options.OnLockWait != nil {
			options.OnLockWait(held)
		}
	}}
	return t
}

// holding is one key, in this process and in the stack's store.
type holding struct {
	leases []*lock.Held
	stops  []func() bool
}

// take waits for a key. The limit counts from when it is found held, so that a free key is taken
// however slow the store is.
func (t *turn) take(ctx context.Context, name lockName) (*holding, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var limit *time.Timer
	defer func() {
		if limit != nil {
			limit.Stop()
		}
	}()
	h := &holding{}
	for i, store := range t.stack.storesFor(name.provider) {
		options := t.options
		options.OnWait = func(held *lock.HeldError) {
			if t.limit > 0 && limit == nil {
				limit = time.AfterFunc(t.limit, func() { giveUp(errLockTimeout) })
			}
			t.options.OnWait(held)
		}
		if i == 0 {
			options.Term = processTerm
		}
		held, err := lock.Acquire(ctx, store, name.key, &options)
		busy, taken := errors.AsType[*lock.HeldError](err)
		switch timedOut := errors.Is(err, errLockTimeout); {
		case timedOut && taken:
			err = fmt.Errorf("%w: %w, and %w", ErrPending, busy, errLockTimeout)
		case timedOut:
			err = fmt.Errorf("%w: taking lock %q: %w", ErrPending, name.key, errLockTimeout)
		case taken:
			err = fmt.Errorf("%w: %w", ErrPending, err)
		}
		if err != nil {
			return nil, errors.Join(err, h.release(ctx))
		}
		h.leases, h.stops = append(h.leases, held), append(h.stops, context.AfterFunc(held.Context(), func() { t.lose(context.Cause(held.Context())) }))
	}
	return h, nil
}

// lastHeldBy reports whether nobody else has had the key since that run let it go.
func (h *holding) lastHeldBy(id string) bool {
	return !slices.ContainsFunc(h.leases, func(held *lock.Held) bool { return held.Previous() != id })
}

func (h *holding) release(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseLimit)
	defer cancel()
	for i, held := range slices.Backward(h.leases) {
		h.stops[i]()
		err = errors.Join(err, held.Release(ctx))
	}
	return err
}

// storesFor puts the store of this process first, so that its runs queue without asking the other.
func (s *Stack) storesFor(providerName string) []lock.Store {
	stores := []lock.Store{&s.locks}
	for _, p := range s.config.Providers {
		if remote, ok := p.(provider.Remote); ok && p.Name() == providerName {
			stores[0] = endpointLocks(remote.Endpoint())
		}
	}
	if s.config.Locks != nil {
		stores = append(stores, s.config.Locks)
	}
	return stores
}

// endpointLocks is the part of processLocks for one server. Two may have accounts of the same ID.
type endpointLocks string

func (e endpointLocks) TryLock(ctx context.Context, key string, holder lock.Holder, term time.Duration) (lock.Lease, error) {
	lease, err := processLocks.TryLock(ctx, string(e)+" "+key, holder, term)
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		return nil, &lock.HeldError{Key: key, Holder: held.Holder}
	}
	return lease, err
}

// takeStack takes the stack's own lock in each of its places. These keys are a stored format.
func (t *turn) takeStack(ctx context.Context, plan *Plan) error {
	var names []lockName
	for _, source := range plan.Sources {
		names = append(names, lockName{fmt.Sprintf("stack %s in %s", plan.Stack, source.Scope), source.Provider})
	}
	for _, name := range inLockOrder(names) {
		h, err := t.take(ctx, name)
		if err != nil {
			return err
		}
		t.own = append(t.own, h)
	}
	return nil
}

// inLockOrder sorts keys as every run does, so that no two wait for each other.
func inLockOrder(names []lockName) []lockName {
	slices.SortStableFunc(names, func(a, b lockName) int { return strings.Compare(a.key, b.key) })
	return slices.CompactFunc(names, func(a, b lockName) bool { return a.key == b.key })
}

// end lets all go. A lock that cannot be released runs out by itself, so that is only logged.
func (t *turn) end(ctx context.Context) {
	t.releaseShared(ctx)
	for _, h := range slices.Backward(t.own) {
		t.letGo(ctx, h)
	}
	t.lose(context.Canceled)
}

func (t *turn) letGo(ctx context.Context, h *holding) {
	if err := h.release(ctx); err != nil {
		telemetry.Logger(ctx).WarnContext(ctx, "a lock was not released, and will run out", "error", err)
	}
}

// whileHeld returns a context that ends, with no grace, when a lock is lost.
func (t *turn) whileHeld(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(t.lost, func() { cancel(context.Cause(t.lost)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
