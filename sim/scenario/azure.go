package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

// azureCloud is a subscription with Front Doors.
type azureCloud struct {
	env           *Env
	before, after frontdoor.Spec
	// undrifted is what there was before Drift, and initial what there was after it.
	undrifted, initial resources
}

// frontDoorSpec returns nil for any other kind of Spec.
func frontDoorSpec(spec provider.Spec) *frontdoor.Spec {
	switch s := spec.(type) {
	case frontdoor.Spec:
		return &s
	case *frontdoor.Spec:
		return s
	}
	return nil
}

func newAzure(env *Env) *azureCloud {
	s := env.scenario
	options := s.Azure
	if options.GroupLabel == nil {
		options.GroupLabel = func(name string) string { return strings.TrimSuffix(strings.ToLower(name), stackMark) }
	}
	env.Azure = azuresim.New(env.World, &options)
	return &azureCloud{env: env, before: *cmp.Or(frontDoorSpec(s.Before), &frontdoor.Spec{}), after: *frontDoorSpec(s.After)}
}

func (c *azureCloud) provider() provider.Provider {
	options := c.env.scenario.FrontDoor
	options.Client = c.env.Azure.ClientOptions()
	return frontdoor.NewProvider(azuresim.Subscription, azuresim.ResourceGroup, c.env.Azure.Credential(), &options)
}

func (c *azureCloud) beforeDrift(*interlock.Result) { c.undrifted = c.inventory() }

// afterDrift points each host at the endpoint that serves it, or else at the one that will.
func (c *azureCloud) afterDrift(want cloud) {
	c.initial = c.inventory()
	wanted := want.(*azureCloud).inventory()
	now, later := c.initial.targets(), wanted.targets()
	for _, host := range c.customHosts(wanted) {
		c.env.point(host, cmp.Or(now.of(host), later.of(host)))
	}
}

func (c *azureCloud) pointAfter(*interlock.Result) {
	inventory := c.inventory()
	targets := inventory.targets()
	for _, host := range c.customHosts(inventory) {
		c.env.point(host, targets.of(host))
	}
}

func (c *azureCloud) covers(h interlock.Hazard, v sim.Violation, target string) bool {
	hosts, host := lowered(h.Hosts), strings.ToLower(v.Request.Host)
	named := matchesAny(hosts, host) || h.Kind == interlock.AddressLoss && matchesAny(hosts, target)
	if !named || !matchesAny(lowered(h.Paths), strings.ToLower(cmp.Or(v.Request.Path, "/"))) {
		return false
	}
	gotThrough := func(o sim.Outcome) bool { return o.Kind != sim.Dropped && o.Kind != sim.Denied }
	allowed := slices.Concat(v.Old, v.New)
	lostDenial := gotThrough(v.Got) && slices.ContainsFunc(allowed, func(o sim.Outcome) bool { return o.Kind == sim.Denied })
	switch h.Kind {
	case interlock.Exposure:
		return lostDenial
	case interlock.TrafficGap, interlock.Outage, interlock.AddressLoss:
		// These do not let in a request that gets through neither before nor after.
		return !lostDenial || slices.ContainsFunc(allowed, gotThrough)
	}
	return false
}

func lowered(texts []string) (lower []string) {
	for _, text := range texts {
		lower = append(lower, strings.ToLower(text))
	}
	return lower
}

func (c *azureCloud) writes() (writes []write) {
	for _, call := range c.env.Azure.Calls() {
		if call.Write {
			writes = append(writes, write{call, call.Code == "", call.Refusal == azuresim.Rejected, func(o *Outcome) { o.AzureWrites = append(o.AzureWrites, call) }})
		}
	}
	return writes
}

func (c *azureCloud) intercept(decide func(fmt.Stringer, bool) fault) func() {
	faults := map[fault]azuresim.Fault{loseReply: azuresim.LoseReply(), cutConnection: azuresim.CutConnection()}
	c.env.Azure.Intercept(func(call azuresim.Call) azuresim.Fault { return faults[decide(call, call.Write)] })
	return func() { c.env.Azure.Intercept(nil) }
}

func (*azureCloud) readLag() time.Duration { return 0 }

func (c *azureCloud) endState(want cloud) (got, wanted []string, sameStrangers bool) {
	here, there := c.inventory(), want.(*azureCloud).inventory()
	got, theirsHere := c.describe(here, there)
	wanted, theirsThere := c.describe(there, there)
	return got, wanted, slices.Equal(theirsHere, theirsThere)
}

func (c *azureCloud) strangers() map[string]string {
	found := map[string]string{}
	for r := range maps.Values(c.inventory()) {
		if !r.ours {
			found[r.ID] = fmt.Sprintf("%+v", r.Resource)
		}
	}
	return found
}
