package elb_test

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim/awssim"
)

// surroundings is what balancers only refer to. Every cloud gives these the same IDs.
type surroundings struct {
	certificates, instances                        []string
	securityGroup, elasticIP, function, trustStore string
}

func addSurroundings(c *awssim.Cloud) surroundings {
	return surroundings{
		certificates:  slices.Sorted(slices.Values([]string{c.AddCertificate("a.example"), c.AddCertificate("b.example"), c.AddCertificate("c.example")})),
		instances:     slices.Sorted(slices.Values([]string{c.AddInstance(awssim.VPC), c.AddInstance(awssim.VPC)})),
		securityGroup: c.AddSecurityGroup(awssim.VPC), elasticIP: c.AddElasticIP(), function: c.AddFunction("f"), trustStore: c.AddTrustStore("clients"),
	}
}

// author draws a valid Spec as an import should write it: sorted, and with no default spelt out.
type author struct {
	*rapid.T
	surroundings
	spec elb.Spec
}

// oneIn spreads rapid's draws, which favour small numbers, and still shrinks to the first choice.
func oneIn[T any](a *author, among ...T) T {
	return among[(rapid.Uint64().Draw(a.T, "choice")*0x9e3779b97f4a7c15>>32)%uint64(len(among))]
}

func maybe[T any](a *author, among ...T) (unset T) {
	if a.flag() {
		return oneIn(a, among...)
	}
	return unset
}

func (a *author) flag() bool { return oneIn(a, false, true) }

func (a *author) seconds(among ...int) elb.Duration {
	return elb.Duration(time.Duration(maybe(a, among...)) * time.Second)
}

func (a *author) pairs(keysAndValues ...string) (m map[string]string) {
	for pair := range slices.Chunk(keysAndValues, 2) {
		if oneIn(a, false, false, true) {
			if m == nil {
				m = map[string]string{}
			}
			m[pair[0]] = pair[1]
		}
	}
	return m
}

func (a *author) tags() map[string]string {
	return a.pairs("team", "shop ops", "Name", "A name", "empty", "")
}

func (a *author) write() elb.Spec {
	kinds := oneIn(a, "a", "n", "g", "a", "an", "an", "ag")
	for _, kind := range kinds {
		b := map[rune]func() elb.LoadBalancer{'a': a.application, 'n': a.network, 'g': a.gateway}[kind]()
		b.Tags, b.Protect, b.DeletionProtection = a.tags(), a.flag(), maybe(a, new(true))
		a.spec.LoadBalancers = append(a.spec.LoadBalancers, b)
	}
	if oneIn(a, false, false, true) {
		a.webGroup(false) // nothing forwards to it
	}
	return a.spec
}

func (a *author) add(g elb.TargetGroup) string {
	g.Name, g.Tags, g.Protect = fmt.Sprintf("g%02d", len(a.spec.TargetGroups)), a.tags(), a.flag()
	a.spec.TargetGroups = append(a.spec.TargetGroups, g)
	return g.Name
}

func (a *author) servers(port int) elb.TargetGroup {
	g := elb.TargetGroup{VPC: awssim.VPC, Port: port, DeregistrationDelay: maybe(a, new(elb.Duration(0)), new(elb.Duration(time.Minute)))}
	switch oneIn(a, "addresses", "addresses", "instances", "external", "none") {
	case "addresses":
		g.Targets = []elb.Target{{ID: "10.0.1.7"}, {ID: "10.0.1.8", Port: maybe(a, 9000)}, {ID: "192.168.0.9", OutsideVPC: true}}[:oneIn(a, 1, 2, 3)]
	case "instances":
		g.TargetType, g.Targets = elb.InstanceTargets, elb.Instances(a.instances...)
	case "external":
		g.ExternalTargets = true
	}
	g.HealthCheck = elb.HealthCheck{
		Port: maybe(a, 8081), Interval: a.seconds(5, 20, 60), Timeout: a.seconds(2, 3), HealthyThreshold: maybe(a, 2, 3), UnhealthyThreshold: maybe(a, 4),
	}
	return g
}

func (a *author) webGroup(secure bool) string {
	if oneIn(a, 0, 1, 2, 3, 4, 5) == 5 {
		return a.add(elb.TargetGroup{
			TargetType: elb.FunctionTarget, Targets: elb.Function(a.function), Attributes: a.pairs("lambda.multi_value_headers.enabled", "true"),
			HealthCheck: maybe(a, elb.HealthCheck{Path: "/"}, elb.HealthCheck{Path: "/up", Codes: "204"}),
		})
	}
	g := a.servers(8080)
	g.Protocol, g.ControlPort, g.HealthCheck.Path, g.HealthCheck.Codes = maybe(a, elb.HTTPS), maybe(a, 3000), maybe(a, "/up"), maybe(a, "200,204", "200-299")
	if g.Protocol == "" {
		g.HealthCheck.Protocol = maybe(a, elb.HTTPS)
	}
	if secure {
		if g.Version = maybe(a, elb.HTTP2, elb.GRPC); g.Version == elb.GRPC {
			g.HealthCheck.Codes = maybe(a, "0-99")
		}
	}
	if g.Algorithm = maybe(a, elb.LeastOutstanding, elb.WeightedRandom); g.Algorithm == "" {
		g.SlowStart, g.Stickiness = a.seconds(30), a.seconds(600, 86400)
	}
	if g.Stickiness > 0 {
		g.StickyCookie = maybe(a, "session")
	}
	g.Attributes = a.pairs("load_balancing.cross_zone.enabled", "false", "target_group_health.dns_failover.minimum_healthy_targets.count", "off")
	return a.add(g)
}

// forward makes a split sticky where its groups need that.
func (a *author) forward(stickiness elb.Duration, newGroup func() string) elb.Action {
	if a.flag() {
		return elb.Forward(newGroup())
	}
	action := elb.Forward(newGroup(), newGroup())
	if f := action.Forward; a.flag() {
		f.Groups[0].Weight, f.Groups[1].Weight, f.ExternalWeights = new(90), new(oneIn(a, 10, 1, 0)), a.flag()
	}
	sticky := func(g elb.TargetGroup) bool { return g.Stickiness > 0 || g.StickyByAddress }
	if slices.ContainsFunc(a.spec.TargetGroups[len(a.spec.TargetGroups)-2:], sticky) || a.flag() {
		action.Forward.Stickiness = stickiness
	}
	return action
}

func (a *author) webAction(secure bool) (action elb.Action) {
	guard := ""
	if secure {
		guard = maybe(a, "oidc", "cognito", "jwt")
	}
	switch oneIn(a, "respond", "redirect", "forward", "forward") {
	case "respond":
		action.Response = &elb.Response{Status: oneIn(a, 200, 404), ContentType: maybe(a, elb.JSON, elb.HTML), Body: maybe(a, "<p>é & \"x\"\n")}
	case "redirect":
		action.Redirect = &elb.Redirect{
			Protocol: maybe(a, elb.HTTPS), Host: maybe(a, "www.#{host}"), Port: maybe(a, 8443), Path: "/new/#{path}", Query: maybe(a, new(""), new("a=1")), Status: maybe(a, 301),
		}
	default:
		action = a.forward(elb.Duration(time.Hour), func() string { return a.webGroup(secure && guard == "") })
	}
	session := elb.Session{
		Scope: maybe(a, "openid email"), Cookie: maybe(a, "shop"), Timeout: a.seconds(3600), Anonymous: maybe(a, elb.DenyAnonymous, elb.AllowAnonymous), Params: a.pairs("prompt", "login"),
	}
	switch guard {
	case "oidc":
		action = action.WithOIDC(signIn())
		action.OIDC.ClientSecret, action.OIDC.Session = "OIDC_SECRET_SHOP", session
	case "cognito":
		action = action.WithCognito(userPool())
		action.Cognito.Session = session
	case "jwt":
		action = action.WithJWT(tokens(maybe(a, []elb.Claim{{Name: "aud", Format: elb.StringArray, Values: []string{"a", "b"}}, {Name: "sub", Values: []string{"c"}}})...))
	}
	return action
}

func (a *author) webRule(i int, secure bool) elb.Rule {
	r := elb.Rule{Name: fmt.Sprint("r", 9-i), Priority: 7*i + oneIn(a, 1, 3), Action: a.webAction(secure), Tags: a.tags(), Protect: a.flag()}
	conditions := [][]func(){
		{func() { r.Hosts = []string{"*.shop.example", "shop.example"} }, func() { r.HostRegex = []string{`^a\d\.example$`} }, func() { r.Methods = []string{"GET", "HEAD"} }},
		{func() {}, func() { r.Paths = []string{"/api/*"} }, func() { r.PathRegex = []string{`^/v[23]/`} }},
		{
			func() {}, func() { r.SourceIPs = []string{"10.0.0.0/8", "2001:db8::/32"} },
			func() {
				r.Headers = []elb.Header{{Name: "X-A", Values: []string{"b*"}}, {Name: "X-B", Regex: []string{"^c"}}}
			},
			func() { r.Query = []elb.QueryMatch{{AnyOf: []elb.QueryPair{{Value: "x"}, {Key: "v", Value: "2"}}}} },
		},
	}
	for _, choices := range conditions {
		oneIn(a, choices...)()
	}
	if r.Action.Forward != nil {
		r.RewriteHost, r.RewriteURL = maybe(a, &elb.Rewrite{Regex: "^.*$", Replace: "in.example"}), maybe(a, &elb.Rewrite{Regex: "^/api/(.*)", Replace: "/$1"})
	}
	return r
}

func (a *author) secure(l *elb.Listener) {
	l.Certificate, l.TLSPolicy = elb.ExistingCertificate(a.certificates[0]), maybe(a, "ELBSecurityPolicy-2016-08")
	l.ExtraCertificates = maybe(a, literal(a.certificates[1:]...), literal(a.certificates[:2]...))
	if len(a.spec.Certificates) == 0 && oneIn(a, false, false, true) {
		a.spec.Certificates = []elb.Certificate{{Name: "shop", Hosts: []string{"*." + domain, domain}, Key: maybe(a, elb.P256), Tags: a.tags(), Protect: a.flag()}}
		if a.flag() {
			l.Certificate = elb.ManagedCertificate("shop")
		} else {
			l.ExtraCertificates = []provider.Value{elb.ManagedCertificate("shop")}
		}
	}
}

func (a *author) hosting(name string, kind elb.BalancerType) elb.LoadBalancer {
	return elb.LoadBalancer{
		Name: name, Type: kind, Scheme: maybe(a, elb.InternetFacing), Subnets: awssim.Subnets()[:oneIn(a, 2, 3)], Addressing: maybe(a, elb.DualStack),
		AccessLogs: maybe(a, &elb.Logs{Bucket: "logs"}, &elb.Logs{Bucket: "logs", Prefix: "shop"}),
	}
}

func (a *author) application() elb.LoadBalancer {
	b := a.hosting("app", "")
	b.SecurityGroups, b.IdleTimeout, b.DropInvalidHeaders = []string{oneIn(a, awssim.DefaultSecurityGroup, a.securityGroup)}, a.seconds(120), a.flag()
	b.Attributes = a.pairs("routing.http2.enabled", "false", "client_keep_alive.seconds", "600", "routing.http.x_amzn_tls_kx.enabled", "true")
	for _, port := range oneIn(a, []int{80}, []int{443}, []int{80, 443}) {
		l := elb.Listener{Port: port, Tags: a.tags(), Protect: a.flag()}
		secure := port == 443 && oneIn(a, true, true, true, false)
		if secure {
			a.secure(&l)
			l.MutualTLS = maybe(a, &elb.MutualTLS{}, &elb.MutualTLS{TrustStoreARN: a.trustStore, AllowExpired: a.flag(), AdvertiseAuthorities: a.flag()})
		} else if port == 443 {
			l.Protocol = elb.HTTP
		}
		l.Default = a.webAction(secure)
		l.Attributes = a.pairs("routing.http.response.server.enabled", "false", "routing.http.response.x_frame_options.header_value", "DENY")
		for i := range oneIn(a, 0, 1, 2, 3) {
			l.Rules = append(l.Rules, a.webRule(i, secure))
		}
		b.Listeners = append(b.Listeners, l)
	}
	return b
}

func (a *author) flowGroup(protocol elb.Protocol, canStick bool) string {
	g := a.servers(5432)
	g.Protocol, g.ProxyProtocol, g.StickyByAddress = protocol, a.flag(), canStick && a.flag()
	if g.HealthCheck.Path = maybe(a, "/", "/up"); g.HealthCheck.Path == "/up" {
		g.HealthCheck.Protocol = maybe(a, elb.HTTPS)
	}
	switch protocol {
	case "", elb.TLS:
		g.PreserveClientIP, g.Attributes = maybe(a, new(g.TargetType == "")), a.pairs("deregistration_delay.connection_termination.enabled", "true")
	case elb.QUIC, elb.TCPQUIC:
		for i := range g.Targets {
			g.Targets[i].QUICServerID = fmt.Sprintf("0x%08x%08x", len(a.spec.TargetGroups), i+1)
		}
	}
	if protocol != "" && protocol != elb.TLS {
		g.Targets = slices.DeleteFunc(g.Targets, func(t elb.Target) bool { return t.OutsideVPC })
	}
	return a.add(g)
}

func (a *author) network() elb.LoadBalancer {
	b := a.hosting("net", elb.Network)
	b.CrossZone, b.Attributes = a.flag(), a.pairs("dns_record.client_routing_policy", "availability_zone_affinity", "secondary_ips.auto_assigned.per_subnet", "2")
	if a.flag() {
		b.Subnets, b.Mappings = nil, []elb.SubnetMapping{{Subnet: b.Subnets[0], ElasticIP: a.elasticIP}}
		if b.Scheme == "" {
			b.Mappings[0].ElasticIP, b.Mappings[0].PrivateIPv4 = "", "10.0.0.9"
		}
	}
	protocols := []elb.Protocol{"", elb.TLS}
	if b.Addressing == "" {
		protocols = append(protocols, elb.UDP, elb.TCPUDP, elb.QUIC, elb.TCPQUIC)
	}
	for i := range oneIn(a, 1, 2) {
		l, protocol := elb.Listener{Port: 1000 + i, Tags: a.tags()}, oneIn(a, protocols...)
		newGroup := func() string { return a.flowGroup(protocol, protocol == "" || protocol == elb.UDP) }
		switch l.Protocol = protocol; protocol {
		case elb.TLS:
			a.secure(&l)
			l.Protocol, l.ALPN, l.Default = "", maybe(a, elb.HTTP2Preferred, elb.HTTP1Only), a.forward(0, newGroup)
		case "", elb.TCPUDP:
			l.IdleTimeout = a.seconds(600)
			fallthrough
		default:
			l.Default = a.forward(elb.Duration(time.Second), newGroup)
		}
		if b.Addressing != "" && a.flag() {
			v6 := a.add(elb.TargetGroup{VPC: awssim.VPC, Port: 5432, IPv6: true, Targets: elb.IPs("2001:db8::7")})
			l.Rules = []elb.Rule{{Name: "v6", Priority: 5, SourceFamily: elb.FromIPv6, Action: elb.Forward(v6)}}
		}
		b.Listeners = append(b.Listeners, l)
	}
	if behind := a.spec.LoadBalancers; len(behind) > 0 {
		front := a.add(elb.TargetGroup{VPC: awssim.VPC, Port: behind[0].Listeners[0].Port, TargetType: elb.BalancerTarget, Targets: elb.Balancer("app")})
		b.Listeners = append(b.Listeners, elb.Listener{Port: 2000, Default: elb.Forward(front)})
	}
	if !slices.ContainsFunc(b.Listeners, func(l elb.Listener) bool { return l.Protocol != "" }) {
		b.SecurityGroups = maybe(a, []string{a.securityGroup})
	}
	return b
}

func (a *author) gateway() elb.LoadBalancer {
	g := a.servers(0)
	if g.Targets = g.Targets[:min(len(g.Targets), 1)]; a.flag() {
		g.StickyByAddress, g.Attributes = true, a.pairs("stickiness.type", "source_ip_dest_ip")
	} else {
		g.Attributes = maybe(a, map[string]string{"target_failover.on_deregistration": "rebalance", "target_failover.on_unhealthy": "rebalance"})
	}
	return elb.LoadBalancer{
		Name: "gate", Type: elb.Gateway, Subnets: awssim.Subnets()[:oneIn(a, 1, 2)], CrossZone: a.flag(),
		Listeners: []elb.Listener{{IdleTimeout: a.seconds(600), Default: elb.Forward(a.add(g)), Tags: a.tags()}},
	}
}
