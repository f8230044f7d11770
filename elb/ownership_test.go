package elb_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

var teapot = []types.Action{{Type: types.ActionTypeEnumFixedResponse, FixedResponseConfig: &types.FixedResponseActionConfig{StatusCode: new("418"), ContentType: new("text/plain")}}}

// strangersListener adds to the first balancer what a Spec would declare as Respond(418, "").
func strangersListener(cloud *awssim.Cloud, port int32) (arn string, err error) {
	out, err := elbv2.NewFromConfig(cloud.Config()).CreateListener(context.Background(), &elbv2.CreateListenerInput{
		LoadBalancerArn: &cloud.Inventory().Balancers[0].ARN, Port: &port, Protocol: types.ProtocolEnumHttp, DefaultActions: teapot,
	})
	if err != nil {
		return "", err
	}
	return *out.Listeners[0].ListenerArn, nil
}

func strangersRule(cloud *awssim.Cloud, priority int32, pattern string, actions []types.Action) error {
	_, err := elbv2.NewFromConfig(cloud.Config()).CreateRule(context.Background(), &elbv2.CreateRuleInput{
		ListenerArn: &cloud.Inventory().Balancers[0].Listeners[0].ARN, Priority: &priority, Actions: actions,
		Conditions: []types.RuleCondition{{Field: new("path-pattern"), Values: []string{pattern}}},
	})
	return err
}

func withTeapot(adopt bool) func(*elb.Spec) {
	return func(s *elb.Spec) {
		s.LoadBalancers[0].Listeners = append(s.LoadBalancers[0].Listeners, elb.Listener{Port: 443, Protocol: elb.HTTP, Default: elb.Respond(418, ""), Adopt: adopt})
	}
}

func TestAnIdenticalListenerOfAnotherOwnerIsRefused(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(shop())
		arn, err := strangersListener(l.cloud, 443)
		l.must(err)
		l.world.Settle()
		err = l.refusal(edit(shop(), withTeapot(false)))
		wantText(l.T, err, "port 443 of elb/balancer/web", arn)
		if refusal, ok := errors.AsType[*graph.RefusalError](err); !ok || refusal.Kind != graph.Clash {
			l.Errorf("error = %#v", err)
		}
	})
}

func TestAnotherOwnersListenerIsLeftAlone(t *testing.T) {
	run(t, scenario.Scenario{Before: shop(), After: edit(shop(), otherPort), Drift: func(env *scenario.Env) error {
		_, err := strangersListener(env.AWS, 443)
		return err
	}})
}

// The stranger's listener appears after the plan's reads, before or after the check that precedes the create.
func TestAListenerThatAppearsDuringTheRunIsNotTakenOver(t *testing.T) {
	t.Parallel()
	for name, trigger := range map[string]struct {
		action string
		nth    int64
		tags   bool
	}{"before the check": {"DescribeListeners", 2, true}, "after the check": {"CreateListener", 1, false}} {
		t.Run(name, func(t *testing.T) {
			inLab(t, &awssim.Options{RepeatedCreateTags: trigger.tags}, func(l *lab) {
				l.apply(shop())
				plan := l.plan(edit(shop(), withTeapot(false)))
				var seen atomic.Int64
				l.cloud.Intercept(func(call awssim.Call) awssim.Fault {
					if call.Action == trigger.action && seen.Add(1) == trigger.nth {
						if _, err := strangersListener(l.cloud, 443); err != nil {
							l.Error(err)
						}
						time.Sleep(awssim.DefaultTiming().ReadLag)
					}
					return awssim.Fault{}
				})
				_, err := l.try(plan)
				wantText(l.T, err, "has appeared in its place, and belongs to no stack")
				if tags := l.cloud.Inventory().Balancers[0].Listeners[1].Tags; len(tags) != 0 {
					l.Errorf("the stranger's listener has the tags %v", tags)
				}
			})
		})
	}
}

func TestNothingOfAnotherOwnersIsDeletedAlongWithOurs(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		result := l.apply(shop())
		l.must(strangersRule(l.cloud, 7, "/theirs", forwardTo(result.Output(elb.TargetGroupARN("app")))))
		l.world.Settle()
		theirs := l.cloud.Inventory().Balancers[0].Listeners[0].Rules[0].ARN
		l.refuses(elb.Spec{}, "would also delete "+theirs)
		l.refuses(edit(shop(), public), "would also delete "+theirs)
		l.refuses(edit(shop(), func(s *elb.Spec) { s.LoadBalancers[0].Listeners[0].Port = 81 }), "would also delete "+theirs)
		l.refuses(edit(shop(), otherPort), theirs+", which is not the stack's, forwards to it")
		l.refuses(edit(shop(), func(s *elb.Spec) { s.LoadBalancers[0].Listeners[0].Rules[0].Priority = 7 }), "wants priority 7 of elb/listener/web:80", theirs)
	})
}

func TestPrioritiesGoAroundAnotherOwnersRule(t *testing.T) {
	ours := func(names ...string) (rules []elb.Rule) {
		for _, name := range names {
			rules = append(rules, path(name, "/"+name, page(name)))
		}
		return rules
	}
	run(t, scenario.Scenario{Before: web(notFound, ours("a")...), After: web(notFound, ours("a", "b", "c")...),
		Drift: func(env *scenario.Env) error { return strangersRule(env.AWS, 200, "/theirs", teapot) },
		Check: wantWrites("CreateRule", "CreateRule"),
	})
}

func TestShadowingAnotherOwnersRuleIsATakeover(t *testing.T) {
	run(t, scenario.Scenario{Before: web(notFound), After: web(notFound, path("all", "/*", page("all"))),
		Drift:   func(env *scenario.Env) error { return strangersRule(env.AWS, 500, "/theirs", teapot) },
		Hazards: []interlock.Allowance{{Kind: interlock.Takeover, Object: "elb/rule/web:80/all"}},
	})
}

func TestARuleDoesNotSinkBelowAnotherOwnersUnasked(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		a, b, c := path("a", "/a/*", page("a")), path("b", "/b/*", page("b")), path("c", "/c/*", page("c"))
		l.apply(web(notFound, a, b, c))
		l.must(strangersRule(l.cloud, 350, "/a/x", teapot))
		l.world.Settle()
		l.refuses(web(notFound, b, c, a), "elb/rule/web:80/a: its new place would lose requests to", "explicit priorities")
		l.apply(web(notFound, at(200, b), at(300, c), at(310, a)))
	})
}

func TestTwoStacksShareAnAccount(t *testing.T) {
	run(t, scenario.Scenario{Before: shop(), After: edit(shop(), public), NoStops: true, Setup: func(env *scenario.Env) error {
		_, err := env.Apply(context.Background(), scenario.StackName+"admin", shop())
		return err
	}})
}

func pinAll(s *elb.Spec) {
	s.LoadBalancers[0].PhysicalName, s.TargetGroups[0].PhysicalName, s.TargetGroups[1].PhysicalName = "Legacy", "legacy-app", "legacy-api"
}

func adoptAll(s *elb.Spec) {
	b := &s.LoadBalancers[0]
	b.Adopt, s.TargetGroups[0].Adopt, s.TargetGroups[1].Adopt = "Legacy", "legacy-app", "legacy-api"
	b.Listeners[0].Adopt, b.Listeners[0].Rules[0].Adopt = true, true
}

// legacy leaves a shop that no stack owns.
func legacy(env *scenario.Env) error {
	ctx := context.Background()
	if _, err := env.Apply(ctx, "former", edit(shop(), pinAll)); err != nil {
		return err
	}
	stack, err := env.Stack("former")
	if err != nil {
		return err
	}
	plan, err := stack.PlanRelease(ctx)
	if err == nil {
		_, err = stack.Apply(ctx, plan, nil)
	}
	return err
}

func TestAdoptionChangesOnlyTags(t *testing.T) {
	run(t, scenario.Scenario{Setup: legacy, After: edit(shop(), adoptAll), Check: wantWrites(slices.Repeat([]string{"AddTags"}, 5)...)})
}

func TestAnAdoptionThatChangesMoreIsATakeover(t *testing.T) {
	run(t, scenario.Scenario{
		Setup: legacy, After: edit(shop(), adoptAll, func(s *elb.Spec) { s.TargetGroups[0].HealthCheck.Path = "/up" }),
		Hazards: []interlock.Allowance{{Kind: interlock.Takeover, Object: "elb/target-group/app"}},
	})
}

func TestAnotherStacksObjectsCannotBeTaken(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		plan, err := l.stackNamed("former").Plan(l.ctx, edit(shop(), pinAll))
		l.must(err)
		_, err = l.try(plan)
		l.must(err)
		l.refuses(edit(shop(), adoptAll), `LoadBalancers[0].Adopt: "Legacy" belongs to stack "former"; have that stack release it first`)
		l.refuses(edit(shop(), pinAll), "wants the target-group name legacy-app", "targetgroup/legacy-app/")

	})
}

func TestAnAdoptedBalancerIsLaterReplacedLikeAnyOther(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.released()
		l.refuses(edit(shop(), adoptAll, func(s *elb.Spec) { s.TargetGroups[0].Adopt = "typo" }), `TargetGroups[0].Adopt: there is no target-group named "typo"`)
		l.refuses(edit(shop(), adoptAll, public), "Legacy cannot be adopted as it is declared", "Scheme changed")

		l.apply(edit(shop(), adoptAll))
		l.apply(edit(shop(), adoptAll, public), interlock.AddressLoss)
		l.wantObjects(1, 2)
	})
}

func TestTheStoredNamesAndTagsStayTheSame(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(edit(shop(), func(s *elb.Spec) {
			s.TargetGroups[0].Tags, s.TargetGroups[0].Protect = map[string]string{"team": "a"}, true
		}))
		got := l.cloud.Inventory()
		names := fmt.Sprint(got.Balancers[0].Name, " ", got.Groups[0].Name, " ", got.Groups[1].Name)
		if want := "shop-web-0n4b2jm7k7gr shop-api-0n4b03o7bfbt shop-app-0n4bgfr7t1hs"; names != want {
			l.Errorf("names = %s, want %s", names, want)
		}
		want := map[string]string{
			"interlock:format": "1", "interlock:stack": "shop", "interlock:name": "app", "interlock:balancer": "shop-web-0n4b2jm7k7gr/internal",
			"interlock:protect": "true", "interlock:keys": "yosi0N", "team": "a",
		}
		if diff := cmp.Diff(want, got.Groups[1].Tags); diff != "" {
			l.Errorf("tags (-want +got):\n%s", diff)
		}

		_, err := l.api.AddTags(l.ctx, &elbv2.AddTagsInput{ResourceArns: []string{got.Groups[0].ARN}, Tags: []types.Tag{{Key: new("interlock:format"), Value: new("2")}}})
		l.must(err)
		l.refuses(shop(), `has tags of format "2"`)
	})
}
