package records

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// route builds the path of a host's record, a step at a time.
type route struct {
	*Planner
	*slot
	id    graph.ID
	steps []provider.Step
	// at is where clients go after the steps so far, and own says that this is by the
	// host's own record and not a wildcard's.
	at  []dns.Record
	own bool
	// resolving says that others can connect to the host.
	resolving bool
	// from has the digests of the stack's targets that caches may hold besides.
	from []string
	// standsFor has the hosts without a record that others reach through this wildcard.
	standsFor []string
	// wanted is what the record needs once it has the declared target.
	wanted []graph.Need
}

func (p *Planner) newRoute(id graph.ID, s *slot) *route {
	r := &route{Planner: p, slot: s, id: id, at: s.mine(), own: len(s.mine()) > 0, from: s.timers.from}
	if !r.own {
		for _, wild := range s.in.wildcardOver(s.name) {
			wild.Name, wild.Marker = s.name, ""
			r.at = append(r.at, wild)
		}
	}
	r.resolving, r.standsFor = len(r.at) > 0, p.behind[s]
	return r
}

// facts keeps each leaving target that clients can still reach. A target that stays is not
// needed: it may be changing, and waits for the hosts that it loses by [Zones.Pointers].
func (r *route) facts() graph.Facts {
	facts := needs(r.wanted)
	reached := slices.Clone(r.from)
	for _, record := range r.at {
		reached = append(reached, digest(targetOf(record)))
	}
	for _, text := range asSet(reached) {
		for _, target := range r.targets[text] {
			if target.Leaving {
				facts.Needs = append(facts.Needs, graph.Need{Condition: provider.Usable(target.ID)})
			}
		}
	}
	if r.resolving {
		facts = facts.With(r.reachable())
	}
	if r.own {
		facts.Gives = append(facts.Gives, hasOwnRecord(r.name))
	}
	return facts
}

func (r *route) reachable() graph.Facts {
	facts := gives(resolves(r.name))
	for _, host := range r.standsFor {
		facts.Gives = append(facts.Gives, resolves(host))
	}
	return facts
}

// formers has the digests of the stack's own targets that clients go to.
func (r *route) formers() (targets []string) {
	for _, old := range r.at {
		if text := digest(targetOf(old)); len(r.targets[text]) > 0 || r.asked[text] {
			targets = append(targets, text)
		}
	}
	return targets
}

func (r *route) add(name string, step provider.Step) *provider.Step {
	step.Name, step.Facts = name, step.With(r.facts())
	r.steps = append(r.steps, step)
	return &r.steps[len(r.steps)-1]
}

func (r *route) hazard(kind graph.HazardKind, reason string) []graph.Hazard {
	return []graph.Hazard{{Kind: kind, Objects: []graph.ID{r.id}, Hosts: []string{r.name}, Reason: reason}}
}

func (p *Planner) describeAddress(o provider.Object, s *slot) provider.Object {
	r, a := p.newRoute(o.ID, s), p.addresses[s]
	o.Live = r.facts()
	done := gives(settled(s.name)).With(r.reachable())
	var fallback []provider.Step
	switch {
	case p.holding(s.name) != s.in:
		return r.describeShadowed(o)
	case a == nil:
		r.retire(p.leaving[s.name])
		if !r.resolving {
			done = gives(settled(s.name))
		}
		if leaves := p.leaving[s.name]; leaves != nil && leaves.Refusal == nil {
			hasty := p.newRoute(o.ID, s)
			hasty.retire(nil)
			fallback = hasty.steps
			fallback[0].Hazards = append(fallback[0].Hazards, r.hazard(graph.Outage, "it must go before the host that replaces it can be made")...)
		}
	case a.External:
		r.release(a)
	case a.Deferred:
		r.pin(a)
		if r.awaitClients(); !r.own && s.marked() {
			r.add("forget", provider.Step{Diffs: []provider.Diff{{Field: "Marker", From: "set", Kind: provider.Bookkeeping}}, Run: r.remove}) // of a record that a stopped run deleted
		}
		if r.movesTo(a) {
			done = r.reachable()
		}
		if len(o.Live.Needs) > 0 && r.movesTo(a) && r.losesTarget() {
			p.problems.Add(a.Path, "what "+s.name+" points at would go, and its new target is not ready for it in this run",
				"keep the old target until the host has moved; for a domain, you can also take Background off, or KeepRecordsAt off its profile")
		}
	default:
		r.pin(a)
		r.point(a)
		if hasty := p.newRoute(o.ID, s); hasty.own && len(o.Live.Needs) > 0 && hasty.movesTo(a) {
			fallback = hasty.withdrawFirst(a)
		}
	}
	paths := [][]provider.Step{r.steps}
	if fallback != nil {
		paths = append(paths, fallback)
	}
	if len(r.steps) == 0 {
		o.Live = o.Live.With(done)
		return o
	}
	for _, path := range paths {
		last := &path[len(path)-1]
		last.Facts = last.With(done)
	}
	o.Paths = paths
	return o
}

func (r *route) planned(a *provider.Address) (records []dns.Record, unknown string) {
	if target := r.Resolve(r.targetValue(a)); !target.Known {
		unknown = target.Text
	}
	return r.recordsFor(a, func(v provider.Value) string { return r.Resolve(v).Text }), unknown
}

// losesTarget reports whether the run deletes something that the record points at.
func (r *route) losesTarget() bool {
	return slices.ContainsFunc(r.formers(), func(text string) bool {
		return slices.ContainsFunc(r.targets[text], func(t Target) bool { return t.Leaving && !t.Held })
	})
}

// movesTo reports whether clients go somewhere else than the address says.
func (r *route) movesTo(a *provider.Address) bool {
	target, id := r.Resolve(a.Target), r.Resolve(a.ResourceID)
	return slices.ContainsFunc(r.at, func(record dns.Record) bool {
		to := targetOf(record)
		return !target.Known || to == "" || to != plain(target.Text) && to != plain(id.Text)
	})
}

// point adds the steps that take clients to the address's target.
func (r *route) point(a *provider.Address) {
	records, unknown := r.planned(a)
	var was []dns.Record
	if r.own {
		was = r.at
	}
	diffs := diffsBetween(was, records, unknown)
	if len(diffs) == 0 && !r.adopting {
		r.dropLead()
		r.awaitClients()
		return
	}
	if r.adopting {
		diffs = append(diffs, provider.Diff{Field: "Owner", To: r.stack, Kind: provider.Bookkeeping})
	}
	moves, left := r.movesTo(a), r.at
	ready := slices.Concat(r.Resolve(a.Target).Needs, a.Ready)
	var formers []string
	if moves {
		formers = r.formers()
		r.lead(a.Target, a.Lead, ready)
	}
	if moves || len(left) == 0 {
		r.wanted = ready
	}
	step := provider.Step{Diffs: diffs, Run: r.write(a, formers, longestTTL(left))}
	if moves || len(left) == 0 {
		step.Facts = r.hostsLeft()
	}
	changesType := slices.ContainsFunc(was, func(old dns.Record) bool { return (old.Type == dns.CNAME) != (records[0].Type == dns.CNAME) })
	if changesType && !r.in.traits.Atomic {
		// A run that is stopped in between leaves a creation, which sets every field.
		for _, field := range diffsBetween(nil, records, unknown) {
			if !slices.ContainsFunc(diffs, func(d provider.Diff) bool { return d.Field == field.Field }) {
				field.From = field.To
				step.Diffs = append(step.Diffs, field)
			}
		}
		step.Hazards = r.hazard(graph.TrafficGap, "its zone cannot change a record's type in one write, so for a moment the host does not resolve")
	}
	if moves && a.Precedes {
		step.Hazards = append(step.Hazards, r.hazard(graph.Outage, "its new target takes the host only after the record has moved, and may yet refuse it")...)
	}
	verb := "update"
	if !r.own {
		verb = "create"
	}
	r.at, r.own, r.from = nil, true, asSet(slices.Concat(r.from, formers))
	if unknown == "" {
		r.at = records
	}
	r.add(verb, step)
	switch {
	case len(formers) > 0:
		r.followMove(timers{})
	case len(r.from) > 0:
		r.awaitClients()
	case moves || len(left) == 0:
		r.awaitSpread()
	}
}

// write points the record. The marker learns in the same write what caches may still hold.
func (r *route) write(a *provider.Address, formers []string, oldTTL time.Duration) provider.Run {
	s := r.slot
	return func(ctx context.Context, env provider.Env) error {
		var unknown error
		records := s.recordsFor(a, func(v provider.Value) string {
			text, err := env.Value(v)
			unknown = errors.Join(unknown, err)
			return text
		})
		if unknown != nil {
			return unknown
		}
		t := &s.timers
		t.leadFor, t.leadEnd = "", time.Time{}
		if len(formers) > 0 {
			t.from = slices.DeleteFunc(asSet(slices.Concat(t.from, formers)), func(text string) bool { return text == digest(targetOf(records[0])) })
			t.ttl, t.cached, t.receipt, t.until = max(t.ttl, oldTTL), later(t.cached, t.until), "", time.Time{}
		} else if longestTTL(records) < oldTTL {
			// Lowering a TTL does not shorten the life of the answers that are out.
			t.cached = later(t.cached, time.Now().Add(s.in.traits.Spread+oldTTL))
		}
		return s.put(ctx, records)
	}
}
