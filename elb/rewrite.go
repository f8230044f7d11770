package elb

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// rewrites is a rule's transforms. AWS keeps them beside the actions, but they are part
// of where a request goes, so here they are part of the action.
type rewrites struct{ host, url *Rewrite }

func (a action) withRewrites(r *Rule) action {
	a.rewrites = rewrites{r.RewriteHost, r.RewriteURL}
	return a
}

func (a action) withLiveRewrites(transforms []types.RuleTransform) action {
	a.rewrites = rewrites{}
	for _, t := range transforms {
		host, url := valueOr(t.HostHeaderRewriteConfig, types.HostHeaderRewriteConfig{}).Rewrites, valueOr(t.UrlRewriteConfig, types.UrlRewriteConfig{}).Rewrites
		switch {
		case t.Type == types.TransformTypeEnumHostHeaderRewrite && len(host) == 1:
			a.rewrites.host = readRewrite(host[0])
		case t.Type == types.TransformTypeEnumUrlRewrite && len(url) == 1:
			a.rewrites.url = readRewrite(url[0])
		default:
			a.others = setOf(slices.Concat(a.others, []string{string(t.Type)}))
		}
	}
	return a
}

func readRewrite(c types.RewriteConfig) *Rewrite {
	return &Rewrite{aws.ToString(c.Regex), aws.ToString(c.Replace)}
}

// wireRewrites is nil if there are none. ModifyRule then keeps the old ones, unless it is told to reset them.
func (a action) wireRewrites() (transforms []types.RuleTransform) {
	if r := a.rewrites.host; r != nil {
		transforms = append(transforms, types.RuleTransform{
			Type: types.TransformTypeEnumHostHeaderRewrite, HostHeaderRewriteConfig: &types.HostHeaderRewriteConfig{Rewrites: r.wire()},
		})
	}
	if r := a.rewrites.url; r != nil {
		transforms = append(transforms, types.RuleTransform{
			Type: types.TransformTypeEnumUrlRewrite, UrlRewriteConfig: &types.UrlRewriteConfig{Rewrites: r.wire()},
		})
	}
	return transforms
}

func (r Rewrite) wire() []types.RewriteConfig {
	return []types.RewriteConfig{{Regex: &r.Regex, Replace: &r.Replace}}
}

func (r rewrites) text() (parts []string) {
	if r.host != nil {
		parts = append(parts, fmt.Sprintf("rewrite host %#q to %#q", r.host.Regex, r.host.Replace))
	}
	if r.url != nil {
		parts = append(parts, fmt.Sprintf("rewrite URL %#q to %#q", r.url.Regex, r.url.Replace))
	}
	return parts
}
