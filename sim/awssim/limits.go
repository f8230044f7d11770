package awssim

import (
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

// checkLoad takes the groups that a balancer would forward to, and any targets
// about to join one of them.
func (c *Cloud) checkLoad(groups []*group, joining []Target) *failure {
	if f := c.checkLimit(LimitGroupsPerBalancer, len(groups)); f != nil {
		return f
	}
	total, most, byID := 0, 0, map[string]int{}
	count := func(id string) {
		byID[id]++
		total, most = total+1, max(most, byID[id])
	}
	for _, g := range groups {
		for _, t := range g.registered {
			count(t.ID)
		}
	}
	for _, t := range joining {
		count(t.ID)
	}
	if f := c.checkLimit(LimitTargetsPerBalancer, total); f != nil {
		return f
	}
	return c.checkLimit(LimitRegistrationsPerTarget, most)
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
