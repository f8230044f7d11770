package interlock_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
)

// adopting is shop, declared as the objects that exist.
func adopting(cloud *awssim.Cloud) elb.Spec {
	s, have := shop(), cloud.Inventory()
	s.TargetGroups[0].Adopt, s.LoadBalancers[0].Adopt = have.Groups[0].Name, have.Balancers[0].Name
	listener := &s.LoadBalancers[0].Listeners[0]
	listener.Adopt, listener.Rules[0].Adopt = true, true
	return s
}

func (l *lab) release(objects ...interlock.ObjectID) *interlock.Plan {
	l.Helper()
	return l.saved(l.stack().PlanRelease(l.ctx, objects...))
}

func (l *lab) wantUnowned(objects any) {
	l.Helper()
	if text := fmt.Sprint(objects); strings.Contains(text, "interlock:") {
		l.Errorf("a tag of the stack is left: %s", text)
	}
}

func TestReleaseOnlyRemovesTheStacksTagsAndAnotherCanAdopt(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		s := shop()
		s.LoadBalancers[0].Tags, s.LoadBalancers[0].Protect = map[string]string{"team": "shop"}, true
		l.converge(s)
		before := len(writes(cloud))
		l.config.Name = "blog"
		l.wantText(l.planError(adopting(cloud)), `stack "shop"`)

		l.config.Name = "shop"
		l.apply(l.release())
		equal(l, "writes", strings.Join(writes(cloud)[before:], " "), "RemoveTags RemoveTags RemoveTags RemoveTags")
		l.wantUnowned(cloud.Inventory())
		equal(l, "PlanDestroy is empty", l.saved(l.stack().PlanDestroy(l.ctx)).Empty(), true)

		l.config.Name, before = "blog", len(writes(cloud))
		l.converge(adopting(cloud))
		equal(l, "writes", strings.Join(writes(cloud)[before:], " "), "AddTags AddTags AddTags AddTags")
		equal(l, "the caller's tag", cloud.Inventory().Balancers[0].Tags["team"], "shop")
	})
}

func TestReleaseOfANamedObjectTakesAllThatBelongsToIt(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		s := shop()
		s.TargetGroups = append(s.TargetGroups, elb.TargetGroup{Name: "spare", VPC: awssim.VPC, Port: 80})
		l.converge(s)
		l.apply(l.release("elb/balancer/web"))
		have := cloud.Inventory()
		l.wantUnowned([]any{have.Balancers[0], have.Groups[0]})
		equal(l, "the rest is still the stack's", l.plan(elb.Spec{TargetGroups: s.TargetGroups[1:]}).Empty(), true)
	})
}

func TestReleaseStoppedAtEachWriteResumes(t *testing.T) {
	for stop := range int64(4) {
		t.Run(fmt.Sprint(stop), func(t *testing.T) {
			inAWS(t, func(l *lab, cloud *awssim.Cloud) {
				l.converge(shop())
				plan := l.release()
				var seen atomic.Int64
				cloud.Intercept(func(call awssim.Call) (fault awssim.Fault) {
					if call.Write && seen.Add(1) == stop+1 {
						fault = awssim.Fail(403, "AccessDenied")
					}
					return fault
				})
				l.ends(interlock.Failed, plan)
				l.apply(plan)
				l.wantUnowned(cloud.Inventory())
			})
		})
	}
}

func TestAdoptionThatChangesMoreThanTagsIsATakeover(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		l.converge(shop())
		l.apply(l.release())

		s := adopting(cloud)
		s.TargetGroups[0].Port = 9090
		l.wantProblems(l.planError(s), "TargetGroups[0]")

		s = adopting(cloud)
		s.TargetGroups[0].Tags = map[string]string{"team": "shop"}
		equal(l, "hazards of a new tag", len(l.plan(s).Hazards), 0)
		s.TargetGroups[0].HealthCheck.Path = "/healthz"
		plan := l.plan(s)
		l.wantText(l.refuses(plan, nil), "Takeover on elb/target-group/app", "HealthCheck.Path")
		l.wantUnowned(cloud.Inventory())
		l.apply(plan, interlock.Takeover)
		equal(l, "path", cloud.Inventory().Groups[0].HealthCheck.Path, "/healthz")
	})
}
