package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/executor"
)

// series is one way to interrupt the change. Its summary is a format for the count that run returns.
type series struct {
	run     func(context.Context) (int, error)
	summary string
	count   *int
}

func (r *runner) series() (all []series) {
	if r.Crashes != 0 {
		all = append(all, series{r.runCrashed, "crashed and went on %d times", &r.tally.Stops})
	} else if !r.NoStops {
		all = append(all, series{r.runStopped, "stopped and resumed at %d writes", &r.tally.Stops})
	}
	if r.Mishaps > 0 {
		all = append(all, series{r.runWithMishaps, "met %d faults", &r.tally.Faults}, series{r.runDenied, "was denied %d reads", &r.tally.Faults})
	}
	if r.StopInWaits {
		all = append(all, series{r.runStoppedInWaits, "stopped and resumed in %d waits", &r.tally.Stops})
	}
	if r.ShortRuns > 0 {
		all = append(all, series{r.runShort, "finished in %d short runs", &r.tally.Stops})
	}
	return all
}

// runStopped kills a run at its first write, another at its second, and so on until one gets through.
func (r *runner) runStopped(ctx context.Context) (stops int, err error) {
	for ; ; stops++ {
		killed, err := r.stopAndResume(ctx, stop{n: stops + 1})
		if err != nil {
			return stops, fmt.Errorf("stopped at write %d (%s): %w", stops+1, killed, err)
		}
		if killed == "" {
			return stops, nil
		}
	}
}

// longPause lets a killed run's operations, validations and timers end before it is resumed.
const longPause = 2 * time.Hour

func (r *runner) stopAndResume(ctx context.Context, at stop) (killed string, err error) {
	t, err := r.begin(ctx)
	if err != nil {
		return "", err
	}
	if killed, err = t.applyUntil(ctx, at); err != nil || killed == "" {
		return killed, err
	}
	if at.early {
		time.Sleep(longPause)
	}
	return killed, t.resume(ctx)
}

// applyUntil lets neither the reply of the stop's write nor any later call through. It returns
// that write, or "" if the run has fewer.
func (t *trial) applyUntil(ctx context.Context, at stop) (string, error) {
	n := at.n
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	var writes atomic.Int64
	var killed atomic.Value
	for _, s := range t.env.services {
		restore := s.intercept(func(call fmt.Stringer, isWrite bool) fault {
			switch {
			case isWrite && writes.Add(1) == int64(n):
				killed.Store(call.String())
				if kill(); at.early {
					return cutConnection
				}
				return loseReply
			case writes.Load() >= int64(n):
				return cutConnection
			}
			return noFault
		})
		defer restore()
	}
	result, err := t.apply(ctx, interlock.ApplyOptions{Grace: -1})
	last, _ := killed.Load().(string)
	if last != "" && killedInGap(result) {
		return last, nil
	}
	return last, t.explain(unlessStopped(ctx, err))
}

// killedInGap reports whether a run failed only because it was killed before it could give a slot back.
func killedInGap(result *interlock.Result) bool {
	return result != nil && slices.ContainsFunc(result.Steps, func(s interlock.StepResult) bool { return s.UndoErr != nil }) &&
		!slices.ContainsFunc(result.Steps, func(s interlock.StepResult) bool {
			return s.Outcome == executor.Failed || s.UndoErr != nil && !errors.Is(s.UndoErr, context.Canceled)
		})
}

// unlessStopped drops the error of a run that is pending because it was stopped.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, interlock.ErrPending) {
		return nil
	}
	return err
}

// runStoppedInWaits cancels a run halfway through each wait that took the unstopped run any time.
func (r *runner) runStoppedInWaits(ctx context.Context) (stops int, err error) {
	for _, w := range r.unstopped.waits {
		t, err := r.begin(ctx)
		if err != nil {
			return stops, err
		}
		stopped, err := t.applyInto(ctx, w)
		if err == nil {
			err = t.resume(ctx)
		}
		if err != nil {
			return stops, fmt.Errorf("stopped in %q: %w", w.ID, err)
		}
		if stopped {
			stops++
		}
	}
	return stops, nil
}

// applyInto reports whether the run was still going halfway through the wait.
func (t *trial) applyInto(ctx context.Context, wait interlock.StepResult) (bool, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var timer *time.Timer
	_, err := t.apply(ctx, interlock.ApplyOptions{OnEvent: func(e interlock.Event) {
		if e.Step == wait.ID && e.State == executor.StateRunning {
			timer = time.AfterFunc(wait.Ended.Sub(wait.Started)/2, cancel)
		}
	}})
	if timer != nil {
		timer.Stop()
	}
	return ctx.Err() != nil, t.explain(unlessStopped(ctx, err))
}

// runShort makes the change in runs that are each cancelled after ShortRuns. Together they may
// take three times as long as the unstopped run, and three more of their own.
func (r *runner) runShort(ctx context.Context) (runs int, err error) {
	t, err := r.begin(ctx)
	if err != nil {
		return 0, err
	}
	for start := time.Now(); ; {
		runs++
		short, cancel := context.WithTimeout(ctx, r.ShortRuns)
		result, err := t.apply(short, interlock.ApplyOptions{})
		failure := unlessStopped(short, err)
		cancel()
		switch took := time.Since(start); {
		case err == nil:
			_, failure = t.judge(ctx, result)
		case failure != nil:
			failure = t.explain(failure)
		case took > 3*(r.unstopped.took+r.ShortRuns):
			failure = t.explain(fmt.Errorf("not done after %s, although one run takes %s: %w", took, r.unstopped.took, err))
		default:
			if failure = t.restart(); failure == nil {
				continue
			}
		}
		if failure != nil {
			failure = fmt.Errorf("short run %d: %w", runs, failure)
		}
		return runs, failure
	}
}

// restart takes up the saved plan with a new stack once reads have caught up. It waits
// neither for operations that still run, nor for the data plane.
func (t *trial) restart() error {
	var lag time.Duration
	for _, s := range t.env.services {
		lag = max(lag, s.readLag())
	}
	time.Sleep(lag)
	saved, err := json.Marshal(t.plan)
	if err != nil {
		return err
	}
	t.plan = new(interlock.Plan)
	if err := json.Unmarshal(saved, t.plan); err != nil {
		return err
	}
	t.stack, err = t.env.Stack(StackName)
	return err
}

func (t *trial) resume(ctx context.Context) error {
	if err := t.restart(); err != nil {
		return err
	}
	return t.finish(ctx)
}

func (t *trial) finish(ctx context.Context) error {
	result, err := t.apply(ctx, interlock.ApplyOptions{})
	if err != nil {
		return t.explain(err)
	}
	_, err = t.judge(ctx, result)
	return err
}
