package provider

import (
	"context"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/sealed"
)

// Provider manages one kind of Spec in one place, such as an account and region.
// It must be safe for concurrent use.
type Provider interface {
	// Name is unique within a stack.
	Name() string
	// NewSpec returns a pointer to a Spec that declares nothing.
	NewSpec() Spec
	// Observe reads all that the stack owns here, declared or not, and what it is
	// asked to adopt. The spec is valid, and came from NewSpec. A listing that
	// fails in part is an error, and never reads as "absent".
	Observe(ctx context.Context, stack string, spec Spec) (*Snapshot, error)
}

// Remote is a provider that speaks to a server. In one process, stacks of one name whose providers
// have the same endpoint and scope take turns, even if they are different values.
type Remote interface {
	Provider
	// Endpoint is the server's URL, or empty for the cloud's usual one.
	Endpoint() string
}

// Spec is the wanted end state for one provider, as plain data that survives JSON.
type Spec interface {
	ProviderName() string
	// Declare lists the Spec's objects, and every problem that can be found without
	// a cloud.
	Declare() ([]Declaration, Problems)
}

// Declaration is one wanted object. Its name must not contain "@".
type Declaration struct {
	graph.Declared
	// Path is where the Spec declares it: "LoadBalancers[0]".
	Path string
	// Protect refuses a plan that would delete or replace the object.
	Protect bool
	// Outputs lists what references to this object may ask for.
	Outputs []Output
	// Values and Secrets list what the object takes in, by field path.
	Values  map[string]Value
	Secrets map[string]Secret
}

// Snapshot is what a provider found.
type Snapshot struct {
	// Scope names the place, such as an account and region. A plan applies only
	// where it was made, and a stack refuses two providers of one type in one place.
	Scope string
	// Places lists any others in which the provider takes all with the stack's mark for its
	// own. Two providers of one type may share neither a scope nor a place.
	Places []string
	Live   []Live
	// Taken lists the physical names of objects that the stack does not own.
	Taken []string
	// Objects describes every lineage's objects, and any others whose facts matter.
	// It does no I/O, and gives the same answer in the same order each time.
	Objects func(Planning) (*Description, error)
}

// Description is a provider's part of the input to a plan.
type Description struct {
	Objects []Object
	Limits  map[graph.Quota]int
	// Addresses and Proofs list the DNS records that the declared objects call for.
	Addresses []Address
	Proofs    []Proof
}

// Live is a generation that the stack owns or is about to adopt. Its physical
// name must be unique among the generations of its key.
type Live struct {
	graph.Generation
	Outputs Outputs
	// Protected says that the object was last applied with Protect.
	Protected bool
	// Adopted says that the stack does not own it yet.
	Adopted bool
	// Release gives up ownership, and changes nothing else. If it is nil, the object
	// can be released only together with its owner.
	Release Run
	// Memo and SaveMemo keep a short text for the stack with the object, as in a tag. With
	// them, a lingering need for what a retiring or held generation gives outlasts a run.
	Memo     string
	SaveMemo func(ctx context.Context, memo string) error
}

// Planning is what the stack has worked out for [Snapshot.Objects]. It may gain methods, so a stand-in must embed it.
type Planning interface {
	sealed.Interface
	// Lineages pairs the provider's declarations with its generations.
	Lineages() []*graph.Lineage
	// Wanted starts the description of a declared lineage's survivor, or of the
	// generation that is to be created.
	Wanted(*graph.Lineage) Object
	// Retiring starts the description of a generation that goes, or is held.
	Retiring(*graph.Lineage, *graph.Retiree) Object
	// ID names some other object. The suffix tells it from the wanted one of its key.
	ID(key graph.Key, suffix string) graph.ID

	// Resolve returns what is known of a value now.
	Resolve(Value) Resolved
	// NeedsOf returns the needs of a live field that holds this text: if it is an
	// output of one of the stack's objects, that object must not go while it does.
	NeedsOf(text string) []graph.Need
	// Secret returns the value of a declared secret.
	Secret(Secret) string

	// Referenced reports whether any of the stack's Specs refers to an output of an object.
	Referenced(graph.Key, Output) bool
	// HasZone reports whether one of the stack's DNS zones holds a host.
	HasZone(host string) bool
	// HasAddress reports whether those zones lead a host anywhere yet, by its own record or a wildcard's.
	HasAddress(host string) bool
	// Pointers lists the hosts that lead to a target, by its host name or its ID in Azure.
	Pointers(target string) []Pointer
	// Followed is [Pointer.Settled] for any host, such as one that a wildcard answers for.
	Followed(host string) []graph.Need
	// Resolves returns the needs of an object that connects to a host, which matter if the
	// stack makes or removes its record.
	Resolves(host string) []graph.Need
}
