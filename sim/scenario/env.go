package scenario

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

const (
	recordTTL = time.Minute
	stackTag  = "interlock:stack"
	nameTag   = "interlock:name"
)

var everyHazard = interlock.Allow(interlock.TrafficGap, interlock.Outage, interlock.AddressLoss, interlock.Exposure, interlock.Takeover, interlock.MassDelete)

// Env is a simulated world with one AWS account, and the DNS records that the
// stack's caller keeps in it.
type Env struct {
	World *sim.World
	AWS   *awssim.Cloud

	scenario *Scenario
	mu       sync.Mutex
	records  map[string]string // host to target
}

func newEnv(s *Scenario) (*Env, error) {
	options := s.AWS
	options.GroupLabelTag = nameTag
	world := sim.NewWorld()
	env := &Env{World: world, AWS: awssim.New(world, &options), scenario: s, records: map[string]string{}}
	if s.Setup != nil {
		if err := s.Setup(env); err != nil {
			return nil, fmt.Errorf("running Setup: %w", err)
		}
		world.Settle()
	}
	return env, nil
}

// Stack returns a new stack of that name, as another process would make it.
func (e *Env) Stack(name string) (*interlock.Stack, error) {
	var options elb.Options
	if !e.scenario.NoCutover {
		options.Cutover = e.cutover
	}
	var p provider.Provider = elb.NewProvider(e.AWS.Config(), &options)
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

func (e *Env) cutover(_ context.Context, move elb.Move) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for host, target := range e.records {
		if target == move.From.DNSName {
			e.records[host] = move.To.DNSName
			e.World.SetCNAME(host, move.To.DNSName, recordTTL)
		}
	}
	return nil
}
