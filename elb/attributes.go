package elb

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/provider"
)

const (
	protectionAttribute     = "deletion_protection.enabled"
	idleAttribute           = "idle_timeout.timeout_seconds"
	dropHeadersAttribute    = "routing.http.drop_invalid_header_fields.enabled"
	crossZoneAttribute      = "load_balancing.cross_zone.enabled"
	logsAttribute           = "access_logs.s3.enabled"
	logsBucketAttribute     = "access_logs.s3.bucket"
	logsPrefixAttribute     = "access_logs.s3.prefix"
	secondaryIPsAttribute   = "secondary_ips.auto_assigned.per_subnet"
	denyInternetAttribute   = "ipv6.deny_all_igw_traffic"
	tcpIdleAttribute        = "tcp.idle_timeout.seconds"
	delayAttribute          = "deregistration_delay.timeout_seconds"
	terminationAttribute    = "deregistration_delay.connection_termination.enabled"
	stickyAttribute         = "stickiness.enabled"
	stickyTypeAttribute     = "stickiness.type"
	stickyDurationAttribute = "stickiness.lb_cookie.duration_seconds"
	appCookieAttribute      = "stickiness.app_cookie.cookie_name"
	appDurationAttribute    = "stickiness.app_cookie.duration_seconds"
	algorithmAttribute      = "load_balancing.algorithm.type"
	slowStartAttribute      = "slow_start.duration_seconds"
	proxyAttribute          = "proxy_protocol_v2.enabled"
	clientIPAttribute       = "preserve_client_ip.enabled"

	gatewayStickiness = "source_ip_dest_ip_proto"

	defaultDeregistrationDelay = Duration(5 * time.Minute)
)

// attributes are an object's, by AWS's keys.
type attributes map[string]string

func (a attributes) with(other attributes) attributes {
	all := attributes{}
	maps.Copy(all, a)
	maps.Copy(all, other)
	return all
}

// typedField names the field that sets an attribute, if one does. The key for cross-zone
// balancing is also a group's, where it has no field.
func typedField(key string) string {
	return map[string]string{
		protectionAttribute: "DeletionProtection", idleAttribute: "IdleTimeout", tcpIdleAttribute: "IdleTimeout", dropHeadersAttribute: "DropInvalidHeaders",
		logsAttribute: "AccessLogs", logsBucketAttribute: "AccessLogs", logsPrefixAttribute: "AccessLogs", delayAttribute: "DeregistrationDelay",
		stickyAttribute: "Stickiness", stickyTypeAttribute: "Stickiness", stickyDurationAttribute: "Stickiness", appDurationAttribute: "Stickiness",
		appCookieAttribute: "StickyCookie", algorithmAttribute: "Algorithm", slowStartAttribute: "SlowStart", proxyAttribute: "ProxyProtocol", clientIPAttribute: "PreserveClientIP",
	}[key]
}

// usualAttributes has AWS's defaults, as far as they are the same for all objects with the key.
var usualAttributes = attributes{
	idleAttribute: "60", dropHeadersAttribute: "false", logsAttribute: "false", tcpIdleAttribute: "350", delayAttribute: "300", stickyAttribute: "false",
	algorithmAttribute: string(RoundRobin), slowStartAttribute: "0", proxyAttribute: "false", secondaryIPsAttribute: "0",

	"client_keep_alive.seconds": "3600", "dns_record.client_routing_policy": "any_availability_zone",
	"connection_logs.s3.enabled": "false", "connection_logs.s3.bucket": "", "connection_logs.s3.prefix": "",
	"health_check_logs.s3.enabled": "false", "health_check_logs.s3.bucket": "", "health_check_logs.s3.prefix": "",
	"routing.http.desync_mitigation_mode": "defensive", "routing.http.preserve_host_header.enabled": "false", "routing.http2.enabled": "true",
	"routing.http.x_amzn_tls_version_and_cipher_suite.enabled": "false", "routing.http.xff_client_port.enabled": "false",
	"routing.http.xff_header_processing.mode": "append", "waf.fail_open.enabled": "false", "zonal_shift.config.enabled": "false",

	"routing.http.response.server.enabled": "true",

	"lambda.multi_value_headers.enabled": "false", "load_balancing.algorithm.anomaly_mitigation": "off",
	"target_failover.on_deregistration": "no_rebalance", "target_failover.on_unhealthy": "no_rebalance",
	"target_group_health.dns_failover.minimum_healthy_targets.count": "1", "target_group_health.dns_failover.minimum_healthy_targets.percentage": "off",
	"target_group_health.unhealthy_state_routing.minimum_healthy_targets.count": "1", "target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage": "off",
	"target_health_state.unhealthy.connection_termination.enabled": "true", "target_health_state.unhealthy.draining_interval_seconds": "0",
}

// attributeSpec is what a declaration says of attributes.
type attributeSpec struct {
	settings []setting
	others   attributes
	// usual has the defaults that are particular to the object.
	usual attributes
}

// defaultOf is false for a key that this release does not know.
func (s attributeSpec) defaultOf(key string) (string, bool) {
	if value, known := s.usual[key]; known {
		return value, true
	}
	value, known := usualAttributes[key]
	return value, known || strings.HasSuffix(key, ".header_name") || strings.HasSuffix(key, ".header_value")
}

// setting is a typed field. What is left over in other attributes while it is off does not count.
type setting struct {
	field string
	want  attributes
	text  func(attributes) string
}

func plainSetting[T ~string](field, key string, value T) setting {
	return setting{field, attributes{key: string(value)}, func(a attributes) string { return a[key] }}
}

func flagSetting(field, key string, on bool) setting {
	return plainSetting(field, key, strconv.FormatBool(on))
}

func secondsText(d Duration) string { return strconv.Itoa(int(wholeSeconds(d))) }

func timeSetting(field, key string, d Duration) setting {
	return setting{field, attributes{key: secondsText(d)}, func(a attributes) string { return attributeDuration(a[key]) }}
}

func attributeDuration(seconds string) string {
	if d, err := time.ParseDuration(seconds + "s"); err == nil {
		return d.String()
	}
	return seconds
}

func (b *LoadBalancer) attributes() attributeSpec {
	s := attributeSpec{others: b.Attributes, usual: attributes{
		crossZoneAttribute: strconv.FormatBool(b.kind() == Application), denyInternetAttribute: strconv.FormatBool(b.scheme() == Internal),
	}}
	if b.kind() == Application {
		s.settings = []setting{
			timeSetting("IdleTimeout", idleAttribute, cmp.Or(b.IdleTimeout, Duration(time.Minute))),
			flagSetting("DropInvalidHeaders", dropHeadersAttribute, b.DropInvalidHeaders),
		}
	} else {
		s.settings = []setting{flagSetting("CrossZone", crossZoneAttribute, b.CrossZone)}
	}
	if b.kind() == Gateway {
		return s
	}
	logs := setting{"AccessLogs", attributes{logsAttribute: "false"}, func(a attributes) string {
		if a[logsAttribute] != "true" {
			return ""
		}
		return "s3://" + a[logsBucketAttribute] + "/" + a[logsPrefixAttribute]
	}}
	if b.AccessLogs != nil {
		logs.want = attributes{logsAttribute: "true", logsBucketAttribute: b.AccessLogs.Bucket, logsPrefixAttribute: b.AccessLogs.Prefix}
	}
	s.settings = append(s.settings, logs)
	return s
}

func (p Protocol) hasIdleTimeout() bool { return p == TCP || p == TCPUDP || p == GENEVE }

func (l *Listener) attributes() attributeSpec {
	s := attributeSpec{others: l.Attributes}
	if l.Protocol.hasIdleTimeout() {
		s.settings = []setting{timeSetting("IdleTimeout", tcpIdleAttribute, cmp.Or(l.IdleTimeout, Duration(350*time.Second)))}
	}
	return s
}

func (g *TargetGroup) sticky() bool { return g.Stickiness > 0 || g.StickyByAddress }

func (g *TargetGroup) attributes() attributeSpec {
	hidesClients := g.targetType() == IPTargets && (g.Protocol == TCP || g.Protocol == TLS)
	s := attributeSpec{others: g.Attributes, usual: attributes{
		crossZoneAttribute: "use_load_balancer_configuration", clientIPAttribute: strconv.FormatBool(!hidesClients),
		terminationAttribute: strconv.FormatBool(g.Protocol == UDP || g.Protocol == TCPUDP),
	}}
	if g.TargetType == FunctionTarget || g.TargetType == BalancerTarget {
		return s
	}
	sticky := setting{"Stickiness", attributes{stickyAttribute: strconv.FormatBool(g.sticky())}, attributes.stickiness}
	switch {
	case g.Stickiness > 0 && g.StickyCookie != "":
		maps.Copy(sticky.want, attributes{stickyTypeAttribute: "app_cookie", appCookieAttribute: g.StickyCookie, appDurationAttribute: secondsText(g.Stickiness)})
	case g.Stickiness > 0:
		maps.Copy(sticky.want, attributes{stickyTypeAttribute: "lb_cookie", stickyDurationAttribute: secondsText(g.Stickiness)})
	}
	s.settings = []setting{timeSetting("DeregistrationDelay", delayAttribute, valueOr(g.DeregistrationDelay, defaultDeregistrationDelay)), sticky}
	switch g.Protocol.balancerType() {
	case Application:
		s.settings = append(s.settings, plainSetting("Algorithm", algorithmAttribute, cmp.Or(g.Algorithm, RoundRobin)), timeSetting("SlowStart", slowStartAttribute, g.SlowStart))
	case Network:
		s.settings = append(s.settings, flagSetting("ProxyProtocol", proxyAttribute, g.ProxyProtocol),
			flagSetting("PreserveClientIP", clientIPAttribute, valueOr(g.PreserveClientIP, !hidesClients)))
	case Gateway:
		s.usual[stickyTypeAttribute] = gatewayStickiness
	}
	return s
}

// stickiness is empty when off, whatever type and duration are left over.
func (a attributes) stickiness() string {
	switch kind := a[stickyTypeAttribute]; {
	case a[stickyAttribute] != "true":
		return ""
	case kind == "lb_cookie":
		return attributeDuration(a[stickyDurationAttribute])
	case kind == "app_cookie":
		return attributeDuration(a[appDurationAttribute]) + " by the cookie " + a[appCookieAttribute]
	}
	return "by address"
}

// compare returns the attributes to send, and how a plan shows that. Live may lack any key.
func (s attributeSpec) compare(live attributes) (send attributes, diffs []provider.Diff) {
	now, send := usualAttributes.with(s.usual).with(live), attributes{}
	for _, field := range s.settings {
		if diff := textDiff(field.field, field.text(now), field.text(now.with(field.want))); len(diff) > 0 {
			send, diffs = send.with(field.want), append(diffs, diff...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.others)) {
		if from, has := now[key]; !has || from != s.others[key] {
			send[key], diffs = s.others[key], append(diffs, attributeDiff(key, from, s.others[key]))
		}
	}
	return send, diffs
}

func attributeDiff(key, from, to string) provider.Diff {
	return provider.Diff{Field: "Attributes[" + key + "]", From: from, To: to}
}
