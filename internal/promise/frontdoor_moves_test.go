package promise

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/frontdoor"
)

var (
	doorHosts = []string{"www.example.com", "shop.example.com", "news.example.com"}
	doorPaths = []string{"/*", "/x/*", "/x/y/*", "/z/*"}
)

const doorMostEndpoints = 10 // on Standard

func doorGroup(t *rapid.T) string { return pick(t, "aa", "bb", "cc") }

func doorRule(t *rapid.T, name string) frontdoor.Rule {
	rule := frontdoor.Rule{Name: name, Conditions: []frontdoor.Condition{frontdoor.PathBeginsWith(pick(t, "/x", "/x/y", "/z"))}}
	if pick(t, false, true) {
		rule.Redirect = &frontdoor.Redirect{Path: pick(t, "/here", "/there")}
	} else {
		rule.Override = &frontdoor.RouteOverride{OriginGroup: doorGroup(t)}
	}
	return rule
}

func doorFirst(t *rapid.T) doorModel {
	m := doorModel{Name: "shop", Routes: []frontdoor.Route{{Name: "r0", AllDomains: true, OriginGroup: "aa"}}}
	for _, each := range doorMoves[:4] {
		if pick(t, true, true, false) {
			each.apply(t, &m)
		}
	}
	if pick(t, indexes(12)...) == 1 {
		doorFill(t, &m)
	}
	return m
}

// doorFill takes every endpoint that the tier allows, or trades one of them for another.
func doorFill(t *rapid.T, m *doorModel) bool {
	if with(t, m.Idle, func(name *string) { *name += "b" }) {
		return true
	}
	for i := range doorMostEndpoints - 1 {
		m.Idle = append(m.Idle, fmt.Sprint("idle", i))
	}
	return true
}

// doorRename replaces a name in a list, or with "" takes it out.
func doorRename(names *[]string, from, to string) {
	if at := slices.Index(*names, from); at >= 0 && to == "" {
		*names = slices.Delete(*names, at, at+1)
	} else if at >= 0 {
		(*names)[at] = to
	}
}

func (m *doorModel) renameSet(set *frontdoor.RuleSet, to string) {
	for i := range m.Routes {
		doorRename(&m.Routes[i].RuleSets, set.Name, to)
	}
	set.Name = to
	m.Sets = slices.DeleteFunc(m.Sets, func(s frontdoor.RuleSet) bool { return s.Name == "" })
}

func (m *doorModel) renameDomain(d *frontdoor.Domain, to string) {
	for i := range m.Routes {
		doorRename(&m.Routes[i].Domains, d.Name, to)
	}
	for i := range m.Policies {
		doorRename(&m.Policies[i].Domains, d.Name, to)
	}
	d.Name = to
	m.Domains = slices.DeleteFunc(m.Domains, func(d frontdoor.Domain) bool { return d.Name == "" })
}

// someDomains is one of the domains, or all of them.
func (m *doorModel) someDomains(t *rapid.T) (names []string, all bool) {
	if d := one(t, m.Domains); d != nil && pick(t, false, true) {
		return []string{d.Name}, false
	}
	return nil, true
}

var doorMoves = []move[doorModel]{
	{"add a host", func(t *rapid.T, m *doorModel) bool {
		m.Domains = append(m.Domains, frontdoor.Domain{Name: pick(t, "d0", "d1"), Host: pick(t, doorHosts...), Secret: pick(t, "", "own")})
		return true
	}},
	{"overlap routes", func(t *rapid.T, m *doorModel) bool {
		r := frontdoor.Route{Name: pick(t, "r0", "r1", "r2"), Paths: []string{pick(t, doorPaths[1:]...)}, OriginGroup: doorGroup(t)}
		r.Domains, r.AllDomains = m.someDomains(t)
		m.Routes = append(m.Routes, r)
		return true
	}},
	{"add a rule set", func(t *rapid.T, m *doorModel) bool {
		set := frontdoor.RuleSet{Name: pick(t, "one", "two"), Rules: []frontdoor.Rule{doorRule(t, "p"), doorRule(t, "q")}[:pick(t, 1, 2)]}
		m.Sets = append(m.Sets, set)
		return with(t, m.Routes, func(r *frontdoor.Route) { r.RuleSets = append(r.RuleSets, set.Name) })
	}},
	{"add a security policy", func(t *rapid.T, m *doorModel) bool {
		policy := frontdoor.SecurityPolicy{Name: pick(t, "p0", "p1"), Firewall: pick(t, "guard", "ward")}
		policy.Domains, policy.AllDomains = m.someDomains(t)
		m.Policies = append(m.Policies, policy)
		return len(m.Domains) > 0
	}},
	{"overlap rules", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Sets, func(s *frontdoor.RuleSet) {
			s.Rules = slices.Insert(s.Rules, pick(t, 0, len(s.Rules)), doorRule(t, pick(t, "p", "q", "r")))
		})
	}},
	{"remove a host", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Domains, func(d *frontdoor.Domain) { m.renameDomain(d, "") })
	}},
	{"remove a route", func(t *rapid.T, m *doorModel) bool { return without(t, &m.Routes) && len(m.Routes) > 0 }},
	{"remove a rule", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Sets, func(s *frontdoor.RuleSet) { without(t, &s.Rules) })
	}},
	{"remove a rule set", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Sets, func(s *frontdoor.RuleSet) { m.renameSet(s, "") })
	}},
	{"remove a security policy", func(t *rapid.T, m *doorModel) bool { return without(t, &m.Policies) }},
	{"rename a route", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Routes, func(r *frontdoor.Route) { r.Name = pick(t, "r0", "r1", "r2") })
	}},
	{"rename the origins", func(t *rapid.T, m *doorModel) bool {
		m.Origin = pick(t, "o0", "o1")
		return true
	}},
	{"rename a group", func(t *rapid.T, m *doorModel) bool {
		from, to := *pick(t, m.groups()...), doorGroup(t)
		for _, name := range m.groups() {
			if *name == from {
				*name = to
			}
		}
		return true
	}},
	{"rename a rule set", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Sets, func(s *frontdoor.RuleSet) { m.renameSet(s, pick(t, "one", "two")) })
	}},
	{"rename a domain", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Domains, func(d *frontdoor.Domain) { m.renameDomain(d, pick(t, "d0", "d1")) })
	}},
	{"rename a security policy", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Policies, func(p *frontdoor.SecurityPolicy) { p.Name = pick(t, "p0", "p1") })
	}},
	{"rename the endpoint", func(t *rapid.T, m *doorModel) bool {
		m.Endpoint = pick(t, "shop", "store")
		return true
	}},
	{"swap paths", func(t *rapid.T, m *doorModel) bool {
		a, b := one(t, m.Routes), one(t, m.Routes)
		a.Paths, b.Paths = b.Paths, a.Paths
		return true
	}},
	{"swap rules", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Sets, func(s *frontdoor.RuleSet) { slices.Reverse(s.Rules) })
	}},
	{"replace a host", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Domains, func(d *frontdoor.Domain) { d.Host = pick(t, doorHosts...) })
	}},
	{"replace a certificate", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Domains, func(d *frontdoor.Domain) { d.Secret = pick(t, "", "own") })
	}},
	{"replace the secret", func(_ *rapid.T, m *doorModel) bool {
		m.Certificate = 1 - m.Certificate
		return true
	}},
	{"replace a firewall", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Policies, func(p *frontdoor.SecurityPolicy) { p.Firewall = pick(t, "guard", "ward") })
	}},
	{"repoint a route", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Routes, func(r *frontdoor.Route) { r.OriginGroup = doorGroup(t) })
	}},
	{"change a route's hosts", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Routes, func(r *frontdoor.Route) { r.Domains, r.AllDomains = m.someDomains(t) })
	}},
	{"change a route's path", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Routes, func(r *frontdoor.Route) { r.Paths = []string{pick(t, doorPaths...)} })
	}},
	{"share a rule set", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Sets, func(s *frontdoor.RuleSet) {
			r := one(t, m.Routes)
			r.RuleSets = slices.Insert(r.RuleSets, 0, s.Name)
		})
	}},
	{"change a rule", func(t *rapid.T, m *doorModel) bool {
		return with(t, m.Sets, func(s *frontdoor.RuleSet) {
			with(t, s.Rules, func(r *frontdoor.Rule) { *r = doorRule(t, r.Name) })
		})
	}},
	{"update the origins", func(t *rapid.T, m *doorModel) bool {
		m.Header = pick(t, "", "app.example.net")
		return true
	}},
	{"change the spare origins", func(t *rapid.T, m *doorModel) bool {
		m.Spare = pick(t, noSpare, idleSpare, servingSpare, onlySpare)
		return true
	}},
	{"convert the origins", func(_ *rapid.T, m *doorModel) bool {
		m.Tier, m.Private = frontdoor.Premium, !m.Private
		return true
	}},
	{"full quota", func(t *rapid.T, m *doorModel) bool {
		return (len(m.Idle) > 0 || pick(t, false, false, true)) && doorFill(t, m)
	}},
	{"upgrade", func(_ *rapid.T, m *doorModel) bool {
		m.Tier = frontdoor.Premium
		return true
	}},
}
