package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

// speed turns the minute that an operation takes into a fifth of a second.
const speed = 300

var (
	hosts = []string{"shop.example.com", "www.example.com", "sale.example.com"}
	paths = []string{"/", "/api/orders", "/basket", "/offers", "/admin"}
)

// place is a simulated world, and a stack in it.
type place struct {
	world *sim.World
	stack *interlock.Stack
}

func simulated() (*place, error) {
	world := sim.NewWorld()
	// Speed does not scale the provider's own polling, so have its first poll find the operation ended.
	timing := azuresim.DefaultTiming()
	timing.RetryAfter = time.Minute
	cloud := azuresim.New(world, &azuresim.Options{Speed: speed, Timing: timing})
	// For Azure itself, pass your own subscription, resource group, credential and zone, and no options.
	p := frontdoor.NewProvider(azuresim.Subscription, azuresim.ResourceGroup, cloud.Credential(), &frontdoor.Options{Client: cloud.ClientOptions()})
	zone := azuredns.NewZone(cloud.AddDNSZone("example.com"), cloud.Credential(), &azuredns.Options{Client: cloud.ClientOptions(), Spread: time.Minute / speed})
	stack, err := interlock.New(interlock.Config{Name: "shop", Providers: []provider.Provider{p}, Zones: []dns.Zone{zone}})
	return &place{world, stack}, err
}

// watch starts an oracle. At every change, each request must go where it goes now, or
// where it goes in a second world that is built from the next Spec alone.
func (p *place) watch(ctx context.Context, next frontdoor.Spec) (*sim.Oracle, error) {
	want, err := simulated()
	if err != nil {
		return nil, err
	}
	if err := converge(ctx, io.Discard, want.stack, next); err != nil {
		return nil, err
	}
	p.world.Settle()
	var probes []sim.Request
	for _, host := range hosts {
		for _, path := range paths {
			probes = append(probes, sim.Get("http://"+host+path), sim.Get("https://"+host+path))
		}
	}
	return p.world.Watch(want.world, probes), nil
}

func (p *place) count(out io.Writer, oracle *sim.Oracle) error {
	time.Sleep(azuresim.DefaultTiming().EdgeLag / speed) // until the last change has reached the edge
	report := oracle.Stop()
	say(out, fmt.Sprintf("\nProbe requests to %d hosts: %d sent, %d dropped, %d misrouted", len(hosts), report.Sent, report.Dropped, report.Misrouted))
	if len(report.Violations) > 0 {
		return fmt.Errorf("the promise was broken: %s", report.Violations[0])
	}
	return nil
}
