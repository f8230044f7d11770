package elb_test

import (
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/scenario"
)

func tunedApplication(s *elb.Spec) {
	b, g := &s.LoadBalancers[0], &s.TargetGroups[0]
	b.IdleTimeout, b.DropInvalidHeaders, b.AccessLogs = elb.Duration(5*time.Minute), true, &elb.Logs{Bucket: "logs", Prefix: "web"}
	b.Attributes = map[string]string{"routing.http2.enabled": "false", "client_keep_alive.seconds": "600"}
	b.Listeners[0].Attributes = map[string]string{"routing.http.response.server.enabled": "false", "routing.http.response.x_frame_options.header_value": "DENY"}
	g.SlowStart, g.Stickiness, g.StickyCookie = elb.Duration(time.Minute), elb.Duration(time.Hour), "session"
	g.Attributes = map[string]string{"load_balancing.cross_zone.enabled": "true"}
}

func tunedNetwork(s *elb.Spec) {
	b, g := &s.LoadBalancers[0], &s.TargetGroups[0]
	b.CrossZone, b.Listeners[0].IdleTimeout = true, elb.Duration(time.Hour)
	g.StickyByAddress, g.ProxyProtocol, g.PreserveClientIP = true, true, new(true)
	g.Attributes = map[string]string{"deregistration_delay.connection_termination.enabled": "true"}
}

func TestAttributesAreSetAndGetTheirDefaultsBack(t *testing.T) {
	plain := func() elb.Spec { return web(elb.Forward("app")) }
	runAll(t, map[string]scenario.Scenario{
		"set":                    {Before: plain(), After: edit(plain(), tunedApplication)},
		"taken out":              {Before: edit(plain(), tunedApplication), After: plain()},
		"set on a network":       {Before: tcp(), After: edit(tcp(), tunedNetwork), NoStops: true},
		"taken out of a network": {Before: edit(tcp(), tunedNetwork), After: tcp(), NoStops: true},
	})
}

func TestAnAttributeThatWasNeverDeclaredIsLeftAlone(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		const key = "routing.http.preserve_host_header.enabled"
		arn := l.apply(edit(web(elb.Forward("app")), tunedApplication)).Output(elb.LoadBalancerARN("web"))
		_, err := l.api.ModifyLoadBalancerAttributes(l.ctx, &elbv2.ModifyLoadBalancerAttributesInput{
			LoadBalancerArn: &arn, Attributes: []types.LoadBalancerAttribute{{Key: new(key), Value: new("true")}},
		})
		l.must(err)
		l.apply(web(elb.Forward("app")))
		if got := l.cloud.Inventory().Balancers[0].Attributes; got[key] != "true" || got["routing.http2.enabled"] != "true" {
			t.Errorf("the attributes are %v", got)
		}
	})
}

func TestAStoppedRunLeavesNoAttributeBehind(t *testing.T) {
	inLab(t, nil, func(l *lab) {
		l.apply(web(notFound))
		l.stopAt(l.plan(edit(web(notFound), func(s *elb.Spec) { s.LoadBalancers[0].Attributes = map[string]string{"routing.http2.enabled": "false"} })), "ModifyLoadBalancerAttributes")
		if l.apply(web(notFound)); l.cloud.Inventory().Balancers[0].Attributes["routing.http2.enabled"] != "true" {
			t.Error("the attribute has kept the value of the stopped run")
		}
	})
}

func TestAGatewaysFlowsStickByAddress(t *testing.T) {
	sticky := edit(gateway(), func(s *elb.Spec) {
		s.TargetGroups[0].StickyByAddress, s.TargetGroups[0].Attributes = true, map[string]string{"stickiness.type": "source_ip_dest_ip"}
	})
	runAll(t, map[string]scenario.Scenario{
		"on": {Before: gateway(), After: sticky, NoStops: true, Check: func(t *testing.T, o *scenario.Outcome) {
			if a := o.AWS.Inventory().Groups[0].Attributes; a["stickiness.enabled"] != "true" || a["stickiness.type"] != "source_ip_dest_ip" {
				t.Errorf("the group has %v", a)
			}
		}},
		"and off": {Before: sticky, After: gateway(), NoStops: true},
	})
}
