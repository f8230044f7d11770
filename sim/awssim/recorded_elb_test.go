package awssim_test

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/sim/awssim"
)

// A pair is what a CloudFormation template declared, and what Cloud Control then read.
type pair struct {
	*fixture
	text string // of the recording, with our identifiers in place of AWS's
}

func eachPair(t *testing.T, kind, names string, test func(*pair)) {
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			file := recorded(t, "cdk-real-drift/AWS__ElasticLoadBalancingV2__"+kind+"."+name)
			inCloud(t, nil, func(f *fixture) { test(&pair{f, string(must(json.Marshal(file)))}) })
		})
	}
}

// swap replaces each distinct match of a pattern with an identifier of ours.
func (p *pair) swap(pattern string, ours func(theirs string) string) {
	seen := map[string]string{}
	p.text = regexp.MustCompile(pattern).ReplaceAllStringFunc(p.text, func(theirs string) string {
		if seen[theirs] == "" {
			seen[theirs] = ours(theirs)
		}
		return seen[theirs]
	})
}

func (p *pair) part(path ...string) map[string]any {
	return dig(convert[any](json.RawMessage(p.text)), path...).(map[string]any)
}

func (p *pair) declared() map[string]any { return p.part("resource", "declared") }

// declaredAttributes returns "key=value" strings.
func (p *pair) declaredAttributes(member string) (pairs []string) {
	for _, a := range convert[[]types.Tag](p.declared()[member]) {
		pairs = append(pairs, *a.Key+"="+*a.Value)
	}
	return pairs
}

// matches compares a reply and its attributes with the live side. Members named in
// ignored are left out of both, as are tags and empty lists.
func (p *pair) matches(reply any, member string, attributes any, ignored string) {
	p.Helper()
	got, want := convert[map[string]any](reply), p.part("liveRaw")
	got[member] = convert[any](attributes)
	for _, side := range []map[string]any{got, want} {
		for _, a := range convert[[]types.Tag](side[member]) {
			side[*a.Key] = "=" + *a.Value
		}
		for name := range strings.FieldsSeq(ignored + " Tags " + member) {
			delete(side, name)
		}
		for name, v := range side {
			if list, ok := v.([]any); ok && len(list) == 0 {
				delete(side, name)
			}
		}
	}
	// Real replies have a duration with disabled stickiness only sometimes, and so do ours.
	p.resembles("reply", got, want, "", "DurationSeconds")
}

// Edge7038544F.drifted is left out: it was changed after its creation.
func TestRecordedBalancers(t *testing.T) {
	const names = "Alb16C2F182.bare Alb16C2F182 DsAlb Edge7038544F Gwlb Nlb.subnetmappings NlbBCDB97FE"
	eachPair(t, "LoadBalancer", names, func(p *pair) {
		subnets := awssim.Subnets()
		p.swap(`subnet-\w{17}`, func(string) string { subnets = subnets[1:]; return subnets[0] })
		p.swap(`sg-\w{17}`, func(string) string { return awssim.DefaultSecurityGroup })
		in, live := convert[lbIn](p.declared()), p.part("liveRaw")
		in.Name = new(live["Name"].(string))
		b := must(p.CreateLoadBalancer(p.ctx, &in)).LoadBalancers[0]
		p.web = b.LoadBalancerArn
		p.world.Settle()
		if pairs := p.declaredAttributes("LoadBalancerAttributes"); pairs != nil {
			p.ok(p.setBalancerAttributes(pairs...))
		}

		// Identifiers differ only in what AWS draws at random.
		p.swap(`111111111111`, func(string) string { return "123456789012" })
		p.swap(path.Base(live["LoadBalancerArn"].(string)), func(string) string { return path.Base(*p.web) })
		const digits = `-\d+\.us-east-1\.elb`
		p.swap(digits, func(string) string { return regexp.MustCompile(digits).FindString(*b.DNSName) })
		// Cloud Control spells one member differently, and lists subnets in place of zones.
		p.swap(`CanonicalHostedZoneID`, func(string) string { return "CanonicalHostedZoneId" })
		reply := convert[map[string]any](b)
		for _, z := range b.AvailabilityZones {
			reply["Subnets"] = append(convert[[]string](reply["Subnets"]), *z.SubnetId)
		}
		attributes := must(p.DescribeLoadBalancerAttributes(p.ctx, &elbv2.DescribeLoadBalancerAttributesInput{LoadBalancerArn: p.web})).Attributes
		const onlyInTheAPI, onlyInCloudControl = "AvailabilityZones CreatedTime State VpcId ", "Name LoadBalancerFullName SubnetMappings"
		p.matches(reply, "LoadBalancerAttributes", attributes, onlyInTheAPI+onlyInCloudControl)
	})
}

func TestRecordedGroups(t *testing.T) {
	const names = `AttachTg GreenTg GrpcTgF27A0024 HttpsTg HuntAlbTg HuntGeneveTg InstTg162F7452 LamTgA990B741
		TcpUdpTg TgBB611D2A TgUdp TlsTg TuInstTg TuIpTg UdpTg W1623InstanceTg`
	eachPair(t, "TargetGroup", names, func(p *pair) {
		p.swap(`vpc-\w{17}`, func(string) string { return awssim.VPC })
		p.swap(`arn:aws:lambda:[^"]+`, func(string) string { return p.cloud.AddFunction("f") })
		if p.declared()["TargetType"] == "alb" {
			p.shop()
			p.swap(`arn:[^"]+loadbalancer/app/[^"]+`, func(string) string { return *p.web })
		}
		in := convert[groupIn](p.declared())
		in.Name = new(p.part("liveRaw")["Name"].(string))
		g := must(p.CreateTargetGroup(p.ctx, &in)).TargetGroups[0]
		arn := g.TargetGroupArn
		p.world.Settle()
		if pairs := p.declaredAttributes("TargetGroupAttributes"); pairs != nil {
			p.ok(p.setGroupAttributes(arn, pairs...))
		}
		for _, target := range convert[[]types.TargetDescription](p.declared()["Targets"]) {
			p.ok(p.registerOne(arn, target))
			described := must(p.DescribeTargetHealth(p.ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: arn})).TargetHealthDescriptions
			p.resembles("targets", []any{described[0].Target}, p.part("liveRaw")["Targets"], "")
		}
		attributes := must(p.DescribeTargetGroupAttributes(p.ctx, &elbv2.DescribeTargetGroupAttributesInput{TargetGroupArn: arn})).Attributes
		// Other parts of the templates attached some groups, and ECS put a target in one.
		const fromOutside, onlyInCloudControl = "LoadBalancerArns Targets ", "Name TargetGroupFullName "
		p.matches(g, "TargetGroupAttributes", attributes, fromOutside+onlyInCloudControl+"TargetGroupArn")
	})
}

func TestRecordedListeners(t *testing.T) {
	const names = "EdgeHttp4128BFC4 HuntGwlbListener HuntHttpsListener HuntNlbListener MtlsListener TcpUdpListener TlsListener"
	eachPair(t, "Listener", names, func(p *pair) {
		kinds := map[string]types.LoadBalancerTypeEnum{"app": "application", "net": "network", "gwy": "gateway"}
		protocol := cmp.Or(convert[types.ProtocolEnum](p.declared()["Protocol"]), "GENEVE")
		p.swap(`arn:[^"]+:loadbalancer/[^"]+`, func(arn string) string { return *p.typed("b", kinds[strings.Split(arn, "/")[1]]) })
		p.swap(`arn:[^"]+:targetgroup/[^"]+`, func(string) string { return *p.flowGroup("g", protocol) })
		p.swap(`arn:[^"]+:truststore/[^"]+`, func(string) string { return p.cloud.AddTrustStore("clients") })
		p.swap(`arn:aws:acm:[^"]+`, func(string) string { return p.cloud.AddCertificate("b.test") })
		l := must(p.CreateListener(p.ctx, new(convert[listenerIn](p.declared())))).Listeners[0]
		p.world.Settle()
		attributes := must(p.DescribeListenerAttributes(p.ctx, &elbv2.DescribeListenerAttributesInput{ListenerArn: l.ListenerArn})).Attributes
		p.matches(l, "ListenerAttributes", attributes, "ListenerArn")
	})
}
