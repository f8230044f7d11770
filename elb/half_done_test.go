package elb_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

// asking is a request to www.shop.example by a client that wants another name's certificate.
func asking(name string) sim.Request {
	req := sim.Get("https://" + www + "/x/y")
	req.ServerName = name
	return req
}

func withRules(rules ...elb.Rule) func(*elb.Spec) {
	return func(s *elb.Spec) { listenerOf(s).Rules = rules }
}

func nextPage(s *elb.Spec) { listenerOf(s).Default = page("next") }

func TestRoutingChangesOnlyOnceADroppedNameHasLostItsCertificate(t *testing.T) {
	change := func(before, after elb.Spec, order ...string) scenario.Scenario {
		return scenario.Scenario{
			Before: before, After: after, Zones: inRoute53, Probes: []sim.Request{asking(blog)}, NoStops: true,
			Check: func(t *testing.T, o *scenario.Outcome) { wantOrder(t, o.AWSWrites, order...) },
		}
	}
	forBlog, both := certificate("blog", blog), certificate("shop", www, blog)
	outer, inner := path("outer", "/x/*", page("outer")), path("inner", "/x/y", page("inner"))
	runAll(t, map[string]scenario.Scenario{
		"the default action":           change(site(narrow, forBlog), edit(site(narrow), nextPage), "RemoveListenerCertificates", "ModifyListener"),
		"a new rule":                   change(site(both), edit(site(narrow), withRules(outer)), "ModifyListener", "CreateRule"),
		"the order of rules":           change(edit(site(both), withRules(outer, inner)), edit(site(narrow), withRules(inner, outer)), "ModifyListener", "SetRulePriorities"),
		"with the default certificate": change(site(both), edit(site(narrow), nextPage), "RequestCertificate", "ModifyListener"),
	})
}

func TestADroppedHostsClientsMeetNothingNew(t *testing.T) {
	home := plainOn(80, page("home"))
	before := edit(listening(home), alsoHosting(api), func(s *elb.Spec) { s.LoadBalancers[0].Records.TTL = elb.Duration(10 * time.Minute) })
	probes := []sim.Request{sim.Get("http://" + api), sim.Get("http://" + api + ":81")}
	runAll(t, map[string]scenario.Scenario{
		"on a new port":       {Before: before, After: listening(home, plainOn(81, page("next"))), Zones: inRoute53, Probes: probes, NoStops: true},
		"after a stopped run": {Before: before, After: edit(listening(home), nextPage), Zones: inRoute53, Probes: probes},
	})
}

func homePage(changes ...func(*elb.Spec)) elb.Spec {
	return edit(listening(plainOn(80, page("home"))), changes...)
}

// wantClientsStay applies a Spec that must write no record.
func (l *lab) wantClientsStay(spec elb.Spec) {
	l.Helper()
	from := len(l.writes())
	if l.apply(spec); count(l.writes()[from:], "ChangeResourceRecordSets") > 0 {
		l.Errorf("writes = %v, want none to a record", actions(l.writes()[from:]))
	}
}

func TestAHoldBeforeTheShiftLeavesClientsWhereTheyAre(t *testing.T) {
	t.Parallel()
	hold := holdBalancer(elb.HoldBeforeShift)
	t.Run("and not on a half-built balancer", func(t *testing.T) {
		inLab(t, nil, func(l *lab) {
			first := l.apply(homePage()).Output(elb.DNSName("web"))
			l.stopAt(l.plan(homePage(public, hold)), "CreateLoadBalancer")
			wantText(t, l.apply(homePage(hold)).Records, strings.ToLower(first))
		})
	})
	t.Run("even if the half-built one is older", func(t *testing.T) {
		inZone(t, nil, func(l *lab) {
			l.stopAt(l.plan(homePage()), "CreateLoadBalancer")
			l.stopAt(l.plan(homePage(public)), "ChangeResourceRecordSets")
			l.wantClientsStay(homePage(public, hold))
		})
	})
	t.Run("when the first generation is wanted again", func(t *testing.T) {
		inZone(t, nil, func(l *lab) {
			l.apply(homePage())
			l.apply(homePage(public, holdBalancer(elb.HoldBeforeRetire)))
			l.wantClientsStay(homePage(hold))
		})
	})
	t.Run("and not back on a balancer that they have left", func(t *testing.T) {
		inZone(t, nil, func(l *lab) {
			l.apply(homePage())
			shifted := l.apply(homePage(public, holdBalancer(elb.HoldBeforeRetire)))
			l.wantClientsStay(homePage(public, hold))
			elsewhere := func(s *elb.Spec) { s.LoadBalancers[0].Hosts = append(s.LoadBalancers[0].Hosts, "other.example") }
			wantText(t, l.apply(homePage(public, hold, elsewhere)).Records, strings.ToLower(shifted.Output(elb.DNSName("web"))))
		})
	})
}

func TestWithNoSpareRule(t *testing.T) {
	full := awssim.Options{CheckZeroWeight: true, Limits: map[awssim.Limit]int{awssim.LimitRulesPerBalancer: 1}}
	with := func(a elb.Action) elb.Spec { return web(notFound, path("api", "/api/*", a)) }
	pinned := func() elb.Spec {
		return edit(with(elb.Forward("a", "b")), func(s *elb.Spec) { s.TargetGroups[0].PhysicalName = "the-a" })
	}
	runAll(t, map[string]scenario.Scenario{
		"a forward keeps its other groups while a pinned one is replaced": {
			Before: pinned(), After: edit(pinned(), otherPort), AWS: full, Hazards: interlock.Allow(interlock.Outage), NoStops: true,
			Check: func(t *testing.T, o *scenario.Outcome) {
				wantText(t, o.Plan.Hazards, "its other groups get all of its requests")
			},
		},
		"a rule's first group is a traffic gap": {
			Before: with(page("soon")), After: with(elb.Forward("a")), AWS: full, Hazards: interlock.Allow(interlock.TrafficGap), NoStops: true,
		},
	})
}

func TestAListenerWithAnSNIListChangesBetweenTCPAndTLS(t *testing.T) {
	over := func(protocol elb.Protocol) elb.Spec {
		spec := edit(balancerOf(elb.Network, on(443, protocol, elb.Forward("app"))), alsoHosting(www, api))
		if spec.Certificates = []elb.Certificate{narrow, forAPI}; protocol == elb.TLS {
			secured := https(narrow, forAPI)
			listenerOf(&spec).Certificate, listenerOf(&spec).ExtraCertificates = secured.Certificate, secured.ExtraCertificates
		}
		return spec
	}
	runAll(t, map[string]scenario.Scenario{
		"the list's hosts are a traffic gap": {
			Before: over(elb.TCP), After: over(elb.TLS), Zones: inRoute53, Hazards: interlock.Allow(interlock.TrafficGap), NoStops: true,
			Check: func(t *testing.T, o *scenario.Outcome) { wantText(t, o.Plan.Hazards[0].Hosts, "["+api+"]") },
		},
		"the list stays until TLS ends": {
			Before: over(elb.TLS), After: over(elb.TCP), Zones: inRoute53, NoStops: true,
			Check: func(t *testing.T, o *scenario.Outcome) {
				wantOrder(t, o.AWSWrites, "ModifyListener", "RemoveListenerCertificates")
			},
		},
	})
}

func TestASavedPlanUpdatesAGroupThatFitsAgainOnceItsBalancerHasGone(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		pinned := func(s *elb.Spec) {
			s.LoadBalancers[0].PhysicalName, s.TargetGroups[0].PhysicalName = "front", "the-app"
		}
		l.apply(edit(hosted(), pinned, func(s *elb.Spec) { s.TargetGroups[0].Tags = map[string]string{"team": "shop"} }))
		after := edit(hosted(), pinned, public)
		plan := l.plan(after)
		l.stopAt(plan, "DeleteLoadBalancer")
		_, err := l.try(plan, interlock.Outage)
		l.must(err)
		if next := l.plan(after); !next.Empty() {
			l.Errorf("the next plan is not empty:\n%s", next)
		}
	})
}

func TestAHoldOverTwoOldBalancersLeavesClientsOnTheNewer(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		l.apply(homePage())
		l.apply(homePage(public, holdBalancer(elb.HoldBeforeRetire)))
		l.wantClientsStay(homePage(holdBalancer(elb.HoldBeforeShift), func(s *elb.Spec) { s.LoadBalancers[0].PhysicalName = "a-third" }))
	})
}

// A client may name one host in the handshake and another in its request, so no rule is sure to catch it.
func TestTradingNamesAsTheDefaultActionChangesIsATrafficGap(t *testing.T) {
	own := withRules(host("api", page("api")))
	run(t, scenario.Scenario{
		Before: edit(site(certificate("shop", www, blog)), own), After: edit(site(wide), own, nextPage),
		Zones: inRoute53, Hazards: interlock.Allow(interlock.TrafficGap), NoStops: true,
	})
}

// AWS goes on showing the balancer of a group that was let go, and a plan must not depend on how long.
func TestAGroupThatWasJustLetGoDoesNotChooseItsBalancersSuccessor(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		both := web(elb.Split(elb.Weight("app", 1), elb.Weight("api", 1)))
		l.apply(both)
		ctx, stop := context.WithCancel(l.ctx)
		defer stop()
		_, err := l.stack().Apply(ctx, l.plan(web(elb.Forward("app"))), &interlock.ApplyOptions{OnEvent: func(e interlock.Event) {
			if e.Step == "update elb/listener/web:80" && e.State == executor.StateDone {
				stop()
			}
		}})
		if !errors.Is(err, interlock.ErrPending) {
			l.Fatal(err)
		}
		both.LoadBalancers[0].Name = "front"
		plan := l.plan(both)
		l.world.Settle()
		if later := l.plan(both); plan.String() != later.String() {
			l.Errorf("the plan was\n%s\nand is later\n%s", plan, later)
		}
	})
}
