package elb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// detour is a redirect to another of the stack's listeners on the same balancer.
type detour struct {
	to *listener
	// requests are those that arrive there.
	requests match
	// source is what starts to redirect them, and was what it did before.
	source graph.ID
	was    action
}

func (l *listener) detourOf(m match, a action) (d detour, local bool) {
	b, r := l.balancer, a.redirect
	if r == nil || b.spec == nil {
		return d, false
	}
	if d.requests.hosts = m.hosts; r.host != sameHost {
		if d.requests.hosts = []string{strings.ToLower(r.host)}; !covered(d.requests.hosts[0], hostSet(b.spec.Hosts)) {
			return d, false
		}
	}
	if r.path == samePath {
		d.requests.paths = m.paths
	}
	at := slices.IndexFunc(b.listeners, func(to *listener) bool {
		return to != l && to.Role != provider.Foreign && strconv.Itoa(to.port) == r.port
	})
	if at < 0 {
		return d, false
	}
	d.to = b.listeners[at]
	return d, true
}

func (d detour) concerns(hosts []string) bool {
	return len(hosts) > 0 && d.requests.overlaps(match{hosts: hosts})
}

func (l *listener) gates() []*gate {
	gates := []*gate{&l.entry}
	for _, r := range l.rules {
		gates = append(gates, &r.entry)
	}
	return gates
}

// leadsTo reports whether a chain of new redirects goes from l to the goal.
func (l *listener) leadsTo(goal *listener, seen map[*listener]bool) bool {
	if l == goal || seen[l] {
		return l == goal
	}
	seen[l] = true
	return slices.ContainsFunc(l.gates(), func(e *gate) bool {
		return slices.ContainsFunc(e.detours, func(d detour) bool { return d.to.leadsTo(goal, seen) })
	})
}

// gateRedirects makes a step that starts to redirect requests wait until they are served where
// they land. Only listeners that serve have gates, so two that would wait for each other need not.
func (b *balancer) gateRedirects() {
	for _, l := range b.listeners {
		for _, e := range l.gates() {
			for _, d := range e.detours {
				if d.to.spec != nil && !d.to.leadsTo(l, map[*listener]bool{}) {
					e.awaitLanding(l, d)
				}
			}
		}
	}
}

func (e *gate) awaitLanding(l *listener, d detour) {
	to := d.to
	await := func(id graph.ID) { e.facts = merge(e.facts, needs(finished(id))) }
	admit := func(a action) { e.admit(l, d.source, d.requests, action{forward: a.forward}, d.was) }
	for _, extra := range to.tls.entries {
		if extra.fresh() && (extra.partial || d.concerns(extra.beyond(to.tls.before))) {
			await(extra.ID)
		}
	}
	caught := false
	for _, r := range slices.SortedFunc(slices.Values(to.rules), topDown) {
		if r.spec == nil || caught || !r.now.overlaps(d.requests) {
			continue
		}
		if caught = r.now.covers(d.requests); r.changes() {
			await(r.ID)
		}
		admit(r.now.action)
	}
	if !caught {
		admit(to.now)
	}
	if to.live == nil || to.changesProtocol() || !caught && !to.was.equal(to.now) || to.tls.swaps && d.concerns(to.tls.gains) {
		await(to.ID)
	}
}

func (l *listener) changesProtocol() bool {
	return l.live != nil && l.spec != nil && Protocol(l.live.Protocol) != l.spec.Protocol
}

// outlastRedirects is the reverse: what serves a redirect's requests stays until the redirect has gone.
func (p *planner) outlastRedirects(b *balancer, objects []provider.Object) []provider.Object {
	until := func(id graph.ID, facts graph.Facts, states ...string) {
		o := &objects[slices.IndexFunc(objects, func(o provider.Object) bool { return o.ID == id })]
		o.Live = merge(o.Live, facts)
		for _, path := range o.Paths {
			for i := 0; i < len(path) && !slices.Contains(states, path[i].Name); i++ {
				path[i].Facts = merge(path[i].Facts, facts)
			}
		}
	}
	for _, l := range b.listeners {
		for _, d := range l.endingDetours() {
			for _, loss := range d.losses(l) {
				landing := graph.Condition(string(loss.object) + " serves redirected requests until its " + loss.state)
				until(loss.object, gives(landing), loss.state)
				until(d.source, p.lingering(needs(landing).Needs), "pause", "update", "delete")
			}
		}
	}
	return objects
}

// endingDetours lists the live redirects that a listener which stays changes or deletes.
func (l *listener) endingDetours() (ending []detour) {
	if l.spec == nil || l.live == nil {
		return nil
	}
	note := func(id graph.ID, was behaviour, ends bool) {
		if d, local := l.detourOf(was.match, was.action); local && ends && d.to.live != nil {
			d.source = id
			ending = append(ending, d)
		}
	}
	note(l.ID, behaviour{action: l.was}, !l.was.equal(l.now))
	for _, r := range l.rules {
		note(r.ID, r.was, r.doomed() || r.edited())
	}
	return ending
}

// losses lists the steps that end the service of a detour's requests. Where the two listeners
// also wait for each other's redirects, only a deletion counts, since no order suits both.
func (d detour) losses(from *listener) (losses []loss) {
	to := d.to
	if to.Role == provider.Retiring {
		return []loss{{object: to.ID, state: "delete"}}
	}
	if from.leadsTo(to, map[*listener]bool{}) || len(to.endingDetours()) > 0 {
		return nil
	}
	if to.changesProtocol() {
		losses = append(losses, loss{object: to.ID, state: "update"})
	}
	for _, lost := range to.tls.losses {
		if d.concerns(lost.beyond(to.tls.after)) {
			losses = append(losses, lost)
		}
	}
	for _, r := range to.rules {
		if r.doomed() && r.was.overlaps(d.requests) {
			losses = append(losses, loss{object: r.ID, state: "delete"})
		}
	}
	return losses
}
