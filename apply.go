package interlock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/lock"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

// Event is one change in a step's state.
type Event = executor.Event

// ApplyOptions adjusts a run. Nil means the defaults, and no hazard allowed.
type ApplyOptions struct {
	// Allow accepts hazards that the plan names.
	Allow []Allowance
	// OnPlan is told what remains to do, before the first step starts: fewer steps than were
	// approved, if the plan is partly done. It is told again whenever another run has overtaken
	// this one, after the last event of the earlier steps. It must not change the plan.
	OnPlan func(*Plan)
	// OnEvent is told of every change in a step's state, in order and one call at a
	// time. It may be slow without holding the run up.
	OnEvent func(Event)
	// AwaitRecords keeps the run going while a certificate waits for a record that is the
	// caller's to create, up to that certificate's deadline. Without it the run is [Pending] at once.
	AwaitRecords bool
	// OnRecord is told of each such record as soon as it is known, one call at a time.
	OnRecord func(NeededRecord)
	// Parallelism is the most writes that run at once. The default is 10.
	Parallelism int
	// Grace is how long writes in flight may go on once the context has ended. The
	// default is two minutes, and a negative value means none.
	Grace time.Duration

	// Who is what others are told while they wait for this run. The default has the user, the
	// host and the process ID.
	Who string
	// OnLockWait is told who holds a lock that the run is waiting for, one call at a time.
	OnLockWait func(*lock.HeldError)
	// LockTimeout bounds each such wait, after which the run is [Pending]. It counts from when the
	// lock is found held. The default is no bound.
	LockTimeout time.Duration
}

// Apply carries a plan out. It takes the stack's lock, plans afresh, and goes on only if what
// remains to do is within what the plan approved, so a plan that was partly
// applied resumes.
//
// The result is never nil. The error is nil only if its status is [Converged].
func (s *Stack) Apply(ctx context.Context, plan *Plan, options *ApplyOptions) (_ *Result, err error) {
	ctx, end := s.trace(ctx, "interlock.apply")
	defer func() { end(err) }()
	if options == nil {
		options = &ApplyOptions{}
	}
	specs, err := s.checkInput(plan, options)
	if err != nil {
		return unstarted(ctx, err)
	}
	t := s.newTurn(ctx, options)
	defer t.end(ctx)
	held, cancel := t.whileHeld(ctx)
	defer cancel()
	result, err := s.applyInRounds(held, t, plan, specs, options)
	if lost := context.Cause(t.lost); lost != nil && err != nil {
		result.Status, err = Failed, fmt.Errorf("stopped at once; apply again to carry on: %w", lost)
	}
	return result, err
}

// applyInRounds starts over whenever another run has written to something shared during a wait.
func (s *Stack) applyInRounds(ctx context.Context, t *turn, plan *Plan, specs []provider.Spec, options *ApplyOptions) (*Result, error) {
	if err := t.takeStack(ctx, plan); err != nil {
		return unstarted(ctx, err)
	}
	var done []StepResult
	for names := sharedNames(plan); ; {
		var result *Result
		var overtaken bool
		d, err := s.recheck(ctx, t, names, plan, specs)
		if err != nil {
			result, err = unstarted(ctx, err)
		} else {
			result, overtaken, err = d.run(ctx, t, options)
		}
		steps := result.Steps
		again := func(earlier StepResult) bool {
			return slices.ContainsFunc(steps, func(step StepResult) bool { return step.ID == earlier.ID })
		}
		if result.Steps = slices.Concat(slices.DeleteFunc(done, again), steps); !overtaken || result.Status != Pending || ctx.Err() != nil {
			return result, err
		}
		done, names = slices.DeleteFunc(result.Steps, func(step StepResult) bool { return step.Outcome != executor.Done }), sharedNames(d.plan)
		// Two runs that each begin with a wait would overtake each other for ever.
		if t.patience *= 2; d.wrote(steps) {
			t.patience = usualPatience
		}
	}
}

func (d *draft) wrote(steps []StepResult) bool {
	for i, step := range steps {
		if step.Outcome == executor.Done && len(d.locksOf(d.order.Steps[i])) > 0 {
			return true
		}
	}
	return false
}

// unstarted is the result of an Apply that wrote nothing.
func unstarted(ctx context.Context, err error) (*Result, error) {
	if _, held := errors.AsType[*lock.HeldError](err); held || errors.Is(err, errLockTimeout) {
		return &Result{Status: Pending}, err
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return &Result{Status: Pending}, fmt.Errorf("%w: %w", ErrPending, err)
	}
	return &Result{Status: Failed}, failure(err)
}

func (s *Stack) checkInput(plan *Plan, options *ApplyOptions) ([]provider.Spec, error) {
	var problems provider.Problems
	if plan == nil {
		problems.Add("plan", "the plan is nil", "pass the result of Plan, and check its error")
	}
	if options.Parallelism < 0 {
		problems.Add("ApplyOptions.Parallelism", fmt.Sprintf("%d is negative", options.Parallelism), "use 1 or more, or 0 for the default")
	}
	if options.LockTimeout < 0 {
		problems.Add("ApplyOptions.LockTimeout", fmt.Sprintf("%s is negative", options.LockTimeout), "use a positive time, or 0 for no bound")
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	specs, err := s.specsOf(plan)
	if err != nil {
		return nil, err
	}
	return specs, checkHazards(plan.Hazards, options.Allow)
}

// recheck plans under the shared locks that the new plan needs, which may be more than those named.
func (s *Stack) recheck(ctx context.Context, t *turn, names []lockName, plan *Plan, specs []provider.Spec) (*draft, error) {
	for {
		if err := t.takeShared(ctx, names); err != nil {
			return nil, err
		}
		d, err := s.draw(ctx, request{Goal: plan.Goal, resuming: true}, specs)
		if err != nil {
			return nil, s.blameScope(ctx, plan, err)
		}
		if err := d.checkApproved(plan); err != nil || t.holds(sharedNames(d.plan)) {
			return d, err
		}
		names = inLockOrder(append(names, sharedNames(d.plan)...))
	}
}

func (d *draft) run(ctx context.Context, t *turn, options *ApplyOptions) (_ *Result, overtaken bool, err error) {
	outputs := d.liveOutputs()
	d.caller.awaited, d.caller.onRecord = options.AwaitRecords, options.OnRecord
	steps := make([]executor.Step, len(d.order.Steps))
	for i := range steps {
		steps[i] = d.executable(i, outputs)
	}
	settings := &executor.Options{Parallelism: options.Parallelism, Grace: options.Grace, Redact: d.secrets.redact}
	if options.OnEvent != nil {
		settings.OnEvent = func(e Event) {
			e.Status, e.Err = d.secrets.redact(e.Status), d.secrets.redactError(e.Err)
			options.OnEvent(e)
		}
	}
	if options.OnPlan != nil {
		options.OnPlan(d.plan)
	}
	round, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t.guard(round, d, steps, func() { stop(errOvertaken) })
	defer t.begin(ctx)()
	results, err := executor.Run(round, steps, settings)
	if err != nil {
		return &Result{Status: Failed}, false, err
	}
	result, err := d.result(ctx, results, outputs)
	return result, errors.Is(context.Cause(round), errOvertaken), err
}

func (d *draft) executable(i int, outputs *outputStore) executor.Step {
	planned, public := d.order.Steps[i], d.plan.Steps[i]
	step := public.scheduled()
	for _, release := range planned.Releases {
		step.Releases = append(step.Releases, d.plan.Steps[release].ID)
	}
	if linger := planned.Linger; linger != nil {
		step.Kind = "linger"
		step.Run = func(ctx context.Context, _ func(string)) error { return retry.Sleep(ctx, linger.For) }
	} else {
		d.bindWork(&step, planned, outputs)
	}
	if d.plan.skips(public) {
		step.Run = func(_ context.Context, report func(string)) error {
			report("skipped on request")
			return nil
		}
	}
	return step
}

func (d *draft) bindWork(step *executor.Step, planned graph.Step, outputs *outputStore) {
	o, lead := d.lead(planned)
	step.Kind, step.Deadline = string(o.Key.Kind)+"."+lead.Name, lead.Deadline
	call := func(ctx context.Context, run provider.Run, report func(string)) error {
		serialize := func(key string) { executor.Serialize(ctx, key) }
		return run(ctx, &env{draft: d, object: o.ID, outputs: outputs, report: report, serialize: serialize})
	}
	step.Run = func(ctx context.Context, report func(string)) error {
		return call(ctx, lead.Run, report)
	}
	if lead.Undo != nil {
		step.Undo = func(ctx context.Context) error { return call(ctx, lead.Undo, func(string) {}) }
	}
}

type markedError struct {
	error
	mark error
}

func (e markedError) Unwrap() []error { return []error{e.error, e.mark} }
