package awssim_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

type conditionList = []types.RuleCondition

// expressions returns a condition with its expressions beside the configuration, inside it, or both.
func expressions(field string, beside, inside []string) types.RuleCondition {
	cond := types.RuleCondition{Field: &field, RegexValues: beside}
	switch {
	case field == "http-header":
		cond.HttpHeaderConfig = &types.HttpHeaderConditionConfig{HttpHeaderName: new("X-Tier"), RegexValues: inside}
	case inside != nil && field == "host-header":
		cond.HostHeaderConfig = &types.HostHeaderConditionConfig{RegexValues: inside}
	case inside != nil:
		cond.PathPatternConfig = &types.PathPatternConditionConfig{RegexValues: inside}
	}
	return cond
}

func pathExpressions(values ...string) types.RuleCondition {
	return expressions("path-pattern", nil, values)
}

func sourceType(t types.SourceIpAddressTypeEnum, ranges ...string) types.RuleCondition {
	return types.RuleCondition{Field: new("source-ip"), SourceIpConfig: &types.SourceIpConditionConfig{IpAddressType: t, Values: ranges}}
}

func TestExpressionsInEitherPlace(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		for _, tc := range []struct {
			field      string
			hit, miss  []string
			readsTwice bool
		}{
			{"host-header", []string{`^SH\D+\.test$`}, []string{`^hop`}, true},
			{"path-pattern", []string{`\\p`, `^.?.?.?.?.?.?.?x`, `v\d+`}, []string{`V\d+`, `q=1`}, true},
			{"http-header", []string{`^gold$`}, []string{`^old`}, false},
		} {
			req := sim.Get("http://shop.test/a/v2/b?q=1")
			req.Header = http.Header{"X-Tier": {"silver", "Gold"}}
			read := expressions(tc.field, nil, tc.hit)
			if read.Values = []string{}; tc.readsTwice {
				read.RegexValues = tc.hit
			}
			for _, cond := range (conditionList{expressions(tc.field, tc.hit, nil), expressions(tc.field, nil, tc.hit)}) {
				f.ok(f.modifyRule(f.api, elbv2.ModifyRuleInput{Conditions: conditionList{cond}}))
				f.routesRequest(req, "served /a/v2/b by other (10.0.0.2:80)")
				f.resembles(tc.field, f.readRule(f.api).Conditions[0], read, "")
				kept := f.cloud.Inventory().Balancers[0].Listeners[0].Rules[0].Conditions[0]
				equal(f, "inventory", []any{kept.Regex, kept.Values}, []any{true, tc.hit})
			}
			f.ok(f.modifyRule(f.api, elbv2.ModifyRuleInput{Conditions: conditionList{expressions(tc.field, nil, tc.miss)}}))
			f.routesRequest(req, "served /a/v2/b by app (10.0.0.1:80)")
		}
	})
}

func TestConditionRefusals(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		one, mixed := []string{"a"}, paths("/a")
		mixed.PathPatternConfig.RegexValues = one
		for want, list := range map[string]conditionList{
			"both Values and RegexValues":              {mixed},
			"both RegexValues and 'PathPatternConfig'": {expressions("path-pattern", one, one)},
			"both RegexValues and 'HttpHeaderConfig'":  {expressions("http-header", one, one)},
			"cannot have RegexValues":                  {expressions("query-string", one, nil)},
			"'5' condition values":                     {pathExpressions("a", "b", "c"), hosts("a.x", "b.x", "c.x")},
			"only have one":                            {pathExpressions("a"), paths("/a")},
			"aaaa":                                     {pathExpressions(strings.Repeat("a", 129))},
			"(?!a)":                                    {pathExpressions("(?!a)")},
			`\p{L}`:                                    {pathExpressions(`\p{L}`)},
			"Only Network Load Balancers":              {sourceType("ipv4")},
			"both Values and IpAddressType":            {sourceType("ipv4", "10.0.0.0/8")},
		} {
			f.refused(errOf(f.createRule(1, fixed("200"), list...)), "ValidationError: "+want, awssim.Rejected)
		}
	})
}

// What was declared is written, and must read back as it did from AWS.
func TestRecordedRules(t *testing.T) {
	for _, name := range []string{"Rule4C995B7F", "Rule4C995B7F.values", "RuleHttpHeader0B4061D9", "RuleQueryString641E1B2B", "ProdRule"} {
		t.Run(name, func(t *testing.T) {
			file := recorded(t, "cdk-real-drift/AWS__ElasticLoadBalancingV2__ListenerRule."+name)
			// A shuffling cloud also adds the stale duration that other recordings show.
			inShop(t, &awssim.Options{NoShuffle: true}, func(f *fixture) {
				ours := map[string]string{}
				file := convert[any](json.RawMessage(regexp.MustCompile(`arn:[^"]+:targetgroup/[^"]+`).ReplaceAllStringFunc(string(must(json.Marshal(file))), func(arn string) string {
					if ours[arn] == "" {
						ours[arn] = *f.group(strings.Split(arn, "/")[1])
					}
					return ours[arn]
				})))
				declared := convert[elbv2.CreateRuleInput](dig(file, "resource", "declared"))
				declared.ListenerArn = f.http
				f.ok(f.deleteRule(f.api)) // it has a recorded priority
				rule := must(f.CreateRule(f.ctx, &declared)).Rules[0].RuleArn
				f.world.Settle()
				if name == "ProdRule" { // ECS had shifted its weights by the time it was read
					f.ok(f.modifyRule(rule, elbv2.ModifyRuleInput{Actions: convert[[]types.Action](dig(file, "liveRaw", "Actions"))}))
				}
				got := convert[any](f.readRule(rule))
				for _, member := range []string{"Actions", "Conditions", "Transforms", "IsDefault", "Priority"} {
					f.resembles(member, dig(got, member), dig(file, "liveRaw", member), "")
				}
			})
		})
	}
}
