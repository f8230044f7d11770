package azuresim

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"time"
)

const (
	maxConditions = 10
	maxActions    = 5
)

var ruleName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]{0,259}$`)

func ruleModel() *model {
	clause := shape{text("name").needed(), nested("parameters").needed()}
	return &model{
		parent: ruleSets, typeName: "Microsoft.Cdn/profiles/rulesets/rules", label: "Rule",
		name: ruleName, perParent: LimitRulesPerSet,
		shape: shape{
			number("order", 0, math.MaxInt32).or(0.0),
			nested("conditions", clause...).list(),
			nested("actions", clause...).list().needed(),
			text("matchProcessingBehavior", "Continue", "Stop").or("Continue"),
			readOnly("ruleSetName"),
		},
		prepare: (*Cloud).prepareRule,
		pace: func(c *Cloud, o *object, next document) (time.Duration, bool) {
			result := next
			if next == nil {
				result = o.doc
			}
			return c.writeOrDelete(c.timing.Rule, next), action(result.props(), overrideAction) != nil || attached(o.parent)
		},
		applied: func(c *Cloud, o *object) { c.scheduleRenumbering(o.parent) },
		show:    func(_ *Cloud, o *object, props document) { props["ruleSetName"] = o.parent.name },
	}
}

// action returns the parameters of a rule's action of that name, or nil.
func action(rule document, name string) document {
	for _, item := range rule.list("actions") {
		if a := asDocument(item); a.text("name") == name {
			return a.at("parameters")
		}
	}
	return nil
}

func ruleGroups(props document) []string {
	if key := action(props, overrideAction).ref("originGroupOverride", "originGroup"); key != "" {
		return []string{key}
	}
	return nil
}

func (c *Cloud) prepareRule(o *object, next document) *failure {
	props := next.props()
	if len(props.list("conditions")) > maxConditions || len(props.list("actions")) > maxActions {
		return invented("A rule takes up to %d conditions and %d actions.", maxConditions, maxActions)
	}
	if f := cmp.Or(prepareConditions(props), prepareActions(props)); f != nil {
		return f
	}
	for _, key := range ruleGroups(props) {
		// The text is the one that a route gets.
		if f := c.checkGroupServes(o, key); f != nil {
			return f
		}
	}
	for _, other := range o.siblings() {
		if slices.ContainsFunc(other.versions(), func(v document) bool { return byOrder(v, props) == 0 }) {
			return invented("Rule '%s' already has the order %d.", other.name, props.number("order"))
		}
	}
	if o.doc == nil {
		for _, route := range o.parent.users(routes, routeRuleSets) {
			if f := c.checkLimit(LimitRulesPerRoute, o.profile, c.countRules(route.doc.props())+1); f != nil {
				return f
			}
		}
	}
	return nil
}
