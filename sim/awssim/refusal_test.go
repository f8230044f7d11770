package awssim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim/awssim"
)

// A refusal's last call must be rejected as want says, and change nothing.
type refusal struct {
	name, want string
	try        func(*fixture) error
}

func (r refusal) run(t *testing.T, opts *awssim.Options) {
	t.Run(r.name, func(t *testing.T) {
		inShop(t, opts, func(f *fixture) {
			var before awssim.Inventory
			f.cloud.Intercept(func(awssim.Call) awssim.Fault {
				before = f.cloud.Inventory()
				return awssim.Fault{}
			})
			f.refused(r.try(f), r.want, awssim.Rejected)
			equal(f, "inventory", f.cloud.Inventory(), before)
		})
	})
}

func runRefusals(t *testing.T, refusals []refusal) {
	for _, r := range refusals {
		r.run(t, nil)
	}
}

type (
	lbIn       = elbv2.CreateLoadBalancerInput
	groupIn    = elbv2.CreateTargetGroupInput
	listenerIn = elbv2.CreateListenerInput
)

func absent(arn *string) *string { return new((*arn)[:len(*arn)-16] + strings.Repeat("0", 16)) }

func TestBalancerRefusals(t *testing.T) {
	create := func(edit func(*fixture, *lbIn)) func(*fixture) error {
		return func(f *fixture) error {
			in := balancerInput("new")
			edit(f, in)
			return errOf(f.CreateLoadBalancer(f.ctx, in))
		}
	}
	named := func(name string) func(*fixture) error { return create(func(_ *fixture, in *lbIn) { in.Name = &name }) }
	attributes := func(pairs ...string) func(*fixture) error {
		return func(f *fixture) error { return f.setBalancerAttributes(pairs...) }
	}
	describe := func(arns func(*fixture) []string) func(*fixture) error {
		return func(f *fixture) error {
			return errOf(f.DescribeLoadBalancers(f.ctx, &elbv2.DescribeLoadBalancersInput{LoadBalancerArns: arns(f)}))
		}
	}
	runRefusals(t, []refusal{
		{"long name", "ValidationError: 1 to 32", named(strings.Repeat("a", 33))},
		{"hyphen last", "ValidationError: hyphen", named("a-")},
		{"reserved prefix", "ValidationError: internal-", named("internal-a")},
		{"name in other case", "DuplicateLoadBalancerName", named("WEB")},
		{"other scheme", "DuplicateLoadBalancerName", create(func(_ *fixture, in *lbIn) { in.Name, in.Scheme = new("web"), "internal" })},
		{"one zone", "ValidationError: two subnets", create(func(_ *fixture, in *lbIn) { in.Subnets = in.Subnets[:1] })},
		{"unknown subnet", "SubnetNotFound", create(func(_ *fixture, in *lbIn) { in.Subnets[0] = "subnet-1" })},
		{"zone twice", "InvalidConfigurationRequest: same Availability Zone",
			create(func(f *fixture, in *lbIn) { in.Subnets[0] = f.cloud.AddSubnet(in.Subnets[1]) })},
		{"subnets and mappings", "ValidationError: not both",
			create(func(_ *fixture, in *lbIn) { in.SubnetMappings = []types.SubnetMapping{{SubnetId: &in.Subnets[0]}} })},
		{"foreign security group", "InvalidSecurityGroup",
			create(func(f *fixture, in *lbIn) { in.SecurityGroups = []string{f.cloud.AddVPC().SecurityGroup} })},
		{"move to another VPC", "InvalidConfigurationRequest: VPC", func(f *fixture) error {
			return errOf(f.SetSubnets(f.ctx, &elbv2.SetSubnetsInput{LoadBalancerArn: f.web, Subnets: f.cloud.AddVPC().Subnets}))
		}},
		{"protected", "OperationNotPermitted: deletion protection", func(f *fixture) error {
			f.ok(f.setBalancerAttributes("deletion_protection.enabled=true"))
			return f.deleteBalancer(f.web)
		}},
		{"one unknown attribute", "ValidationError: not recognized", attributes("idle_timeout.timeout_seconds=5", "nope=1")},
		{"attribute out of range", "ValidationError: '4001'", attributes("idle_timeout.timeout_seconds=4001")},
		{"empty boolean", "ValidationError: http2", attributes("routing.http2.enabled=")},
		{"fixed attribute", "ValidationError: cross_zone", attributes("load_balancing.cross_zone.enabled=false")},
		{"dualstack attribute", "ValidationError: not recognized", attributes("ipv6.deny_all_igw_traffic=true")},
		{"logs without a bucket", "ValidationError: bucket", attributes("access_logs.s3.enabled=true")},
		{"one missing in a batch", "LoadBalancerNotFound", describe(func(f *fixture) []string { return []string{*f.web, *absent(f.web)} })},
		{"batch of 21", "ValidationError: '20'", describe(func(f *fixture) []string { return slices.Repeat([]string{*f.web}, 21) })},
		{"ARN of another kind", "ValidationError: ARN", func(f *fixture) error { return f.deleteBalancer(f.app) }},
		{"unknown type", "ValidationError: classic", create(func(_ *fixture, in *lbIn) { in.Type = "classic" })},
		{"unmodelled parameter", "NotSimulated: CustomerOwnedIpv4Pool", create(func(_ *fixture, in *lbIn) { in.CustomerOwnedIpv4Pool = new("p") })},
		{"unmodelled action", "NotSimulated: DescribeTrustStores", func(f *fixture) error { return errOf(f.DescribeTrustStores(f.ctx, nil)) }},
	})
}

func TestGroupRefusals(t *testing.T) {
	create := func(edit func(*groupIn)) func(*fixture) error {
		return func(f *fixture) error {
			in := groupInput("app")
			edit(in)
			return errOf(f.CreateTargetGroup(f.ctx, in))
		}
	}
	attributes := func(pairs ...string) func(*fixture) error {
		return func(f *fixture) error { return f.setGroupAttributes(f.app, pairs...) }
	}
	register := func(id string) func(*fixture) error {
		return func(f *fixture) error { return f.register(f.app, "10.0.9.9", id) }
	}
	instances := func(f *fixture) *string {
		in := groupInput("instances")
		in.TargetType = ""
		return f.groupFrom(in)
	}
	runRefusals(t, []refusal{
		{"other port", "DuplicateTargetGroupName", create(func(in *groupIn) { in.Port = aws.Int32(81) })},
		{"other health check", "DuplicateTargetGroupName", create(func(in *groupIn) { in.HealthCheckPath = new("/up") })},
		{"bad name", "ValidationError: name", create(func(in *groupIn) { in.Name = new("a_b") })},
		{"no port", "ValidationError: Port", create(func(in *groupIn) { in.Port = nil })},
		{"unknown VPC", "ValidationError: VPC", create(func(in *groupIn) { in.VpcId = new("vpc-1") })},
		{"TCP check", "ValidationError: protocol", create(func(in *groupIn) { in.HealthCheckProtocol = "TCP" })},
		{"checks off", "ValidationError: enabled", create(func(in *groupIn) { in.HealthCheckEnabled = new(false) })},
		{"matcher", "ValidationError: matcher", create(func(in *groupIn) { in.Matcher = &types.Matcher{HttpCode: new("200-500")} })},
		{"function with a port", "ValidationError: lambda", create(func(in *groupIn) { in.TargetType = "lambda" })},
		{"interval down to the timeout", "ValidationError: smaller than the interval", func(f *fixture) error {
			return errOf(f.ModifyTargetGroup(f.ctx, &elbv2.ModifyTargetGroupInput{TargetGroupArn: f.app, HealthCheckIntervalSeconds: aws.Int32(5)}))
		}},
		{"used by a listener", "ResourceInUse", func(f *fixture) error { return f.deleteGroup(f.app) }},
		{"used by a rule", "ResourceInUse", func(f *fixture) error { return f.deleteGroup(f.other) }},
		{"empty attribute", "ValidationError: must be specified", attributes("stickiness.app_cookie.cookie_name=")},
		{"slow start with least requests", "InvalidConfigurationRequest: Slow start",
			attributes("slow_start.duration_seconds=30", "load_balancing.algorithm.type=least_outstanding_requests")},
		{"sticky behind a split", "InvalidConfigurationRequest: group stickiness disabled", func(f *fixture) error {
			f.ok(f.setDefault(split(f.app, 1, f.other, 0)))
			return f.setGroupAttributes(f.app, "stickiness.enabled=true")
		}},
		{"public address", "ValidationError: private", register("192.0.2.1")},
		{"outside the VPC with no zone", "ValidationError: Availability Zone", register("172.16.0.1")},
		{"instance as an address", "ValidationError: IP address", register("i-1")},
		{"unknown instance", "InvalidTarget", func(f *fixture) error { return f.register(instances(f), "i-1") }},
		{"stopped instance", "InvalidTarget: running state", func(f *fixture) error {
			id := f.cloud.AddInstance(awssim.VPC)
			f.cloud.SetBackend(id, awssim.BackendStopped)
			return f.register(instances(f), id)
		}},
	})
}

func TestListenerRefusals(t *testing.T) {
	https := func(edit func(*fixture, *listenerIn)) func(*fixture) error {
		return func(f *fixture) error {
			in := listenerInput(f.web, 443, forward(f.app))
			in.Protocol, in.Certificates = "HTTPS", []types.Certificate{{CertificateArn: new(f.cloud.AddCertificate("shop.test"))}}
			edit(f, in)
			return errOf(f.CreateListener(f.ctx, in))
		}
	}
	runRefusals(t, []refusal{
		{"port taken", "DuplicateListener", https(func(_ *fixture, in *listenerIn) { in.Port = aws.Int32(80) })},
		{"TCP", "ValidationError: must be one of", https(func(_ *fixture, in *listenerIn) { in.Protocol = "TCP" })},
		{"certificate on HTTP", "ValidationError: HTTP listeners", https(func(_ *fixture, in *listenerIn) { in.Protocol = "HTTP" })},
		{"no certificate", "ValidationError: must be specified", https(func(_ *fixture, in *listenerIn) { in.Certificates = nil })},
		{"unknown certificate", "CertificateNotFound", https(func(_ *fixture, in *listenerIn) { in.Certificates[0].CertificateArn = new("x") })},
		{"nameless certificate", "UnsupportedCertificate",
			https(func(f *fixture, in *listenerIn) { in.Certificates[0].CertificateArn = new(f.cloud.AddCertificate()) })},
		{"IsDefault", "ValidationError: isDefault", https(func(_ *fixture, in *listenerIn) { in.Certificates[0].IsDefault = new(false) })},
		{"unknown policy", "SSLPolicyNotFound", https(func(_ *fixture, in *listenerIn) { in.SslPolicy = new("x") })},
		{"downgrade", "InvalidLoadBalancerAction: HTTPS to HTTP", https(func(_ *fixture, in *listenerIn) { in.DefaultActions[0] = redirect("HTTP", "80") })},
		{"second balancer", "TargetGroupAssociationLimit", https(func(f *fixture, in *listenerIn) { in.LoadBalancerArn = f.balancer("next") })},
		{"move onto a used port", "ValidationError: already in use", func(f *fixture) error {
			f.listener(f.web, 81, fixed("404"))
			return errOf(f.ModifyListener(f.ctx, &elbv2.ModifyListenerInput{ListenerArn: f.http, Port: aws.Int32(81)}))
		}},
		{"delete an absent one", "ListenerNotFound", func(f *fixture) error {
			return errOf(f.DeleteListener(f.ctx, &elbv2.DeleteListenerInput{ListenerArn: absent(f.http)}))
		}},
	})
}

func TestActionRefusals(t *testing.T) {
	use := func(action func(*fixture) types.Action) func(*fixture) error {
		return func(f *fixture) error { return f.setDefault(action(f)) }
	}
	forwardTo := func(edit func(*fixture, *groupIn)) func(*fixture) error {
		return use(func(f *fixture) types.Action {
			in := groupInput("new")
			edit(f, in)
			return forward(f.groupFrom(in))
		})
	}
	runRefusals(t, []refusal{
		{"absent group", "TargetGroupNotFound", use(func(f *fixture) types.Action { return forward(absent(f.app)) })},
		{"group twice", "ValidationError: multiple times", use(func(f *fixture) types.Action { return split(f.app, 1, f.app, 1) })},
		{"heavy weight", "ValidationError: weight", use(func(f *fixture) types.Action { return split(f.app, 1000, f.other, 1) })},
		{"missing weight", "ValidationError: weight", use(func(f *fixture) types.Action {
			a := split(f.app, 1, f.other, 1)
			a.ForwardConfig.TargetGroups[1].Weight = nil
			return a
		})},
		{"ARN beside several groups", "ValidationError: same single", use(func(f *fixture) types.Action {
			a := split(f.app, 1, f.other, 1)
			a.TargetGroupArn = f.app
			return a
		})},
		{"zero stickiness duration", "ValidationError: 604800", use(func(f *fixture) types.Action { return sticky(split(f.app, 1, f.other, 1), false, 0) })},
		{"split over a sticky group", "InvalidConfigurationRequest: group stickiness", use(func(f *fixture) types.Action {
			f.ok(f.setGroupAttributes(f.app, "stickiness.enabled=true"))
			f.ok(f.setDefault(sticky(split(f.app, 1, f.other, 1), true, 60)))
			return split(f.app, 1, f.other, 1)
		})},
		{"gRPC over HTTP", "IncompatibleProtocols", forwardTo(func(_ *fixture, in *groupIn) { in.ProtocolVersion = new("GRPC") })},
		{"IPv6 group", "InvalidConfigurationRequest: dualstack", forwardTo(func(_ *fixture, in *groupIn) { in.IpAddressType = "ipv6" })},
		{"group in another VPC", "InvalidConfigurationRequest: VPC", forwardTo(func(f *fixture, in *groupIn) { in.VpcId = new(f.cloud.AddVPC().VPC) })},
		{"redirect loop", "InvalidLoadBalancerAction: loop", func(f *fixture) error { return f.setDefault(redirect("HTTP", "#{port}")) }},
		{"fixed 301", "ValidationError: 2XX", func(f *fixture) error { return f.setDefault(fixed("301")) }},
		{"two final actions", "ValidationError: Exactly one", func(f *fixture) error { return f.setDefault(fixed("200"), forward(f.app)) }},
		{"no configuration", "ValidationError: configuration", func(f *fixture) error { return f.setDefault(types.Action{Type: "redirect"}) }},
		{"authentication", "ValidationError", func(f *fixture) error { return f.setDefault(types.Action{Type: "authenticate-oidc"}, forward(f.app)) }},
	})
}

func TestRuleRefusals(t *testing.T) {
	create := func(priority int32, conditions ...types.RuleCondition) func(*fixture) error {
		return func(f *fixture) error { return errOf(f.createRule(priority, forward(f.other), conditions...)) }
	}
	defaultRule := func(f *fixture) *string {
		rules := must(f.DescribeRules(f.ctx, &elbv2.DescribeRulesInput{ListenerArn: f.http})).Rules
		return rules[slices.IndexFunc(rules, func(r types.Rule) bool { return *r.IsDefault && *r.Priority == "default" })].RuleArn
	}
	second := func(f *fixture) *string { return f.rule(20, fixed("200"), paths("/b")) }
	runRefusals(t, []refusal{
		{"same rule again", "PriorityInUse: '10'", create(10, paths("/api/*"))},
		{"priority out of range", "ValidationError: Priority", create(50001, paths("/a"))},
		{"six values", "ValidationError: '5' condition values", create(1, paths("/a", "/b", "/c"), hosts("a.x", "b.x", "c.x"))},
		{"seven wildcards", "ValidationError: wildcards", create(1, paths("/*/*/*/*/???"))},
		{"two path conditions", "ValidationError: only have one", create(1, paths("/a"), paths("/b"))},
		{"host with a port", "ValidationError: a.x:80", create(1, hosts("a.x:80"))},
		{"host without a dot", "ValidationError: localhost", create(1, hosts("localhost"))},
		{"conditions sent back as read", "ValidationError: both Values and 'PathPatternConfig'", func(f *fixture) error {
			rule := must(f.DescribeRules(f.ctx, &elbv2.DescribeRulesInput{RuleArns: []string{*f.api}})).Rules[0]
			return errOf(f.ModifyRule(f.ctx, &elbv2.ModifyRuleInput{RuleArn: f.api, Conditions: rule.Conditions}))
		}},
		{"move onto an unlisted rule", "PriorityInUse: '10'", func(f *fixture) error {
			return f.setPriorities(map[*string]int32{second(f): 10, f.rule(30, fixed("200"), paths("/c")): 40})
		}},
		{"one priority twice", "ValidationError: multiple times", func(f *fixture) error { return f.setPriorities(map[*string]int32{f.api: 5, second(f): 5}) }},
		{"move the default", "OperationNotPermitted", func(f *fixture) error { return f.setPriorities(map[*string]int32{defaultRule(f): 5}) }},
		{"delete the default", "OperationNotPermitted", func(f *fixture) error { return f.deleteRule(defaultRule(f)) }},
		{"modify the default", "OperationNotPermitted", func(f *fixture) error {
			return errOf(f.ModifyRule(f.ctx, &elbv2.ModifyRuleInput{RuleArn: defaultRule(f), Actions: []types.Action{fixed("200")}}))
		}},
		{"gone with its listener", "RuleNotFound", func(f *fixture) error {
			must(f.DeleteListener(f.ctx, &elbv2.DeleteListenerInput{ListenerArn: f.http}))
			return f.deleteRule(f.api)
		}},
	})
}

func TestTagRefusals(t *testing.T) {
	tag := func(pairs ...string) func(*fixture) error {
		return func(f *fixture) error { return f.tag(f.api, pairs...) }
	}
	runRefusals(t, []refusal{
		{"comma", "ValidationError: a,b", tag("k=a,b")},
		{"long value", "ValidationError: 256", tag("k=" + strings.Repeat("v", 257))},
		{"reserved key", "ValidationError: reserved", tag("aws:k=v")},
		{"key twice", "DuplicateTagKeys", tag("k=1", "k=2")},
		{"one too many", "TooManyTags", func(f *fixture) error {
			var pairs []string
			for i := range 50 {
				pairs = append(pairs, fmt.Sprint("k", i))
			}
			f.ok(f.tag(f.web, pairs...))
			return f.tag(f.web, "last")
		}},
		{"two resources", "ValidationError: one resource", func(f *fixture) error {
			return errOf(f.AddTags(f.ctx, &elbv2.AddTagsInput{ResourceArns: []string{*f.web, *f.app}, Tags: tags("k=v")}))
		}},
		{"one missing in a batch", "TargetGroupNotFound", func(f *fixture) error {
			return errOf(f.DescribeTags(f.ctx, &elbv2.DescribeTagsInput{ResourceArns: []string{*f.web, *absent(f.app)}}))
		}},
	})
}

// Each limit is exactly what the shop uses, so the shop fits and no more.
func TestQuotas(t *testing.T) {
	addRule := func(f *fixture) error {
		return errOf(f.createRule(1, forward(f.group("new", "10.0.0.3")), paths("/a")))
	}
	addTarget := func(f *fixture) error { return f.register(f.app, "10.0.0.2") }
	for _, tc := range []struct {
		limit awssim.Limit
		max   int
		want  string
		try   func(*fixture) error
	}{
		{awssim.LimitBalancers, 1, "TooManyLoadBalancers", func(f *fixture) error { return errOf(f.CreateLoadBalancer(f.ctx, balancerInput("b"))) }},
		{awssim.LimitGroups, 2, "TooManyTargetGroups", func(f *fixture) error { return errOf(f.CreateTargetGroup(f.ctx, groupInput("g"))) }},
		{awssim.LimitListenersPerBalancer, 1, "TooManyListeners", func(f *fixture) error {
			return errOf(f.CreateListener(f.ctx, listenerInput(f.web, 81, fixed("200"))))
		}},
		{awssim.LimitRulesPerBalancer, 1, "TooManyRules", func(f *fixture) error {
			f.http = f.listener(f.web, 81, fixed("200"))
			return addRule(f)
		}},
		{awssim.LimitGroupsPerBalancer, 2, "TooManyUniqueTargetGroupsPerLoadBalancer", func(f *fixture) error {
			f.ok(f.setDefault(forward(f.group("instead"))))
			return addRule(f)
		}},
		{awssim.LimitTargetsPerBalancer, 2, "TooManyTargets", addTarget},
		{awssim.LimitTargetsPerBalancer, 2, "TooManyTargets", addRule},
		{awssim.LimitTargetsPerGroup, 1, "TooManyTargets", addTarget},
		{awssim.LimitRegistrationsPerTarget, 1, "TooManyRegistrationsForTargetId", addTarget},
		{awssim.LimitGroupsPerAction, 1, "ValidationError: per-action", func(f *fixture) error { return f.setDefault(split(f.app, 1, f.other, 1)) }},
	} {
		refusal{string(tc.limit), tc.want, tc.try}.run(t, &awssim.Options{Limits: map[awssim.Limit]int{tc.limit: tc.max}})
	}
}
