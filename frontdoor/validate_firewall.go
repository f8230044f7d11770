package frontdoor

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/provider"
)

const (
	firewallRuleLimit      = 100
	firewallExclusionLimit = 100
	firewallRangeLimit     = 600
	firewallTextLimit      = 10
	firewallLengthLimit    = 256
	firewallBodyLimit      = 32 << 10
)

var (
	firewallRuleName      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,127}$`)
	firewallVariables     = []Variable{OnURL, OnQuery, OnHeader, OnCookie, OnPostArgument, OnBody, OnMethod, OnRemoteAddress, OnSocketAddress}
	firewallAddressTests  = []Operator{Any, IPMatch, GeoMatch, ServiceTagMatch}
	firewallNamedFields   = []FirewallField{FieldHeader, FieldCookie, FieldQueryArgument, FieldPostArgument, FieldJSONArgument}
	firewallScrubFields   = slices.Concat(firewallNamedFields, []FirewallField{FieldAddress, FieldURI})
	firewallCustomActions = []FirewallAction{ActionBlock, ActionAllow, ActionLog, ActionRedirect, ActionChallenge, ActionCaptcha}
)

// firewallChecker knows what the parts of one firewall depend on.
type firewallChecker struct {
	ruleChecker
	tier        Tier
	canRedirect bool
}

// checkFirewall checks all of a firewall but its name, resource group and tags. The tier
// is the one that it will have, whether or not it names one.
func checkFirewall(problems *provider.Problems, path string, f Firewall, tier Tier) {
	v := firewallChecker{ruleChecker{check.Into(problems)}, tier, f.RedirectURL != ""}
	v.settings(path, f)
	v.Limit(path+".Rules", len(f.Rules), firewallRuleLimit, "rules", "merge the rules that have the same action")
	names := map[string]string{}
	for i, r := range f.Rules {
		at := check.Index(path+".Rules", i)
		if firewallRuleName.MatchString(r.Name) {
			v.once(names, at+".Name", r.Name)
		} else {
			v.Add(at+".Name", fmt.Sprintf("%q is not a valid name", r.Name), "use 1 to 128 letters and digits, starting with a letter")
		}
		v.customRule(at, r)
	}
	v.managed(path+".Managed", f.Managed)
}

// once reports a name that is empty, or that is in seen already in any case.
func (v firewallChecker) once(seen map[string]string, path, name string) {
	key := strings.ToLower(name)
	switch first, taken := seen[key]; {
	case name == "":
		v.Add(path, "it is empty", "set it")
	case taken:
		v.Add(path, fmt.Sprintf("%q is also at %s", name, first), "use it once")
	default:
		seen[key] = path
	}
}

func (v firewallChecker) premium(path, feature string) bool {
	if v.tier != Premium {
		v.Add(path, feature+" needs the Premium tier", "leave it out, or make the firewall and its profiles Premium")
	}
	return v.tier == Premium
}

func (v firewallChecker) settings(path string, f Firewall) {
	check.OneOf(v.Checker, path+".Tier", cmp.Or(f.Tier, Standard), Standard, Premium)
	check.OneOf(v.Checker, path+".Mode", cmp.Or(f.Mode, Prevention), Prevention, Detection)
	if f.RedirectURL != "" {
		if u, err := url.Parse(f.RedirectURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			v.Add(path+".RedirectURL", fmt.Sprintf("%q is not a URL", f.RedirectURL), `write it like "https://example.com/blocked"`)
		}
	}
	if s := f.BlockStatus; !slices.Contains([]int{0, 200, 403, 405, 406, 429}, s) && (s < 990 || s > 999) {
		v.Add(path+".BlockStatus", fmt.Sprintf("%d is not allowed", s), "use 200, 403, 405, 406, 429, or 990 to 999")
	}
	v.Limit(path+".BlockBody", len(f.BlockBody), firewallBodyLimit, "bytes", "shorten it")
	if !utf8.ValidString(f.BlockBody) {
		v.Add(path+".BlockBody", "it is not UTF-8, so it would not survive in a saved plan", "use text")
	}
	v.expiry(path+".ChallengeExpiry", f.ChallengeExpiry)
	v.expiry(path+".CaptchaExpiry", f.CaptchaExpiry)
	seen := map[string]string{}
	for i, s := range f.ScrubLogs {
		at := check.Index(path+".ScrubLogs", i)
		switch {
		case !check.OneOf(v.Checker, at+".Field", s.Field, firewallScrubFields...):
		case s.Selector != "" && !slices.Contains(firewallNamedFields, s.Field):
			v.Add(at+".Selector", fmt.Sprintf("%s takes no selector", s.Field), "leave it out")
		default:
			v.once(seen, at, strings.TrimSpace(string(s.Field)+" "+s.Selector))
		}
	}
}

func (v firewallChecker) expiry(path string, value Duration) {
	d := time.Duration(value)
	if d != 0 && v.premium(path, "an expiry") && (d < 5*time.Minute || d > 24*time.Hour || d%time.Minute != 0) {
		v.Add(path, fmt.Sprintf("%s is not allowed", d), "use whole minutes from 5m to 24h")
	}
}

func (v firewallChecker) action(path string, action FirewallAction, allowed ...FirewallAction) {
	switch {
	case action == "" || !check.OneOf(v.Checker, path, action, allowed...):
	case action == ActionChallenge || action == ActionCaptcha:
		v.premium(path, string(action))
	case action == ActionRedirect && !v.canRedirect:
		v.Add(path, "there is no URL to redirect to", "set the firewall's RedirectURL")
	}
}

func (v firewallChecker) customRule(path string, r FirewallRule) {
	v.action(path+".Action", r.Action, firewallCustomActions...)
	if len(r.Conditions) == 0 {
		v.Add(path+".Conditions", "a firewall's rule needs a condition", `add one; AddressIn("0.0.0.0/0", "::/0") holds for every request`)
	}
	v.Limit(path+".Conditions", len(r.Conditions), conditionLimit, "conditions", "merge the conditions that test the same thing")
	for i, c := range r.Conditions {
		v.condition(check.Index(path+".Conditions", i), c)
	}
	if r.RateLimit != nil {
		v.rateLimit(path+".RateLimit", *r.RateLimit)
	}
}

func (v firewallChecker) condition(path string, c Condition) {
	if !check.OneOf(v.Checker, path+".Variable", c.Variable, firewallVariables...) {
		return
	}
	v.Selector(path, string(c.Variable), c.Selector, c.Variable.isKeyed() || c.Variable == OnQuery, c.Variable == OnHeader)
	v.Short(path+".Selector", c.Selector, firewallLengthLimit)
	address := c.Variable.isAddress()
	check.Comparison(v.Checker, path, c.operator(), c.Values, c.Transforms, ruleChoose(address, firewallAddressTests, conditionText))
	v.Limit(path+".Values", len(c.Values), ruleChoose(address, firewallRangeLimit, firewallTextLimit), "values", "move some to another rule")
	for i, value := range c.Values {
		v.Short(check.Index(path+".Values", i), value, firewallLengthLimit)
	}
}

func (v firewallChecker) rateLimit(path string, limit RateLimit) {
	if limit.Requests < 1 || limit.Requests > math.MaxInt32 {
		v.Add(path+".Requests", fmt.Sprintf("%d is out of range", limit.Requests), fmt.Sprintf("use 1 to %d; to let no request through, leave RateLimit out", math.MaxInt32))
	}
	if d := time.Duration(limit.Window); d != 0 && d != time.Minute && d != 5*time.Minute {
		v.Add(path+".Window", fmt.Sprintf("%s is not allowed", d), "use 1m or 5m")
	}
	for i, group := range limit.GroupBy {
		at := check.Index(path+".GroupBy", i)
		check.OneOf(v.Checker, at, group, ByAddress, ByCountry, ByNothing)
		if group == ByNothing && len(limit.GroupBy) > 1 {
			v.Add(at, "ByNothing cannot go with another group", "list it alone, or leave it out")
		}
	}
}
