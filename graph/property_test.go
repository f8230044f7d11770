package graph_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/graph"
)

// forPlans checks a property on cases that Build accepts, half of them with quotas.
func forPlans(t *testing.T, property func(*rapid.T, graph.Input, *graph.Plan, tally), wanted ...string) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			in := drawInput(t, coin.Draw(t, "quotas"))
			if plan, err := graph.Build(in); err == nil {
				seen["cases"]++
				property(t, in, plan, seen)
				return
			}
		}
		t.Skip("every input was refused")
	})
	seen.report(t, wanted...)
}

func hasReason(plan *graph.Plan, text string) bool {
	return slices.ContainsFunc(plan.Steps, func(s graph.Step) bool {
		return slices.ContainsFunc(s.After, func(e graph.Edge) bool { return strings.Contains(e.Reason, text) })
	})
}

func mustBeSafe(t *rapid.T, in graph.Input, plan *graph.Plan) {
	if err := errors.Join(judgePlan(in, plan), graph.Verify(in, plan)); err != nil {
		t.Fatal(err, show(in, plan))
	}
}

func TestEveryOrderOfAPlanIsSafeAndExplained(t *testing.T) {
	forPlans(t, func(t *rapid.T, in graph.Input, plan *graph.Plan, seen tally) {
		mustBeSafe(t, in, plan)
		w := newWorld(in, plan.Fallbacks)
		if w.splitsBatch() {
			t.Fatal("only some take a fallback batch", show(in, plan))
		}
		for _, step := range plan.Steps {
			if slices.ContainsFunc(step.After, func(e graph.Edge) bool { return e.Reason == "" }) {
				t.Fatal("an edge has no reason", show(in, plan))
			}
		}
		has := func(f func(graph.Step) bool) bool { return slices.ContainsFunc(plan.Steps, f) }
		seen.count("fallback", len(plan.Fallbacks) > 0)
		seen.count("fallback batch", has(func(s graph.Step) bool { return len(s.Moves) > 1 && plan.Fallbacks[s.Moves[0].Object] > 0 }))
		seen.count("linger", has(func(s graph.Step) bool { return s.Linger != nil }))
		seen.count("relay", hasReason(plan, "without a break"))
		seen.count("explicit order", hasReason(plan, "it is narrower"))
		seen.count("backjump", len(plan.Fallbacks) == 0 && graph.MeetsDeadEnd(in))
		seen.count("tight quota", hasReason(plan, "make room"))
		seen.count("tight quota, over at first", hasReason(plan, "make room in m") && w.used(position{}, "m") > in.Limits["m"])
		seen.count("broken at first", slices.ContainsFunc(in.Objects, func(o graph.Object) bool {
			return slices.ContainsFunc(o.Live.Needs, func(n graph.Need) bool { return !w.given(position{}, n.Condition) })
		}))
	}, "fallback", "fallback batch", "linger", "relay", "explicit order", "backjump", "tight quota", "tight quota, over at first", "broken at first")
}

// Without quotas the search is complete. With them it is greedy, and its misses are counted.
func TestRefusesOrFallsBackOnlyWhenItMust(t *testing.T) {
	for _, quotas := range []bool{false, true} {
		t.Run(fmt.Sprintf("quotas=%t", quotas), func(t *testing.T) {
			seen := tally{}
			rapid.Check(t, func(t *rapid.T) {
				in := drawInput(t, quotas)
				plan, err := graph.Build(in)
				var refusal *graph.RefusalError
				if err != nil && !errors.As(err, &refusal) {
					t.Fatal(err, show(in, nil))
				}
				missed := err != nil && newWorld(in, nil).anyPathsHaveOrder(0)
				needless := err == nil && len(plan.Fallbacks) > 0 && newWorld(in, nil).hasOrder()
				if !quotas && (missed || needless) {
					t.Fatal("an order was missed:", err, show(in, plan))
				}
				if err == nil && !newWorld(in, plan.Fallbacks).hasOrder() {
					t.Fatal("the judge finds no order on the plan's paths", show(in, plan))
				}
				seen["cases"]++
				seen.count("planned", err == nil)
				seen.count("planned with a fallback", err == nil && len(plan.Fallbacks) > 0)
				seen.count("refused", err != nil)
				seen.count("refused although an order exists", missed)
				seen.count("fell back although the usual paths have an order", needless)
			})
			seen.report(t, "planned", "planned with a fallback", "refused")
		})
	}
}

func mustAgree(t *rapid.T, in graph.Input, plan *graph.Plan, seen tally) {
	judged, verified := judgePlan(in, plan), graph.Verify(in, plan)
	if (judged == nil) != (verified == nil) || verified != nil && !errors.Is(verified, graph.ErrUnsafe) {
		t.Fatalf("the judge says %v, and Verify says %v%s", judged, verified, show(in, plan))
	}
	seen["verdicts"]++
	if judged == nil {
		seen["safe"]++
	} else {
		seen[errors.Unwrap(judged).Error()]++
	}
}

var everyVerdict = []string{"safe", errStarved.Error(), errClash.Error(), errOverLimit.Error(), errOutOfOrder.Error()}

func TestVerifyAgreesWithTheJudgeWithAnyEdgeRemoved(t *testing.T) {
	forPlans(t, func(t *rapid.T, in graph.Input, plan *graph.Plan, seen tally) {
		for i, step := range plan.Steps {
			for e := range step.After {
				plan.Steps[i].After = slices.Delete(slices.Clone(step.After), e, e+1)
				mustAgree(t, in, plan, seen)
			}
			plan.Steps[i] = step
		}
	}, everyVerdict...)
}

func TestVerifyAgreesWithTheJudgeOnRandomGraphs(t *testing.T) {
	forPlans(t, func(t *rapid.T, in graph.Input, plan *graph.Plan, seen tally) {
		for range 4 {
			mustAgree(t, in, rewire(dice{t}, plan), seen)
		}
	}, everyVerdict...)
}

// rewire keeps some of the plan's edges, shuffles the steps within those, and adds
// random edges. It may stop short.
func rewire(d dice, plan *graph.Plan) *graph.Plan {
	lose, gain := 1+d.below(4), 1+d.below(4)
	pending := map[int][]graph.Edge{}
	for i, step := range plan.Steps {
		pending[i] = slices.DeleteFunc(slices.Clone(step.After), func(e graph.Edge) bool {
			return d.chance(lose) && (!strings.Contains(e.Reason, "previous step") || d.chance(4))
		})
	}
	out := &graph.Plan{Fallbacks: plan.Fallbacks, Partial: d.chance(2)}
	placed := map[int]int{}
	for len(pending) > 0 && (!out.Partial || !d.chance(3)) {
		var ready []int
		for i := range plan.Steps {
			if edges, ok := pending[i]; ok && !slices.ContainsFunc(edges, func(e graph.Edge) bool { _, waits := pending[e.Step]; return waits }) {
				ready = append(ready, i)
			}
		}
		i := ready[d.below(len(ready))]
		step := graph.Step{Moves: plan.Steps[i].Moves, Linger: plan.Steps[i].Linger}
		for _, e := range pending[i] {
			step.After = append(step.After, graph.Edge{Step: placed[e.Step]})
		}
		for earlier := range out.Steps {
			if d.chance(gain) {
				step.After = append(step.After, graph.Edge{Step: earlier})
			}
		}
		placed[i], out.Steps = len(out.Steps), append(out.Steps, step)
		delete(pending, i)
	}
	return out
}

func TestBuildIsDeterministicAndLeavesItsInputAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := drawInput(t, coin.Draw(t, "quotas"))
		before := show(in, nil)
		plan, err := graph.Build(in)
		again, errAgain := graph.Build(in)
		if !reflect.DeepEqual(plan, again) || !reflect.DeepEqual(err, errAgain) || show(in, nil) != before {
			t.Fatal(err, show(in, plan), errAgain, show(in, again))
		}
	})
}

func TestPartsAreSafeAndCloseTheirGaps(t *testing.T) {
	forPlans(t, func(t *rapid.T, in graph.Input, plan *graph.Plan, seen tally) {
		picked := map[graph.ID]bool{}
		for _, object := range in.Objects {
			picked[object.ID] = dice{t}.chance(2)
		}
		pick := func(id graph.ID) bool { return picked[id] }
		only, without := plan.Only(pick), plan.Without(pick)
		has := func(part *graph.Plan, step graph.Step) bool {
			return slices.ContainsFunc(part.Steps, func(s graph.Step) bool { return slices.Equal(s.Moves, step.Moves) })
		}
		for _, step := range plan.Steps {
			if slices.ContainsFunc(step.Moves, func(m graph.Move) bool { return pick(m.Object) }) && (!has(only, step) || has(without, step)) {
				t.Fatal("a picked step is on the wrong side", picked, show(in, plan))
			}
		}
		for _, part := range []*graph.Plan{only, without} {
			mustBeSafe(t, in, part)
			proper := len(part.Steps) > 0 && len(part.Steps) < len(plan.Steps)
			seen.count("proper part", proper)
			for _, step := range plan.Steps {
				for _, release := range step.Releases {
					seen.count("gap beside a proper part", proper)
					if has(part, step) != has(part, plan.Steps[release]) {
						t.Fatal("a release is split from its acquire", picked, show(in, plan))
					}
				}
			}
		}
	}, "proper part", "gap beside a proper part")
}

func TestGapsAreNamedAndHoldOnlyWhatMustFollowTheRelease(t *testing.T) {
	forPlans(t, func(t *rapid.T, in graph.Input, plan *graph.Plan, seen tally) {
		upTo := make([]uint64, len(plan.Steps))
		for i, step := range plan.Steps {
			upTo[i] = 1 << i
			for _, e := range step.After {
				upTo[i] |= upTo[e.Step]
			}
			for _, release := range step.Releases {
				seen["gap"]++
				for other := range i {
					if upTo[i]>>other&1 == 1 && upTo[release]>>other&1 == 0 && upTo[other]>>release&1 == 0 {
						t.Fatalf("step %d can fall into the gap from %d to %d%s", other, release, i, show(in, plan))
					}
				}
			}
		}
		for _, slot := range slotNames {
			named := slices.ContainsFunc(plan.Steps, func(s graph.Step) bool {
				return slices.ContainsFunc(s.Hazards, func(h graph.Hazard) bool {
					return h.Kind == graph.TrafficGap && slices.Contains(h.Hosts, string(slot)+".example")
				})
			})
			if !named && changesHandsInTwoSteps(newWorld(in, plan.Fallbacks), plan, slot) {
				t.Fatalf("no hazard names the gap in %s%s", slot, show(in, plan))
			}
		}
	}, "gap")
}

// changesHandsInTwoSteps plays the plan as listed, and looks for a served slot that
// stands empty before another owner has it. One that starts with two owners is left out.
func changesHandsInTwoSteps(w world, plan *graph.Plan, slot graph.Slot) bool {
	var at position
	var last []graph.Claim
	empty := false
	for i := 0; ; i++ {
		var now []graph.Claim
		for o := range w.Objects {
			now = append(now, w.facts(o, at[o]).Claims...)
		}
		now = slices.DeleteFunc(now, func(c graph.Claim) bool { return c.Slot != slot })
		if slices.ContainsFunc(now, func(c graph.Claim) bool { return c.Owner != now[0].Owner }) {
			return false
		}
		if empty && len(now) > 0 && slices.ContainsFunc(last, func(c graph.Claim) bool { return c.Serving && c.Owner != now[0].Owner }) {
			return true
		}
		if empty = len(now) == 0; !empty {
			last = now
		}
		if i == len(plan.Steps) {
			return false
		}
		at, _ = w.perform(at, plan.Steps[i].Moves)
	}
}
