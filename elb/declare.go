package elb

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const maxPhysicalName = 32

// Validate returns every problem in the Spec as [provider.Problems]. It needs no credentials.
func (s Spec) Validate() error { return validate(s.withDefaults()).Err() }

// Declare implements [provider.Spec].
func (s Spec) Declare() ([]provider.Declaration, provider.Problems) {
	return s.withDefaults().declare()
}

func (s *Spec) declare() ([]provider.Declaration, provider.Problems) {
	owners := s.groupOwners()
	var declarations []provider.Declaration
	for i := range s.Certificates {
		c := &s.Certificates[i]
		declarations = append(declarations, provider.Declaration{
			Declared: graph.Declared{Key: certificateKey(c.Name), RenamedFrom: c.RenamedFrom, Fixed: c.fixed(), Naming: graph.Naming{MaxLength: maxPhysicalName}},
			Path:     fmt.Sprintf("Certificates[%d]", i), Protect: c.Protect, Outputs: []provider.Output{arnOutput},
		})
	}
	for i := range s.TargetGroups {
		g := &s.TargetGroups[i]
		d := provider.Declaration{
			Declared: graph.Declared{
				Key: groupKey(g.Name), RenamedFrom: g.RenamedFrom, Fixed: g.fixed(), Hold: g.Hold,
				Naming: graph.Naming{Pinned: g.PhysicalName, MaxLength: maxPhysicalName},
			},
			Path: fmt.Sprintf("TargetGroups[%d]", i), Protect: g.Protect, Outputs: []provider.Output{arnOutput},
		}
		if owner := owners[g.Name]; owner != nil {
			d.Owner = balancerKey(owner.Name)
		}
		declarations = append(declarations, d)
	}
	for i := range s.LoadBalancers {
		declarations = append(declarations, s.declareBalancer(fmt.Sprintf("LoadBalancers[%d]", i), &s.LoadBalancers[i], owners)...)
	}
	return declarations, validate(s)
}

func (s *Spec) declareBalancer(path string, b *LoadBalancer, owners map[string]*LoadBalancer) []provider.Declaration {
	// Subnets imply a VPC, but only EC2 could say which.
	vpc := b.VPC
	for _, g := range s.TargetGroups {
		if vpc == "" && owners[g.Name] == b {
			vpc = g.VPC
		}
	}
	fixed := []graph.Field{{Name: "Scheme", Value: string(b.scheme())}, {Name: "Type"}}
	if vpc != "" {
		fixed = append(fixed, graph.Field{Name: "VPC", Value: vpc})
	}
	declarations := []provider.Declaration{{
		Declared: graph.Declared{
			Key: balancerKey(b.Name), RenamedFrom: b.RenamedFrom, Fixed: fixed, Hold: b.Hold,
			Naming: graph.Naming{Pinned: b.PhysicalName, MaxLength: maxPhysicalName, Reserved: reservedBalancerPrefix},
		},
		Path: path, Protect: b.Protect, Outputs: []provider.Output{arnOutput, dnsNameOutput, zoneOutput},
	}}
	for i, l := range b.Listeners {
		path, key := fmt.Sprintf("%s.Listeners[%d]", path, i), listenerKey(b.Name, l.Port)
		declarations = append(declarations, provider.Declaration{
			Declared: graph.Declared{Key: key, Owner: balancerKey(b.Name)},
			Path:     path, Protect: l.Protect, Outputs: []provider.Output{arnOutput},
			Values: s.inputs(path+".Certificate", l.Certificate),
		})
		for j, value := range l.ExtraCertificates {
			path := fmt.Sprintf("%s.ExtraCertificates[%d]", path, j)
			declarations = append(declarations, provider.Declaration{
				Declared: graph.Declared{Key: entryKey(key, s.entryLabel(value)), Owner: key}, Path: path, Values: s.inputs(path, value),
			})
		}
		for j, r := range l.Rules {
			d := provider.Declaration{
				Declared: graph.Declared{Key: ruleKey(key, r.Name), Owner: key},
				Path:     fmt.Sprintf("%s.Rules[%d]", path, j), Protect: r.Protect,
			}
			if r.RenamedFrom != "" {
				d.RenamedFrom = ruleKey(key, r.RenamedFrom).Name
			}
			declarations = append(declarations, d)
		}
	}
	return declarations
}

// groupOwners maps each group's name to the first balancer that forwards to it.
func (s *Spec) groupOwners() map[string]*LoadBalancer {
	owners := map[string]*LoadBalancer{}
	note := func(b *LoadBalancer, a Action) {
		if a.Forward != nil {
			for _, share := range a.Forward.Groups {
				owners[share.Group] = cmp.Or(owners[share.Group], b)
			}
		}
	}
	for i := range s.LoadBalancers {
		b := &s.LoadBalancers[i]
		for _, l := range b.Listeners {
			note(b, l.Default)
			for _, r := range l.Rules {
				note(b, r.Action)
			}
		}
	}
	return owners
}

// fixed lists a group's immutable fields. Those that a Spec cannot say yet are
// empty, which stands for the service's default.
func (g *TargetGroup) fixed() []graph.Field {
	return []graph.Field{
		{Name: "VPC", Value: g.VPC},
		{Name: "Port", Value: strconv.Itoa(g.Port)},
		{Name: "Protocol", Value: string(g.Protocol)},
		{Name: "TargetType", Value: string(g.targetType())},
		{Name: "ProtocolVersion"},
		{Name: "IPAddressType"},
	}
}

// valueOr is what an optional field means.
func valueOr[T any](field *T, unset T) T {
	if field == nil {
		return unset
	}
	return *field
}
