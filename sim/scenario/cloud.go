package scenario

import (
	"fmt"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
)

// cloud is all that is particular to one provider of an [Env]. A parameter named want is
// its twin in the second world.
type cloud interface {
	name() string
	// provider returns a new one each time.
	provider() provider.Provider
	emptySpec() provider.Spec

	// beforeDrift and afterDrift note how things stand when the change begins, and say where
	// a caller would have pointed its hosts. The result is that of Before, or nil.
	beforeDrift(*interlock.Result, pointers)
	afterDrift(want cloud, hosts pointers)
	// pointAfter says where a caller would point them once After is applied.
	pointAfter(*interlock.Result, pointers)
	probes(want cloud) []sim.Request
	// covers reports whether a hazard on one of the provider's objects warned of a violation.
	covers(h interlock.Hazard, id interlock.ObjectID, v sim.Violation, w way) bool

	// endState describes the stack's objects in both worlds, one to a line, without their history.
	endState(want cloud) (got, wanted []string, sameStrangers bool)
	// strangers describes every other object in full, by ID.
	strangers() map[string]string
	// addresses lists all by which a record can name the stack's balancers or endpoints, in lower case.
	addresses() []string
}

// service is something that takes calls: a region of AWS, Azure, or a caller's own zone.
type service interface {
	// writes lists every write so far, refused ones too.
	writes() []write
	intercept(decide func(call fmt.Stringer, isWrite bool) fault) (restore func())
	// readLag is how long reads may miss a write.
	readLag() time.Duration
}

// write is a call that asked for a change.
type write struct {
	fmt.Stringer
	at       time.Time
	applied  bool
	rejected bool   // for its order or content
	lost     bool   // its reply never came
	overlaps bool   // refused because another operation was running
	refusal  string // the service's words
	// swap names what a compare-and-swap wrote, and conflict says that the comparison failed.
	swap     string
	conflict bool
	addTo    func(*Outcome)
}

type fault int

const (
	noFault fault = iota
	loseReply
	cutConnection
	throttle
	serverError
	// deny is a 403, and expire the refusal of credentials that have run out.
	deny
	expire
	// failOperation accepts a write, and fails what it starts.
	failOperation
	// timeOut and meddle are no answers, and never reach a service.
	timeOut
	meddle
)
