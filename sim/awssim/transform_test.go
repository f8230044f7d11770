package awssim_test

import (
	"strings"
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim/awssim"
)

type transformList = []types.RuleTransform

func rewriteURL(regex, replace string) types.RuleTransform {
	return types.RuleTransform{Type: "url-rewrite", UrlRewriteConfig: &types.UrlRewriteConfig{
		Rewrites: []types.RewriteConfig{{Regex: &regex, Replace: &replace}},
	}}
}

func rewriteHost(regex, replace string) types.RuleTransform {
	return types.RuleTransform{Type: "host-header-rewrite", HostHeaderRewriteConfig: &types.HostHeaderRewriteConfig{
		Rewrites: []types.RewriteConfig{{Regex: &regex, Replace: &replace}},
	}}
}

func (f *fixture) modifyRule(arn *string, in elbv2.ModifyRuleInput) error {
	defer f.world.Settle()
	in.RuleArn = arn
	return errOf(f.ModifyRule(f.ctx, &in))
}

func TestTransformsChangeWhatTheBackendSees(t *testing.T) {
	const failed = "dropped with 500: balancer web failed to transform the request"
	served := func(as string) string { return "served " + as + " by other (10.0.0.2:80)" }
	inShop(t, nil, func(f *fixture) {
		for _, tc := range []struct {
			transform  types.RuleTransform
			path, want string
		}{
			{rewriteURL(`^/api/(.*)$`, "/$1_v2/${1}0"), "/api/a", served("/a_v2/a0")},
			{rewriteURL(`/api`, ""), "/api/api/a?q=1", served("/api/a")},
			{rewriteURL(`^/api/(\d+)$`, "/item?id=$1"), "/api/7", served("/item?id=7")},
			{rewriteURL(`\?.*`, ""), "/api/a?q=1", served("/api/a?")},
			{rewriteURL(`^/other`, "$9"), "/api/a", served("/api/a")},
			{rewriteURL(`^/api/`, ""), "/api/a", failed},
			{rewriteURL(`^/api`, "/$1"), "/api/a", failed},
			{rewriteHost(`^(.+)\.test$`, "$1.internal"), "/api/a", served("shop.internal/api/a")},
			{rewriteHost(`shop`, "shop"), "/api/a", served("/api/a")},
			{rewriteHost(`.*`, ""), "/api/a", failed},
		} {
			f.ok(f.modifyRule(f.api, elbv2.ModifyRuleInput{Transforms: transformList{tc.transform}}))
			f.routes(tc.path, tc.want)
		}
	})
}

func TestTransformsStayUntilReset(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		both := transformList{rewriteURL("^/v1", ""), rewriteHost("shop", "inner")}
		rule := must(f.CreateRule(f.ctx, &elbv2.CreateRuleInput{
			ListenerArn: f.http, Priority: new(int32(1)), Transforms: both,
			Conditions: []types.RuleCondition{paths("/v1/a")}, Actions: []types.Action{forward(f.other)},
		})).Rules[0].RuleArn
		f.world.Settle()
		for _, in := range []elbv2.ModifyRuleInput{
			{Actions: []types.Action{forward(f.app)}},
			{Conditions: []types.RuleCondition{paths("/v1/*")}},
			{Transforms: transformList{}},
			{ResetTransforms: new(false)},
		} {
			f.ok(f.modifyRule(rule, in))
			f.resembles("transforms", f.readRule(rule).Transforms, both, "")
			f.routes("/v1/a", "served inner.test/a by app (10.0.0.1:80)")
		}
		equal(f, "inventory", f.cloud.Inventory().Balancers[0].Listeners[0].Rules[0].Action.Transforms,
			awssim.Transforms{Host: awssim.Rewrite{Regex: "shop", Replace: "inner"}, URL: awssim.Rewrite{Regex: "^/v1"}})

		answer := elbv2.ModifyRuleInput{Actions: []types.Action{fixed("200")}}
		f.refused(f.modifyRule(rule, answer), "ValidationError: must have a forward", awssim.Rejected)
		answer.ResetTransforms = new(true)
		f.ok(f.modifyRule(rule, answer))
		equal(f, "transforms after a reset", len(f.readRule(rule).Transforms), 0)
	})
}

func TestTransformRefusals(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		fine, long := rewriteURL("a", "b"), strings.Repeat("a", 1025)
		for want, list := range map[string]transformList{
			"only have one":                {fine, fine},
			"Transform type":               {{Type: "body-rewrite"}},
			"configuration":                {{Type: "host-header-rewrite", UrlRewriteConfig: fine.UrlRewriteConfig}},
			"exactly one rewrite":          {{Type: "url-rewrite", UrlRewriteConfig: &types.UrlRewriteConfig{Rewrites: []types.RewriteConfig{}}}},
			"(?=a)":                        {rewriteURL("(?=a)", "b")},
			"Length of regular expression": {rewriteURL(long, "b")},
			"Length of replacement":        {rewriteHost("a", long)},
		} {
			f.refused(f.modifyRule(f.api, elbv2.ModifyRuleInput{Transforms: list}), "ValidationError: "+want, awssim.Rejected)
		}
		both := elbv2.ModifyRuleInput{Transforms: transformList{fine}, ResetTransforms: new(true)}
		f.refused(f.modifyRule(f.api, both), "ValidationError: both", awssim.Rejected)
	})
}
