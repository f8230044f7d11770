package frontdoor

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock/frontdoor/internal/val"
)

const (
	firewallSKUSuffix     = "_AzureFrontDoor"
	firewallDefaultExpiry = Duration(30 * time.Minute)
	// firewallPriorityStep leaves room for a rule to be put between two by hand.
	firewallPriorityStep = 10
)

// normal keeps the tier and what is in the policy's properties. It shares no memory with f.
func (f Firewall) normal() Firewall {
	f.Name, f.ResourceGroup, f.Tags, f.Adopt, f.Protect = "", "", nil, false, false
	f.Mode = cmp.Or(f.Mode, Prevention)
	f.BlockStatus = cmp.Or(f.BlockStatus, http.StatusForbidden)
	f.ChallengeExpiry = ruleChoose(f.Tier == Premium, cmp.Or(f.ChallengeExpiry, firewallDefaultExpiry), 0)
	f.CaptchaExpiry = ruleChoose(f.Tier == Premium, cmp.Or(f.CaptchaExpiry, firewallDefaultExpiry), 0)
	f.ScrubLogs = val.SetBy(f.ScrubLogs, func(a, b Scrub) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Selector, b.Selector), ruleCompareBools(a.Disabled, b.Disabled))
	})
	f.Rules = ruleMap(f.Rules, FirewallRule.normal)
	f.Managed = ruleMap(f.Managed, ManagedRuleSet.normal)
	slices.SortStableFunc(f.Managed, func(a, b ManagedRuleSet) int { return cmp.Compare(a.Type, b.Type) })
	return f
}

func (r FirewallRule) normal() FirewallRule {
	r.Conditions = conditionsNormal(r.Conditions)
	r.Action = cmp.Or(r.Action, ActionBlock)
	if limit := r.RateLimit; limit != nil {
		r.RateLimit = &RateLimit{
			Requests: limit.Requests,
			Window:   cmp.Or(limit.Window, Duration(time.Minute)),
			GroupBy:  ruleChoose(len(limit.GroupBy) == 0, []RateGroup{ByAddress}, val.Set(limit.GroupBy)),
		}
	}
	return r
}

// wire returns the body of a PUT for a normal firewall, without tags.
func (f Firewall) wire() armfrontdoor.WebApplicationFirewallPolicy {
	rules := make([]*armfrontdoor.CustomRule, len(f.Rules))
	for i, r := range f.Rules {
		rules[i] = r.wire((i + 1) * firewallPriorityStep)
	}
	return armfrontdoor.WebApplicationFirewallPolicy{
		Location: new("Global"),
		SKU:      &armfrontdoor.SKU{Name: new(armfrontdoor.SKUName(cmp.Or(f.Tier, Standard) + firewallSKUSuffix))},
		Properties: &armfrontdoor.WebApplicationFirewallPolicyProperties{
			PolicySettings: f.wireSettings(),
			CustomRules:    &armfrontdoor.CustomRuleList{Rules: rules},
			ManagedRules:   &armfrontdoor.ManagedRuleSetList{ManagedRuleSets: ruleList(ruleMap(f.Managed, ManagedRuleSet.wire))},
		},
	}
}

func (f Firewall) wireSettings() *armfrontdoor.PolicySettings {
	s := &armfrontdoor.PolicySettings{
		EnabledState:                  firewallState[armfrontdoor.PolicyEnabledState](f.Disabled),
		Mode:                          new(armfrontdoor.PolicyMode(f.Mode)),
		RedirectURL:                   val.OrNull(f.RedirectURL),
		CustomBlockResponseStatusCode: new(int32(f.BlockStatus)),
		CustomBlockResponseBody:       val.OrNull(base64.StdEncoding.EncodeToString([]byte(f.BlockBody))),
		RequestBodyCheck:              firewallState[armfrontdoor.PolicyRequestBodyCheck](f.SkipBodyCheck),
		LogScrubbing:                  azcore.NullValue[*armfrontdoor.PolicySettingsLogScrubbing](),
	}
	// A Standard policy refuses these fields.
	if f.Tier == Premium {
		s.JavascriptChallengeExpirationInMinutes = firewallMinutes(f.ChallengeExpiry)
		s.CaptchaExpirationInMinutes = firewallMinutes(f.CaptchaExpiry)
	}
	if len(f.ScrubLogs) > 0 {
		s.LogScrubbing = &armfrontdoor.PolicySettingsLogScrubbing{
			State:          new(armfrontdoor.WebApplicationFirewallScrubbingStateEnabled),
			ScrubbingRules: ruleMap(f.ScrubLogs, Scrub.wire),
		}
	}
	return s
}

func (s Scrub) wire() *armfrontdoor.WebApplicationFirewallScrubbingRules {
	return &armfrontdoor.WebApplicationFirewallScrubbingRules{
		MatchVariable:         new(armfrontdoor.ScrubbingRuleEntryMatchVariable(s.Field)),
		SelectorMatchOperator: new(ruleChoose(s.Selector == "", armfrontdoor.ScrubbingRuleEntryMatchOperatorEqualsAny, armfrontdoor.ScrubbingRuleEntryMatchOperatorEquals)),
		Selector:              val.OrNull(s.Selector),
		State:                 firewallState[armfrontdoor.ScrubbingRuleEntryState](s.Disabled),
	}
}

func (r FirewallRule) wire(priority int) *armfrontdoor.CustomRule {
	w := &armfrontdoor.CustomRule{
		Name:            &r.Name,
		Priority:        new(int32(priority)),
		EnabledState:    firewallState[armfrontdoor.CustomRuleEnabledState](r.Disabled),
		RuleType:        new(armfrontdoor.RuleTypeMatchRule),
		Action:          new(armfrontdoor.ActionType(r.Action)),
		MatchConditions: ruleList(ruleMap(r.Conditions, Condition.firewallWire)),
	}
	if limit := r.RateLimit; limit != nil {
		w.RuleType = new(armfrontdoor.RuleTypeRateLimitRule)
		w.RateLimitThreshold = new(int32(limit.Requests))
		w.RateLimitDurationInMinutes = firewallMinutes(limit.Window)
		w.GroupBy = ruleMap(limit.GroupBy, func(g RateGroup) *armfrontdoor.GroupByVariable {
			return &armfrontdoor.GroupByVariable{VariableName: new(armfrontdoor.VariableName(g))}
		})
	}
	return w
}

// firewallWire minds the one variable that firewalls and rules spell differently.
func (c Condition) firewallWire() *armfrontdoor.MatchCondition {
	return &armfrontdoor.MatchCondition{
		MatchVariable:   new(ruleChoose(c.Variable == OnRemoteAddress, armfrontdoor.MatchVariableRemoteAddr, armfrontdoor.MatchVariable(c.Variable))),
		Selector:        val.OrNull(c.Selector),
		Operator:        new(armfrontdoor.Operator(c.Operator)),
		NegateCondition: &c.Negate,
		MatchValue:      ruleList(ruleMap(c.Values, func(value string) *string { return &value })),
		Transforms:      ruleList(ruleMap(c.Transforms, func(t Transform) *armfrontdoor.TransformType { return new(armfrontdoor.TransformType(t)) })),
	}
}

// readFirewall returns the normal form of a policy as the service sends it. A classic
// policy has the tier "Classic", which no Spec can ask for.
func readFirewall(document []byte) (Firewall, error) {
	var wire armfrontdoor.WebApplicationFirewallPolicy
	if err := json.Unmarshal(document, &wire); err != nil {
		return Firewall{}, fmt.Errorf("read a firewall: %w", err)
	}
	if wire.Properties == nil {
		return Firewall{}, errors.New("read a firewall: it has no properties")
	}
	s := val.OrZero(wire.Properties.PolicySettings)
	body, err := base64.StdEncoding.DecodeString(val.OrZero(s.CustomBlockResponseBody))
	if err != nil {
		return Firewall{}, fmt.Errorf("read a firewall: its block response: %w", err)
	}
	rules := val.ReadAll(val.OrZero(wire.Properties.CustomRules).Rules, func(r armfrontdoor.CustomRule) armfrontdoor.CustomRule { return r })
	slices.SortStableFunc(rules, func(a, b armfrontdoor.CustomRule) int {
		return cmp.Compare(val.OrZero(a.Priority), val.OrZero(b.Priority))
	})
	sku := cmp.Or(val.OrZero(val.OrZero(wire.SKU).Name), armfrontdoor.SKUNameClassicAzureFrontDoor)
	return Firewall{
		Tier: Tier(strings.TrimSuffix(string(sku), firewallSKUSuffix)),
		// The API states no default mode, so a policy prevents only if it says so.
		Mode:            cmp.Or(FirewallMode(val.OrZero(s.Mode)), Detection),
		Disabled:        firewallOff(s.EnabledState),
		RedirectURL:     val.OrZero(s.RedirectURL),
		BlockStatus:     int(val.OrZero(s.CustomBlockResponseStatusCode)),
		BlockBody:       string(body),
		SkipBodyCheck:   firewallOff(s.RequestBodyCheck),
		ChallengeExpiry: firewallDuration(s.JavascriptChallengeExpirationInMinutes),
		CaptchaExpiry:   firewallDuration(s.CaptchaExpirationInMinutes),
		ScrubLogs:       firewallReadScrubs(val.OrZero(s.LogScrubbing)),
		Rules:           ruleMap(rules, firewallReadRule),
		Managed:         val.ReadAll(val.OrZero(wire.Properties.ManagedRules).ManagedRuleSets, firewallReadManaged),
	}.normal(), nil
}

// firewallReadScrubs reads the switch for all scrubbing as a switch on each rule.
func firewallReadScrubs(all armfrontdoor.PolicySettingsLogScrubbing) []Scrub {
	return val.ReadAll(all.ScrubbingRules, func(w armfrontdoor.WebApplicationFirewallScrubbingRules) Scrub {
		s := Scrub{Field: FirewallField(val.OrZero(w.MatchVariable)), Disabled: firewallOff(all.State) || firewallOff(w.State)}
		if val.OrZero(w.SelectorMatchOperator) != armfrontdoor.ScrubbingRuleEntryMatchOperatorEqualsAny {
			s.Selector = val.OrZero(w.Selector)
		}
		return s
	})
}

func firewallReadRule(w armfrontdoor.CustomRule) FirewallRule {
	r := FirewallRule{
		Name:       val.OrZero(w.Name),
		Conditions: val.ReadAll(w.MatchConditions, firewallReadCondition),
		Action:     FirewallAction(val.OrZero(w.Action)),
		Disabled:   firewallOff(w.EnabledState),
	}
	if val.OrZero(w.RuleType) == armfrontdoor.RuleTypeRateLimitRule {
		r.RateLimit = &RateLimit{
			Requests: int(val.OrZero(w.RateLimitThreshold)),
			Window:   firewallDuration(w.RateLimitDurationInMinutes),
			GroupBy:  val.ReadAll(w.GroupBy, func(g armfrontdoor.GroupByVariable) RateGroup { return RateGroup(val.OrZero(g.VariableName)) }),
		}
	}
	return r
}

func firewallReadCondition(w armfrontdoor.MatchCondition) Condition {
	variable := val.OrZero(w.MatchVariable)
	return Condition{
		Variable:   ruleChoose(variable == armfrontdoor.MatchVariableRemoteAddr, OnRemoteAddress, Variable(variable)),
		Selector:   val.OrZero(w.Selector),
		Operator:   Operator(val.OrZero(w.Operator)),
		Values:     val.ReadAll(w.MatchValue, func(value string) string { return value }),
		Negate:     val.OrZero(w.NegateCondition),
		Transforms: val.ReadAll(w.Transforms, func(t armfrontdoor.TransformType) Transform { return Transform(t) }),
	}
}

func firewallState[T ~string](off bool) *T { return new(ruleChoose[T](off, "Disabled", "Enabled")) }

func firewallOff[T ~string](state *T) bool { return val.OrZero(state) == "Disabled" }

func firewallMinutes(d Duration) *int32 { return new(int32(time.Duration(d) / time.Minute)) }

func firewallDuration(minutes *int32) Duration {
	return Duration(time.Duration(val.OrZero(minutes)) * time.Minute)
}
