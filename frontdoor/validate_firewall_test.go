package frontdoor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/provider"
)

func TestCheckFirewallNamesEachProblem(t *testing.T) {
	us := []Condition{CountryIs("US")}
	rules := func(r ...FirewallRule) Firewall { return Firewall{Rules: r} }
	when := func(c ...Condition) Firewall { return rules(FirewallRule{Name: "a", Conditions: c}) }
	act := func(a FirewallAction) Firewall { return rules(FirewallRule{Name: "a", Conditions: us, Action: a}) }
	limit := func(l RateLimit) Firewall { return rules(FirewallRule{Name: "a", Conditions: us, RateLimit: &l}) }
	sets := func(s ...ManagedRuleSet) Firewall { return Firewall{Tier: Premium, Managed: s} }
	bots := ManagedRuleSet{Type: BotRules, Version: "1.1"}
	groups := func(g ...ManagedGroup) Firewall {
		return sets(ManagedRuleSet{Type: MicrosoftRules, Version: "1.1", Groups: g})
	}
	managed := func(r ...ManagedRule) Firewall { return groups(ManagedGroup{Name: "G", Rules: r}) }
	exclude := func(e ...Exclusion) Firewall { return groups(ManagedGroup{Name: "G", Exclusions: e}) }
	var many []FirewallRule
	for i := range 101 {
		many = append(many, FirewallRule{Name: fmt.Sprint("r", i), Conditions: us})
	}
	for want, f := range map[string]Firewall{
		`F.Tier: "Classic"`:                         {Tier: "Classic"},
		`F.Mode: "Off"`:                             {Mode: "Off"},
		`F.RedirectURL: "/blocked"`:                 {RedirectURL: "/blocked"},
		"F.BlockStatus: 404":                        {BlockStatus: 404},
		"F.BlockBody: there are 32769":              {BlockBody: strings.Repeat("a", 32769)},
		"F.BlockBody: it is not UTF-8":              {BlockBody: "\xff"},
		"F.ChallengeExpiry: an expiry needs":        {ChallengeExpiry: Duration(time.Hour)},
		"F.ChallengeExpiry: 4m":                     {Tier: Premium, ChallengeExpiry: Duration(4 * time.Minute)},
		"F.CaptchaExpiry: 25h":                      {Tier: Premium, CaptchaExpiry: Duration(25 * time.Hour)},
		"F.CaptchaExpiry: 5m30s":                    {Tier: Premium, CaptchaExpiry: Duration(330 * time.Second)},
		`F.ScrubLogs[0].Field: ""`:                  {ScrubLogs: []Scrub{{}}},
		"F.ScrubLogs[0].Selector: RequestUri takes": {ScrubLogs: []Scrub{{Field: FieldURI, Selector: "a"}}},
		`F.ScrubLogs[1]: "RequestUri" is also at`:   {ScrubLogs: []Scrub{{Field: FieldURI}, {Field: FieldURI, Disabled: true}}},

		"F.Rules: there are 101":                            rules(many...),
		`F.Rules[0].Name: "a-b"`:                            rules(FirewallRule{Name: "a-b", Conditions: us}),
		`F.Rules[1].Name: "R0" is also at F.Rules[0].Name`:  rules(many[0], FirewallRule{Name: "R0", Conditions: us}),
		`F.Rules[0].Action: "AnomalyScoring"`:               act(ActionScore),
		"F.Rules[0].Action: JSChallenge needs":              act(ActionChallenge),
		"F.Rules[0].Action: CAPTCHA needs":                  act(ActionCaptcha),
		"F.Rules[0].Action: there is no URL":                act(ActionRedirect),
		"F.Rules[0].Conditions: a firewall's rule needs":    when(),
		"F.Rules[0].Conditions: there are 11":               when(slices.Repeat(us, 11)...),
		`F.Rules[0].Conditions[0].Variable: "UrlPath"`:      when(PathIs("/a")),
		"F.Rules[0].Conditions[0].Selector: RequestHeader":  when(HeaderIs("", "a")),
		"F.Rules[0].Conditions[0].Selector: RequestBody":    when(Condition{Variable: OnBody, Selector: "a", Operator: Any}),
		"F.Rules[0].Conditions[0].Selector: there are 257":  when(HeaderIs(strings.Repeat("a", 257), "a")),
		`F.Rules[0].Conditions[0].Operator: "GeoMatch"`:     when(Condition{Variable: OnURL, Operator: GeoMatch, Values: []string{"US"}}),
		"F.Rules[0].Conditions[0].Values: there are 11":     when(MethodIs(slices.Repeat([]string{"PATCH"}, 11)...)),
		"F.Rules[0].Conditions[0].Values: there are 601":    when(AddressIn(slices.Repeat([]string{"::1"}, 601)...)),
		"F.Rules[0].Conditions[0].Values[0]: there are 257": when(HeaderIs("X", strings.Repeat("a", 257))),
		"F.Rules[0].RateLimit.Requests: 0":                  limit(RateLimit{}),
		"F.Rules[0].RateLimit.Window: 2m":                   limit(RateLimit{Requests: 1, Window: Duration(2 * time.Minute)}),
		`F.Rules[0].RateLimit.GroupBy[0]: "Path"`:           limit(RateLimit{Requests: 1, GroupBy: []RateGroup{"Path"}}),
		"F.Rules[0].RateLimit.GroupBy[1]: ByNothing":        limit(RateLimit{Requests: 1, GroupBy: []RateGroup{ByAddress, ByNothing}}),

		"F.Managed: a managed rule set needs":                         {Managed: []ManagedRuleSet{bots}},
		"F.Managed: there are 101 exclusions":                         exclude(slices.Repeat([]Exclusion{{Field: FieldCookie, Selector: "a"}}, 101)...),
		"F.Managed[0].Type: it is empty":                              sets(ManagedRuleSet{Version: "1.0"}),
		`F.Managed[1].Type: "Microsoft_BotManagerRuleSet" is also`:    sets(bots, bots),
		"F.Managed[0].Version: it is empty":                           sets(ManagedRuleSet{Type: BotRules}),
		`F.Managed[0].Action: "Allow"`:                                sets(ManagedRuleSet{Type: MicrosoftRules, Version: "2.1", Action: ActionAllow}),
		"F.Managed[0].Groups[0]: a group that lists nothing":          groups(ManagedGroup{Name: "G"}),
		"F.Managed[0].Groups[0].Disabled: a disabled group":           groups(ManagedGroup{Name: "G", Disabled: true, Rules: []ManagedRule{{ID: "1"}}}),
		`F.Managed[0].Groups[1].Name: "g" is also`:                    groups(ManagedGroup{Name: "G", Disabled: true}, ManagedGroup{Name: "g", Disabled: true}),
		`F.Managed[0].Groups[0].Rules[1].ID: "1" is also`:             managed(ManagedRule{ID: "1"}, ManagedRule{ID: "1"}),
		`F.Managed[0].Groups[0].Rules[0].Action: "AnomalyScoring"`:    managed(ManagedRule{ID: "1", Action: ActionScore}),
		`F.Managed[0].Groups[0].Rules[0].Sensitivity: "Top"`:          managed(ManagedRule{ID: "1", Sensitivity: "Top"}),
		`F.Managed[0].Groups[0].Exclusions[0].Field: "RequestUri"`:    exclude(Exclusion{Field: FieldURI, Selector: "a"}),
		`F.Managed[0].Groups[0].Exclusions[0].Operator: "RegEx"`:      exclude(Exclusion{Field: FieldCookie, Operator: Regex}),
		"F.Managed[0].Groups[0].Exclusions[0].Selector: the operator": exclude(Exclusion{Field: FieldCookie, Operator: Any, Selector: "a"}),
		"F.Managed[0].Groups[0].Exclusions[0].Selector: it is empty":  exclude(Exclusion{Field: FieldCookie}),
	} {
		var problems provider.Problems
		checkFirewall(&problems, "F", f, cmp.Or(f.Tier, Standard))
		ruleWantProblem(t, problems, want)
	}
}

func TestCheckFirewallGoesByTheTierThatItIsGiven(t *testing.T) {
	f := firewallWithMostParts
	f.Tier = ""
	for tier, want := range map[Tier][]string{Premium: nil, Standard: {"F.ChallengeExpiry", "F.Rules[0].Action", "F.Managed"}} {
		var problems provider.Problems
		checkFirewall(&problems, "F", f, tier)
		ruleSame(t, string(tier), want, ruleMap(problems, func(p provider.Problem) string { return p.Path }))
	}
}
