package elb_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

const landlord = "platform"

func platform() elb.Spec { return web(elb.Forward("home"), host("docs", elb.Forward("docs"))) }

// guest has rules on another stack's listener, and every group that they forward to.
func guest(listener string, rules ...elb.Rule) elb.Spec {
	return elb.Spec{TargetGroups: web(notFound, rules...).TargetGroups, SharedListeners: []elb.SharedListener{{ARN: listener, FirstPriority: 1000, LastPriority: 1005, Rules: rules}}}
}

func (l *lab) applyAs(name string, spec elb.Spec) *interlock.Result {
	l.Helper()
	plan, err := l.stackNamed(name).Plan(l.ctx, spec)
	l.must(err)
	result, err := l.try(plan)
	l.must(err)
	return result
}

func TestTwoStacksShareAListener(t *testing.T) {
	var arn string
	synctest.Test(t, func(t *testing.T) {
		world := sim.NewWorld()
		arn = (&lab{T: t, ctx: t.Context(), world: world, cloud: awssim.New(world, nil)}).applyAs(landlord, platform()).Output(elb.ListenerARN("web", 80))
	})
	owners := func(env *scenario.Env) (*interlock.Stack, *interlock.Plan, error) {
		stack, err := interlock.New(interlock.Config{Name: landlord, Providers: []provider.Provider{elb.NewProvider(env.AWS.Config(), nil)}})
		if err != nil {
			return nil, nil, err
		}
		plan, err := stack.Plan(context.Background(), platform())
		return stack, plan, err
	}
	change := func(before, after elb.Spec, stops bool) scenario.Scenario {
		return scenario.Scenario{
			Before: before, After: after, NoStops: !stops, ELB: func(*scenario.Env) elb.Options { return elb.Options{SharedListeners: []string{arn}} },
			Setup: func(env *scenario.Env) error {
				stack, plan, err := owners(env)
				if err == nil {
					_, err = stack.Apply(context.Background(), plan, nil)
				}
				return err
			},
			Check: func(t *testing.T, o *scenario.Outcome) {
				if _, plan, err := owners(o.Env); err != nil || !plan.Empty() {
					t.Errorf("the owner's plan: %v\n%s", err, plan)
				}
				for _, r := range o.AWS.Inventory().Balancers[0].Listeners[0].Rules {
					if ours := r.Tags["interlock:stack"] == scenario.StackName; ours != (1000 <= r.Priority && r.Priority <= 1005) {
						t.Errorf("%s has the priority %d", r.Tags, r.Priority)
					}
				}
			},
		}
	}
	under := func(name, pattern string) elb.Rule {
		return elb.Rule{Name: name, Hosts: []string{api}, Paths: []string{pattern}, Action: elb.Forward(name)}
	}
	wide, narrow, other := under("wide", "/*"), under("narrow", "/v2/*"), under("other", "/v2/beta/*")
	runAll(t, map[string]scenario.Scenario{
		"the guest moves in":    change(elb.Spec{}, guest(arn, narrow, wide), false),
		"replaces a group":      change(guest(arn, wide), edit(guest(arn, wide), otherPort), true),
		"fills its range":       change(guest(arn, wide, narrow), guest(arn, other, narrow, wide), false),
		"and leaves the others": change(guest(arn, narrow, wide), elb.Spec{}, true),
	})
}

func TestAGuestsCertificateIsLeftAloneByTheListenersOwner(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		owner := site(certificate("site", www))
		result := l.applyAs(landlord, owner)
		arn := result.Output(elb.ListenerARN("web", 443))
		spec := guest(arn, host("api", elb.Forward("api")))
		spec.Certificates, spec.SharedListeners[0].ExtraCertificates = []elb.Certificate{certificate("api", api)}, []provider.Value{elb.ManagedCertificate("api")}
		l.refuses(spec, "add it to Options.SharedListeners")

		l.options.SharedListeners = []string{arn}
		l.apply(spec)
		l.options.SharedListeners = nil
		l.applyAs(landlord, owner)
		l.world.SetCNAME(api, result.Output(elb.DNSName("web")), 0)
		l.serves("https://"+api, address("api")+":8080")
		_, err := l.stackNamed(landlord).PlanDestroy(l.ctx)
		wantText(t, err, `belongs to stack "shop"`)

		l.options.SharedListeners = []string{arn}
		l.apply(elb.Spec{})
		l.wantCertificates(1)
		wantAnswered(t, l.world, "https://"+www)
	})
}

func TestAGuestIsRefusedWhatDoesNotFit(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		arn := l.applyAs(landlord, platform()).Output(elb.ListenerARN("web", 80))
		gone := arn[:len(arn)-4] + "0000"
		l.options.SharedListeners = []string{arn, gone}
		l.refuses(guest(gone), "there is no such listener")
		l.refuses(edit(guest(arn, host("api", elb.Forward("api"))), func(s *elb.Spec) { s.TargetGroups[0].Version = elb.GRPC }), "needs HTTPS")
		l.refuses(edit(guest(arn, host("api", elb.Forward("api"))), func(s *elb.Spec) { s.TargetGroups[0].VPC = l.cloud.AddVPC().VPC }), "put the group in the balancer's VPC")
		var many []elb.Rule
		for i := range 6 {
			many = append(many, host(fmt.Sprint("shop", i), notFound))
		}
		l.applyAs("neighbour", guest(arn, host("other", notFound)))
		l.refuses(guest(arn, many...), "too few free priorities")
		first := guest(arn, host("docs", notFound))
		first.SharedListeners[0].FirstPriority = 1
		first.SharedListeners[0].LastPriority = 9
		wantText(t, l.plan(first).Hazards, "Takeover", `belongs to stack "platform"`)
	})
}

func TestAnOwnerThatCannotReadACMLeavesAGuestsCertificate(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		owner := withGroups(balancer("web", elb.Listener{Port: 443, Certificate: elb.ExistingCertificate(l.cloud.AddCertificate(www)), Default: notFound}))
		arn := l.applyAs(landlord, owner).Output(elb.ListenerARN("web", 443))
		spec := guest(arn, host("api", notFound))
		spec.Certificates, spec.SharedListeners[0].ExtraCertificates = []elb.Certificate{certificate("api", api)}, []provider.Value{elb.ManagedCertificate("api")}
		l.options.SharedListeners = []string{arn}
		l.apply(spec)
		l.options.SharedListeners = nil
		l.cloud.Intercept(func(call awssim.Call) awssim.Fault {
			if call.Action == "ListCertificates" {
				return awssim.Fail(400, "AccessDeniedException")
			}
			return awssim.Fault{}
		})
		plan, err := l.stackNamed(landlord).Plan(l.ctx, owner)
		if l.must(err); !plan.Empty() {
			t.Error(plan)
		}
	})
}

func TestAGuestThatMovesToAnotherBalancerLosesItsAddress(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		for _, owner := range []string{landlord, "second"} {
			l.options.SharedListeners = append(l.options.SharedListeners, l.applyAs(owner, platform()).Output(elb.ListenerARN("web", 80)))
		}
		at := func(i int) elb.Spec { return guest(l.options.SharedListeners[i], host("api", elb.Forward("api"))) }
		l.apply(at(0))
		wantText(t, l.plan(at(1)).Hazards, "AddressLoss", "moves to another balancer")
		l.apply(at(1), interlock.AddressLoss)
	})
}
