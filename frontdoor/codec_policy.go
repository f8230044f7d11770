package frontdoor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/frontdoor/internal/val"
)

// normal folds FirewallID into Firewall.
func (s SecurityPolicy) normal() SecurityPolicy {
	return SecurityPolicy{
		Firewall: strings.ToLower(cmp.Or(s.Firewall, s.FirewallID)),
		Domains:  val.LowerSet(s.Domains), AllDomains: s.AllDomains, Endpoints: val.LowerSet(s.Endpoints),
	}
}

// resolvePolicy returns the normal form in the shape that readSecurityPolicy gives, where
// Domains holds names.
func (x domainIndex) resolvePolicy(s SecurityPolicy) SecurityPolicy {
	s.Domains, s.AllDomains = x.resolve(s.Domains, s.AllDomains), false
	return s.normal()
}

func (s SecurityPolicy) wire(l links) armcdn.SecurityPolicy {
	return armcdn.SecurityPolicy{Properties: &armcdn.SecurityPolicyProperties{Parameters: &armcdn.SecurityPolicyWebApplicationFirewallParameters{
		Type:      new(armcdn.SecurityPolicyTypeWebApplicationFirewall),
		WafPolicy: wireLink(l, firewallKind, s.Firewall),
		Associations: []*armcdn.SecurityPolicyWebApplicationFirewallAssociation{{
			Domains:         slices.Concat(wireHostLinks(l, domainKind, s.Domains), wireHostLinks(l, endpointKind, s.Endpoints)),
			PatternsToMatch: []*string{new(everyPath)}, // the only one allowed
		}},
	}}}
}

func readSecurityPolicy(document []byte, l links) (SecurityPolicy, error) {
	model, err := decodeModel[armcdn.SecurityPolicy](policyKind, document)
	if err != nil {
		return SecurityPolicy{}, err
	}
	p, ok := val.OrZero(model.Properties).Parameters.(*armcdn.SecurityPolicyWebApplicationFirewallParameters)
	if !ok {
		return SecurityPolicy{}, fmt.Errorf("security policy %q is not for a web application firewall", val.OrZero(model.Name))
	}
	s := SecurityPolicy{Firewall: readLink(l, firewallKind, p.WafPolicy)}
	for _, association := range p.Associations {
		// One list holds both domains and endpoints.
		for _, host := range val.OrZero(association).Domains {
			id := val.OrZero(val.OrZero(host).ID)
			switch segments := strings.Split(id, "/"); {
			case len(segments) > 1 && strings.EqualFold(segments[len(segments)-2], "afdEndpoints"):
				s.Endpoints = append(s.Endpoints, l.label(endpointKind, id))
			case id != "":
				s.Domains = append(s.Domains, l.label(domainKind, id))
			}
		}
	}
	return s.normal(), nil
}
