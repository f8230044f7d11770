package awssim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/interlock/interlock/sim"
)

// An Inventory is everything that the API has been told, with no lag, shuffling
// or health. It shares no memory with the cloud.
//
// Objects refer to each other by nesting and by name, so two clouds that hold
// the same things differ at most in DNSName and in the fields that hold ARNs.
type Inventory struct {
	Balancers    []Balancer    // by name
	Groups       []Group       // by name
	Certificates []Certificate // by domains, then by age
}

// A Certificate is a certificate in an [Inventory].
type Certificate struct {
	ARN, Status  string
	KeyAlgorithm string   // as requests spell it: RSA_2048
	Imported     bool     // made by [Cloud.AddCertificate]
	Domains      []string // sorted
	Tags         map[string]string
}

// A Balancer is a load balancer in an [Inventory].
type Balancer struct {
	Name, ARN                  string
	Type                       string // application, network or gateway
	DNSName                    string // for a gateway, which has none, its name in the world: the ARN in lower case
	Scheme, VPC, IPAddressType string
	State                      BalancerState
	Subnets, SecurityGroups    []string  // sorted
	Mappings                   []Mapping // one for each subnet, in their order
	Attributes, Tags           map[string]string
	Listeners                  []Listener // by port
}

// A Listener is a listener in an [Inventory].
type Listener struct {
	ARN                    string
	Port                   int // zero on a gateway, like Protocol
	Protocol               sim.Protocol
	Certificate, SSLPolicy string
	ExtraCertificates      []string // the ARNs in its SNI list, sorted
	ALPN                   string   // empty for None
	MutualTLS              MutualTLS
	Default                Action
	Attributes, Tags       map[string]string
	Rules                  []Rule // by priority, without the default rule
}

// A Rule is a listener rule in an [Inventory].
type Rule struct {
	ARN        string
	Priority   int
	Conditions []Condition // sorted
	Action     Action
	Tags       map[string]string
}

// A Group is a target group in an [Inventory].
type Group struct {
	GroupSettings
	ARN              string
	Balancer         string // the name of the one that forwards to it, if any
	HealthCheck      HealthCheck
	Attributes, Tags map[string]string
	Targets          []Target // sorted, without draining ones
}

// Inventory returns a snapshot of the cloud.
func (c *Cloud) Inventory() Inventory {
	var inv Inventory
	c.engine.Do(func() {
		for _, b := range c.balancers {
			inv.Balancers = append(inv.Balancers, b.snapshot())
		}
		for _, g := range c.groups {
			inv.Groups = append(inv.Groups, g.snapshot())
		}
		for _, cert := range slices.SortedFunc(maps.Values(c.certificates), compareCertificates) {
			if !cert.deleted {
				inv.Certificates = append(inv.Certificates, Certificate{
					ARN: cert.arn, Status: c.statusOf(cert), KeyAlgorithm: cert.key, Imported: cert.imported,
					Domains: sortedSet(cert.domains), Tags: maps.Clone(cert.tags),
				})
			}
		}
	})
	slices.SortFunc(inv.Balancers, func(a, b Balancer) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(inv.Groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	return inv
}

func compareCertificates(a, b *certificate) int {
	return cmp.Or(slices.Compare(sortedSet(a.domains), sortedSet(b.domains)), a.created.Compare(b.created), cmp.Compare(a.arn, b.arn))
}

func (b *balancer) snapshot() Balancer {
	s := Balancer{
		Name: b.name, ARN: b.arn, Type: b.family.name, DNSName: b.dnsName,
		Scheme: b.scheme, VPC: b.vpc, IPAddressType: b.addressType, State: b.state,
		Subnets:  mapped(b.mappings, func(m Mapping) string { return m.Subnet }),
		Mappings: slices.Clone(b.mappings), SecurityGroups: slices.Clone(b.securityGroups),
		Attributes: maps.Clone(b.attributes), Tags: maps.Clone(b.tags),
	}
	for _, l := range b.listeners {
		s.Listeners = append(s.Listeners, l.snapshot())
	}
	slices.SortFunc(s.Listeners, func(a, b Listener) int { return cmp.Compare(a.Port, b.Port) })
	return s
}

func (l *listener) snapshot() Listener {
	s := Listener{
		ARN: l.arn, Port: l.port, Protocol: l.protocol, Certificate: l.certificate, SSLPolicy: l.policy,
		ExtraCertificates: slices.Clone(l.extras), Default: l.fallback.action.snapshot(), Tags: maps.Clone(l.tags),
		MutualTLS: l.mutual, Attributes: maps.Clone(l.attributes),
	}
	s.MutualTLS.IdentityFilters = slices.Clone(l.mutual.IdentityFilters)
	if l.alpn != "None" {
		s.ALPN = l.alpn
	}
	for _, r := range l.rules {
		conditions := mapped(r.conditions, func(cond Condition) Condition {
			cond.Values, cond.Query = slices.Clone(cond.Values), slices.Clone(cond.Query)
			return cond
		})
		s.Rules = append(s.Rules, Rule{r.arn, r.priority, conditions, r.action.snapshot(), maps.Clone(r.tags)})
	}
	return s
}

func (a *action) snapshot() Action {
	s := a.Action
	s.Groups = slices.Clone(s.Groups)
	return s
}

func (g *group) snapshot() Group {
	s := Group{
		GroupSettings: g.GroupSettings, ARN: g.arn, HealthCheck: g.check,
		Attributes: maps.Clone(g.attributes), Tags: maps.Clone(g.tags),
	}
	if g.holder != nil {
		s.Balancer = g.holder.name
	}
	for _, t := range g.registered {
		s.Targets = append(s.Targets, t.Target)
	}
	slices.SortFunc(s.Targets, func(a, b Target) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Port, b.Port)) })
	return s
}
