package promise

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/internal/arm"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func init() { families = append(families, doorFamily) }

var doorFamily = family{
	name:  "frontdoor",
	chain: doorChain,
	neighbour: doorModel{
		Name: "shopadmin", Domains: []frontdoor.Domain{{Name: "d0", Host: "admin.example.com"}},
		Routes: []frontdoor.Route{{Name: "r0", AllDomains: true, OriginGroup: "aa"}}, Policies: []frontdoor.SecurityPolicy{{Name: "p0", Firewall: "guardadmin", AllDomains: true}},
	}.spec(),
	complete: func(s *scenario.Scenario) {
		s.Zones = []scenario.Zone{{Name: "example.com", In: scenario.AzureDNS}}
		s.Setup = func(env *scenario.Env) error {
			doorVault(env.Azure)
			return nil
		}
		s.Meddle, s.Refusable = doorMeddle, noOriginToConvert
	},
}

// noOriginToConvert is the refusal to take a group that is in use between public and private origins, if none is enabled on both sides.
var noOriginToConvert = regexp.MustCompile(`must first release the choice of private or public origins in \S+\n.* needs without a break: \S+ has an enabled origin`)

// doorChain stays on Premium once it is there, even where it goes back to an earlier Spec.
func doorChain(t *rapid.T, length int) []link {
	chain := chainOf(doorFirst, doorMoves, func(m doorModel) provider.Spec { return m.spec() })(t, length)
	for i := range chain[1:] {
		// Each Spec has its own slice of profiles.
		if was := chain[i].spec.(frontdoor.Spec).Profiles[0]; was.Tier == frontdoor.Premium {
			chain[i+1].spec.(frontdoor.Spec).Profiles[0].Tier = was.Tier
		}
	}
	return chain
}

func doorVault(cloud *azuresim.Cloud) []string {
	return []string{cloud.AddKeyVaultSecret("blue", "*.example.com"), cloud.AddKeyVaultSecret("green", "*.example.com")}
}

var doorCertificates = doorVault(azuresim.New(sim.NewWorld(), nil))

// doorModel is one profile. Its origin groups, its secret and its firewalls follow from what refers to them.
type doorModel struct {
	Name     string
	Tier     frontdoor.Tier
	Endpoint string
	Routes   []frontdoor.Route
	Sets     []frontdoor.RuleSet
	Domains  []frontdoor.Domain
	Policies []frontdoor.SecurityPolicy
	// Origin names the origin of every group, and Certificate is an index in doorCertificates.
	Origin      string
	Certificate int
	// Header is that origin's host header, and Spare says what stands beside it. On Premium, Private makes all private.
	Header  string
	Spare   spare
	Private bool
	// Idle has endpoints with no routes, which fill the quota.
	Idle []string
}

func (m doorModel) spec() frontdoor.Spec {
	p := frontdoor.Profile{
		Name: m.Name, Tier: m.Tier, RuleSets: m.Sets, Domains: m.Domains, SecurityPolicies: m.Policies,
		Endpoints: []frontdoor.Endpoint{{Name: cmp.Or(m.Endpoint, m.Name), Routes: m.Routes}},
	}
	for _, name := range m.Idle {
		p.Endpoints = append(p.Endpoints, frontdoor.Endpoint{Name: name})
	}
	groups, firewalls := map[string]bool{}, map[string]bool{}
	for _, name := range m.groups() {
		groups[*name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		p.OriginGroups = append(p.OriginGroups, frontdoor.OriginGroup{Name: name, Origins: m.origins(name), Probe: &frontdoor.Probe{}})
	}
	if slices.ContainsFunc(m.Domains, func(d frontdoor.Domain) bool { return d.Secret != "" }) {
		p.Secrets = []frontdoor.Secret{{Name: "own", KeyVaultSecretID: doorCertificates[m.Certificate]}}
	}
	spec := frontdoor.Spec{Profiles: []frontdoor.Profile{p}}
	for _, policy := range m.Policies {
		firewalls[policy.Firewall] = true
	}
	for _, name := range slices.Sorted(maps.Keys(firewalls)) {
		spec.Firewalls = append(spec.Firewalls, frontdoor.Firewall{Name: name, Rules: []frontdoor.FirewallRule{
			{Name: "z", Conditions: []frontdoor.Condition{{Variable: frontdoor.OnURL, Operator: frontdoor.Contains, Values: []string{"/z"}}}},
		}})
	}
	return spec
}

type spare string

const (
	noSpare      spare = ""
	idleSpare    spare = "disabled"
	servingSpare spare = "enabled"
	onlySpare    spare = "enabled in the other's place"
)

func (m doorModel) origins(group string) []frontdoor.Origin {
	host := frontdoor.Host(group + ".example.net")
	all := []frontdoor.Origin{{Name: cmp.Or(m.Origin, "o0"), Host: host, HostHeader: frontdoor.Host(m.Header), Disabled: m.Spare == onlySpare}}
	if m.Spare != noSpare {
		all = append(all, frontdoor.Origin{Name: "spare", Host: host, Priority: 2, Disabled: m.Spare == idleSpare})
	}
	for i := range all {
		if m.Private && m.Tier == frontdoor.Premium {
			all[i].PrivateLink = &frontdoor.PrivateLink{TargetID: doorSites + group, Location: "westeurope", GroupID: "sites"}
		}
	}
	return all
}

const doorSites = "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup + "/providers/Microsoft.Web/sites/"

// groups points at each reference to an origin group.
func (m doorModel) groups() (names []*string) {
	for i := range m.Routes {
		names = append(names, &m.Routes[i].OriginGroup)
	}
	for _, set := range m.Sets {
		for _, rule := range set.Rules {
			if rule.Override != nil {
				names = append(names, &rule.Override.OriginGroup)
			}
		}
	}
	return names
}

func isA(collection string, r azuresim.Resource) bool {
	return strings.HasSuffix(r.Type, "/"+collection)
}

// doorMeddle edits or deletes one of the objects in the stack's profile. Azure may refuse either.
func doorMeddle(env *scenario.Env, random *rand.Rand) {
	ours := slices.DeleteFunc(env.Azure.Inventory(), func(r azuresim.Resource) bool { return !strings.Contains(r.ID, "/profiles/shop/") })
	if len(ours) == 0 {
		return
	}
	r := ours[random.IntN(len(ours))]
	// A write to a rule during one to its route, or the other way round, damages a profile for good.
	if slices.ContainsFunc(ours, func(busy azuresim.Resource) bool {
		return arm.InFlight(busy.State) && (isA("rules", r) && isA("routes", busy) || isA("routes", r) && isA("rules", busy))
	}) {
		return
	}
	edited := strings.NewReplacer(`"weight":1000`, `"weight":7`, `"HttpsOnly"`, `"MatchRequest"`, `"sampleSize":4`, `"sampleSize":5`, `"Found"`, `"Moved"`).Replace(r.Document)
	if edited != r.Document && random.IntN(2) == 0 {
		_ = env.Azure.Put(r.ID, edited)
	} else {
		_ = env.Azure.Delete(r.ID)
	}
}
