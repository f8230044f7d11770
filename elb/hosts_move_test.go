package elb_test

import (
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/scenario"
)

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
	byExpression := tenants("web", "a", "b")
	byExpression.Listeners[0].Rules[1].Hosts, byExpression.Listeners[0].Rules[1].HostRegex = nil, []string{`^b\.`}
	for name, c := range map[string]struct {
		before, after elb.Spec
		url           string
	}{
		"its expression goes": {pair(byExpression, tenants("two")), pair(tenants("web", "a"), tenants("two", "b")), "http://b."},
		"its rule goes":       {pair(tenants("web", "a", "b"), tenants("two")), pair(tenants("web", "a"), tenants("two", "b")), "http://b."},
		"its listener goes":   {pair(tenants("web", "b"), tenants("two")), pair(balancer("web"), tenants("two", "b")), "http://b."},
		"two are exchanged":   {pair(tenants("web", "a"), tenants("two", "b")), pair(tenants("web", "b"), tenants("two", "a")), "http://b."},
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

func TestAHostUnderAWildcardIsServedUntilItsOwnRecordLeadsAway(t *testing.T) {
	wild := func(rules ...elb.Rule) elb.LoadBalancer {
		return hosting("web", []string{"*." + domain}, plainOn(80, page("home"), rules...))
	}
	run(t, scenario.Scenario{
		Before: withGroups(wild(host("api", page("api")))), After: withGroups(wild(), tenants("two", "api")),
		Zones: inRoute53, Probes: []sim.Request{sim.Get("http://" + api)},
	})
}

func TestMovingAHostWithoutAZoneIsAnAddressLossOnceItHasSomewhereToGo(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(withGroups(tenants("web", "www", "api")))
		wantText(l.T, l.plan(withGroups(tenants("two", "api"))).Hazards, "stops serving a host of balancer two")
		moved, before := withGroups(tenants("web", "www"), tenants("two", "api")), len(l.writes())
		wantText(l.T, l.plan(moved).Hazards, "AddressLoss on elb/balancer/web", api)
		l.apply(moved, interlock.AddressLoss)
		wantOrder(l.T, l.writes()[before:], "CreateRule", "ModifyListener", "DeleteRule")
	})
}

func TestAHoldBeforeTheShiftLeavesTheRecordsOfChangingHosts(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		wantPages := func(labels ...string) {
			l.Helper()
			for _, label := range labels {
				wantText(l.T, l.world.Route(sim.Get("http://"+label+"."+domain)), "200")
			}
		}
		l.apply(withGroups(tenants("web", "kept", "dropped"), tenants("two", "moved")))
		next := func(hold elb.Hold, others ...elb.LoadBalancer) elb.Spec {
			return edit(withGroups(append([]elb.LoadBalancer{tenants("web", "kept", "moved", "new")}, others...)...), public, holdBalancer(hold))
		}
		l.refuses(next(elb.HoldBeforeShift, tenants("two")), "stop serving moved."+domain, "lift the hold")
		l.refuses(next(elb.HoldBeforeShift), "stop serving moved."+domain, "lift the hold")
		two := tenants("two", "moved")
		two.Hosts = nil
		l.apply(next(elb.HoldBeforeShift, two))
		if wantPages("kept", "dropped", "moved"); len(l.world.Records("new."+domain)) > 0 {
			l.Error("the new host points at the held balancer")
		}
		l.apply(next("", tenants("two")))
		if wantPages("kept", "moved", "new"); len(l.world.Records("dropped."+domain)) > 0 {
			l.Error("the dropped host keeps its record")
		}
	})
}
