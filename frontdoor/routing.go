package frontdoor

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
)

// planRouting finds the orders that only overlapping matches explain.
//
// A request goes to the most specific route, and then through that route's rules. For each
// kind of request one write switches it from its old outcome to its new one. Whatever
// belongs to the new outcome changes before that write, and whatever belongs to the old one
// after it. A rule set that would have to do both is copied instead.
func (p *planner) planRouting(s *site) {
	p.readRoutes(s)
	p.rebuildHostless(s)
	for {
		s.index()
		p.readRoutes(s)
		p.readRuleSets(s)
		for _, requests := range s.requestClasses() {
			s.orderClass(requests)
		}
		at := slices.IndexFunc(s.all(ruleSetKind), func(n *node) bool { return s.sets[n].needsCopy() })
		if at < 0 {
			break
		}
		p.copyRuleSet(s.all(ruleSetKind)[at])
	}
	for _, n := range s.all(ruleSetKind) {
		s.sets[n].orderAroundRoutes()
	}
}

// contender is how specifically a route matches one kind of request, before and after.
type contender struct {
	*route
	was, now int
	host     *node
	path     string
}

const noMatch = -1

// requestClasses groups requests by host, protocol and the most specific pattern of either side that they match.
func (s *site) requestClasses() (classes [][]contender) {
	type patterns struct{ was, now []string }
	doors := map[string]map[*route]*patterns{}
	hostOf := map[string]*node{}
	var routes []*route
	for _, n := range s.all(routeKind) {
		r := s.routes[n]
		routes = append(routes, r)
		enter := func(settings *Route, side func(*patterns) *[]string) {
			for _, host := range r.hosts(settings) {
				for _, protocol := range settings.protocols() {
					door := string(protocol) + hostText(host)
					if doors[door] == nil {
						doors[door], hostOf[door] = map[*route]*patterns{}, host
					}
					if doors[door][r] == nil {
						doors[door][r] = &patterns{}
					}
					if !settings.Disabled {
						*side(doors[door][r]) = val.LowerSet(settings.Paths)
					}
				}
			}
		}
		enter(r.was, func(p *patterns) *[]string { return &p.was })
		enter(r.now, func(p *patterns) *[]string { return &p.now })
	}
	for _, door := range slices.Sorted(maps.Keys(doors)) {
		var paths []string
		for _, p := range doors[door] {
			paths = slices.Concat(paths, p.was, p.now)
		}
		for _, path := range val.Set(paths) {
			var class []contender
			for _, r := range routes {
				if p := doors[door][r]; p != nil {
					if c := (contender{r, specificity(p.was, path), specificity(p.now, path), hostOf[door], path}); max(c.was, c.now) > noMatch {
						class = append(class, c)
					}
				}
			}
			classes = append(classes, class)
		}
	}
	return classes
}

// specificity ranks the best of the patterns for a path. A star in the path stands for text that no pattern names.
func specificity(patterns []string, path string) int {
	best := noMatch
	for _, pattern := range patterns {
		if prefix, open := strings.CutSuffix(pattern, "*"); open && strings.HasPrefix(path, prefix) {
			best = max(best, len(prefix))
		} else if pattern == path {
			return math.MaxInt
		}
	}
	return best
}

// redirected reports whether the route sends the requests that it keeps somewhere else.
func (r *route) redirected() bool {
	a, b := r.was, r.now
	return a == nil || b == nil || a.OriginGroup != b.OriginGroup || a.OriginPath != b.OriginPath || a.HTTP != b.HTTP ||
		a.Forwarding != b.Forwarding || !slices.Equal(a.RuleSets, b.RuleSets) || a.OriginPath != "" && !slices.Equal(a.Paths, b.Paths)
}

func (s *site) orderClass(class []contender) {
	old := slices.MaxFunc(class, func(a, b contender) int { return a.was - b.was })
	next := slices.MaxFunc(class, func(a, b contender) int { return a.now - b.now })
	leaves, arrives := old.route, next.route
	switch {
	case next.now > old.was:
		leaves = arrives
		if old.was > noMatch && old.node.foreign() {
			arrives.shadows = appendOnce(arrives.shadows, old.route)
		}
		for _, c := range class {
			holdsOn := c.route == old.route && old.was > noMatch && (c.now < c.was || c.redirected())
			if c.route != arrives && (holdsOn || c.now > old.was) {
				c.follow(next, "must first take the requests that match it more closely")
			}
		}
	case next.now < old.was:
		arrives = leaves
		for _, c := range class {
			steps := c.route == next.route && next.now > noMatch && (c.was < c.now || c.redirected())
			if c.route != leaves && (steps || c.was > next.now) {
				old.follow(c, "must first be ready for the requests that fall to it")
			}
		}
	case leaves == arrives && !leaves.redirected():
		s.noteRunTogether(arrives)
		return
	}
	if old.was > noMatch {
		for _, set := range s.findAll(ruleSetKind, old.change.was.RuleSets...) {
			s.sets[set].afterRoutes = appendOnce(s.sets[set].afterRoutes, leaves)
		}
	}
	if next.now > noMatch {
		for _, set := range s.findAll(ruleSetKind, next.change.now.RuleSets...) {
			s.sets[set].beforeRoutes = appendOnce(s.sets[set].beforeRoutes, arrives)
		}
	}
}

// precedent is a route that must be written first, for the sake of the requests for a path.
type precedent struct {
	*route
	host         *node
	path, reason string
}

func (c contender) follow(first contender, reason string) {
	c.follows = appendOnce(c.follows, precedent{first.route, c.host, c.path, reason})
}

// narrowPaths lists the patterns that a new route could have before the routes that it waits for are written.
func (r *route) narrowPaths() []string {
	if r.was != nil || len(r.follows) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.now.Paths), func(pattern string) bool {
		return slices.ContainsFunc(r.follows, func(first precedent) bool {
			return specificity([]string{strings.ToLower(pattern)}, first.path) > noMatch
		})
	})
}

// orders puts a step after the write that gives the route the requests, on any of its harmless paths.
// With no path, that is its last write.
func (first precedent) orders() []graph.Order {
	whole := first.node.order(first.reason)
	if slices.Contains(first.early, first.host) {
		whole.State = attaching
	}
	part := whole
	if down := first.rejoinsLater(); len(down) > 0 && (first.host == nil || amongHosts(first.host, down)) {
		part.State = rejoining
		return []graph.Order{whole, part}
	}
	if len(first.narrowPaths()) == 0 {
		return []graph.Order{whole}
	}
	part.State = widening
	if best := specificity(val.LowerSet(first.narrowPaths()), first.path); best > noMatch && best == specificity(val.LowerSet(first.now.Paths), first.path) {
		part.State = creatingNarrow
	}
	return []graph.Order{whole, part}
}

// order puts a step after the node's write.
func (n *node) order(reason string) graph.Order {
	return graph.Order{Object: n.ID, State: n.verb(), Reason: string(n.ID) + " " + reason}
}

func appendOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
