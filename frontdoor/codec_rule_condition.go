package frontdoor

import (
	"cmp"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor/internal/val"
)

// conditionKind is what the rules engine takes for one variable.
type conditionKind struct {
	// typeName is required by the API, and follows no one pattern.
	typeName  string
	operators []Operator
	// values lists all that are allowed, if they are few.
	values []string
}

var (
	conditionEquality = []Operator{Equal}
	conditionText     = []Operator{Any, Equal, Contains, BeginsWith, EndsWith, LessThan, LessThanOrEqual, GreaterThan, GreaterThanOrEqual, Regex}
)

var conditionKinds = map[Variable]conditionKind{
	OnURL:           {"DeliveryRuleRequestUriConditionParameters", conditionText, nil},
	OnQuery:         {"DeliveryRuleQueryStringConditionParameters", conditionText, nil},
	OnHeader:        {"DeliveryRuleRequestHeaderConditionParameters", conditionText, nil},
	OnCookie:        {"DeliveryRuleCookiesConditionParameters", conditionText, nil},
	OnPostArgument:  {"DeliveryRulePostArgsConditionParameters", conditionText, nil},
	OnBody:          {"DeliveryRuleRequestBodyConditionParameters", conditionText, nil},
	OnHost:          {"DeliveryRuleHostNameConditionParameters", conditionText, nil},
	OnFileName:      {"DeliveryRuleUrlFilenameConditionParameters", conditionText, nil},
	OnFileExtension: {"DeliveryRuleUrlFileExtensionMatchConditionParameters", conditionText, nil},
	OnClientPort:    {"DeliveryRuleClientPortConditionParameters", conditionText, nil},
	OnServerPort:    {"DeliveryRuleServerPortConditionParameters", conditionText, nil},
	OnPath:          {"DeliveryRuleUrlPathMatchConditionParameters", slices.Concat(conditionText, []Operator{Wildcard}), nil},
	OnRemoteAddress: {"DeliveryRuleRemoteAddressConditionParameters", []Operator{Any, IPMatch, GeoMatch}, nil},
	OnSocketAddress: {"DeliveryRuleSocketAddrConditionParameters", []Operator{Any, IPMatch}, nil},
	OnMethod:        {"DeliveryRuleRequestMethodConditionParameters", conditionEquality, []string{"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "TRACE"}},
	OnScheme:        {"DeliveryRuleRequestSchemeConditionParameters", conditionEquality, []string{"HTTP", "HTTPS"}},
	OnHTTPVersion:   {"DeliveryRuleHttpVersionConditionParameters", conditionEquality, []string{"0.9", "1.0", "1.1", "2.0"}},
	OnTLSVersion:    {"DeliveryRuleSslProtocolConditionParameters", conditionEquality, []string{"TLSv1", "TLSv1.1", "TLSv1.2"}},
	OnDevice:        {"DeliveryRuleIsDeviceConditionParameters", conditionEquality, []string{"Desktop", "Mobile"}},
}

func (v Variable) isAddress() bool { return v == OnRemoteAddress || v == OnSocketAddress }

// isKeyed reports whether a selector picks one of the variable's many values.
func (v Variable) isKeyed() bool { return v == OnHeader || v == OnCookie || v == OnPostArgument }

func (c Condition) operator() Operator {
	if c.Variable.isAddress() {
		return cmp.Or(c.Operator, IPMatch)
	}
	return cmp.Or(c.Operator, Equal)
}

// normal keeps the order of transforms, since decoding and changing case do not commute.
func (c Condition) normal() Condition {
	c.Operator = c.operator()
	c.Values = val.Set(c.Values)
	if c.Operator == Any {
		c.Values = nil
	}
	c.Transforms = append([]Transform(nil), c.Transforms...)
	return c
}

func conditionsNormal(conditions []Condition) []Condition {
	return val.SetBy(ruleMap(conditions, Condition.normal), func(a, b Condition) int {
		return cmp.Or(
			cmp.Compare(a.Variable, b.Variable),
			cmp.Compare(a.Selector, b.Selector),
			cmp.Compare(a.Operator, b.Operator),
			slices.Compare(a.Values, b.Values),
			ruleCompareBools(a.Negate, b.Negate),
			slices.Compare(a.Transforms, b.Transforms),
		)
	})
}

// conditionDocument is a rule's condition on the wire. The SDK has a type for each
// variable, and all of them have this shape.
type conditionDocument struct {
	Name       Variable `json:"name"`
	Parameters struct {
		TypeName   string      `json:"typeName"`
		Selector   string      `json:"selector,omitempty"`
		Operator   Operator    `json:"operator"`
		Negate     bool        `json:"negateCondition"`
		Values     []string    `json:"matchValues"`
		Transforms []Transform `json:"transforms"`
	} `json:"parameters"`
}

// GetDeliveryRuleCondition lets the SDK send the document as one of its own conditions.
func (d conditionDocument) GetDeliveryRuleCondition() *armcdn.DeliveryRuleCondition {
	return &armcdn.DeliveryRuleCondition{Name: new(armcdn.MatchVariable(d.Name))}
}

func (c Condition) ruleWire() armcdn.DeliveryRuleConditionClassification {
	d := conditionDocument{Name: c.Variable}
	p := &d.Parameters
	p.TypeName = conditionKinds[c.Variable].typeName
	p.Selector, p.Operator, p.Negate = c.Selector, c.Operator, c.Negate
	p.Values, p.Transforms = ruleList(c.Values), ruleList(c.Transforms)
	return d
}

func (d conditionDocument) condition() Condition {
	p := d.Parameters
	return Condition{Variable: d.Name, Selector: p.Selector, Operator: p.Operator, Values: p.Values, Negate: p.Negate, Transforms: p.Transforms}
}
