package azuresim_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/cdn/armcdn/v2"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	toStandard  = armcdn.SKUNameStandardAzureFrontDoor
	toPremium   = armcdn.SKUNamePremiumAzureFrontDoor
	placeholder = "customDomains/legacy-azurefd-net"
	locked      = "400 rejected: cannot be executed on the entity in the current state"
)

// runMigration starts with the elaborate front door, and a Standard copy "new" of its WAF policy.
func runMigration(t *testing.T, opts azuresim.Options, test func(f classicFixture)) {
	t.Helper()
	runClassic(t, opts, func(f classicFixture) {
		f.addElaborate()
		f.put(wafs+"/new", waf(blockAdmin))
		test(f)
	})
}

// beginMigrate goes to the profile "shop". It takes pairs of the names of WAF policies.
func (f classicFixture) beginMigrate(sku armcdn.SKUName, mapped ...string) (*runtime.Poller[armcdn.ProfilesClientMigrateResponse], error) {
	params := armcdn.MigrationParameters{
		ClassicResourceReference: &armcdn.ResourceReference{ID: new(door)}, ProfileName: new("shop"), SKU: &armcdn.SKU{Name: &sku},
	}
	for pair := range slices.Chunk(mapped, 2) {
		params.MigrationWebApplicationFirewallMappings = append(params.MigrationWebApplicationFirewallMappings,
			&armcdn.MigrationWebApplicationFirewallMapping{
				MigratedFrom: &armcdn.ResourceReference{ID: new(wafs + "/" + pair[0])}, MigratedTo: &armcdn.ResourceReference{ID: new(wafs + "/" + pair[1])},
			})
	}
	return f.profiles.BeginMigrate(f.Context(), rg, params, nil)
}

func (f classicFixture) prepare() error { return errOf(f.beginMigrate(toStandard, "old", "new")) }

// identify gives the profile what it needs to read its own certificates.
func (f classicFixture) identify() {
	f.ok(f.cloud.Patch(profile, `{"identity": {"type": "SystemAssigned"}}`))
}

func (f classicFixture) commit() error {
	return errOf(f.profiles.BeginMigrationCommit(f.Context(), rg, "shop", nil))
}

func (f classicFixture) migrate() {
	f.Helper()
	f.settled(f.prepare())
	f.identify()
	f.settled(f.commit())
}

// verdict is like "false Standard_AzureFrontDoor HttpsNotEnabled:www".
func (f classicFixture) verdict() string {
	p := must(finished(f.profiles.BeginCanMigrate(f.Context(), rg,
		armcdn.CanMigrateParameters{ClassicResourceReference: &armcdn.ResourceReference{ID: new(door)}}, nil))).Properties
	verdict := fmt.Sprint(*p.CanMigrate, " ", *p.DefaultSKU)
	for _, e := range p.Errors {
		verdict += " " + *e.Code + ":" + *e.ResourceName
	}
	return verdict
}

func (f classicFixture) states(want string) {
	f.Helper()
	f.equal(fmt.Sprint(*f.read().ResourceState, " ", f.send("GET", profile, "").at("properties.resourceState")), want)
}

func TestAMigrationLocksBothSidesUntilItIsCommitted(t *testing.T) {
	runMigration(t, azuresim.Options{}, func(f classicFixture) {
		classicIsLocked := func() {
			f.fails(f.write(elaborate), locked)
			f.fails(f.writeEngine(), locked)
			f.fails(f.removeEngine(), locked)
			f.fails(f.disable("www"), locked)
			f.equal(f.validated(wwwHost), true)
		}
		bothAreLocked := func(states string) {
			f.states(states)
			classicIsLocked()
			f.fails(f.remove(), locked)
			f.refused("current state", "PUT", "ruleSets/more", "")
			f.refused("current state", "DELETE", profile, "")
			f.refused("current state", "POST", "upgrade", "{}")
		}
		before := fmt.Sprint(f.cloud.Inventory())
		f.equal(f.verdict(), "true Standard_AzureFrontDoor")
		f.equal(fmt.Sprint(f.cloud.Inventory()), before)
		f.equal(slices.ContainsFunc(f.cloud.Calls(), func(c azuresim.Call) bool { return c.Write && c.Method == "POST" }), false)

		poller := must(f.beginMigrate(toStandard, "old", "new"))
		bothAreLocked("Migrating Migrating")
		f.fails(f.commit(), "409 transient: Migrating")
		f.fails(f.prepare(), "409 transient: Migrating")
		f.equal(strings.EqualFold(*must(finished(poller, nil)).Properties.MigratedProfileResourceID.ID, profile), true)
		bothAreLocked("Migrating PendingMigrationCommit")
		f.fails(f.prepare(), "400 rejected: has a migration already")

		f.refused("current state", "PATCH", profile, `{"identity": {"type": "SystemAssigned"}, "tags": {}}`)
		f.identify()

		committing := must(f.profiles.BeginMigrationCommit(f.Context(), rg, "shop", nil))
		bothAreLocked("Migrating CommittingMigration")
		f.want(409, "POST", "migrationAbort", "")
		must(finished(committing, nil))
		f.states("Migrated Active")
		classicIsLocked()
		f.fails(f.commit(), locked)
		f.refused("current state", "POST", "migrationAbort", "")

		f.equal(f.get(profile).at("tags.team"), "web")
		f.put(profile, standard)
		f.equal(f.get(profile).at("properties.frontDoorId"), *f.read().FrontdoorID)
		f.equal(strings.EqualFold(f.get(profile).at("properties.extendedProperties.MigratedFrom"), door), true)
		f.equal(strings.EqualFold(*f.read().ExtendedProperties["MigratedTo"], profile), true)
	})
}

func TestAnAbortOrAFailureLeavesTheFrontDoorAsItWas(t *testing.T) {
	runMigration(t, azuresim.Options{}, func(f classicFixture) {
		before := fmt.Sprint(f.cloud.Inventory())
		f.cloud.FailNextOperation(nil, "Boom", "It broke.", false)
		f.contains(fmt.Sprint(errOf(finished(f.beginMigrate(toStandard, "old", "new")))), "Boom")
		f.states("Enabled absent")

		f.settled(f.prepare())
		f.identify()
		f.cloud.FailNextOperation(nil, "Boom", "It broke.", false)
		f.settled(f.commit())
		f.states("Migrating PendingMigrationCommit")

		started := f.want(202, "POST", "migrationAbort", "")
		f.states("Migrating AbortingMigration")
		f.equal(f.await(started).at("status"), "Succeeded")
		f.states("Enabled absent")
		f.equal(len(f.read().ExtendedProperties), 0)
		f.equal(fmt.Sprint(f.cloud.Inventory()), before)
		f.settled(f.write(elaborate))
		f.routes(www, "by app")
	})
}

func TestWhatStandsInTheWayOfAMigration(t *testing.T) {
	const no, premiumOnly = "false Standard_AzureFrontDoor ", "true Premium_AzureFrontDoor"
	set := func(pairs ...string) func(classicFixture) {
		return func(f classicFixture) { f.set(elaborate.with(pairs...)) }
	}
	for name, c := range map[string]struct {
		change           func(classicFixture)
		verdict, refusal string
	}{
		"no HTTPS":         {func(f classicFixture) { f.settled(f.disable("www")) }, no + "HttpsNotEnabled:www", "400 rejected: does not have HTTPS"},
		"HTTPS on its way": {func(f classicFixture) { f.ok(f.enable("www", managedHTTPS)) }, no + "HttpsNotEnabled:www", "400 rejected: does not have HTTPS"},
		"a running update": {func(f classicFixture) { f.ok(f.write(elaborate)) }, no + "InvalidState:legacy", "409 transient: another operation"},
		"affinity":         {set("frontendEndpoints/www", `, "sessionAffinityEnabledState": "Enabled"`), no + "SessionAffinityMismatch:app", "400 rejected: session affinity"},
		"a rule's WAF":     {set("routingRules/api", ", "+wafLink), no + "RoutingRuleWafLink:api", "400 rejected: of its own"},
		"a dead pool": {set("backendPools/spare", pool(anyAddress+`, "enabledState": "Disabled"`)),
			no + "UnsupportedConfiguration:legacy", "400 rejected: at least one enabled origin"},
		"a host in a profile": {func(f classicFixture) {
			f.put(cdn+"/other", standard)
			f.put(cdn+"/other/customDomains/www", props(frontend(wwwHost)))
		}, no + "UnsupportedConfiguration:legacy", "400 rejected: owned by another profile"},
		"managed rules": {func(f classicFixture) {
			f.put(wafs+"/old", `{"location": "global", "properties": {"managedRules": {"managedRuleSets": [{"ruleSetType": "DefaultRuleSet", "ruleSetVersion": "1.0"}]}}}`)
		}, premiumOnly, "400 rejected: needs a Premium profile"},
		"size":     {set("backendPools/big", pool(backends(50)...), "backendPools/bigger", pool(backends(50)...)), premiumOnly, "400 rejected: needs a Premium profile"},
		"the name": {func(f classicFixture) { f.put(profile, standard) }, "true Standard_AzureFrontDoor", "400 rejected: exists already"},
	} {
		t.Run(name, func(t *testing.T) {
			runMigration(t, azuresim.Options{}, func(f classicFixture) {
				c.change(f)
				before := fmt.Sprint(f.cloud.Inventory())
				f.fails(f.prepare(), c.refusal)
				f.equal(fmt.Sprint(f.cloud.Inventory()), before)
				f.equal(f.verdict(), c.verdict)
				if c.verdict == premiumOnly {
					f.put(wafs+"/best", premium)
					f.ok(errOf(f.beginMigrate(toPremium, "old", "best")))
				}
			})
		})
	}
}

func TestEveryLinkedWAFPolicyNeedsOneOfTheNewTier(t *testing.T) {
	runMigration(t, azuresim.Options{}, func(f classicFixture) {
		for message, mapped := range map[string][]string{
			"needs a mapping": nil,
			"does not exist":  {"old", "none"},
			"has the SKU":     {"old", "old"},
			"is not linked":   {"old", "new", "new", "new"},
			"mapped twice":    {"old", "new", "old", "new"},
		} {
			f.fails(errOf(f.beginMigrate(toStandard, mapped...)), "400 rejected: "+message)
		}
		f.refused("does not exist", "POST", group+"/providers/Microsoft.Cdn/canMigrate", `{"classicResourceReference": {"id": "`+doors+`/other"}}`)
	})
}

func TestAMigratedProfileHoldsOrdinaryObjects(t *testing.T) {
	runMigration(t, azuresim.Options{}, func(f classicFixture) {
		f.world.SetCNAME("own.example.com", doorHost, 0)
		f.set(elaborate.with("frontendEndpoints/own", frontend("own.example.com")))
		f.settled(f.enable("own", f.ownHTTPS("cert", "*.example.com")))
		f.migrate()

		var paths []string
		for _, r := range f.cloud.Inventory() {
			if path, ok := strings.CutPrefix(r.ID, strings.ToLower(profile)+"/"); ok {
				paths = append(paths, regexp.MustCompile(`[0-9a-f-]{36}$`).ReplaceAllString(path, "*"))
				if strings.HasPrefix(path, "customdomains/") {
					f.equal(f.get(path).at("properties.domainValidationState"), "Approved")
				}
				if !strings.EqualFold(path, placeholder) {
					f.put(path, r.Document)
					f.equal(f.resource(path), r)
				}
			}
		}
		f.equal(strings.Join(paths, " "), strings.Join(strings.Fields(`
			afdendpoints/legacy afdendpoints/legacy/routes/api afdendpoints/legacy/routes/main
			afdendpoints/legacy/routes/moved afdendpoints/legacy/routes/off afdendpoints/legacy/routes/ping
			customdomains/legacy-azurefd-net customdomains/own-example-com customdomains/www-example-com
			origingroups/app origingroups/app/origins/* origingroups/app/origins/* origingroups/app/origins/*
			origingroups/spare origingroups/spare/origins/*
			rulesets/cachedurationmigratedruleset1 rulesets/cachedurationmigratedruleset1/rules/cacheduration
			rulesets/engine rulesets/engine/rules/rule0 rulesets/engine/rules/rule3 rulesets/engine/rules/rule7
			rulesets/urlredirectmigratedruleset1 rulesets/urlredirectmigratedruleset1/rules/rule0 rulesets/urlredirectmigratedruleset1/rules/rule3
			rulesets/urlredirectmigratedruleset1/rules/rule7 rulesets/urlredirectmigratedruleset1/rules/urlredirect
			secrets/* securitypolicies/new-securitypolicy`), " "))
		for path, want := range map[string]string{
			"afdEndpoints/legacy/routes/api":                             `"queryStringCachingBehavior":"IgnoreQueryString"`,
			"ruleSets/CacheDurationMigratedRuleSet1/rules/CacheDuration": `"cacheBehavior":"OverrideAlways","cacheDuration":"1.02:00:00"`,
			"originGroups/app":                                           `"probeIntervalInSeconds":30,"probePath":"/","probeProtocol":"Https","probeRequestType":"HEAD"`,
			"customDomains/own-example-com":                              `"certificateType":"CustomerCertificate"`,
		} {
			f.contains(f.resource(path).Document, want)
		}
	})
}

func TestAMigrationChangesNoOutcome(t *testing.T) {
	runMigration(t, azuresim.Options{}, func(f classicFixture) {
		var probes []sim.Request
		for url := range maps.Keys(elaborateTraffic) {
			probes = append(probes, sim.Get(url))
		}
		outcomes := func() (all string) {
			for _, probe := range probes {
				all += fmt.Sprintf("%#v\n", f.world.Route(probe))
			}
			return all
		}
		before, oracle := outcomes(), f.world.Watch(f.world, probes)
		f.settled(f.prepare())
		endpoint := "https://" + f.get("afdEndpoints/legacy").at("properties.hostName")
		must(finished(f.profiles.BeginMigrationCommit(f.Context(), rg, "shop", nil)))
		f.routes(endpoint, "NXDOMAIN")
		f.world.Settle()
		f.equal(outcomes(), before)
		f.equal(fmt.Sprint(oracle.Stop().Violations), "[]")
		f.routes(endpoint, "by app")
		f.routes(endpoint+"/admin", "denied")

		f.equal(f.cloud.Patch(id("afdEndpoints/legacy/routes/main"), props(`"originPath": "/now"`)), nil)
		f.routes(www+"/a", "served /now/a")
		f.routes("https://"+doorHost+"/a", "served /now/a")
	})
}

func TestTheOldNameLastsAsLongAsThePlaceholderAndTheFrontDoor(t *testing.T) {
	runMigration(t, azuresim.Options{}, func(f classicFixture) {
		f.migrate()
		f.refused("not valid for a custom domain", "PATCH", placeholder, props(`"tlsSettings": {"certificateType": "ManagedCertificate"}`))
		f.refused("current state", "POST", placeholder+"/refreshValidationToken", "")
		f.refused("still associated with a route", "DELETE", placeholder, "")
		f.put("afdEndpoints/legacy/routes/main", props(toApp, `"customDomains": [{"id": "~/customDomains/www-example-com"}]`))
		f.put("securityPolicies/new-securityPolicy", securityPolicy("new", placeholder))
		f.refused("security policy", "DELETE", placeholder, "")
		f.ok(f.cloud.Delete(id("securityPolicies/new-securityPolicy")))
		f.routes(www, "by app")
		f.ok(f.cloud.Delete(id(placeholder)))
		f.routes(www, "NXDOMAIN for "+doorHost)
		f.refused("not valid for a custom domain", "PUT", placeholder, props(frontend(doorHost)))
	})
	runMigration(t, azuresim.Options{}, func(f classicFixture) {
		f.migrate()
		f.fails(f.remove(), "409 rejected: still directly or indirectly")
		f.world.SetCNAME(wwwHost, f.get("afdEndpoints/legacy").at("properties.hostName"), 0)
		time.Sleep(time.Hour)
		f.settled(f.remove())
		f.routes(www, "by app")
		f.routes("https://"+doorHost, "NXDOMAIN")
		f.fails(f.write(base), "400 rejected: not available")
	})
}

func TestAwkwardNamesAndEveryConditionMigrate(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		var rules []string
		for i, cond := range strings.Fields(`IsMobile:Equal:Mobile RemoteAddr:IPMatch:192.0.2.0/24 RequestMethod:Equal:post
			QueryString:Contains:q PostArgs:Equal:a RequestUri:EndsWith:z RequestPath:BeginsWith:/p RequestFilename:Equal:f
			RequestFilenameExtension:Equal:jpg RequestHeader:Equal:a RequestBody:Contains:a RequestScheme:Equal:https`) {
			p := strings.Split(cond, ":")
			rules = append(rules, engineRule(i, "", forwardTo("b"), fmt.Sprintf(`"name": "1%s1", "matchConditions": [{"selector": "X",
				"rulesEngineMatchVariable": %q, "rulesEngineOperator": %q, "rulesEngineMatchValue": [%q]}]`, strings.Repeat("-", i), p[0], p[1], p[2])))
		}
		f.set(base.with("backendPools/b", pool(anyAddress)))
		f.ok(f.writeEngine(rules...))
		f.set(base.with("routingRules/main", ", "+withEngine, "backendPools/b",
			pool(anyAddress+`, "privateLinkResourceId": "/link", "privateLinkLocation": "eastus"`)))
		f.settled(f.enable("www", managedHTTPS))
		f.equal(f.verdict(), "true Premium_AzureFrontDoor")
		traffic := func(label string) {
			f.routes(plainWWW+"/a", "by app")
			for _, url := range []string{www, plainWWW + "/a?q", plainWWW + "/p", plainWWW + "/a/f", plainWWW + "/a.jpg", plainWWW + "/z"} {
				f.routes(url, "by "+label+" (192.0.2.1:")
			}
		}
		traffic("b")
		f.settled(errOf(f.beginMigrate(toPremium)))
		f.settled(f.commit())
		traffic("b1")
		f.equal(f.get("ruleSets/engine/rules/Migrated112").at("properties.order"), "2")
	})
}

func TestOwnCertificatesNeedAnIdentityBeforeTheCommit(t *testing.T) {
	runMigration(t, azuresim.Options{}, func(f classicFixture) {
		f.settled(f.enable("www", f.ownHTTPS("www", wwwHost)))
		f.settled(f.prepare())
		f.fails(f.commit(), "400 rejected: no managed identity")
		f.identify()
		f.settled(f.commit())
	})
}
