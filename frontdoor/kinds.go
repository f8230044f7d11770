package frontdoor

import "github.com/interlock/interlock/graph"

const (
	profileKind  graph.Kind = "profile"
	endpointKind graph.Kind = "endpoint"
	routeKind    graph.Kind = "route"
	groupKind    graph.Kind = "origin-group"
	originKind   graph.Kind = "origin"
	ruleSetKind  graph.Kind = "rule-set"
	ruleKind     graph.Kind = "rule"
	domainKind   graph.Kind = "domain"
	secretKind   graph.Kind = "secret"
	policyKind   graph.Kind = "security-policy"
	firewallKind graph.Kind = "firewall"
)

// links translates between the names that objects use for each other and ARM IDs.
type links interface {
	// id returns the ID of the object that a name, or a label from label, stands for.
	id(kind graph.Kind, name string) string
	// label returns the lower-case name of the object with that ID, or the ID in lower
	// case if it is not one of the stack's.
	label(kind graph.Kind, id string) string
}
