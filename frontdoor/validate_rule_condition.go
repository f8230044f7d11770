package frontdoor

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/frontdoor/internal/check"
)

// conditionLimit holds for rules and for firewalls.
const conditionLimit = 10

// ruleChecker gathers the problems of a rule or a firewall.
type ruleChecker struct{ *check.Checker }

func (v ruleChecker) ruleCondition(path string, c Condition) {
	if !check.OneOf(v.Checker, path+".Variable", c.Variable, slices.Sorted(maps.Keys(conditionKinds))...) {
		return
	}
	kind := conditionKinds[c.Variable]
	v.Selector(path, string(c.Variable), c.Selector, c.Variable.isKeyed(), c.Variable.isKeyed())
	check.Comparison(v.Checker, path, c.operator(), c.Values, c.Transforms, kind.operators)
	for i, value := range c.Values {
		at := check.Index(path+".Values", i)
		switch {
		case kind.values != nil && value != "":
			check.OneOf(v.Checker, at, value, kind.values...)
		case c.Variable == OnHeader:
			v.Short(at, value, 256)
		case c.Variable == OnServerPort && c.operator() == Equal && value != "":
			check.OneOf(v.Checker, at, value, "80", "443")
		}
	}
}
