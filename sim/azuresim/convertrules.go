package azuresim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A draft is a converted rule that has yet to be given its order.
type draft struct {
	name                string
	conditions, actions []document
	stop                bool
}

var (
	queryBehaviors = map[string]string{
		"StripNone": "UseQueryString", "StripAll": "IgnoreQueryString",
		"StripOnly": "IgnoreSpecifiedQueryStrings", "StripAllExcept": "IncludeSpecifiedQueryStrings",
	}
	redirectProtocols = map[string]string{"HttpOnly": "Http", "HttpsOnly": "Https", "MatchRequest": "MatchRequest"}

	// compressedTypes stands for the longer list that classic always uses.
	compressedTypes = []string{"application/javascript", "application/json", "text/css", "text/html", "text/plain"}
)

// addRuleSet starts at order 1, since a rule with order 0 ignores its conditions.
func (v *conversion) addRuleSet(name string, drafts []draft) string {
	set := v.add(v.profile, ruleSets, name, document{})
	for i, d := range drafts {
		props := document{"order": i + 1, "conditions": d.conditions, "actions": d.actions, "matchProcessingBehavior": "Continue"}
		if d.stop {
			props["matchProcessingBehavior"] = "Stop"
		}
		v.add(set, rules, fitIdentifier(d.name, 260), props)
	}
	return set
}

// ruleSetsOf makes a set for what a route cannot do itself, which runs before the engine's.
func (v *conversion) ruleSetsOf(rule document) (sets []document) {
	generate := func(stem string, drafts ...draft) {
		v.generated[stem]++
		sets = append(sets, refTo(v.addRuleSet(stem+"MigratedRuleSet"+strconv.Itoa(v.generated[stem]), drafts)))
	}
	config, engine := rule.at("routeConfiguration"), rule.ref("rulesEngine")
	switch cache := config.at("cacheConfiguration"); {
	case redirects(config):
		// A redirect ends the request, so all that the engine does in its place has to come first.
		var drafts []draft
		for _, linked := range v.source.children[rulesEngines] {
			if linked.key == engine {
				drafts = v.engineRules(linked, config)
			}
		}
		generate("URLRedirect", append(drafts, draft{name: "URLRedirect", actions: v.actionsOf(config)})...)
	case cache.text("cacheDuration") != "":
		generate("CacheDuration", draft{name: "CacheDuration", actions: []document{
			newAction(overrideAction, document{"cacheConfiguration": ruleCaching(cache)}),
		}})
	}
	if engine != "" {
		sets = append(sets, refTo(v.became[engine]))
	}
	return sets
}

// engineRules converts the rules of an engine. Given the redirect of a routing
// rule, it makes an override final, and a rule that only stops do that redirect.
func (v *conversion) engineRules(engine *object, redirect document) []draft {
	var drafts []draft
	for _, rule := range slices.SortedFunc(slices.Values(engine.settled.props().each("rules")), byPriority) {
		d := draft{name: rule.text("name"), stop: rule.text("matchProcessingBehavior") == "Stop"}
		for _, cond := range rule.each("matchConditions") {
			d.conditions = append(d.conditions, convertCondition(cond))
		}
		for _, side := range []string{"Request", "Response"} {
			for _, header := range rule.each("action", strings.ToLower(side)+"HeaderActions") {
				d.actions = append(d.actions, newAction("Modify"+side+"Header",
					document{"headerAction": header["headerActionType"], "headerName": header["headerName"], "value": header["value"]}))
			}
		}
		if config := rule.at("action", engineOverride); config != nil {
			d.actions, d.stop = append(d.actions, v.actionsOf(config)...), d.stop || redirect != nil
		} else if d.stop && redirect != nil {
			d.actions = append(d.actions, v.actionsOf(redirect)...)
		}
		drafts = append(drafts, d)
	}
	return drafts
}

// newClause takes the type's name from the first field of the clause's shape.
func newClause(name string, s shape, params document) document {
	params["typeName"] = s[0].values[0]
	return document{"name": name, "parameters": params}
}

func newAction(name string, params document) document {
	return newClause(name, actionShapes[name], params)
}

func convertCondition(cond document) document {
	name, values := engineVariables[cond.text("rulesEngineMatchVariable")], cond.texts("rulesEngineMatchValue")
	if name == "RequestScheme" || name == "RequestMethod" {
		for i := range values {
			values[i] = strings.ToUpper(values[i])
		}
	}
	params := document{
		"operator": cond["rulesEngineOperator"], "matchValues": values,
		"negateCondition": cond["negateCondition"], "transforms": cond["transforms"],
	}
	if cond.text("selector") != "" {
		params["selector"] = cond["selector"]
	}
	return newClause(name, conditionShapes[name], params)
}

// actionsOf converts a redirect or a forward.
func (v *conversion) actionsOf(config document) []document {
	if redirects(config) {
		return []document{newAction(redirectAction, document{
			"redirectType": config["redirectType"], "destinationProtocol": redirectProtocols[config.text("redirectProtocol")],
			"customHostname": orNull(config.text("customHost")), "customPath": orNull(config.text("customPath")),
			"customQueryString": orNull(config.text("customQueryString")), "customFragment": orNull(config.text("customFragment")),
		})}
	}
	actions := []document{newAction(overrideAction, document{
		"originGroupOverride": document{
			"originGroup": refTo(v.became[config.ref("backendPool")]), "forwardingProtocol": config["forwardingProtocol"],
		},
		"cacheConfiguration": ruleCaching(config.at("cacheConfiguration")),
	})}
	if path := config.text("customForwardingPath"); path != "" {
		actions = append(actions, newAction(rewriteAction,
			document{"sourcePattern": "/", "destination": strings.TrimSuffix(path, "/") + "/", "preserveUnmatchedPath": true}))
	}
	return actions
}

func queryCachingOf(cache document) document {
	return document{
		"queryStringCachingBehavior": queryBehaviors[cache.text("queryParameterStripDirective")],
		"queryParameters":            orNull(cache.text("queryParameters")),
	}
}

func routeCaching(cache document) document {
	if cache == nil {
		return nil
	}
	caching := queryCachingOf(cache)
	if cache.text("dynamicCompression") == "Enabled" {
		caching["compressionSettings"] = document{"isCompressionEnabled": true, "contentTypesToCompress": compressedTypes}
	}
	return caching
}

func ruleCaching(cache document) document {
	if cache == nil {
		return nil
	}
	caching := queryCachingOf(cache)
	caching["isCompressionEnabled"], caching["cacheBehavior"] = cache["dynamicCompression"], "HonorOrigin"
	if d, ok := parseISODuration(cache.text("cacheDuration")); ok {
		clock := time.Time{}.Add(d).Format(time.TimeOnly)
		if days := int(d.Hours()) / 24; days > 0 {
			clock = fmt.Sprintf("%d.%s", days, clock)
		}
		caching["cacheBehavior"], caching["cacheDuration"] = "OverrideAlways", clock
	}
	return caching
}
