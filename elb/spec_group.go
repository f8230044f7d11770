package elb

// TargetType says what a group's targets are.
type TargetType string

const (
	// IPTargets are private addresses.
	IPTargets TargetType = "ip"
	// InstanceTargets are EC2 instance IDs.
	InstanceTargets TargetType = "instance"
	// FunctionTarget is one function, which the balancer must be allowed to invoke. Such a group
	// has no VPC, port or protocol.
	FunctionTarget TargetType = "lambda"
	// BalancerTarget is one Application Load Balancer, behind a Network Load Balancer.
	BalancerTarget TargetType = "alb"
)

// ProtocolVersion is the HTTP that a group speaks to its targets.
type ProtocolVersion string

// The versions. The last two need an HTTPS listener.
const (
	HTTP1 ProtocolVersion = "HTTP1"
	HTTP2 ProtocolVersion = "HTTP2"
	GRPC  ProtocolVersion = "GRPC"
)

// Algorithm is how an Application Load Balancer picks a target.
type Algorithm string

// The algorithms.
const (
	RoundRobin       Algorithm = "round_robin"
	LeastOutstanding Algorithm = "least_outstanding_requests"
	WeightedRandom   Algorithm = "weighted_random"
)

// TargetGroup is a set of targets. Only one balancer may forward to it. Changing its VPC,
// Port, Protocol, Version, IPv6, TargetType or ControlPort replaces it. So does a change of its
// balancer, or of its one function or target balancer.
type TargetGroup struct {
	// Name identifies it within the stack. Its name in AWS is made from this.
	Name string `json:"name"`
	VPC  string `json:"vpc,omitempty"`
	// Port may be left out for GENEVE, which has only one.
	Port int `json:"port,omitempty"`
	// Protocol is by default that of its balancer's type: HTTP, TCP or GENEVE. With no
	// balancer it is HTTP, or TCP for a BalancerTarget.
	Protocol Protocol `json:"protocol,omitempty"`
	// Version is HTTP1 by default.
	Version ProtocolVersion `json:"version,omitempty"`
	// IPv6 is for targets with IPv6 addresses, and needs a balancer with both versions.
	IPv6 bool `json:"ipv6,omitempty"`
	// TargetType is IPTargets by default.
	TargetType TargetType `json:"targetType,omitempty"`
	// ControlPort is where the targets' agents tell the balancer how much they can take.
	ControlPort int `json:"controlPort,omitempty"`

	// Targets is the whole set: any others are deregistered.
	Targets []Target `json:"targets,omitempty"`
	// ExternalTargets leaves the targets to something that holds the group's ARN, such as ECS,
	// Auto Scaling or Kubernetes. Such a group is deleted only on the caller's word.
	ExternalTargets bool        `json:"externalTargets,omitempty"`
	HealthCheck     HealthCheck `json:"healthCheck,omitzero"`
	// MinHealthy is how many targets must be healthy before the group takes requests
	// from another, or lets healthy targets go. The default is all, or one of external targets.
	MinHealthy int `json:"minHealthy,omitempty"`
	// DeregistrationDelay is how long a target, or the whole group, drains. The
	// default is 5 minutes.
	DeregistrationDelay *Duration `json:"deregistrationDelay,omitempty"`
	// Stickiness keeps a client on one target for this long, by a cookie. Zero is off.
	Stickiness Duration `json:"stickiness,omitempty"`
	// StickyCookie makes that the application's own cookie of this name.
	StickyCookie string `json:"stickyCookie,omitempty"`
	// Algorithm (RoundRobin by default) and SlowStart are, like Stickiness, for HTTP and HTTPS.
	Algorithm Algorithm `json:"algorithm,omitempty"`
	SlowStart Duration  `json:"slowStart,omitempty"`
	// StickyByAddress, ProxyProtocol and PreserveClientIP are for a Network Load Balancer's groups.
	// The last is on by default, except for addresses over TCP or TLS. A gateway's group can have the
	// first, and then the attribute "stickiness.type" says which parts of a flow count.
	StickyByAddress  bool  `json:"stickyByAddress,omitempty"`
	ProxyProtocol    bool  `json:"proxyProtocol,omitempty"`
	PreserveClientIP *bool `json:"preserveClientIp,omitempty"`
	// Attributes is as on a [LoadBalancer].
	Attributes map[string]string `json:"attributes,omitempty"`
	Tags       map[string]string `json:"tags,omitempty"`

	// Hold also holds the balancer, if both are being replaced.
	Hold Hold `json:"hold,omitempty"`
	// PhysicalName pins its name in AWS. A replacement under the same name is an Outage.
	PhysicalName string `json:"physicalName,omitempty"`
	// Adopt is the AWS name of an existing group to take over. It has no effect once
	// the stack owns a group of this Name.
	Adopt string `json:"adopt,omitempty"`
	// RenamedFrom is an earlier Name. The group is kept.
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Protect refuses any plan that would delete or replace it.
	Protect bool `json:"protect,omitempty"`
}

// Target is where requests go.
type Target struct {
	// ID is an address, an instance ID, or the ARN of a function or a balancer.
	ID string `json:"id,omitempty"`
	// Balancer takes its place for one of the Spec's own balancers.
	Balancer string `json:"balancer,omitempty"`
	// OutsideVPC is for an address that is reached by peering or a VPN.
	OutsideVPC bool `json:"outsideVpc,omitempty"`
	// QUICServerID is required of the targets of QUIC and TCP_QUIC.
	QUICServerID string `json:"quicServerId,omitempty"`
	// Port is the group's by default.
	Port int `json:"port,omitempty"`
}

// IPs lists targets by address.
func IPs(addresses ...string) []Target {
	targets := make([]Target, len(addresses))
	for i, address := range addresses {
		targets[i].ID = address
	}
	return targets
}

// Instances lists targets by instance ID, for a group of [InstanceTargets].
func Instances(ids ...string) []Target { return IPs(ids...) }

// Function is the target of a group with a [FunctionTarget].
func Function(arn string) []Target { return IPs(arn) }

// Balancer is the target of a group with a [BalancerTarget]: the Spec's balancer of that name.
func Balancer(name string) []Target { return []Target{{Balancer: name}} }

// HealthCheck says how a group's targets are checked. A function is checked only if a field is set.
type HealthCheck struct {
	// Path is "/" by default, or "/AWS.ALB/healthcheck" for gRPC. A check over TCP has no Path or Codes.
	Path string `json:"path,omitempty"`
	// Protocol is the group's by default if that is HTTP or HTTPS, HTTP for a BalancerTarget or with a Path, and else TCP.
	Protocol Protocol `json:"protocol,omitempty"`
	// Port is each target's own by default, or 80 for GENEVE.
	Port int `json:"port,omitempty"`
	// Codes lists the healthy statuses: "200" by default, or such as "200,204" or "200-299". For gRPC they
	// are its own codes, and "12" by default. Behind a Network Load Balancer the default is "200-399".
	Codes string `json:"codes,omitempty"`
	// Interval is 30 seconds by default, 10 for GENEVE and 35 for a function.
	Interval Duration `json:"interval,omitempty"`
	// Timeout must be below Interval. The default is AWS's for the kind of group, or a second less than Interval.
	Timeout Duration `json:"timeout,omitempty"`
	// HealthyThreshold is 5 by default, and UnhealthyThreshold 2.
	HealthyThreshold   int `json:"healthyThreshold,omitempty"`
	UnhealthyThreshold int `json:"unhealthyThreshold,omitempty"`
}
