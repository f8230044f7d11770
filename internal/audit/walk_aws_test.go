package audit_test

import (
	"net/http"
	"time"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/internal/audit"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

func (w *walk) inAWS() (*awssim.Cloud, *elb.Provider) {
	cloud := awssim.New(w.world, nil)
	p := elb.NewProvider(w.log.AWS(cloud.Config()), nil)
	w.config.Providers = []provider.Provider{p}
	return cloud, p
}

// denyACM shows that a walk can do without the reads that each plan tries there.
func denyACM(cloud *awssim.Cloud) {
	cloud.Intercept(func(call awssim.Call) awssim.Fault {
		if call.Service == awssim.ACM {
			return awssim.Fail(http.StatusBadRequest, "AccessDeniedException")
		}
		return awssim.Fault{}
	})
}

func page(name, path string) elb.Rule {
	return elb.Rule{Name: name, Paths: []string{path}, Action: elb.Respond(http.StatusOK, name)}
}

func balancer(listeners ...elb.Listener) elb.Spec {
	return elb.Spec{LoadBalancers: []elb.LoadBalancer{{Name: "web", Subnets: awssim.Subnets(), Listeners: listeners}}}
}

func walkBalancers(w *walk) {
	cloud, p := w.inAWS()
	denyACM(cloud)
	certificate := func(host string) provider.Value { return elb.ExistingCertificate(cloud.AddCertificate(host)) }
	spec := balancer(elb.Listener{
		Port: 443, Certificate: certificate("a.example.com"), ExtraCertificates: []provider.Value{certificate("b.example.com")},
		Default: elb.Forward("app"), Rules: []elb.Rule{page("a", "/a"), page("b", "/b"), page("c", "/c")},
	}, elb.Listener{Port: 80, Default: elb.Forward("app")})
	spec.TargetGroups = []elb.TargetGroup{{Name: "app", VPC: awssim.VPC, Port: 8080, Targets: elb.IPs("10.0.1.7"), Tags: map[string]string{"team": "web"}}}
	w.apply(spec)
	_, _, err := p.Import(audit.Planning(w.ctx))
	w.must(err)

	g, b := &spec.TargetGroups[0], &spec.LoadBalancers[0]
	g.Targets, g.Tags, g.HealthCheck.Path, g.Algorithm = elb.IPs("10.0.1.8"), map[string]string{"tier": "one"}, "/healthz", elb.LeastOutstanding
	b.Subnets, b.SecurityGroups, b.Addressing = b.Subnets[:2], []string{cloud.AddSecurityGroup(awssim.VPC)}, elb.DualStack
	b.Subnets[0], b.IdleTimeout, b.Listeners = cloud.AddSubnet(b.Subnets[0]), elb.Duration(time.Minute+time.Second), b.Listeners[:1]
	l := &b.Listeners[0]
	l.Certificate, l.ExtraCertificates = certificate("a.example.com"), nil
	l.Attributes, l.Rules = map[string]string{"routing.http.response.server.enabled": "false"}, []elb.Rule{page("b", "/b"), page("a", "/other")}
	w.apply(spec)
	w.apply(elb.Spec{})
}

func walkCertificates(w *walk) {
	w.inAWS()
	for _, tag := range []string{"team", "tier"} {
		w.apply(elb.Spec{Certificates: []elb.Certificate{{Name: "www", Hosts: []string{"www.example.com"}, Tags: map[string]string{tag: "web"}}}})
	}
	w.apply(elb.Spec{})
}

func walkRoute53(w *walk) {
	cloud, _ := w.inAWS()
	denyACM(cloud)
	w.config.Zones = []dns.Zone{route53.NewZone(w.log.AWS(cloud.Config()), "example.com", cloud.AddHostedZone("example.com"), nil)}
	spec := balancer(elb.Listener{Port: 80, Default: elb.Respond(http.StatusOK, "")})
	spec.LoadBalancers[0].Hosts = []string{"www.example.com"}
	w.apply(spec)
	w.apply(elb.Spec{})
}
