package elb_test

import (
	"context"
	"errors"
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/scenario"
)

// deployed starts with all requests on the first group, and leaves the weights to a deployer.
func deployed(first string, idle ...string) elb.Spec {
	shares := []elb.Share{elb.Weight(first, 100)}
	for _, name := range idle {
		shares = append(shares, elb.Weight(name, 0))
	}
	a := elb.Split(shares...)
	a.Forward.ExternalWeights = true
	return web(a)
}

// deploy gives all requests to the first group, and takes out those that it does not name.
func (l *lab) deploy(built *interlock.Result, names ...string) error {
	var groups []types.TargetGroupTuple
	for i, name := range names {
		groups = append(groups, types.TargetGroupTuple{TargetGroupArn: new(built.Output(elb.TargetGroupARN(name))), Weight: new(int32(1 - min(i, 1)))})
	}
	_, err := l.api.ModifyListener(l.ctx, &elbv2.ModifyListenerInput{
		ListenerArn:    new(built.Output(elb.ListenerARN("web", 80))),
		DefaultActions: []types.Action{{Type: types.ActionTypeEnumForward, ForwardConfig: &types.ForwardActionConfig{TargetGroups: groups}}},
	})
	return err
}

func TestADeployersWeightsAreLeftAlone(t *testing.T) {
	t.Parallel()
	all := func() elb.Spec { return deployed("blue", "green", "canary") }
	for name, c := range map[string]struct {
		live   []string
		next   elb.Spec
		groups int
	}{
		"as the balancer is replaced":   {[]string{"green"}, edit(all(), public, func(s *elb.Spec) { s.LoadBalancers[0].Listeners[0].Rules = []elb.Rule{path("gone", "/gone", notFound)} }), 1},
		"as an idle group leaves":       {[]string{"green", "blue", "canary"}, deployed("blue", "green"), 2},
		"as one that is out is renamed": {[]string{"green"}, edit(deployed("blue", "green", "trial"), func(s *elb.Spec) { s.TargetGroups[2].RenamedFrom = "canary" }), 1},
		"as another joins":              {[]string{"green"}, deployed("blue", "green", "canary", "next"), 2},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, nil, func(l *lab) {
				built, _ := l.withDNS(all())
				l.must(l.deploy(built, c.live...))
				l.world.Settle()
				if plan := l.plan(all()); !plan.Empty() {
					t.Error(plan)
				}
				defer l.watch()()
				l.stumble(c.next)
				if groups := l.cloud.Inventory().Balancers[0].Listeners[0].Default.Groups; len(groups) != c.groups {
					t.Errorf("the forward has %v", groups)
				}
				l.serves(shopURL, address("green")+":8080")
			})
		})
	}
}

func TestAGroupThatIsNewToADeployerIsAttached(t *testing.T) {
	run(t, scenario.Scenario{Before: web(elb.Forward("blue")), After: edit(deployed("blue", "green"), registered), Check: func(t *testing.T, o *scenario.Outcome) {
		if err := o.AWS.AddService("green", task).Attach(o.Result.Output(elb.TargetGroupARN("green"))); err != nil {
			t.Error(err)
		}
	}})
}

func TestADeploymentDuringARunIsNotUndone(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		built, _ := l.withDNS(deployed("blue", "green"))
		ecs := l.cloud.AddService("blue", task)
		l.options.Handover = func(_ context.Context, change elb.GroupChange) error {
			return errors.Join(l.deploy(built, "green", "blue"), ecs.Attach(change.To))
		}
		next := edit(deployed("blue", "green"), otherPort, func(s *elb.Spec) { s.TargetGroups[0].Targets, s.TargetGroups[0].ExternalTargets = nil, true })
		_, err := l.try(l.plan(next))
		if wantText(t, err, "a deployer has changed its weights"); !errors.Is(err, interlock.ErrPending) {
			t.Errorf("the run is not pending: %v", err)
		}
		l.apply(next)
		l.serves(shopURL, address("green")+":8080")
	})
}

func TestADeployersForwardIsNeverPaused(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		pinned := func() elb.Spec {
			return edit(deployed("blue", "green"), func(s *elb.Spec) { s.TargetGroups[0].PhysicalName = "pinned" })
		}
		l.apply(pinned())
		l.refuses(edit(pinned(), otherPort), "the deployer's weights would be lost")
	})
}
