package azuresim_test

import (
	"testing"
	"time"

	"github.com/interlock/interlock/sim/azuresim"
)

func TestOperationShapes(t *testing.T) {
	timing := azuresim.DefaultTiming()
	timing.RetryAfter = 90 * time.Second
	run(t, &azuresim.Options{Timing: timing}, func(f fixture) {
		const state = "properties.provisioningState"
		r := f.want(201, "PUT", origin2, props(anyHost))
		f.equal(r.at(state), "Creating")
		f.equal(r.header.Get("Retry-After"), "90")
		f.equal(r.header.Get("Location"), "")
		f.equal(r.header.Get("x-ms-request-id"), f.lastCall().RequestID)
		f.equal(f.lastCall().Ended.IsZero(), true)
		f.equal(f.await(r).at("error.code"), "None")
		f.equal(f.lastCall().Poll, true)
		if call := f.cloud.Calls()[1]; call.Ended.Sub(call.At) < timing.Origin*3/4 || call.Ended.Sub(call.At) > timing.Origin {
			f.Errorf("the operation took %v", call.Ended.Sub(call.At))
		}

		r = f.want(202, "PATCH", profile, props(`"originResponseTimeoutSeconds": 60`))
		f.equal(r.at(state), "Succeeded")
		f.equal(f.get(r.header.Get("Azure-AsyncOperation")).at("status"), "InProgress")
		f.want(202, "GET", r.header.Get("Location"), "")
		f.await(r)
		f.want(200, "PATCH", profile, props(`"originResponseTimeoutSeconds": 60`))
		f.want(200, "PATCH", "afdEndpoints/web", `{"tags": {"a": "b"}}`)

		r = f.want(202, "DELETE", profile, "")
		f.equal(f.get(mainRoute).at(state), "Deleting")
		f.world.Settle()
		f.want(204, "GET", r.header.Get("Location"), "")
		f.equal(len(f.cloud.Inventory()), 0)
		f.routes("https://www.example.com/", "NXDOMAIN")
	})
}

func TestSpeedScalesOperationsAndRetryAfter(t *testing.T) {
	run(t, &azuresim.Options{Speed: 100}, func(f fixture) {
		f.equal(f.want(201, "PUT", origin2, props(anyHost)).header.Get("Retry-After-Ms"), "100")
		time.Sleep(450 * time.Millisecond)
		f.equal(f.resource(origin2).State, "Succeeded")
	})
}

func TestFailNextOperation(t *testing.T) {
	for applied, host := range map[bool]string{false: "app.example.net", true: "two.example.net"} {
		run(t, nil, func(f fixture) {
			f.cloud.FailNextOperation(func(c azuresim.Call) bool { return c.Method == "PATCH" }, "Boom", "It broke.", applied)
			f.equal(f.await(f.want(201, "PUT", "afdEndpoints/two", global)).at("status"), "Succeeded")
			failing := f.want(202, "PATCH", origin1, props(anyHost))
			at := len(f.cloud.Calls()) - 1
			result := f.await(failing)
			f.equal(result.at("status")+result.at("error.code"), "FailedBoom")
			f.equal(f.cloud.Calls()[at].Refusal, azuresim.Transient)
			f.equal(f.get(origin1).at("properties.provisioningState"), "Failed")
			f.equal(f.get(origin1).at("properties.hostName"), host)
			f.world.Settle()
			f.routes("https://www.example.com/", host)
			f.equal(f.await(f.want(202, "PATCH", origin1, props(anyHost))).at("status"), "Succeeded")
		})
	}
}

func TestConcurrency(t *testing.T) {
	for mode, status := range map[azuresim.Concurrency]int{azuresim.Overlapping: 201, azuresim.OneAtATime: 409} {
		run(t, &azuresim.Options{Concurrency: mode}, func(f fixture) {
			f.put(cdn+"/other", standard)
			f.want(201, "PUT", "ruleSets/set/rules/a", rule(1, setHeader))
			f.want(status, "PUT", origin2, props(anyHost))
			f.want(201, "PUT", cdn+"/other/afdEndpoints/web", global)
			f.want(409, "PUT", "ruleSets/set/rules/a", rule(2, setHeader))
			f.want(409, "PUT", "ruleSets/set/rules/b", rule(2, setHeader))
			f.contains(f.want(409, "DELETE", profile, "").at("error.message"), "another operation is in progress")
			f.equal(f.lastCall().Refusal, azuresim.Transient)
			f.world.Settle()
			f.want(201, "PUT", "ruleSets/set/rules/b", rule(2, setHeader))
		})
	}
}

func TestTheRaceBetweenARuleAndARoute(t *testing.T) {
	addRule := func(f fixture) { f.want(201, "PUT", "ruleSets/set/rules/a", rule(1, setHeader)) }
	dropDomain := func(f fixture) { f.want(202, "PUT", mainRoute, props(toApp, onDefault, withSet)) }
	dropBoth := func(f fixture) { f.want(202, "PUT", mainRoute, props(toApp, onDefault)) }
	settle := func(f fixture) { f.world.Settle() }
	otherSet := func(f fixture) {
		f.put("ruleSets/other", "")
		f.want(201, "PUT", "ruleSets/other/rules/a", rule(1, override("app")))
	}
	for name, c := range map[string]struct {
		steps []func(fixture)
		stuck bool
	}{
		"rule first":       {[]func(fixture){addRule, dropDomain}, true},
		"route first":      {[]func(fixture){dropDomain, addRule}, true},
		"set detached too": {[]func(fixture){dropBoth, addRule}, true},
		"in turn":          {[]func(fixture){addRule, settle, dropDomain}, false},
		"another set":      {[]func(fixture){otherSet, dropDomain}, false},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, func(f fixture) {
				for _, step := range c.steps {
					step(f)
				}
				f.world.Settle()
				f.equal(f.get(mainRoute).at("properties.customDomains"), "[]")
				f.equal(f.resource("customDomains/www").Stuck, c.stuck)
				result := f.await(f.want(202, "DELETE", "customDomains/www", ""))
				if !c.stuck {
					f.equal(result.at("status"), "Succeeded")
					f.routes("https://www.example.com/", "dropped")
					return
				}
				f.contains(result.at("error.message"), "still referenced by partners")
				f.equal(f.resource("customDomains/www").State, "Failed")
				f.routes("https://www.example.com/", "served")
			})
		})
	}
}

func TestAWedgedDomainGoesOnlyWithItsProfile(t *testing.T) {
	run(t, nil, func(f fixture) {
		f.put("customDomains/idle", props(anyHost))
		f.cloud.Wedge(id("customDomains/idle"))
		for range 2 {
			if f.cloud.Delete(id("customDomains/idle")) == nil {
				f.Fatal("the domain was deleted")
			}
		}
		f.refused("current state", "PUT", "customDomains/idle", props(anyHost))
		f.equal(f.cloud.Delete(profile), nil)
		f.equal(len(f.cloud.Inventory()), 0)
	})
}
