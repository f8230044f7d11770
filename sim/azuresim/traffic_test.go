package azuresim_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	www        = "https://www.example.com"
	redirectTo = `{"name": "UrlRedirect", "parameters": {"typeName": "DeliveryRuleUrlRedirectActionParameters", "redirectType": "Moved", "customHostname": "new.example.com"}}`
)

func rewrite(from, to string, keep bool) string {
	return fmt.Sprintf(`{"name": "UrlRewrite", "parameters": {"typeName": "DeliveryRuleUrlRewriteActionParameters",
		"sourcePattern": %q, "destination": %q, "preserveUnmatchedPath": %t}}`, from, to, keep)
}

func when(name, typeName, params string) string {
	return fmt.Sprintf(`"conditions": [{"name": %q, "parameters": {"typeName": "DeliveryRule%sConditionParameters", %s}}]`, name, typeName, params)
}

func whenPath(prefix string) string {
	return when("UrlPath", "UrlPathMatch", `"operator": "BeginsWith", "matchValues": ["`+prefix+`"]`)
}

func waf(members ...string) string {
	return strings.TrimSuffix(standard, "}") + ", " + strings.TrimPrefix(props(members...), "{")
}

func TestTheMostSpecificRouteWins(t *testing.T) {
	run(t, nil, func(f fixture) {
		f.addGroup("spare")
		f.put(otherRoute, props(toSpare, onWWW, `"patternsToMatch": ["/api/*"], "originPath": "/v2", "httpsRedirect": "Enabled"`))
		f.put("afdEndpoints/web/routes/exact", props(toApp, onWWW, `"patternsToMatch": ["/api/ping"], "forwardingProtocol": "HttpOnly"`))
		f.routes(www+"/api", "served /api by app (app.example.net:443)")
		f.routes(www+"/API/a", "served /v2/a by spare")
		f.routes(www+"/api/Ping", "served /api/Ping by app (app.example.net:80)")
		f.routes("http://www.example.com/api/a?b", "redirected 307 to "+www+"/api/a?b")
		f.routes("https://"+f.endpointHost()+"/", "dropped with 404")

		f.equal(f.cloud.Patch(id(otherRoute), props(`"enabledState": "Disabled"`)), nil)
		f.routes(www+"/api/a", "served /api/a by app")
		f.equal(f.cloud.Patch(id("afdEndpoints/web"), props(`"enabledState": "Disabled"`)), nil)
		f.routes(www, "disabled")
	})
}

func TestTheHostDecidesWhicheverEndpointDNSNames(t *testing.T) {
	run(t, &azuresim.Options{GroupLabel: strings.ToUpper}, func(f fixture) {
		f.addGroup("spare")
		f.put("afdEndpoints/two", global)
		f.addDomain("wild", "*.example.com")
		f.put("afdEndpoints/two/routes/wild", props(toSpare, `"customDomains": [{"id": "~/customDomains/wild"}]`))
		f.world.SetCNAME("a.example.com", f.endpointHost(), 0)
		f.world.SetCNAME("a.b.example.com", f.endpointHost(), 0)
		f.routes(www, "by APP")
		f.routes("https://a.example.com", "by SPARE")
		f.routes("https://a.b.example.com", "dropped")
	})
}

func TestEnabledOriginsOfTheBestPriorityServe(t *testing.T) {
	run(t, nil, func(f fixture) {
		f.put(origin2, props(anyHost, `"priority": 2, "httpsPort": 8443`))
		f.routes(www, "[served / by app (app.example.net:443)]")
		f.equal(f.cloud.Patch(id(origin1), props(`"enabledState": "Disabled"`)), nil)
		f.routes(www, "[served / by app (two.example.net:8443)]")
	})
}

func TestRulesRunInOrder(t *testing.T) {
	run(t, nil, func(f fixture) {
		f.addGroup("spare")
		f.put("ruleSets/last", "")
		f.put("ruleSets/set/rules/z", rule(1, rewrite("/old/", "/new/", true), whenPath("old")))
		f.put("ruleSets/set/rules/y", rule(2, rewrite("/", "/index", false), whenPath("/old/spa"), `"matchProcessingBehavior": "Stop"`))
		f.put("ruleSets/last/rules/a", rule(1, override("spare"), whenPath("old")))
		f.put("ruleSets/last/rules/b", rule(2, redirectTo, whenPath("gone")))
		f.put(mainRoute, props(toApp, onWWW, `"ruleSets": [{"id": "~/ruleSets/set"}, {"id": "~/ruleSets/last"}]`))
		f.routes(www+"/old/a", "served /new/a by spare")
		f.routes(www+"/old/spa/a", "served /index by app")
		f.routes(www+"/gone?a", "redirected 301 to https://new.example.com/gone?a")
		f.put("ruleSets/set/rules/x", rule(0, redirectTo, whenPath("never")))
		f.routes(www, "redirected")
	})
}

func TestConditions(t *testing.T) {
	req := sim.Get(www + "/Shop/cart.HTML?a=1%202")
	req.Header = http.Header{"X-Beta": {"yes"}, "Cookie": {"k=v"}}
	req.SourceIP = netip.MustParseAddr("192.0.2.7")
	for _, c := range []struct{ name, typeName, operator, value, more string }{
		{"UrlPath", "UrlPathMatch", "Wildcard", "Shop/*.HTML", ""},
		{"UrlPath", "UrlPathMatch", "Equal", "/shop/cart.html", `, "transforms": ["Lowercase"]`},
		{"UrlPath", "UrlPathMatch", "GreaterThan", "5", ""},
		{"UrlFileName", "UrlFilename", "RegEx", "^cart", ""},
		{"UrlFileExtension", "UrlFileExtensionMatch", "Equal", "HTML", ""},
		{"HostName", "HostName", "EndsWith", ".com", ""},
		{"RequestScheme", "RequestScheme", "Equal", "HTTPS", ""},
		{"RequestMethod", "RequestMethod", "Equal", "GET", ""},
		{"QueryString", "QueryString", "Contains", "1 2", `, "transforms": ["UrlDecode"]`},
		{"RequestUri", "RequestUri", "BeginsWith", www + "/Shop", ""},
		{"RequestHeader", "RequestHeader", "Equal", "yes", `, "selector": "x-beta"`},
		{"Cookies", "Cookies", "Equal", "v", `, "selector": "k"`},
		{"RemoteAddress", "RemoteAddress", "IPMatch", "192.0.2.0/24", ""},
	} {
		t.Run(c.name+c.operator, func(t *testing.T) {
			run(t, nil, func(f fixture) {
				for negate, want := range map[bool]sim.Kind{false: sim.Redirected, true: sim.Served} {
					params := fmt.Sprintf(`"operator": %q, "matchValues": [%q], "negateCondition": %t%s`, c.operator, c.value, negate, c.more)
					f.put("ruleSets/set/rules/r", rule(1, redirectTo, when(c.name, c.typeName, params)))
					f.equal(f.world.Route(req)[0].Kind, want)
				}
			})
		})
	}
}

func TestWAF(t *testing.T) {
	custom := func(priority int, action, variable, value string) string {
		return fmt.Sprintf(`{"name": "r%d", "priority": %[1]d, "ruleType": "MatchRule", "action": %q,
			"matchConditions": [{"matchVariable": %q, "operator": "Contains", "matchValue": [%q]}]}`, priority, action, variable, value)
	}
	rules := `"customRules": {"rules": [` + strings.Join([]string{
		custom(3, "Block", "RequestUri", "/admin"), custom(2, "Allow", "QueryString", "key"),
		custom(1, "Log", "RequestMethod", "GET"), custom(4, "Redirect", "RequestUri", "/away"),
	}, ",") + `]}`
	settings := func(more string) string {
		return `"policySettings": {"redirectUrl": "https://away.example.com"` + more + `}`
	}
	run(t, nil, func(f fixture) {
		f.put(mainRoute, props(toApp, onWWW, onDefault))
		f.put(wafs+"/waf", waf(rules, settings("")))
		f.put("securityPolicies/sec", securityPolicy("waf", "afdEndpoints/web"))
		f.routes("https://"+f.endpointHost()+"/admin", "denied with 403: WAF rule r3")
		f.routes(www+"/admin", "served")
		f.put("securityPolicies/sec", securityPolicy("waf", "customDomains/www"))
		f.routes(www+"/admin", "denied")
		f.routes(www+"/admin?key", "served")
		f.routes(www+"/away", "redirected 302 to https://away.example.com")
		for _, off := range []string{`, "mode": "Detection"`, `, "enabledState": "Disabled"`} {
			f.put(wafs+"/waf", waf(rules, settings(off)))
			f.routes(www+"/admin", "served")
		}
	})
}

func TestTheEdgeLagsAndTheOracleSeesEveryState(t *testing.T) {
	run(t, nil, func(f fixture) {
		oracle := f.world.Watch(newFixture(f.T, nil).world, []sim.Request{sim.Get(www)})
		f.await(f.want(202, "DELETE", mainRoute, ""))
		ended := f.cloud.Calls()[1].Ended
		f.await(f.want(201, "PUT", otherRoute, props(toApp, onWWW)))
		f.routes(www, "served")
		f.world.Settle()
		f.routes(www, "served")
		violations := oracle.Stop().Violations
		if len(violations) != 1 || violations[0].At.Sub(ended) != 5*time.Minute {
			f.Errorf("got %v, want one drop five minutes after %v", violations, ended)
		}
	})
}
