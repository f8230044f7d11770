package provider

import (
	"context"
	"time"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/sealed"
	"github.com/interlock/interlock/internal/verdict"
)

// Role is an object's part in a plan.
type Role uint8

const (
	// Foreign objects are not the stack's. Their facts count, and they have no steps.
	Foreign Role = iota
	// Wanted objects are declared.
	Wanted
	// Retiring objects are deleted by their last step.
	Retiring
	// Held objects would retire but for a hold.
	Held
	// Helper objects are the provider's own aids, and carry no traffic. They need no approval.
	Helper
)

// Object is one thing, with the ways from what it is to what it should be.
type Object struct {
	ID graph.ID
	// Key is the declared object that this one is, was, or helps.
	Key  graph.Key
	Role Role
	// LiveID is the ID of the [Live] generation, if there is one.
	LiveID       string
	PhysicalName string
	// Why explains a change that the Spec does not ask for in so many words.
	Why string
	// HeldBy says what keeps an object that the provider holds of its own accord, and ToLift
	// what the caller can do about it. A hold of the Spec needs neither.
	HeldBy, ToLift string
	Live           graph.Facts
	// Paths holds the usual steps, then any fallbacks, least harmful first.
	Paths [][]Step
	// SharedLock names what the object is part of, if other stacks may write to that too. Their
	// runs then take turns. It must be the same text in every stack, and unique in the world.
	SharedLock string
}

// Step takes an object to a state. The state's name should be a verb: "create".
type Step struct {
	graph.State
	// Diffs lists what the step changes. It is what the caller approves, so a step
	// of a wanted object must list all that it writes. A run that finishes a half-made
	// object may set only the fields and values that its creation listed.
	Diffs []Diff
	// Run makes the change. Of the steps in a batch, only the first Run that is set is called.
	Run Run
	// Undo gives back a serving slot that the step released, if its taker fails.
	Undo Run
	// Wait marks a step that holds no worker and no lock. When its Deadline, if it
	// has one, runs out, its context ends and the step is pending.
	Wait     bool
	Deadline time.Duration
	// Estimate is the usual duration. Longer chains of steps start first, and a plan's
	// estimate is made of these. Zero counts as one second.
	Estimate time.Duration
	// Locks are held while the step runs. A batch holds those of all its steps.
	Locks []Lock
	// Refusal, if set, stops any plan that includes the step.
	Refusal *Problem
}

// Lock keeps steps with the same key from running together, unless all share it.
type Lock struct {
	Key    string `json:"key"`
	Shared bool   `json:"shared,omitempty"`
}

// Run is the work of one step.
type Run func(ctx context.Context, env Env) error

// Env is a running step's view of the stack. It may gain methods, so a stand-in must embed it.
type Env interface {
	sealed.Interface
	// Value returns the text of a value. A reference is known once its needs are met.
	Value(Value) (string, error)
	// Secret returns the value of a declared secret.
	Secret(Secret) string
	// Publish adds to the outputs of the step's object.
	Publish(Outputs)
	// Report says what the step is doing or waiting for.
	Report(status string)
	// Serialize makes shared holds of a lock exclusive for the rest of the run, for a
	// service that has refused concurrent writes.
	Serialize(key string)
}

// ErrPending, returned or wrapped by a step, means "not yet": the step has not
// failed, and a later run carries on.
var ErrPending = verdict.ErrPending

// ErrFailed, wrapped by a step, is a verdict that stands even if the run is being stopped. Any
// other error then counts as an interruption, and invites another run.
var ErrFailed = verdict.ErrFailed

// Diff is a change to one field. An empty side means "not set".
type Diff struct {
	Field string   `json:"field"`
	From  string   `json:"from,omitempty"`
	To    string   `json:"to,omitempty"`
	Kind  DiffKind `json:"kind,omitempty"`
}

// DiffKind says how a diff counts in approval and adoption. The zero value is a
// setting: approval covers the new value that the plan shows, and changing it in an adoption is
// a takeover.
type DiffKind string

const (
	// Unknown is a setting whose value is known only after apply.
	Unknown DiffKind = "unknown"
	// Chosen is a setting whose value the provider picks, so approval covers any.
	Chosen DiffKind = "chosen"
	// Joint is a setting whose present value the steps of other objects also change, so approval
	// covers its new value whatever it holds by then.
	Joint DiffKind = "joint"
	// Tag is a label with no effect on traffic.
	Tag DiffKind = "tag"
	// Bookkeeping is the provider's own record, and needs no approval.
	Bookkeeping DiffKind = "bookkeeping"
)

// Usable is the condition that references to an object need. An object with
// outputs gives it in each state in which others can rely on them.
func Usable(id graph.ID) graph.Condition { return graph.Condition(id + " is ready for use") }
