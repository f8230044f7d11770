package elb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// A shared listener and its balancer are declared and matched like the stack's own, so that
// rules and groups have an owner to be replaced with. They never have steps.
const (
	sharedBalancerKind graph.Kind = "shared-balancer"
	sharedListenerKind graph.Kind = "shared-listener"
)

// sharedKeys names a listener and its balancer from its ARN, which ends in NAME/ID/ID. No
// declared name has a tilde.
func sharedKeys(listenerARN string) (balancer, listener graph.Key) {
	parts := append(make([]string, 3), strings.Split(listenerARN, "/")...)
	parts = parts[len(parts)-3:]
	return graph.Key{Kind: sharedBalancerKind, Name: parts[0] + "~" + parts[1]}, graph.Key{Kind: sharedListenerKind, Name: parts[0] + "~" + parts[2]}
}

func balancerARNOf(listenerARN string) string {
	return strings.Replace(listenerARN[:max(strings.LastIndex(listenerARN, "/"), 0)], ":listener/", ":loadbalancer/", 1)
}

// sharedOwners maps the groups that shared listeners forward to, to their balancers.
func (s *Spec) sharedOwners() map[string]graph.Key {
	owners := map[string]graph.Key{}
	for _, l := range s.SharedListeners {
		for _, r := range l.Rules {
			for _, share := range valueOr(r.Action.Forward, Forwarding{}).Groups {
				owners[share.Group], _ = sharedKeys(l.ARN)
			}
		}
	}
	return owners
}

func (s *Spec) declareShared() (declarations []provider.Declaration) {
	for i, l := range s.SharedListeners {
		path := fmt.Sprintf("SharedListeners[%d]", i)
		balancer, listener := sharedKeys(l.ARN)
		if !slices.ContainsFunc(declarations, func(d provider.Declaration) bool { return d.Key == balancer }) {
			declarations = append(declarations, provider.Declaration{Declared: graph.Declared{Key: balancer}, Path: path})
		}
		declarations = append(declarations, provider.Declaration{Declared: graph.Declared{Key: listener, Owner: balancer}, Path: path})
		declarations = append(declarations, s.declareContents(path, listener, l.ExtraCertificates, l.Rules)...)
	}
	return declarations
}

func (s *Spec) sharedListener(arn string) *SharedListener {
	if at := slices.IndexFunc(s.SharedListeners, func(l SharedListener) bool { return l.ARN == arn }); at >= 0 {
		return &s.SharedListeners[at]
	}
	return nil
}

// markShared finds the balancers of the shared listeners. One that is gone has taken the stack's rules along.
func (o *observer) markShared(problems *provider.Problems) {
	for i, arn := range o.sharing {
		at := slices.IndexFunc(o.balancers, func(b *liveBalancer) bool { return b.arn == balancerARNOf(arn) })
		if at >= 0 && o.balancers[at].ours() {
			problems.Add(fmt.Sprintf("elb.Options.SharedListeners[%d]", i), "the stack owns its balancer", "declare the listener on that balancer instead")
		} else if at >= 0 {
			o.balancers[at].shared, _ = sharedKeys(arn)
		}
	}
}

// claimShared marks the stack's rules and certificates on the shared listeners.
func (o *observer) claimShared() (problems provider.Problems) {
	found := map[string]bool{}
	for _, b := range o.balancers {
		for _, l := range b.listeners {
			if b.isShared() && slices.Contains(o.sharing, l.arn) {
				found[l.arn] = true
				_, l.shared = sharedKeys(l.arn)
				declared := valueOr(o.spec.sharedListener(l.arn), SharedListener{})
				o.claimRules(l, l.shared, declared.Rules)
				o.claimEntries(l, l.shared, declared.ExtraCertificates)
				// It is part of the stack only for as long as the stack has a part in it.
				if declared.ARN == "" && len(l.entryKeys) == 0 && !slices.ContainsFunc(l.rules, func(r *liveRule) bool { return r.ours() || r.warms != "" }) {
					l.shared = graph.Key{}
				}
			}
		}
	}
	for i, l := range o.spec.SharedListeners {
		if !found[l.ARN] {
			problems.Add(fmt.Sprintf("SharedListeners[%d].ARN", i), "there is no such listener in this account and region", "correct the ARN")
		}
	}
	return problems
}

func (b *liveBalancer) isShared() bool { return b.shared != graph.Key{} }
func (l *liveListener) isShared() bool { return l.shared != graph.Key{} }

func (b *liveBalancer) sharedGenerations(c *client) (all []provider.Live) {
	for _, l := range b.listeners {
		if l.isShared() {
			all = append(all, provider.Live{
				Generation: graph.Generation{Key: l.shared, ID: l.arn, Owner: b.arn},
				Release:    func(ctx context.Context, _ provider.Env) error { return c.deleteWarmUps(ctx, l) },
			})
		}
	}
	if len(all) == 0 {
		return nil
	}
	return append(all, provider.Live{Generation: graph.Generation{Key: b.shared, ID: b.arn}, Release: func(context.Context, provider.Env) error { return nil }})
}

// findSharedBalancers gives each a declaration of the stack's part in it.
func (p *planner) findSharedBalancers() {
	for _, live := range p.account.balancers {
		if !slices.ContainsFunc(live.listeners, (*liveListener).isShared) {
			continue
		}
		b := &balancer{live: live, address: addressOf(live.LoadBalancer), spec: &LoadBalancer{Name: live.shared.Name, Scheme: Scheme(live.Scheme)}}
		b.ID, b.Key, b.PhysicalName = p.ID(live.shared, ""), live.shared, live.name
		for _, l := range live.listeners {
			if declared := valueOr(p.spec.sharedListener(l.arn), SharedListener{}); l.isShared() {
				b.spec.Listeners = append(b.spec.Listeners, Listener{
					Port: l.port(), Protocol: Protocol(l.Protocol), Certificate: ExistingCertificate(l.certificate()), Rules: declared.Rules, ExtraCertificates: declared.ExtraCertificates,
				})
			}
		}
		p.balancers, p.balancerByName[b.spec.Name], p.balancerByARN[live.arn] = append(p.balancers, b), b, b
	}
}

// asGuest makes a listener one whose rules and SNI list are planned, and nothing else.
func (p *planner) asGuest(l *listener) {
	l.ID, l.Key, l.now = p.ID(l.live.shared, ""), l.live.shared, l.was
	l.spec = &l.balancer.spec.Listeners[slices.IndexFunc(l.balancer.spec.Listeners, func(d Listener) bool { return d.Port == l.port })]
	declared := p.spec.sharedListener(l.arn)
	if declared == nil {
		return
	}
	l.first, l.last = declared.FirstPriority, declared.LastPriority
	path := fmt.Sprintf("SharedListeners[%d]", slices.IndexFunc(p.spec.SharedListeners, func(d SharedListener) bool { return d.ARN == l.arn }))
	plain := l.spec.Protocol != HTTPS
	if plain && len(declared.ExtraCertificates) > 0 {
		p.problems.Add(path+".ExtraCertificates", "the listener is not HTTPS", "take them out, or share an HTTPS listener")
	}
	for i, r := range declared.Rules {
		a, at := wantedAction(r.Action, func(name string) *group { return p.groupByName[name] }), fmt.Sprintf("%s.Rules[%d].Action", path, i)
		if plain && a.needsHTTPS() {
			p.problems.Add(at, "it needs HTTPS, and the listener is not", "share an HTTPS listener")
		}
		for _, s := range a.shares {
			if vpc := aws.ToString(l.balancer.live.VpcId); s.group.spec.VPC != "" && s.group.spec.VPC != vpc {
				p.problems.Add(at, fmt.Sprintf("%s is in %s, and the balancer in %s", s.group.Key, s.group.spec.VPC, vpc), "put the group in the balancer's VPC")
			}
		}
	}
}

// describeGuest gives a shared listener the one step that moves the priorities of the stack's own rules.
func (p *planner) describeGuest(l *listener, o provider.Object) provider.Object {
	if renumber := p.renumberAll(l, o.Live); len(renumber) > 0 {
		o.Role, o.LiveID, o.Paths = provider.Wanted, l.arn, [][]provider.Step{renumber}
	}
	return o
}

// warnOfMove is for a rule that leaves a shared listener. The stack moves no client of another's balancer.
func (p *planner) warnOfMove(r *rule) {
	for _, s := range r.was.action.shares {
		if heir := p.groupByName[s.group.Key.Name]; heir != nil && heir.balancer != nil && heir.balancer != r.listener.balancer {
			r.entry.hazards = append(r.entry.hazards, graph.Hazard{
				Kind: graph.AddressLoss, Objects: []graph.ID{r.ID}, Hosts: r.was.hosts, Paths: r.was.paths,
				Reason: fmt.Sprintf("%s moves to another balancer, and this one's clients do not; to drop nothing, keep the rule here with a group of another name until they have moved", heir.Key),
			})
			return
		}
	}
}
