package graph

import "time"

// ID names an object within one [Input].
type ID string

// Condition is something that states give and need. It should read as a
// statement, because reasons quote it: "group app is healthy".
type Condition string

// Slot is a place that has one owner at a time: "port 443 of balancer web".
type Slot string

// Quota is a limited resource: "rules on balancer web".
type Quota string

// Need says that some state must give a condition while this one lasts.
type Need struct {
	Condition Condition
	// Linger keeps the need alive for this long after the step that drops it.
	Linger time.Duration
}

// Claim holds a slot. All holders of a slot must name the same owner.
type Claim struct {
	Slot  Slot
	Owner string
	// Serving means that requests fail while nobody holds the slot, so handing
	// it over to another owner in two steps is a [TrafficGap]. Holders of one
	// owner are not ordered against each other: that takes a [Need].
	Serving bool
	// Host and Path say which requests a serving slot carries, for that hazard.
	Host, Path string
}

// Use counts against a quota.
type Use struct {
	Quota  Quota
	Amount int
}

// Facts is all that is true of an object in one state. An object that does not
// exist has none.
type Facts struct {
	Gives  []Condition
	Needs  []Need
	Claims []Claim
	Uses   []Use
}

// With returns f and the others together. It shares no memory with any of them.
func (f Facts) With(others ...Facts) (all Facts) {
	for _, part := range append([]Facts{f}, others...) {
		all.Gives, all.Needs = append(all.Gives, part.Gives...), append(all.Needs, part.Needs...)
		all.Claims, all.Uses = append(all.Claims, part.Claims...), append(all.Uses, part.Uses...)
	}
	return all
}

// State is where one step leaves an object.
type State struct {
	// Name names the step that reaches the state, and is unique in its path.
	Name string
	Facts
	// Batch joins the steps of all objects that name it into one atomic step.
	// Objects that offer a batch only as a fallback take it all together or not
	// at all.
	Batch string
	// After holds the orders that facts cannot express, such as those between
	// rules that match the same request.
	After []Order
	// Hazards are the harms of taking the step.
	Hazards []Hazard
}

// Order puts a step after the step of another object. It has no effect when
// that object takes a path without the state.
type Order struct {
	Object ID
	State  string
	Reason string
}

// Path is the states that lead from live to wanted. It may be empty.
type Path []State

// Object is one thing that exists or will exist.
type Object struct {
	ID   ID
	Live Facts
	// Paths holds the usual path and then any fallbacks, least harmful first. Neighbours whose states
	// have the same names count as equally harmful, as when one only needs more than the next.
	// An object with none stays as it is, and its facts still count.
	Paths []Path
}

// Input is everything that a plan is made from.
type Input struct {
	Objects []Object
	// Limits caps quotas. One that is not listed has no cap.
	Limits map[Quota]int
}
