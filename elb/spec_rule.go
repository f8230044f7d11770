package elb

// Rule acts on the requests that match one of its hosts and one of its paths. It
// needs at least one of the two lists. In both, "*" stands for any text and "?"
// for one character. Hosts ignore case.
type Rule struct {
	// Name identifies it within its listener.
	Name   string   `json:"name"`
	Hosts  []string `json:"hosts,omitempty"`
	Paths  []string `json:"paths,omitempty"`
	Action Action   `json:"action"`
	// Priority, from 1 to 50000, overrides the order of the slice. Set it on all of a
	// listener's rules or on none.
	Priority int               `json:"priority,omitempty"`
	Tags     map[string]string `json:"tags,omitempty"`

	// Adopt takes over a rule that no stack owns, if there is one: the one at Priority,
	// or else one with these hosts and paths.
	Adopt bool `json:"adopt,omitempty"`
	// RenamedFrom is an earlier Name. The rule is kept.
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Protect refuses any plan that would delete it, or replace its balancer.
	Protect bool `json:"protect,omitempty"`
}
