package executor

import (
	"context"
	"fmt"
	"time"

	"github.com/interlock/interlock/internal/verdict"
)

// StepID names a step within one run.
type StepID string

// Lock is a hold on a key for as long as a step runs. Shared holds of one key
// may overlap each other; an exclusive hold overlaps nothing. A step that lists
// a key both ways holds it exclusively.
type Lock struct {
	Key    string
	Shared bool
}

// Step is one unit of work: a write, or a wait for something to become true.
type Step struct {
	ID StepID
	// After lists the steps that must be done before this one starts.
	After []StepID
	// Kind labels metrics, as in "elb.rule.create". It must come from a small
	// set, so never put an object's name in it. Among steps of equal priority, kinds take turns.
	Kind string
	// Wait marks a step that only watches. It holds no worker and no lock.
	Wait bool
	// Deadline bounds a wait, counted from its own start. A wait that runs out is
	// Pending. Zero means none; writes ignore it.
	Deadline time.Duration
	// Estimate is how long the step is likely to take, and in a run only affects priority.
	// Zero counts as one second.
	Estimate time.Duration
	Locks    []Lock
	// Run does the work, and must return soon after ctx ends. It may call report
	// from any goroutine; calls after it has returned are ignored.
	Run func(ctx context.Context, report func(status string)) error
	// Releases, on an acquire, lists the steps that release the slots it takes.
	// They count as part of After.
	Releases []StepID
	// Undo, on a release, gives the slot back to its old owner. It runs with a
	// worker and the release's locks.
	Undo func(ctx context.Context) error
}

// Outcome is how a step ended.
type Outcome string

const (
	// Done means that Run returned nil.
	Done Outcome = "done"
	// Failed means that Run returned an error or panicked.
	Failed Outcome = "failed"
	// Skipped means that Run was never called.
	Skipped Outcome = "skipped"
	// Pending means that the step was left unfinished, and may yet take effect.
	Pending Outcome = "pending"
)

// ErrPending, wrapped in the error of a step's Run, makes the step Pending.
var ErrPending = verdict.ErrPending

// ErrFailed, wrapped in the error of a step's Run, makes the step Failed although its context has
// ended. Any other error then counts as an interruption.
var ErrFailed = verdict.ErrFailed

// StepResult is what became of one step.
type StepResult struct {
	ID      StepID
	Outcome Outcome
	// Err is what Run returned. For a skipped step it is the cause of the
	// cancellation, or nil if the run had not been cancelled.
	Err error
	// Status is the last that the step reported.
	Status string
	// BlockedBy, for a skipped step, is the failed or pending step at the root.
	// It is empty if cancellation alone was the reason.
	BlockedBy StepID
	// Started and Ended are zero for a skipped step.
	Started, Ended time.Time
	// Undone reports that the step's Undo succeeded. Outcome stays Done.
	Undone bool
	// UndoErr is set if Undo was due, but failed or found no grace left to run
	// in. The slot may then have no holder.
	UndoErr error
}

// PanicError is the failure of a step that panicked or called [runtime.Goexit].
type PanicError struct {
	Value any // nil for Goexit
	Stack []byte
}

// Error gives the panic's value, without the stack.
func (e *PanicError) Error() string {
	if e.Value == nil {
		return "step exited its goroutine without returning"
	}
	return fmt.Sprintf("panicked: %v", e.Value)
}
