package frontdoor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/provider"
)

// ruleWantProblem checks for exactly one problem, whose "path: rule" starts with want.
func ruleWantProblem(t *testing.T, problems provider.Problems, want string) {
	t.Helper()
	if len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), want) || problems[0].Fix == "" {
		t.Errorf("want only %q, got %v", want, problems)
	}
}

func TestCheckRuleNamesEachProblem(t *testing.T) {
	off := &RouteOverride{}
	when := func(c ...Condition) Rule { return Rule{Conditions: c, Override: off} }
	on := func(variable Variable, operator Operator, values ...string) Rule {
		return when(Condition{Variable: variable, Operator: operator, Values: values})
	}
	cache := func(c RuleCache) Rule { return Rule{Override: &RouteOverride{Cache: &c}} }
	header := func(h HeaderChange) Rule { return Rule{RequestHeaders: []HeaderChange{h}} }
	for want, r := range map[string]Rule{
		"R: the rule has no action":                         {Stop: true},
		"R: there are 6 actions":                            {Override: off, ResponseHeaders: slices.Repeat([]HeaderChange{DeleteHeader("X")}, 5)},
		"R.Conditions: there are 11":                        when(slices.Repeat([]Condition{PathIs("/a")}, 11)...),
		`R.Conditions[0].Variable: ""`:                      when(Condition{}),
		"R.Conditions[0].Selector: Cookies needs":           on(OnCookie, Any),
		"R.Conditions[0].Selector: UrlPath takes no":        when(Condition{Variable: OnPath, Selector: "a", Operator: Any}),
		`R.Conditions[0].Operator: "Wildcard"`:              on(OnHost, Wildcard, "*"),
		`R.Conditions[0].Operator: "GeoMatch"`:              on(OnSocketAddress, GeoMatch, "US"),
		`R.Conditions[0].Operator: "ServiceTagMatch"`:       on(OnRemoteAddress, ServiceTagMatch, "Storage"),
		"R.Conditions[0].Values: the operator Any":          on(OnPath, Any, "a"),
		"R.Conditions[0].Values: there is no value":         when(PathIs()),
		"R.Conditions[0].Values[1]: the value is empty":     when(MethodIs("GET", "")),
		`R.Conditions[0].Values[0]: "PATCH"`:                when(MethodIs("PATCH")),
		`R.Conditions[0].Values[0]: "8080"`:                 on(OnServerPort, "", "8080"),
		`R.Conditions[0].Values[0]: "192.0.2.0/33"`:         when(AddressIn("192.0.2.0/33")),
		`R.Conditions[0].Values[0]: "fe80::1%eth0"`:         when(AddressIn("fe80::1%eth0")),
		`R.Conditions[0].Values[0]: "usa"`:                  when(CountryIs("usa")),
		`R.Conditions[0].Values[0]: "-1" is not a length`:   on(OnQuery, LessThan, "-1"),
		`R.Conditions[0].Values[1]: "(a" is not a regular`:  on(OnQuery, Regex, `a\Z`, "(a"),
		"R.Conditions[0].Values[0]: there are 257":          when(HeaderIs("X", strings.Repeat("a", 257))),
		`R.Conditions[0].Transforms[0]: "Title"`:            when(PathIs("/a").After("Title")),
		"R.Conditions[0].Transforms[1]: Trim is listed":     when(PathIs("/a").After(Trim, Trim)),
		"R.Redirect: a redirect cannot go with Rewrite":     {Redirect: &Redirect{Path: "/"}, Rewrite: &Rewrite{Destination: "/"}},
		"R.Redirect: a redirect cannot go":                  {Redirect: &Redirect{Path: "/"}, Override: off},
		"R.Redirect: the redirect changes nothing":          {Redirect: &Redirect{Status: 301}},
		"R.Redirect.Status: 303":                            {Redirect: &Redirect{Status: 303, Path: "/"}},
		`R.Redirect.Protocol: "FTP"`:                        {Redirect: &Redirect{Protocol: "FTP"}},
		`R.Redirect.Host: "https://a"`:                      {Redirect: &Redirect{Host: "https://a"}},
		`R.Redirect.Path: "a"`:                              {Redirect: &Redirect{Path: "a"}},
		`R.Redirect.Query: "?a"`:                            {Redirect: &Redirect{Query: "?a"}},
		`R.Redirect.Fragment: "#a"`:                         {Redirect: &Redirect{Fragment: "#a"}},
		`R.Rewrite.Source: "a"`:                             {Rewrite: &Rewrite{Source: "a", Destination: "/"}},
		`R.Rewrite.Destination: ""`:                         {Rewrite: &Rewrite{}},
		`R.Signing.KeyIDParameter: "a=b"`:                   {Signing: &URLSigning{KeyIDParameter: "a=b"}},
		"R.Override.Forwarding: a rule sets":                {Override: &RouteOverride{Forwarding: HTTPOnly}},
		`R.Override.Forwarding: "Any"`:                      {Override: &RouteOverride{OriginGroup: "a", Forwarding: "Any"}},
		`R.Override.Cache.Query: "Some"`:                    cache(RuleCache{Query: "Some"}),
		"R.Override.Cache.Parameters: IgnoreSpecified":      cache(RuleCache{Query: IgnoreParameters}),
		"R.Override.Cache.Parameters: the parameters would": cache(RuleCache{Parameters: []string{"a"}}),
		`R.Override.Cache.Parameters[0]: "a,b"`:             cache(RuleCache{Query: IncludeParameters, Parameters: []string{"a,b"}}),
		"R.Override.Cache.Parameters[0]: the name is empty": cache(RuleCache{Query: IncludeParameters, Parameters: []string{""}}),
		`R.Override.Cache.Expiry: "Never"`:                  cache(RuleCache{Expiry: "Never"}),
		"R.Override.Cache.Duration: HonorOrigin":            cache(RuleCache{Expiry: HonorOrigin, Duration: Duration(time.Hour)}),
		"R.Override.Cache.Duration: 1.5s":                   cache(RuleCache{Duration: Duration(1500 * time.Millisecond)}),
		"R.Override.Cache.Duration: -1s":                    cache(RuleCache{Duration: Duration(-time.Second)}),
		"R.Override.Cache.Duration: 8808h":                  cache(RuleCache{Duration: Duration(367 * 24 * time.Hour)}),
		`R.RequestHeaders[0].Header: "a b"`:                 header(SetHeader("a b", "1")),
		`R.RequestHeaders[0].Action: "Add"`:                 header(HeaderChange{Action: "Add", Header: "X"}),
		"R.RequestHeaders[0].Value: HeaderDelete":           header(HeaderChange{Action: HeaderDelete, Header: "X", Value: "1"}),
		"R.RequestHeaders[0].Value: the value has a":        header(SetHeader("X", "a\r\nb")),
		"R.RequestHeaders[0].Value: there are 641":          header(SetHeader("X", strings.Repeat("a", 641))),
		"R.ResponseHeaders[0].Value: the value is empty":    {ResponseHeaders: []HeaderChange{{Header: "X"}}},
	} {
		var problems provider.Problems
		checkRule(&problems, "R", r)
		ruleWantProblem(t, problems, want)
	}
}

func TestCheckRuleReportsAllProblemsAtOnce(t *testing.T) {
	var problems provider.Problems
	checkRule(&problems, "R", Rule{Conditions: []Condition{PathIs(), CountryIs("x")}, Redirect: &Redirect{Status: 200, Path: "a"}})
	want := []string{"R.Conditions[0].Values", "R.Conditions[1].Values[0]", "R.Redirect.Status", "R.Redirect.Path"}
	ruleSame(t, "paths", want, ruleMap(problems, func(p provider.Problem) string { return p.Path }))
}
