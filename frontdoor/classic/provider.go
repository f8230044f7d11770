package classic

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/frontdoor/internal/operation"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/provider"
)

import azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

// Options adjusts a provider. Nil and zero fields mean the defaults.
type Options struct {
	// Name tells providers apart in a stack that spans subscriptions.
	Name string
	// ResourceGroups lists more groups in which the stack has front doors. It is how the provider
	// finds what has left the Spec, so take an entry out only once the stack has nothing there.
	ResourceGroups []string
	// CertificateDeadline bounds the wait for each frontend's HTTPS, counted from when Azure
	// starts on that frontend. The default is 90 minutes.
	CertificateDeadline time.Duration
	// Propagation is how long a change takes to reach the edge after Azure has accepted it. A
	// backend's old host is kept for that long. The default is 20 minutes.
	Propagation time.Duration
	// Client sets the cloud and the transport. Its retry settings are ignored.
	Client *azarm.ClientOptions
}

// Provider manages classic Front Door in one subscription.
type Provider struct {
	subscription, resourceGroup string
	credential                  azcore.TokenCredential
	options                     Options
	client                      *arm.Client
	problems                    provider.Problems
}

// NewProvider looks for no credentials itself, and does its own retrying and pacing. The
// resource group must exist, and is the default for what a Spec declares.
func NewProvider(subscription, resourceGroup string, credential azcore.TokenCredential, options *Options) *Provider {
	p := &Provider{subscription: subscription, resourceGroup: resourceGroup, credential: credential, options: val.OrZero(options)}
	p.options.Name, p.options.ResourceGroups = cmp.Or(p.options.Name, DefaultName), slices.Clone(p.options.ResourceGroups)
	p.options.CertificateDeadline = cmp.Or(p.options.CertificateDeadline, 90*time.Minute)
	p.options.Propagation = cmp.Or(p.options.Propagation, operation.Propagation)
	v := check.Into(&p.problems)
	v.Durations("classic.Options", p.options.CertificateDeadline, p.options.Propagation)
	p.client = v.Client(subscription, resourceGroup, p.options.ResourceGroups, credential, p.options.Client)
	return p
}

// Name implements [provider.Provider].
func (p *Provider) Name() string { return p.options.Name }

// Endpoint implements [provider.Remote].
func (p *Provider) Endpoint() string { return p.client.Endpoint() }

// NewSpec implements [provider.Provider].
func (p *Provider) NewSpec() provider.Spec { return &Spec{Provider: p.options.Name} }

// Observe implements [provider.Provider].
func (p *Provider) Observe(ctx context.Context, stack string, spec provider.Spec) (*provider.Snapshot, error) {
	s, ok := spec.(*Spec)
	if !ok {
		return nil, fmt.Errorf("the Spec is a %T, not one from NewSpec", spec)
	}
	problems := slices.Clone(p.problems)
	check.Each("FrontDoors", s.FrontDoors, func(path string, f FrontDoor) { p.checkGroup(&problems, path, f) })
	if err := problems.Err(); err != nil {
		return nil, err
	}
	o := &observer{Provider: p, stack: stack, spec: s}
	if err := o.read(ctx); err != nil {
		return nil, err
	}
	return &provider.Snapshot{
		Scope: naming.Scope(p.subscription, p.resourceGroup), Places: val.Map(p.groups(), arm.ID.Key), Live: o.generations(),
		Objects: func(planning provider.Planning) (*provider.Description, error) { return o.describe(planning) },
	}, nil
}

// checkGroup refuses what the provider would not find again once it has left the Spec.
func (p *Provider) checkGroup(problems *provider.Problems, path string, f FrontDoor) {
	if !slices.Contains(val.Map(p.groups(), arm.ID.Key), p.groupID(f.ResourceGroup).Key()) {
		problems.Add(path+".ResourceGroup", fmt.Sprintf("the provider does not look in %q", f.ResourceGroup), "add it to Options.ResourceGroups")
	}
}

func (p *Provider) groups() []arm.ID {
	ids := val.Map(append([]string{p.resourceGroup}, p.options.ResourceGroups...), p.groupID)
	return val.SetBy(ids, func(a, b arm.ID) int { return strings.Compare(a.Key(), b.Key()) })
}

func (p *Provider) groupID(name string) arm.ID {
	return arm.GroupID(p.subscription, cmp.Or(name, p.resourceGroup))
}

func (p *Provider) doorID(f *FrontDoor) arm.ID {
	return p.groupID(f.ResourceGroup).Provider("Microsoft.Network", "frontDoors", f.Name)
}
