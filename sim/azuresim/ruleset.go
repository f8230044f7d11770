package azuresim

import (
	"cmp"
	"regexp"
	"slices"
	"time"
)

const (
	renumberAfter = 10 * time.Minute
	renumberFrom  = 10
)

var ruleSetName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]{0,59}$`)

func ruleSetModel() *model {
	return &model{
		parent: profiles, typeName: "Microsoft.Cdn/profiles/rulesets", label: "RuleSet",
		name: ruleSetName, noPatch: true, total: LimitRuleSets,
		prepare: func(_ *Cloud, _ *object, next document) *failure {
			if next.props()["batchMode"] == true {
				return notSimulated("rule sets in batch mode")
			}
			return nil
		},
		mayDelete: func(_ *Cloud, o *object) *failure {
			if attached(o) {
				return stillRouted()
			}
			return nil
		},
		pace: func(c *Cloud, o *object, next document) (time.Duration, bool) {
			return c.timing.Delete, next == nil && len(o.children[rules]) > 0
		},
	}
}

func attached(set *object) bool { return len(set.users(routes, routeRuleSets)) > 0 }

// scheduleRenumbering changes the numbers of a set's rules, but not their order.
func (c *Cloud) scheduleRenumbering(set *object) {
	if !c.opts.RenumberRules {
		return
	}
	set.timer.Stop()
	set.timer = c.after(renumberAfter, func() {
		list := slices.Clone(set.children[rules])
		if slices.ContainsFunc(list, func(rule *object) bool { return rule.op != nil || rule.settled == nil }) {
			return
		}
		slices.SortFunc(list, func(a, b *object) int { return byOrder(a.doc.props(), b.doc.props()) })
		for i, rule := range list {
			if rule.doc.props().number("order") != 0 { // zero has a meaning of its own
				rule.doc = rule.doc.with("order", float64(renumberFrom+i))
				rule.settled = rule.doc
			}
		}
		c.deploy(list...)
	})
}

func byOrder(a, b document) int { return cmp.Compare(a.number("order"), b.number("order")) }
