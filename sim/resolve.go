package sim

import (
	"slices"
	"time"
)

// maxAliases is the longest chain of CNAMEs that a resolver follows.
const maxAliases = 8

// wildcardFor returns the one wildcard that can answer for a name without records. A name
// with anything under it exists, and then none does (RFC 4592).
func (n *names) wildcardFor(name string) string {
	if n.below[name] > 0 {
		return ""
	}
	above := parent(name)
	for above != "" && n.below[above] == 0 && len(n.records[above]) == 0 && len(n.cached["*."+above]) == 0 {
		above = parent(above)
	}
	return "*." + above
}

// given returns what a name has answered since it was last set, as if that ended now: its
// records, or else all that its wildcard has held since.
func (n *names) given(name string, now time.Time) (all []answer) {
	if len(n.records[name]) > 0 {
		return []answer{{n.records[name], now}}
	}
	wildcard := n.wildcardFor(name)
	for _, old := range n.cached[wildcard] {
		if old.replaced.After(n.changed[name]) {
			all = append(all, *old)
		}
	}
	return append(all, answer{n.records[wildcard], now})
}

// versions lists all that a resolver can take a name to hold, oldest first.
func (n *names) versions(name string) (all [][]Record) {
	for _, old := range n.cached[name] {
		all = append(all, old.records)
	}
	for _, recent := range n.given(name, time.Time{}) {
		all = append(all, recent.records)
	}
	return all
}

func valuesOf(records []Record, kind RecordType) []string {
	if at := slices.IndexFunc(records, func(r Record) bool { return r.Type == kind }); at >= 0 {
		return records[at].Values
	}
	return nil
}

// Lookup returns every answer that resolvers can give right now, oldest first. There is
// always one, which is empty if the name has nothing of the type. CNAMEs are followed,
// unless they are what is asked for. The answers must not be modified.
func (e Engine) Lookup(name string, kind RecordType) [][]string {
	return e.w.dns.lookup(canonical(name), kind, 0)
}

func (n *names) lookup(name string, kind RecordType, aliases int) (answers [][]string) {
	for _, records := range n.versions(name) {
		if next := valuesOf(records, CNAME); len(next) > 0 && kind != CNAME && aliases < maxAliases {
			answers = append(answers, n.lookup(next[0], kind, aliases+1)...)
		} else {
			answers = append(answers, valuesOf(records, kind))
		}
	}
	return answers
}

// Knows reports whether a name is, or ever was, an endpoint's, or one with records of its own or a wildcard's.
func (e Engine) Knows(name string) bool {
	name = canonical(name)
	_, known := e.w.endpoints[name]
	for owner := name; name != "" && !known; owner = "*." + name {
		_, known = e.w.dns.records[owner]
		name = parent(name)
	}
	return known
}

// Forward returns the outcomes of a request that a proxy sends to whatever a name
// resolves to. An [Endpoint] may call it.
func (e Engine) Forward(name string, req Request) []Outcome {
	if req.hops++; req.hops > maxAliases {
		return []Outcome{{Kind: Dropped, Reason: "the request goes round in circles"}}
	}
	return e.w.resolve(nil, canonical(name), req.normalized(), 0)
}

// route takes a normalized request.
func (w *World) route(req Request) []Outcome {
	outcomes := w.resolve(nil, req.Host, req, 0)
	slices.SortFunc(outcomes, compareOutcomes)
	return slices.Compact(outcomes)
}

// resolve appends the outcomes of req for every answer that name can have.
func (w *World) resolve(outcomes []Outcome, name string, req Request, aliases int) []Outcome {
	if endpoint := w.endpoints[name]; endpoint != nil {
		return append(outcomes, endpoint(req)...)
	}
	if aliases == maxAliases {
		return append(outcomes, Outcome{Kind: Dropped, Reason: "too many CNAMEs"})
	}
	for _, records := range w.dns.versions(name) {
		targets := slices.Concat(valuesOf(records, CNAME), valuesOf(records, A))
		if len(targets) == 0 {
			outcomes = append(outcomes, Outcome{Kind: Dropped, Reason: "NXDOMAIN for " + name})
		}
		for _, target := range targets {
			outcomes = w.resolve(outcomes, target, req, aliases+1)
		}
	}
	return outcomes
}
