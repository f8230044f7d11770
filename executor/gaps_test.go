package executor_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/interlock/interlock/executor"
)

func TestGapsAreShort(t *testing.T) {
	bubble(t, "ahead for a worker", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{Parallelism: 1},
			write("release", sec).estimate(time.Hour), write("other", sec).estimate(time.Minute),
			write("between", sec).after("release"), write("acquire", sec).after("between").acquires("release"))
		r.done("acquire", 2*sec, 3*sec)
	})
	bubble(t, "ahead for a lock", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{},
			write("release", sec).shared("k").estimate(time.Hour), write("x", sec).exclusive("k").estimate(time.Minute),
			write("acquire", sec).shared("k").acquires("release"))
		r.done("acquire", sec, 2*sec)
		r.done("x", 2*sec, 3*sec)
	})
	bubble(t, "a blocked acquire keeps its other locks clear", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{},
			write("holder", 3*sec).exclusive("a"), write("release", sec),
			write("acquire", sec).exclusive("a").exclusive("b").acquires("release"),
			wait("tick", 2*sec), write("long", time.Minute).after("tick").exclusive("b"))
		r.done("acquire", 3*sec, 4*sec)
	})
	bubble(t, "no gap is opened for an acquire that cannot run", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{},
			write("bad", sec).fails(errBoom), write("holder", 2*sec).exclusive("k").estimate(time.Hour),
			write("release", sec).exclusive("k"), write("acquire", sec).after("bad").acquires("release"),
			write("reader", sec).shared("k"))
		r.skipped("release", "bad")
		r.done("reader", 2*sec, 3*sec)
	})
}

func TestUndo(t *testing.T) {
	release := write("release", sec).undo(sec, nil)
	failing := write("acquire", sec).acquires("release").fails(errBoom)
	bubble(t, "runs with the release's locks", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{}, release.exclusive("k"), failing,
			write("holder", 4*sec).shared("k"), write("queued", sec).after("holder").exclusive("k"))
		r.done("release", 0, sec)
		r.undone("release", true, nil)
		r.event("release", executor.StateUndoing, 5*sec)
		r.event("release", executor.StateUndone, 6*sec)
		r.done("queued", 6*sec, 7*sec)
	})
	bubble(t, "after a skip while the release runs", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{}, release,
			write("bad", sec/2).fails(errBoom), write("acquire", sec).after("bad").acquires("release"))
		r.skipped("acquire", "bad")
		r.undone("release", true, nil)
	})
	bubble(t, "skips what counted on the release", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{}, release, failing,
			wait("drain", 5*sec).after("release"), write("delete", sec).after("drain"))
		r.skipped("delete", "acquire")
	})
	bubble(t, "not if another acquire succeeds later", func(t *testing.T) {
		run(t.Context(), t, executor.Options{}, release, failing, write("second", 5*sec).acquires("release")).undone("release", false, nil)
	})
	bubble(t, "not for a pending acquire", func(t *testing.T) {
		run(t.Context(), t, executor.Options{}, release, failing.fails(executor.ErrPending)).undone("release", false, nil)
	})
	bubble(t, "in reverse order", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{}, release, write("second", sec).after("release").undo(sec, nil),
			failing.acquires("release", "second"))
		r.event("second", executor.StateUndone, 4*sec)
		r.event("release", executor.StateUndone, 5*sec)
	})
	bubble(t, "reports its failure", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{}, release.undo(sec, errBoom), failing)
		r.undone("release", false, errBoom)
		r.event("release", executor.StateUndoFailed, 3*sec)
	})
	bubble(t, "reports its panic", func(t *testing.T) {
		crashing := release
		crashing.Undo = func(context.Context) error { panic("undo") }
		err := run(t.Context(), t, executor.Options{}, crashing, failing).results["release"].UndoErr
		if _, ok := errors.AsType[*executor.PanicError](err); !ok {
			t.Errorf("UndoErr = %v, want a PanicError", err)
		}
	})
}

func TestGapsCloseAfterCancel(t *testing.T) {
	release := write("release", 2*sec).undo(sec, nil)
	acquire := write("acquire", sec).acquires("release")
	for _, at := range []time.Duration{sec, 3 * sec} {
		bubble(t, "through the steps between, cancelled at "+at.String(), func(t *testing.T) {
			r := run(cancelAt(t, at), t, executor.Options{}, release, wait("linger", 2*sec).after("release"),
				write("between", sec).after("linger"), acquire.after("between"), write("next", sec).after("acquire"))
			r.done("acquire", 5*sec, 6*sec)
			r.skipped("next", "")
			r.undone("release", false, nil)
		})
	}
	bubble(t, "a whole swap", func(t *testing.T) {
		r := run(cancelAt(t, sec), t, executor.Options{Parallelism: 1}, release, write("release2", sec),
			acquire.after("release2"), write("acquire2", sec).acquires("release2"),
			write("release3", sec), write("acquire3", sec).acquires("release3"))
		r.done("acquire2", 4*sec, 5*sec)
		r.skipped("release3", "")
	})
	bubble(t, "an earlier wait is cancelled, and the slot given back", func(t *testing.T) {
		r := run(cancelAt(t, 3*sec), t, executor.Options{}, release, wait("cert", time.Hour), acquire.after("cert"))
		r.ran("cert", executor.Pending, 0, 3*sec)
		r.undone("release", true, nil)
	})
	bubble(t, "a wait is let go when its acquire is lost", func(t *testing.T) {
		r := run(cancelAt(t, sec), t, executor.Options{}, release, wait("linger", time.Hour).after("release"),
			write("bad", 5*sec).fails(errBoom), acquire.after("linger", "bad"))
		r.ran("linger", executor.Pending, 2*sec, 5*sec)
		r.undone("release", true, nil)
	})
	bubble(t, "a failed acquire is undone", func(t *testing.T) {
		run(cancelAt(t, sec), t, executor.Options{}, release, acquire.fails(errBoom)).undone("release", true, nil)
	})
	bubble(t, "a gap that outlasts the grace is reported", func(t *testing.T) {
		r := run(cancelAt(t, sec), t, executor.Options{Grace: 9 * sec}, release,
			wait("linger", time.Hour).after("release"), acquire.after("linger"))
		r.ran("linger", executor.Pending, 2*sec, 10*sec)
		r.undone("release", false, errStop)
	})
}
