package frontdoor_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/frontdoor"
	_ "github.com/interlock/interlock/internal/testheap"
	"github.com/interlock/interlock/sim/azuresim"
	"github.com/interlock/interlock/sim/scenario"
)

const (
	groupID = "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup
	doorID  = groupID + "/providers/Microsoft.Cdn/profiles/door"
	guardID = groupID + "/providers/Microsoft.Network/FrontDoorWebApplicationFirewallPolicies/guard"
)

type edit = func(*frontdoor.Profile)

// door is a profile with one endpoint, and every domain, group and firewall that the edits refer to.
func door(edits ...edit) frontdoor.Spec {
	p := frontdoor.Profile{Name: "door", Endpoints: []frontdoor.Endpoint{{Name: "web"}}}
	for _, change := range edits {
		change(&p)
	}
	for _, e := range p.Endpoints {
		for _, r := range e.Routes {
			domains(r.Domains...)(&p)
			groups(r.OriginGroup)(&p)
		}
	}
	for _, set := range p.RuleSets {
		for _, r := range set.Rules {
			if r.Override != nil {
				groups(r.Override.OriginGroup)(&p)
			}
		}
	}
	spec := frontdoor.Spec{Profiles: []frontdoor.Profile{p}}
	for _, policy := range p.SecurityPolicies {
		if !slices.ContainsFunc(spec.Firewalls, func(f frontdoor.Firewall) bool { return f.Name == policy.Firewall }) {
			spec.Firewalls = append(spec.Firewalls, frontdoor.Firewall{Name: policy.Firewall, Rules: []frontdoor.FirewallRule{
				{Name: "bots", Conditions: []frontdoor.Condition{frontdoor.HeaderIs("User-Agent", "bot")}},
			}})
		}
	}
	return spec
}

func domains(names ...string) edit {
	return func(p *frontdoor.Profile) {
		for _, name := range names {
			if !slices.ContainsFunc(p.Domains, func(d frontdoor.Domain) bool { return d.Name == name }) {
				p.Domains = append(p.Domains, frontdoor.Domain{Name: name, Host: name + ".example.com"})
			}
		}
	}
}

func groups(names ...string) edit {
	return func(p *frontdoor.Profile) {
		for _, name := range names {
			if name != "" && !slices.ContainsFunc(p.OriginGroups, func(g frontdoor.OriginGroup) bool { return g.Name == name }) {
				origins(name, origin(name))(p)
			}
		}
	}
}

func origin(name string) frontdoor.Origin {
	return frontdoor.Origin{Name: name, Host: frontdoor.Host(name + ".example.net")}
}

func origins(group string, all ...frontdoor.Origin) edit {
	return func(p *frontdoor.Profile) {
		p.OriginGroups = append(p.OriginGroups, frontdoor.OriginGroup{Name: group, Origins: slices.Clone(all), Probe: &frontdoor.Probe{}})
	}
}

// route takes its patterns as one text, apart by spaces.
func route(name, patterns, group string, domains ...string) edit {
	return func(p *frontdoor.Profile) {
		e := &p.Endpoints[len(p.Endpoints)-1]
		e.Routes = append(e.Routes, frontdoor.Route{Name: name, Paths: strings.Fields(patterns), OriginGroup: group, Domains: slices.Clone(domains)})
	}
}

// lastRoute changes the route that was added last.
func lastRoute(change func(*frontdoor.Route)) edit {
	return func(p *frontdoor.Profile) {
		routes := p.Endpoints[len(p.Endpoints)-1].Routes
		change(&routes[len(routes)-1])
	}
}

func running(sets ...string) edit {
	return lastRoute(func(r *frontdoor.Route) { r.RuleSets = sets })
}

func ruleSet(name string, rules ...frontdoor.Rule) edit {
	return func(p *frontdoor.Profile) {
		p.RuleSets = append(p.RuleSets, frontdoor.RuleSet{Name: name, Rules: slices.Clone(rules)})
	}
}

func redirect(name, prefix, to string) frontdoor.Rule {
	return frontdoor.Rule{Name: name, Conditions: []frontdoor.Condition{frontdoor.PathBeginsWith(prefix)}, Redirect: &frontdoor.Redirect{Path: to}}
}

func override(name, prefix, group string) frontdoor.Rule {
	return frontdoor.Rule{Name: name, Conditions: []frontdoor.Condition{frontdoor.PathBeginsWith(prefix)}, Override: &frontdoor.RouteOverride{OriginGroup: group}}
}

func header(name string) frontdoor.Rule {
	return frontdoor.Rule{Name: name, ResponseHeaders: []frontdoor.HeaderChange{frontdoor.SetHeader("X-"+name, "yes")}}
}

// policy covers the domains, or all of them if none is named.
func policy(name string, domains ...string) edit {
	return func(p *frontdoor.Profile) {
		p.SecurityPolicies = append(p.SecurityPolicies, frontdoor.SecurityPolicy{Name: name, Firewall: "guard", Domains: slices.Clone(domains), AllDomains: len(domains) == 0})
	}
}

func all(edits ...edit) edit {
	return func(p *frontdoor.Profile) {
		for _, change := range edits {
			change(p)
		}
	}
}

func premium(p *frontdoor.Profile) { p.Tier = frontdoor.Premium }

var (
	site       = route("site", "/*", "app", "www")
	allDomains = lastRoute(func(r *frontdoor.Route) { r.Domains, r.AllDomains = nil, true })

	// shop has several of most things.
	shop = all(
		origins("app", origin("one"), origin("two"), origin("three")),
		ruleSet("moves", redirect("old", "/old", "/new"), override("beta", "/beta", "api"), header("seen")), ruleSet("marks", header("mark")),
		route("site", "/* /img/* /about", "app", "www", "shop", "blog"), running("moves", "marks"),
		route("api", "/api/* /v1/* /v2/*", "api", "www", "shop"),
		policy("cover", "www", "shop", "blog"),
	)
)

func run(t *testing.T, s scenario.Scenario) {
	t.Helper()
	t.Parallel()
	scenario.Run(t, s)
}

func runAll(t *testing.T, scenarios map[string]scenario.Scenario) {
	t.Helper()
	t.Parallel()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) { run(t, s) })
	}
}

// brief names a call by its method and the end of its path: "PUT routes/site".
func brief(c azuresim.Call) string {
	collection, name := path.Split(strings.ToLower(c.Path))
	return c.Method + " " + path.Base(collection) + "/" + name
}

func briefs(calls []azuresim.Call) []string {
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = brief(call)
	}
	return names
}

// matching keeps the calls whose brief names begin with the text.
func matching(calls []azuresim.Call, prefix string) []azuresim.Call {
	return slices.DeleteFunc(slices.Clone(calls), func(c azuresim.Call) bool { return !strings.HasPrefix(brief(c), prefix) })
}

type check = func(*testing.T, *scenario.Outcome)

// wantWrites checks every write, by the beginning of its brief name.
func wantWrites(want ...string) check {
	return func(t *testing.T, o *scenario.Outcome) {
		t.Helper()
		if got := briefs(o.AzureWrites); !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("writes = %q, want %q\n%s", got, want, o.Plan)
		}
	}
}

// wantOrder checks that the operations of each kind have ended before any of the next starts.
func wantOrder(order ...string) check {
	return func(t *testing.T, o *scenario.Outcome) {
		t.Helper()
		for i, next := range order[1:] {
			earlier, later := matching(o.AzureWrites, order[i]), matching(o.AzureWrites, next)
			if len(earlier) == 0 || len(later) == 0 || slices.ContainsFunc(earlier, func(c azuresim.Call) bool { return c.Ended.After(later[0].At) }) {
				t.Errorf("writes = %q, want %q to end before %q\n%s", briefs(o.AzureWrites), order[i], next, o.Plan)
			}
		}
	}
}

func wantPlan(parts ...string) check {
	return func(t *testing.T, o *scenario.Outcome) {
		t.Helper()
		wantText(t, o.Plan, parts...)
	}
}

func checks(each ...check) check {
	return func(t *testing.T, o *scenario.Outcome) {
		t.Helper()
		for _, c := range each {
			c(t, o)
		}
	}
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("missing %q in:\n%v", part, got)
		}
	}
}
