package elb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// DefaultName is the name of a provider whose options give none.
const DefaultName = "elb"

// Options adjusts a provider. Nil and zero fields mean the defaults.
type Options struct {
	// Name tells providers apart in a stack that spans regions or accounts.
	Name string
	// Cutover moves a replaced balancer's clients, usually by changing DNS records.
	// It is called once the successor is healthy. After a crash it may be called again
	// for the same move. If it returns an error, both balancers stay; wrap
	// interlock.ErrPending for "not yet". Without it, a replacement is an AddressLoss,
	// unless the stack itself moves the balancer's Hosts and the references to it.
	Cutover func(context.Context, Move) error
	// Handover gives a new group with external targets to whatever registers them. It is called
	// once the group is attached, and before it gets requests from another.
	Handover func(context.Context, GroupChange) error
	// Detach takes an old such group from its registrar. Returning nil is the caller's word
	// that it may be deleted. Both are called as Cutover is.
	Detach func(context.Context, GroupChange) error
	// CheckShift judges each step of a [Shift] after its pause. An error sends the requests
	// back, unless it wraps interlock.ErrPending.
	CheckShift func(context.Context, ShiftStep) error
	// SharedListeners lists the ARNs of other owners' listeners on which the stack has rules or
	// certificates. It is how the provider finds what has left the Spec, so take an entry out
	// only once the stack has nothing there.
	SharedListeners []string
	// Propagation is how long a change takes to reach a balancer's traffic after AWS has
	// accepted it. The default is 15 seconds.
	Propagation time.Duration
	// HealthDeadline bounds each wait for healthy targets. The default is 10 minutes.
	HealthDeadline time.Duration
	// ProvisionDeadline bounds the wait for a new balancer. The default is 30 minutes.
	ProvisionDeadline time.Duration
	// CertificateDeadline bounds the wait for ACM to issue a certificate. The default is 45 minutes.
	CertificateDeadline time.Duration

	// CallsPerSecond is the account's limit on ELB calls, with a burst of four seconds' worth. The
	// default is 10, the lower of AWS's two documented figures. Writes have lower limits besides.
	CallsPerSecond int
}

// Move is a balancer's clients going from one generation to the next.
type Move struct {
	// Name is the declared name of the balancer that takes the clients.
	Name     string
	From, To Address
}

// GroupChange has the ARNs of a group's generations. From is empty for its first, and To
// when it has left the Spec.
type GroupChange struct {
	Name     string
	From, To string
}

// ShiftStep is how far a [Shift] has come.
type ShiftStep struct {
	// Object is the ID of the rule or listener.
	Object  graph.ID
	Percent int
	// From and To list the ARNs of the groups that lose and gain requests.
	From, To []string
}

// Address is how clients and other services find a balancer.
type Address struct {
	ARN, DNSName, HostedZoneID string
}

func (a Address) outputs() provider.Outputs {
	return provider.Outputs{arnOutput: a.ARN, dnsNameOutput: a.DNSName, zoneOutput: a.HostedZoneID}
}

// Provider manages load balancers in one account and region.
type Provider struct {
	config  aws.Config
	options Options
	client  *client
}

// NewProvider uses the configuration's region, credentials and HTTP client. It
// looks for no credentials itself, and does its own retrying and pacing.
func NewProvider(config aws.Config, options *Options) *Provider {
	o := valueOr(options, Options{})
	o.Name = cmp.Or(o.Name, DefaultName)
	o.Propagation = cmp.Or(o.Propagation, 15*time.Second)
	o.HealthDeadline = cmp.Or(o.HealthDeadline, 10*time.Minute)
	o.ProvisionDeadline = cmp.Or(o.ProvisionDeadline, 30*time.Minute)
	o.CertificateDeadline = cmp.Or(o.CertificateDeadline, 45*time.Minute)
	o.SharedListeners = slices.Clone(o.SharedListeners)
	return &Provider{config: config, options: o, client: newClient(config, cmp.Or(o.CallsPerSecond, 10))}
}

// Name implements [provider.Provider].
func (p *Provider) Name() string { return p.options.Name }

// Endpoint implements [provider.Remote].
func (p *Provider) Endpoint() string { return aws.ToString(p.config.BaseEndpoint) }

// NewSpec implements [provider.Provider].
func (p *Provider) NewSpec() provider.Spec { return &Spec{Provider: p.options.Name} }

// Observe implements [provider.Provider].
func (p *Provider) Observe(ctx context.Context, stack string, spec provider.Spec) (*provider.Snapshot, error) {
	s, ok := spec.(*Spec)
	if !ok {
		return nil, fmt.Errorf("the Spec is a %T, not one from NewSpec", spec)
	}
	s = s.withDefaults()
	if err := p.check(s).Err(); err != nil {
		return nil, err
	}
	account, err := observe(ctx, p.client, stack, s, p.options.SharedListeners)
	if err != nil {
		return nil, err
	}
	return &provider.Snapshot{
		Scope: fmt.Sprintf("AWS account %s, region %s", account.id, p.config.Region),
		Live:  account.generations(p.client),
		Taken: account.takenNames(),
		Objects: func(planning provider.Planning) (*provider.Description, error) {
			description, err := newPlanner(planning, p, stack, s, account).describe()
			if err == nil {
				lockBalancers(planning, description.Objects)
			}
			return description, err
		},
	}, nil
}

func (p *Provider) check(s *Spec) (problems provider.Problems) {
	if p.config.Region == "" {
		problems.Add("aws.Config.Region", "there is no region", "set it, or load the configuration with config.LoadDefaultConfig")
	}
	if p.config.Credentials == nil {
		problems.Add("aws.Config.Credentials", "there are no credentials", "set them, or load the configuration with config.LoadDefaultConfig")
	}
	if min(p.options.Propagation, p.options.HealthDeadline, p.options.ProvisionDeadline, p.options.CertificateDeadline) < 0 {
		problems.Add("elb.Options", "a duration is negative", "use a positive one, or 0 for the default")
	}
	if p.options.CallsPerSecond < 0 || p.options.CallsPerSecond > mostCallsPerSecond {
		problems.Add("elb.Options.CallsPerSecond", fmt.Sprintf("it is not from 1 to %d", mostCallsPerSecond), "give the account's limit, or 0 for the default")
	}
	inRegion := func(path, text string) {
		// A certificate in IAM has no region.
		if certificate, err := arn.Parse(text); err == nil && certificate.Region != "" && certificate.Region != p.config.Region {
			problems.Add(path, fmt.Sprintf("the certificate is in %s, and the provider in %s", certificate.Region, p.config.Region), "use a certificate of the balancer's region")
		}
	}
	for i, c := range s.Certificates {
		inRegion(fmt.Sprintf("Certificates[%d].Adopt", i), c.Adopt)
	}
	for i, l := range s.SharedListeners {
		if !slices.Contains(p.options.SharedListeners, l.ARN) {
			problems.Add(fmt.Sprintf("SharedListeners[%d].ARN", i), "the provider does not know of this listener", "add it to Options.SharedListeners")
		}
	}
	for i, b := range s.LoadBalancers {
		for j, l := range b.Listeners {
			path := fmt.Sprintf("LoadBalancers[%d].Listeners[%d]", i, j)
			inRegion(path+".Certificate", l.Certificate.String())
			for k, value := range l.ExtraCertificates {
				inRegion(fmt.Sprintf("%s.ExtraCertificates[%d]", path, k), value.String())
			}
		}
	}
	return problems
}
