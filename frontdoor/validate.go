package frontdoor

import (
	"fmt"
	"strings"

	"github.com/interlock/interlock/provider"
)

const (
	maxProfiles  = 500
	maxFirewalls = 100
)

// Validate returns every problem that can be found without Azure, as [provider.Problems].
func (s Spec) Validate() error { return validate(&s).Err() }

// validator gathers every problem of a Spec.
type validator struct {
	problems  provider.Problems
	spec      *Spec
	firewalls map[string]*Firewall
	// seen maps a lower-case value, within its scope, to the field that first had it.
	seen map[[2]string]string
}

func validate(s *Spec) provider.Problems {
	v := &validator{spec: s, firewalls: map[string]*Firewall{}, seen: map[[2]string]string{}}
	for i := range s.Firewalls {
		v.firewalls[strings.ToLower(s.Firewalls[i].Name)] = &s.Firewalls[i]
	}
	for i := range s.Profiles {
		v.profile(fmt.Sprintf("Profiles[%d]", i), &s.Profiles[i])
	}
	for i := range s.Firewalls {
		v.firewall(fmt.Sprintf("Firewalls[%d]", i), &s.Firewalls[i])
	}
	v.atMost("Profiles", len(s.Profiles), maxProfiles, "profiles", "a subscription", "move some to another subscription")
	v.atMost("Firewalls", len(s.Firewalls), maxFirewalls, "firewalls", "a subscription", "let several profiles use one firewall")
	return v.problems
}

func (v *validator) firewall(path string, f *Firewall) {
	v.name(path+".Name", "firewalls", f.Name, firewallNames, successorRoom)
	v.resourceGroup(path+".ResourceGroup", f.ResourceGroup)
	v.tags(path+".Tags", f.Tags)
	checkFirewall(&v.problems, path, *f, v.spec.tierOf(f))
}
