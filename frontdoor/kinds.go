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

// collection is where a kind lives under its parent.
type collection struct {
	kind, parent graph.Kind
	segment      string
	// standard and premium are the most that a profile of that tier holds.
	standard, premium int
}

// collections lists the kinds inside a profile. A kind comes after those that it can refer to.
var collections = []collection{
	{secretKind, profileKind, "secrets", 100, 500},
	{domainKind, profileKind, "customDomains", 100, 500},
	{endpointKind, profileKind, "afdEndpoints", 10, 25},
	{groupKind, profileKind, "originGroups", 100, 200},
	{originKind, groupKind, "origins", 100, 200},
	{ruleSetKind, profileKind, "ruleSets", 100, 200},
	{ruleKind, ruleSetKind, "rules", 0, 0},
	{policyKind, profileKind, "securityPolicies", 100, 200},
	{routeKind, endpointKind, "routes", 100, 200},
}

func collectionOf(kind graph.Kind) collection {
	for _, c := range collections {
		if c.kind == kind {
			return c
		}
	}
	return collection{}
}
