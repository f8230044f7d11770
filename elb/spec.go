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
	// SharedListeners puts rules and certificates on listeners that the stack does not own.
	SharedListeners []SharedListener `json:"sharedListeners,omitempty"`
	// Detached lists the ARNs of old groups with external targets that nothing registers with
	// any more. It is the caller's word that they may be deleted.
	Detached []string `json:"detached,omitempty"`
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
	// HoldBeforeShift makes the successor healthy, unless its targets are external, and leaves the traffic where it is.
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

// An Application Load Balancer has the first two protocols, a gateway the last, and a
// Network Load Balancer the others.
const (
	HTTP    Protocol = "HTTP"
	HTTPS   Protocol = "HTTPS"
	TCP     Protocol = "TCP"
	TLS     Protocol = "TLS"
	UDP     Protocol = "UDP"
	TCPUDP  Protocol = "TCP_UDP"
	QUIC    Protocol = "QUIC"
	TCPQUIC Protocol = "TCP_QUIC"
	GENEVE  Protocol = "GENEVE"
)

// BalancerType is a kind of load balancer.
type BalancerType string

// The kinds of load balancer.
const (
	Application BalancerType = "application"
	Network     BalancerType = "network"
	Gateway     BalancerType = "gateway"
)

// Addressing says which versions of IP a balancer takes.
type Addressing string

// The choices of [Addressing]. The last is for an internet-facing Application Load Balancer.
const (
	IPv4Only       Addressing = "ipv4"
	DualStack      Addressing = "dualstack"
	PublicIPv6Only Addressing = "dualstack-without-public-ipv4"
)

// SubnetMapping is a subnet with a Network Load Balancer's addresses in it. Changing the
// address of a subnet that stays replaces the balancer.
type SubnetMapping struct {
	Subnet string `json:"subnet"`
	// ElasticIP is an allocation ID, for an internet-facing balancer.
	ElasticIP string `json:"elasticIp,omitempty"`
	// PrivateIPv4 is for an internal balancer, and IPv6 for one with DualStack. AWS picks those that are unset.
	PrivateIPv4 string `json:"privateIpv4,omitempty"`
	IPv6        string `json:"ipv6,omitempty"`
}

// Logs is where in S3 a balancer writes a log.
type Logs struct {
	Bucket string `json:"bucket"`
	Prefix string `json:"prefix,omitempty"`
}

// LoadBalancer is an Application, Network or Gateway Load Balancer.
type LoadBalancer struct {
	// Name identifies it within the stack. Its name in AWS is made from this.
	Name string `json:"name"`
	// Type is Application by default. Changing it replaces the balancer.
	Type BalancerType `json:"type,omitempty"`
	// Scheme is Internal by default, and unset on a gateway. Changing it replaces the balancer.
	Scheme Scheme `json:"scheme,omitempty"`
	// Subnets has one for each zone, and an Application Load Balancer needs two. Mappings
	// takes its place where addresses are chosen.
	Subnets  []string        `json:"subnets,omitempty"`
	Mappings []SubnetMapping `json:"mappings,omitempty"`
	// Addressing is IPv4Only by default.
	Addressing Addressing `json:"addressing,omitempty"`
	// VPC is that of the balancer's groups by default. Changing it replaces the balancer.
	VPC string `json:"vpc,omitempty"`
	// SecurityGroups, if empty, is left to AWS, which gives an Application Load Balancer the VPC's
	// default group. A Network Load Balancer that was made with none is replaced to get any.
	SecurityGroups []string   `json:"securityGroups,omitempty"`
	Listeners      []Listener `json:"listeners,omitempty"`

	// IdleTimeout (a minute by default) and DropInvalidHeaders are for an Application Load Balancer.
	IdleTimeout        Duration `json:"idleTimeout,omitempty"`
	DropInvalidHeaders bool     `json:"dropInvalidHeaders,omitempty"`
	// CrossZone lets the other two types send requests to targets in any zone.
	CrossZone  bool  `json:"crossZone,omitempty"`
	AccessLogs *Logs `json:"accessLogs,omitempty"`
	// Attributes sets any other of AWS's attributes by its key. One that is taken out gets
	// its default back, and one that was never here is left alone.
	Attributes map[string]string `json:"attributes,omitempty"`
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
