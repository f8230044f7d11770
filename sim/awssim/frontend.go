package awssim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock/sim"
)

// A frontend is how a listener takes connections. That of a gateway is zero.
type frontend struct {
	port                int
	protocol            sim.Protocol
	certificate, policy string
	alpn                string // as it was sent, so "None" or empty for none
	mutual              MutualTLS
}

const defaultPolicy = "ELBSecurityPolicy-2016-08"

// policies lists security policies without their common prefix.
var policies = strings.Fields(`
	2015-05 2016-08 TLS-1-0-2015-04 TLS-1-1-2017-01 TLS-1-2-2017-01 TLS-1-2-Ext-2018-06
	FS-2018-06 FS-1-1-2019-08 FS-1-2-2019-08 FS-1-2-Res-2019-08 FS-1-2-Res-2020-10
	TLS13-1-0-2021-06 TLS13-1-1-2021-06 TLS13-1-2-2021-06 TLS13-1-3-2021-06
	TLS13-1-2-Res-2021-06 TLS13-1-2-Ext1-2021-06 TLS13-1-2-Ext2-2021-06
	TLS13-1-0-FIPS-2023-04 TLS13-1-1-FIPS-2023-04 TLS13-1-2-FIPS-2023-04 TLS13-1-3-FIPS-2023-04
	TLS13-1-2-Res-FIPS-2023-04 TLS13-1-2-Ext0-FIPS-2023-04 TLS13-1-2-Ext1-FIPS-2023-04 TLS13-1-2-Ext2-FIPS-2023-04
	TLS13-1-0-PQ-2025-09 TLS13-1-2-PQ-2025-09 TLS13-1-3-PQ-2025-09
	TLS13-1-2-Res-PQ-2025-09 TLS13-1-2-Ext1-PQ-2025-09 TLS13-1-2-Ext2-PQ-2025-09`)

type wireListenerSettings struct {
	Port                 *int
	Protocol             sim.Protocol
	SslPolicy            string
	Certificates         []wireCertificate
	AlpnPolicy           []string
	MutualAuthentication *mutualAuthentication
	DefaultActions       []wireAction
}

type wireCertificate struct {
	CertificateArn string
	IsDefault      *bool
}

// parseFrontend returns fe with the fields that the request gives. It passes a
// certificate that is merely too new, which counts only if nothing else is wrong.
func (c *Cloud) parseFrontend(b *balancer, in wireListenerSettings, fe frontend) (frontend, *failure) {
	fe.port, fe.protocol = valueOr(in.Port, fe.port), cmp.Or(in.Protocol, fe.protocol)
	var f *failure
	if b.family != gwlb {
		f = cmp.Or(checkRange("Port", fe.port, 1, 65535), checkOneOf("Listener protocol", fe.protocol, b.family.protocols...))
	} else if in.Port != nil || in.Protocol != noProtocol {
		f = invalid("A port or protocol cannot be specified for gateway listeners")
	}
	switch {
	case f != nil:
		return fe, f
	case len(in.AlpnPolicy) > 0 && fe.protocol != sim.TLS:
		return fe, invalid("An ALPN policy can be specified only for TLS listeners")
	case endsTLS(fe.protocol):
		return c.parseHandshake(in, fe)
	case len(in.Certificates) > 0 || in.SslPolicy != "" || in.MutualAuthentication != nil:
		return fe, invalid("A certificate, security policy or mutual authentication cannot be specified for %s listeners", cmp.Or(fe.protocol, "gateway"))
	}
	return frontend{port: fe.port, protocol: fe.protocol}, nil
}

var alpnPolicies = []string{"HTTP1Only", "HTTP2Only", "HTTP2Optional", "HTTP2Preferred", "None"}

func (c *Cloud) parseHandshake(in wireListenerSettings, fe frontend) (_ frontend, f *failure) {
	if len(in.Certificates) > 1 {
		return fe, refuse("TooManyCertificates", "Only one default certificate can be specified")
	}
	for _, cert := range in.Certificates {
		if f := c.checkCertificate(cert); f != nil && f.refusal == Rejected {
			return fe, f
		}
		fe.certificate = cert.CertificateArn
	}
	fe.policy = cmp.Or(in.SslPolicy, fe.policy)
	policy, prefixed := strings.CutPrefix(fe.policy, "ELBSecurityPolicy-")
	switch {
	case fe.certificate == "":
		return fe, invalid("A certificate must be specified for %s listeners", fe.protocol) // reported, for HTTPS
	case fe.policy == "":
		return fe, invalid("A security policy must be specified when a listener changes to %s", fe.protocol)
	case !prefixed || !slices.Contains(policies, policy):
		return fe, refuse("SSLPolicyNotFound", "SSL policy '%s' not found", fe.policy)
	case len(in.AlpnPolicy) > 1:
		return fe, invalid("Only one ALPN policy can be specified")
	}
	for _, fe.alpn = range in.AlpnPolicy {
		if !slices.Contains(alpnPolicies, fe.alpn) {
			return fe, refuse("ALPNPolicyNotFound", "ALPN policy '%s' not found", fe.alpn)
		}
	}
	if in.MutualAuthentication != nil {
		fe.mutual, f = c.parseMutualTLS(*in.MutualAuthentication, fe.protocol)
	}
	return fe, f
}
