package graph_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock/graph"
)

// fact adds one fact to a state.
type fact func(*graph.Facts)

func gives(c graph.Condition) fact { return func(f *graph.Facts) { f.Gives = append(f.Gives, c) } }
func needs(c graph.Condition) fact { return lingers(c, 0) }

func lingers(c graph.Condition, linger time.Duration) fact {
	return func(f *graph.Facts) { f.Needs = append(f.Needs, graph.Need{Condition: c, Linger: linger}) }
}

func holds(slot graph.Slot, owner string) fact {
	return func(f *graph.Facts) { f.Claims = append(f.Claims, graph.Claim{Slot: slot, Owner: owner}) }
}

func serves(host, path, owner string) fact {
	return func(f *graph.Facts) {
		f.Claims = append(f.Claims, graph.Claim{Slot: graph.Slot(host + path), Owner: owner, Serving: true, Host: host, Path: path})
	}
}

func uses(quota graph.Quota) fact {
	return func(f *graph.Facts) { f.Uses = append(f.Uses, graph.Use{Quota: quota, Amount: 1}) }
}

func facts(list ...fact) (f graph.Facts) {
	for _, add := range list {
		add(&f)
	}
	return f
}

func state(name string, list ...fact) graph.State {
	return graph.State{Name: name, Facts: facts(list...)}
}

func inBatch(batch string, s graph.State) graph.State {
	s.Batch = batch
	return s
}

func after(id graph.ID, name, reason string, s graph.State) graph.State {
	s.After = append(s.After, graph.Order{Object: id, State: name, Reason: reason})
	return s
}

func object(id graph.ID, live graph.Facts, path ...graph.State) graph.Object {
	return graph.Object{ID: id, Live: live, Paths: []graph.Path{path}}
}

func create(id graph.ID, list ...fact) graph.Object {
	return object(id, facts(), state("create", list...))
}

func remove(id graph.ID, list ...fact) graph.Object {
	return object(id, facts(list...), state("delete"))
}

func keep(id graph.ID, list ...fact) graph.Object { return graph.Object{ID: id, Live: facts(list...)} }

func orElse(o graph.Object, path ...graph.State) graph.Object {
	o.Paths = append(o.Paths, path)
	return o
}

func input(objects ...graph.Object) graph.Input { return graph.Input{Objects: objects} }

func limited(quota graph.Quota, limit int, objects ...graph.Object) graph.Input {
	return graph.Input{Objects: objects, Limits: map[graph.Quota]int{quota: limit}}
}

// planned is a verified plan whose steps go by name: "create app", "wait app".
type planned struct {
	*graph.Plan
	t     *testing.T
	named map[string]int
}

func build(t *testing.T, in graph.Input) planned {
	t.Helper()
	plan, err := graph.Build(in)
	if err == nil {
		err = graph.Verify(in, plan)
	}
	if err != nil {
		t.Fatal(err)
	}
	p, w := planned{plan, t, map[string]int{}}, newWorld(in, plan.Fallbacks)
	for i, step := range plan.Steps {
		if step.Linger != nil {
			p.named[fmt.Sprint("wait ", step.Linger.Move.Object)] = i
		}
		for _, m := range step.Moves {
			p.named[fmt.Sprint(w.paths[w.find(m.Object)][m.State].Name, " ", m.Object)] = i
		}
	}
	return p
}

func (p planned) index(name string) int {
	p.t.Helper()
	i, ok := p.named[name]
	if !ok {
		p.t.Fatalf("no step %q in %v", name, p.named)
	}
	return i
}

func (p planned) follows(later, earlier int) bool {
	return slices.ContainsFunc(p.Steps[later].After, func(e graph.Edge) bool { return e.Step == earlier || p.follows(e.Step, earlier) })
}

// wantOrder checks that every order which the plan allows has the steps in this sequence.
func (p planned) wantOrder(names ...string) {
	p.t.Helper()
	for i, name := range names[1:] {
		if !p.follows(p.index(name), p.index(names[i])) {
			p.t.Errorf("%q does not wait for %q", name, names[i])
		}
	}
}

func (p planned) edges() (count int) {
	for _, step := range p.Steps {
		count += len(step.After)
	}
	return count
}

func (p planned) hazards() (texts []string) {
	for _, step := range p.Steps {
		for _, h := range step.Hazards {
			texts = append(texts, h.String())
		}
	}
	return texts
}

func refuse(t *testing.T, kind graph.RefusalKind, in graph.Input) *graph.RefusalError {
	t.Helper()
	var refusal *graph.RefusalError
	if _, err := graph.Build(in); !errors.As(err, &refusal) || refusal.Kind != kind {
		t.Fatalf("got %v, want a refusal of kind %q", err, kind)
	}
	return refusal
}

// wantText compares by what is printed, so that nil and empty lists are alike.
func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}
