package scenario

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	recordTTL = time.Minute
	tagPrefix = "interlock:"
	stackTag  = tagPrefix + "stack"
	nameTag   = tagPrefix + "name"
)

var everyHazard = interlock.Allow(interlock.TrafficGap, interlock.Outage, interlock.AddressLoss, interlock.Exposure, interlock.Takeover, interlock.MassDelete)

// Env is a simulated world with the cloud of the scenario's After, and the DNS
// records that the stack's caller keeps in it.
type Env struct {
	World *sim.World
	// AWS is nil in a scenario for Front Door, and Azure in any other.
	AWS   *awssim.Cloud
	Azure *azuresim.Cloud

	cloud    cloud
	scenario *Scenario
	mu       sync.Mutex
	records  map[string]string // host to target
}

func newEnv(s *Scenario) (*Env, error) {
	env := &Env{World: sim.NewWorld(), scenario: s, records: map[string]string{}}
	if frontDoorSpec(s.After) != nil {
		env.cloud = newAzure(env)
	} else {
		env.cloud = newAWS(env)
	}
	if s.Setup != nil {
		if err := s.Setup(env); err != nil {
			return nil, fmt.Errorf("running Setup: %w", err)
		}
		env.World.Settle()
	}
	return env, nil
}

// Stack returns a new stack of that name, as another process would make it.
func (e *Env) Stack(name string) (*interlock.Stack, error) {
	p := e.cloud.provider()
	if e.scenario.tamper != nil {
		p = e.scenario.tamper(p)
	}
	return interlock.New(interlock.Config{Name: name, Providers: []provider.Provider{p}})
}

// Apply brings the stack of that name to a Spec with every hazard allowed, and lets the world settle.
func (e *Env) Apply(ctx context.Context, name string, spec provider.Spec) (*interlock.Result, error) {
	stack, err := e.Stack(name)
	if err != nil {
		return nil, err
	}
	plan, err := stack.Plan(ctx, spec)
	if err != nil {
		return nil, err
	}
	result, err := stack.Apply(ctx, plan, &interlock.ApplyOptions{Allow: everyHazard})
	e.World.Settle()
	return result, err
}

func (e *Env) point(host, target string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if target == "" {
		delete(e.records, host)
		e.World.RemoveRecord(host)
	} else if e.records[host] != target {
		e.records[host] = target
		e.World.SetCNAME(host, target, recordTTL)
	}
}
