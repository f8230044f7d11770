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

const (
	delayAttribute          = "deregistration_delay.timeout_seconds"
	stickyAttribute         = "stickiness.enabled"
	stickyTypeAttribute     = "stickiness.type"
	stickyDurationAttribute = "stickiness.lb_cookie.duration_seconds"
	balancerCookie          = "lb_cookie"

	defaultDeregistrationDelay = Duration(5 * time.Minute)
	trafficPort                = "traffic-port"
	targetsPerCall             = 200
)

func wholeSeconds(d Duration) int32 { return int32(time.Duration(d) / time.Second) }
func secondsOf(n *int32) Duration   { return Duration(time.Duration(aws.ToInt32(n)) * time.Second) }

func (h HealthCheck) withDefaults(group Protocol) HealthCheck {
	h.Path, h.Protocol = cmp.Or(h.Path, "/"), cmp.Or(h.Protocol, group)
	h.Codes = strings.Join(setOf(strings.Split(cmp.Or(h.Codes, "200"), ",")), ",")
	h.Interval = cmp.Or(h.Interval, Duration(30*time.Second))
	h.Timeout = cmp.Or(h.Timeout, min(Duration(5*time.Second), h.Interval-Duration(time.Second)))
	h.HealthyThreshold, h.UnhealthyThreshold = cmp.Or(h.HealthyThreshold, 5), cmp.Or(h.UnhealthyThreshold, 2)
	return h
}

func readHealthCheck(g types.TargetGroup) HealthCheck {
	port, _ := strconv.Atoi(aws.ToString(g.HealthCheckPort)) // the traffic port reads as 0
	return HealthCheck{
		Path: aws.ToString(g.HealthCheckPath), Protocol: Protocol(g.HealthCheckProtocol), Port: port,
		Codes:    aws.ToString(valueOr(g.Matcher, types.Matcher{}).HttpCode),
		Interval: secondsOf(g.HealthCheckIntervalSeconds), Timeout: secondsOf(g.HealthCheckTimeoutSeconds),
		HealthyThreshold: int(aws.ToInt32(g.HealthyThresholdCount)), UnhealthyThreshold: int(aws.ToInt32(g.UnhealthyThresholdCount)),
	}.withDefaults(Protocol(g.Protocol))
}

func (h HealthCheck) portText() string {
	if h.Port == 0 {
		return trafficPort
	}
	return strconv.Itoa(h.Port)
}

// wire has every field, since AWS's own defaults are not what its reference says.
func (h HealthCheck) wire() elbv2.ModifyTargetGroupInput {
	return elbv2.ModifyTargetGroupInput{
		HealthCheckEnabled: new(true), HealthCheckPath: &h.Path, HealthCheckProtocol: types.ProtocolEnum(h.Protocol), HealthCheckPort: new(h.portText()),
		HealthCheckIntervalSeconds: new(wholeSeconds(h.Interval)), HealthCheckTimeoutSeconds: new(wholeSeconds(h.Timeout)),
		HealthyThresholdCount: new(int32(h.HealthyThreshold)), UnhealthyThresholdCount: new(int32(h.UnhealthyThreshold)),
		Matcher: &types.Matcher{HttpCode: &h.Codes},
	}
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

func (p *planner) setHealthCheck(g *group) (step provider.Step, needed bool) {
	if g.live == nil {
		return step, false
	}
	want := g.spec.HealthCheck.withDefaults(g.spec.Protocol)
	step = provider.Step{
		State: graph.State{Name: "set-health-check"},
		Diffs: readHealthCheck(g.live.TargetGroup).diffs(want),
		Run: func(ctx context.Context, _ provider.Env) error {
			in := want.wire()
			in.TargetGroupArn = &g.arn
			return send(ctx, p.client, p.client.elb.ModifyTargetGroup, &in)
		},
	}
	return step, len(step.Diffs) > 0
}

// setAttributes sends only the attributes that differ, and so leaves all others alone.
func (p *planner) setAttributes(g *group) (step provider.Step, needed bool) {
	liveDelay, liveSticky := defaultDeregistrationDelay.String(), ""
	if g.live != nil {
		liveDelay, liveSticky = attributeDuration(g.live.attributes[delayAttribute]), g.live.stickiness()
	}
	var attributes []types.TargetGroupAttribute
	set := func(key, value string) {
		attributes = append(attributes, types.TargetGroupAttribute{Key: &key, Value: &value})
	}
	delay, sticky := valueOr(g.spec.DeregistrationDelay, defaultDeregistrationDelay), ""
	if delay.String() != liveDelay {
		set(delayAttribute, int32Text(new(wholeSeconds(delay))))
	}
	if g.spec.Stickiness > 0 {
		sticky = g.spec.Stickiness.String()
	}
	if sticky != liveSticky {
		set(stickyAttribute, strconv.FormatBool(sticky != ""))
	}
	if sticky != liveSticky && sticky != "" {
		set(stickyTypeAttribute, balancerCookie)
		set(stickyDurationAttribute, int32Text(new(wholeSeconds(g.spec.Stickiness))))
	}
	return provider.Step{
		State: graph.State{Name: "set-attributes"},
		Diffs: append(textDiff("DeregistrationDelay", liveDelay, delay.String()), textDiff("Stickiness", liveSticky, sticky)...),
		Run: func(ctx context.Context, _ provider.Env) error {
			return send(ctx, p.client, p.client.elb.ModifyTargetGroupAttributes, &elbv2.ModifyTargetGroupAttributesInput{TargetGroupArn: &g.arn, Attributes: attributes})
		},
	}, len(attributes) > 0
}

func attributeDuration(seconds string) string {
	if d, err := time.ParseDuration(seconds + "s"); err == nil {
		return d.String()
	}
	return seconds
}

// stickiness is empty when off, whatever type and duration are left over.
func (g *liveGroup) stickiness() string {
	switch kind := g.attributes[stickyTypeAttribute]; {
	case g.attributes[stickyAttribute] != "true":
		return ""
	case kind != balancerCookie:
		return kind
	}
	return attributeDuration(g.attributes[stickyDurationAttribute])
}

func (g *group) targetChanges() (joining, leaving []endpoint) {
	if joining = g.spec.endpoints(); g.live == nil {
		return joining, nil
	}
	declared := map[endpoint]bool{}
	for _, e := range joining {
		declared[e] = true
	}
	leaving = slices.DeleteFunc(g.live.health.endpoints(), func(e endpoint) bool { return declared[e] })
	return slices.DeleteFunc(joining, func(e endpoint) bool { _, registered := g.live.health[e]; return registered }), leaving
}

func (p *planner) register(g *group, targets []endpoint) provider.Step {
	return targetStep("register", targets, provider.Diff{To: "registered"}, func(ctx context.Context, batch []types.TargetDescription) error {
		return send(ctx, p.client, p.client.elb.RegisterTargets, &elbv2.RegisterTargetsInput{TargetGroupArn: &g.arn, Targets: batch})
	})
}

func (p *planner) deregister(g *group, targets []endpoint) provider.Step {
	return targetStep("deregister", targets, provider.Diff{From: "registered"}, func(ctx context.Context, batch []types.TargetDescription) error {
		return send(ctx, p.client, p.client.elb.DeregisterTargets, &elbv2.DeregisterTargetsInput{TargetGroupArn: &g.arn, Targets: batch})
	})
}

// targetStep has a diff for each target, so that approval covers exactly those.
func targetStep(name string, targets []endpoint, diff provider.Diff, write func(context.Context, []types.TargetDescription) error) provider.Step {
	step := provider.Step{State: graph.State{Name: name}}
	var all []types.TargetDescription
	for _, e := range targets {
		diff.Field = "Targets[" + e.String() + "]"
		step.Diffs, all = append(step.Diffs, diff), append(all, types.TargetDescription{Id: &e.id, Port: new(int32(e.port))})
	}
	step.Run = func(ctx context.Context, _ provider.Env) error {
		for batch := range slices.Chunk(all, targetsPerCall) {
			if err := write(ctx, batch); err != nil {
				return err
			}
		}
		return nil
	}
	return step
}
