package awssim_test

import (
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim/awssim"
)

func (f *fixture) setListenerAttributes(listener *string, pairs ...string) error {
	return errOf(f.ModifyListenerAttributes(f.ctx, &elbv2.ModifyListenerAttributesInput{
		ListenerArn: listener, Attributes: convert[[]types.ListenerAttribute](tags(pairs...)),
	}))
}

func TestListenerAttributesFollowTheProtocol(t *testing.T) {
	const server, version = "routing.http.response.server.enabled", "routing.http.request.x_amzn_tls_version.header_name"
	inShop(t, nil, func(f *fixture) {
		l := must(f.listen(f.web, "HTTPS", fixed("200")))
		f.ok(f.setListenerAttributes(l, server+"=false", version+"=X-Version"))
		must(f.ModifyListener(f.ctx, &elbv2.ModifyListenerInput{ListenerArn: l, Protocol: "HTTP"}))
		want := f.held(f.web).Listeners[0].Attributes
		want[server] = "false"
		equal(f, "attributes", f.held(f.web).Listeners[1].Attributes, want)
		f.refused(f.setListenerAttributes(l, version+"="), "ValidationError: not recognized", awssim.Rejected)
	})
}

func TestUnlistedAttributeShowsWhileItIsSet(t *testing.T) {
	const key = "routing.http.x_amzn_tls_kx.enabled"
	inShop(t, nil, func(f *fixture) {
		before := f.cloud.Inventory()
		f.ok(f.setBalancerAttributes(key + "=true"))
		equal(f, key, f.held(f.web).Attributes[key], "true")
		f.ok(f.setBalancerAttributes(key + "=false"))
		equal(f, "inventory", f.cloud.Inventory(), before)
	})
}

func TestAttributeRefusalsByType(t *testing.T) {
	group := func(protocol types.ProtocolEnum, pair string, edits ...func(*groupIn)) func(*fixture) error {
		return func(f *fixture) error { return f.setGroupAttributes(f.flowGroup("g", protocol, edits...), pair) }
	}
	runRefusals(t, []refusal{
		{"ALB key on an NLB", "ValidationError: not recognized", func(f *fixture) error {
			f.web = f.edge()
			return f.setBalancerAttributes("idle_timeout.timeout_seconds=60")
		}},
		{"fewer secondary addresses", "ValidationError: decreased", func(f *fixture) error {
			f.web = f.edge()
			f.ok(f.setBalancerAttributes("secondary_ips.auto_assigned.per_subnet=2", "load_balancing.cross_zone.enabled=true"))
			return f.setBalancerAttributes("secondary_ips.auto_assigned.per_subnet=1")
		}},
		{"delay of a function", "ValidationError: not recognized", group("", "deregistration_delay.timeout_seconds=1", ofFunctions)},
		{"delay of a balancer", "InvalidConfigurationRequest: 'alb'", group("TCP", "deregistration_delay.timeout_seconds=1", ofBalancers)},
		{"cookie on TCP", "ValidationError: lb_cookie", group("TCP", "stickiness.type=lb_cookie")},
		{"sticky TLS", "InvalidConfigurationRequest: TLS", group("TLS", "stickiness.enabled=true")},
		{"UDP hides the client", "ValidationError: preserve", group("UDP", "preserve_client_ip.enabled=false")},
		{"draining what is cut", "InvalidConfigurationRequest: only while", group("TCP", "target_health_state.unhealthy.draining_interval_seconds=5")},
		{"half a failover", "InvalidConfigurationRequest: same value", group("GENEVE", "target_failover.on_unhealthy=rebalance")},
		{"empty boolean", "ValidationError: not valid", func(f *fixture) error {
			return f.setListenerAttributes(f.http, "routing.http.response.server.enabled=")
		}},
		{"idle UDP", "ValidationError: not recognized", func(f *fixture) error {
			return f.setListenerAttributes(must(f.listen(f.edge(), "UDP", forward(f.flowGroup("g", "UDP")))), "tcp.idle_timeout.seconds=60")
		}},
	})
}
