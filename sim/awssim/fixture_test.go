package awssim_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/awssim"
)

// A fixture is a cloud and a client that never retries. Its creating methods
// let the world settle.
type fixture struct {
	*testing.T
	*elbv2.Client
	ctx   context.Context
	world *sim.World
	cloud *awssim.Cloud

	// Set by shop.
	web, http, api, app, other *string
}

func newFixture(t *testing.T, opts *awssim.Options) *fixture {
	world := sim.NewWorld()
	cloud := awssim.New(world, opts)
	client := elbv2.NewFromConfig(cloud.Config(), func(o *elbv2.Options) { o.Retryer = aws.NopRetryer{} })
	return &fixture{T: t, Client: client, ctx: t.Context(), world: world, cloud: cloud}
}

// shop builds the balancer web at shop.test. Its listener http forwards to the
// group app, and its rule api, at priority 10, sends /api/* to the group other.
func (f *fixture) shop() *fixture {
	f.web = f.balancer("web")
	f.app, f.other = f.group("app", "10.0.0.1"), f.group("other", "10.0.0.2")
	f.http = f.listener(f.web, 80, forward(f.app))
	f.api = f.rule(10, forward(f.other), paths("/api/*"))
	f.world.SetCNAME("shop.test", f.cloud.Inventory().Balancers[0].DNSName, 0)
	return f
}

func inShop(t *testing.T, opts *awssim.Options, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newFixture(t, opts).shop()) })
}

// must panics, so that it can wrap a call that has two results.
func must[T any](out T, err error) T {
	if err != nil {
		panic(err)
	}
	return out
}

func errOf[T any](_ T, err error) error { return err }

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// refused checks the client's error and the log's last call. What follows the
// code in want, after a colon, must be in the message.
func (f *fixture) refused(err error, want string, refusal awssim.Refusal) {
	f.Helper()
	code, text, _ := strings.Cut(want, ": ")
	apiErr, ok := errors.AsType[smithy.APIError](err)
	if !ok || apiErr.ErrorCode() != code || !strings.Contains(apiErr.ErrorMessage(), text) {
		f.Fatalf("got error %v, want %s", err, want)
	}
	if last := f.lastCall(); last.Code != code || last.Refusal != refusal {
		f.Errorf("the log has %v, want %s (%s)", last, code, refusal)
	}
}

func (f *fixture) lastCall() awssim.Call {
	calls := f.cloud.Calls()
	return calls[len(calls)-1]
}

func equal[T any](f *fixture, what string, got, want T) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) routes(path string, want ...string) {
	f.Helper()
	f.routesRequest(sim.Get("http://shop.test"+path), want...)
}

func (f *fixture) routesRequest(req sim.Request, want ...string) {
	f.Helper()
	equal(f, req.String(), fmt.Sprint(f.world.Route(req)), fmt.Sprint(want))
}

// health returns "state reason" for each target of a group, or for those named.
func (f *fixture) health(group *string, ids ...string) string {
	var states []string
	out := must(f.DescribeTargetHealth(f.ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: group, Targets: targets(ids...)}))
	for _, d := range out.TargetHealthDescriptions {
		states = append(states, string(d.TargetHealth.State), string(d.TargetHealth.Reason))
	}
	return strings.TrimSpace(strings.Join(states, " "))
}

func balancerInput(name string) *elbv2.CreateLoadBalancerInput {
	return &elbv2.CreateLoadBalancerInput{Name: &name, Subnets: awssim.Subnets()}
}

func groupInput(name string) *elbv2.CreateTargetGroupInput {
	return &elbv2.CreateTargetGroupInput{Name: &name, VpcId: new(awssim.VPC), TargetType: "ip", Protocol: "HTTP", Port: aws.Int32(80)}
}

func listenerInput(balancer *string, port int32, a types.Action) *elbv2.CreateListenerInput {
	return &elbv2.CreateListenerInput{LoadBalancerArn: balancer, Port: &port, Protocol: "HTTP", DefaultActions: []types.Action{a}}
}

func (f *fixture) balancer(name string) *string {
	defer f.world.Settle()
	return must(f.CreateLoadBalancer(f.ctx, balancerInput(name))).LoadBalancers[0].LoadBalancerArn
}

func (f *fixture) groupFrom(in *elbv2.CreateTargetGroupInput) *string {
	defer f.world.Settle()
	return must(f.CreateTargetGroup(f.ctx, in)).TargetGroups[0].TargetGroupArn
}

func (f *fixture) group(name string, ids ...string) *string {
	arn := f.groupFrom(groupInput(name))
	if len(ids) > 0 {
		f.ok(f.register(arn, ids...))
	}
	return arn
}

func (f *fixture) listener(balancer *string, port int32, a types.Action) *string {
	defer f.world.Settle()
	return must(f.CreateListener(f.ctx, listenerInput(balancer, port, a))).Listeners[0].ListenerArn
}

func (f *fixture) createRule(priority int32, a types.Action, conditions ...types.RuleCondition) (*elbv2.CreateRuleOutput, error) {
	return f.CreateRule(f.ctx, &elbv2.CreateRuleInput{
		ListenerArn: f.http, Priority: &priority, Actions: []types.Action{a}, Conditions: conditions,
	})
}

func (f *fixture) rule(priority int32, a types.Action, conditions ...types.RuleCondition) *string {
	defer f.world.Settle()
	return must(f.createRule(priority, a, conditions...)).Rules[0].RuleArn
}

func (f *fixture) setDefault(actions ...types.Action) error {
	return errOf(f.ModifyListener(f.ctx, &elbv2.ModifyListenerInput{ListenerArn: f.http, DefaultActions: actions}))
}

func (f *fixture) setPriorities(priorities map[*string]int32) error {
	in := &elbv2.SetRulePrioritiesInput{}
	for arn, priority := range priorities {
		in.RulePriorities = append(in.RulePriorities, types.RulePriorityPair{RuleArn: arn, Priority: &priority})
	}
	return errOf(f.SetRulePriorities(f.ctx, in))
}

func (f *fixture) register(group *string, ids ...string) error {
	return errOf(f.RegisterTargets(f.ctx, &elbv2.RegisterTargetsInput{TargetGroupArn: group, Targets: targets(ids...)}))
}

func (f *fixture) deregister(group *string, ids ...string) error {
	return errOf(f.DeregisterTargets(f.ctx, &elbv2.DeregisterTargetsInput{TargetGroupArn: group, Targets: targets(ids...)}))
}

func (f *fixture) deleteRule(arn *string) error {
	return errOf(f.DeleteRule(f.ctx, &elbv2.DeleteRuleInput{RuleArn: arn}))
}

func (f *fixture) deleteGroup(arn *string) error {
	return errOf(f.DeleteTargetGroup(f.ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: arn}))
}

func (f *fixture) deleteBalancer(arn *string) error {
	return errOf(f.DeleteLoadBalancer(f.ctx, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: arn}))
}

// setGroupAttributes takes "key=value" strings, like the two functions below.
func (f *fixture) setGroupAttributes(group *string, pairs ...string) error {
	in := &elbv2.ModifyTargetGroupAttributesInput{TargetGroupArn: group}
	for _, tag := range tags(pairs...) {
		in.Attributes = append(in.Attributes, types.TargetGroupAttribute{Key: tag.Key, Value: tag.Value})
	}
	return errOf(f.ModifyTargetGroupAttributes(f.ctx, in))
}

func (f *fixture) setBalancerAttributes(pairs ...string) error {
	in := &elbv2.ModifyLoadBalancerAttributesInput{LoadBalancerArn: f.web}
	for _, tag := range tags(pairs...) {
		in.Attributes = append(in.Attributes, types.LoadBalancerAttribute{Key: tag.Key, Value: tag.Value})
	}
	return errOf(f.ModifyLoadBalancerAttributes(f.ctx, in))
}

func (f *fixture) tag(arn *string, pairs ...string) error {
	return errOf(f.AddTags(f.ctx, &elbv2.AddTagsInput{ResourceArns: []string{*arn}, Tags: tags(pairs...)}))
}

func tags(pairs ...string) (list []types.Tag) {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		list = append(list, types.Tag{Key: &key, Value: &value})
	}
	return list
}

func targets(ids ...string) (list []types.TargetDescription) {
	for _, id := range ids {
		list = append(list, types.TargetDescription{Id: &id})
	}
	return list
}

func forward(group *string) types.Action { return types.Action{Type: "forward", TargetGroupArn: group} }

func split(a *string, weightA int32, b *string, weightB int32) types.Action {
	return types.Action{Type: "forward", ForwardConfig: &types.ForwardActionConfig{
		TargetGroups: []types.TargetGroupTuple{{TargetGroupArn: a, Weight: &weightA}, {TargetGroupArn: b, Weight: &weightB}},
	}}
}

func sticky(a types.Action, enabled bool, seconds int32) types.Action {
	a.ForwardConfig.TargetGroupStickinessConfig = &types.TargetGroupStickinessConfig{Enabled: &enabled, DurationSeconds: &seconds}
	return a
}

func fixed(status string) types.Action {
	return types.Action{Type: "fixed-response", FixedResponseConfig: &types.FixedResponseActionConfig{StatusCode: &status, MessageBody: new("<&>")}}
}

func redirect(protocol, port string) types.Action {
	return types.Action{Type: "redirect", RedirectConfig: &types.RedirectActionConfig{StatusCode: "HTTP_301", Protocol: &protocol, Port: &port}}
}

func paths(values ...string) types.RuleCondition {
	return types.RuleCondition{Field: new("path-pattern"), PathPatternConfig: &types.PathPatternConditionConfig{Values: values}}
}

func hosts(values ...string) types.RuleCondition {
	return types.RuleCondition{Field: new("host-header"), HostHeaderConfig: &types.HostHeaderConditionConfig{Values: values}}
}
