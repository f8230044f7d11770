package frontdoor

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/interlock/interlock/provider"
)

const (
	actionLimit        = 5
	actionLongestCache = 366 * 24 * time.Hour
)

var (
	actionHeaderName = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	// actionHost allows server variables, such as {hostname} and {url_path:seg0}.
	actionHost = regexp.MustCompile(`^([^\s/?#@{}]|\{[^{}\s]+\})*$`)
)

// checkRule checks all of a rule but its name, and whether its origin group is declared.
func checkRule(problems *provider.Problems, path string, r Rule) {
	v := ruleChecker{problems}
	v.atMost(path+".Conditions", len(r.Conditions), conditionLimit, "conditions", "merge the conditions that test the same thing")
	for i, c := range r.Conditions {
		v.ruleCondition(ruleIndex(path+".Conditions", i), c)
	}

	actions := len(r.RequestHeaders) + len(r.ResponseHeaders)
	if r.Redirect != nil {
		actions++
		v.redirect(path+".Redirect", *r.Redirect)
		if r.Rewrite != nil || r.Override != nil {
			v.Add(path+".Redirect", "a redirect cannot go with Rewrite or Override", "keep one or the other, since a redirected request reaches no origin")
		}
	}
	if r.Rewrite != nil {
		actions++
		v.urlPath(path+".Rewrite.Source", cmp.Or(r.Rewrite.Source, "/"))
		v.urlPath(path+".Rewrite.Destination", r.Rewrite.Destination)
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
		v.header(ruleIndex(path+".RequestHeaders", i), h)
	}
	for i, h := range r.ResponseHeaders {
		v.header(ruleIndex(path+".ResponseHeaders", i), h)
	}
	if actions == 0 {
		v.Add(path, "the rule has no action", "set Redirect, Rewrite, Override or Signing, or change a header")
	}
	v.atMost(path, actions, actionLimit, "actions", "move some to another rule with the same conditions")
}

func (v ruleChecker) redirect(path string, r Redirect) {
	if _, known := actionRedirectTypes[r.Status]; !known && r.Status != 0 {
		v.Add(path+".Status", fmt.Sprintf("%d is not a redirect that Front Door sends", r.Status), "use 301, 302, 307 or 308")
	}
	if r.Protocol != "" {
		ruleOneOf(v, path+".Protocol", r.Protocol, HTTP, HTTPS)
	}
	if !actionHost.MatchString(r.Host) {
		v.Add(path+".Host", fmt.Sprintf("%q is not a host", r.Host), "leave out the scheme and the path, which have fields of their own")
	}
	if r.Path != "" {
		v.urlPath(path+".Path", r.Path)
	}
	if strings.HasPrefix(r.Query, "?") || ruleHasControl(r.Query) {
		v.Add(path+".Query", fmt.Sprintf("%q is not a query", r.Query), `write it like "a=1&b=2", with no "?"`)
	}
	if strings.HasPrefix(r.Fragment, "#") || ruleHasControl(r.Fragment) {
		v.Add(path+".Fragment", fmt.Sprintf("%q is not a fragment", r.Fragment), `write it like "top", with no "#"`)
	}
	if r == (Redirect{Status: r.Status}) {
		v.Add(path, "the redirect changes nothing, so clients would loop", "set Protocol, Host, Path or Query")
	}
}

// urlPath lets a path start with a server variable, whose value may bring the slash.
func (v ruleChecker) urlPath(path, text string) {
	if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "{") || ruleHasControl(text) {
		v.Add(path, fmt.Sprintf("%q is not a path", text), `start it with "/", and use no control characters`)
	}
}

func (v ruleChecker) queryName(path, name string) {
	if strings.ContainsAny(name, ",&=") || strings.TrimSpace(name) != name || ruleHasControl(name) {
		v.Add(path, fmt.Sprintf("%q is not the name of one query parameter", name), `leave out ",", "&", "=" and outer spaces`)
	}
}

func (v ruleChecker) override(path string, o RouteOverride) {
	if o.OriginGroup == "" && o.Forwarding != "" {
		v.Add(path+".Forwarding", "a rule sets the protocol only with an origin group", "set OriginGroup, or leave Forwarding out")
	} else {
		ruleOneOf(v, path+".Forwarding", cmp.Or(o.Forwarding, HTTPSOnly), HTTPSOnly, HTTPOnly, MatchRequest)
	}
	if o.Cache != nil {
		v.ruleCache(path+".Cache", *o.Cache)
	}
}

func (v ruleChecker) ruleCache(path string, c RuleCache) {
	switch {
	case !ruleOneOf(v, path+".Query", cmp.Or(c.Query, UseQuery), UseQuery, IgnoreQuery, IncludeParameters, IgnoreParameters):
	case c.listsParameters() && len(c.Parameters) == 0:
		v.Add(path+".Parameters", fmt.Sprintf("%s needs parameters", c.Query), "list them, or use UseQuery or IgnoreQuery")
	case !c.listsParameters() && len(c.Parameters) > 0:
		v.Add(path+".Parameters", "the parameters would have no effect", "set Query to IncludeParameters or IgnoreParameters")
	}
	for i, name := range c.Parameters {
		at := ruleIndex(path+".Parameters", i)
		if name == "" {
			v.Add(at, "the name is empty", "leave it out")
		}
		v.queryName(at, name)
	}
	ruleOneOf(v, path+".Expiry", cmp.Or(c.Expiry, HonorOrigin), HonorOrigin, OverrideAlways, OverrideIfOriginMissing)
	switch d := time.Duration(c.Duration); {
	case d != 0 && c.Expiry == HonorOrigin:
		v.Add(path+".Duration", "HonorOrigin takes no duration", "leave it out, or use OverrideIfOriginMissing")
	case d < 0 || d > actionLongestCache || d%time.Second != 0:
		v.Add(path+".Duration", fmt.Sprintf("%s is not allowed", d), "use whole seconds, up to 366 days")
	}
}

func (v ruleChecker) header(path string, h HeaderChange) {
	if !actionHeaderName.MatchString(h.Header) {
		v.Add(path+".Header", fmt.Sprintf("%q is not the name of a header", h.Header), "use letters, digits and hyphens")
	}
	switch {
	case !ruleOneOf(v, path+".Action", cmp.Or(h.Action, HeaderOverwrite), HeaderOverwrite, HeaderAppend, HeaderDelete):
	case h.Action == HeaderDelete && h.Value != "":
		v.Add(path+".Value", "HeaderDelete takes no value", "leave it out")
	case h.Action != HeaderDelete && h.Value == "":
		v.Add(path+".Value", "the value is empty", "set it, or use HeaderDelete")
	case ruleHasControl(h.Value):
		v.Add(path+".Value", "the value has a control character", "write it on one line")
	}
	v.short(path+".Value", h.Value, 640)
}
