package classic_test

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	_ "github.com/interlock/interlock/internal/testheap"
	"github.com/interlock/interlock/provider"
	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

const (
	doorName = "shopfront"
	ownHost  = doorName + ".azurefd.net"
	groupID  = "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup
	doorID   = groupID + "/providers/Microsoft.Network/frontDoors/" + doorName
	guardID  = groupID + "/providers/Microsoft.Network/FrontDoorWebApplicationFirewallPolicies/guard"
	// guardBody is a classic policy that blocks /admin.
	guardBody = `{"location": "Global", "tags": {"team": "security"}, "properties": {"customRules": {"rules": [{"name": "admin", "priority": 1, "ruleType": "MatchRule", "action": "Block",
		"matchConditions": [{"matchVariable": "RequestUri", "operator": "Contains", "matchValue": ["/admin", "/private", "/root"]}]}]}}}`
)

var (
	fiveHosts = []string{"a", "b", "c", "d", "e"}
	zones     = []scenario.Zone{{Name: "example.com", In: scenario.AzureDNS}}
	// vaultSecret is the ID of a certificate for *.example.com, once prepare has added it.
	vaultSecret = azuresim.New(sim.NewWorld(), nil).AddKeyVaultSecret("wild", "*.example.com")
)

// prepare adds what Specs refer to.
func prepare(cloud *azuresim.Cloud) error {
	cloud.AddKeyVaultSecret("wild", "*.example.com")
	return cloud.Put(guardID, guardBody)
}

func host(label string) string { return label + ".example.com" }

type edit func(*classic.FrontDoor)

// door has the pool "app", and unless an edit adds a rule, one that sends everything there.
func door(edits ...edit) classic.Spec {
	f := classic.FrontDoor{Name: doorName}
	pool("app")(&f)
	for _, e := range edits {
		e(&f)
	}
	if len(f.RoutingRules) == 0 {
		rule("all", "/*", "app")(&f)
	}
	return classic.Spec{FrontDoors: []classic.FrontDoor{f}}
}

func pool(name string) edit {
	return func(f *classic.FrontDoor) {
		f.BackendPools = append(f.BackendPools, classic.BackendPool{Name: name, Backends: []classic.Backend{
			{Host: frontdoor.Host(name + "-east.example.net")}, {Host: frontdoor.Host(name + "-west.example.net")},
		}})
	}
}

func frontends(https classic.HTTPS, labels ...string) edit {
	return func(f *classic.FrontDoor) {
		for _, label := range labels {
			f.Frontends = append(f.Frontends, classic.Frontend{Host: host(label), HTTPS: https})
		}
	}
}

func managed(labels ...string) edit { return frontends(classic.HTTPS{}, labels...) }
func plain(labels ...string) edit   { return frontends(classic.HTTPS{Off: true}, labels...) }
func vaulted(labels ...string) edit {
	return frontends(classic.HTTPS{KeyVaultSecretID: vaultSecret}, labels...)
}

// guarded puts the last frontend behind the firewall.
func guarded(f *classic.FrontDoor) { f.Frontends[len(f.Frontends)-1].FirewallID = guardID }

func adopted(f *classic.FrontDoor) {
	f.Adopt = true
	for i := range f.Frontends {
		f.Frontends[i].Records.Adopt = true
	}
}

func timeout(seconds time.Duration) edit {
	return func(f *classic.FrontDoor) { f.ResponseTimeout = frontdoor.Duration(seconds * time.Second) }
}

// rule forwards paths, with spaces between them, on some hosts or else on all custom ones.
func rule(name, paths, to string, labels ...string) edit {
	return func(f *classic.FrontDoor) {
		r := classic.RoutingRule{Name: name, Paths: strings.Fields(paths), Forward: &classic.Forward{BackendPool: to}, AllFrontends: len(labels) == 0}
		for _, label := range labels {
			r.Frontends = append(r.Frontends, host(label))
		}
		f.RoutingRules = append(f.RoutingRules, r)
	}
}

// last changes the rule that was added last.
func last(change func(*classic.RoutingRule)) edit {
	return func(f *classic.FrontDoor) { change(&f.RoutingRules[len(f.RoutingRules)-1]) }
}

func running(engine string) edit {
	return last(func(r *classic.RoutingRule) { r.RulesEngine = engine })
}

// httpsOnly has the last rule take HTTPS alone, and adds one that sends HTTP clients there.
func httpsOnly(f *classic.FrontDoor) {
	last(func(r *classic.RoutingRule) { r.Protocol = frontdoor.HTTPS })(f)
	f.RoutingRules = append(f.RoutingRules, classic.RoutingRule{
		Name: "secure", AllFrontends: true, Protocol: frontdoor.HTTP, Redirect: &frontdoor.Redirect{Status: 301, Protocol: frontdoor.HTTPS},
	})
}

func engine(name string, rules ...classic.EngineRule) edit {
	return func(f *classic.FrontDoor) {
		f.RulesEngines = append(f.RulesEngines, classic.RulesEngine{Name: name, Rules: rules})
	}
}

func override(name, prefix, to string) classic.EngineRule {
	return classic.EngineRule{Name: name, Conditions: []frontdoor.Condition{frontdoor.PathBeginsWith(prefix)}, Forward: &classic.Forward{BackendPool: to}}
}

func header(name, value string) classic.EngineRule {
	return classic.EngineRule{Name: name, ResponseHeaders: []frontdoor.HeaderChange{frontdoor.SetHeader("X-"+name, value)}}
}

// run runs a scenario in the era when all could be created. Its hosts are in the stack's zone
// unless it has zones of its own, which may be none.
func run(t *testing.T, s scenario.Scenario) {
	t.Parallel()
	if s.Azure.ClassicOpen = true; s.Zones == nil {
		s.Zones = zones
	}
	s.Probes = append(s.Probes, sim.Get("https://"+host("www")+"/admin"))
	s.Setup = func(env *scenario.Env) error { return prepare(env.Azure) }
	scenario.Run(t, s)
}

// outline lists writes as their method and the end of their path, with those to DNS as "DNS".
func outline(calls []azuresim.Call) string {
	var lines []string
	for _, call := range calls {
		line := call.Method + " " + path.Base(call.Path)
		if strings.Contains(strings.ToLower(call.Path), "/dnszones/") {
			line = "DNS"
		}
		if n := len(lines); line != "DNS" || n == 0 || lines[n-1] != line {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, ", ")
}

// writes is a Check for such an outline.
func writes(want string) func(*testing.T, *scenario.Outcome) {
	return func(t *testing.T, o *scenario.Outcome) {
		if got := outline(o.AzureWrites); got != want {
			t.Errorf("writes = %s\nwant     %s\n%s", got, want, o.Plan)
		}
	}
}

// changes lists a plan's, each with its diffs.
func changes(plan *interlock.Plan) (lines []string) {
	for _, c := range plan.Changes {
		line := fmt.Sprint(c.Action, " ", c.Object)
		for _, d := range c.Diffs {
			if d.Kind != provider.Bookkeeping {
				line += fmt.Sprintf("; %s: %s > %s", d.Field, d.From, d.To)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func wantText(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error = %v\nwant one with %q", err, part)
		}
	}
}
