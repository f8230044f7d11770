package sim

import (
	"slices"
	"strings"
	"time"
)

// maxAliases is the longest chain of CNAMEs that a resolver follows.
const maxAliases = 8

type record struct {
	target string
	ttl    time.Duration
}

// SetCNAME points host at target. If host had a record, clients may get either
// answer until that record's TTL has passed. Case and a trailing dot are
// ignored.
func (w *World) SetCNAME(host, target string, ttl time.Duration) {
	host = canonical(host)
	next := record{canonical(target), ttl}
	w.do(func() {
		// Lowering a TTL does not shorten the life of answers given out already.
		if old, ok := w.records[host]; ok && (old.target != next.target || old.ttl > ttl) {
			w.keepCached(host, old)
		}
		w.records[host] = next
		w.changed = true
	})
}

// RemoveRecord deletes the record of host, if it has one. Until its TTL has
// passed, clients may get the old answer or none.
func (w *World) RemoveRecord(host string) {
	host = canonical(host)
	w.do(func() {
		if old, ok := w.records[host]; ok {
			w.keepCached(host, old)
			delete(w.records, host)
			w.changed = true
		}
	})
}

func (w *World) keepCached(host string, old record) {
	if old.ttl <= 0 {
		return
	}
	w.cached[host] = append(w.cached[host], &old)
	w.Engine().At(w.now.Add(old.ttl), func() {
		w.cached[host] = slices.DeleteFunc(w.cached[host], func(r *record) bool { return r == &old })
		w.changed = true
	})
}

// route takes a normalized request.
func (w *World) route(req Request) []Outcome {
	outcomes := w.resolve(nil, req.Host, req, 0)
	slices.SortFunc(outcomes, compareOutcomes)
	return slices.Compact(outcomes)
}

// resolve appends the outcomes of req for every answer that name can have.
func (w *World) resolve(outcomes []Outcome, name string, req Request, aliases int) []Outcome {
	if endpoint, ok := w.endpoints[name]; ok {
		return append(outcomes, endpoint(req)...)
	}
	if aliases == maxAliases {
		return append(outcomes, Outcome{Kind: Dropped, Reason: "too many CNAMEs"})
	}
	for _, old := range w.cached[name] {
		outcomes = w.resolve(outcomes, old.target, req, aliases+1)
	}
	if r, ok := w.records[name]; ok {
		return w.resolve(outcomes, r.target, req, aliases+1)
	}
	return append(outcomes, Outcome{Kind: Dropped, Reason: "NXDOMAIN for " + name})
}

func canonical(host string) string {
	return strings.ToLower(strings.TrimSuffix(host, "."))
}
