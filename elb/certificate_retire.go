package elb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

// unusedDeadline covers the time for which ACM goes on counting a balancer that has let go.
const unusedDeadline = 20 * time.Minute

func (p *planner) describeCertificates() (objects []provider.Object, proofs []provider.Proof) {
	for _, c := range p.certificates {
		objects, proofs = append(objects, p.describeCertificate(c)), append(proofs, c.proofs()...)
	}
	for _, live := range p.account.certificates {
		if f, retires := p.fates[live.arn]; retires {
			objects = append(objects, p.describeOldCertificate(f, live))
		}
	}
	return objects, proofs
}

// whyRetired adds the service's reason for a failure.
func (p *planner) whyRetired(r *graph.Retiree) string {
	if failure := p.account.ourCertificate(r.ID).state.failure(); failure != nil {
		return r.Why + ": " + failure.Error()
	}
	return r.Why
}

// describeOldCertificate gives Usable even for one that has expired, since a listener may still have it.
func (p *planner) describeOldCertificate(f fate, live *liveCertificate) provider.Object {
	o, successor := p.Retiring(f.lineage, f.retiree), p.certificateByName[f.lineage.Name]
	o.Why, o.Live = p.whyRetired(f.retiree), gives(provider.Usable(o.ID))
	var path []provider.Step
	if successor != nil {
		path = p.renameStep(&live.resource, successor.spec.Name, o.Live)
	}
	users := p.foreignUsers(live)
	held := slices.ContainsFunc(p.listenersWith(live.arn), func(l *listener) bool { return l.Role == provider.Held })
	// No Spec can keep one that has failed, so its other users must not stand in the way of its successor.
	if held || f.retiree.Failed && successor != nil && len(users) > 0 {
		o.Role, o.Paths = provider.Held, [][]provider.Step{append(path, p.reportHeldFailure(live, o.Live)...)}
		if !held {
			o.HeldBy, o.ToLift = "it has failed, and others still use it: "+slices.Min(users), "have their owners take it off"
		}
		return o
	}
	p.checkNotNamed(o, live.arn)
	unused := p.awaitUnused(live, successor)
	switch {
	case successor == nil:
	case !f.retiree.Failed && live.state.Status != acmtypes.CertificateStatusPendingValidation:
		unused.Facts = needs(provider.Usable(successor.ID))
	case successor.live == nil:
		// One that cannot serve does not wait for its successor to be issued, or a series of them would pile up.
		unused.After = []graph.Order{{Object: successor.ID, State: "create", Reason: "it decides the name and token of its successor"}}
	}
	if len(users) > 0 {
		unused.Refusal = &provider.Problem{
			Path: string(o.ID), Rule: fmt.Sprintf("it would be deleted, and %s, which is not the stack's, uses it", strings.Join(users, " and ")),
			Fix: "have its owner use another, or keep the certificate; to make its successor first, plan a part that leaves this one out",
		}
	}
	o.Paths = [][]provider.Step{append(path, unused, p.deleteCertificate(live.arn))}
	return o
}

// reportHeldFailure fails the run while a hold keeps clients on a certificate that they reject.
// It is a step and not a refusal, so that the rest of the plan is applied.
func (p *planner) reportHeldFailure(c *liveCertificate, facts graph.Facts) []provider.Step {
	users, failure := p.listenersWith(c.arn), c.state.failure()
	at := slices.IndexFunc(users, func(l *listener) bool { return l.Role == provider.Held && p.keepsClients(l.balancer) })
	if failure == nil || at < 0 {
		return nil
	}
	err := fmt.Errorf("%w, and a hold keeps clients on %s, which has it; lift the hold, or apply the previous Spec", failure, users[at].ID)
	return []provider.Step{{State: graph.State{Name: "report-failure", Facts: facts}, Wait: true, Run: func(context.Context, provider.Env) error { return err }}}
}

// checkNotNamed refuses to delete a certificate that a wanted listener names by its ARN.
func (p *planner) checkNotNamed(o provider.Object, arn string) {
	for i, b := range p.spec.LoadBalancers {
		for j, l := range b.Listeners {
			if value := ExistingCertificate(arn); l.Certificate == value || slices.Contains(l.ExtraCertificates, value) {
				p.problems.Add(fmt.Sprintf("LoadBalancers[%d].Listeners[%d]", i, j), fmt.Sprintf("it names %s, which is the stack's own and would be deleted: %s", arn, o.Why),
					"declare the certificate and name it with elb.ManagedCertificate, or give the listener another")
			}
		}
	}
}

func (p *planner) listenersWith(arn string) (users []*listener) {
	for _, b := range p.balancers {
		for _, l := range b.listeners {
			if l.live != nil && slices.Contains(l.live.certificates(), arn) {
				users = append(users, l)
			}
		}
	}
	return users
}

// foreignUsers passes over a balancer of this account that is not listed: it is deleted, and has yet to let go.
func (p *planner) foreignUsers(c *liveCertificate) (users []string) {
	for _, arn := range c.state.InUseBy {
		at := slices.IndexFunc(p.account.balancers, func(b *liveBalancer) bool { return b.arn == arn })
		deleted := at < 0 && strings.Contains(arn, ":"+p.account.id+":loadbalancer/")
		if !deleted && p.balancerByARN[arn] == nil {
			users = append(users, arn)
		}
	}
	for _, l := range p.listenersWith(c.arn) {
		if _, ours := l.live.entryKeys[c.arn]; l.Role == provider.Foreign && (!ours || l.live.certificate() == c.arn) {
			users = append(users, l.arn)
		}
	}
	return setOf(users)
}

func (p *planner) awaitUnused(c *liveCertificate, successor *certificate) provider.Step {
	run := func(ctx context.Context, env provider.Env) error {
		// A run that stopped may have taken it off a listener a moment ago.
		if c.state.IssuedAt != nil || c.state.issued() {
			if err := retry.Sleep(ctx, p.options.Propagation); err != nil {
				return err
			}
		}
		err := retry.Poll(ctx, slowPolling, func(ctx context.Context) (bool, error) {
			state, err := p.client.acm.describe(ctx, c.arn)
			if len(state.InUseBy) > 0 {
				env.Report("in use by " + strings.Join(setOf(state.InUseBy), ", "))
			}
			return len(state.InUseBy) == 0, unlessGone(err)
		})
		if err != nil || successor == nil || successor.live != nil {
			return err
		}
		// A plan that saw neither of the two would request a third.
		return retry.Poll(ctx, slowPolling, func(ctx context.Context) (bool, error) {
			list, err := p.client.acm.list(ctx)
			return slices.ContainsFunc(list, func(s acmtypes.CertificateSummary) bool { return aws.ToString(s.CertificateArn) == successor.arn }), err
		})
	}
	return provider.Step{State: graph.State{Name: "await-unused"}, Wait: true, Deadline: p.options.Propagation + unusedDeadline, Run: run}
}

// deleteCertificate also waits until reads agree, so that the next plan does not count on it.
func (p *planner) deleteCertificate(arn string) provider.Step {
	c := p.client.acm
	return provider.Step{State: graph.State{Name: "delete"}, Run: func(ctx context.Context, _ provider.Env) error {
		if _, err := callACM(ctx, c, c.api.DeleteCertificate, &acm.DeleteCertificateInput{CertificateArn: &arn}, certificateInUse); unlessGone(err) != nil {
			return err
		}
		polling := briskPolling
		polling.Deadline = unusedDeadline
		return retry.Poll(ctx, polling, func(ctx context.Context) (bool, error) {
			_, err := c.describe(ctx, arn)
			return err != nil, unlessGone(err)
		})
	}}
}
