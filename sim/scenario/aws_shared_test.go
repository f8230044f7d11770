package scenario

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
)

func addLandlord(env *Env) error {
	_, err := env.Apply(context.Background(), "landlord", shop(1, page("theirs", "/theirs/*", "theirs")))
	return err
}

// renting moves a rule for a host of its own to a new group, on another stack's listener.
func renting(t *testing.T) Scenario {
	var arn string
	synctest.Test(t, func(t *testing.T) {
		env, err := newEnv(&Scenario{After: shop(1), Setup: addLandlord})
		if err != nil {
			t.Fatal(err)
		}
		arn = env.AWS.Inventory().Balancers[0].Listeners[0].ARN
	})
	tenant := func(port int) elb.Spec {
		rule := elb.Rule{Name: "api", Hosts: []string{"api.example.com"}, Action: elb.Forward("app")}
		return elb.Spec{
			TargetGroups:    shop(port).TargetGroups,
			SharedListeners: []elb.SharedListener{{ARN: arn, FirstPriority: 40000, LastPriority: 40100, Rules: []elb.Rule{rule}}},
		}
	}
	return Scenario{Before: tenant(2), After: tenant(3), Setup: addLandlord, ELB: func(env *Env) elb.Options {
		if len(env.AWS.Inventory().Balancers) == 0 { // the landlord's own run
			return elb.Options{}
		}
		return elb.Options{SharedListeners: []string{arn}}
	}}
}

func TestAChangeOnASharedListenerPasses(t *testing.T) { Run(t, renting(t)) }

func TestASharedListenerIsProbedAndCompared(t *testing.T) {
	early, orphan := renting(t), renting(t)
	early.Wrap, orphan.Wrap = skipping("await-health", provider.Wanted), skipping("delete", provider.Retiring)
	orphan.After = elb.Spec{TargetGroups: shop(2).TargetGroups}
	expectFailures(t, map[string]failing{
		"no wait for health": {early, "GET http://api.example.com/ was dropped"},
		"an orphan":          {orphan, "end state: unwanted rule"},
	})
}
