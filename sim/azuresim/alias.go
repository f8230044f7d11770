package azuresim

import "strings"

func (c *Cloud) checkAlias(z *zone, s *recordSet) *failure {
	key, id := s.target(), s.props.text("targetResource", "id")
	switch endpoint := c.objects[key]; {
	case key == "":
		return nil
	case s.typ != "A" && s.typ != "AAAA" && s.typ != "CNAME":
		return invented("A record set of type %s cannot be an alias.", s.typ)
	case len(s.records()) > 0:
		return invented("A record set cannot have both records and a target resource.")
	case strings.HasPrefix(key, strings.ToLower(z.id)+"/"):
		return notSimulated("aliases of record sets")
	case endpoint == nil || endpoint.kind != endpoints && endpoint.kind != frontDoors || !endpoint.provisioned():
		return invented("The target resource '%s' is not an existing Front Door endpoint.", id)
	case endpoint.kind == frontDoors && frontendFor(endpoint.settled.props(), defaultHost(endpoint.name)) == nil:
		return invented("The target resource '%s' lacks its default frontend endpoint.", id)
	}
	aliases := 1
	for _, each := range c.zones {
		for _, other := range each.sets {
			if other != z.sets[s.setKey] && other.target() == key {
				aliases++
			}
		}
	}
	return c.checkLimit(LimitAliasesPerEndpoint, nil, aliases)
}

// emptyAliases runs after a change to an endpoint, a profile or a front door. An alias
// whose target is gone becomes an empty set, and stays so if the target is made again.
func (c *Cloud) emptyAliases(changed *object) {
	if changed.doc != nil {
		return
	}
	for _, z := range c.sortedZones() {
		for _, s := range z.sortedSets() {
			if key := s.target(); key != "" && c.objects[key] == nil {
				next := *s
				next.props = s.props.clone()
				next.props["targetResource"] = document{}
				c.storeSet(z, next)
			}
		}
	}
}
