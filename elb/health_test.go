package elb_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestAGroupThatIsDownGetsNoMoreRequests(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before, after elb.Spec
		down          string
	}{
		"by a larger weight": {web(elb.Split(elb.Weight("blue", 99), elb.Weight("green", 1))), web(elb.Forward("green")), address("green")},
		"as the default":     {shop(), web(elb.Forward("app")), address("app")},
		"below its minimum": {shop(), edit(web(elb.Forward("api"), path("api", "/api/*", elb.Forward("api"))), func(s *elb.Spec) {
			s.TargetGroups[0].Targets, s.TargetGroups[0].MinHealthy = elb.IPs(address("api"), "10.0.250.1"), 2
		}), "10.0.250.1"},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				l.apply(c.before)
				l.cloud.SetBackend(c.down, awssim.BackendTimeout)
				l.world.Settle()
				before := len(l.writes())
				_, err := l.try(l.plan(c.after))
				moved := slices.DeleteFunc(actions(l.writes()[before:]), func(action string) bool { return action == "RegisterTargets" })
				if wantText(l.T, err, c.down+":8080 is unhealthy"); !errors.Is(err, interlock.ErrPending) || len(moved) > 0 {
					l.Errorf("error %v, writes %v", err, moved)
				}
			})
		})
	}
}

func TestRequestsLeaveAGroupThatIsDown(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(elb.Split(elb.Weight("blue", 1), elb.Weight("green", 1))), After: web(elb.Split(elb.Weight("blue", 99), elb.Weight("green", 1))),
		Setup: func(env *scenario.Env) error { env.AWS.SetBackend(address("green"), awssim.BackendTimeout); return nil },
		Check: wantWrites("ModifyListener"),
	})
}

func TestTargetsThatFailTheirChecksServeUntilOthersPass(t *testing.T) {
	run(t, scenario.Scenario{
		Before: web(elb.Forward("app")),
		After:  edit(web(elb.Forward("app")), func(s *elb.Spec) { s.TargetGroups[0].Targets = elb.IPs("10.0.250.1") }),
		Drift: func(env *scenario.Env) error {
			env.AWS.SetBackend(address("app"), awssim.BackendWrongStatus)
			return nil
		},
	})
}

func TestACutoverToAnEmptyGroupIsAnOutage(t *testing.T) {
	run(t, scenario.Scenario{
		Before: shop(), After: edit(shop(), public, func(s *elb.Spec) { s.TargetGroups[0].Targets = nil }),
		Hazards: []interlock.Allowance{{Kind: interlock.Outage, Object: "elb/balancer/web"}}, NoStops: true,
	})
}

func TestZonesAreOrderedAgainstTargets(t *testing.T) {
	t.Parallel()
	in := func(target string, zones ...int) elb.Spec {
		return edit(web(elb.Forward("app")), func(s *elb.Spec) {
			s.TargetGroups[0].Targets, s.LoadBalancers[0].Subnets = elb.IPs(target), nil
			for _, zone := range zones {
				s.LoadBalancers[0].Subnets = append(s.LoadBalancers[0].Subnets, awssim.Subnets()[zone])
			}
		})
	}
	t.Run("a zone goes last", func(t *testing.T) {
		run(t, scenario.Scenario{Before: in("10.0.0.1", 0, 1, 2), After: in("10.0.2.1", 1, 2), Check: wantWrites("RegisterTargets", "DeregisterTargets", "SetSubnets")})
	})
	t.Run("a swap is a gap", func(t *testing.T) {
		run(t, scenario.Scenario{Before: in("10.0.0.1", 0, 1), After: in("10.0.2.1", 1, 2), Hazards: []interlock.Allowance{{Kind: interlock.TrafficGap, Object: "elb/balancer/web"}}})
	})
}
