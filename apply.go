package interlock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

// Event is one change in a step's state.
type Event = executor.Event

// ApplyOptions adjusts a run. Nil means the defaults, and no hazard allowed.
type ApplyOptions struct {
	// Allow accepts hazards that the plan names.
	Allow []Allowance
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
}

// Apply carries a plan out. It first plans afresh, and goes on only if what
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
	select {
	case s.applying <- struct{}{}:
		defer func() { <-s.applying }()
	case <-ctx.Done():
		return unstarted(ctx, fmt.Errorf("waiting for another Apply of this stack: %w", ctx.Err()))
	}
	d, err := s.recheck(ctx, plan, options)
	if err != nil {
		return unstarted(ctx, err)
	}
	return d.run(ctx, options)
}

// unstarted is the result of an Apply that wrote nothing.
func unstarted(ctx context.Context, err error) (*Result, error) {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return &Result{Status: Pending}, fmt.Errorf("%w: %w", ErrPending, err)
	}
	return &Result{Status: Failed}, failure(err)
}

func (s *Stack) recheck(ctx context.Context, plan *Plan, options *ApplyOptions) (*draft, error) {
	var problems provider.Problems
	if plan == nil {
		problems.Add("plan", "the plan is nil", "pass the result of Plan, and check its error")
	}
	if options.Parallelism < 0 {
		problems.Add("ApplyOptions.Parallelism", fmt.Sprintf("%d is negative", options.Parallelism), "use 1 or more, or 0 for the default")
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	specs, err := s.specsOf(plan)
	if err != nil {
		return nil, err
	}
	if err := checkHazards(plan.Hazards, options.Allow); err != nil {
		return nil, err
	}
	d, err := s.draw(ctx, request{Goal: plan.Goal, resuming: true}, specs)
	if err != nil {
		return nil, err
	}
	return d, d.checkApproved(plan)
}

func (d *draft) run(ctx context.Context, options *ApplyOptions) (*Result, error) {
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
	results, err := executor.Run(ctx, steps, settings)
	if err != nil {
		return unstarted(ctx, err)
	}
	return d.result(ctx, results, outputs)
}

func (d *draft) executable(i int, outputs *outputStore) executor.Step {
	planned, public := d.order.Steps[i], d.plan.Steps[i]
	step := executor.Step{ID: public.ID, Wait: public.Wait}
	for _, order := range public.After {
		step.After = append(step.After, order.Step)
	}
	for _, release := range planned.Releases {
		step.Releases = append(step.Releases, d.plan.Steps[release].ID)
	}
	if linger := planned.Linger; linger != nil {
		step.Kind, step.Estimate = "linger", linger.For
		step.Run = func(ctx context.Context, _ func(string)) error { return retry.Sleep(ctx, linger.For) }
	} else {
		d.bindWork(&step, planned, outputs)
	}
	if step.Wait && slices.Contains(d.goal.Part.SkipWaits, step.ID) {
		step.Run = func(_ context.Context, report func(string)) error {
			report("skipped on request")
			return nil
		}
	}
	return step
}

func (d *draft) bindWork(step *executor.Step, planned graph.Step, outputs *outputStore) {
	o, lead := d.lead(planned)
	step.Kind, step.Deadline, step.Estimate = string(o.Key.Kind)+"."+lead.Name, lead.Deadline, lead.Estimate
	for _, m := range planned.Moves {
		for _, lock := range d.byID[m.Object].path[m.State].Locks {
			step.Locks = append(step.Locks, executor.Lock(lock))
		}
	}
	call := func(ctx context.Context, run provider.Run, report func(string)) error {
		serialize := func(key string) { executor.Serialize(ctx, key) }
		return run(ctx, &env{draft: d, object: o.ID, outputs: outputs, report: report, serialize: serialize})
	}
	step.Run = func(ctx context.Context, report func(string)) error {
		err := call(ctx, lead.Run, report)
		if errors.Is(err, provider.ErrPending) {
			return pendingStep{err}
		}
		return err
	}
	if lead.Undo != nil {
		step.Undo = func(ctx context.Context) error { return call(ctx, lead.Undo, func(string) {}) }
	}
}

// pendingStep translates a provider's "not yet" for the executor.
type pendingStep struct{ error }

func (e pendingStep) Unwrap() []error { return []error{e.error, executor.ErrPending} }
