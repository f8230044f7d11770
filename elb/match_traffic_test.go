package elb_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"testing"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

var ruleChanges = flag.Int("rule-changes", 2, "how many random changes of rules with mixed conditions to try")

// securely is a balancer with one HTTPS listener, whose certificate addCertificates makes.
func securely(fallback elb.Action, rules ...elb.Rule) elb.Spec {
	l := secure(443, 0, rules...)
	l.Default = fallback
	return withGroups(balancer("web", l))
}

func requestFor(path string) sim.Request { return sim.Get("https://web.example.com" + path) }

func wantPage(t *testing.T, world *sim.World, req sim.Request, body string) {
	t.Helper()
	if got := world.Route(req); len(got) != 1 || got[0].Body != body {
		t.Errorf("%+v goes to %v, want the page %q", req, got, body)
	}
}

// conditionCase is a condition in two versions, each with a request that only it matches.
type conditionCase struct {
	name  string
	rules [2]elb.Rule
	hits  [2]sim.Request
}

func conditionCases() []conditionCase {
	from := func(address string) sim.Request { return sim.Request{SourceIP: netip.MustParseAddr(address)} }
	cases := []conditionCase{
		{"hosts", [2]elb.Rule{{HostRegex: []string{`^web\.`}}, {HostRegex: []string{`^www\.`, `^api\.`}}}, [2]sim.Request{{}, {Host: www}}},
		{"paths", [2]elb.Rule{{Paths: []string{"/c", "/a", "/b"}}, {PathRegex: []string{`^/v\d+$`, `\.js$`}}}, [2]sim.Request{{Path: "/a"}, {Path: "/v12"}}},
		{"methods", [2]elb.Rule{{Methods: []string{"PUT", "DELETE"}}, {Methods: []string{"POST"}}}, [2]sim.Request{{Method: "PUT"}, {Method: "POST"}}},
		{"headers", [2]elb.Rule{
			{Headers: []elb.Header{{Name: "x-tier", Values: []string{"Gold*", "Amber"}}, {Name: "x-beta", Values: []string{"1"}}}},
			{Headers: []elb.Header{{Name: "X-Tier", Regex: []string{"^s"}}}},
		}, [2]sim.Request{{Header: http.Header{"X-Tier": {"golden"}, "X-Beta": {"1"}}}, {Header: http.Header{"X-Tier": {"silver"}}}}},
		{"query", [2]elb.Rule{{Query: slices.Concat(elb.Query("v", "2", "1"), elb.Query("", "beta"))}, {Query: elb.Query("v", "3")}}, [2]sim.Request{{Query: "v=1&x=beta"}, {Query: "v=3"}}},
		{"sources", [2]elb.Rule{{SourceIPs: []string{"10.1.2.3/16", "2001:DB8:0::/32"}}, {SourceIPs: []string{"10.2.0.0/16"}}}, [2]sim.Request{from("10.1.0.9"), from("10.2.0.9")}},
	}
	for i := range cases {
		for j := range 2 {
			r, hit := &cases[i].rules[j], &cases[i].hits[j]
			r.Name, r.Action, hit.Protocol = cases[i].name, page(cases[i].name), sim.HTTPS
			if hit.Host == "" {
				hit.Host = "web.example.com"
			}
		}
	}
	return cases
}

// withConditions has each case's rule in one of its versions, or none for -1.
func withConditions(version int) elb.Spec {
	var rules []elb.Rule
	// The rule for hosts goes last, since it matches the other rules' requests too.
	for _, c := range slices.Backward(conditionCases()) {
		if version >= 0 {
			rules = append(rules, c.rules[version])
		}
	}
	return edit(securely(page("default"), rules...), alsoHosting("web.example.com", www))
}

func TestEveryConditionIsCreatedChangedAndRemoved(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ from, to int }{"created": {-1, 0}, "changed": {0, 1}, "removed": {1, -1}} {
		t.Run(name, func(t *testing.T) {
			var probes []sim.Request
			for _, condition := range conditionCases() {
				probes = append(probes, condition.hits[:]...)
			}
			run(t, scenario.Scenario{
				Before: withConditions(c.from), After: withConditions(c.to), Setup: addCertificates, Probes: probes, NoStops: true,
				Check: func(t *testing.T, o *scenario.Outcome) {
					for _, condition := range conditionCases() {
						for version, hit := range condition.hits {
							switch {
							case version == c.to:
								wantPage(t, o.World, hit, condition.name)
							case c.to == 0 && hit.Host != www:
								wantPage(t, o.World, hit, "hosts")
							default:
								wantPage(t, o.World, hit, "default")
							}
						}
					}
				},
			})
		})
	}
}

func TestTheOrderAndSpellingOfConditionsAreNoChange(t *testing.T) {
	a, b := elb.Header{Name: "x-a", Values: []string{"1"}}, elb.Header{Name: "x-b", Values: []string{"1", "2"}}
	respelled := elb.Header{Name: "X-B", Values: []string{"2", "1"}}
	spec := func(headers []elb.Header, sources []string, query []elb.QueryMatch, methods ...string) elb.Spec {
		return web(notFound, elb.Rule{Name: "a", Headers: headers, SourceIPs: sources, Action: page("a")}, elb.Rule{Name: "b", Query: query, Methods: methods, Action: page("b")})
	}
	run(t, scenario.Scenario{
		Before: spec([]elb.Header{a, b}, []string{"10.1.2.3/16", "2001:DB8:0::/32"}, slices.Concat(elb.Query("v", "1", "2"), elb.Query("w", "1")), "GET", "PUT"),
		After:  spec([]elb.Header{respelled, a}, []string{"2001:db8::/32", "10.1.0.0/16"}, slices.Concat(elb.Query("w", "1"), elb.Query("v", "2", "1")), "PUT", "GET"),
		Check:  wantWrites(),
	})
}

func TestANetworkBalancersRulesExchangeFamilies(t *testing.T) {
	spec := func(a, b elb.Family) elb.Spec {
		rules := []elb.Rule{{Name: "a", SourceFamily: a, Action: elb.Forward("a")}, {Name: "b", SourceFamily: b, Action: elb.Forward("b")}}
		return edit(web(elb.Forward("rest"), rules...), func(s *elb.Spec) { s.LoadBalancers[0].Type, s.LoadBalancers[0].Addressing = elb.Network, elb.DualStack })
	}
	over6 := sim.Request{Protocol: sim.TCP, Host: "web.example.com", Port: 80, SourceIP: netip.MustParseAddr("2001:db8::1")}
	run(t, scenario.Scenario{
		Before: spec(elb.FromIPv4, elb.FromIPv6), After: spec(elb.FromIPv6, elb.FromIPv4), Probes: []sim.Request{over6},
		Check: func(t *testing.T, o *scenario.Outcome) {
			if got := o.World.Route(over6); len(got) != 1 || got[0].Group != "a" {
				t.Errorf("IPv6 goes to %v", got)
			}
		},
	})
}

func TestADenialAndASignInExchangePaths(t *testing.T) {
	spec := func(denied, guarded string) elb.Spec {
		return securely(page("open"), elb.Rule{Name: "deny", PathRegex: []string{"^" + denied}, Action: elb.Respond(403, "denied")},
			path("guard", guarded+"*", page("private").WithOIDC(signIn())))
	}
	run(t, scenario.Scenario{
		Before: spec("/one", "/two"), After: spec("/two", "/one"), Setup: addCertificates, Secrets: firstSecret,
		Check: func(t *testing.T, o *scenario.Outcome) {
			wantPage(t, o.World, requestFor("/one"), "private")
			wantPage(t, o.World, requestFor("/two"), "denied")
		},
	})
}

// mixedRule draws from conditions that often overlap, and sometimes surely do not.
func (d dice) mixedRule(name string) elb.Rule {
	r := elb.Rule{Name: name}
	for _, kind := range d.Perm(6)[:1+d.IntN(2)] {
		switch kind {
		case 0, 1:
			if r.Paths, r.PathRegex = []string{pick(d, "/*", "/a/*", "/a/b", "/c")}, nil; d.IntN(3) == 0 {
				r.Paths, r.PathRegex = nil, []string{pick(d, "^/a", "b$", "^/[cd]$")}
			}
		case 2:
			r.Methods = pick(d, []string{"GET"}, []string{"POST"}, []string{"GET", "POST"})
		case 3:
			r.Headers = []elb.Header{{Name: "X-Tier", Values: []string{pick(d, "gold", "*")}}}
		case 4:
			r.Query = elb.Query("v", "2")
		default:
			r.SourceIPs = []string{pick(d, "10.0.0.0/8", "10.1.0.0/16", "192.0.2.0/24")}
		}
	}
	r.Action = d.guardedPage(name)
	return r
}

func (d dice) guardedPage(name string) elb.Action {
	return pick(d, page(name), page(name+" edited"), elb.Respond(403, name), elb.Respond(403, name),
		page(name).WithOIDC(signIn()), page(name).WithCognito(userPool()), page(name).WithJWT(tokens()))
}

// mixedChange adds, removes, renames, edits and reorders. There are too few objects for a mass delete.
func (d dice) mixedChange() (before, after elb.Spec) {
	var was, now []elb.Rule
	for i := range 6 {
		name := fmt.Sprint("r", i)
		r := d.mixedRule(name)
		next, fate := r, d.IntN(10)
		switch fate {
		case 0:
			next.Name, next.RenamedFrom = name+"-renamed", pick(d, name, "")
		case 1:
			next.Action = d.guardedPage(name)
		case 2:
			next = d.mixedRule(name)
			next.Action = pick(d, next.Action, r.Action)
		}
		if fate != 3 && fate != 4 {
			was = append(was, r)
		}
		if fate != 5 && fate != 6 {
			now = append(now, next)
		}
	}
	if d.IntN(3) > 0 {
		d.Shuffle(len(now), func(i, j int) { now[i], now[j] = now[j], now[i] })
	}
	for _, rules := range [][]elb.Rule{was, now} {
		for i, step := 0, d.IntN(3); i < len(rules); i++ {
			rules[i].Priority = (i + 1) * step
		}
	}
	fallback := d.guardedPage("default")
	return securely(fallback, was...), securely(pick(d, fallback, fallback, d.guardedPage("default")), now...)
}

// mixedProbes has a request for every way of meeting and missing the conditions of mixedRule.
func mixedProbes() (probes []sim.Request) {
	probe := requestFor("/")
	for _, probe.Path = range []string{"/", "/a/x", "/a/b", "/b", "/c"} {
		for _, probe.Method = range []string{"GET", "POST"} {
			for _, probe.Header = range []http.Header{nil, {"X-Tier": {"gold"}}, {"X-Tier": {"tin"}}} {
				for _, probe.Query = range []string{"", "v=2"} {
					for _, source := range []string{"10.1.0.1", "10.2.0.1", "192.0.2.1"} {
						probe.SourceIP = netip.MustParseAddr(source)
						probes = append(probes, probe)
					}
				}
			}
		}
	}
	return probes
}

func TestNoRequestSlipsPastADenialOrAGuardWhileRulesChange(t *testing.T) {
	t.Parallel()
	for i := range uint64(*ruleChanges) {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			before, after := dice{rand.New(rand.NewPCG(seed, 1))}.mixedChange()
			run(t, scenario.Scenario{
				Before: before, After: after, Setup: addCertificates, Secrets: firstSecret, Probes: mixedProbes(), AWS: awssim.Options{Seed: seed},
				Check: func(t *testing.T, o *scenario.Outcome) { wantAnswered(t, o.World, "https://web.example.com/") },
			})
		})
	}
}
