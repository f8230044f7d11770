package interlock_test

import (
	"fmt"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/sim/awssim"
)

func allowOn(kind interlock.HazardKind, objects ...interlock.ObjectID) *interlock.ApplyOptions {
	var options interlock.ApplyOptions
	for _, id := range objects {
		options.Allow = append(options.Allow, interlock.Allowance{Kind: kind, Object: id})
	}
	return &options
}

func TestAHazardMustBeAllowedByKindOrOnItsObject(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		l.converge(shop())
		public, before := shop(), len(writes(cloud))
		public.LoadBalancers[0].Scheme = elb.InternetFacing
		plan := l.plan(public)
		for _, options := range []*interlock.ApplyOptions{
			nil, allow(interlock.Outage), allowOn(interlock.Outage, "elb/balancer/web"),
			allowOn(interlock.AddressLoss, "elb/balancer/we", "elb/balancer/web@other", "elb/target-group/app"),
		} {
			l.wantText(as[*interlock.HazardError](l, l.refuses(plan, options)), "AddressLoss on elb/balancer/web@", "ApplyOptions.Allow")
		}
		equal(l, "writes", len(writes(cloud)), before)
		_, _ = l.applyWith(plan, allowOn(interlock.AddressLoss, "elb/balancer/web"), interlock.Converged)
	})
}

func TestAHazardOnSeveralObjectsMustBeAllowedOnEach(t *testing.T) {
	inLab(t, func(l *lab) {
		l.withHazard(interlock.Hazard{Kind: interlock.Outage, Objects: []interlock.ObjectID{"mem/thing/a", "mem/thing/b"}})
		plan := l.plan(things(thing{Name: "a"}, thing{Name: "b"}))
		l.wantText(l.refuses(plan, allowOn(interlock.Outage, "mem/thing/a")), "Outage on")
		_, _ = l.applyWith(plan, allowOn(interlock.Outage, "mem/thing/a", "mem/thing/b"), interlock.Converged)
	})
}

func TestAHazardThatNamesNoObjectIsOnThoseOfItsStep(t *testing.T) {
	inLab(t, func(l *lab) {
		l.withHazard(interlock.Hazard{Kind: interlock.Outage})
		plan := l.plan(things(thing{Name: "a"}))
		l.wantText(l.refuses(plan, nil), "Outage on mem/thing/a")
		l.apply(plan, interlock.Outage)
	})
}

func many(n int, size string) (s spec) {
	for i := range n {
		s.Things = append(s.Things, thing{Name: fmt.Sprint("t", i), Size: size})
	}
	return s
}

func TestMassDeleteCountsRemovalsFromTenObjectsUp(t *testing.T) {
	for _, c := range []struct{ before, after, percent, hazards int }{
		{10, 7, 0, 0}, {10, 6, 0, 1}, {9, 0, 0, 0}, {10, 8, 10, 1}, {10, 5, 50, 0}, {10, 0, 100, 0},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			inLab(t, func(l *lab) {
				l.config.MassDeletePercent = c.percent
				l.given(many(c.before, ""))
				plan := l.plan(many(c.after, ""))
				if equal(l, "hazards", len(plan.Hazards), c.hazards); c.hazards > 0 {
					l.wantText(l.refuses(plan, nil), "MassDelete")
				}
				l.apply(plan, interlock.MassDelete)
				equal(l, "objects", len(l.mem.list()), c.after)
			})
		})
	}
}

func TestReplacingOrDestroyingIsNoMassDelete(t *testing.T) {
	inLab(t, func(l *lab) {
		l.converge(many(12, ""))
		l.converge(many(12, "large"))
		l.apply(l.saved(l.stack().PlanDestroy(l.ctx)))
		equal(l, "objects", len(l.mem.list()), 0)
		equal(l, "a second PlanDestroy is empty", l.saved(l.stack().PlanDestroy(l.ctx)).Empty(), true)
	})
}

func TestProtectRefusesEveryWayToDelete(t *testing.T) {
	inLab(t, func(l *lab) {
		child := thing{Name: "child", Owner: "a", Protect: true}
		l.given(things(thing{Name: "a"}, child))
		const id = "mem/thing/child"

		err := l.planError(things(thing{Name: "a", Size: "large"}, child))
		l.wantProblems(err, "Things[1]")
		l.wantText(err, "is protected", "because thing a is replaced because Size changed")
		l.wantProblems(l.planError(things(thing{Name: "a", Size: "large"}, thing{Name: "child", Owner: "a"})), "Things[1]")
		l.wantProblems(l.planError(things(thing{Name: "a"})), id)
		_, err = l.stack().PlanDestroy(l.ctx)
		l.wantProblems(err, id)

		l.given(things(thing{Name: "a"}, thing{Name: "child", Owner: "a"}))
		l.converge(things(thing{Name: "a"}))
		l.wantSteps("delete child")
	})
}

func TestProtectLetsAHeldReplacementGoAhead(t *testing.T) {
	inLab(t, func(l *lab) {
		l.given(things(thing{Name: "a", Protect: true}))
		l.converge(things(thing{Name: "a", Size: "large", Protect: true, Hold: graph.HoldBeforeRetire}))
		l.wantSteps("create a")
	})
}

func TestProtectSetAfterThePlanStopsIt(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		l.converge(shop())
		destroy, protected := l.saved(l.stack().PlanDestroy(l.ctx)), shop()
		protected.LoadBalancers[0].Listeners[0].Rules[0].Protect = true
		l.converge(protected)
		before := len(writes(cloud))
		l.wantText(l.refuses(destroy, nil), "admin", "is protected")
		equal(l, "writes", len(writes(cloud)), before)
	})
}
