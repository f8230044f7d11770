package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/azuredns"
	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	// speed turns the quarter of an hour that a certificate takes into a second.
	speed     = 900
	stackName = "shop"

	firewallID = "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup + "/providers/Microsoft.Network/FrontDoorWebApplicationFirewallPolicies/guard"
	firewall   = `{"location": "Global", "properties": {"customRules": {"rules": [{"name": "admin", "priority": 1, "ruleType": "MatchRule", "action": "Block",
		"matchConditions": [{"matchVariable": "RequestUri", "operator": "Contains", "matchValue": ["/admin"]}]}]}}}`
)

// place is a simulated world, and a stack in it.
type place struct {
	out     io.Writer
	world   *sim.World
	classic *classic.Provider
	stack   *interlock.Stack
}

func simulated(out io.Writer) (*place, error) {
	p := &place{out: out, world: sim.NewWorld()}
	// Speed does not scale the provider's own polling, so have its first poll find the operation ended.
	timing := azuresim.DefaultTiming()
	timing.RetryAfter = timing.Migration
	// Azure no longer lets most subscriptions create a classic front door. This one still may.
	cloud := azuresim.New(p.world, &azuresim.Options{Speed: speed, Timing: timing, ClassicOpen: true, QueueCertificates: true})
	if err := cloud.Put(firewallID, firewall); err != nil {
		return nil, err
	}
	// For Azure itself, pass your own subscription, resource group, credential and zone, and no options.
	p.classic = classic.NewProvider(azuresim.Subscription, azuresim.ResourceGroup, cloud.Credential(), &classic.Options{Client: cloud.ClientOptions()})
	standard := frontdoor.NewProvider(azuresim.Subscription, azuresim.ResourceGroup, cloud.Credential(), &frontdoor.Options{Client: cloud.ClientOptions()})
	zone := azuredns.NewZone(cloud.AddDNSZone("example.com"), cloud.Credential(), &azuredns.Options{Client: cloud.ClientOptions(), Spread: time.Minute / speed})
	var err error
	p.stack, err = interlock.New(interlock.Config{Name: stackName, Providers: []provider.Provider{p.classic, standard}, Zones: []dns.Zone{zone}})
	return p, err
}

// say prints a line. There is nowhere to report that it could not.
func (p *place) say(line string) { _, _ = fmt.Fprintln(p.out, line) }

func (p *place) converge(ctx context.Context, specs ...provider.Spec) error {
	plan, err := p.stack.Plan(ctx, specs...)
	if err != nil {
		return err
	}
	headline, _, _ := strings.Cut(plan.String(), "\n")
	p.say(headline)
	start := time.Now()
	_, err = p.stack.Apply(ctx, plan, &interlock.ApplyOptions{OnEvent: func(e interlock.Event) {
		if e.State == executor.StateDone || e.State == executor.StateFailed || e.State == executor.StatePending {
			p.say(fmt.Sprintf("  %5.1fs  %-8s %s", e.Time.Sub(start).Seconds(), e.State, e.Step))
		}
	}})
	return err
}

func (p *place) wantNothingToDo(ctx context.Context, specs ...provider.Spec) error {
	plan, err := p.stack.Plan(ctx, specs...)
	if err != nil {
		return err
	}
	if p.say(strings.TrimSpace(plan.String())); !plan.Empty() {
		return errors.New("the plan is not empty")
	}
	return nil
}

// watch starts an oracle. At every change, each request must go where it goes now.
func (p *place) watch() (*sim.Oracle, error) {
	p.world.Settle()
	var probes []sim.Request
	for _, host := range hosts {
		if outcome := p.world.Route(sim.Get("https://" + host))[0]; outcome.Kind != sim.Served {
			return nil, fmt.Errorf("%s is %s", host, outcome)
		}
		for _, path := range []string{"/", "/api/orders", "/admin"} {
			probes = append(probes, sim.Get("http://"+host+path), sim.Get("https://"+host+path))
		}
	}
	return p.world.Watch(p.world, probes), nil
}

func (p *place) count(oracle *sim.Oracle) error {
	p.world.Settle()
	report := oracle.Stop()
	p.say(fmt.Sprintf("\nProbe requests to %d hosts: %d sent, %d dropped, %d misrouted", len(hosts), report.Sent, report.Dropped, report.Misrouted))
	if len(report.Violations) > 0 {
		return fmt.Errorf("the promise was broken: %s", report.Violations[0])
	}
	return nil
}
