package elb_test

import (
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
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
