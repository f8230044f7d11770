package classic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
)

// recordDeadline is for Azure's resolvers, which may hold an old answer for its TTL.
const recordDeadline = 30 * time.Minute

// verifyLabel begins a record that proves a host, and sends none of its clients anywhere.
const verifyLabel = "afdverify."

var recordPolling = retry.Polling{Initial: time.Second, Max: 20 * time.Second}

// describeRecord asks for a frontend's CNAME, and has Azure see it before the frontend is added,
// or see it gone before the frontend is removed.
func (i *item) describeRecord() {
	d, host := i.door, i.key.label
	if i.goes() {
		// A managed certificate that is on its way needs the record.
		d.Addresses = append(d.Addresses, provider.Address{Host: host, For: i.ID, Leaves: true, Ready: d.before(updating).Needs, Refusal: i.underWildcard()})
		i.add("await-cname-removal", i.awaitRemoval())
		return
	}
	declared, at := d.spec.frontend(host)
	h := i.https
	address := provider.Address{
		Host: host, Path: check.Index(d.path+".Frontends", at) + ".Host", For: i.ID, RecordOptions: declared.Records,
		Target: DefaultHost(d.name).In(d.options.Name), ResourceID: provider.Literal(d.content().id.Key()),
		Ready: d.afterOperations(d.running).Needs, Precedes: i.comes() || h.wanted.managed() && (h.due || h.live.inFlight()),
	}
	if !address.Precedes {
		// A host that was added through its afdverify record may have clients elsewhere.
		address.Lead, address.Ready = d.options.Propagation, append(address.Ready, h.serving().Needs...)
	}
	if h.misroutes() {
		address.Ready = append(address.Ready, i.awaitEdge(address.Ready).Needs...)
	}
	if d.Addresses = append(d.Addresses, address); !i.comes() {
		return
	}
	// Another front door may still be letting the host go.
	ready := needs(d.exists()).With(graph.Facts{Needs: d.Followed(host)}, d.afterOperations(d.doors...))
	if declared.Records.External || !d.HasZone(host) {
		ready = i.askCaller(address, "", ready)
	} else if !d.HasZone(hostname.Parent(host)) {
		ready = i.askCaller(address, verifyLabel, ready) // an apex has an alias, and no CNAME
	}
	i.add("await-cname", i.awaitRecord(true, ready))
}

// misroutes reports whether a frontend has no record, as a stopped run can leave it, and the edge
// would serve its first clients otherwise than declared. A certificate in flight needs the record at once.
func (h *https) misroutes() bool {
	d := h.door
	declared, _ := d.spec.frontend(h.host)
	if h.comes() || !d.HasZone(h.host) || declared.Records.External || h.live.inFlight() && h.live.managed() ||
		slices.ContainsFunc(d.pointers(), func(p provider.Pointer) bool { return p.Host == h.host }) {
		return false
	}
	return h.due && h.wanted.Off || d.reroutes(h.host, frontdoor.HTTP) || d.reroutes(h.host, frontdoor.HTTPS)
}

// awaitEdge is the need that the front door's writes, and those that are ready, have reached the edge.
func (i *item) awaitEdge(ready []graph.Need) graph.Facts {
	d, followed := i.door, graph.Condition(i.ID+" is routed as declared at the edge")
	step := operation.AwaitEdge(followed, slices.Concat(ready, needs(d.written...).Needs), d.options.Propagation)
	d.Objects = append(d.Objects, provider.Object{ID: d.planner.ID(i.Key, "edge"), Key: i.Key, Role: provider.Helper, Paths: [][]provider.Step{{step}}})
	return needs(followed)
}

// underWildcard refuses to leave a host to a wildcard record that points at the front door too.
// Azure would see a CNAME still, and never let the frontend go.
func (i *item) underWildcard() *provider.Problem {
	d, host := i.door, i.key.label
	wildcard := val.OrZero(d.now).wildcardOver(host)
	for _, found := range d.pointers() {
		if !found.Ours && found.Host != host && hostname.Covers(found.Host, host) {
			wildcard = found.Host
		}
	}
	if wildcard == "" {
		return nil
	}
	return &provider.Problem{
		Path: host, Rule: fmt.Sprintf("the record of %s would answer for it, and Azure keeps a frontend whose host points at the front door", wildcard),
		Fix: "keep the frontend; or set its Records.External, point the host elsewhere, and then remove it",
	}
}

// askCaller tells the caller of a record that is theirs to create, unless Azure sees it already.
func (i *item) askCaller(address provider.Address, label string, ready graph.Facts) graph.Facts {
	d := i.door
	var state atomic.Pointer[provider.ProofState]
	state.Store(&provider.ProofState{})
	checked := graph.Condition("Azure has looked for the CNAME of " + address.Host)
	i.reach(checked)
	i.add("check-cname", provider.Step{State: graph.State{Facts: ready}, Wait: true, Run: func(ctx context.Context, env provider.Env) error {
		target, err := env.Value(address.Target)
		if err != nil {
			return err
		}
		seen, err := d.seesRecord(ctx, address.Host)
		state.Store(&provider.ProofState{Name: label + address.Host, Value: label + target, Accepted: seen})
		return err
	}})
	i.onRecord = func() { state.Store(&provider.ProofState{Accepted: true}) }
	d.Proofs = append(d.Proofs, provider.Proof{
		Host: address.Host, Path: address.Path, For: i.ID, Shared: true, External: true, Needs: needs(checked).Needs,
		State: func() provider.ProofState { return *state.Load() },
	})
	return needs(provider.Published(i.ID, address.Host))
}

func (i *item) awaitRecord(wanted bool, after graph.Facts) provider.Step {
	d, host := i.door, i.key.label
	return provider.Step{State: graph.State{Facts: after}, Wait: true, Deadline: recordDeadline, Run: func(ctx context.Context, env provider.Env) error {
		env.Report(fmt.Sprintf("Azure has yet to see that %s %s at %s", host, *val.EnumIf(wanted, "points", "no longer points"), d.content().host))
		err := retry.Poll(ctx, recordPolling, func(ctx context.Context) (bool, error) {
			seen, err := d.seesRecord(ctx, host)
			return seen == wanted, err
		})
		if err == nil && i.onRecord != nil {
			i.onRecord()
		}
		return err
	}}
}

// awaitRemoval does not wait for a record that only the caller can remove.
func (i *item) awaitRemoval() provider.Step {
	d, host := i.door, i.key.label
	step := i.awaitRecord(false, graph.Facts{Needs: d.Followed(host)})
	theirs := func(p provider.Pointer) bool {
		return !p.Ours && (hostname.Covers(p.Host, host) || p.Host == verifyLabel+hostname.Base(host))
	}
	if d.HasZone(host) && !slices.ContainsFunc(append(d.pointers(), d.Pointers(verifyLabel+d.was.host)...), theirs) {
		return step
	}
	step.Run = func(ctx context.Context, _ provider.Env) error {
		seen, err := d.seesRecord(ctx, host)
		if seen {
			return fmt.Errorf("%w: remove the DNS record that points %s, a wildcard over it or %s at %s; Azure keeps the frontend until it sees them gone",
				provider.ErrPending, host, verifyLabel+hostname.Base(host), d.was.host)
		}
		return err
	}
	return step
}

// seesRecord asks Azure whether a host points at the front door.
func (d *door) seesRecord(ctx context.Context, host string) (bool, error) {
	question, err := json.Marshal(armfrontdoor.ValidateCustomDomainInput{HostName: &host})
	if err != nil {
		return false, err
	}
	reply, err := d.client.Ask(ctx, d.content().id, "validateCustomDomain", question)
	if err != nil {
		return false, err
	}
	var answer armfrontdoor.ValidateCustomDomainOutput
	if err := json.Unmarshal(reply, &answer); err != nil || answer.CustomDomainValidated == nil {
		return false, errors.Join(fmt.Errorf("the check of the CNAME of %s has no answer", host), err)
	}
	return *answer.CustomDomainValidated, nil
}

// keepRecords guards the records that lead to a migrated front door, for a stack that has not been
// given its profile. They would look like orphans.
func (p *planner) keepRecords(d *liveDoor) {
	for _, found := range slices.Concat(p.Pointers(d.host), p.Pointers(d.ID.Key())) {
		p.Addresses = append(p.Addresses, provider.Address{Host: found.Host, Leaves: true, Refusal: &provider.Problem{
			Path: found.Host, Rule: fmt.Sprintf("its record would be deleted, although the profile that %s has become serves it", d.ID.Name()),
			Fix: "give the stack a frontdoor provider for that resource group and the Spec from CommitMigration, or release the record",
		}})
	}
}
