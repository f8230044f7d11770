package elb

import (
	"context"
	"fmt"
	"net"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/internal/tagging"
)

const (
	pageSize     = 400
	tagBatchSize = 20
)

func (c *client) balancers(ctx context.Context, in elbv2.DescribeLoadBalancersInput, lagging ...errorCode) ([]types.LoadBalancer, error) {
	return pages(func(marker *string) ([]types.LoadBalancer, *string, error) {
		in.Marker = marker
		out, err := call(ctx, c, c.elb.DescribeLoadBalancers, &in, lagging...)
		if err != nil {
			return nil, nil, err
		}
		return out.LoadBalancers, out.NextMarker, nil
	})
}

func (c *client) groups(ctx context.Context, in elbv2.DescribeTargetGroupsInput) ([]types.TargetGroup, error) {
	return pages(func(marker *string) ([]types.TargetGroup, *string, error) {
		in.Marker = marker
		out, err := call(ctx, c, c.elb.DescribeTargetGroups, &in)
		if err != nil {
			return nil, nil, err
		}
		return out.TargetGroups, out.NextMarker, nil
	})
}

func (c *client) listeners(ctx context.Context, balancerARN string, lagging ...errorCode) ([]types.Listener, error) {
	return pages(func(marker *string) ([]types.Listener, *string, error) {
		out, err := call(ctx, c, c.elb.DescribeListeners, &elbv2.DescribeListenersInput{LoadBalancerArn: &balancerARN, Marker: marker, PageSize: aws.Int32(pageSize)}, lagging...)
		if err != nil {
			return nil, nil, err
		}
		return out.Listeners, out.NextMarker, nil
	})
}

// rules leaves out the default rule, which is the listener's own.
func (c *client) rules(ctx context.Context, listenerARN string) ([]types.Rule, error) {
	rules, err := c.rulesWithDefault(ctx, listenerARN)
	return slices.DeleteFunc(rules, func(r types.Rule) bool { return aws.ToBool(r.IsDefault) }), err
}

func (c *client) rulesWithDefault(ctx context.Context, listenerARN string) ([]types.Rule, error) {
	return pages(func(marker *string) ([]types.Rule, *string, error) {
		out, err := call(ctx, c, c.elb.DescribeRules, &elbv2.DescribeRulesInput{ListenerArn: &listenerARN, Marker: marker, PageSize: aws.Int32(pageSize)})
		if err != nil {
			return nil, nil, err
		}
		return out.Rules, out.NextMarker, nil
	})
}

// extraCertificates is the SNI list. The default certificate is in it only if it is listed a second time.
func (c *client) extraCertificates(ctx context.Context, listenerARN string) ([]string, error) {
	list, err := pages(func(marker *string) ([]types.Certificate, *string, error) {
		out, err := call(ctx, c, c.elb.DescribeListenerCertificates, &elbv2.DescribeListenerCertificatesInput{ListenerArn: &listenerARN, Marker: marker, PageSize: aws.Int32(pageSize)})
		if err != nil {
			return nil, nil, err
		}
		return out.Certificates, out.NextMarker, nil
	})
	var arns []string
	for _, certificate := range list {
		if !aws.ToBool(certificate.IsDefault) {
			arns = append(arns, aws.ToString(certificate.CertificateArn))
		}
	}
	return setOf(arns), err
}

func (c *client) limits(ctx context.Context) ([]types.Limit, error) {
	return pages(func(marker *string) ([]types.Limit, *string, error) {
		out, err := call(ctx, c, c.elb.DescribeAccountLimits, &elbv2.DescribeAccountLimitsInput{Marker: marker, PageSize: aws.Int32(pageSize)})
		if err != nil {
			return nil, nil, err
		}
		return out.Limits, out.NextMarker, nil
	})
}

// tags reads the tags of up to tagBatchSize objects, in their order.
func (c *client) tags(ctx context.Context, arns []string, lagging ...errorCode) ([]tagging.Set, error) {
	out, err := call(ctx, c, c.elb.DescribeTags, &elbv2.DescribeTagsInput{ResourceArns: arns}, lagging...)
	if err != nil {
		return nil, err
	}
	sets := make([]tagging.Set, len(arns))
	for i, arn := range arns {
		at := slices.IndexFunc(out.TagDescriptions, func(d types.TagDescription) bool { return aws.ToString(d.ResourceArn) == arn })
		if at < 0 {
			return nil, fmt.Errorf("DescribeTags left out %s, so its owner is unknown", arn)
		}
		sets[i] = tagging.Set{}
		for _, tag := range out.TagDescriptions[at].Tags {
			sets[i][aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	return sets, nil
}

// health leaves out draining targets, which are no longer registered. A function that is not
// checked takes requests all the same, and so counts as healthy.
func (c *client) health(ctx context.Context, groupARN string, lagging ...errorCode) (targetHealth, map[endpoint]types.TargetDescription, error) {
	out, err := call(ctx, c, c.elb.DescribeTargetHealth, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &groupARN}, lagging...)
	if err != nil {
		return nil, nil, err
	}
	health, descriptions := targetHealth{}, map[endpoint]types.TargetDescription{}
	for _, d := range out.TargetHealthDescriptions {
		if d.Target == nil || d.TargetHealth == nil {
			continue
		}
		if d.TargetHealth.Reason == types.TargetHealthReasonEnumHealthCheckDisabled {
			d.TargetHealth.State = types.TargetHealthStateEnumHealthy
		}
		if state := d.TargetHealth.State; state != types.TargetHealthStateEnumDraining && state != types.TargetHealthStateEnumUnhealthyDraining {
			e := endpoint{canonicalAddress(aws.ToString(d.Target.Id)), int(aws.ToInt32(d.Target.Port))}
			// AWS fills in the zone of any target, and takes one back only for those outside the VPC.
			if net.ParseIP(e.id) == nil || aws.ToString(d.Target.AvailabilityZone) != "all" {
				d.Target.AvailabilityZone = nil
			}
			health[e], descriptions[e] = *d.TargetHealth, *d.Target
		}
	}
	return health, descriptions, nil
}
