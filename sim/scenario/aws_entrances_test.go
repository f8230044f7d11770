package scenario

import (
	"context"
	"testing"

	"github.com/interlock/interlock/elb"
)

// renamed replaces a balancer, whose clients the runner then has to move.
func renamed(kind elb.BalancerType, l elb.Listener, port int) Scenario {
	spec := func(name string) elb.Spec {
		s := shop(port)
		s.TargetGroups[0].Protocol, l.Default = l.Protocol, elb.Forward("app")
		b := &s.LoadBalancers[0]
		b.Type, b.PhysicalName, b.Listeners = kind, name, []elb.Listener{l}
		return s
	}
	return Scenario{Before: spec("old"), After: spec("new"), NoStops: true}
}

func TestTheClientsOfEachTypeAreProbedAndMoved(t *testing.T) {
	forgotten := map[string]failing{}
	for name, s := range map[string]Scenario{
		"TCP":    renamed(elb.Network, elb.Listener{Port: 22}, 22),
		"UDP":    renamed(elb.Network, elb.Listener{Port: 53, Protocol: elb.UDP}, 53),
		"GENEVE": renamed(elb.Gateway, elb.Listener{}, 0),
	} {
		t.Run(name, func(t *testing.T) { Run(t, s) })
		s.ELB = func(*Env) elb.Options {
			return elb.Options{Cutover: func(context.Context, elb.Move) error { return nil }}
		}
		forgotten[name+" with a cutover that moves nobody"] = failing{s, "was dropped"}
	}
	expectFailures(t, forgotten)
}
