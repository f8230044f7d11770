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
	Protocol           sim.Protocol
	Port               string // a number, or "traffic-port"
	Path               string
	Interval, Timeout  time.Duration
	HealthyThreshold   int
	UnhealthyThreshold int
	HTTPCodes          string // empty for gRPC
	GRPCCodes          string // empty otherwise
}

const trafficPort = "traffic-port"

func (g *group) defaultCheck() HealthCheck {
	h := HealthCheck{
		Protocol: g.Protocol, Port: trafficPort, Path: "/", HTTPCodes: "200",
		Interval: 30 * time.Second, Timeout: 5 * time.Second, HealthyThreshold: 5, UnhealthyThreshold: 2,
	}
	if g.ProtocolVersion == "GRPC" {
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
		new(true), &h.Protocol, &h.Port, &h.Path, new(seconds(h.Interval)), new(seconds(h.Timeout)),
		&h.HealthyThreshold, &h.UnhealthyThreshold, &matcher{h.HTTPCodes, h.GRPCCodes},
	}
}

// applyTo returns h with the fields that the request gives, judged as a whole.
func (in wireHealthCheck) applyTo(h HealthCheck, g *group) (HealthCheck, *failure) {
	h.Protocol = valueOr(in.HealthCheckProtocol, h.Protocol)
	h.Port = valueOr(in.HealthCheckPort, h.Port)
	h.Path = valueOr(in.HealthCheckPath, h.Path)
	h.Interval = time.Duration(valueOr(in.HealthCheckIntervalSeconds, seconds(h.Interval))) * time.Second
	h.Timeout = time.Duration(valueOr(in.HealthCheckTimeoutSeconds, seconds(h.Timeout))) * time.Second
	h.HealthyThreshold = valueOr(in.HealthyThresholdCount, h.HealthyThreshold)
	h.UnhealthyThreshold = valueOr(in.UnhealthyThresholdCount, h.UnhealthyThreshold)
	if in.Matcher != nil {
		h.HTTPCodes, h.GRPCCodes = in.Matcher.HttpCode, in.Matcher.GrpcCode
	}

	grpc := g.ProtocolVersion == "GRPC"
	switch {
	case !valueOr(in.HealthCheckEnabled, true):
		return h, invalid("Health checks must be enabled for target groups with target type '%s'", g.TargetType)
	case h.Port != trafficPort && !validPort(h.Port):
		return h, invalid("Health check port '%s' must be a port number or '%s'", h.Port, trafficPort)
	case !strings.HasPrefix(h.Path, "/") || len(h.Path) > 1024:
		return h, invalid("Health check path '%s' must begin with '/' and have at most 1024 characters", h.Path)
	case h.Timeout >= h.Interval:
		return h, invalid("Health check timeout '%d' must be smaller than the interval '%d'", seconds(h.Timeout), seconds(h.Interval))
	case grpc && (h.HTTPCodes != "" || !validCodes(h.GRPCCodes, 0, 99)):
		return h, invalid("The matcher of a gRPC target group must be gRPC codes between 0 and 99")
	case !grpc && (h.GRPCCodes != "" || !validCodes(h.HTTPCodes, 200, 499)):
		return h, invalid("The matcher of an HTTP target group must be HTTP codes between 200 and 499")
	}
	return h, cmp.Or(
		checkOneOf("Health check protocol", h.Protocol, sim.HTTP, sim.HTTPS),
		checkRange("Health check interval", seconds(h.Interval), 5, 300),
		checkRange("Health check timeout", seconds(h.Timeout), 2, 120),
		checkRange("Healthy threshold", h.HealthyThreshold, 2, 10),
		checkRange("Unhealthy threshold", h.UnhealthyThreshold, 2, 10),
	)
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
