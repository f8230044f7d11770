// Package scenario tests a change from one declaration to another on the
// simulators. A test names the Specs before and after, and the hazards to expect.
// A Spec is of package elb, frontdoor or classic, or is several of them [Together].
//
// [Run] checks that
//
//   - the plan has exactly those hazards,
//   - at every change of the data plane, every probe goes where it went before or
//     where the new Specs send it, except for the requests that a hazard names,
//   - no cloud or zone refuses a write for its order or content, at once or in its operation,
//   - the end state is that of a second world, built from the new Specs alone, so no object,
//     record or marker is missing or orphaned (a held stack is meant to differ, and is passed over),
//   - no record ever points at a balancer or endpoint that the run has deleted, but for
//     another owner's that an AddressLoss warns of,
//   - no validation record of ACM's is changed or removed,
//   - objects and records that the stack does not own are unchanged,
//   - no secret shows in the plan's text or JSON, an event or the error,
//   - the stack makes no call that the policies in docs/permissions lack, and its plans none that
//     those for plans lack, and
//   - the next plan is empty.
//
// It then does the same for each write in turn, with the run killed there and the
// saved plan applied again by a new stack, while any operation that the killed run
// started is still going. Stopping must not cost an extra certificate. All of it runs
// in virtual time.
//
// The stack points the hosts in [Scenario.Zones]. For any other, and for one that a Spec
// declares external, the runner is the stack's caller: it points the host, and creates the
// records that certificates wait for. It removes the record of a classic frontend that is to go.
package scenario

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
)

// StackName is the name of the stack under test.
const StackName = "shop"

// Scenario is one change. Only After is required.
type Scenario struct {
	// Before is applied first, with every hazard allowed. Nil means an empty account. The
	// stack has each provider that either side names, with an empty Spec where one lacks it.
	Before, After provider.Spec
	// Earlier are applied before Before, in order, so that the world has a history. Their hosts
	// must be in Zones, as must those of Third.
	Earlier []provider.Spec
	// AnyHazard takes the plan's hazards as they are. Each still excuses only its own requests.
	AnyHazard bool
	// Refusable, if set, matches the refusals that random Specs may rightly meet. [Try] counts a plan
	// that meets one, and does not fail. The saved plan of a stopped run is never refusable.
	Refusable *regexp.Regexp
	// Hazards lists every hazard that the plan must have, with objects in their short
	// form. An entry with no object stands for one or more of its kind.
	Hazards []interlock.Allowance

	// Secrets has the values of those that the Specs name. SecretsBefore, if set, takes its
	// place while Before is applied.
	Secrets, SecretsBefore map[provider.Secret]string

	// Zones are given to the stack.
	Zones []Zone
	// Regions has the region of an elb provider, by its name. The default is that of AWS.
	Regions map[string]string

	// Probes adds to those that are made from the hosts, listeners and rules of both Specs.
	// A balancer is reached by its Hosts, and through any Front Door that refers to it. One
	// named web that has neither is reached as web.example.com (or web.elb.test, after its
	// provider, if that is taken or in a zone). A shared listener is reached by its balancer's DNS
	// name, and by the hosts of the stack's rules. A Front Door is reached by its endpoints' own
	// hosts and by its custom ones, which the runner points from the start.
	Probes []sim.Request
	// NoCutover leaves DNS as it is when a balancer is replaced. By default a provider
	// has a cutover function if the runner points a host at one of its balancers.
	NoCutover bool
	// NoProofs creates no record for a domain that validates in the background.
	NoProofs bool

	// NoStops leaves out the runs that are killed at each write. The flag -short leaves
	// out these and the next two kinds.
	NoStops bool
	// StopInWaits adds a run for each wait, which is cancelled halfway through it and
	// finished by a new stack.
	StopInWaits bool
	// ShortRuns, if set, also makes the change in a series of runs that are each cancelled
	// after that long. It fails if they take over three times as long as one run and one of theirs.
	ShortRuns time.Duration
	// Crashes, if set, kills a run both before and after each write, in the place of the usual
	// stops. What follows is the saved plan, or a new plan for Before or for Third, if that is set.
	Crashes Crashes
	Third   provider.Spec
	// Mishaps is how many times to make the change under seeded faults: throttling, 5xx, lost
	// replies, timeouts, failed operations, denials and expired tokens. Each run must converge, or
	// name the step and the cause, and then converge without them. It also denies each read of the plan.
	Mishaps int
	// Meddle, if set, is called once in some of those runs, to change the stack's objects behind its back.
	Meddle func(*Env, *rand.Rand)

	// AWS and Azure configure the simulators. All regions have the same options.
	AWS   awssim.Options
	Azure azuresim.Options
	// ELB configures each elb provider that is made, in either world. The runner sets Name, and
	// Cutover unless it is set.
	ELB func(*Env) elb.Options
	// FrontDoor and Classic configure those providers. Name is always the Spec's, and Client the simulator's.
	FrontDoor frontdoor.Options
	Classic   classic.Options
	// Setup prepares each world, the second one too, before anything is applied.
	Setup func(*Env) error
	// Drift changes the world under test behind the stack's back, after Before.
	Drift func(*Env) error
	// Check makes further assertions about the run that was not stopped.
	Check func(*testing.T, *Outcome)

	// Wrap replaces each provider of the world under test, as with a broken one to see a check fail.
	Wrap func(provider.Provider) provider.Provider

	interrupted *interruption
}

// all lists every Spec that the world may be brought to.
func (s *Scenario) all() []provider.Spec {
	all := slices.Concat(s.Earlier, []provider.Spec{s.Before, s.After, s.Third})
	if s.interrupted != nil {
		all = append(all, s.interrupted.spec)
	}
	return all
}

// Outcome is what a run did.
type Outcome struct {
	*Env
	Plan   *interlock.Plan
	Result *interlock.Result
	// AWSWrites and AzureWrites list the writes that took effect, in order: those of all
	// regions, and those for certificates and zones too.
	AWSWrites   []awssim.Call
	AzureWrites []azuresim.Call
	// Traffic includes the violations that hazards cover.
	Traffic sim.Report
}

// Run runs the scenario, and fails the test at the first run that breaks a check.
func Run(t *testing.T, s Scenario) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		r, outcome, err := runOnce(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		if s.Check != nil {
			s.Check(t, outcome)
			if err := outcome.calls.Check(); err != nil {
				t.Error(err)
			}
		}
		for _, series := range r.series() {
			if t.Failed() || testing.Short() {
				return
			}
			n, err := series.run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			t.Logf(series.summary, n)
		}
	})
}

// Try is Run for a property test, and returns the first broken check as an error. Call it inside
// a testing/synctest bubble. It ignores Check and -short.
func Try(ctx context.Context, s Scenario) (Tally, error) {
	r, _, err := runOnce(ctx, s)
	if errors.Is(err, errRefused) {
		return Tally{Refused: 1}, nil
	} else if err != nil {
		return Tally{}, err
	}
	for _, series := range r.series() {
		n, err := series.run(ctx)
		if *series.count += n; err != nil {
			return *r.tally, err
		}
	}
	return *r.tally, nil
}

func runOnce(ctx context.Context, s Scenario) (*runner, *Outcome, error) {
	r, err := newRunner(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	outcome, err := r.run(ctx)
	return r, outcome, err
}
