package interlock_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

func valued(name, value string) thing { return thing{Name: name, Value: provider.Literal(value)} }

func (l *lab) stale(plan *interlock.Plan, parts ...string) {
	l.Helper()
	l.wantText(as[*interlock.StalePlanError](l, l.refuses(plan, allow(interlock.TrafficGap, interlock.Outage))), parts...)
}

func TestSpecsAndPlansSurviveJSON(t *testing.T) {
	inAWS(t, func(l *lab, _ *awssim.Cloud) {
		l.converge(shop())
		next := shop()
		next.LoadBalancers[0].Scheme, next.LoadBalancers[0].Drain = elb.InternetFacing, new(elb.Duration(0))
		data, err := json.Marshal(next)
		l.must(err)
		var loaded elb.Spec
		l.must(json.Unmarshal(data, &loaded))
		equal(l, "the Spec survives", reflect.DeepEqual(loaded, next), true)

		plan, err := l.stack().PlanPart(l.ctx, interlock.Part{Only: []interlock.ObjectID{"elb/balancer/web"}}, next)
		if saved := l.saved(plan, err); !reflect.DeepEqual(saved, plan) {
			l.Errorf("saved = %#v\nwant %#v", saved, plan)
		}
	})
}

func TestChangingTheArgumentsAfterPlanChangesNothing(t *testing.T) {
	inLab(t, func(l *lab) {
		s, part := things(valued("a", "planned"), thing{Name: "b"}), interlock.Part{Only: []interlock.ObjectID{"mem/thing/a"}}
		plan, err := l.stack().PlanPart(l.ctx, part, &s)
		l.must(err)
		s.Things[0], part.Only[0] = valued("a", "changed"), "mem/thing/b"
		l.apply(plan)
		l.wantSteps("create a")
		equal(l, "value", l.mem.find("a").value, "planned")
	})
}

func TestASavedPlanResumesAndThenDoesNothing(t *testing.T) {
	steps := []string{"create base", "await base", "update top", "delete base"}
	for i, step := range steps {
		t.Run(step, func(t *testing.T) {
			inLab(t, func(l *lab) {
				top := thing{Name: "top", Value: idOf("base")}
				l.given(things(thing{Name: "base"}, top))
				plan := l.plan(things(thing{Name: "base", Size: "large", Slow: true}, top))
				l.failAt(step)
				l.ends(interlock.Failed, plan)
				l.wantSteps(steps[:i]...)
				l.failAt()
				l.apply(plan)
				l.wantSteps(steps[i:]...)
				equal(l, "steps of a finished plan", len(l.apply(plan).Steps), 0)
			})
		})
	}
}

func TestDriftThatNeedsNoMoreWorkDoesNoHarm(t *testing.T) {
	inLab(t, func(l *lab) {
		l.given(things(valued("a", "1"), valued("b", "1"), thing{Name: "c"}))
		plan := l.plan(things(valued("a", "2"), valued("b", "2")))
		l.mem.edit("theirs", func(r *record) { *r = record{id: "theirs", stack: "blog", name: "d"} })
		l.mem.edit(l.mem.find("b").id, func(r *record) { r.value = "2" })
		l.mem.edit(l.mem.find("c").id, func(r *record) { *r = record{} })
		l.apply(plan)
		l.wantSteps("update a")
	})
}

func TestDriftThatNeedsMoreWorkIsRefusedWithTheDifference(t *testing.T) {
	for name, c := range map[string]struct {
		object string
		drift  func(*record)
		want   string
	}{
		"another field":       {"changed", func(r *record) { r.port = "80" }, "Port: 80 → (none)"},
		"the same field":      {"changed", func(r *record) { r.value = "hotfix" }, "Value: hotfix → 2"},
		"another object":      {"kept", func(r *record) { r.value = "9" }, "Value: 9 → 1"},
		"a vanished object":   {"kept", func(r *record) { *r = record{} }, "+ create mem/thing/kept"},
		"a vanished updatee":  {"changed", func(r *record) { *r = record{} }, "+ create mem/thing/changed"},
		"an immutable field":  {"changed", func(r *record) { r.size = "small" }, "± replace mem/thing/changed"},
		"an undeclared thing": {"new", func(r *record) { *r = record{id: "x", stack: "shop", name: "new", physical: "x"} }, "- delete mem/thing/new@x"},
		"a namesake to delete": {"new", func(r *record) {
			*r = record{id: "x", stack: "shop", name: "dropped", physical: "x"}
		}, "- delete mem/thing/dropped@x"},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, func(l *lab) {
				l.given(things(valued("kept", "1"), valued("changed", "1"), thing{Name: "dropped"}))
				plan := l.plan(things(valued("kept", "1"), valued("changed", "2")))
				l.mem.edit(cmp.Or(l.mem.find(c.object).id, "x"), c.drift)
				l.stale(plan, "plan again", c.want)
			})
		})
	}
}

func TestAPlanAppliesOnlyWhereItWasMade(t *testing.T) {
	inAWS(t, func(l *lab, _ *awssim.Cloud) {
		plan := l.plan(shop())
		for want, place := range map[string]awssim.Options{"eu-west-1": {Region: "eu-west-1"}, "210987654321": {Account: "210987654321"}} {
			l.config.Providers = nil
			cloud := l.addAWS(&place, nil)
			l.stale(plan, want, "123456789012, region us-east-1")
			equal(l, "writes", len(writes(cloud)), 0)
		}
	})
}

func TestApprovalToCreateCoversOnlyTheValuesShown(t *testing.T) {
	inLab(t, func(l *lab) {
		plan := l.plan(things(valued("a", "shown")))
		plan.Sources[0].Spec = bytes.Replace(plan.Sources[0].Spec, []byte("shown"), []byte("hidden"), 1)
		l.stale(plan, "Value: hidden")
	})
}

func TestApprovalDoesNotFollowAKnownReferenceToAnotherObject(t *testing.T) {
	inLab(t, func(l *lab) {
		l.given(things(thing{Name: "base"}))
		plan := l.plan(things(thing{Name: "base"}, thing{Name: "top", Value: idOf("base")}))
		l.given(things())
		l.given(things(thing{Name: "base"}))
		l.stale(plan, "Value: "+l.mem.find("base").id)
	})
}

func TestAnOldPlanDoesNotStripWhatWasAddedToItsCreation(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		first := l.plan(shop())
		l.apply(first)
		grown := shop()
		grown.TargetGroups[0].Targets = elb.IPs("10.0.1.7", "10.0.1.8")
		l.converge(grown)
		l.stale(first, "10.0.1.8")
		equal(l, "targets", len(cloud.Inventory().Groups[0].Targets), 2)
	})
}

func TestAnOldPlanDoesNotDeleteALaterGenerationOfAPinnedName(t *testing.T) {
	inLab(t, func(l *lab) {
		sized := func(size string) spec { return things(thing{Name: "a", Pinned: "the-a", Size: size}) }
		l.given(sized("1"))
		old := l.plan(sized("2"))
		l.given(sized("3"))
		l.stale(old, "- retire mem/thing/a@the-a")
	})
}

func TestApprovalToCreateDoesNotTakeTrafficFromAGenerationThatAppeared(t *testing.T) {
	inLab(t, func(l *lab) {
		plan := l.plan(things(thing{Name: "a", Size: "large", Hold: graph.HoldBeforeRetire}))
		l.given(things(thing{Name: "a"}))
		l.stale(plan, "± replace mem/thing/a")
	})
}

func TestAPlanResumesAfterWhatItCreatedHasFailed(t *testing.T) {
	inLab(t, func(l *lab) {
		plan := l.plan(things(thing{Name: "a"}))
		l.apply(plan)
		failed := l.mem.find("a").id
		l.mem.edit(failed, func(r *record) { r.failed = true })
		l.apply(plan)
		if left := l.mem.list(); len(left) != 1 || left[0].id == failed {
			l.Errorf("left = %v, want only a successor", left)
		}
	})
}

// withHazard puts a hazard on every step.
func (l *lab) withHazard(hazard interlock.Hazard) {
	l.mem.onDescribe = func(_ provider.Planning, o *provider.Object) {
		for i := range o.Paths[0] {
			o.Paths[0][i].Hazards = []graph.Hazard{hazard}
		}
	}
}

func TestAnAllowedKindDoesNotCoverAHazardThatThePlanDidNotName(t *testing.T) {
	inLab(t, func(l *lab) {
		gap := func(hosts, paths []string) interlock.Hazard {
			return interlock.Hazard{Kind: interlock.TrafficGap, Objects: []interlock.ObjectID{"mem/thing/a"}, Hosts: hosts, Paths: paths}
		}
		s, both := things(thing{Name: "a"}), []string{"a.example", "b.example"}
		harmless := l.plan(s)
		l.withHazard(gap(both, []string{"/api"}))
		l.stale(harmless, "! TrafficGap")

		plan := l.plan(s)
		for _, wider := range []interlock.Hazard{gap([]string{"c.example"}, []string{"/api"}), gap(nil, []string{"/api"}), gap(both, nil)} {
			l.withHazard(wider)
			l.stale(plan, "! TrafficGap")
		}
		l.withHazard(gap(both[:1], []string{"/api"}))
		l.apply(plan, interlock.TrafficGap)
	})
}
