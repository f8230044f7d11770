package elb

import (
	"slices"

	"github.com/interlock/interlock/graph"
)

// after orders a step after one step of each rule that passes the test. Rules of one
// kind are in a chain among those that they overlap, so one that overlaps a nearer one is left out.
func (l *listener) after(state, reason string, nearestFirst func(a, b *rule) int, test func(*rule) bool) (orders []graph.Order) {
	var implied []*rule
	for _, r := range slices.SortedFunc(slices.Values(l.rules), nearestFirst) {
		if !test(r) {
			continue
		}
		if state == "update" || !slices.ContainsFunc(implied, r.overlaps) {
			orders = append(orders, graph.Order{Object: r.ID, State: state, Reason: string(r.ID) + " " + reason})
		}
		implied = append(implied, r)
	}
	return orders
}

func bottomUp(a, b *rule) int { return b.to - a.to }
func topDown(a, b *rule) int  { return a.to - b.to }

func (l *listener) afterNewRules() []graph.Order {
	return l.after("create", "must catch its requests before the default changes", bottomUp, (*rule).fresh)
}

func (l *listener) afterRenumbering() []graph.Order {
	if !slices.ContainsFunc(l.rules, (*rule).moves) {
		return nil
	}
	return []graph.Order{{Object: l.ID, State: "renumber", Reason: "the priorities of " + string(l.ID) + " move first"}}
}

// orders lists what a rule's create, update or delete comes after.
func (r *rule) orders() (orders []graph.Order) {
	l := r.listener
	if !r.early {
		orders = l.afterRenumbering()
	}
	if orders = append(orders, r.afterUncovering()...); !r.doomed() {
		return append(orders, l.after("create", "is above it and matches some of the same requests", bottomUp, func(other *rule) bool {
			return other.fresh() && other.to < r.to && r.overlaps(other)
		})...)
	}
	if !l.was.equal(l.now) {
		orders = append(orders, graph.Order{Object: l.ID, State: "update", Reason: "its requests may fall to the default, which changes"})
	}
	for _, other := range l.rules {
		if other.original == r {
			orders = append(orders, graph.Order{Object: other.ID, State: "create", Reason: string(other.ID) + " is its copy"})
		}
	}
	below := func(other *rule) bool { return other.to > r.to && r.overlaps(other) }
	return slices.Concat(orders,
		l.after("create", "takes over some of its requests", bottomUp, func(other *rule) bool { return other.fresh() && r.overlaps(other) }),
		l.after("update", "takes over some of its requests", topDown, func(other *rule) bool { return other.edited() && below(other) }),
		l.after("delete", "is below it, and would get some of its requests", topDown, func(other *rule) bool { return other.doomed() && below(other) }))
}
