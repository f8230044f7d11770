package elb_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/internal/recordings"
)

// immutable shows that a kind of object is replaced for each of its create-only properties.
type immutable struct {
	// object starts the ID of the one that must be replaced.
	object  string
	changes map[string]func(*lab, *elb.Spec)
	// undeclarable has the properties that no Spec can change, and why.
	undeclarable map[string]string
}

// schemaSpec has a balancer and a group that nothing else depends on, so each changes alone.
func schemaSpec() elb.Spec {
	listener := https(certificate("main", domain), certificate("extra", "extra."+domain))
	listener.Default, listener.Rules = notFound, []elb.Rule{path("page", "/page", notFound)}
	return elb.Spec{
		Certificates:  []elb.Certificate{certificate("spare", "a."+domain), certificate("main", domain), certificate("extra", "extra."+domain)},
		TargetGroups:  []elb.TargetGroup{{Name: "spare", VPC: group("spare").VPC, Port: 8080}},
		LoadBalancers: []elb.LoadBalancer{balancer("spare"), balancer("web", listener)},
	}
}

func immutables() map[string]immutable {
	type changes = map[string]func(*lab, *elb.Spec)
	otherBalancer := func(_ *lab, s *elb.Spec) { s.LoadBalancers[1].Scheme = elb.InternetFacing }
	return map[string]immutable{
		"elasticloadbalancingv2-loadbalancer": {object: "elb/balancer/spare", changes: changes{
			"Name":   func(_ *lab, s *elb.Spec) { s.LoadBalancers[0].PhysicalName = "pinned" },
			"Type":   func(_ *lab, s *elb.Spec) { s.LoadBalancers[0].Type = elb.Network },
			"Scheme": func(_ *lab, s *elb.Spec) { s.LoadBalancers[0].Scheme = elb.InternetFacing },
		}},
		"elasticloadbalancingv2-targetgroup": {object: "elb/target-group/spare", changes: changes{
			"Name":            func(_ *lab, s *elb.Spec) { s.TargetGroups[0].PhysicalName = "pinned" },
			"Port":            func(_ *lab, s *elb.Spec) { s.TargetGroups[0].Port = 9090 },
			"Protocol":        func(_ *lab, s *elb.Spec) { s.TargetGroups[0].Protocol = elb.HTTPS },
			"ProtocolVersion": func(_ *lab, s *elb.Spec) { s.TargetGroups[0].Version = elb.HTTP2 },
			"TargetType":      func(_ *lab, s *elb.Spec) { s.TargetGroups[0].TargetType = elb.InstanceTargets },
			"IpAddressType":   func(_ *lab, s *elb.Spec) { s.TargetGroups[0].IPv6 = true },
			"VpcId":           func(l *lab, s *elb.Spec) { s.TargetGroups[0].VPC = l.cloud.AddVPC().VPC },
		}},
		"elasticloadbalancingv2-listener":            {object: "elb/listener/web:443", changes: changes{"LoadBalancerArn": otherBalancer}},
		"elasticloadbalancingv2-listenerrule":        {object: "elb/rule/web:443/page", changes: changes{"ListenerArn": otherBalancer}},
		"elasticloadbalancingv2-listenercertificate": {object: "elb/extra-certificate/web:443/extra", changes: changes{"ListenerArn": otherBalancer}},
		"certificatemanager-certificate": {object: "elb/certificate/spare", changes: changes{
			"DomainName":              func(_ *lab, s *elb.Spec) { s.Certificates[0].Hosts = []string{"b." + domain} },
			"SubjectAlternativeNames": func(_ *lab, s *elb.Spec) { s.Certificates[0].Hosts = []string{"a." + domain, "b." + domain} },
			"KeyAlgorithm":            func(_ *lab, s *elb.Spec) { s.Certificates[0].Key = elb.P256 },
		}, undeclarable: map[string]string{
			"ValidationMethod":        "it is always DNS",
			"DomainValidationOptions": "the stack's zones decide where the records go",
			"CertificateAuthorityArn": "only public certificates are requested",
			"CertificateExport":       "no certificate is requested as exportable",
		}},
	}
}

func TestRecordedSchemasHaveNoCreateOnlyPropertyThatChangesInPlace(t *testing.T) {
	for name, kind := range immutables() {
		var schema struct{ CreateOnlyProperties []string }
		recordings.AWS(t, "cfn-schemas/aws-"+name+".json", &schema)
		known := slices.Concat(slices.Collect(maps.Keys(kind.changes)), slices.Collect(maps.Keys(kind.undeclarable)))
		for i := range known {
			known[i] = "/properties/" + known[i]
		}
		if slices.Sort(known); !slices.Equal(known, slices.Sorted(slices.Values(schema.CreateOnlyProperties))) {
			t.Errorf("%s: the schema has %v, and the test %v", name, schema.CreateOnlyProperties, known)
		}
		t.Run(name, func(t *testing.T) {
			inZone(t, nil, func(l *lab) {
				l.apply(schemaSpec())
				for property, change := range kind.changes {
					spec := schemaSpec()
					change(l, &spec)
					if plan := l.plan(spec); !replaces(plan, kind.object) {
						l.Errorf("a new %s does not replace %s:\n%s", property, kind.object, plan)
					}
				}
			})
		})
	}
}

func replaces(plan *interlock.Plan, object string) bool {
	return slices.ContainsFunc(plan.Changes, func(c interlock.Change) bool {
		return c.Action == interlock.Replace && strings.HasPrefix(string(c.Object), object)
	})
}
