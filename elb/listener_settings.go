package elb

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/internal/tagging"
	"github.com/interlock/interlock/provider"
)

const (
	// AWS's own default policy still allows TLS 1.0.
	defaultTLSPolicy = "ELBSecurityPolicy-TLS13-1-2-2021-06"
	noALPN           = "None"
)

func (l *Listener) tlsPolicy() string {
	if !l.Protocol.secure() {
		return ""
	}
	return cmp.Or(l.TLSPolicy, defaultTLSPolicy)
}

func (l *liveListener) alpn() string { return unlessDefault(strings.Join(l.AlpnPolicy, ","), noALPN) }

func (l *liveListener) mutualTLS() *MutualTLS {
	m := valueOr(l.MutualAuthentication, types.MutualAuthenticationAttributes{})
	switch aws.ToString(m.Mode) {
	case "passthrough":
		return &MutualTLS{}
	case "verify":
		return &MutualTLS{
			TrustStoreARN: aws.ToString(m.TrustStoreArn), AllowExpired: aws.ToBool(m.IgnoreClientCertificateExpiry),
			AdvertiseAuthorities: m.AdvertiseTrustStoreCaNames == types.AdvertiseTrustStoreCaNamesEnumOn,
		}
	}
	return nil
}

func (m *MutualTLS) text() string {
	switch {
	case m == nil:
		return ""
	case m.TrustStoreARN == "":
		return "pass through"
	}
	text := "verify with " + m.TrustStoreARN
	if m.AllowExpired {
		text += ", allow expired"
	}
	if m.AdvertiseAuthorities {
		text += ", advertise authorities"
	}
	return text
}

// wire keeps the identity filters that the listener has, which a Spec cannot say.
func (m *MutualTLS) wire(live *types.MutualAuthenticationAttributes) *types.MutualAuthenticationAttributes {
	switch {
	case m == nil:
		return &types.MutualAuthenticationAttributes{Mode: new("off")}
	case m.TrustStoreARN == "":
		return &types.MutualAuthenticationAttributes{Mode: new("passthrough")}
	}
	out := &types.MutualAuthenticationAttributes{
		Mode: new("verify"), TrustStoreArn: &m.TrustStoreARN, IgnoreClientCertificateExpiry: &m.AllowExpired, AdvertiseTrustStoreCaNames: types.AdvertiseTrustStoreCaNamesEnumOff,
		ClientCertificateIdentityFilters: valueOr(live, types.MutualAuthenticationAttributes{}).ClientCertificateIdentityFilters,
	}
	if m.AdvertiseAuthorities {
		out.AdvertiseTrustStoreCaNames = types.AdvertiseTrustStoreCaNamesEnumOn
	}
	return out
}

func (l *listener) settingDiffs(certificate provider.Resolved) []provider.Diff {
	have := valueOr(l.live, liveListener{})
	// A policy means nothing on a listener that does not end TLS, whatever is read back there.
	if l.spec.tlsPolicy() == "" && Protocol(have.Protocol) == l.spec.Protocol {
		have.SslPolicy = nil
	}
	return slices.Concat(
		textDiff("Protocol", string(have.Protocol), string(l.spec.Protocol)), certificate.Diff("Certificate", have.certificate()),
		textDiff("TLSPolicy", aws.ToString(have.SslPolicy), l.spec.tlsPolicy()),
		textDiff("ALPN", have.alpn(), string(l.spec.ALPN)), textDiff("MutualTLS", have.mutualTLS().text(), l.spec.MutualTLS.text()))
}

// wire has all that changes, since a field that a modify leaves out keeps its value. The
// exception is a certificate that a later step swaps.
func (l *listener) wire(env provider.Env, actions []types.Action) (*elbv2.ModifyListenerInput, error) {
	in, have := &elbv2.ModifyListenerInput{ListenerArn: &l.arn, DefaultActions: actions}, valueOr(l.live, liveListener{})
	if l.spec.Protocol != GENEVE && !l.tls.swaps {
		in.Protocol = types.ProtocolEnum(l.spec.Protocol)
	}
	if !l.spec.Protocol.secure() {
		return in, nil
	}
	if have.alpn() != string(l.spec.ALPN) {
		in.AlpnPolicy = []string{cmp.Or(string(l.spec.ALPN), noALPN)}
	}
	if have.mutualTLS().text() != l.spec.MutualTLS.text() {
		in.MutualAuthentication = l.spec.MutualTLS.wire(have.MutualAuthentication)
	}
	if in.SslPolicy = new(l.spec.tlsPolicy()); l.tls.swaps {
		return in, nil
	}
	certificate, err := env.Value(l.tls.certificate)
	in.Certificates = wireCertificate(certificate)
	return in, err
}

func (p *planner) modifyListener(ctx context.Context, env provider.Env, l *listener, actions []types.Action) error {
	in, err := l.wire(env, actions)
	if err != nil {
		return err
	}
	return send(ctx, p.client, p.client.elb.ModifyListener, in)
}

func (p *planner) createListener(l *listener, tags tagging.Set) provider.Run {
	c := p.client
	return func(ctx context.Context, env provider.Env) error {
		balancerARN := l.balancer.address.ARN
		existing, err := c.listeners(ctx, balancerARN, notFound...)
		if at := slices.IndexFunc(existing, func(x types.Listener) bool { return cmp.Or(int32Text(x.Port), "0") == strconv.Itoa(l.port) }); at >= 0 {
			err = c.confirmOurs(ctx, aws.ToString(existing[at].ListenerArn), tags)
		}
		if err != nil {
			return err
		}
		in, err := l.wire(env, l.was.wire(env))
		if err != nil {
			return err
		}
		out, err := call(ctx, c, c.elb.CreateListener, &elbv2.CreateListenerInput{
			LoadBalancerArn: &balancerARN, Port: orNil(int32(l.port)), Tags: wireTags(withSecret(tags, env, l.was)),
			Protocol: in.Protocol, DefaultActions: in.DefaultActions, Certificates: in.Certificates, SslPolicy: in.SslPolicy,
			AlpnPolicy: in.AlpnPolicy, MutualAuthentication: in.MutualAuthentication,
		}, attachLag...)
		if err != nil {
			return err
		}
		made, err := only(out.Listeners)
		if err != nil {
			return err
		}
		l.arn = aws.ToString(made.ListenerArn)
		return c.publishOurs(ctx, env, l.arn, tags)
	}
}

// verifying counts a listener among the few of its balancer that may verify clients.
func (p *planner) verifying(l *listener, m *MutualTLS) graph.Facts {
	if m == nil || m.TrustStoreARN == "" {
		return graph.Facts{}
	}
	quota := graph.Quota("listeners that verify clients of " + l.balancer.ID)
	p.limits[quota] = maxVerifyingListeners
	return graph.Facts{Uses: []graph.Use{{Quota: quota, Amount: 1}}}
}
