package scenario

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/graph"
	_ "github.com/interlock/interlock/internal/testheap"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

func shop(port int, rules ...elb.Rule) elb.Spec {
	return elb.Spec{
		TargetGroups: []elb.TargetGroup{{Name: "app", VPC: awssim.VPC, Port: port, Targets: elb.IPs("10.0.1.7")}},
		LoadBalancers: []elb.LoadBalancer{{
			Name: "web", Subnets: awssim.Subnets(),
			Listeners: []elb.Listener{{Port: 80, Default: elb.Forward("app"), Rules: rules}},
		}},
	}
}

func page(name, path, body string) elb.Rule {
	return elb.Rule{Name: name, Paths: []string{path}, Action: elb.Respond(200, body)}
}

// faulty is a provider with a fault put into each object that it describes.
type faulty struct {
	provider.Provider
	fault func(*provider.Object)
}

func (f faulty) Observe(ctx context.Context, stack string, spec provider.Spec) (*provider.Snapshot, error) {
	snapshot, err := f.Provider.Observe(ctx, stack, spec)
	if err != nil {
		return nil, err
	}
	describe := snapshot.Objects
	snapshot.Objects = func(p provider.Planning) (*provider.Description, error) {
		description, err := describe(p)
		for i := range description.Objects {
			f.fault(&description.Objects[i])
		}
		return description, err
	}
	return snapshot, nil
}

func inObjects(fault func(*provider.Object)) func(provider.Provider) provider.Provider {
	return func(p provider.Provider) provider.Provider { return faulty{p, fault} }
}

func inSteps(fault func(*provider.Object, *provider.Step)) func(provider.Provider) provider.Provider {
	return inObjects(func(o *provider.Object) {
		for _, path := range o.Paths {
			for i := range path {
				fault(o, &path[i])
			}
		}
	})
}

func doNothing(context.Context, provider.Env) error { return nil }

func skipping(verb string, role provider.Role) func(provider.Provider) provider.Provider {
	return inSteps(func(o *provider.Object, s *provider.Step) {
		if s.Name == verb && o.Role == role {
			s.Run = doNothing
		}
	})
}

// failing is a scenario, and a part of the error that it must end in.
type failing struct {
	Scenario
	want string
}

func TestEachCheckCanFail(t *testing.T) {
	expectFailures(t, map[string]failing{
		"a hazard too few": {Scenario{Before: shop(1), After: shop(2), Hazards: interlock.Allow(interlock.Outage)}, "missing hazard: Outage"},
		"a hazard too many": {Scenario{Before: shop(1), After: func() elb.Spec {
			s := shop(1)
			s.TargetGroups[0].Targets = nil
			return s
		}()}, "unexpected hazard: Outage"},
		"no wait for health": {Scenario{Before: shop(1), After: shop(2), Wrap: skipping("await-health", provider.Wanted)}, "traffic:"},
		"no drain":           {Scenario{Before: shop(1), After: shop(2), Wrap: skipping("drain", provider.Retiring)}, "traffic:"},
		"an orphan":          {Scenario{Before: shop(1), After: shop(2), Wrap: skipping("delete", provider.Retiring)}, "end state: unwanted group"},
		"a change not made":  {Scenario{Before: shop(1, page("a", "/a", "old")), After: shop(1, page("a", "/a", "new")), Wrap: skipping("update", provider.Wanted)}, "the next plan is not empty"},
		"no order between overlapping rules": {Scenario{
			Before: shop(1, page("all", "/*", "A")), After: shop(1, page("api", "/api/*", "B"), page("all", "/*", "C")),
			Wrap: inSteps(func(o *provider.Object, s *provider.Step) {
				if s.After = nil; s.Name == "create" && strings.HasSuffix(string(o.ID), "/api") {
					s.After = []graph.Order{{Object: "elb/rule/web:80/all", State: "update"}}
				}
			}),
		}, "traffic:"},
		"no disassociation before a delete": {Scenario{Before: shop(1), After: shop(2), Wrap: inObjects(func(o *provider.Object) {
			if o.Role == provider.Retiring {
				o.Paths[0] = o.Paths[0][len(o.Paths[0])-1:]
			} else {
				o.Live.Needs = nil
			}
		})}, "refused write:"},
		"a stop that cannot be resumed": {Scenario{Before: shop(1), After: shop(2), Wrap: inObjects(func(o *provider.Object) {
			if o.Role == provider.Helper && o.LiveID != "" {
				o.Paths = nil
			}
		})}, "stopped at write"},
	})
}

func expectFailures(t *testing.T, cases map[string]failing) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				r, err := newRunner(t.Context(), c.Scenario)
				if err == nil {
					_, err = r.run(t.Context())
				}
				for i := 0; err == nil && i < len(r.series()); i++ {
					_, err = r.series()[i].run(t.Context())
				}
				if err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want a failure with %q", err, c.want)
				}
			})
		})
	}
}

func TestAChangeToAnotherOwnersObjectIsSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, err := newRunner(t.Context(), Scenario{After: shop(1), Setup: func(env *Env) error {
			_, err := env.Apply(t.Context(), "other", shop(1))
			return err
		}})
		if err != nil {
			t.Fatal(err)
		}
		trial, err := r.begin(t.Context())
		if err == nil {
			_, err = trial.env.Apply(t.Context(), "other", shop(1, page("a", "/a", "")))
		}
		if err != nil {
			t.Fatal(err)
		}
		if err := trial.checkStrangers(); err == nil {
			t.Error("a rule was added to another stack's listener, and the check passed")
		}
	})
}

func TestTheRunIsStoppedAtEveryWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, err := newRunner(t.Context(), Scenario{Before: shop(1), After: shop(2)})
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := r.run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if stops, err := r.runStopped(t.Context()); err != nil || stops < len(outcome.AWSWrites) || stops == 0 {
			t.Errorf("%d stops for %d writes, error %v", stops, len(outcome.AWSWrites), err)
		}
	})
}

func TestProbesReachWhereTwoPatternsMeet(t *testing.T) {
	var paths []string
	for _, probe := range findSites(&Scenario{Before: shop(1, page("a", "/a/*", "")), After: shop(1, page("js", "*.js", ""))})[0].probes() {
		paths = append(paths, probe.Path)
	}
	for _, want := range []string{"/", "/a/x", "/x.js", "/a/x.js"} {
		if !slices.Contains(paths, want) {
			t.Errorf("no probe for %s among %v", want, paths)
		}
	}
}
