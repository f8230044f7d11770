// Package scenario tests a change from one declaration to another on the
// simulators. A test names the Specs before and after, and the hazards to expect.
// Both Specs are of package elb, or both of package frontdoor.
//
// [Run] checks that
//
//   - the plan has exactly those hazards,
//   - at every change of the data plane, every probe goes where it went before or
//     where the new Specs send it, except for the requests that a hazard names,
//   - the cloud refuses no write for its order or content, at once or in its operation,
//   - the end state is that of a second world, built from the new Specs alone, so
//     nothing is missing or orphaned (a held stack is meant to differ, and is passed over),
//   - objects that the stack does not own are unchanged, and
//   - the next plan is empty.
//
// It then does the same for each write in turn, with the run killed there and the
// saved plan applied again by a new stack, while any operation that the killed run
// started is still going. All of it runs in virtual time.
package scenario

import (
	"testing"
	"testing/synctest"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
)

// StackName is the name of the stack under test.
const StackName = "shop"

// Scenario is one change. Only After is required.
type Scenario struct {
	// Before is applied first, with every hazard allowed. Nil means an empty account.
	Before, After provider.Spec
	// Hazards lists every hazard that the plan must have, with objects in their short
	// form. An entry with no object stands for one or more of its kind.
	Hazards []interlock.Allowance

	// Probes adds to those that are made from the hosts, ports and paths of both Specs.
	// A balancer named web in either is also reached as web.example.com. A Front Door
	// is reached by its custom hosts, which point at their endpoints from the start, and
	// by its endpoints' own.
	Probes []sim.Request
	// NoCutover leaves DNS as it is when a balancer is replaced. By default the
	// provider has a cutover function that moves the probes' host names.
	NoCutover bool
	// NoStops runs the change only once, from end to end.
	NoStops bool

	// AWS or Azure configures the simulator.
	AWS   awssim.Options
	Azure azuresim.Options
	// FrontDoor configures that provider. Its Client is always the simulator's.
	FrontDoor frontdoor.Options
	// Setup prepares each world, the second one too, before anything is applied.
	Setup func(*Env) error
	// Drift changes the world under test behind the stack's back, after Before.
	Drift func(*Env) error
	// Check makes further assertions about the run that was not stopped.
	Check func(*testing.T, *Outcome)

	// tamper lets this package's tests break the provider, to see the checks fail.
	tamper func(provider.Provider) provider.Provider
}

// Outcome is what a run did.
type Outcome struct {
	*Env
	Plan   *interlock.Plan
	Result *interlock.Result
	// Writes or AzureWrites lists the writes that took effect, in order.
	Writes      []awssim.Call
	AzureWrites []azuresim.Call
	// Traffic includes the violations that hazards cover.
	Traffic sim.Report
}

// Run runs the scenario, and fails the test at the first run that breaks a check.
func Run(t *testing.T, s Scenario) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		r, err := newRunner(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := r.run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if s.Check != nil {
			s.Check(t, outcome)
		}
		if !s.NoStops && !t.Failed() {
			stops, err := r.runStopped(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("stopped and resumed at %d writes", stops)
		}
	})
}
