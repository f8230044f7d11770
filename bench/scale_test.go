//go:build unix

package main

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
)

var scale = flag.Int("scale", 0, "measure so many balancers or half profiles, of which 5 is usual, and ten times as many")

// balancers has 60 groups and rules on each.
func balancers(n int) provider.Spec {
	var spec elb.Spec
	for b := range n {
		listener := elb.Listener{Port: 80, Default: elb.Respond(404, "")}
		for i := range 60 {
			name := fmt.Sprintf("g%d-%d", b, i)
			spec.TargetGroups = append(spec.TargetGroups, elb.TargetGroup{Name: name, VPC: awssim.VPC, Port: 8080, Targets: elb.IPs(fmt.Sprintf("10.0.%d.%d", b+1, i+10))})
			listener.Rules = append(listener.Rules, elb.Rule{Name: name, Paths: []string{"/" + name + "/*"}, Action: elb.Forward(name)})
		}
		spec.LoadBalancers = append(spec.LoadBalancers, elb.LoadBalancer{Name: fmt.Sprint("b", b), Subnets: awssim.Subnets(), Listeners: []elb.Listener{listener}})
	}
	return spec
}

// profiles has so many halves of full Premium profiles. A full one has 25 endpoints, 500 domains,
// and 200 each of groups, origins, rule sets, rules, routes and security policies.
func profiles(halves int) provider.Spec {
	spec := frontdoor.Spec{Firewalls: []frontdoor.Firewall{{Name: "ward", Tier: frontdoor.Premium}}}
	for ; halves > 0; halves -= 2 {
		sites := 100 * min(halves, 2)
		p := frontdoor.Profile{Name: fmt.Sprint("p", halves), Tier: frontdoor.Premium}
		for i := range sites {
			name := fmt.Sprint("s", i)
			route := frontdoor.Route{Name: name, OriginGroup: name, RuleSets: []string{name}}
			for j := range 2 + i%2 {
				host := fmt.Sprintf("d%d.%s.%s.example.com", j, name, p.Name)
				p.Domains, route.Domains = append(p.Domains, frontdoor.Domain{Host: host, Background: true}), append(route.Domains, host)
			}
			p.OriginGroups = append(p.OriginGroups, frontdoor.OriginGroup{Name: name, Origins: []frontdoor.Origin{{Name: name, Host: frontdoor.Host(name + ".example.org")}}})
			p.RuleSets = append(p.RuleSets, frontdoor.RuleSet{Name: name, Rules: []frontdoor.Rule{
				{Name: name, Conditions: []frontdoor.Condition{frontdoor.PathIs("/old")}, Redirect: &frontdoor.Redirect{Path: "/new"}},
			}})
			p.SecurityPolicies = append(p.SecurityPolicies, frontdoor.SecurityPolicy{Name: name, Firewall: "ward", Domains: route.Domains})
			if i%8 == 0 {
				p.Endpoints = append(p.Endpoints, frontdoor.Endpoint{Name: fmt.Sprintf("%s-e%d", p.Name, i/8)})
			}
			p.Endpoints[i/8].Routes = append(p.Endpoints[i/8].Routes, route)
		}
		spec.Profiles = append(spec.Profiles, p)
	}
	return spec
}

// heapWatch follows the live heap in real time, from outside any bubble.
type heapWatch struct{ peak atomic.Uint64 }

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func watchHeap(t *testing.T) *heapWatch {
	w, earlier := &heapWatch{}, debug.SetGCPercent(50)
	t.Cleanup(func() { debug.SetGCPercent(earlier) })
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			w.peak.Store(max(w.peak.Load(), liveHeap()))
		}
	}()
	return w
}

func processorTime(t *testing.T) time.Duration {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		t.Fatal(err)
	}
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// cost is the clouds' time and the processor's in seconds, and the growth of the heap in MiB.
type cost [3]float64

func (w *heapWatch) costOf(t *testing.T, work func() error) cost {
	time.Sleep(rest)
	runtime.GC()
	heap, processor, start := liveHeap(), processorTime(t), time.Now()
	w.peak.Store(heap)
	if err := work(); err != nil {
		t.Fatal(err)
	}
	return cost{time.Since(start).Seconds(), (processorTime(t) - processor).Seconds(), float64(w.peak.Load()-heap) / (1 << 20)}
}

var scaleWorks = []string{"First plan", "Apply", "No-op plan"}

func (w *heapWatch) costsOf(t *testing.T, spec provider.Spec) (costs []cost) {
	synctest.Test(t, func(t *testing.T) {
		var p provider.Provider
		if world := sim.NewWorld(); spec.ProviderName() == elb.DefaultName {
			p = elb.NewProvider(awssim.New(world, &awssim.Options{PageSize: 400, History: 1}).Config(), nil)
		} else {
			cloud := azuresim.New(world, &azuresim.Options{PageSize: 100, History: 1000})
			p = frontdoor.NewProvider(azuresim.Subscription, azuresim.ResourceGroup, cloud.Credential(), &frontdoor.Options{Client: cloud.ClientOptions()})
		}
		stack, err := interlock.New(interlock.Config{Name: "scale", Providers: []provider.Provider{p}})
		if err != nil {
			t.Fatal(err)
		}
		var plan *interlock.Plan
		makePlan := func() (err error) { plan, err = stack.Plan(t.Context(), spec); return err }
		costs = append(costs, w.costOf(t, makePlan), w.costOf(t, func() error { _, err := stack.Apply(t.Context(), plan, nil); return err }))
		plan = nil
		if costs = append(costs, w.costOf(t, makePlan)); !plan.Empty() {
			t.Errorf("the plan is not empty:\n%s", plan)
		}
	})
	return costs
}

// This prints figures, and holds them to nothing: only the clouds' time is the same on every run.
func TestTenTimesTheUsualSizeConverges(t *testing.T) {
	if *scale == 0 {
		t.Skip("it takes minutes; pass -scale 5")
	}
	for name, of := range map[string]func(int) provider.Spec{"ELB": balancers, "Front Door": profiles} {
		t.Run(name, func(t *testing.T) {
			w := watchHeap(t)
			usual, large := w.costsOf(t, of(*scale)), w.costsOf(t, of(10**scale))
			for i, work := range scaleWorks {
				row := "| " + name + " | " + work
				for j, unit := range []string{"s", "s", "MiB"} {
					row += fmt.Sprintf(" | %.2f → %.2f %s (%.1f×)", usual[i][j], large[i][j], unit, large[i][j]/usual[i][j])
				}
				t.Log(row, "|")
			}
		})
	}
}
