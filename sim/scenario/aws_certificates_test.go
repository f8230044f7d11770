package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/acm"
	acmtypes "github.com/aws/aws-sdk-go-v2/service/acm/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/retry"
	"github.com/interlock/interlock/sim/awssim"
)

// secure has a managed certificate for each host, of which the first is the default.
func secure(s elb.Spec, hosts ...string) elb.Spec {
	l := &s.LoadBalancers[0].Listeners[0]
	for _, host := range hosts {
		s.Certificates = append(s.Certificates, elb.Certificate{Name: host[:1], Hosts: []string{host}})
		l.ExtraCertificates = append(l.ExtraCertificates, elb.ManagedCertificate(host[:1]))
	}
	l.Port, l.Certificate, l.ExtraCertificates = 443, l.ExtraCertificates[0], l.ExtraCertificates[1:]
	return s
}

func request(ctx context.Context, env *Env) (*string, error) {
	out, err := acm.NewFromConfig(env.AWS.Config()).RequestCertificate(ctx, &acm.RequestCertificateInput{
		DomainName: new("extra.example.com"), ValidationMethod: acmtypes.ValidationMethodDns,
	})
	if err != nil {
		return nil, err
	}
	return out.CertificateArn, nil
}

func TestEachCheckOfCertificatesCanFail(t *testing.T) {
	const a, b = "a.example.com", "b.example.com"
	move := func() Scenario { return Scenario{Before: secure(shop(1), a, b), After: secure(shop(2), a, b)} }
	dropExtra := func(ctx context.Context, env *Env) error {
		l := env.AWS.Inventory().Balancers[0].Listeners[0]
		_, err := elbv2.NewFromConfig(env.AWS.Config()).RemoveListenerCertificates(ctx, &elbv2.RemoveListenerCertificatesInput{
			ListenerArn: &l.ARN, Certificates: []types.Certificate{{CertificateArn: &env.AWS.Inventory().Certificates[1].ARN}},
		})
		return err
	}
	expectFailures(t, map[string]failing{
		"an orphan": {
			Scenario{Before: secure(shop(1), a, b), After: secure(shop(1), a), Wrap: skippingKind("certificate")},
			"end state: unwanted certificate b for [b.example.com]",
		},
		"one without the stack's tag": {
			during(move(), func(ctx context.Context, env *Env) error { _, err := request(ctx, env); return err }),
			"left without the stack's tag",
		},
		"a listener that lacks one":  {during(move(), dropExtra), "end state: missing listener web:443"},
		"a name that is not covered": {during(move(), dropExtra), "traffic:"},
		"a second request after a stop": {func() Scenario {
			var env *Env
			s := Scenario{Before: secure(shop(1), a), After: secure(shop(1), a, b), Drift: func(e *Env) error { env = e; return nil }}
			s.Wrap = func(p provider.Provider) provider.Provider {
				if env == nil || !slices.ContainsFunc(env.AWS.Inventory().Certificates, func(c awssim.Certificate) bool { return c.Status == "PENDING_VALIDATION" }) {
					return p
				}
				// It is deleted again, so only the count shows it.
				ctx := context.Background()
				arn, err := request(ctx, env)
				if err = errors.Join(err, retry.Sleep(ctx, awssim.DefaultTiming().ReadLag)); err == nil {
					_, err = acm.NewFromConfig(env.AWS.Config()).DeleteCertificate(ctx, &acm.DeleteCertificateInput{CertificateArn: arn})
				}
				if err != nil {
					t.Error(err)
				}
				return p
			}
			return s
		}(), "2 certificates were requested, and only 1"},
	})
}

func TestABalancerIsReplacedUnderItsHosts(t *testing.T) {
	site := func() elb.Spec {
		s := hosted(secure(shop(1), "a.example.com", "shop.example.com"), "*.shop.example.com")
		s.Certificates[1].Hosts = s.LoadBalancers[0].Hosts
		return s
	}
	for _, zones := range [][]Zone{nil, {{zoneName, Route53}}} {
		t.Run(fmt.Sprint(zones), func(t *testing.T) {
			t.Parallel()
			Run(t, Scenario{
				Before: site(), After: public(site()), Zones: zones, NoStops: true, Check: wantServed("https://x.shop.example.com/", true),
			})
		})
	}
}
