package frontdoor

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/provider"
)

const (
	actionLimit        = 5
	actionLongestCache = 366 * 24 * time.Hour
)

// checkRule checks all of a rule but its name, and whether its origin group is declared.
func checkRule(problems *provider.Problems, path string, r Rule) {
	v := ruleChecker{check.Into(problems)}
	v.Limit(path+".Conditions", len(r.Conditions), conditionLimit, "conditions", "merge the conditions that test the same thing")
	for i, c := range r.Conditions {
		v.ruleCondition(check.Index(path+".Conditions", i), c)
	}

	actions := len(r.RequestHeaders) + len(r.ResponseHeaders)
	if r.Redirect != nil {
		actions++
		check.Redirect[Protocol](*r.Redirect).Check(v.Checker, path+".Redirect")
		if r.Rewrite != nil || r.Override != nil {
			v.Add(path+".Redirect", "a redirect cannot go with Rewrite or Override", "keep one or the other, since a redirected request reaches no origin")
		}
	}
	if r.Rewrite != nil {
		actions++
		v.URLPath(path+".Rewrite.Source", cmp.Or(r.Rewrite.Source, "/"))
		v.URLPath(path+".Rewrite.Destination", r.Rewrite.Destination)
	}
	if r.Override != nil {
		actions++
		v.override(path+".Override", *r.Override)
	}
	if s := r.Signing; s != nil {
		actions++
		v.queryName(path+".Signing.ExpiresParameter", s.ExpiresParameter)
		v.queryName(path+".Signing.KeyIDParameter", s.KeyIDParameter)
		v.queryName(path+".Signing.SignatureParameter", s.SignatureParameter)
	}
	for i, h := range r.RequestHeaders {
		check.HeaderChange[HeaderAction](h).Check(v.Checker, check.Index(path+".RequestHeaders", i))
	}
	for i, h := range r.ResponseHeaders {
		check.HeaderChange[HeaderAction](h).Check(v.Checker, check.Index(path+".ResponseHeaders", i))
	}
	if actions == 0 {
		v.Add(path, "the rule has no action", "set Redirect, Rewrite, Override or Signing, or change a header")
	}
	v.Limit(path, actions, actionLimit, "actions", "move some to another rule with the same conditions")
}

func (v ruleChecker) override(path string, o RouteOverride) {
	if o.OriginGroup == "" && o.Forwarding != "" {
		v.Add(path+".Forwarding", "a rule sets the protocol only with an origin group", "set OriginGroup, or leave Forwarding out")
	} else {
		check.OneOf(v.Checker, path+".Forwarding", cmp.Or(o.Forwarding, HTTPSOnly), HTTPSOnly, HTTPOnly, MatchRequest)
	}
	if o.Cache != nil {
		v.ruleCache(path+".Cache", *o.Cache)
	}
}

func (v ruleChecker) ruleCache(path string, c RuleCache) {
	switch {
	case !check.OneOf(v.Checker, path+".Query", cmp.Or(c.Query, UseQuery), UseQuery, IgnoreQuery, IncludeParameters, IgnoreParameters):
	case c.listsParameters() && len(c.Parameters) == 0:
		v.Add(path+".Parameters", fmt.Sprintf("%s needs parameters", c.Query), "list them, or use UseQuery or IgnoreQuery")
	case !c.listsParameters() && len(c.Parameters) > 0:
		v.Add(path+".Parameters", "the parameters would have no effect", "set Query to IncludeParameters or IgnoreParameters")
	}
	for i, name := range c.Parameters {
		at := check.Index(path+".Parameters", i)
		if name == "" {
			v.Add(at, "the name is empty", "leave it out")
		}
		v.queryName(at, name)
	}
	check.OneOf(v.Checker, path+".Expiry", cmp.Or(c.Expiry, HonorOrigin), HonorOrigin, OverrideAlways, OverrideIfOriginMissing)
	switch d := time.Duration(c.Duration); {
	case d != 0 && c.Expiry == HonorOrigin:
		v.Add(path+".Duration", "HonorOrigin takes no duration", "leave it out, or use OverrideIfOriginMissing")
	case d < 0 || d > actionLongestCache || d%time.Second != 0:
		v.Add(path+".Duration", fmt.Sprintf("%s is not allowed", d), "use whole seconds, up to 366 days")
	}
}

func (v ruleChecker) queryName(path, name string) {
	if strings.ContainsAny(name, ",&=") || strings.TrimSpace(name) != name || check.HasControl(name) {
		v.Add(path, fmt.Sprintf("%q is not the name of one query parameter", name), `leave out ",", "&", "=" and outer spaces`)
	}
}
