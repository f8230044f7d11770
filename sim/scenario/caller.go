package scenario

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
)

const recordTTL = time.Minute

// caller keeps the records that the stack does not, straight in the world's DNS.
type caller struct {
	env *Env
	// external has each host that a Spec leaves to the caller, by the name that probes use for it.
	external map[string]string

	mu      sync.Mutex
	targets pointers
	proofs  map[string]map[waiter][]string // by the record's name
}

// waiter is an object that asked for a proof.
type waiter struct {
	stack  string
	object interlock.ObjectID
}

// pointers maps hosts to their targets, or to "" for none.
type pointers map[string]string

// insist is for a target that serves the host, and offer for one that will do if none does.
func (p pointers) insist(host, target string) { p[host] = cmp.Or(target, p[host]) }
func (p pointers) offer(host, target string)  { p[host] = cmp.Or(p[host], target) }

func newCaller(env *Env) *caller {
	c := &caller{env: env, external: map[string]string{}, targets: pointers{}, proofs: map[string]map[waiter][]string{}}
	note := func(options provider.RecordOptions, hosts ...string) {
		for _, host := range hosts {
			if options.External {
				c.external[sample(host)] = hostname.Normal(host)
			}
		}
	}
	for _, side := range []provider.Spec{env.scenario.Before, env.scenario.After} {
		for _, spec := range specsOf[elb.Spec](side) {
			for _, b := range spec.LoadBalancers {
				note(b.Records, b.Hosts...)
			}
		}
		for _, d := range domainsOf(side) {
			note(d.Records, d.Host)
		}
	}
	return c
}

func domainsOf(side provider.Spec) (domains []frontdoor.Domain) {
	for _, spec := range doorSpecs(side) {
		for _, p := range spec.Profiles {
			domains = append(domains, p.Domains...)
		}
	}
	return domains
}

// keeps reports whether a host is the caller's to point: it is in no zone, or it is external
// and its zone has no record for it.
func (c *caller) keeps(host string) bool {
	if !c.env.scenario.inZone(host) {
		return true
	}
	declared, external := c.external[host]
	return external && !slices.ContainsFunc(c.env.records(), func(r record) bool { return r.Name == declared && r.isAddress() })
}

func (c *caller) point(hosts pointers) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		target := hosts[host]
		if target == c.targets[host] || !c.keeps(host) {
			continue
		}
		if c.targets[host] = target; target == "" {
			c.env.World.RemoveRecord(host)
		} else {
			c.env.World.SetCNAME(host, target, recordTTL)
		}
	}
}

func (c *caller) pointed() pointers {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.targets)
}

func (c *caller) cutover(_ context.Context, move elb.Move) error {
	moved := pointers{}
	for host, target := range c.pointed() {
		if target == worldName(move.From) {
			moved[host] = worldName(move.To)
		}
	}
	c.point(moved)
	return nil
}

// worldName is a balancer's DNS name, or what the world calls a gateway.
func worldName(a elb.Address) string { return cmp.Or(a.DNSName, strings.ToLower(a.ARN)) }

// apply runs the plan for a Spec, and creates the proofs that it asks for. A caller whose
// run has been stopped creates none, so the next run has to ask again.
func (c *caller) apply(ctx context.Context, stack *interlock.Stack, plan *interlock.Plan, spec provider.Spec, options interlock.ApplyOptions) (*interlock.Result, error) {
	options.AwaitRecords = true
	options.OnRecord = func(r interlock.NeededRecord) {
		if r.Proof && ctx.Err() == nil && (!c.env.scenario.NoProofs || !inBackground(spec, r.For)) {
			c.prove(waiter{plan.Stack, r.For}, r.Record)
		}
	}
	run, onEvent := transcript{plan: plan}, options.OnEvent
	options.OnEvent = func(e interlock.Event) {
		if run.events = append(run.events, e); onEvent != nil {
			onEvent(e)
		}
	}
	result, err := stack.Apply(ctx, plan, &options)
	for _, r := range result.Records {
		options.OnRecord(r)
	}
	run.err = err
	// A leak takes the error's place, or a run that was stopped would pass as pending.
	return result, cmp.Or(c.env.scenario.checkSecrets(run), err)
}

// inBackground reports whether an object is a domain that the run does not wait for.
func inBackground(side provider.Spec, id interlock.ObjectID) bool {
	short, _, _ := strings.Cut(string(id), "@")
	for name, spec := range specsOf[frontdoor.Spec](side) {
		for _, p := range spec.Profiles {
			for _, d := range p.Domains {
				if d.Background && strings.EqualFold(short, name+"/domain/"+p.Name+"/"+domainName(d)) {
					return true
				}
			}
		}
	}
	return false
}

// prove replaces what one waiter has at a name. A host and its wildcard share theirs.
func (c *caller) prove(w waiter, r dns.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.proofs[r.Name] == nil {
		c.proofs[r.Name] = map[waiter][]string{}
	}
	c.proofs[r.Name][w] = r.Values
	values := distinct(slices.Concat(slices.Collect(maps.Values(c.proofs[r.Name]))...))
	c.env.World.SetRecords(r.Name, sim.Record{Type: sim.RecordType(r.Type), Values: values, TTL: recordTTL})
}
