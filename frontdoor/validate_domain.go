package frontdoor

import (
	"fmt"
	"strings"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/internal/hostname"
)

// maxManagedHost is the length of a certificate's common name.
const maxManagedHost = 64

func (c *profileCheck) secret(path string, s Secret) {
	if c.child(path, secretKind, s.Name, check.LongNames, s.Adoption).deleted {
		return
	}
	c.KeyVaultSecret(path, s.KeyVaultSecretID, s.Version)
}

func (c *profileCheck) domain(path string, d Domain) {
	room, name, scope := 0, d.name(), c.path+string(domainKind)
	if !isPlaceholder(d.Host) || d.Adoption != AdoptAndDelete {
		room = c.adoption(path, domainKind, d.Adoption)
	}
	domain := c.declare(path, domainKind, name, d.Adoption)
	domain.host = hostname.Normal(d.Host)
	c.alias(domainKind, domain.host, domain)

	// Of a domain that is to be deleted, the host matters only if it gives the name.
	hostOK := domain.deleted && d.Name != "" || c.Host(path+".Host", d.Host)
	if hostOK && !domain.deleted {
		hostOK = c.Unique(path+".Host", "hosts", domain.host, "declare it once: a host belongs to one domain of one profile")
	}
	switch {
	case d.Name != "" && c.otherHost(d):
		c.Add(path+".Name", fmt.Sprintf("%q is the host of another domain", name), "use another name, without dots")
	case d.Name != "":
		c.Name(path+".Name", scope, name, check.LongNames, room)
	case !hostOK:
	case len(name) > check.LongNames.Longest-room:
		c.Add(path+".Name", fmt.Sprintf("the name that follows from the host has %d characters", len(name)), fmt.Sprintf("set Name, to at most %d", check.LongNames.Longest-room))
	default:
		c.Unique(path+".Name", scope, name, "set Name: this one follows from the host")
	}
	if domain.deleted {
		return
	}
	c.domains = append(c.domains, domain)
	*c.Problems = append(*c.Problems, d.Records.Check(path+".Records")...)
	if d.Secret != "" {
		c.refer(path+".Secret", secretKind, d.Secret)
	} else if hostOK && len(domain.host) > maxManagedHost && !isPlaceholder(d.Host) {
		c.Add(path+".Host", fmt.Sprintf("the host has %d characters, and a managed certificate allows %d", len(domain.host), maxManagedHost), "set Secret to a certificate of your own, or use a shorter host")
	}
	if d.DNSZoneID != "" {
		c.ResourceID(path+".DNSZoneID", d.DNSZoneID, "Microsoft.Network/dnsZones")
	}
}

// otherHost reports whether a reference to d's name could also mean another domain.
func (c *profileCheck) otherHost(d Domain) bool {
	for _, other := range c.p.Domains {
		if other != d && hostname.Normal(other.Host) == hostname.Normal(d.Name) {
			return true
		}
	}
	return false
}

// listedDomains resolves the Domains and AllDomains of a route or a security policy.
func (c *profileCheck) listedDomains(path string, listed []string, all bool) []*referent {
	found := c.referAll(path+".Domains", domainKind, listed)
	if !all {
		return found
	}
	if len(listed) > 0 {
		c.Add(path+".Domains", "AllDomains is set too", "set one of the two")
	}
	return c.domains
}

func (c *profileCheck) policy(path string, s SecurityPolicy) {
	policy := c.child(path, policyKind, s.Name, check.PolicyNames, s.Adoption)
	if policy.deleted {
		return
	}
	c.policyFirewall(path, s)
	if len(s.Domains)+len(s.Endpoints) == 0 && !s.AllDomains {
		c.Add(path+".Domains", "the policy covers nothing", "set Domains, AllDomains or Endpoints, or drop the policy")
	}
	covered := 0
	cover := func(at string, hosts []*referent) {
		covered += len(hosts)
		for _, host := range hosts {
			if host.policy != nil {
				c.Add(at, fmt.Sprintf("%s is also covered by %s", host.host, host.policy.path), "keep it in one security policy")
			} else {
				host.policy = policy
			}
		}
	}
	cover(domainsField(path, s.AllDomains), c.listedDomains(path, s.Domains, s.AllDomains))
	cover(path+".Endpoints", c.referAll(path+".Endpoints", endpointKind, s.Endpoints))
	c.quota(domainsField(path, s.AllDomains), covered, func(l tierLimit) int { return l.policyCoverage }, "hosts", "a security policy", "split them among policies with the same firewall")
}

func domainsField(path string, all bool) string {
	if all {
		return path + ".AllDomains"
	}
	return path + ".Domains"
}

func (c *profileCheck) policyFirewall(path string, s SecurityPolicy) {
	const fix = "set Firewall to one of the Spec's, or FirewallID to an existing one"
	switch f := c.firewalls[strings.ToLower(s.Firewall)]; {
	case s.Firewall != "" && s.FirewallID != "":
		c.Add(path+".FirewallID", "Firewall is set too", fix)
	case s.FirewallID != "":
		c.FirewallID(path+".FirewallID", s.FirewallID)
	case s.Firewall == "":
		c.Add(path+".Firewall", "the policy has no firewall", fix)
	case f == nil:
		c.Add(path+".Firewall", fmt.Sprintf("the Spec declares no firewall %q", s.Firewall), fix)
	default:
		if tier := c.spec.tierOf(f); tier != c.tier && tierLimits[tier].objects > 0 && tierLimits[c.tier].objects > 0 {
			c.Add(path+".Firewall", fmt.Sprintf("firewall %q is %s, and the profile is %s", f.Name, tier, c.tier), "give both the same Tier, or declare a firewall for each tier")
		}
	}
}
