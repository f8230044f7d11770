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
	"sync/atomic"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/executor"
)

const (
	// mishapRate is the share of calls that meet a fault.
	mishapRate = 0.06
	// hangTime is how long a call that times out takes.
	hangTime = 2 * time.Minute
	// cleanRuns is how many it may take to converge after a failed operation, which the first of them may still be waiting for.
	cleanRuns = 2
)

// causes has what the error of a run may blame, of all that was injected.
var causes = regexp.MustCompile(`Injected fault|connection reset|failed to provision|could not be provisioned|state failed`)

// racing has the writes that wait for the other writer. Overlapping writes to a rule and its route damage a profile for
// good, and only a lock that both take can prevent that.
var racing = regexp.MustCompile(`(?i)/(rules|routes)/`)

// mishaps injects seeded faults into one run.
type mishaps struct {
	mu     sync.Mutex
	random *rand.Rand
	kinds  []fault
	// lasting is set once the token has expired, which every later call meets.
	lasting, meddled, failed bool
	// meddling is closed once the other writer has done.
	meddling chan struct{}
	injected int
}

// runWithMishaps makes the change under faults, once for each seed, and then without them.
func (r *runner) runWithMishaps(ctx context.Context) (injected int, err error) {
	for seed := range uint64(r.Mishaps) {
		n, err := r.withMishaps(ctx, max(r.AWS.Seed, r.Azure.Seed), seed)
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
		restores = append(restores, s.intercept(func(call fmt.Stringer, isWrite bool) fault { return m.decide(t, call, isWrite) }))
	}
	result, err := t.apply(ctx, interlock.ApplyOptions{})
	for _, restore := range restores {
		restore()
	}
	if err := m.checkError(result, err); err != nil {
		return m.injected, t.explain(err)
	}
	for _, step := range result.Steps {
		t.undoErr = errors.Join(t.undoErr, step.UndoErr)
	}
	if t.unruly = m.meddled; t.unruly {
		t.excused = len(t.writes())
	}
	return m.injected, t.recover(ctx, m)
}

func (m *mishaps) decide(t *trial, call fmt.Stringer, isWrite bool) fault {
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
	if f != noFault && !m.lasting {
		m.injected++
	}
	if f == meddle {
		m.meddling = make(chan struct{})
	}
	m.lasting, m.meddled, m.failed = f == expire, m.meddled || f == meddle, m.failed || f == failOperation
	random, meddling := rand.New(rand.NewPCG(m.random.Uint64(), 0)), m.meddling
	m.mu.Unlock()
	if f != meddle && meddling != nil && isWrite && racing.MatchString(call.String()) {
		<-meddling
	}
	switch f {
	case timeOut:
		time.Sleep(hangTime)
		return []fault{cutConnection, loseReply}[random.IntN(2)]
	case meddle:
		t.disowningDeletions(func() { t.Meddle(t.env, random) })
		close(meddling)
		return noFault
	}
	return f
}

// checkError wants a run that does not converge to say which object it was at, and why.
func (m *mishaps) checkError(result *interlock.Result, err error) error {
	if err == nil {
		return nil
	}
	if result == nil || ownFault(err) {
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

// isRefusedUndo is for a slot whose taker failed, and took it all the same. Only asking for it back shows that.
func (t *trial) isRefusedUndo(w write) bool {
	return t.undoErr != nil && w.refusal != "" && strings.Contains(t.undoErr.Error(), w.refusal)
}

func ownFault(err error) bool {
	return strings.Contains(err.Error(), "panic") || strings.Contains(err.Error(), "interlock has a fault")
}

// recover plans afresh, as a caller does after a failure, until the change is made.
func (t *trial) recover(ctx context.Context, m *mishaps) (err error) {
	t.unmeasured = true
	runs := 1
	if m.failed {
		runs = cleanRuns
	}
	for range runs {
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
		if result, err = t.apply(ctx, interlock.ApplyOptions{}); err == nil {
			_, err = t.judge(ctx, result)
			return err
		} else if unclear := m.checkError(result, err); unclear != nil {
			return t.explain(unclear)
		}
	}
	return t.explain(fmt.Errorf("not done in %d runs without faults: %w", runs, err))
}

// runDenied fails each read of a plan in turn. What cannot be read must never be taken for
// absent: the plan is refused, or is the one that it would have been.
func (r *runner) runDenied(ctx context.Context) (denials int, err error) {
	t, err := r.begin(ctx)
	if err != nil {
		return 0, err
	}
	t.oracle.Stop()
	for ; ; denials++ {
		got, denied, err := t.planDenying(ctx, denials+1, []fault{deny, expire}[denials%2])
		switch {
		case denied == "":
			return denials, err
		case err != nil && !causes.MatchString(err.Error()):
			return denials, fmt.Errorf("with %q denied, the error does not say so: %w", denied, err)
		case err == nil && !slices.Equal(actions(got), actions(t.plan)):
			return denials, fmt.Errorf("with %q denied, the plan is\n%s\nand not\n%s", denied, got, t.plan)
		}
	}
}

// planDenying also returns the nth read, or "" if the plan has fewer.
func (t *trial) planDenying(ctx context.Context, n int, f fault) (*interlock.Plan, string, error) {
	var reads atomic.Int64
	var met atomic.Value
	for _, s := range t.env.services {
		defer s.intercept(func(call fmt.Stringer, _ bool) fault {
			if reads.Add(1) != int64(n) {
				return noFault
			}
			met.Store(call.String())
			return f
		})()
	}
	plan, err := t.stack.Plan(ctx, t.env.specs(t.After)...)
	denied, _ := met.Load().(string)
	return plan, denied, err
}

func actions(plan *interlock.Plan) (all []string) {
	for _, change := range plan.Changes {
		all = append(all, fmt.Sprint(change.Action, " ", change.Object))
	}
	return all
}
