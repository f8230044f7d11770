package interlock_test

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

type withoutSpec struct{ *memory }

func (withoutSpec) NewSpec() provider.Spec { return nil }

func TestNewReportsEveryProblemAtOnce(t *testing.T) {
	inLab(t, func(l *lab) {
		_, err := interlock.New(interlock.Config{Name: "my shop", MassDeletePercent: 101, Providers: []provider.Provider{
			l.mem, nil, (*elb.Provider)(nil), &memory{name: "mem"}, &memory{name: "a/b"}, withoutSpec{&memory{name: "x"}},
		}})
		l.wantProblems(err, "Config.Name", "Config.Providers[1]", "Config.Providers[2]", "Config.Providers[3]",
			"Config.Providers[4]", "Config.Providers[5]", "Config.MassDeletePercent")
		_, err = interlock.New(interlock.Config{})
		l.wantProblems(err, "Config.Name", "Config.Providers")
	})
}

func TestBadSpecsAreAllReportedBeforeAnyRead(t *testing.T) {
	inLab(t, func(l *lab) {
		l.addMemory("forgotten")
		l.addMemory("other")
		l.mem.onObserve = func(context.Context) error {
			l.Error("the cloud was read")
			return nil
		}
		specs := []provider.Spec{
			nil, (*spec)(nil), spec{Provider: "nowhere"}, elb.Spec{Provider: "other"},
			things(
				thing{},
				thing{Name: "a", Value: idOf("missing")},
				thing{Name: "b", Value: idOf("a").In("nowhere")},
				thing{Name: "c", Value: provider.Reference(provider.Ref{Provider: "mem", Kind: thingKind, Name: "a", Output: "colour"})},
				thing{Name: "d", Secret: "token"},
			),
			things(),
		}
		err := l.planError(specs...)
		l.wantProblems(err, "specs[0]", "specs[1]", "specs[2]", "specs[3]", "Things[0].Name", "specs[5]",
			"Things[1].Value", "Things[2].Value", "Things[3].Value", "Things[4].Secret", "specs")
		l.wantText(err, "mem: Things[0].Name", "declares no thing missing", `use one of ["id"]`, "set Config.Secrets", `"forgotten" has no Spec`, "is a elb.Spec")
		l.wantText(l.stack().Validate(specs...), err.Error())
	})
}

func TestAForgottenSpecDeletesNothing(t *testing.T) {
	inLab(t, func(l *lab) {
		l.given(&spec{Things: []thing{{Name: "a"}}})
		l.wantProblems(l.planError(), "specs")
	})
}

func TestANameThatReadsAsAnotherObjectsGenerationIsRefused(t *testing.T) {
	inLab(t, func(l *lab) {
		l.wantProblems(l.planError(things(thing{Name: "a"}, thing{Name: "a@b"})), "Things[1]")
	})
}

func TestApplyRefusesAPlanThatIsNotItsOwn(t *testing.T) {
	inLab(t, func(l *lab) {
		l.wantProblems(l.refuses(nil, &interlock.ApplyOptions{Parallelism: -1}), "plan", "ApplyOptions.Parallelism")
		l.wantProblems(l.refuses(&interlock.Plan{}, nil), "Plan.Format")
		l.wantProblems(l.refuses(l.plan(things(thing{Name: "a"})), allow("Outtage")), "ApplyOptions.Allow[0].Kind")
		for _, c := range []struct {
			path  string
			spoil func(*interlock.Plan)
		}{
			{"Plan.Format", func(p *interlock.Plan) { p.Format++ }},
			{"Plan.Stack", func(p *interlock.Plan) { p.Stack = "blog" }},
			{"Plan.Mode", func(p *interlock.Plan) { p.Mode = "erase" }},
			{"Plan.Sources[0]", func(p *interlock.Plan) { p.Sources[0].Provider = "other" }},
			{"Plan.Sources[0]", func(p *interlock.Plan) { p.Sources[0].Spec = json.RawMessage(`{"thinks":[]}`) }},
			{"specs", func(p *interlock.Plan) { p.Sources = nil }},
		} {
			plan := l.plan(things(thing{Name: "a"}))
			c.spoil(plan)
			l.wantProblems(l.refuses(plan, nil), c.path)
		}
	})
}

func TestTwoProvidersOfOnePlaceAreRefused(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		l.converge(shop())
		l.config.Providers = append(l.config.Providers, elb.NewProvider(cloud.Config(), &elb.Options{Name: "twin"}))
		err := l.planError(shop(), elb.Spec{Provider: "twin"})
		l.wantProblems(err, "Config.Providers[1]")
		l.wantText(err, `"elb" and "twin"`, "us-east-1")
		_, err = l.stack().PlanDestroy(l.ctx)
		l.wantProblems(err, "Config.Providers[1]")
	})
}

func TestProvidersMayShareAnEmptyScopeOrOneOfAnotherType(t *testing.T) {
	type otherType struct{ *memory }
	inLab(t, func(l *lab) {
		l.addMemory("b").scope, l.addMemory("c").scope = "", ""
		l.config.Providers = append(l.config.Providers, otherType{&memory{name: "d", scope: l.mem.scope}})
		l.converge(things(thing{Name: "a"}), spec{Provider: "b"}, spec{Provider: "c"}, spec{Provider: "d"})
		l.wantSteps("create a")
	})
}

func TestProblemsThatProvidersObserveComeAsOneList(t *testing.T) {
	inLab(t, func(l *lab) {
		shared := provider.Problems{{Path: "Region", Rule: "there is none", Fix: "set it"}}
		l.mem.onObserve = func(context.Context) error { return shared }
		l.addMemory("other").onObserve = l.mem.onObserve
		err := l.planError(things(), spec{Provider: "other"})
		l.wantProblems(err, "Region", "Region")
		l.wantText(err, "mem: Region", "other: Region")
	})
}

func TestAProvidersPanicIsAnError(t *testing.T) {
	for name, crash := range map[string]func(*memory){
		"Observe":        func(m *memory) { m.onObserve = func(context.Context) error { panic("boom") } },
		"Observe Goexit": func(m *memory) { m.onObserve = func(context.Context) error { runtime.Goexit(); return nil } },
		"Objects":        func(m *memory) { m.onDescribe = func(provider.Planning, *provider.Object) { panic("boom") } },
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, func(l *lab) {
				plan := l.plan(things(thing{Name: "a"}))
				crash(l.mem)
				l.wantText(string(as[*executor.PanicError](l, l.planError(things(thing{Name: "a"}))).Stack), "input_test.go")
				l.wantText(l.refuses(plan, nil), "mem: ")
			})
		})
	}
}

// fixedAnswer is a provider that gives one snapshot.
type fixedAnswer struct {
	*memory
	snapshot *provider.Snapshot
}

func (f fixedAnswer) Observe(context.Context, string, provider.Spec) (*provider.Snapshot, error) {
	return f.snapshot, nil
}

func TestAProvidersEmptyAnswerIsAnError(t *testing.T) {
	inLab(t, func(l *lab) {
		nothing := func(provider.Planning) (*provider.Description, error) { return nil, nil }
		for _, snapshot := range []*provider.Snapshot{nil, {}, {Objects: nothing}} {
			l.config.Providers[0] = fixedAnswer{l.mem, snapshot}
			l.wantText(l.planError(things()), "mem: ", "the provider returned no")
		}
	})
}

func TestAFailedListingStopsEveryProvider(t *testing.T) {
	inLab(t, func(l *lab) {
		other := l.addMemory("other")
		l.given(things(thing{Name: "a"}), spec{Provider: "other", Things: []thing{{Name: "b"}}})
		destroy := l.saved(l.stack().PlanDestroy(l.ctx))
		other.onObserve = func(context.Context) error { return errBoom }
		equal(l, "Plan keeps the cause", errors.Is(l.planError(things(), spec{Provider: "other"}), errBoom), true)
		equal(l, "Apply keeps the cause", errors.Is(l.refuses(destroy, nil), errBoom), true)
	})
}

func TestEachDeniedReadOfAWSAbortsThePlan(t *testing.T) {
	inAWS(t, func(l *lab, cloud *awssim.Cloud) {
		l.converge(shop())
		destroy, before := l.saved(l.stack().PlanDestroy(l.ctx)), len(writes(cloud))
		for _, action := range []string{"DescribeLoadBalancers", "DescribeTargetGroups", "DescribeListeners", "DescribeRules", "DescribeTags"} {
			cloud.Intercept(func(call awssim.Call) (fault awssim.Fault) {
				if call.Action == action {
					fault = awssim.Fail(403, "AccessDenied")
				}
				return fault
			})
			l.wantText(l.planError(shop()), "AccessDenied")
			l.wantText(l.refuses(destroy, nil), "AccessDenied")
		}
		equal(l, "writes", len(writes(cloud)), before)
	})
}
