package elb_test

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"pgregory.net/rapid"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

const clientSecret = "the-client-secret"

// region is a lab that can also fail a rapid test.
type region struct {
	rapid.TB
	surroundings
	ctx    context.Context
	world  *sim.World
	cloud  *awssim.Cloud
	config aws.Config
	zones  []dns.Zone
}

func newRegion(ctx context.Context, t rapid.TB, seed uint64) *region {
	world := sim.NewWorld()
	cloud := awssim.New(world, &awssim.Options{Seed: seed})
	return &region{t, addSurroundings(cloud), ctx, world, cloud, cloud.Config(), []dns.Zone{route53.NewZone(cloud.Config(), domain, cloud.AddHostedZone(domain), nil)}}
}

func inRegion(t *testing.T, test func(*testing.T, *region)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, newRegion(t.Context(), t, 1)) })
}

func (r *region) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatalf("%v", err)
	}
}

func (r *region) stack(name string) *interlock.Stack {
	stack, err := interlock.New(interlock.Config{
		Name: name, Zones: r.zones, Providers: []provider.Provider{elb.NewProvider(r.config, nil)},
		Secrets: func(context.Context, provider.Secret) (string, error) { return clientSecret, nil },
	})
	r.must(err)
	return stack
}

func (r *region) plan(stack string, spec elb.Spec) *interlock.Plan {
	r.Helper()
	plan, err := r.stack(stack).Plan(r.ctx, spec)
	r.must(err)
	return plan
}

// writesOf lists the actions of the writes that are tried while do runs.
func (r *region) writesOf(do func()) []string {
	before := len(r.cloud.Calls())
	do()
	return actions(slices.DeleteFunc(r.cloud.Calls()[before:], func(c awssim.Call) bool { return !c.Write || c.Code == "Throttling" }))
}

func (r *region) apply(plan *interlock.Plan, allow ...interlock.HazardKind) {
	r.Helper()
	_, err := r.stack(plan.Stack).Apply(r.ctx, plan, &interlock.ApplyOptions{Allow: interlock.Allow(allow...)})
	r.must(err)
	r.world.Settle()
}

func (r *region) release(stack string) {
	r.Helper()
	plan, err := r.stack(stack).PlanRelease(r.ctx)
	r.must(err)
	r.apply(plan)
}

func (r *region) imports(names ...string) (spec elb.Spec, omissions []provider.Omission) {
	r.Helper()
	var err error
	if writes := r.writesOf(func() { spec, omissions, err = elb.NewProvider(r.config, nil).Import(r.ctx, names...) }); len(writes) > 0 {
		r.Fatalf("the import wrote: %v", writes)
	}
	r.must(err)
	r.must(spec.Validate())
	if strings.Contains(r.text(spec)+r.text(omissions), clientSecret) {
		r.Fatalf("the import shows the secret")
	}
	return spec, omissions
}

func (r *region) text(value any) string {
	text, err := json.MarshalIndent(value, "", " ")
	r.must(err)
	return string(text)
}

func (r *region) wantSame(what, got, want string) {
	r.Helper()
	a, b := strings.Split(got+"\n.", "\n"), strings.Split(want+"\n.", "\n")
	for i := range min(len(a), len(b)) {
		if from := max(i-12, 0); a[i] != b[i] {
			r.Fatalf("%s has, up to line %d:\n%s\nwant:\n%s", what, i+1, strings.Join(a[from:i+1], "\n"), strings.Join(b[from:i+1], "\n"))
		}
	}
}

// contents is the inventory without the stacks' own tags.
func (r *region) contents() string {
	inventory := r.cloud.Inventory()
	strip := func(tags map[string]string) {
		maps.DeleteFunc(tags, func(key, _ string) bool { return strings.HasPrefix(key, "interlock:") })
	}
	for _, b := range inventory.Balancers {
		strip(b.Tags)
		for _, l := range b.Listeners {
			strip(l.Tags)
			for _, rule := range l.Rules {
				strip(rule.Tags)
			}
		}
	}
	for _, g := range inventory.Groups {
		strip(g.Tags)
	}
	for _, c := range inventory.Certificates {
		strip(c.Tags)
	}
	return r.text(inventory)
}

// adopts checks that a new stack takes the Spec with nothing but tags, and the client secrets that the omissions name.
func (r *region) adopts(spec elb.Spec, omissions []provider.Omission) {
	r.Helper()
	secrets := slices.DeleteFunc(slices.Clone(omissions), func(o provider.Omission) bool { return !strings.Contains(o.What, "client secret") })
	before, plan := r.contents(), r.plan("heir", spec)
	for _, c := range plan.Changes {
		hasSecret := slices.ContainsFunc(secrets, func(o provider.Omission) bool { return o.Object == c.LiveID })
		if c.Action != interlock.Adopt || slices.ContainsFunc(c.Diffs, func(d provider.Diff) bool {
			return d.Kind != provider.Tag && d.Kind != provider.Bookkeeping && (!hasSecret || d.Field != "ClientSecret")
		}) {
			r.Fatalf("%s is not just adopted:\n%s", c.Object, plan)
		}
	}
	if len(plan.Hazards) != len(secrets) {
		r.Fatalf("there are %d hazards, and %d secrets:\n%s", len(plan.Hazards), len(secrets), plan)
	}
	writes := r.writesOf(func() { r.apply(plan, interlock.Takeover) })
	if others := slices.DeleteFunc(writes, func(action string) bool { return strings.HasPrefix(action, "AddTags") }); len(others) != len(secrets) {
		r.Fatalf("besides tags and %d secrets, the writes are %v:\n%s", len(secrets), others, plan)
	}
	r.wantSame("the adopted cloud", r.contents(), before)
	if next := r.plan("heir", spec); !next.Empty() {
		r.Fatalf("the next plan is not empty:\n%s", next)
	}
}

// withoutAdoption returns a copy that creates its objects.
func (r *region) withoutAdoption(spec elb.Spec) (out elb.Spec) {
	text := regexp.MustCompile(`,\s*"adopt": (true|"[^"]*")`).ReplaceAllString(r.text(spec), "")
	r.must(json.Unmarshal([]byte(text), &out))
	return out
}

// wantOmissions takes, for each omission in any order, parts of its text apart by "…".
func (r *region) wantOmissions(got []provider.Omission, want ...string) {
	r.Helper()
	rest := slices.Clone(got)
	for _, parts := range want {
		pattern := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(parts), "…", ".*"))
		if at := slices.IndexFunc(rest, func(o provider.Omission) bool { return pattern.MatchString(o.String()) }); at >= 0 {
			rest = slices.Delete(rest, at, at+1)
		} else {
			r.Errorf("no omission says %q", parts)
		}
	}
	for _, o := range rest {
		r.Errorf("unexpected omission: %s", o)
	}
}
