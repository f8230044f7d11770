package sim_test

import (
	"testing"

	"github.com/interlock/interlock/sim"
)

func TestOracleOnDenials(t *testing.T) {
	served, dropped := sim.Outcome{Kind: sim.Served, Group: "app"}, sim.Outcome{Kind: sim.Dropped}
	denied := sim.Outcome{Kind: sim.Denied, Status: 403, Reason: "one rule"}
	for name, c := range map[string]struct {
		old, during, wanted sim.Outcome
		violations          int
	}{
		"denied in another way":  {denied, sim.Outcome{Kind: sim.Denied, Status: 429}, served, 0},
		"denied instead of lost": {dropped, denied, served, 0},
		"let through":            {denied, served, denied, 1},
		"shut out":               {served, denied, served, 1},
	} {
		answer := func(w *sim.World, o sim.Outcome) {
			e := w.Engine()
			e.Do(func() { e.Serve("example.test", func(sim.Request) []sim.Outcome { return []sim.Outcome{o} }) })
		}
		world, want := sim.NewWorld(), sim.NewWorld()
		answer(world, c.old)
		answer(want, c.wanted)
		oracle := world.Watch(want, []sim.Request{{Host: "example.test"}})
		answer(world, c.during)
		if got := oracle.Stop().Violations; len(got) != c.violations {
			t.Errorf("%s: got %v, want %d", name, got, c.violations)
		}
	}
}
