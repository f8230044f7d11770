package frontdoor

import (
	"fmt"
	"strings"
	"time"

	"pgregory.net/rapid"
)

// DrawnSpec is a valid Spec of one profile that uses every kind of setting. The secret in the vault covers *.example.com.
func DrawnSpec(seed int, vaultSecret, version string) Spec {
	return rapid.Custom(func(t *rapid.T) Spec { return drawSpec(t, vaultSecret, version) }).
		Filter(func(s Spec) bool { return s.Validate() == nil }).Example(seed)
}

func drawTags(t *rapid.T) map[string]string {
	return drawOne(t, nil, map[string]string{"Team": "Web"}, map[string]string{"a b": "", "cost": `<"é">`})
}

func drawSpec(t *rapid.T, vaultSecret, version string) Spec {
	const elsewhere = "/subscriptions/s/resourceGroups/G/providers/"
	f := firewallDraw(t)
	p := Profile{
		Name: "Door", Tier: f.Tier, Tags: drawTags(t), Protect: ruleFlip(t), ResponseTimeout: Duration(drawOne(t, 0, 30*time.Second, time.Minute)),
		Identity:  Identity{System: ruleFlip(t), Users: ruleSome(t, 0, elsewhere+"Microsoft.ManagedIdentity/userAssignedIdentities/U")},
		ScrubLogs: ruleSome(t, 0, ClientAddress, RequestURI, QueryArguments),
		Secrets:   []Secret{{Name: "Wild", KeyVaultSecretID: vaultSecret, Version: drawOne(t, "", version)}},
	}
	var hosts []string
	for _, label := range ruleSome(t, 1, "www", "Shop", "*") {
		d := Domain{Host: label + ".example.com", Secret: drawOne(t, "wild", ""), AllowTLS10: ruleFlip(t)}
		if label != "*" {
			d.Name = drawOne(t, "", "My"+label, strings.ToLower(label)+"-example-com")
		}
		p.Domains, hosts = append(p.Domains, d), append(hosts, drawOne(t, d.Host, d.name()))
	}
	for _, name := range []string{"Beta", "app"} {
		g := drawOriginGroup(t)
		g.Name, g.Balancing.Samples = name, drawOne(t, nil, new(4), new(9))
		private := f.Tier == Premium && ruleFlip(t)
		for i, name := range ruleSome(t, 1, "West", "east") {
			o := Origin{
				Name: name, Host: Host(name + ".example.net"), HostHeader: Host(drawOne(t, "", "B.example.net")), HTTPPort: drawOne(t, 0, 80, 8080), HTTPSPort: drawOne(t, 0, 8443),
				Priority: drawOne(t, 0, 1, 5), Weight: drawOne(t, 0, 50, 1000), SkipCertificateNameCheck: !private && ruleFlip(t), Disabled: i > 0 && (g.Probe == nil || ruleFlip(t)),
			}
			if private {
				o.PrivateLink = &PrivateLink{TargetID: elsewhere + "Microsoft.Web/sites/S", Location: "East US", GroupID: drawOne(t, "", "sites"), Message: drawOne(t, "", "Please")}
			}
			g.Origins = append(g.Origins, o)
		}
		p.OriginGroups = append(p.OriginGroups, g)
	}
	sets := ruleSome(t, 1, "Zed", "one")
	for _, name := range sets {
		set := RuleSet{Name: name}
		for _, name := range ruleSome(t, 0, "r", "Q", "p") {
			r := ruleDraw(t)
			r.Name = name
			set.Rules = append(set.Rules, r)
		}
		p.RuleSets = append(p.RuleSets, set)
	}
	for i, name := range ruleSome(t, 1, "Web", "api") {
		e := Endpoint{Name: name, Disabled: ruleFlip(t), NameReuse: drawOne(t, "", TenantReuse, NoReuse), Tags: drawTags(t), Protect: ruleFlip(t)}
		for j, name := range ruleSome(t, 1, "Site", "img") {
			r := drawRoute(t)
			r.Name, r.OriginGroup, r.RuleSets, r.Domains = name, drawOne(t, "APP", "beta"), ruleSome(t, 0, sets...), nil
			if r.Paths = ruleSome(t, 0, "/*", "/A"); j > 0 {
				r.Paths = ruleSome(t, 1, "/b/*", "/c")
			}
			if r.AllDomains = i == 0 && ruleFlip(t); i == 0 && !r.AllDomains {
				r.Domains = ruleSome(t, 0, hosts...)
			}
			if !r.AllDomains && len(r.Domains) == 0 {
				r.DefaultDomain = drawOne(t, "", Always)
			}
			if c := r.Cache; c != nil {
				c.Parameters = ruleChoose(c.Query == IncludeParameters || c.Query == IgnoreParameters, ruleSome(t, 1, "z", "A"), nil)
			}
			e.Routes = append(e.Routes, r)
		}
		p.Endpoints = append(p.Endpoints, e)
	}
	p.SecurityPolicies = []SecurityPolicy{{Name: "Cover", Firewall: "guard", Domains: ruleSome(t, 1, hosts...), Endpoints: ruleSome(t, 0, p.Endpoints[0].Name)}}
	// The simulator takes no status above 599.
	f.Name, f.Tags, f.Protect, f.BlockStatus = "Guard", drawTags(t), ruleFlip(t), min(f.BlockStatus, 429)
	return Spec{Profiles: []Profile{p}, Firewalls: []Firewall{f}}
}

// Meaning has each object by its place and its name as spelt. Defaults are filled in, references
// resolved, and hosts and IDs in lower case. Only rules keep their order. Adopt is left out.
func Meaning(s Spec) map[string]any {
	all := map[string]any{}
	for _, d := range s.declarations() {
		var meant any
		switch x := d.settings.(type) {
		case *Firewall:
			f := *x
			f.Tier = s.tierOf(x)
			meant = []any{f.normal(), x.ResourceGroup, x.Tags, x.Protect}
		case *Profile:
			meant = []any{x.normal(), x.ResourceGroup, x.Tags, x.Protect, x.KeepRecordsAt}
		case *Endpoint:
			meant = []any{x.normal(), x.Tags, x.Protect}
		case *Secret:
			meant = x.normal()
		case *Domain:
			meant = []any{x.normal(), x.Background, x.Records}
		case *OriginGroup:
			meant = x.normal()
		case *Origin:
			meant = x.normal()
		case *RuleSet:
			meant = ruleMap(x.Rules, func(r Rule) string { return r.Name })
		case *Rule:
			meant = x.normal()
		case *Route:
			meant = d.profile.domainIndex().resolveRoute(*x)
		case *SecurityPolicy:
			meant = d.profile.domainIndex().resolvePolicy(*x)
		}
		all[fmt.Sprint(d.Key, " as ", d.name)] = meant
	}
	return all
}
