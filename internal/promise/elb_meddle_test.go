package promise

import (
	"context"
	"math/rand/v2"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim/scenario"
)

// meddleWithELB edits or deletes one of the stack's objects. AWS may refuse either.
func meddleWithELB(env *scenario.Env, random *rand.Rand) {
	api, inventory := elbv2.NewFromConfig(env.AWS.Config()), env.AWS.Inventory()
	ours := func(tags map[string]string) bool { return tags["interlock:stack"] == scenario.StackName }
	teapot := []types.Action{{Type: types.ActionTypeEnumFixedResponse, FixedResponseConfig: &types.FixedResponseActionConfig{StatusCode: new("418")}}}
	var edits []func()
	for _, b := range inventory.Balancers {
		if !ours(b.Tags) {
			continue
		}
		edits = append(edits, calling(api.DeleteLoadBalancer, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: &b.ARN}))
		for _, l := range b.Listeners {
			edits = append(edits,
				calling(api.DeleteListener, &elbv2.DeleteListenerInput{ListenerArn: &l.ARN}),
				calling(api.ModifyListener, &elbv2.ModifyListenerInput{ListenerArn: &l.ARN, DefaultActions: teapot}))
			for _, r := range l.Rules {
				edits = append(edits,
					calling(api.DeleteRule, &elbv2.DeleteRuleInput{RuleArn: &r.ARN}),
					calling(api.ModifyRule, &elbv2.ModifyRuleInput{RuleArn: &r.ARN, Actions: teapot}),
					calling(api.SetRulePriorities, &elbv2.SetRulePrioritiesInput{RulePriorities: []types.RulePriorityPair{{RuleArn: &r.ARN, Priority: new(int32(777))}}}))
			}
		}
	}
	for _, g := range inventory.Groups {
		if ours(g.Tags) {
			edits = append(edits,
				calling(api.DeleteTargetGroup, &elbv2.DeleteTargetGroupInput{TargetGroupArn: &g.ARN}),
				calling(api.ModifyTargetGroup, &elbv2.ModifyTargetGroupInput{TargetGroupArn: &g.ARN, UnhealthyThresholdCount: new(int32(7))}),
				calling(api.RegisterTargets, &elbv2.RegisterTargetsInput{TargetGroupArn: &g.ARN, Targets: []types.TargetDescription{{Id: new("10.0.9.9")}}}))
		}
	}
	if len(edits) > 0 {
		edits[random.IntN(len(edits))]()
	}
}

func calling[In, Out any](method func(context.Context, *In, ...func(*elbv2.Options)) (*Out, error), in *In) func() {
	return func() { _, _ = method(context.Background(), in) }
}
