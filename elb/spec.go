package elb

import (
	"cmp"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// Spec is all that a stack wants in one account and region.
type Spec struct {
	// Provider names the provider that takes the Spec. The default is [DefaultName].
	Provider      string         `json:"provider,omitempty"`
	Certificates  []Certificate  `json:"certificates,omitempty"`
	TargetGroups  []TargetGroup  `json:"targetGroups,omitempty"`
	LoadBalancers []LoadBalancer `json:"loadBalancers,omitempty"`
}

// ProviderName implements [provider.Spec].
func (s Spec) ProviderName() string { return cmp.Or(s.Provider, DefaultName) }

// Duration is a time.Duration that reads as "30s" in JSON.
type Duration = provider.Duration

// RecordOptions adjusts the DNS records of a balancer's hosts.
type RecordOptions = provider.RecordOptions

// Hold stops a replacement part of the way, for as long as the Spec says so. A held
// stack is converged, and outputs both generations.
type Hold = graph.Hold

const (
	// HoldBeforeShift makes the successor healthy, and leaves the traffic where it is.
	HoldBeforeShift = graph.HoldBeforeShift
	// HoldBeforeRetire moves the traffic, and keeps the old generation healthy.
	HoldBeforeRetire = graph.HoldBeforeRetire
)

// Scheme says who can reach a balancer.
type Scheme string

const (
	// Internal balancers have private addresses only.
	Internal Scheme = "internal"
	// InternetFacing balancers have public addresses.
	InternetFacing Scheme = "internet-facing"
)

// Protocol is what a listener accepts, or what a group speaks to its targets.
type Protocol string

// The protocols of an Application Load Balancer.
const (
	HTTP  Protocol = "HTTP"
	HTTPS Protocol = "HTTPS"
)

// LoadBalancer is an Application Load Balancer.
type LoadBalancer struct {
	// Name identifies it within the stack. Its name in AWS is made from this.
	Name string `json:"name"`
	// Scheme is Internal by default. Changing it replaces the balancer.
	Scheme Scheme `json:"scheme,omitempty"`
	// Subnets lists two or more, each in its own zone.
	Subnets []string `json:"subnets"`
	// VPC is that of the balancer's groups by default. Changing it replaces the balancer.
	VPC string `json:"vpc,omitempty"`
	// SecurityGroups, if empty, is left to AWS, which starts with the VPC's default group.
	SecurityGroups []string   `json:"securityGroups,omitempty"`
	Listeners      []Listener `json:"listeners,omitempty"`
	// DeletionProtection is left as it is when nil. It goes off only for new(false).
	DeletionProtection *bool             `json:"deletionProtection,omitempty"`
	Tags               map[string]string `json:"tags,omitempty"`

	// Hosts lists the names whose DNS records point at it. The stack writes those that are
	// in its zones, and moves them when the balancer is replaced.
	Hosts   []string      `json:"hosts,omitempty"`
	Records RecordOptions `json:"records,omitzero"`

	// Drain is how long a replaced balancer stays for open connections, once its clients have
	// been moved and the stack's own records have left the caches. It must also cover the TTL
	// of any record that [Options.Cutover] changes. The default is 10 minutes.
	Drain *Duration `json:"drain,omitempty"`
	Hold  Hold      `json:"hold,omitempty"`
	// PhysicalName pins its name in AWS. A replacement under the same name is an Outage.
	PhysicalName string `json:"physicalName,omitempty"`
	// Adopt is the AWS name of an existing balancer to take over. It has no effect
	// once the stack owns a balancer of this Name.
	Adopt string `json:"adopt,omitempty"`
	// RenamedFrom is an earlier Name. The balancer is kept.
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Protect refuses any plan that would delete or replace it.
	Protect bool `json:"protect,omitempty"`
}

// Listener accepts requests on one port, which is also what identifies it.
type Listener struct {
	Port int `json:"port"`
	// Protocol is HTTPS by default if there is a certificate, and else HTTP.
	Protocol Protocol `json:"protocol,omitempty"`
	// Certificate is the default certificate: see [ManagedCertificate] and [CertificateARN].
	Certificate provider.Value `json:"certificate,omitzero"`
	// ExtraCertificates is the whole set of others, among which a client's host name (SNI) chooses.
	ExtraCertificates []provider.Value `json:"extraCertificates,omitempty"`
	// TLSPolicy is ELBSecurityPolicy-TLS13-1-2-2021-06 by default.
	TLSPolicy string `json:"tlsPolicy,omitempty"`
	// Default answers the requests that no rule matches.
	Default Action `json:"default"`
	// Rules are tried in order, and the first that matches wins.
	Rules []Rule            `json:"rules,omitempty"`
	Tags  map[string]string `json:"tags,omitempty"`

	// Adopt takes over the listener on this port, if there is one that no stack owns.
	Adopt bool `json:"adopt,omitempty"`
	// Protect refuses any plan that would delete or replace it.
	Protect bool `json:"protect,omitempty"`
}

// Rule acts on the requests that match one of its hosts and one of its paths. It
// needs at least one of the two lists. In both, "*" stands for any text and "?"
// for one character. Hosts ignore case.
type Rule struct {
	// Name identifies it within its listener.
	Name   string   `json:"name"`
	Hosts  []string `json:"hosts,omitempty"`
	Paths  []string `json:"paths,omitempty"`
	Action Action   `json:"action"`
	// Priority, from 1 to 50000, overrides the order of the slice. Set it on all of a
	// listener's rules or on none.
	Priority int               `json:"priority,omitempty"`
	Tags     map[string]string `json:"tags,omitempty"`

	// Adopt takes over a rule that no stack owns, if there is one: the one at Priority,
	// or else one with these hosts and paths.
	Adopt bool `json:"adopt,omitempty"`
	// RenamedFrom is an earlier Name. The rule is kept.
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Protect refuses any plan that would delete it, or replace its balancer.
	Protect bool `json:"protect,omitempty"`
}
