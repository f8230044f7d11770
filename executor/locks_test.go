package executor_test

import (
	"context"
	"testing"
	"time"

	"github.com/interlock/interlock/executor"
)

func TestLocks(t *testing.T) {
	bubble(t, "a blocked step holds no worker", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{Parallelism: 3},
			write("s1", sec).shared("k"), write("s2", 2*sec).shared("k"), write("x", sec).exclusive("k"),
			write("other", sec).exclusive("j"))
		r.done("s2", 0, 2*sec)
		r.done("other", 0, sec)
		r.done("x", 2*sec, 3*sec)
	})
	bubble(t, "all or nothing", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{},
			write("b", 5*sec).exclusive("b"), write("both", sec).exclusive("a").exclusive("b"), write("a", sec).exclusive("a"))
		r.done("a", 0, sec)
		r.done("both", 5*sec, 6*sec)
	})
	bubble(t, "a key listed both ways is exclusive", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{}, write("a", sec).shared("k").exclusive("k").shared("k"), write("b", sec).shared("k"))
		r.done("b", sec, 2*sec)
	})
	bubble(t, "crossed waiters do not deadlock", func(t *testing.T) {
		r := run(t.Context(), t, executor.Options{},
			write("holder", sec).shared("a").shared("b"),
			write("x", sec).exclusive("a").shared("b"), write("y", sec).exclusive("b").shared("a"))
		r.done("x", sec, 2*sec)
		r.done("y", 2*sec, 3*sec)
	})
	bubble(t, "shared streams on two keys do not starve an exclusive taker", func(t *testing.T) {
		drafts := []draft{wait("tick", sec/2), write("x", sec).after("tick").exclusive("a").exclusive("b")}
		for i := range 20 {
			key := []string{"a", "b"}[i%2]
			drafts = append(drafts, wait(id("at", i), time.Duration(i)*sec),
				write(id("s", i), 3*sec).after(id("at", i)).shared(key).estimate(time.Hour))
		}
		r := run(t.Context(), t, executor.Options{}, drafts...)
		r.done("x", 3*sec, 4*sec)
		r.done("s1", 4*sec, 7*sec)
		r.done("s2", 4*sec, 7*sec)
	})
	bubble(t, "a queue of exclusive takers does not hold up the critical path", func(t *testing.T) {
		drafts := []draft{wait("tick", sec/2), write("s", sec).after("tick").shared("k").estimate(time.Hour)}
		for i := range 20 {
			drafts = append(drafts, write(id("x", i), sec).exclusive("k"))
		}
		run(t.Context(), t, executor.Options{}, drafts...).done("s", sec, 2*sec)
	})
}

func TestSerialize(t *testing.T) {
	bubble(t, "later shared holds are exclusive", func(t *testing.T) {
		executor.Serialize(t.Context(), "k")
		r := run(t.Context(), t, executor.Options{},
			write("running", 3*sec).shared("k"),
			write("refused", 0).shared("k").does(func(ctx context.Context) error {
				time.Sleep(sec)
				executor.Serialize(ctx, "k")
				executor.Serialize(ctx, "unknown")
				return nil
			}),
			write("a", sec).after("refused").shared("k"), write("b", sec).after("refused").shared("k"),
			write("c", sec).after("refused").shared("j"), write("d", sec).after("refused").shared("j"))
		r.done("running", 0, 3*sec)
		r.done("a", 3*sec, 4*sec)
		r.done("b", 4*sec, 5*sec)
		r.done("d", sec, 2*sec)
	})
}
