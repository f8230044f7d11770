package frontdoor_test

import (
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestANewOriginComesBeforeTheLastOneGoes(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(origins("app", origin("aa")), site), After: door(origins("app", origin("bb")), site),
		Check: checks(wantWrites("PUT origins/bb", "DELETE origins/aa"), wantOrder("PUT origins/bb", "DELETE origins/aa")),
	})
}

func TestARouteWaitsForAnOrigin(t *testing.T) {
	run(t, scenario.Scenario{After: door(route("site", "/*", "app")), Check: wantOrder("PUT origingroups/app", "PUT origins/app", "PUT routes/site")})
}

func TestARouteMovesToANewGroup(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(site), After: door(origins("next", origin("aa"), origin("bb")), route("site", "/*", "next", "www")),
		Check: wantOrder("PUT origins/", "PUT routes/site", "DELETE origingroups/app"),
	})
}

func TestOriginsTradeBeingEnabled(t *testing.T) {
	off := func(name string) frontdoor.Origin {
		o := origin(name)
		o.Disabled = true
		return o
	}
	run(t, scenario.Scenario{
		Before: door(origins("app", origin("aa"), off("bb")), site), After: door(origins("app", off("aa"), origin("bb")), site),
		Check: wantOrder("PUT origins/bb", "PUT origins/aa"),
	})
}

func TestAProbeIsRemoved(t *testing.T) {
	run(t, scenario.Scenario{
		Before: door(site), After: door(groups("app"), site, func(p *frontdoor.Profile) { p.OriginGroups[0].Probe = nil }),
		Check: wantWrites("PUT origingroups/app"),
	})
}

func private(name string) frontdoor.Origin {
	o := origin(name)
	o.PrivateLink = &frontdoor.PrivateLink{TargetID: groupID + "/providers/Microsoft.Web/sites/" + name, Location: "westeurope", GroupID: "sites"}
	return o
}

func TestAGroupNeverMixesPrivateAndPublicOrigins(t *testing.T) {
	with := func(all ...frontdoor.Origin) frontdoor.Spec { return door(premium, origins("app", all...), site) }
	runAll(t, map[string]scenario.Scenario{
		"one becomes private": {Before: with(origin("aa")), After: with(private("aa")), Check: wantWrites("PUT origins/aa")},
		"two become private":  {Before: with(origin("aa"), origin("bb")), After: with(private("aa"), private("bb")), Check: wantWrites("DELETE origins/", "PUT origins/", "PUT origins/")},
		"two become public":   {Before: with(private("aa"), private("bb")), After: with(origin("aa"), origin("bb")), NoStops: true},
		"one stays of three":  {Before: with(origin("aa"), origin("bb")), After: with(private("bb"), private("cc")), Check: wantWrites("DELETE origins/aa", "PUT origins/bb", "PUT origins/cc")},
		"with an upgrade":     {Before: door(origins("app", origin("aa")), site), After: with(private("aa")), Check: wantOrder("POST door/upgrade", "PUT origins/aa"), NoStops: true},
	})
}

func TestAGroupInUseCannotTradeAllItsPublicOriginsForPrivateOnes(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(premium, origins("app", origin("aa")), site))
		l.refuses(door(premium, origins("app", private("bb")), site), "private")
	})
}

func TestAnOriginFollowsALoadBalancer(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		aws := awssim.New(l.world, nil)
		stack := l.stack(elb.NewProvider(aws.Config(), nil))
		front := door(origins("app", frontdoor.Origin{Name: "aws", Host: elb.DNSName("web")}), site)
		for _, name := range []string{"web", "next"} {
			front.Profiles[0].OriginGroups[0].Origins[0].Host = elb.DNSName(name)
			back := elb.Spec{LoadBalancers: []elb.LoadBalancer{{
				Name: name, Scheme: elb.InternetFacing, Subnets: awssim.Subnets()[:2], Listeners: []elb.Listener{{Port: 80, Default: elb.Respond(200, "ok")}},
			}}}
			plan, err := stack.Plan(l.ctx, front, back)
			l.must(err)
			wantText(t, plan, "known after apply")
			result, err := stack.Apply(l.ctx, plan, &interlock.ApplyOptions{Allow: interlock.Allow(interlock.AddressLoss)})
			l.must(err)
			l.world.Settle()
			wantText(t, l.object(doorID+"/originGroups/app/origins/aws").Document, `"hostName":"`+result.Output(elb.DNSName(name))+`"`)
			if plan, err = stack.Plan(l.ctx, front, back); err != nil || !plan.Empty() {
				t.Fatalf("the next plan: %v\n%s", err, plan)
			}
		}
		repointed, deleted := matching(l.writes(), "PUT origins/aws")[1].Ended, 0
		for _, call := range aws.Calls() {
			if call.Action == "DeleteListener" || call.Action == "DeleteLoadBalancer" {
				if deleted++; call.At.Sub(repointed) < azuresim.DefaultTiming().EdgeLag {
					t.Errorf("%s came before the edge had let go of the old balancer", call)
				}
			}
		}
		if deleted == 0 {
			t.Error("the old balancer stayed")
		}
	})
}
