package frontdoor

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/graph"
	"github.com/interlock/interlock/provider"
)

// plainLinks puts every object under one parent, in upper case as the service might.
type plainLinks struct{}

func (plainLinks) id(kind graph.Kind, name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return strings.ToUpper("/own/" + *val.EnumIf(kind == endpointKind, "afdEndpoints", string(kind)) + "/" + name)
}

func (l plainLinks) label(kind graph.Kind, id string) string {
	return strings.TrimPrefix(strings.ToLower(id), strings.ToLower(l.id(kind, "")))
}

type encodable[T, W any] interface {
	normal() T
	wire(links) W
}

func checkRoundTrip[T encodable[T, W], W any](t rapid.TB, x T, read func([]byte, links) (T, error)) {
	t.Helper()
	before, _ := json.Marshal(x)
	want := x.normal()
	document, err := json.Marshal(want.wire(plainLinks{}))
	if err != nil {
		t.Fatal(err)
	}
	got, err := read(document, plainLinks{})
	if diff := cmp.Diff(want, got) + cmp.Diff(want, want.normal()); err != nil || diff != "" {
		t.Fatalf("%s: %v\n%s", document, err, diff)
	}
	if after, _ := json.Marshal(x); string(after) != string(before) {
		t.Fatalf("normal changed %s to %s", before, after)
	}
}

func drawOne[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "one") }

func drawSome[T any](t *rapid.T, values ...T) []T {
	return rapid.SliceOfN(rapid.SampledFrom(values), 0, 3).Draw(t, "some")
}

func drawRoute(t *rapid.T) Route {
	cache := &Cache{Query: drawOne(t, "", UseQuery, IgnoreQuery, IncludeParameters, IgnoreParameters), Parameters: drawSome(t, "a", "B"), Compress: drawSome(t, "text/CSS", "font/otf")}
	return Route{
		Name: "r", Domains: drawSome(t, "a", "B"), DefaultDomain: drawOne(t, "", Always, Never), Paths: drawSome(t, "/*", "/A", "/b/*"),
		HTTP: drawOne(t, "", RedirectHTTP, ServeHTTP, IgnoreHTTP, OnlyHTTP), OriginGroup: drawOne(t, "G", "h"), OriginPath: drawOne(t, "", "/V1"),
		Forwarding: drawOne(t, "", HTTPSOnly, HTTPOnly, MatchRequest), RuleSets: drawSome(t, "Z", "a"), Cache: drawOne(t, nil, cache), Disabled: drawOne(t, false, true),
	}
}

func drawOriginGroup(t *rapid.T) OriginGroup {
	probe := &Probe{Path: drawOne(t, "", "/Up"), Protocol: drawOne(t, "", HTTP, HTTPS), Get: drawOne(t, false, true), Interval: drawOne(t, 0, Duration(5*time.Second))}
	return OriginGroup{
		Probe: drawOne(t, nil, probe), SessionAffinity: drawOne(t, false, true), RestoreTime: drawOne(t, nil, new(Duration(0)), new(Duration(5*time.Minute))),
		Balancing: Balancing{Samples: drawOne(t, nil, new(0), new(9)), Successes: drawOne(t, nil, new(0), new(2)), Latency: drawOne(t, nil, new(Duration(0)), new(Duration(time.Second)))},
	}
}

func TestCodecsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		flag := func() bool { return drawOne(t, false, true) }
		checkRoundTrip(t, drawRoute(t), readRoute)
		checkRoundTrip(t, drawOriginGroup(t), readOriginGroup)
		checkRoundTrip(t, Profile{
			Tier: drawOne(t, "", Standard, Premium), Identity: Identity{System: flag(), Users: drawSome(t, "/U", "/v")},
			ResponseTimeout: drawOne(t, 0, Duration(16*time.Second)), ScrubLogs: drawSome(t, ClientAddress, RequestURI, QueryArguments),
		}, readProfile)
		checkRoundTrip(t, Endpoint{Disabled: flag(), NameReuse: drawOne(t, "", TenantReuse, NoReuse)}, readEndpoint)
		checkRoundTrip(t, Origin{
			Host: Host(drawOne(t, "A.example", "10.0.0.1")), HostHeader: Host(drawOne(t, "", "B.example")), HTTPPort: drawOne(t, 0, 8080), HTTPSPort: drawOne(t, 0, 8443),
			Priority: drawOne(t, 0, 5), Weight: drawOne(t, 0, 1, 50), SkipCertificateNameCheck: flag(), Disabled: flag(),
			PrivateLink: drawOne(t, nil, &PrivateLink{TargetID: "/T", Location: "East US", GroupID: drawOne(t, "", "blob"), Message: drawOne(t, "", "Please")}),
		}, readOrigin)
		checkRoundTrip(t, Domain{Host: "WWW.example.com", Secret: drawOne(t, "", "Cert"), AllowTLS10: flag(), DNSZoneID: drawOne(t, "", "/Zone")}, readDomain)
		checkRoundTrip(t, Secret{KeyVaultSecretID: "/Vault/S", Version: drawOne(t, "", "AB12")}, readSecret)
		policy := drawOne(t, SecurityPolicy{Firewall: "Main"}, SecurityPolicy{FirewallID: "/Theirs"})
		policy.Domains, policy.Endpoints = drawSome(t, "a", "B"), drawSome(t, "a", "E")
		checkRoundTrip(t, policy, readSecurityPolicy)
	})
}

func checkWire[T encodable[T, W], W any](t *testing.T, x T, want string) {
	t.Helper()
	got, err := json.Marshal(x.normal().wire(plainLinks{}))
	if want = strings.Join(strings.Fields(want), ""); err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestDefaultsAreSentExplicitly(t *testing.T) {
	checkWire(t, Profile{Tags: map[string]string{"a": "b"}}, `{"identity":{"type":"None"},"location":"Global",
		"properties":{"logScrubbing":{"state":"Disabled"},"originResponseTimeoutSeconds":60},"sku":{"name":"Standard_AzureFrontDoor"}}`)
	checkWire(t, Endpoint{}, `{"location":"Global","properties":{"enabledState":"Enabled"}}`)
	checkWire(t, Route{OriginGroup: "g"}, `{"properties":{"cacheConfiguration":null,"customDomains":[],"enabledState":"Enabled",
		"forwardingProtocol":"HttpsOnly","httpsRedirect":"Enabled","linkToDefaultDomain":"Enabled","originGroup":{"id":"/OWN/ORIGIN-GROUP/G"},
		"originPath":null,"patternsToMatch":["/*"],"ruleSets":[],"supportedProtocols":["Http","Https"]}}`)
	checkWire(t, OriginGroup{Probe: &Probe{}}, `{"properties":{
		"healthProbeSettings":{"probeIntervalInSeconds":100,"probePath":"/","probeProtocol":"Https","probeRequestType":"HEAD"},
		"loadBalancingSettings":{"additionalLatencyInMilliseconds":50,"sampleSize":4,"successfulSamplesRequired":3},"sessionAffinityState":"Disabled"}}`)
	checkWire(t, Origin{Host: Host("A")}, `{"properties":{"enabledState":"Enabled","enforceCertificateNameCheck":true,"hostName":"a",
		"httpPort":80,"httpsPort":443,"originHostHeader":null,"priority":1,"sharedPrivateLinkResource":null,"weight":1000}}`)
	checkWire(t, Domain{Host: "a.b"}, `{"properties":{"azureDnsZone":null,"hostName":"a.b",
		"tlsSettings":{"certificateType":"ManagedCertificate","minimumTlsVersion":"TLS12","secret":null}}}`)
	checkWire(t, Secret{KeyVaultSecretID: "/s"}, `{"properties":{"parameters":{
		"secretSource":{"id":"/s"},"secretVersion":null,"type":"CustomerCertificate","useLatestVersion":true}}}`)
}

func checkRead[T interface{ normal() T }](t *testing.T, read func([]byte, links) (T, error), properties string, want T) {
	t.Helper()
	got, err := read([]byte(`{"name":"x","sku":{"name":"Premium_AzureFrontDoor"},"properties":{`+properties+`}}`), plainLinks{})
	if diff := cmp.Diff(want.normal(), got); err != nil || diff != "" {
		t.Errorf("%s: %v\n%s", properties, err, diff)
	}
	if _, err := read([]byte(`{"properties":[]}`), plainLinks{}); err == nil {
		t.Errorf("read a %T from a malformed document", want)
	}
}

func TestReadingWhatTheServiceFillsIn(t *testing.T) {
	checkRead(t, readDomain, `"tlsSettings":{"certificateType":"ManagedCertificate","secret":{"id":"/own/secret/generated"}}`, Domain{})
	checkRead(t, readDomain, `"azureDnsZone":{"id":null},"tlsSettings":{"certificateType":"CustomerCertificate","secret":{"id":null}}`, Domain{})
	checkRead(t, readSecret, `"parameters":{"type":"CustomerCertificate","useLatestVersion":true,"secretVersion":"1"}`, Secret{})
	checkRead(t, readOrigin, `"priority":null,"weight":null,"sharedPrivateLinkResource":{}`, Origin{Weight: 50})
	checkRead(t, readOriginGroup, `"healthProbeSettings":{"probeProtocol":"NotSet"}`, OriginGroup{Balancing: Balancing{Latency: new(Duration(0))}})
	checkRead(t, readProfile, `"logScrubbing":{"state":"Disabled","scrubbingRules":[{"matchVariable":"RequestUri"}]}`, Profile{Tier: Premium, ResponseTimeout: Duration(30 * time.Second)})
	checkRead(t, readRoute, `"supportedProtocols":["Https"],"httpsRedirect":"Enabled","forwardingProtocol":"httpsonly","patternsToMatch":["/b","/A"],
		"customDomains":[null,{"id":"/Other/D"}],"ruleSets":[{"id":"/own/rule-set/Z"},{"id":"/own/rule-set/a"}]`,
		Route{HTTP: IgnoreHTTP, Paths: []string{"/A", "/b"}, Domains: []string{"/other/d"}, RuleSets: []string{"z", "a"}})
	checkRead(t, readSecurityPolicy, `"parameters":{"type":"WebApplicationFirewall","wafPolicy":{"id":"/F"},
		"associations":[{"domains":[{"id":"/own/afdendpoints/e"}]},{"domains":[{"id":"/own/domain/afdEndpoints"}]}]}`,
		SecurityPolicy{FirewallID: "/f", Endpoints: []string{"e"}, Domains: []string{"afdendpoints"}})

	for _, kind := range []string{"ManagedCertificate", "AzureFirstPartyManagedCertificate", "UrlSigningKey", "Newer"} {
		if _, err := readSecret([]byte(`{"properties":{"parameters":{"type":"`+kind+`"}}}`), plainLinks{}); !errors.Is(err, errServiceOwned) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
	if _, err := readProfile([]byte(`{"sku":{"name":"Standard_Microsoft"}}`), plainLinks{}); err == nil {
		t.Error("read a classic CDN profile")
	}
}

func TestNormalFormKeepsOrderAndReferences(t *testing.T) {
	route := Route{Paths: []string{"/b", "/A"}, RuleSets: []string{"Z", "a"}}.normal()
	host := provider.Reference(provider.Ref{Provider: "elb", Name: "Web"})
	if diff := cmp.Diff([]any{[]string{"/A", "/b"}, []string{"z", "a"}, host}, []any{route.Paths, route.RuleSets, Origin{Host: host}.normal().Host}); diff != "" {
		t.Error(diff)
	}
}

func TestResolvingDomains(t *testing.T) {
	p := &Profile{Domains: []Domain{{Host: "WWW.example.com"}, {Host: "*.example.com"}, {Name: "Api", Host: "a.example.com"}, {Name: "old", Adoption: AdoptAndDelete}}}
	for _, tc := range []struct {
		p       *Profile
		route   Route
		domains []string
		link    Link
	}{
		{p, Route{}, nil, Always},
		{p, Route{Domains: []string{"www.EXAMPLE.com", "API"}}, []string{"api", "www-example-com"}, Never},
		{p, Route{AllDomains: true, DefaultDomain: Always}, []string{"api", "wildcard-example-com", "www-example-com"}, Always},
		{&Profile{Domains: p.Domains[3:]}, Route{AllDomains: true}, nil, Always},
	} {
		if diff := cmp.Diff(Route{Domains: tc.domains, DefaultDomain: tc.link}.normal(), tc.p.domainIndex().resolveRoute(tc.route)); diff != "" {
			t.Error(diff)
		}
		policy := SecurityPolicy{FirewallID: "/F", Domains: tc.route.Domains, AllDomains: tc.route.AllDomains}
		if diff := cmp.Diff(SecurityPolicy{Firewall: "/f", Domains: tc.domains}, tc.p.domainIndex().resolvePolicy(policy)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestFirewallTierFollowsItsProfiles(t *testing.T) {
	s := &Spec{Profiles: []Profile{{Tier: Premium, SecurityPolicies: []SecurityPolicy{{Firewall: "USED"}, {Firewall: "old", Adoption: AdoptAndDelete}}}}}
	for f, want := range map[*Firewall]Tier{{Name: "used"}: Premium, {Name: "used", Tier: Standard}: Standard, {Name: "old"}: Standard} {
		if got := s.tierOf(f); got != want {
			t.Errorf("%+v: got %s", *f, got)
		}
	}
}
