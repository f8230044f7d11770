package elb

import (
	"context"
	"slices"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// entry is one certificate's place in a listener's SNI list. Each is an object, so
// that one which waits for its certificate holds up no other.
type entry struct {
	provider.Object
	coverage
	arn   string         // empty unless it is live
	value provider.Value // zero unless it is wanted
}

func (e *entry) fresh() bool  { return e.arn == "" }
func (e *entry) doomed() bool { return e.Role == provider.Retiring }

// tlsPlan is how a listener's certificates change.
type tlsPlan struct {
	entries       []*entry
	before, after coverage
	// certificate is the wanted default, and swaps says that it takes the place of another.
	certificate provider.Value
	swaps       bool
	// gains lists the names that only the wanted default brings.
	gains  []string
	losses []loss
}

// loss is a step that takes a certificate off a listener.
type loss struct {
	coverage
	object graph.ID
	state  string
}

func secure(id graph.ID) graph.Condition { return graph.Condition(id + " speaks HTTPS or TLS") }

func entryID(l *liveListener, certificateARN string) string { return l.arn + " " + certificateARN }

// planCertificates keeps every name covered that is covered before and after: among
// certificates that share a name, additions come first, then the default, then removals.
func (p *planner) planCertificates(l *listener) {
	tls := &l.tls
	var live []string
	if l.live != nil {
		live = slices.Clone(l.live.extras)
	}
	if l.live != nil && Protocol(l.live.Protocol).secure() {
		for _, arn := range l.live.certificates() {
			tls.before = tls.before.with(p.coverageOfARN(arn))
		}
	}
	kept := ""
	if l.spec != nil && l.spec.Protocol.secure() {
		tls.certificate = p.spec.local(l.spec.Certificate)
		tls.after, kept = p.coverageOf(tls.certificate), p.Resolve(tls.certificate).Text
		if tls.swaps = l.live != nil && l.live.certificate() != "" && l.live.certificate() != kept; tls.swaps {
			tls.gains = tls.after.beyond(tls.before)
			tls.losses = append(tls.losses, loss{p.coverageOfARN(l.live.certificate()), l.ID, "set-certificate"})
		}
	}
	for _, value := range valueOr(l.spec, Listener{}).ExtraCertificates {
		e := &entry{Object: p.Wanted(p.lineages[entryKey(l.Key, p.spec.entryLabel(value))]), value: p.spec.local(value), coverage: p.coverageOf(value)}
		e.PhysicalName, e.LiveID = "", ""
		if arn := p.Resolve(e.value).Text; l.live != nil && slices.Contains(l.live.extras, arn) {
			e.arn, e.LiveID, live = arn, entryID(l.live, arn), slices.DeleteFunc(live, func(other string) bool { return other == arn })
		}
		tls.entries, tls.after = append(tls.entries, e), tls.after.with(e.coverage)
	}
	for _, arn := range live {
		e := &entry{arn: arn, coverage: p.coverageOfARN(arn), Object: provider.Object{ID: p.ID(entryKey(listenerKey(l.balancer.Key.Name, l.port), "other"), entryID(l.live, arn))}}
		// AWS does not remove an entry of the default certificate. It does no harm, and goes once the default is another.
		if _, ours := l.live.entryKeys[arn]; ours && arn != kept {
			e.Object = p.displaced(entryID(l.live, arn), "is replaced because its certificate is")
		}
		if tls.entries = append(tls.entries, e); e.doomed() {
			tls.losses = append(tls.losses, loss{e.coverage, e.ID, "delete"})
		}
	}
}

// heirs lists the new entries that may take names over from a certificate.
func (p *planner) heirs(l *listener, arn string) []*entry {
	return slices.DeleteFunc(slices.Clone(l.tls.entries), func(e *entry) bool { return !e.fresh() || !p.inherits(e.value, arn) })
}

func (p *planner) inherits(heir provider.Value, arn string) bool {
	name, own := p.spec.ownCertificate(heir)
	f, retires := p.fates[arn]
	return own && retires && f.lineage.Name == name || p.coverageOf(heir).mayOverlap(p.coverageOfARN(arn))
}

func afterEntries(heirs []*entry) (orders []graph.Order) {
	for _, e := range heirs {
		orders = append(orders, graph.Order{Object: e.ID, State: "create", Reason: string(e.ID) + " may take over some of its names"})
	}
	return orders
}

func (p *planner) describeEntries(l *listener) (objects []provider.Object) {
	place := graph.Facts{Uses: p.use(certificateLimit, l.balancer, 1)}
	for _, e := range l.tls.entries {
		o := e.Object
		if e.Role == provider.Foreign {
			o.Live = place
		} else if !e.fresh() {
			o.Live = merge(place, p.lingering(p.NeedsOf(e.arn)))
			if Protocol(l.live.Protocol).secure() && !l.outlastsHTTPS(e) {
				o.Live = merge(o.Live, needs(secure(l.ID)))
			}
		}
		switch batch, goes := l.doomedWith(); {
		case goes && e.doomed():
			o.Paths = [][]provider.Step{{{State: graph.State{Name: "delete", Batch: batch}}}}
		case e.doomed():
			o.Paths = p.removeEntry(l, e)
			// No host that stays needs it gone, so it is no part of the balancer's readiness.
			o = l.balancer.onceLeft(o, l.strands(e.coverage), "delete")
		case e.fresh():
			o.Paths = p.addEntry(l, e, place)
			o = l.balancer.finish(o)
		}
		objects = append(objects, o)
	}
	return objects
}

// outlastsHTTPS is true of an entry that goes only once the listener is plain. AWS does not remove
// the default certificate's before, and the clients of any other are still served over TCP.
func (l *listener) outlastsHTTPS(e *entry) bool {
	if l.spec == nil || l.spec.Protocol.secure() || l.live.certificate() == "" {
		return false
	}
	return e.arn == l.live.certificate() || l.spec.Protocol != HTTP
}

// beforeItsList is what holds of the write that makes a TCP listener end TLS itself. AWS takes no
// list before it, so the hosts that only the list covers fail until their entries follow.
func (p *planner) beforeItsList(l *listener) (state graph.State) {
	if !l.changesProtocol() || l.spec.Protocol != TLS || Protocol(l.live.Protocol) == UDP {
		return state
	}
	var lacking coverage
	for _, e := range l.tls.entries {
		if names := e.beyond(coverage{names: p.coverageOf(l.tls.certificate).names}); e.fresh() && (e.partial || len(names) > 0) {
			lacking, state.Needs = lacking.with(coverage{names, e.partial}), append(state.Needs, p.Resolve(e.value).Needs...)
		}
	}
	if lacking.partial {
		lacking.names = nil
	} else if len(lacking.names) == 0 {
		return state
	}
	state.Hazards = []graph.Hazard{{
		Kind: graph.TrafficGap, Objects: []graph.ID{l.ID}, Hosts: setOf(lacking.names),
		Reason: "AWS takes its extra certificates only once it is TLS; begin with a default certificate that covers all hosts to avoid that",
	}}
	return state
}

// takeover is the hazard of changing the list of a listener that is not the stack's yet.
func (l *listener) takeover() []graph.Hazard {
	if l.live == nil || !l.live.adopted {
		return nil
	}
	return []graph.Hazard{{Kind: graph.Takeover, Objects: []graph.ID{l.ID}, Reason: "adopting it changes ExtraCertificates"}}
}

func (p *planner) addEntry(l *listener, e *entry, place graph.Facts) [][]provider.Step {
	certificate := p.Resolve(e.value)
	add := provider.Step{
		State: graph.State{Name: "create", Facts: merge(place, needs(secure(l.ID)), graph.Facts{Needs: certificate.Needs}), Hazards: l.takeover()},
		Diffs: certificate.Diff("Certificate", ""),
		Run: func(ctx context.Context, env provider.Env) error {
			arn, err := env.Value(e.value)
			if err != nil {
				return err
			}
			return send(ctx, p.client, p.client.elb.AddListenerCertificates, &elbv2.AddListenerCertificatesInput{ListenerArn: &l.arn, Certificates: wireCertificate(arn)})
		},
	}
	gained := e.beyond(l.tls.before)
	return orUnordered([]provider.Step{add}, e.ID, gained, l.afterRoutes(gained))
}

func (p *planner) removeEntry(l *listener, e *entry) [][]provider.Step {
	step := provider.Step{State: graph.State{Name: "delete", Hazards: l.takeover()}, Run: func(ctx context.Context, _ provider.Env) error {
		in := &elbv2.RemoveListenerCertificatesInput{ListenerArn: &l.arn, Certificates: wireCertificate(e.arn)}
		return remove(ctx, p.client, p.client.elb.RemoveListenerCertificates, in, stillDefault)
	}}
	if l.tls.swaps && (e.arn == l.live.certificate() || p.inherits(l.tls.certificate, e.arn)) {
		step.After = []graph.Order{{Object: l.ID, State: "set-certificate", Reason: "the next default certificate may take over some of its names"}}
	}
	if l.outlastsHTTPS(e) {
		step.After = []graph.Order{{Object: l.ID, State: "update", Reason: "the entry is in use for as long as the listener is HTTPS or TLS"}}
	}
	heirs := p.heirs(l, e.arn)
	if len(heirs) == 0 {
		return [][]provider.Step{{step}}
	}
	// With a full list it makes room first, but only once its heirs can follow at once.
	hasty := step
	hasty.Hazards = append(l.takeover(), graph.Hazard{
		Kind: graph.TrafficGap, Objects: []graph.ID{e.ID}, Hosts: e.names,
		Reason: "the balancer has no room for another certificate, so this one goes before the next is added",
	})
	for _, heir := range heirs {
		hasty.Needs = append(hasty.Needs, p.Resolve(heir.value).Needs...)
	}
	step.After = slices.Concat(step.After, afterEntries(heirs))
	return [][]provider.Step{{step}, {hasty}}
}
