package elb

import (
	"net/netip"
	"slices"
	"strings"
)

// overlaps reports whether some request could match both. It errs only towards true.
// A request may repeat a header or a query parameter, so those keep no two rules apart.
func (m match) overlaps(other match) bool {
	return anyIntersect(m.hosts, other.hosts) && anyIntersect(m.paths, other.paths) &&
		anyPair(m.methods, other.methods, func(a, b string) bool { return a == b }) &&
		anyPair(m.sources, other.sources, netip.Prefix.Overlaps) &&
		(m.family == "" || other.family == "" || m.family == other.family) &&
		m.hostRegex.mayMeet(other.hostRegex, other.hosts) && other.hostRegex.mayMeet(expressions{}, m.hosts) &&
		m.pathRegex.mayMeet(other.pathRegex, other.paths) && other.pathRegex.mayMeet(expressions{}, m.paths)
}

// covers reports whether m surely matches every request that other does. It errs only towards false.
func (m match) covers(other match) bool {
	patterns := func(wide, narrow []string, everything string) bool {
		if len(narrow) == 0 {
			narrow = []string{everything}
		}
		return len(wide) == 0 || allCovered(wide, narrow)
	}
	return len(m.others) == 0 && patterns(m.hosts, other.hosts, "*") && patterns(m.paths, other.paths, "/*") &&
		includes(m.hostRegex.texts, other.hostRegex.texts) && includes(m.pathRegex.texts, other.pathRegex.texts) &&
		includes(m.methods, other.methods) && rangesCover(m.sources, other.sources) && (m.family == "" || m.family == other.family) &&
		every(m.headers, func(h Header) bool { return slices.ContainsFunc(other.headers, h.covers) }) &&
		every(m.query, func(q QueryMatch) bool { return slices.ContainsFunc(other.query, q.covers) })
}

func (h Header) covers(other Header) bool {
	return h.Name == other.Name && includes(h.Regex, other.Regex) &&
		(len(h.Values) == 0 || len(other.Values) > 0 && allCovered(textsOf(h.Values, strings.ToLower), textsOf(other.Values, strings.ToLower)))
}

func (q QueryMatch) covers(other QueryMatch) bool {
	return every(other.AnyOf, func(narrow QueryPair) bool {
		return slices.ContainsFunc(q.AnyOf, func(wide QueryPair) bool {
			return (wide.Key == "" || strings.EqualFold(wide.Key, narrow.Key)) && (wide.Value == "*" || strings.EqualFold(wide.Value, narrow.Value))
		})
	})
}

func rangesCover(wide, narrow []netip.Prefix) bool {
	return len(wide) == 0 || len(narrow) > 0 && every(narrow, func(n netip.Prefix) bool {
		return slices.ContainsFunc(wide, func(w netip.Prefix) bool { return w.Bits() <= n.Bits() && w.Overlaps(n) })
	})
}

// includes treats an empty list as holding everything.
func includes(wide, narrow []string) bool {
	return len(wide) == 0 || len(narrow) > 0 && every(narrow, func(n string) bool { return slices.Contains(wide, n) })
}

// anyPair treats an empty list as meeting everything.
func anyPair[T any](as, bs []T, meet func(a, b T) bool) bool {
	return len(as) == 0 || len(bs) == 0 || slices.ContainsFunc(as, func(a T) bool {
		return slices.ContainsFunc(bs, func(b T) bool { return meet(a, b) })
	})
}

func every[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !holds(value) })
}
