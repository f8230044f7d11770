package promise

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/scenario"
)

// A family is one kind of stack, with the ways in which its Spec can change.
type family struct {
	name string
	// chain draws Specs, each a few moves from the one before it.
	chain func(t *rapid.T, length int) []link
	// neighbour is the Spec of another stack in the same account and zones.
	neighbour provider.Spec
	// full, if set, reports whether a Spec uses up a quota. Elsewhere, a move that fills one says so in its name.
	full func(provider.Spec) bool
	// complete gives a scenario its zones, options and meddling.
	complete func(*scenario.Scenario)
}

// families has some for each provider, and for the two clouds together. Their files add them.
var families []family

// A link is one Spec of a chain, with the names of the moves that led to it.
type link struct {
	spec  provider.Spec
	moves []string
}

// A move changes a model of a Spec, or reports that it does not apply to it.
type move[Model any] struct {
	name  string
	apply func(t *rapid.T, m *Model) bool
}

const goingBack = "A-B-A"

// chainOf draws a first model and moves it on. A model must survive JSON, which is how it is
// copied. A move that leaves its Spec invalid is passed over.
func chainOf[Model any](first func(*rapid.T) Model, moves []move[Model], spec func(Model) provider.Spec) func(*rapid.T, int) []link {
	valid := func(m Model) bool {
		_, problems := spec(m).Declare()
		return len(problems) == 0
	}
	return func(t *rapid.T, length int) []link {
		models := []Model{rapid.Custom(first).Filter(valid).Draw(t, "first")}
		chain := []link{{spec: spec(models[0])}}
		for len(chain) < length {
			next, names := models[len(models)-1], []string(nil)
			if len(models) > 1 && rapid.IntRange(0, 5).Draw(t, "back") == 5 {
				next, names = models[len(models)-2], []string{goingBack}
			}
			for tries, wanted := 0, rapid.IntRange(1, 3).Draw(t, "moves"); len(names) < wanted && tries < 10 && !slices.Contains(names, goingBack); tries++ {
				m, moved := pick(t, moves...), mustCopy(next)
				if m.apply(t, &moved) && valid(moved) && !reflect.DeepEqual(spec(moved), spec(next)) {
					next, names = moved, append(names, m.name)
				}
			}
			models, chain = append(models, next), append(chain, link{spec(next), names})
		}
		return chain
	}
}

// evenly spreads the numbers that rapid draws, which favour the small.
const evenly = 0x9e3779b97f4a7c15

func pick[T any](t *rapid.T, among ...T) T {
	n := rapid.Uint64().Draw(t, "pick")
	return among[(n*evenly>>32)%uint64(len(among))]
}

func mustCopy[Model any](m Model) (copied Model) {
	text, err := json.Marshal(m)
	if err := errors.Join(err, json.Unmarshal(text, &copied)); err != nil {
		panic(err)
	}
	return copied
}

// step is the scenario of the change to the chain's ith Spec.
func (f family) step(chain []link, i int, seed uint64) scenario.Scenario {
	s := scenario.Scenario{After: chain[i].spec, AnyHazard: true, NoStops: true}
	for _, earlier := range chain[:i] {
		if s.Before != nil {
			s.Earlier = append(s.Earlier, s.Before)
		}
		s.Before = earlier.spec
	}
	s.AWS.Seed, s.Azure.Seed = seed, seed
	f.complete(&s)
	s.Meddle = orWithDNS(s.Zones[0].Name, s.Meddle)
	return s
}

// describe prints a chain so that it can be made a test.
func describe(chain []link) string {
	var text strings.Builder
	for i, l := range chain {
		encoded, _ := json.Marshal(l.spec) // a Spec survives JSON
		fmt.Fprintf(&text, "Spec %d, after %v: %s\n", i, l.moves, encoded)
	}
	return text.String()
}

// one picks an element to change, or nil.
func one[T any](t *rapid.T, list []T) *T {
	if len(list) == 0 {
		return nil
	}
	return &list[pick(t, indexes(len(list))...)]
}

func indexes(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

// with changes one element of a list, if it has any.
func with[T any](t *rapid.T, list []T, change func(*T)) bool {
	element := one(t, list)
	if element != nil {
		change(element)
	}
	return element != nil
}

// without takes one element out of a list, if it has any.
func without[T any](t *rapid.T, list *[]T) bool {
	if len(*list) == 0 {
		return false
	}
	at := pick(t, indexes(len(*list))...)
	*list = slices.Delete(*list, at, at+1)
	return true
}
