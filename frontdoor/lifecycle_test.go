package frontdoor_test

import (
	"testing"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/sim/scenario"
)

func TestAFullProfileIsCreated(t *testing.T) {
	run(t, scenario.Scenario{After: door(shop)})
}

func TestAFullProfileIsChangedAndDestroyed(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(door(shop))
		l.apply(door(shop, func(p *frontdoor.Profile) { p.OriginGroups[0].Origins[0].Weight, p.RuleSets[1].Rules = 7, nil }))
		l.carryOut(l.stack().PlanDestroy(l.ctx))
		l.wantInventory(nil)
	})
}
