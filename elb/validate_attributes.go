package elb

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/graph"
)

// attributeValues is what a known attribute may be: one of the words, or a number in the range.
type attributeValues struct {
	words     []string
	low, high int
}

func (a attributeValues) has(value string) bool {
	n, err := strconv.Atoi(value)
	return slices.Contains(a.words, value) || a.high > 0 && err == nil && strconv.Itoa(n) == value && a.low <= n && n <= a.high
}

func (a attributeValues) String() string {
	choices := slices.Clone(a.words)
	if a.high > 0 {
		choices = append(choices, fmt.Sprintf("a number from %d to %d", a.low, a.high))
	}
	return strings.Join(choices, " or ")
}

func valuesOf(key string) (values attributeValues, known bool) {
	words := func(all ...string) attributeValues { return attributeValues{words: all} }
	switch {
	case key == crossZoneAttribute:
		return words("true", "false", "use_load_balancer_configuration"), true
	case key == denyInternetAttribute, strings.HasSuffix(key, ".enabled"):
		return words("true", "false"), true
	case strings.HasSuffix(key, ".minimum_healthy_targets.percentage"):
		return attributeValues{[]string{"off"}, 1, 100}, true
	case strings.HasSuffix(key, ".dns_failover.minimum_healthy_targets.count"):
		return attributeValues{[]string{"off"}, 1, math.MaxInt32}, true
	case strings.HasSuffix(key, ".minimum_healthy_targets.count"):
		return attributeValues{low: 1, high: math.MaxInt32}, true
	case strings.HasPrefix(key, "target_failover.on_"):
		return words("no_rebalance", "rebalance"), true
	}
	values, known = map[string]attributeValues{
		secondaryIPsAttribute:                                     {high: 7},
		stickyTypeAttribute:                                       words(gatewayStickiness, "source_ip_dest_ip"),
		"client_keep_alive.seconds":                               {low: 60, high: 604800},
		"dns_record.client_routing_policy":                        words("any_availability_zone", "availability_zone_affinity", "partial_availability_zone_affinity"),
		"load_balancing.algorithm.anomaly_mitigation":             words("on", "off"),
		"routing.http.desync_mitigation_mode":                     words("defensive", "monitor", "strictest"),
		"routing.http.xff_header_processing.mode":                 words("append", "preserve", "remove"),
		"target_health_state.unhealthy.draining_interval_seconds": {high: 360000},
	}[key]
	return values, known
}

// onlyFor names the one type of balancer that has an attribute, on itself or on its listeners and groups.
func onlyFor(key string) BalancerType {
	family, _, _ := strings.Cut(key, ".")
	return map[string]BalancerType{
		"routing": Application, "waf": Application, "client_keep_alive": Application, "connection_logs": Application, "health_check_logs": Application, "lambda": Application,
		"secondary_ips": Network, "dns_record": Network, "target_health_state": Network, "deregistration_delay": Network, "target_failover": Gateway,
	}[family]
}

// holderOf names the kind of object that has an attribute, if that is known and only one.
func holderOf(key string) graph.Kind {
	under := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	_, usual := usualAttributes[key]
	switch {
	case under("routing.http.response.", "routing.http.request."):
		return listenerKind
	case under("lambda.", "load_balancing.algorithm.", "target_", "deregistration_delay.", "stickiness."):
		return groupKind
	case usual || key == denyInternetAttribute:
		return balancerKind
	}
	return ""
}

// attributes checks a map of AWS's own keys. AWS keeps adding some, so unknown ones pass.
func (v *validator) attributes(path string, holder graph.Kind, kind BalancerType, values map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		at := fmt.Sprintf("%s.Attributes[%q]", path, key)
		switch allowed, known := valuesOf(key); {
		case key == "":
			v.problems.Add(at, "the key is empty", "use one of AWS's attribute keys")
		case typedField(key) != "" && (kind != Gateway || key != stickyTypeAttribute):
			v.problems.Add(at, "this attribute has a field of its own", "use "+typedField(key))
		case holderOf(key) != "" && holderOf(key) != holder:
			v.problems.Add(at, fmt.Sprintf("it is a %s's attribute", holderOf(key)), "move it there")
		case onlyFor(key) != "" && onlyFor(key) != kind:
			v.problems.Add(at, fmt.Sprintf("it is for %s, and not for %s", onlyFor(key).title(), kind.title()), "take it out")
		case known && !allowed.has(values[key]):
			v.problems.Add(at, fmt.Sprintf("AWS does not take %q for it", values[key]), "use "+allowed.String())
		}
	}
	if all := usualAttributes.with(values); all["target_failover.on_deregistration"] != all["target_failover.on_unhealthy"] {
		v.problems.Add(path+".Attributes", "AWS wants both keys of target_failover to be the same", "set on_deregistration and on_unhealthy alike")
	}
}
