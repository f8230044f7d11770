package frontdoor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/hostname"
)

// tierLimit is what one profile can hold.
type tierLimit struct {
	endpoints int
	// domains is also for secrets.
	domains int
	// objects is for each of origin groups, origins, routes, rule sets and security policies.
	objects                    int
	routePaths, policyCoverage int
}

var tierLimits = map[Tier]tierLimit{
	Standard: {endpoints: 10, domains: 100, objects: 100, routePaths: 25, policyCoverage: 110},
	Premium:  {endpoints: 25, domains: 500, objects: 200, routePaths: 50, policyCoverage: 225},
}

const (
	maxGroupOrigins = 50
	// maxRulesRun is for a rule set, and for all the sets of a route.
	maxRulesRun = 100
	// maxRouting bounds the sum over routes of hosts × paths × protocols.
	maxRouting = 5000
)

// profileCheck validates one profile. Kinds are checked before those that refer to them.
type profileCheck struct {
	*validator
	p      *Profile
	path   string
	tier   Tier
	limits tierLimit

	// targets holds what can be referred to, by lower-case name, and domains also by host.
	targets map[graph.Kind]map[string]*referent
	counts  map[graph.Kind]int
	domains []*referent
	routing int
	served  map[servedKey]string
	clashes map[clashKey]bool
}

// referent is a declared object, as those that refer to it see it.
type referent struct {
	path, name string
	deleted    bool
	// host is how messages name what a domain or an endpoint serves.
	host string
	// usable counts a group's enabled origins, or a set's rules.
	usable int
	// endpoint and policy are the first to take a host.
	endpoint, policy *referent
	// reported keeps one fault from being listed for every object that meets it.
	reported bool
}

func (v *validator) profile(path string, p *Profile) {
	c := &profileCheck{
		validator: v, p: p, path: path, tier: cmp.Or(p.Tier, Standard),
		targets: map[graph.Kind]map[string]*referent{}, counts: map[graph.Kind]int{},
		served: map[servedKey]string{}, clashes: map[clashKey]bool{},
	}
	c.limits = tierLimits[*val.EnumIf(c.tier == Standard, Standard, Premium)]
	c.settings()
	check.Each(path+".Secrets", p.Secrets, c.secret)
	check.Each(path+".Domains", p.Domains, c.domain)
	check.Each(path+".OriginGroups", p.OriginGroups, c.group)
	check.Each(path+".RuleSets", p.RuleSets, c.ruleSet)
	check.Each(path+".Endpoints", p.Endpoints, c.endpoint)
	check.Each(path+".SecurityPolicies", p.SecurityPolicies, c.policy)
	c.quotas()
}

func (c *profileCheck) settings() {
	p, path := c.p, c.path
	c.Name(path+".Name", "profiles", p.Name, check.UsualNames, 0)
	c.ResourceGroup(path+".ResourceGroup", p.ResourceGroup)
	check.Known(c.Checker, path+".Tier", p.Tier, Standard, Premium)
	if p.Shared {
		c.Unset(path, map[string]bool{
			"Identity": p.Identity.System || len(p.Identity.Users) > 0, "ResponseTimeout": p.ResponseTimeout != 0,
			"ScrubLogs": len(p.ScrubLogs) > 0, "Tags": len(p.Tags) > 0, "Adopt": p.Adopt, "Protect": p.Protect, "KeepRecordsAt": p.KeepRecordsAt != "",
		}, "the settings of a shared profile are not the stack's", "leave it unset, or own the profile: unset Shared and set Adopt")
		return
	}
	check.Each(path+".Identity.Users", p.Identity.Users, func(at, id string) {
		c.ResourceID(at, id, "Microsoft.ManagedIdentity/userAssignedIdentities")
		c.Unique(at, path+".Identity", id, "list it once")
	})
	c.Duration(path+".ResponseTimeout", cmp.Or(p.ResponseTimeout, defaultResponseTimeout), 16, 240, time.Second)
	check.Each(path+".ScrubLogs", p.ScrubLogs, func(at string, field LogField) {
		if known := []LogField{ClientAddress, RequestURI, QueryArguments}; !slices.Contains(known, field) {
			c.Add(at, fmt.Sprintf("%q is not known", field), fmt.Sprintf("use one of %q", known))
		}
		c.Unique(at, path+".ScrubLogs", string(field), "list it once")
	})
	c.Tags(path+".Tags", p.Tags)
	if p.KeepRecordsAt != "" {
		c.ResourceID(path+".KeepRecordsAt", p.KeepRecordsAt, "Microsoft.Network/frontDoors")
	}
}

// adoption checks a child's Adoption, and returns the room that its name must leave.
func (c *profileCheck) adoption(path string, kind graph.Kind, a Adoption) (room int) {
	at := path + ".Adoption"
	switch {
	case a == "" || !check.Known(c.Checker, at, a, Adopt, AdoptAndDelete, Borrow):
	case !c.p.Shared:
		c.Add(at, "Adoption is only for the objects of a shared profile", "leave it unset: all that is in the stack's own profile is the stack's")
	case a == Borrow && kind != endpointKind:
		c.Add(at, "only an endpoint can be borrowed", fmt.Sprintf("use %q, or leave it unset", Adopt))
	}
	switch {
	case a == AdoptAndDelete:
		return 0
	case kind == secretKind || kind == ruleSetKind || kind == domainKind:
		return successorRoom
	case c.p.Shared && a == "":
		return markRoom
	}
	return 0
}

// child checks the name and Adoption of an object in the profile, and declares it.
func (c *profileCheck) child(path string, kind graph.Kind, name string, rule check.NameRule, a Adoption) *referent {
	c.Name(path+".Name", c.path+string(kind), name, rule, c.adoption(path, kind, a))
	return c.declare(path, kind, name, a)
}

func (c *profileCheck) declare(path string, kind graph.Kind, name string, a Adoption) *referent {
	r := &referent{path: path, name: name, deleted: a == AdoptAndDelete}
	if !r.deleted {
		c.counts[kind]++
	}
	c.alias(kind, name, r)
	return r
}

// alias lets a text refer to r, unless it already refers to something that stays.
func (c *profileCheck) alias(kind graph.Kind, text string, r *referent) {
	if c.targets[kind] == nil {
		c.targets[kind] = map[string]*referent{}
	}
	key := strings.ToLower(text)
	if first := c.targets[kind][key]; key != "" && (first == nil || first.deleted) {
		c.targets[kind][key] = r
	}
}

// refer returns what a reference stands for, or reports it and returns nil.
func (c *profileCheck) refer(path string, kind graph.Kind, name string) *referent {
	noun := strings.ReplaceAll(string(kind), "-", " ")
	key := strings.ToLower(name)
	if kind == domainKind {
		key = hostname.Normal(name)
	}
	switch r := c.targets[kind][key]; {
	case r == nil:
		c.Add(path, fmt.Sprintf("the profile declares no %s %q", noun, name), "declare it, or name one that is declared")
	case r.deleted:
		c.Add(path, fmt.Sprintf("%s %q is to be deleted, by %s.Adoption", noun, name, r.path), "drop the reference, or keep the "+noun)
	default:
		return r
	}
	return nil
}

// referAll resolves a list, in which each object may be once.
func (c *profileCheck) referAll(path string, kind graph.Kind, names []string) []*referent {
	var found []*referent
	check.Each(path, names, func(at, name string) {
		if r := c.refer(at, kind, name); r != nil && c.Unique(at, path, r.name, "list it once") {
			found = append(found, r)
		}
	})
	return found
}

func (c *profileCheck) ruleSet(path string, s RuleSet) {
	set := c.child(path, ruleSetKind, s.Name, check.RuleSetNames, s.Adoption)
	if set.deleted {
		return
	}
	set.usable = len(s.Rules)
	c.AtMost(path+".Rules", len(s.Rules), maxRulesRun, "rules", "a rule set", "merge rules, or move some to the set of another route")
	check.Each(path+".Rules", s.Rules, func(at string, r Rule) {
		c.Name(at+".Name", path, r.Name, check.RuleNames, 0)
		checkRule(c.Problems, at, r)
		if group := r.originGroup(); group != "" {
			c.useGroup(at+".Override.OriginGroup", group)
		}
	})
}

// quota reports a count that is over the tier's limit.
func (c *profileCheck) quota(path string, count int, limit func(tierLimit) int, what, holder, fix string) {
	if count <= limit(tierLimits[Premium]) {
		fix += ", or use Premium"
	}
	c.AtMost(path, count, limit(c.limits), what, fmt.Sprintf("%s on %s", holder, c.tier), fix)
}

func (c *profileCheck) quotas() {
	const fix = "move some to another profile"
	domains, objects := func(l tierLimit) int { return l.domains }, func(l tierLimit) int { return l.objects }
	for _, q := range []struct {
		field, what string
		kind        graph.Kind
		limit       func(tierLimit) int
	}{
		{"Endpoints", "endpoints", endpointKind, func(l tierLimit) int { return l.endpoints }},
		{"Endpoints", "routes", routeKind, objects},
		{"OriginGroups", "origin groups", groupKind, objects},
		{"OriginGroups", "origins", originKind, objects},
		{"RuleSets", "rule sets", ruleSetKind, objects},
		{"Domains", "domains", domainKind, domains},
		{"Secrets", "secrets", secretKind, domains},
		{"SecurityPolicies", "security policies", policyKind, objects},
	} {
		c.quota(c.path+"."+q.field, c.counts[q.kind], q.limit, q.what, "a profile", fix)
	}
	c.AtMost(c.path+".Endpoints", c.routing, maxRouting, "combinations of host, path and protocol", "a profile", "use wildcard paths or hosts, or "+fix)
}
