package elb

import (
	"slices"
	"time"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// warmsAtZero reports whether a balancer's groups get their first checks at weight 0 in a real
// forward. A warm-up rule is surer, since AWS does not say that it checks such a group, but only
// an Application Load Balancer with room for one can have it.
func (p *planner) warmsAtZero(b *balancer) bool {
	if b.kind() != Application {
		return true
	}
	live, wanted := 0, 0
	for _, l := range valueOr(b.live, liveBalancer{}).listeners {
		for _, r := range l.rules {
			if r.warms != "" {
				return false
			}
			if live++; !r.ours() {
				wanted++
			}
		}
	}
	for _, l := range valueOr(b.spec, LoadBalancer{}).Listeners {
		wanted += len(l.Rules)
	}
	most, known := p.account.limits[ruleLimit]
	return known && max(live, wanted) >= most
}

// takes reports whether a listener of the protocol can forward to the group.
func (p Protocol) takes(g *group) bool {
	switch p {
	case HTTP:
		return g.protocol().balancerType() == Application && !g.needsHTTPS()
	case HTTPS:
		return g.protocol().balancerType() == Application
	case TCP, UDP:
		return g.protocol() == p || g.protocol() == TCPUDP
	case TLS:
		return g.protocol() == TCP || g.protocol() == TLS
	}
	return g.protocol() == p
}

// joined returns the forward with one more group, if AWS takes that on a listener of the protocol.
func (f forward) joined(g *group, weight int, on Protocol) (forward, bool) {
	if f.names(g) {
		return f, true
	}
	if len(f.shares) == 0 || len(f.shares) == maxForwardGroups || on == GENEVE || !on.takes(g) {
		return f, false
	}
	first := f.shares[0].group
	if on.balancerType() == Network && first.ipv6() != g.ipv6() || on == TLS && first.protocol() != g.protocol() {
		return f, false
	}
	if slices.ContainsFunc(f.shares, func(s share) bool { return s.group.sharesServerID(g) }) {
		return f, false
	}
	f.shares = append(slices.Clone(f.shares), share{g, weight})
	if f.stickiness == 0 && slices.ContainsFunc(f.shares, func(s share) bool { return s.group.sticky() }) {
		// AWS wants a forward over sticky groups to be sticky too.
		if f.stickiness = time.Second; on == TLS {
			return f, false
		}
	}
	return f.normal(), true
}

// sharesServerID reports whether both have a QUIC server ID, which is one target's on a listener.
func (g *group) sharesServerID(other *group) bool {
	ids := func(g *group) []string {
		all := new(valueOr(g.live, liveGroup{})).serverIDs()
		for _, t := range valueOr(g.spec, TargetGroup{}).Targets {
			all = append(all, t.QUICServerID)
		}
		return all
	}
	theirs := ids(other)
	return g.protocol().balancerType() == Network && slices.ContainsFunc(ids(g), func(id string) bool { return id != "" && slices.Contains(theirs, id) })
}

func (f forward) names(g *group) bool {
	return slices.ContainsFunc(f.shares, func(s share) bool { return s.group == g })
}

// withIdleSides keeps the idle side of a hold checked, where no warm-up rule can.
func (p *planner) withIdleSides(a action, l *listener) action {
	if !l.balancer.atZero {
		return a
	}
	for _, s := range a.shares {
		for _, g := range p.groups {
			if g.Key != s.group.Key || g == s.group || s.weight == 0 || !p.underHold(g) || g.balancer != l.balancer {
				continue
			}
			if next, fits := a.joined(g, 0, l.spec.Protocol); fits {
				a.forward, g.named = next, true
				g.keepWarm()
			}
		}
	}
	return a
}

// carry has the gate's own object attach a group at weight 0, before it gives it requests.
func (e *gate) carry(l *listener, g *group) bool {
	if !l.balancer.atZero || e.own == nil || !e.own.next.names(g) {
		return false
	}
	next, fits := e.own.warmed.joined(g, 0, Protocol(l.live.Protocol))
	if fits {
		e.own.warmed, g.carried = next, true
	}
	return fits
}

// edit is the forward of a live object whose action changes.
type edit struct {
	// warmed is the live one, with the groups that it is to warm.
	warmed, next forward
}

// warm returns the step that attaches those, and the action that it leaves.
func (p *planner) warm(x *router, place graph.Facts) ([]provider.Step, action) {
	a := x.was
	if x.entry.own == nil || len(x.entry.own.warmed.shares) == len(a.shares) {
		return nil, a
	}
	a.forward = x.entry.own.warmed
	return []provider.Step{{
		State: graph.State{Name: "warm", Facts: merge(place, p.liveActionFacts(a, x.listener))},
		Diffs: []provider.Diff{{Field: "Meanwhile", To: a.forward.String(), Kind: provider.Bookkeeping}},
		Run:   x.writing(a),
	}}, a
}

// orCold adds, for a gate whose groups there may be no way to warm, the paths that do not wait for them.
func (e *gate) orCold(paths [][]provider.Step, id graph.ID, m match) [][]provider.Step {
	waits := func(need graph.Need) bool {
		return slices.ContainsFunc(e.cold, func(g *group) bool { return need.Condition == healthy(g.ID) })
	}
	for _, path := range paths {
		at := slices.IndexFunc(path, func(s provider.Step) bool { return slices.ContainsFunc(s.Needs, waits) })
		if at < 0 {
			continue
		}
		path = slices.Clone(path)
		for i := range path {
			path[i].Needs = slices.DeleteFunc(slices.Clone(path[i].Needs), waits)
		}
		if !e.opens {
			path[at].Hazards = append(slices.Clone(path[at].Hazards), graph.Hazard{
				Kind: graph.TrafficGap, Objects: []graph.ID{id}, Hosts: m.hosts, Paths: m.paths,
				Reason: "it sends requests to a group before its targets are checked, because the quota has no spare rule to warm it on",
			})
		}
		paths = append(paths, path)
	}
	return paths
}
