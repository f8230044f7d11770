package classic_test

import (
	"errors"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func TestAFrontendWithoutItsRecordIsPointedOnceTheEdgeHasItsNewRouting(t *testing.T) {
	t.Parallel()
	unpoint := func(env *scenario.Env) error {
		return env.Azure.Delete(groupID + "/providers/Microsoft.Network/dnsZones/example.com/CNAME/www")
	}
	moved := rule("all", "/*", "next")
	for name, c := range map[string]struct{ before, after classic.Spec }{
		"its rule changes":       {door(plain("www")), door(plain("www"), pool("next"), moved)},
		"its HTTPS goes off too": {door(vaulted("www")), door(plain("www"), pool("next"), moved)},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, scenario.Scenario{Before: c.before, After: c.after, Drift: unpoint, NoStops: true})
		})
	}
}

func TestASavedPlanDoesNotUndoALaterEditInTheWriteThatItShares(t *testing.T) {
	inLab(t, azuresim.Options{ClassicOpen: true}, func(l *lab) {
		l.apply(door(timeout(30)))
		saved := l.plan(door(timeout(40), pool("api")))
		l.apply(door(timeout(90)))
		if _, err := l.stack().Apply(l.Context(), saved, nil); !errors.As(err, new(*interlock.StalePlanError)) {
			l.Errorf("error = %v, want a stale plan", err)
		}
	})
}
