package frontdoor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

const (
	proofLabel      = "_dnsauth."
	usualValidation = 15 * time.Minute
	tokenDeadline   = 15 * time.Minute
)

var validationPolling = retry.Polling{Initial: time.Second, Max: 20 * time.Second}

// validationState is Azure's. It has more than these.
type validationState string

const (
	approved     validationState = "Approved"
	pending      validationState = "Pending"
	revalidating validationState = "PendingRevalidation"
)

// spent reports whether only a new token leads on from the state.
func (s validationState) spent() bool {
	return slices.Contains([]validationState{"TimedOut", "Rejected", "InternalError", revalidating}, s)
}

// progress is how far a domain's managed certificate has come.
type progress struct {
	state validationState
	// token is empty unless it is one to publish, or was accepted.
	token string
}

func (r *resource) validation() progress {
	now := progress{state: r.Properties.DomainValidationState}
	if now.state == pending || now.state == approved {
		now.token = r.Properties.ValidationProperties.ValidationToken
	}
	return now
}

// validation is a wanted domain's way to a certificate.
type validation struct {
	*change[Domain]
	// due says that the domain is, or will be, without approval, and background that the run does not wait for it.
	due, background bool

	// Two domains can share a record, whose step reads one while the other's step writes it.
	mu sync.Mutex
	progress
}

func (v *validation) see(r *resource, env provider.Env) progress {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.progress = r.validation()
	env.Publish(r.outputs())
	return v.progress
}

func (n *node) approved() graph.Condition { return graph.Condition(n.ID + " has its certificate") }
func (n *node) hasToken() graph.Condition { return graph.Condition(n.ID + " has a validation token") }

func (p *planner) readValidations(s *site) {
	s.validations = map[*node]*validation{}
	for _, n := range s.all(domainKind) {
		if !n.wanted() || n.placeholder() {
			continue
		}
		spec := n.declared.settings.(*Domain)
		v := &validation{change: changeOf(p, n, domainCodec, spec.normal), progress: progress{state: approved}}
		if v.managedNow() {
			v.progress = n.live.validation()
		} else if v.now.Secret == "" {
			v.progress = progress{}
		}
		// With a certificate of its own coming, a failed validation no longer matters.
		v.due = v.state != approved && (v.now.Secret == "" || !v.state.spent())
		v.background = spec.Background && v.now.Secret == "" && len(s.secretsServing(n)) == 0
		s.validations[n] = v
	}
}

// uncertified is false for a domain that awaits revalidation, which still has its certificate.
func (v *validation) uncertified() bool { return v.due && v.state != revalidating }

func (v *validation) managedNow() bool { return v.was != nil && v.was.Secret == "" }

// secretsServing lists the retiring secrets that may still serve a domain. One that goes from its
// own certificate to a managed one keeps the old until it is approved, and no longer shows which.
func (s *site) secretsServing(domain *node) []*node {
	return slices.DeleteFunc(s.all(secretKind), func(secret *node) bool {
		if !secret.retiring() || domain.live == nil {
			return true
		}
		var document struct {
			Properties struct {
				Parameters struct {
					Subject                 string
					SubjectAlternativeNames []string
				}
			}
		}
		_ = json.Unmarshal(secret.live.document, &document) // the listing has decoded it
		names := append(document.Properties.Parameters.SubjectAlternativeNames, document.Properties.Parameters.Subject)
		return !slices.ContainsFunc(names, func(name string) bool { return hostname.Covers(strings.ToLower(name), domain.host()) })
	})
}

// describeValidation puts the waits around the domain's write, if it has one.
func (p *planner) describeValidation(v *validation) {
	n, write := v.node, v.node.step()
	if v.now.Secret == "" || v.due {
		proof := v.proof()
		proof.Needs = append(proof.Needs, p.beforeProof(v).Needs...)
		p.proofs = append(p.proofs, proof)
	}
	ready := graph.Facts{Gives: []graph.Condition{n.hasToken(), n.approved()}}
	if !v.due {
		if write != nil {
			write.Facts = write.With(ready)
		}
		if n.live != nil {
			n.Live = n.Live.With(ready)
		}
		return
	}
	// Azure refuses to update a domain while it validates it.
	last := write != nil && v.managedNow() && !v.state.spent() && !n.live.in("Failed")
	var path []provider.Step
	facts := n.Live
	if write != nil && !last {
		path, facts = append(path, *write), write.Facts
	}
	add := func(name string, step provider.Step) {
		step.State = graph.State{Name: name, Facts: facts.With(step.Facts)}
		path = append(path, step)
	}
	if v.state.spent() {
		add("refresh-token", p.refreshToken(v))
	}
	if tokenKnown := (graph.Facts{Gives: []graph.Condition{n.hasToken()}}); v.token == "" {
		facts = facts.With(tokenKnown)
		add("await-token", p.awaitToken(v))
	} else {
		n.Live, facts = n.Live.With(tokenKnown), facts.With(tokenKnown)
		for i := range path {
			path[i].Facts = path[i].With(tokenKnown)
		}
	}
	if !v.background {
		facts = facts.With(ready)
		add("await-approval", p.awaitApproval(v))
		if last {
			write.Facts = write.With(ready)
			path = append(path, *write)
		}
	}
	n.Paths = [][]provider.Step{path}
}

func (v *validation) proof() provider.Proof {
	n, host := v.node, hostname.Base(v.now.Host)
	return provider.Proof{
		Host: host, Path: n.declared.Path + ".Host", For: n.ID, Adopt: n.declared.settings.(*Domain).Records.Adopt, Background: v.background,
		Passing: v.now.Secret != "", Needs: needsOf((*node).hasToken, n).Needs,
		State: func() provider.ProofState {
			v.mu.Lock()
			defer v.mu.Unlock()
			return provider.ProofState{Name: proofLabel + host, Value: v.token, Accepted: v.state == approved}
		},
	}
}

func (p *planner) refreshToken(v *validation) provider.Step {
	n := v.node
	return provider.Step{
		Diffs: []provider.Diff{{Field: "Validation", From: string(v.state), To: string(pending), Kind: provider.Bookkeeping}},
		Locks: p.locks(n),
		Run: func(ctx context.Context, env provider.Env) error {
			hooks := p.hooks(n, env)
			hooks.Done = func(document json.RawMessage) bool {
				r, err := newResource(domainKind, document)
				return err == nil && !r.validation().state.spent()
			}
			_, err := p.client.Post(ctx, n.id, "refreshValidationToken", nil, hooks)
			return err
		},
	}
}

// watch reads the domain until done says so.
func (p *planner) watch(ctx context.Context, env provider.Env, v *validation, done func(progress) (bool, error)) error {
	return retry.Poll(ctx, validationPolling, func(ctx context.Context) (bool, error) {
		document, err := p.client.Get(ctx, v.node.id)
		if err != nil {
			return false, err
		}
		r, err := newResource(domainKind, document)
		if err != nil {
			return false, err
		}
		now := v.see(r, env)
		env.Report(string(now.state))
		// An update is refused until the domain's own operation has ended too.
		if finished, err := done(now); err != nil || !finished {
			return false, err
		}
		return !arm.InFlight(r.Properties.ProvisioningState), nil
	})
}

func (p *planner) awaitToken(v *validation) provider.Step {
	// After a refresh, the state that called for it may show for a moment more.
	was := v.state
	return provider.Step{Wait: true, Deadline: tokenDeadline, Run: func(ctx context.Context, env provider.Env) error {
		return p.watch(ctx, env, v, func(now progress) (bool, error) {
			if now.state.spent() && now.state != was {
				return false, refused(v, now.state)
			}
			return now.token != "" || now.state == approved, nil
		})
	}}
}

func (p *planner) awaitApproval(v *validation) provider.Step {
	published := graph.Facts{Needs: []graph.Need{{Condition: provider.Published(v.node.ID, hostname.Base(v.now.Host))}}}
	return provider.Step{
		State: graph.State{Facts: published}, Wait: true, Deadline: p.options.CertificateDeadline, Estimate: usualValidation,
		Run: func(ctx context.Context, env provider.Env) error {
			token := v.proof().State().Value
			return p.watch(ctx, env, v, func(now progress) (bool, error) {
				switch {
				case now.state.spent():
					return false, refused(v, now.state)
				case now.state == pending && now.token != token:
					return false, fmt.Errorf("%w: somebody has refreshed the token of %s, and the next run publishes it", provider.ErrPending, v.now.Host)
				}
				return now.state == approved, nil
			})
		},
	}
}

func refused(v *validation, state validationState) error {
	return fmt.Errorf("the validation of %s ended as %s; check the host's CAA records, and apply again for a new token", v.now.Host, state)
}
