package classic_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/sim/azuresim"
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

// randomDoor makes each part from its own seed, so that two front doors can differ in a few parts only.
func randomDoor(seeds [16]uint64) classic.Spec {
	part := 0
	next := func() *rand.Rand {
		part++
		return rand.New(rand.NewPCG(seeds[part-1], uint64(part)))
	}
	pools := map[string]bool{}
	to := func(random *rand.Rand) string {
		name := some(random, 1, 1, "aa", "bb", "cc", "dd")[0]
		pools[name] = true
		return name
	}
	var edits []edit
	var hosts, engines []string
	for _, label := range []string{"www", "shop", "news"} {
		random := next()
		if kind := random.IntN(4); kind < 3 {
			hosts, edits = append(hosts, label), append(edits, []edit{plain(label), managed(label), vaulted(label)}[kind])
			if random.IntN(3) == 0 {
				edits = append(edits, guarded)
			}
		}
	}
	for _, name := range []string{"one", "two"} {
		random := next()
		var rules []classic.EngineRule
		for _, rule := range some(random, 0, 2, "p", "q", "r") {
			if random.IntN(3) == 0 {
				rules = append(rules, header(rule, "x"))
			} else {
				rules = append(rules, override(rule, some(random, 1, 1, "/x", "/x/y", "/z")[0], to(random)))
			}
		}
		if len(rules) > 0 {
			engines, edits = append(engines, name), append(edits, engine(name, rules...))
		}
	}
	for i, name := range []string{"first", "second", "third"} {
		match, target := next(), next()
		if paths := some(match, max(0, 1-i), 2, "/*", "/x/*", "/x/y/*", "/z/*", "/z"); len(paths) > 0 {
			protocol := []frontdoor.Protocol{"", "", frontdoor.HTTP, frontdoor.HTTPS}[match.IntN(4)]
			edits = append(edits, rule(name, strings.Join(paths, " "), to(target), some(match, 0, len(hosts), slices.Clone(hosts)...)...),
				running(strings.Join(some(target, 0, min(1, len(engines)), slices.Clone(engines)...), "")), last(func(r *classic.RoutingRule) { r.Protocol = protocol }))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		edits = append(edits, pool(name))
	}
	hostHeader := frontdoor.Host(strings.Join(some(next(), 0, 1, "origin.example.net"), ""))
	return door(append(edits, func(f *classic.FrontDoor) { f.BackendPools[1].Backends[0].HostHeader = hostHeader })...)
}

func randomChange(seed uint64) (before, after classic.Spec) {
	random := rand.New(rand.NewPCG(seed, 0))
	for {
		var seeds [16]uint64
		for i := range seeds {
			seeds[i] = random.Uint64()
		}
		before = randomDoor(seeds)
		for range 1 + random.IntN(5) {
			seeds[random.IntN(12)]++
		}
		if after = randomDoor(seeds); before.Validate() == nil && after.Validate() == nil {
			return before, after
		}
	}
}

func TestRandomChangesDoNoHarmThatThePlanDoesNotName(t *testing.T) {
	t.Parallel()
	for seed := range *randomChanges {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			before, after := randomChange(seed)
			s := scenario.Scenario{Before: before, After: after, NoStops: !*randomStops, Azure: azuresim.Options{Seed: seed, QueueCertificates: seed%2 == 1}}
			s.Check = func(t *testing.T, o *scenario.Outcome) { t.Log("hazards:", s.Hazards) }
			synctest.Test(t, func(t *testing.T) {
				l := newLab(t, azuresim.Options{})
				l.massDelete = 0
				l.apply(before)
				for _, hazard := range l.plan(after).Hazards {
					if allowance := (interlock.Allowance{Kind: hazard.Kind}); !slices.Contains(s.Hazards, allowance) {
						s.Hazards = append(s.Hazards, allowance)
					}
				}
			})
			run(t, s)
		})
	}
}
