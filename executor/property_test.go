package executor_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/retry"
)

// world is a random run, with its own account of what is running. Steps take
// whole seconds, so that many things happen at the same instant.
type world struct {
	t        *rapid.T
	steps    []executor.Step
	opts     executor.Options
	cancelAt time.Duration // 0 for never; it falls between instants

	mu       sync.Mutex
	writes   int
	holders  map[string][]executor.Lock
	returned map[executor.StepID]error
	undos    map[executor.StepID]int
}

func drawWorld(t *rapid.T) *world {
	w := &world{
		t: t, holders: map[string][]executor.Lock{}, returned: map[executor.StepID]error{}, undos: map[executor.StepID]int{},
	}
	seconds := func(label string, lo, hi int) time.Duration {
		return time.Duration(rapid.IntRange(lo, hi).Draw(t, label)) * sec
	}
	w.opts.Parallelism = rapid.IntRange(1, 6).Draw(t, "parallelism")
	w.opts.Grace = rapid.SampledFrom([]time.Duration{time.Hour, sec, 4 * sec}).Draw(t, "grace")
	if rapid.Bool().Draw(t, "cancels") {
		w.cancelAt = seconds("cancel", 0, 12) + sec/2
	}
	errs := append(make([]error, rapid.SampledFrom([]int{3, 20, 200}).Draw(t, "luck")), errBoom, executor.ErrPending)
	lock := rapid.Custom(func(t *rapid.T) executor.Lock {
		return executor.Lock{Key: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key"), Shared: rapid.Bool().Draw(t, "shared")}
	})
	var ids []executor.StepID
	for i := range rapid.IntRange(1, 40).Draw(t, "steps") {
		s := executor.Step{ID: id("s", i), Estimate: seconds("estimate", 0, 5), Wait: rapid.IntRange(0, 4).Draw(t, "wait") == 4}
		if i > 0 {
			s.After = rapid.SliceOfN(rapid.SampledFrom(ids), 0, 2).Draw(t, "after")
			if rapid.IntRange(0, 2).Draw(t, "acquires") == 2 {
				s.Releases = rapid.SliceOfN(rapid.SampledFrom(ids), 1, 2).Draw(t, "releases")
			}
		}
		if s.Wait {
			s.Deadline = seconds("deadline", 0, 8)
		} else {
			s.Locks = rapid.SliceOfNDistinct(lock, 0, 3, func(l executor.Lock) string { return l.Key }).Draw(t, "locks")
		}
		takes, result := seconds("takes", 0, 4), rapid.SampledFrom(errs).Draw(t, "result")
		s.Run = func(ctx context.Context, _ func(string)) error { return w.run(ctx, s, takes, result) }
		if rapid.Bool().Draw(t, "undoable") {
			s.Undo = func(ctx context.Context) error {
				w.locked(func() { w.undos[s.ID]++ })
				return w.occupy(ctx, s, takes)
			}
		}
		w.steps, ids = append(w.steps, s), append(ids, s.ID)
	}
	w.steps = rapid.Permutation(w.steps).Draw(t, "input order")
	return w
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) require(ok bool, id executor.StepID, problem string) {
	if !ok {
		w.t.Errorf("%s: %s", id, problem)
	}
}

func before(s executor.Step) []executor.StepID { return slices.Concat(s.After, s.Releases) }

func (w *world) run(ctx context.Context, s executor.Step, takes time.Duration, result error) (err error) {
	w.locked(func() {
		_, again := w.returned[s.ID]
		w.require(!again, s.ID, "ran twice")
		for _, id := range before(s) {
			err, ended := w.returned[id]
			w.require(ended && err == nil, s.ID, "started before its dependency was done")
		}
	})
	if s.Wait {
		err = retry.Sleep(ctx, takes)
	} else {
		err = w.occupy(ctx, s, takes)
	}
	if err == nil {
		err = result
	}
	w.locked(func() { w.returned[s.ID] = err })
	return err
}

func (w *world) occupy(ctx context.Context, s executor.Step, takes time.Duration) error {
	w.locked(func() {
		w.writes++
		w.require(w.writes <= w.opts.Parallelism, s.ID, "exceeded the parallelism")
		for _, l := range s.Locks {
			for _, other := range w.holders[l.Key] {
				w.require(l.Shared && other.Shared, s.ID, "overlapped an exclusive hold")
			}
			w.holders[l.Key] = append(w.holders[l.Key], l)
		}
	})
	defer w.locked(func() {
		w.writes--
		for _, l := range s.Locks {
			w.holders[l.Key] = w.holders[l.Key][1:]
		}
	})
	return retry.Sleep(ctx, takes)
}

func TestRandomRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		rapid.SyncTest(t, func(t *rapid.T) {
			w.t = t
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			if w.cancelAt > 0 {
				defer time.AfterFunc(w.cancelAt, cancel).Stop()
			}
			endings := map[executor.StepID][]executor.Outcome{}
			w.opts.OnEvent = func(e executor.Event) {
				switch o := executor.Outcome(e.State); o {
				case executor.Done, executor.Failed, executor.Pending, executor.Skipped:
					endings[e.Step] = append(endings[e.Step], o)
				}
			}
			began := time.Now()
			results, err := executor.Run(ctx, w.steps, &w.opts)
			if err != nil {
				t.Fatal(err)
			}
			w.require(w.cancelAt == 0 || time.Since(began) <= w.cancelAt+w.opts.Grace, "run", "outlasted the grace")
			byID := map[executor.StepID]executor.StepResult{}
			for _, r := range results {
				byID[r.ID] = r
				w.require(slices.Equal(endings[r.ID], []executor.Outcome{r.Outcome}), r.ID, "events disagree with the result")
			}
			for _, s := range w.steps {
				w.checkOutcome(s, byID, began)
				w.checkGap(s, byID)
			}
		})
	})
}

func (w *world) checkOutcome(s executor.Step, results map[executor.StepID]executor.StepResult, began time.Time) {
	r := results[s.ID]
	err, ran := w.returned[s.ID]
	w.require(ran == (r.Outcome != executor.Skipped), s.ID, "is skipped if and only if it never ran")
	switch r.Outcome {
	case executor.Done:
		w.require(err == nil, s.ID, "is done despite an error")
	case executor.Failed:
		w.require(err == errBoom && r.Err == err, s.ID, "failed without its own failure")
	case executor.Pending:
		w.require(err != nil && r.Err == err, s.ID, "is pending without its own error")
		w.require(err != errBoom || s.Wait || w.cancelAt > 0, s.ID, "hid a failure")
	case executor.Skipped:
		root := results[r.BlockedBy].Outcome
		w.require(root == executor.Failed || root == executor.Pending || r.BlockedBy == "" && errors.Is(r.Err, context.Canceled),
			s.ID, "was skipped for no reason")
	}
	if ran && w.cancelAt > 0 && r.Started.Sub(began) > w.cancelAt {
		w.require(w.leadsToOpenGap(s, r.Started, results), s.ID, "started after cancellation, with no gap to close")
	}
}

func (w *world) leadsToOpenGap(s executor.Step, at time.Time, results map[executor.StepID]executor.StepResult) bool {
	return slices.ContainsFunc(s.Releases, func(id executor.StepID) bool {
		return results[id].Outcome == executor.Done && !results[id].Ended.After(at)
	}) || slices.ContainsFunc(w.steps, func(next executor.Step) bool {
		return slices.Contains(before(next), s.ID) && w.leadsToOpenGap(next, at, results)
	})
}

func (w *world) checkGap(release executor.Step, results map[executor.StepID]executor.StepResult) {
	r := results[release.ID]
	ample := w.cancelAt == 0 || w.opts.Grace == time.Hour
	acquires := map[executor.Outcome]bool{}
	for _, s := range w.steps {
		if a := results[s.ID]; r.Outcome == executor.Done && slices.Contains(s.Releases, release.ID) {
			acquires[a.Outcome] = true
			w.require(!ample || a.Outcome != executor.Skipped || a.BlockedBy != "", s.ID, "was abandoned with its gap open")
		}
	}
	due := release.Undo != nil && !acquires[executor.Done] && (acquires[executor.Failed] || acquires[executor.Skipped])
	w.require(due == (r.Undone || r.UndoErr != nil), release.ID, "reports an undo if and only if one is due")
	w.require(!ample || due == r.Undone, release.ID, "was not undone though there was time")
	w.require(w.undos[release.ID] == 0 && !r.Undone || w.undos[release.ID] == 1 && due, release.ID, "ran its undo the wrong number of times")
}
