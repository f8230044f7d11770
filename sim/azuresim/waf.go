package azuresim

import (
	"cmp"
	"encoding/base64"
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	classic           = "Classic_AzureFrontDoor"
	challengeLifetime = "javascriptChallengeExpirationInMinutes"
	captchaLifetime   = "captchaExpirationInMinutes"
)

var (
	wafName     = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]{0,127}$`)
	wafEnvelope = shape{nested("sku", text("name", classic, standard, premium).or(classic)).orEmpty()}
)

func wafModel() *model {
	return &model{
		parent: resourceGroups, typeName: "Microsoft.Network/frontdoorwebapplicationfirewallpolicies",
		label: "WebApplicationFirewallPolicy", name: wafName, tracked: true, total: LimitWAFsPerSubscription,
		shape: shape{
			nested("policySettings",
				toggle("enabledState").or("Enabled"),
				text("mode", "Prevention", "Detection").or("Prevention"),
				text("redirectUrl"),
				number("customBlockResponseStatusCode", 200, 599),
				text("customBlockResponseBody"),
				toggle("requestBodyCheck").or("Enabled"),
				number(challengeLifetime, 5, 1440),
				number(captchaLifetime, 5, 1440),
				nested("logScrubbing"),
			).orEmpty(),
			nested("customRules", customRules()).orEmpty(),
			nested("managedRules", managedRuleSets()).orEmpty(),
			readOnly("frontendEndpointLinks"), readOnly("routingRuleLinks"), readOnly("securityPolicyLinks"),
		},
		prepare: (*Cloud).prepareWAF,
		mayDelete: func(c *Cloud, o *object) *failure {
			if links := c.wafLinks(o); len(links) > 0 {
				return invented("The policy is still linked to security policy '%s'.", links[0].id)
			}
			if links := slices.Concat(c.classicLinks(o, frontendList), c.classicLinks(o, routingRuleList)); len(links) > 0 {
				return invented("The policy is still linked to '%s'.", asDocument(links[0]).text("id"))
			}
			return nil
		},
		pace: synchronous,
		show: func(c *Cloud, o *object, props document) {
			links := []any{}
			for _, policy := range c.wafLinks(o) {
				links = append(links, document{"id": policy.id})
			}
			props["securityPolicyLinks"], props["frontendEndpointLinks"], props["resourceState"] = links, c.classicLinks(o, frontendList), "Enabled"
			if links := c.classicLinks(o, routingRuleList); len(links) > 0 {
				props["routingRuleLinks"] = links
			}
		},
	}
}

func customRules() field {
	return nested("rules",
		text("name"),
		toggle("enabledState").or("Enabled"),
		number("priority", 0, math.MaxInt32).needed(),
		text("ruleType", "MatchRule", "RateLimitRule").needed(),
		number("rateLimitDurationInMinutes", 0, 5),
		number("rateLimitThreshold", 0, math.MaxInt32),
		text("action", "Allow", "Block", "Log", "Redirect", "JSChallenge", "CAPTCHA").needed(),
		nested("groupBy", text("variableName", "SocketAddr", "GeoLocation", "None").needed()).list(),
		nested("matchConditions",
			text("matchVariable", "RemoteAddr", "RequestMethod", "QueryString", "PostArgs", "RequestUri",
				"RequestHeader", "RequestBody", "Cookies", "SocketAddr", "JA4").needed(),
			text("selector"),
			text("operator", slices.Concat(textOperators,
				[]string{"IPMatch", "GeoMatch", "ServiceTagMatch", "AsnMatch", "ClientFingerprint"})...).needed(),
			flag("negateCondition").or(false),
			text("matchValue").list(),
			transforms,
		).list().needed(),
	).list()
}

func managedRuleSets() field {
	exclusions := nested("exclusions",
		text("matchVariable").needed(),
		text("selectorMatchOperator", "Equals", "Contains", "StartsWith", "EndsWith", "EqualsAny").needed(),
		text("selector"),
	).list()
	return nested("managedRuleSets",
		text("ruleSetType").needed(), text("ruleSetVersion").needed(),
		text("ruleSetAction", "Block", "Log", "Redirect"), exclusions,
		nested("ruleGroupOverrides", text("ruleGroupName").needed(), exclusions,
			nested("rules", text("ruleId").needed(), toggle("enabledState").or("Enabled"),
				text("action", "Allow", "Block", "Log", "Redirect", "AnomalyScoring", "JSChallenge", "CAPTCHA").or("Block"),
				exclusions,
			).list(),
		).list(),
	).list()
}

func (c *Cloud) wafLinks(waf *object) []*object {
	return slices.DeleteFunc(c.root.all(securityPolicies), func(policy *object) bool { return !policy.refersTo(waf.key, policyWAF) })
}

// classicLinks returns references to the frontends, or the routing rules, that
// link a policy in any version of their front door.
func (c *Cloud) classicLinks(waf *object, list string) []any {
	links := []any{}
	for _, o := range c.root.all(frontDoors) {
		seen := map[string]bool{}
		for _, version := range o.versions() {
			for _, item := range version.each(list) {
				if name := item.text("name"); item.props().ref(wafLink) == waf.key && !seen[strings.ToLower(name)] {
					seen[strings.ToLower(name)] = true
					links = append(links, document{"id": o.id + "/" + strings.ToLower(list) + "/" + name})
				}
			}
		}
	}
	return links
}

// invalidWAF has the service's frame. Of the problems, only that of a missing
// selector is in its words.
func invalidWAF(problem string) *failure {
	return badRequest(`WebApplicationFirewallPolicy validation failed. More information "%s".`, problem)
}

func (c *Cloud) prepareWAF(o *object, next document) *failure {
	if f := wafEnvelope.apply(next, "WebApplicationFirewallPolicy"); f != nil {
		return f
	}
	props, sku := next.props(), tier(next)
	settings := props.at("policySettings")
	if o.doc != nil && sku != tier(o.doc) {
		return invalidWAF("The SKU cannot be changed")
	}
	if sku == standard && len(props.list("managedRules", "managedRuleSets")) > 0 {
		return invalidWAF("Managed rules need the Premium SKU")
	}
	for _, lifetime := range []string{challengeLifetime, captchaLifetime} {
		if sku == premium {
			settings[lifetime] = cmp.Or(settings[lifetime], 30.0)
		} else if settings[lifetime] != nil {
			return invalidWAF("Challenges need the Premium SKU")
		}
	}
	if _, err := base64.StdEncoding.DecodeString(settings.text("customBlockResponseBody")); err != nil {
		return invalidWAF("The custom block response body must be in base64")
	}
	list := props.each("customRules", "rules")
	for i, rule := range list {
		for _, other := range list[:i] {
			name := rule.text("name")
			if other["priority"] == rule["priority"] || name != "" && strings.EqualFold(other.text("name"), name) {
				return invalidWAF("Custom rules must differ in name and in priority")
			}
		}
		if problem := prepareCustomRule(rule, settings, sku); problem != "" {
			return invalidWAF(problem)
		}
	}
	return c.checkLimit(LimitRulesPerWAF, nil, len(list))
}

func prepareCustomRule(rule, settings document, sku string) (problem string) {
	switch action := rule.text("action"); {
	case rule["name"] != nil && !wafName.MatchString(rule.text("name")):
		return "A rule's name must be a letter followed by letters and digits"
	case len(rule.list("matchConditions")) > maxConditions:
		return "A rule has too many match conditions"
	case action == "Redirect" && settings.text("redirectUrl") == "":
		return "The Redirect action needs a redirect URL"
	case (action == "JSChallenge" || action == "CAPTCHA") && sku != premium:
		return "Challenges need the Premium SKU"
	}
	if rule.text("ruleType") == "RateLimitRule" {
		if minutes := rule.number("rateLimitDurationInMinutes"); minutes != 1 && minutes != 5 || rule["rateLimitThreshold"] == nil {
			return "A rate limit needs a threshold, and a duration of 1 or 5 minutes"
		}
		if len(rule.list("groupBy")) == 0 {
			rule["groupBy"] = []any{map[string]any{"variableName": "SocketAddr"}}
		}
	}
	for _, cond := range rule.each("matchConditions") {
		variable := cond.text("matchVariable")
		if cond.text("selector") == "" && (variable == "RequestHeader" || variable == "Cookies" || variable == "PostArgs") {
			return "Selector must be set when using " + variable + " match variable"
		}
		if problem := checkOperands(cond.text("operator"), cond.texts("matchValue")); problem != "" {
			return problem
		}
	}
	return ""
}
