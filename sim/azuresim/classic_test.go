package azuresim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/frontdoor/armfrontdoor/v2"

	"github.com/interlock/interlock/sim"
	"github.com/interlock/interlock/sim/azuresim"
)

const (
	apiHost = "api.example.com"
	noDNS   = "400 rejected: We couldn't find a DNS record"
	inDNS   = "409 rejected: still directly or indirectly"
	busy    = "409 transient: another operation"
)

var (
	withAPI    = base.with("frontendEndpoints/api", frontend(apiHost))
	withoutWWW = base.with("frontendEndpoints/www", "", "routingRules/main", routing("/*", forwardTo("app"), "default"))
	secondDoor = withoutWWW.with("frontendEndpoints/default", frontend("second.azurefd.net"))
)

func TestABadFrontDoorIsRefused(t *testing.T) {
	const main, app = "routingRules/main", "backendPools/app"
	config := func(c string) []string { return []string{main, `, "routeConfiguration": ` + c} }
	runClassic(t, azuresim.Options{NoThrottle: true}, func(f classicFixture) {
		f.put(wafs+"/old", standard)
		before := fmt.Sprint(f.cloud.Inventory())
		for message, change := range map[string][]string{
			"RoutingRules' is required":                   {main, ""},
			"BackendPools' is required":                   {app, "", "backendPools/spare", ""},
			"FrontendEndpoints' is required":              {"frontendEndpoints/www", "", "frontendEndpoints/default", ""},
			"Backends' is required":                       {app, `, "backends": []`},
			"'a_b' is not valid":                          {"backendPools/a_b", base[app]},
			"is there twice":                              {"backendPools/APP", base[app]},
			"none of the backendPools":                    {app, ""},
			"none of the frontendEndpoints":               {"frontendEndpoints/default", ""},
			"none of the healthProbeSettings":             {"healthProbeSettings/probe", ""},
			"none of the loadBalancingSettings":           {"loadBalancingSettings/share", ""},
			"other/backendpools/app' names none":          config(strings.Replace(forwardTo("app"), "^", doors+"/other", 1)),
			"Weight' must be between 1 and 1000":          {app, pool(anyAddress + `, "weight": 0`)},
			"neither a domain name nor an IP":             {app, pool(`"address": "https://a"`)},
			"must not exceed SampleSize":                  {"loadBalancingSettings/share", `, "sampleSize": 1`},
			"probe path must start":                       {"healthProbeSettings/probe", `, "path": "a"`},
			"must be between 16 and 240":                  {"settings", `"backendPoolsSettings": {"sendRecvTimeoutSeconds": 5}`},
			"'backends-per-pool' of 100":                  {app, pool(backends(101)...)},
			"'patterns-per-routing-rule' of 25":           {main, `, "patternsToMatch": ["/"` + strings.Repeat(`, "/"`, 25) + `]`},
			"only at its end":                             {main, `, "patternsToMatch": ["/*/a"]`},
			"custom path 'v2' must start":                 config(forwardTo("app", `"customForwardingPath": "v2"`)),
			"'PT' must be in ISO 8601":                    config(forwardTo("app", `"cacheConfiguration": {"cacheDuration": "PT"}`)),
			"at most a year":                              config(forwardTo("app", `"cacheConfiguration": {"cacheDuration": "P366D"}`)),
			"RedirectType' is required":                   config(configuration("Redirect", `"customHost": "a.example.com"`)),
			"www.example.com and PatternsToMatch /* conf": {"routingRules/two", routing("/*", forwardTo("app"), "www") + `, "enabledState": "Disabled"`},
			"rules engine":                                {main, ", " + withEngine},
			"has the SKU Standard":                        {main, ", " + wafLink},
			"does not exist":                              {"frontendEndpoints/www", ", " + strings.Replace(wafLink, "/old", "/none", 1)},
			"HostName' is read-only":                      {"frontendEndpoints/www", frontend(apiHost)},
			"on two frontend endpoints":                   {"frontendEndpoints/www2", frontend(wwwHost)},
			"nor 'legacy.azurefd.net'":                    {"frontendEndpoints/other", frontend("other.azurefd.net")},
		} {
			f.fails(f.write(base.with(change...)), "400 rejected: "+message)
		}
		f.fails(f.writeAs("tiny", base), "400 rejected: is not valid")
		f.fails(f.writeAs("second", secondDoor.with("frontendEndpoints/www", frontend(wwwHost))), "400 rejected: already belongs")
		f.cloud.AddResourceGroup("other")
		elsewhere := strings.Replace(door, "/"+rg+"/", "/other/", 1)
		f.refused("not available", "PUT", elsewhere, withoutWWW.body(elsewhere))
		f.want(405, "PATCH", door, "{}")
		f.want(405, "DELETE", door+"/frontendEndpoints/www", "")
		f.want(404, "GET", door+"/frontendEndpoints/none", "")
		f.equal(fmt.Sprint(f.cloud.Inventory()), before)
	})
}

func TestClassicQuotas(t *testing.T) {
	limits := map[azuresim.Limit]int{
		azuresim.LimitFrontDoorsPerSubscription: 1, azuresim.LimitFrontendsPerFrontDoor: 2, azuresim.LimitPoolsPerFrontDoor: 2,
		azuresim.LimitRoutingRulesPerFrontDoor: 1, azuresim.LimitRulesPerEngine: 1,
	}
	runClassic(t, azuresim.Options{Limits: limits}, func(f classicFixture) {
		f.fails(f.writeAs("second", secondDoor), "400 rejected: front-doors-per-subscription")
		f.fails(f.write(withAPI), "400 rejected: frontends-per-front-door")
		f.fails(f.write(base.with("backendPools/more", pool(anyAddress))), "400 rejected: backend-pools-per-front-door")
		f.fails(f.write(base.with("routingRules/more", routing("/a", forwardTo("app"), "www"))), "400 rejected: routing-rules-per-front-door")
		f.fails(f.writeEngine(engineRule(1, "a", ""), engineRule(2, "b", "")), "400 rejected: rules-per-engine")
	})
}

func TestClosedClassicTakesNothingNew(t *testing.T) {
	run(t, nil, func(f fixture) { f.refused("no longer takes new front doors", "PUT", door, withoutWWW.body(door)) })
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		f.cloud.SetClassicOpen(false)
		f.world.SetCNAME(apiHost, doorHost, 0)
		f.fails(f.writeAs("second", secondDoor), "400 rejected: new front doors")
		f.fails(f.write(withAPI), "400 rejected: new custom domains")
		f.fails(f.enable("www", managedHTTPS), "400 rejected: new managed certificates")
		f.settled(f.enable("www", f.ownHTTPS("cert", wwwHost)))
		f.settled(f.write(base.with("routingRules/main", routing("/*", forwardTo("spare"), "www"))))
		f.routes(www, "by spare")
	})
}

func TestAFrontDoorTakesOneWriteAtATime(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		started := f.want(202, "PUT", door, base.with("new", `"newer": 1`).body(door))
		f.equal(started.at("properties.provisioningState"), "Succeeded")
		f.fails(f.write(base), busy)
		f.fails(f.remove(), busy)
		f.fails(f.writeEngine(), busy)
		f.fails(f.enable("www", managedHTTPS), busy)
		f.equal(f.await(started).at("status"), "Succeeded")
		f.equal(f.get(door).at("properties.newer"), "1")
		f.set(base)
		f.equal(f.get(door).at("properties.newer"), "absent")

		f.cloud.FailNextOperation(nil, "Boom", "It broke.", false)
		f.settled(f.write(base.with("backendPools/spare", "")))
		f.equal(fmt.Sprint(*f.read().ProvisioningState, " ", len(f.read().BackendPools)), "Failed 2")

		f.settled(f.writeAs("second", secondDoor))
		f.equal(len(must(f.doors.NewListByResourceGroupPager(rg, nil).NextPage(f.Context())).Value), 2)
		for _, status := range []int{202, 204} {
			at := len(f.cloud.Calls())
			must(finished(f.doors.BeginDelete(f.Context(), rg, "second", nil)))
			f.equal(f.cloud.Calls()[at].Status, status)
		}
	})
}

func TestAFrontDoorThrottlesItsWrites(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		for range 2 {
			for range 8 {
				f.ok(f.writeEngine())
			}
			f.fails(f.write(base), "429 transient: Too many requests")
			f.fails(f.writeEngine(), "429 transient: Too many requests")
			time.Sleep(azuresim.DefaultTiming().ThrottlePenalty)
			f.ok(f.writeEngine())
			time.Sleep(4 * time.Minute)
		}
	})
}

func TestClassicListsAreShuffledButNotInTheInventory(t *testing.T) {
	many := func(backends []string, patterns, protocols string, frontends ...string) layout {
		return base.with("backendPools/app", pool(backends...), "backendPools/spare", pool(backends...),
			"routingRules/main", routing(patterns, forwardTo("app"), frontends...)+`, "acceptedProtocols": `+protocols)
	}
	for _, noShuffle := range []bool{false, true} {
		runClassic(t, azuresim.Options{NoShuffle: noShuffle}, func(f classicFixture) {
			f.set(many(backends(2), `/a", "/b`, `["Http", "Https"]`, "default", "www"))
			firsts := map[string]bool{}
			for range 30 {
				p := f.read()
				rule := p.RoutingRules[0].Properties
				for _, first := range []string{
					*p.BackendPools[0].Name, *p.FrontendEndpoints[0].Name, *p.BackendPools[0].Properties.Backends[0].Address,
					*rule.PatternsToMatch[0], string(*rule.AcceptedProtocols[0]), strings.ToLower(*rule.FrontendEndpoints[0].ID),
				} {
					firsts[first] = true
				}
			}
			f.equal(len(firsts), map[bool]int{false: 12, true: 6}[noShuffle])

			before, reversed := f.resource(door), backends(2)
			slices.Reverse(reversed)
			f.set(many(reversed, `/b", "/a`, `["Https", "Http"]`, "WWW", "default"))
			f.equal(f.resource(door), before)
		})
	}
}

func TestALinkedWAFPolicyStays(t *testing.T) {
	for item, links := range map[string]string{"frontendEndpoints/www": "frontendEndpointLinks", "routingRules/main": "routingRuleLinks"} {
		runClassic(t, azuresim.Options{}, func(f classicFixture) {
			f.put(wafs+"/old", global)
			f.set(base.with(item, ", "+wafLink))
			f.equal(strings.ToLower(f.get(wafs+"/old").at("properties."+links)), strings.ToLower(`[{"id":"`+door+"/"+item+`"}]`))
			f.ok(f.write(base))
			f.refused("still linked", "DELETE", wafs+"/old", "")
			f.world.Settle()
			f.want(204, "DELETE", wafs+"/old", "")
		})
	}
}

func TestRulesEnginesAndTheirFrontDoorHoldEachOther(t *testing.T) {
	runClassic(t, azuresim.Options{NoThrottle: true}, func(f classicFixture) {
		edit := func(old, new string) []string { return []string{strings.Replace(engineRule(1, "a", ""), old, new, 1)} }
		for message, rules := range map[string][]string{
			"none of the backendPools": {engineRule(1, "a", forwardTo("none"))},
			"is there twice":           {engineRule(1, "a", ""), engineRule(1, "b", "")},
			"have the priority 1":      append(edit("rule-1", "other"), engineRule(1, "b", "")),
			"has no action":            {`{"name": "a", "priority": 1, "action": {}}`},
			"needs a value":            edit("Delete", "Append"),
			"needs a selector":         edit("RequestPath", "RequestHeader"),
			"takes no match values":    edit("Contains", "Any"),
			"cannot be set to 'RegEx'": edit("Contains", "RegEx"),
		} {
			f.fails(f.writeEngine(rules...), "400 rejected: "+message)
		}
		f.ok(f.writeEngine(engineRule(1, "beta", forwardTo("spare"))))
		f.fails(f.write(base.with("backendPools/spare", "")), "400 rejected: still used by rules engine")
		f.set(base.with("routingRules/main", ", "+withEngine))
		f.routes(plainWWW+"/beta", "by spare")
		f.fails(f.removeEngine(), "400 rejected: still linked")
		f.settled(f.writeEngine(engineRule(1, "gamma", forwardTo("spare"))))
		f.routes(plainWWW+"/beta", "by app")

		f.set(base)
		f.routes(plainWWW+"/gamma", "by app")
		f.equal(*f.read().RulesEngines[0].Name, "engine")
		f.equal(f.resource(door+"/rulesEngines/engine").Type, "Microsoft.Network/frontdoors/rulesengines")
		f.ok(f.removeEngine())
		f.equal(len(f.read().RulesEngines), 0)
	})
}

func TestAFrontendComesAfterItsRecordAndGoesAfterIt(t *testing.T) {
	for name, c := range map[string]struct {
		name   string
		typ    sim.RecordType
		target string
	}{
		"CNAME":     {apiHost, sim.CNAME, doorHost},
		"afdverify": {"afdverify." + apiHost, sim.CNAME, "afdverify." + doorHost},
	} {
		t.Run(name, func(t *testing.T) {
			runClassic(t, azuresim.Options{}, func(f classicFixture) {
				point := func(target string) {
					f.world.SetRecords(c.name, sim.Record{Type: c.typ, Values: []string{target}, TTL: time.Hour})
				}
				for _, target := range []string{"other.example.net", c.target} { // the first is still cached
					point(target)
					f.equal(f.validated(apiHost), false)
					f.equal(f.lastCall().Write, false)
					f.fails(f.write(withAPI), noDNS)
				}
				f.world.Settle()
				f.equal(f.validated(apiHost), true)
				f.settled(f.write(withAPI))

				for _, target := range []string{c.target, "other.example.net"} {
					point(target)
					f.equal(f.validated(apiHost), true)
					f.fails(f.write(base), inDNS)
				}
				f.world.Settle()
				f.equal(f.validated(apiHost), false)
				f.ok(f.write(base))
			})
		})
	}
}

func TestAnAliasLeadsToAFrontDoorAndHoldsIt(t *testing.T) {
	runClassic(t, azuresim.Options{}, func(f classicFixture) {
		f.cloud.AddDNSZone(zoneName)
		alias := props(ttl, `"targetResource": {"id": "`+door+`"}`)
		f.set(base.with("frontendEndpoints/default", "", "routingRules/main", routing("/*", forwardTo("app"), "www")))
		f.contains(fmt.Sprint(f.cloud.Put(zone+"/A/@", alias)), "lacks its default frontend")
		f.set(base)
		f.put(zone+"/A/@", alias)
		f.put(zone+"/A/unused", alias)
		f.world.RemoveRecord(wwwHost)
		withApex := base.with("frontendEndpoints/apex", frontend(zoneName), "routingRules/apex", routing("/*", forwardTo("spare"), "apex"))
		f.fails(f.write(withApex), noDNS)
		f.put(zone+"/CNAME/afdverify", props(ttl, `"CNAMERecord": {"cname": "afdverify.`+doorHost+`"}`))
		f.set(withApex)
		f.ok(f.cloud.Delete(zone + "/CNAME/afdverify"))
		f.routes("http://"+zoneName, "by spare")
		f.fails(f.enable("apex", managedHTTPS), noDNS)
		f.fails(f.remove(), inDNS)

		f.ok(f.cloud.Delete(zone + "/A/@"))
		f.ok(f.remove())
		f.equal(*f.read().ResourceState, armfrontdoor.FrontDoorResourceStateDeleting)
		f.world.Settle()
		f.routes("http://"+doorHost, "NXDOMAIN")
		f.equal(f.cloud.DNSRecords()[0].TargetResource, "")
	})
}
