package elb

import (
	"regexp"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// balancerPart matches the start of the ARN of a balancer, a listener or a rule.
var balancerPart = regexp.MustCompile(`^(arn:.*:)(?:loadbalancer|listener|listener-rule)(/[^/]+/[^/]+/[^/]+)`)

// lockBalancers puts each write to a balancer that exists under its lock, since other stacks may
// have rules on its listeners. The key is the balancer's ARN.
func lockBalancers(planning provider.Planning, objects []provider.Object) {
	lineages := map[graph.Key]*graph.Lineage{}
	for _, l := range planning.Lineages() {
		lineages[l.Key] = l
	}
	for i, o := range objects {
		if o.Key.Kind == groupKind && o.Role != provider.Helper {
			continue
		}
		parts := balancerPart.FindStringSubmatch(o.LiveID)
		for l := lineages[o.Key]; parts == nil && l != nil && l.Declared != nil; l = lineages[l.Declared.Owner] {
			if l.Survivor != nil {
				parts = balancerPart.FindStringSubmatch(l.Survivor.ID)
			}
		}
		if parts != nil {
			objects[i].SharedLock = parts[1] + "loadbalancer" + parts[2]
		}
	}
}
