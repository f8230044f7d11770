package azuresim_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	group   = "/subscriptions/" + azuresim.Subscription + "/resourceGroups/" + azuresim.ResourceGroup
	cdn     = group + "/providers/Microsoft.Cdn/profiles"
	profile = cdn + "/shop"
	wafs    = group + "/providers/Microsoft.Network/FrontDoorWebApplicationFirewallPolicies"

	standard  = `{"location": "global", "sku": {"name": "Standard_AzureFrontDoor"}}`
	premium   = `{"location": "global", "sku": {"name": "Premium_AzureFrontDoor"}}`
	global    = `{"location": "global"}`
	balancing = `"loadBalancingSettings": {"sampleSize": 4, "successfulSamplesRequired": 3}`

	mainRoute = "afdEndpoints/web/routes/main"
	toApp     = `"originGroup": {"id": "~/originGroups/app"}`
	onWWW     = `"customDomains": [{"id": "~/customDomains/www"}]`
	onDefault = `"linkToDefaultDomain": "Enabled"`
	withSet   = `"ruleSets": [{"id": "~/ruleSets/set"}]`
	setHeader = `{"name": "ModifyResponseHeader", "parameters": {"typeName": "DeliveryRuleHeaderActionParameters", "headerAction": "Delete", "headerName": "Server"}}`
)

// A fixture has a profile whose route "main" sends www.example.com through the
// empty rule set "set" to the group "app". Paths are relative to the profile
// unless they start with a slash, and in bodies "~" stands for the profile.
type fixture struct {
	*testing.T
	world *sim.World
	cloud *azuresim.Cloud
}

func run(t *testing.T, opts *azuresim.Options, test func(f fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newFixture(t, opts)) })
}

func newFixture(t *testing.T, opts *azuresim.Options) fixture {
	world := sim.NewWorld()
	f := fixture{t, world, azuresim.New(world, opts)}
	f.put(profile, standard)
	f.put("afdEndpoints/web", global)
	f.addGroup("app")
	f.put("ruleSets/set", "")
	f.addDomain("www", "www.example.com")
	f.put(mainRoute, props(toApp, onWWW, withSet))
	world.SetCNAME("www.example.com", f.endpointHost(), 0)
	return f
}

func props(members ...string) string { return `{"properties": {` + strings.Join(members, ", ") + `}}` }

func rule(order int, actions string, more ...string) string {
	return props(append(more, fmt.Sprintf(`"order": %d, "actions": [%s]`, order, actions))...)
}

func override(name string) string {
	return `{"name": "RouteConfigurationOverride", "parameters": {"typeName": "DeliveryRuleRouteConfigurationOverrideActionParameters",
		"originGroupOverride": {"originGroup": {"id": "~/originGroups/` + name + `"}}}}`
}

func securityPolicy(waf string, covered ...string) string {
	return props(`"parameters": {"type": "WebApplicationFirewall", "wafPolicy": {"id": "` + wafs + "/" + waf + `"},
		"associations": [{"patternsToMatch": ["/*"], "domains": [{"id": "~/` + strings.Join(covered, `"}, {"id": "~/`) + `"}]}]}`)
}

func secret(source, version string) string {
	return props(fmt.Sprintf(`"parameters": {"type": "CustomerCertificate", "secretSource": {"id": %q}, "secretVersion": %q, "useLatestVersion": %t}`,
		source, version, version == ""))
}

func ownDomain(host string) string {
	return props(`"hostName": "` + host + `", "tlsSettings": {"certificateType": "CustomerCertificate", "secret": {"id": "~/secrets/cert"}}`)
}

func id(path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return profile + "/" + path
}

func (f fixture) put(path, body string) {
	f.Helper()
	if err := f.cloud.Put(id(path), strings.ReplaceAll(body, "~", profile)); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) addGroup(name string) {
	f.Helper()
	f.put("originGroups/"+name, props(balancing))
	f.put("originGroups/"+name+"/origins/one", props(`"hostName": "`+name+`.example.net"`))
}

// addDomain adds a managed domain, and proves that the host is ours.
func (f fixture) addDomain(name, host string) {
	f.Helper()
	f.put("customDomains/"+name, props(`"hostName": "`+host+`"`))
	token := azuresim.Token(f.cloud, id("customDomains/"+name))
	f.world.SetRecords("_dnsauth."+strings.TrimPrefix(host, "*."), sim.Record{Type: sim.TXT, Values: []string{token}})
	f.world.Settle()
}

func (f fixture) endpointHost() string { return f.get("afdEndpoints/web").at("properties.hostName") }

type response struct {
	status int
	header http.Header
	body   any
}

// at returns the value at a dotted path: a text as it is, all else as JSON.
func (r response) at(path string) string {
	v := r.body
	for key := range strings.SplitSeq(path, ".") {
		m, _ := v.(map[string]any)
		var ok bool
		if v, ok = m[key]; !ok {
			return "absent"
		}
	}
	if s, ok := v.(string); ok {
		return s
	}
	text, _ := json.Marshal(v)
	return string(text)
}

func (f fixture) try(method, path, body string) (response, error) {
	link := path
	if !strings.HasPrefix(path, "https:") {
		link = "https://127.0.0.1:0" + id(path) + "?api-version=2024-02-01"
	}
	req, err := http.NewRequestWithContext(f.Context(), method, link, strings.NewReader(strings.ReplaceAll(body, "~", profile)))
	if err != nil {
		return response{}, err
	}
	req.Header.Set("Authorization", "Bearer x")
	resp, err := f.cloud.ClientOptions().Transport.Do(req)
	if err != nil {
		return response{}, err
	}
	r := response{status: resp.StatusCode, header: resp.Header}
	text, err := io.ReadAll(resp.Body)
	if err == nil && len(text) > 0 {
		err = json.Unmarshal(text, &r.body)
	}
	return r, err
}

func (f fixture) send(method, path, body string) response {
	f.Helper()
	r, err := f.try(method, path, body)
	if err != nil {
		f.Fatal(err)
	}
	return r
}

func (f fixture) get(path string) response { f.Helper(); return f.want(200, "GET", path, "") }

func (f fixture) want(status int, method, path, body string) response {
	f.Helper()
	r := f.send(method, path, body)
	if r.status != status {
		f.Fatalf("%s %s: got %d %v, want %d", method, path, r.status, r.body, status)
	}
	return r
}

func (f fixture) refused(message, method, path, body string) {
	f.Helper()
	before := fmt.Sprint(f.cloud.Inventory())
	f.contains(f.want(400, method, path, body).at("error.message"), message)
	f.equal(f.lastCall().Refusal, azuresim.Rejected)
	f.equal(fmt.Sprint(f.cloud.Inventory()), before)
}

// await polls the operation that a reply started until it ends.
func (f fixture) await(started response) response {
	f.Helper()
	for {
		if r := f.get(started.header.Get("Azure-AsyncOperation")); r.at("status") != "InProgress" {
			return r
		}
		time.Sleep(time.Second)
	}
}

func (f fixture) lastCall() azuresim.Call {
	calls := f.cloud.Calls()
	return calls[len(calls)-1]
}

func (f fixture) resource(path string) azuresim.Resource {
	for _, r := range f.cloud.Inventory() {
		if strings.EqualFold(r.ID, id(path)) {
			return r
		}
	}
	return azuresim.Resource{}
}

func (f fixture) equal(got, want any) {
	f.Helper()
	if got != want {
		f.Errorf("got %v, want %v", got, want)
	}
}

func (f fixture) contains(got, want string) {
	f.Helper()
	if !strings.Contains(got, want) {
		f.Errorf("got %q, want %q in it", got, want)
	}
}

func (f fixture) routes(url, want string) {
	f.Helper()
	f.contains(fmt.Sprint(f.world.Route(sim.Get(url))), want)
}
