package elb

import (
	"context"
	"slices"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// describeSwap completes a listener whose default certificate changes. A swap that waits for
// leaving hosts is no part of the balancer's readiness, unless a host that stays or comes needs it.
func (p *planner) describeSwap(l *listener, o provider.Object, facts graph.Facts) provider.Object {
	b, leaving := l.balancer, l.strands(p.coverageOfARN(l.live.certificate()))
	next := p.coverageOf(l.tls.certificate)
	needed := slices.ContainsFunc(hostSet(b.spec.Hosts), func(host string) bool { return next.mayCover(host) && !covered(host, l.tls.before.names) })
	if len(leaving) == 0 || needed {
		o.Paths = p.swapCertificate(l, o.Paths, facts)
		return b.finish(b.onceLeft(o, leaving, "set-certificate"))
	}
	o = b.finish(o)
	o.Paths = p.swapCertificate(l, o.Paths, merge(facts, gives(finished(l.ID))))
	return b.onceLeft(o, leaving, "set-certificate")
}

// orSwapFirst adds the paths that begin with the swap, if some name must lose its certificate
// before the listener's routing changes. Rest has the steps that follow it.
func (p *planner) orSwapFirst(l *listener, o, rest provider.Object, facts graph.Facts) provider.Object {
	if len(l.afterUncovering(func(string) bool { return true })) == 0 {
		return o
	}
	b, gained := l.balancer, l.tls.gains
	var paths [][]provider.Step
	for _, first := range orUnordered([]provider.Step{p.swapStep(l, facts)}, l.ID, gained, l.afterRoutes(gained)) {
		for _, path := range rest.Paths {
			if len(path) > 0 {
				paths = append(paths, slices.Concat(first, path))
			}
		}
	}
	rest.Paths = paths
	if len(paths) > 0 {
		o.Paths = append(o.Paths, b.finish(b.onceLeft(rest, l.strands(p.coverageOfARN(l.live.certificate())), "set-certificate")).Paths...)
	}
	return o
}

// swapCertificate ends each path with the change of default certificate. It comes last, and
// in a write of its own, so that no rule or action waits for a certificate to be issued.
func (p *planner) swapCertificate(l *listener, paths [][]provider.Step, facts graph.Facts) (all [][]provider.Step) {
	gained := l.tls.gains
	routes := slices.DeleteFunc(l.afterRoutes(gained), func(o graph.Order) bool { return o.Object == l.ID })
	for _, path := range paths {
		all = append(all, orUnordered(append(slices.Clone(path), p.swapStep(l, facts)), l.ID, gained, routes)...)
	}
	return all
}

func (p *planner) swapStep(l *listener, facts graph.Facts) provider.Step {
	was := l.live.certificate()
	return provider.Step{
		State: graph.State{Name: "set-certificate", Facts: facts, After: afterEntries(p.heirs(l, was))},
		Diffs: p.Resolve(l.tls.certificate).Diff("Certificate", was),
		Run: func(ctx context.Context, env provider.Env) error {
			arn, err := env.Value(l.tls.certificate)
			if err != nil {
				return err
			}
			return send(ctx, p.client, p.client.elb.ModifyListener, &elbv2.ModifyListenerInput{ListenerArn: &l.arn, Certificates: wireCertificate(arn)})
		},
	}
}

func wireCertificate(arn string) []types.Certificate {
	return []types.Certificate{{CertificateArn: &arn}}
}
