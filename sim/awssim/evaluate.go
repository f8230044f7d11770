package awssim

import (
	"net/http"
	"slices"

	"github.com/interlock/interlock/sim"
)

type planeRule struct {
	conditions []Condition
	action     *action
}

func (r *rule) deployed() planeRule { return planeRule{r.conditions, r.action} }

// evaluate runs a listener's rules on a request that has got through to it.
func (c *Cloud) evaluate(b *balancer, l planeListener, req sim.Request) []sim.Outcome {
	// The default rule has no conditions, so some rule always matches.
	a := l.rules[slices.IndexFunc(l.rules, func(r planeRule) bool {
		return !slices.ContainsFunc(r.conditions, func(cond Condition) bool { return !cond.matches(req) })
	})].action
	switch a.Type {
	case ActionRedirect:
		return []sim.Outcome{{Kind: sim.Redirected, Status: a.Redirect.Status, Location: a.Redirect.location(req)}}
	case ActionFixedResponse:
		return []sim.Outcome{{Kind: sim.Answered, Status: a.Response.Status, Body: a.Response.Body}}
	}
	// A weighted forward never fails over from one group to another.
	var outcomes []sim.Outcome
	for i, g := range a.groups {
		if a.Groups[i].Weight == 0 {
			continue
		}
		for _, o := range c.forward(g, b.plane.groups[g], req) {
			o.Group = c.label(g)
			outcomes = append(outcomes, o)
		}
	}
	if outcomes == nil {
		return drop(http.StatusServiceUnavailable, "balancer %s forwards to no group with any weight", b.name)
	}
	return outcomes
}
