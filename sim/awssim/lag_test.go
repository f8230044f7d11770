package awssim_test

import (
	"testing"
	"testing/synctest"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

var timing = awssim.DefaultTiming()

func TestNewObjectsAreNotFoundAtFirst(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		arn := must(f.CreateTargetGroup(f.ctx, groupInput("new"))).TargetGroups[0].TargetGroupArn
		listed := func() int { return len(must(f.DescribeTargetGroups(f.ctx, nil)).TargetGroups) }
		byName := &elbv2.DescribeTargetGroupsInput{Names: []string{"new"}}

		equal(f, "groups listed at first", listed(), 2)
		f.refused(errOf(f.DescribeTargetGroups(f.ctx, byName)), "TargetGroupNotFound", awssim.Transient)
		f.refused(f.setDefault(forward(arn)), "TargetGroupNotFound", awssim.Transient)
		f.refused(f.deleteGroup(arn), "TargetGroupNotFound", awssim.Transient)
		rule := must(f.createRule(1, fixed("200"), paths("/a"))).Rules[0].RuleArn
		f.refused(f.tag(rule, "k=v"), "RuleNotFound", awssim.Transient)
		f.refused(errOf(f.createRule(1, fixed("200"), paths("/a"))), "PriorityInUse", awssim.Transient)
		f.refused(errOf(f.createRule(1, fixed("200"), paths("/b"))), "PriorityInUse", awssim.Rejected)

		time.Sleep(timing.ReadLag)
		equal(f, "groups listed later", listed(), 3)
		f.ok(f.setDefault(forward(arn)))
	})
}

func TestDetachedGroupLingers(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		elsewhere := listenerInput(f.balancer("next"), 80, forward(f.other))
		f.ok(f.deleteRule(f.api))
		f.refused(f.deleteGroup(f.other), "ResourceInUse", awssim.Transient)
		f.refused(errOf(f.CreateListener(f.ctx, elsewhere)), "TargetGroupAssociationLimit", awssim.Transient)

		f.api = f.rule(10, forward(f.other), paths("/api/*"))
		f.refused(f.deleteGroup(f.other), "ResourceInUse", awssim.Rejected)

		f.ok(f.deleteRule(f.api))
		time.Sleep(timing.DetachLinger)
		must(f.CreateListener(f.ctx, elsewhere))
	})
}

func TestDeletedBalancerLingers(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		old := f.cloud.Inventory().Balancers[0]
		f.ok(f.setDefault(fixed("200"))) // never reaches the data plane
		f.ok(f.deleteBalancer(f.web))
		f.routes("/", "dropped: NXDOMAIN for "+old.DNSName)
		f.refused(errOf(f.CreateLoadBalancer(f.ctx, balancerInput("web"))), "DuplicateLoadBalancerName", awssim.Transient)
		f.refused(f.deleteGroup(f.other), "ResourceInUse", awssim.Transient)
		f.refused(f.setDefault(fixed("200")), "ListenerNotFound", awssim.Rejected)

		time.Sleep(timing.DeleteLinger)
		f.ok(f.deleteGroup(f.other))
		equal(f, "health", f.health(f.app), "unused Target.NotInUse")
		f.balancer("web")
		if b := f.cloud.Inventory().Balancers[0]; b.ARN == old.ARN || b.DNSName == old.DNSName {
			f.Errorf("the new balancer reuses %s or %s", b.ARN, b.DNSName)
		}
	})
}

func TestProvisioning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, nil)
		f.cloud.FailNextBalancer()
		bad := must(f.CreateLoadBalancer(f.ctx, balancerInput("bad"))).LoadBalancers[0]
		good := must(f.CreateLoadBalancer(f.ctx, balancerInput("good"))).LoadBalancers[0]
		time.Sleep(timing.ReadLag)
		must(f.CreateListener(f.ctx, listenerInput(good.LoadBalancerArn, 80, fixed("200"))))
		time.Sleep(2 * time.Minute)
		f.routesRequest(sim.Request{Host: *good.DNSName}, "dropped: balancer good is provisioning")
		time.Sleep(time.Minute)
		f.routesRequest(sim.Request{Host: *good.DNSName}, `answered 200 "<&>"`)
		f.routesRequest(sim.Request{Host: *bad.DNSName}, "dropped: balancer bad is failed")
		state := must(f.DescribeLoadBalancers(f.ctx, &elbv2.DescribeLoadBalancersInput{Names: []string{"bad"}})).LoadBalancers[0].State
		if state.Code != "failed" || state.Reason == nil {
			t.Errorf("state is %+v, want failed with a reason", state)
		}
	})
}

func TestThrottling(t *testing.T) {
	for name, tc := range map[string]struct {
		burst  int
		refill time.Duration
		call   func(*fixture) error
	}{
		"reads":         {40, time.Second / 10, func(f *fixture) error { return errOf(f.DescribeLoadBalancers(f.ctx, nil)) }},
		"balancers":     {10, 5 * time.Second, func(f *fixture) error { return errOf(f.CreateLoadBalancer(f.ctx, balancerInput("web"))) }},
		"registrations": {20, time.Second / 4, func(f *fixture) error { return f.register(f.app, "10.0.0.1") }},
		"other writes":  {20, time.Second / 3, func(f *fixture) error { return f.tag(f.app, "k=v") }},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, &awssim.Options{Timing: &awssim.Timing{}, Speed: 2}, func(f *fixture) {
				time.Sleep(time.Minute)
				for range tc.burst {
					f.ok(tc.call(f))
				}
				f.refused(tc.call(f), "Throttling: Rate exceeded", awssim.Transient)
				time.Sleep(tc.refill/2 + time.Millisecond)
				f.ok(tc.call(f))
				f.refused(tc.call(f), "Throttling", awssim.Transient)
			})
		})
	}
}

func TestSpeedDividesEveryDelay(t *testing.T) {
	took := func(speed float64) (d time.Duration) {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			f := newFixture(t, &awssim.Options{Speed: speed}).shop()
			f.ok(f.deregister(f.app, "10.0.0.1"))
			f.world.Settle()
			d = time.Since(start)
		})
		return d
	}
	if slow, fast := took(1), took(200); (slow - 200*fast).Abs() > time.Millisecond {
		t.Errorf("took %v at normal speed and %v at 200 times that", slow, fast)
	}
}
