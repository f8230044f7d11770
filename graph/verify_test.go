package graph_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/graph"
)

func moveAfter(id graph.ID, state int, earlier ...int) graph.Step {
	step := graph.Step{Moves: []graph.Move{{Object: id, State: state}}}
	for _, i := range earlier {
		step.After = append(step.After, graph.Edge{Step: i})
	}
	return step
}

func TestVerifyRejectsMalformedPlans(t *testing.T) {
	in := input(object("a", facts(), inBatch("x", state("one")), state("two")), object("b", facts(), inBatch("x", state("one"))), create("c"))
	together := graph.Step{Moves: []graph.Move{{Object: "a"}, {Object: "c"}}}
	for want, plan := range map[string]graph.Plan{
		"not an earlier one":        {Steps: []graph.Step{moveAfter("c", 0, 0)}},
		"out of turn":               {Steps: []graph.Step{moveAfter("a", 1)}},
		"0 steps for a path of 2":   {},
		"not in the input":          {Partial: true, Steps: []graph.Step{moveAfter("z", 0)}},
		"has no path 1":             {Fallbacks: map[graph.ID]int{"a": 1}},
		`the batch "x" is split`:    {Partial: true, Steps: []graph.Step{moveAfter("a", 0), moveAfter("b", 0)}},
		"share a step but no batch": {Partial: true, Steps: []graph.Step{together}},
		`batch "x" lacks b`:         {Partial: true, Steps: []graph.Step{moveAfter("a", 0)}},
	} {
		if err := graph.Verify(in, &plan); !errors.Is(err, graph.ErrUnsafe) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnyWaitThatIsLongEnoughEndsALingeringNeed(t *testing.T) {
	in := input(remove("record", lingers("serving", time.Minute)), remove("balancer", gives("serving")))
	wait := func(length time.Duration) graph.Step {
		return graph.Step{Linger: &graph.Linger{Move: graph.Move{Object: "record"}, For: length}, After: []graph.Edge{{Step: 0}}}
	}
	for awaited, safe := range []bool{false, false, true, true} {
		steps := []graph.Step{moveAfter("record", 0), wait(time.Second), wait(time.Minute), wait(time.Hour), moveAfter("balancer", 0, awaited)}
		if err := graph.Verify(in, &graph.Plan{Steps: steps}); (err == nil) != safe {
			t.Errorf("after step %d: got %v", awaited, err)
		}
	}
}

func TestPartKeepsAReleaseWithItsAcquire(t *testing.T) {
	p := build(t, input(remove("old", serves("h", "/", "old")), create("new", serves("h", "/", "new")), create("other")))
	moves := func(part *graph.Plan) (all []graph.Move) {
		for _, step := range part.Steps {
			all = append(all, step.Moves...)
		}
		return all
	}
	wantText(t, moves(p.Only(func(id graph.ID) bool { return id == "old" })), "[{old 0} {new 0}]")
	wantText(t, moves(p.Without(func(id graph.ID) bool { return id == "new" })), "[{other 0}]")
}
