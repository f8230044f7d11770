package elb_test

import (
	"context"
	"slices"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
)

func TestWhatAppearsOnABalancerDuringItsDrainIsNotDeleted(t *testing.T) {
	t.Parallel()
	for name, add := range map[string]func(*awssim.Cloud) error{
		"listener": func(cloud *awssim.Cloud) error { _, err := strangersListener(cloud, 81); return err },
		"rule":     func(cloud *awssim.Cloud) error { return strangersRule(cloud, 7, "/theirs", teapot) },
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				// The name sorts first, which is where the stranger writes.
				l.apply(edit(shop(), func(s *elb.Spec) { s.LoadBalancers[0].PhysicalName = "a" }))
				l.options.Cutover = func(context.Context, elb.Move) error { return add(l.cloud) }
				_, err := l.try(l.plan(edit(shop(), public)))
				wantText(l.T, err, "was added since the plan, and would be deleted too")
				l.wantObjects(2, 4)
			})
		})
	}
}

func TestClientsAreNotMovedAwayFromAnotherOwnersRule(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.withDNS(shop())
		l.must(strangersRule(l.cloud, 7, "/theirs", teapot))
		l.world.Settle()
		l.refuses(edit(shop(), public, holdBalancer(elb.HoldBeforeRetire)), "belongs to no stack")
	})
}

// released leaves a shop with pinned names that no stack owns.
func (l *lab) released() {
	l.Helper()
	former := l.stackNamed("former")
	plan, err := former.Plan(l.ctx, edit(shop(), pinAll))
	l.must(err)
	_, err = l.try(plan)
	l.must(err)
	plan, err = former.PlanRelease(l.ctx)
	l.must(err)
	_, err = l.try(plan)
	l.must(err)
}

func TestAGroupOnAnotherOwnersBalancerIsRefused(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.released()
		l.refuses(edit(shop(), func(s *elb.Spec) { s.TargetGroups[0].Adopt = "legacy-app" }), "wants the one balancer of elb/target-group/app", "loadbalancer/app/Legacy/")
	})
}

func TestAnAdoptThatIsLeftInTheSpecDoesNotProlongAnOutage(t *testing.T) {
	inLab(t, &awssim.Options{Limits: map[awssim.Limit]int{awssim.LimitGroups: 2}}, func(l *lab) {
		l.released()
		l.apply(edit(shop(), adoptAll))
		plan := l.plan(edit(shop(), adoptAll, otherPort))
		l.stopAt(plan, "AddTags")
		l.stopAt(plan, "DeleteTargetGroup")
		result, err := l.try(plan, interlock.Outage)
		l.must(err)
		l.serves("http://"+result.Output(elb.DNSName("web")), address("app")+":9090")
	})
}

func TestAReleaseLeavesNoWarmUpRule(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(shop())
		l.apply(edit(shop(), otherPort, holdGroup(elb.HoldBeforeShift)))
		plan, err := l.stack().PlanRelease(l.ctx)
		l.must(err)
		_, err = l.try(plan)
		l.must(err)
		rules := l.cloud.Inventory().Balancers[0].Listeners[0].Rules
		if l.wantObjects(1, 3); len(rules) != 1 || slices.ContainsFunc(rules, func(r awssim.Rule) bool { return len(r.Tags) > 0 }) {
			l.Errorf("rules = %+v", rules)
		}
	})
}
