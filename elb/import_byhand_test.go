package elb_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/sim/awssim"
)

// byHand makes one call as another tool would, and lets it take effect.
func byHand[In, Out any](r *region, method func(*elbv2.Client, context.Context, *In, ...func(*elbv2.Options)) (*Out, error), in *In) *Out {
	r.Helper()
	out, err := method(elbv2.NewFromConfig(r.cloud.Config()), r.ctx, in)
	r.must(err)
	time.Sleep(time.Minute)
	return out
}

func wireTags(pairs ...string) (tags []types.Tag) {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		tags = append(tags, types.Tag{Key: &key, Value: &value})
	}
	return tags
}

func (r *region) handGroup(name string, tags []types.Tag, targets ...string) *string {
	arn := byHand(r, (*elbv2.Client).CreateTargetGroup, &elbv2.CreateTargetGroupInput{
		Name: &name, VpcId: new(awssim.VPC), Port: new(int32(8080)), Protocol: "HTTP", TargetType: "ip", Tags: tags,
	}).TargetGroups[0].TargetGroupArn
	for _, id := range targets {
		byHand(r, (*elbv2.Client).RegisterTargets, &elbv2.RegisterTargetsInput{TargetGroupArn: arn, Targets: []types.TargetDescription{{Id: &id}}})
	}
	return arn
}

func toGroup(arn *string) []types.Action {
	return []types.Action{{Type: "forward", TargetGroupArn: arn}}
}

func (r *region) handRule(listener *string, priority int32, pattern string, actions []types.Action, tags ...string) {
	byHand(r, (*elbv2.Client).CreateRule, &elbv2.CreateRuleInput{
		ListenerArn: listener, Priority: &priority, Actions: actions, Tags: wireTags(tags...),
		Conditions: []types.RuleCondition{{Field: new("path-pattern"), Values: []string{pattern}}},
	})
}

// handMade is a balancer with AWS's defaults, whose HTTPS listener forwards to "app", and to "api" at priority 10.
func (r *region) handMade() (balancer, listener *string) {
	balancer = byHand(r, (*elbv2.Client).CreateLoadBalancer, &elbv2.CreateLoadBalancerInput{Name: new("Legacy"), Subnets: awssim.Subnets()[:2]}).LoadBalancers[0].LoadBalancerArn
	listener = byHand(r, (*elbv2.Client).CreateListener, &elbv2.CreateListenerInput{
		LoadBalancerArn: balancer, Port: new(int32(443)), Protocol: "HTTPS", Certificates: []types.Certificate{{CertificateArn: &r.certificates[0]}},
		DefaultActions: toGroup(r.handGroup("app", nil, "10.0.1.7")),
	}).Listeners[0].ListenerArn
	r.handRule(listener, 10, "/api/*", toGroup(r.handGroup("api", wireTags("elbv2.k8s.aws/cluster=shop"), "10.0.1.8")))
	r.world.Settle()
	return balancer, listener
}

// What is assumed of handMade's groups.
var handMadeOmissions = []string{"/app/…taken to be a fixed list…deregisters", "/api/…Kubernetes registers…ExternalTargets", "/api/…Kubernetes manages it"}

func TestImportOfWhatOtherToolsMade(t *testing.T) {
	inRegion(t, func(t *testing.T, r *region) {
		balancer, listener := r.handMade()
		blue, green := r.handGroup("blue", nil, "10.0.1.1", "10.0.1.2"), r.handGroup("green", nil)
		r.handGroup("unused", nil)
		r.cloud.SetBackend("10.0.1.7", awssim.BackendRefusing)
		r.handRule(listener, 11, "/api*", []types.Action{{Type: "forward", ForwardConfig: &types.ForwardActionConfig{
			TargetGroups:                []types.TargetGroupTuple{{TargetGroupArn: green, Weight: new(int32(0))}, {TargetGroupArn: blue, Weight: new(int32(100))}},
			TargetGroupStickinessConfig: &types.TargetGroupStickinessConfig{Enabled: new(false), DurationSeconds: new(int32(1))},
		}}})
		r.handRule(listener, 50000, "*", []types.Action{{Type: "redirect", RedirectConfig: &types.RedirectActionConfig{Host: new("new.example"), StatusCode: "HTTP_301"}}})
		r.handRule(listener, 20, "/old", toGroup(blue), "Name=Old_site")
		r.handRule(listener, 1, "/admin", []types.Action{{Type: "fixed-response", FixedResponseConfig: &types.FixedResponseActionConfig{StatusCode: new("403")}}}, "Name=No admins / ever")
		byHand(r, (*elbv2.Client).ModifyLoadBalancerAttributes, &elbv2.ModifyLoadBalancerAttributesInput{LoadBalancerArn: balancer, Attributes: []types.LoadBalancerAttribute{
			{Key: new("access_logs.s3.bucket"), Value: new("left-over")}, {Key: new("idle_timeout.timeout_seconds"), Value: new("90")}, {Key: new("waf.fail_open.enabled"), Value: new("true")},
		}})
		r.world.Settle()
		byHand(r, (*elbv2.Client).DeregisterTargets, &elbv2.DeregisterTargetsInput{TargetGroupArn: blue, Targets: []types.TargetDescription{{Id: new("10.0.1.2")}}})

		adopted := func(name string, targets ...string) elb.TargetGroup {
			return elb.TargetGroup{Name: name, Adopt: name, VPC: awssim.VPC, Port: 8080, Targets: elb.IPs(targets...), ExternalTargets: len(targets) == 0}
		}
		want := elb.Spec{
			TargetGroups: []elb.TargetGroup{adopted("api"), adopted("app", "10.0.1.7"), adopted("blue", "10.0.1.1"), adopted("green")},
			LoadBalancers: []elb.LoadBalancer{{
				Name: "Legacy", Adopt: "Legacy", Scheme: elb.InternetFacing, Subnets: awssim.Subnets()[:2], SecurityGroups: []string{awssim.DefaultSecurityGroup},
				IdleTimeout: elb.Duration(90 * time.Second), Attributes: map[string]string{"waf.fail_open.enabled": "true"},
				Listeners: []elb.Listener{{
					Port: 443, Adopt: true, Certificate: elb.ExistingCertificate(r.certificates[0]), TLSPolicy: awsTLSPolicy, Default: elb.Forward("app"),
					Rules: []elb.Rule{
						{Name: "no-admins-ever", Adopt: true, Priority: 1, Paths: []string{"/admin"}, Action: elb.Respond(403, ""), Tags: map[string]string{"Name": "No admins / ever"}},
						{Name: "api", Adopt: true, Priority: 10, Paths: []string{"/api/*"}, Action: elb.Forward("api")},
						{Name: "api-2", Adopt: true, Priority: 11, Paths: []string{"/api*"}, Action: elb.Split(elb.Weight("blue", 100), elb.Weight("green", 0))},
						{Name: "Old_site", Adopt: true, Priority: 20, Paths: []string{"/old"}, Action: elb.Forward("blue"), Tags: map[string]string{"Name": "Old_site"}},
						{Name: "rule-50000", Adopt: true, Priority: 50000, Paths: []string{"*"}, Action: elb.Action{Redirect: &elb.Redirect{Host: "new.example", Status: 301}}},
					},
				}},
			}},
		}
		want.TargetGroups[0].Tags = map[string]string{"elbv2.k8s.aws/cluster": "shop"}
		for _, names := range [][]string{{"legacy"}, {*balancer, "Legacy"}} {
			spec, _ := r.imports(names...)
			r.wantSame(fmt.Sprint("the import of ", names), r.text(spec), r.text(want))
		}
		spec, omissions := r.imports()
		r.wantOmissions(omissions, append(handMadeOmissions, "/blue/…fixed list", "/green/…no targets…ExternalTargets", "listener-rule…weights…ExternalWeights", "/unused/…leaves it as it is")...)
		r.adopts(spec, omissions)
	})
}
