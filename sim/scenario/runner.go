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
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// runner holds what all runs of a scenario share.
type runner struct {
	Scenario
	sites  []*site
	probes []sim.Request
	want   *Env
}

func newRunner(ctx context.Context, s Scenario) (*runner, error) {
	r := &runner{Scenario: s, sites: findSites(s.Before, s.After), probes: slices.Clone(s.Probes)}
	for _, site := range r.sites {
		r.probes = append(r.probes, site.probes()...)
	}
	honest := s
	honest.tamper = nil
	var err error
	if r.want, err = newEnv(&honest); err != nil {
		return nil, err
	}
	result, err := r.want.Apply(ctx, StackName, s.After)
	if err != nil {
		return nil, fmt.Errorf("building the second world from After: %w", err)
	}
	r.pointAfter(r.want, result)
	return r, nil
}

func (r *runner) pointAfter(env *Env, result *interlock.Result) {
	for _, site := range r.sites {
		for _, host := range site.hosts {
			env.point(host, result.Output(elb.DNSName(site.after.Name)))
		}
	}
}

// trial is one run of the change.
type trial struct {
	*runner
	env   *Env
	stack *interlock.Stack
	plan  *interlock.Plan
	// What there was when the run began.
	inventory awssim.Inventory
	records   map[string]string
	calls     int
	oracle    *sim.Oracle
}

// begin builds the world as it is before the change, and plans the change.
func (r *runner) begin(ctx context.Context) (*trial, error) {
	env, err := newEnv(&r.Scenario)
	if err != nil {
		return nil, err
	}
	if r.Before != nil {
		result, err := env.Apply(ctx, StackName, r.Before)
		if err != nil {
			return nil, fmt.Errorf("applying Before: %w", err)
		}
		for _, site := range r.sites {
			for _, host := range site.hosts {
				env.point(host, result.Output(elb.DNSName(site.before.Name)))
			}
		}
	}
	if r.Drift != nil {
		if err := r.Drift(env); err != nil {
			return nil, fmt.Errorf("running Drift: %w", err)
		}
	}
	env.World.Settle()
	t := &trial{runner: r, env: env, inventory: env.AWS.Inventory(), records: maps.Clone(env.records), calls: len(env.AWS.Calls())}
	t.pointAdopted()
	if t.stack, err = env.Stack(StackName); err != nil {
		return nil, err
	}
	if t.plan, err = t.stack.Plan(ctx, r.After); err != nil {
		return nil, fmt.Errorf("planning After: %w", err)
	}
	t.oracle = env.World.Watch(r.want.World, r.probes)
	return t, nil
}

// pointAdopted gives a balancer that is about to be adopted the clients that it would have.
func (t *trial) pointAdopted() {
	for _, site := range t.sites {
		for _, b := range t.inventory.Balancers {
			if b.Name == site.after.Adopt && site.before.Name == "" {
				for _, host := range site.hosts {
					t.env.point(host, b.DNSName)
					t.records[host] = b.DNSName
				}
			}
		}
	}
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
		if err == nil && killed != nil {
			err = t.resume(ctx)
		}
		if err != nil {
			return stops, fmt.Errorf("stopped at write %d (%v): %w", stops+1, killed, err)
		}
		if killed == nil {
			return stops, nil
		}
	}
}

// applyUntil lets the nth write take effect, and then neither its reply nor any other call through.
func (t *trial) applyUntil(ctx context.Context, n int) (*awssim.Call, error) {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	var writes atomic.Int64
	var killed atomic.Pointer[awssim.Call]
	t.env.AWS.Intercept(func(call awssim.Call) awssim.Fault {
		switch {
		case call.Write && writes.Add(1) == int64(n):
			killed.Store(&call)
			kill()
			return awssim.LoseReply()
		case writes.Load() >= int64(n):
			return awssim.CutConnection()
		}
		return awssim.Fault{}
	})
	defer t.env.AWS.Intercept(nil)
	_, err := t.stack.Apply(ctx, t.plan, &interlock.ApplyOptions{Allow: t.Hazards, Grace: -1})
	if killed.Load() != nil && errors.Is(err, interlock.ErrPending) {
		err = nil
	}
	return killed.Load(), err
}

// resume waits for reads to catch up, but not for the data plane, and applies the saved plan.
func (t *trial) resume(ctx context.Context) (err error) {
	timing := t.AWS.Timing
	if timing == nil {
		timing = awssim.DefaultTiming()
	}
	time.Sleep(timing.ReadLag)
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
	for _, call := range t.env.AWS.Calls()[t.calls:] {
		if call.Write && call.Code == "" {
			outcome.Writes = append(outcome.Writes, call)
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
	for _, call := range t.env.AWS.Calls()[t.calls:] {
		if call.Write {
			writes += "\n  " + call.String()
		}
	}
	return fmt.Errorf("%w\n\n%s\nWrites%s", err, t.plan, writes)
}
