package frontdoor_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/scenario"
)

var (
	randomChanges = flag.Uint64("changes", 24, "how many random changes to try")
	randomStops   = flag.Bool("stops", false, "also stop each random change at every write")
)

func some(random *rand.Rand, least, most int, of ...string) []string {
	shuffle(random, of)
	return of[:least+random.IntN(most-least+1)]
}

// randomDoor makes each part from its own seed, so that two profiles can differ in a few parts only.
func randomDoor(seeds [16]uint64, firewall bool) frontdoor.Spec {
	part := 0
	next := func() *rand.Rand {
		part++
		return rand.New(rand.NewPCG(seeds[part-1], uint64(part)))
	}
	group := func(random *rand.Rand) string { return some(random, 1, 1, "aa", "bb", "cc")[0] }
	var edits []edit
	for _, set := range []string{"one", "two"} {
		var rules []frontdoor.Rule
		for _, name := range []string{"p", "q", "r"} {
			random := next()
			prefix := some(random, 1, 1, "/x", "/x/y", "/z")[0]
			rules = append(rules, []frontdoor.Rule{redirect(name, prefix, "/"+set+name), override(name, prefix, group(random)), header(name)}[random.IntN(3)])
		}
		random := next()
		shuffle(random, rules)
		edits = append(edits, ruleSet(set, rules[:1+random.IntN(3)]...))
	}
	for i, name := range []string{"first", "second", "third"} {
		match, target := next(), next()
		if paths := some(match, max(0, 1-i), 2, "/*", "/x/*", "/x/y/*", "/z/*", "/z"); len(paths) > 0 {
			edits = append(edits, route(name, strings.Join(paths, " "), group(target), some(match, 1, 2, "www", "shop")...), running(some(target, 0, 2, "one", "two")...))
		}
	}
	if firewall {
		// A host with no route at all answers 404 and not 403, which is no harm.
		edits = append(edits, route("anchor", "/anchor", "aa", "www", "shop"))
		if covered := some(next(), 0, 2, "www", "shop"); len(covered) > 0 {
			edits = append(edits, policy("cover", covered...))
		}
	}
	return door(edits...)
}

func randomChange(l *lab, seed uint64) (before, after frontdoor.Spec) {
	random := rand.New(rand.NewPCG(seed, 0))
	for {
		var seeds [16]uint64
		for i := range seeds {
			seeds[i] = random.Uint64()
		}
		before = randomDoor(seeds, seed%2 == 1)
		seeds[14] += uint64(random.IntN(2)) // the policy
		for range 2 + random.IntN(6) {
			seeds[random.IntN(len(seeds))]++
		}
		if after = randomDoor(seeds, seed%2 == 1); l.stack().Validate(before) == nil && l.stack().Validate(after) == nil {
			return before, after
		}
	}
}

func TestRandomChangesDoNoHarmThatThePlanDoesNotName(t *testing.T) {
	t.Parallel()
	for seed := range *randomChanges {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := scenario.Scenario{NoStops: !*randomStops}
			synctest.Test(t, func(t *testing.T) {
				l := newLab(t, nil)
				before, after := randomChange(l, seed)
				l.apply(before, interlock.TrafficGap)
				s.Before, s.After = before, after
				for _, hazard := range l.plan(after).Hazards {
					if allowance := (interlock.Allowance{Kind: hazard.Kind}); !slices.Contains(s.Hazards, allowance) {
						s.Hazards = append(s.Hazards, allowance)
					}
				}
			})
			scenario.Run(t, s)
		})
	}
}
