package elb_test

import (
	"fmt"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
	"github.com/interlock/interlock/sim/scenario"
)

// fronted is an Application Load Balancer behind a Network Load Balancer.
func fronted() elb.Spec {
	front := balancer("front", on(80, elb.TCP, elb.Forward("inner")))
	front.Type = elb.Network
	spec := web(elb.Forward("app"))
	spec.LoadBalancers = append(spec.LoadBalancers, front)
	spec.TargetGroups = append(spec.TargetGroups, elb.TargetGroup{Name: "inner", VPC: awssim.VPC, Port: 80, TargetType: elb.BalancerTarget, Targets: elb.Balancer("web")})
	return spec
}

func TestABalancerIsTheTargetOfAnother(t *testing.T) {
	runAll(t, map[string]scenario.Scenario{
		"registered once it listens": {After: fronted(), NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
			wantText(t, o.Plan, "it needs: elb/listener/web:80 exists")
			listener := o.Result.Output(elb.ListenerARN("web", 80))
			_, err := elbv2.NewFromConfig(o.AWS.Config()).DeleteListener(t.Context(), &elbv2.DeleteListenerInput{ListenerArn: &listener})
			wantCode(t, err, "ResourceInUse")
		}},
		"deregistered before it goes": {Before: fronted(), After: elb.Spec{}, Check: func(t *testing.T, o *scenario.Outcome) {
			wantText(t, o.Plan, "deregister elb/target-group/inner@", "until then, elb/target-group/inner@", " needs: elb/listener/web:80@")
		}},
		"replaced with its group": {Before: fronted(), After: edit(fronted(), public), NoStops: true, ShortRuns: 4 * time.Minute, Check: wantReplaced("Targets")},
	})
}

func TestAFunctionIsATarget(t *testing.T) {
	cloud := twin()
	first, second := cloud.AddFunction("first"), cloud.AddFunction("second")
	setup := func(env *scenario.Env) error { env.AWS.AddFunction("first"); env.AWS.AddFunction("second"); return nil }
	calling := func(arn string, check elb.HealthCheck) elb.Spec {
		return edit(shop(), func(s *elb.Spec) {
			s.TargetGroups[1] = elb.TargetGroup{Name: "api", TargetType: elb.FunctionTarget, Targets: elb.Function(arn), HealthCheck: check}
		})
	}
	runAll(t, map[string]scenario.Scenario{
		"in place of addresses": {Setup: setup, Before: shop(), After: calling(first, elb.HealthCheck{}), NoStops: true},
		"in place of another":   {Setup: setup, Before: calling(first, elb.HealthCheck{}), After: calling(second, elb.HealthCheck{}), Check: wantReplaced("Targets")},
		"with a check":          {Setup: setup, Before: calling(first, elb.HealthCheck{}), After: calling(first, elb.HealthCheck{Path: "/up"}), NoStops: true, Check: wantWrites("ModifyTargetGroup")},
	})
}

func TestAFunctionsOldGroupStillDrainsAfterAStop(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		calling := func(name string) elb.Spec {
			return edit(shop(), func(s *elb.Spec) {
				s.TargetGroups[1] = elb.TargetGroup{Name: "api", TargetType: elb.FunctionTarget, Targets: elb.Function(l.cloud.AddFunction(name))}
			})
		}
		l.apply(calling("first"))
		second := calling("second")
		l.stopAt(l.plan(second), "ModifyRule")
		l.world.Settle() // the old group now reads as on no balancer
		wantText(t, l.plan(second), "drain elb/target-group/api@")
	})
}

func TestAnHTTPSListenerSpeaksGRPCAndChecksItsClients(t *testing.T) {
	cloud := twin()
	certificate, store := cloud.AddCertificate("web.example.com"), cloud.AddTrustStore("clients")
	setup := func(env *scenario.Env) error {
		env.AWS.AddCertificate("web.example.com")
		env.AWS.AddTrustStore("clients")
		return nil
	}
	secure := func(version elb.ProtocolVersion, clients *elb.MutualTLS) elb.Spec {
		spec := withGroups(balancer("web", elb.Listener{Port: 443, Certificate: elb.ExistingCertificate(certificate), MutualTLS: clients, Default: elb.Forward("app")}))
		spec.TargetGroups[0].Version = version
		return spec
	}
	verified := &elb.MutualTLS{TrustStoreARN: store, AdvertiseAuthorities: true}
	change := func(before, after elb.Spec, check func(*testing.T, *scenario.Outcome)) scenario.Scenario {
		return scenario.Scenario{Setup: setup, Before: before, After: after, NoStops: true, Check: check}
	}
	runAll(t, map[string]scenario.Scenario{
		"gRPC":              change(secure("", nil), secure(elb.GRPC, nil), wantReplaced("Version")),
		"HTTP/2":            change(secure(elb.GRPC, nil), secure(elb.HTTP2, nil), wantReplaced("Version")),
		"verifying":         change(secure("", nil), secure("", verified), wantWrites("ModifyListener")),
		"passing through":   change(secure("", verified), secure("", &elb.MutualTLS{}), wantWrites("ModifyListener")),
		"and then no check": change(secure("", verified), secure("", nil), wantWrites("ModifyListener")),
	})
}

func TestAGroupIsReplacedOnABalancerThatHasAllItsRules(t *testing.T) {
	full := func(count int) elb.Spec {
		var rules []elb.Rule
		for i := range count - 1 {
			rules = append(rules, path(fmt.Sprint("page", i), fmt.Sprint("/page", i), notFound))
		}
		return web(notFound, append(rules, path("app", "/app/*", elb.Forward("app")))...)
	}
	few := map[awssim.Limit]int{awssim.LimitRulesPerBalancer: 2}
	runAll(t, map[string]scenario.Scenario{
		"a hundred": {Before: full(100), After: edit(full(100), otherPort), AWS: awssim.Options{CheckZeroWeight: true, PageSize: 400}, NoStops: true,
			Check: func(t *testing.T, o *scenario.Outcome) {
				wantOrder(t, o.AWSWrites, "CreateTargetGroup", "ModifyRule", "DeleteTargetGroup")
			}},
		"stopped anywhere": {Before: full(2), After: edit(full(2), otherPort), AWS: awssim.Options{CheckZeroWeight: true, Limits: few}},
	})
	t.Run("and waits, if AWS does not check a group at weight 0", func(t *testing.T) {
		inLab(t, &awssim.Options{Limits: few}, func(l *lab) {
			name := l.apply(full(2)).Output(elb.DNSName("web"))
			result, err := l.try(l.plan(edit(full(2), otherPort)))
			if wantText(t, err, "Target.NotInUse"); result.Status != interlock.Pending {
				t.Errorf("the run is %s", result.Status)
			}
			l.serves("http://"+name+"/app/x", address("app")+":8080")
		})
	})
}
