package awssim

import (
	"net/http"
	"slices"

	"github.com/interlock/interlock/sim"
)

type planeRule struct {
	conditions []planeCondition
	action     *action
}

func (r *rule) deployed() planeRule {
	return planeRule{mapped(r.conditions, Condition.compile), r.action}
}

// evaluate runs a listener's rules on a request that has got through to it.
func (c *Cloud) evaluate(b *balancer, l planeListener, req sim.Request) []sim.Outcome {
	// The default rule has no conditions, so some rule always matches.
	a := l.rules[slices.IndexFunc(l.rules, func(r planeRule) bool {
		return !slices.ContainsFunc(r.conditions, func(m planeCondition) bool { return !m.matches(req) })
	})].action
	outcomes := c.perform(b, a, req)
	if a.guard != nil {
		for i := range outcomes {
			outcomes[i].Guard = a.guard.summary
		}
	}
	return outcomes
}

// perform runs the routing action for a client that has signed in.
func (c *Cloud) perform(b *balancer, a *action, req sim.Request) []sim.Outcome {
	switch a.Type {
	case ActionRedirect:
		return []sim.Outcome{{Kind: sim.Redirected, Status: a.Redirect.Status, Location: a.Redirect.location(req)}}
	case ActionFixedResponse:
		return []sim.Outcome{{Kind: sim.Answered, Status: a.Response.Status, Body: a.Response.Body}}
	}
	sent, ok := a.rewriters.apply(req)
	if !ok {
		return drop(http.StatusInternalServerError, "balancer %s failed to transform the request", b.name)
	}
	// A weighted forward never fails over from one group to another.
	var outcomes []sim.Outcome
	for i, g := range a.groups {
		if a.Groups[i].Weight == 0 {
			continue
		}
		for _, o := range c.forward(g, b.plane.groups[g], sent) {
			o.Group = c.label(g)
			outcomes = append(outcomes, showRewrites(o, req, sent))
		}
	}
	if outcomes == nil {
		return drop(http.StatusServiceUnavailable, "balancer %s forwards to no group with any weight", b.name)
	}
	return outcomes
}
