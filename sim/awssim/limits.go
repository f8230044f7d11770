package awssim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A Limit is a quota, under the name that DescribeAccountLimits gives it.
type Limit string

// The quotas that the cloud enforces, with their defaults.
const (
	LimitBalancers               Limit = "application-load-balancers"                            // 50
	LimitGroups                  Limit = "target-groups"                                         // 3000
	LimitListenersPerBalancer    Limit = "listeners-per-application-load-balancer"               // 50
	LimitRulesPerBalancer        Limit = "rules-per-application-load-balancer"                   // 100, default rules aside
	LimitGroupsPerBalancer       Limit = "target-groups-per-application-load-balancer"           // 100
	LimitTargetsPerBalancer      Limit = "targets-per-application-load-balancer"                 // 1000
	LimitRegistrationsPerTarget  Limit = "target-id-registrations-per-application-load-balancer" // 1000
	LimitTargetsPerGroup         Limit = "targets-per-target-group"                              // 1000
	LimitGroupsPerAction         Limit = "target-groups-per-action-on-application-load-balancer" // 5
	LimitValuesPerRule           Limit = "condition-values-per-alb-rule"                         // 5
	LimitWildcardsPerRule        Limit = "condition-wildcards-per-alb-rule"                      // 6
	LimitCertificatesPerBalancer Limit = "certificates-per-application-load-balancer"            // 25, default ones aside
)

// The quotas of Network and Gateway Load Balancers. Those above that are per
// balancer apply only to Application Load Balancers, but for that on rules.
const (
	LimitNetworkBalancers               Limit = "network-load-balancers"                                  // 50
	LimitListenersPerNetworkBalancer    Limit = "listeners-per-network-load-balancer"                     // 50
	LimitCertificatesPerNetworkBalancer Limit = "certificates-per-network-load-balancer"                  // 25
	LimitGroupsPerNetworkAction         Limit = "target-groups-per-action-on-network-load-balancer"       // 5
	LimitTargetsPerNetworkBalancer      Limit = "targets-per-network-load-balancer"                       // 3000
	LimitTargetsPerNetworkZone          Limit = "targets-per-availability-zone-per-network-load-balancer" // 500
	LimitGatewayBalancers               Limit = "gateway-load-balancers"                                  // 100
	LimitGatewayBalancersPerVPC         Limit = "gateway-load-balancers-per-vpc"                          // 100
	LimitGatewayGroups                  Limit = "geneve-target-groups"                                    // 100
	LimitTargetsPerGatewayZone          Limit = "targets-per-availability-zone-per-gateway-load-balancer" // 300
)

// The quotas of ACM, which DescribeAccountLimits does not list.
const (
	LimitCertificates        Limit = "acm-certificates"                 // 2500
	LimitNamesPerCertificate Limit = "domain-names-per-acm-certificate" // 10
)

const acmQuotaCode = "LimitExceededException"

var quotas = map[Limit]struct {
	max  int
	code string
}{
	LimitBalancers:               {50, "TooManyLoadBalancers"},
	LimitGroups:                  {3000, "TooManyTargetGroups"},
	LimitListenersPerBalancer:    {50, "TooManyListeners"},
	LimitRulesPerBalancer:        {100, "TooManyRules"},
	LimitGroupsPerBalancer:       {100, "TooManyUniqueTargetGroupsPerLoadBalancer"},
	LimitTargetsPerBalancer:      {1000, "TooManyTargets"},
	LimitRegistrationsPerTarget:  {1000, "TooManyRegistrationsForTargetId"},
	LimitTargetsPerGroup:         {1000, "TooManyTargets"},
	LimitGroupsPerAction:         {5, "ValidationError"},
	LimitValuesPerRule:           {5, "ValidationError"},
	LimitWildcardsPerRule:        {6, "ValidationError"},
	LimitCertificatesPerBalancer: {25, "TooManyCertificates"},

	LimitNetworkBalancers:               {50, "TooManyLoadBalancers"},
	LimitListenersPerNetworkBalancer:    {50, "TooManyListeners"},
	LimitCertificatesPerNetworkBalancer: {25, "TooManyCertificates"},
	LimitGroupsPerNetworkAction:         {5, "ValidationError"},
	LimitTargetsPerNetworkBalancer:      {3000, "TooManyTargets"},
	LimitTargetsPerNetworkZone:          {500, "TooManyTargets"},
	LimitGatewayBalancers:               {100, "TooManyLoadBalancers"},
	LimitGatewayBalancersPerVPC:         {100, "TooManyLoadBalancers"},
	LimitGatewayGroups:                  {100, "TooManyTargetGroups"},
	LimitTargetsPerGatewayZone:          {300, "TooManyTargets"},

	LimitCertificates:        {2500, acmQuotaCode},
	LimitNamesPerCertificate: {10, acmQuotaCode},
}

func limitsWith(overrides map[Limit]int) map[Limit]int {
	limits := make(map[Limit]int, len(quotas))
	for name, q := range quotas {
		limits[name] = q.max
	}
	for name, n := range overrides {
		if _, ok := limits[name]; !ok {
			panic(fmt.Sprintf("awssim: the limit %q is not simulated", name))
		}
		limits[name] = n
	}
	return limits
}

// checkLimit takes the use that a call would lead to.
func (c *Cloud) checkLimit(name Limit, use int) *failure {
	if use > c.limits[name] {
		return refuse(quotas[name].code, "The quota of %d for %s has been reached", c.limits[name], name)
	}
	return nil
}

// checkRoomFor takes a balancer that is about to be created.
func (c *Cloud) checkRoomFor(b *balancer) *failure {
	inRegion, inVPC := 1, 1
	for _, other := range c.balancers {
		if other.family == b.family {
			if inRegion++; other.vpc == b.vpc {
				inVPC++
			}
		}
	}
	f := c.checkLimit(b.family.balancers, inRegion)
	if b.family == gwlb {
		f = cmp.Or(f, c.checkLimit(LimitGatewayBalancersPerVPC, inVPC))
	}
	return f
}

// checkRoomForGroup counts GENEVE groups towards both quotas.
func (c *Cloud) checkRoomForGroup(g *group) *failure {
	f := c.checkLimit(LimitGroups, len(c.groups)+1)
	if g.family() == gwlb {
		peers := slices.DeleteFunc(slices.Clone(c.groupOrder), func(o *group) bool { return o.family() != gwlb })
		f = cmp.Or(f, c.checkLimit(LimitGatewayGroups, len(peers)+1))
	}
	return f
}

// checkLoad takes the groups that a balancer would forward to, and any targets
// about to join one of them.
func (c *Cloud) checkLoad(b *balancer, groups []*group, joining []*target) *failure {
	targets := append(targetsIn(groups), joining...)
	byID, byZone := map[string]int{}, map[string]int{}
	var sameID, sameZone, anyZone int
	for _, t := range targets {
		byID[t.ID]++
		sameID = max(sameID, byID[t.ID])
		if t.zone == "" || t.zone == allZones {
			anyZone++
		} else {
			byZone[t.zone]++
			sameZone = max(sameZone, byZone[t.zone])
		}
	}
	if b.family == alb {
		return cmp.Or(
			c.checkLimit(LimitGroupsPerBalancer, len(groups)),
			c.checkLimit(LimitTargetsPerBalancer, len(targets)),
			c.checkLimit(LimitRegistrationsPerTarget, sameID),
		)
	}
	f := c.checkLimit(b.family.targetsPerZone, sameZone+anyZone)
	if b.family == nlb {
		f = cmp.Or(f, c.checkLimit(LimitTargetsPerNetworkBalancer, len(targets)))
	}
	return f
}

type wireLimit struct {
	Name Limit
	Max  int
}

type limitList struct {
	Limits     []wireLimit
	NextMarker string
}

func (c *Cloud) describeLimits(in paging) (*limitList, *failure) {
	all := slices.DeleteFunc(slices.Collect(maps.Keys(c.limits)), func(l Limit) bool { return quotas[l].code == acmQuotaCode })
	names, next, f := page(c, in, all, func(l Limit) string { return string(l) })
	if f != nil {
		return nil, f
	}
	return &limitList{mapped(names, func(l Limit) wireLimit { return wireLimit{l, c.limits[l]} }), next}, nil
}
