package interlock_test

import (
	"context"
	"slices"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

// chain has top use middle, in the other provider, and middle use the base.
func chain(base thing) []provider.Spec {
	base.Name = "base"
	return []provider.Spec{
		things(thing{Name: "top", Value: idOf("middle").In("other")}, base),
		spec{Provider: "other", Things: []thing{{Name: "middle", Value: idOf("base")}}},
	}
}

func TestReferencesOrderCreationReplacementAndDestruction(t *testing.T) {
	inLab(t, func(l *lab) {
		other := l.addMemory("other")
		l.wantText(l.plan(chain(thing{})...), "Value: id of mem/thing/base (known after apply)")
		result := l.converge(chain(thing{Slow: true})...)
		l.wantSteps("create base", "await base", "create middle", "create top")
		equal(l, "top's value", l.mem.find("top").value, result.Output(idOf("middle").In("other")))

		result = l.converge(chain(thing{Size: "large", Slow: true})...)
		l.wantSteps("create base", "await base", "update middle", "delete base")
		equal(l, "middle's value", other.find("middle").value, l.mem.find("base").id)
		equal(l, "former generations", len(result.Former(idOf("base"))), 0)

		result = l.apply(l.saved(l.stack().PlanDestroy(l.ctx)))
		l.wantSteps("delete top", "delete middle", "delete base")
		equal(l, "outputs", len(result.Outputs), 0)
	})
}

func TestAReferenceFollowsTheTrafficThroughHolds(t *testing.T) {
	inLab(t, func(l *lab) {
		other := l.addMemory("other")
		l.given(chain(thing{})...)
		old := l.mem.find("base").id

		result := l.converge(chain(thing{Size: "large", Hold: graph.HoldBeforeShift})...)
		l.wantSteps("create base")
		successor := result.Output(idOf("base"))
		equal(l, "value before the shift", other.find("middle").value, old)
		if former := result.Former(idOf("base")); successor == old || !slices.Equal(former, []string{old}) {
			l.Errorf("output = %s and former = %v, want both generations", successor, former)
		}

		l.converge(chain(thing{Size: "large", Hold: graph.HoldBeforeRetire})...)
		l.wantSteps("update middle")
		equal(l, "value after the shift", other.find("middle").value, successor)

		l.converge(chain(thing{})...)
		l.wantSteps("update middle", "delete base")
		equal(l, "value after the rollback", other.find("middle").value, old)
	})
}

func TestAReferenceCycleIsRefusedWithItsSteps(t *testing.T) {
	inLab(t, func(l *lab) {
		l.addMemory("other")
		err := l.planError(chain(thing{Value: idOf("top")})...)
		refusal := as[*graph.RefusalError](l, err)
		equal(l, "kind", refusal.Kind, graph.Cycle)
		equal(l, "links", len(refusal.Links), 3)
		l.wantText(err, "mem/thing/top", "other/thing/middle", "mem/thing/base")
	})
}

func TestALiteralCopyOfAnOutputKeepsItsSourceAlive(t *testing.T) {
	inLab(t, func(l *lab) {
		l.given(things(thing{Name: "base"}, thing{Name: "top", Value: idOf("base")}))
		err := l.planError(things(thing{Name: "top", Value: provider.Literal(l.mem.find("base").id)}))
		equal(l, "kind", as[*graph.RefusalError](l, err).Kind, graph.Unmet)
	})
}

func TestAStackSpansRegionsWithReferencesIntoEach(t *testing.T) {
	inLab(t, func(l *lab) {
		east := l.addAWS(nil, &elb.Options{Name: "east"})
		west := l.addAWS(&awssim.Options{Region: "us-west-2"}, &elb.Options{Name: "west"})
		inEast, inWest := shop(), shop()
		inEast.Provider, inWest.Provider = "east", "west"
		records := things(thing{Name: "e", Value: elb.DNSName("web").In("east")}, thing{Name: "w", Value: elb.DNSName("web").In("west")})
		l.wantProblems(l.planError(inEast, inWest, things(thing{Name: "e", Value: elb.DNSName("web")})), "Things[0].Value")

		l.converge(inEast, inWest, records)
		eastName := east.Inventory().Balancers[0].DNSName
		equal(l, "east record", l.mem.find("e").value, eastName)
		equal(l, "west record", l.mem.find("w").value, west.Inventory().Balancers[0].DNSName)

		inWest.LoadBalancers[0].Scheme = elb.InternetFacing
		before := len(writes(east))
		plan := l.plan(inEast, inWest, records)
		l.failAt("update w")
		l.ends(interlock.Failed, plan, interlock.AddressLoss)
		equal(l, "balancers while the record has not moved", len(west.Inventory().Balancers), 2)
		l.failAt()
		l.apply(plan, interlock.AddressLoss)
		equal(l, "balancers once it has", len(west.Inventory().Balancers), 1)
		equal(l, "west record", l.mem.find("w").value, west.Inventory().Balancers[0].DNSName)
		equal(l, "writes in the other region", len(writes(east)), before)

		l.apply(l.saved(l.stack().PlanDestroy(l.ctx)))
		for _, left := range []awssim.Inventory{east.Inventory(), west.Inventory()} {
			equal(l, "objects after PlanDestroy", len(left.Balancers)+len(left.Groups), 0)
		}
	})
}

func TestAListenerTakesItsCertificateFromAnotherProvider(t *testing.T) {
	inLab(t, func(l *lab) {
		cloud := l.addAWS(nil, nil)
		first, second := cloud.AddCertificate("shop.example"), cloud.AddCertificate("www.shop.example")
		l.mem.nextIDs = []string{first, second}
		secure := shop()
		listener := &secure.LoadBalancers[0].Listeners[0]
		listener.Port, listener.Certificate = 443, idOf("certificate")
		inUse := func() string { return cloud.Inventory().Balancers[0].Listeners[0].Certificate }

		l.converge(secure, things(thing{Name: "certificate", Slow: true}))
		equal(l, "certificate", inUse(), first)

		l.journal.take()
		atDelete := ""
		l.mem.onStep = func(_ context.Context, _ provider.Env, step string) error {
			if step == "delete certificate" {
				atDelete = inUse()
			}
			return nil
		}
		l.converge(secure, things(thing{Name: "certificate", Size: "large", Slow: true}))
		equal(l, "certificate when the old one is deleted", atDelete, second)
	})
}
