package frontdoor

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor/internal/val"
)

// normal fills in defaults and sorts what has no order. It shares no memory with r.
func (r Rule) normal() Rule {
	n := Rule{
		Conditions:      conditionsNormal(r.Conditions),
		RequestHeaders:  ruleMap(r.RequestHeaders, HeaderChange.normal),
		ResponseHeaders: ruleMap(r.ResponseHeaders, HeaderChange.normal),
		Stop:            r.Stop,
	}
	if r.Redirect != nil {
		n.Redirect = new(*r.Redirect)
		n.Redirect.Status = cmp.Or(r.Redirect.Status, http.StatusFound)
	}
	if r.Rewrite != nil {
		n.Rewrite = new(*r.Rewrite)
		n.Rewrite.Source = cmp.Or(r.Rewrite.Source, "/")
	}
	if r.Override != nil {
		n.Override = new(r.Override.normal())
	}
	if r.Signing != nil {
		n.Signing = new(*r.Signing)
	}
	return n
}

func (h HeaderChange) normal() HeaderChange {
	h.Action = cmp.Or(h.Action, HeaderOverwrite)
	if h.Action == HeaderDelete {
		h.Value = ""
	}
	return h
}

func (o RouteOverride) normal() RouteOverride {
	n := RouteOverride{OriginGroup: strings.ToLower(o.OriginGroup)}
	if n.OriginGroup != "" {
		n.Forwarding = cmp.Or(o.Forwarding, HTTPSOnly)
	}
	if o.Cache != nil {
		n.Cache = new(o.Cache.normal())
	}
	return n
}

func (c RuleCache) normal() RuleCache {
	c.Query = cmp.Or(c.Query, UseQuery)
	c.Parameters = ruleChoose(c.listsParameters(), val.Set(c.Parameters), nil)
	c.Expiry = cmp.Or(c.Expiry, ruleChoose(c.Duration == 0, HonorOrigin, OverrideAlways))
	if c.Expiry == HonorOrigin {
		c.Duration = 0
	}
	return c
}

func (c RuleCache) listsParameters() bool {
	return c.Query == IncludeParameters || c.Query == IgnoreParameters
}

// originGroup returns the group that the rule sends requests to, in lower case, or "".
func (r Rule) originGroup() string { return strings.ToLower(val.OrZero(r.Override).OriginGroup) }

func (r Rule) caches() bool { return val.OrZero(r.Override).Cache != nil }

// steers reports whether the rule can change where a request goes. Stop can, by
// keeping a later rule from acting.
func (r Rule) steers() bool {
	return r.Redirect != nil || r.Rewrite != nil || r.originGroup() != "" || r.Stop
}

// wire returns the body of a PUT for a normal rule.
func (r Rule) wire(l links, order int) armcdn.Rule {
	return armcdn.Rule{Properties: &armcdn.RuleProperties{
		Order:                   new(int32(order)),
		Conditions:              ruleList(ruleMap(r.Conditions, Condition.ruleWire)),
		Actions:                 ruleList(r.wireActions(l)),
		MatchProcessingBehavior: new(ruleChoose(r.Stop, armcdn.MatchProcessingBehaviorStop, armcdn.MatchProcessingBehaviorContinue)),
	}}
}

// readRule returns the normal form of a rule as the service sends it. Conditions and
// actions that are newer than the SDK are skipped.
func readRule(document []byte, l links) (r Rule, order int, err error) {
	var wire armcdn.Rule
	if err := json.Unmarshal(document, &wire); err != nil {
		return Rule{}, 0, fmt.Errorf("read a rule: %w", err)
	}
	if wire.Properties == nil {
		return Rule{}, 0, errors.New("read a rule: it has no properties")
	}
	if r.Conditions, err = ruleReadConditions(wire.Properties.Conditions); err != nil {
		return Rule{}, 0, fmt.Errorf("read a rule: %w", err)
	}
	for _, action := range wire.Properties.Actions {
		if err := r.readAction(action, l); err != nil {
			return Rule{}, 0, fmt.Errorf("read a rule: %w", err)
		}
	}
	r.Stop = val.OrZero(wire.Properties.MatchProcessingBehavior) == armcdn.MatchProcessingBehaviorStop
	return r.normal(), int(val.OrZero(wire.Properties.Order)), nil
}

// ruleReadConditions goes through JSON, where the SDK's many types have one shape.
func ruleReadConditions(wire []armcdn.DeliveryRuleConditionClassification) ([]Condition, error) {
	text, err := json.Marshal(wire)
	if err != nil {
		return nil, err
	}
	var documents []conditionDocument
	if err := json.Unmarshal(text, &documents); err != nil {
		return nil, err
	}
	var conditions []Condition
	for _, d := range documents {
		if _, known := conditionKinds[d.Name]; known {
			conditions = append(conditions, d.condition())
		}
	}
	return conditions, nil
}
