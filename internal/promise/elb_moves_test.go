package promise

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

var (
	elbPaths   = []string{"/*", "/x/*", "/x/y/*", "/z/*", "*.js"}
	elbRules   = []string{"r1", "r2", "r3", "r4"}
	elbTargets = []string{"10.0.1.1", "10.0.1.2", "10.0.1.3", "10.0.1.4"}
	elbHolds   = []elb.Hold{elb.HoldBeforeShift, elb.HoldBeforeRetire}
)

// changing makes a move that changes one of the things that a list gives.
func changing[T any](name string, list func(estate) []*T, change func(*rapid.T, *estate, *T)) move[estate] {
	return move[estate]{name, func(t *rapid.T, e *estate) bool {
		return with(t, list(*e), func(x **T) { change(t, e, *x) })
	}}
}

// exchanging makes a move that swaps a field between two of them.
func exchanging[T, Field any](name string, list func(estate) []*T, field func(*T) *Field) move[estate] {
	return move[estate]{name, func(t *rapid.T, e *estate) bool {
		all := list(*e)
		if len(all) < 2 {
			return false
		}
		at := pick(t, indexes(len(all))...)
		a, b := field(all[at]), field(all[(at+1)%len(all)])
		*a, *b = *b, *a
		return true
	}}
}

func (e estate) balancers() []*elb.LoadBalancer { return pointersTo(e.Balancers) }
func (e estate) groups() []*elb.TargetGroup     { return pointersTo(e.Groups) }
func (e estate) declared() []*elb.Certificate   { return pointersTo(e.Certificates) }

func (e estate) toGroup(t *rapid.T) elb.Action { return elb.Forward(one(t, e.Groups).Name) }

func (e estate) toAnything(t *rapid.T) elb.Action {
	return pick(t, e.toGroup(t), e.toGroup(t), elb.Respond(200, pick(t, "one", "two")))
}

func (e estate) certificate(t *rapid.T) provider.Value {
	return elb.ManagedCertificate(one(t, e.Certificates).Name)
}

// other is whichever of two values the present one is not.
func other[T comparable](present, a, b T) T {
	if present == a {
		return b
	}
	return a
}

// number gives rules explicit priorities in their order, so close together that any change collides.
func number(l *elb.Listener, explicit bool) {
	for i := range l.Rules {
		if l.Rules[i].Priority = 0; explicit {
			l.Rules[i].Priority = i + 1
		}
	}
}

func numbered(l *elb.Listener) bool { return len(l.Rules) > 0 && l.Rules[0].Priority != 0 }

var addRule = changing("overlap", estate.listeners, func(t *rapid.T, e *estate, l *elb.Listener) {
	if e.Balancers[0].Type == elb.Network {
		return
	}
	r, explicit := elb.Rule{Name: pick(t, elbRules...), Paths: []string{pick(t, elbPaths...)}, Action: e.toAnything(t)}, numbered(l)
	switch pick(t, "path", "path", "path", "host", "both") {
	case "host":
		r.Hosts, r.Paths = []string{pick(t, elbHosts...)}, nil
	case "both":
		r.Hosts = []string{pick(t, elbHosts...)}
	}
	l.Rules = slices.Insert(l.Rules, pick(t, indexes(len(l.Rules)+1)...), r)
	number(l, explicit)
})

var swapPriorities = changing("swap priorities", estate.listeners, func(t *rapid.T, _ *estate, l *elb.Listener) {
	if explicit := numbered(l); len(l.Rules) > 1 {
		at := pick(t, indexes(len(l.Rules)-1)...)
		l.Rules[at], l.Rules[at+1] = l.Rules[at+1], l.Rules[at]
		number(l, explicit)
	}
})

var renameRule = changing("rename a rule", estate.rules, func(t *rapid.T, _ *estate, r *elb.Rule) {
	r.Name, r.RenamedFrom = pick(t, elbRules...), pick(t, r.Name, "")
})

var numberRules = changing("number rules", estate.listeners, func(_ *rapid.T, _ *estate, l *elb.Listener) { number(l, !numbered(l)) })

var ruleMoves = []move[estate]{
	addRule, addRule, swapPriorities, swapPriorities, renameRule, numberRules,
	changing("remove a rule", estate.listeners, func(t *rapid.T, _ *estate, l *elb.Listener) { without(t, &l.Rules) }),
	changing("rematch", estate.rules, func(t *rapid.T, _ *estate, r *elb.Rule) { r.Paths = []string{pick(t, elbPaths...)} }),
	exchanging("swap paths", estate.rules, func(r *elb.Rule) *[]string { return &r.Paths }),
	changing("respond", estate.actions, func(t *rapid.T, _ *estate, a *elb.Action) { *a = elb.Respond(200, pick(t, "one", "two")) }),
	changing("redirect", estate.balancers, func(_ *rapid.T, _ *estate, b *elb.LoadBalancer) {
		if slices.ContainsFunc(b.Listeners[1:], func(l elb.Listener) bool { return l.Port == 443 }) {
			b.Listeners[0].Default = elb.RedirectToHTTPS()
		}
	}),
}

var (
	repoint     = changing("repoint", estate.actions, func(t *rapid.T, e *estate, a *elb.Action) { *a = e.toGroup(t) })
	swapActions = exchanging("swap actions", estate.actions, func(a *elb.Action) *elb.Action { return a })
	weigh       = changing("weigh", estate.actions, func(t *rapid.T, e *estate, a *elb.Action) {
		at := pick(t, indexes(len(e.Groups))...)
		*a = elb.Split(elb.Weight(e.Groups[at].Name, 3), elb.Weight(e.Groups[(at+1)%len(e.Groups)].Name, pick(t, 0, 1, 9)))
	})
)

var forwardMoves = []move[estate]{repoint, repoint, swapActions, weigh}

var (
	replaceGroup = changing("replace a group", estate.groups, func(_ *rapid.T, _ *estate, g *elb.TargetGroup) { g.Port = other(g.Port, 8080, 9090) })
	moveTargets  = changing("move targets", estate.groups, func(t *rapid.T, _ *estate, g *elb.TargetGroup) { g.Targets = elb.IPs(pick(t, elbTargets...)) })
)

var groupMoves = []move[estate]{
	replaceGroup, replaceGroup, moveTargets,
	changing("rename a group", estate.groups, func(t *rapid.T, e *estate, g *elb.TargetGroup) {
		name := pick(t, "a", "b", "c", "d", "e")
		for _, share := range e.shares() {
			if share.Group == g.Name {
				share.Group = name
			}
		}
		g.Name, g.RenamedFrom = name, pick(t, g.Name, "")
	}),
	changing("hold a group", estate.groups, func(t *rapid.T, _ *estate, g *elb.TargetGroup) {
		g.Hold, g.Port = pick(t, elbHolds...), other(g.Port, 8080, 9090)
	}),
	changing("drain faster", estate.groups, func(_ *rapid.T, _ *estate, g *elb.TargetGroup) {
		g.DeregistrationDelay = new(elb.Duration(time.Second))
	}),
	{"idle a group", func(_ *rapid.T, e *estate) bool { e.Idle = !e.Idle; return true }},
}

var addListener = changing("add a listener", estate.balancers, func(t *rapid.T, e *estate, b *elb.LoadBalancer) {
	b.Listeners = append(b.Listeners, pick(t,
		elb.Listener{Port: 81, Default: e.toGroup(t)},
		elb.Listener{Port: 443, Certificate: e.certificate(t), Default: e.toGroup(t)}))
})

var listenerMoves = []move[estate]{
	addListener,
	changing("remove a listener", estate.balancers, func(t *rapid.T, _ *estate, b *elb.LoadBalancer) {
		if len(b.Listeners) > 1 {
			without(t, &b.Listeners)
		}
	}),
	changing("move a listener", estate.listeners, func(_ *rapid.T, _ *estate, l *elb.Listener) { l.Port = other(l.Port, 80, 81) }),
	exchanging("swap ports", estate.listeners, func(l *elb.Listener) *int { return &l.Port }),
	changing("change certificates", estate.listeners, func(t *rapid.T, e *estate, l *elb.Listener) {
		l.Certificate, l.ExtraCertificates = e.certificate(t), pick(t, nil, []provider.Value{e.certificate(t)})
	}),
	changing("replace a certificate", estate.declared, func(_ *rapid.T, _ *estate, c *elb.Certificate) { c.Key = other(c.Key, "", elb.P256) }),
	changing("rename a certificate", estate.declared, func(t *rapid.T, e *estate, c *elb.Certificate) {
		name := c.Name + "2"
		for _, v := range e.certificates() {
			if *v == elb.ManagedCertificate(c.Name) {
				*v = elb.ManagedCertificate(name)
			}
		}
		c.Name, c.RenamedFrom = name, pick(t, c.Name, "")
	}),
}

var (
	replaceBalancer = changing("replace a balancer", estate.balancers, func(_ *rapid.T, _ *estate, b *elb.LoadBalancer) {
		b.Scheme = other(b.Scheme, "", elb.InternetFacing)
	})
	addHost = changing("add a host", estate.balancers, func(t *rapid.T, _ *estate, b *elb.LoadBalancer) { b.Hosts = append(b.Hosts, pick(t, elbHosts...)) })
)

// A balancer keeps at least one host, so that the stack can move all of its clients.
var balancerMoves = []move[estate]{
	replaceBalancer, replaceBalancer, addHost,
	changing("hold a balancer", estate.balancers, func(t *rapid.T, _ *estate, b *elb.LoadBalancer) {
		b.Hold, b.Scheme = pick(t, elbHolds...), other(b.Scheme, "", elb.InternetFacing)
	}),
	{"lift the holds", func(_ *rapid.T, e *estate) bool {
		for _, b := range e.balancers() {
			b.Hold = ""
		}
		for _, g := range e.groups() {
			g.Hold = ""
		}
		return true
	}},
	changing("remove a host", estate.balancers, func(t *rapid.T, _ *estate, b *elb.LoadBalancer) {
		if len(b.Hosts) > 1 {
			without(t, &b.Hosts)
		}
	}),
	exchanging("swap hosts", estate.balancers, func(b *elb.LoadBalancer) *[]string { return &b.Hosts }),
	changing("rename a balancer", estate.balancers, func(t *rapid.T, _ *estate, b *elb.LoadBalancer) {
		b.Name, b.RenamedFrom = pick(t, "web", "edge", "front"), pick(t, b.Name, "")
	}),
	{"add or remove a balancer", func(t *rapid.T, e *estate) bool {
		if len(e.Balancers) > 1 {
			return without(t, &e.Balancers)
		}
		e.Balancers = append(e.Balancers, elb.LoadBalancer{
			Name: "side", Type: e.Balancers[0].Type, Subnets: awssim.Subnets()[:2], Hosts: []string{pick(t, elbHosts...)},
			Listeners: []elb.Listener{{Port: 80, Default: e.toGroup(t)}},
		})
		return true
	}},
}

var openingMoves = []move[estate]{addRule, addRule, addRule, addRule, addListener, addHost, weigh}

// fullQuotas leave no room for a rule or a listener, and for one group unless a neighbour has that.
var fullQuotas = map[awssim.Limit]int{awssim.LimitRulesPerBalancer: 2, awssim.LimitListenersPerBalancer: 1, awssim.LimitGroups: 4}

func filled(e estate) estate {
	e.Balancers[0].Listeners[0].Rules = []elb.Rule{
		{Name: "r1", Paths: []string{"/x/y/*"}, Action: elb.Forward("b")},
		{Name: "r2", Paths: []string{"/x/*"}, Action: elb.Forward("c")},
	}
	return e
}

var fullQuotaMoves = []move[estate]{repoint, swapActions, weigh, replaceGroup, replaceGroup, moveTargets, numberRules, swapPriorities, replaceBalancer}
