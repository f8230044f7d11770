package elb_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

var probedHosts = []string{"web.example.com", "*.shop.example"}

// certificates has the ARNs that addCertificates makes in any simulator.
var certificates = func() [2]string {
	cloud := awssim.New(sim.NewWorld(), nil)
	return [2]string{cloud.AddCertificate(probedHosts...), cloud.AddCertificate(probedHosts...)}
}()

func addCertificates(env *scenario.Env) error {
	for range certificates {
		env.AWS.AddCertificate(probedHosts...)
	}
	return nil
}

func secure(port, certificate int, rules ...elb.Rule) elb.Listener {
	return elb.Listener{Port: port, Certificate: elb.ExistingCertificate(certificates[certificate]), Default: elb.Forward("app"), Rules: rules}
}

// wantListenersAnswer keeps a handshake that fails on both sides of a change from passing for no change.
func wantListenersAnswer(t *testing.T, o *scenario.Outcome, spec provider.Spec) {
	t.Helper()
	after, _ := spec.(elb.Spec)
	for _, l := range after.LoadBalancers[0].Listeners {
		scheme := "https"
		if l.Certificate.IsZero() {
			scheme = "http"
		}
		wantAnswered(t, o.World, fmt.Sprintf("%s://%s:%d/", scheme, probedHosts[0], l.Port))
	}
}

func TestListenersChange(t *testing.T) {
	t.Parallel()
	plain := func(port int, rules ...elb.Rule) elb.Listener {
		return elb.Listener{Port: port, Default: elb.Forward("app"), Rules: rules}
	}
	on := func(listeners ...elb.Listener) elb.Spec { return withGroups(balancer("web", listeners...)) }
	strict := secure(443, 1)
	strict.TLSPolicy = "ELBSecurityPolicy-TLS13-1-3-2021-06"
	for name, s := range map[string]scenario.Scenario{
		"to HTTPS with a redirect": {Before: on(plain(80)), After: on(elb.Listener{Port: 80, Default: elb.RedirectToHTTPS()}, secure(443, 0))},
		"certificate and policy":   {Before: on(secure(443, 0)), After: on(strict), Check: wantWrites("ModifyListener", "ModifyListener")},
		"HTTPS to HTTP in place":   {Before: on(secure(8443, 0)), After: on(plain(8443)), Check: wantWrites("ModifyListener")},
		"another port":             {Before: on(plain(80, host("a", page("a")))), After: on(plain(81, host("a", page("a"))))},
		"protocol before a redirect to HTTP": {
			Before: on(secure(8443, 0)), After: on(plain(8443, host("a", elb.Action{Redirect: &elb.Redirect{Protocol: elb.HTTP, Port: 80}}))),
			Hazards: interlock.Allow(interlock.TrafficGap), Check: wantWrites("ModifyListener", "CreateRule"),
		},
		"protocol and rules": {
			Before: on(plain(8443, host("a", page("a")))), After: on(secure(8443, 0, host("b", page("b")))),
			Hazards: []interlock.Allowance{{Kind: interlock.TrafficGap, Object: "elb/listener/web:8443"}},
		},
	} {
		s.Setup = addCertificates
		check := s.Check
		s.Check = func(t *testing.T, o *scenario.Outcome) {
			wantListenersAnswer(t, o, s.After)
			if check != nil {
				check(t, o)
			}
		}
		t.Run(name, func(t *testing.T) { run(t, s) })
	}
}

func TestEveryActionReachesTheTrafficAsDeclared(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		body := "<p>\"a\" & 'b'\r\n\tü </p>"
		name := l.apply(web(notFound,
			path("moved", "/old/*", elb.Action{Redirect: &elb.Redirect{Host: "new.example.com", Path: "/v2/#{path}", Status: 301}}),
			path("bare", "/bare", elb.Action{Redirect: &elb.Redirect{Port: 8080, Query: new("")}}),
			path("page", "/page", elb.Action{Response: &elb.Response{Status: 200, ContentType: elb.HTML, Body: body}}),
		)).Output(elb.DNSName("web"))
		l.world.SetCNAME("shop.example", name, time.Minute)
		for url, want := range map[string]sim.Outcome{
			"/old/a?q=1": {Kind: sim.Redirected, Status: 301, Location: "http://new.example.com:80/v2/old/a?q=1"},
			"/bare?q=1":  {Kind: sim.Redirected, Status: 302, Location: "http://shop.example:8080/bare"},
			"/page":      {Kind: sim.Answered, Status: 200, Body: body},
			"/":          {Kind: sim.Answered, Status: 404, Body: "no such page"},
		} {
			if diff := cmp.Diff([]sim.Outcome{want}, l.world.Route(sim.Get("http://shop.example"+url))); diff != "" {
				l.Errorf("%s (-want +got):\n%s", url, diff)
			}
		}
	})
}

func TestSettingsChangeInPlaceAndGoBackToTheirDefaults(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		firewall, instance := l.cloud.AddSecurityGroup(awssim.VPC), l.cloud.AddInstance(awssim.VPC)
		base := func(s *elb.Spec) {
			s.TargetGroups[0].TargetType, s.TargetGroups[0].Targets = elb.InstanceTargets, elb.Instances(instance)
		}
		l.apply(edit(web(elb.Forward("app")), base))
		usual := l.cloud.Inventory().Groups[0]

		l.apply(edit(web(elb.Forward("app")), base, func(s *elb.Spec) {
			s.LoadBalancers[0].Subnets, s.LoadBalancers[0].SecurityGroups = awssim.Subnets()[1:], []string{firewall}
			s.TargetGroups[0].DeregistrationDelay = new(elb.Duration(0))
			s.TargetGroups[0].HealthCheck = elb.HealthCheck{
				Path: "/up", Protocol: elb.HTTPS, Port: 8443, Codes: "204,200", Interval: elb.Duration(5 * time.Second), HealthyThreshold: 2, UnhealthyThreshold: 3,
			}
		}))
		got := l.cloud.Inventory()
		want := awssim.HealthCheck{Protocol: sim.HTTPS, Port: "8443", Path: "/up", Interval: 5 * time.Second, Timeout: 4 * time.Second, HealthyThreshold: 2, UnhealthyThreshold: 3, HTTPCodes: "200,204"}
		if g := got.Groups[0]; g.ARN != usual.ARN || g.HealthCheck != want || g.Attributes["deregistration_delay.timeout_seconds"] != "0" {
			l.Errorf("group = %+v", g)
		}
		if b := got.Balancers[0]; !cmp.Equal(b.Subnets, awssim.Subnets()[1:]) || !cmp.Equal(b.SecurityGroups, []string{firewall}) {
			l.Errorf("balancer = %+v", b)
		}

		l.apply(edit(web(elb.Forward("app")), base))
		if diff := cmp.Diff(usual, l.cloud.Inventory().Groups[0]); diff != "" {
			l.Errorf("the group is not as it first was (-want +got):\n%s", diff)
		}
	})
}

func tagged(tags map[string]string) func(*elb.Spec) {
	return func(s *elb.Spec) {
		b := &s.LoadBalancers[0]
		s.TargetGroups[0].Tags, b.Tags, b.Listeners[0].Tags, b.Listeners[0].Rules[0].Tags = tags, tags, tags, tags
	}
}

func TestTagsChangeAndOthersAreLeftAlone(t *testing.T) {
	run(t, scenario.Scenario{
		Before: edit(shop(), tagged(map[string]string{"team": "a", "old": "", "same": "x"})),
		After:  edit(shop(), tagged(map[string]string{"team": "b", "new key": "é", "same": "x"})),
		Drift: func(env *scenario.Env) error {
			_, err := elbv2.NewFromConfig(env.AWS.Config()).AddTags(context.Background(), &elbv2.AddTagsInput{
				ResourceArns: []string{env.AWS.Inventory().Balancers[0].ARN}, Tags: []types.Tag{{Key: new("billing"), Value: new("42")}},
			})
			return err
		},
		Check: func(t *testing.T, o *scenario.Outcome) {
			tags := o.AWS.Inventory().Balancers[0].Tags
			if _, old := tags["old"]; old || tags["team"] != "b" || tags["new key"] != "é" || tags["billing"] != "42" {
				t.Errorf("tags = %v", tags)
			}
		},
	})
}

func TestDeletionProtectionGoesOffOnlyWhenSaid(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		protection := func(on bool) func(*elb.Spec) {
			return func(s *elb.Spec) { s.LoadBalancers[0].DeletionProtection = &on }
		}
		l.apply(edit(shop(), protection(true)))
		if plan := l.plan(shop()); !plan.Empty() {
			l.Errorf("leaving the field out is a change:\n%s", plan)
		}
		l.refuses(elb.Spec{}, "it has deletion protection", "DeletionProtection set to false")
		l.refuses(edit(shop(), public, protection(true)), "it has deletion protection", "Scheme changed")
		l.apply(edit(shop(), public, protection(false)), interlock.AddressLoss)
		l.wantObjects(1, 2)
	})
}

func TestDriftIsPutRight(t *testing.T) {
	run(t, scenario.Scenario{Before: shop(), After: shop(), Drift: func(env *scenario.Env) error {
		api, listener := elbv2.NewFromConfig(env.AWS.Config()), env.AWS.Inventory().Balancers[0].Listeners[0]
		_, err := api.ModifyRule(context.Background(), &elbv2.ModifyRuleInput{RuleArn: &listener.Rules[0].ARN, Conditions: []types.RuleCondition{
			{Field: new("path-pattern"), Values: []string{"/api/*"}},
			{Field: new("http-request-method"), HttpRequestMethodConfig: &types.HttpRequestMethodConditionConfig{Values: []string{"POST"}}},
		}})
		return err
	}, Check: func(t *testing.T, o *scenario.Outcome) {
		wantText(t, o.Plan, "Methods: POST → (none)")
	}})
}

func TestACertificateOfAnotherRegionIsRefused(t *testing.T) {
	inLab(t, &awssim.Options{Region: "eu-west-1"}, func(l *lab) {
		l.refuses(withGroups(balancer("web", secure(443, 0))), "Listeners[0].Certificate: the certificate is in us-east-1, and the provider in eu-west-1")
	})
}

func TestOutputsAreWhatAWSDecided(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		result := l.apply(web(elb.Forward("app")))
		live := l.cloud.Inventory()
		b := live.Balancers[0]
		for value, want := range map[provider.Value]string{
			elb.LoadBalancerARN("web"): b.ARN, elb.DNSName("web"): b.DNSName, elb.HostedZoneID("web"): "Z35SXDOTRQ7X7K",
			elb.ListenerARN("web", 80): b.Listeners[0].ARN, elb.TargetGroupARN("app"): live.Groups[0].ARN,
		} {
			if got := result.Output(value); got != want {
				l.Errorf("%s = %q, want %q", value, got, want)
			}
		}
	})
}
