package interlock

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/provider"
)

// StalePlanError says that the cloud has changed since a plan was made, so that
// reaching its Specs takes more than was approved. Nothing was written.
type StalePlanError struct {
	// Scopes describes each provider that now points somewhere else.
	Scopes []string
	// Changes and Hazards are what the plan does not cover.
	Changes []Change
	Hazards []Hazard
}

func (e *StalePlanError) Error() string {
	var out lines
	out.add(0, "the plan is stale; plan again. It does not cover:")
	for _, scope := range e.Scopes {
		out.add(2, scope)
	}
	for _, change := range e.Changes {
		change.render(&out)
	}
	for _, hazard := range e.Hazards {
		out.add(2, "! "+hazard.String())
	}
	return strings.TrimSuffix(out.String(), "\n")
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

// checkApproved returns an error unless all of the fresh plan is within the approved one.
func checkApproved(approved, fresh *Plan) error {
	var stale StalePlanError
	for _, now := range fresh.Sources {
		for _, then := range approved.Sources {
			if now.Provider == then.Provider && now.Scope != then.Scope {
				stale.Scopes = append(stale.Scopes, fmt.Sprintf("provider %s is in %s, and the plan was made in %s", now.Provider, now.Scope, then.Scope))
			}
		}
	}
	if len(stale.Scopes) > 0 {
		return &stale
	}
	byAddress := map[ObjectID][]Change{}
	for _, change := range approved.Changes {
		byAddress[address(change.Object)] = append(byAddress[address(change.Object)], change)
	}
	for _, change := range fresh.Changes {
		if !change.routine() && !slices.ContainsFunc(byAddress[address(change.Object)], change.within) {
			stale.Changes = append(stale.Changes, change)
		}
	}
	// Each deletion is approved by itself, and their share of the stack shifts as a run goes on.
	named := Allow(MassDelete)
	for _, hazard := range approved.Hazards {
		for _, id := range hazard.Objects {
			named = append(named, Allowance{hazard.Kind, id})
		}
	}
	if stale.Hazards = notAllowed(fresh.Hazards, named); len(stale.Changes)+len(stale.Hazards) > 0 {
		return &stale
	}
	return nil
}

// routine changes touch neither traffic nor anything that the caller declared.
func (c Change) routine() bool {
	bookkeeping := len(c.Diffs) > 0 && !slices.ContainsFunc(c.Diffs, func(d provider.Diff) bool { return d.Kind != provider.Bookkeeping })
	return c.Action == Assist || c.Action == Update && bookkeeping
}

// within reports whether c is all or part of an approved change to the same declared object.
func (c Change) within(approved Change) bool {
	switch c.Action {
	case Create, Replace:
		return approved.Action == Create || approved.Action == Replace
	case Update, Adopt:
		if c.Action == Update && (approved.Action == Create || approved.Action == Replace) {
			return true // the object was made from this very Spec, and is not finished
		}
		return c.LiveID == approved.LiveID && (c.Action == approved.Action || approved.Action == Adopt) &&
			!slices.ContainsFunc(c.Diffs, func(d provider.Diff) bool { return !diffWithin(d, approved.Diffs) })
	case Retire:
		// Once an old owner is gone, what it had can fit again and make the new generation the spare one.
		if approved.Action == Replace && c.PhysicalName == approved.PhysicalName && c.PhysicalName != "" {
			return true
		}
	}
	return c.Action == approved.Action && c.LiveID == approved.LiveID
}

func diffWithin(d provider.Diff, approved []provider.Diff) bool {
	return d.Kind == provider.Bookkeeping || slices.ContainsFunc(approved, func(a provider.Diff) bool {
		return a.Field == d.Field && (a.To == d.To || a.Kind == provider.Unknown || a.Kind == provider.Chosen)
	})
}
