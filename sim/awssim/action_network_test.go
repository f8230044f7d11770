package awssim_test

import (
	"fmt"
	"net/netip"
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// passThrough adds a balancer at flows.test, whose listener forwards to the first of two groups.
func (f *fixture) passThrough(kind types.LoadBalancerTypeEnum, protocol types.ProtocolEnum) (balancer, listener *string, groups []*string) {
	in := balancerInput("flows")
	in.Type = kind
	b := must(f.CreateLoadBalancer(f.ctx, in)).LoadBalancers[0]
	if b.DNSName != nil { // a gateway has none
		f.world.SetCNAME("flows.test", *b.DNSName, 0)
	}
	for i, name := range []string{"first", "second"} {
		in := groupInput(name)
		in.Protocol, in.Port = protocol, new(int32(6081))
		groups = append(groups, f.groupFrom(in))
		f.ok(f.register(groups[i], fmt.Sprint("10.0.0.1", i)))
	}
	l := listenerInput(b.LoadBalancerArn, 80, forward(groups[0]))
	if l.Protocol = protocol; kind == "gateway" {
		l.Protocol, l.Port = "", nil
	}
	defer f.world.Settle()
	return b.LoadBalancerArn, must(f.CreateListener(f.ctx, l)).Listeners[0].ListenerArn, groups
}

func (f *fixture) defaultActionsOf(listener *string) []types.Action {
	return must(f.DescribeListeners(f.ctx, &elbv2.DescribeListenersInput{ListenerArns: []string{*listener}})).Listeners[0].DefaultActions
}

func TestRecordedForwardsOfOtherBalancers(t *testing.T) {
	for name, tc := range map[string]struct {
		kind     types.LoadBalancerTypeEnum
		protocol types.ProtocolEnum
	}{
		"HuntNlbListener":  {"network", "TCP"},
		"TcpUdpListener":   {"network", "TCP_UDP"},
		"HuntGwlbListener": {"gateway", "GENEVE"},
	} {
		t.Run(name, func(t *testing.T) {
			live := recorded(t, "cdk-real-drift/AWS__ElasticLoadBalancingV2__Listener."+name, "liveRaw", "DefaultActions")
			inShop(t, nil, func(f *fixture) {
				_, listener, _ := f.passThrough(tc.kind, tc.protocol)
				f.resembles("actions", f.defaultActionsOf(listener), live, "TargetGroupArn")
			})
		})
	}
}

func TestOnlyNetworkStickinessNeedsNoDuration(t *testing.T) {
	untimed := func(a, b *string) types.Action {
		action := split(a, 1, b, 0)
		action.ForwardConfig.TargetGroupStickinessConfig = &types.TargetGroupStickinessConfig{Enabled: new(true)}
		return action
	}
	inShop(t, nil, func(f *fixture) {
		f.refused(f.setDefault(untimed(f.app, f.other)), "ValidationError: 604800", awssim.Rejected)
		var groups []*string
		_, f.http, groups = f.passThrough("network", "TCP")
		action := untimed(groups[0], groups[1])
		f.ok(f.setDefault(action))
		f.resembles("action", f.defaultActionsOf(f.http)[0], action, "")
		equal(f, "inventory", f.cloud.Inventory().Balancers[0].Listeners[0].Default.Stickiness, awssim.Untimed)
	})
}

func TestNetworkRulesGoByAddressType(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		balancer, listener, groups := f.passThrough("network", "TCP")
		f.http = listener
		create := func(cond types.RuleCondition) error { return errOf(f.createRule(1, forward(groups[1]), cond)) }
		f.refused(create(sourceType("ipv6")), "InvalidConfigurationRequest: dualstack", awssim.Rejected)
		must(f.SetIpAddressType(f.ctx, &elbv2.SetIpAddressTypeInput{LoadBalancerArn: balancer, IpAddressType: "dualstack"}))
		f.refused(create(paths("/a")), "ValidationError: support only", awssim.Rejected)
		f.refused(create(sourceType("", "10.0.0.0/8")), "ValidationError: support only", awssim.Rejected)
		f.refused(create(sourceType("ipv5")), "ValidationError: ipv5", awssim.Rejected)

		rule := f.rule(1, forward(groups[1]), sourceType("ipv6"))
		equal(f, "read back", f.readRule(rule).Conditions[0].SourceIpConfig.IpAddressType, "ipv6")
		for source, want := range map[netip.Addr]string{
			{}: "first", netip.MustParseAddr("192.0.2.1"): "first", netip.MustParseAddr("2001:db8::1"): "second",
		} {
			got := f.world.Route(sim.Request{Protocol: sim.TCP, Host: "flows.test", SourceIP: source})
			if len(got) != 1 || got[0].Kind != sim.Served || got[0].Group != want {
				f.Errorf("from %v: got %v, want it served by %s", source, got, want)
			}
		}
		rewrite := elbv2.ModifyRuleInput{Transforms: transformList{rewriteURL("a", "b")}}
		f.refused(f.modifyRule(rule, rewrite), "ValidationError: Only Application", awssim.Rejected)
	})
}

func TestGatewayTakesNoRules(t *testing.T) {
	inShop(t, nil, func(f *fixture) {
		var groups []*string
		_, f.http, groups = f.passThrough("gateway", "GENEVE")
		f.refused(errOf(f.createRule(1, forward(groups[1]), sourceType("ipv4"))), "InvalidConfigurationRequest: Rules need", awssim.Rejected)
	})
}
