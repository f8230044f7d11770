package azuresim

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/sim"
)

// screen runs a WAF policy's custom rules, and reports whether they end the
// request. One request alone never reaches a rate limit.
func (e *edge) screen(waf document, req sim.Request) (sim.Outcome, bool) {
	settings := waf.at("policySettings")
	if !settings.enabled() || settings.text("mode") != "Prevention" {
		return sim.Outcome{}, false
	}
	var first document
	for _, rule := range waf.each("customRules", "rules") {
		if !rule.enabled() || rule.text("ruleType") != "MatchRule" || rule.text("action") == "Log" ||
			first != nil && first.number("priority") < rule.number("priority") {
			continue
		}
		if !slices.ContainsFunc(rule.each("matchConditions"), func(cond document) bool {
			return !e.holds(cond.text("matchVariable"), cond, cond.texts("matchValue"), req)
		}) {
			first = rule
		}
	}
	switch first.text("action") {
	case "", "Allow":
		return sim.Outcome{}, false
	case "Redirect":
		return sim.Outcome{Kind: sim.Redirected, Status: http.StatusFound, Location: settings.text("redirectUrl")}, true
	}
	status := cmp.Or(settings.number("customBlockResponseStatusCode"), http.StatusForbidden)
	return sim.Outcome{Kind: sim.Denied, Status: status, Reason: "WAF rule " + first.text("name")}, true
}

// ruleApplies ignores the conditions of a rule with order 0, which always applies.
func (e *edge) ruleApplies(rule document, req sim.Request) bool {
	return rule.number("order") == 0 || !slices.ContainsFunc(rule.each("conditions"), func(cond document) bool {
		params := cond.at("parameters")
		return !e.holds(cond.text("name"), params, params.texts("matchValues"), req)
	})
}

// holds evaluates a condition of a rule or of a WAF policy.
func (e *edge) holds(variable string, cond document, values []string, req sim.Request) bool {
	operator := cond.text("operator")
	subject, present := valueOf(variable, cond.text("selector"), req)
	if variable == "UrlPath" && operator != "Contains" && operator != "EndsWith" {
		// The leading slash is no part of the path, and a value may have it or not.
		subject = strings.TrimPrefix(subject, "/")
		for i, v := range values {
			if operator != "RegEx" {
				values[i] = strings.TrimPrefix(v, "/")
			}
		}
	}
	for _, name := range cond.texts("transforms") {
		subject = transform(name, subject)
	}
	matched := present && (operator == "Any" ||
		slices.ContainsFunc(values, func(v string) bool { return e.compare(operator, subject, v, req) }))
	return matched != (cond["negateCondition"] == true)
}

// valueOf takes a request for one without a body, from a desktop, over HTTP/1.1.
func valueOf(variable, selector string, req sim.Request) (value string, present bool) {
	file := req.Path[strings.LastIndex(req.Path, "/")+1:]
	switch variable {
	case "UrlPath":
		value = req.Path
	case "UrlFileName":
		value = file
	case "UrlFileExtension":
		value = strings.TrimPrefix(path.Ext(file), ".")
	case "HostName":
		value = req.Host
	case "RequestScheme":
		value = string(req.Protocol)
	case "RequestMethod":
		value = req.Method
	case "QueryString":
		value = req.Query
	case "RequestUri":
		_, value, _ = strings.Cut(req.String(), " ")
	case "ServerPort":
		value = strconv.Itoa(req.Port)
	case "RemoteAddress", "RemoteAddr", "SocketAddr":
		value = req.SourceIP.String()
	case "HttpVersion":
		value = "1.1"
	case "IsDevice":
		value = "Desktop"
	case "SslProtocol":
		return "TLSv1.2", req.Protocol == sim.HTTPS
	case "RequestHeader":
		if strings.EqualFold(selector, "Host") {
			return req.Host, true
		}
		for name, values := range req.Header {
			if strings.EqualFold(name, selector) {
				return strings.Join(values, ","), true
			}
		}
	case "Cookies":
		if cookie, err := (&http.Request{Header: req.Header}).Cookie(selector); err == nil {
			return cookie.Value, true
		}
	}
	return value, value != ""
}

func transform(name, s string) string {
	switch name {
	case "Lowercase":
		return strings.ToLower(s)
	case "Uppercase":
		return strings.ToUpper(s)
	case "Trim":
		return strings.TrimSpace(s)
	case "RemoveNulls":
		return strings.ReplaceAll(s, "\x00", "")
	case "UrlEncode":
		return url.QueryEscape(s)
	case "UrlDecode":
		if decoded, err := url.QueryUnescape(s); err == nil {
			return decoded
		}
	}
	return s
}

func (e *edge) compare(operator, subject, value string, req sim.Request) bool {
	switch operator {
	case "Equal":
		return subject == value
	case "Contains":
		return strings.Contains(subject, value)
	case "BeginsWith":
		return strings.HasPrefix(subject, value)
	case "EndsWith":
		return strings.HasSuffix(subject, value)
	case "RegEx":
		return e.matchRegexp(value, subject)
	case "Wildcard":
		return e.matchRegexp("^"+strings.ReplaceAll(regexp.QuoteMeta(value), `\*`, ".*")+"$", subject)
	case "IPMatch":
		prefix := parseRange(value)
		return prefix.Contains(req.SourceIP) || !req.SourceIP.IsValid() && prefix.Bits() == 0
	}
	// The ordering operators compare lengths.
	n, err := strconv.Atoi(value)
	return err == nil && (operator == "LessThan" && len(subject) < n || operator == "LessThanOrEqual" && len(subject) <= n ||
		operator == "GreaterThan" && len(subject) > n || operator == "GreaterThanOrEqual" && len(subject) >= n)
}
