package elb

import (
	"cmp"
	"slices"
)

const genevePort = 6081

func (b *LoadBalancer) kind() BalancerType     { return cmp.Or(b.Type, Application) }
func (b *LoadBalancer) addressing() Addressing { return cmp.Or(b.Addressing, IPv4Only) }

// scheme is empty for a gateway, which has none.
func (b *LoadBalancer) scheme() Scheme {
	if b.kind() == Gateway {
		return ""
	}
	return cmp.Or(b.Scheme, Internal)
}

func (b *LoadBalancer) mappings() []SubnetMapping {
	all := slices.Clone(b.Mappings)
	for _, subnet := range b.Subnets {
		all = append(all, SubnetMapping{Subnet: subnet})
	}
	return all
}

func (g *TargetGroup) targetType() TargetType { return cmp.Or(g.TargetType, IPTargets) }

// secure reports whether a listener of the protocol has certificates.
func (p Protocol) secure() bool { return p == HTTPS || p == TLS }

// balancerType is the one that has listeners and groups of the protocol. A function's group has none.
func (p Protocol) balancerType() BalancerType {
	switch p {
	case HTTP, HTTPS, "":
		return Application
	case GENEVE:
		return Gateway
	}
	return Network
}

// withDefaults fills in the protocols and ports that depend on a balancer's type. All but the
// exported methods of a Spec work on such a copy.
func (s Spec) withDefaults() *Spec {
	s.LoadBalancers, s.TargetGroups = slices.Clone(s.LoadBalancers), slices.Clone(s.TargetGroups)
	for i := range s.LoadBalancers {
		b := &s.LoadBalancers[i]
		b.Listeners = slices.Clone(b.Listeners)
		for j := range b.Listeners {
			l := &b.Listeners[j]
			// Port 443 with no certificate is more likely a slip than plain HTTP, so validation sees it as unset.
			if b.kind() == Application && l.Port == 443 && l.Certificate.IsZero() {
				continue
			}
			l.Protocol = cmp.Or(l.Protocol, b.kind().usualProtocol(!l.Certificate.IsZero()))
		}
	}
	owners := s.groupOwners()
	for i := range s.TargetGroups {
		switch g := &s.TargetGroups[i]; g.TargetType {
		case FunctionTarget:
		case BalancerTarget:
			g.Protocol = cmp.Or(g.Protocol, TCP)
		default:
			if g.Protocol = cmp.Or(g.Protocol, cmp.Or(owners[g.Name], &LoadBalancer{}).kind().usualProtocol(false)); g.Protocol == GENEVE {
				g.Port = cmp.Or(g.Port, genevePort)
			}
		}
	}
	return &s
}

func (t BalancerType) usualProtocol(secure bool) Protocol {
	switch {
	case t == Gateway:
		return GENEVE
	case t == Network && secure:
		return TLS
	case t == Network:
		return TCP
	case secure:
		return HTTPS
	}
	return HTTP
}
