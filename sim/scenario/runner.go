package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/sim"
)

// runner holds what all runs of a scenario share.
type runner struct {
	Scenario
	want *Env
}

func newRunner(ctx context.Context, s Scenario) (*runner, error) {
	r, honest := &runner{Scenario: s}, s
	honest.tamper = nil
	var err error
	if r.want, err = newEnv(&honest); err != nil {
		return nil, err
	}
	result, err := r.want.Apply(ctx, StackName, s.After)
	if err != nil {
		return nil, fmt.Errorf("building the second world from After: %w", err)
	}
	r.want.cloud.pointAfter(result)
	return r, nil
}

// trial is one run of the change.
type trial struct {
	*runner
	env   *Env
	stack *interlock.Stack
	plan  *interlock.Plan
	// What there was when the run began.
	strangers map[string]string
	records   map[string]string
	writes    int
	oracle    *sim.Oracle
}

// begin builds the world as it is before the change, and plans the change.
func (r *runner) begin(ctx context.Context) (*trial, error) {
	env, err := newEnv(&r.Scenario)
	if err != nil {
		return nil, err
	}
	var result *interlock.Result
	if r.Before != nil {
		if result, err = env.Apply(ctx, StackName, r.Before); err != nil {
			return nil, fmt.Errorf("applying Before: %w", err)
		}
	}
	env.cloud.beforeDrift(result)
	if r.Drift != nil {
		if err := r.Drift(env); err != nil {
			return nil, fmt.Errorf("running Drift: %w", err)
		}
	}
	env.World.Settle()
	env.cloud.afterDrift(r.want.cloud)
	t := &trial{runner: r, env: env, strangers: env.cloud.strangers(), records: maps.Clone(env.records), writes: len(env.cloud.writes())}
	if t.stack, err = env.Stack(StackName); err != nil {
		return nil, err
	}
	if t.plan, err = t.stack.Plan(ctx, r.After); err != nil {
		return nil, fmt.Errorf("planning After: %w", err)
	}
	t.oracle = env.World.Watch(r.want.World, t.probes())
	return t, nil
}

func (t *trial) probes() []sim.Request {
	return slices.Concat(t.Probes, t.env.cloud.probes(t.want.cloud))
}

func (r *runner) run(ctx context.Context) (*Outcome, error) {
	t, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.checkHazards(); err != nil {
		return nil, t.explain(err)
	}
	return t.finish(ctx, t.plan)
}

// runStopped kills a run at its first write, another at its second, and so on until one gets through.
func (r *runner) runStopped(ctx context.Context) (stops int, err error) {
	for ; ; stops++ {
		t, err := r.begin(ctx)
		if err != nil {
			return stops, err
		}
		killed, err := t.applyUntil(ctx, stops+1)
		if err == nil && killed != "" {
			err = t.resume(ctx)
		}
		if err != nil {
			return stops, fmt.Errorf("stopped at write %d (%s): %w", stops+1, killed, err)
		}
		if killed == "" {
			return stops, nil
		}
	}
}

// applyUntil lets the nth write take effect, and then neither its reply nor any other
// call through. It returns that write, or "" if the run has fewer.
func (t *trial) applyUntil(ctx context.Context, n int) (string, error) {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	var writes atomic.Int64
	var killed atomic.Value
	restore := t.env.cloud.intercept(func(call fmt.Stringer, isWrite bool) fault {
		switch {
		case isWrite && writes.Add(1) == int64(n):
			killed.Store(call.String())
			kill()
			return loseReply
		case writes.Load() >= int64(n):
			return cutConnection
		}
		return noFault
	})
	defer restore()
	_, err := t.stack.Apply(ctx, t.plan, &interlock.ApplyOptions{Allow: t.Hazards, Grace: -1})
	last, stopped := killed.Load().(string)
	if stopped && errors.Is(err, interlock.ErrPending) {
		err = nil
	}
	return last, err
}

// resume applies the saved plan once reads have caught up. It waits neither for
// operations that still run, nor for the data plane.
func (t *trial) resume(ctx context.Context) (err error) {
	time.Sleep(t.env.cloud.readLag())
	saved, err := json.Marshal(t.plan)
	if err != nil {
		return err
	}
	var plan interlock.Plan
	if err := json.Unmarshal(saved, &plan); err != nil {
		return err
	}
	if t.stack, err = t.env.Stack(StackName); err != nil {
		return err
	}
	_, err = t.finish(ctx, &plan)
	return err
}

func (t *trial) finish(ctx context.Context, plan *interlock.Plan) (*Outcome, error) {
	result, err := t.stack.Apply(ctx, plan, &interlock.ApplyOptions{Allow: t.Hazards})
	if err != nil {
		return nil, t.explain(fmt.Errorf("applying After: %w", err))
	}
	quiet := t.checkQuiet(ctx) // at once, as a pipeline would ask
	t.env.World.Settle()
	outcome := &Outcome{Env: t.env, Plan: t.plan, Result: result, Traffic: t.oracle.Stop()}
	for _, call := range t.env.cloud.writes()[t.writes:] {
		if call.applied {
			call.addTo(outcome)
		}
	}
	return outcome, t.explain(errors.Join(t.checkTraffic(outcome.Traffic), t.checkRefusals(), t.checkStrangers(), t.checkEndState(result), quiet, t.checkQuiet(ctx)))
}

// explain adds the plan and the writes to a failed check.
func (t *trial) explain(err error) error {
	if err == nil {
		return nil
	}
	writes := ""
	for _, call := range t.env.cloud.writes()[t.writes:] {
		writes += "\n  " + call.String()
	}
	return fmt.Errorf("%w\n\n%s\nWrites%s", err, t.plan, writes)
}
