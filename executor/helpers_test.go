package executor_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/retry"
)

const sec = time.Second

var (
	errBoom = errors.New("boom")
	errStop = errors.New("operator stopped the run")
)

// bubble runs f on a fake clock, and fails if a goroutine outlives it.
func bubble(t *testing.T, name string, f func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

// draft builds a step in one line.
type draft executor.Step

func write(id executor.StepID, takes time.Duration) draft {
	return draft{ID: id, Kind: "write"}.does(func(ctx context.Context) error { return retry.Sleep(ctx, takes) })
}

func wait(id executor.StepID, takes time.Duration) draft {
	d := write(id, takes)
	d.Kind, d.Wait = "wait", true
	return d
}

func (d draft) after(ids ...executor.StepID) draft    { d.After = ids; return d }
func (d draft) acquires(ids ...executor.StepID) draft { d.Releases = ids; return d }
func (d draft) estimate(e time.Duration) draft        { d.Estimate = e; return d }
func (d draft) deadline(e time.Duration) draft        { d.Deadline = e; return d }
func (d draft) exclusive(key string) draft            { return d.lock(executor.Lock{Key: key}) }
func (d draft) shared(key string) draft               { return d.lock(executor.Lock{Key: key, Shared: true}) }
func (d draft) lock(l executor.Lock) draft            { d.Locks = append(d.Locks, l); return d }

func (d draft) does(f func(context.Context) error) draft {
	return d.reports(func(ctx context.Context, _ func(string)) error { return f(ctx) })
}

func (d draft) reports(f func(context.Context, func(string)) error) draft { d.Run = f; return d }

func (d draft) fails(err error) draft {
	return d.reports(func(ctx context.Context, report func(string)) error { return errors.Join(d.Run(ctx, report), err) })
}

func (d draft) undo(takes time.Duration, err error) draft {
	d.Undo = func(ctx context.Context) error { return errors.Join(retry.Sleep(ctx, takes), err) }
	return d
}

func steps(drafts ...draft) []executor.Step {
	all := make([]executor.Step, len(drafts))
	for i, d := range drafts {
		all[i] = executor.Step(d)
	}
	return all
}

func cancelAt(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithCancelCause(t.Context())
	timer := time.AfterFunc(d, func() { cancel(errStop) })
	t.Cleanup(func() { timer.Stop(); cancel(nil) })
	return ctx
}

// record is a finished run, with times counted from its start.
type record struct {
	t       *testing.T
	began   time.Time
	took    time.Duration
	results map[executor.StepID]executor.StepResult
	events  []executor.Event
}

func run(ctx context.Context, t *testing.T, opts executor.Options, drafts ...draft) *record {
	t.Helper()
	r := &record{t: t, began: time.Now(), results: map[executor.StepID]executor.StepResult{}}
	handle := opts.OnEvent
	opts.OnEvent = func(e executor.Event) {
		r.events = append(r.events, e)
		if handle != nil {
			handle(e)
		}
	}
	results, err := executor.Run(ctx, steps(drafts...), &opts)
	if err != nil {
		t.Fatal(err)
	}
	r.took = time.Since(r.began)
	for i, d := range drafts {
		if results[i].ID != d.ID {
			t.Fatalf("result %d is for %q, want %q", i, results[i].ID, d.ID)
		}
		r.results[d.ID] = results[i]
	}
	return r
}

func (r *record) ran(id executor.StepID, outcome executor.Outcome, from, to time.Duration) {
	r.t.Helper()
	got := r.results[id]
	if start, end := got.Started.Sub(r.began), got.Ended.Sub(r.began); got.Outcome != outcome || start != from || end != to {
		r.t.Errorf("%s: %s from %s to %s (%v), want %s from %s to %s", id, got.Outcome, start, end, got.Err, outcome, from, to)
	}
}

func (r *record) done(id executor.StepID, from, to time.Duration) {
	r.t.Helper()
	r.ran(id, executor.Done, from, to)
}

func (r *record) skipped(id, by executor.StepID) {
	r.t.Helper()
	if got := r.results[id]; got.Outcome != executor.Skipped || got.BlockedBy != by || !got.Started.IsZero() {
		r.t.Errorf("%s: %+v, want skipped by %q", id, got, by)
	}
}

func (r *record) errIs(id executor.StepID, wants ...error) {
	r.t.Helper()
	for _, want := range wants {
		if err := r.results[id].Err; !errors.Is(err, want) {
			r.t.Errorf("%s: error %v does not match %v", id, err, want)
		}
	}
}

func (r *record) undone(id executor.StepID, undone bool, err error) {
	r.t.Helper()
	if got := r.results[id]; got.Undone != undone || !errors.Is(got.UndoErr, err) {
		r.t.Errorf("%s: Undone %t with %v, want %t with %v", id, got.Undone, got.UndoErr, undone, err)
	}
}

func (r *record) event(id executor.StepID, state executor.State, at time.Duration) {
	r.t.Helper()
	for _, e := range r.events {
		if e.Step == id && e.State == state && e.Time.Sub(r.began) == at {
			return
		}
	}
	r.t.Errorf("no %s event for %s at %s in %v", state, id, at, r.events)
}
