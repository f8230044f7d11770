package main

import (
	"fmt"
	"io"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
)

// speed turns a minute of the clouds' time into a fifth of a second.
const speed = 300

var probes = []sim.Request{sim.Get("https://" + shopHost + "/"), sim.Get("https://" + apiHost + "/orders")}

// place is a simulated world with both clouds, and a stack in it.
type place struct {
	world *sim.World
	stack *interlock.Stack
}

// simulated shortens every fixed wait along with the clouds' delays. For the real clouds, pass
// your own configuration, credential and zones, and no options.
func simulated() (*place, error) {
	world := sim.NewWorld()
	aws := awssim.New(world, &awssim.Options{Speed: speed})
	// Speed does not scale the provider's own polling, so have its first poll find an operation ended.
	timing := azuresim.DefaultTiming()
	timing.RetryAfter = time.Minute
	azure := azuresim.New(world, &azuresim.Options{Speed: speed, Timing: timing})
	stack, err := interlock.New(interlock.Config{
		Name: "shop",
		Providers: []provider.Provider{
			elb.NewProvider(aws.Config(), &elb.Options{Propagation: 15 * time.Second / speed}),
			frontdoor.NewProvider(azuresim.Subscription, azuresim.ResourceGroup, azure.Credential(),
				&frontdoor.Options{Client: azure.ClientOptions(), Propagation: 20 * time.Minute / speed}),
		},
		Zones: []dns.Zone{
			azuredns.NewZone(azure.AddDNSZone("example.net"), azure.Credential(), &azuredns.Options{Client: azure.ClientOptions(), Spread: time.Minute / speed}),
			route53.NewZone(aws.Config(), "example.com", aws.AddHostedZone("example.com"), nil),
		},
	})
	return &place{world, stack}, err
}

// visit shows where each probe goes, once the edge has caught up.
func (p *place) visit(out io.Writer) error {
	p.world.Settle()
	say(out, "")
	for _, probe := range probes {
		for _, outcome := range p.world.Route(probe) {
			if say(out, fmt.Sprintf("%s is %s", probe, outcome)); outcome.Kind != sim.Served {
				return fmt.Errorf("%s is not served", probe)
			}
		}
	}
	return nil
}

// watch starts an oracle. A new balancer changes no request's destination, so the world as it
// is now is also the wanted one.
func (p *place) watch() *sim.Oracle { return p.world.Watch(p.world, probes) }

func (p *place) count(out io.Writer, oracle *sim.Oracle) error {
	p.world.Settle()
	report := oracle.Stop()
	say(out, fmt.Sprintf("\nProbe requests to %s and %s: %d sent, %d dropped, %d misrouted", shopHost, apiHost, report.Sent, report.Dropped, report.Misrouted))
	if len(report.Violations) > 0 {
		return fmt.Errorf("the promise was broken: %s", report.Violations[0])
	}
	return nil
}
