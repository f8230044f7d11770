package scenario

import (
	"fmt"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
)

// cloud is all that is particular to the cloud of one [Env]. A parameter named want is
// the second world's, and of the same type.
type cloud interface {
	// provider returns a new one each time.
	provider() provider.Provider

	// beforeDrift and afterDrift point DNS, and note how things stand when the change
	// begins. The result is that of Before, or nil.
	beforeDrift(*interlock.Result)
	afterDrift(want cloud)
	// pointAfter points DNS as a caller would once After is applied.
	pointAfter(*interlock.Result)
	probes(want cloud) []sim.Request
	// covers reports whether a hazard warned of a violation, whose host first pointed at target.
	covers(h interlock.Hazard, v sim.Violation, target string) bool

	// writes lists every write so far, refused ones too.
	writes() []write
	intercept(decide func(call fmt.Stringer, isWrite bool) fault) (restore func())
	// readLag is how long reads may miss a write.
	readLag() time.Duration

	// endState describes the stack's objects in both worlds, one to a line, without their history.
	endState(want cloud) (got, wanted []string, sameStrangers bool)
	// strangers describes every other object in full, by ID.
	strangers() map[string]string
}

// write is a call that asked for a change.
type write struct {
	fmt.Stringer
	applied  bool
	rejected bool // for its order or content
	addTo    func(*Outcome)
}

type fault int

const (
	noFault fault = iota
	loseReply
	cutConnection
)
