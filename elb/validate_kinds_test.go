package elb_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
)

// mistake turns a valid Spec into one with a single problem.
type mistake struct {
	path, text string
	make       func(parts)
}

const (
	atGroup    = "TargetGroups[0]"
	atBalancer = "LoadBalancers[0]"
	atListener = atBalancer + ".Listeners[0]"
	atForward  = atListener + ".Default.Forward"
	atRule     = atListener + ".Rules[0]"

	elbARNPrefix = "arn:aws:elasticloadbalancing:us-east-1:123456789012:"
	aMinute      = elb.Duration(time.Minute)
)

func wantOneProblemEach(t *testing.T, start func(parts), mistakes []mistake) {
	t.Helper()
	validate := func(change func(parts)) provider.Problems {
		spec := shop()
		l := &spec.LoadBalancers[0].Listeners[0]
		p := parts{&spec, &spec.TargetGroups[0], &spec.LoadBalancers[0], l, &l.Rules[0]}
		start(p)
		change(p)
		problems, _ := errors.AsType[provider.Problems](spec.Validate())
		return problems
	}
	if problems := validate(func(parts) {}); problems != nil {
		t.Fatalf("a valid Spec has %v", problems)
	}
	for _, m := range mistakes {
		problems := validate(m.make)
		if len(problems) != 1 || problems[0].Path != m.path || problems[0].Fix == "" || !strings.Contains(problems[0].Error(), m.text) {
			t.Errorf("got %v, want one problem at %s with %q", problems, m.path, m.text)
		}
	}
}

func ofType(kind elb.BalancerType, port int) func(parts) {
	return func(p parts) {
		p.balancer.Type, p.balancer.Subnets = kind, p.balancer.Subnets[:1]
		p.listener.Port, p.listener.Rules, p.group.Port = port, nil, port
	}
}

func overTLS(p parts) { p.listener.Certificate = elb.ExistingCertificate(certificates[0]) }

func TestMistakesOnAnApplicationBalancer(t *testing.T) {
	verifying := func(port int) elb.Listener {
		l := secure(port, 0)
		l.MutualTLS = &elb.MutualTLS{TrustStoreARN: elbARNPrefix + "truststore/clients/0123456789abcdef"}
		return l
	}
	wantOneProblemEach(t, func(parts) {}, []mistake{
		{atBalancer + ".Type", `"network"`, func(p parts) { p.balancer.Type = "nlb" }},
		{atBalancer + ".Addressing", "internet-facing", func(p parts) { p.balancer.Addressing = elb.PublicIPv6Only }},
		{atBalancer + ".CrossZone", "always", func(p parts) { p.balancer.CrossZone = true }},
		{atBalancer + ".IdleTimeout", "whole seconds", func(p parts) { p.balancer.IdleTimeout = 67 * aMinute }},
		{atBalancer + ".AccessLogs.Bucket", "no bucket", func(p parts) { p.balancer.AccessLogs = &elb.Logs{} }},
		{atBalancer + `.Attributes[""]`, "empty", func(p parts) { p.balancer.Attributes = map[string]string{"": "x"} }},
		{atBalancer + ".Mappings", "both", func(p parts) { p.balancer.Mappings = []elb.SubnetMapping{{Subnet: "subnet-9"}} }},
		{atBalancer + ".Mappings[1].PrivateIPv4", "takes no", func(p parts) {
			p.balancer.Subnets, p.balancer.Mappings = nil, []elb.SubnetMapping{{Subnet: "subnet-1"}, {Subnet: "subnet-2", PrivateIPv4: "10.0.0.9"}}
		}},
		{atListener + ".Protocol", "balancer's Type", func(p parts) { p.listener.Protocol = elb.TCP }},
		{atListener + ".ALPN", "takes no", func(p parts) { overTLS(p); p.listener.ALPN = elb.HTTP2Only }},
		{atListener + ".IdleTimeout", "takes no", func(p parts) { p.listener.IdleTimeout = aMinute }},
		{atListener + ".MutualTLS", "takes no", func(p parts) { p.listener.MutualTLS = &elb.MutualTLS{} }},
		{atListener + ".MutualTLS.AllowExpired", "without a trust store", func(p parts) { overTLS(p); p.listener.MutualTLS = &elb.MutualTLS{AllowExpired: true} }},
		{atListener + ".MutualTLS.TrustStoreARN", "not the ARN", func(p parts) { overTLS(p); p.listener.MutualTLS = &elb.MutualTLS{TrustStoreARN: "clients"} }},
		{atBalancer + ".Listeners[2].MutualTLS.TrustStoreARN", "2 listeners", func(p parts) { p.balancer.Listeners = []elb.Listener{verifying(1), verifying(2), verifying(3)} }},
		{atForward + ".Groups[0].Group", "needs an HTTPS listener", func(p parts) { p.group.Version = elb.GRPC }},
		{atForward + ".Groups[0].Group", `one of ["HTTP" "HTTPS"]`, func(p parts) { p.group.Protocol = elb.TCP }},
		{atForward + ".Groups[0].Group", "DualStack", func(p parts) { p.group.IPv6, p.group.Targets = true, elb.IPs("2001:db8::1") }},
		{atForward + ".Shift.Percents", "no steps", func(p parts) { p.listener.Default = p.listener.Default.InSteps(0) }},
		{atForward + ".Shift.Percents[1]", "rising", func(p parts) { p.listener.Default = p.listener.Default.InSteps(0, 50, 50) }},
		{atForward + ".Shift.Percents[0]", "1 to 100", func(p parts) { p.listener.Default = p.listener.Default.InSteps(0, 101) }},
		{atForward + ".Shift.Pause", "lacks a unit", func(p parts) { p.listener.Default = p.listener.Default.InSteps(60, 10) }},
		{atForward + ".Shift", "deployer", func(p parts) {
			p.listener.Default = elb.Forward("app", "api").InSteps(0, 10)
			p.listener.Default.Forward.ExternalWeights = true
		}},
		{atForward + ".ExternalWeights", "one group", func(p parts) { p.listener.Default.Forward.ExternalWeights = true }},
		{atGroup + ".Targets", "ExternalTargets", func(p parts) { p.group.ExternalTargets = true }},
		{atGroup + ".MinHealthy", "negative", func(p parts) { p.group.ExternalTargets, p.group.Targets, p.group.MinHealthy = true, nil, -1 }},
		{atGroup + ".Targets[0].ID", "not an IPv4", func(p parts) { p.group.Targets = elb.IPs("2001:db8::1") }},
		{atGroup + ".Targets[0].ID", `write "2001:db8::1"`, func(p parts) {
			p.balancer.Addressing, p.group.IPv6, p.group.Targets = elb.DualStack, true, elb.IPs("2001:DB8:0::1")
		}},
		{atGroup + ".Targets[0].Balancer", "BalancerTarget", func(p parts) { p.group.Targets = elb.Balancer("web") }},
		{atGroup + ".Targets[0].OutsideVPC", "only an address", func(p parts) {
			p.group.TargetType, p.group.Targets = elb.InstanceTargets, []elb.Target{{ID: "i-1", OutsideVPC: true}}
		}},
		{atGroup + ".SlowStart", "30s to 15m", func(p parts) { p.group.SlowStart = 16 * aMinute }},
		{atGroup + ".SlowStart", "least_outstanding", func(p parts) { p.group.SlowStart, p.group.Algorithm = aMinute, elb.LeastOutstanding }},
		{atGroup + ".StickyCookie", "Stickiness too", func(p parts) { p.group.StickyCookie = "cart" }},
		{atGroup + ".StickyCookie", "reserved", func(p parts) { p.group.Stickiness, p.group.StickyCookie = aMinute, "AWSALBAPP" }},
		{atGroup + `.Attributes["slow_start.duration_seconds"]`, "use SlowStart", func(p parts) { p.group.Attributes = map[string]string{"slow_start.duration_seconds": "30"} }},
		{atGroup + ".ProxyProtocol", "takes no", func(p parts) { p.group.ProxyProtocol = true }},
		{atGroup + `.Attributes["a"]`, "its default", func(p parts) { p.group.Attributes = map[string]string{"a": ""} }},
		{atGroup + ".HealthCheck.Protocol", `"HTTPS"`, func(p parts) { p.group.HealthCheck.Protocol = elb.TCP }},
		{atGroup + ".HealthCheck.Codes", "200 to 499", func(p parts) { p.group.HealthCheck.Codes = "200,503" }},
		{atGroup + ".HealthCheck.Codes", "0 to 99", func(p parts) { overTLS(p); p.group.Version, p.group.HealthCheck.Codes = elb.GRPC, "200" }},
		{"Detached[0]", "target group", func(p parts) { p.spec.Detached = []string{"app"} }},
	})
}

func TestMistakesOnANetworkBalancer(t *testing.T) {
	mapped := func(p parts, mappings ...elb.SubnetMapping) { p.balancer.Subnets, p.balancer.Mappings = nil, mappings }
	ruled := func(p parts, r elb.Rule) {
		r.Name, r.Action = "r", elb.Forward("app")
		p.balancer.Addressing, p.listener.Rules = elb.DualStack, []elb.Rule{r}
	}
	both := func(p parts) { p.listener.Default = elb.Forward("api", "app") }
	quic := func(p parts, id string) {
		p.listener.Protocol, p.group.Protocol, p.group.Targets[0].QUICServerID = elb.QUIC, elb.QUIC, id
	}
	attribute := func(key, value, reason string) mistake {
		return mistake{atBalancer + `.Attributes["` + key + `"]`, reason, func(p parts) { p.balancer.Attributes = map[string]string{key: value} }}
	}
	wantOneProblemEach(t, ofType(elb.Network, 80), []mistake{
		{atBalancer + ".Subnets", "no subnets", func(p parts) { p.balancer.Subnets = nil }},
		{atBalancer + `.Attributes["load_balancing.cross_zone.enabled"]`, "use CrossZone", func(p parts) {
			p.balancer.Attributes = map[string]string{"load_balancing.cross_zone.enabled": "true"}
			p.group.Attributes = p.balancer.Attributes
		}},
		attribute("secondary_ips.auto_assigned.per_subnet", "10", "a number from 0 to 7"),
		attribute("zonal_shift.config.enabled", "yes", "true or false"),
		attribute("routing.http2.enabled", "false", "is for an Application Load Balancer"),
		attribute("target_group_health.dns_failover.minimum_healthy_targets.count", "1", "move it there"),
		attribute("ipv6.deny_all_igw_traffic", "false", "takes no IPv6"),
		{atBalancer + ".DropInvalidHeaders", "takes no", func(p parts) { p.balancer.DropInvalidHeaders = true }},
		{atBalancer + ".Mappings[0].ElasticIP", "InternetFacing", func(p parts) { mapped(p, elb.SubnetMapping{Subnet: "subnet-1", ElasticIP: "eipalloc-1"}) }},
		{atBalancer + ".Mappings[1].ElasticIP", "is also at", func(p parts) {
			public(p.spec)
			mapped(p, elb.SubnetMapping{Subnet: "subnet-1", ElasticIP: "eipalloc-1"}, elb.SubnetMapping{Subnet: "subnet-2", ElasticIP: "eipalloc-1"})
		}},
		{atBalancer + ".Mappings[0].PrivateIPv4", "only an internal", func(p parts) {
			public(p.spec)
			mapped(p, elb.SubnetMapping{Subnet: "subnet-1", PrivateIPv4: "10.0.0.9"})
		}},
		{atBalancer + ".Mappings[0].IPv6", "DualStack", func(p parts) { mapped(p, elb.SubnetMapping{Subnet: "subnet-1", IPv6: "2001:db8::9"}) }},
		{atListener + ".Certificate", "needs a certificate", func(p parts) { p.listener.Protocol = elb.TLS }},
		{atListener + ".IdleTimeout", "1m0s to 1h40m", func(p parts) { p.listener.IdleTimeout = aMinute / 2 }},
		{atListener + ".Default.Response", "takes no", func(p parts) { p.listener.Default = notFound }},
		{atListener + ".Rules", "DualStack", func(p parts) { ruled(p, elb.Rule{SourceFamily: elb.FromIPv6}); p.balancer.Addressing = "" }},
		{atRule + ".SourceFamily", "FromIPv4", func(p parts) { ruled(p, elb.Rule{}) }},
		{atRule + ".Paths", "takes no", func(p parts) { ruled(p, elb.Rule{SourceFamily: elb.FromIPv6, Paths: []string{"/"}}) }},
		{atForward + ".Groups[0].Group", `one of ["UDP" "TCP_UDP"]`, func(p parts) { p.listener.Protocol = elb.UDP }},
		{atForward + ".Stickiness", "TLS", func(p parts) { overTLS(p); p.listener.Default = p.listener.Default.Sticky(time.Hour) }},
		{atForward + ".Groups[1].Group", "one protocol", func(p parts) { overTLS(p); both(p); p.group.Protocol = elb.TLS }},
		{atForward + ".Groups[1].Group", "alone", func(p parts) { overTLS(p); both(p); p.group.StickyByAddress = true }},
		{atForward + ".Groups[1].Group", "make the forward sticky", func(p parts) { both(p); p.group.StickyByAddress = true }},
		{atForward + ".Groups[1].Group", "versions of IP", func(p parts) {
			both(p)
			p.balancer.Addressing, p.group.IPv6, p.group.Targets = elb.DualStack, true, nil
		}},
		{atForward + ".Groups[1].Group", "both have the server ID", func(p parts) {
			both(p)
			quic(p, "0x0123456789abcdef")
			p.spec.TargetGroups[1].Protocol, p.spec.TargetGroups[1].Targets = elb.QUIC, p.group.Targets
		}},
		{atGroup + ".Targets[0].QUICServerID", "hexadecimal", func(p parts) { quic(p, "") }},
		{atGroup + ".Targets[0].QUICServerID", "takes no", func(p parts) { p.group.Targets[0].QUICServerID = "0x0123456789abcdef" }},
		{atGroup + ".Stickiness", "takes no", func(p parts) { p.group.Stickiness = aMinute }},
		{atGroup + ".PreserveClientIP", "always", func(p parts) { p.group.Protocol, p.group.PreserveClientIP = elb.TCPUDP, new(false) }},
		{atGroup + ".HealthCheck.Protocol", "no Path or Codes", func(p parts) { p.group.HealthCheck = elb.HealthCheck{Protocol: elb.TCP, Path: "/up"} }},
	})
}

func TestMistakesOnAGateway(t *testing.T) {
	wantOneProblemEach(t, ofType(elb.Gateway, 0), []mistake{
		{atBalancer + ".Scheme", "takes no", func(p parts) { p.balancer.Scheme = elb.Internal }},
		{atBalancer + ".SecurityGroups", "takes no", func(p parts) { p.balancer.SecurityGroups = []string{"sg-1"} }},
		{atBalancer + ".Hosts", "takes no", func(p parts) { p.balancer.Hosts = []string{www} }},
		{atBalancer + ".Listeners", "2 listeners", func(p parts) { p.balancer.Listeners = append(p.balancer.Listeners, *p.listener) }},
		{atListener + ".Port", "takes no", func(p parts) { p.listener.Port = 6081 }},
		{atListener + ".Rules", "takes no", func(p parts) { p.listener.Rules = []elb.Rule{host("a", elb.Forward("app"))} }},
		{atForward + ".Groups", "name one", func(p parts) { p.listener.Default, p.spec.TargetGroups[1].Port = elb.Forward("app", "api"), 0 }},
		{atForward + ".Shift", "takes no", func(p parts) { p.listener.Default = p.listener.Default.InSteps(0, 10) }},
		{atGroup + ".HealthCheck.Timeout", "interval of 10s", func(p parts) { p.group.HealthCheck.Timeout = aMinute / 4 }},
		{atGroup + ".Port", "6081", func(p parts) { p.group.Port = 80 }},
	})
}

func TestMistakesInTheGroupOfAFunction(t *testing.T) {
	wantOneProblemEach(t, func(p parts) {
		*p.group = elb.TargetGroup{Name: "app", TargetType: elb.FunctionTarget, Targets: elb.Function("arn:aws:lambda:us-east-1:123456789012:function:app:live")}
	}, []mistake{
		{atGroup + ".VPC", "takes no", func(p parts) { p.group.VPC = "vpc-1" }},
		{atGroup + ".Targets", "has one", func(p parts) { p.group.Targets = nil }},
		{atGroup + ".Targets[0].ID", "Lambda function", func(p parts) { p.group.Targets = elb.Function("app") }},
		{atGroup + ".ExternalTargets", "takes no", func(p parts) { p.group.ExternalTargets, p.group.Targets = true, nil }},
		{atGroup + ".DeregistrationDelay", "takes no", func(p parts) { p.group.DeregistrationDelay = new(aMinute) }},
		{atGroup + ".HealthCheck.Port", "takes no", func(p parts) { p.group.HealthCheck.Port = 80 }},
		{atForward + ".Groups[0].Group", "cannot invoke", func(p parts) { p.balancer.Type, p.listener.Rules = elb.Network, nil }},
	})
}

func TestMistakesInTheGroupOfABalancer(t *testing.T) {
	const named = atGroup + ".Targets[0].Balancer"
	wantOneProblemEach(t, func(p parts) {
		ofType(elb.Network, 80)(p)
		p.group.TargetType, p.group.Targets = elb.BalancerTarget, elb.Balancer("inner")
		p.spec.LoadBalancers = append(p.spec.LoadBalancers, balancer("inner", elb.Listener{Port: 80, Default: elb.Forward("api")}))
	}, []mistake{
		{named, "no balancer is named", func(p parts) { p.group.Targets = elb.Balancer("other") }},
		{named, "not an Application", func(p parts) { p.group.Targets = elb.Balancer("web") }},
		{named, "one VPC", func(p parts) { p.group.VPC = "vpc-2" }},
		{named, "no listener on port 81", func(p parts) { p.group.Port = 81 }},
		{atGroup + ".Targets[0].ID", "not the ARN", func(p parts) { p.group.Targets = elb.IPs(elbARNPrefix + "loadbalancer/net/a/1") }},
		{atGroup + ".Protocol", `["TCP"]`, func(p parts) { p.group.Protocol = elb.TCPUDP }},
		{atGroup + ".ProxyProtocol", "takes no", func(p parts) { p.group.ProxyProtocol = true }},
		{atForward + ".Groups[0].Group", "listener on TCP", overTLS},
		{"TargetGroups[3].Targets[0].Balancer", "all that AWS allows", func(p parts) {
			for _, name := range []string{"second", "third"} {
				g, b := *p.group, balancer(name, elb.Listener{Port: 80, Default: elb.Forward(name)})
				g.Name, b.Type = name, elb.Network
				p.spec.TargetGroups, p.spec.LoadBalancers = append(p.spec.TargetGroups, g), append(p.spec.LoadBalancers, b)
			}
		}},
	})
}

func TestMistakesOnASharedListener(t *testing.T) {
	const at = "SharedListeners[0]"
	part := func(tail string) elb.SharedListener {
		return elb.SharedListener{ARN: elbARNPrefix + "listener/" + tail, FirstPriority: 10, LastPriority: 11, Rules: []elb.Rule{host("api", elb.Forward("api").WithJWT(tokens()))}}
	}
	first := func(p parts) *elb.SharedListener { return &p.spec.SharedListeners[0] }
	wantOneProblemEach(t, func(p parts) {
		p.listener.Rules, p.spec.SharedListeners = nil, []elb.SharedListener{part("app/edge/1/a"), part("app/edge/1/b")}
	}, []mistake{
		{at + ".ARN", "Application Load Balancer's listener", func(p parts) { p.spec.SharedListeners = []elb.SharedListener{part("net/edge/1/a")} }},
		{"SharedListeners[1].ARN", "once", func(p parts) { *first(p) = part("app/edge/1/b") }},
		{"SharedListeners[1].Rules[0].Action.Forward.Groups[0].Group", "loadbalancer/app/other/2", func(p parts) { *first(p) = part("app/other/2/a") }},
		{at + ".Rules[0].Action.Forward.Groups[0].Group", `balancer "web"`, func(p parts) { first(p).Rules[0].Action = elb.Forward("app") }},
		{at + ".FirstPriority", "1 to 50000", func(p parts) { first(p).FirstPriority = 0 }},
		{at + ".LastPriority", "10 to 50000", func(p parts) { first(p).LastPriority = 9 }},
		{at + ".Rules[0].Priority", "10 to 11", func(p parts) { first(p).Rules[0].Priority = 12 }},
		{at + ".Rules", "room for 2", func(p parts) { first(p).Rules = append(first(p).Rules, host("a", notFound), host("b", notFound)) }},
		{at + ".ExtraCertificates[0]", "ManagedCertificate", func(p parts) { first(p).ExtraCertificates = literal(certificates[0]) }},
	})
}

func TestMistakesInARule(t *testing.T) {
	header := func(h elb.Header) func(parts) { return func(p parts) { p.rule.Headers = []elb.Header{h} } }
	oidc := func(change func(*elb.OIDC)) func(parts) {
		return func(p parts) { p.rule.Action.OIDC = new(signIn()); change(p.rule.Action.OIDC) }
	}
	claim := func(c elb.Claim) func(parts) {
		return func(p parts) { p.rule.Action.JWT = new(tokens(c)) }
	}
	const atAction = atRule + ".Action"
	one := []string{"a"}
	wantOneProblemEach(t, overTLS, []mistake{
		{atRule, "6 values", func(p parts) { p.rule.Methods, p.rule.Query = []string{"GET", "HEAD"}, elb.Query("v", "1", "2", "3") }},
		{atRule, "6 wildcards", func(p parts) { p.rule.Query = elb.Query("???", "???") }},
		{atRule + ".PathRegex", "Paths is set too", func(p parts) { p.rule.PathRegex = one }},
		{atRule + ".HostRegex[0]", "no lookaround", func(p parts) { p.rule.HostRegex = []string{"(?!www)"} }},
		{atRule + ".HostRegex[0]", "Unicode", func(p parts) { p.rule.HostRegex = []string{`\pL`} }},
		{atRule + ".HostRegex[0]", "1 to 128", func(p parts) { p.rule.HostRegex = []string{strings.Repeat("a", 129)} }},
		{atRule + ".Methods[0]", "capitals", func(p parts) { p.rule.Methods = []string{"get"} }},
		{atRule + ".SourceIPs[0]", "/32", func(p parts) { p.rule.SourceIPs = []string{"10.0.0.1"} }},
		{atRule + ".SourceIPs[1]", "once", func(p parts) { p.rule.SourceIPs = []string{"10.0.0.0/8", "10.1.0.0/8"} }},
		{atRule + ".SourceFamily", "SourceIPs", func(p parts) { p.rule.SourceFamily = elb.FromIPv4 }},
		{atRule + ".Headers[0].Name", "Hosts", header(elb.Header{Name: "host", Values: one})},
		{atRule + ".Headers[0].Name", "wildcard", header(elb.Header{Name: "X-*", Values: one})},
		{atRule + ".Headers[0].Values", "no values", header(elb.Header{Name: "X"})},
		{atRule + ".Headers[0].Regex", "Values is set too", header(elb.Header{Name: "X", Values: one, Regex: one})},
		{atRule + ".Query[0].AnyOf", "no parameters", func(p parts) { p.rule.Query = elb.Query("v") }},
		{atRule + ".Query[0].AnyOf[0].Value", "empty", func(p parts) { p.rule.Query = elb.Query("v", "") }},
		{atRule + ".RewriteURL", "forwarded", func(p parts) { p.rule.RewriteURL, p.rule.Action = &elb.Rewrite{Regex: "a"}, notFound }},
		{atRule + ".RewriteURL.Replace", "no group 2", func(p parts) { p.rule.RewriteURL = &elb.Rewrite{Regex: "(a)", Replace: "/${2}"} }},
		{atRule + ".RewriteHost.Regex", "missing closing", func(p parts) { p.rule.RewriteHost = &elb.Rewrite{Regex: "(a", Replace: "$1"} }},
		{atAction, "HTTPS", func(p parts) { p.listener.Certificate, p.rule.Action.JWT = provider.Value{}, new(tokens()) }},
		{atAction, "at most one", func(p parts) { p.rule.Action = p.rule.Action.WithOIDC(signIn()).WithCognito(userPool()) }},
		{atAction + ".OIDC.TokenEndpoint", "HTTPS URL", oidc(func(o *elb.OIDC) { o.TokenEndpoint = "http://id.example/token" })},
		{atAction + ".OIDC.ClientSecret", "name a secret", oidc(func(o *elb.OIDC) { o.ClientSecret = "" })},
		{atAction + ".OIDC.Session.Timeout", "whole seconds", oidc(func(o *elb.OIDC) { o.Session.Timeout = 3600 })},
		{atAction + ".OIDC.Session.Anonymous", `"deny"`, oidc(func(o *elb.OIDC) { o.Session.Anonymous = "block" })},
		{atAction + ".Cognito.UserPoolARN", "user pool", func(p parts) { p.rule.Action.Cognito = &elb.Cognito{UserPoolARN: "a", ClientID: "a", Domain: "a"} }},
		{atAction + ".JWT.Claims[0].Name", "itself", claim(elb.Claim{Name: "exp", Values: one})},
		{atAction + ".JWT.Claims[0].Values", "1 to 10", claim(elb.Claim{Name: "aud"})},
		{atAction + ".JWT.Claims[0].Values[0]", "space", claim(elb.Claim{Name: "scope", Format: elb.SpaceSeparated, Values: []string{"a b"}})},
	})
}
