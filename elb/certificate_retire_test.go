package elb_test

import (
	"errors"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/scenario"
)

func TestReplacingADeadCertificateSurvivesAStopAtAnyWrite(t *testing.T) {
	t.Parallel()
	for status, spec := range map[string]elb.Spec{"EXPIRED": site(narrow), "FAILED": only(narrow)} {
		t.Run(status, func(t *testing.T) {
			run(t, scenario.Scenario{Before: spec, After: spec, Zones: inRoute53, Drift: func(e *scenario.Env) error {
				e.AWS.SetCertificateStatus(e.AWS.Inventory().Certificates[0].ARN, status)
				return nil
			}})
		})
	}
}

func TestThePreviousSpecClearsAFailedCertificateAway(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		l.apply(site(narrow))
		l.cloud.FailCertificates(api, "CAA_ERROR")
		_, err := l.try(l.plan(site(wide)))
		wantText(l.T, err, "CAA_ERROR")
		l.apply(site(narrow))
		l.wantCertificates(1)
	})
}

func TestCertificatesThatWereNeverIssuedDoNotPileUp(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		for _, host := range []string{www, api, blog} {
			if _, err := l.try(l.plan(only(certificate("shop", host)))); !errors.Is(err, interlock.ErrPending) {
				l.Fatal(err)
			}
			l.wantCertificates(1)
		}
	})
}

func TestARevokedCertificateOnAHeldBalancerFailsTheRun(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		arn := l.apply(site(narrow)).Output(shopID)
		held := edit(site(narrow), public, holdBalancer(elb.HoldBeforeShift))
		l.apply(held)
		l.cloud.SetCertificateStatus(arn, "REVOKED")
		for range 2 {
			result, err := l.try(l.plan(held))
			if wantText(l.T, err, "REVOKED", "lift the hold"); result.Status != interlock.Failed {
				l.Errorf("status = %s", result.Status)
			}
		}
		l.apply(edit(site(narrow), public))
		wantAnswered(l.T, l.world, "https://"+www)
	})
}

func TestARevokedCertificateIsReplacedAlthoughAnotherOwnerUsesIt(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		arn := l.apply(site(narrow)).Output(shopID)
		other := func(spec elb.Spec) {
			plan, err := l.stackNamed("other").Plan(l.ctx, spec)
			l.must(err)
			_, err = l.try(plan)
			l.must(err)
		}
		other(withGroups(balancer("theirs", elb.Listener{Port: 443, Certificate: elb.ExistingCertificate(arn), Default: notFound})))
		l.cloud.SetCertificateStatus(arn, "REVOKED")
		l.apply(site(narrow))
		wantAnswered(l.T, l.world, "https://"+www)
		l.wantCertificates(2)
		other(elb.Spec{})
		l.apply(site(narrow))
		l.wantCertificates(1)
	})
}

func TestACertificateThatAListenerNamesByItsARNIsNotDeleted(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		arn, spec := l.apply(only(narrow)).Output(shopID), site(narrow)
		spec.Certificates, listenerOf(&spec).Certificate = nil, elb.ExistingCertificate(arn)
		l.refuses(spec, "LoadBalancers[0].Listeners[0]", arn, "elb.ManagedCertificate")
	})
}

func TestAListenerCannotUseAnotherProvidersCertificate(t *testing.T) {
	spec := edit(site(narrow), func(s *elb.Spec) { listenerOf(s).Certificate = shopID.In("us") })
	wantText(t, spec.Validate(), "Listeners[0].Certificate", "its own account and region")
}

func TestAListenerThatBecomesHTTPLetsGoOfAListedDefault(t *testing.T) {
	inZone(t, nil, func(l *lab) {
		both := certificate("both", www, api)
		l.apply(site(narrow, both))
		l.apply(site(both))
		l.apply(withGroups(hosting("web", []string{www}, elb.Listener{Port: 443, Protocol: elb.HTTP, Default: page("home")})))
		l.wantCertificates(0)
	})
}
