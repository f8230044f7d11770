package interlock

import (
	"context"

	"github.com/interlock/interlock/provider"
)

// Inspect is [Stack.Plan], and also returns the outputs and needed records as they are now. It takes
// no lock. The result has no steps, and is [Converged] if the plan is empty and else [Pending].
// The error is nil for both.
func (s *Stack) Inspect(ctx context.Context, specs ...provider.Spec) (*Plan, *Result, error) {
	d, err := s.draw(ctx, request{Goal: Goal{Mode: ModeConverge}}, specs)
	if err != nil {
		return nil, nil, err
	}
	now, err := d.result(ctx, nil, d.liveOutputs())
	if !d.plan.Empty() {
		now.Status = Pending
	}
	return d.plan, now, err
}
