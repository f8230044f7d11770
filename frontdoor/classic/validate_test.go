package classic_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/elb"
	"github.com/interlock/interlock/frontdoor"
	"github.com/interlock/interlock/frontdoor/classic"
	"github.com/interlock/interlock/provider"
)

func TestEachProblemIsFoundAtItsField(t *testing.T) {
	type frontDoor = classic.FrontDoor
	forward := func(change func(*classic.Forward)) edit {
		return last(func(r *classic.RoutingRule) { change(r.Forward) })
	}
	all := rule("all", "/*", "app")
	inEngine := func(r classic.EngineRule) edit { return engine("tune", r) }
	conditional := func(c frontdoor.Condition) edit {
		r := header("x", "y")
		r.Conditions = []frontdoor.Condition{c}
		return inEngine(r)
	}
	for want, edits := range map[string][]edit{
		`Name: "shop" is not a valid name`:                            {func(f *frontDoor) { f.Name = "shop" }},
		`ResourceGroup: "a/b" is not`:                                 {func(f *frontDoor) { f.ResourceGroup = "a/b" }},
		`ResponseTimeout: 5s is not allowed`:                          {timeout(5)},
		`Tags["interlock-engines"]: the key has a reserved prefix`:    {func(f *frontDoor) { f.Tags = map[string]string{"interlock-engines": ""} }},
		`DefaultFrontend.FirewallID: "guard" is not the right kind`:   {func(f *frontDoor) { f.DefaultFrontend.FirewallID = "guard" }},
		`Frontends[1].Host: "www.example.com" is also at`:             {plain("www", "WWW")},
		`Frontends[0].Host: "shopfront.azurefd.net" is not a custom`:  {func(f *frontDoor) { f.Frontends = []classic.Frontend{{Host: ownHost}} }},
		`Frontends[0].HTTPS.AllowTLS10: HTTPS is off`:                 {frontends(classic.HTTPS{Off: true, AllowTLS10: true}, "www")},
		`Frontends[0].HTTPS.Version: a managed certificate has no`:    {frontends(classic.HTTPS{Version: "1"}, "www")},
		`Frontends[0].HTTPS.KeyVaultSecretID: "https://v" is not`:     {frontends(classic.HTTPS{KeyVaultSecretID: "https://v"}, "www")},
		`BackendPools[1].Name: "APP" is also at`:                      {pool("APP")},
		`BackendPools[0].Backends: the pool has no enabled backend`:   {func(f *frontDoor) { f.BackendPools[0].Backends = nil }},
		`BackendPools[0].Backends[0].Weight: 1001 is out of range`:    {func(f *frontDoor) { f.BackendPools[0].Backends[0].Weight = 1001 }},
		`BackendPools[0].Probe: the front door declares no probe "x"`: {func(f *frontDoor) { f.BackendPools[0].Probe = "x" }},
		`BackendPools[0].Probe: the pool has 2 enabled backends`:      {func(f *frontDoor) { f.Probes = []classic.Probe{{Name: "default", Disabled: true}} }},
		`Probes[0].Path: "ready" is not a path`:                       {func(f *frontDoor) { f.Probes = []classic.Probe{{Name: "p", Path: "ready"}} }},
		`Balancing[0].Successes: 5 of 4 probes`:                       {func(f *frontDoor) { f.Balancing = []classic.Balancing{{Name: "b", Successes: new(5)}} }},
		`RoutingRules[0].Name: "interlock-stand-in" is like`:          {rule("interlock-stand-in", "/*", "app")},
		`RoutingRules[0].Frontends[0]: the front door declares no`:    {rule("all", "/*", "app", "www")},
		`RoutingRules[0].Paths[0]: "/a*b" is not a path pattern`:      {rule("all", "/a*b", "app")},
		`RoutingRules[0].Forward.BackendPool: the front door`:         {rule("all", "/*", "api")},
		`RoutingRules[0]: the rule neither forwards nor redirects`:    {all, last(func(r *classic.RoutingRule) { r.Forward = nil })},
		`RoutingRules[0].Redirect: Forward is set too`:                {all, last(func(r *classic.RoutingRule) { r.Redirect = &frontdoor.Redirect{Path: "/"} })},
		`RoutingRules[0].DefaultFrontend: the rule has no custom`:     {all, last(func(r *classic.RoutingRule) { r.DefaultFrontend = frontdoor.Never })},
		`RoutingRules[0].RulesEngine: the front door declares no`:     {all, running("tune")},
		`RoutingRules[0].Forward.Cache.Duration: 1ms is not allowed`:  {all, forward(func(f *classic.Forward) { f.Cache = &classic.Cache{Duration: frontdoor.Duration(time.Millisecond)} })},
		`RoutingRules[0].Forward.Forwarding: a backend of "app" is a`: {func(f *frontDoor) { f.BackendPools[0].Backends[0].Host = elb.DNSName("web") }},
		`RoutingRules[1].Paths: FrontDoors[0].RoutingRules[0] also serves www.example.com, path /A, protocol HTTP`: {
			plain("www"), rule("one", "/a", "app"), rule("two", "/A", "app", "www"),
		},
		`RulesEngines[0].Name: "tuneil1abcdef01" is like`:                {engine("tuneil1abcdef01")},
		`RulesEngines[0].Rules[0]: the rule has no action`:               {inEngine(classic.EngineRule{Name: "x"})},
		`RulesEngines[0].Rules[0].Forward.BackendPool: the front door`:   {inEngine(override("x", "/", "api"))},
		`RulesEngines[0].Rules[0].ResponseHeaders[0].Value: the value`:   {inEngine(header("x", "a\nb"))},
		`RulesEngines[0].Rules[0].Conditions[0].Variable: "HostName" is`: {conditional(frontdoor.HostIs("a"))},
		`RulesEngines[0].Rules[0].Conditions[0].Operator: "RegEx" is`:    {conditional(frontdoor.Condition{Variable: frontdoor.OnPath, Operator: frontdoor.Regex, Values: []string{"a"}})},
	} {
		problems, _ := errors.AsType[provider.Problems](door(edits...).Validate())
		if len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), "FrontDoors[0]."+want) {
			t.Errorf("problems = %v\nwant only %s", problems, want)
		}
	}
	wantText(t, classic.Spec{FrontDoors: []frontDoor{{Name: doorName}}, DeleteMigrated: []string{doorName}}.Validate(), "has no pool", "has no routing rule", "DeleteMigrated[0]")
}

func TestASpecSurvivesJSON(t *testing.T) {
	text, err := json.Marshal(everything())
	var again classic.Spec
	if err = errors.Join(err, json.Unmarshal(text, &again), again.Validate()); err != nil || !reflect.DeepEqual(again, everything()) {
		t.Errorf("error = %v, and it reads back as %+v", err, again)
	}
}
