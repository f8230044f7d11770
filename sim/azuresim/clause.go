package azuresim

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

const (
	redirectAction = "UrlRedirect"
	rewriteAction  = "UrlRewrite"
	overrideAction = "RouteConfigurationOverride"
)

var (
	comparisons = []string{"Any", "Equal", "Contains", "BeginsWith", "EndsWith",
		"LessThan", "LessThanOrEqual", "GreaterThan", "GreaterThanOrEqual"}
	textOperators = slices.Concat(comparisons, []string{"RegEx"})
	onlyEqual     = []string{"Equal"}
	transforms    = text("transforms", "Lowercase", "Uppercase", "Trim", "UrlDecode", "UrlEncode", "RemoveNulls").list()
	selector      = text("selector").needed()
	redirectType  = text("redirectType", "Moved", "Found", "TemporaryRedirect", "PermanentRedirect").needed()
	cacheDuration = regexp.MustCompile(`^(\d{1,3}\.)?([01]\d|2[0-3]):[0-5]\d:[0-5]\d$`)
)

func typeName(middle string) field {
	return text("typeName", "DeliveryRule"+middle+"Parameters").needed()
}

func condition(name string, operators []string, values ...string) shape {
	return shape{
		typeName(name + "Condition"), text("operator", operators...).needed(),
		flag("negateCondition").or(false), text("matchValues", values...).list(), transforms,
	}
}

var conditionShapes = map[string]shape{
	"RemoteAddress":    condition("RemoteAddress", []string{"Any", "IPMatch", "GeoMatch"}),
	"SocketAddr":       condition("SocketAddr", []string{"Any", "IPMatch"}),
	"RequestMethod":    condition("RequestMethod", onlyEqual, "GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "TRACE"),
	"RequestScheme":    condition("RequestScheme", onlyEqual, "HTTP", "HTTPS"),
	"IsDevice":         condition("IsDevice", onlyEqual, "Mobile", "Desktop"),
	"HttpVersion":      condition("HttpVersion", onlyEqual, "2.0", "1.1", "1.0", "0.9"),
	"SslProtocol":      condition("SslProtocol", onlyEqual),
	"QueryString":      condition("QueryString", textOperators),
	"RequestUri":       condition("RequestUri", textOperators),
	"RequestBody":      condition("RequestBody", textOperators),
	"HostName":         condition("HostName", textOperators),
	"ClientPort":       condition("ClientPort", textOperators),
	"ServerPort":       condition("ServerPort", textOperators),
	"UrlFileExtension": condition("UrlFileExtensionMatch", textOperators),
	"UrlFileName":      condition("UrlFilename", textOperators),
	"UrlPath":          condition("UrlPathMatch", slices.Concat(comparisons, []string{"Wildcard", "RegEx"})),
	"PostArgs":         append(condition("PostArgs", textOperators), selector),
	"RequestHeader":    append(condition("RequestHeader", textOperators), selector),
	"Cookies":          append(condition("Cookies", textOperators), selector),
}

var headerShape = shape{
	typeName("HeaderAction"), text("headerAction", "Append", "Overwrite", "Delete").needed(),
	text("headerName").needed(), text("value"),
}

var actionShapes = map[string]shape{
	"ModifyRequestHeader":  headerShape,
	"ModifyResponseHeader": headerShape,
	redirectAction: {
		typeName("UrlRedirectAction"),
		redirectType,
		text("destinationProtocol", "MatchRequest", "Http", "Https"),
		text("customHostname"), text("customPath"), text("customQueryString"), text("customFragment"),
	},
	rewriteAction: {
		typeName("UrlRewriteAction"), text("sourcePattern").needed(), text("destination").needed(), flag("preserveUnmatchedPath"),
	},
	overrideAction: {
		typeName("RouteConfigurationOverrideAction"),
		nested("originGroupOverride", reference("originGroup").needed(), forwardingProtocol),
		nested("cacheConfiguration", queryCaching.needed(), text("queryParameters"), toggle("isCompressionEnabled"),
			text("cacheBehavior", "HonorOrigin", "OverrideAlways", "OverrideIfOriginMissing").needed(), text("cacheDuration")),
	},
	"UrlSigning": {
		typeName("UrlSigningAction"), text("algorithm", "SHA256"),
		nested("parameterNameOverride",
			text("paramIndicator", "Expires", "KeyId", "Signature").needed(), text("paramName").needed()).list(),
	},
}

// classicActions belong to classic CDN profiles, which share the API's models.
var classicActions = []string{"CacheExpiration", "CacheKeyQueryString", "OriginGroupOverride"}

func invalidRule(format string, args ...any) *failure {
	return badRequest("Rules validation failed. More information: "+format+".", args...)
}

func prepareConditions(rule document) *failure {
	for i, cond := range rule.each("conditions") {
		name, params := cond.text("name"), cond.at("parameters")
		s, ok := conditionShapes[name]
		if !ok {
			return notSimulated("the condition %s", name)
		}
		if f := s.apply(params, fmt.Sprintf("Rule.Conditions[%d].Parameters", i)); f != nil {
			return f
		}
		values := params.texts("matchValues")
		if problem := checkOperands(params.text("operator"), values); problem != "" {
			return invalidRule("%s", problem)
		}
		for _, v := range values {
			if name == "SslProtocol" && v != "TLSv1" && v != "TLSv1.1" && v != "TLSv1.2" {
				return invalidRule("%s are not supported SSL Protocols.", v)
			}
		}
	}
	return nil
}

// checkOperands returns what is wrong with the values of a condition, in words
// that are made up.
func checkOperands(operator string, values []string) string {
	if (operator == "Any") != (len(values) == 0) {
		return "The operator Any takes no match values, and every other needs some"
	}
	for _, v := range values {
		if operator == "IPMatch" && !parseRange(v).IsValid() {
			return v + " is not an IP address or range"
		}
	}
	return ""
}

func parseRange(s string) netip.Prefix {
	if addr, err := netip.ParseAddr(s); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen())
	}
	prefix, _ := netip.ParsePrefix(s) // invalid if it does not parse
	return prefix
}

// prepareActions lets unknown actions pass, as those of a newer API. All its
// messages but those of the shapes are made up.
func prepareActions(rule document) *failure {
	seen := map[string]bool{}
	for i, a := range rule.each("actions") {
		name, params := a.text("name"), a.at("parameters")
		if slices.Contains(classicActions, name) {
			return invalidRule("The action %s is not supported on this profile", name)
		}
		if f := actionShapes[name].apply(params, fmt.Sprintf("Rule.Actions[%d].Parameters", i)); f != nil {
			return f
		}
		if seen[name] && (name == redirectAction || name == rewriteAction || name == overrideAction) {
			return invalidRule("The action %s appears twice", name)
		}
		seen[name] = true
		if problem := checkAction(name, params); problem != "" {
			return invalidRule("%s", problem)
		}
	}
	if seen[redirectAction] && (seen[rewriteAction] || seen[overrideAction]) {
		return invalidRule("A redirect excludes a rewrite and a route override")
	}
	return nil
}

func checkAction(name string, params document) string {
	switch name {
	case redirectAction:
		if path := params.text("customPath"); path != "" && path[0] != '/' && path[0] != '{' {
			return "The custom path must start with '/'"
		}
	case rewriteAction:
		if !strings.HasPrefix(params.text("sourcePattern"), "/") || !strings.HasPrefix(params.text("destination"), "/") {
			return "The source pattern and the destination must start with '/'"
		}
	case overrideAction:
		cache := params.at("cacheConfiguration")
		if cache != nil && cache.text("cacheBehavior") != "HonorOrigin" && !cacheDuration.MatchString(cache.text("cacheDuration")) {
			return "The cache duration must have the form [d.]hh:mm:ss"
		}
	case "ModifyRequestHeader", "ModifyResponseHeader":
		if params.text("headerAction") != "Delete" && params.text("value") == "" {
			return "The header needs a value"
		}
	}
	return ""
}
