package awssim_test

import (
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim/awssim"
)

type mutual = types.MutualAuthenticationAttributes

func (f *fixture) verify(filters ...types.ClientCertificateIdentityFilter) *mutual {
	return &mutual{Mode: new("verify"), TrustStoreArn: new(f.cloud.AddTrustStore("clients")), ClientCertificateIdentityFilters: filters}
}

func withMutual(m *mutual) func(*listenerIn) {
	return func(in *listenerIn) { in.MutualAuthentication = m }
}

func uriFilter(value string) types.ClientCertificateIdentityFilter {
	return types.ClientCertificateIdentityFilter{Action: "accept", Field: "san-uri", MatchType: "exact", Value: &value}
}

func TestMutualTLSStaysUntilTurnedOff(t *testing.T) {
	inCloud(t, nil, func(f *fixture) {
		edge, m := f.edge(), f.verify(uriFilter("spiffe://b"), uriFilter("spiffe://a"))
		m.IgnoreClientCertificateExpiry, m.AdvertiseTrustStoreCaNames = new(true), "on"
		l := must(f.listen(edge, "TLS", forward(f.flowGroup("g", "TCP")), withMutual(m)))
		modify := func(m *mutual) *mutual {
			return must(f.ModifyListener(f.ctx, &elbv2.ModifyListenerInput{ListenerArn: l, MutualAuthentication: m})).Listeners[0].MutualAuthentication
		}
		f.resembles("kept", modify(nil), m, "")
		equal(f, "held", f.held(edge).Listeners[0].MutualTLS, awssim.MutualTLS{
			Mode: "verify", TrustStore: *m.TrustStoreArn, IgnoreExpiry: true, AdvertiseCANames: true,
			IdentityFilters: []awssim.IdentityFilter{{"accept", "san-uri", "exact", "spiffe://a"}, {"accept", "san-uri", "exact", "spiffe://b"}},
		})
		equal(f, "off", modify(&mutual{Mode: new("off")}), nil)
	})
}

func TestTwoListenersCanVerify(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		first := must(f.listen(f.web, "HTTPS", fixed("200"), withMutual(f.verify()), onPort(1)))
		must(f.listen(f.web, "HTTPS", fixed("200"), withMutual(f.verify()), onPort(2)))
		must(f.listen(f.web, "HTTPS", fixed("200"), withMutual(&mutual{Mode: new("passthrough")}), onPort(3)))
		must(f.ModifyListener(f.ctx, &elbv2.ModifyListenerInput{ListenerArn: first, MutualAuthentication: f.verify()}))
		f.refused(errOf(f.listen(f.web, "HTTPS", fixed("200"), withMutual(f.verify()))), "InvalidConfigurationRequest: at most 2", awssim.Rejected)
	})
}

func TestMutualTLSRefusals(t *testing.T) {
	try := func(protocol types.ProtocolEnum, edit func(*mutual), filters ...types.ClientCertificateIdentityFilter) func(*fixture) error {
		return func(f *fixture) error {
			b, a, m := f.web, fixed("200"), f.verify(filters...)
			if edit(m); protocol == "TLS" {
				b, a = f.edge(), forward(f.flowGroup("g", "TCP"))
			}
			return errOf(f.listen(b, protocol, a, withMutual(m)))
		}
	}
	asIs := func(*mutual) {}
	runRefusals(t, []refusal{
		{"no trust store", "ValidationError: trust store", try("HTTPS", func(m *mutual) { m.TrustStoreArn = nil })},
		{"unknown trust store", "TrustStoreNotFound", try("HTTPS", func(m *mutual) { m.TrustStoreArn = absent(m.TrustStoreArn) })},
		{"trust store while off", "ValidationError: no other", try("HTTPS", func(m *mutual) { m.Mode = nil })},
		{"passthrough on TLS", "ValidationError: 'off, verify'", try("TLS", func(m *mutual) { *m = mutual{Mode: new("passthrough")} })},
		{"filter on HTTPS", "ValidationError: only for TLS", try("HTTPS", asIs, uriFilter("a:b"))},
		{"no URI", "ValidationError: identity filter", try("TLS", asIs, uriFilter("a"))},
	})
}
