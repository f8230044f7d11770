package graph_test

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock/graph"
)

// fleet returns n declared objects, in balancers of a hundred: one balancer, one
// listener, one record, 32 groups and 65 rules. Every tenth balancer is replaced
// with all that it has, and its successors come on top of n.
func fleet(n int) graph.Input {
	in := graph.Input{Limits: map[graph.Quota]int{}}
	generation := func(name string, as func(graph.ID, ...fact) graph.Object) (ready []fact) {
		exists, listens, rules := graph.Condition(name+" exists"), graph.Condition(name+" listens"), graph.Quota("rules on "+name)
		in.Limits[rules] = 100
		in.Objects = append(in.Objects,
			as(graph.ID(name), gives(exists)),
			as(graph.ID(name+" listener"), needs(exists), gives(listens), holds(graph.Slot("port 443 of "+name), name)))
		for g := range 32 {
			group := fmt.Sprint(name, " group ", g)
			in.Objects = append(in.Objects, as(graph.ID(group), gives(graph.Condition(group))))
		}
		for r := range 65 {
			rule, group := fmt.Sprint(name, " rule ", r), fmt.Sprint(name, " group ", r%32)
			in.Objects = append(in.Objects, as(graph.ID(rule),
				needs(listens), lingers(graph.Condition(group), time.Minute), gives(graph.Condition(rule)), uses(rules),
				holds(graph.Slot(fmt.Sprint("priority ", r, " of ", name)), rule), holds(graph.Slot("balancer of "+group), name)))
			ready = append(ready, lingers(graph.Condition(rule), 5*time.Minute))
		}
		return ready
	}
	for b := range n / 100 {
		name := fmt.Sprint("balancer ", b)
		if record := graph.ID(name + " record"); b%10 > 0 {
			in.Objects = append(in.Objects, keep(record, generation(name, keep)...))
		} else {
			old, next := generation(name, remove), generation(name+" next", create)
			in.Objects = append(in.Objects, object(record, facts(old...), state("repoint", next...)))
		}
	}
	return in
}

func BenchmarkBuild(b *testing.B) {
	for _, n := range []int{1000, 10000, 100000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) { measure(b, fleet(n)) })
	}
}

// each joins the objects made for 0 to n-1.
func each(n int, objects func(i int, id string) []graph.Object) (all []graph.Object) {
	for i := range n {
		all = append(all, objects(i, fmt.Sprint("n", i, "-"))...)
	}
	return all
}

// replacement has a user move from one object to its successor, which both count against a quota.
func replacement(_ int, id string) []graph.Object {
	old, next := graph.Condition(id+"old"), graph.Condition(id+"new")
	return []graph.Object{
		remove(graph.ID(old), gives(old), uses("q")), create(graph.ID(next), gives(next), uses("q")),
		object(graph.ID(id), facts(needs(old)), state("repoint", needs(next))),
	}
}

// shapes each make about n objects, all of which take part in the plan.
var shapes = []struct {
	name string
	make func(n int) graph.Input
}{
	{"one-giver", func(n int) graph.Input {
		return input(append(each(n, func(_ int, id string) []graph.Object {
			return []graph.Object{object(graph.ID(id), facts(needs("c")), state("drain", needs("c")), state("delete"))}
		}), remove("giver", gives("c")))...)
	}},
	{"many-givers", func(n int) graph.Input {
		return input(each(n/3, func(_ int, id string) []graph.Object {
			return []graph.Object{keep(graph.ID(id), needs("c")), create(graph.ID(id+"new"), gives("c")), remove(graph.ID(id+"old"), gives("c"))}
		})...)
	}},
	{"one-slot", func(n int) graph.Input {
		return input(append(each(n, func(_ int, id string) []graph.Object {
			return []graph.Object{remove(graph.ID(id), serves("h", "/", "old"))}
		}), create("taker", serves("h", "/", "new")))...)
	}},
	{"chain", func(n int) graph.Input {
		return input(append(each(n, func(i int, id string) []graph.Object {
			return []graph.Object{create(graph.ID(id), gives(graph.Condition(fmt.Sprint(i))), needs(graph.Condition(fmt.Sprint(i+1))))}
		}), keep("root", gives(graph.Condition(fmt.Sprint(n)))))...)
	}},
	{"swaps", func(n int) graph.Input {
		return input(each(n/2, func(_ int, id string) []graph.Object { return rotation(id, 2, "park", "delete") })...)
	}},
	{"swaps-with-a-useless-batch", func(n int) graph.Input {
		spoiler := orElse(create("spoiler"), inBatch("priorities", state("create", needs("lost"))))
		return input(append(each(n/2, func(_ int, id string) []graph.Object { return rotation(id, 2, "batch", "park") }), spoiler)...)
	}},
	{"rotation", func(n int) graph.Input { return input(rotation("rule", n, "release")...) }},
	{"tight-quota", func(n int) graph.Input { return limited("q", n/3+1, each(n/3, replacement)...) }},
	{"exceeded-quota", func(n int) graph.Input {
		spare := []graph.Object{remove("a", uses("q")), remove("b", uses("q")), remove("c", uses("q"))}
		return limited("q", n/3+1, slices.Concat(each(n/3, replacement), spare)...)
	}},
}

func BenchmarkShapes(b *testing.B) {
	for _, shape := range shapes {
		for _, n := range []int{10000, 100000} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) { measure(b, shape.make(n)) })
		}
	}
}

func TestBenchmarkInputsHaveSafePlans(t *testing.T) {
	wantText(t, len(build(t, fleet(1000)).Steps), "265")
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			if p := build(t, shape.make(300)); p.edges() == 0 {
				t.Error("the shape orders nothing")
			}
		})
	}
}

// measure times Build and Verify. The peak heap includes the input and garbage not yet collected.
func measure(b *testing.B, in graph.Input) {
	runtime.GC()
	stop, peak := make(chan struct{}), make(chan uint64)
	go func() { peak <- watchHeap(stop) }()
	defer func() {
		close(stop)
		b.ReportMetric(float64(<-peak)/(1<<20), "peak-heap-MiB")
	}()
	b.ReportAllocs()
	for b.Loop() {
		plan, err := graph.Build(in)
		if err == nil {
			err = graph.Verify(in, plan)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

func watchHeap(stop <-chan struct{}) (peak uint64) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for tick := time.Tick(time.Millisecond); ; {
		metrics.Read(sample)
		peak = max(peak, sample[0].Value.Uint64())
		select {
		case <-stop:
			return peak
		case <-tick:
		}
	}
}
