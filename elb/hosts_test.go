package elb_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/scenario"
)

// hosted is a balancer for www.shop.example with one group.
func hosted() elb.Spec { return edit(web(elb.Forward("app")), alsoHosting(www)) }

func TestAReplacedBalancerOutlastsItsRecordsInTheCaches(t *testing.T) {
	t.Parallel()
	// Without a drain, only the wait for the records protects the clients.
	lasting := func(s *elb.Spec) {
		s.LoadBalancers[0].Records.TTL, s.LoadBalancers[0].Drain = elb.Duration(20*time.Minute), new(elb.Duration(0))
	}
	for _, service := range []scenario.DNSService{scenario.Route53, scenario.AzureDNS} {
		t.Run(string(service), func(t *testing.T) {
			run(t, scenario.Scenario{
				Before: edit(hosted(), lasting), After: edit(hosted(), lasting, public), Zones: []scenario.Zone{{Name: domain, In: service}},
				StopInWaits: true, ShortRuns: 50 * time.Second,
				Check: func(t *testing.T, o *scenario.Outcome) { wantNoDrops(t, o, "http://"+www) },
			})
		})
	}
}

func TestAReplacementLosesTheAddressOfClientsThatTheStackCannotMove(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		name := l.apply(hosted()).Output(elb.DNSName("web"))
		wantLoss := func(spec elb.Spec, host string) {
			l.Helper()
			wantText(l.T, l.plan(spec).Hazards, "AddressLoss on elb/balancer/web@", host)
		}
		wantLoss(edit(hosted(), public, alsoHosting("other.example")), "record of other.example;")
		wantLoss(edit(hosted(), public, func(s *elb.Spec) { s.LoadBalancers[0].Records.External = true }), "record of "+www+";")
		wantLoss(edit(web(elb.Forward("app")), public), "declare its Hosts")

		_, err := l.zones[0].Apply(l.ctx, []dns.Change{{New: &dns.Record{Name: blog, Type: dns.CNAME, TTL: time.Minute, Values: []string{name}}}})
		l.must(err)
		wantLoss(edit(hosted(), public), "record of "+blog+";")
		wantLoss(elb.Spec{}, "record of "+blog+";")
		l.apply(edit(hosted(), public, alsoHosting(blog), func(s *elb.Spec) { s.LoadBalancers[0].Records.Adopt = true }), interlock.Takeover)
		l.serves("http://"+blog, address("app")+":8080")
	})
}

func TestMovingRecordsToAnEmptyGroupIsAnOutage(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		l.apply(hosted())
		for _, hold := range []elb.Hold{"", elb.HoldBeforeRetire} {
			plan := l.plan(edit(hosted(), public, holdBalancer(hold), func(s *elb.Spec) { s.TargetGroups[0].Targets = nil }))
			wantText(l.T, plan.Hazards, "Outage on elb/balancer/web@", "target group app has no targets")
		}
	})
}

func TestAPinnedBalancerWithRecordsIsReplacedThroughAnOutageAlone(t *testing.T) {
	pin := func(s *elb.Spec) { s.LoadBalancers[0].PhysicalName = "front" }
	run(t, scenario.Scenario{
		Before: edit(hosted(), pin), After: edit(hosted(), pin, public), Zones: inRoute53, Hazards: interlock.Allow(interlock.Outage), NoStops: true,
		Check: func(t *testing.T, o *scenario.Outcome) { wantAnswered(t, o.World, "http://"+www) },
	})
}

func TestRecordsGoBeforeTheirBalancerAndCertificatesAfterIt(t *testing.T) {
	run(t, scenario.Scenario{Before: site(narrow, forAPI), After: elb.Spec{}, Zones: inRoute53, Check: func(t *testing.T, o *scenario.Outcome) {
		wantOrder(t, o.Writes, "ChangeResourceRecordSets", "DeleteLoadBalancer", "DeleteCertificate")
	}})
}

func TestAHeldBalancerKeepsItsCertificateAndDecidesTheRecords(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		wantAt := func(result *interlock.Result, certificates int) {
			l.Helper()
			l.wantCertificates(certificates)
			if got := fmt.Sprint(l.cloud.DNSRecords()); !strings.Contains(got, strings.ToLower(result.Output(elb.DNSName("web")))) {
				l.Errorf("records = %s, want %s", got, result.Output(elb.DNSName("web")))
			}
		}
		first := l.apply(site(narrow))
		oracle := l.world.Watch(l.world, []sim.Request{sim.Get("https://" + www)})
		next := l.apply(edit(site(wide), public, holdBalancer(elb.HoldBeforeShift)))
		wantAt(first, 2)
		held := l.apply(edit(site(wide), public, holdBalancer(elb.HoldBeforeRetire)))
		if wantAt(next, 2); len(held.Former(shopID)) != 1 {
			l.Errorf("outputs = %v", held.Outputs)
		}
		l.apply(edit(site(narrow), holdBalancer(elb.HoldBeforeRetire)))
		wantAt(first, 2)
		l.apply(edit(site(wide), public))
		wantAt(next, 1)
		if report := oracle.Stop(); report.Sent == 0 || report.Dropped > 0 || count(l.writes(), "RequestCertificate") != 2 {
			l.Errorf("traffic = %+v, writes = %v", report, actions(l.writes()))
		}
	})
}

// tenants is a balancer with a rule for each host.
func tenants(name string, labels ...string) elb.LoadBalancer {
	b := balancer(name, elb.Listener{Port: 80, Default: notFound})
	for _, label := range labels {
		b.Hosts, b.Listeners[0].Rules = append(b.Hosts, label+"."+domain), append(b.Listeners[0].Rules, host(label, page(label)))
	}
	return b
}

func TestAHostIsServedWhereItWasUntilItsClientsHaveLeft(t *testing.T) {
	t.Parallel()
	pair := func(one, two elb.LoadBalancer) elb.Spec { return withGroups(one, two) }
	// certified puts all of a balancer's hosts but the last on its default certificate, and the last on an extra one.
	certified := func(spec elb.Spec) elb.Spec {
		for _, b := range spec.LoadBalancers {
			last := len(b.Hosts) - 1
			own := []elb.Certificate{certificate(b.Name, b.Hosts[:last]...), certificate(b.Name+"-extra", b.Hosts[last])}
			l := https(own...)
			l.Rules, spec.Certificates = b.Listeners[0].Rules, append(spec.Certificates, own...)
			b.Listeners[0] = l
		}
		return spec
	}
	for name, c := range map[string]struct {
		before, after elb.Spec
		url           string
	}{
		"its rule goes":     {pair(tenants("web", "a", "b"), tenants("two")), pair(tenants("web", "a"), tenants("two", "b")), "http://b."},
		"its listener goes": {pair(tenants("web", "b"), tenants("two")), pair(balancer("web"), tenants("two", "b")), "http://b."},
		"two are exchanged": {pair(tenants("web", "a"), tenants("two", "b")), pair(tenants("web", "b"), tenants("two", "a")), "http://b."},
		"two are exchanged with their certificates": {
			certified(pair(tenants("web", "w", "a", "x"), tenants("two", "t", "b", "y"))),
			certified(pair(tenants("web", "w", "x", "b"), tenants("two", "t", "y", "a"))), "https://b.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, scenario.Scenario{Before: c.before, After: c.after, Zones: inRoute53, NoStops: len(c.after.Certificates) > 0, Check: func(t *testing.T, o *scenario.Outcome) {
				wantNoDrops(t, o, c.url+domain)
			}})
		})
	}
}

func TestExchangingHostsAndDefaultsAtOnceIsATrafficGap(t *testing.T) {
	on := func(name, host string) elb.LoadBalancer {
		return hosting(name, []string{host}, elb.Listener{Port: 80, Default: page(host)})
	}
	run(t, scenario.Scenario{
		Before: withGroups(on("web", www), on("two", api)), After: withGroups(on("web", api), on("two", www)),
		Zones: inRoute53, Hazards: interlock.Allow(interlock.TrafficGap),
	})
}
