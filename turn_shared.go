package interlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/graph"
)

// usualPatience outlasts the short waits between the writes of one move.
const usualPatience = 30 * time.Second

// errOvertaken ends a round of a run, whose plan may no longer hold.
var errOvertaken = fmt.Errorf("%w: another run has had the lock meanwhile, so this one plans again", ErrPending)

// sharedLock is on something that other stacks write to. It is let go while the run only waits,
// and the next write takes it again.
type sharedLock struct {
	turn *turn
	name lockName
	// gate guards the rest. It is held while the store is waited for, which a mutex must not be.
	gate chan struct{}
	// held is nil while it is let go.
	held *holding
	// users counts the writes that run, and the slots that are released and not yet taken.
	users int
	// refusal, once set, is the answer to every write of the round.
	refusal error
	idle    *time.Timer
	timers  sync.WaitGroup
}

func sharedNames(plan *Plan) (names []lockName) {
	for _, source := range plan.Sources {
		for _, key := range source.Locks {
			names = append(names, lockName{key, source.Provider})
		}
	}
	return inLockOrder(names)
}

// takeShared takes those keys, and lets any others go.
func (t *turn) takeShared(ctx context.Context, names []lockName) error {
	if len(names) == 1 && len(t.shared) == 1 && t.holds(names) {
		return nil // kept from the write that was overtaken, so that this run is next
	}
	t.releaseShared(ctx)
	for _, name := range names {
		held, err := t.take(ctx, name)
		if err != nil {
			return err
		}
		t.shared[name.key] = &sharedLock{turn: t, name: name, gate: make(chan struct{}, 1), held: held}
	}
	return nil
}

// holds is for the time between rounds, when no step or timer runs.
func (t *turn) holds(names []lockName) bool {
	return !slices.ContainsFunc(names, func(name lockName) bool { return t.shared[name.key] == nil || t.shared[name.key].held == nil })
}

func (t *turn) releaseShared(ctx context.Context) {
	for key, l := range t.shared {
		if delete(t.shared, key); l.held != nil {
			t.letGo(ctx, l.held)
		}
	}
}

// begin starts the idle time of each shared lock, for a round. The result ends it.
func (t *turn) begin(ctx context.Context) (end func()) {
	for _, l := range t.shared {
		l.users, l.refusal = 1, nil
		l.leave(ctx)
	}
	return func() {
		for _, l := range t.shared {
			l.gate <- struct{}{}
			l.stopTimer()
			<-l.gate
			l.timers.Wait()
		}
	}
}

// enter returns nil once the lock is held, and has been nobody else's since the round was planned.
// A write that still lacks its lock has not begun, so the wait ends with the round, and gets no grace.
func (l *sharedLock) enter(ctx, round context.Context, users int) error {
	select {
	case l.gate <- struct{}{}:
		defer func() { <-l.gate }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if l.stopTimer(); l.held == nil && l.refusal == nil {
		l.held, l.refusal = l.turn.take(round, l.name)
		switch {
		case round.Err() != nil:
			l.refusal = markedError{cmp.Or(l.refusal, round.Err()), executor.ErrPending}
		case l.refusal == nil && !l.held.lastHeldBy(l.turn.options.ID):
			l.refusal = errOvertaken
		}
	}
	if l.refusal != nil {
		return l.refusal
	}
	l.users += users
	return nil
}

func (l *sharedLock) leave(ctx context.Context) {
	l.gate <- struct{}{}
	defer func() { <-l.gate }()
	if l.users--; l.users > 0 {
		return
	}
	var timer *time.Timer
	l.timers.Add(1)
	timer = time.AfterFunc(l.turn.patience, func() {
		defer l.timers.Done()
		l.gate <- struct{}{}
		defer func() { <-l.gate }()
		if l.idle == timer {
			l.turn.letGo(ctx, l.held)
			l.held, l.idle = nil, nil
		}
	})
	l.idle = timer
}

func (l *sharedLock) stopTimer() {
	if l.idle != nil && l.idle.Stop() {
		l.timers.Done()
	}
	l.idle = nil
}

// guard has each write run under its shared locks, and stop at once if a lock is lost. Between the
// release of a slot and its taking, the locks of both are kept: another stack could take the slot,
// or have the taker wait while requests fail.
func (t *turn) guard(round context.Context, d *draft, steps []executor.Step, overtaken func()) {
	names, takers := map[StepID][]lockName{}, map[StepID]int{}
	for i, step := range steps {
		own := d.locksOf(d.order.Steps[i])
		names[step.ID] = append(names[step.ID], own...)
		for _, release := range step.Releases {
			takers[release]++
			names[release] = append(names[release], own...)
		}
	}
	locks := map[StepID][]*sharedLock{}
	for _, step := range steps {
		for _, name := range inLockOrder(names[step.ID]) {
			if !step.Wait {
				locks[step.ID] = append(locks[step.ID], t.shared[name.key])
			}
		}
	}
	under := func(ctx context.Context, id StepID, takers int, write func(context.Context) error) error {
		ctx, cancel := t.whileHeld(ctx)
		defer cancel()
		for _, l := range locks[id] {
			if err := l.enter(ctx, round, 1+takers); err != nil {
				if errors.Is(err, errOvertaken) {
					overtaken()
				}
				return err
			}
			defer l.leave(ctx)
		}
		if t.lost.Err() != nil {
			return markedError{context.Cause(t.lost), executor.ErrPending}
		}
		return write(ctx)
	}
	for i, step := range steps {
		if step.Wait {
			continue
		}
		steps[i].Run = func(ctx context.Context, report func(string)) error {
			err := under(ctx, step.ID, takers[step.ID], func(ctx context.Context) error { return step.Run(ctx, report) })
			for _, release := range step.Releases {
				for _, l := range locks[release] {
					if err == nil { // or else the undo is still to come
						l.leave(ctx)
					}
				}
			}
			return err
		}
		if step.Undo != nil {
			steps[i].Undo = func(ctx context.Context) error { return under(ctx, step.ID, 0, step.Undo) }
		}
	}
}

// locksOf lists the shared locks of a write.
func (d *draft) locksOf(step graph.Step) (names []lockName) {
	for _, m := range step.Moves {
		if o := d.byID[m.Object]; o.SharedLock != "" && !o.path[m.State].Wait {
			names = append(names, lockName{o.SharedLock, o.binding.name})
		}
	}
	return inLockOrder(names)
}
