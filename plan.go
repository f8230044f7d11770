package interlock

import (
	"encoding/json"
	"slices"

	"github.com/interlock/interlock/executor"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const planFormat = 1

// ObjectID names an object as provider/kind/name: "elb/balancer/web". A generation
// that is on its way out, or a provider's helper, has "@" and a suffix after that.
// Wherever a caller names an object, the short form covers those too.
type ObjectID = graph.ID

// StepID names a step by its verb and object: "await-health elb/target-group/app".
type StepID = executor.StepID

// Plan is what a run will do. It is plain data that survives JSON, and holds no
// secret. Print it to read it, and [Plan.Save] it to apply it in another process.
// Only Setup is the caller's to change.
type Plan struct {
	Format int    `json:"format"`
	Stack  string `json:"stack"`
	Goal
	Sources []Source `json:"sources"`
	// Zones names the DNS zones that it was planned against.
	Zones []string `json:"zones,omitempty"`
	// Changes is what applying the plan approves.
	Changes []Change `json:"changes,omitempty"`
	// Steps come in an order in which they could run one by one.
	Steps   []Step   `json:"steps,omitempty"`
	Hazards []Hazard `json:"hazards,omitempty"`
	// Held lists the generations that stay because of a hold.
	Held []Held `json:"held,omitempty"`
	// Setup is the caller's own, and is saved with the plan. Package specfile keeps there what
	// it takes to configure the stack again. Put no secret in it.
	Setup json.RawMessage `json:"setup,omitempty"`
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Steps) == 0 }

func (p *Plan) skips(step Step) bool { return step.Wait && slices.Contains(p.Part.SkipWaits, step.ID) }

// positions maps each step to its index.
func (p *Plan) positions() map[StepID]int {
	at := make(map[StepID]int, len(p.Steps))
	for i, step := range p.Steps {
		at[step.ID] = i
	}
	return at
}

// Goal is what a plan was asked for.
type Goal struct {
	Mode Mode `json:"mode"`
	Part Part `json:"part,omitzero"`
}

// Mode says which of a stack's methods made a plan.
type Mode string

const (
	// ModeConverge reaches the Specs.
	ModeConverge Mode = "converge"
	// ModeDestroy deletes the stack.
	ModeDestroy Mode = "destroy"
	// ModeRelease gives up ownership.
	ModeRelease Mode = "release"
)

// Part narrows a plan. Naming an object also names all that belongs to it, such as
// a balancer's listeners.
type Part struct {
	// Only keeps the steps of these objects, and all that those wait for.
	Only []ObjectID `json:"only,omitempty"`
	// Exclude drops the steps of these objects, and all that wait for those.
	Exclude []ObjectID `json:"exclude,omitempty"`
	// SkipWaits goes on without these waits. Each is a [SkippedWait] hazard.
	SkipWaits []StepID `json:"skipWaits,omitempty"`
}

// Source is one provider's Spec, and the place that it was planned against.
type Source struct {
	Provider string          `json:"provider"`
	Scope    string          `json:"scope"`
	Spec     json.RawMessage `json:"spec"`
	// Locks names what the steps write to that other stacks may too.
	Locks []string `json:"locks,omitempty"`
}

// Change is what happens to one object.
type Change struct {
	Object       ObjectID `json:"object"`
	Action       Action   `json:"action"`
	PhysicalName string   `json:"physicalName,omitempty"`
	// LiveID is the cloud's ID, if the object exists.
	LiveID string `json:"liveId,omitempty"`
	// Why explains a replacement, or a change that the Spec does not spell out.
	Why   string          `json:"why,omitempty"`
	Diffs []provider.Diff `json:"diffs,omitempty"`
}

// Action is a kind of change.
type Action string

const (
	// Create makes an object that has no generation yet.
	Create Action = "create"
	// Replace makes the successor of a generation that retires or is held.
	Replace Action = "replace"
	// Update changes an object in place.
	Update Action = "update"
	// Adopt takes ownership of an existing object.
	Adopt Action = "adopt"
	// Retire deletes a generation of an object that is still declared.
	Retire Action = "retire"
	// Delete deletes an object that is no longer declared.
	Delete Action = "delete"
	// Hold takes a generation as far towards retirement as its hold lets it.
	Hold Action = "hold"
	// Release gives up ownership.
	Release Action = "release"
	// Assist makes or removes a provider's helper, which carries no traffic.
	Assist Action = "assist"
)

// Step is one write or wait.
type Step struct {
	ID StepID `json:"id"`
	// Objects has several if one write changes them together.
	Objects []ObjectID `json:"objects"`
	Wait    bool       `json:"wait,omitempty"`
	// Estimate is how long it usually takes. Zero counts as one second.
	Estimate provider.Duration `json:"estimate,omitempty"`
	// Locks keep it apart from other steps of the same run.
	Locks []provider.Lock `json:"locks,omitempty"`
	// Hazards has the kinds of the plan's hazards that this step brings about.
	Hazards []HazardKind `json:"hazards,omitempty"`
	After   []Order      `json:"after,omitempty"`
}

// Order is a step that must come first, and why.
type Order struct {
	Step   StepID `json:"step"`
	Reason string `json:"reason"`
}
