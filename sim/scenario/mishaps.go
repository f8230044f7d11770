package scenario

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	// mishapRate is the share of calls that meet a fault.
	mishapRate = 0.06
	// hangTime is how long a call that times out takes.
	hangTime = 2 * time.Minute
	// cleanRuns is how many it may take to converge once the faults have ended. What failed may first have to be seen to.
	cleanRuns = 3
)

// causes has what the error of a run may blame, of all that was injected.
var causes = regexp.MustCompile(`Injected fault|connection reset|failed to provision|could not be provisioned|state failed`)

// mishaps injects seeded faults into one run.
type mishaps struct {
	mu     sync.Mutex
	random *rand.Rand
	kinds  []fault
	// lasting is set once the token has expired, which every later call meets.
	lasting, meddled bool
	injected         int
}

// runWithMishaps makes the change under faults, once for each seed, and then without them.
func (r *runner) runWithMishaps(ctx context.Context) (injected int, err error) {
	for seed := range uint64(r.Mishaps) {
		n, err := r.withMishaps(ctx, r.AWS.Seed+r.Azure.Seed, seed)
		if injected += n; err != nil {
			return injected, fmt.Errorf("with the faults of seed %d: %w", seed, err)
		}
	}
	return injected, nil
}

func (r *runner) withMishaps(ctx context.Context, salt, seed uint64) (injected int, err error) {
	t, err := r.begin(ctx)
	if err != nil {
		return 0, err
	}
	m := &mishaps{random: rand.New(rand.NewPCG(salt, seed)), kinds: []fault{throttle, serverError, loseReply, cutConnection, timeOut}}
	// Each kind that a run cannot ride out has seeds of its own, or it would end most runs early.
	switch (salt + seed) % 4 {
	case 1:
		m.kinds = append(m.kinds, failOperation, failOperation)
	case 2:
		m.kinds = append(m.kinds, deny, expire)
	case 3:
		if r.Meddle != nil {
			m.kinds = append(m.kinds, meddle)
		}
	}
	var restores []func()
	for _, s := range t.env.services {
		restores = append(restores, s.intercept(func(_ fmt.Stringer, isWrite bool) fault { return m.decide(t, isWrite) }))
	}
	result, err := t.apply(ctx, interlock.ApplyOptions{})
	for _, restore := range restores {
		restore()
	}
	if err := m.checkError(result, err); err != nil {
		return m.injected, t.explain(err)
	}
	t.unruly = m.meddled
	return m.injected, t.recover(ctx, m)
}

func (m *mishaps) decide(t *trial, isWrite bool) fault {
	m.mu.Lock()
	f := noFault
	if m.lasting {
		f = expire
	} else if m.random.Float64() < mishapRate {
		f = m.kinds[m.random.IntN(len(m.kinds))]
	}
	if f == failOperation && !isWrite || f == meddle && m.meddled {
		f = noFault
	}
	if f != noFault {
		m.injected++
	}
	m.lasting, m.meddled = f == expire, m.meddled || f == meddle
	random := rand.New(rand.NewPCG(m.random.Uint64(), 0))
	m.mu.Unlock()
	switch f {
	case timeOut:
		time.Sleep(hangTime)
		return []fault{cutConnection, loseReply}[random.IntN(2)]
	case meddle:
		t.disowningDeletions(func() { t.Meddle(t.env, random) })
		return noFault
	}
	return f
}

// checkError wants a run that does not converge to say which object it was at, and why.
func (m *mishaps) checkError(result *interlock.Result, err error) error {
	if err == nil {
		return nil
	}
	if result == nil || strings.Contains(err.Error(), "panic") || strings.Contains(err.Error(), "interlock has a fault") {
		return err
	}
	for _, step := range result.Steps {
		if stopped := step.Outcome == executor.Failed || step.Outcome == executor.Pending; stopped && !strings.Contains(err.Error(), string(step.ID)) {
			return fmt.Errorf("the error does not name %q: %w", step.ID, err)
		}
	}
	if !m.meddled && !causes.MatchString(err.Error()) {
		return fmt.Errorf("the error does not name what was injected: %w", err)
	}
	return nil
}

// recover plans afresh, as a caller does after a failure, until the change is made.
func (t *trial) recover(ctx context.Context, m *mishaps) (err error) {
	t.unmeasured = true
	for range cleanRuns {
		if err = t.restart(); err != nil {
			return err
		}
		if t.unruly {
			t.env.World.Settle()
		}
		var plan *interlock.Plan
		if plan, err = t.stack.Plan(ctx, t.env.specs(t.After)...); err != nil {
			return t.explain(fmt.Errorf("planning after the faults: %w", err))
		}
		t.plan, t.earlier = plan, append(t.earlier, t.plan.Hazards...)
		var result *interlock.Result
		result, err = t.apply(ctx, interlock.ApplyOptions{})
		// The other writer takes no lock. If it has raced with the run, Azure has a domain that no run can put right.
		if m.meddled && t.env.Azure != nil && slices.ContainsFunc(t.env.Azure.Inventory(), func(r azuresim.Resource) bool { return r.Stuck }) {
			return t.explain(errors.Join(m.checkError(result, err), t.checkStrangers()))
		}
		if err == nil {
			_, err = t.judge(ctx, result)
			return err
		}
	}
	return t.explain(fmt.Errorf("not done in %d runs without faults: %w", cleanRuns, err))
}

// runDenied fails each read of a plan in turn, and all like it. What cannot be read must never be
// taken for absent: the plan is refused, or deletes and creates no more than it would have.
func (r *runner) runDenied(ctx context.Context) (denials int, err error) {
	t, err := r.begin(ctx)
	if err != nil {
		return 0, err
	}
	t.oracle.Stop()
	var reads sync.Map
	plan := func(decide func(read string) fault) (*interlock.Plan, error) {
		for _, s := range t.env.services {
			defer s.intercept(func(call fmt.Stringer, _ bool) fault {
				_, read, _ := strings.Cut(call.String(), " ") // after its time
				return decide(read)
			})()
		}
		return t.stack.Plan(ctx, t.env.specs(t.After)...)
	}
	if _, err := plan(func(read string) fault { reads.Store(read, true); return noFault }); err != nil {
		return 0, err
	}
	var all []string
	for read := range reads.Range {
		all = append(all, read.(string))
	}
	slices.Sort(all)
	for i, denied := range all {
		denials++
		got, err := plan(func(read string) fault {
			if read == denied {
				return []fault{deny, expire}[i%2]
			}
			return noFault
		})
		if err != nil && !causes.MatchString(err.Error()) {
			return denials, fmt.Errorf("with %q denied, the error does not say so: %w", denied, err)
		}
		if err == nil && !slices.Equal(actions(got), actions(t.plan)) {
			return denials, fmt.Errorf("with %q denied, the plan is\n%s\nand not\n%s", denied, got, t.plan)
		}
	}
	return denials, nil
}

func actions(plan *interlock.Plan) (all []string) {
	for _, change := range plan.Changes {
		all = append(all, fmt.Sprint(change.Action, " ", change.Object))
	}
	return all
}
