package elb_test

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	r53 "github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/dns"
	"github.com/interlock/interlock/dns/route53"
	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/internal/audit"
	"github.com/interlock/interlock/provider"
)

const motoVariable = "INTERLOCK_MOTO_URL"

// checkLoopback wants an address, since a name could resolve to anything.
func checkLoopback(text string) error {
	if u, err := url.Parse(text); err == nil && u.Scheme == "http" {
		if host, err := netip.ParseAddr(u.Hostname()); err == nil && host.IsLoopback() {
			return nil
		}
	}
	return fmt.Errorf("%s is %q, and must be http:// with a loopback address, such as http://127.0.0.1:5000", motoVariable, text)
}

func TestOnlyLoopbackIsTakenForMoto(t *testing.T) {
	for text, want := range map[string]bool{
		"http://127.0.0.1:5000": true, "http://[::1]:5000": true,
		"http://192.0.2.1:5000": false, "http://127.0.0.1.invalid": false, "http://127.0.0.1@moto.invalid": false, "127.0.0.1:5000": false,
	} {
		if err := checkLoopback(text); (err == nil) != want {
			t.Errorf("%s: error %v", text, err)
		}
	}
}

// moto is a network, a zone and a stack of their own on a moto server.
type moto struct {
	*testing.T
	config  aws.Config
	vpc     string
	subnets []string
	zone    dns.Zone
	stack   *interlock.Stack
}

func onMoto(t *testing.T) *moto {
	endpoint := os.Getenv(motoVariable)
	if endpoint == "" {
		t.Skipf("run .ci/moto, or start `MOTO_ACM_VALIDATION_WAIT=1 moto_server -H 127.0.0.1 -p 5000` and set %s=http://127.0.0.1:5000", motoVariable)
	}
	if err := checkLoopback(endpoint); err != nil {
		t.Fatal(err)
	}
	m := &moto{T: t, config: aws.Config{
		Region: "us-east-1", BaseEndpoint: &endpoint, Credentials: dummyKeys,
		// No proxy and no redirect can take a call off the machine.
		HTTPClient: &http.Client{Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}}
	m.vpc = m.ec2("CreateVpc", url.Values{"CidrBlock": {"10.0.0.0/16"}}).VPC
	for i, zone := range []string{"us-east-1a", "us-east-1b"} {
		subnet := url.Values{"VpcId": {m.vpc}, "AvailabilityZone": {zone}, "CidrBlock": {fmt.Sprintf("10.0.%d.0/24", i+1)}}
		m.subnets = append(m.subnets, m.ec2("CreateSubnet", subnet).Subnet)
	}
	// Names follow the VPC's, so that a server can be used again after a failure.
	name := "moto-" + m.vpc[len(m.vpc)-8:]
	apex := name + ".example.com"
	zone, err := r53.NewFromConfig(m.config).CreateHostedZone(t.Context(), &r53.CreateHostedZoneInput{Name: &apex, CallerReference: &name})
	m.must(err)
	m.zone = route53.NewZone(audit.For(t).AWS(m.config), apex, *zone.HostedZone.Id, nil)
	m.stack, err = interlock.New(interlock.Config{
		Name: name, Zones: []dns.Zone{m.zone},
		Providers:      []provider.Provider{elb.NewProvider(audit.For(t).AWS(m.config), &elb.Options{Propagation: time.Millisecond})},
		TracerProvider: audit.Plans{},
	})
	m.must(err)
	return m
}

func (m *moto) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

type ec2Reply struct {
	VPC    string `xml:"vpc>vpcId"`
	Subnet string `xml:"subnet>subnetId"`
}

// ec2 makes a plain Query call. moto finds the service in the signature's scope, and checks no more of it.
func (m *moto) ec2(action string, params url.Values) (reply ec2Reply) {
	m.Helper()
	params.Set("Action", action)
	params.Set("Version", "2016-11-15")
	request, err := http.NewRequestWithContext(m.Context(), http.MethodPost, *m.config.BaseEndpoint, strings.NewReader(params.Encode()))
	m.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=dummy/20260101/us-east-1/ec2/aws4_request, SignedHeaders=host, Signature=0")
	response, err := m.config.HTTPClient.Do(request)
	m.must(err)
	body, err := io.ReadAll(response.Body)
	m.must(err)
	m.must(response.Body.Close())
	if response.StatusCode != http.StatusOK {
		m.Fatalf("%s: %s: %s", action, response.Status, body)
	}
	m.must(xml.Unmarshal(body, &reply))
	return reply
}

// converge applies a plan, and wants the next one empty.
func (m *moto) converge(what string, plan func(context.Context) (*interlock.Plan, error)) *interlock.Result {
	m.Helper()
	ctx, cancel := context.WithTimeout(m.Context(), 3*time.Minute)
	defer cancel()
	start := time.Now()
	first, err := plan(ctx)
	m.must(err)
	if first.Empty() {
		m.Fatalf("%s: there is nothing to do", what)
	}
	result, err := m.stack.Apply(ctx, first, nil)
	if err != nil {
		m.Fatalf("%s: %v\n%s", what, err, first)
	}
	next, err := plan(ctx)
	m.must(err)
	if !next.Empty() {
		m.Fatalf("%s: the next plan is not empty:\n%s", what, next)
	}
	m.Logf("%s: %d steps in %s", what, len(first.Steps), time.Since(start).Round(time.Second/10))
	return result
}

func (m *moto) apply(what string, spec elb.Spec) *interlock.Result {
	m.Helper()
	return m.converge(what, func(ctx context.Context) (*interlock.Plan, error) { return m.stack.Plan(ctx, spec) })
}

// spec has no plain listener, since moto gives those a TLS policy too. Nor is the stack's
// certificate on a listener: moto would list that as a user, in place of its balancer, and for good.
func (m *moto) spec() elb.Spec {
	host := "www." + m.zone.Name()
	theirs, err := acm.NewFromConfig(m.config).RequestCertificate(m.Context(), &acm.RequestCertificateInput{DomainName: &host})
	m.must(err)
	certificate := elb.ExistingCertificate(*theirs.CertificateArn)
	group := func(name string, port int, addresses ...string) elb.TargetGroup {
		return elb.TargetGroup{Name: name, VPC: m.vpc, Port: port, Targets: elb.IPs(addresses...), DeregistrationDelay: new(elb.Duration(0))}
	}
	moved := elb.Action{Redirect: &elb.Redirect{Path: "/new", Status: 301}}
	return elb.Spec{
		Certificates: []elb.Certificate{{Name: "api", Hosts: []string{"api." + m.zone.Name()}}},
		TargetGroups: []elb.TargetGroup{group("app", 8080, "10.0.1.7"), group("api", 8080, "10.0.1.8"), group("db", 5432, "10.0.1.9")},
		LoadBalancers: []elb.LoadBalancer{{
			Name: "web", Scheme: elb.InternetFacing, Subnets: m.subnets, Hosts: []string{host},
			Listeners: []elb.Listener{{
				Port: 443, Certificate: certificate, Default: elb.Forward("app"),
				Rules: []elb.Rule{path("api", "/api/*", elb.Forward("api")), path("old", "/old/*", moved)},
			}},
		}, {
			Name: "data", Type: elb.Network, Subnets: m.subnets,
			Listeners: []elb.Listener{{Port: 5432, Certificate: certificate, Default: elb.Forward("db")}},
		}},
	}
}

// wantContents reads the server with the SDK alone.
func (m *moto) wantContents(want ...string) {
	m.Helper()
	api := elbv2.NewFromConfig(m.config)
	var got []string
	balancers, err := api.DescribeLoadBalancers(m.Context(), &elbv2.DescribeLoadBalancersInput{})
	m.must(err)
	for _, b := range slices.DeleteFunc(balancers.LoadBalancers, func(b types.LoadBalancer) bool { return aws.ToString(b.VpcId) != m.vpc }) {
		got = append(got, fmt.Sprint(b.Type, " balancer"))
		listeners, err := api.DescribeListeners(m.Context(), &elbv2.DescribeListenersInput{LoadBalancerArn: b.LoadBalancerArn})
		m.must(err)
		for _, l := range listeners.Listeners {
			rules, err := api.DescribeRules(m.Context(), &elbv2.DescribeRulesInput{ListenerArn: l.ListenerArn})
			m.must(err)
			got = append(got, fmt.Sprintf("listener %s:%d with %d rules", l.Protocol, *l.Port, len(rules.Rules)-1))
		}
	}
	groups, err := api.DescribeTargetGroups(m.Context(), &elbv2.DescribeTargetGroupsInput{})
	m.must(err)
	for _, g := range slices.DeleteFunc(groups.TargetGroups, func(g types.TargetGroup) bool { return aws.ToString(g.VpcId) != m.vpc }) {
		health, err := api.DescribeTargetHealth(m.Context(), &elbv2.DescribeTargetHealthInput{TargetGroupArn: g.TargetGroupArn})
		m.must(err)
		got = append(got, fmt.Sprintf("group %s:%d with %d targets", g.Protocol, *g.Port, len(health.TargetHealthDescriptions)))
	}
	certificates, err := acm.NewFromConfig(m.config).ListCertificates(m.Context(), &acm.ListCertificatesInput{})
	m.must(err)
	for _, c := range certificates.CertificateSummaryList {
		if *c.DomainName == "api."+m.zone.Name() {
			got = append(got, fmt.Sprint("certificate ", c.Status))
		}
	}
	records, err := m.zone.List(m.Context())
	m.must(err)
	for _, r := range records {
		if r.Name == "www."+m.zone.Name() {
			got = append(got, fmt.Sprint("record ", r.Type))
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		m.Errorf("the server has %q, want %q", got, want)
	}
}

func TestMotoCreatesChangesAndDestroysAStack(t *testing.T) {
	m := onMoto(t)
	lasting := []string{
		"application balancer", "network balancer", "listener TLS:5432 with 0 rules",
		"group HTTP:8080 with 1 targets", "certificate ISSUED", "record A",
	}
	spec := m.spec()
	m.apply("create", spec)
	m.wantContents(append(lasting, "listener HTTPS:443 with 2 rules", "group HTTP:8080 with 1 targets", "group TCP:5432 with 1 targets")...)

	web := &spec.LoadBalancers[0]
	web.IdleTimeout, web.Tags = elb.Duration(2*time.Minute), map[string]string{"team": "shop"}
	web.Listeners[0].Rules = []elb.Rule{
		path("api", "/api/v2/*", elb.Forward("api")), path("health", "/health", elb.Respond(200, "ok")), path("robots", "/robots.txt", elb.Respond(200, "none")),
	}
	spec.LoadBalancers[1].CrossZone = true
	spec.TargetGroups[1].HealthCheck.Path = "/health"
	spec.TargetGroups[2].Targets = elb.IPs("10.0.1.9", "10.0.2.9")
	m.apply("change in place", spec)
	m.wantContents(append(lasting, "listener HTTPS:443 with 3 rules", "group HTTP:8080 with 1 targets", "group TCP:5432 with 2 targets")...)

	// The network's group stays, since moto cannot modify a TLS listener.
	spec.TargetGroups[1].Port = 9090
	m.apply("replace a group", spec)
	m.wantContents(append(lasting, "listener HTTPS:443 with 3 rules", "group HTTP:9090 with 1 targets", "group TCP:5432 with 2 targets")...)

	m.converge("destroy", func(ctx context.Context) (*interlock.Plan, error) { return m.stack.PlanDestroy(ctx) })
	m.wantContents()
}
