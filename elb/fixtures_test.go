package elb_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/smithy-go"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/internal/audit"
	_ "github.com/interlock/interlock/internal/testheap"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

// address gives each group's name a target of its own.
func address(name string) string {
	sum := 0
	for _, c := range name {
		sum = (sum*31 + int(c)) % 60000
	}
	return fmt.Sprintf("10.0.%d.%d", sum/250, sum%250+1)
}

func group(name string) elb.TargetGroup {
	return elb.TargetGroup{Name: name, VPC: awssim.VPC, Port: 8080, Targets: elb.IPs(address(name))}
}

func path(name, pattern string, action elb.Action) elb.Rule {
	return elb.Rule{Name: name, Paths: []string{pattern}, Action: action}
}

func host(name string, action elb.Action) elb.Rule {
	return elb.Rule{Name: name, Hosts: []string{name + ".shop.example"}, Action: action}
}

func balancer(name string, listeners ...elb.Listener) elb.LoadBalancer {
	return elb.LoadBalancer{Name: name, Subnets: awssim.Subnets()[:2], Listeners: listeners}
}

// web is a balancer with one listener, and every group that it forwards to.
func web(fallback elb.Action, rules ...elb.Rule) elb.Spec {
	return withGroups(balancer("web", elb.Listener{Port: 80, Default: fallback, Rules: rules}))
}

func withGroups(balancers ...elb.LoadBalancer) elb.Spec {
	spec := elb.Spec{LoadBalancers: balancers}
	add := func(a elb.Action) {
		if a.Forward == nil {
			return
		}
		for _, share := range a.Forward.Groups {
			if !slices.ContainsFunc(spec.TargetGroups, func(g elb.TargetGroup) bool { return g.Name == share.Group }) {
				spec.TargetGroups = append(spec.TargetGroups, group(share.Group))
			}
		}
	}
	for _, b := range balancers {
		for _, l := range b.Listeners {
			add(l.Default)
			for _, r := range l.Rules {
				add(r.Action)
			}
		}
	}
	return spec
}

// edit changes a Spec that nothing else refers to.
func edit(spec elb.Spec, changes ...func(*elb.Spec)) elb.Spec {
	for _, change := range changes {
		change(&spec)
	}
	return spec
}

func public(s *elb.Spec)    { s.LoadBalancers[0].Scheme = elb.InternetFacing }
func otherPort(s *elb.Spec) { s.TargetGroups[0].Port = 9090 }

func shop() elb.Spec { return web(elb.Forward("app"), path("api", "/api/*", elb.Forward("api"))) }

var notFound = elb.Respond(404, "no such page")

func run(t *testing.T, s scenario.Scenario) {
	t.Helper()
	t.Parallel()
	scenario.Run(t, s)
}

func actions(calls []awssim.Call) []string {
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = call.Action
	}
	return names
}

func wantWrites(want ...string) func(*testing.T, *scenario.Outcome) {
	return func(t *testing.T, o *scenario.Outcome) {
		t.Helper()
		if got := actions(o.AWSWrites); !slices.Equal(got, want) {
			t.Errorf("writes = %v, want %v\n%s", got, want, o.Plan)
		}
	}
}

// wantOrder checks that every call of each action comes before any of the next.
func wantOrder(t *testing.T, calls []awssim.Call, order ...string) {
	t.Helper()
	got := slices.Compact(slices.DeleteFunc(actions(calls), func(a string) bool { return !slices.Contains(order, a) }))
	if !slices.Equal(got, order) {
		t.Errorf("writes = %v, want them in the order %v", actions(calls), order)
	}
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("missing %q in:\n%v", part, got)
		}
	}
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if api, ok := errors.AsType[smithy.APIError](err); !ok || api.ErrorCode() != code {
		t.Errorf("error = %v, want the code %s", err, code)
	}
}

// lab is for tests that take several runs, or expect one not to converge.
type lab struct {
	*testing.T
	ctx     context.Context
	world   *sim.World
	cloud   *awssim.Cloud
	api     *elbv2.Client
	options elb.Options
	zones   []dns.Zone
}

func inLab(t *testing.T, options *awssim.Options, test func(*lab)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		world := sim.NewWorld()
		cloud := awssim.New(world, options)
		test(&lab{T: t, ctx: t.Context(), world: world, cloud: cloud, api: elbv2.NewFromConfig(cloud.Config())})
	})
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) stackNamed(name string) *interlock.Stack {
	l.Helper()
	stack, err := interlock.New(interlock.Config{
		Name: name, Zones: l.zones, TracerProvider: audit.Plans{},
		Providers: []provider.Provider{elb.NewProvider(audit.For(l).AWS(l.cloud.Config()), &l.options)},
	})
	l.must(err)
	return stack
}

func (l *lab) stack() *interlock.Stack { return l.stackNamed(scenario.StackName) }

func (l *lab) plan(spec elb.Spec) *interlock.Plan {
	l.Helper()
	plan, err := l.stack().Plan(l.ctx, spec)
	l.must(err)
	return plan
}

func (l *lab) try(plan *interlock.Plan, allow ...interlock.HazardKind) (*interlock.Result, error) {
	defer l.world.Settle()
	return l.stackNamed(plan.Stack).Apply(l.ctx, plan, &interlock.ApplyOptions{Allow: interlock.Allow(allow...)})
}

// apply converges, and checks that the next plan is empty.
func (l *lab) apply(spec elb.Spec, allow ...interlock.HazardKind) *interlock.Result {
	l.Helper()
	result, err := l.try(l.plan(spec), allow...)
	l.must(err)
	if next := l.plan(spec); !next.Empty() {
		l.Fatalf("the next plan is not empty:\n%s", next)
	}
	return result
}

func (l *lab) refuses(spec elb.Spec, parts ...string) {
	l.Helper()
	wantText(l.T, l.refusal(spec), parts...)
}

func (l *lab) refusal(spec elb.Spec) error {
	l.Helper()
	before := len(l.writes())
	plan, err := l.stack().Plan(l.ctx, spec)
	if err == nil {
		l.Fatalf("the plan was not refused:\n%s", plan)
	}
	if len(l.writes()) != before {
		l.Error("planning wrote")
	}
	return err
}

func (l *lab) writes() []awssim.Call {
	return slices.DeleteFunc(l.cloud.Calls(), func(c awssim.Call) bool { return !c.Write || c.Code != "" })
}

// serves checks that every request to the URL reaches that one backend.
func (l *lab) serves(url, backend string) {
	l.Helper()
	if got := l.world.Route(sim.Get(url)); len(got) != 1 || got[0].Kind != sim.Served || got[0].Backend != backend {
		l.Errorf("%s goes to %v, want %s", url, got, backend)
	}
}

func (l *lab) wantObjects(balancers, groups int) {
	l.Helper()
	if got := l.cloud.Inventory(); len(got.Balancers) != balancers || len(got.Groups) != groups {
		l.Errorf("there are %d balancers and %d groups, want %d and %d", len(got.Balancers), len(got.Groups), balancers, groups)
	}
}
