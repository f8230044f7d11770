package elb_test

import (
	"slices"
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

const (
	addEntry    = "AddListenerCertificates"
	removeEntry = "RemoveListenerCertificates"
)

var forAPI = certificate("api", api)

func listsDefault(s *elb.Spec) {
	listenerOf(s).ExtraCertificates = append(listenerOf(s).ExtraCertificates, listenerOf(s).Certificate)
}

func TestANameStaysCoveredWhileCertificatesChange(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before, after elb.Spec
		order         []string
	}{
		"default and extra trade places":   {site(narrow, forAPI), edit(site(forAPI, narrow), listsDefault), []string{addEntry, "ModifyListener"}},
		"a name leaves the default":        {site(wide), site(narrow, forAPI), []string{addEntry, "ModifyListener", "DeleteCertificate"}},
		"a name joins the default":         {site(narrow, forAPI), site(wide), []string{"ModifyListener", removeEntry, "DeleteCertificate"}},
		"an extra certificate is replaced": {site(narrow, forAPI), site(narrow, certificate("api", "*."+domain)), []string{addEntry, removeEntry, "DeleteCertificate"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, scenario.Scenario{Before: edit(c.before, alsoHosting(api)), After: edit(c.after, alsoHosting(api)), Zones: inRoute53, Check: func(t *testing.T, o *scenario.Outcome) {
				wantOrder(t, o.AWSWrites, c.order...)
				wantNoDrops(t, o, "https://"+www, "https://"+api)
			}})
		})
	}
}

func TestAnEntryThatBecomesTheDefaultStaysListedUntilTheDefaultChanges(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		hosts := alsoHosting(api)
		l.apply(edit(site(narrow, forAPI), hosts))
		before, oracle := len(l.writes()), l.world.Watch(l.world, []sim.Request{sim.Get("https://" + www), sim.Get("https://" + api)})
		l.apply(edit(site(forAPI, narrow), hosts))
		l.apply(edit(site(certificate("all", "*."+domain), narrow), hosts))
		want := []string{addEntry, "ModifyListener", "RequestCertificate", "ChangeResourceRecordSets", "ModifyListener", removeEntry, "DeleteCertificate"}
		if got, report := actions(l.writes()[before:]), oracle.Stop(); !slices.Equal(got, want) || report.Sent == 0 || report.Dropped > 0 {
			l.Errorf("writes = %v, traffic = %+v", got, report)
		}
	})
}

func TestAHostHasItsRuleForAsLongAsItHasItsCertificate(t *testing.T) {
	t.Parallel()
	wildcard := func(s *elb.Spec) { s.LoadBalancers[0].Hosts, s.Certificates = nil, []elb.Certificate{narrow, forAPI} }
	without := edit(site(narrow), wildcard)
	with := edit(site(narrow, forAPI), wildcard, func(s *elb.Spec) { listenerOf(s).Rules = []elb.Rule{host("api", page("api"))} })
	for name, s := range map[string]scenario.Scenario{
		"it comes": {Before: without, After: with, Check: wantWrites("CreateRule", addEntry)},
		"it goes":  {Before: with, After: without, Check: wantWrites(removeEntry, "DeleteRule")},
	} {
		s.Zones = inRoute53
		t.Run(name, func(t *testing.T) { run(t, s) })
	}
}

func TestAListenerWithAListChangesItsProtocol(t *testing.T) {
	t.Parallel()
	plain := edit(site(narrow), func(s *elb.Spec) {
		s.Certificates, *listenerOf(s) = nil, elb.Listener{Port: 443, Protocol: elb.HTTP, Default: page("home")}
	})
	for name, c := range map[string]struct {
		before, after elb.Spec
		order         []string
	}{
		"to HTTPS": {plain, site(narrow, forAPI), []string{"ModifyListener", addEntry}},
		"to HTTP":  {site(narrow, forAPI), plain, []string{removeEntry, "ModifyListener", "DeleteCertificate"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, scenario.Scenario{Before: c.before, After: c.after, Zones: inRoute53, Check: func(t *testing.T, o *scenario.Outcome) { wantOrder(t, o.AWSWrites, c.order...) }})
		})
	}
}

func TestReplacingExtraCertificatesNeedsOneSparePlace(t *testing.T) {
	t.Parallel()
	rekeyed := func(s *elb.Spec) { s.Certificates[1].Key, s.Certificates[2].Key = elb.P256, elb.P256 }
	three := func() elb.Spec { return edit(site(narrow, forAPI, certificate("blog", blog)), alsoHosting(api, blog)) }
	for name, c := range map[string]struct {
		places  int
		hazards []interlock.Allowance
	}{"one spare": {3, nil}, "none": {2, interlock.Allow(interlock.TrafficGap)}} {
		t.Run(name, func(t *testing.T) {
			run(t, scenario.Scenario{
				Before: three(), After: edit(three(), rekeyed), Zones: inRoute53, Hazards: c.hazards, NoStops: true,
				AWS: awssim.Options{Limits: map[awssim.Limit]int{awssim.LimitCertificatesPerBalancer: c.places}},
			})
		})
	}
}

func TestMoreCertificatesThanTheQuotaAreRefused(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		listener := elb.Listener{Port: 443, Certificate: elb.ExistingCertificate(l.cloud.AddCertificate(www)), Default: notFound}
		for range 26 {
			listener.ExtraCertificates = append(listener.ExtraCertificates, elb.ExistingCertificate(l.cloud.AddCertificate(api)))
		}
		l.refuses(withGroups(balancer("web", listener)), "certificates-per-application-load-balancer", "25")
	})
}

func TestAnEntryThatSomebodyElseAddedIsRemoved(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		listener, theirs := l.apply(site(narrow)).Output(elb.ListenerARN("web", 443)), l.cloud.AddCertificate(blog)
		_, err := l.api.AddListenerCertificates(l.ctx, &elbv2.AddListenerCertificatesInput{ListenerArn: &listener, Certificates: []types.Certificate{{CertificateArn: &theirs}}})
		l.must(err)
		l.world.Settle()
		before := len(l.writes())
		if l.apply(site(narrow)); len(l.writes()) != before+1 || l.writes()[before].Action != removeEntry {
			l.Errorf("writes = %v", actions(l.writes()[before:]))
		}
		l.wantCertificates(2)
	})
}

func TestAdoptingAListenerWithoutItsListIsATakeover(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		first := l.apply(edit(site(narrow, forAPI), func(s *elb.Spec) { s.LoadBalancers[0].PhysicalName, s.LoadBalancers[0].Hosts = "front", nil }))
		release, err := l.stack().PlanRelease(l.ctx)
		l.must(err)
		_, err = l.try(release)
		l.must(err)
		spec := withGroups(balancer("web", elb.Listener{Port: 443, Certificate: elb.ExistingCertificate(first.Output(shopID)), Default: page("home"), Adopt: true}))
		spec.LoadBalancers[0].Adopt = "front"
		wantText(l.T, l.plan(spec).Hazards, "Takeover on elb/listener/web:443: adopting it changes ExtraCertificates")
		listenerOf(&spec).ExtraCertificates = literal(first.Output(elb.ManagedCertificate("api")))
		l.apply(spec)
	})
}
