package elb_test

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/acm"

	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/internal/audit"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

const (
	domain = "shop.example"
	www    = "www." + domain
	api    = "api." + domain
	blog   = "blog." + domain
)

var inRoute53 = []scenario.Zone{{Name: domain, In: scenario.Route53}}

func certificate(name string, hosts ...string) elb.Certificate {
	return elb.Certificate{Name: name, Hosts: hosts}
}

func only(certificates ...elb.Certificate) elb.Spec { return elb.Spec{Certificates: certificates} }

func literal(arns ...string) (values []provider.Value) {
	for _, arn := range arns {
		values = append(values, elb.ExistingCertificate(arn))
	}
	return values
}

func hosting(name string, hosts []string, listeners ...elb.Listener) elb.LoadBalancer {
	b := balancer(name, listeners...)
	b.Hosts = hosts
	return b
}

// https is a listener whose default certificate is the first.
func https(certificates ...elb.Certificate) elb.Listener {
	l := elb.Listener{Port: 443, Certificate: elb.ManagedCertificate(certificates[0].Name), Default: page("home")}
	for _, c := range certificates[1:] {
		l.ExtraCertificates = append(l.ExtraCertificates, elb.ManagedCertificate(c.Name))
	}
	return l
}

// site is a balancer for www.shop.example, with such a listener.
func site(certificates ...elb.Certificate) elb.Spec {
	return elb.Spec{Certificates: certificates, LoadBalancers: []elb.LoadBalancer{hosting("web", []string{www}, https(certificates...))}}
}

func listenerOf(s *elb.Spec) *elb.Listener { return &s.LoadBalancers[0].Listeners[0] }

func alsoHosting(hosts ...string) func(*elb.Spec) {
	return func(s *elb.Spec) { s.LoadBalancers[0].Hosts = append(s.LoadBalancers[0].Hosts, hosts...) }
}

func count(calls []awssim.Call, action string) int {
	return len(slices.DeleteFunc(actions(calls), func(a string) bool { return a != action }))
}

// wantAnswered checks that the URLs get past DNS and the handshake, so that "nothing changed" means something.
func wantAnswered(t *testing.T, world *sim.World, urls ...string) {
	t.Helper()
	for _, url := range urls {
		if got := world.Route(sim.Get(url)); len(got) == 0 || slices.ContainsFunc(got, func(o sim.Outcome) bool { return o.Kind == sim.Dropped }) {
			t.Errorf("%s goes to %v", url, got)
		}
	}
}

func wantNoDrops(t *testing.T, o *scenario.Outcome, urls ...string) {
	t.Helper()
	wantAnswered(t, o.World, urls...)
	if o.Traffic.Sent == 0 || o.Traffic.Dropped != 0 {
		t.Errorf("traffic = %+v", o.Traffic)
	}
}

// inZone is inLab with the shop's zone in Route 53.
func inZone(t *testing.T, options *awssim.Options, test func(*lab)) {
	inLab(t, options, func(l *lab) {
		l.zones = append(l.zones, route53.NewZone(audit.For(l).AWS(l.cloud.Config()), domain, l.cloud.AddHostedZone(domain), nil))
		test(l)
	})
}

func (l *lab) acm() *acm.Client { return acm.NewFromConfig(l.cloud.Config()) }

func (l *lab) wantCertificates(n int) {
	l.Helper()
	if got := l.cloud.Inventory().Certificates; len(got) != n {
		l.Errorf("certificates = %+v, want %d", got, n)
	}
}
