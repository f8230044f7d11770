package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/sim"
)

// way is how a request travelled when the run began.
type way struct {
	// target is what its host pointed at.
	target string
	// door says that its host is a Front Door's, before or after.
	door bool
	// behind has the names of the origins that Front Door could send it to, what
	// those pointed at, and the hosts that they were asked for.
	behind []string
}

// names lists all by which a hazard can name the request.
func (w way) names(request sim.Request) []string {
	return append([]string{request.Host, w.target}, w.behind...)
}

// target returns what a name points at now, or "".
func (e *Env) target(name string) (target string) {
	engine := e.World.Engine()
	engine.Do(func() {
		for _, kind := range []sim.RecordType{sim.CNAME, sim.A} {
			if answers := engine.Lookup(name, kind); target == "" && len(answers[len(answers)-1]) > 0 {
				target = answers[len(answers)-1][0]
			}
		}
	})
	return plainName(target)
}

// noteTargets keeps where the probes' hosts and the origins point as the run begins.
func (t *trial) noteTargets(probes []sim.Request) {
	var names []string
	for _, probe := range probes {
		names = append(names, probe.Host)
	}
	for _, door := range t.env.doors() {
		for _, r := range door.initial {
			if r.kind == "origins" {
				names = append(names, r.host())
			}
		}
	}
	t.targets = pointers{}
	for _, name := range distinct(names) {
		t.targets[name] = t.env.target(name)
	}
}

func (t *trial) wayOf(request sim.Request) way {
	w := way{target: t.targets[request.Host]}
	for _, door := range t.env.doors() {
		w.door = w.door || door.answers(sample(request.Host))
		for _, origin := range door.initial.originsFor(sample(request.Host), cmp.Or(request.Path, "/")) {
			w.behind = append(w.behind, origin.host(), t.targets[origin.host()], strings.ToLower(origin.properties().text("originHostHeader")))
		}
	}
	return w
}

// covered reports whether a hazard of the plan warned of a violation.
func (t *trial) covered(v sim.Violation) bool {
	w := t.wayOf(v.Request)
	for _, h := range slices.Concat(t.plan.Hazards, t.earlier) {
		for _, id := range h.Objects {
			if recordCovers(h, id, v, w) || slices.ContainsFunc(t.env.clouds, func(c cloud) bool {
				return strings.HasPrefix(string(id), c.name()+"/") && c.covers(h, id, v, w)
			}) {
				return true
			}
		}
	}
	return false
}

// recordCovers is for a hazard on a record, which touches only the requests that look its host up.
func recordCovers(h interlock.Hazard, id interlock.ObjectID, v sim.Violation, w way) bool {
	name, ok := recordName(id)
	names := w.names(v.Request)
	return ok && breaksTraffic(h.Kind) && !letsIn(v) && namesAny([]string{strings.TrimPrefix(name, proofLabel)}, names) && namesAny(h.Hosts, names) && matchesAny(h.Paths, cmp.Or(v.Request.Path, "/"))
}

func namesAny(patterns, hosts []string) bool {
	return slices.ContainsFunc(lowered(hosts), func(host string) bool { return host != "" && matchesAny(lowered(patterns), host) })
}

func breaksTraffic(kind interlock.HazardKind) bool {
	return kind == interlock.TrafficGap || kind == interlock.Outage || kind == interlock.AddressLoss
}

func gotThrough(o sim.Outcome) bool { return o.Kind != sim.Dropped && o.Kind != sim.Denied }

// lostDenial reports whether a request got through that a firewall denies, before or after.
func lostDenial(v sim.Violation) bool {
	return gotThrough(v.Got) && slices.ContainsFunc(slices.Concat(v.Old, v.New), func(o sim.Outcome) bool { return o.Kind == sim.Denied })
}

// letsIn is lostDenial for a request that gets through neither before nor after. No hazard
// that breaks traffic covers that.
func letsIn(v sim.Violation) bool {
	return lostDenial(v) && !slices.ContainsFunc(slices.Concat(v.Old, v.New), gotThrough)
}
