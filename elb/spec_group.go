package elb

// TargetType says what a group's targets are.
type TargetType string

const (
	// IPTargets are private IPv4 addresses in the group's VPC.
	IPTargets TargetType = "ip"
	// InstanceTargets are EC2 instance IDs.
	InstanceTargets TargetType = "instance"
)

// TargetGroup is a set of targets. Only one balancer may forward to it. Changing
// its VPC, Port, Protocol, TargetType or balancer replaces it.
type TargetGroup struct {
	// Name identifies it within the stack. Its name in AWS is made from this.
	Name string `json:"name"`
	VPC  string `json:"vpc"`
	Port int    `json:"port"`
	// Protocol is HTTP by default.
	Protocol Protocol `json:"protocol,omitempty"`
	// TargetType is IPTargets by default.
	TargetType TargetType `json:"targetType,omitempty"`
	// Targets is the whole set: any others are deregistered.
	Targets     []Target    `json:"targets,omitempty"`
	HealthCheck HealthCheck `json:"healthCheck,omitzero"`
	// MinHealthy is how many targets must be healthy before the group takes requests
	// from another, or lets healthy targets go. The default is all.
	MinHealthy int `json:"minHealthy,omitempty"`
	// DeregistrationDelay is how long a target, or the whole group, drains. The
	// default is 5 minutes.
	DeregistrationDelay *Duration `json:"deregistrationDelay,omitempty"`
	// Stickiness keeps a client on one target for this long, by a cookie. Zero is off.
	Stickiness Duration          `json:"stickiness,omitempty"`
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

// Target is an address or an instance ID.
type Target struct {
	ID string `json:"id"`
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

// HealthCheck says how a group's targets are checked.
type HealthCheck struct {
	// Path is "/" by default.
	Path string `json:"path,omitempty"`
	// Protocol is the group's by default.
	Protocol Protocol `json:"protocol,omitempty"`
	// Port is each target's own by default.
	Port int `json:"port,omitempty"`
	// Codes lists the healthy statuses: "200" by default, or such as "200,204" or "200-299".
	Codes string `json:"codes,omitempty"`
	// Interval is 30 seconds by default.
	Interval Duration `json:"interval,omitempty"`
	// Timeout must be below Interval. The default is 5 seconds, or 4 if Interval is 5.
	Timeout Duration `json:"timeout,omitempty"`
	// HealthyThreshold is 5 by default, and UnhealthyThreshold 2.
	HealthyThreshold   int `json:"healthyThreshold,omitempty"`
	UnhealthyThreshold int `json:"unhealthyThreshold,omitempty"`
}
