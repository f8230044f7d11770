package executor_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/executor"
)

func TestBadInput(t *testing.T) {
	for name, c := range map[string]struct {
		drafts []draft
		want   []string
	}{
		"empty ID":        {[]draft{write("", 0)}, []string{"index 0 has no ID"}},
		"duplicate":       {[]draft{write("a", 0), write("a", 0)}, []string{`"a" is used more than once`}},
		"unknown release": {[]draft{write("a", 0).acquires("x")}, []string{`unknown step "x"`}},
		"own dependency":  {[]draft{write("a", 0).after("a")}, []string{`cycle: "a" before "a"`}},
		"cycle": {
			[]draft{write("in", 0), write("a", 0).after("in", "b"), write("b", 0).acquires("a"), write("out", 0).after("b")},
			[]string{`cycle: "a" before "b" before "a"`},
		},
		"all at once": {
			[]draft{{ID: "a"}, wait("b", 0).shared("k"), write("c", 0).after("x")},
			[]string{`"a" has no Run`, `"b" is a wait`, `unknown step "x"`},
		},
	} {
		bubble(t, name, func(t *testing.T) {
			sound := write("sound", 0).does(func(context.Context) error { t.Error("a step ran"); return nil })
			results, err := executor.Run(t.Context(), steps(append(c.drafts, sound)...), nil)
			for _, want := range c.want {
				if results != nil || !strings.Contains(fmt.Sprint(err), want) {
					t.Errorf("Run = %v, %v; want an error with %s", results, err, want)
				}
			}
		})
	}
}

func TestOrder(t *testing.T) {
	bubble(t, "no steps", func(t *testing.T) {
		if results, err := executor.Run(t.Context(), nil, nil); len(results) != 0 || err != nil {
			t.Errorf("Run = %v, %v", results, err)
		}
	})
	bubble(t, "no waves", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{}, write("slow", 9*sec), write("a", sec), write("b", sec).after("a", "a"))
		r.done("b", sec, 2*sec)
	})
	bubble(t, "longest path first, then input order", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{Parallelism: 1},
			write("z", sec), write("y", sec), write("chain", sec), write("tail", sec).after("chain"),
			write("request", sec), wait("issue", sec).after("request").estimate(math.MaxInt64))
		for i, id := range []executor.StepID{"request", "chain", "z", "y", "tail"} {
			r.done(id, time.Duration(i)*sec, time.Duration(i+1)*sec)
		}
	})
	bubble(t, "kinds take turns", func(t *testing.T) {
		drafts := []draft{write("a1", sec), write("a2", sec), write("a3", sec), write("b1", sec), write("b2", sec)}
		for i := range drafts {
			drafts[i].Kind = string(drafts[i].ID[:1])
		}
		r := run(t.Context(), t, executor.Options{Parallelism: 1}, drafts...)
		for i, id := range []executor.StepID{"a1", "b1", "a2", "b2", "a3"} {
			r.done(id, time.Duration(i)*sec, time.Duration(i+1)*sec)
		}
	})
	bubble(t, "ten writes at a time, and any number of waits", func(t *testing.T) {
		var drafts []draft
		for i := range 11 {
			drafts = append(drafts, wait(id("wait", i), 5*sec), write(id("write", i), sec))
		}
		r := run(t.Context(), t, executor.Options{}, drafts...)
		r.done("write9", 0, sec)
		r.done("write10", sec, 2*sec)
		r.done("wait10", 0, 5*sec)
	})
}

func id(prefix string, i int) executor.StepID { return executor.StepID(fmt.Sprint(prefix, i)) }

func TestOutcomes(t *testing.T) {
	bubble(t, "a failure skips only its dependants", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{},
			write("bad", sec).fails(errBoom), write("child", sec).after("bad"), write("grandchild", sec).after("child", "ok"),
			write("ok", 2*sec), write("later", sec).after("ok"))
		r.ran("bad", executor.Failed, 0, sec)
		r.errIs("bad", errBoom)
		r.skipped("child", "bad")
		r.skipped("grandchild", "bad")
		r.done("later", 2*sec, 3*sec)
	})
	bubble(t, "ErrPending", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{}, write("a", sec).fails(executor.ErrPending), write("b", sec).after("a"))
		r.ran("a", executor.Pending, 0, sec)
		r.skipped("b", "a")
	})
	bubble(t, "a deadline counts from the wait's start", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{},
			write("first", time.Minute).deadline(sec),
			wait("cert", 0).after("first").deadline(5*sec).reports(func(ctx context.Context, report func(string)) error {
				report("validating")
				<-ctx.Done()
				return errBoom
			}),
			wait("refused", sec).deadline(5*sec).fails(errBoom))
		r.done("first", 0, time.Minute)
		r.ran("cert", executor.Pending, 60*sec, 65*sec)
		r.ran("refused", executor.Failed, 0, sec)
		if got := r.results["cert"]; got.Status != "validating" || got.Err != errBoom {
			t.Errorf("cert = %+v, want its last status and its own error", got)
		}
	})
	for want, crash := range map[string]func(){
		"panicked: pending": func() { panic(executor.ErrPending) },
		"without returning": runtime.Goexit,
	} {
		bubble(t, want, func(t *testing.T) {
			r := run(t.Context(), t, executor.Options{Parallelism: 1},
				write("a", 0).exclusive("k").does(func(context.Context) error { crash(); return nil }),
				write("b", sec).exclusive("k"))
			r.ran("a", executor.Failed, 0, 0)
			r.done("b", 0, sec)
			p, ok := errors.AsType[*executor.PanicError](r.results["a"].Err)
			if !ok || !strings.Contains(p.Error(), want) || !strings.Contains(string(p.Stack), "run_test.go") {
				t.Errorf("error = %v, want a PanicError with the step's stack", r.results["a"].Err)
			}
		})
	}
}

func TestCancel(t *testing.T) {
	bubble(t, "before the run", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		r := run(ctx, t, executor.Options{}, write("a", sec), wait("b", sec))
		r.skipped("a", "")
		r.skipped("b", "")
		r.errIs("b", context.Canceled)
	})
	bubble(t, "during the run", func(t *testing.T) {
		r := run(cancelAt(t, sec), t, executor.Options{Parallelism: 2},
			write("short", time.Minute), write("long", time.Hour).estimate(time.Hour), write("queued", sec),
			write("next", sec).after("short"), wait("wait", time.Hour), write("waiter", sec).after("wait"))
		r.ran("wait", executor.Pending, 0, sec)
		r.done("short", 0, time.Minute)
		r.ran("long", executor.Pending, 0, 121*sec)
		r.skipped("queued", "")
		r.skipped("next", "")
		r.skipped("waiter", "wait")
		for _, id := range []executor.StepID{"wait", "long", "queued", "next", "waiter"} {
			r.errIs(id, context.Canceled, errStop)
		}
	})
	bubble(t, "the caller's deadline does not reach writes", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), sec)
		defer cancel()
		r := run(ctx, t, executor.Options{}, write("a", 2*sec), write("bad", 3*sec).fails(errBoom), write("b", sec).after("a"))
		r.done("a", 0, 2*sec)
		r.ran("bad", executor.Failed, 0, 3*sec)
		r.errIs("b", context.DeadlineExceeded)
		if r.took != 3*sec {
			t.Errorf("took %s, want no wait for the rest of the grace", r.took)
		}
	})
	bubble(t, "no grace", func(t *testing.T) {
		run(cancelAt(t, sec), t, executor.Options{Grace: -1}, write("a", time.Hour)).ran("a", executor.Pending, 0, sec)
	})
	bubble(t, "a step that ignores its context is waited for", func(t *testing.T) {
		deaf := write("a", 0).does(func(context.Context) error { time.Sleep(time.Hour); return nil })
		run(cancelAt(t, sec), t, executor.Options{}, deaf).done("a", 0, time.Hour)
	})
}

func TestEvents(t *testing.T) {
	var late func(string)
	drafts := []draft{
		write("a", 0).exclusive("k").reports(func(_ context.Context, report func(string)) error {
			time.Sleep(sec)
			report("half")
			report("half")
			late = report
			return nil
		}),
		write("b", 0).exclusive("k").does(func(context.Context) error { late("late"); return errBoom }).estimate(1),
		write("c", 0).after("b").estimate(1),
	}
	want := []string{
		"a ready", "b ready", "a running", "b blocked", "a progress half", "a done half",
		"b running", "b failed boom", "c skipped",
	}
	for name, handle := range map[string]func(executor.Event){
		"quick handler":     nil,
		"slow handler":      func(executor.Event) { time.Sleep(time.Hour) },
		"panicking handler": func(executor.Event) { panic("handler") },
		"exiting handler":   func(executor.Event) { runtime.Goexit() },
	} {
		bubble(t, name, func(t *testing.T) {
			r := run(t.Context(), t, executor.Options{OnEvent: handle}, drafts...)
			r.ran("b", executor.Failed, sec, sec)
			r.event("c", executor.StateSkipped, sec)
			var got []string
			for _, e := range r.events {
				line := fmt.Sprintf("%s %s %s", e.Step, e.State, e.Status)
				if e.Err != nil {
					line += e.Err.Error()
				}
				got = append(got, strings.TrimSpace(line))
			}
			if !slices.Equal(got, want) {
				t.Errorf("events = %q\nwant %q", got, want)
			}
		})
	}
}
