package graph_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/interlock/interlock/graph"
)

// repairs are the ways for a rule to change its slot, least harmful first.
var repairs = []string{"batch", "park", "release", "delete"}

// rotation moves each of n rules to the next one's slot, and offers the named repairs.
func rotation(name string, n int, offered ...string) (rules []graph.Object) {
	for i := range n {
		id := fmt.Sprint(name, i)
		wanted := serves(name, fmt.Sprint("/", (i+1)%n), id)
		rule := object(graph.ID(id), facts(serves(name, fmt.Sprint("/", i), id)), state("move", wanted))
		for _, repair := range offered {
			switch repair {
			case "batch":
				rule = orElse(rule, inBatch("priorities", state("move", wanted)))
			case "park":
				rule = orElse(rule, state("park", holds(graph.Slot("spare of "+id), id)), state("move", wanted))
			case "release":
				rule = orElse(rule, state("release"), state("acquire", wanted))
			case "delete":
				gone := graph.State{Name: "delete", Hazards: []graph.Hazard{{Kind: graph.Outage, Objects: []graph.ID{rule.ID}}}}
				rule = orElse(rule, gone, state("create", wanted))
			}
		}
		rules = append(rules, rule)
	}
	return rules
}

func TestRotationTakesTheLeastHarmfulRepair(t *testing.T) {
	for _, n := range []int{2, 100} {
		for first, repair := range repairs {
			t.Run(fmt.Sprint(repair, "/", n), func(t *testing.T) {
				p := build(t, input(rotation("rule", n, repairs[first:]...)...))
				wantText(t, slices.Compact(slices.Collect(maps.Values(p.Fallbacks))), "[1]")
				if repair == "batch" {
					wantText(t, []int{len(p.Fallbacks), len(p.Steps), len(p.hazards())}, fmt.Sprint([]int{n, 1, 0}))
					return
				}
				wantText(t, []int{len(p.Fallbacks), len(p.Steps)}, fmt.Sprint([]int{1, n + 1}))
				wantText(t, p.index(repair+" rule0"), "0")
			})
		}
	}
}

func TestRotationWithNoRepairIsRefused(t *testing.T) {
	wantText(t, len(refuse(t, graph.Cycle, input(rotation("rule", 100)...)).Links), "100")
}

func TestRepairThatDoesNotWorkIsPassedOver(t *testing.T) {
	taken := []graph.Object{keep("x", holds("spare of rule0", "x")), keep("y", holds("spare of rule1", "y"))}
	p := build(t, input(append(rotation("rule", 2, repairs[1:]...), taken...)...))
	wantText(t, p.Fallbacks, "map[rule0:2]")
}

func TestNoHeadroomFallsBackToDeleteThenCreate(t *testing.T) {
	group := object("group", facts(uses("groups")), state("create", uses("groups"), uses("groups")), state("delete", uses("groups")))
	group = orElse(group, state("delete"), state("create", uses("groups")))
	build(t, limited("groups", 2, group)).wantOrder("create group", "delete group")
	build(t, limited("groups", 1, group)).wantOrder("delete group", "create group")
}

func TestEveryPathThatJoinsABatchIsTried(t *testing.T) {
	blocked := state("move", needs("lost"))
	a := orElse(orElse(object("a", facts(), blocked), inBatch("x", blocked)), inBatch("x", state("move")))
	wantText(t, build(t, input(a)).Fallbacks, "map[a:2]")
}

func TestFallbackBatchIsNotTakenByOnlySome(t *testing.T) {
	blocked, x, y := state("move", needs("lost")), inBatch("x", state("x")), inBatch("y", state("y"))
	a, b := orElse(object("a", facts(), blocked), x), orElse(object("b", facts(), blocked), y)
	either := orElse(orElse(create("c"), x), y)
	wantText(t, refuse(t, graph.Unmet, input(a, b, either)).GaveUp, "false")
	wantText(t, build(t, input(a, b, orElse(either, x, y))).Fallbacks, "map[a:1 b:1 c:3]")
}

func TestRefusalNamesTheObstacleThatHasNoRepair(t *testing.T) {
	var rules []graph.Object
	for i := range 50 {
		rules = append(rules, rotation(fmt.Sprint("swap", i, "-"), 2, "batch", "park")...)
	}
	blocked := state("move", needs("lost"))
	rules = append(rules, orElse(object("hopeless", facts(), blocked), inBatch("priorities", blocked)))
	refusal := refuse(t, graph.Unmet, input(rules...))
	wantText(t, []any{refusal.Objects, refusal.GaveUp}, "[[hopeless] false]")
}

func TestFallbacksThatCannotEndAsAGiverAreNotSearched(t *testing.T) {
	origins := each(50, func(_ int, id string) []graph.Object {
		return []graph.Object{orElse(remove(graph.ID(id), gives("origin")), state("disable"), state("delete"))}
	})
	wantText(t, refuse(t, graph.Unmet, input(append(origins, keep("route", needs("origin")))...)).GaveUp, "false")
}

func TestSearchAmongUselessFallbacksStopsAndSaysSo(t *testing.T) {
	groups := each(100, func(i int, id string) []graph.Object {
		objects := replacement(i, id)
		objects[1] = orElse(objects[1], state("park", uses("q")), objects[1].Paths[0][0])
		return objects
	})
	wantText(t, refuse(t, graph.NoHeadroom, limited("q", 100, groups...)).GaveUp, "true")
}

func TestRefusalNamesWhatStandsInTheWayOfTheFallbackThatMeetsANeed(t *testing.T) {
	old := remove("old", gives("old"), holds("name", "old"))
	next := orElse(create("next", holds("name", "next")), state("create", holds("name", "next"), gives("next")))
	user := object("user", facts(needs("old")), state("update", needs("next")))
	wantText(t, len(refuse(t, graph.Cycle, input(old, next, user)).Links), "3")
}

// Either object can give way. The first has the lesser harm in doing so, however its paths are listed.
func TestOnlyWhatAFallbackAddsCountsAsHarm(t *testing.T) {
	risky := func(kind graph.HazardKind, s graph.State) graph.State {
		s.Hazards = []graph.Hazard{{Kind: kind, Objects: []graph.ID{"a"}}}
		return s
	}
	held, free := state("write", needs("b"), gives("a")), state("write", gives("a"))
	parked := state("park", gives("a"))
	b := orElse(orElse(object("b", facts(), state("write", needs("a"), gives("b"))), state("wait", needs("a"), gives("b"))), state("early", gives("b")))
	for name, a := range map[string]graph.Object{
		"a hazard that the usual path has too": orElse(object("a", facts(), risky(graph.Exposure, held)), risky(graph.Exposure, free)),
		"paths that are offered twice":         orElse(orElse(orElse(object("a", facts(), held), held), held), parked),
	} {
		t.Run(name, func(t *testing.T) {
			wantText(t, slices.Collect(maps.Keys(build(t, input(a, b)).Fallbacks)), "[a]")
		})
	}
}
