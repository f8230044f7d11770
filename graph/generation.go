package graph

import "strings"

// Kind is a kind of object, in lower case with hyphens: "target-group".
type Kind string

// Key is the name under which an object is declared. It outlives replacements.
type Key struct {
	Kind Kind
	Name string
}

// String reads as prose: "target group app".
func (k Key) String() string { return strings.ReplaceAll(string(k.Kind), "-", " ") + " " + k.Name }

// Field is a setting that cannot change in place, in normal form.
type Field struct {
	Name, Value string
}

// Hold stops a replacement part of the way. The zero value lets it finish.
type Hold string

const (
	// HoldBeforeShift builds the successor and leaves the traffic where it is.
	HoldBeforeShift Hold = "before-shift"
	// HoldBeforeRetire moves the traffic and keeps the old generation.
	HoldBeforeRetire Hold = "before-retire"
)

// earlier returns the hold that stops first.
func (h Hold) earlier(other Hold) Hold {
	if h == "" || other == HoldBeforeShift {
		return other
	}
	return h
}

// Declared is what [Match] needs to know of a wanted object.
type Declared struct {
	Key
	// RenamedFrom is an earlier name, whose generations are this object's too.
	RenamedFrom string
	// Fixed lists the immutable fields. One that is left out may have any value.
	Fixed []Field
	// Owner is the object that this one is pinned to, or that holds its slot. When
	// the owner is replaced, so is this.
	Owner  Key
	Naming Naming
	Hold   Hold
}

// Generation is one live object of a stack. A key has several during a replacement.
type Generation struct {
	Key
	// ID is the cloud's, and is unique among generations.
	ID           string
	PhysicalName string
	Fixed        []Field
	// Owner is the ID of the generation that owns this one. With none, any owner may take it.
	Owner  string
	Failed bool
	// Preference decides between generations that fit equally well: the highest survives.
	Preference int
}

// Lineage is all generations of one key, and what becomes of them.
type Lineage struct {
	Key
	// Declared is nil if the object is no longer wanted.
	Declared *Declared
	// Survivor is nil if a declared object has to be created.
	Survivor *Generation
	// PhysicalName is the survivor's, or the one to create.
	PhysicalName string
	// Retiring lists the others, most preferred first.
	Retiring []*Retiree
}

// Retiree is a generation that is not wanted.
type Retiree struct {
	*Generation
	// Why is the chain of causes: "target group app is replaced because balancer
	// web is replaced because Scheme changed".
	Why string
	// Surplus marks one whose loss takes nothing away: it has failed, or it is a
	// twin of the survivor.
	Surplus bool
	// Hold is set if it stays for now. A hold reaches a retiring owner, and all
	// that such an owner has, since none of them can serve without the others.
	Hold Hold
}
