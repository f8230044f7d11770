package frontdoor

import (
	"fmt"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/naming"
	"github.com/interlock/interlock/provider"
)

const (
	maxProfiles  = 500
	maxFirewalls = 100

	// markRoom is kept free in a name for the stack's mark, and successorRoom for a hash as well.
	markRoom      = naming.SuffixLength
	successorRoom = 2 * naming.SuffixLength
)

// Validate returns every problem that can be found without Azure, as [provider.Problems].
func (s Spec) Validate() error { return validate(&s).Err() }

// validator gathers every problem of a Spec.
type validator struct {
	*check.Checker
	spec      *Spec
	firewalls map[string]*Firewall
}

func validate(s *Spec) provider.Problems {
	v := &validator{Checker: check.Into(new(provider.Problems)), spec: s, firewalls: map[string]*Firewall{}}
	for i := range s.Firewalls {
		v.firewalls[strings.ToLower(s.Firewalls[i].Name)] = &s.Firewalls[i]
	}
	for i := range s.Profiles {
		v.profile(fmt.Sprintf("Profiles[%d]", i), &s.Profiles[i])
	}
	for i := range s.Firewalls {
		v.firewall(fmt.Sprintf("Firewalls[%d]", i), &s.Firewalls[i])
	}
	v.AtMost("Profiles", len(s.Profiles), maxProfiles, "profiles", "a subscription", "move some to another subscription")
	v.AtMost("Firewalls", len(s.Firewalls), maxFirewalls, "firewalls", "a subscription", "let several profiles use one firewall")
	return *v.Problems
}

func (v *validator) firewall(path string, f *Firewall) {
	v.Name(path+".Name", "firewalls", f.Name, check.FirewallNames, successorRoom)
	v.ResourceGroup(path+".ResourceGroup", f.ResourceGroup)
	v.Tags(path+".Tags", f.Tags)
	checkFirewall(v.Problems, path, *f, v.spec.tierOf(f))
}
