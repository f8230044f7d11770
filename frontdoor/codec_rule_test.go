package frontdoor

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// ruleLinks is the ID of a profile whose groups are all the stack's.
type ruleLinks string

const ruleTestLinks ruleLinks = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Cdn/profiles/p"

func (l ruleLinks) id(_ graph.Kind, name string) string { return string(l) + "/originGroups/" + name }

func (l ruleLinks) label(kind graph.Kind, id string) string {
	return strings.TrimPrefix(strings.ToLower(id), strings.ToLower(l.id(kind, "")))
}

func ruleJSON(t rapid.TB, value any) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func ruleDecode[T any](t rapid.TB, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func ruleSame(t rapid.TB, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func ruleRoundTrip(t rapid.TB, r Rule, order int) {
	t.Helper()
	var problems provider.Problems
	if checkRule(&problems, "Rule", r); len(problems) > 0 {
		t.Fatal(problems)
	}
	saved := ruleJSON(t, r)
	n := r.normal()
	ruleSame(t, "the input after normal", string(saved), string(ruleJSON(t, r)))
	ruleSame(t, "normal twice", n, n.normal())
	ruleSame(t, "through JSON", n, ruleDecode[Rule](t, saved).normal())
	got, gotOrder, err := readRule(ruleJSON(t, n.wire(ruleTestLinks, order)), ruleTestLinks)
	if err != nil {
		t.Fatal(err)
	}
	ruleSame(t, "through the wire", n, got)
	ruleSame(t, "order", order, gotOrder)
}

var ruleWithMostActions = Rule{
	Conditions:      []Condition{PathBeginsWith("/b", "/a").After(URLDecode, Lowercase), HeaderIs("X-Beta", "1").Not()},
	Rewrite:         &Rewrite{Destination: "/v2/", DropRest: true},
	Override:        &RouteOverride{OriginGroup: "Beta", Cache: &RuleCache{Query: IncludeParameters, Parameters: []string{"y", "x"}, Compress: true, Duration: Duration(25*time.Hour + 61*time.Second)}},
	Signing:         &URLSigning{KeyIDParameter: "key"},
	RequestHeaders:  []HeaderChange{SetHeader("X-A", "1")},
	ResponseHeaders: []HeaderChange{DeleteHeader("Server")},
	Stop:            true,
}

func TestRulesSurviveTheWire(t *testing.T) {
	for name, r := range map[string]Rule{
		"redirect":       {Name: "old", Conditions: []Condition{PathBeginsWith("/old/")}, Redirect: &Redirect{Path: "/new"}},
		"whole redirect": {Redirect: &Redirect{Status: 308, Protocol: HTTPS, Host: "{hostname}", Path: "/{url_path}", Query: "a=b", Fragment: "top"}},
		"caching off":    {Conditions: []Condition{MethodIs("POST"), HostIs("a.example"), PathIs("/a")}, Override: &RouteOverride{}},
		"no time":        {Override: &RouteOverride{Cache: &RuleCache{Expiry: OverrideAlways}}},
		"header twice":   {Conditions: []Condition{CountryIs("US"), AddressIn("::1")}, RequestHeaders: []HeaderChange{SetHeader("X-B", "1"), {Action: HeaderAppend, Header: "X-B", Value: "2"}}},
		"most actions":   ruleWithMostActions,
	} {
		t.Run(name, func(t *testing.T) { ruleRoundTrip(t, r, 10) })
	}
}

func TestRandomRulesSurviveTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { ruleRoundTrip(t, ruleDraw(t), rapid.IntRange(0, 1<<20).Draw(t, "order")) })
}

// No recording holds signing, a stop or a deleted header, so their form is pinned here.
func TestRuleSendsEveryField(t *testing.T) {
	want := `{"properties": {"order": 20, "matchProcessingBehavior": "Stop",
	"conditions": [
		{"name": "RequestHeader", "parameters": {"typeName": "DeliveryRuleRequestHeaderConditionParameters", "selector": "X-Beta", "operator": "Equal", "negateCondition": true, "matchValues": ["1"], "transforms": []}},
		{"name": "UrlPath", "parameters": {"typeName": "DeliveryRuleUrlPathMatchConditionParameters", "operator": "BeginsWith", "negateCondition": false, "matchValues": ["/a", "/b"], "transforms": ["UrlDecode", "Lowercase"]}}],
	"actions": [
		{"name": "UrlSigning", "parameters": {"typeName": "DeliveryRuleUrlSigningActionParameters", "algorithm": "SHA256", "parameterNameOverride": [{"paramIndicator": "KeyId", "paramName": "key"}]}},
		{"name": "RouteConfigurationOverride", "parameters": {"typeName": "DeliveryRuleRouteConfigurationOverrideActionParameters",
			"originGroupOverride": {"originGroup": {"id": "` + string(ruleTestLinks) + `/originGroups/beta"}, "forwardingProtocol": "HttpsOnly"},
			"cacheConfiguration": {"queryStringCachingBehavior": "IncludeSpecifiedQueryStrings", "queryParameters": "x,y", "isCompressionEnabled": "Enabled", "cacheBehavior": "OverrideAlways", "cacheDuration": "1.01:01:01"}}},
		{"name": "UrlRewrite", "parameters": {"typeName": "DeliveryRuleUrlRewriteActionParameters", "sourcePattern": "/", "destination": "/v2/", "preserveUnmatchedPath": false}},
		{"name": "ModifyRequestHeader", "parameters": {"typeName": "DeliveryRuleHeaderActionParameters", "headerAction": "Overwrite", "headerName": "X-A", "value": "1"}},
		{"name": "ModifyResponseHeader", "parameters": {"typeName": "DeliveryRuleHeaderActionParameters", "headerAction": "Delete", "headerName": "Server", "value": null}}]}}`
	got := ruleJSON(t, ruleWithMostActions.normal().wire(ruleTestLinks, 20))
	ruleSame(t, "body", ruleDecode[any](t, []byte(want)), ruleDecode[any](t, got))
}

func TestRuleNormalFormIgnoresOnlyWhatMeansNothing(t *testing.T) {
	when := func(conditions ...Condition) Rule { return Rule{Conditions: conditions} }
	one, two := SetHeader("X", "1"), SetHeader("X", "2")
	for name, c := range map[string]struct {
		a, b Rule
		same bool
	}{
		"name":             {Rule{Name: "a"}, Rule{Name: "b"}, true},
		"condition order":  {when(PathIs("/a"), HostIs("h")), when(HostIs("h"), PathIs("/a")), true},
		"value order":      {when(PathIs("/a", "/b", "/a")), when(PathIs("/b", "/a")), true},
		"default operator": {when(Condition{Variable: OnSocketAddress, Values: []string{"::1"}}), when(AddressIn("::1")), true},
		"default status":   {Rule{Redirect: &Redirect{}}, Rule{Redirect: &Redirect{Status: 302}}, true},
		"group case":       {Rule{Override: &RouteOverride{OriginGroup: "A"}}, Rule{Override: &RouteOverride{OriginGroup: "a", Forwarding: HTTPSOnly}}, true},
		"negation":         {when(PathIs("/a"), PathIs("/a").Not()), when(PathIs("/a")), false},
		"transform order":  {when(PathIs("/a").After(Lowercase, URLDecode)), when(PathIs("/a").After(URLDecode, Lowercase)), false},
		"header order":     {Rule{RequestHeaders: []HeaderChange{one, two}}, Rule{RequestHeaders: []HeaderChange{two, one}}, false},
		"caching off":      {Rule{Override: &RouteOverride{}}, Rule{}, false},
	} {
		ruleSame(t, name, c.same, string(ruleJSON(t, c.a.normal())) == string(ruleJSON(t, c.b.normal())))
	}
}

func TestRuleSaysWhatItDoes(t *testing.T) {
	for name, c := range map[string]struct {
		rule           Rule
		group          string
		caches, steers bool
	}{
		"header":   {Rule{RequestHeaders: []HeaderChange{SetHeader("X", "1")}}, "", false, false},
		"no cache": {Rule{Override: &RouteOverride{}}, "", false, false},
		"cache":    {Rule{Override: &RouteOverride{Cache: &RuleCache{}}}, "", true, false},
		"group":    {Rule{Override: &RouteOverride{OriginGroup: "App"}}, "app", false, true},
		"redirect": {Rule{Redirect: &Redirect{}}, "", false, true},
		"rewrite":  {Rule{Rewrite: &Rewrite{}}, "", false, true},
		"stop":     {Rule{Stop: true}, "", false, true},
	} {
		ruleSame(t, name, []any{c.group, c.caches, c.steers}, []any{c.rule.originGroup(), c.rule.caches(), c.rule.steers()})
	}
}

func TestReadRuleSkipsWhatTheSDKDoesNotKnow(t *testing.T) {
	got, order, err := readRule([]byte(`{"properties": {"order": 3,
		"conditions": [{"name": "Future", "parameters": {"matchValues": 7}}, null, {"name": "UrlPath", "parameters": {"operator": "Equal", "matchValues": ["/a"]}}],
		"actions": [{"name": "Future", "parameters": {}}, null, {"name": "RouteConfigurationOverride", "parameters": {
			"originGroupOverride": {"originGroup": {"id": "/Other/Group"}},
			"cacheConfiguration": {"queryStringCachingBehavior": "IgnoreSpecifiedQueryStrings", "queryParameters": "b, a"}}}]}}`), ruleTestLinks)
	if err != nil {
		t.Fatal(err)
	}
	cache := &RuleCache{Query: IgnoreParameters, Parameters: []string{"a", "b"}, Expiry: HonorOrigin}
	want := Rule{Conditions: []Condition{PathIs("/a")}, Override: &RouteOverride{OriginGroup: "/other/group", Forwarding: MatchRequest, Cache: cache}}
	ruleSame(t, "rule", want, got)
	ruleSame(t, "order", 3, order)
}

func TestReadRuleRefusesWhatItCannotHold(t *testing.T) {
	actions := func(text string) string { return `{"properties": {"actions": [` + text + `]}}` }
	for document, want := range map[string]string{
		`{`:  "unexpected end",
		`{}`: "no properties",
		actions(`{"name": "UrlRewrite"}, {"name": "UrlRewrite"}`):                                                          "UrlRewrite twice",
		actions(`{"name": "UrlRedirect", "parameters": {"redirectType": "Gone"}}`):                                         `"Gone"`,
		actions(`{"name": "UrlRedirect", "parameters": {"redirectType": "Found", "destinationProtocol": "Ftp"}}`):          `"Ftp"`,
		actions(`{"name": "RouteConfigurationOverride", "parameters": {"cacheConfiguration": {"cacheDuration": "soon"}}}`): `"soon"`,
	} {
		if _, _, err := readRule([]byte(document), ruleTestLinks); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want one with %s", document, err, want)
		}
	}
}

func ruleEnum[T ~string](values []T) []string {
	return val.Set(ruleMap(values, func(v T) string { return string(v) }))
}

func TestEveryActionOfTheSDKIsCovered(t *testing.T) {
	all := ruleWithMostActions
	all.Redirect = &Redirect{}
	covered := ruleMap(all.normal().wireActions(ruleTestLinks), actionName)
	for _, name := range []armcdn.DeliveryRuleAction{"CacheExpiration", "CacheKeyQueryString", "OriginGroupOverride"} {
		_, _, err := readRule(fmt.Appendf(nil, `{"properties": {"actions": [{"name": %q}]}}`, name), ruleTestLinks)
		if err == nil || !strings.Contains(err.Error(), "classic CDN") {
			t.Errorf("%s: error %v", name, err)
		}
		covered = append(covered, name)
	}
	ruleSame(t, "actions", ruleEnum(armcdn.PossibleDeliveryRuleActionValues()), ruleEnum(covered))
	ruleSame(t, "redirects", ruleEnum(armcdn.PossibleRedirectTypeValues()), ruleEnum(slices.Collect(maps.Values(actionRedirectTypes))))
}

func TestEveryConditionOfTheSDKIsCovered(t *testing.T) {
	ruleSame(t, "variables", ruleEnum(armcdn.PossibleMatchVariableValues()), ruleEnum(slices.Collect(maps.Keys(conditionKinds))))
	ruleSame(t, "transforms", ruleEnum(armcdn.PossibleTransformValues()), ruleEnum(check.Transforms[Transform]()))
	ruleSame(t, "methods", ruleEnum(armcdn.PossibleRequestMethodMatchConditionParametersMatchValuesItemValues()), ruleEnum(conditionKinds[OnMethod].values))
	ruleSame(t, "TLS versions", ruleEnum(armcdn.PossibleSSLProtocolValues()), ruleEnum(conditionKinds[OnTLSVersion].values))
	for variable, sdk := range map[Variable][2]any{
		OnURL:           {armcdn.PossibleRequestURIOperatorValues(), armcdn.PossibleRequestURIMatchConditionParametersTypeNameValues()},
		OnQuery:         {armcdn.PossibleQueryStringOperatorValues(), armcdn.PossibleQueryStringMatchConditionParametersTypeNameValues()},
		OnHeader:        {armcdn.PossibleRequestHeaderOperatorValues(), armcdn.PossibleRequestHeaderMatchConditionParametersTypeNameValues()},
		OnCookie:        {armcdn.PossibleCookiesOperatorValues(), armcdn.PossibleCookiesMatchConditionParametersTypeNameValues()},
		OnPostArgument:  {armcdn.PossiblePostArgsOperatorValues(), armcdn.PossiblePostArgsMatchConditionParametersTypeNameValues()},
		OnBody:          {armcdn.PossibleRequestBodyOperatorValues(), armcdn.PossibleRequestBodyMatchConditionParametersTypeNameValues()},
		OnMethod:        {armcdn.PossibleRequestMethodOperatorValues(), armcdn.PossibleRequestMethodMatchConditionParametersTypeNameValues()},
		OnRemoteAddress: {armcdn.PossibleRemoteAddressOperatorValues(), armcdn.PossibleRemoteAddressMatchConditionParametersTypeNameValues()},
		OnSocketAddress: {armcdn.PossibleSocketAddrOperatorValues(), armcdn.PossibleSocketAddrMatchConditionParametersTypeNameValues()},
		OnHost:          {armcdn.PossibleHostNameOperatorValues(), armcdn.PossibleHostNameMatchConditionParametersTypeNameValues()},
		OnPath:          {armcdn.PossibleURLPathOperatorValues(), armcdn.PossibleURLPathMatchConditionParametersTypeNameValues()},
		OnFileName:      {armcdn.PossibleURLFileNameOperatorValues(), armcdn.PossibleURLFileNameMatchConditionParametersTypeNameValues()},
		OnFileExtension: {armcdn.PossibleURLFileExtensionOperatorValues(), armcdn.PossibleURLFileExtensionMatchConditionParametersTypeNameValues()},
		OnScheme:        {armcdn.PossibleRequestSchemeMatchConditionParametersOperatorValues(), armcdn.PossibleRequestSchemeMatchConditionParametersTypeNameValues()},
		OnHTTPVersion:   {armcdn.PossibleHTTPVersionOperatorValues(), armcdn.PossibleHTTPVersionMatchConditionParametersTypeNameValues()},
		OnTLSVersion:    {armcdn.PossibleSSLProtocolOperatorValues(), armcdn.PossibleSSLProtocolMatchConditionParametersTypeNameValues()},
		OnDevice:        {armcdn.PossibleIsDeviceOperatorValues(), armcdn.PossibleIsDeviceMatchConditionParametersTypeNameValues()},
		OnClientPort:    {armcdn.PossibleClientPortOperatorValues(), armcdn.PossibleClientPortMatchConditionParametersTypeNameValues()},
		OnServerPort:    {armcdn.PossibleServerPortOperatorValues(), armcdn.PossibleServerPortMatchConditionParametersTypeNameValues()},
	} {
		kind := conditionKinds[variable]
		ruleSame(t, string(variable)+" operators", ruleEnum(ruleDecode[[]string](t, ruleJSON(t, sdk[0]))), ruleEnum(kind.operators))
		ruleSame(t, string(variable)+" type name", reflect.ValueOf(sdk[1]).Index(0).String(), kind.typeName)
	}
}
