package elb_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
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
		wantOrder(t, o.AWSWrites, "ChangeResourceRecordSets", "DeleteLoadBalancer", "DeleteCertificate")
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

func TestABalancerThatIsWantedAgainLosesTheStacksMemo(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		arn := l.apply(shop()).Output(elb.LoadBalancerARN("web"))
		spec := shop()
		observe := func() provider.Live {
			snapshot, err := elb.NewProvider(l.cloud.Config(), nil).Observe(l.ctx, scenario.StackName, &spec)
			l.must(err)
			return snapshot.Live[slices.IndexFunc(snapshot.Live, func(live provider.Live) bool { return live.ID == arn })]
		}
		const memo = "2030-01-02T03:04:05.6Z"
		if l.must(observe().SaveMemo(l.ctx, memo)); observe().Memo != memo {
			l.Errorf("memo = %q", observe().Memo)
		}
		if l.apply(spec); observe().Memo != "" {
			l.Errorf("memo = %q", observe().Memo)
		}
	})
}

func TestADroppedHostIsServedUntilItsSuccessorHasACertificate(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		l.apply(site(certificate("site", www)))
		renamed := edit(site(certificate("site", blog)), func(s *elb.Spec) { s.LoadBalancers[0].Hosts = []string{blog} })
		l.cloud.FailCertificates(blog, "CAA_ERROR")
		_, err := l.try(l.plan(renamed))
		wantText(t, err, "CAA_ERROR")
		l.world.Settle()
		wantAnswered(t, l.world, "https://"+www)

		l.cloud.FailCertificates(blog, "")
		l.apply(renamed)
		l.world.Settle()
		if wantAnswered(t, l.world, "https://"+blog); len(l.world.Records(www)) > 0 {
			t.Error("the dropped host keeps its record")
		}
	})
}
