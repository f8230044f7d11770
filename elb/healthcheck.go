package elb

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

const trafficPort = "traffic-port"

func wholeSeconds(d Duration) int32 { return int32(time.Duration(d) / time.Second) }
func secondsOf(n *int32) Duration   { return Duration(time.Duration(aws.ToInt32(n)) * time.Second) }

func codeSet(codes string) string { return strings.Join(setOf(strings.Split(codes, ",")), ",") }

// healthCheck fills in the defaults. It is the zero value for a function that is not checked.
func (g *TargetGroup) healthCheck() HealthCheck {
	h := g.HealthCheck
	path, codes, interval, timeout := "/", "200", 30*time.Second, 5*time.Second
	switch kind := g.Protocol.balancerType(); {
	case g.TargetType == FunctionTarget && h == HealthCheck{}:
		return h
	case g.TargetType == FunctionTarget:
		interval, timeout = 35*time.Second, 30*time.Second
	case kind == Application:
		if h.Protocol = cmp.Or(h.Protocol, g.Protocol); g.Version == GRPC {
			path, codes = "/AWS.ALB/healthcheck", "12"
		}
	default:
		if g.TargetType == BalancerTarget || h.Path != "" || h.Codes != "" {
			h.Protocol = cmp.Or(h.Protocol, HTTP)
		}
		if codes, timeout, h.Protocol = "200-399", 10*time.Second, cmp.Or(h.Protocol, TCP); h.Protocol == HTTP {
			timeout = 6 * time.Second
		}
		if kind == Gateway {
			h.Port, interval, timeout = cmp.Or(h.Port, 80), 10*time.Second, 5*time.Second
		}
	}
	if h.Protocol != TCP {
		h.Path, h.Codes = cmp.Or(h.Path, path), codeSet(cmp.Or(h.Codes, codes))
	}
	h.Interval = cmp.Or(h.Interval, Duration(interval))
	h.Timeout = cmp.Or(h.Timeout, min(Duration(timeout), h.Interval-Duration(time.Second)))
	h.HealthyThreshold, h.UnhealthyThreshold = cmp.Or(h.HealthyThreshold, 5), cmp.Or(h.UnhealthyThreshold, 2)
	return h
}

func readHealthCheck(g types.TargetGroup) HealthCheck {
	if !valueOr(g.HealthCheckEnabled, true) {
		return HealthCheck{}
	}
	port, _ := strconv.Atoi(aws.ToString(g.HealthCheckPort)) // the traffic port reads as 0
	h := HealthCheck{
		Protocol: Protocol(g.HealthCheckProtocol), Port: port, Interval: secondsOf(g.HealthCheckIntervalSeconds), Timeout: secondsOf(g.HealthCheckTimeoutSeconds),
		HealthyThreshold: int(aws.ToInt32(g.HealthyThresholdCount)), UnhealthyThreshold: int(aws.ToInt32(g.UnhealthyThresholdCount)),
	}
	if matcher := valueOr(g.Matcher, types.Matcher{}); h.Protocol != TCP {
		h.Path, h.Codes = aws.ToString(g.HealthCheckPath), codeSet(aws.ToString(cmp.Or(matcher.GrpcCode, matcher.HttpCode)))
	}
	return h
}

func (h HealthCheck) portText() string {
	if h.Port == 0 {
		return trafficPort
	}
	return strconv.Itoa(h.Port)
}

// wireHealthCheck has every field that the check has, since AWS's own defaults are not what its reference says.
func (g *TargetGroup) wireHealthCheck() elbv2.ModifyTargetGroupInput {
	h := g.healthCheck()
	if h == (HealthCheck{}) {
		return elbv2.ModifyTargetGroupInput{HealthCheckEnabled: new(false)}
	}
	in := elbv2.ModifyTargetGroupInput{
		HealthCheckEnabled: new(true), HealthCheckIntervalSeconds: new(wholeSeconds(h.Interval)), HealthCheckTimeoutSeconds: new(wholeSeconds(h.Timeout)),
		HealthyThresholdCount: new(int32(h.HealthyThreshold)), UnhealthyThresholdCount: new(int32(h.UnhealthyThreshold)),
	}
	if g.TargetType != FunctionTarget {
		in.HealthCheckProtocol, in.HealthCheckPort = types.ProtocolEnum(h.Protocol), new(h.portText())
	}
	if g.Version == GRPC {
		in.HealthCheckPath, in.Matcher = &h.Path, &types.Matcher{GrpcCode: &h.Codes}
	} else if h.Protocol != TCP {
		in.HealthCheckPath, in.Matcher = &h.Path, &types.Matcher{HttpCode: &h.Codes}
	}
	return in
}

func (h HealthCheck) diffs(to HealthCheck) []provider.Diff {
	return slices.Concat(
		textDiff("HealthCheck.Path", h.Path, to.Path),
		textDiff("HealthCheck.Protocol", string(h.Protocol), string(to.Protocol)),
		textDiff("HealthCheck.Port", h.portText(), to.portText()),
		textDiff("HealthCheck.Codes", h.Codes, to.Codes),
		textDiff("HealthCheck.Interval", h.Interval.String(), to.Interval.String()),
		textDiff("HealthCheck.Timeout", h.Timeout.String(), to.Timeout.String()),
		textDiff("HealthCheck.HealthyThreshold", strconv.Itoa(h.HealthyThreshold), strconv.Itoa(to.HealthyThreshold)),
		textDiff("HealthCheck.UnhealthyThreshold", strconv.Itoa(h.UnhealthyThreshold), strconv.Itoa(to.UnhealthyThreshold)),
	)
}

// unusualChecks is what the plan shows of a new group's check.
func (g *TargetGroup) unusualChecks() []provider.Diff {
	plain := *g
	plain.HealthCheck = HealthCheck{}
	diffs := plain.healthCheck().diffs(g.healthCheck())
	for i := range diffs {
		diffs[i].From = ""
	}
	return diffs
}

func (p *planner) setHealthCheck(g *group) (step provider.Step, needed bool) {
	if g.live == nil {
		return step, false
	}
	step = provider.Step{
		State: graph.State{Name: "set-health-check"},
		Diffs: readHealthCheck(g.live.TargetGroup).diffs(g.spec.healthCheck()),
		Run: func(ctx context.Context, _ provider.Env) error {
			in := g.spec.wireHealthCheck()
			in.TargetGroupArn = &g.arn
			return send(ctx, p.client, p.client.elb.ModifyTargetGroup, &in)
		},
	}
	return step, len(step.Diffs) > 0
}
