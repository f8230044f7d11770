package promise

import (
	"context"
	"flag"
	"os"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/sim/scenario"
)

import _ "github.com/interlock/interlock/internal/testheap"

var everyWay = flag.Bool("every-way", false, "follow each crash with the same Spec, the previous one and a third, and not with one of them in turn")

// TestMain makes the usual run short and repeatable. The flags of rapid make it long, or different.
func TestMain(m *testing.M) {
	flag.Parse()
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "5", "rapid.nofailfile": "true"}
	for name, value := range defaults {
		if !given[name] {
			if err := flag.Set(name, value); err != nil {
				panic(err)
			}
		}
	}
	os.Exit(m.Run())
}

// property checks chains of a length for every family, as the scenarios made from each, and logs what was tried.
func property(t *testing.T, length int, scenarios func(f family, chain []link, seed uint64) []scenario.Scenario) {
	t.Parallel()
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			var total scenario.Tally
			drawn := map[string]int{}
			rapid.Check(t, func(rt *rapid.T) {
				chain, seed := f.chain(rt, length), rapid.Uint64().Draw(rt, "seed")
				for i, s := range scenarios(f, chain, seed) {
					var err error
					synctest.Test(t, func(t *testing.T) {
						var tally scenario.Tally
						tally, err = scenario.Try(t.Context(), s)
						total.Add(tally)
					})
					if err != nil {
						rt.Fatalf("scenario %d, with the simulators' seed %d: %v\n\n%s", i, seed, err, describe(chain))
					}
				}
				for _, l := range chain {
					for _, name := range l.moves {
						drawn[name]++
					}
				}
			})
			t.Logf("%+v\nmoves: %v", total, drawn)
		})
	}
}

func TestChainsOfChangesKeepThePromise(t *testing.T) {
	property(t, 5, func(f family, chain []link, seed uint64) (all []scenario.Scenario) {
		for i := range chain {
			all = append(all, f.step(chain, i, seed))
		}
		return all
	})
}

func TestCrashesAtEveryWriteAreGotOver(t *testing.T) {
	if testing.Short() {
		t.Skip("stopped runs are left out of the short form")
	}
	property(t, 3, func(f family, chain []link, seed uint64) []scenario.Scenario {
		// One in four is the stack's creation, which is what an empty account comes back from.
		at := int(min(seed%4, 1))
		s := f.step(chain, at, seed)
		if s.Third, s.Crashes = chain[at+1].spec, scenario.OneWayOn; *everyWay {
			s.Crashes = scenario.EveryWayOn
		}
		return []scenario.Scenario{s}
	})
}

func TestFaultsEndInConvergenceOrAClearError(t *testing.T) {
	property(t, 2, func(f family, chain []link, seed uint64) []scenario.Scenario {
		s := f.step(chain, 1, seed)
		if s.Mishaps = 4; testing.Short() {
			s.Mishaps = 1
		}
		// A neighbour whose name begins like the stack's, and whose objects must stay as they are.
		setup := s.Setup
		s.Setup = func(env *scenario.Env) error {
			if setup != nil {
				if err := setup(env); err != nil {
					return err
				}
			}
			_, err := env.Apply(context.Background(), scenario.StackName+"admin", f.neighbour)
			return err
		}
		return []scenario.Scenario{s}
	})
}
