package scenario

import (
	"context"
	"errors"
	"fmt"

	"github.com/interlock/interlock/provider"
)

// stop is a point at which a run is killed: at its nth write, which takes effect unless early is set.
type stop struct {
	n     int
	early bool
}

func (s stop) String() string {
	if s.early {
		return fmt.Sprint("before write ", s.n)
	}
	return fmt.Sprint("at write ", s.n)
}

// interruption is a run of another Spec, which is killed just before the change begins.
type interruption struct {
	stop
	spec provider.Spec
	// settle lets what it set going come to rest. Without that, it is not known where requests go at the start.
	settle bool
	// killed is the write at which it was, or "" if it had fewer.
	killed string
}

// Crashes says how a run that is killed before and after each of its writes is followed up.
type Crashes int

const (
	// OneWayOn follows each with one of the saved plan, Before and Third, in turn.
	OneWayOn Crashes = iota + 1
	// EveryWayOn follows each with all three.
	EveryWayOn
)

func (r *runner) runCrashed(ctx context.Context) (points int, err error) {
	ways := []func(context.Context, stop) (killed string, err error){r.stopAndResume}
	for i, next := range []provider.Spec{r.Before, r.Third} {
		if i > 0 && next == nil {
			break
		}
		other, err := r.goingOnTo(ctx, next)
		if err != nil {
			return 0, err
		}
		ways = append(ways, func(ctx context.Context, at stop) (string, error) {
			killed, err := other.afterCrash(ctx, at)
			if err != nil {
				err = fmt.Errorf("going on to %s: %w", []string{"Before", "Third"}[i], err)
			}
			return killed, err
		})
	}
	for i := 0; ; i++ {
		at := stop{i/2 + 1, i%2 == 0}
		for w, way := range ways {
			if r.Crashes == OneWayOn && w != i%len(ways) {
				continue
			}
			killed, err := way(ctx, at)
			if w > 0 && killed != "" && errors.Is(err, errRefused) {
				r.tally.Refused++
				killed, err = r.stopAndResume(ctx, at) // that way on must still be open
			}
			if err != nil && (killed != "" || !errors.Is(err, errRefused)) {
				return points, fmt.Errorf("stopped %s (%s): %w", at, killed, err)
			}
			if killed == "" {
				return points, nil
			}
			points++
		}
	}
}

// goingOnTo returns the runner of a change to another Spec, which follows a killed run of this one.
func (r *runner) goingOnTo(ctx context.Context, next provider.Spec) (*runner, error) {
	s := r.Scenario
	s.After, s.AnyHazard, s.interrupted = keepingUpgrades(next, r.After), true, &interruption{spec: r.After}
	other, err := newRunner(ctx, s)
	if err == nil {
		other.tally = r.tally
	}
	return other, err
}

func (r *runner) afterCrash(ctx context.Context, at stop) (killed string, err error) {
	// A crash at one write and one before the next leave the same writes made, so each such state is followed in both ways.
	r.interrupted.stop, r.interrupted.settle = at, at.early
	t, err := r.begin(ctx)
	if err != nil || r.interrupted.killed == "" {
		return r.interrupted.killed, err
	}
	return r.interrupted.killed, t.finish(ctx)
}

// interrupt makes the run that is killed, and lets reads catch up.
func (t *trial) interrupt(ctx context.Context) (err error) {
	i := t.interrupted
	if t.plan, err = t.stack.Plan(ctx, t.env.specs(i.spec)...); err != nil {
		return err
	}
	if i.killed, err = t.applyUntil(ctx, i.stop); err != nil {
		return err
	}
	if i.settle {
		t.env.World.Settle()
	}
	return t.restart()
}
