package awssim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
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
)

type attribute struct {
	initial string
	valid   func(string) bool
}

type attributeSet map[string]attribute

// oneOf has its first value as the default.
func oneOf(values ...string) attribute {
	return attribute{values[0], func(v string) bool { return slices.Contains(values, v) }}
}

// number also accepts the words given.
func number(initial string, low, high int, words ...string) attribute {
	return attribute{initial, func(v string) bool {
		n, err := strconv.Atoi(v)
		return err == nil && n >= low && n <= high || slices.Contains(words, v)
	}}
}

var (
	off  = oneOf("false", "true")
	on   = oneOf("true", "false")
	text = attribute{"", func(v string) bool { return len(v) <= 1024 }}
)

var balancerAttributes = attributeSet{
	deletionProtection:                                         off,
	denyIGWTraffic:                                             {"", off.valid},
	"load_balancing.cross_zone.enabled":                        oneOf("true"),
	"idle_timeout.timeout_seconds":                             number("60", 1, 4000),
	"client_keep_alive.seconds":                                number("3600", 60, 604800),
	"routing.http2.enabled":                                    on,
	"routing.http.desync_mitigation_mode":                      oneOf("defensive", "monitor", "strictest"),
	"routing.http.xff_header_processing.mode":                  oneOf("append", "preserve", "remove"),
	"routing.http.xff_client_port.enabled":                     off,
	"routing.http.preserve_host_header.enabled":                off,
	"routing.http.drop_invalid_header_fields.enabled":          off,
	"routing.http.x_amzn_tls_version_and_cipher_suite.enabled": off,
	"waf.fail_open.enabled":                                    off,
	"zonal_shift.config.enabled":                               off,
	"access_logs.s3.enabled":                                   off,
	"access_logs.s3.bucket":                                    text,
	"access_logs.s3.prefix":                                    text,
	"connection_logs.s3.enabled":                               off,
	"connection_logs.s3.bucket":                                text,
	"connection_logs.s3.prefix":                                text,
	"health_check_logs.s3.enabled":                             off,
	"health_check_logs.s3.bucket":                              text,
	"health_check_logs.s3.prefix":                              text,
}

var groupAttributes = attributeSet{
	deregistrationDelay: number("300", 0, 3600),
	stickinessEnabled:   off,
	stickinessType:      oneOf("lb_cookie", "app_cookie"),
	appCookieName:       {"", func(v string) bool { return !strings.HasPrefix(v, "AWSALB") }},
	slowStart:           number("0", 30, 900, "0"),
	algorithm:           oneOf("round_robin", "least_outstanding_requests", "weighted_random"),
	anomalyMitigation:   oneOf("off", "on"),
	minHealthyCount:     number("1", 1, 1000),
	minHealthyPercent:   number("off", 1, 100, "off"),

	"stickiness.lb_cookie.duration_seconds":                               number("86400", 1, 604800),
	"stickiness.app_cookie.duration_seconds":                              number("86400", 1, 604800),
	"load_balancing.cross_zone.enabled":                                   oneOf("use_load_balancer_configuration", "true", "false"),
	"target_group_health.dns_failover.minimum_healthy_targets.count":      number("1", 1, 1000, "off"),
	"target_group_health.dns_failover.minimum_healthy_targets.percentage": number("off", 1, 100, "off"),
}

func (s attributeSet) defaults() map[string]string {
	values := make(map[string]string, len(s))
	for key, a := range s {
		values[key] = a.initial
	}
	return values
}

// merge returns a changed copy of current. One bad change fails them all.
func (s attributeSet) merge(k kind, current map[string]string, changes []pair) (map[string]string, *failure) {
	if len(changes) == 0 {
		return nil, invalid("At least one attribute must be specified")
	}
	next, seen := maps.Clone(current), map[string]bool{}
	for _, change := range changes {
		key, value := change.Key, valueOr(change.Value, "")
		_, known := current[key]
		switch {
		case !known:
			return nil, invalid("The %s attribute key '%s' is not recognized", k.noun, key)
		case seen[key]:
			return nil, invalid("The attribute key '%s' was specified more than once", key)
		case value == "" && k == groupKind:
			return nil, invalid("A target group attribute value must be specified") // reported
		case !s[key].valid(value):
			return nil, invalid("The value '%s' is not valid for the attribute '%s'", value, key)
		}
		next[key], seen[key] = value, true
	}
	return next, nil
}

type attributeList struct{ Attributes []pair }

func (c *Cloud) describeBalancerAttributes(in struct{ LoadBalancerArn string }) (*attributeList, *failure) {
	b, f := c.findBalancer(in.LoadBalancerArn)
	if f != nil {
		return nil, f
	}
	return &attributeList{c.pairs(b.attributes)}, nil
}

type modifyBalancerAttributesInput struct {
	LoadBalancerArn string
	Attributes      []pair
}

func (c *Cloud) modifyBalancerAttributes(in modifyBalancerAttributesInput) (*attributeList, *failure) {
	b, f := c.findBalancer(in.LoadBalancerArn)
	if f != nil {
		return nil, f
	}
	if len(in.Attributes) > maxBatch {
		return nil, invalid("At most %d load balancer attributes can be specified at a time", maxBatch)
	}
	next, f := balancerAttributes.merge(balancerKind, b.attributes, in.Attributes)
	if f != nil {
		return nil, f
	}
	for _, log := range []string{"access_logs", "connection_logs", "health_check_logs"} {
		if next[log+".s3.enabled"] == "true" && next[log+".s3.bucket"] == "" {
			return nil, invalid("The value of '%s.s3.bucket' cannot be empty", log)
		}
	}
	b.attributes = next
	return &attributeList{c.pairs(next)}, nil
}

func (c *Cloud) describeGroupAttributes(in struct{ TargetGroupArn string }) (*attributeList, *failure) {
	g, f := c.findGroup(in.TargetGroupArn)
	if f != nil {
		return nil, f
	}
	return &attributeList{c.pairs(g.attributes)}, nil
}

type modifyGroupAttributesInput struct {
	TargetGroupArn string
	Attributes     []pair
}

func (c *Cloud) modifyGroupAttributes(in modifyGroupAttributesInput) (*attributeList, *failure) {
	g, f := c.findGroup(in.TargetGroupArn)
	if f != nil {
		return nil, f
	}
	next, f := groupAttributes.merge(groupKind, g.attributes, in.Attributes)
	if f != nil {
		return nil, f
	}
	sticky := next[stickinessEnabled] == "true"
	switch {
	case next[slowStart] != "0" && next[algorithm] != "round_robin":
		return nil, misconfigured("Slow start cannot be used with the '%s' algorithm", next[algorithm])
	case next[anomalyMitigation] == "on" && next[algorithm] != "weighted_random":
		return nil, misconfigured("Anomaly mitigation needs the 'weighted_random' algorithm")
	case sticky && next[stickinessType] == "app_cookie" && next[appCookieName] == "":
		return nil, misconfigured("Application-based stickiness needs a cookie name")
	}
	if sticky && g.holder != nil {
		for r := range g.holder.rules {
			if r.action.splitsSessions() && r.action.names(g) {
				return nil, misconfigured("This target group appears behind a rule with group stickiness disabled (%s). "+
					"You must enable group stickiness before enabling target stickiness", r.arn) // reported
			}
		}
	}
	g.attributes = next
	c.shipGroup(g)
	return &attributeList{c.pairs(next)}, nil
}
