package frontdoor

import (
	"fmt"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// declaration is one object of a Spec.
type declaration struct {
	provider.Declaration
	name     string // as the caller spells it
	adoption Adoption
	profile  *Profile // nil for a firewall
	parent   graph.Key
	// settings points at the object's struct in the Spec.
	settings settings
}

// settings is one of the Spec's kinds. Each has a file that says how it changes.
type settings interface {
	describe(p *planner, n *node)
}

// Declare implements [provider.Spec].
func (s Spec) Declare() ([]provider.Declaration, provider.Problems) {
	problems := validate(&s)
	var declarations []provider.Declaration
	for _, d := range s.declarations() {
		if name, mark := naming.Split(d.name); name != strings.ToLower(d.name) || mark != "" {
			problems.Add(d.Path+".Name", fmt.Sprintf("%q ends like the names that the provider makes", d.name), "end it in something else")
		}
		if d.managed() {
			declarations = append(declarations, d.Declaration)
		}
	}
	return declarations, problems
}

// managed is false for what the Spec only mentions: a shared profile, a borrowed
// endpoint, and what it asks to have deleted.
func (d *declaration) managed() bool {
	return d.adoption != Borrow && d.adoption != AdoptAndDelete && (d.Kind != profileKind || !d.profile.Shared)
}

type declarer struct {
	all     []*declaration
	profile *Profile
}

// declarations lists parents before their children.
func (s *Spec) declarations() []*declaration {
	var list declarer
	for i := range s.Firewalls {
		f := &s.Firewalls[i]
		d := list.add(nil, firewallKind, "Firewalls", i, f.Name, "", f)
		d.Protect, d.Fixed = f.Protect, []graph.Field{{Name: "Tier", Value: string(s.tierOf(f))}}
	}
	for i := range s.Profiles {
		list.profile = &s.Profiles[i]
		d := list.add(nil, profileKind, "Profiles", i, list.profile.Name, "", list.profile)
		d.Protect, d.Outputs = list.profile.Protect, []provider.Output{idOutput, frontDoorIDOutput}
		list.addContents(d, list.profile)
	}
	return list.all
}

func (l *declarer) add(parent *declaration, kind graph.Kind, field string, index int, name string, adoption Adoption, s settings) *declaration {
	d := &declaration{name: name, adoption: adoption, profile: l.profile, settings: s}
	d.Key, d.Path = keyOf(kind, name), fmt.Sprintf("%s[%d]", field, index)
	if parent != nil {
		d.Key, d.Path, d.parent = keyOf(kind, parent.Name, name), parent.Path+"."+d.Path, parent.Key
		if parent.managed() {
			d.Owner = parent.Key
		}
		if parent.adoption == AdoptAndDelete {
			return d // its fields are ignored
		}
	}
	l.all = append(l.all, d)
	return d
}

func (l *declarer) addContents(profile *declaration, p *Profile) {
	for i := range p.Secrets {
		s := &p.Secrets[i]
		l.add(profile, secretKind, "Secrets", i, s.Name, s.Adoption, s).Fixed = s.normal().fixed()
	}
	for i := range p.Domains {
		d := &p.Domains[i]
		l.add(profile, domainKind, "Domains", i, d.name(), d.Adoption, d).Fixed = d.normal().fixed()
	}
	for i := range p.OriginGroups {
		g := &p.OriginGroups[i]
		group := l.add(profile, groupKind, "OriginGroups", i, g.Name, g.Adoption, g)
		for j := range g.Origins {
			o := &g.Origins[j]
			d := l.add(group, originKind, "Origins", j, o.Name, "", o)
			d.Values = map[string]provider.Value{d.Path + ".Host": o.Host, d.Path + ".HostHeader": o.HostHeader}
		}
	}
	for i := range p.RuleSets {
		s := &p.RuleSets[i]
		set := l.add(profile, ruleSetKind, "RuleSets", i, s.Name, s.Adoption, s)
		for j := range s.Rules {
			l.add(set, ruleKind, "Rules", j, s.Rules[j].Name, "", &s.Rules[j])
		}
	}
	for i := range p.Endpoints {
		e := &p.Endpoints[i]
		endpoint := l.add(profile, endpointKind, "Endpoints", i, e.Name, e.Adoption, e)
		endpoint.Protect, endpoint.Outputs = e.Protect, []provider.Output{hostOutput}
		for j := range e.Routes {
			l.add(endpoint, routeKind, "Routes", j, e.Routes[j].Name, e.Routes[j].Adoption, &e.Routes[j])
		}
	}
	domains := p.domainIndex()
	for i := range p.SecurityPolicies {
		s := &p.SecurityPolicies[i]
		// Azure takes no policy that covers nothing.
		if resolved := domains.resolvePolicy(*s); len(resolved.Domains)+len(resolved.Endpoints) > 0 || s.Adoption == AdoptAndDelete {
			l.add(profile, policyKind, "SecurityPolicies", i, s.Name, s.Adoption, s)
		}
	}
}
