package elb

import (
	"cmp"
	"fmt"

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
	owners, shared := s.groupOwners(), s.sharedOwners()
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
		} else {
			d.Owner = shared[g.Name]
		}
		// A group is replaced with the balancer that is its target, and must wait with it too.
		for _, b := range s.LoadBalancers {
			if len(g.Targets) == 1 && g.Targets[0].Balancer == b.Name && b.Hold != "" && d.Hold != HoldBeforeShift {
				d.Hold = b.Hold
			}
		}
		declarations = append(declarations, d)
	}
	for i := range s.LoadBalancers {
		declarations = append(declarations, s.declareBalancer(fmt.Sprintf("LoadBalancers[%d]", i), &s.LoadBalancers[i], owners)...)
	}
	return append(declarations, s.declareShared()...), validate(s)
}

func (s *Spec) declareBalancer(path string, b *LoadBalancer, owners map[string]*LoadBalancer) []provider.Declaration {
	// Subnets imply a VPC, but only EC2 could say which.
	vpc := b.VPC
	for _, g := range s.TargetGroups {
		if vpc == "" && owners[g.Name] == b {
			vpc = g.VPC
		}
	}
	declarations := []provider.Declaration{{
		Declared: graph.Declared{
			Key: balancerKey(b.Name), RenamedFrom: b.RenamedFrom, Fixed: b.fixed(vpc), Hold: b.Hold,
			Naming: graph.Naming{Pinned: b.PhysicalName, MaxLength: maxPhysicalName, Reserved: reservedBalancerPrefix},
		},
		Path: path, Protect: b.Protect, Outputs: []provider.Output{arnOutput, dnsNameOutput, zoneOutput},
	}}
	for i, l := range b.Listeners {
		path, key := fmt.Sprintf("%s.Listeners[%d]", path, i), listenerKey(b.Name, l.Port)
		declarations = append(declarations, provider.Declaration{
			Declared: graph.Declared{Key: key, Owner: balancerKey(b.Name)},
			Path:     path, Protect: l.Protect, Outputs: []provider.Output{arnOutput},
			Values: s.inputs(path+".Certificate", l.Certificate), Secrets: l.Default.secrets(path + ".Default"),
		})
		declarations = append(declarations, s.declareContents(path, key, l.ExtraCertificates, l.Rules)...)
	}
	return declarations
}

func (s *Spec) declareContents(path string, listener graph.Key, certificates []provider.Value, rules []Rule) (declarations []provider.Declaration) {
	for i, value := range certificates {
		path := fmt.Sprintf("%s.ExtraCertificates[%d]", path, i)
		declarations = append(declarations, provider.Declaration{
			Declared: graph.Declared{Key: entryKey(listener, s.entryLabel(value)), Owner: listener}, Path: path, Values: s.inputs(path, value),
		})
	}
	for i, r := range rules {
		path := fmt.Sprintf("%s.Rules[%d]", path, i)
		d := provider.Declaration{
			Declared: graph.Declared{Key: ruleKey(listener, r.Name), Owner: listener},
			Path:     path, Protect: r.Protect, Secrets: r.Action.secrets(path + ".Action"),
		}
		if r.RenamedFrom != "" {
			d.RenamedFrom = ruleKey(listener, r.RenamedFrom).Name
		}
		declarations = append(declarations, d)
	}
	return declarations
}

func (a Action) secrets(path string) map[string]provider.Secret {
	if a.secret() == "" {
		return nil
	}
	return map[string]provider.Secret{path + ".OIDC.ClientSecret": a.secret()}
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

// valueOr is what an optional field means.
func valueOr[T any](field *T, unset T) T {
	if field == nil {
		return unset
	}
	return *field
}
