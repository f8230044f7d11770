package frontdoor

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/check"
)

// managed leaves the names of sets, groups and rules to the service, whose list grows.
func (v firewallChecker) managed(path string, sets []ManagedRuleSet) {
	if len(sets) > 0 {
		v.premium(path, "a managed rule set")
	}
	// The parts need not each say so again.
	v.tier = Premium
	types, exclusions := map[string]string{}, 0
	for i, s := range sets {
		at := check.Index(path, i)
		v.once(types, at+".Type", string(s.Type))
		if s.Version == "" {
			v.Add(at+".Version", "it is empty", `name a version, such as "2.1"`)
		}
		v.action(at+".Action", s.Action, ActionBlock, ActionLog, ActionRedirect)
		exclusions += v.exclusions(at, s.Exclusions)
		names := map[string]string{}
		for j, g := range s.Groups {
			at := check.Index(at+".Groups", j)
			v.once(names, at+".Name", g.Name)
			exclusions += v.managedGroup(at, g, s.scores())
		}
	}
	v.Limit(path, exclusions, firewallExclusionLimit, "exclusions", "move those that repeat up to their group or set")
}

// managedGroup returns the number of exclusions in the group.
func (v firewallChecker) managedGroup(path string, g ManagedGroup, scores bool) int {
	switch empty := len(g.Rules)+len(g.Exclusions) == 0; {
	case empty && !g.Disabled:
		v.Add(path, "a group that lists nothing has all its rules turned off", "set Disabled if that is meant, or leave the group out")
	case !empty && g.Disabled:
		v.Add(path+".Disabled", "a disabled group takes no rules or exclusions", "leave them out, or disable its rules one by one")
	}
	actions := firewallCustomActions
	if scores {
		actions = slices.Concat(actions, []FirewallAction{ActionScore})
	}
	ids, exclusions := map[string]string{}, v.exclusions(path, g.Exclusions)
	for i, r := range g.Rules {
		at := check.Index(path+".Rules", i)
		v.once(ids, at+".ID", r.ID)
		v.action(at+".Action", r.Action, actions...)
		if r.Sensitivity != "" {
			check.OneOf(v.Checker, at+".Sensitivity", r.Sensitivity, LowSensitivity, MediumSensitivity, HighSensitivity)
		}
		exclusions += v.exclusions(at, r.Exclusions)
	}
	return exclusions
}

// exclusions returns how many there are.
func (v firewallChecker) exclusions(owner string, exclusions []Exclusion) int {
	for i, e := range exclusions {
		at := check.Index(owner+".Exclusions", i)
		check.OneOf(v.Checker, at+".Field", e.Field, firewallNamedFields...)
		switch {
		case !check.OneOf(v.Checker, at+".Operator", cmp.Or(e.Operator, Equal), Equal, Contains, BeginsWith, EndsWith, Any):
		case e.Operator == Any && e.Selector != "":
			v.Add(at+".Selector", "the operator Any takes no selector", "leave it out, or use another operator")
		case e.Operator != Any && e.Selector == "":
			v.Add(at+".Selector", "it is empty", "name what to exclude, or use the operator Any")
		}
	}
	return len(exclusions)
}
