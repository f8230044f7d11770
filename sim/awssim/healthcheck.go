package awssim

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/sim"
)

// HealthCheck is how a target group checks its targets.
type HealthCheck struct {
	Disabled           bool // only for functions, which also have no protocol or port
	Protocol           sim.Protocol
	Port               string // a number, or "traffic-port"
	Path               string // empty for TCP, like the codes
	Interval, Timeout  time.Duration
	HealthyThreshold   int
	UnhealthyThreshold int
	HTTPCodes          string // empty for gRPC
	GRPCCodes          string // empty otherwise
}

const (
	trafficPort = "traffic-port"
	flowCodes   = "200-399" // the default matcher on Network and Gateway Load Balancers
)

func (g *group) defaultCheck() HealthCheck {
	h := HealthCheck{
		Protocol: g.Protocol, Port: trafficPort, Path: "/", HTTPCodes: "200",
		Interval: 30 * time.Second, Timeout: 5 * time.Second, HealthyThreshold: 5, UnhealthyThreshold: 2,
	}
	switch {
	case g.TargetType == "lambda":
		h.Disabled, h.Port, h.Interval, h.Timeout = true, "", 35*time.Second, 30*time.Second
	case g.TargetType == "alb":
		h.Protocol, h.HTTPCodes, h.Timeout = sim.HTTP, flowCodes, 6*time.Second
	case g.family() == nlb:
		h.Protocol, h.Path, h.HTTPCodes, h.Timeout = sim.TCP, "", "", 10*time.Second
	case g.family() == gwlb:
		h.Protocol, h.Path, h.HTTPCodes, h.Port, h.Interval = sim.TCP, "", "", "80", 10*time.Second
	case g.ProtocolVersion == "GRPC":
		h.Protocol, h.Path, h.HTTPCodes, h.GRPCCodes = sim.HTTP, "/AWS.ALB/healthcheck", "", "12"
	}
	return h
}

type wireHealthCheck struct {
	HealthCheckEnabled                                    *bool
	HealthCheckProtocol                                   *sim.Protocol
	HealthCheckPort, HealthCheckPath                      *string
	HealthCheckIntervalSeconds, HealthCheckTimeoutSeconds *int
	HealthyThresholdCount, UnhealthyThresholdCount        *int
	Matcher                                               *matcher
}

type matcher struct{ HttpCode, GrpcCode string }

func (h HealthCheck) wire() wireHealthCheck {
	return wireHealthCheck{
		new(!h.Disabled), unlessZero(h.Protocol), unlessZero(h.Port), unlessZero(h.Path), new(seconds(h.Interval)), new(seconds(h.Timeout)),
		&h.HealthyThreshold, &h.UnhealthyThreshold, unlessZero(matcher{h.HTTPCodes, h.GRPCCodes}),
	}
}

// applyTo returns h with the fields that the request gives, judged as a whole.
func (in wireHealthCheck) applyTo(h HealthCheck, g *group) (HealthCheck, *failure) {
	h.Protocol = valueOr(in.HealthCheckProtocol, h.Protocol)
	if h.Protocol == sim.TCP {
		h.Path, h.HTTPCodes = "", ""
	} else if h.Path == "" {
		h.Path, h.HTTPCodes = "/", flowCodes
	}
	h.Disabled = !valueOr(in.HealthCheckEnabled, !h.Disabled)
	h.Port = valueOr(in.HealthCheckPort, h.Port)
	h.Path = valueOr(in.HealthCheckPath, h.Path)
	h.Interval = time.Duration(valueOr(in.HealthCheckIntervalSeconds, seconds(h.Interval))) * time.Second
	h.Timeout = time.Duration(valueOr(in.HealthCheckTimeoutSeconds, seconds(h.Timeout))) * time.Second
	h.HealthyThreshold = valueOr(in.HealthyThresholdCount, h.HealthyThreshold)
	h.UnhealthyThreshold = valueOr(in.UnhealthyThresholdCount, h.UnhealthyThreshold)
	if in.Matcher != nil {
		h.HTTPCodes, h.GRPCCodes = in.Matcher.HttpCode, in.Matcher.GrpcCode
	}
	if h.Timeout >= h.Interval {
		return h, invalid("Health check timeout '%d' must be smaller than the interval '%d'", seconds(h.Timeout), seconds(h.Interval))
	}
	return h, cmp.Or(
		h.checkConnection(g),
		h.checkExchange(g, in.HealthCheckPath != nil || in.Matcher != nil),
		checkRange("Health check interval", seconds(h.Interval), 5, 300),
		checkRange("Health check timeout", seconds(h.Timeout), 2, 120),
		checkRange("Healthy threshold", h.HealthyThreshold, 2, 10),
		checkRange("Unhealthy threshold", h.UnhealthyThreshold, 2, 10),
	)
}

func (h HealthCheck) checkConnection(g *group) *failure {
	switch {
	case g.TargetType == "lambda":
		if h.Protocol != noProtocol || h.Port != "" {
			return invalid("A health check protocol or port cannot be specified for target groups with target type 'lambda'")
		}
		return nil
	case h.Disabled:
		return invalid("Health checks must be enabled for target groups with target type '%s'", g.TargetType)
	case h.Port != trafficPort && !validPort(h.Port):
		return invalid("Health check port '%s' must be a port number or '%s'", h.Port, trafficPort)
	case g.family() == alb || g.TargetType == "alb":
		return checkOneOf("Health check protocol", h.Protocol, sim.HTTP, sim.HTTPS)
	}
	return checkOneOf("Health check protocol", h.Protocol, sim.HTTP, sim.HTTPS, sim.TCP)
}

var highestCode = map[*family]int{alb: 499, nlb: 599, gwlb: 399}

// checkExchange judges the path and the matcher, either of which a request may have given.
func (h HealthCheck) checkExchange(g *group, given bool) *failure {
	grpc, highest := g.ProtocolVersion == "GRPC", highestCode[g.family()]
	switch {
	case h.Protocol == sim.TCP:
		if given {
			return invalid("A path or matcher cannot be specified for TCP health checks")
		}
	case !strings.HasPrefix(h.Path, "/") || len(h.Path) > 1024:
		return invalid("Health check path '%s' must begin with '/' and have at most 1024 characters", h.Path)
	case grpc && (h.HTTPCodes != "" || !validCodes(h.GRPCCodes, 0, 99)):
		return invalid("The matcher of a gRPC target group must be gRPC codes between 0 and 99")
	case !grpc && (h.GRPCCodes != "" || !validCodes(h.HTTPCodes, 200, highest)):
		return invalid("The matcher of this target group must be HTTP codes between 200 and %d", highest)
	}
	return nil
}

func seconds(d time.Duration) int { return int(d / time.Second) }

func validPort(s string) bool {
	n, err := strconv.ParseUint(s, 10, 16)
	return err == nil && n > 0
}

// validCodes accepts lists such as "200,204-299".
func validCodes(list string, low, high int) bool {
	for item := range strings.SplitSeq(list, ",") {
		least := low
		for _, bound := range strings.SplitN(item, "-", 2) {
			n, err := strconv.Atoi(bound)
			if err != nil || n < least || n > high {
				return false
			}
			least = n
		}
	}
	return true
}
