package promise

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

func init() { families = append(families, classicFamily) }

var classicFamily = family{
	name: "classic",
	chain: chainOf(firstClassic, classicMoves, func(f classic.FrontDoor) provider.Spec {
		return classic.Spec{FrontDoors: []classic.FrontDoor{withPools(f)}}
	}),
	neighbour: classic.Spec{FrontDoors: []classic.FrontDoor{withPools(classic.FrontDoor{
		Name: "shopfront-admin", Frontends: []classic.Frontend{{Host: "admin.example.com", HTTPS: classic.HTTPS{Off: true}}},
		RoutingRules: []classic.RoutingRule{{Name: "r0", AllFrontends: true, Forward: &classic.Forward{BackendPool: "aa"}}},
	})}},
	complete: func(s *scenario.Scenario) {
		s.Zones = []scenario.Zone{{Name: "example.com", In: scenario.AzureDNS}}
		s.Azure.ClassicOpen, s.Azure.QueueCertificates = true, s.Azure.Seed%2 == 1
		s.Setup = func(env *scenario.Env) error {
			env.Azure.AddKeyVaultSecret("wild", "*.example.com")
			return env.Azure.Put(classicFirewall, `{"location": "Global", "properties": {"customRules": {"rules": [{"name": "z", "priority": 1, "ruleType": "MatchRule",
				"action": "Block", "matchConditions": [{"matchVariable": "RequestUri", "operator": "Contains", "matchValue": ["/z"]}]}]}}}`)
		}
		s.Meddle = meddleWithClassic
	},
}

const classicFirewall = "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup + "/providers/Microsoft.Network/FrontDoorWebApplicationFirewallPolicies/guard"

var (
	wildSecret   = azuresim.New(sim.NewWorld(), nil).AddKeyVaultSecret("wild", "*.example.com")
	classicHosts = []string{"www.example.com", "shop.example.com", "news.example.com"}
	classicPaths = []string{"/*", "/x/*", "/x/y/*", "/z/*", "/z"}
	certificates = []classic.HTTPS{{Off: true}, {}, {KeyVaultSecretID: wildSecret}}
)

// withPools declares the pools that rules forward to.
func withPools(f classic.FrontDoor) classic.FrontDoor {
	used := map[string]bool{"aa": true}
	note := func(forward *classic.Forward) {
		if forward != nil {
			used[forward.BackendPool] = true
		}
	}
	for _, r := range f.RoutingRules {
		note(r.Forward)
	}
	for _, e := range f.RulesEngines {
		for _, r := range e.Rules {
			note(r.Forward)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		f.BackendPools = append(f.BackendPools, classic.BackendPool{Name: name, Backends: []classic.Backend{{Host: frontdoor.Host(name + ".example.net")}}})
	}
	return f
}

func toPool(t *rapid.T) *classic.Forward {
	return &classic.Forward{BackendPool: pick(t, "aa", "bb", "cc", "dd")}
}

func firstClassic(t *rapid.T) classic.FrontDoor {
	f := classic.FrontDoor{Name: "shopfront", RoutingRules: []classic.RoutingRule{{Name: "r0", AllFrontends: true, Forward: toPool(t)}}}
	for _, m := range classicMoves[:3] {
		m.apply(t, &f)
	}
	return f
}

var classicMoves = []move[classic.FrontDoor]{
	{"add a host", func(t *rapid.T, f *classic.FrontDoor) bool {
		f.Frontends = append(f.Frontends, classic.Frontend{Host: pick(t, classicHosts...), HTTPS: pick(t, certificates...)})
		return true
	}},
	{"overlap", func(t *rapid.T, f *classic.FrontDoor) bool {
		f.RoutingRules = append(f.RoutingRules, classic.RoutingRule{
			Name: pick(t, "r1", "r2", "r3"), AllFrontends: true, Paths: []string{pick(t, classicPaths[1:]...)}, Forward: toPool(t),
		})
		return true
	}},
	{"add an engine", func(t *rapid.T, f *classic.FrontDoor) bool {
		e := classic.RulesEngine{Name: pick(t, "one", "two"), Rules: []classic.EngineRule{
			{Name: "p", Conditions: []frontdoor.Condition{frontdoor.PathBeginsWith(pick(t, "/x", "/x/y", "/z"))}, Forward: toPool(t)},
		}}
		f.RulesEngines, one(t, f.RoutingRules).RulesEngine = append(f.RulesEngines, e), e.Name
		return true
	}},
	{"remove a host", func(t *rapid.T, f *classic.FrontDoor) bool { return without(t, &f.Frontends) }},
	{"remove a rule", func(t *rapid.T, f *classic.FrontDoor) bool {
		return without(t, &f.RoutingRules) && len(f.RoutingRules) > 0
	}},
	{"remove the engines", func(_ *rapid.T, f *classic.FrontDoor) bool {
		f.RulesEngines = nil
		for i := range f.RoutingRules {
			f.RoutingRules[i].RulesEngine = ""
		}
		return true
	}},
	{"replace a host", func(t *rapid.T, f *classic.FrontDoor) bool {
		return with(t, f.Frontends, func(e *classic.Frontend) { e.Host = pick(t, classicHosts...) })
	}},
	{"replace a certificate", func(t *rapid.T, f *classic.FrontDoor) bool {
		return with(t, f.Frontends, func(e *classic.Frontend) { e.HTTPS = pick(t, certificates...) })
	}},
	{"firewall", func(t *rapid.T, f *classic.FrontDoor) bool {
		return with(t, f.Frontends, func(e *classic.Frontend) { e.FirewallID = pick(t, "", classicFirewall) })
	}},
	{"rename", func(t *rapid.T, f *classic.FrontDoor) bool {
		return with(t, f.RoutingRules, func(r *classic.RoutingRule) { r.Name = pick(t, "r0", "r1", "r2", "r3") })
	}},
	{"swap", func(t *rapid.T, f *classic.FrontDoor) bool {
		a, b := one(t, f.RoutingRules), one(t, f.RoutingRules)
		a.Paths, b.Paths = b.Paths, a.Paths
		return true
	}},
	{"repoint", func(t *rapid.T, f *classic.FrontDoor) bool {
		return with(t, f.RoutingRules, func(r *classic.RoutingRule) { r.Forward, r.Redirect = toPool(t), nil })
	}},
	{"redirect", func(t *rapid.T, f *classic.FrontDoor) bool {
		return with(t, f.RoutingRules, func(r *classic.RoutingRule) {
			r.Protocol, r.Forward, r.Redirect = frontdoor.HTTP, nil, &frontdoor.Redirect{Protocol: frontdoor.HTTPS}
		})
	}},
	{"repoint an engine", func(t *rapid.T, f *classic.FrontDoor) bool {
		return with(t, f.RulesEngines, func(e *classic.RulesEngine) { e.Rules[0].Forward = toPool(t) })
	}},
}

// meddleWithClassic edits the stack's front door, or deletes one of its engines. Azure may refuse either.
func meddleWithClassic(env *scenario.Env, random *rand.Rand) {
	for _, r := range env.Azure.Inventory() {
		if r.Name == "shopfront" {
			edits := [][2]string{{`"weight":50`, `"weight":7`}, {`"enabledState":"Enabled"`, `"enabledState":"Disabled"`}, {`"HttpsOnly"`, `"MatchRequest"`}}
			edit := edits[random.IntN(len(edits))]
			_ = env.Azure.Put(r.ID, strings.ReplaceAll(r.Document, edit[0], edit[1]))
		} else if strings.Contains(r.ID, "/shopfront/") && random.IntN(2) == 0 {
			_ = env.Azure.Delete(r.ID)
		}
	}
}
