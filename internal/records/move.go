package records

import (
	"context"
	"slices"
	"time"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// stampStep stores timers in the marker.
func (r *route) stampStep(what string, set func(context.Context, provider.Env) error) provider.Step {
	return provider.Step{
		Diffs: []provider.Diff{{Field: "Marker", To: what, Kind: provider.Bookkeeping}},
		Run: func(ctx context.Context, env provider.Env) error {
			if err := set(ctx, env); err != nil {
				return err
			}
			return r.stamp(ctx)
		},
	}
}

func sleepStep(why string, end *time.Time, usual time.Duration) provider.Step {
	return provider.Step{Wait: true, Estimate: usual, Run: func(ctx context.Context, env provider.Env) error {
		env.Report(why + " until " + end.UTC().Format(time.RFC3339))
		return retry.Sleep(ctx, time.Until(*end))
	}}
}

// lead gives a target time to serve, from when it is ready. An earlier run's timer stands if
// nothing that the target needs has changed since.
func (r *route) lead(target provider.Value, length time.Duration, ready []graph.Need) {
	if length == 0 {
		return
	}
	unchanged := !slices.ContainsFunc(ready, func(need graph.Need) bool { return !r.demand.Given[need.Condition] })
	if !unchanged || r.timers.leadFor != digest(r.Resolve(target).Text) || r.timers.leadEnd.IsZero() {
		r.dropLead()
		r.add("start-lead", r.stampStep("ready in "+length.String(), func(_ context.Context, env provider.Env) error {
			text, err := env.Value(target)
			r.timers.leadFor, r.timers.leadEnd = digest(text), time.Now().Add(length)
			return err
		})).Facts = r.facts().With(needs(ready))
	}
	r.awaitLead(length)
}

func (r *route) awaitLead(usual time.Duration) {
	r.add("await-lead", sleepStep("the new target is getting ready", &r.timers.leadEnd, usual))
}

// dropLead takes off a timer that no longer holds, which a later run would trust.
func (r *route) dropLead() {
	if r.timers.leadFor != "" && !slices.ContainsFunc(r.steps, func(step provider.Step) bool { return step.Name == "drop-lead" }) {
		r.add("drop-lead", r.stampStep("no lead", func(context.Context, provider.Env) error {
			r.timers.leadFor, r.timers.leadEnd = "", time.Time{}
			return nil
		}))
	}
}

// awaitClients picks up a move that an earlier run began.
func (r *route) awaitClients() {
	if len(r.from) > 0 {
		r.followMove(r.timers)
	}
}

// followMove waits for the change to spread and then for its TTL. Each wait's start is stored
// before it begins, so a later run neither skips it nor begins it again.
func (r *route) followMove(stored timers) {
	if stored.until.IsZero() {
		spread := r.in.traits.Spread
		if r.in.tracks() {
			if spread = 0; stored.receipt == "" {
				r.add("note-change", r.stampStep("the change's receipt", r.noteReceipt))
			}
			r.add("await-spread", r.spreadStep())
		}
		r.add("start-ttl", r.stampStep("when caches run out", func(context.Context, provider.Env) error {
			r.timers.receipt, r.timers.until = "", later(time.Now().Add(spread+r.timers.ttl), r.timers.cached)
			return nil
		}))
	}
	r.from = nil
	r.add("await-ttl", sleepStep("caches may hold the old answer", &r.timers.until, defaultTTL))
}

func (r *route) noteReceipt(ctx context.Context, _ provider.Env) (err error) {
	if r.receipt == "" {
		err = r.touch(ctx) // the write was an earlier run's, or its reply was lost
	}
	r.timers.receipt = r.receipt
	return err
}

// awaitSpread is for a write that takes no clients from the stack's own targets, so a later run need not know of it.
func (r *route) awaitSpread() { r.add("await-spread", r.spreadStep()) }

func (r *route) spreadStep() provider.Step {
	s := r.slot
	return provider.Step{Wait: true, Deadline: s.in.traits.Spread + spreadDeadline, Estimate: s.in.traits.Spread, Run: func(ctx context.Context, env provider.Env) error {
		receipt := s.receipt
		if receipt == "" {
			receipt = s.timers.receipt
		}
		return s.in.awaitSpread(ctx, receipt, env.Report)
	}}
}
