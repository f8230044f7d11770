package azuresim_test

import (
	"slices"
	"testing"

	"github.com/interlock/interlock/sim/azuresim"
)

func TestPutReplacesAndPatchMerges(t *testing.T) {
	run(t, nil, func(f fixture) {
		write := func(method, body string) response {
			f.send(method, mainRoute, body)
			f.world.Settle()
			return f.get(mainRoute)
		}
		write("PUT", props(toApp, onWWW, onDefault, `"future": {"a": 1}, "originPath": "/v1"`))
		r := write("PATCH", props(`"customDomains": [], "originPath": null, "future": {"b": 2}`))
		f.equal(r.at("properties.future"), `{"a":1,"b":2}`)
		f.equal(r.at("properties.originPath"), "null")
		f.contains(r.at("properties.customDomains"), "/www")
		f.equal(write("PATCH", props(`"customDomains": null`)).at("properties.customDomains"), "[]")
		f.equal(write("PUT", props(toApp, onDefault)).at("properties.future"), "absent")
		f.contains(r.at("id"), "/resourcegroups/interlock/providers/Microsoft.Cdn/profiles/shop/afdendpoints/web/routes/main")
	})
}

func TestRepliesVaryUnlessToldNotTo(t *testing.T) {
	for noShuffle, want := range map[bool]int{false: 2, true: 1} {
		run(t, &azuresim.Options{NoShuffle: noShuffle}, func(f fixture) {
			protocols, groups := map[string]bool{}, map[string]bool{}
			for range 30 {
				r := f.get(mainRoute)
				protocols[r.at("properties.supportedProtocols")] = true
				groups[r.at("properties.originGroup.id")] = true
			}
			f.equal(len(protocols), want)
			f.equal(len(groups), want)
		})
	}
}

func TestTheSeedDecidesRepliesButNotTheInventory(t *testing.T) {
	run(t, nil, func(f fixture) {
		twin, other := newFixture(f.T, nil), newFixture(f.T, &azuresim.Options{Seed: 7})
		for range 10 {
			f.equal(f.get(mainRoute).at("properties"), twin.get(mainRoute).at("properties"))
		}
		other.put(mainRoute, props(`"originGroup": {"id": "~/ORIGINGROUPS/app"}`, onWWW, withSet, `"supportedProtocols": ["Https", "Http"]`))
		if !slices.Equal(f.cloud.Inventory(), other.cloud.Inventory()) {
			f.Errorf("inventories differ:\n%v\n%v", f.cloud.Inventory(), other.cloud.Inventory())
		}
	})
}

func TestUnverifiedReadings(t *testing.T) {
	run(t, &azuresim.Options{ReverseRuleSets: true, RenumberRules: true, NoShuffle: true}, func(f fixture) {
		f.put("ruleSets/last", "")
		f.put(mainRoute, props(toApp, onWWW, `"ruleSets": [{"id": "~/ruleSets/set"}, {"id": "~/ruleSets/last"}]`))
		f.contains(f.get(mainRoute).at("properties.ruleSets"), `/set"}]`)

		f.put("ruleSets/set/rules/a", rule(500, setHeader))
		f.put("ruleSets/set/rules/b", rule(3, setHeader))
		f.equal(f.get("ruleSets/set/rules/b").at("properties.order"), "10")
		f.equal(f.get("ruleSets/set/rules/a").at("properties.order"), "11")
	})
}

func TestIdentity(t *testing.T) {
	run(t, nil, func(f fixture) {
		f.refused("UserAssignedIdentities", "PATCH", profile, `{"identity": {"type": "UserAssigned"}}`)
		r := f.want(202, "PATCH", profile, `{"identity": {"type": "SystemAssigned, UserAssigned", "userAssignedIdentities": {"/one": {}}}}`)
		f.contains(r.at("identity.principalId"), "-")
		f.contains(r.at("identity.userAssignedIdentities"), "clientId")
		f.await(r)
		f.equal(f.want(202, "PATCH", profile, `{"identity": {"type": "None"}}`).at("identity"), "absent")
	})
}
