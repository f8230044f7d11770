package elb

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/provider"
)

func (im *importer) unfitListener(l *liveListener) string {
	mode := aws.ToString(valueOr(l.MutualAuthentication, types.MutualAuthenticationAttributes{}).Mode)
	if l.mutualTLS() == nil && unlessDefault(mode, "off") != "" {
		return fmt.Sprintf("a Spec cannot have mutual TLS in the mode %q", mode)
	}
	return im.unfitAction(readAction(l.DefaultActions, im.groupAt))
}

func (im *importer) listener(path string, b *liveBalancer, l *liveListener) Listener {
	im.paths[path] = l.arn
	out := Listener{
		Port: l.port(), Protocol: Protocol(l.Protocol), ALPN: ALPNPolicy(l.alpn()), MutualTLS: l.mutualTLS(),
		Default: im.action(&l.resource, b, readAction(l.DefaultActions, im.groupAt)), Tags: im.tagsOf(&l.resource, b), Adopt: true, Protect: l.protected(),
	}
	if out.Protocol.hasIdleTimeout() {
		out.IdleTimeout = l.attributes.unusualSeconds(tcpIdleAttribute)
	}
	out.Attributes = im.attributesOf(&l.resource, out.attributes())
	if out.Protocol.secure() {
		out.Certificate, out.TLSPolicy = im.certificateValue(l.certificate()), unlessUsual(aws.ToString(l.SslPolicy), defaultTLSPolicy)
		out.ExtraCertificates = im.extraCertificates(l)
	} else if len(l.extras) > 0 {
		im.omit(&l.resource, fmt.Sprintf("it ends no TLS, and still lists the certificates %q", l.extras), "an apply takes them off, which changes no traffic but is a Takeover")
	}
	if m := l.MutualAuthentication; m != nil && len(m.ClientCertificateIdentityFilters) > 0 {
		im.omit(&l.resource, "a Spec cannot have its filters on the identities of clients", keptUntilReplaced)
	}
	// Plain HTTP on port 443 must be said.
	if b.kind() != Application || out.Port != 443 || out.Protocol.secure() {
		out.Protocol = unlessUsual(out.Protocol, b.kind().usualProtocol(out.Protocol.secure()))
	}
	rules := keeping(im, l.rules, func(r *liveRule) string { return im.unfitRule(b, l, r) })
	nameAll(im, rules, (*liveRule).readableName)
	for i, r := range rules {
		im.paths[fmt.Sprintf("%s.Rules[%d]", path, i)] = r.arn
		out.Rules = append(out.Rules, im.rule(b, r))
	}
	return out
}

func (im *importer) certificateValue(arn string) provider.Value {
	if name := im.names[arn]; name != "" {
		return ManagedCertificate(name)
	}
	return ExistingCertificate(arn)
}

// extraCertificates leaves out those of the listener's guests, which a plan leaves on it.
func (im *importer) extraCertificates(l *liveListener) (values []provider.Value) {
	for _, arn := range l.extras {
		at := slices.IndexFunc(im.certificates, func(c *liveCertificate) bool { return c.arn == arn && unlessDefault(c.stack(), l.stack()) != "" })
		if at >= 0 {
			im.omit(&l.resource, fmt.Sprintf("its certificate %s belongs to %s", arn, im.certificates[at].tags.Owner()), "it is not in ExtraCertificates, and any other stack leaves it on the listener")
			continue
		}
		values = append(values, im.certificateValue(arn))
	}
	slices.SortFunc(values, func(a, b provider.Value) int { return cmp.Compare(a.String(), b.String()) })
	return values
}

func (r *liveRule) isWarmUp() bool { return r.tags[warmsTag] != "" }

func (im *importer) ruleAction(r *liveRule) action {
	return readAction(r.actions, im.groupAt).withLiveRewrites(r.transforms)
}

func (im *importer) unfitRule(b *liveBalancer, l *liveListener, r *liveRule) string {
	switch {
	case r.isWarmUp():
		return "the rule only has a group's targets checked, and no request matches it"
	case !slices.Contains([]string{"", l.stack(), b.stack()}, r.stack()):
		return r.tags.Owner() + " has put the rule on a listener that it shares"
	case len(r.match.others) > 0:
		return fmt.Sprintf("a Spec cannot have its conditions %q", r.match.others)
	}
	return im.unfitAction(im.ruleAction(r))
}

func (im *importer) rule(b *liveBalancer, r *liveRule) Rule {
	m, a := r.match, im.ruleAction(r)
	return Rule{
		Name: im.names[r.arn], Hosts: m.hosts, Paths: m.paths, HostRegex: m.hostRegex.texts, PathRegex: m.pathRegex.texts,
		Methods: m.methods, Headers: m.headers, Query: m.query, SourceIPs: textsOf(m.sources, netip.Prefix.String), SourceFamily: m.family,
		Action: im.action(&r.resource, b, a), RewriteHost: a.rewrites.host, RewriteURL: a.rewrites.url,
		Priority: r.priority, Tags: im.tagsOf(&r.resource, b), Adopt: true, Protect: r.protected(),
	}
}
