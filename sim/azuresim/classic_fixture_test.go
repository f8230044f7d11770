package azuresim_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	doors    = group + "/providers/Microsoft.Network/frontDoors"
	door     = doors + "/legacy"
	doorHost = "legacy.azurefd.net"
	wwwHost  = "www.example.com"

	withEngine = `"rulesEngine": {"id": "^/rulesEngines/engine"}`
	wafLink    = `"webApplicationFirewallPolicyLink": {"id": "` + wafs + `/old"}`
	blockAdmin = `"customRules": {"rules": [{"name": "admin", "priority": 1, "ruleType": "MatchRule", "action": "Block",
		"matchConditions": [{"matchVariable": "RequestUri", "operator": "Contains", "matchValue": ["/admin"]}]}]}`
	managedHTTPS = `{"certificateSource": "FrontDoor", "protocolType": "ServerNameIndication", "minimumTlsVersion": "1.2"}`
)

// A layout is a front door as members of JSON objects: the items' properties by
// "list/name", and its own by any other key. "^" stands for its ID.
type layout map[string]string

// base sends both of its hosts to the pool "app", and has a pool "spare".
var base = layout{
	"frontendEndpoints/default":   `"hostName": "` + doorHost + `"`,
	"frontendEndpoints/www":       frontend(wwwHost),
	"healthProbeSettings/probe":   `"protocol": "Https", "intervalInSeconds": 30, "healthProbeMethod": "HEAD"`,
	"loadBalancingSettings/share": `"sampleSize": 4, "successfulSamplesRequired": 2`,
	"backendPools/app":            pool(`"address": "app.example.net"`),
	"backendPools/spare":          pool(`"address": "spare.example.net"`),
	"routingRules/main":           routing("/*", forwardTo("app"), "default", "www"),
}

// with takes pairs of a key and members. Empty members remove the key, and those
// that start with a comma are added, so that they win over earlier ones.
func (l layout) with(pairs ...string) layout {
	next := maps.Clone(l)
	for pair := range slices.Chunk(pairs, 2) {
		switch key, members := pair[0], pair[1]; {
		case members == "":
			delete(next, key)
		case members[0] == ',':
			next[key] += members
		default:
			next[key] = members
		}
	}
	return next
}

func (l layout) body(id string) string {
	lists, members := map[string][]string{}, []string{}
	for key, value := range l {
		if list, name, ok := strings.Cut(key, "/"); ok {
			lists[list] = append(lists[list], fmt.Sprintf(`{"name": %q, "properties": {%s}}`, name, value))
		} else {
			members = append(members, value)
		}
	}
	for list, items := range lists {
		slices.Sort(items)
		members = append(members, fmt.Sprintf(`%q: [%s]`, list, strings.Join(items, ", ")))
	}
	return strings.ReplaceAll(`{"location": "global", "tags": {"team": "web"}, `+props(members...)[1:], "^", id)
}

func frontend(host string) string { return `"hostName": "` + host + `"` }

func pool(backends ...string) string {
	return `"backends": [{` + strings.Join(backends, "}, {") + `}],
		"healthProbeSettings": {"id": "^/healthProbeSettings/probe"}, "loadBalancingSettings": {"id": "^/loadBalancingSettings/share"}`
}

func routing(pattern, config string, frontends ...string) string {
	return `"patternsToMatch": ["` + pattern + `"], "acceptedProtocols": ["Http", "Https"], "routeConfiguration": ` + config +
		`, "frontendEndpoints": [{"id": "^/frontendEndpoints/` + strings.Join(frontends, `"}, {"id": "^/frontendEndpoints/`) + `"}]`
}

func configuration(kind string, members ...string) string {
	return `{"@odata.type": "#Microsoft.Azure.FrontDoor.Models.Frontdoor` + kind + `Configuration", ` + strings.Join(members, ", ") + `}`
}

func forwardTo(pool string, more ...string) string {
	return configuration("Forwarding", append(more, `"backendPool": {"id": "^/backendPools/`+pool+`"}`)...)
}

func redirectToHost(host string) string {
	return configuration("Redirect", `"redirectType": "Moved", "redirectProtocol": "HttpsOnly", "customHost": "`+host+`"`)
}

// engineRule overrides the route if the path holds a word. Without a configuration it only deletes a header.
func engineRule(priority int, word, config string, more ...string) string {
	return fmt.Sprintf(`{"name": "rule-%d", "priority": %d, "action": {"routeConfigurationOverride": %s,
		"responseHeaderActions": [{"headerActionType": "Delete", "headerName": "Server"}]}, %s}`, priority, priority, cmp.Or(config, "null"),
		strings.Join(append([]string{`"matchConditions": [{"rulesEngineMatchVariable": "RequestPath", "rulesEngineOperator": "Contains",
			"rulesEngineMatchValue": ["` + word + `"]}]`}, more...), ", "))
}

func engine(rules ...string) string {
	return strings.ReplaceAll(props(`"rules": [`+strings.Join(rules, ", ")+`]`), "^", door)
}

// A classicFixture has the front door "legacy" in the base layout, without HTTPS.
// The CNAME of www has a TTL of an hour.
type classicFixture struct {
	fixture
	doors     *armfrontdoor.FrontDoorsClient
	frontends *armfrontdoor.FrontendEndpointsClient
	engines   *armfrontdoor.RulesEnginesClient
	profiles  *armcdn.ProfilesClient
}

func runClassic(t *testing.T, opts azuresim.Options, test func(f classicFixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		opts.ClassicOpen = true
		world := sim.NewWorld()
		cloud := azuresim.New(world, &opts)
		options := cloud.ClientOptions()
		options.Retry.MaxRetries = -1
		clients := must(armfrontdoor.NewClientFactory(azuresim.Subscription, cloud.Credential(), options))
		f := classicFixture{
			fixture{t, world, cloud}, clients.NewFrontDoorsClient(), clients.NewFrontendEndpointsClient(), clients.NewRulesEnginesClient(),
			must(armcdn.NewProfilesClient(azuresim.Subscription, cloud.Credential(), options)),
		}
		world.SetCNAME(wwwHost, doorHost, time.Hour)
		f.set(base)
		test(f)
	})
}

func decoded[T any](text string) (v T) {
	err := json.Unmarshal([]byte(text), &v)
	return must(v, err)
}

func errOf[T any](_ T, err error) error { return err }

// finished waits for an operation as the SDK does.
func finished[T any](poller *runtime.Poller[T], err error) (result T, _ error) {
	if err != nil {
		return result, err
	}
	return poller.PollUntilDone(context.Background(), nil)
}

// set writes the front door and lets the world settle. The other writes only start.
func (f classicFixture) set(l layout) { f.Helper(); f.put(door, l.body(door)) }

func (f classicFixture) write(l layout) error { return f.writeAs("legacy", l) }

func (f classicFixture) writeAs(name string, l layout) error {
	return errOf(f.doors.BeginCreateOrUpdate(f.Context(), rg, name, decoded[armfrontdoor.FrontDoor](l.body(doors+"/"+name)), nil))
}

func (f classicFixture) remove() error {
	return errOf(f.doors.BeginDelete(f.Context(), rg, "legacy", nil))
}

func (f classicFixture) writeEngine(rules ...string) error {
	return errOf(finished(f.engines.BeginCreateOrUpdate(f.Context(), rg, "legacy", "engine", decoded[armfrontdoor.RulesEngine](engine(rules...)), nil)))
}

func (f classicFixture) removeEngine() error {
	return errOf(finished(f.engines.BeginDelete(f.Context(), rg, "legacy", "engine", nil)))
}

func (f classicFixture) beginEnable(name, config string) (*runtime.Poller[armfrontdoor.FrontendEndpointsClientEnableHTTPSResponse], error) {
	return f.frontends.BeginEnableHTTPS(f.Context(), rg, "legacy", name, decoded[armfrontdoor.CustomHTTPSConfiguration](config), nil)
}

func (f classicFixture) enable(name, config string) error { return errOf(f.beginEnable(name, config)) }

func (f classicFixture) disable(name string) error {
	return errOf(f.frontends.BeginDisableHTTPS(f.Context(), rg, "legacy", name, nil))
}

// ownHTTPS adds a certificate for the hosts to the vault.
func (f classicFixture) ownHTTPS(name string, hosts ...string) string {
	vault, _, _ := strings.Cut(f.cloud.AddKeyVaultSecret(name, hosts...), "/secrets/")
	return strings.Replace(managedHTTPS, `"FrontDoor"`,
		fmt.Sprintf(`"AzureKeyVault", "keyVaultCertificateSourceParameters": {"vault": {"id": %q}, "secretName": %q}`, vault, name), 1)
}

func (f classicFixture) https(name string) string {
	p := must(f.frontends.Get(f.Context(), rg, "legacy", name, nil)).Properties
	return fmt.Sprint(*p.CustomHTTPSProvisioningState, "/", *p.CustomHTTPSProvisioningSubstate)
}

func (f classicFixture) read() *armfrontdoor.Properties {
	return must(f.doors.Get(f.Context(), rg, "legacy", nil)).Properties
}

func (f classicFixture) validated(host string) bool {
	return *must(f.doors.ValidateCustomDomain(f.Context(), rg, "legacy", armfrontdoor.ValidateCustomDomainInput{HostName: &host}, nil)).CustomDomainValidated
}

// settled lets the world settle after a write that must have been accepted.
func (f classicFixture) settled(err error) { f.Helper(); f.ok(err); f.world.Settle() }

// fails checks how the last call was refused, as in "409 transient: another operation".
func (f classicFixture) fails(err error, want string) {
	f.Helper()
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		f.Fatalf("got %v, want %s", err, want)
	}
	call := f.lastCall()
	how, message, _ := strings.Cut(want, ": ")
	f.equal(fmt.Sprint(refusal.StatusCode, " ", call.Refusal), how)
	f.contains(call.Message, message)
}

const anyAddress = `"address": "192.0.2.1"`

func backends(n int) (list []string) {
	for i := range n {
		list = append(list, fmt.Sprintf(`"address": "192.0.2.%d"`, i+1))
	}
	return list
}
