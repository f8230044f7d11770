package awssim

import (
	"strconv"
	"strings"

	"github.com/interlock/interlock/sim"
)

// Attributes that the simulator acts on.
const (
	deletionProtection  = "deletion_protection.enabled"
	denyIGWTraffic      = "ipv6.deny_all_igw_traffic"
	deregistrationDelay = "deregistration_delay.timeout_seconds"
	stickinessEnabled   = "stickiness.enabled"
	stickinessType      = "stickiness.type"
	appCookieName       = "stickiness.app_cookie.cookie_name"
	slowStart           = "slow_start.duration_seconds"
	algorithm           = "load_balancing.algorithm.type"
	anomalyMitigation   = "load_balancing.algorithm.anomaly_mitigation"
	minHealthyCount     = "target_group_health.unhealthy_state_routing.minimum_healthy_targets.count"
	minHealthyPercent   = "target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage"
	crossZone           = "load_balancing.cross_zone.enabled"
	secondaryIPs        = "secondary_ips.auto_assigned.per_subnet"
	endUnhealthy        = "target_health_state.unhealthy.connection_termination.enabled"
	unhealthyDraining   = "target_health_state.unhealthy.draining_interval_seconds"
	failoverOnLeaving   = "target_failover.on_deregistration"
	failoverOnUnhealthy = "target_failover.on_unhealthy"
	resetOnLeaving      = "send_tcp_reset.on_deregistration.enabled"
	resetOnUnhealthy    = "send_tcp_reset.on_unhealthy.enabled"
)

var gatewayAttributes = attributeSet{deletionProtection: off, crossZone: off}

// hostAttributes are those of the balancers that clients connect to.
var hostAttributes = gatewayAttributes.with(attributeSet{
	denyIGWTraffic:               {valid: off.valid},
	"zonal_shift.config.enabled": off,
	"access_logs.s3.enabled":     off,
	"access_logs.s3.bucket":      text,
	"access_logs.s3.prefix":      text,
})

var networkAttributes = hostAttributes.with(attributeSet{
	secondaryIPs:                       number("0", 0, 7),
	"dns_record.client_routing_policy": oneOf("any_availability_zone", "availability_zone_affinity", "partial_availability_zone_affinity"),
})

var applicationAttributes = hostAttributes.with(attributeSet{
	crossZone:                                                  oneOf("true"),
	"idle_timeout.timeout_seconds":                             number("60", 1, 4000),
	"client_keep_alive.seconds":                                number("3600", 60, 604800),
	"routing.http2.enabled":                                    on,
	"routing.http.desync_mitigation_mode":                      oneOf("defensive", "monitor", "strictest"),
	"routing.http.xff_header_processing.mode":                  oneOf("append", "preserve", "remove"),
	"routing.http.xff_client_port.enabled":                     off,
	"routing.http.preserve_host_header.enabled":                off,
	"routing.http.drop_invalid_header_fields.enabled":          off,
	"routing.http.x_amzn_tls_version_and_cipher_suite.enabled": off,
	"routing.http.x_amzn_tls_kx.enabled":                       unlisted(off),
	"waf.fail_open.enabled":                                    off,
	"connection_logs.s3.enabled":                               off,
	"connection_logs.s3.bucket":                                text,
	"connection_logs.s3.prefix":                                text,
	"health_check_logs.s3.enabled":                             off,
	"health_check_logs.s3.bucket":                              text,
	"health_check_logs.s3.prefix":                              text,
})

var (
	functionGroupAttributes = attributeSet{"lambda.multi_value_headers.enabled": off}
	machineGroupAttributes  = attributeSet{deregistrationDelay: number("300", 0, 3600), stickinessEnabled: off}
)

var gatewayGroupAttributes = machineGroupAttributes.with(attributeSet{
	stickinessType:      oneOf("source_ip_dest_ip_proto", "source_ip_dest_ip"),
	failoverOnLeaving:   oneOf("no_rebalance", "rebalance"),
	failoverOnUnhealthy: oneOf("no_rebalance", "rebalance"),
	resetOnLeaving:      unlisted(off),
	resetOnUnhealthy:    unlisted(off),
})

var zonalGroupAttributes = machineGroupAttributes.with(attributeSet{
	crossZone:         oneOf("use_load_balancer_configuration", "true", "false"),
	minHealthyCount:   number("1", 1, 1000),
	minHealthyPercent: number("off", 1, 100, "off"),

	"target_group_health.dns_failover.minimum_healthy_targets.count":      number("1", 1, 1000, "off"),
	"target_group_health.dns_failover.minimum_healthy_targets.percentage": number("off", 1, 100, "off"),
})

var httpGroupAttributes = zonalGroupAttributes.with(attributeSet{
	stickinessType:    oneOf("lb_cookie", "app_cookie"),
	appCookieName:     {valid: func(v string) bool { return !strings.HasPrefix(v, "AWSALB") }},
	slowStart:         number("0", 30, 900, "0"),
	algorithm:         oneOf("round_robin", "least_outstanding_requests", "weighted_random"),
	anomalyMitigation: oneOf("off", "on"),

	"stickiness.lb_cookie.duration_seconds":  number("86400", 1, 604800),
	"stickiness.app_cookie.duration_seconds": number("86400", 1, 604800),
})

func (g *group) attributeSet() attributeSet {
	switch {
	case g.TargetType == "lambda":
		return functionGroupAttributes
	case g.family() == gwlb:
		return gatewayGroupAttributes
	case g.family() == nlb:
		return g.networkAttributeSet()
	case !g.needsHTTP2():
		return httpGroupAttributes
	}
	s := httpGroupAttributes.with(attributeSet{"routing.http2.rst_stream_error_forwarding.enabled": unlisted(off)})
	if g.ProtocolVersion == "HTTP2" {
		s["waf.http2.traffic_inspection_behavior"] = unlisted(oneOf("inspect_immediately", "inspect_after_sufficient_data"))
	}
	return s
}

func (g *group) networkAttributeSet() attributeSet {
	preserve := on
	if g.Protocol != sim.TCP && g.Protocol != sim.TLS {
		preserve = oneOf("true")
	} else if g.TargetType == "ip" {
		preserve = off
	}
	s := zonalGroupAttributes.with(attributeSet{
		stickinessType:               oneOf("source_ip"),
		"proxy_protocol_v2.enabled":  off,
		"preserve_client_ip.enabled": preserve,

		"deregistration_delay.connection_termination.enabled": {initial: strconv.FormatBool(g.Protocol == sim.UDP || g.Protocol == tcpUDP), valid: off.valid},
	})
	if g.TargetType != "alb" {
		s[endUnhealthy], s[unhealthyDraining] = on, number("0", 0, 360000)
	}
	return s
}

var tcpListenerAttributes = attributeSet{"tcp.idle_timeout.seconds": number("350", 60, 6000)}

var httpListenerAttributes = attributeSet{
	"routing.http.response.server.enabled":                                on,
	"routing.http.response.strict_transport_security.header_value":        text,
	"routing.http.response.access_control_allow_origin.header_value":      text,
	"routing.http.response.access_control_allow_methods.header_value":     text,
	"routing.http.response.access_control_allow_headers.header_value":     text,
	"routing.http.response.access_control_allow_credentials.header_value": oneOf("", "true"),
	"routing.http.response.access_control_expose_headers.header_value":    text,
	"routing.http.response.access_control_max_age.header_value":           number("", 0, 86400, ""),
	"routing.http.response.content_security_policy.header_value":          text,
	"routing.http.response.x_content_type_options.header_value":           oneOf("", "nosniff"),
	"routing.http.response.x_frame_options.header_value":                  text,
}

// listenerAttributes is by protocol. TLS, UDP and QUIC listeners have none.
var listenerAttributes = map[sim.Protocol]attributeSet{
	sim.TCP:    tcpListenerAttributes,
	tcpUDP:     tcpListenerAttributes,
	tcpQUIC:    tcpListenerAttributes,
	noProtocol: tcpListenerAttributes.with(attributeSet{"send_tcp_reset.on_idle_timeout.enabled": unlisted(off)}),
	sim.HTTP:   httpListenerAttributes,
	sim.HTTPS: httpListenerAttributes.with(attributeSet{
		"routing.http.request.x_amzn_mtls_clientcert.header_name":               text,
		"routing.http.request.x_amzn_mtls_clientcert_issuer.header_name":        text,
		"routing.http.request.x_amzn_mtls_clientcert_leaf.header_name":          text,
		"routing.http.request.x_amzn_mtls_clientcert_serial_number.header_name": text,
		"routing.http.request.x_amzn_mtls_clientcert_subject.header_name":       text,
		"routing.http.request.x_amzn_mtls_clientcert_validity.header_name":      text,
		"routing.http.request.x_amzn_tls_cipher_suite.header_name":              text,
		"routing.http.request.x_amzn_tls_version.header_name":                   text,
	}),
}
