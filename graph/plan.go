package graph

import "time"

// Plan is a partial order of steps. Any order that it allows is safe, and so is
// stopping after any step.
type Plan struct {
	// Steps refer to each other by index, and only to earlier ones.
	Steps []Step
	// Fallbacks gives the index of the path of each object that leaves its usual one.
	Fallbacks map[ID]int
	// Partial is set on a plan that may stop short of the wanted states.
	Partial bool
}

// Move takes one object to the state at an index of its path.
type Move struct {
	Object ID
	State  int
}

// Step is one move, the moves of a batch, or a wait for a need to stop lingering.
type Step struct {
	Moves []Move
	// Linger is set on a step that has no moves and only waits.
	Linger *Linger
	After  []Edge
	// Releases lists the steps that let go of serving slots which this one takes.
	// Requests fail from the end of those to the end of this.
	Releases []int
	Hazards  []Hazard
}

// Linger waits out the needs that a move dropped.
type Linger struct {
	Move Move
	For  time.Duration
}

// Edge says which step must come first, and why.
type Edge struct {
	Step   int
	Reason string
}
