package classic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/internal/val"
)

var matchVariables = map[frontdoor.Variable]armfrontdoor.RulesEngineMatchVariable{
	frontdoor.OnURL:           armfrontdoor.RulesEngineMatchVariableRequestURI,
	frontdoor.OnPath:          armfrontdoor.RulesEngineMatchVariableRequestPath,
	frontdoor.OnQuery:         armfrontdoor.RulesEngineMatchVariableQueryString,
	frontdoor.OnFileName:      armfrontdoor.RulesEngineMatchVariableRequestFilename,
	frontdoor.OnFileExtension: armfrontdoor.RulesEngineMatchVariableRequestFilenameExtension,
	frontdoor.OnScheme:        armfrontdoor.RulesEngineMatchVariableRequestScheme,
	frontdoor.OnMethod:        armfrontdoor.RulesEngineMatchVariableRequestMethod,
	frontdoor.OnHeader:        armfrontdoor.RulesEngineMatchVariableRequestHeader,
	frontdoor.OnBody:          armfrontdoor.RulesEngineMatchVariableRequestBody,
	frontdoor.OnPostArgument:  armfrontdoor.RulesEngineMatchVariablePostArgs,
	frontdoor.OnRemoteAddress: armfrontdoor.RulesEngineMatchVariableRemoteAddr,
	frontdoor.OnDevice:        armfrontdoor.RulesEngineMatchVariableIsMobile,
}

func (e RulesEngine) normal() *RulesEngine {
	return &RulesEngine{Rules: val.Map(e.Rules, EngineRule.normal)}
}

func (r EngineRule) normal() EngineRule {
	r.Name = strings.ToLower(r.Name)
	r.Conditions = val.SetBy(val.Map(r.Conditions, normalCondition), func(a, b frontdoor.Condition) int {
		return strings.Compare(fmt.Sprintf("%#v", a), fmt.Sprintf("%#v", b))
	})
	r.Forward, r.Redirect = normalAction(r.Forward, r.Redirect)
	r.RequestHeaders, r.ResponseHeaders = val.Map(r.RequestHeaders, normalHeader), val.Map(r.ResponseHeaders, normalHeader)
	return r
}

func normalCondition(c frontdoor.Condition) frontdoor.Condition {
	c.Operator = cmp.Or(c.Operator, *val.EnumIf(c.Variable == frontdoor.OnRemoteAddress, frontdoor.IPMatch, frontdoor.Equal))
	if c.Values = val.Set(c.Values); c.Operator == frontdoor.Any {
		c.Values = nil
	}
	c.Transforms = append([]frontdoor.Transform(nil), c.Transforms...)
	return c
}

func normalHeader(h frontdoor.HeaderChange) frontdoor.HeaderChange {
	if h.Action = cmp.Or(h.Action, frontdoor.HeaderOverwrite); h.Action == frontdoor.HeaderDelete {
		h.Value = ""
	}
	return h
}

// pools lists those that the engine, which may be nil, forwards to.
func (e *RulesEngine) pools() (keys []itemKey) {
	for _, r := range val.OrZero(e).Rules {
		if r.Forward != nil {
			keys = append(keys, itemKey{poolKind, r.Forward.BackendPool})
		}
	}
	return keys
}

// steering is the engine without what has no bearing on where a request goes.
func (e *RulesEngine) steering() *RulesEngine {
	var steering RulesEngine
	for _, r := range val.OrZero(e).Rules {
		if r.Forward != nil || r.Redirect != nil || r.Stop {
			steering.Rules = append(steering.Rules, EngineRule{Conditions: r.Conditions, Forward: r.Forward, Redirect: r.Redirect, Stop: r.Stop})
		}
	}
	return &steering
}

// encode numbers the rules afresh, since one write replaces them all. Spelled has their names as
// they are to be sent.
func (e *RulesEngine) encode(c *content, spelled []EngineRule) ([]byte, error) {
	rules := []*armfrontdoor.RulesEngineRule{}
	for i, r := range e.Rules {
		rules = append(rules, &armfrontdoor.RulesEngineRule{
			Name: &spelled[i].Name, Priority: new(int32(i + 1)), MatchConditions: val.Map(r.Conditions, wireCondition),
			MatchProcessingBehavior: val.EnumIf(r.Stop, armfrontdoor.MatchProcessingBehaviorStop, armfrontdoor.MatchProcessingBehaviorContinue),
			Action: &armfrontdoor.RulesEngineAction{
				RouteConfigurationOverride: wireAction(c, r.Forward, r.Redirect),
				RequestHeaderActions:       val.Map(r.RequestHeaders, wireHeader), ResponseHeaderActions: val.Map(r.ResponseHeaders, wireHeader),
			},
		})
	}
	return json.Marshal(armfrontdoor.RulesEngine{Properties: &armfrontdoor.RulesEngineProperties{Rules: rules}})
}

func wireCondition(c frontdoor.Condition) *armfrontdoor.RulesEngineMatchCondition {
	return &armfrontdoor.RulesEngineMatchCondition{
		RulesEngineMatchVariable: new(matchVariables[c.Variable]), Selector: val.OrNull(c.Selector), RulesEngineOperator: new(armfrontdoor.RulesEngineOperator(c.Operator)),
		RulesEngineMatchValue: val.Pointers(c.Values), NegateCondition: &c.Negate,
		Transforms: val.Map(c.Transforms, func(t frontdoor.Transform) *armfrontdoor.Transform { return new(armfrontdoor.Transform(t)) }),
	}
}

func wireHeader(h frontdoor.HeaderChange) *armfrontdoor.HeaderAction {
	return &armfrontdoor.HeaderAction{HeaderActionType: new(armfrontdoor.HeaderActionType(h.Action)), HeaderName: &h.Header, Value: val.OrNull(h.Value)}
}

// readEngine returns all that it can read, even with an error.
func readEngine(document []byte) (*RulesEngine, error) {
	var model armfrontdoor.RulesEngine
	errs := []error{json.Unmarshal(document, &model)}
	rules := present(val.OrZero(model.Properties).Rules)
	slices.SortStableFunc(rules, func(a, b armfrontdoor.RulesEngineRule) int {
		return cmp.Compare(val.OrZero(a.Priority), val.OrZero(b.Priority))
	})
	engine := RulesEngine{Rules: val.Map(rules, func(r armfrontdoor.RulesEngineRule) EngineRule {
		action := val.OrZero(r.Action)
		forward, redirect, err := readAction(action.RouteConfigurationOverride)
		errs = append(errs, err)
		return EngineRule{
			Name: val.OrZero(r.Name), Forward: forward, Redirect: redirect, Stop: val.EnumIs(r.MatchProcessingBehavior, armfrontdoor.MatchProcessingBehaviorStop),
			RequestHeaders: val.ReadAll(action.RequestHeaderActions, readHeader), ResponseHeaders: val.ReadAll(action.ResponseHeaderActions, readHeader),
			Conditions: val.ReadAll(r.MatchConditions, func(c armfrontdoor.RulesEngineMatchCondition) frontdoor.Condition {
				variable, err := keyFor(matchVariables, c.RulesEngineMatchVariable)
				errs = append(errs, err)
				return frontdoor.Condition{
					Variable: variable, Selector: val.OrZero(c.Selector), Operator: frontdoor.Operator(val.OrZero(c.RulesEngineOperator)),
					Values: present(c.RulesEngineMatchValue), Negate: val.OrZero(c.NegateCondition),
					Transforms: val.ReadAll(c.Transforms, func(t armfrontdoor.Transform) frontdoor.Transform { return frontdoor.Transform(t) }),
				}
			}),
		}
	})}
	return engine.normal(), errors.Join(errs...)
}

func readHeader(h armfrontdoor.HeaderAction) frontdoor.HeaderChange {
	return frontdoor.HeaderChange{Action: frontdoor.HeaderAction(val.OrZero(h.HeaderActionType)), Header: val.OrZero(h.HeaderName), Value: val.OrZero(h.Value)}
}
