package azuresim

import (
	"fmt"
	"slices"
	"strings"
)

// noteRace marks a write to an existing route that overlaps a write to a rule
// of a set that the route uses, before or after. The rule's operation rewrites
// the route from a stale copy, so the backend never gets the route's change.
func noteRace(route, rule *operation) {
	if route.object.kind == routes && rule.object.kind == rules && route.object.settled != nil &&
		route.object.refersTo(rule.object.parent.key, routeRuleSets) {
		route.raced = true
	}
}

// keepStaleDomains wedges the domains that a raced write took off its route.
func (c *Cloud) keepStaleDomains(op *operation) {
	route := op.object
	for _, key := range routeDomains(route.settled.props()) {
		dropped := op.verb == deleting || !slices.Contains(routeDomains(route.doc.props()), key)
		if domain := c.objects[key]; dropped && domain != nil {
			domain.stuck = true
		}
	}
}

func stillReferenced(domain *object) *failure {
	return badRequest("Host with Id: %s for tenant Id: %s is still referenced by partners: %s",
		domain.doc.props().text("hostName"), domain.profile.doc.props().text("frontDoorId"), "AzureFrontDoor").inOperation()
}

// Wedge leaves a custom domain as the race between a rule and a route does:
// every attempt to delete it fails in its operation, and from the first on it
// is Failed and cannot be updated. Only deleting its profile removes it. Wedge
// panics unless the domain exists.
func (c *Cloud) Wedge(domainID string) {
	c.engine.Do(func() {
		domain := c.objects[strings.ToLower(domainID)]
		if domain == nil || domain.kind != domains {
			panic(fmt.Sprintf("azuresim: there is no custom domain %q", domainID))
		}
		domain.stuck = true
	})
}
