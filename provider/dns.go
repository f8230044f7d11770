package provider

import (
	"fmt"
	"time"

	"github.com/interlock/interlock/graph"
)

// RecordOptions adjusts the DNS records of a host.
type RecordOptions struct {
	// TTL is whole seconds, up to a day. The default is a minute, which is also what an
	// alias in Route 53 always has.
	TTL Duration `json:"ttl,omitempty"`
	// Adopt takes over a record that no stack owns. Without it, such a record is an error.
	Adopt bool `json:"adopt,omitempty"`
	// External leaves it to the caller to point the host, although the stack has its zone.
	// A record that the stack made earlier is given up, and stays.
	External bool `json:"external,omitempty"`
}

const longestTTL = 24 * time.Hour

// Check returns what is wrong with the options, which are at a field path.
func (o RecordOptions) Check(path string) (problems Problems) {
	if ttl := time.Duration(o.TTL); ttl < 0 || ttl > longestTTL || ttl%time.Second != 0 {
		problems.Add(path+".TTL", fmt.Sprintf("%s is out of range", ttl), "use whole seconds up to 24h, or 0 for the default")
	}
	if o.Adopt && o.External {
		problems.Add(path, "a record cannot be both adopted and external", "set one of the two")
	}
	return problems
}

// Address asks for the record that sends a host's clients to an object. Host names in
// this package are in lower-case ASCII, with no final dot.
type Address struct {
	Host string
	// Path is the field that declares the host, and For the object that has it.
	Path string
	For  graph.ID
	RecordOptions

	// Target is the host name to point at. The record has its needs.
	Target Value
	// HostedZoneID, for a target in AWS, or ResourceID, for one in Azure, lets a zone of that
	// cloud use an alias.
	HostedZoneID, ResourceID Value
	// IPv6 says that the target has such addresses too, which an alias in Route 53 needs a second record for.
	IPv6 bool

	// Ready is what else must hold before the record points at the target.
	Ready []graph.Need
	// Lead is how long it takes from then until the target serves. A host that has clients
	// elsewhere is moved only after it.
	Lead time.Duration
	// Precedes says that the service takes the host only once the record points at it. A host
	// that has clients elsewhere is then an Outage.
	Precedes bool
	// Deferred leaves the record as it is, or absent, for this run.
	Deferred bool
	// Leaves is for a host that is no longer declared. Its record goes in any case, but with
	// this only once Ready holds and Lead has passed. No other field counts but For and Refusal.
	Leaves bool
	// Refusal stops a plan that removes such a record, unless an object other than For waits for that.
	Refusal *Problem
}

// Proof asks for a record by which a service checks that the caller controls a host.
// Whether or not the stack has its zone, some object gives [Published] for it.
type Proof struct {
	// Host has no wildcard label. The record's name is one label under it.
	Host string
	// Path is the field that declares the host, and For the object that waits.
	Path string
	For  graph.ID
	// Shared means a CNAME that other certificates and owners may need too. It is written
	// if absent, and never changed or removed. Otherwise it is a TXT that the stack owns.
	Shared bool
	// External leaves the record to the caller, even in one of the stack's zones. It may be the host's own.
	External bool
	// Adopt takes over a TXT that no stack owns.
	Adopt bool
	// Background says that the run is not to be pending for a record that is the caller's to create.
	Background bool
	// Passing says that only this run needs the stack's TXT. It goes once [Published] is no longer needed.
	Passing bool
	// Needs are what must hold before State has a value, and before that is published.
	Needs []graph.Need
	// State is called when planning, when the needs are met, and after the run. It does no I/O.
	State func() ProofState
}

// ProofState is what is known of a [Proof] so far.
type ProofState struct {
	// Name and Value are empty until the service has given them. The name of a TXT is always known.
	Name, Value string
	// Accepted says that the service is satisfied.
	Accepted bool
}

// Published is the condition that a proof's record is in its zone, or is in the caller's hands.
func Published(waiter graph.ID, host string) graph.Condition {
	return graph.Condition(fmt.Sprintf("the proof of %s for %s is published", host, waiter))
}

// Pointer is a host whose clients reach a target now, by a record in one of the stack's
// zones or by a cached answer.
type Pointer struct {
	Host string
	// Ours says that the stack moves or removes the record when the Specs say so.
	Ours bool
	// Cached says that the record has moved or gone already, and only cached answers lead to the target.
	Cached bool
	// Settled holds once the record is as declared, or gone, and its old answer has left the
	// caches. A step that stops serving the host at the target should need it.
	Settled []graph.Need
}
