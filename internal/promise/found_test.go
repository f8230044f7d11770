package promise

import (
	"slices"
	"testing"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/scenario"
)

// A found case is a chain that once broke the promise, shrunk. With a third Spec, the change to the second crashes at every write.
type found struct {
	family string
	specs  []provider.Spec
}

// edited is a chain of Specs, each of which is the one before it with an edit.
func edited(family string, e estate, edits ...func(*estate, *elb.LoadBalancer)) found {
	c := found{family: family}
	for _, edit := range edits {
		e = mustCopy(e)
		edit(&e, &e.Balancers[0])
		c.specs = append(c.specs, e.spec())
	}
	return c
}

func unedited(*estate, *elb.LoadBalancer) {}

func TestCrashesAndChangesThatOnceBrokeThePromise(t *testing.T) {
	application, network := firstEstate(elb.Application), firstEstate(elb.Network)
	behind := func(group string, port int) provider.Spec {
		return cloudsModel{Balancer: "web", Port: port, Routes: []frontdoor.Route{routeTo("r0", "/*", group)}}.spec()
	}
	bare := classic.Frontend{Host: classicHosts[0], HTTPS: classic.HTTPS{Off: true}}
	guarded := classic.Frontend{Host: classicHosts[0], HTTPS: classic.HTTPS{KeyVaultSecretID: wildSecret}, FirewallID: classicFirewall}
	fronted := func(pool string, frontend classic.Frontend, only ...frontdoor.Protocol) provider.Spec {
		rules := []classic.RoutingRule{{Name: "r0", AllFrontends: true, Paths: []string{"/*", "/z"}, Forward: &classic.Forward{BackendPool: pool}}}
		for _, protocol := range only {
			rules[0].Protocol = protocol
		}
		return classic.Spec{FrontDoors: []classic.FrontDoor{withPools(classic.FrontDoor{Name: "shopfront", Frontends: []classic.Frontend{frontend}, RoutingRules: rules})}}
	}
	twoRoutes := func(host string, sets ...frontdoor.RuleSet) provider.Spec {
		m := doorModel{Name: "shop", Domains: []frontdoor.Domain{{Name: "d0", Host: host}}, Sets: sets, Routes: []frontdoor.Route{
			{Name: "r0", AllDomains: true, OriginGroup: "aa"}, {Name: "r2", AllDomains: true, Paths: []string{"/x/*"}, OriginGroup: "cc"},
		}}
		for _, set := range sets {
			m.Routes[1].RuleSets = append(m.Routes[1].RuleSets, set.Name)
		}
		return m.spec()
	}
	redirecting := frontdoor.RuleSet{Name: "two", Rules: []frontdoor.Rule{
		{Name: "p", Conditions: []frontdoor.Condition{frontdoor.PathBeginsWith("/z")}, Redirect: &frontdoor.Redirect{Path: "/there"}},
	}}
	overriding := func(name string) []frontdoor.RuleSet {
		return []frontdoor.RuleSet{{Name: name, Rules: []frontdoor.Rule{
			{Name: "p", Conditions: []frontdoor.Condition{frontdoor.PathBeginsWith("/x")}, Override: &frontdoor.RouteOverride{OriginGroup: "cc"}},
		}}}
	}
	traded := func(first, second, set string, hosts ...string) provider.Spec {
		m := doorModel{Name: "shop", Sets: overriding(set), Routes: []frontdoor.Route{routeTo("r0", first, "aa"), routeTo("r2", second, "aa")}}
		m.Routes[1].RuleSets = []string{set}
		for _, host := range hosts {
			m.Domains = append(m.Domains, frontdoor.Domain{Host: host + ".example.com"})
		}
		return m.spec()
	}
	onBoth := func(domain string, routes ...frontdoor.Route) provider.Spec {
		for i := range routes {
			routes[i].DefaultDomain = frontdoor.Always
		}
		return doorModel{Name: "shop", Routes: routes, Domains: []frontdoor.Domain{{Name: domain, Host: "news.example.com"}}}.spec()
	}
	certified := func(domains ...frontdoor.Domain) provider.Spec {
		return doorModel{Name: "shop", Domains: domains, Routes: []frontdoor.Route{routeTo("r0", "/*", "aa")}}.spec()
	}
	covering := func(served string, domains ...frontdoor.Domain) provider.Spec {
		return doorModel{
			Name: "shop", Domains: domains, Routes: []frontdoor.Route{{Name: "r0", Domains: []string{served}, OriginGroup: "aa"}},
			Policies: []frontdoor.SecurityPolicy{{Name: "p0", Firewall: "ward", Domains: []string{served}}},
		}.spec()
	}
	named := func(name, host string) frontdoor.Domain {
		return frontdoor.Domain{Name: name, Host: host + ".example.com", Secret: "own"}
	}
	ruled := func(domain, path string, tier frontdoor.Tier, rules ...frontdoor.Rule) provider.Spec {
		r := routeTo("r0", path, "aa")
		r.RuleSets = []string{"one"}
		return doorModel{
			Name: "shop", Tier: tier, Routes: []frontdoor.Route{r}, Sets: []frontdoor.RuleSet{{Name: "one", Rules: rules}},
			Domains: []frontdoor.Domain{{Name: domain, Host: "shop.example.com"}},
		}.spec()
	}
	open := doorModel{Name: "shop", Domains: []frontdoor.Domain{{Name: "d0", Host: "shop.example.com"}}, Routes: []frontdoor.Route{{Name: "r0", AllDomains: true, OriginGroup: "aa"}}}
	halfCovered := mustCopy(open)
	halfCovered.Domains = append(halfCovered.Domains, frontdoor.Domain{Name: "d1", Host: "www.example.com"})
	halfCovered.Policies = []frontdoor.SecurityPolicy{{Name: "p1", Firewall: "ward", Domains: []string{"d0"}}}
	for name, c := range map[string]found{
		"a route gains a firewall for one host, and a host without": {"frontdoor", []provider.Spec{open.spec(), halfCovered.spec(), open.spec()}},
		"a resumed plan finds that a route can take its new domain early": {"frontdoor", []provider.Spec{
			twoRoutes("news.example.com"), twoRoutes("www.example.com", redirecting), twoRoutes("news.example.com"),
		}},
		"a half-built listener opens to groups that are not checked yet": edited("elb-application", application, unedited,
			func(_ *estate, b *elb.LoadBalancer) {
				b.Listeners = append(b.Listeners, elb.Listener{Port: 81, Default: elb.Forward("b"), Rules: []elb.Rule{{Name: "r1", Paths: []string{"/x/*"}, Action: elb.Forward("c")}}})
			}, unedited),
		"a hold begins when a host's record has just been deleted": edited("elb-network", network,
			func(_ *estate, b *elb.LoadBalancer) { b.Hosts = elbHosts[:2] },
			func(_ *estate, b *elb.LoadBalancer) { b.Hosts, b.Listeners[0].Default = elbHosts[:1], elb.Forward("b") },
			func(_ *estate, b *elb.LoadBalancer) { b.Scheme, b.Hold = elb.InternetFacing, elb.HoldBeforeShift }),
		"a hold begins when a group has been made but not filled": edited("elb-network", network, unedited,
			func(_ *estate, b *elb.LoadBalancer) { b.Scheme, b.Hold = elb.InternetFacing, elb.HoldBeforeShift },
			func(e *estate, _ *elb.LoadBalancer) { e.Groups[0].Port, e.Groups[0].Hold = 9090, elb.HoldBeforeShift }),
		"a held group outlives a balancer that is made again": edited("elb-application", application, unedited,
			func(_ *estate, b *elb.LoadBalancer) { b.Scheme = elb.InternetFacing },
			func(e *estate, b *elb.LoadBalancer) {
				b.Scheme, e.Groups[0].Port, e.Groups[0].Hold = "", 9090, elb.HoldBeforeRetire
			}),
		"rules change places and actions with no rule to spare": edited("elb-quotas", filled(firstEstate(elb.Application)), unedited,
			func(_ *estate, b *elb.LoadBalancer) {
				slices.Reverse(b.Listeners[0].Rules)
				b.Listeners[0].Rules[0].Action = elb.Forward("a")
			}, unedited),
		"a host comes to a balancer whose port closes once another has left": edited("elb-application", application,
			func(e *estate, b *elb.LoadBalancer) {
				side := elb.LoadBalancer{Name: "side", Subnets: b.Subnets, Hosts: elbHosts[2:], Listeners: []elb.Listener{{Port: 80, Default: elb.Forward("b")}}}
				b.Listeners = append(b.Listeners, elb.Listener{Port: 81, Default: elb.Forward("a")})
				e.Balancers = append(e.Balancers, side)
			},
			func(e *estate, b *elb.LoadBalancer) {
				b.Listeners, b.Hosts, e.Balancers[1].Hosts = b.Listeners[:1], elbHosts[2:], elbHosts[:1]
			}),
		"two listeners trade groups that are both held": edited("elb-network", network,
			func(_ *estate, b *elb.LoadBalancer) {
				b.Listeners = append(b.Listeners, elb.Listener{Port: 81, Default: elb.Forward("b")})
			},
			func(e *estate, b *elb.LoadBalancer) {
				b.Listeners[0].Default, b.Listeners[1].Default = b.Listeners[1].Default, b.Listeners[0].Default
				for i := range e.Groups[:2] {
					e.Groups[i].Port, e.Groups[i].Hold = 9090, elb.HoldBeforeRetire
				}
			}),
		"a rule goes while a renamed domain awaits its proof": {"frontdoor", []provider.Spec{
			ruled("d0", "/*", "", redirecting.Rules...), ruled("d1", "/z/*", "", redirecting.Rules...), ruled("d1", "/z/*", frontdoor.Premium),
		}},
		"a run stops while a route is parked": {"frontdoor", []provider.Spec{
			traded("/*", "/z/*", "one", "news"), traded("/z/*", "/*", "two", "news", "www"), traded("/x/*", "/*", "two", "news"),
		}},
		"a narrow route goes while a domain is renamed and the wide route moves": {"frontdoor", []provider.Spec{
			onBoth("d0", routeTo("r0", "/*", "aa"), routeTo("r1", "/z/*", "bb")), onBoth("d1", routeTo("r0", "/*", "cc")), onBoth("d0", routeTo("r0", "/*", "aa")),
		}},
		"a domain goes while it waits to give up its own certificate": {"frontdoor", []provider.Spec{
			certified(frontdoor.Domain{Host: "shop.example.com", Secret: "own"}), certified(frontdoor.Domain{Host: "shop.example.com"}), certified(),
		}},
		"a covered route trades its host for one whose idle domain is renamed": {"frontdoor", []provider.Spec{
			covering("d0", named("d0", "news"), named("d1", "www")), covering("d2", named("d2", "www")), covering("d0", named("d0", "news")),
		}},
		"a frontend loses HTTPS and its rules for it, and gains a firewall": {"classic", []provider.Spec{
			fronted("aa", classic.Frontend{Host: bare.Host, HTTPS: guarded.HTTPS}),
			fronted("bb", classic.Frontend{Host: bare.Host, HTTPS: bare.HTTPS, FirewallID: classicFirewall}, frontdoor.HTTP),
		}},
		"a hold begins when a record has moved and caches have not": edited("elb-application", application, unedited,
			func(_ *estate, b *elb.LoadBalancer) {
				b.Scheme, b.Listeners[0].Default = elb.InternetFacing, elb.Respond(200, "new")
			},
			func(_ *estate, b *elb.LoadBalancer) { b.Hold = elb.HoldBeforeShift }),
		"a frontend gains HTTPS and a firewall":                                         {"classic", []provider.Spec{fronted("aa", bare), fronted("aa", guarded)}},
		"and its requests go elsewhere":                                                 {"classic", []provider.Spec{fronted("aa", bare), fronted("bb", guarded)}},
		"a frontend loses both as they do":                                              {"classic", []provider.Spec{fronted("bb", guarded), fronted("aa", bare)}},
		"a group is replaced while Front Door moves from a balancer's host to its name": {"clouds", []provider.Spec{behind(cloudsByHost, 8080), behind(cloudsByName, 9090)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := between(c.family, c.specs[0], c.specs[1])
			if s.Refusable = nil; len(c.specs) > 2 && !testing.Short() {
				s.Third, s.Crashes = c.specs[2], scenario.EveryWayOn
			}
			if _, err := try(t, s); err != nil {
				t.Fatal(err)
			}
		})
	}
}
