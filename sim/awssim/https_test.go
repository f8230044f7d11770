package awssim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// A secureShop is a shop with an HTTPS listener, whose default certificate is for shop.test.
type secureShop struct {
	*fixture
	https *string
	main  string
}

func inSecureShop(t *testing.T, opts *awssim.Options, test func(*secureShop)) {
	t.Helper()
	inShop(t, opts, func(f *fixture) {
		s := &secureShop{fixture: f, main: f.cloud.AddCertificate("shop.test")}
		s.https = s.secureListener(443)
		test(s)
	})
}

func (s *secureShop) secureListener(port int32) *string {
	defer s.world.Settle()
	in := listenerInput(s.web, port, forward(s.app))
	in.Protocol, in.Certificates = "HTTPS", certificates(s.main)
	return must(s.CreateListener(s.ctx, in)).Listeners[0].ListenerArn
}

func certificates(arns ...string) (list []types.Certificate) {
	for _, arn := range arns {
		list = append(list, types.Certificate{CertificateArn: &arn})
	}
	return list
}

func (s *secureShop) attach(listener *string, list []types.Certificate) error {
	return errOf(s.AddListenerCertificates(s.ctx, &elbv2.AddListenerCertificatesInput{ListenerArn: listener, Certificates: list}))
}

func (s *secureShop) detach(arn string) error {
	return errOf(s.RemoveListenerCertificates(s.ctx, &elbv2.RemoveListenerCertificatesInput{ListenerArn: s.https, Certificates: certificates(arn)}))
}

func (s *secureShop) promote(arn string) error {
	return errOf(s.ModifyListener(s.ctx, &elbv2.ModifyListenerInput{ListenerArn: s.https, Certificates: certificates(arn)}))
}

// accepts checks a client that asks for a name, or with none checks nothing.
func (s *secureShop) accepts(name string, want bool) {
	s.Helper()
	outcomes := s.world.Route(sim.Request{Protocol: sim.HTTPS, Host: "shop.test", ServerName: name, AnyCertificate: name == ""})
	equal(s.fixture, fmt.Sprint(name, outcomes), outcomes[0].Kind == sim.Served, want)
}

func TestListenersNeedAnIssuedCertificate(t *testing.T) {
	inSecureShop(t, nil, func(s *secureShop) {
		arn := s.request(certificateInput("new.test"))
		both := func(refusal awssim.Refusal) {
			s.Helper()
			s.refused(s.promote(arn), "UnsupportedCertificate", refusal)
			s.refused(s.attach(s.https, certificates(arn)), "UnsupportedCertificate", refusal)
		}
		both(awssim.Rejected)
		s.validate(arn)
		for s.certificate(arn).Status != "ISSUED" {
			time.Sleep(time.Second)
		}
		both(awssim.Transient)
		s.refused(errOf(s.ModifyListener(s.ctx, &elbv2.ModifyListenerInput{ListenerArn: s.https, Certificates: certificates(arn), SslPolicy: new("x")})),
			"SSLPolicyNotFound", awssim.Rejected)
		time.Sleep(timing.ReadLag)
		s.ok(s.promote(arn))
		s.cloud.SetCertificateStatus(arn, "REVOKED")
		both(awssim.Rejected)
		must(s.ModifyListener(s.ctx, &elbv2.ModifyListenerInput{ListenerArn: s.https, DefaultActions: []types.Action{fixed("404")}}))
	})
}

func TestSNIList(t *testing.T) {
	inSecureShop(t, &awssim.Options{PageSize: 2, Limits: map[awssim.Limit]int{awssim.LimitCertificatesPerBalancer: 2}}, func(s *secureShop) {
		extra := s.cloud.AddCertificate("extra.test")
		s.refused(s.attach(s.https, certificates(extra, s.main)), "ValidationError: Exactly one", awssim.Rejected)
		s.refused(s.attach(s.https, []types.Certificate{{CertificateArn: &extra, IsDefault: new(false)}}), "ValidationError: isDefault", awssim.Rejected)
		s.refused(s.attach(s.http, certificates(extra)), "ValidationError: HTTP listeners", awssim.Rejected)
		s.refused(s.attach(s.https, certificates(extra+"0")), "CertificateNotFound", awssim.Rejected)
		for _, arn := range []string{extra, s.main, extra} {
			s.ok(s.attach(s.https, certificates(arn)))
		}
		s.refused(s.attach(s.secureListener(8443), certificates(extra)), "TooManyCertificates", awssim.Rejected)
		s.refused(s.detach(s.main), "OperationNotPermitted", awssim.Rejected)

		shown := map[string]int{}
		for pages := elbv2.NewDescribeListenerCertificatesPaginator(s.Client, &elbv2.DescribeListenerCertificatesInput{ListenerArn: s.https}); pages.HasMorePages(); {
			for _, c := range must(pages.NextPage(s.ctx)).Certificates {
				shown[fmt.Sprint(*c.CertificateArn, *c.IsDefault)]++
			}
		}
		equal(s.fixture, "shown", shown, map[string]int{s.main + "true": 1, s.main + "false": 1, extra + "false": 1})

		must(s.ModifyListener(s.ctx, &elbv2.ModifyListenerInput{ListenerArn: s.https, Protocol: "HTTP"}))
		s.world.Settle()
		equal(s.fixture, "kept on HTTP", s.cloud.Inventory().Balancers[0].Listeners[1].ExtraCertificates, slices.Sorted(slices.Values([]string{extra, s.main})))
		s.refused(s.deleteCertificate(extra), "ResourceInUseException", awssim.Rejected)
		s.ok(s.detach(extra))
		s.ok(s.detach(extra))
		equal(s.fixture, "left", s.cloud.Inventory().Balancers[0].Listeners[1].ExtraCertificates, []string{s.main})
	})
}

func TestHandshake(t *testing.T) {
	inSecureShop(t, nil, func(s *secureShop) {
		s.ok(s.attach(s.https, certificates(s.cloud.AddCertificate("*.shop.test"))))
		s.accepts("a.shop.test", false)
		s.world.Settle()
		for name, want := range map[string]bool{"shop.test": true, "A.shop.test": true, "a.b.shop.test": false, "other.test": false, "": true} {
			s.accepts(name, want)
		}
		s.cloud.SetCertificateStatus(s.main, "EXPIRED")
		s.accepts("shop.test", false)
		s.accepts("", true)
	})
}

func TestCertificateInUse(t *testing.T) {
	inSecureShop(t, nil, func(s *secureShop) {
		s.refused(s.deleteCertificate(s.main), "ResourceInUseException", awssim.Rejected)
		next := s.cloud.AddCertificate("shop.test")
		s.ok(s.promote(next))
		s.refused(s.deleteCertificate(s.main), "ResourceInUseException", awssim.Transient)
		equal(s.fixture, "users", s.certificate(s.main).InUseBy, []string{*s.web})

		time.Sleep(timing.DetachLinger)
		s.accepts("shop.test", true)
		s.ok(s.deleteCertificate(s.main))
		s.accepts("shop.test", false)
		s.accepts("", false)
		s.refused(s.promote(s.main), "CertificateNotFound", awssim.Rejected)
		s.world.Settle()
		s.accepts("shop.test", true)

		s.ok(s.deleteBalancer(s.web))
		time.Sleep(timing.DeleteLinger / 2)
		s.refused(s.deleteCertificate(next), "ResourceInUseException", awssim.Transient)
		time.Sleep(timing.DeleteLinger / 2)
		s.ok(s.deleteCertificate(next))
	})
}
