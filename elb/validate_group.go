package elb

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxStickiness = 7 * 24 * time.Hour

var (
	codeList     = regexp.MustCompile(`^(0|[1-9]\d*)(-[1-9]\d*|(,(0|[1-9]\d*))*)$`)
	cookieName   = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	visibleASCII = regexp.MustCompile(`^[!-~]*$`)
)

// title names the kind of group, for a problem.
func (g *TargetGroup) title() string {
	switch g.TargetType {
	case FunctionTarget:
		return "a function's group"
	case BalancerTarget:
		return "a group whose target is a balancer"
	}
	return fmt.Sprintf("a group on %s", g.Protocol)
}

// hasServers is false for the two kinds whose one target is another service of AWS.
func (g *TargetGroup) hasServers() bool {
	return g.TargetType != FunctionTarget && g.TargetType != BalancerTarget
}

func (v *validator) group(path string, g *TargetGroup) {
	v.names(path, "groups", g.Name, g.RenamedFrom)
	v.physicalNames(path, "groups", g.PhysicalName, g.Adopt)
	oneOf(v, path+".Hold", g.Hold, HoldBeforeShift, HoldBeforeRetire)
	v.attributes(path, groupKind, g.Protocol.balancerType(), g.Attributes)
	for _, key := range slices.Sorted(maps.Keys(g.Attributes)) {
		if _, checked := valuesOf(key); !checked {
			v.required(fmt.Sprintf("%s.Attributes[%q]", path, key), g.Attributes[key], "take the key out to get its default back")
		}
	}
	v.tags(path, g.Tags)
	// All the rest depends on the kind of group.
	if oneOf(v, path+".TargetType", g.TargetType, IPTargets, InstanceTargets, FunctionTarget, BalancerTarget) && v.groupTransport(path, g) {
		v.groupSettings(path, g)
		v.targets(path, g)
		v.healthCheck(path+".HealthCheck", g)
	}
}

// groupTransport reports whether the group's protocol is one that it can have.
func (v *validator) groupTransport(path string, g *TargetGroup) bool {
	if g.TargetType == FunctionTarget {
		v.without(path, g.title(), optional{"VPC", g.VPC != ""}, optional{"Port", g.Port != 0}, optional{"Protocol", g.Protocol != ""})
		return true
	}
	v.ec2ID(path+".VPC", "vpc-", g.VPC)
	v.groupPort(path+".Port", g, g.Port)
	if g.TargetType == BalancerTarget {
		return oneOf(v, path+".Protocol", g.Protocol, TCP)
	}
	return oneOf(v, path+".Protocol", g.Protocol, slices.Concat(listenerProtocols[Application], listenerProtocols[Network], listenerProtocols[Gateway])...)
}

func (v *validator) groupPort(path string, g *TargetGroup, port int) {
	if g.Protocol != GENEVE {
		v.port(path, port)
	} else if port != genevePort {
		v.problems.Add(path, fmt.Sprintf("GENEVE is always on port %d", genevePort), "leave it unset")
	}
}

func (v *validator) groupSettings(path string, g *TargetGroup) {
	kind := g.Protocol.balancerType()
	web, network := g.hasServers() && kind == Application, g.hasServers() && kind == Network
	v.without(path, g.title(),
		optional{"Version", g.Version != "" && !web}, optional{"ControlPort", g.ControlPort != 0 && !web}, optional{"IPv6", g.IPv6 && !web && !network},
		optional{"Stickiness", g.Stickiness != 0 && !web}, optional{"Algorithm", g.Algorithm != "" && !web}, optional{"SlowStart", g.SlowStart != 0 && !web},
		optional{"StickyCookie", g.StickyCookie != "" && !web}, optional{"StickyByAddress", g.StickyByAddress && (!network && kind != Gateway || g.Protocol == TLS)},
		optional{"ProxyProtocol", g.ProxyProtocol && !network}, optional{"PreserveClientIP", g.PreserveClientIP != nil && !network},
		optional{"DeregistrationDelay", g.DeregistrationDelay != nil && !g.hasServers()},
		optional{"Attributes", len(g.Attributes) > 0 && g.TargetType == BalancerTarget})
	if g.hasServers() {
		v.seconds(path+".DeregistrationDelay", valueOr(g.DeregistrationDelay, 0), 0, time.Hour)
	}
	if (g.Protocol == UDP || g.Protocol == TCPUDP) && !valueOr(g.PreserveClientIP, true) {
		v.problems.Add(path+".PreserveClientIP", g.title()+" always sees the client's address", "leave it unset")
	}
	if web {
		v.webSettings(path, g)
	}
}

func (v *validator) webSettings(path string, g *TargetGroup) {
	oneOf(v, path+".Version", g.Version, HTTP1, HTTP2, GRPC)
	oneOf(v, path+".Algorithm", g.Algorithm, RoundRobin, LeastOutstanding, WeightedRandom)
	if g.ControlPort != 0 {
		v.port(path+".ControlPort", g.ControlPort)
	}
	v.seconds(path+".Stickiness", g.Stickiness, 0, maxStickiness)
	switch at := path + ".StickyCookie"; {
	case g.StickyCookie == "":
	case g.Stickiness == 0:
		v.problems.Add(at, "the group is not sticky", "set Stickiness too")
	case !cookieName.MatchString(g.StickyCookie) || strings.HasPrefix(g.StickyCookie, "AWSALB"):
		v.problems.Add(at, fmt.Sprintf("%q is not a valid cookie name, or is reserved", g.StickyCookie), `use the name of the application's cookie, which cannot start with "AWSALB"`)
	}
	if g.SlowStart == 0 {
		return
	}
	v.seconds(path+".SlowStart", g.SlowStart, 30*time.Second, 900*time.Second)
	if g.Algorithm == LeastOutstanding || g.Algorithm == WeightedRandom {
		v.problems.Add(path+".SlowStart", fmt.Sprintf("AWS has no slow start with %s", g.Algorithm), "take out SlowStart or Algorithm")
	}
}

func (v *validator) healthCheck(path string, g *TargetGroup) {
	h := g.HealthCheck
	if h == (HealthCheck{}) {
		return
	}
	web := g.Protocol.balancerType() == Application || g.TargetType == BalancerTarget
	switch {
	case g.TargetType == FunctionTarget:
		v.without(path, "the check of a function", optional{"Protocol", h.Protocol != ""}, optional{"Port", h.Port != 0})
	case web:
		oneOf(v, path+".Protocol", h.Protocol, HTTP, HTTPS)
	default:
		oneOf(v, path+".Protocol", h.Protocol, TCP, HTTP, HTTPS)
	}
	if h.Port != 0 {
		v.port(path+".Port", h.Port)
	}
	if !web && h.Protocol == TCP && h.Path+h.Codes != "" {
		v.problems.Add(path+".Protocol", "a check over TCP has no Path or Codes", "set it to HTTP or HTTPS, or take those out")
	}
	if h.Path != "" && (h.Path[0] != '/' || len(h.Path) > 1024 || !visibleASCII.MatchString(h.Path)) {
		v.problems.Add(path+".Path", fmt.Sprintf("%q is not a valid path", h.Path), `start with "/", and use up to 1024 ASCII characters without spaces`)
	}
	if h.Codes != "" {
		v.healthCodes(path+".Codes", g)
	}
	full := g.healthCheck()
	intervalOK := v.seconds(path+".Interval", full.Interval, 5*time.Second, 300*time.Second)
	if h.Timeout != 0 && v.seconds(path+".Timeout", h.Timeout, 2*time.Second, 120*time.Second) && intervalOK && h.Timeout >= full.Interval {
		v.problems.Add(path+".Timeout", fmt.Sprintf("%s is not below the interval of %s", h.Timeout, full.Interval), "lower Timeout or raise Interval")
	}
	v.between(path+".HealthyThreshold", full.HealthyThreshold, 2, 10)
	v.between(path+".UnhealthyThreshold", full.UnhealthyThreshold, 2, 10)
}

func (v *validator) healthCodes(path string, g *TargetGroup) {
	low, high, examples := 200, 499, `"200,204" or "200-299"`
	switch kind := g.Protocol.balancerType(); {
	case g.Version == GRPC:
		low, high, examples = 0, 99, `"0,12" or "0-99"`
	case kind == Network:
		high = 599
	case kind == Gateway:
		high = 399
	}
	text := g.HealthCheck.Codes
	ok, last := codeList.MatchString(text), -1
	for _, field := range strings.FieldsFunc(text, func(c rune) bool { return c == ',' || c == '-' }) {
		code, err := strconv.Atoi(field)
		ok, last = ok && err == nil && low <= code && code <= high && (code > last || !strings.Contains(text, "-")), code
	}
	if !ok {
		v.problems.Add(path, strconv.Quote(text)+" is not a list or a range of statuses", fmt.Sprintf("use %d to %d, as in %s", low, high, examples))
	}
}
