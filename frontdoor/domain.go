package frontdoor

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/interlock/interlock/graph"
)

var (
	domainCodec = codec[Domain]{readDomain, func(d Domain, l links) json.Marshaler { return d.wire(l) }}
	secretCodec = codec[Secret]{readSecret, func(s Secret, l links) json.Marshaler { return s.wire(l) }}
)

func (d Domain) fixed() []graph.Field { return []graph.Field{{Name: "Host", Value: d.Host}} }

// fixed is every setting of a secret, since Azure cannot update one.
func (s Secret) fixed() []graph.Field {
	return []graph.Field{{Name: "KeyVaultSecretID", Value: s.KeyVaultSecretID}, {Name: "Version", Value: s.Version}}
}

func (*Domain) describe(p *planner, n *node) {
	facts := func(d Domain) graph.Facts {
		// A host belongs to one domain of one profile.
		return holds("the host "+d.Host+" in provider "+p.options.Name, n.ID).With(needsOf((*node).exists, n.site.findAll(secretKind, d.Secret)...))
	}
	if n.placeholder() {
		p.describePlaceholder(n, facts)
		return
	}
	if v := n.site.validations[n]; v != nil {
		v.describe(p, facts)
		p.describeValidation(v)
		p.askForAddress(v)
		return
	}
	changeOf(p, n, domainCodec, nil).describe(p, facts)
	if step := n.step(); step != nil {
		step.Facts = step.With(p.clientsGone(n.site, n))
		n.Live = n.Live.With(needsOf((*node).exists, n.site.secretsServing(n)...))
	}
}

func (spec *Secret) describe(p *planner, n *node) {
	changeOf(p, n, secretCodec, func() Secret { return spec.normal() }).describe(p, func(Secret) graph.Facts { return graph.Facts{} })
	for _, domain := range n.site.all(domainKind) {
		if v := n.site.validations[domain]; n.retiring() && v != nil && v.due && slices.Contains(n.site.secretsServing(domain), n) {
			n.step().Facts = n.step().With(needsOf((*node).approved, domain))
		}
	}
}

// host is what clients ask a domain or an endpoint for. It is empty for an endpoint that does not exist yet.
func (n *node) host() string {
	if n.live != nil {
		return strings.ToLower(n.live.Properties.HostName)
	}
	if d, ok := n.declared.settings.(*Domain); ok {
		return d.normal().Host
	}
	return ""
}

// hostWanted reports whether a retiring domain's host goes to another domain, which must wait for it to be gone.
func (p *planner) hostWanted(old *node) bool {
	return old.retiring() && p.sharesHost(old, func(n *node) bool { return n.live == nil })
}

// awaitsHost reports whether a domain is such a successor. It is not if the old one is being deleted
// already, since then no route or policy has to let go before it can be made.
func (p *planner) awaitsHost(n *node) bool {
	return n.live == nil && p.sharesHost(n, func(old *node) bool { return old.retiring() && !old.live.in("Deleting") })
}

func (p *planner) sharesHost(domain *node, with func(*node) bool) bool {
	return domain.kind == domainKind && slices.ContainsFunc(p.domains[domain.host()], with)
}
