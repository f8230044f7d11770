package frontdoor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"
)

// firewallExclusionOperators has the names that exclusions use for the operators.
var firewallExclusionOperators = map[Operator]armfrontdoor.ManagedRuleExclusionSelectorMatchOperator{
	Equal:      armfrontdoor.ManagedRuleExclusionSelectorMatchOperatorEquals,
	Contains:   armfrontdoor.ManagedRuleExclusionSelectorMatchOperatorContains,
	BeginsWith: armfrontdoor.ManagedRuleExclusionSelectorMatchOperatorStartsWith,
	EndsWith:   armfrontdoor.ManagedRuleExclusionSelectorMatchOperatorEndsWith,
	Any:        armfrontdoor.ManagedRuleExclusionSelectorMatchOperatorEqualsAny,
}

// scores reports whether the set adds up an anomaly score, and so needs an action of its own.
func (s ManagedRuleSet) scores() bool {
	text, _, _ := strings.Cut(s.Version, ".")
	major, err := strconv.Atoi(text)
	return s.Type == MicrosoftRules && err == nil && major >= 2
}

func (s ManagedRuleSet) normal() ManagedRuleSet {
	if s.scores() {
		s.Action = cmp.Or(s.Action, ActionBlock)
	}
	s.Exclusions = firewallNormalExclusions(s.Exclusions)
	s.Groups = ruleMap(s.Groups, ManagedGroup.normal)
	slices.SortStableFunc(s.Groups, func(a, b ManagedGroup) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

func (g ManagedGroup) normal() ManagedGroup {
	if g.Disabled || len(g.Rules)+len(g.Exclusions) == 0 {
		return ManagedGroup{Name: g.Name, Disabled: true}
	}
	g.Exclusions = firewallNormalExclusions(g.Exclusions)
	g.Rules = ruleMap(g.Rules, func(r ManagedRule) ManagedRule {
		r.Exclusions = firewallNormalExclusions(r.Exclusions)
		return r
	})
	slices.SortStableFunc(g.Rules, func(a, b ManagedRule) int { return cmp.Compare(a.ID, b.ID) })
	return g
}

func firewallNormalExclusions(exclusions []Exclusion) []Exclusion {
	filled := ruleMap(exclusions, func(e Exclusion) Exclusion {
		e.Operator = cmp.Or(e.Operator, Equal)
		if e.Operator == Any {
			e.Selector = ""
		}
		return e
	})
	return ruleSortedBy(filled, func(a, b Exclusion) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Operator, b.Operator), cmp.Compare(a.Selector, b.Selector))
	})
}

func (s ManagedRuleSet) wire() *armfrontdoor.ManagedRuleSet {
	return &armfrontdoor.ManagedRuleSet{
		RuleSetType:        new(string(s.Type)),
		RuleSetVersion:     &s.Version,
		RuleSetAction:      ruleNullable(armfrontdoor.ManagedRuleSetActionType(s.Action)),
		Exclusions:         ruleList(ruleMap(s.Exclusions, Exclusion.wire)),
		RuleGroupOverrides: ruleList(ruleMap(s.Groups, ManagedGroup.wire)),
	}
}

func (g ManagedGroup) wire() *armfrontdoor.ManagedRuleGroupOverride {
	return &armfrontdoor.ManagedRuleGroupOverride{
		RuleGroupName: &g.Name,
		Rules:         ruleList(ruleMap(g.Rules, ManagedRule.wire)),
		Exclusions:    ruleList(ruleMap(g.Exclusions, Exclusion.wire)),
	}
}

func (r ManagedRule) wire() *armfrontdoor.ManagedRuleOverride {
	return &armfrontdoor.ManagedRuleOverride{
		RuleID:       &r.ID,
		EnabledState: firewallState[armfrontdoor.ManagedRuleEnabledState](r.Disabled),
		Action:       ruleNullable(armfrontdoor.ActionType(r.Action)),
		Sensitivity:  ruleNullable(armfrontdoor.SensitivityType(r.Sensitivity)),
		Exclusions:   ruleList(ruleMap(r.Exclusions, Exclusion.wire)),
	}
}

// wire sends a star for Any, since the API requires a selector with every operator.
func (e Exclusion) wire() *armfrontdoor.ManagedRuleExclusion {
	return &armfrontdoor.ManagedRuleExclusion{
		MatchVariable:         new(armfrontdoor.ManagedRuleExclusionMatchVariable(e.Field)),
		SelectorMatchOperator: new(firewallExclusionOperators[e.Operator]),
		Selector:              new(ruleChoose(e.Operator == Any, "*", e.Selector)),
	}
}

func firewallReadManaged(w armfrontdoor.ManagedRuleSet) ManagedRuleSet {
	return ManagedRuleSet{
		Type:       ManagedType(ruleValue(w.RuleSetType)),
		Version:    ruleValue(w.RuleSetVersion),
		Action:     FirewallAction(ruleValue(w.RuleSetAction)),
		Exclusions: ruleReadAll(w.Exclusions, firewallReadExclusion),
		Groups:     ruleReadAll(w.RuleGroupOverrides, firewallReadGroup),
	}
}

func firewallReadGroup(w armfrontdoor.ManagedRuleGroupOverride) ManagedGroup {
	return ManagedGroup{
		Name:       ruleValue(w.RuleGroupName),
		Rules:      ruleReadAll(w.Rules, firewallReadOverride),
		Exclusions: ruleReadAll(w.Exclusions, firewallReadExclusion),
	}
}

// firewallReadOverride minds that an override with no state turns its rule off.
func firewallReadOverride(w armfrontdoor.ManagedRuleOverride) ManagedRule {
	return ManagedRule{
		ID:          ruleValue(w.RuleID),
		Disabled:    ruleValue(w.EnabledState) != armfrontdoor.ManagedRuleEnabledStateEnabled,
		Action:      FirewallAction(ruleValue(w.Action)),
		Sensitivity: Sensitivity(ruleValue(w.Sensitivity)),
		Exclusions:  ruleReadAll(w.Exclusions, firewallReadExclusion),
	}
}

// firewallReadExclusion keeps the name of an operator that it does not know, so that a diff shows it.
func firewallReadExclusion(w armfrontdoor.ManagedRuleExclusion) Exclusion {
	name := ruleValue(w.SelectorMatchOperator)
	operator, _ := actionKeyOf(firewallExclusionOperators, name)
	return Exclusion{Field: FirewallField(ruleValue(w.MatchVariable)), Operator: cmp.Or(operator, Operator(name)), Selector: ruleValue(w.Selector)}
}
