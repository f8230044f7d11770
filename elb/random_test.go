package elb_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

var (
	transitions = flag.Int("transitions", 12, "how many random changes of each kind to try")
	firstSeed   = flag.Uint64("seed", 0, "the seed of the first random change")
)

// dice draws Specs from a small space, so that two of them share and swap a lot.
type dice struct{ *rand.Rand }

func pick[T any](d dice, among ...T) T { return among[d.IntN(len(among))] }

// rules overlap heavily. With six at most and a default, there are too few objects for a mass delete.
func (d dice) rules(most int, action func() elb.Action) (rules []elb.Rule) {
	numbered, priority := d.IntN(2) == 0, 0
	for _, i := range d.Perm(most)[:d.IntN(most+1)] {
		// A rule usually has its own pattern, so that it is often the same on both sides.
		patterns := []string{"/*", "/a/*", "/a/b/*", "/c/*", "*.js", "/a/b/c"}
		r := path(fmt.Sprint("r", i), pick(d, patterns[i], patterns[i], patterns[i], pick(d, patterns...)), action())
		if d.IntN(8) == 0 {
			r.Hosts = []string{pick(d, "a.shop.example", "*.shop.example")}
		}
		if priority += 1 + d.IntN(2); numbered {
			r.Priority = priority
		}
		rules = append(rules, r)
	}
	return rules
}

func (d dice) pages() elb.Spec {
	rules := d.rules(6, func() elb.Action { return elb.Action{} })
	for i := range rules {
		rules[i].Action = page(rules[i].Name + pick(d, "", "", "", " edited"))
	}
	return web(page(pick(d, "default", "other default")), rules...)
}

func (d dice) groups() elb.Spec {
	stickiness := pick(d, 0, 0, time.Hour)
	forward := func() elb.Action {
		names := d.Perm(3)
		if a := fmt.Sprint("g", names[0]); d.IntN(4) == 0 {
			return elb.Split(elb.Weight(a, 1), elb.Weight(fmt.Sprint("g", names[1]), d.IntN(2))).Sticky(stickiness)
		}
		return pick(d, elb.Forward(fmt.Sprint("g", names[0])), elb.Forward(fmt.Sprint("g", names[0])), notFound)
	}
	listeners := []elb.Listener{{Port: 80, Default: forward(), Rules: d.rules(3, forward)}}
	if d.IntN(3) == 0 {
		listeners = append(listeners, elb.Listener{Port: 81, Default: forward()})
	}
	spec := withGroups(balancer("web", listeners...))
	spec.LoadBalancers[0].Scheme = pick(d, append(slices.Repeat([]elb.Scheme{elb.Internal}, 9), elb.InternetFacing)...)
	for i := range spec.TargetGroups {
		g := &spec.TargetGroups[i]
		g.Port, g.Stickiness = pick(d, 8080, 8080, 8080, 9090), elb.Duration(pick(d, 0, stickiness))
		g.Targets = pick(d, g.Targets, g.Targets, g.Targets, elb.IPs(address(g.Name+" moved")))
	}
	return spec
}

// network has no warm-up rules, so every move goes through weight 0.
func (d dice) network() elb.Spec {
	stickiness := pick(d, 0, 0, time.Hour)
	forward := func() elb.Action {
		names := d.Perm(3)
		a := elb.Forward(fmt.Sprint("g", names[0]))
		if d.IntN(3) == 0 {
			a = elb.Split(elb.Weight(fmt.Sprint("g", names[0]), 1), elb.Weight(fmt.Sprint("g", names[1]), d.IntN(3))).Sticky(stickiness)
		}
		return a
	}
	listeners := []elb.Listener{on(80, "", forward())}
	if d.IntN(2) == 0 {
		listeners = append(listeners, on(pick(d, 81, 82), "", forward()))
	}
	spec := balancerOf(elb.Network, listeners...)
	b := &spec.LoadBalancers[0]
	b.Addressing, b.CrossZone = pick(d, elb.IPv4Only, elb.IPv4Only, elb.DualStack), d.IntN(4) == 0
	for i := range spec.TargetGroups {
		g := &spec.TargetGroups[i]
		g.Port, g.StickyByAddress, g.ProxyProtocol = pick(d, 8080, 8080, 8080, 9090), pick(d, 0, stickiness) > 0, d.IntN(4) == 0
		g.Targets = pick(d, g.Targets, g.Targets, g.Targets, elb.IPs(address(g.Name+" moved")))
	}
	return spec
}

func seeds() (all []uint64) {
	for seed := range uint64(*transitions) {
		all = append(all, *firstSeed+seed)
	}
	return all
}

func TestRandomChangesKeepThePromise(t *testing.T) {
	t.Parallel()
	for name, draw := range map[string]func(dice) elb.Spec{"overlapping rules": dice.pages, "groups": dice.groups, "network": dice.network} {
		for _, seed := range seeds() {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				d := dice{rand.New(rand.NewPCG(seed, 0))}
				run(t, scenario.Scenario{Before: draw(d), After: draw(d), AWS: awssim.Options{Seed: seed, CheckZeroWeight: seed%3 == 0}})
			})
		}
	}
}
