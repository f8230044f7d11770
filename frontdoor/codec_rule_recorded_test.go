package frontdoor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/frontdoor/internal/check"
	"github.com/interlock/interlock/frontdoor/internal/val"
	"github.com/interlock/interlock/internal/recordings"
	"github.com/interlock/interlock/provider"
)

type ruleObject = map[string]any

// ruleRecorded returns every object of an ARM type in every reply, alone or in a list.
func ruleRecorded(t *testing.T, armType string) []ruleObject {
	var found []ruleObject
	for _, cassette := range recordings.Azure(t, "*/*") {
		for _, e := range cassette.Exchanges {
			var reply ruleObject
			if json.Unmarshal(e.Response, &reply) != nil {
				continue
			}
			list, _ := reply["value"].([]any)
			for _, item := range append(list, reply) {
				if object, _ := item.(ruleObject); strings.EqualFold(fmt.Sprint(object["type"]), armType) {
					found = append(found, object)
				}
			}
		}
	}
	if len(found) == 0 {
		t.Fatalf("no %s is recorded", armType)
	}
	return found
}

// ruleFlatten lists a document's leaves by path, and knows nothing of the codecs. Null,
// "" and [] are all absent. IDs have no case, lists that are sets are sorted, and
// priorities count only as an order.
func ruleFlatten(t *testing.T, leaves map[string]string, path string, value any) {
	key := path[strings.LastIndex(path, ".")+1:]
	switch v := value.(type) {
	case nil:
	case ruleObject:
		for name, field := range v {
			ruleFlatten(t, leaves, path+"."+name, field)
		}
	case []any:
		field := func(item any, name string) any { return item.(ruleObject)[name] }
		v = slices.SortedStableFunc(slices.Values(v), func(a, b any) int {
			switch {
			case key == "matchValues" || key == "matchValue":
				return cmp.Compare(a.(string), b.(string))
			case key == "conditions" || key == "actions":
				return cmp.Compare(field(a, "name").(string), field(b, "name").(string))
			case strings.HasSuffix(path, "customRules.rules"):
				return cmp.Compare(field(a, "priority").(float64), field(b, "priority").(float64))
			}
			return 0
		})
		for i, item := range v {
			ruleFlatten(t, leaves, check.Index(path, i), item)
		}
	default:
		if text := fmt.Sprint(v); text != "" && key != "priority" {
			leaves[path] = ruleChoose(key == "id", strings.ToLower(text), text)
		}
	}
}

// ruleComparison holds what we send to what was recorded, and counts the exceptions.
type ruleComparison struct {
	// readOnly lists the paths that only the service writes.
	readOnly []string
	// added maps "field=value", which we send where the service showed none, to the reason.
	added map[string]string
	used  map[string]int
}

func (c ruleComparison) compare(t *testing.T, recorded ruleObject, wire any) {
	t.Helper()
	want, got := map[string]string{}, map[string]string{}
	ruleFlatten(t, want, "", recorded)
	ruleFlatten(t, got, "", ruleDecode[any](t, ruleJSON(t, wire)))
	maps.DeleteFunc(want, func(path, _ string) bool {
		return slices.ContainsFunc(c.readOnly, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	})
	for path, value := range got {
		leaf := path[strings.LastIndex(path, ".")+1:] + "=" + value
		if _, shown := want[path]; !shown && c.added[leaf] != "" {
			c.used[leaf]++
			delete(got, path)
		}
	}
	ruleSame(t, fmt.Sprint(recorded["id"]), want, got)
}

func (c ruleComparison) report(t *testing.T, objects []ruleObject) {
	distinct := val.Set(ruleMap(objects, func(o ruleObject) string { return string(ruleJSON(t, o)) }))
	t.Logf("%d recorded, %d distinct", len(objects), len(distinct))
	for leaf, reason := range c.added {
		if c.used[leaf] == 0 {
			t.Errorf("no recording needs the exception %s", leaf)
		}
		t.Logf("%s is added %d times: %s", leaf, c.used[leaf], reason)
	}
}

func TestRecordedRulesGoBackUnchanged(t *testing.T) {
	c := ruleComparison{
		readOnly: []string{".id", ".name", ".type", ".properties.provisioningState", ".properties.deploymentStatus", ".properties.ruleSetName"},
		added:    map[string]string{"preserveUnmatchedPath=true": "the API's default, which the service shows as null"},
		used:     map[string]int{},
	}
	rules := ruleRecorded(t, "Microsoft.Cdn/profiles/ruleSets/rules")
	for _, recorded := range rules {
		id := recorded["id"].(string)
		profile, _, _ := strings.Cut(strings.ToLower(id), "/rulesets/")
		r, order, err := readRule(ruleJSON(t, recorded), ruleLinks(profile))
		if err != nil {
			t.Fatalf("%s: %v", id, err)
		}
		var problems provider.Problems
		if checkRule(&problems, id, r); len(problems) > 0 {
			t.Error(problems)
		}
		c.compare(t, recorded, r.wire(ruleLinks(profile), order))
	}
	c.report(t, rules)
}

func TestRecordedFirewallsGoBackUnchanged(t *testing.T) {
	c := ruleComparison{
		readOnly: []string{
			".id", ".name", ".type", ".tags", ".properties.provisioningState", ".properties.resourceState",
			".properties.frontendEndpointLinks", ".properties.securityPolicyLinks", ".properties.routingRuleLinks",
		},
		added: map[string]string{
			"customBlockResponseStatusCode=403": "the default, which the service shows as null",
			"captchaExpirationInMinutes=30":     "the default, which older API versions do not show",
			"variableName=SocketAddr":           "the default, which older API versions do not show",
		},
		used: map[string]int{},
	}
	firewalls := ruleRecorded(t, "Microsoft.Network/frontDoorWebApplicationFirewallPolicies")
	for _, recorded := range firewalls {
		id := recorded["id"].(string)
		f, err := readFirewall(ruleJSON(t, recorded))
		if err != nil {
			t.Fatalf("%s: %v", id, err)
		}
		var problems provider.Problems
		if checkFirewall(&problems, id, f, f.Tier); len(problems) > 0 {
			t.Error(problems)
		}
		c.compare(t, recorded, f.wire())
	}
	c.report(t, firewalls)
}

func TestRecordedRefusalsOfRulesAreCaughtFirst(t *testing.T) {
	refused := 0
	for _, cassette := range recordings.Azure(t, "*/*") {
		for _, e := range cassette.Exchanges {
			if e.Method != "PUT" || e.Status != 400 {
				continue
			}
			var problems provider.Problems
			var err error
			switch path := strings.ToLower(e.URL.Path); {
			case strings.Contains(path, "/rules/"):
				var r Rule
				r, _, err = readRule(e.Request, ruleTestLinks)
				checkRule(&problems, "Rule", r)
			case strings.Contains(path, "firewallpolicies/"):
				var f Firewall
				f, err = readFirewall(e.Request)
				checkFirewall(&problems, "Firewall", f, f.Tier)
			default:
				continue
			}
			refused++
			if err != nil || len(problems) != 1 || !strings.Contains(problems[0].Path, ".Conditions[") {
				t.Errorf("%s: got %v and %v for what the service refused with %s", cassette.Name, err, problems, e.Response)
			}
		}
	}
	if refused == 0 {
		t.Error("no refusal is recorded")
	}
	t.Logf("%d refusals", refused)
}
