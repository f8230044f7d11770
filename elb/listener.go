package elb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

// AWS's own default policy still allows TLS 1.0.
const defaultTLSPolicy = "ELBSecurityPolicy-TLS13-1-2-2021-06"

// listener is one listener, live or still to be made, with its rules.
type listener struct {
	provider.Object
	balancer *balancer
	arn      string
	port     int
	live     *liveListener
	spec     *Listener // nil unless it is wanted
	// was and now are the default action before and after the rules change.
	was, now action
	rules    []*rule
	// entry is what the change of default action waits for.
	entry gate
	tls   tlsPlan
}

func (p *planner) findListeners(b *balancer) {
	var live []*liveListener
	if b.live != nil {
		live = slices.Clone(b.live.listeners)
	}
	add := func(l *listener) {
		if l.balancer = b; l.live != nil {
			l.arn, l.port, l.was = l.live.arn, l.live.port(), readAction(l.live.DefaultActions, p.groupAt)
		}
		b.listeners = append(b.listeners, l)
	}
	for i := range valueOr(b.spec, LoadBalancer{}).Listeners {
		spec := &b.spec.Listeners[i]
		l := &listener{Object: p.Wanted(p.lineages[listenerKey(b.spec.Name, spec.Port)]), balancer: b, spec: spec, port: spec.Port}
		l.PhysicalName, l.now = "", p.route(spec.Default, l)
		if at := slices.IndexFunc(live, func(x *liveListener) bool { return x.arn == l.LiveID }); at >= 0 {
			l.live = live[at]
			live = slices.Delete(live, at, at+1)
		} else if l.was = l.now; len(spec.Rules) > 0 {
			// Until its rules exist, the real default would get their requests too.
			l.was = underConstruction
		}
		add(l)
	}
	for _, rest := range live {
		l := &listener{live: rest, Object: provider.Object{ID: p.ID(listenerKey(b.Key.Name, rest.port()), rest.arn)}}
		if f, ours := p.fates[rest.arn]; ours {
			l.Object = p.Retiring(f.lineage, f.retiree)
		}
		add(l)
	}
}

// route resolves a declared action, and notes which groups it sends requests to.
func (p *planner) route(a Action, l *listener) action {
	resolved := wantedAction(a, func(name string) *group { return p.groupFor(name, l.balancer) })
	for _, s := range resolved.shares {
		if s.weight > 0 {
			s.group.forwarded = true
			s.group.host = cmp.Or(s.group.host, l)
		}
		if s.group.spec == nil && s.group.live.stickiness() != "" && len(resolved.shares) > 1 && resolved.stickiness == 0 {
			p.problems.Add(string(l.ID), fmt.Sprintf("the hold keeps requests on %s, which is sticky, and a forward that shares them is not", s.group.ID),
				"make the forward sticky until the hold is lifted")
		}
	}
	return resolved
}

// doomedWith is the batch that deletes the listener, if it goes.
func (l *listener) doomedWith() (batch string, goes bool) {
	if l.balancer.Role == provider.Retiring {
		return deletion(l.balancer.ID), l.Role == provider.Retiring
	}
	return deletion(l.ID), l.Role == provider.Retiring
}

// serving reports whether the default action answers requests now.
func (l *listener) serving() bool { return l.live != nil && !l.was.equal(underConstruction) }

func (p *planner) listenerFacts(l *listener) graph.Facts {
	slot := graph.Slot(fmt.Sprintf("port %d of %s", l.port, l.balancer.ID))
	facts := merge(gives(exists(l.ID), provider.Usable(l.ID)), holds(slot, l.ID), graph.Facts{Uses: p.use(listenerLimit, l.balancer, 1)})
	if l.Role == provider.Foreign {
		return facts
	}
	return merge(facts, needs(exists(l.balancer.ID)))
}

func (l *liveListener) certificate() string {
	if len(l.Certificates) == 0 {
		return ""
	}
	return aws.ToString(l.Certificates[0].CertificateArn)
}

func (l *liveListener) certificates() []string {
	if l.certificate() == "" {
		return l.extras
	}
	return append([]string{l.certificate()}, l.extras...)
}

// lingering keeps needs alive until a change has reached the traffic.
func (p *planner) lingering(needs []graph.Need) graph.Facts {
	for i := range needs {
		needs[i].Linger = p.options.Settle
	}
	return graph.Facts{Needs: needs}
}

// describeListener describes the listener and then its SNI list and its rules.
func (p *planner) describeListener(l *listener) []provider.Object {
	o, standing := l.Object, p.listenerFacts(l)
	if l.live != nil && l.Role != provider.Foreign {
		standing = merge(standing, protocolFacts(l, Protocol(l.live.Protocol)), p.lingering(p.NeedsOf(l.live.certificate())))
		o.Live = merge(standing, p.liveActionFacts(l.was, l))
	} else if l.live != nil {
		o.Live = standing
	}
	if batch, goes := l.doomedWith(); goes {
		o.Paths = [][]provider.Step{{p.deleteListener(l, batch)}}
		o = l.balancer.onceLeft(o, l.balancer.leaving, "delete")
	} else if l.spec != nil {
		o = p.describeWantedListener(l, o, standing)
	}
	return slices.Concat([]provider.Object{o}, p.describeEntries(l), p.describeRules(l))
}

// describeWantedListener changes nothing for the hosts that leave its balancer until they have left.
func (p *planner) describeWantedListener(l *listener, o provider.Object, standing graph.Facts) provider.Object {
	b, certificate := l.balancer, p.Resolve(l.tls.certificate)
	settled := merge(p.listenerFacts(l), protocolFacts(l, l.spec.Protocol), graph.Facts{Needs: certificate.Needs})
	if l.tls.swaps {
		o.Paths = p.listenerPaths(l, provider.Resolved{Text: l.live.certificate(), Known: true}, standing, o.Live, standing)
	} else {
		o.Paths = p.listenerPaths(l, certificate, standing, o.Live, settled)
	}
	o = b.onceLeft(o, b.departures(l.changesFor), "pause", "update")
	if !l.tls.swaps {
		return b.finish(o)
	}
	return p.describeSwap(l, o, merge(settled, p.actionFacts(l.now, l), l.entry.facts))
}

func (p *planner) deleteListener(l *listener, batch string) provider.Step {
	step := provider.Step{State: graph.State{Name: "delete", Batch: batch}}
	if batch == deletion(l.ID) {
		step.Refusal = strangerOn(l.ID, l.live)
		step.Run = func(ctx context.Context, _ provider.Env) error {
			if err := p.confirmNoNewRules(ctx, l); err != nil {
				return err
			}
			return remove(ctx, p.client, p.client.elb.DeleteListener, &elbv2.DeleteListenerInput{ListenerArn: &l.arn})
		}
	}
	return step
}

func (l *Listener) tlsPolicy() string {
	if l.Protocol == HTTP {
		return ""
	}
	return cmp.Or(l.TLSPolicy, defaultTLSPolicy)
}

// listenerPaths lead to the settled facts, with the given default certificate.
func (p *planner) listenerPaths(l *listener, certificate provider.Resolved, standing, live, settled graph.Facts) [][]provider.Step {
	tags := tagging.Wanted(p.stack, "", l.spec.Protect, l.spec.Tags)
	var have liveListener
	if l.live != nil {
		have = *l.live
	}
	settings := slices.Concat(textDiff("Protocol", string(have.Protocol), string(l.spec.Protocol)),
		certificate.Diff("Certificate", have.certificate()), textDiff("TLSPolicy", aws.ToString(have.SslPolicy), l.spec.tlsPolicy()))

	update := provider.Step{
		State: graph.State{Name: "update", Facts: merge(settled, p.actionFacts(l.now, l), l.entry.facts), Hazards: l.entry.hazards},
		Run:   func(ctx context.Context, env provider.Env) error { return p.modifyListener(ctx, env, l) },
	}
	if !l.was.equal(l.now) {
		update.After = l.afterNewRules()
	}
	if l.live == nil {
		diffs := slices.Concat(settings, textDiff("Default", "", l.now.String()), tags.CallerDiffs())
		create := provider.Step{State: graph.State{Name: "create", Facts: merge(settled, p.actionFacts(l.was, l))}, Diffs: diffs, Run: p.createListener(l, tags)}
		if update.Name = "open"; l.was.equal(l.now) {
			return [][]provider.Step{{create}}
		}
		return [][]provider.Step{{create, update}}
	}

	retag := p.retagStep(l.arn, l.live.tags, tags, live)
	path := slices.Concat(retag, p.renumberAll(l, live))
	if update.Diffs = append(settings, textDiff("Default", l.was.String(), l.now.String())...); len(update.Diffs) == 0 {
		return [][]provider.Step{path}
	}
	if Protocol(have.Protocol) != l.spec.Protocol && slices.ContainsFunc(l.rules, (*rule).changes) {
		update.Hazards = append(update.Hazards, graph.Hazard{
			Kind: graph.TrafficGap, Objects: []graph.ID{l.ID},
			Reason: "its protocol and its rules cannot change in one write, so for a moment one protocol meets the other's rules; apply them apart to avoid that",
		})
	}
	paths := [][]provider.Step{append(path, update)}
	if blocksReplacement(l.was) {
		pause := pauseStep(l.ID, match{}, standing, func(ctx context.Context, _ provider.Env) error {
			return send(ctx, p.client, p.client.elb.ModifyListener, &elbv2.ModifyListenerInput{ListenerArn: &l.arn, DefaultActions: outOfService.wire(nil)})
		})
		paths = append(paths, slices.Concat(retag, []provider.Step{pause}, p.renumberAll(l, standing), []provider.Step{update}))
	}
	return paths
}

// wire has every field, since one that a modify leaves out keeps its value. The exception is a
// certificate that a later step swaps.
func (l *listener) wire(env provider.Env, a action) (*elbv2.ModifyListenerInput, error) {
	in := &elbv2.ModifyListenerInput{ListenerArn: &l.arn, Protocol: types.ProtocolEnum(l.spec.Protocol), DefaultActions: a.wire(env)}
	if l.spec.Protocol == HTTP {
		return in, nil
	}
	if in.SslPolicy = new(l.spec.tlsPolicy()); l.tls.swaps {
		in.Protocol = ""
		return in, nil
	}
	certificate, err := env.Value(l.tls.certificate)
	in.Certificates = wireCertificate(certificate)
	return in, err
}

func (p *planner) modifyListener(ctx context.Context, env provider.Env, l *listener) error {
	in, err := l.wire(env, l.now)
	if err != nil {
		return err
	}
	return send(ctx, p.client, p.client.elb.ModifyListener, in)
}

func (p *planner) createListener(l *listener, tags tagging.Set) provider.Run {
	c := p.client
	return func(ctx context.Context, env provider.Env) error {
		balancerARN := l.balancer.address.ARN
		existing, err := c.listeners(ctx, balancerARN, notFound...)
		if at := slices.IndexFunc(existing, func(x types.Listener) bool { return int32Text(x.Port) == strconv.Itoa(l.port) }); at >= 0 {
			err = c.confirmOurs(ctx, aws.ToString(existing[at].ListenerArn), tags)
		}
		if err != nil {
			return err
		}
		in, err := l.wire(env, l.was)
		if err != nil {
			return err
		}
		out, err := call(ctx, c, c.elb.CreateListener, &elbv2.CreateListenerInput{
			LoadBalancerArn: &balancerARN, Port: new(int32(l.port)), Tags: wireTags(tags),
			Protocol: in.Protocol, DefaultActions: in.DefaultActions, Certificates: in.Certificates, SslPolicy: in.SslPolicy,
		}, attachLag...)
		if err != nil {
			return err
		}
		made, err := only(out.Listeners)
		if err != nil {
			return err
		}
		l.arn = aws.ToString(made.ListenerArn)
		if err := c.confirmOurs(ctx, l.arn, tags); err != nil {
			return err
		}
		env.Publish(provider.Outputs{arnOutput: l.arn})
		return nil
	}
}
