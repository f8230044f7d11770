package scenario

import (
	"slices"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/sim"
)

// Tally counts what scenarios have tried.
type Tally struct {
	// Transitions counts the changes that were made in one go. Of those, Hazardous had a hazard
	// about traffic, and in Harmed some request did meet it.
	Transitions, Hazardous, Harmed int
	// Stops counts the runs that were killed, cancelled or cut short, and then followed up.
	Stops int
	// Refused counts the changes, and the ways on from a crash, that ended in a refusal which [Scenario.Refusable] expects.
	Refused int
	// Faults counts those that were injected, and Probes the requests that the oracle sent.
	Faults, Probes int
	// Watched counts the distinct requests of the hazardous changes, and Excused those that a hazard would excuse.
	Watched, Excused int
}

// Add counts another in.
func (t *Tally) Add(other Tally) {
	t.Transitions, t.Hazardous, t.Harmed = t.Transitions+other.Transitions, t.Hazardous+other.Hazardous, t.Harmed+other.Harmed
	t.Stops, t.Faults, t.Probes = t.Stops+other.Stops, t.Faults+other.Faults, t.Probes+other.Probes
	t.Watched, t.Excused, t.Refused = t.Watched+other.Watched, t.Excused+other.Excused, t.Refused+other.Refused
}

// count notes a change that was made in one go.
func (t *trial) count(traffic sim.Report) {
	t.tally.Transitions++
	if !slices.ContainsFunc(t.plan.Hazards, func(h interlock.Hazard) bool { return breaksTraffic(h.Kind) || h.Kind == interlock.Exposure }) {
		return
	}
	if t.tally.Hazardous++; len(traffic.Violations) > 0 {
		t.tally.Harmed++
	}
	for _, probe := range t.watched {
		t.tally.Watched++
		if t.covered(sim.Violation{Request: probe, Got: sim.Outcome{Kind: sim.Dropped}, New: t.want.World.Route(probe)}) {
			t.tally.Excused++
		}
	}
}
