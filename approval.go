package interlock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// StalePlanError says that the cloud has changed since a plan was made, so that
// reaching its Specs takes more than was approved. Nothing more was written.
type StalePlanError struct {
	// Scopes describes each provider, and the zones, that now point somewhere else.
	Scopes []string
	// Changes and Hazards are what the plan does not cover.
	Changes []Change
	Hazards []Hazard
}

func (e *StalePlanError) Error() string {
	var out lines
	out.add(0, plain, "the plan is stale; plan again. It does not cover:")
	for _, scope := range e.Scopes {
		out.add(2, plain, scope)
	}
	for _, change := range e.Changes {
		out = append(out, change.lines()...)
	}
	for _, hazard := range e.Hazards {
		out = append(out, hazardLine(hazard))
	}
	return strings.TrimSuffix(out.text(false), "\n")
}

// specsOf decodes the Specs of a plan that was made for this stack.
func (s *Stack) specsOf(plan *Plan) ([]provider.Spec, error) {
	var problems provider.Problems
	if plan.Format != planFormat {
		problems.Add("Plan.Format", fmt.Sprintf("this release reads format %d, not %d", planFormat, plan.Format), "plan again, or use the release that made the plan")
	} else if plan.Stack != s.config.Name {
		problems.Add("Plan.Stack", fmt.Sprintf("the plan is for stack %q, not %q", plan.Stack, s.config.Name), "apply it with the stack that made it")
	} else if !slices.Contains([]Mode{ModeConverge, ModeDestroy, ModeRelease}, plan.Mode) {
		problems.Add("Plan.Mode", fmt.Sprintf("%q is not a mode", plan.Mode), "plan again")
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	var specs []provider.Spec
	for i, source := range plan.Sources {
		path := fmt.Sprintf("Plan.Sources[%d]", i)
		at := slices.IndexFunc(s.config.Providers, func(p provider.Provider) bool { return p.Name() == source.Provider })
		if at < 0 {
			problems.Add(path, fmt.Sprintf("the stack has no provider %q", source.Provider), "configure the stack as it was when the plan was made")
			continue
		}
		spec, err := decodeSpec(s.config.Providers[at], source.Spec)
		if err != nil {
			problems.Add(path, fmt.Sprintf("the Spec cannot be read: %v", err), "plan again")
		}
		specs = append(specs, namedSpec{spec, source.Provider})
	}
	return specs, problems.Err()
}

// movedSince describes each provider that is not where the plan was made.
func (d *draft) movedSince(plan *Plan) (moved []string) {
	for _, then := range plan.Sources {
		if now := d.bound.named(then.Provider); now != nil && now.snapshot.Scope != then.Scope {
			moved = append(moved, fmt.Sprintf("provider %s is in %s, and the plan was made in %s", now.name, now.snapshot.Scope, then.Scope))
		}
	}
	return moved
}

// blameScope explains the problems that a plan's Specs have in another account, where the IDs in
// them name nothing. An empty Spec has none, and so shows where each provider is.
func (s *Stack) blameScope(ctx context.Context, plan *Plan, cause error) error {
	if _, ok := errors.AsType[provider.Problems](cause); !ok {
		return cause
	}
	bound, err := s.bind(s.emptySpecs())
	if d := (&draft{config: &s.config, bound: bound}); err == nil && d.observe(ctx) == nil {
		if moved := d.movedSince(plan); moved != nil {
			return &StalePlanError{Scopes: moved}
		}
	}
	return cause
}

// checkApproved returns an error unless all of the draft is within the approved plan.
func (d *draft) checkApproved(approved *Plan) error {
	stale := StalePlanError{Scopes: d.movedSince(approved)}
	if !slices.Equal(d.plan.Zones, approved.Zones) {
		stale.Scopes = append(stale.Scopes, fmt.Sprintf("the stack has the DNS zones %q, and the plan was made with %q", d.plan.Zones, approved.Zones))
	}
	if len(stale.Scopes) > 0 {
		return &stale
	}
	changes := map[ObjectID][]Change{}
	for _, change := range approved.Changes {
		changes[address(change.Object)] = append(changes[address(change.Object)], change)
	}
	writes := approved.writesByObject()
	for _, change := range d.plan.Changes {
		net := change
		net.Diffs = netDiffs(change.Diffs)
		covers := func(approved Change) bool {
			return d.within(net, approved) && (writes[approved.Object] != 1 || !net.overwrites(approved))
		}
		if !change.routine() && !slices.ContainsFunc(changes[address(change.Object)], covers) {
			stale.Changes = append(stale.Changes, change)
		}
	}
	if stale.Hazards = notNamed(d.plan.Hazards, d.approvedHazards(approved)); len(stale.Changes)+len(stale.Hazards) > 0 {
		return &stale
	}
	return nil
}

func (p *Plan) writesByObject() map[ObjectID]int {
	writes := map[ObjectID]int{}
	for _, step := range p.Steps {
		for _, id := range step.Objects {
			if !step.Wait {
				writes[id]++
			}
		}
	}
	return writes
}

// netDiffs joins those that take a field on by way of other values. A resumed plan may have
// another way than the approved one had, and any harm on it is a hazard.
func netDiffs(diffs []provider.Diff) (net []provider.Diff) {
	for _, next := range diffs {
		at := slices.IndexFunc(net, func(d provider.Diff) bool {
			return d.Field == next.Field && d.Kind == next.Kind && d.To == next.From && d.To != ""
		})
		if at < 0 {
			net = append(net, next)
		} else {
			net[at].To = next.To
		}
	}
	return net
}

// overwrites reports whether an update would replace a value that the approved one did not see.
// If that takes one write, no stopped run can have left the value, so somebody else has set it.
func (c Change) overwrites(approved Change) bool {
	return c.Action == Update && approved.Action == Update && slices.ContainsFunc(c.Diffs, func(now provider.Diff) bool {
		setting := now.Kind == "" || now.Kind == provider.Tag
		return setting && slices.ContainsFunc(approved.Diffs, func(then provider.Diff) bool {
			return then.Field == now.Field && then.Kind == now.Kind && then.To == now.To && then.From != now.From
		})
	})
}

// routine changes touch neither traffic nor anything that the caller declared.
func (c Change) routine() bool {
	bookkeeping := len(c.Diffs) > 0 && !slices.ContainsFunc(c.Diffs, func(d provider.Diff) bool { return d.Kind != provider.Bookkeeping })
	return c.Action == Assist || c.Action == Update && bookkeeping
}

// within reports whether c is all or part of an approved change to the same declared
// object. Making an object approves the values that the plan showed, and no others.
func (d *draft) within(c, approved Change) bool {
	o := d.byID[c.Object]
	makes := approved.Action == Create || approved.Action == Replace
	same := c.Action == approved.Action && c.LiveID == approved.LiveID
	switch c.Action {
	case Create:
		// A record that cannot change in one write is absent between the two.
		halfway := o.binding.name == dnsName && (approved.Action == Update || approved.Action == Adopt)
		return (makes || halfway) && diffsWithin(c.Diffs, approved.Diffs)
	case Replace:
		return (same || makes && o.displacesOnlySurplus() || o.rebuilds(approved)) && diffsWithin(c.Diffs, approved.Diffs)
	case Update, Adopt:
		unfinished := c.Action == Update && (makes || approved.Action == Adopt && c.LiveID == approved.LiveID)
		// A generation that was to go may fit again once its owner has gone. Changing it does less than deleting it.
		if c.Action == Update && approved.Action == Retire && c.LiveID == approved.LiveID {
			return true
		}
		return (same || unfinished) && diffsWithin(c.Diffs, approved.Diffs)
	case Delete:
		// A proof that only this change needs is written and then withdrawn.
		return same || o.binding.isProof(o.Key) && (makes || approved.Action == Update || approved.Action == Adopt)
	case Retire:
		// What the plan made may have failed, or be spare because an old generation fits
		// again. The name alone does not show that, since generations can share one.
		r := o.retiree()
		spare := r == nil || r.Surplus
		return same || spare && (approved.Action == Update && c.LiveID == approved.LiveID || makes && c.PhysicalName != "" && c.PhysicalName == approved.PhysicalName)
	}
	return same
}

// rebuilds reports whether an approved update is now made as a copy, which a provider
// may choose although the object still fits its declaration.
func (o *object) rebuilds(approved Change) bool {
	survivor := o.binding.lineage[o.Key].Survivor
	return approved.Action == Update && survivor != nil && survivor.ID == approved.LiveID
}

func (o *object) displacesOnlySurplus() bool {
	return !slices.ContainsFunc(o.binding.lineage[o.Key].Retiring, func(r *graph.Retiree) bool { return !r.Surplus })
}

// diffsWithin compares new values only, since a stopped run can leave a field at a value in between.
// Where none can, [Change.overwrites] compares the old ones.
func diffsWithin(diffs, approved []provider.Diff) bool {
	type setting struct{ field, to string }
	values, open := map[setting]bool{}, map[string]bool{}
	for _, a := range approved {
		values[setting{a.Field, a.To}] = true
		if a.Kind == provider.Unknown || a.Kind == provider.Chosen {
			open[a.Field] = true
		}
	}
	return !slices.ContainsFunc(diffs, func(d provider.Diff) bool {
		return d.Kind != provider.Bookkeeping && !open[d.Field] && !values[setting{d.Field, d.To}]
	})
}

// approvedHazards indexes a plan's hazards. A generation that was to go and now stays has another ID, and keeps its own.
func (d *draft) approvedHazards(approved *Plan) map[Allowance][]Hazard {
	stays := map[ObjectID]bool{}
	for _, change := range approved.Changes {
		o := d.byID[address(change.Object)]
		stays[change.Object] = change.Action == Retire && o != nil && o.LiveID == change.LiveID
	}
	named := map[Allowance][]Hazard{}
	for _, hazard := range approved.Hazards {
		for _, id := range hazard.Objects {
			if stays[id] {
				id = address(id)
			}
			named[Allowance{hazard.Kind, id}] = append(named[Allowance{hazard.Kind, id}], hazard)
		}
	}
	return named
}

// notNamed returns the hazards that reach an object, host or path that no approved one of their kind does.
func notNamed(hazards []Hazard, named map[Allowance][]Hazard) []Hazard {
	return slices.DeleteFunc(slices.Clone(hazards), func(h Hazard) bool {
		covers := func(a Hazard) bool { return reachWithin(h.Hosts, a.Hosts) && reachWithin(h.Paths, a.Paths) }
		// Each deletion is approved by itself, and their share of the stack shifts as a run goes on.
		return h.Kind == MassDelete || !slices.ContainsFunc(h.Objects, func(id ObjectID) bool {
			return !slices.ContainsFunc(named[Allowance{h.Kind, id}], covers) && !slices.ContainsFunc(named[Allowance{h.Kind, address(id)}], covers)
		})
	})
}

// reachWithin compares hosts or paths, where none means all.
func reachWithin(reach, approved []string) bool {
	return len(approved) == 0 || len(reach) > 0 && !slices.ContainsFunc(reach, func(s string) bool { return !slices.Contains(approved, s) })
}
