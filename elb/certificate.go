package elb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

const (
	recordsDeadline = 5 * time.Minute
	usualIssuance   = 5 * time.Minute
)

var (
	// ACM allows ten reads a second, which all waiting certificates share.
	briskPolling = retry.Polling{Initial: time.Second, Max: 5 * time.Second}
	slowPolling  = retry.Polling{Initial: 5 * time.Second, Max: 20 * time.Second}
)

// certificate is the wanted generation of a declared one, live or still to be requested.
type certificate struct {
	provider.Object
	spec *Certificate
	path string
	arn  string
	live *liveCertificate
	// latest is what the proofs are read from, while the waits renew it.
	latest atomic.Pointer[certificateState]
}

func recordsKnown(id graph.ID) graph.Condition {
	return graph.Condition(id + " has its validation records")
}

func (p *planner) findCertificates() {
	for i := range p.spec.Certificates {
		spec := &p.spec.Certificates[i]
		c := &certificate{Object: p.Wanted(p.lineages[certificateKey(spec.Name)]), spec: spec, path: fmt.Sprintf("Certificates[%d]", i)}
		c.latest.Store(&certificateState{})
		if c.live = p.account.ourCertificate(c.LiveID); c.live != nil {
			c.arn = c.live.arn
			c.latest.Store(&c.live.state)
		} else if at := slices.IndexFunc(p.lineages[c.Key].Retiring, func(r *graph.Retiree) bool { return r.Failed }); at >= 0 {
			c.Why = p.whyRetired(p.lineages[c.Key].Retiring[at])
		}
		p.certificates, p.certificateByName[spec.Name] = append(p.certificates, c), c
	}
}

// bases lists the names that need a validation record. An adopted certificate may have been validated by mail.
func (c *certificate) bases() (bases []string) {
	if c.live != nil && c.live.tags[generationTag] == "" && !c.live.state.validatedByDNS() {
		return nil
	}
	for _, host := range hostSet(c.spec.Hosts) {
		// For one that is issued, ACM has given all the records that it ever will.
		if base := hostname.Base(host); c.live == nil || !c.live.state.issued() || c.live.state.proof(base).Value != "" {
			bases = append(bases, base)
		}
	}
	return setOf(bases)
}

// proofs outlast issuance, since ACM renews a certificate only while its records are there.
func (c *certificate) proofs() (proofs []provider.Proof) {
	for _, base := range c.bases() {
		at := slices.IndexFunc(c.spec.Hosts, func(host string) bool { return hostname.Base(hostname.Normal(host)) == base })
		proofs = append(proofs, provider.Proof{
			Host: base, Path: fmt.Sprintf("%s.Hosts[%d]", c.path, at), For: c.ID, Shared: true, Needs: needs(recordsKnown(c.ID)).Needs,
			State: func() provider.ProofState { return c.latest.Load().proof(base) },
		})
	}
	return proofs
}

func (p *planner) describeCertificate(c *certificate) provider.Object {
	o, bases := c.Object, c.bases()
	tags := tagging.Wanted(p.stack, c.spec.Name, c.spec.Protect, c.spec.Tags)
	known := gives(recordsKnown(c.ID))
	usable := merge(known, gives(provider.Usable(c.ID)))
	hasRecords, issued := c.live != nil && len(c.live.state.lacksRecords(bases)) == 0, c.live != nil && c.live.state.issued()
	if issued {
		o.Live = usable
	} else if hasRecords {
		o.Live = known
	}
	var path []provider.Step
	if c.live == nil {
		tags[generationTag] = c.PhysicalName
		path = append(path, p.requestCertificate(c, tags))
	} else {
		if name := c.live.tags[generationTag]; name != "" {
			tags[generationTag] = name
		}
		path = p.retagStep(c.arn, c.live.tags, tags, o.Live)
	}
	if !hasRecords {
		path = append(path, p.awaitRecords(c, bases, known))
	}
	if !issued {
		for _, base := range bases {
			usable = merge(usable, needs(provider.Published(c.ID, base)))
		}
		path = append(path, p.awaitIssued(c, usable))
	}
	o.Paths = [][]provider.Step{path}
	return o
}

// watch polls a certificate until the check is done with it, or it has failed.
func (p *planner) watch(c *certificate, polling retry.Polling, check func(certificateState) (done bool, status string)) provider.Run {
	return func(ctx context.Context, env provider.Env) error {
		return retry.Poll(ctx, polling, func(ctx context.Context) (bool, error) {
			state, err := p.client.acm.describe(ctx, c.arn, unknownToACM)
			if err != nil {
				return false, err
			}
			c.latest.Store(&state)
			if failure := state.failure(); failure != nil {
				return false, fmt.Errorf("%w, and the next plan replaces it", failure)
			}
			done, status := check(state)
			env.Report(status)
			return done, nil
		})
	}
}

func (p *planner) awaitRecords(c *certificate, bases []string, facts graph.Facts) provider.Step {
	run := p.watch(c, briskPolling, func(state certificateState) (bool, string) {
		if lacking := state.lacksRecords(bases); len(lacking) > 0 {
			return false, "ACM has yet to give the validation record of " + strings.Join(lacking, ", ")
		}
		return true, "ACM has given every validation record"
	})
	return provider.Step{State: graph.State{Name: "await-records", Facts: facts}, Wait: true, Deadline: recordsDeadline, Run: run}
}

func (p *planner) awaitIssued(c *certificate, facts graph.Facts) provider.Step {
	run := p.watch(c, slowPolling, func(state certificateState) (bool, string) { return state.issued(), state.progress() })
	return provider.Step{
		State: graph.State{Name: "await-issued", Facts: facts},
		Wait:  true, Deadline: p.options.CertificateDeadline, Estimate: usualIssuance, Run: run,
	}
}
