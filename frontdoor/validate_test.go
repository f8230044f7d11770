package frontdoor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/provider"
)

const providersID = "/subscriptions/s/resourceGroups/g/providers/"

// draft is a valid Spec, with shortcuts to its parts.
type draft struct {
	*Spec
	p      *Profile
	e      *Endpoint
	r      *Route
	g      *OriginGroup
	o      *Origin
	d      *Domain
	policy *SecurityPolicy
}

func newDraft() draft {
	s := &Spec{Firewalls: []Firewall{{Name: "waf"}}, Profiles: []Profile{{
		Name:             "shop",
		Secrets:          []Secret{{Name: "cert", KeyVaultSecretID: providersID + "Microsoft.KeyVault/vaults/v/secrets/s"}},
		Domains:          []Domain{{Host: "www.example.com"}, {Host: "*.example.com", Secret: "CERT"}},
		OriginGroups:     []OriginGroup{{Name: "app", Origins: []Origin{{Name: "one", Host: Host("app.example.com")}}}},
		RuleSets:         []RuleSet{{Name: "set", Rules: []Rule{{Name: "go", Conditions: []Condition{PathIs("/go")}, Redirect: &Redirect{Path: "/x"}}}}},
		Endpoints:        []Endpoint{{Name: "edge", Routes: []Route{{Name: "main", Domains: []string{"WWW.example.com"}, OriginGroup: "App", RuleSets: []string{"Set"}}}}},
		SecurityPolicies: []SecurityPolicy{{Name: "all", Firewall: "WAF", AllDomains: true}},
	}}}
	p := &s.Profiles[0]
	return draft{s, p, &p.Endpoints[0], &p.Endpoints[0].Routes[0], &p.OriginGroups[0], &p.OriginGroups[0].Origins[0], &p.Domains[0], &p.SecurityPolicies[0]}
}

func (d draft) addRoute(r Route) {
	r.Name, r.OriginGroup = fmt.Sprint("extra", len(d.e.Routes)), "app"
	d.e.Routes = append(d.e.Routes, r)
}

func (d draft) addDomains(domains ...Domain) { d.p.Domains = append(d.p.Domains, domains...) }

func numberedItems[T any](n int, item func(name string) T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = item(fmt.Sprint("n", i))
	}
	return list
}

// draftCase is an edit, and the problems that follow as "path: part of the rule or the fix".
type draftCase struct {
	edit func(draft)
	want []string
}

func yields(edit func(draft), want ...string) draftCase { return draftCase{edit, want} }

func checkDrafts(t *testing.T, cases map[string]draftCase) {
	short := strings.NewReplacer("Profiles[0].Endpoints[0].Routes", "Routes", "Profiles[0].OriginGroups[0].Origins", "Origins", "Profiles[0].", "")
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			d := newDraft()
			tc.edit(d)
			got := validate(d.Spec)
			if !slices.EqualFunc(got, tc.want, func(p provider.Problem, want string) bool {
				path, text, _ := strings.Cut(want, ": ")
				return short.Replace(p.Path) == path && strings.Contains(p.Rule+" "+p.Fix, text) && p.Rule != "" && p.Fix != ""
			}) {
				t.Errorf("got %v\nwant %q", got, tc.want)
			}
		})
	}
}

func TestValidateReturnsProblems(t *testing.T) {
	if err := errors.Join(newDraft().Validate(), Spec{}.Validate()); err != nil {
		t.Fatal(err)
	}
	problems, _ := errors.AsType[provider.Problems](Spec{Profiles: []Profile{{}, {}}}.Validate())
	if len(problems) != 2 {
		t.Errorf("got %v", problems)
	}
}

func TestValidateNamesAndOwnership(t *testing.T) {
	long := func(n int) string { return strings.Repeat("a", n) }
	checkDrafts(t, map[string]draftCase{
		"forms": yields(func(d draft) {
			d.p.Name, d.p.ResourceGroup, d.d.Name, d.o.Name, d.p.RuleSets[0].Rules[0].Name = "a/b", "g.", "..", "o", "a-b"
			d.e.Name, d.r.Name, d.policy.Name = long(47), "r?", "p-"
		}, "Name", "ResourceGroup", "Domains[0].Name", "Origins[0].Name", "RuleSets[0].Rules[0].Name", "Endpoints[0].Name: 2 to 46", "Routes[0].Name", "SecurityPolicies[0].Name"),
		"successor room": yields(func(d draft) {
			d.d.Name, d.p.RuleSets, d.Firewalls = long(239), append(d.p.RuleSets, RuleSet{Name: long(38)}, RuleSet{Name: long(39)}), append(d.Firewalls, Firewall{Name: long(107)})
		}, "Domains[0].Name: no room", "RuleSets[2].Name: 1 to 38", "Firewalls[1].Name: 1 to 106"),
		"whole name":   yields(func(d draft) { d.e.Name = long(46) }),
		"mark room":    yields(func(d draft) { d.p.Shared, d.e.Name = true, long(36) }, "Endpoints[0].Name: 2 to 35"),
		"adopted name": yields(func(d draft) { d.p.Shared, d.e.Name, d.e.Adoption = true, long(46), Adopt }),
		"derived name": yields(func(d draft) { d.p.Domains[1].Host = strings.Repeat(long(60)+".", 4) + "com" }, "Domains[1].Name: set Name"),
		"duplicates": yields(func(d draft) {
			d.addDomains(Domain{Host: "www-example.com"}, Domain{Name: "www.example.com", Host: "a.example.com"})
			d.Profiles, d.Firewalls = append(d.Profiles, Profile{Name: "SHOP", Domains: []Domain{{Host: "WWW.example.com"}}}), append(d.Firewalls, Firewall{Name: "WAF"})
		}, "Domains[2].Name: set Name", "Domains[3].Name: host of another", "Profiles[1].Name", "Profiles[1].Domains[0].Host: Profiles[0].Domains[0].Host", "Firewalls[1].Name"),
		"unknown references": yields(func(d draft) {
			d.d.Secret, d.p.RuleSets[0].Rules[0] = "x", Rule{Name: "r", Override: &RouteOverride{OriginGroup: "x"}}
			d.r.OriginGroup, d.r.RuleSets, d.r.Domains, d.policy.Firewall, d.policy.Endpoints = "x", []string{"x"}, []string{"x"}, "x", []string{"x"}
		}, "Domains[0].Secret", "RuleSets[0].Rules[0].Override.OriginGroup", "Routes[0].OriginGroup", "Routes[0].RuleSets[0]", "Routes[0].Domains[0]", "SecurityPolicies[0].Firewall", "SecurityPolicies[0].Endpoints[0]"),
		"shared settings": yields(func(d draft) {
			d.p.Shared, d.p.Adopt, d.p.Protect, d.p.Identity.System, d.p.ResponseTimeout, d.p.ScrubLogs, d.p.Tags = true, true, true, true, 1, []LogField{RequestURI}, map[string]string{"a": ""}
		}, "Adopt", "Identity", "Protect", "ResponseTimeout", "ScrubLogs", "Tags"),
		"adoption unshared": yields(func(d draft) { d.g.Adoption, d.r.Adoption = Adopt, "x" }, "OriginGroups[0].Adoption: shared", "Routes[0].Adoption: not known"),
		"borrowing": yields(func(d draft) {
			d.p.Shared, d.g.Adoption, d.e.Adoption, d.e.Disabled = true, Borrow, Borrow, true
		}, "OriginGroups[0].Adoption: only an endpoint", "Endpoints[0].Disabled: borrowed"),
		"deletion": yields(func(d draft) {
			d.p.Shared, d.g.Adoption, d.o.Weight = true, AdoptAndDelete, -1
			d.addDomains(Domain{Name: long(260), Host: "www.example.com", Secret: "x", Adoption: AdoptAndDelete}, Domain{Name: "a/b", Adoption: AdoptAndDelete})
		}, "Domains[3].Name", "Routes[0].OriginGroup: to be deleted"),
		"tags": yields(func(d draft) {
			d.p.Tags = map[string]string{"": "", "A": "", "Interlock-x": "", "a": "", "b:c": "", "d": long(257)}
			d.Firewalls[0].Tags = map[string]string{}
			for i := range 41 {
				d.Firewalls[0].Tags[fmt.Sprint(i)] = ""
			}
		}, `Tags[""]`, `Tags["Interlock-x"]: reserved`, `Tags["a"]: case`, `Tags["b:c"]`, `Tags["d"]`, "Firewalls[0].Tags: at most 40"),
	})
}

func TestValidateFields(t *testing.T) {
	link := &PrivateLink{TargetID: providersID + "Microsoft.Web/sites/a", Location: "East US"}
	second := Origin{Name: "two", Host: Host("2001:db8::1"), HostHeader: Host("a_b.example:8443")}
	checkDrafts(t, map[string]draftCase{
		"profile": yields(func(d draft) {
			d.p.Tier, d.p.Identity.Users, d.p.ResponseTimeout, d.p.ScrubLogs, d.e.NameReuse = "Gold", []string{link.TargetID}, Duration(15*time.Second), []LogField{""}, "x"
		}, "Tier", "Identity.Users[0]: userAssignedIdentities", "ResponseTimeout: 16 to 240", "ScrubLogs[0]", "Endpoints[0].NameReuse"),
		"hosts": yields(func(d draft) {
			d.addDomains(Domain{Host: "bücher.example"}, Domain{Host: "a.*.com"}, Domain{Host: "com"}, Domain{Host: "10.0.0.1"}, Domain{Host: "xn--bcher-kva.example"}, Domain{Host: strings.Repeat("a", 61) + ".com"})
		}, "Domains[3].Host", "Domains[4].Host", "Domains[5].Host", "Domains[6].Host: declare it once", "Domains[7].Host: managed certificate"),
		"IDs": yields(func(d draft) {
			d.p.Secrets[0].KeyVaultSecretID, d.p.Secrets[0].Version, d.d.DNSZoneID = "https://v.example/s", "a/b", providersID+"Microsoft.Network/dnsZones/.."
			d.policy.Firewall, d.policy.FirewallID = "", "waf"
		}, "Secrets[0].KeyVaultSecretID", "Secrets[0].Version", "Domains[0].DNSZoneID", "SecurityPolicies[0].FirewallID"),
		"origin": yields(func(d draft) {
			*d.o = Origin{Name: "one", HostHeader: Host("https://a"), HTTPPort: -1, HTTPSPort: 65536, Priority: 6, Weight: 1001}
		}, "Origins[0].Host", "Origins[0].HostHeader", "Origins[0].HTTPPort", "Origins[0].HTTPSPort", "Origins[0].Priority", "Origins[0].Weight"),
		"a balancer's name over HTTPS": yields(func(d draft) { d.o.Host = provider.Reference(provider.Ref{Kind: "balancer", Name: "web"}) }, "Routes[0].Forwarding: no certificate covers"),
		"reference":                    yields(func(d draft) { d.o.Host = provider.Reference(provider.Ref{Name: "a b"}) }),
		"group": yields(func(d draft) {
			d.g.Probe, d.g.RestoreTime = &Probe{Path: "up", Protocol: "TCP", Interval: Duration(1500 * time.Millisecond)}, new(Duration(time.Second))
			d.g.Balancing = Balancing{Samples: new(2), Latency: new(Duration(2 * time.Second))}
		}, "OriginGroups[0].Probe.Path", "OriginGroups[0].Probe.Protocol", "OriginGroups[0].Probe.Interval", "OriginGroups[0].Balancing.Successes: 3 of 2", "OriginGroups[0].Balancing.Latency", "OriginGroups[0].RestoreTime"),
		"no probe":     yields(func(d draft) { d.g.Origins = append(d.g.Origins, second) }, "OriginGroups[0].Probe"),
		"no origin":    yields(func(d draft) { d.o.Disabled = true; d.addRoute(Route{}) }, "Origins: Routes[0].OriginGroup"),
		"unused group": yields(func(d draft) { d.p.OriginGroups = append(d.p.OriginGroups, OriginGroup{Name: "spare"}) }),
		"private link": yields(func(d draft) { d.p.Tier, d.o.PrivateLink = Premium, link }),
		"bad private link": yields(func(d draft) {
			d.o.PrivateLink, d.o.SkipCertificateNameCheck, d.g.Probe = &PrivateLink{}, true, &Probe{}
			d.g.Origins = append(d.g.Origins, second)
		}, "Origins[0].PrivateLink: Premium", "Origins[0].SkipCertificateNameCheck", "Origins[0].PrivateLink.TargetID", "Origins[0].PrivateLink.Location", "Origins[1].PrivateLink: mixes"),
		"route": yields(func(d draft) {
			d.r.DefaultDomain, d.r.HTTP, d.r.Forwarding, d.r.Paths, d.r.OriginGroup, d.r.OriginPath = "x", "x", "x", []string{"a", "/*/a", "/a", "/A"}, "", "/a?b"
			d.r.RuleSets, d.r.Domains = []string{"set", "SET"}, []string{"www.example.com", "www-example-com"}
		}, "Routes[0].DefaultDomain", "Routes[0].HTTP", "Routes[0].Forwarding", "Routes[0].Paths[0]", "Routes[0].Paths[1]", "Routes[0].Paths[3]: once", "Routes[0].OriginGroup", "Routes[0].OriginPath", "Routes[0].RuleSets[1]: once", "Routes[0].Domains[1]: once"),
		"cache": yields(func(d draft) {
			d.r.Cache = &Cache{Parameters: []string{"a,b"}, Compress: []string{"text/*"}}
			d.addRoute(Route{Cache: &Cache{Query: IncludeParameters}})
		}, "Routes[0].Cache.Parameters", "Routes[0].Cache.Parameters[0]", "Routes[0].Cache.Compress[0]", "Routes[1].Cache.Parameters"),
	})
}

func TestValidateWhatIsServed(t *testing.T) {
	www := []string{"www.example.com"}
	checkDrafts(t, map[string]draftCase{
		"no host": yields(func(d draft) { d.r.Domains, d.r.DefaultDomain = nil, Never }, "Routes[0].DefaultDomain: give it a domain"),
		"custom host clash": yields(func(d draft) {
			d.r.Paths = []string{"/A"}
			d.addRoute(Route{AllDomains: true, Paths: []string{"/a"}, HTTP: IgnoreHTTP, Disabled: true})
		},
			`Routes[1].Paths: "main" (Profiles[0].Endpoints[0].Routes[0]) and "extra1" (Profiles[0].Endpoints[0].Routes[1]) both serve www.example.com, path /a, protocol HTTPS`),
		"default host clash": yields(func(d draft) { d.r.DefaultDomain = Always; d.addRoute(Route{}) },
			`Routes[1].Paths: the default host of endpoint "edge", path /*, protocol HTTP give one route a custom domain`),
		"last domain dropped": yields(func(d draft) {
			d.p.Domains, d.r.Domains, d.r.AllDomains = nil, nil, true
			d.addRoute(Route{AllDomains: true})
		}, "Routes[1].Paths: default host"),
		"no clash": yields(func(d draft) {
			d.r.HTTP, d.r.DefaultDomain = IgnoreHTTP, Always
			d.addRoute(Route{Domains: www, HTTP: OnlyHTTP})
			d.addRoute(Route{Domains: www, Paths: []string{"/api/*"}})
			d.p.Endpoints = append(d.p.Endpoints, Endpoint{Name: "other", Routes: []Route{{Name: "main", OriginGroup: "app"}}})
		}),
		"two endpoints": yields(func(d draft) {
			d.p.Endpoints = append(d.p.Endpoints, Endpoint{Name: "other", Routes: []Route{{Name: "main", OriginGroup: "app", Domains: www, Paths: []string{"/a"}}}})
		}, `Endpoints[1].Routes[0].Domains: also on endpoint "edge"`),
		"all and some": yields(func(d draft) { d.r.AllDomains = true }, "Routes[0].Domains: AllDomains"),
		"two policies": yields(func(d draft) {
			d.policy.Endpoints = []string{"edge"}
			d.p.SecurityPolicies = append(d.p.SecurityPolicies, SecurityPolicy{Name: "more", Firewall: "waf", Domains: www, Endpoints: []string{"EDGE"}})
		}, "SecurityPolicies[1].Domains: www.example.com", "SecurityPolicies[1].Endpoints: default host"),
		"empty policy":  yields(func(d draft) { *d.policy = SecurityPolicy{Name: "none"} }, "SecurityPolicies[0].Firewall", "SecurityPolicies[0].Domains: covers nothing"),
		"two firewalls": yields(func(d draft) { d.policy.FirewallID = "/f" }, "SecurityPolicies[0].FirewallID"),
		"firewall tier": yields(func(d draft) { d.Firewalls[0].Tier = Premium }, "SecurityPolicies[0].Firewall: is Premium, and the profile is Standard"),
		"firewall of two tiers": yields(func(d draft) {
			d.Profiles = append(d.Profiles, Profile{Name: "gold", Tier: Premium, SecurityPolicies: d.p.SecurityPolicies})
		}, "SecurityPolicies[0].Firewall: a firewall for each tier"),
	})
}

func TestValidateQuotas(t *testing.T) {
	domain := func(name string) Domain { return Domain{Host: name + ".example.com"} }
	path := func(name string) string { return "/" + name }
	rule := func(name string) Rule { return Rule{Name: name, Redirect: &Redirect{Path: "/x"}} }
	grow := func(d draft) {
		d.addDomains(numberedItems(109, domain)...)
		d.r.Paths = numberedItems(26, path)
		d.p.Endpoints = append(d.p.Endpoints, numberedItems(10, func(name string) Endpoint { return Endpoint{Name: name} })...)
	}
	checkDrafts(t, map[string]draftCase{
		"standard": yields(grow, "Routes[0].Paths: or use Premium", "SecurityPolicies[0].AllDomains: can have 110", "Endpoints: 11 endpoints", "Domains: 111 domains"),
		"premium":  yields(func(d draft) { d.p.Tier = Premium; grow(d) }),
		"objects": yields(func(d draft) {
			for i, name := range numberedItems(100, strings.ToLower) {
				d.addRoute(Route{Paths: []string{path(name)}})
				d.p.OriginGroups = append(d.p.OriginGroups, OriginGroup{Name: name, Origins: d.g.Origins})
				d.p.RuleSets = append(d.p.RuleSets, RuleSet{Name: name})
				d.p.Secrets = append(d.p.Secrets, Secret{Name: name, KeyVaultSecretID: d.p.Secrets[i].KeyVaultSecretID})
			}
		}, "Endpoints: 101 routes", "OriginGroups: 101 origin groups", "OriginGroups: 101 origins", "RuleSets: 101", "Secrets: 101"),
		"origins": yields(func(d draft) {
			d.g.Probe, d.g.Origins = &Probe{}, numberedItems(51, func(name string) Origin { return Origin{Name: name, Host: Host(name)} })
		}, "Origins: can have 50"),
		"rules of a set": yields(func(d draft) { d.r.RuleSets, d.p.RuleSets[0].Rules = nil, numberedItems(101, rule) }, "RuleSets[0].Rules"),
		"rules of a route": yields(func(d draft) {
			d.r.RuleSets, d.p.RuleSets = []string{"set", "big"}, append(d.p.RuleSets, RuleSet{Name: "big", Rules: numberedItems(100, rule)})
		}, "Routes[0].RuleSets: 101 rules"),
		"routing at the limit": yields(func(d draft) {
			d.p.Domains, d.r.Domains, d.r.AllDomains, d.r.Paths = numberedItems(100, domain), nil, true, numberedItems(25, path)
		}),
		"routing": yields(func(d draft) {
			d.p.Domains, d.r.Domains, d.r.AllDomains, d.r.Paths, d.r.DefaultDomain = numberedItems(100, domain), nil, true, numberedItems(25, path), Always
		}, "Endpoints: 5050 combinations"),
	})
}
