package azuresim

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const engineOverride = "routeConfigurationOverride"

// engineVariables has the condition of a rule set that each match variable stands for.
var engineVariables = map[string]string{
	"IsMobile": "IsDevice", "RemoteAddr": "RemoteAddress", "RequestMethod": "RequestMethod",
	"QueryString": "QueryString", "PostArgs": "PostArgs", "RequestUri": "RequestUri", "RequestPath": "UrlPath",
	"RequestFilename": "UrlFileName", "RequestFilenameExtension": "UrlFileExtension",
	"RequestHeader": "RequestHeader", "RequestBody": "RequestBody", "RequestScheme": "RequestScheme",
}

func rulesEngineModel() *model {
	header := shape{text("headerActionType", "Append", "Overwrite", "Delete").needed(), text("headerName").needed(), text("value")}
	return &model{
		parent: frontDoors, typeName: "Microsoft.Network/frontdoors/rulesengines", label: "RulesEngine",
		name: itemName, noPatch: true,
		shape: shape{nested("rules",
			text("name").needed(),
			number("priority", 0, math.MaxInt32).needed(),
			nested("action", text("name"), nested(engineOverride, configType),
				nested("requestHeaderActions", header...).list(), nested("responseHeaderActions", header...).list()).needed(),
			nested("matchConditions",
				text("rulesEngineMatchVariable", slices.Sorted(maps.Keys(engineVariables))...).needed(),
				text("rulesEngineOperator", slices.Concat(comparisons, []string{"IPMatch", "GeoMatch"})...).needed(),
				text("rulesEngineMatchValue").list(), text("selector"), flag("negateCondition").or(false), transforms,
			).list(),
			text("matchProcessingBehavior", "Continue", "Stop"),
		).list()},
		prepare: (*Cloud).prepareEngine,
		mayDelete: func(_ *Cloud, o *object) *failure {
			for _, rule := range o.parent.doc.props().each(routingRuleList) {
				if rule.props().ref("rulesEngine") == o.key {
					return invented("The rules engine is still linked to routing rule '%s'.", rule.text("name"))
				}
			}
			return nil
		},
		pace: synchronous,
	}
}

func (c *Cloud) prepareEngine(o *object, next document) *failure {
	list := next.props().each("rules")
	f := cmp.Or(c.checkLimit(LimitRulesPerEngine, nil, len(list)), checkNames(list, "rules", itemName))
	for i, rule := range list {
		if slices.ContainsFunc(list[:i], func(other document) bool { return byPriority(other, rule) == 0 }) {
			f = cmp.Or(f, invalidRule("Two rules have the priority %d", rule.number("priority")))
		}
		if config := rule.at("action", engineOverride); config != nil {
			f = cmp.Or(f, prepareConfig(o.parent, o.parent.doc.props(), config, "RulesEngine.RouteConfigurationOverride"))
		}
		if problem := checkEngineRule(rule); problem != "" {
			f = cmp.Or(f, invalidRule("%s", problem))
		}
	}
	return f
}

func byPriority(a, b document) int { return cmp.Compare(a.number("priority"), b.number("priority")) }

// checkEngineRule returns what is wrong with a rule, in words that are made up.
func checkEngineRule(rule document) string {
	headers := slices.Concat(rule.each("action", "requestHeaderActions"), rule.each("action", "responseHeaderActions"))
	actions := len(headers) + min(len(rule.at("action", engineOverride)), 1)
	if actions == 0 || actions > maxActions || len(rule.list("matchConditions")) > maxConditions {
		return "A rule has no action, or too many actions or conditions"
	}
	for _, header := range headers {
		if header.text("headerActionType") != "Delete" && header.text("value") == "" {
			return "The header needs a value"
		}
	}
	for _, cond := range rule.each("matchConditions") {
		variable := cond.text("rulesEngineMatchVariable")
		if cond.text("selector") == "" && (variable == "RequestHeader" || variable == "PostArgs") {
			return "The match variable " + variable + " needs a selector"
		}
		if problem := checkOperands(cond.text("rulesEngineOperator"), cond.texts("rulesEngineMatchValue")); problem != "" {
			return problem
		}
	}
	return ""
}

// checkEnginesKeepPools counts every engine, even one that no routing rule links.
func checkEnginesKeepPools(o *object, props document) *failure {
	for _, engine := range o.children[rulesEngines] {
		for _, rule := range engine.doc.props().each("rules") {
			if key := rule.ref("action", engineOverride, "backendPool"); key != "" && checkResolves(o, props, poolList, key) != nil {
				return invented("The backend pool '%s' is still used by rules engine '%s'.", lastSegment(key), engine.name)
			}
		}
	}
	return nil
}
