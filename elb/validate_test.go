package elb_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
)

// parts points into a valid Spec.
type parts struct {
	spec     *elb.Spec
	group    *elb.TargetGroup
	balancer *elb.LoadBalancer
	listener *elb.Listener
	rule     *elb.Rule
}

func broken(breaks ...func(parts)) provider.Problems {
	spec := shop()
	l := &spec.LoadBalancers[0].Listeners[0]
	for _, apply := range breaks {
		apply(parts{&spec, &spec.TargetGroups[0], &spec.LoadBalancers[0], l, &l.Rules[0]})
	}
	problems, _ := errors.AsType[provider.Problems](spec.Validate())
	return problems
}

func TestEachMistakeGetsItsFieldAndAWayOut(t *testing.T) {
	const g, b, l, r = "TargetGroups[0]", "LoadBalancers[0]", "LoadBalancers[0].Listeners[0]", "LoadBalancers[0].Listeners[0].Rules[0]"
	const c = "Certificates[0]"
	certify := func(c elb.Certificate) func(parts) {
		return func(p parts) { p.spec.Certificates = []elb.Certificate{c} }
	}
	seconds := func(n float64) elb.Duration { return elb.Duration(n * float64(time.Second)) }
	redirect := func(to elb.Redirect) elb.Action { return elb.Action{Redirect: &to} }
	for _, c := range []struct {
		path, text string
		mistake    func(parts)
	}{
		{"TargetGroups[2].Name", "is also at TargetGroups[0].Name", func(p parts) { p.spec.TargetGroups = append(p.spec.TargetGroups, group("app")) }},
		{"TargetGroups[1].Name", "is also at TargetGroups[0].RenamedFrom", func(p parts) { p.group.RenamedFrom = "api" }},
		{g + ".VPC", `starts with "vpc-"`, func(p parts) { p.group.VPC = "" }},
		{g + ".Port", "use 1 to 65535", func(p parts) { p.group.Port = 65536 }},
		{g + ".Protocol", `"HTTP" "HTTPS"`, func(p parts) { p.group.Protocol = "http" }},
		{g + ".Hold", "before-shift", func(p parts) { p.group.Hold = "always" }},
		{g + ".PhysicalName", "1 to 32", func(p parts) { p.group.PhysicalName = "app-" }},
		{g + ".Targets[0].ID", "put a port in Port", func(p parts) { p.group.Targets = elb.IPs("10.0.0.1:80") }},
		{g + ".Targets[0].ID", "not a private address", func(p parts) { p.group.Targets = elb.IPs("8.8.8.8") }},
		{g + ".Targets[0].ID", "InstanceTargets", func(p parts) { p.group.Targets = elb.Instances("i-0abc") }},
		{g + ".Targets[1]", "list each target once", func(p parts) { p.group.Targets = []elb.Target{{ID: "10.0.0.1"}, {ID: "10.0.0.1", Port: 8080}} }},
		{g + ".MinHealthy", "use 0 to 1", func(p parts) { p.group.MinHealthy = 2 }},
		{g + ".Stickiness", "whole seconds", func(p parts) { p.group.Stickiness = 30 }},
		{g + ".DeregistrationDelay", "1h0m0s", func(p parts) { p.group.DeregistrationDelay = new(seconds(3601)) }},
		{g + ".HealthCheck.Timeout", "not below the interval", func(p parts) { p.group.HealthCheck.Timeout = seconds(30) }},
		{g + ".HealthCheck.Interval", "whole seconds", func(p parts) { p.group.HealthCheck.Interval = seconds(5.5) }},
		{g + ".HealthCheck.Codes", "200-299", func(p parts) { p.group.HealthCheck.Codes = "299-200" }},
		{g + ".HealthCheck.Path", `start with "/"`, func(p parts) { p.group.HealthCheck.Path = "up" }},
		{g + `.Tags["interlock:stack"]`, "reserved", func(p parts) { p.group.Tags = map[string]string{"interlock:stack": "x"} }},
		{g + `.Tags["a"]`, "character", func(p parts) { p.group.Tags = map[string]string{"a": "x,y"} }},
		{b + ".Name", "not a valid name", func(p parts) { p.balancer.Name = "a/b" }},
		{b + ".Scheme", "internet-facing", func(p parts) { p.balancer.Scheme = "public" }},
		{b + ".Subnets", "two zones", func(p parts) { p.balancer.Subnets = p.balancer.Subnets[:1] }},
		{b + ".Subnets[1]", "list it once", func(p parts) { p.balancer.Subnets = []string{"subnet-1", "subnet-1"} }},
		{b + ".PhysicalName", "reserves", func(p parts) { p.balancer.PhysicalName = "internal-web" }},
		{b + ".Drain", "negative", func(p parts) { p.balancer.Drain = new(seconds(-1)) }},
		{b + ".Listeners[1].Port", "its own port", func(p parts) {
			p.balancer.Listeners = append(p.balancer.Listeners, elb.Listener{Port: 80, Default: notFound})
		}},
		{"LoadBalancers[1].Listeners[0].Default.Forward.Groups[0].Group", "belongs to one balancer", func(p parts) {
			p.spec.LoadBalancers = append(p.spec.LoadBalancers, balancer("admin", elb.Listener{Port: 80, Default: elb.Forward("app")}))
		}},
		{l + ".Port", "use 1 to 65535", func(p parts) { p.listener.Port = 0 }},
		{l + ".Certificate", "needs a certificate", func(p parts) { p.listener.Protocol = elb.HTTPS }},
		{l + ".Certificate", "plain HTTP", func(p parts) { p.listener.Port = 443 }},
		{b + ".Drain", "lacks a unit", func(p parts) { p.balancer.Drain = new(elb.Duration(600)) }},
		{l + ".Certificate", "not an ARN", func(p parts) { p.listener.Certificate = elb.ExistingCertificate("shop.example") }},
		{l + ".TLSPolicy", "takes no TLS policy", func(p parts) { p.listener.TLSPolicy = "strict" }},
		{l + ".Default", "set exactly one", func(p parts) { p.listener.Default = elb.Action{} }},
		{l + ".Default.Forward.Groups[0].Group", `use one of ["api" "app"]`, func(p parts) { p.listener.Default = elb.Forward("ap") }},
		{l + ".Default.Forward.Groups", "name 1 to 5", func(p parts) { p.listener.Default = elb.Forward() }},
		{l + ".Default.Forward.Groups", "every weight is 0", func(p parts) { p.listener.Default = elb.Split(elb.Weight("app", 0)) }},
		{l + ".Default.Forward.Groups[0].Weight", "0 to 999", func(p parts) { p.listener.Default = elb.Split(elb.Weight("app", 1000)) }},
		{l + ".Default.Forward.Groups[0].Group", "make the forward sticky", func(p parts) { p.listener.Default, p.group.Stickiness = elb.Forward("app", "api"), seconds(60) }},
		{l + ".Default.Redirect", "leads back to itself", func(p parts) { p.listener.Default = redirect(elb.Redirect{Protocol: elb.HTTP, Port: 80}) }},
		{l + ".Default.Redirect.Status", "301 or 302", func(p parts) { p.listener.Default = redirect(elb.Redirect{Path: "/home", Status: 308}) }},
		{l + ".Default.Redirect.Path", "absolute", func(p parts) { p.listener.Default = redirect(elb.Redirect{Path: "home"}) }},
		{l + ".Default.Response.Status", "2xx, 4xx or 5xx", func(p parts) { p.listener.Default = elb.Respond(302, "") }},
		{l + ".Default.Response.Body", "UTF-8", func(p parts) { p.listener.Default = elb.Respond(200, "\xff") }},
		{r + ".Action.Forward.Groups[0].Group", "in one VPC", func(p parts) { p.group.VPC = "vpc-2" }},
		{r + ".Priority", "use 1 to 50000", func(p parts) { p.rule.Priority = 50001 }},
		{l + ".Rules[1].Priority", "its own priority", func(p parts) { p.listener.Rules = []elb.Rule{at(1, host("a", notFound)), at(1, host("b", notFound))} }},
		{l + ".Rules[1].Priority", "on all of them", func(p parts) { p.listener.Rules = []elb.Rule{at(1, host("a", notFound)), host("b", notFound)} }},
		{l + ".Rules[1].Name", "its own name", func(p parts) { p.listener.Rules = append(p.listener.Rules, *p.rule) }},
		{c + ".Name", "not a valid name", certify(elb.Certificate{Hosts: []string{www}})},
		{c + ".Hosts", "list 1 to 100", certify(certificate("a"))},
		{c + ".Hosts", "at most 64", certify(certificate("a", strings.Repeat("a", 60)+".example"))},
		{c + ".Hosts[0]", "no scheme or port", certify(certificate("a", "https://shop.example"))},
		{c + ".Hosts[1]", "list it once", certify(certificate("a", www, "WWW.shop.example."))},
		{c + ".Key", "P-256", certify(elb.Certificate{Name: "a", Hosts: []string{www}, Key: "RSA-4096"})},
		{c + ".Adopt", "copy the ARN", certify(elb.Certificate{Name: "a", Hosts: []string{www}, Adopt: www})},
		{l + ".Certificate", `no certificate is named "a"`, func(p parts) { p.listener.Certificate = elb.ManagedCertificate("a") }},
		{l + ".ExtraCertificates", "set Certificate too", func(p parts) { p.listener.ExtraCertificates = literal(certificates[0]) }},
		{l + ".ExtraCertificates[0]", "not an ARN", func(p parts) { *p.listener = secure(443, 0); p.listener.ExtraCertificates = literal("") }},
		{l + ".ExtraCertificates[1]", "list it once", func(p parts) {
			*p.listener = secure(443, 0)
			p.listener.ExtraCertificates = literal(certificates[1], certificates[1])
		}},
		{b + ".Hosts[0]", "not a full host name", func(p parts) { p.balancer.Hosts = []string{"shop"} }},
		{"LoadBalancers[1].Hosts[0]", "on one balancer", func(p parts) {
			p.balancer.Hosts = []string{www}
			p.spec.LoadBalancers = append(p.spec.LoadBalancers, hosting("admin", []string{www}))
		}},
		{b + ".Hosts[1]", `no certificate of ` + l + ` covers "shop.example"`, func(p parts) {
			certify(certificate("a", "*.shop.example"))(p)
			p.listener.Certificate, p.balancer.Hosts = elb.ManagedCertificate("a"), []string{www, "shop.example"}
		}},
		{b + ".Records.TTL", "whole seconds", func(p parts) { p.balancer.Records.TTL = seconds(0.5) }},
		{r, "no conditions", func(p parts) { p.rule.Paths = nil }},
		{r, "AWS allows 5", func(p parts) { p.rule.Paths = strings.Fields("/a /b /c /d /e /f") }},
		{r, "6 wildcards", func(p parts) { p.rule.Paths = []string{"/*/*/*/*/???"} }},
		{r + ".Hosts[0]", "no scheme or port", func(p parts) { p.rule.Hosts = []string{"shop.example:80"} }},
		{r + ".Paths[0]", `start with "/"`, func(p parts) { p.rule.Paths = []string{"api/*"} }},
	} {
		problems := broken(c.mistake)
		if len(problems) != 1 || problems[0].Path != c.path || problems[0].Fix == "" || !strings.Contains(problems[0].Error(), c.text) {
			t.Errorf("got %v, want one problem at %s with %q", problems, c.path, c.text)
		}
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	if problems := broken(); problems != nil {
		t.Fatalf("a valid Spec has %v", problems)
	}
	problems := broken(func(p parts) {
		p.group.Port, p.balancer.Scheme, p.listener.Port, p.rule.Action = 0, "x", -1, elb.Forward("none")
	})
	if len(problems) != 4 {
		t.Errorf("got %v, want 4 problems", problems)
	}
}

func TestASpecSurvivesJSON(t *testing.T) {
	spec := edit(web(elb.Split(elb.Weight("a", 0), elb.Share{Group: "b"}).Sticky(30*time.Second), host("bare", elb.Action{Redirect: &elb.Redirect{Port: 81, Query: new("")}})), func(s *elb.Spec) {
		s.TargetGroups[0].DeregistrationDelay, s.LoadBalancers[0].DeletionProtection = new(elb.Duration(0)), new(false)
		s.LoadBalancers[0].Listeners = append(s.LoadBalancers[0].Listeners, secure(443, 0),
			elb.Listener{Port: 444, Certificate: provider.Reference(provider.Ref{Provider: "vault", Kind: "certificate", Name: "shop", Output: "arn"})})
	})
	data, err := json.Marshal(spec)
	var back elb.Spec
	if err := errors.Join(err, json.Unmarshal(data, &back)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(spec, back); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	wantText(t, string(data), `"stickiness":"30s"`, `"weight":0`, `"deregistrationDelay":"0s"`, `"deletionProtection":false`)
}
