package executor_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/interlock/interlock/executor"
)

var shapes = []struct {
	name  string
	shape func(d draft, i int, random *rand.Rand) draft
}{
	{"independent", func(d draft, _ int, _ *rand.Rand) draft { return d }},
	{"chain", func(d draft, i int, _ *rand.Rand) draft { return d.after(id("s", i-1)) }},
	{"random", func(d draft, i int, r *rand.Rand) draft { return d.after(id("s", r.IntN(i)), id("s", r.IntN(i))) }},
	{"one-lock", func(d draft, _ int, _ *rand.Rand) draft { return d.exclusive("k") }},
	{"mixed-lock", func(d draft, i int, r *rand.Rand) draft {
		return d.lock(executor.Lock{Key: "k", Shared: r.IntN(4) > 0}).exclusive(fmt.Sprint(i))
	}},
	{"pairs", func(d draft, i int, _ *rand.Rand) draft {
		if i%2 == 1 {
			d = d.acquires(id("s", i-1))
		}
		return d.exclusive("k")
	}},
}

func shaped(n int, shape func(draft, int, *rand.Rand) draft) []executor.Step {
	random := rand.New(rand.NewPCG(1, 2))
	drafts := make([]draft, n)
	for i := range drafts {
		drafts[i] = write(id("s", i), 0)
		if i > 0 {
			drafts[i] = shape(drafts[i], i, random)
		}
	}
	return steps(drafts...)
}

func runAll(tb testing.TB, all []executor.Step) {
	results, err := executor.Run(context.Background(), all, nil)
	if err != nil {
		tb.Fatal(err)
	}
	for _, r := range results {
		if r.Outcome != executor.Done {
			tb.Fatalf("%+v, want done", r)
		}
	}
}

func TestLargeGraphs(t *testing.T) {
	for _, s := range shapes {
		bubble(t, s.name, func(t *testing.T) { runAll(t, shaped(5000, s.shape)) })
	}
}

func BenchmarkRun(b *testing.B) {
	for _, s := range shapes {
		for _, n := range []int{1000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", s.name, n), func(b *testing.B) {
				all := shaped(n, s.shape)
				for b.Loop() {
					runAll(b, all)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/step")
			})
		}
	}
}
