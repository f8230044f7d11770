package records_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	_ "github.com/interlock/interlock/internal/testheap"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

const apex = "example.com"

var services = []scenario.DNSService{scenario.Route53, scenario.AzureDNS, scenario.OwnDNS}

func in(service scenario.DNSService) []scenario.Zone {
	return []scenario.Zone{{Name: apex, In: service}}
}

// balancer answers every request with its name.
func balancer(name string, hosts ...string) elb.LoadBalancer {
	return elb.LoadBalancer{
		Name: name, Subnets: awssim.Subnets()[:2], Hosts: hosts, Drain: new(elb.Duration(0)),
		Listeners: []elb.Listener{{Port: 80, Default: elb.Respond(200, name)}},
	}
}

func public(b elb.LoadBalancer) elb.LoadBalancer { b.Scheme = elb.InternetFacing; return b }

func with(options elb.RecordOptions, b elb.LoadBalancer) elb.LoadBalancer {
	b.Records = options
	return b
}

func aws(all ...elb.LoadBalancer) elb.Spec { return elb.Spec{LoadBalancers: all} }

// door sends the hosts, or else its endpoint's own, to one origin over HTTP.
func door(origin provider.Value, hosts ...string) frontdoor.Spec {
	p := frontdoor.Profile{
		Name:         "door",
		OriginGroups: []frontdoor.OriginGroup{{Name: "app", Origins: []frontdoor.Origin{{Name: "app", Host: origin}}}},
		Endpoints: []frontdoor.Endpoint{{Name: "web", Routes: []frontdoor.Route{{
			Name: "site", OriginGroup: "app", Domains: hosts, Forwarding: frontdoor.HTTPOnly,
		}}}},
	}
	for _, host := range hosts {
		p.Domains = append(p.Domains, frontdoor.Domain{Host: host})
	}
	return frontdoor.Spec{Profiles: []frontdoor.Profile{p}}
}

var elsewhere = frontdoor.Host("app.example.net")

func runAll(t *testing.T, scenarios map[string]scenario.Scenario) {
	t.Helper()
	t.Parallel()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario.Run(t, s)
		})
	}
}

// inEveryZone runs a scenario once for each kind of zone.
func inEveryZone(t *testing.T, build func(scenario.DNSService) scenario.Scenario) {
	t.Helper()
	scenarios := map[string]scenario.Scenario{}
	for _, service := range services {
		s := build(service)
		s.Zones = in(service)
		scenarios[string(service)] = s
	}
	runAll(t, scenarios)
}

// after runs checks on a stack that has converged.
func after(spec provider.Spec, check func(*testing.T, *scenario.Env)) scenario.Scenario {
	return scenario.Scenario{After: spec, NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) { check(t, o.Env) }}
}

func cname(name, target string, ttl time.Duration) dns.Record {
	return dns.Record{Name: name, Type: dns.CNAME, TTL: ttl, Values: []string{target}}
}

// create writes records as somebody else would.
func create(env *scenario.Env, records ...dns.Record) error {
	for _, r := range records {
		if _, err := env.Zone(apex).Apply(context.Background(), []dns.Change{{New: &r}}); err != nil {
			return err
		}
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listed has the zone's records but its own and the markers, as "name TYPE".
func listed(t *testing.T, env *scenario.Env) (names []string) {
	t.Helper()
	records, err := env.Zone(apex).List(t.Context())
	must(t, err)
	for _, r := range records {
		if r.Type != dns.NS && r.Type != "SOA" && !strings.Contains(r.Name, "._interlock.") {
			names = append(names, r.Name+" "+string(r.Type))
		}
	}
	slices.Sort(names)
	return names
}

func stack(t *testing.T, env *scenario.Env, name string) *interlock.Stack {
	t.Helper()
	s, err := env.Stack(name)
	must(t, err)
	return s
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("missing %q in:\n%v", part, got)
		}
	}
}

func ran(t *testing.T, result *interlock.Result, prefix string) interlock.StepResult {
	t.Helper()
	at := slices.IndexFunc(result.Steps, func(step interlock.StepResult) bool { return strings.HasPrefix(string(step.ID), prefix) })
	if at < 0 {
		t.Fatalf("no step %q ran", prefix)
	}
	return result.Steps[at]
}

// wantBetween checks the time from the end of one step to the start of another.
func wantBetween(first, second string, least, most time.Duration) func(*testing.T, *scenario.Outcome) {
	return func(t *testing.T, o *scenario.Outcome) {
		t.Helper()
		if gap := ran(t, o.Result, second).Started.Sub(ran(t, o.Result, first).Ended); gap < least || gap > most {
			t.Errorf("%q began %s after %q, want from %s to %s\n%s", second, gap, first, least, most, o.Plan)
		}
	}
}

// change edits the first record that matches, as somebody else would.
func change(env *scenario.Env, matches func(dns.Record) bool, edit func(dns.Record) *dns.Record) error {
	records, err := env.Zone(apex).List(context.Background())
	if err != nil {
		return err
	}
	old := records[slices.IndexFunc(records, matches)]
	_, err = env.Zone(apex).Apply(context.Background(), []dns.Change{{Old: &old, New: edit(old)}})
	return err
}
