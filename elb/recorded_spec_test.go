package elb_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/interlock/interlock/elb"
)

// The defaults in which a Spec is safer than AWS. A template that is silent has AWS's.
const (
	awsScheme     = elb.InternetFacing
	awsTargetType = elb.InstanceTargets
	awsTLSPolicy  = "ELBSecurityPolicy-2016-08"
)

// declaration has the properties of all kinds that the templates use. Any other fails the test.
type declaration struct {
	Name                                          string
	Tags                                          []keyValue
	LoadBalancerAttributes, TargetGroupAttributes []keyValue
	LoadBalancerArn, ListenerArn                  string
	Port                                          int
	Protocol                                      elb.Protocol

	Type                    elb.BalancerType
	Scheme                  elb.Scheme
	IPAddressType           elb.Addressing
	Subnets, SecurityGroups []string
	SubnetMappings          []struct{ SubnetID string }

	VpcID           string
	TargetType      elb.TargetType
	ProtocolVersion elb.ProtocolVersion
	Targets         []elb.Target

	HealthCheckPath, HealthCheckPort                  string
	HealthCheckProtocol                               elb.Protocol
	HealthCheckIntervalSeconds, HealthyThresholdCount int

	Certificates            []struct{ CertificateArn string }
	MutualAuthentication    *struct{ Mode, TrustStoreArn string }
	Actions, DefaultActions []declaredAction
	Conditions              []declaredCondition
	Priority                int
}

type keyValue struct{ Key, Value string }

type declaredAction struct {
	Type, TargetGroupArn string
	ForwardConfig        struct{ TargetGroups []types.TargetGroupTuple }
	FixedResponseConfig  *struct{ ContentType, MessageBody, StatusCode string }
}

type declaredCondition struct {
	Field                               string
	HostHeaderConfig, PathPatternConfig struct{ Values []string }
	QueryStringConfig                   struct{ Values []elb.QueryPair }
	HTTPHeaderConfig                    *struct {
		HTTPHeaderName string
		Values         []string
	}
}

func decodeDeclaration(t *testing.T, text []byte) (d declaration) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&d); err != nil {
		t.Fatalf("the declaration cannot be made a Spec: %v", err)
	}
	return d
}

// specOf declares the pairs, each adopting its live half. There is at most one balancer and listener.
func specOf(t *testing.T, pairs []*recordedPair) (s elb.Spec) {
	c := converter{t}
	var listener *elb.Listener
	for _, p := range pairs {
		switch d := p.declared; p.kind() {
		case "LoadBalancer":
			s.LoadBalancers = append(s.LoadBalancers, c.balancer(d, nameIn(p.Resource.PhysicalID)))
		case "TargetGroup":
			s.TargetGroups = append(s.TargetGroups, c.group(d, nameIn(p.Resource.PhysicalID)))
		case "Listener":
			s.LoadBalancers[0].Listeners = []elb.Listener{c.listener(d)}
			listener = &s.LoadBalancers[0].Listeners[0]
		case "ListenerRule":
			listener.Rules = append(listener.Rules, c.rule(d))
		case "ListenerCertificate":
			for _, extra := range d.Certificates {
				listener.ExtraCertificates = append(listener.ExtraCertificates, elb.ExistingCertificate(extra.CertificateArn))
			}
		}
	}
	return s
}

type converter struct{ *testing.T }

func (c converter) number(text string) int {
	n, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil {
		c.Fatal(err)
	}
	return n
}

func (converter) seconds(n int) elb.Duration { return elb.Duration(time.Duration(n) * time.Second) }

func (converter) byKey(list []keyValue) map[string]string {
	m := map[string]string{}
	for _, item := range list {
		m[item.Key] = item.Value
	}
	return m
}

// take removes an attribute that has a field of its own.
func (converter) take(attributes map[string]string, key string) string {
	defer delete(attributes, key)
	return attributes[key]
}

func (c converter) balancer(d declaration, name string) elb.LoadBalancer {
	b := elb.LoadBalancer{
		Name: name, Adopt: name, Type: d.Type, Subnets: d.Subnets, Addressing: d.IPAddressType, SecurityGroups: d.SecurityGroups,
		Tags: c.byKey(d.Tags), Attributes: c.byKey(d.LoadBalancerAttributes),
	}
	if d.Type != elb.Gateway {
		b.Scheme = cmp.Or(d.Scheme, awsScheme)
	}
	for _, m := range d.SubnetMappings {
		b.Mappings = append(b.Mappings, elb.SubnetMapping{Subnet: m.SubnetID})
	}
	b.IdleTimeout = c.seconds(c.number(c.take(b.Attributes, "idle_timeout.timeout_seconds")))
	if on := c.take(b.Attributes, "deletion_protection.enabled"); on != "" {
		b.DeletionProtection = new(on == "true")
	}
	return b
}

func (c converter) group(d declaration, name string) elb.TargetGroup {
	g := elb.TargetGroup{
		Name: name, Adopt: name, VPC: d.VpcID, Port: d.Port, Protocol: d.Protocol, Version: d.ProtocolVersion, IPv6: d.IPAddressType == "ipv6",
		TargetType: cmp.Or(d.TargetType, awsTargetType), Targets: d.Targets, Tags: c.byKey(d.Tags), Attributes: c.byKey(d.TargetGroupAttributes),
		HealthCheck: elb.HealthCheck{
			Path: d.HealthCheckPath, Protocol: d.HealthCheckProtocol, Port: c.number(d.HealthCheckPort),
			Interval: c.seconds(d.HealthCheckIntervalSeconds), HealthyThreshold: d.HealthyThresholdCount,
		},
	}
	if delay := c.take(g.Attributes, "deregistration_delay.timeout_seconds"); delay != "" {
		g.DeregistrationDelay = new(c.seconds(c.number(delay)))
	}
	if c.take(g.Attributes, "stickiness.enabled") == "true" {
		g.Stickiness = elb.Duration(24 * time.Hour)
	}
	return g
}

func (c converter) listener(d declaration) elb.Listener {
	l := elb.Listener{Adopt: true, Port: d.Port, Protocol: d.Protocol, Default: c.action(d.DefaultActions), Tags: c.byKey(d.Tags)}
	if len(d.Certificates) > 0 {
		l.Certificate, l.TLSPolicy = elb.ExistingCertificate(d.Certificates[0].CertificateArn), awsTLSPolicy
	}
	if m := d.MutualAuthentication; m != nil && m.Mode != "off" {
		l.MutualTLS = &elb.MutualTLS{TrustStoreARN: m.TrustStoreArn}
	}
	return l
}

func (c converter) rule(d declaration) elb.Rule {
	r := elb.Rule{Name: "recorded", Adopt: true, Priority: d.Priority, Action: c.action(d.Actions), Tags: c.byKey(d.Tags)}
	for _, condition := range d.Conditions {
		r.Hosts = append(r.Hosts, condition.HostHeaderConfig.Values...)
		r.Paths = append(r.Paths, condition.PathPatternConfig.Values...)
		if h := condition.HTTPHeaderConfig; h != nil {
			r.Headers = append(r.Headers, elb.Header{Name: h.HTTPHeaderName, Values: h.Values})
		}
		if pairs := condition.QueryStringConfig.Values; pairs != nil {
			r.Query = append(r.Query, elb.QueryMatch{AnyOf: pairs})
		}
	}
	return r
}

func (c converter) action(actions []declaredAction) elb.Action {
	if len(actions) != 1 {
		c.Fatalf("%d actions cannot be made one", len(actions))
	}
	a := actions[0]
	if r := a.FixedResponseConfig; r != nil {
		return elb.Action{Response: &elb.Response{Status: c.number(r.StatusCode), ContentType: elb.ContentType(r.ContentType), Body: r.MessageBody}}
	}
	if a.TargetGroupArn != "" {
		return elb.Forward(nameIn(a.TargetGroupArn))
	}
	var shares []elb.Share
	for _, g := range a.ForwardConfig.TargetGroups {
		shares = append(shares, elb.Weight(nameIn(*g.TargetGroupArn), int(aws.ToInt32(g.Weight))))
	}
	return elb.Split(shares...)
}
