package interlock_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/azuresim"
)

func TestTheEstimateCountsWorkersLocksAndSkippedWaits(t *testing.T) {
	l, minute := &lab{T: t}, provider.Duration(time.Minute)
	plan := &interlock.Plan{Steps: []interlock.Step{
		{ID: "a", Estimate: minute}, {ID: "b", Estimate: minute}, {ID: "c", Estimate: minute},
		{ID: "wait", Wait: true, Estimate: minute / 2, After: []interlock.Order{{Step: "a"}, {Step: "b"}, {Step: "c"}}},
	}}
	equal(l, "by default", plan.Estimate(0), 90*time.Second)
	equal(l, "with one worker", plan.Estimate(1), 210*time.Second)
	plan.Steps[0].Locks, plan.Steps[1].Locks = []provider.Lock{{Key: "k"}}, []provider.Lock{{Key: "k", Shared: true}}
	equal(l, "with a lock", plan.Estimate(0), 150*time.Second)
	plan.Part.SkipWaits = []interlock.StepID{"wait"}
	equal(l, "without the wait", plan.Estimate(0), 2*time.Minute)
	equal(l, "with no steps", new(interlock.Plan).Estimate(0), 0)
}

// With -v this prints the table of docs/plans.md.
func TestEstimatesAreNearTheTimeThatTheSimulatorsTake(t *testing.T) {
	inLab(t, func(l *lab) {
		l.config.Providers = nil
		aws, azure := l.addAWS(nil, nil), azuresim.New(l.world, nil)
		l.config.Providers = append(l.config.Providers,
			frontdoor.NewProvider(azuresim.Subscription, azuresim.ResourceGroup, azure.Credential(), &frontdoor.Options{Client: azure.ClientOptions()}))
		l.config.Zones = []dns.Zone{route53.NewZone(aws.Config(), "example.com", aws.AddHostedZone("example.com"), nil)}
		measure := func(name string, factor float64, plan *interlock.Plan) {
			start := time.Now()
			_, err := l.stack().Apply(l.ctx, plan, allow(interlock.AddressLoss))
			l.must(err)
			took, estimate := time.Since(start), plan.Estimate(0)
			ratio := took.Seconds() / estimate.Seconds()
			l.Logf("| %s | %d | %s | %s | %.2f |", name, len(plan.Steps), estimate, took.Round(time.Second), ratio)
			if max(ratio, 1/ratio) > factor && (took-estimate).Abs() > 10*time.Second {
				l.Errorf("%s is estimated at %s, and takes %s", name, estimate, took)
			}
			l.world.Settle()
		}
		s, door := shop(), frontdoor.Spec{}
		web := &s.LoadBalancers[0]
		measure("Create a balancer", 2, l.plan(s, door))
		web.Listeners[0].Rules[0].Paths = []string{"/private/*"}
		measure("Change a rule", 2, l.plan(s, door))
		s.TargetGroups[0].Port = 8081
		measure("Replace a target group", 2, l.plan(s, door))
		web.Scheme = elb.InternetFacing
		measure("Replace the balancer", 2, l.plan(s, door))
		s.Certificates, web.Hosts = []elb.Certificate{{Name: "api", Hosts: []string{"api.example.com"}}}, []string{"api.example.com"}
		web.Listeners = append(web.Listeners, elb.Listener{Port: 443, Certificate: elb.ManagedCertificate("api"), Default: elb.Forward("app")})
		measure("Add HTTPS, with a certificate and DNS", 2, l.plan(s, door))
		door.Profiles = []frontdoor.Profile{{
			Name: "shop", Domains: []frontdoor.Domain{{Host: "shop.example.com"}},
			OriginGroups: []frontdoor.OriginGroup{{Name: "aws", Origins: []frontdoor.Origin{{Name: "web", Host: frontdoor.Host("api.example.com")}}}},
			Endpoints:    []frontdoor.Endpoint{{Name: "web", Routes: []frontdoor.Route{{Name: "site", AllDomains: true, OriginGroup: "aws"}}}},
		}}
		// The simulator approves a domain in a minute, where the provider expects fifteen.
		measure("Create a Front Door with a domain", 5, l.plan(s, door))
		routes := &door.Profiles[0].Endpoints[0].Routes
		for i := range 12 {
			*routes = append(*routes, frontdoor.Route{Name: fmt.Sprint("r", i), AllDomains: true, Paths: []string{fmt.Sprintf("/%d/*", i)}, OriginGroup: "aws"})
		}
		measure("Add 12 routes", 2, l.plan(s, door))
		measure("Destroy it all", 2, l.saved(l.stack().PlanDestroy(l.ctx)))
	})
}
