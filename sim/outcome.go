package sim

import (
	"cmp"
	"fmt"
)

// Kind says how a request ended.
type Kind string

// The kinds of [Outcome].
const (
	Served     Kind = "served"     // by a backend
	Redirected Kind = "redirected" // by the cloud
	Answered   Kind = "answered"   // by the cloud, with a fixed response
	Denied     Kind = "denied"     // by a firewall
	Dropped    Kind = "dropped"    // in a way that nobody configured
)

// An Outcome is one thing that can happen to a request. Fields that do not
// apply to its Kind are zero.
type Outcome struct {
	Kind     Kind
	Group    string // label of the group of backends, if the request got that far
	Backend  string // "ip:port" or "instance:port"
	Path     string // as the backend sees it; with "?" and the query only if that was rewritten
	Host     string // as the backend sees it, only if it was rewritten
	Status   int    // of the cloud's own response, if it made one
	Location string // of a redirect
	Body     string // of a fixed response
	Reason   string // of a drop or a denial

	// Guard is the authentication that the request had to pass, if any: its kind,
	// issuer and client, and what happens to strangers. It holds no secret.
	// Every request counts as signed in.
	Guard string
}

// String describes the outcome in a few words.
func (o Outcome) String() string {
	if o.Guard != "" {
		return o.ending() + " behind " + o.Guard
	}
	return o.ending()
}

func (o Outcome) ending() string {
	switch o.Kind {
	case Served:
		return fmt.Sprintf("served %s%s by %s (%s)", o.Host, o.Path, o.Group, o.Backend)
	case Redirected:
		return fmt.Sprintf("redirected %d to %s", o.Status, o.Location)
	case Answered:
		return fmt.Sprintf("answered %d %q", o.Status, o.Body)
	case Denied:
		return fmt.Sprintf("denied with %d: %s", o.Status, o.Reason)
	case Dropped:
		if o.Status != 0 {
			return fmt.Sprintf("dropped with %d: %s", o.Status, o.Reason)
		}
		return "dropped: " + o.Reason
	}
	return "no outcome"
}

func compareOutcomes(a, b Outcome) int {
	return cmp.Or(
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Group, b.Group),
		cmp.Compare(a.Backend, b.Backend),
		cmp.Compare(a.Path, b.Path),
		cmp.Compare(a.Host, b.Host),
		cmp.Compare(a.Status, b.Status),
		cmp.Compare(a.Location, b.Location),
		cmp.Compare(a.Body, b.Body),
		cmp.Compare(a.Reason, b.Reason),
		cmp.Compare(a.Guard, b.Guard),
	)
}

// same reports whether a client could not tell two outcomes apart. It ignores
// labels and reasons, which hold names that differ between worlds.
func (o Outcome) same(p Outcome) bool {
	o.Group, o.Reason = p.Group, p.Reason
	return o == p
}

// like reports whether two outcomes send a request to the same place. A group
// stays the same place while its backends come and go, and so does a backend
// that moves to another group. A request that fails has slipped past no guard.
func (o Outcome) like(p Outcome) bool {
	switch {
	case o.Kind != p.Kind:
		return false
	case o.Kind == Dropped, o.Kind == Denied:
		return true
	case o.Kind == Served && o.Group != "" && o.Group == p.Group:
		return o.Path == p.Path && o.Host == p.Host && o.Guard == p.Guard
	}
	return o.same(p)
}
