package awssim_test

import (
	"net/http"
	"net/netip"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

const (
	byApp    = "served / by app (10.0.0.1:80)"
	interval = 30 * time.Second
)

func TestConditions(t *testing.T) {
	method := types.RuleCondition{Field: new("http-request-method"), HttpRequestMethodConfig: &types.HttpRequestMethodConditionConfig{Values: []string{"PUT"}}}
	source := types.RuleCondition{Field: new("source-ip"), SourceIpConfig: &types.SourceIpConditionConfig{Values: []string{"192.0.2.0/24"}}}
	header := types.RuleCondition{Field: new("http-header"), HttpHeaderConfig: &types.HttpHeaderConditionConfig{HttpHeaderName: new("x-env"), Values: []string{"Beta*"}}}
	query := types.RuleCondition{Field: new("query-string"), QueryStringConfig: &types.QueryStringConditionConfig{
		Values: []types.QueryStringKeyValuePair{{Key: new("v"), Value: new("2")}, {Value: new("any")}, {Key: new("q"), Value: new(`a\*?`)}},
	}}
	type req = sim.Request
	for name, tc := range map[string]struct {
		conditions []types.RuleCondition
		hit, miss  req
	}{
		"path case":     {[]types.RuleCondition{paths("/x", "/a")}, req{Path: "/a"}, req{Path: "/A"}},
		"path wildcard": {[]types.RuleCondition{paths("/a/*/c?")}, req{Path: "/a/b/c/b/cd"}, req{Path: "/a/b/c"}},
		"legacy values": {[]types.RuleCondition{{Field: new("path-pattern"), Values: []string{"/a*"}}}, req{Path: "/a"}, req{Path: "/b/a"}},
		"host":          {[]types.RuleCondition{hosts("*.Shop.test")}, req{Host: "WWW.shop.test"}, req{}},
		"all of two":    {[]types.RuleCondition{method, paths("/a")}, req{Method: "PUT", Path: "/a"}, req{Path: "/a"}},
		"source":        {[]types.RuleCondition{source}, req{SourceIP: netip.MustParseAddr("192.0.2.9")}, req{}},
		"header":        {[]types.RuleCondition{header}, req{Header: http.Header{"X-Env": {"BETA2"}}}, req{Header: http.Header{"X-Other": {"beta"}}}},
		"query":         {[]types.RuleCondition{query}, req{Query: "a=1&V=2"}, req{Query: "w=2"}},
		"escaped star":  {[]types.RuleCondition{query}, req{Query: "q=a**"}, req{Query: "q=abc"}},
		"keyless query": {[]types.RuleCondition{query}, req{Query: "z=any"}, req{Query: "any=z"}},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, nil, func(f *fixture) {
				f.world.SetCNAME("www.shop.test", "shop.test", 0)
				f.rule(1, fixed("200"), tc.conditions...)
				for want, r := range map[sim.Kind]req{sim.Answered: tc.hit, sim.Served: tc.miss} {
					if r.Host == "" {
						r.Host = "shop.test"
					}
					equal(f, r.String(), f.world.Route(r)[0].Kind, want)
				}
			})
		})
	}
}

func TestRouting(t *testing.T) {
	inShop(t, &awssim.Options{GroupLabelTag: "name"}, func(f *fixture) {
		f.routesRequest(sim.Get("http://shop.test:81"), "dropped: balancer web has no listener on port 81")
		f.routesRequest(sim.Get("https://shop.test:80"), "dropped: balancer web speaks HTTP on port 80")
		f.ok(f.tag(f.other, "name=api"))
		f.routes("/api/v1", "served /api/v1 by api (10.0.0.2:80)")

		later := f.rule(20, redirect("HTTPS", "443"), paths("/api/v1"))
		f.routes("/api/v1", "served /api/v1 by api (10.0.0.2:80)")
		f.ok(f.setPriorities(map[*string]int32{later: 10, f.api: 20}))
		f.ok(f.setDefault(split(f.app, 9, f.group("empty"), 1)))
		f.world.Settle()
		f.routes("/api/v1?a=b", "redirected 301 to https://shop.test:443/api/v1?a=b")
		f.routes("/", "dropped with 503: group empty is empty", byApp)
	})
}

func TestTargetLifecycle(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		in, id := groupInput("new"), f.cloud.AddInstance(awssim.VPC)
		in.TargetType = "instance"
		g, served := f.groupFrom(in), "served / by new ("+id+":80)"
		f.ok(f.register(g, id))
		time.Sleep(time.Hour)
		equal(f, "unattached", f.health(g), "unused Target.NotInUse")

		f.ok(f.setDefault(forward(g)))
		equal(f, "just attached", f.health(g), "initial Elb.RegistrationInProgress")
		f.routes("/", byApp)
		time.Sleep(timing.DataPlaneLag + timing.Registration)
		equal(f, "being checked", f.health(g), "initial Elb.InitialHealthChecking")
		f.routes("/", "dropped with 503: group new has no target in service")
		time.Sleep(interval)
		equal(f, "after one check", f.health(g), "healthy")
		f.routes("/", served)

		f.ok(f.setGroupAttributes(g, "deregistration_delay.timeout_seconds=100"))
		f.ok(f.deregister(g, id))
		f.routes("/", served)
		time.Sleep(99 * time.Second)
		equal(f, "deregistered", f.health(g), "draining Target.DeregistrationInProgress")
		f.routes("/", "dropped with 503: group new is empty")
		time.Sleep(time.Second)
		equal(f, "drained", f.health(g), "")
		equal(f, "asked for by ID", f.health(g, id), "unused Target.NotRegistered")
	})
}

func TestRegisteringADrainingTargetStartsAfresh(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		f.ok(f.deregister(f.app, "10.0.0.1"))
		f.ok(f.register(f.app, "10.0.0.1"))
		equal(f, "at once", f.health(f.app), "initial Elb.RegistrationInProgress")
		time.Sleep(time.Hour)
		equal(f, "later", f.health(f.app), "healthy")
	})
}

func TestFailingBackends(t *testing.T) {
	for state, want := range map[awssim.BackendState]struct{ health, outcome string }{
		awssim.BackendTimeout:     {"unhealthy Target.Timeout", "dropped with 504: backend 10.0.0.1:80 timed out"},
		awssim.BackendRefusing:    {"unhealthy Target.FailedHealthChecks", "dropped with 502: backend 10.0.0.1:80 refused the connection"},
		awssim.BackendWrongStatus: {"unhealthy Target.ResponseCodeMismatch", byApp},
	} {
		inShop(t, nil, func(f *fixture) {
			f.cloud.SetBackend("10.0.0.1", state)
			time.Sleep(2*interval - time.Second)
			equal(f, "below the threshold", f.health(f.app), "healthy")
			f.routes("/", want.outcome)
			time.Sleep(time.Second)
			equal(f, "at the threshold", f.health(f.app), want.health)
			f.routes("/", want.outcome) // the group fails open

			const bySpare = "served / by app (10.0.0.3:80)"
			f.ok(f.register(f.app, "10.0.0.3"))
			f.world.Settle()
			f.cloud.SetBackend("10.0.0.1", awssim.BackendUp)
			time.Sleep(5*interval - time.Second)
			f.routes("/", bySpare)
			time.Sleep(time.Second)
			f.routes("/", byApp, bySpare)
		})
	}
}

func TestZeroWeight(t *testing.T) {
	for check, want := range map[bool]string{false: "unused Target.NotInUse", true: "healthy"} {
		inShop(t, &awssim.Options{CheckZeroWeight: check}, func(f *fixture) {
			g := f.group("new", "10.0.0.3")
			f.ok(f.setDefault(split(f.app, 1, g, 0)))
			f.world.Settle()
			equal(f, "health", f.health(g), want)
			f.routes("/", byApp)
			f.ok(f.setDefault(split(f.app, 0, g, 0)))
			f.world.Settle()
			f.routes("/", "dropped with 503: balancer web forwards to no group with any weight")
		})
	}
}

// Every change ends well, so only the oracle can tell the safe from the unsafe.
func TestOracleJudgesTheOrderOfWrites(t *testing.T) {
	setRule := func(f *fixture, group *string) {
		must(f.ModifyRule(f.ctx, &elbv2.ModifyRuleInput{RuleArn: f.api, Actions: []types.Action{forward(group)}}))
	}
	swap := func(f *fixture) {
		setRule(f, f.app)
		f.ok(f.setDefault(forward(f.other)))
	}
	for name, tc := range map[string]struct {
		change func(*fixture)
		want   string // the first violation
	}{
		"a spare rule keeps the group checked": {func(f *fixture) {
			spare := f.rule(99, forward(f.other), hosts("never.invalid"))
			swap(f)
			f.ok(f.deleteRule(spare))
		}, ""},
		"a group that is on nothing for one write goes cold": {swap, "dropped with 503: group other has no target in service"},
		"a group is deleted ahead of the data plane": {func(f *fixture) {
			f.ok(f.deleteRule(f.api))
			time.Sleep(timing.DetachLinger)
			f.ok(f.deleteGroup(f.other))
		}, "dropped with 503: group other is deleted"},
		"a wrong answer lies between two writes": {func(f *fixture) {
			f.ok(f.setDefault(fixed("404")))
			f.ok(f.setDefault(forward(f.app)))
		}, `answered 404 "<&>"`},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(5) {
				inShop(t, &awssim.Options{Seed: seed}, func(f *fixture) {
					want := newFixture(f.T, nil).shop()
					tc.change(want)
					probes := []sim.Request{sim.Get("http://shop.test/"), sim.Get("http://shop.test/api/v1")}
					oracle := f.world.Watch(want.world, probes)
					tc.change(f)
					equal(f, "settled differences", f.world.Compare(want.world, probes), nil)
					var got string
					if v := oracle.Stop().Violations; len(v) > 0 {
						got = v[0].Got.String()
					}
					equal(f, "first violation", got, tc.want)
				})
			}
		})
	}
}
