package records_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/scenario"
)

var (
	randomChanges = flag.Uint64("changes", 9, "how many random changes to try")
	randomStops   = flag.Bool("stops", false, "also stop each random change at every write")
)

var randomHosts = []string{www, api, "shop.example.com", anyHost}

// layout has a place for each host, and then two choices for each balancer and one for the origin.
type layout [9]int

// The places of a host. Any other number leaves it out.
const (
	onWeb = iota
	onAdmin
	onDoor
	places = 4
)

func (l layout) specs() []provider.Spec {
	at := func(place int) (hosts []string) {
		for i, host := range randomHosts {
			if l[i] == place {
				hosts = append(hosts, host)
			}
		}
		return hosts
	}
	origin := []provider.Value{elsewhere, elb.DNSName("web")}[l[8]%2]
	var balancers []elb.LoadBalancer
	for place, name := range []string{"web", "admin"} {
		b := balancer(name, at(place)...)
		if l[4+place]%2 == 1 {
			b = public(b)
		}
		b.Records.TTL = elb.Duration(time.Duration(l[6+place]) * 10 * time.Minute)
		if len(b.Hosts) > 0 || place == onWeb && len(at(onDoor)) > 0 && origin != elsewhere {
			balancers = append(balancers, b)
		}
	}
	if len(at(onDoor)) == 0 {
		return []provider.Spec{aws(balancers...), frontdoor.Spec{}}
	}
	return []provider.Spec{aws(balancers...), door(origin, at(onDoor)...)}
}

func TestRandomMovesOfHostsDoNoHarmThatThePlanDoesNotName(t *testing.T) {
	t.Parallel()
	for seed := range *randomChanges {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			var before layout
			for i := range before {
				before[i] = random.IntN(places)
			}
			next := before
			for range 2 + random.IntN(4) {
				next[random.IntN(len(next))] = random.IntN(places)
			}
			s := scenario.Scenario{Before: scenario.Together(before.specs()...), After: scenario.Together(next.specs()...), Zones: in(services[seed%3]), NoStops: !*randomStops}
			scenario.Run(t, scenario.Scenario{Before: s.Before, After: s.Before, Zones: s.Zones, NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
				plan, err := stack(t, o.Env, scenario.StackName).Plan(t.Context(), next.specs()...)
				if err != nil {
					t.Fatalf("from %v to %v: %v", before, next, err)
				}
				for _, hazard := range plan.Hazards {
					if allowance := (interlock.Allowance{Kind: hazard.Kind}); !slices.Contains(s.Hazards, allowance) {
						s.Hazards = append(s.Hazards, allowance)
					}
				}
			}})
			t.Logf("from %v to %v, with the hazards %v", before, next, s.Hazards)
			if !t.Failed() {
				scenario.Run(t, s)
			}
		})
	}
}
